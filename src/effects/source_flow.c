/* What sources do to the flow: they push it, hold it at a velocity, and release gas. Each gives its mean over the step
 * in hand, so that its totals are right wherever `during` falls. */
#include "effects/source.h"

/* A covered cell draws the gas to the held velocity in the time that it takes to cross this share of the cell. */
static const double holding_distance = 0.1;
/* Of the gas that sources release and take in a sealed region, this share may be left over. */
static const double imbalance_allowed = 0.01;

/* Covers the source's cells for a step, and gives the share of that in which it is on. */
static PetscErrorCode cover_step(const Gas *gas, Source *source, const Step *step, double *share)
{
  double middle;
  const double duration = source_time_on(source, step->start, step->end, &middle);
  *share = duration > 0 ? duration / step->dt : 0;
  return duration > 0 ? source_cover(gas, source, middle, duration) : 0;
}

/* Adds a number, by the cells' covered shares, to a field on cells. */
static PetscErrorCode spread(const Gas *gas, Source *source, const DeckNode *number, const Step *step, Real *field)
{
  double on = 0, middle;
  PetscFunctionBeginUser;
  if (number) PetscCall(cover_step(gas, source, step, &on));
  if (on == 0) PetscFunctionReturn(0);
  source_time_on(source, step->start, step->end, &middle);
  PetscCall(source_evaluate(source, number, middle));
  for (size_t n = 0; n < source->coverage.cell.count; n++)
    if (source_reaches_gas(source, gas, n))
      field[source->coverage.cell.items[n]] += on * source->coverage.share.items[n] * source->values.items[n];
  PetscFunctionReturn(0);
}

/* Collective. faces += scale * the mean of the two cells. */
static PetscErrorCode add_to_faces(const Grid *grid, int axis, double scale, Real *cells, Real *faces)
{
  const Range own = block_range(&grid->block, (Location)axis);
  const ptrdiff_t behind = grid->block.stride[axis];
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(grid, cells, ON_CELLS, &(Ghosts){0}, 1));
  FOR_EACH_ROW (own, j, k) {
    const Real *restrict from = cells + block_index(&grid->block, 0, j, k);
    Real *restrict to = faces + block_index(&grid->block, 0, j, k);
    for (int i = 0; i < own.hi[0]; i++) to[i] += (Real)(scale / 2) * (from[i] + from[i - behind]);
  }
  PetscFunctionReturn(0);
}

static const DeckNode *component(const Source *source, const char *path, int axis)
{
  const DeckNode *vector = deck_find(source->section, path);
  return vector ? deck_item(vector, axis) : NULL;
}

/* A Force's function. */
static PetscErrorCode push(void *self, double time, double dt, Real *const *velocity)
{
  Sources *sources = self;
  const Gas *gas = sources->gas;
  (void)time;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    PetscErrorCode code = 0;
    field_zero(gas->grid, gas->scratch[0]);
    for (Source *source = sources->list.items; source < sources->list.items + sources->list.count && !code; source++)
      code = spread(gas, source, component(source, "add.velocity", axis), &gas->step, gas->scratch[0]);
    PetscCall(error_agree(gas->world->comm, code));
    PetscCall(add_to_faces(gas->grid, axis, dt, gas->scratch[0], velocity[axis]));
  }
  PetscFunctionReturn(0);
}

/* Gas that crosses a cell with a small covered share f closes about f of its gap to the held velocity. */
static PetscErrorCode hold_cells(const Gas *gas, Source *source, int axis, Real *rate, Real *pull)
{
  const Coverage *coverage = &source->coverage;
  Real *crossings = gas->scratch[2]; /* a second, at the held velocity or the gas's own */
  double on = 0, middle;
  PetscFunctionBeginUser;
  if (component(source, "set.velocity", axis)) PetscCall(cover_step(gas, source, &gas->step, &on));
  if (on == 0) PetscFunctionReturn(0);
  source_time_on(source, gas->step.start, gas->step.end, &middle);
  for (size_t n = 0; n < coverage->cell.count; n++) crossings[coverage->cell.items[n]] = 0;
  for (int turn = 1; turn <= gas->world->dimensions; turn++) { /* the values that are left are the axis's own */
    const int along = (axis + turn) % gas->world->dimensions;
    const Real *lower = gas->velocity[along], *upper = lower + gas->grid->block.stride[along];
    PetscCall(source_evaluate(source, component(source, "set.velocity", along), middle));
    for (size_t n = 0; n < coverage->cell.count; n++) {
      const ptrdiff_t cell = coverage->cell.items[n];
      crossings[cell] += greater(fabs(source->values.items[n]), fabs(lower[cell] + upper[cell]) / 2) /
                         gas->grid->domain.spacing.at[along];
    }
  }
  for (size_t n = 0; n < coverage->cell.count; n++) {
    const ptrdiff_t cell = coverage->cell.items[n];
    const double k = on * crossings[cell] * coverage->share.items[n] / (1 - coverage->peak.items[n] + holding_distance);
    if (!source_reaches_gas(source, gas, n)) continue;
    rate[cell] += k;
    pull[cell] += k * source->values.items[n];
  }
  PetscFunctionReturn(0);
}

/* A Brake's function. */
static PetscErrorCode hold(void *self, int axis, Real *rate, Real *pull)
{
  Sources *sources = self;
  const Gas *gas = sources->gas;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  field_zero(gas->grid, gas->scratch[0]);
  field_zero(gas->grid, gas->scratch[1]);
  for (size_t n = 0; n < sources->list.count && !code; n++)
    code = hold_cells(gas, &sources->list.items[n], axis, gas->scratch[0], gas->scratch[1]);
  PetscCall(error_agree(gas->world->comm, code));
  PetscCall(add_to_faces(gas->grid, axis, 1, gas->scratch[0], rate));
  PetscFunctionReturn(add_to_faces(gas->grid, axis, 1, gas->scratch[1], pull));
}

/* The regions are those of the last projection, since bodies may do the sealing. */
static PetscErrorCode warn_if_sealed(Sources *sources)
{
  const Gas *gas = sources->gas;
  Real *net = gas->scratch[0], *gross = gas->scratch[1];
  PetscFunctionBeginUser;
  if (gas->solver_version < 0 || (domain_is_vented(&gas->grid->domain) && !gas->solids->any)) PetscFunctionReturn(0);
  for (size_t at = 0; at < gas->grid->block.size; at++)
    gross[at] = fabs(net[at] = gas->expansion[at] * (1 - gas->solids->fraction[at]));
  PetscCall(pressure_sealed_means(gas->solver, net));
  PetscCall(pressure_sealed_means(gas->solver, gross));
  for (Source *source = sources->list.items; source < sources->list.items + sources->list.count; source++) {
    const DeckNode *divergence = deck_find(source->section, "divergence");
    double cells[2] = {0}, middle; /* all of the source's, and those whose gas is trapped; by their shares */
    if (!divergence || source_time_on(source, gas->step.start, gas->step.end, &middle) == 0) continue;
    for (size_t n = 0; n < source->coverage.cell.count; n++) {
      const ptrdiff_t cell = source->coverage.cell.items[n];
      const double share = source_reaches_gas(source, gas, n) ? source->coverage.share.items[n] : 0;
      cells[0] += share;
      cells[1] += fabs(net[cell]) > imbalance_allowed * gross[cell] ? share : 0;
    }
    PetscCall(grid_reduce(gas->grid, MPI_SUM, LENGTH(cells), cells));
    if (cells[1] > imbalance_allowed * cells[0])
      deck_warn(gas->world, divergence,
                "it acts in a sealed region, all of whose gas shrinks or swells evenly to make up for it, without "
                "growing denser or thinner; if that is not meant, leave the gas a way to an open face");
  }
  PetscFunctionReturn(0);
}

PetscErrorCode sources_release_gas(void *self, const Step *step)
{
  Sources *sources = self;
  Gas *gas = sources->gas;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (Source *source = sources->list.items; source < sources->list.items + sources->list.count && !code; source++)
    code = spread(gas, source, deck_find(source->section, "divergence"), step, gas->expansion);
  PetscCall(error_agree(gas->world->comm, code));
  PetscFunctionReturn(warn_if_sealed(sources));
}

/* Raises `peak` to the largest size that a number takes during an outlook. */
static PetscErrorCode find_peak(const Gas *gas, Source *source, const DeckNode *number, const Outlook *outlook,
                                double *peak)
{
  double middle, extremes[2] = {0};
  const double duration = source_time_on(source, outlook->time, outlook->time + outlook->dt, &middle);
  PetscFunctionBeginUser;
  if (duration > 0) PetscCall(source_widen_extremes(gas, source, number, middle - duration / 2, duration, extremes));
  *peak = greater(extremes[0], extremes[1]);
  PetscFunctionReturn(0);
}

enum { FORESEEN_RATE, FORESEEN_ACCELERATION, FORESEEN_COUNT };

static PetscErrorCode foresee_source(const Gas *gas, Source *source, const Outlook *outlook,
                                     double foreseen[FORESEEN_COUNT])
{
  const Domain *domain = &gas->grid->domain;
  double peak, rate = 0, acceleration = 0;
  PetscFunctionBeginUser;
  if (!source->shape) PetscFunctionReturn(0); /* where dust will be is not known */
  for (int axis = 0; axis < domain->dimensions; axis++) {
    PetscCall(find_peak(gas, source, component(source, "set.velocity", axis), outlook, &peak));
    rate += peak / domain->spacing.at[axis];
    PetscCall(find_peak(gas, source, component(source, "add.velocity", axis), outlook, &peak));
    acceleration += peak / domain->spacing.at[axis];
  }
  /* What is released leaves at about this speed, as from a slab. */
  PetscCall(find_peak(gas, source, deck_find(source->section, "divergence"), outlook, &peak));
  const double thickness = lesser(source->shape->thickness, vec_length(vec_sub(domain->upper, domain->lower)));
  rate += peak * thickness / 2 / domain_finest_spacing(domain);
  foreseen[FORESEEN_RATE] = greater(foreseen[FORESEEN_RATE], rate);
  foreseen[FORESEEN_ACCELERATION] = greater(foreseen[FORESEEN_ACCELERATION], acceleration);
  PetscFunctionReturn(0);
}

static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  Sources *sources = self;
  double foreseen[FORESEEN_COUNT] = {0};
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < sources->list.count && !code; n++)
    code = foresee_source(sources->gas, &sources->list.items[n], outlook, foreseen);
  PetscCall(error_agree(sources->gas->world->comm, code));
  PetscCall(grid_reduce(sources->gas->grid, MPI_MAX, FORESEEN_COUNT, foreseen));
  outlook->rate = greater(outlook->rate, foreseen[FORESEEN_RATE]);
  outlook->sudden_rate = greater(outlook->sudden_rate, foreseen[FORESEEN_RATE]);
  outlook->acceleration += foreseen[FORESEEN_ACCELERATION];
  PetscFunctionReturn(0);
}

static bool any_has(const Sources *sources, const char *path)
{
  for (size_t n = 0; n < sources->list.count; n++)
    if (deck_find(sources->list.items[n].section, path)) return true;
  return false;
}

void sources_attach_flow(Sources *sources)
{
  Gas *gas = sources->gas;
  const bool pushes = any_has(sources, "add.velocity"), holds = any_has(sources, "set.velocity"),
             releases = any_has(sources, "divergence");
  if (pushes) LIST_PUSH(gas->forces, (Force){"sources", push, sources});
  if (holds) LIST_PUSH(gas->brakes, (Brake){hold, sources});
  if (releases && !gas->expansion) gas->expansion = grid_new_field(gas->grid);
  if (pushes || holds || releases) LIST_PUSH(gas->forecasters, (Forecaster){foresee, sources});
}
