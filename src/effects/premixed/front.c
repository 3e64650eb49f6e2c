/* The front is where phi = 0, with the products at phi < 0. With S the flame speed, E the expansion ratio, n the normal
 * and H a step that is smoothed over a few cells,
 *
 *   div u = (E - 1) S |grad H(phi)|.
 *
 * So u . n rises across the front by (E - 1) S, of which the share H has been gained at any place. The unburnt gas's
 * velocity there is u + (E - 1) S (1 - H) n, and the front gains on that at S:
 *
 *   d phi/dt + u . grad phi + S (E - (E - 1) H) |grad phi| = 0.
 *
 * S is 0 where no flammable gas lies ahead. There the surface is kept on the edge of the gas that is hot enough to
 * light a flame, so it comes alive when that gas meets fuel. */
#include "effects/premixed/flame.h"

/* In cells: how far ahead fuel is looked for. */
static const double sight = 6;
/* Of what has burnt, in the band of a flame that is going out. */
static const double most_unnoticed_lean_fuel = 0.1;

/* From 0 to 1: whether a cell's own gas is hot enough, once burnt, to carry the flame. */
static double warmth(const Premixed *flame, ptrdiff_t cell)
{
  const Scalar *temperature = &flame->gas->scalars.items[GAS_TEMPERATURE];
  const double burnt = temperature->field[cell] + flame->heat * flame->gas->scalars.items[GAS_FUEL].field[cell];
  const double ramp = (1 - leanest) * (flame->ignition - temperature->ambient);
  return burnt >= flame->ignition ? 1 : ramp > 0 ? greater(1 - (flame->ignition - burnt) / ramp, 0) : 0;
}

/* The mean of the neighbours that lie further ahead, weighted by how directly they do. */
static double value_ahead(const LevelSet *front, const Real *field, ptrdiff_t cell)
{
  const Domain *domain = &front->solids->grid->domain;
  double sum = 0, weights = 1e-6 / front->cell; /* so that round-off in a level phi chooses nothing */
  for (int side = 0; side < 2 * domain->dimensions; side++) {
    const ptrdiff_t other = level_set_beside(front, cell, side);
    const double h = domain->spacing.at[side_axis(side)];
    const double weight = greater(front->distance[other] - front->distance[cell], 0) / (h * h);
    sum += weight * field[other];
    weights += weight;
  }
  return sum / weights;
}

/* Gives each cell of the band the most fuel that lies in it or ahead of it, short of any gas that is too cold. */
static PetscErrorCode look_ahead(Premixed *flame, Real *fuel)
{
  const Grid *grid = flame->gas->grid;
  const Real *own = flame->gas->scalars.items[GAS_FUEL].field;
  LevelSet *front = &flame->front;
  PetscFunctionBeginUser;
  field_copy(grid, fuel, own);
  for (int left = level_set_passes(front, sight * front->cell); left > 0; left--) {
    PetscCall(ghosts_fill(grid, fuel, ON_CELLS, &(Ghosts){0}, 1));
    for (size_t n = 0; n < front->band.count; n++) {
      const ptrdiff_t cell = front->band.items[n];
      front->values.items[n] = warmth(flame, cell) * greater(own[cell], value_ahead(front, fuel, cell));
    }
    for (size_t n = 0; n < front->band.count; n++) fuel[front->band.items[n]] = front->values.items[n];
  }
  PetscFunctionReturn(0);
}

typedef struct {
  double share, slope; /* H and |grad H| */
} Jump;

/* Both come from H on the cell's faces, as its velocity and divergence do. So a plane front is exact, and at any angle
 * the slopes add up to the area (Towers, J. Comput. Phys. 220, 2007). */
static Jump jump_in_cell(const Premixed *flame, ptrdiff_t cell)
{
  const Domain *domain = &flame->gas->grid->domain;
  const double phi = flame->front.distance[cell], own = share_ahead(flame, phi);
  double squares = 1e-12, share = 0, slope = 0;
  for (int side = 0; side < 2 * domain->dimensions; side++) {
    const double h = domain->spacing.at[side_axis(side)];
    const double rise = flame->front.distance[level_set_beside(&flame->front, cell, side)] - phi;
    const double gained = share_ahead(flame, phi + rise / 2) - own, square = rise * rise / (h * h);
    squares += square;
    share += square * gained;
    slope += rise * gained / (h * h);
  }
  return (Jump){own + share / squares, slope / sqrt(squares / 2)};
}

static void warn_of_lean_fuel(const Premixed *flame, double lean)
{
  if (flame->area < flame->largest_area / 2 && lean > most_unnoticed_lean_fuel * fire_burnt(flame->fire))
    world_warn(flame->gas->world,
               "the premixed flame is going out beside lean fuel that is over %g%% of fuel_burnt. A coarse grid thins "
               "the edge of a cloud like that, so it burns and expands too little; use more cells, and weno5 or FLIP",
               100 * most_unnoticed_lean_fuel);
}

/* Fuel is counted as it enters the front. Within it, the gas has grown without being thinned. */
static PetscErrorCode release_gas(Premixed *flame, const Real *fuel_ahead, double dt)
{
  const Gas *gas = flame->gas;
  const LevelSet *front = &flame->front;
  const Real *own_fuel = gas->scalars.items[GAS_FUEL].field;
  double area = 0, fuel = 0, lean = 0;
  PetscFunctionBeginUser;
  for (const ptrdiff_t *cell = front->band.items; cell < front->band.items + front->band.count; cell++) {
    const double density = flammability(flame, fuel_ahead[*cell]) * jump_in_cell(flame, *cell).slope;
    gas->expansion[*cell] += (flame->ratio - 1) * flame->speed * density;
    const double volume = (1 - gas->solids->fraction[*cell]) * domain_cell_volume(&gas->grid->domain);
    area += volume * density;
    fuel += volume * density * fuel_ahead[*cell];
    lean += volume * own_fuel[*cell] * (1 - flammability(flame, greater(own_fuel[*cell], fuel_ahead[*cell])));
  }
  double sums[] = {area, fuel, lean};
  PetscCall(grid_reduce(gas->grid, MPI_SUM, LENGTH(sums), sums));
  flame->area = sums[0];
  flame->largest_area = greater(flame->largest_area, flame->area);
  fire_add_burnt(flame->fire, flame->speed * dt * sums[1]);
  warn_of_lean_fuel(flame, sums[2]);
  PetscFunctionReturn(0);
}

/* When the last of a pocket closes, its cells leave the band at once. What fuel they still have is to burn. */
static PetscErrorCode renew_band(Premixed *flame)
{
  const Grid *grid = flame->gas->grid;
  const Real *after = flame->front.distance, reach = jump_reach * flame->front.cell, width = flame->front.width;
  Real *before = flame->gas->scratch[0];
  PetscFunctionBeginUser;
  field_copy(grid, before, after);
  PetscCall(level_set_redistance(&flame->front));
  for (size_t at = 0; at < grid->block.size; at++)
    flame->advance[at] = before[at] > -reach && after[at] == -width ? flame->speed : 0;
  PetscFunctionReturn(0);
}

/* The velocity still has its jump where the last step left the front. */
PetscErrorCode premixed_move(void *self, const Step *step)
{
  Premixed *flame = self;
  LevelSet *front = &flame->front;
  Real *fuel_ahead = flame->gas->scratch[0];
  PetscFunctionBeginUser;
  PetscCall(renew_band(flame));
  PetscCall(look_ahead(flame, fuel_ahead));
  for (const ptrdiff_t *cell = front->band.items; cell < front->band.items + front->band.count; cell++)
    flame->advance[*cell] += flame->speed * flammability(flame, fuel_ahead[*cell]) *
                             (flame->ratio - (flame->ratio - 1) * jump_in_cell(flame, *cell).share);
  PetscCall(level_set_move(front, flame->gas->velocity, flame->advance, step->dt));
  PetscFunctionReturn(release_gas(flame, fuel_ahead, step->dt));
}
