/* Planes, spheres and boxes that cut. */
#include "core/random.h"
#include "fracture/facets.h"
#include "fracture/plan.h"

static Vec3 random_direction(uint64_t random)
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

PetscErrorCode cutter_read(const Fracture *plan, const DeckNode *cut, const Branch *piece, HalfSpaces *planes)
{
  Shape shape = {SHAPE_PLANE, 3, .normal = random_direction(random_key(piece->random, FOR_CUT))};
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
  half_spaces_move(planes, pose_relative(plan->frame, pose));
  PetscFunctionReturn(0);
}
