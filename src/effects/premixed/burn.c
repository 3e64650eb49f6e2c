/* Lights flammable gas where it is heated, and burns the fuel that the front has passed. */
#include "effects/premixed/flame.h"
#include "gas/boundary.h"
#include "gas/sparse.h"

typedef struct {
  Real *held_fuel; /* by sources and faces; these three are on cells */
  Real *heating;   /* above ambient wherever a source or a burning body heats the gas */
  Real *kept;      /* the share of the fuel that this step leaves */
  double lit;      /* the sum over this rank's cells of the fuel that heat has set off */
} Feed;

static void hold_entering_fuel(const Gas *gas, Real *held)
{
  const Block *block = &gas->grid->block;
  const Ghosts outside = boundary_for_scalar(gas, &gas->scalars.items[GAS_FUEL], FOR_TRACES);
  for (int side = 0; side < 2 * block->dimensions; side++) {
    if (!domain_passes_gas(&gas->grid->domain, side)) continue;
    const Range edge = block_boundary_layer(block, ON_CELLS, side, 0);
    const Real *u = gas->velocity[side_axis(side)];
    FOR_EACH_CELL (edge, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      if (side_is_upper(side) ? u[block_beyond(block, at, side)] < 0 : u[at] > 0)
        held[at] = greater(held[at], ghost_value(block, &outside, side, i, j, k));
    }
  }
}

static PetscErrorCode gather_feed(const Premixed *flame, const Step *step, const Feed *feed)
{
  const Gas *gas = flame->gas;
  const Real ambient = gas->scalars.items[GAS_TEMPERATURE].ambient;
  PetscFunctionBeginUser;
  field_zero(gas->grid, feed->held_fuel);
  for (size_t at = 0; at < gas->grid->block.size; at++) feed->heating[at] = ambient;
  if (flame->sources) {
    PetscCall(sources_hold(flame->sources, GAS_FUEL, step, feed->held_fuel));
    PetscCall(sources_hold(flame->sources, GAS_TEMPERATURE, step, feed->heating));
    PetscCall(gas->supplier.supply(gas->supplier.self, GAS_TEMPERATURE, step, feed->heating));
  }
  fire_take_pilots(flame->fire, feed->heating);
  hold_entering_fuel(gas, feed->held_fuel);
  PetscFunctionReturn(0);
}

/* Signed, and negative in gas that is hot enough to light a flame. */
static double distance_to_heat(const Premixed *flame, ptrdiff_t cell)
{
  const Domain *domain = &flame->gas->grid->domain;
  const Real *temperature = flame->gas->scalars.items[GAS_TEMPERATURE].field;
  const double lacking = flame->ignition - temperature[cell], width = flame->front.width;
  double squares = 0;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    double toward = 0; /* the steeper change toward ignition */
    for (int side = 2 * axis; side < 2 * axis + 2; side++)
      toward = greater(toward, copysign(1, lacking) *
                                   (temperature[level_set_beside(&flame->front, cell, side)] - temperature[cell]));
    squares += toward * toward / (domain->spacing.at[axis] * domain->spacing.at[axis]);
  }
  if (fabs(lacking) < width * sqrt(squares)) return lacking / sqrt(squares);
  return lacking > 0 ? width : -width;
}

/* Of the fuel in gas whose distance from the front has fallen from one to the other. */
static double share_kept(const Premixed *flame, double before, double after)
{
  return share_ahead(flame, before) > 0 ? share_ahead(flame, after) / share_ahead(flame, before) : 0;
}

/* Puts a cell on its side of the front, and returns the share of its fuel that is left. Heat lights flammable gas only
 * if a source or a pilot gives it: the front's own heat is smeared ahead by advection, and must not carry the flame. */
static double settle_cell(const Premixed *flame, Feed *feed, const Step *step, ptrdiff_t cell)
{
  const Scalar *temperature = &flame->gas->scalars.items[GAS_TEMPERATURE];
  const double advance = flame->advance[cell], fuel = flame->gas->scalars.items[GAS_FUEL].field[cell];
  const bool is_hot = temperature->field[cell] >= flame->ignition;
  Real *phi = flame->front.distance + cell;
  double kept = advance > 0 ? share_kept(flame, *phi + step->dt * advance, *phi) : 1;
  if (advance == 0 && flammability(flame, fuel) == 0) {
    if (is_hot != (*phi < 0)) *phi = distance_to_heat(flame, cell);
  } else if (feed->heating[cell] > temperature->ambient) {
    const double lit = lesser(*phi, distance_to_heat(flame, cell));
    const double spared = lit < *phi && feed->held_fuel[cell] <= 0 ? share_kept(flame, *phi, lit) : 1;
    feed->lit += kept * (1 - spared) * fuel * (1 - flame->gas->solids->fraction[cell]);
    kept *= spared;
    *phi = lit;
  }
  if (flammability(flame, feed->held_fuel[cell]) > 0) *phi = greater(*phi, flame->front.cell / 2);
  return feed->held_fuel[cell] > 0 ? 1 : kept;
}

/* `values` has the first four scalars. */
static void burn_parcel(const Premixed *flame, double kept, Real *const values[4], size_t n)
{
  const double burnt = (1 - kept) * greater(values[GAS_FUEL][n], 0);
  values[GAS_FUEL][n] -= burnt;
  values[GAS_FLAME][n] += burnt;
  values[GAS_SMOKE][n] += flame->soot * burnt;
  values[GAS_TEMPERATURE][n] += flame->heat * burnt;
}

/* Under FLIP the grid burns too, since it is what frames and the next step see. */
static void burn_cell(const Premixed *flame, double kept, ptrdiff_t cell)
{
  const Gas *gas = flame->gas;
  Real *values[4];
  size_t count = 0;
  for (int n = 0; n < LENGTH(values); n++) values[n] = gas->scalars.items[n].field;
  burn_parcel(flame, kept, values, (size_t)cell);
  if (!gas_has_particles_in(gas, cell)) return;
  for (int n = 0; n < LENGTH(values); n++) values[n] = gas_carriers(gas, n, cell, &count);
  for (size_t n = 0; n < count; n++) burn_parcel(flame, kept, values, n);
}

static PetscErrorCode settle_and_burn(Premixed *flame, Feed *feed, const Step *step)
{
  const Gas *gas = flame->gas;
  const Solids *solids = gas->solids;
  const Range own = block_range(&gas->grid->block, ON_CELLS);
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(gas->grid, gas->scalars.items[GAS_TEMPERATURE].field, ON_CELLS, &(Ghosts){0}, 1));
  for (size_t n = 0; n < solids->swept.count; n++) /* so that a thin wall hands no flame to its other side */
    flame->front.distance[solids->swept.items[n]] = flame->front.width;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(&gas->grid->block, i, j, k);
    feed->kept[cell] = solids->links[cell] ? settle_cell(flame, feed, step, cell) : 1;
    if (!solids->links[cell]) flame->front.distance[cell] = flame->front.width;
  }
  FOR_EACH_CELL (own, i, j, k) { /* only now, since cells have looked at their neighbours' heat */
    const ptrdiff_t cell = block_index(&gas->grid->block, i, j, k);
    if (feed->kept[cell] < 1) burn_cell(flame, feed->kept[cell], cell);
  }
  PetscCall(grid_reduce(gas->grid, MPI_SUM, 1, &feed->lit));
  fire_add_burnt(flame->fire, feed->lit * domain_cell_volume(&gas->grid->domain));
  PetscFunctionReturn(0);
}

PetscErrorCode premixed_burn(void *self, const Step *step)
{
  Premixed *flame = self;
  Feed feed = {flame->gas->scratch[0], flame->gas->scratch[1], flame->gas->scratch[2], 0};
  PetscFunctionBeginUser;
  PetscCall(gather_feed(flame, step, &feed));
  PetscFunctionReturn(settle_and_burn(flame, &feed, step));
}

PetscErrorCode premixed_start(Premixed *flame)
{
  const Gas *gas = flame->gas;
  Feed feed = {gas->scratch[0], gas->scratch[1], gas->scratch[2], 0};
  PetscFunctionBeginUser;
  field_zero(gas->grid, feed.held_fuel);
  for (size_t at = 0; at < gas->grid->block.size; at++) feed.heating[at] = INFINITY; /* all initial heat counts */
  PetscFunctionReturn(settle_and_burn(flame, &feed, &(Step){0}));
}
