/* Reactions, dq/dt = R(x, t, u, p, every q), integrated where the scalars are kept: in cells or on particles. Each
 * place takes its own adaptive steps with the 3(2) pair of Bogacki and Shampine (Appl. Math. Lett. 2, 1989), so a
 * reaction that is faster than the flow's step is still followed, and the rank count changes nothing. */
#include "gas/samples.h"
#include "gas/sparse.h"
#include "gas/steps.h"
#include "grid/finite.h"

enum { STAGES = 4, MOST_STEPS = 100000 };

static const double tolerance = 1e-7;
static const double stage_time[STAGES] = {0, 0.5, 0.75, 1};
/* Each stage's weights of the rates before it. The last stage is the result. */
static const double stage_weight[STAGES][STAGES] = {{0}, {0.5}, {0, 0.75}, {2.0 / 9, 1.0 / 3, 4.0 / 9}};
static const double error_weight[STAGES] = {-5.0 / 72, 1.0 / 12, 1.0 / 9, -1.0 / 8};

typedef struct {
  int scalar;
  double negligible; /* a value too small to follow to the tolerance */
  double value[BATCH_SIZE], rate[STAGES][BATCH_SIZE];
} Reactant;

typedef struct {
  Samples samples;
  LIST(Reactant) reactants;
  double time[BATCH_SIZE], left[BATCH_SIZE], dt[BATCH_SIZE];
} Reactor;

/* Leaves the stage's values in the samples. */
static void find_rates(Reactor *reactor, int stage)
{
  Samples *samples = &reactor->samples;
  Reactant *first = reactor->reactants.items, *end = first + reactor->reactants.count;
  for (int i = 0; i < samples->count; i++)
    samples->values[SAMPLE_T][i] = reactor->time[i] + stage_time[stage] * reactor->dt[i];
  for (const Reactant *reactant = first; reactant < end; reactant++) {
    double *value = samples->values[SAMPLE_SCALARS + reactant->scalar];
    for (int i = 0; i < samples->count; i++) value[i] = reactant->value[i];
    for (int before = 0; before < stage; before++)
      for (int i = 0; i < samples->count; i++)
        value[i] += stage_weight[stage][before] * reactor->dt[i] * reactant->rate[before][i];
  }
  for (Reactant *reactant = first; reactant < end; reactant++)
    expression_run(deck_expression(samples->gas->scalars.items[reactant->scalar].reaction, ""), samples->bindings,
                   samples->variables, (size_t)samples->count, reactant->rate[stage]);
}

/* Accepts or rejects one place's trial step, and chooses its next. */
static void judge(Reactor *reactor, int i, double whole_dt)
{
  const Samples *samples = &reactor->samples;
  Reactant *first = reactor->reactants.items, *end = first + reactor->reactants.count;
  const double dt = reactor->dt[i];
  double worst = 0;
  for (const Reactant *reactant = first; reactant < end; reactant++) {
    double error = 0;
    for (int stage = 0; stage < STAGES; stage++) error += error_weight[stage] * dt * reactant->rate[stage][i];
    /* The step's own change counts toward the size, so that a value that starts at 0 can leave it. */
    const double size =
        fabs(reactant->value[i]) + fabs(samples->values[SAMPLE_SCALARS + reactant->scalar][i]) + reactant->negligible;
    worst = isfinite(error) ? greater(worst, fabs(error) / (tolerance * size)) : INFINITY;
  }
  /* A rate that jumps, as at a threshold, cannot be followed to any tolerance; it is crossed in a short step. */
  if (worst <= 1 || (isfinite(worst) && dt < 1e-9 * whole_dt)) {
    for (Reactant *reactant = first; reactant < end; reactant++)
      reactant->value[i] = samples->values[SAMPLE_SCALARS + reactant->scalar][i];
    reactor->time[i] += dt;
    reactor->left[i] -= dt;
  }
  if (reactor->left[i] > 0)
    reactor->dt[i] = lesser(reactor->left[i], greater(dt * clamp(0.8 / cbrt(worst), 0.2, 4), 0.5e-9 * whole_dt));
}

/* Names the first place that is unfinished, and the scalar that changes fastest there. */
static PetscErrorCode refuse_runaway(const Reactor *reactor)
{
  const Samples *samples = &reactor->samples;
  const Reactant *first = reactor->reactants.items, *fastest = first;
  int i = 0;
  while (reactor->left[i] <= 0) i++;
  for (const Reactant *reactant = first; reactant < first + reactor->reactants.count; reactant++)
    if (!(fabs(reactant->rate[0][i]) <= fabs(fastest->rate[0][i]))) fastest = reactant;
  const Vec3 at = vec(samples->values[SAMPLE_X][i], samples->values[SAMPLE_X + 1][i], samples->values[SAMPLE_X + 2][i]);
  return error_raise(ERROR_RUN,
                     "%s is %g at %s, where its reaction blows up, or needs over %d steps of its own in one of the "
                     "flow's; check its rate, or take shorter steps",
                     samples->gas->scalars.items[fastest->scalar].name, fastest->value[i],
                     place_of_point(&samples->gas->grid->domain, at).text, MOST_STEPS);
}

static PetscErrorCode integrate(Reactor *reactor, const Step *step)
{
  Samples *samples = &reactor->samples;
  Reactant *first = reactor->reactants.items, *end = first + reactor->reactants.count;
  PetscFunctionBeginUser;
  for (int i = 0; i < samples->count; i++) {
    reactor->time[i] = samples->values[SAMPLE_T][i] = step->start;
    reactor->left[i] = reactor->dt[i] = step->dt;
    for (Reactant *reactant = first; reactant < end; reactant++)
      reactant->value[i] = samples->values[SAMPLE_SCALARS + reactant->scalar][i];
  }
  for (Reactant *reactant = first; reactant < end; reactant++) /* names the place, if a rate is not a number there */
    PetscCall(deck_evaluate_many(samples->gas->scalars.items[reactant->scalar].reaction, samples->bindings,
                                 samples->variables, (size_t)samples->count, reactant->rate[0]));
  for (int tries = 0, unfinished = 1; unfinished; tries++) {
    if (tries == MOST_STEPS) PetscFunctionReturn(refuse_runaway(reactor));
    for (int stage = tries ? 0 : 1; stage < STAGES; stage++) find_rates(reactor, stage);
    unfinished = 0;
    for (int i = 0; i < samples->count; i++) {
      if (reactor->left[i] > 0) judge(reactor, i, step->dt);
      unfinished |= reactor->left[i] > 0;
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode react_on_particles(Reactor *reactor, const Step *step)
{
  const Gas *gas = reactor->samples.gas;
  const Particles *particles = gas->flip->particles;
  PetscFunctionBeginUser;
  for (size_t first = 0; first < particles->count; first += BATCH_SIZE) {
    samples_take_particles(&reactor->samples, first, batch_count(first, particles->count));
    PetscCall(integrate(reactor, step));
    for (size_t n = 0; n < reactor->reactants.count; n++) {
      const Reactant *reactant = &reactor->reactants.items[n];
      Real *values = particles_values(particles, gas->scalars.items[reactant->scalar].particle_array) + first;
      for (int i = 0; i < reactor->samples.count; i++) values[i] = reactant->value[i];
    }
  }
  PetscFunctionReturn(0);
}

/* Solids hold ambient values, on which a rate may not be defined. */
static bool reacts_on_grid(const Gas *gas, ptrdiff_t cell)
{
  return gas->solids->links[cell] && !gas_has_particles_in(gas, cell);
}

static PetscErrorCode react_in_cells(Reactor *reactor, const Step *step)
{
  const Gas *gas = reactor->samples.gas;
  const Range own = block_range(&gas->grid->block, ON_CELLS);
  PetscFunctionBeginUser;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t row = block_index(&gas->grid->block, 0, j, k);
    for (int start = 0, count; start < own.hi[0]; start += count ? count : 1) {
      for (count = 0; count < BATCH_SIZE && start + count < own.hi[0] && reacts_on_grid(gas, row + start + count);)
        count++;
      if (!count) continue;
      samples_take_row(&reactor->samples, ON_CELLS, start, j, k, count);
      PetscCall(integrate(reactor, step));
      for (size_t n = 0; n < reactor->reactants.count; n++) {
        const Reactant *reactant = &reactor->reactants.items[n];
        for (int i = 0; i < count; i++)
          gas->scalars.items[reactant->scalar].field[row + start + i] = reactant->value[i];
      }
    }
  }
  PetscFunctionReturn(0);
}

PetscErrorCode gas_react(void *self, const Step *step)
{
  const Gas *gas = self;
  Reactor reactor = {.samples = samples_create(gas, deck_find(gas->section, "scalars"), step->start)};
  samples_want(&reactor.samples, SAMPLE_T);
  for (int axis = 0; axis < 3; axis++) samples_want(&reactor.samples, SAMPLE_X + axis);
  for (int n = 0; n < (int)gas->scalars.count; n++) {
    double least, most;
    if (!gas->scalars.items[n].reaction) continue;
    PetscCall(gas_scalar_range(gas, &gas->scalars.items[n], &least, &most));
    samples_want(&reactor.samples, SAMPLE_SCALARS + n);
    LIST_PUSH(
        reactor.reactants,
        (Reactant){.scalar = n, .negligible = BY_PRECISION(1e-12, 1e-7) * greater(fabs(least), fabs(most)) + 1e-100});
  }
  PetscErrorCode code = samples_fill_ghosts(&reactor.samples, ON_CELLS);
  if (!code && gas->flip) code = error_agree(gas->world->comm, react_on_particles(&reactor, step));
  if (!code && (!gas->flip || gas_is_sparse(gas))) code = error_agree(gas->world->comm, react_in_cells(&reactor, step));
  samples_destroy(&reactor.samples);
  free(reactor.reactants.items);
  return code;
}

bool gas_has_reactions(const Gas *gas)
{
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].reaction) return true;
  return false;
}
