/* Dissipation:  dq/dt = -rate mask (q - ambient) + div(diffusivity mask grad q).  The first term fades a scalar where
 * it is kept, in cells or on particles, by its exact solution. The second spreads it on the grid. */
#include <string.h>

#include "effects/control.h"
#include "gas/samples.h"
#include "gas/sparse.h"
#include "grid/advect.h"
#include "grid/laplacian.h"

/* Sources and fading take turns so often that rate * dt stays below this. Their balance is then off by 0.13%. */
static const double longest_turn = 0.125;
enum { MOST_TURNS = 64 };
/* An adaptive step leaves spreading this many steps of its own, at a CFL number of 1. */
enum { USUAL_SPREADS = 32 };

/* Of the controls that dissipate. */
static double sum_of(const Shaping *shaping, const char *key)
{
  double sum = 0;
  for (size_t n = 0; shaping && n < shaping->controls.count; n++)
    if (shaping->controls.items[n].scalars.count) sum += deck_number(shaping->controls.items[n].section, key);
  return sum;
}

bool shaping_fades(const Shaping *shaping)
{
  return sum_of(shaping, "rate") > 0;
}

bool shaping_spreads(const Shaping *shaping)
{
  return sum_of(shaping, "diffusivity") > 0;
}

/* Fades the places that have been sampled. `first` is their index in a field, or among the particles. */
static PetscErrorCode fade_batch(const Control *control, const Samples *samples, double dt, bool on_particles,
                                 size_t first)
{
  const Gas *gas = control->gas;
  const double decay = dt * deck_number(control->section, "rate");
  Real kept[BATCH_SIZE], known_mask = 0, known_share = 1; /* most masks are level in most places */
  PetscFunctionBeginUser;
  PetscCall(deck_evaluate_reals(deck_find(control->section, "mask"), samples->bindings, samples->variables,
                                (size_t)samples->count, kept));
  for (int i = 0; i < samples->count; i++) {
    const Real mask = clamp(kept[i], 0, 1);
    if (mask != known_mask) known_share = exp(-decay * (known_mask = mask));
    kept[i] = known_share;
  }
  for (size_t n = 0; n < control->scalars.count; n++) {
    const Scalar *scalar = &gas->scalars.items[control->scalars.items[n]];
    if (!scalar->varies) continue;
    const Real ambient = scalar->ambient;
    Real *q = (on_particles ? particles_values(gas->flip->particles, scalar->particle_array) : scalar->field) + first;
    for (int i = 0; i < samples->count; i++) q[i] = ambient + kept[i] * (q[i] - ambient);
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode fade_own(const Control *control, Samples *samples, double dt)
{
  const Gas *gas = control->gas;
  const Range cells = gas->flip && !gas_is_sparse(gas) ? (Range){0} : block_range(&gas->grid->block, ON_CELLS);
  const size_t particles = gas->flip ? gas->flip->particles->count : 0;
  PetscFunctionBeginUser;
  for (size_t first = 0; first < particles; first += BATCH_SIZE) {
    samples_take_particles(samples, first, batch_count(first, particles));
    PetscCall(fade_batch(control, samples, dt, true, first));
  }
  FOR_EACH_ROW (cells, j, k) {
    for (int i = 0; i < cells.hi[0]; i += BATCH_SIZE) {
      samples_take_row(samples, ON_CELLS, i, j, k, batch_count((size_t)i, (size_t)cells.hi[0]));
      PetscCall(fade_batch(control, samples, dt, false, (size_t)block_index(&gas->grid->block, i, j, k)));
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode fade(const Control *control, double middle, double dt)
{
  Samples samples = samples_create(control->gas, deck_find(control->section, "mask"), middle);
  PetscErrorCode code = samples_fill_ghosts(&samples, ON_CELLS);
  if (!code) code = error_agree(control->gas->world->comm, fade_own(control, &samples, dt));
  samples_destroy(&samples);
  return code;
}

static PetscErrorCode emit(const Shaping *shaping, const Step *step, double from_share, double to_share)
{
  const Step part = {step->number, step->start + from_share * step->dt, step->start + to_share * step->dt,
                     (to_share - from_share) * step->dt, step->full_dt};
  return shaping->sources
             ? stage_run(&shaping->gas->world->timers, (Stage){"sources", sources_emit, shaping->sources}, &part)
             : 0;
}

/* Sources come first and last, so that what they set is what a frame shows. */
PetscErrorCode shaping_emit_and_fade(void *self, const Step *step)
{
  const Shaping *shaping = self;
  const int turns = (int)clamp(ceil(sum_of(shaping, "rate") * step->dt / longest_turn), 1, MOST_TURNS);
  PetscFunctionBeginUser;
  PetscCall(emit(shaping, step, 0, 0.5 / turns));
  for (int turn = 0; turn < turns; turn++) {
    const double middle = (turn + 0.5) / turns;
    for (size_t n = 0; n < shaping->controls.count; n++)
      if (shaping->controls.items[n].scalars.count)
        PetscCall(fade(&shaping->controls.items[n], step->start + middle * step->dt, step->dt / turns));
    PetscCall(emit(shaping, step, middle, lesser(middle + 1.0 / turns, 1)));
  }
  PetscFunctionReturn(0);
}

static Real volume_at(const Solids *solids, ptrdiff_t cell)
{
  return greater(1 - solids->fraction[cell], SOLIDS_LEAST_VOLUME);
}

/* A face passes no more than its smaller cell can take in an explicit step. */
static void find_passage(const Solids *solids, int axis, const Real *mask, float *passage)
{
  const Block *block = &solids->grid->block;
  const Range faces = range_bounding(block, block_range(block, ON_CELLS), (Location)axis);
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t above = block_index(block, i, j, k), below = above - block->stride[axis];
    const Real room = lesser(volume_at(solids, above), volume_at(solids, below));
    passage[above] = (float)((mask[above] + mask[below]) / 2 * lesser(solids->open[axis][above], room));
  }
}

static PetscErrorCode spread_scalar(const Gas *gas, float *const *passage, double scale, int parts, Real *q)
{
  const Range own = block_range(&gas->grid->block, ON_CELLS);
  Real *gain = gas->scratch[1];
  PetscFunctionBeginUser;
  for (int part = 0; part < parts; part++) {
    PetscCall(ghosts_fill(gas->grid, q, ON_CELLS, &(Ghosts){0}, 1));
    field_zero(gas->grid, gain);
    laplacian_add(gas->grid, own, passage, q, scale / parts, gain);
    for (ptrdiff_t at = 0, size = (ptrdiff_t)gas->grid->block.size; at < size; at++)
      q[at] += gain[at] / volume_at(gas->solids, at);
  }
  PetscFunctionReturn(0);
}

/* The explicit steps that a second takes: twice as many as keep it bounded, so that no mode flips its sign. */
static double spreading_rate(const Control *control)
{
  return 2 * deck_number(control->section, "diffusivity") * laplacian_diagonal(control->gas->grid);
}

static PetscErrorCode spread(const Control *control, double dt)
{
  const Gas *gas = control->gas;
  const double parts = ceil(spreading_rate(control) * dt);
  float *passage[3] = {0};
  Real *mask = gas->scratch[0];
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  RunCheck(parts <= MOST_SPLITS,
           "shaping.%s.diffusivity needs %.3g steps of its own in one of the flow's, and may take %d; take shorter "
           "steps, or use gas.diffusivity",
           deck_name(control->section), parts, MOST_SPLITS);
  PetscCall(control_mask(control, ON_CELLS, mask));
  PetscCall(ghosts_fill(gas->grid, mask, ON_CELLS, &(Ghosts){0}, 1));
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    find_passage(gas->solids, axis, mask, passage[axis] = NEW(float, gas->grid->block.size));
  for (size_t n = 0; n < control->scalars.count && !code; n++) {
    const Scalar *scalar = &gas->scalars.items[control->scalars.items[n]];
    if (scalar->varies)
      code = spread_scalar(gas, passage, dt * deck_number(control->section, "diffusivity"), (int)parts, scalar->field);
  }
  for (int axis = 0; axis < 3; axis++) free(passage[axis]);
  PetscFunctionReturn(code);
}

PetscErrorCode shaping_spread(void *self, const Step *step)
{
  const Shaping *shaping = self;
  PetscFunctionBeginUser;
  for (const Control *control = shaping->controls.items; control < shaping->controls.items + shaping->controls.count;
       control++)
    if (control->scalars.count && spreading_rate(control) > 0) PetscCall(spread(control, step->dt));
  PetscFunctionReturn(0);
}

/* Fading sets the step only in a gas that nothing moves. Else a zone that clears smoke at once would stall the run. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Control *control = self;
  if (outlook->rate == 0 && outlook->acceleration == 0)
    outlook->rate = deck_number(control->section, "rate") / (longest_turn * MOST_TURNS);
  outlook->rate = greater(outlook->rate, spreading_rate(control) / USUAL_SPREADS);
  return 0;
}

static int find_scalar(const Gas *gas, const char *name)
{
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (!gas->scalars.items[n].is_hidden && !strcmp(gas->scalars.items[n].name, name)) return (int)n;
  return -1;
}

PetscErrorCode dissipation_attach(Control *control)
{
  Gas *gas = control->gas;
  const DeckNode *fields = deck_find(control->section, "fields");
  DeckCheck(deck_count(fields), fields, "nothing dissipates; name a scalar, as in [smoke]");
  for (int n = 0; n < deck_count(fields); n++) {
    const char *name = deck_text(deck_item(fields, n), "");
    const int scalar = find_scalar(gas, name);
    DeckCheck(scalar >= 0, fields, "the gas carries no `%s`; name smoke, temperature or one of gas.scalars", name);
    for (int before = 0; before < n; before++)
      DeckCheck(control->scalars.items[before] != scalar, fields, "`%s` is there twice; name it once", name);
    LIST_PUSH(control->scalars, scalar);
    gas->scalars.items[scalar].spreading += deck_number(control->section, "diffusivity");
  }
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, control});
  return 0;
}
