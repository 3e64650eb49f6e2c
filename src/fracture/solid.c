#include "fracture/solid.h"

Bounds solid_bounds(const Solid *solid)
{
  Bounds bounds = BOUNDS_EMPTY;
  for (size_t i = 0; i < solid->count; i++) bounds = bounds_join(bounds, polyhedron_bounds(&solid->items[i]));
  return bounds;
}

Moments solid_moments(const Solid *solid)
{
  Moments moments = {.apex = solid->count ? solid->items[0].vertices.items[0] : vec(0, 0, 0)};
  for (size_t i = 0; i < solid->count; i++) polyhedron_add_moments(&solid->items[i], &moments);
  return moments;
}

double solids_volume(const Solids *solids)
{
  double volume = 0;
  for (size_t i = 0; i < solids->count; i++) volume += solid_moments(&solids->items[i]).volume;
  return volume;
}

void solid_truncate(Solid *solid, size_t count)
{
  while (solid->count > count) polyhedron_clear(&solid->items[--solid->count]);
}

void solid_clear(Solid *solid)
{
  solid_truncate(solid, 0);
  free(solid->items);
  *solid = (Solid){0};
}

void solids_clear(Solids *solids)
{
  for (size_t i = 0; i < solids->count; i++) solid_clear(&solids->items[i]);
  free(solids->items);
  *solids = (Solids){0};
}
