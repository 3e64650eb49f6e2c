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
#include "effects/premixed.h"

#include "gas/boundary.h"
#include "gas/extent.h"
#include "gas/sparse.h"
#include "grid/level_set.h"

const Key premixed_keys[] = {
    {"speed", KEY_NUMBER, NULL, "m/s", "at which the front moves into the unburnt gas", .required = true,
     .range = "(0, 1e12]"},
    {"expansion_ratio", KEY_NUMBER, "1", NULL, "the products' volume over the unburnt gas's", .range = "[1, 100]"},
    {"lean_limit", KEY_NUMBER, "0.5", NULL, "the least fuel that carries the flame at its full speed",
     .range = "(0, inf)"},
    {0}};

/* In cells: the band's reach, the reach of the jump in velocity, and how far ahead fuel is looked for. */
static const double band_reach = 4, jump_reach = 1.5, sight = 6;
/* The front moves at most this many cells through the products in one pass; its curvature is unstable at twice that. */
static const double longest_move = 0.5;
/* The flame stops at this share of the lean limit. */
static const double leanest = 0.8;
/* Of what has burnt, in the band of a flame that is going out. */
static const double most_unnoticed_lean_fuel = 0.1;

struct Premixed {
  Gas *gas;
  Sources *sources;
  Fire *fire;
  double speed, ratio, lean_limit, ignition, heat, soot;
  LevelSet front;
  Real *advance; /* on cells, in the step in hand: the front's speed through the gas that is there */
  double area, largest_area;
};

/* From 0 to 1. */
static double flammability(const Premixed *flame, double fuel)
{
  return clamp((fuel / flame->lean_limit - leanest) / (1 - leanest), 0, 1);
}

/* The same for whether a cell's own gas is hot enough, once burnt, to carry the flame. */
static double warmth(const Premixed *flame, ptrdiff_t cell)
{
  const Scalar *temperature = &flame->gas->scalars.items[GAS_TEMPERATURE];
  const double burnt = temperature->field[cell] + flame->heat * flame->gas->scalars.items[GAS_FUEL].field[cell];
  const double ramp = (1 - leanest) * (flame->ignition - temperature->ambient);
  return burnt >= flame->ignition ? 1 : ramp > 0 ? greater(1 - (flame->ignition - burnt) / ramp, 0) : 0;
}

/* H: the share of the jump that gas has, and of its fuel that is left. */
static double share_ahead(const Premixed *flame, double distance)
{
  const double x = clamp(distance / (jump_reach * flame->front.cell), -1, 1);
  return 0.5 + x * (0.75 - 0.25 * x * x);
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

/* The front must stay within its band, so a fast flow takes the step in parts too. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Premixed *flame = self;
  const double fuel = outlook->most[GAS_FUEL];
  double cells;
  PetscFunctionBeginUser;
  if (outlook->most[GAS_TEMPERATURE] < flame->ignition || flammability(flame, fuel) == 0) PetscFunctionReturn(0);
  (flame->heat > 0 ? outlook->most : outlook->least)[GAS_TEMPERATURE] += flame->heat * fuel;
  (flame->soot > 0 ? outlook->most : outlook->least)[GAS_SMOKE] += flame->soot * fuel;
  PetscCall(gas_travel(flame->gas, 0, outlook->dt, &cells));
  const double own = flame->ratio * flame->speed / (longest_move * domain_finest_spacing(&flame->gas->grid->domain));
  outlook->growth = greater(outlook->growth, gas_largest_growth * greater(own, cells / 1.5 / outlook->dt));
  PetscFunctionReturn(0);
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  (void)step;
  LIST_PUSH(*columns, (Column){"flame_area", ((const Premixed *)self)->area});
  return 0;
}

static PetscErrorCode fill_grid_view(void *self, View *view)
{
  const Premixed *flame = self;
  view_add(view, (ViewArray){"flame_distance", "flame_distance", ON_CELLS, VALUE_REAL, 1, flame->front.distance});
  return ghosts_fill(flame->gas->grid, flame->front.distance, ON_CELLS, &(Ghosts){0}, 2);
}

/* Beyond a grid that follows the smoke. */
static PetscErrorCode fill_outside(void *self, View *view)
{
  Premixed *flame = self;
  view_add(view, (ViewArray){"flame_distance", "flame_distance", ON_EVERY_RANK, VALUE_FLOAT64, 1, &flame->front.width});
  return 0;
}

static PetscErrorCode fill_state(void *self, View *view)
{
  Premixed *flame = self;
  view->grid = grid_view(flame->gas->grid);
  view_add(view, (ViewArray){"distance", NULL, ON_CELLS, VALUE_REAL, 1, flame->front.distance});
  view_add_shared(view, "area", VALUE_FLOAT64, 1, &flame->area);
  view_add_shared(view, "largest_area", VALUE_FLOAT64, 1, &flame->largest_area);
  return 0;
}

static PetscErrorCode check_deck(const Premixed *flame, const DeckNode *section)
{
  static const char *const taken[] = {"gas.scalars.flame_distance", "probes.flame_area"};
  const Gas *gas = flame->gas;
  const double coolest = gas->scalars.items[GAS_TEMPERATURE].ambient + flame->heat * flame->lean_limit;
  for (int n = 0; n < LENGTH(taken); n++) {
    const DeckNode *entry = deck_find(deck_parent(gas->section), taken[n]);
    DeckCheck(!entry, entry, "fire.premixed writes an output of this name; choose another");
  }
  const DeckNode *sources = deck_find(deck_parent(gas->section), "sources");
  for (int n = 0; n < deck_count(sources); n++)
    if (deck_find(deck_item(sources, n), "set.fuel") && !deck_find(deck_item(sources, n), "set.temperature"))
      deck_warn(gas->world, deck_find(deck_item(sources, n), "set.fuel"),
                "this refuels products that drift in, which grow hotter each time they burn; set the temperature too");
  if (coolest < flame->ignition)
    deck_warn(gas->world, section,
              "gas at the lean limit burns to only %g K, and the flame goes out if its products are below "
              "fire.ignition; raise fire.heat or lean_limit, or lower fire.ignition",
              coolest);
  if (flame->ratio > 1) fire_warn_if_sealed(flame->fire, deck_find(section, "expansion_ratio"));
  return 0;
}

PetscErrorCode premixed_create(Gas *gas, Sources *sources, Fire *fire, const DeckNode *section, Premixed **out)
{
  const DeckNode *chemistry = deck_parent(section);
  World *world = gas->world;
  Premixed *flame = *out = NEW(Premixed, 1);
  *flame = (Premixed){gas,
                      sources,
                      fire,
                      .speed = deck_number(section, "speed"),
                      .ratio = deck_number(section, "expansion_ratio"),
                      .lean_limit = deck_number(section, "lean_limit"),
                      .ignition = deck_number(chemistry, "ignition"),
                      .heat = deck_number(chemistry, "heat"),
                      .soot = deck_number(chemistry, "soot"),
                      .front = level_set_create(gas->solids, band_reach),
                      .advance = grid_new_field(gas->grid)};
  if (!gas->expansion) gas->expansion = grid_new_field(gas->grid);
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, flame});
  LIST_PUSH(world->gauges, (Gauge){measure, flame});
  LIST_PUSH(world->publishers, (Publisher){"grid", VIEW_GRID, fill_grid_view, flame});
  if (view_exists(&world->publishers, "outside"))
    LIST_PUSH(world->publishers, (Publisher){"outside", VIEW_GRID, fill_outside, flame});
  LIST_PUSH(world->state, (StateView){"premixed", VIEW_GRID, fill_state, NULL, flame});
  return check_deck(flame, section);
}

void premixed_destroy(Premixed *flame)
{
  if (!flame) return;
  level_set_destroy(&flame->front);
  free(flame->advance);
  free(flame);
}
