/* What is carried is the shift s = rest - x, with  ds/dt + u . grad s = -u.  It is 0 in gas that has just entered, and
 * wraps round a periodic face, so it needs no rules of its own. The right side is summed by the trapezoidal rule. */
#include "gas/rest.h"

#include "gas/flip.h"

const Key rest_keys[] = {{"period", KEY_NUMBER, NULL, "s",
                          "two sets are each renewed this often, in turn; if absent, one set never is",
                          .range = "[1e-12, inf)"},
                         {0}};

const char *const rest_scalar_names[2][3] = {{"rest-x", "rest-y", "rest-z"}, {"rest2-x", "rest2-y", "rest2-z"}};

int rest_set_count(const DeckNode *gas_section)
{
  return deck_find(gas_section, "rest.period") ? 2 : deck_find(gas_section, "rest") != NULL;
}

/* They are the last of the scalars. */
static const Scalar *shift_of(const Gas *gas, int set, int axis)
{
  return gas->scalars.items + gas->scalars.count - (rest_set_count(gas->section) - set) * gas->world->dimensions + axis;
}

/* shift <- keep * shift - duration * u */
typedef struct {
  Real keep, duration;
} Update;

static void update_cells(const Gas *gas, int axis, Update update, Real *restrict shift)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const Real *restrict lower = gas->velocity[axis], *restrict upper = lower + block->stride[axis];
  const uint8_t *restrict links = gas->solids->links;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k), end = first + own.hi[0];
    for (ptrdiff_t at = first; at < end; at++)
      shift[at] = update.keep * shift[at] - (links[at] != 0) * update.duration * (lower[at] + upper[at]) / 2;
  }
}

/* Particles move with the grid's velocity, and not with their own. */
static void update_particles(const Gas *gas, int sets, const Update *updates)
{
  const Particles *particles = gas->flip->particles;
  Batch batch;
  BatchValues u;
  for (size_t first = 0; first < particles->count; first += (size_t)batch.count) {
    batch_take(&batch, particles, gas->solids, KERNEL_LINEAR, first, batch_count(first, particles->count));
    for (int axis = 0; axis < gas->world->dimensions; axis++) {
      batch_sample(&batch, gas->velocity[axis], (Location)axis, u, NULL);
      for (int set = 0; set < sets; set++) {
        const Update update = updates[set];
        Real *restrict shift = particles_values(particles, shift_of(gas, set, axis)->particle_array) + first;
        for (int n = 0; n < batch.count; n++) shift[n] = update.keep * shift[n] - update.duration * u[n];
      }
    }
  }
}

static void update_sets(const Gas *gas, const Update updates[2])
{
  const int sets = PetscMin(rest_set_count(gas->section), 2);
  for (int set = 0; set < sets; set++)
    for (int axis = 0; axis < gas->world->dimensions; axis++)
      update_cells(gas, axis, updates[set], shift_of(gas, set, axis)->field);
  if (gas->flip) update_particles(gas, sets, updates);
}

PetscErrorCode rest_begin_step(void *gas, const Step *step)
{
  const Update half = {1, step->dt / 2};
  update_sets(gas, (Update[]){half, half});
  return 0;
}

/* The time since the set was renewed, had it always been. Instants within 1e-9 of a period coincide. */
static double age_of(int set, double period, double time)
{
  return greater(time - period * (floor(time / period + 0.5 * set + 1e-9) - 0.5 * set), 0);
}

PetscErrorCode rest_end_step(void *self, const Step *step)
{
  const Gas *gas = self;
  const DeckNode *period = deck_find(gas->section, "rest.period");
  Update updates[2];
  for (int set = 0; set < 2; set++) {
    const double age = period ? age_of(set, deck_number(period, ""), step->end) : INFINITY;
    updates[set] = age < (1 - 1e-6) * step->dt ? (Update){0, age} : (Update){1, step->dt / 2};
  }
  update_sets(gas, updates);
  return 0;
}

static Real *coordinates_of(const Gas *gas, int set, View *view)
{
  const Block *block = &gas->grid->block;
  const Range cells = block_grown(block, 1);
  Real *rest = view_scratch(view, 3 * block->size, sizeof(Real));
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Real *shift = shift_of(gas, set, axis)->field;
    FOR_EACH_CELL (cells, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      rest[3 * at + axis] = grid_point(gas->grid, ON_CELLS, i, j, k).at[axis] + shift[at];
    }
  }
  return rest;
}

void rest_publish(const Gas *gas, View *view)
{
  const int sets = rest_set_count(gas->section);
  for (int set = 0; set < sets; set++)
    view_add(view, (ViewArray){set ? "rest2" : "rest", NULL, ON_CELLS, VALUE_REAL, 3, coordinates_of(gas, set, view)});
  if (sets < 2) return;
  const double period = deck_number(gas->section, "rest.period");
  const Real weight = 1 - fabs(2 * age_of(0, period, gas->step.end) / period - 1);
  Real *weights = view_scratch(view, gas->grid->block.size, sizeof(Real));
  for (size_t at = 0; at < gas->grid->block.size; at++) weights[at] = weight;
  view_add(view, (ViewArray){"rest_weight", NULL, ON_CELLS, VALUE_REAL, 1, weights});
}
