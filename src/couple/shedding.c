#include "couple/shedding.h"

typedef struct {
  const Shedding *shedding;
  double dt; /* 0 before the first step */
  double margin;
} Showing;

static Collider collider_of(const Showing *showing, const BodyImage *body)
{
  return (Collider){body->id,
                    rigid_body_entry(showing->shedding->rigid, body->id),
                    body->shape,
                    showing->dt > 0 ? body->earlier : body->pose,
                    body->pose,
                    body->centre,
                    body->velocity,
                    body->spin,
                    .firm = body->is_static || body->shape->kind == SHAPE_PLANE};
}

/* Every rank has the planes. */
static int ranks_near(const void *self, const BodyImage *body, int *ranks)
{
  const Showing *showing = self;
  const Collider collider = collider_of(showing, body);
  const double margin = body->shape->kind == SHAPE_PLANE ? DBL_MAX : showing->margin;
  return regions_near(&showing->shedding->debris->regions, bounds_grow(collider_bounds(&collider), margin), ranks);
}

static PetscErrorCode show_bodies(const Showing *showing)
{
  const Shedding *shedding = showing->shedding;
  Scene *scene = &shedding->debris->scene;
  const BodyImage *bodies;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(rigid_share_bodies(shedding->rigid, AUDIENCE_DEBRIS, ranks_near, showing, &bodies, &count));
  scene->colliders.count = 0;
  for (int side = 0; side < 6; side++) {
    const Pose pose = {side_is_upper(side) ? shedding->walls.box.upper : shedding->walls.box.lower, QUAT_IDENTITY};
    if (shedding->walls.closed[side])
      LIST_PUSH(scene->colliders, (Collider){side - 6, NULL, &shedding->wall_shapes[side], pose, pose, .firm = true});
  }
  for (size_t n = 0; n < count; n++) LIST_PUSH(scene->colliders, collider_of(showing, &bodies[n]));
  scene_index(scene);
  PetscFunctionReturn(0);
}

/* Maxima over the bodies of time 0. */
typedef struct {
  const Shedding *shedding;
  struct {
    double margin, size;
    Vec3 negated_lower, upper; /* of those that shed */
  } most;
} Survey;

static void survey_body(void *self, const BodyImage *body)
{
  Survey *survey = self;
  const DeckNode *section = survey->shedding->debris->section;
  const DeckNode *entry = rigid_body_entry(survey->shedding->rigid, body->id);
  if (body->is_static || body->shape->kind == SHAPE_PLANE) return;
  survey->most.margin = greater(survey->most.margin, cracks_margin(section, entry, body->shape));
  if (!list_names(deck_find(section, "from"), deck_name(entry))) return;
  survey->most.size = greater(survey->most.size, body->shape->reach);
  for (int axis = 0; axis < 3; axis++) {
    survey->most.negated_lower.at[axis] = greater(survey->most.negated_lower.at[axis], -body->centre.at[axis]);
    survey->most.upper.at[axis] = greater(survey->most.upper.at[axis], body->centre.at[axis]);
  }
}

PetscErrorCode shedding_begin(Shedding *shedding)
{
  Debris *debris = shedding->debris;
  const Vec3 none = vec(-INFINITY, -INFINITY, -INFINITY);
  Survey survey = {shedding, {0, 0, none, none}};
  PetscFunctionBeginUser;
  for (int side = 0; side < 6; side++) {
    Shape *wall = &shedding->wall_shapes[side];
    *wall = (Shape){.kind = SHAPE_PLANE, .dimensions = 3};
    wall->normal.at[side_axis(side)] = side_is_upper(side) ? -1 : 1;
    shape_measure(wall);
    debris->setting.walls |= shedding->walls.closed[side] << side;
  }
  rigid_visit_bodies(shedding->rigid, survey_body, &survey);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &survey.most, sizeof survey.most / sizeof(double), MPI_DOUBLE, MPI_MAX,
                             debris->world->comm));
  /* Several cubes for each rank, over the bodies that shed. */
  const double extent = vec_length(vec_add(survey.most.upper, survey.most.negated_lower)) + 2 * survey.most.size;
  debris->regions.side = isfinite(extent) ? extent / (4 * cbrt(debris->world->ranks)) : 1;
  debris->cracks.margin = survey.most.margin;
  PetscCall(show_bodies(&(Showing){shedding, 0, debris->cracks.margin}));
  PetscFunctionReturn(debris_begin(debris));
}

/* The furthest that a point of the body has moved. A plane's turning is left out, since it has no end. */
static void note_travel(void *furthest, const BodyImage *body)
{
  const Shape *shape = body->shape;
  const Quat turn = quat_multiply(body->pose.rotation, quat_inverse(body->earlier.rotation));
  const double swing = shape->kind == SHAPE_PLANE ? 0 : 2 * shape->reach * vec_length(vec(turn.x, turn.y, turn.z));
  const Vec3 shift = vec_sub(pose_to_world(body->pose, shape->centre), pose_to_world(body->earlier, shape->centre));
  *(double *)furthest = greater(*(double *)furthest, vec_length(shift) + swing);
}

PetscErrorCode shedding_step(void *self, const Step *step)
{
  const Shedding *shedding = self;
  Showing showing = {shedding, .dt = step->dt};
  double travel = 0;
  PetscFunctionBeginUser;
  rigid_visit_bodies(shedding->rigid, note_travel, &travel);
  PetscCall(debris_foresee(shedding->debris, step->dt, travel / step->dt, &showing.margin));
  PetscCall(show_bodies(&showing));
  PetscFunctionReturn(debris_advance(shedding->debris, step));
}
