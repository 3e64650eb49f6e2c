/* The gas's columns of diagnostics.csv. Each integral is taken where its quantity lives: energy on faces, enstrophy on
 * edges. Those on the domain's boundary stand for half a cell. */
#include "core/lanes.h"
#include "gas/flip.h"
#include "gas/report.h"
#include "grid/advect.h"
#include "grid/curl.h"
#include "grid/finite.h"

enum { SUM_ENERGY, SUM_ENSTROPHY, SUM_SMOKE, SUM_OTHERS, SUM_VOLUME, SUM_PARTICLES, SUM_COUNT };

/* Sums over the rows of one plane, lane by lane. */
typedef struct {
  Reals energy, volume, peak; /* the sum of u^2 over each cell's faces, and the largest squared speed */
} Lanes;

/* Callers pass `cut` and the dimensions as constants. */
ALWAYS_INLINE Lanes measure_row(const Gas *gas, ptrdiff_t first, bool cut, int dimensions, Lanes sums)
{
  const Block *block = &gas->grid->block;
  const Solids *solids = gas->solids;
  for (int i = 0, n = block->n[0]; i < n; i += REAL_LANES) {
    const Reals fluid = reals_keep_first(cut ? 1 - reals_load(solids->fraction + first + i) : reals(1), n - i);
    Reals energy = reals(0), square = reals(0);
    UNROLLED
    for (int axis = 0; axis < dimensions; axis++) {
      const ptrdiff_t below = first + i, above = below + block->stride[axis];
      const Reals lower = reals_load(gas->velocity[axis] + below), upper = reals_load(gas->velocity[axis] + above);
      energy += (cut ? reals_load_floats(solids->open[axis] + below) : reals(1)) * lower * lower;
      energy += (cut ? reals_load_floats(solids->open[axis] + above) : reals(1)) * upper * upper;
      square += (lower + upper) * (lower + upper);
    }
    sums.energy += reals_keep_first(energy, n - i);
    sums.volume += fluid;
    sums.peak = reals_greater(sums.peak, reals_select(fluid > 0, square / 4, reals(0)));
  }
  return sums;
}

static double sum_scalar(const Gas *gas, const Real *field, int k)
{
  const Block *block = &gas->grid->block;
  Reals sum = reals(0);
  for (int j = 0; j < block->n[1]; j++) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    const Real *solid = solids_cut_row(gas->solids, j, k) ? gas->solids->fraction + first : NULL;
    for (int i = 0, n = block->n[0]; i < n; i += REAL_LANES)
      sum += reals_keep_first(reals_load(field + first + i) * (solid ? 1 - reals_load(solid + i) : reals(1)), n - i);
  }
  return reals_sum(sum);
}

/* Adds to the sums of energy, volume and the scalars, and returns the plane's largest squared speed. */
static double measure_plane(const Gas *gas, int k, double sums[SUM_COUNT])
{
  const Block *block = &gas->grid->block;
  Lanes lanes = {0};
  for (int j = 0; j < block->n[1]; j++) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    lanes = block->dimensions == 2              ? measure_row(gas, first, true, 2, lanes)
            : solids_cut_row(gas->solids, j, k) ? measure_row(gas, first, true, 3, lanes)
                                                : measure_row(gas, first, false, 3, lanes);
  }
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (gas->scalars.items[n].varies)
      sums[n == GAS_SMOKE ? SUM_SMOKE : SUM_OTHERS] += sum_scalar(gas, gas->scalars.items[n].field, k);
  sums[SUM_ENERGY] += reals_sum(lanes.energy) / 2;
  sums[SUM_VOLUME] += reals_sum(lanes.volume);
  return reals_most(lanes.peak);
}

/* Gas that closing bodies drive out through a sliver can reach any speed there, for a step. */
static PetscErrorCode warn_of_slivers(const Gas *gas, double peak_square)
{
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Reals peak = reals(0); /* the largest component in a whole cell, or of a solid */
  PetscFunctionBeginUser;
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(block, 0, j, k);
    for (int i = 0; i < own.hi[0]; i += REAL_LANES) {
      const Reals solid = reals_load(gas->solids->fraction + first + i);
      const RealMask whole = (solid * (1 - solid) == 0) & reals_first(own.hi[0] - i);
      for (int axis = 0; axis < block->dimensions; axis++)
        peak = reals_greater(peak, reals_select(whole, reals_size(reals_load(gas->velocity[axis] + first + i)), peak));
    }
  }
  double elsewhere = reals_most(peak);
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &elsewhere));
  if (elsewhere > 0 && sqrt(peak_square) > 5 * elsewhere)
    world_warn(gas->world,
               "at some steps max_speed is that of gas squeezed through a gap narrower than a cell, which the "
               "grid does not resolve; for the flow's own, use a probe with where: solid == 0");
  PetscFunctionReturn(0);
}

/* The share of a cell that an edge with this index stands for, along one of the axes across it. */
static double edge_share(const Block *block, int axis, int index)
{
  const bool at_end = (index == 0 && block_ends_at(block, 2 * axis)) || index == block->n[axis];
  return at_end ? 0.5 : 1;
}

static double sum_squared_curl(const Gas *gas, int axis, int k, Real *curl)
{
  const Block *block = &gas->grid->block;
  Range edges = block_range(block, (Location)((axis + 1) % 3));
  edges.hi[(axis + 2) % 3] = block_range(block, (Location)((axis + 2) % 3)).hi[(axis + 2) % 3];
  const int n = edges.hi[0];
  Reals sum = reals(0);
  double excess = 0; /* of the rows' ends */
  for (int j = 0; j < edges.hi[1] && k < edges.hi[2]; j++) {
    const Real share = axis == 1 ? 1 : edge_share(block, 1, j);
    Reals row = reals(0);
    curl_on_edges(gas->solids, gas->velocity, axis, j, k, n, curl);
    for (int i = 0; i < n; i += REAL_LANES) row += reals_keep_first(reals_load(curl + i) * reals_load(curl + i), n - i);
    sum += share * row;
    if (axis != 0 && block_ends_at(block, 0)) excess += share * curl[0] * curl[0] / 2;
    if (n > block->n[0]) excess += share * curl[n - 1] * curl[n - 1] / 2;
  }
  return (reals_sum(sum) - excess) * (axis == 2 ? 1 : edge_share(block, 2, k));
}

/* Every carried field is in the sums; particles have just given theirs to the grid, and the pressure has acted on the
 * velocity. A speed that the next step could not follow fails this one, so that no checkpoint holds it. */
static PetscErrorCode check_state(const Gas *gas, const double sums[SUM_COUNT], double speed, double dt)
{
  int splits;
  PetscFunctionBeginUser;
  if (!(sums[SUM_ENERGY] + fabs(sums[SUM_SMOKE]) + fabs(sums[SUM_OTHERS]) < LARGEST_VALUE))
    PetscCall(gas_check_finite(gas));
  if (speed * dt > MOST_SPLITS * domain_finest_spacing(&gas->grid->domain))
    PetscCall(advect_count_splits(gas->grid, gas->velocity, dt, &splits));
  PetscFunctionReturn(0);
}

static void warn_of_lost_gas(const Gas *gas, double volume)
{
  if (volume == 0 && !domain_is_part(&gas->grid->domain))
    world_warn(gas->world, "bodies fill the whole domain, so there is no gas");
  /* The grid's rendering of moving bodies gains and loses a little volume too, but far less than this. */
  if (fabs(gas->compression) > 0.02)
    world_warn(
        gas->world,
        "an inflow, a source or a moving body has changed the volume of a sealed region of gas by over 2%%; the gas "
        "cannot be compressed, so it has vanished or appeared evenly there. Give the region an open face");
}

/* Adds the mean square of the field's error over the gas. */
static PetscErrorCode add_square_error(const Gas *gas, const DeckNode *exact, double time, const Real *field,
                                       Location location, double *mean_square)
{
  const Block *block = &gas->grid->block;
  const Range range = block_range(block, location);
  Real *right = gas->scratch[0];
  double sums[2] = {0, 0};
  PetscFunctionBeginUser;
  PetscCall(grid_evaluate(gas->grid, exact, location, time, right));
  FOR_EACH_CELL (range, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    const int index[3] = {i, j, k};
    const double weight = location == ON_CELLS
                              ? 1 - gas->solids->fraction[at]
                              : gas->solids->open[location][at] * edge_share(block, (int)location, index[location]);
    sums[0] += weight * (field[at] - right[at]) * (field[at] - right[at]);
    sums[1] += weight;
  }
  PetscCall(grid_reduce(gas->grid, MPI_SUM, 2, sums));
  *mean_square += sums[0] / sums[1];
  PetscFunctionReturn(0);
}

static PetscErrorCode measure_errors(const Gas *gas, double time, Columns *columns)
{
  const DeckNode *exact = deck_find(gas->section, "exact"), *velocity = deck_find(exact, "velocity");
  double mean_square = 0;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < deck_count(velocity); axis++)
    PetscCall(
        add_square_error(gas, deck_item(velocity, axis), time, gas->velocity[axis], (Location)axis, &mean_square));
  if (velocity) LIST_PUSH(*columns, (Column){"error_velocity", sqrt(mean_square)});
  for (size_t n = 0; n < gas->scalars.count; n++) {
    const Scalar *scalar = &gas->scalars.items[n];
    if (!deck_find(exact, scalar->name)) continue;
    mean_square = 0;
    PetscCall(add_square_error(gas, deck_find(exact, scalar->name), time, scalar->field, ON_CELLS, &mean_square));
    LIST_PUSH(*columns, (Column){scalar->error_column, sqrt(mean_square)});
  }
  PetscFunctionReturn(0);
}

PetscErrorCode report_measure(void *self, const Step *step, Columns *columns)
{
  const Gas *gas = self;
  const Block *block = &gas->grid->block;
  const double volume = domain_cell_volume(&gas->grid->domain);
  double sums[SUM_COUNT] = {0}, peak = 0;
  Real *row = memory_new_field((size_t)block->n[0] + 1, sizeof(Real));
  PetscFunctionBeginUser;
  for (int k = 0; k <= block->n[2]; k++) {
    if (k < block->n[2]) peak = greater(peak, measure_plane(gas, k, sums));
    for (int axis = curl_first_axis(gas->grid); axis < 3; axis++)
      sums[SUM_ENSTROPHY] += sum_squared_curl(gas, axis, k, row);
  }
  free(row);
  if (gas->flip) sums[SUM_PARTICLES] = (double)gas->flip->particles->count;
  PetscCall(grid_reduce(gas->grid, MPI_SUM, SUM_COUNT, sums));
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &peak));
  PetscCall(check_state(gas, sums, sqrt(peak), step->dt));
  warn_of_lost_gas(gas, sums[SUM_VOLUME]);
  if (gas->solids->moving) PetscCall(warn_of_slivers(gas, peak));

  LIST_PUSH(*columns, (Column){"kinetic_energy", gas->density * sums[SUM_ENERGY] * volume / 2});
  LIST_PUSH(*columns, (Column){"max_speed", sqrt(peak)});
  LIST_PUSH(*columns, (Column){"divergence", gas->solve.residual * step->dt});
  LIST_PUSH(*columns, (Column){"pressure_iterations", gas->solve.iterations});
  LIST_PUSH(*columns, (Column){"enstrophy", sums[SUM_ENSTROPHY] * volume / 2});
  LIST_PUSH(*columns, (Column){"smoke_mass", sums[SUM_SMOKE] * volume});
  PetscCall(measure_errors(gas, step->end, columns));
  if (gas->flip) LIST_PUSH(*columns, (Column){"particles", sums[SUM_PARTICLES]});
  PetscFunctionReturn(0);
}
