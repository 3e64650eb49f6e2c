/* Breaks a piece into the blocks of a wall. They are cut from it, so the wall may have any outline. */
#include "fracture/walk.h"
#include "fracture/wall.h"

static PetscErrorCode visit_block(Walk *walk, Branch child, const Layer *layer, const WallBlock *block,
                                  const Boxes *openings)
{
  Plane sides[6];
  Region region = {sides, 6, false, FACE_OUTER, {0}};
  box_sides(block->box, sides);
  Solid solid = carve(&walk->knife, child.solid, &region);
  region.outside = true;
  for (size_t i = 0; i < openings->count; i++) {
    if (!bounds_overlap(&block->box, &openings->items[i])) continue;
    box_sides(openings->items[i], sides);
    Solid rest = carve(&walk->knife, &solid, &region);
    solid_clear(&solid);
    solid = rest;
  }
  child.parent = NULL;
  child.material = block->material;
  if (layer == walk->plan->layers.items) child.cluster = block->unit;
  return walk_solid(walk, &child, solid, task_after(layer));
}

/* Plaster gets half of the numbers, since a later layer is likely to break it into about as many pieces. */
PetscErrorCode by_bricks(Walk *walk, const Branch *piece, const Layer *layer)
{
  const DeckNode *section = deck_find(layer->node, "bricks");
  Boxes openings = {0};
  Wall wall;
  WallBlock block;
  Range wanted;
  PetscCall(wall_read(section, solid_bounds(piece->solid), &wall));
  const int64_t slots = wall_slot_count(&wall), sheets = (wall.plaster[0] > 0) + (wall.plaster[1] > 0);
  const Range masonry = range_part(piece->range, sheets ? 2 : 1, 0), plaster = range_part(piece->range, 2, 1);
  PetscCall(walk_wanted_parts(walk, masonry, slots, &wanted));
  PetscErrorCode code = wall_read_openings(section, &wall, walk->plan->copy, &openings);
  for (int64_t slot = wanted.first; slot < wanted.first + wanted.count && !code; slot++) {
    if (!wall_masonry(&wall, slot, &block)) continue;
    Branch child = walk_child(walk, piece, layer, slots, slot);
    child.range = range_part(masonry, slots, slot);
    code = visit_block(walk, child, layer, &block, &openings);
  }
  for (int side = 0; side < 2 && sheets && !code; side++) {
    Branch child = walk_child(walk, piece, layer, slots + 2, slots + side);
    child.range = range_part(plaster, sheets, side % sheets);
    if (wall_plaster(&wall, side, &block) && walk_wants(walk, child.range))
      code = visit_block(walk, child, layer, &block, &openings);
  }
  free(openings.items);
  return code;
}
