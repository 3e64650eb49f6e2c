/* The chips that are awake go through a step in batches: their forces as arrays, and then each through the scene. */
#include "debris/bounce.h"
#include "debris/parts.h"

enum { BATCH = 256 };

typedef struct {
  int count;
  Chip *chips[BATCH];
  double position[3][BATCH], wind[3][BATCH], acceleration[3][BATCH];
  double radius[BATCH], age[BATCH], speed[BATCH], stirred[BATCH], drag[BATCH];
} Batch;

/* Trilinear. `place` counts cells from the rank's first, and needs one ghost layer at most. */
static double sample_faces(const Block *block, const Real *field, int axis, Vec3 place)
{
  int cell[3];
  double share[3], along_y[2];
  for (int n = 0; n < 3; n++) {
    const double from_ghost = place.at[n] + (n == axis ? 1 : 0.5);
    cell[n] = PetscMin((int)from_ghost, block->n[n]) - 1;
    share[n] = from_ghost - 1 - cell[n];
  }
  for (int k = 0; k < 2; k++) {
    const Real *near = field + block_index(block, cell[0], cell[1], cell[2] + k), *far = near + block->stride[1];
    const double first = near[0] + share[0] * (near[1] - near[0]), second = far[0] + share[0] * (far[1] - far[0]);
    along_y[k] = first + share[1] * (second - first);
  }
  return along_y[0] + share[2] * (along_y[1] - along_y[0]);
}

/* The air is still beyond the domain, or without a gas. */
static Vec3 wind_at(const Debris *debris, Vec3 point)
{
  const Grid *grid = debris->regions.grid;
  Vec3 place, wind = vec(0, 0, 0);
  if (!grid) return wind;
  if (!bounds_contain(&(Bounds){grid->domain.lower, grid->domain.upper}, &(Bounds){point, point}))
    return bounds_contain(&grid->domain.whole, &(Bounds){point, point}) ? debris->outside_wind : wind;
  for (int axis = 0; axis < 3; axis++)
    place.at[axis] =
        (point.at[axis] - grid->domain.lower.at[axis]) / grid->domain.spacing.at[axis] - grid->block.start[axis];
  for (int axis = 0; axis < 3; axis++) wind.at[axis] = sample_faces(&grid->block, debris->wind[axis], axis, place);
  return wind;
}

static void batch_add(Batch *batch, const Debris *debris, Chip *chip, Vec3 acceleration, double time)
{
  const Vec3 wind = wind_at(debris, chip->position);
  const int n = batch->count++;
  batch->chips[n] = chip;
  for (int axis = 0; axis < 3; axis++) {
    batch->position[axis][n] = chip->position.at[axis];
    batch->wind[axis][n] = wind.at[axis];
    batch->acceleration[axis][n] = acceleration.at[axis];
  }
  batch->radius[n] = chip->radius;
  batch->age[n] = time - chip->born;
  batch->speed[n] = vec_length(vec_sub(chip->velocity, wind));
}

static void stir(Batch *batch, const Debris *debris, double time)
{
  const double least = deck_number(debris->section, "turbulence.faster_than");
  for (int n = 0; n < batch->count; n++) batch->stirred[n] = vec_square(batch->chips[n]->velocity) >= least * least;
  swirl_add(&debris->turbulence, time, batch->count,
            (double *const[]){batch->position[0], batch->position[1], batch->position[2]}, batch->stirred,
            (double *const[]){batch->acceleration[0], batch->acceleration[1], batch->acceleration[2]});
}

/* The default is Stokes's law plus a drag coefficient of 0.44, for stone in air. */
static PetscErrorCode find_drag(Batch *batch, const DeckNode *drag)
{
  const Binding bindings[] = {{"radius", 0, batch->radius}, {"speed", 0, batch->speed}, {"age", 0, batch->age}};
  if (drag) return deck_evaluate_many(drag, bindings, LENGTH(bindings), (size_t)batch->count, batch->drag);
  for (int n = 0; n < batch->count; n++)
    batch->drag[n] = (4e-8 / batch->radius[n] + 1e-4 * batch->speed[n]) / batch->radius[n];
  return 0;
}

static PetscErrorCode batch_advance(Batch *batch, const Debris *debris, const Surroundings *around, double time)
{
  PetscFunctionBeginUser;
  PetscCall(find_drag(batch, deck_find(debris->section, "drag")));
  if (debris->turbulence.peak > 0) stir(batch, debris, time);
  for (int n = 0; n < batch->count; n++) {
    Drive drive = {.rate = batch->drag[n]};
    for (int axis = 0; axis < 3; axis++)
      drive.pull.at[axis] = batch->acceleration[axis][n] + drive.rate * batch->wind[axis][n];
    chip_advance(batch->chips[n], drive, around);
  }
  batch->count = 0;
  PetscFunctionReturn(0);
}

PetscErrorCode motion_advance(Debris *debris, const Step *step, const Vec3 *attractions)
{
  const Surroundings around = {&debris->scene, step->dt, deck_number(debris->section, "restitution"),
                               deck_number(debris->section, "friction"), debris->reach};
  const double middle = step->start + step->dt / 2;
  Batch batch;
  PetscFunctionBeginUser;
  batch.count = 0;
  for (size_t n = 0; n < debris->chips.count; n++) {
    Chip *chip = &debris->chips.items[n];
    chip->earlier = chip->position;
    if (chip_sleeps(debris, chip) && !scene_disturbs(&debris->scene, chip->position, chip->radius)) continue;
    batch_add(&batch, debris, chip,
              attractions ? vec_add(debris->setting.gravity, attractions[n]) : debris->setting.gravity, middle);
    if (batch.count == BATCH) PetscCall(batch_advance(&batch, debris, &around, middle));
  }
  PetscFunctionReturn(batch.count ? batch_advance(&batch, debris, &around, middle) : 0);
}
