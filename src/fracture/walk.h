/* A walk through the tree of pieces, as far as it meets a range of numbers. Private to fracture/. */
#pragma once

#include "core/random.h"
#include "fracture/lumps.h"
#include "fracture/plan.h"

#define MOST_WARPED_FACETS 2e4 /* of one piece; each is a part to collide */

typedef struct {
  const Fracture *plan;
  int64_t from, to;
  Knife knife;
  Pieces *pieces;
} Walk;

/* What is to be done to a piece next. */
typedef struct {
  const Layer *layer;
  int cut; /* how many of the layer's `cuts` it has been through */
} Task;

static inline Task task_after(const Layer *layer)
{
  return (Task){layer + 1, 0};
}

static inline bool walk_wants(const Walk *walk, Range range)
{
  return range.first < walk->to && range.first + range.count > walk->from;
}

static inline Range range_part(Range range, int64_t parts, int64_t part)
{
  return (Range){range.first + range.count / parts * part, range.count / parts};
}

/* Takes a part from the front of `rest`, in proportion to volume. */
Range range_take(Range *rest, double volume, double rest_volume);
/* Which of the range's equal parts are wanted. */
PetscErrorCode walk_wanted_parts(const Walk *walk, Range range, int64_t parts, Range *wanted);

/* One of the `count` children that a layer makes of the piece. It still has its parent's solid and room. */
Branch walk_child(const Walk *walk, const Branch *piece, const Layer *layer, int64_t count, int64_t index);
/* The part of the piece's room that a convex cell of warped space can take. */
Bounds walk_room(const Walk *walk, const Branch *piece, const Warp *warp, const Polyhedron *cell);

/* These go on with a piece that stays whole, with the lumps of a child, and with its solid, which they take. */
PetscErrorCode walk_past(Walk *walk, const Branch *piece, Task next);
PetscErrorCode walk_lumps(Walk *walk, const Branch *child, const Solids *lumps, Task next);
PetscErrorCode walk_solid(Walk *walk, const Branch *child, Solid solid, Task next);

/* The methods, each in a file of its name. */
PetscErrorCode by_cells(Walk *walk, const Branch *piece, const Layer *layer);
PetscErrorCode by_cuts(Walk *walk, const Branch *piece, Task task);
PetscErrorCode by_bricks(Walk *walk, const Branch *piece, const Layer *layer);
