#include "fracture/sampler.h"

#include "core/random.h"
#include "fracture/facets.h"

double sampler_volume(const Sampler *sampler)
{
  return sampler->bins.count ? sampler->bins.items[sampler->bins.count - 1].volume_so_far : 0;
}

static void add_bin(Sampler *sampler, SamplerBin bin)
{
  const double box = vec_dot(bin.arms.column[0], vec_cross(bin.arms.column[1], bin.arms.column[2]));
  if (!(box > 0)) return mesh_free(bin.mesh);
  bin.volume_so_far = (bin.mesh ? box : box / 6) + sampler_volume(sampler);
  LIST_PUSH(sampler->bins, bin);
}

static void add_tetrahedra(Sampler *sampler, const Polyhedron *part)
{
  const Vec3 *v = part->vertices.items, apex = v[0];
  for (size_t f = 0; f < part->faces.count; f++) {
    const Edge *edges = part->edges.items + part->faces.items[f].first;
    for (int i = 1; i < part->faces.items[f].count; i++) {
      const Mat3 arms = {
          {vec_sub(v[edges[0].from], apex), vec_sub(v[edges[i].from], apex), vec_sub(v[edges[i].to], apex)}};
      add_bin(sampler, (SamplerBin){.origin = apex, .arms = arms});
    }
  }
}

Sampler sampler_new(const Solid *solid, double tolerance)
{
  Sampler sampler = {.solid = solid};
  for (const Polyhedron *part = solid->items; part < solid->items + solid->count; part++) {
    const Bounds box = polyhedron_bounds(part);
    const Vec3 size = vec_sub(box.upper, box.lower);
    Mesh *mesh = part->convex ? NULL : mesh_from_polyhedron(part, tolerance);
    if (mesh) add_bin(&sampler, (SamplerBin){box.lower, mat_diagonal(size.x, size.y, size.z), mesh, 0});
    if (part->convex) add_tetrahedra(&sampler, part);
  }
  return sampler;
}

void sampler_clear(Sampler *sampler)
{
  for (size_t i = 0; i < sampler->bins.count; i++) mesh_free(sampler->bins.items[i].mesh);
  free(sampler->bins.items);
  free(sampler->cubes.items);
  *sampler = (Sampler){0};
}

/* The gaps between three sorted uniform numbers are uniform in a tetrahedron. */
static Vec3 into_tetrahedron(Vec3 u)
{
  const double least = lesser(u.x, lesser(u.y, u.z)), most = greater(u.x, greater(u.y, u.z));
  const double middle = u.x + u.y + u.z - least - most;
  return vec(least, middle - least, most - middle);
}

void sampler_focus(Sampler *sampler, Vec3 point, double radius)
{
  const Bounds box = solid_bounds(sampler->solid), near = bounds_grow(box, bounds_diagonal(box) / 4);
  if (!bounds_contain(&near, &(Bounds){point, point})) return;
  for (int i = 0; ldexp(radius, i) < bounds_diagonal(box) / 4; i++)
    LIST_PUSH(sampler->cubes, (SamplerCube){point, ldexp(radius, i + 1)});
}

bool sampler_holds(const Sampler *sampler, Vec3 point)
{
  const Solid *solid = sampler->solid;
  for (const Polyhedron *part = solid->items; part < solid->items + solid->count; part++) {
    size_t f = 0;
    while (part->convex && f < part->faces.count && height_above(part->faces.items[f].plane, point) < 0) f++;
    if (f && f == part->faces.count) return true;
  }
  for (const SamplerBin *bin = sampler->bins.items; bin < sampler->bins.items + sampler->bins.count; bin++)
    if (bin->mesh && mesh_winding(bin->mesh, point) > 0) return true;
  return false;
}

bool sampler_draw(const Sampler *sampler, uint64_t random, Vec3 *point)
{
  if (!sampler->bins.count) return false;
  const Vec3 u = vec(random_uniform(random, 0), random_uniform(random, 1), random_uniform(random, 2));
  const size_t chosen = (size_t)(2 * (double)sampler->cubes.count * random_uniform(random, 3));
  if (chosen < sampler->cubes.count) {
    const SamplerCube *cube = &sampler->cubes.items[chosen];
    *point = vec_add_scaled(cube->centre, cube->width, vec_sub(u, vec(0.5, 0.5, 0.5)));
    return sampler_holds(sampler, *point);
  }
  const double volume = random_uniform(random, 4) * sampler_volume(sampler);
  const SamplerBin *bin = sampler->bins.items;
  for (size_t span = sampler->bins.count; span > 1; span -= span / 2)
    if (bin[span / 2 - 1].volume_so_far <= volume) bin += span / 2;
  *point = vec_add(bin->origin, mat_apply(&bin->arms, bin->mesh ? u : into_tetrahedron(u)));
  return !bin->mesh || mesh_winding(bin->mesh, *point) > 0;
}

double sampler_density(const Sampler *sampler, Vec3 point)
{
  const size_t count = sampler->cubes.count;
  double density = 1;
  for (size_t i = 0; i < count; i++) {
    const Vec3 arm = vec_sub(point, sampler->cubes.items[i].centre);
    const double width = sampler->cubes.items[i].width;
    if (2 * greater(fabs(arm.x), greater(fabs(arm.y), fabs(arm.z))) <= width)
      density += sampler_volume(sampler) / ((double)count * width * width * width);
  }
  return density;
}
