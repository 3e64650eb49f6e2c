#include "couple/shedding.h"

static PetscErrorCode show_bodies(const Shedding *shedding, double margin, bool swept)
{
  Debris *debris = shedding->debris;
  return scenery_show(shedding->scenery, (Viewing){AUDIENCE_DEBRIS, &debris->regions, margin, swept}, &debris->scene);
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
  const DeckNode *entry = rigid_body_glued_entry(survey->shedding->scenery->rigid, body->id);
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
  if (!deck_find(debris->section, "from")) PetscFunctionReturn(0);
  for (int side = 0; side < 6; side++) debris->setting.walls |= shedding->scenery->walls.closed[side] << side;
  rigid_visit_bodies(shedding->scenery->rigid, survey_body, &survey);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &survey.most, sizeof survey.most / sizeof(double), MPI_DOUBLE, MPI_MAX,
                             debris->world->comm));
  /* Several cubes for each rank, over the bodies that shed. */
  const double extent = vec_length(vec_add(survey.most.upper, survey.most.negated_lower)) + 2 * survey.most.size;
  debris->regions.side = isfinite(extent) ? extent / (4 * cbrt(debris->world->ranks)) : 1;
  debris->cracks.margin = survey.most.margin;
  PetscCall(show_bodies(shedding, debris->cracks.margin, false));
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
  double travel = 0, margin = shedding->debris->cracks.margin;
  PetscFunctionBeginUser;
  if (!shedding->debris->replay) {
    rigid_visit_bodies(shedding->scenery->rigid, note_travel, &travel);
    PetscCall(debris_foresee(shedding->debris, step->dt, travel / step->dt, &margin));
  }
  if (deck_find(shedding->debris->section, "from")) PetscCall(show_bodies(shedding, margin, true));
  PetscFunctionReturn(debris_advance(shedding->debris, step));
}
