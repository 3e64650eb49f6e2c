#include "fracture/sampler.h"

#include "core/random.h"
#include "fracture/facets.h"

static double sampler_volume(const Sampler *sampler)
{
  return sampler->bins.count ? sampler->bins.items[sampler->bins.count - 1].volume_so_far : 0;
}

static void add_bin(Sampler *sampler, SamplerBin bin)
{
  const double box = vec_dot(bin.arms.column[0], vec_cross(bin.arms.column[1], bin.arms.column[2]));
  if (!(box > 0)) return;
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
    if (mesh) LIST_PUSH(sampler.meshes, mesh);
    if (mesh) add_bin(&sampler, (SamplerBin){box.lower, mat_diagonal(size.x, size.y, size.z), mesh, 0});
    if (part->convex) add_tetrahedra(&sampler, part);
  }
  return sampler;
}

void sampler_clear(Sampler *sampler)
{
  for (size_t i = 0; i < sampler->meshes.count; i++) mesh_free(sampler->meshes.items[i]);
  free(sampler->bins.items);
  free(sampler->meshes.items);
  *sampler = (Sampler){0};
}

/* The gaps between three sorted uniform numbers are uniform in a tetrahedron. */
static Vec3 into_tetrahedron(Vec3 u)
{
  const double least = lesser(u.x, lesser(u.y, u.z)), most = greater(u.x, greater(u.y, u.z));
  const double middle = u.x + u.y + u.z - least - most;
  return vec(least, middle - least, most - middle);
}

static bool is_near(const Sampler *sampler, Vec3 point, double reach)
{
  const Solid *solid = sampler->solid;
  for (const Polyhedron *part = solid->items; part < solid->items + solid->count; part++) {
    size_t f = 0;
    while (part->convex && f < part->faces.count && height_above(part->faces.items[f].plane, point) < reach) f++;
    if (f && f == part->faces.count) return true;
  }
  for (size_t i = 0; i < sampler->meshes.count; i++) {
    const Mesh *mesh = sampler->meshes.items[i];
    if (mesh_winding(mesh, point) > 0 || (reach > 0 && mesh_distance_within(mesh, point, 2 * reach) < reach))
      return true;
  }
  return false;
}

bool sampler_holds(const Sampler *sampler, Vec3 point)
{
  return is_near(sampler, point, 0);
}

bool sampler_may_meet(const Sampler *sampler, Bounds box)
{
  return is_near(sampler, vec_between(box.lower, box.upper, 0.5), bounds_diagonal(box) / 2);
}

bool sampler_draw(const Sampler *sampler, uint64_t random, Vec3 *point)
{
  if (!sampler->bins.count) return false;
  const Vec3 u = vec(random_uniform(random, 0), random_uniform(random, 1), random_uniform(random, 2));
  const double volume = random_uniform(random, 4) * sampler_volume(sampler);
  const SamplerBin *bin = sampler->bins.items;
  for (size_t span = sampler->bins.count; span > 1; span -= span / 2)
    if (bin[span / 2 - 1].volume_so_far <= volume) bin += span / 2;
  *point = vec_add(bin->origin, mat_apply(&bin->arms, bin->mesh ? u : into_tetrahedron(u)));
  return !bin->mesh || mesh_winding(bin->mesh, *point) > 0;
}
