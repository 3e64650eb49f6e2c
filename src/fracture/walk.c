#include "fracture/walk.h"

#define MOST_ROUGH_FACETS 5e5
#define LEAST_SHARE 1e-4                      /* of a range: enough for the smallest lump to be broken again */
#define CLUSTER_MASK ((INT64_C(1) << 52) - 1) /* expressions hold it in a double */
#define TOO_MANY "the layers make more pieces than can be numbered; use fewer"

Range range_take(Range *rest, double volume, double rest_volume)
{
  const double share = clamp(volume / greater(rest_volume, volume), LEAST_SHARE, 1 - LEAST_SHARE);
  const Range part = {rest->first, (int64_t)((double)rest->count * share)};
  *rest = (Range){part.first + part.count, rest->count - part.count};
  return part;
}

PetscErrorCode walk_wanted_parts(const Walk *walk, Range range, int64_t parts, Range *wanted)
{
  const int64_t each = range.count / parts;
  DeckCheck(each > 0, walk->plan->section, TOO_MANY);
  const int64_t first = walk->from > range.first ? (walk->from - range.first) / each : 0;
  const int64_t beyond = walk->to > range.first ? (walk->to - 1 - range.first) / each + 1 : 0;
  *wanted = (Range){first, (beyond < parts ? beyond : parts) - first};
  return 0;
}

Branch walk_child(const Walk *walk, const Branch *piece, const Layer *layer, int64_t count, int64_t index)
{
  Branch child = *piece;
  child.parent = piece;
  child.range = range_part(piece->range, count, index);
  child.random = random_key(random_key(piece->random, FOR_CHILDREN), (uint64_t)index);
  if (layer == walk->plan->layers.items) child.cluster = (piece->cluster * count + index) & CLUSTER_MASK;
  return child;
}

Bounds walk_room(const Walk *walk, const Branch *piece, const Warp *warp, const Polyhedron *cell)
{
  Bounds room = warp_bounds(warp, bounds_grow(polyhedron_bounds(cell), CLEARANCE * walk->knife.tolerance));
  for (int axis = 0; axis < 3; axis++) {
    room.lower.at[axis] = clamp(room.lower.at[axis], piece->room.lower.at[axis], piece->room.upper.at[axis]);
    room.upper.at[axis] = clamp(room.upper.at[axis], piece->room.lower.at[axis], piece->room.upper.at[axis]);
  }
  return room;
}

static PetscErrorCode finish(Walk *walk, const Branch *branch)
{
  Piece piece;
  PetscFunctionBeginUser;
  if (branch->range.first < walk->from) PetscFunctionReturn(0);
  if (walk->plan->roughness.count && branch->parent)
    PetscCall(plan_check_fineness(deck_find(walk->plan->section, "roughness"), branch->room, MOST_ROUGH_FACETS));
  if (piece_make(walk->plan, &walk->knife, branch, &piece)) LIST_PUSH(*walk->pieces, piece);
  PetscFunctionReturn(0);
}

static PetscErrorCode visit(Walk *walk, const Branch *piece, Task task)
{
  const Layer *layer = task.layer;
  double share = 1;
  if (layer == walk->plan->layers.items + walk->plan->layers.count) return finish(walk, piece);
  const DeckNode *chance = deck_find(layer->node, "share");
  if (!layer_breaks(layer, piece->material))
    share = 0;
  else if (chance && task.cut == 0)
    PetscCall(plan_evaluate_for(walk->plan, piece, chance, &share));
  if (random_uniform(piece->random, FOR_SHARE) >= share) return walk_past(walk, piece, task_after(layer));
  if (layer->method == METHOD_CUTS) return by_cuts(walk, piece, task);
  return (layer->method == METHOD_BRICKS ? by_bricks : by_cells)(walk, piece, layer);
}

PetscErrorCode walk_past(Walk *walk, const Branch *piece, Task next)
{
  Branch same = *piece;
  same.random = random_key(piece->random, FOR_CHILDREN);
  return visit(walk, &same, next);
}

PetscErrorCode walk_lumps(Walk *walk, const Branch *child, const Solids *lumps, Task next)
{
  double rest_volume = lumps->count > 1 ? solids_volume(lumps) : 0;
  Range rest = child->range;
  for (size_t i = 0; i < lumps->count; i++) {
    Branch lump = *child;
    lump.solid = &lumps->items[i];
    lump.lumps = lumps;
    lump.random = random_key(child->random, i);
    lump.range = rest;
    if (i + 1 < lumps->count) {
      const double volume = solid_moments(lump.solid).volume;
      lump.range = range_take(&rest, volume, rest_volume);
      rest_volume -= volume;
    }
    DeckCheck(lump.range.count > 0, walk->plan->section, TOO_MANY);
    if (!lump.parent) lump.room = plan_room_for(walk->plan, lump.solid);
    if (walk_wants(walk, lump.range)) PetscCall(visit(walk, &lump, next));
  }
  return 0;
}

PetscErrorCode walk_solid(Walk *walk, const Branch *child, Solid solid, Task next)
{
  Solids lumps = lumps_of(&walk->knife, &solid);
  const PetscErrorCode code = walk_lumps(walk, child, &lumps, next);
  solids_clear(&lumps);
  return code;
}

PetscErrorCode fracture_make(const Fracture *plan, int64_t from, int64_t to, Pieces *pieces)
{
  Walk walk = {plan, from, to, {.tolerance = plan->tolerance}, pieces};
  const PetscErrorCode code = from < to ? visit(&walk, &plan->root, (Task){plan->layers.items, 0}) : 0;
  knife_clear(&walk.knife);
  return code;
}
