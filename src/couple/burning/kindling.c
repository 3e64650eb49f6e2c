/* What passes between the patches and the gas. A patch meets the nearest cell whose centre is surely in front of it. It
 * burns only while that cell has gas to take its fuel, so none is ever lost. */
#include "core/route.h"
#include "couple/burning/patches.h"

/* A cell that is more solid than this is taken to be another body, which covers the patch. */
static const double most_solid = 0.6;
/* One with more liquid than this puts the patch out, and cools it to ambient. */
static const double most_liquid = 0.1;

typedef struct {
  int index[3];
} Cell;

typedef struct {
  double fuel, pilot;
} Gift;

/* False if it lies beyond the grid. */
static bool find_cell(const Domain *domain, Pose pose, const Patch *patch, Cell *cell)
{
  const Vec3 normal = quat_rotate(pose.rotation, patch->normal), across = vec_times(normal, domain->spacing);
  const Vec3 point = vec_add_scaled(pose_to_world(pose, patch->centre),
                                    (fabs(across.x) + fabs(across.y) + fabs(across.z)) / 2, normal);
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double place = (point.at[axis] - domain->whole.lower.at[axis]) / domain->spacing.at[axis];
    const double index = floor(place + 1e-6) - domain->first[axis]; /* round sizes put many on the cells' faces */
    if (!(index >= 0 && index < domain->cells[axis])) return false;
    cell->index[axis] = (int)index;
  }
  return true;
}

static ptrdiff_t own_index(const Block *block, Cell cell)
{
  return block_index(block, cell.index[0] - block->start[0], cell.index[1] - block->start[1],
                     cell.index[2] - block->start[2]);
}

/* NaN if the cell has no gas, and minus infinity if it is wet. */
static double temperature_in(const Gas *gas, ptrdiff_t cell)
{
  size_t count;
  double sum = 0;
  if (!gas->solids->links[cell] || gas->solids->fraction[cell] > most_solid) return NAN;
  if (gas->flood.fraction && gas->flood.fraction[cell] > most_liquid) return -INFINITY;
  const Real *values = gas_carriers(gas, GAS_TEMPERATURE, cell, &count);
  for (size_t n = 0; n < count; n++) sum += values[n];
  return count ? sum / (double)count : NAN;
}

/* How long it takes to light in gas of that temperature. */
static double time_to_light(const Patch *patch, const Timber *timber, double gas)
{
  if (patch_is_lit(patch, timber)) return 0;
  if (patch->fuel == 0 || patch->charred == 1 || gas <= timber->ignition) return INFINITY;
  return timber->heating_time * log((gas - patch->temperature) / (gas - timber->ignition));
}

/* Exact while the gas keeps its temperature. `kept` is the share of the difference from that which outlasts dt. */
static Gift advance(Patch *patch, const Timber *timber, double gas, double dt, double kept)
{
  const double before = patch->charred;
  if (patch->exposed)
    patch->charred = lesser(before + greater(dt - time_to_light(patch, timber, gas), 0) / timber->burn_time, 1);
  patch->is_doused &= patch->charred == before;
  patch->temperature = gas + kept * (patch->temperature - gas);
  return (Gift){patch->fuel * (patch->charred - before), timber->pilot};
}

static void advance_patches(const Burning *burning, const double *temperatures, double dt, Gift *gifts)
{
  for (size_t n = 0; n < burning->holdings.count; n++) {
    const Holding *holding = &burning->holdings.items[n];
    const double kept = exp(-dt / holding->timber.heating_time);
    for (Patch *patch = holding->first; patch < holding->end; patch++, temperatures++) {
      patch->exposed = isfinite(*temperatures);
      if (*temperatures == -INFINITY) patch->is_doused = true, patch->temperature = burning->ambient;
      *gifts++ = advance(patch, &holding->timber, patch->exposed ? *temperatures : burning->ambient, dt, kept);
    }
  }
}

static void give(const Gas *gas, ptrdiff_t cell, Gift gift, Real *fuel, Real *least_temperature)
{
  size_t count;
  if (gift.fuel == 0) return;
  fuel[cell] += gift.fuel / (domain_cell_volume(&gas->grid->domain) * (1 - gas->solids->fraction[cell]));
  if (gift.pilot <= least_temperature[cell]) return;
  least_temperature[cell] = gift.pilot;
  Real *temperatures = gas_carriers(gas, GAS_TEMPERATURE, cell, &count);
  for (size_t n = 0; n < count; n++) temperatures[n] = greater(temperatures[n], gift.pilot);
}

/* Collective. Leads from each patch to its cell, with the bodies where the gas now has them. *cells gets those that
 * arrive. */
static PetscErrorCode open_route(const Burning *burning, Route *route, Cell **cells)
{
  const Grid *grid = burning->gas->grid;
  const BodyImage *bodies;
  PetscFunctionBeginUser;
  PetscCall(burning_see_bodies(burning, &bodies));
  Cell *wanted = NEW(Cell, burning->patches.count);
  int32_t *ranks = NEW(int32_t, burning->patches.count);
  for (size_t n = 0, i = 0; n < burning->holdings.count; n++) {
    const Pose pose = obstacles_pose(burning->obstacles, &bodies[n]);
    for (const Patch *patch = burning->holdings.items[n].first; patch < burning->holdings.items[n].end; patch++, i++)
      ranks[i] = find_cell(&grid->domain, pose, patch, &wanted[i]) ? grid_owner(grid, wanted[i].index) : NO_RANK;
  }
  PetscCall(route_open(burning->world, ranks, burning->patches.count, route));
  PetscCall(route_forward(route, wanted, sizeof *wanted, *cells = NEW(Cell, route->received)));
  free(ranks);
  free(wanted);
  PetscFunctionReturn(0);
}

static PetscErrorCode feed(void *self, const Step *time, Real *fuel, Real *least_temperature)
{
  const Burning *burning = self;
  const Gas *gas = burning->gas;
  const Block *block = &gas->grid->block;
  Route route;
  Cell *cells = NULL;
  PetscFunctionBeginUser;
  PetscCall(open_route(burning, &route, &cells));
  double *found = NEW(double, route.received), *met = NEW(double, burning->patches.count);
  Gift *given = NEW(Gift, burning->patches.count), *taken = NEW(Gift, route.received);
  for (size_t n = 0; n < route.received; n++) found[n] = temperature_in(gas, own_index(block, cells[n]));
  for (size_t n = 0; n < burning->patches.count; n++) met[n] = NAN;
  PetscCall(route_back(&route, found, sizeof *found, met));
  advance_patches(burning, met, time->dt, given);
  PetscCall(route_forward(&route, given, sizeof *given, taken));
  for (size_t n = 0; n < route.received; n++) give(gas, own_index(block, cells[n]), taken[n], fuel, least_temperature);
  void *const lists[] = {cells, found, met, given, taken};
  for (int n = 0; n < LENGTH(lists); n++) free(lists[n]);
  PetscFunctionReturn(route_close(&route));
}

/* A patch that is lit, or could be by then, is taken to be one of a layer across its cell. */
static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Burning *burning = self;
  double most[2] = {outlook->most[GAS_TEMPERATURE], 0};
  PetscFunctionBeginUser;
  for (size_t n = 0; n < burning->holdings.count; n++) {
    const Timber *timber = &burning->holdings.items[n].timber;
    double thickest = 0;
    for (const Patch *patch = burning->holdings.items[n].first; patch < burning->holdings.items[n].end; patch++)
      if (patch->fuel > thickest * patch->area &&
          time_to_light(patch, timber, outlook->most[GAS_TEMPERATURE]) < outlook->dt)
        thickest = patch->fuel / patch->area;
    if (thickest > 0) most[0] = greater(most[0], timber->pilot);
    most[1] = greater(most[1], thickest * lesser(outlook->dt / timber->burn_time, 1));
  }
  PetscCall(grid_reduce(burning->gas->grid, MPI_MAX, LENGTH(most), most));
  outlook->most[GAS_TEMPERATURE] = most[0];
  outlook->most[GAS_FUEL] += most[1] / domain_finest_spacing(burning->domain);
  PetscFunctionReturn(0);
}

Kindling burning_attach(Burning *burning, Gas *gas, const Obstacles *obstacles)
{
  burning->gas = gas;
  burning->obstacles = obstacles;
  gas->scalars.items[GAS_FUEL].varies = true;
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, burning});
  return (Kindling){feed, burning};
}

PetscErrorCode burning_claim(Burning *burning, double dt, Range *cells)
{
  const BodyImage *bodies;
  PetscFunctionBeginUser;
  PetscCall(burning_see_bodies(burning, &bodies));
  for (size_t n = 0; n < burning->holdings.count; n++) {
    const Holding *holding = &burning->holdings.items[n];
    const BodyImage *body = &bodies[n];
    Bounds lit = {vec(INFINITY, INFINITY, INFINITY), vec(-INFINITY, -INFINITY, -INFINITY)};
    for (const Patch *patch = holding->first; patch < holding->end; patch++)
      if (patch_is_lit(patch, &holding->timber)) lit = bounds_include(lit, pose_to_world(body->pose, patch->centre));
    if (lit.lower.x > lit.upper.x) continue;
    const double swing = body->shape->reach * lesser(dt * vec_length(body->spin), 2);
    lit = bounds_grow(bounds_sweep(lit, vec_scale(dt, body->velocity)), swing + domain_finest_spacing(burning->domain));
    *cells = range_join(*cells, domain_lattice_within(burning->domain, lit));
  }
  PetscFunctionReturn(0);
}
