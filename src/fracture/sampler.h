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

typedef LIST(SamplerBin) Sampler;

enum { SAMPLER_DRAWS = 4 }; /* that a point takes from its random key */

Sampler sampler_new(const Solid *solid, double tolerance);
void sampler_clear(Sampler *sampler);
/* False if the draw missed the solid. Those that hit are uniform in it. */
bool sampler_draw(const Sampler *sampler, uint64_t random, Vec3 *point);
