/* The view and the column "debris". */
#include "debris/parts.h"

static size_t copies_of(const Debris *debris)
{
  return deck_find(debris->section, "copies") ? (size_t)deck_integer(debris->section, "copies.count") : 1;
}

/* A uniformly random rotation (Shoemake, Graphics Gems III, 1992). */
static Quat tilt_of(uint64_t key)
{
  const double share = random_uniform(key, DRAW_TILT), a = sqrt(1 - share), b = sqrt(share);
  const double first = 2 * PI * random_uniform(key, DRAW_TILT + 1),
               second = 2 * PI * random_uniform(key, DRAW_TILT + 2);
  return (Quat){a * cos(first), a * sin(first), b * cos(second), b * sin(second)};
}

/* That, and then the turn about a random axis. */
static Quat orientation_of(const Chip *chip)
{
  const Vec3 axis = vec_scale(sin(chip->turn / 2), random_direction((uint64_t)chip->id, DRAW_AXIS));
  return quat_multiply((Quat){cos(chip->turn / 2), axis.x, axis.y, axis.z}, tilt_of((uint64_t)chip->id));
}

double debris_turn_of(int64_t id, Quat orientation)
{
  const Quat turn = quat_multiply(orientation, quat_inverse(tilt_of((uint64_t)id)));
  return 2 * atan2(vec_dot(vec(turn.x, turn.y, turn.z), random_direction((uint64_t)id, DRAW_AXIS)), turn.w);
}

/* A copy is no larger than its chip. The group flattens as the chip slows, so that it comes to lie on level ground. */
static Chip copy_of(const Debris *debris, Chip chip, size_t number, double spread)
{
  const double weight = vec_length(debris->setting.gravity), square = vec_square(chip.velocity), radius = chip.radius;
  chip.id = random_id((uint64_t)chip.id, DRAW_COPIES + number);
  chip.area = 0;
  chip.radius *= 1 - random_uniform((uint64_t)chip.id, DRAW_RADIUS) / 2;
  Vec3 offset = vec_scale(spread, random_in_ball((uint64_t)chip.id));
  if (weight > 0) {
    const Vec3 down = vec_scale(1 / weight, debris->setting.gravity);
    const double flatness = weight * spread / (weight * spread + square);
    offset = vec_add_scaled(offset, flatness * (radius - chip.radius - vec_dot(offset, down)), down);
  }
  chip.position = vec_add(chip.position, offset);
  return chip;
}

static void *add_array(View *view, const char *name, ValueType type, int components)
{
  void *values = view_scratch(view, view->point_count, value_size(type) * (size_t)components);
  view_add(view, (ViewArray){name, NULL, ON_POINTS, type, components, values});
  return values;
}

static PetscErrorCode fill_view(void *self, View *view)
{
  const Debris *debris = self;
  const size_t copies = copies_of(debris);
  const double spread = copies > 1 ? deck_number(debris->section, "copies.spread") : 0;
  view->point_count = copies * debris->chips.count;
  int64_t *id = add_array(view, "id", VALUE_INT64, 1);
  Vec3 *position = add_array(view, "position", VALUE_FLOAT64, 3);
  Vec3 *velocity = add_array(view, "velocity", VALUE_FLOAT64, 3);
  double *radius = add_array(view, "radius", VALUE_FLOAT64, 1);
  Quat *orientation = add_array(view, "orientation", VALUE_FLOAT64, 4);
  double *age = add_array(view, "age", VALUE_FLOAT64, 1);
  double *life = add_array(view, "life", VALUE_FLOAT64, 1);
  double *area = add_array(view, "area", VALUE_FLOAT64, 1);
  for (size_t n = 0; n < view->point_count; n++) {
    const Chip *own = &debris->chips.items[n / copies];
    const Chip chip = n % copies ? copy_of(debris, *own, n % copies, spread) : *own;
    id[n] = chip.id;
    position[n] = chip.position;
    velocity[n] = chip.velocity;
    radius[n] = chip.radius;
    orientation[n] = orientation_of(&chip);
    age[n] = greater(debris->time - chip.born, 0);
    life[n] = isfinite(chip.death) ? chip.death - chip.born : 0;
    area[n] = chip.area;
  }
  return 0;
}

/* An id, fourteen numbers, and a cell of one corner. */
double debris_frame_bytes(const Debris *debris, bool single)
{
  const size_t bytes = sizeof(int64_t) + 14 * (single ? sizeof(float) : sizeof(double)) + 2 * sizeof(int32_t) + 1;
  return (double)(copies_of(debris) * bytes);
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  const Debris *debris = self;
  double count = (double)debris->chips.count;
  (void)step;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_DOUBLE, MPI_SUM, debris->world->comm));
  LIST_PUSH(*columns, (Column){"debris", count});
  PetscFunctionReturn(0);
}

void report_publish(Debris *debris)
{
  LIST_PUSH(debris->world->publishers, (Publisher){"debris", VIEW_POINTS, fill_view, debris});
  LIST_PUSH(debris->world->gauges, (Gauge){measure, debris});
}
