/* Disturbance: space is cut into blocks, each with a random acceleration of its own that lasts for a period. That is
 * the slope of a line through random values at the periods' ends, so its impulse over any step is known exactly, and
 * never builds up: it frays the smoke's edges, and leaves its course alone. */
#include "core/random.h"
#include "effects/control.h"

/* Has a mean square of 1 at whole `periods`. */
static double impulse_at(uint64_t block, double periods)
{
  const double whole = floor(periods), part = periods - whole;
  const double before = random_uniform(block, (uint64_t)whole), after = random_uniform(block, (uint64_t)whole + 1);
  return sqrt(12) * (before + part * (after - before) - 0.5);
}

/* The blocks are offset at random, so that no face lies on their borders, where round-off would choose its block. */
static uint64_t block_along(const Control *control, int axis, double place, double size)
{
  return (uint64_t)(int64_t)floor(clamp(place / size, -1e18, 1e18) + random_uniform(control->random, (uint64_t)axis));
}

static void push_component(const Control *control, int axis, double dt, const Real *mask, Real *velocity)
{
  const Gas *gas = control->gas;
  const Grid *grid = gas->grid;
  const Range faces = block_range(&grid->block, (Location)axis);
  const double size = deck_number(control->section, "size"), period = deck_number(control->section, "period");
  const double from = gas->step.start / period, to = gas->step.dt > 0 ? gas->step.end / period : from + 1;
  const double scale = dt * deck_number(control->section, "strength") / sqrt(2 * grid->block.dimensions) / (to - from);
  uint64_t *columns = NEW(uint64_t, faces.hi[0]);
  for (int i = 0; i < faces.hi[0]; i++)
    columns[i] = block_along(control, 0, grid_coordinates(grid, (Location)axis, 0)[i], size);
  FOR_EACH_ROW (faces, j, k) {
    const Vec3 place = grid_point(grid, (Location)axis, 0, j, k);
    const ptrdiff_t first = block_index(&grid->block, 0, j, k);
    uint64_t row = random_key(control->random, 3 + (uint64_t)axis);
    for (int across = 1; across < 3; across++)
      row = random_key(row, block_along(control, across, place.at[across], size));
    for (int i = 0; i < faces.hi[0];) {
      if (mask[first + i] == 0) {
        i++;
        continue;
      }
      const uint64_t column = columns[i], block = random_key(row, column);
      const Real change = scale * (impulse_at(block, to) - impulse_at(block, from));
      for (; i < faces.hi[0] && columns[i] == column; i++) velocity[first + i] += mask[first + i] * change;
    }
  }
  free(columns);
}

static PetscErrorCode add(void *self, double time, double dt, Real *const *velocity)
{
  const Control *control = self;
  const Gas *gas = control->gas;
  (void)time;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < gas->world->dimensions; axis++) /* all first, since they may read the velocity */
    PetscCall(control_mask(control, (Location)axis, gas->scratch[axis]));
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    push_component(control, axis, dt, gas->scratch[axis], velocity[axis]);
  PetscFunctionReturn(0);
}

/* The mask may open during the step, so it is left out. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Control *control = self;
  const double lasting = lesser(deck_number(control->section, "period") / outlook->dt, 1);
  outlook->acceleration +=
      3 * lasting * deck_number(control->section, "strength") / domain_finest_spacing(&control->gas->grid->domain);
  return 0;
}

PetscErrorCode disturbance_attach(Control *control)
{
  Gas *gas = control->gas;
  const DeckNode *size = deck_find(control->section, "size");
  if (deck_number(size, "") < (1 - 1e-6) * domain_finest_spacing(&gas->grid->domain) && !gas->grid->domain.stands_in)
    deck_warn(gas->world, size, "the blocks are smaller than the cells, and act as if they were as large");
  LIST_PUSH(gas->forces, (Force){"disturbance", add, control});
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, control});
  return 0;
}
