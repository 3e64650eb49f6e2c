/* Breaks a piece into Voronoi cells. */
#include "fracture/walk.h"

/* A large mesh is cropped to a batch of cells, then to each quarter of the batch, and so on. */
enum { BATCH_CELLS = 1024, CROP_ABOVE_CELLS = 3, CROP_ABOVE_EDGES = 1000 };

typedef struct {
  Walk *walk;
  const Branch *piece;
  const Layer *layer;
  const Voronoi *voronoi;
  Warp warp;
  Polyhedron *batch;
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

static Range numbers_of(const Cells *cells, Range run)
{
  const Range first = range_part(cells->piece->range, (int64_t)cells->voronoi->seeds.count, run.first);
  return (Range){first.first, run.count * first.count};
}

static Solid crop_to_run(Cells *cells, const Solid *solid, Range run)
{
  Walk *walk = cells->walk;
  Bounds room = BOUNDS_EMPTY;
  for (int64_t i = run.first; i < run.first + run.count; i++) {
    const Polyhedron *cell = &cells->batch[i % BATCH_CELLS];
    if (cell->faces.count) room = bounds_join(room, walk_room(walk, cells->piece, &cells->warp, cell));
  }
  return room.lower.x <= room.upper.x ? crop(&walk->knife, solid, warp_bounds(&walk->plan->roughness, room))
                                      : (Solid){0};
}

/* `near` is the piece, with as much of its solid as the run of cells needs. */
static PetscErrorCode visit_run(Cells *cells, const Branch *near, Range run)
{
  if (!walk_wants(cells->walk, numbers_of(cells, run))) return 0;
  if (run.count == 1) {
    Polyhedron *cell = &cells->batch[run.first % BATCH_CELLS];
    Branch child = walk_child(cells->walk, near, cells->layer, (int64_t)cells->voronoi->seeds.count, run.first);
    if (near->parent) child.parent = cells->piece; /* only a smooth parent is roughened from its own solid */
    return cell->faces.count ? visit_cell(cells, child, cell) : 0;
  }
  const bool crops = run.count > CROP_ABOVE_CELLS && is_large(near->solid);
  Solid cropped = crops ? crop_to_run(cells, near->solid, run) : (Solid){0};
  Branch nearer = *near;
  if (crops) nearer.solid = &cropped;
  PetscErrorCode code = 0;
  for (int64_t quarter = 0, first = 0, end; quarter < 4 && !code; quarter++, first = end) {
    end = run.count * (quarter + 1) / 4;
    if (end > first) code = visit_run(cells, &nearer, (Range){run.first + first, end - first});
  }
  solid_clear(&cropped);
  return code;
}

/* A crop takes all cells into account, so that no bit depends on which of them are wanted. */
static PetscErrorCode visit_batch(Cells *cells, Range run)
{
  const bool crops = is_large(cells->piece->solid);
  for (int64_t i = run.first; i < run.first + run.count; i++)
    if (crops || walk_wants(cells->walk, numbers_of(cells, (Range){i, 1})))
      voronoi_cell(cells->voronoi, &cells->walk->knife, i, warp_bounds(&cells->warp, cells->piece->room),
                   &cells->batch[i % BATCH_CELLS]);
  return visit_run(cells, cells->piece, run);
}

static PetscErrorCode visit_cells(Walk *walk, const Branch *piece, const Layer *layer, const Voronoi *voronoi)
{
  Cells cells = {walk, piece, layer, voronoi, .warp = seeds_warp(layer, piece)};
  Range wanted;
  const int64_t total = (int64_t)voronoi->seeds.count, room = PetscMin(total, BATCH_CELLS);
  if (!total) return walk_past(walk, piece, task_after(layer));
  PetscCall(walk_wanted_parts(walk, piece->range, total, &wanted));
  cells.batch = NEW(Polyhedron, (size_t)room);
  PetscErrorCode code = 0;
  for (int64_t first = wanted.first - wanted.first % BATCH_CELLS; first < wanted.first + wanted.count && !code;
       first += BATCH_CELLS)
    code = visit_batch(&cells, (Range){first, PetscMin(room, total - first)});
  for (int64_t i = 0; i < room; i++) polyhedron_clear(&cells.batch[i]);
  free(cells.batch);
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
