/* Parts a piece with planes, spheres and boxes, one after the other. */
#include "fracture/facets.h"
#include "fracture/walk.h"

static Vec3 random_normal(uint64_t random)
{
  Vec3 point;
  uint64_t draw = 0;
  do
    for (int axis = 0; axis < 3; axis++) point.at[axis] = 2 * random_uniform(random, draw++) - 1;
  while (vec_square(point) > 1);
  return vec_unit_or(point, vec(1, 0, 0));
}

static PetscErrorCode read_cutter(const Fracture *plan, const DeckNode *cut, Shape *shape, Quat *rotation)
{
  const DeckNode *plane = deck_find(cut, "plane"), *sphere = deck_find(cut, "sphere"), *box = deck_find(cut, "box");
  Vec3 values;
  PetscFunctionBeginUser;
  DeckCheck(!!plane + !!sphere + !!box <= 1, cut, "several cutters are named; give one of plane, sphere and box");
  if (plane) {
    PetscCall(plan_evaluate(plan, plane, "", values.at));
    DeckCheck(isnormal(vec_square(values)), plane, "the normal has no direction; give one such as [0, 0, 1]");
    shape->normal = vec_scale(1 / vec_length(values), values);
  } else if (sphere) {
    shape->kind = SHAPE_SPHERE;
    PetscCall(plan_evaluate(plan, sphere, "", &shape->radius));
  } else if (box) {
    shape->kind = SHAPE_BOX;
    PetscCall(plan_evaluate(plan, box, "", values.at));
    shape->half = vec_scale(0.5, values);
    PetscCall(plan_evaluate(plan, cut, "rotation", values.at));
    *rotation = rotation_from_degrees(values);
  }
  shape_measure(shape);
  PetscFunctionReturn(0);
}

static PetscErrorCode place_cutter(const Fracture *plan, const DeckNode *cut, const Branch *piece, Planes *planes)
{
  Shape shape = {SHAPE_PLANE, 3, .normal = random_normal(random_key(piece->random, FOR_CUT))};
  Pose pose = {.rotation = QUAT_IDENTITY};
  PetscFunctionBeginUser;
  PetscCall(read_cutter(plan, cut, &shape, &pose.rotation));
  if (deck_find(cut, "at")) {
    PetscCall(plan_evaluate(plan, cut, "at", pose.position.at));
  } else {
    const Moments moments = solid_moments(piece->solid);
    pose.position = pose_to_world(plan->frame, moments_centre(&moments));
  }
  facets_of(&shape, COARSE_SECTORS, planes);
  planes_move(planes, pose_relative(plan->frame, pose));
  PetscFunctionReturn(0);
}

static PetscErrorCode visit_sides(Walk *walk, const Branch *piece, const Layer *layer, const Region regions[2],
                                  const Solids sides[2], Task next)
{
  const double volumes[2] = {solids_volume(&sides[0]), solids_volume(&sides[1])};
  Range rest = piece->range;
  if (!sides[0].count || !sides[1].count) return walk_past(walk, piece, next);
  for (int side = 0; side < 2; side++) {
    const Region *region = &regions[side];
    Branch child = walk_child(walk, piece, layer, 2, side);
    child.range = side ? rest : range_take(&rest, volumes[0], volumes[0] + volumes[1]);
    child.region = region;
    if (!region->outside) {
      Polyhedron cell = {0};
      polyhedron_make_box(&cell, warp_bounds(&region->warp, piece->room), FACE_OUTER);
      knife_clip_all(&walk->knife, &cell, region->planes, region->count, FACE_INNER);
      child.room = walk_room(walk, piece, &region->warp, &cell);
      polyhedron_clear(&cell);
    }
    PetscCall(walk_lumps(walk, &child, &sides[side], next));
  }
  return 0;
}

/* One warp serves a cut through all pieces, so that its crack runs on from one to the next. */
static Warp warp_of_cut(const Fracture *plan, Task task)
{
  const uint64_t of_layer =
      random_key(random_key(plan->root.random, FOR_CUT), (uint64_t)(task.layer - plan->layers.items));
  return plan_warp(deck_find(task.layer->node, "warp"), random_key(of_layer, (uint64_t)task.cut));
}

PetscErrorCode by_cuts(Walk *walk, const Branch *piece, Task task)
{
  const DeckNode *node = task.layer->node, *cuts = deck_find(node, "cuts");
  const Task next = task.cut + 1 < deck_count(cuts) ? (Task){task.layer, task.cut + 1} : task_after(task.layer);
  Planes planes = {0};
  PetscCall(plan_check_fineness(deck_find(node, "warp"), solid_bounds(piece->solid), MOST_WARPED_FACETS));
  PetscCall(place_cutter(walk->plan, deck_item(cuts, task.cut), piece, &planes));
  const Plane far_side = other_side(planes.items[0]);
  const Region inside = {planes.items, planes.count, false, FACE_INNER, warp_of_cut(walk->plan, task)};
  Region regions[2] = {inside, inside};
  if (planes.count == 1)
    regions[1].planes = &far_side;
  else
    regions[1].outside = true;
  Solids sides[2];
  for (int side = 0; side < 2; side++) {
    Solid solid = carve(&walk->knife, piece->solid, &regions[side]);
    sides[side] = lumps_of(&walk->knife, &solid);
  }
  const PetscErrorCode code = visit_sides(walk, piece, task.layer, regions, sides, next);
  for (int side = 0; side < 2; side++) solids_clear(&sides[side]);
  free(planes.items);
  return code;
}
