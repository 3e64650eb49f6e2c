/* What each type of force does to a batch of targets. */
#include "core/noise.h"
#include "core/random.h"
#include "rigid/forces/force.h"

#define NUDGE 1e-6 /* of a velocity or spin, in a derivative */

/* Values that no target feels need not be finite. */
static PetscErrorCode evaluate(const ForceBatch *batch, const DeckNode *number, double *values)
{
  static const char *const names[AT_TIME] = {"x",     "y",    "z",      "u",  "v", "w", "wx", "wy",    "wz",
                                             "speed", "mass", "volume", "id", "i", "j", "k",  "random"};
  Binding bindings[AT_TIME + 1] = {[AT_TIME] = {.name = "t", .value = batch->time}};
  for (int i = 0; i < AT_TIME; i++) bindings[i] = (Binding){.name = names[i], .values = batch->columns[i]};
  expression_run(deck_expression(number, ""), bindings, LENGTH(bindings), batch->count, values);
  for (size_t i = 0; i < batch->count; i++) {
    const Vec3 at = batch_vector(batch, AT_POSITION, i);
    if (batch->weights[i] == 0) values[i] = 0;
    DeckCheck(isfinite(values[i]), number, "this is %g at (%g, %g, %g); keep it finite there", values[i], at.x, at.y,
              at.z);
  }
  return 0;
}

static PetscErrorCode vector_at_time(const ForceBatch *batch, const DeckNode *node, const char *key, Vec3 *vector)
{
  return deck_evaluate(node, key, &(Binding){.name = "t", .value = batch->time}, 1, vector->at);
}

static double optional_number(const Force *force, const char *key)
{
  return deck_find(force->node, key) ? deck_number(force->node, key) : 0;
}

static PetscErrorCode weigh_by_region(const Force *force, ForceBatch *batch)
{
  const double fade = deck_number(force->node, "region.fade");
  Vec3 position = {0}, degrees = {0};
  PetscFunctionBeginUser;
  PetscCall(vector_at_time(batch, force->node, "region.position", &position));
  PetscCall(vector_at_time(batch, force->node, "region.rotation", &degrees));
  const Pose pose = {position, rotation_from_degrees(degrees)};
  for (size_t i = 0; i < batch->count; i++) {
    if (batch->weights[i] == 0) continue;
    const double outside = shape_distance(force->region, pose_to_local(pose, batch_vector(batch, AT_POSITION, i)));
    const double s = outside <= 0 ? 1 : outside >= fade ? 0 : 1 - outside / fade;
    batch->weights[i] *= s * s * (3 - 2 * s);
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode weigh(const Forces *forces, const Force *force, double presence, ForceBatch *batch)
{
  const double vary = deck_number(force->node, "vary");
  double scales[FORCE_BATCH];
  PetscFunctionBeginUser;
  for (size_t i = 0; i < batch->count; i++) {
    const ForceTarget *target = &batch->targets[i];
    const bool named =
        !force->groups || (target->group >= 0 && target->group < forces->group_count && force->groups[target->group]);
    const double random = batch->columns[AT_RANDOM][i] = random_uniform(force->key, (uint64_t)target->id);
    batch->weights[i] = named ? presence * (1 + vary * (2 * random - 1)) : 0;
  }
  if (force->region) PetscCall(weigh_by_region(force, batch));
  PetscCall(evaluate(batch, deck_find(force->node, "scale"), scales));
  for (size_t i = 0; i < batch->count; i++) batch->weights[i] *= scales[i];
  PetscFunctionReturn(0);
}

static void accelerate(Influence *influence, double weight, Vec3 acceleration)
{
  influence->acceleration = vec_add_scaled(influence->acceleration, weight, acceleration);
  influence->stirs |= weight != 0 && !vec_is_zero(acceleration);
}

static void set_speeds(ForceBatch *batch)
{
  for (size_t i = 0; i < batch->count; i++)
    batch->columns[AT_SPEED][i] = vec_length(batch_vector(batch, AT_VELOCITY, i));
}

/* How fast the number, which has these values, falls as the column rises. */
static PetscErrorCode find_slopes(ForceBatch *batch, const DeckNode *number, int column, const double *values,
                                  double *slopes)
{
  double *varied = batch->columns[column], kept[FORCE_BATCH] = {0};
  for (size_t i = 0; i < batch->count; i++) {
    kept[i] = varied[i];
    varied[i] += NUDGE * (NUDGE + fabs(varied[i]));
  }
  set_speeds(batch);
  const PetscErrorCode code = evaluate(batch, number, slopes);
  for (size_t i = 0; i < batch->count; i++) {
    slopes[i] = (values[i] - slopes[i]) / (varied[i] - kept[i]);
    varied[i] = kept[i];
  }
  set_speeds(batch);
  return code;
}

typedef enum { AS_FORCE, AS_ACCELERATION, AS_TORQUE } Role;

static PetscErrorCode add_component(ForceBatch *batch, const DeckNode *number, Role role, int axis,
                                    Influence *influences)
{
  static const char *const motions[] = {"u", "v", "w", "wx", "wy", "wz"};
  const int motion = role == AS_TORQUE ? 3 + axis : axis;
  double values[FORCE_BATCH] = {0}, slopes[FORCE_BATCH] = {0};
  PetscFunctionBeginUser;
  PetscCall(evaluate(batch, number, values));
  if (deck_uses(number, motions[motion]) || (role != AS_TORQUE && deck_uses(number, "speed")))
    PetscCall(find_slopes(batch, number, AT_VELOCITY + motion, values, slopes));
  for (size_t i = 0; i < batch->count; i++) {
    Influence *influence = &influences[i];
    const double weight = batch->weights[i] / (role == AS_FORCE ? batch->targets[i].mass : 1);
    (role == AS_TORQUE ? &influence->torque : &influence->acceleration)->at[axis] += weight * values[i];
    (role == AS_TORQUE ? &influence->dampings : &influence->rates)->at[axis] += weight * slopes[i];
    influence->stirs |= values[i] != 0;
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode add_expressions(const Force *force, ForceBatch *batch, Influence *influences)
{
  static const char *const keys[] = {[AS_FORCE] = "force", [AS_ACCELERATION] = "acceleration", [AS_TORQUE] = "torque"};
  PetscFunctionBeginUser;
  for (Role role = AS_FORCE; role <= AS_TORQUE; role++) {
    const DeckNode *vector = deck_find(force->node, keys[role]);
    for (int axis = 0; axis < deck_count(vector); axis++)
      PetscCall(add_component(batch, deck_item(vector, axis), role, axis, influences));
  }
  PetscFunctionReturn(0);
}

typedef struct {
  double radius, falloff;
} Reach;

static Reach reach_of(const Force *force)
{
  return (Reach){deck_number(force->node, "radius"), deck_number(force->node, "falloff")};
}

/* 1 within the radius. */
static double falloff_at(Reach reach, Vec3 offset)
{
  const double distance = vec_length(offset);
  return distance > reach.radius ? pow(reach.radius / distance, reach.falloff) : 1;
}

/* A unit vector, but shorter within the radius, so that no force jumps at the centre. */
static Vec3 softened(Reach reach, Vec3 offset)
{
  return vec_scale(1 / greater(vec_length(offset), reach.radius), offset);
}

/* That of a sphere of the same volume, for each unit of mass. */
static double cross_section(const ForceTarget *target)
{
  const double radius = cbrt(0.75 / PI * target->volume);
  return PI * radius * radius / target->mass;
}

static PetscErrorCode add_central(const Force *force, const ForceBatch *batch, Influence *influences)
{
  const bool blast = force->type == FORCE_BLAST;
  const Reach reach = reach_of(force);
  const double strength = blast ? deck_number(force->node, "impulse") /
                                      (force->stop - force->start - (force->fade_in + force->fade_out) / 2)
                                : -deck_number(force->node, "strength");
  Vec3 centre = {0};
  PetscFunctionBeginUser;
  PetscCall(vector_at_time(batch, force->node, "centre", &centre));
  for (size_t i = 0; i < batch->count; i++) {
    const Vec3 offset = vec_sub(batch_vector(batch, AT_POSITION, i), centre);
    const Vec3 push = blast ? vec_scale(cross_section(&batch->targets[i]), vec_unit_or(offset, vec(0, 0, 1)))
                            : softened(reach, offset);
    accelerate(&influences[i], batch->weights[i] * strength * falloff_at(reach, offset), push);
  }
  PetscFunctionReturn(0);
}

/* Each target follows the segment that is nearest to it. */
static PetscErrorCode add_vortex(const Force *force, const ForceBatch *batch, Influence *influences)
{
  const DeckNode *curve = deck_find(force->node, "curve");
  const Reach reach = reach_of(force);
  const double swirl = deck_number(force->node, "strength"), along = deck_number(force->node, "along"),
               pull = deck_number(force->node, "pull");
  Vec3 offsets[FORCE_BATCH], tangents[FORCE_BATCH], from = {0}, to = {0};
  bool any = false;
  PetscFunctionBeginUser;
  for (int n = 0; n < deck_count(curve); n++, from = to) {
    PetscCall(vector_at_time(batch, deck_item(curve, n), "", &to));
    const double length = vec_length(vec_sub(to, from));
    if (n == 0 || length == 0) continue;
    const Vec3 tangent = vec_scale(1 / length, vec_sub(to, from));
    for (size_t i = 0; i < batch->count; i++) {
      const Vec3 point = vec_sub(batch_vector(batch, AT_POSITION, i), from);
      const Vec3 offset = vec_add_scaled(point, -clamp(vec_dot(point, tangent), 0, length), tangent);
      if (any && vec_square(offset) > vec_square(offsets[i])) continue;
      offsets[i] = offset;
      tangents[i] = tangent;
    }
    any = true;
  }
  for (size_t i = 0; any && i < batch->count; i++) {
    const Vec3 outward = softened(reach, offsets[i]);
    const Vec3 push = vec_add_scaled(vec_scale(along, tangents[i]), swirl, vec_cross(tangents[i], outward));
    accelerate(&influences[i], batch->weights[i] * falloff_at(reach, offsets[i]), vec_add_scaled(push, -pull, outward));
  }
  PetscFunctionReturn(0);
}

/* Each component has its own part of the noise, which drifts along that axis. */
static void add_noise(const Force *force, const ForceBatch *batch, Influence *influences)
{
  const double size = deck_number(force->node, "size"), strength = deck_number(force->node, "strength");
  const double period = optional_number(force, "period");
  Vec3 origins[3];
  for (uint64_t n = 0; n < 9; n++) origins[n / 3].at[n % 3] = 1000 * random_uniform(~force->key, n);
  for (int axis = 0; axis < 3 && period > 0; axis++) origins[axis].at[axis] += batch->time / period;
  for (size_t i = 0; i < batch->count; i++) {
    Vec3 noise = {0};
    for (int axis = 0; axis < 3 && batch->weights[i] != 0; axis++) {
      const Vec3 at = vec_add_scaled(origins[axis], 1 / size, batch_vector(batch, AT_POSITION, i));
      noise.at[axis] = noise_at(at.x, at.y, at.z);
    }
    accelerate(&influences[i], batch->weights[i] * strength, noise);
  }
}

static PetscErrorCode add_drag(const Force *force, const ForceBatch *batch, Influence *influences)
{
  const double rate = optional_number(force, "rate"), spin_rate = optional_number(force, "spin_rate");
  const double pressure = optional_number(force, "coefficient") * optional_number(force, "density") / 2;
  double winds[3][FORCE_BATCH];
  PetscFunctionBeginUser;
  for (int axis = 0; axis < 3; axis++)
    PetscCall(evaluate(batch, deck_item(deck_find(force->node, "wind"), axis), winds[axis]));
  for (size_t i = 0; i < batch->count; i++) {
    Influence *influence = &influences[i];
    const Vec3 wind = vec(winds[0][i], winds[1][i], winds[2][i]),
               slip = vec_sub(wind, batch_vector(batch, AT_VELOCITY, i));
    const Vec3 direction = vec_unit_or(slip, slip);
    const double weight = batch->weights[i];
    const double quadratic = pressure > 0 ? pressure * cross_section(&batch->targets[i]) * vec_length(slip) : 0;
    influence->acceleration = vec_add_scaled(influence->acceleration, weight * (rate + quadratic), slip);
    for (int axis = 0; axis < 3; axis++)
      influence->rates.at[axis] += weight * (rate + quadratic * (1 + direction.at[axis] * direction.at[axis]));
    influence->spin_rate += weight * spin_rate;
    influence->stirs |= !vec_is_zero(wind);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode force_add(const Forces *forces, const Force *force, double presence, ForceBatch *batch,
                         Influence *influences)
{
  PetscFunctionBeginUser;
  set_speeds(batch);
  PetscCall(weigh(forces, force, presence, batch));
  switch (force->type) {
  case FORCE_EXPRESSION: PetscFunctionReturn(add_expressions(force, batch, influences));
  case FORCE_ATTRACTOR:
  case FORCE_BLAST: PetscFunctionReturn(add_central(force, batch, influences));
  case FORCE_VORTEX: PetscFunctionReturn(add_vortex(force, batch, influences));
  case FORCE_DRAG: PetscFunctionReturn(add_drag(force, batch, influences));
  case FORCE_NOISE: add_noise(force, batch, influences); break;
  case FORCE_ANTIGRAVITY: {
    const Vec3 lift = vec_scale(-deck_number(force->node, "share"), forces->world->gravity);
    for (size_t i = 0; i < batch->count; i++) accelerate(&influences[i], batch->weights[i], lift);
  }
  }
  PetscFunctionReturn(0);
}
