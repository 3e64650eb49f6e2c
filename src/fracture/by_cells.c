/* Breaks a piece into Voronoi cells. */
#include "fracture/walk.h"

/* Cells are cut from a large mesh in batches, each from its own crop of it. */
enum { BATCH_CELLS = 32, CROP_ABOVE_EDGES = 1000 };

typedef struct {
  Walk *walk;
  const Branch *piece;
  const Layer *layer;
  const Voronoi *voronoi;
  Warp warp;
  Polyhedron cells[BATCH_CELLS];
  Planes planes;
} Cells;

/* Most cells of a convex solid meet few of its faces, so it is quicker to cut the cell than the solid. */
static Solid carve_cell(Knife *knife, const Solid *solid, const Region *region, Polyhedron *cell)
{
  const Polyhedron *part = solid->items;
  Solid carved = {0};
  if (solid->count != 1 || !part->convex || region->warp.count) return carve(knife, solid, region);
  for (size_t f = 0; f < part->faces.count; f++)
    knife_clip(knife, cell, part->faces.items[f].plane, part->faces.items[f].kind);
  if (cell->faces.count) LIST_PUSH(carved, polyhedron_copy(cell));
  return carved;
}

static PetscErrorCode visit_cell(Cells *cells, Branch child, Polyhedron *cell)
{
  Walk *walk = cells->walk;
  child.room = walk_room(walk, cells->piece, &cells->warp, cell);
  PetscCall(plan_check_fineness(deck_find(cells->layer->node, "warp"), child.room, MOST_WARPED_FACETS));
  cells->planes.count = 0;
  for (size_t f = 0; f < cell->faces.count; f++)
    if (cell->faces.items[f].kind == FACE_INNER) LIST_PUSH(cells->planes, cell->faces.items[f].plane);
  const Region region = {cells->planes.items, cells->planes.count, false, FACE_INNER, cells->warp};
  child.region = &region;
  return walk_solid(walk, &child, carve_cell(&walk->knife, child.solid, &region, cell), task_after(cells->layer));
}

static bool is_large(const Solid *solid)
{
  size_t edges = 0;
  for (size_t i = 0; i < solid->count; i++) edges += solid->items[i].edges.count;
  return edges > CROP_ABOVE_EDGES;
}

/* A crop serves the whole batch, so that no bit depends on which of its cells are wanted. */
static PetscErrorCode visit_batch(Cells *cells, int64_t start)
{
  Walk *walk = cells->walk;
  const Branch *piece = cells->piece;
  const int64_t total = (int64_t)cells->voronoi->seeds.count;
  const int64_t count = total - start < BATCH_CELLS ? total - start : BATCH_CELLS;
  const bool crops = total > BATCH_CELLS && is_large(piece->solid);
  Bounds room = BOUNDS_EMPTY;
  for (int64_t i = 0; i < count; i++) {
    Polyhedron *cell = &cells->cells[i];
    polyhedron_empty(cell);
    if (crops || walk_wants(walk, range_part(piece->range, total, start + i)))
      voronoi_cell(cells->voronoi, &walk->knife, start + i, warp_bounds(&cells->warp, piece->room), cell);
    if (crops && cell->faces.count) room = bounds_join(room, walk_room(walk, piece, &cells->warp, cell));
  }
  Solid near = {0};
  Branch cropped = *piece;
  if (room.lower.x <= room.upper.x) near = crop(&walk->knife, piece->solid, warp_bounds(&walk->plan->roughness, room));
  if (crops) cropped.solid = &near;
  PetscErrorCode code = 0;
  for (int64_t i = 0; i < count && !code; i++) {
    Branch child = walk_child(walk, &cropped, cells->layer, total, start + i);
    if (piece->parent) child.parent = piece; /* only a smooth parent is roughened from its own solid */
    if (cells->cells[i].faces.count && walk_wants(walk, child.range)) code = visit_cell(cells, child, &cells->cells[i]);
  }
  solid_clear(&near);
  return code;
}

static PetscErrorCode visit_cells(Walk *walk, const Branch *piece, const Layer *layer, const Voronoi *voronoi)
{
  Cells cells = {walk, piece, layer, voronoi, .warp = seeds_warp(layer, piece)};
  Range wanted;
  if (!voronoi->seeds.count) return walk_past(walk, piece, task_after(layer));
  PetscCall(walk_wanted_parts(walk, piece->range, (int64_t)voronoi->seeds.count, &wanted));
  PetscErrorCode code = 0;
  for (int64_t batch = wanted.first / BATCH_CELLS; batch * BATCH_CELLS < wanted.first + wanted.count && !code; batch++)
    code = visit_batch(&cells, batch * BATCH_CELLS);
  for (int i = 0; i < BATCH_CELLS; i++) polyhedron_clear(&cells.cells[i]);
  free(cells.planes.items);
  return code;
}

PetscErrorCode by_cells(Walk *walk, const Branch *piece, const Layer *layer)
{
  if (layer == walk->plan->layers.items) return visit_cells(walk, piece, layer, &walk->plan->first_cells);
  Voronoi voronoi;
  PetscErrorCode code = seeds_make_cells(walk->plan, layer, piece, &voronoi);
  if (!code) code = visit_cells(walk, piece, layer, &voronoi);
  voronoi_clear(&voronoi);
  return code;
}
