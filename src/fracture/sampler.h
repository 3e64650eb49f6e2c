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
  Vec3 centre;
  double width;
} SamplerCube;

typedef struct {
  const Solid *solid;
  LIST(SamplerBin) bins;
  LIST(SamplerCube) cubes; /* if there are any, they share half of the draws */
} Sampler;

enum { SAMPLER_DRAWS = 5 }; /* that a point takes from its random key */

Sampler sampler_new(const Solid *solid, double tolerance);
void sampler_clear(Sampler *sampler);
/* Of the bins, so at least the solid's. */
double sampler_volume(const Sampler *sampler);
bool sampler_holds(const Sampler *sampler, Vec3 point);
/* Makes draws dense enough about the point to find a peak of that radius: by nested cubes, each twice as wide as the
 * last. */
void sampler_focus(Sampler *sampler, Vec3 point, double radius);

/* False if the draw missed the solid. Without a focus, those that hit are uniform in it. */
bool sampler_draw(const Sampler *sampler, uint64_t random, Vec3 *point);
/* How dense the draws are at a point of the solid, on any scale. */
double sampler_density(const Sampler *sampler, Vec3 point);
