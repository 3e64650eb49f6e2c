/* Random points in a solid. */
#pragma once

#include "fracture/solid.h"
#include "geometry/mesh.h"

/* A tetrahedron of a convex part, or the box round a concave one. */
typedef struct {
  Vec3 origin;
  Mat3 arms;
  Mesh *mesh;           /* of the concave part */
  double volume_so_far; /* with its own */
} SamplerBin;

typedef struct {
  const Solid *solid;
  LIST(SamplerBin) bins;
  LIST(Mesh *) meshes; /* of the concave parts */
} Sampler;

Sampler sampler_new(const Solid *solid, double tolerance);
void sampler_clear(Sampler *sampler);

/* False if the draw missed the solid. Those that hit are uniform in it. */
bool sampler_draw(const Sampler *sampler, uint64_t random, Vec3 *point);
bool sampler_holds(const Sampler *sampler, Vec3 point);
/* False only if the box lies outside the solid. */
bool sampler_may_meet(const Sampler *sampler, Bounds box);
