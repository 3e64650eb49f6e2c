#include "effects/fire.h"

#include "effects/audit.h"
#include "effects/combustion.h"
#include "effects/premixed/premixed.h"
#include "gas/sparse.h"

const Key fire_keys[] = {
    {"ignition", KEY_NUMBER, "500", "K", .help = "fuel burns where the gas is at least this hot"},
    {"burn_rate", KEY_NUMBER, "2", "1/s", "there, d fuel/dt = -burn_rate fuel", .range = "[0, 1e12]"},
    {"heat", KEY_NUMBER, "1000", "K", .help = "that a unit of burnt fuel adds to the temperature"},
    {"soot", KEY_NUMBER, "0.5", NULL, .help = "that it adds to the smoke"},
    {"expansion", KEY_NUMBER, "0", NULL, .help = "that it adds to the logarithm of the gas's volume"},
    {"cooling", KEY_NUMBER, "0", "1/s", "everywhere, dT/dt = -cooling (T - ambient)", .range = "[0, 1e12]"},
    {"radiation", KEY_NUMBER, "0", "1/(K^3 s)", "and -radiation (T^4 - ambient^4)", .range = "[0, inf)"},
    {"flame_time", KEY_NUMBER, "0.1", "s", "the field `flame` is the fuel burnt in about the last such time",
     .range = "[1e-12, inf)"},
    {"premixed", KEY_SECTION, NULL, NULL, "a thin flame also runs through the fuel", .keys = premixed_keys},
    {0}};

/* Volume that is overdue is made up in about this many steps. */
static const double steps_to_catch_up = 4;
enum { MOST_TURNS = 100000 };
static const int audited[] = {GAS_FUEL, GAS_SMOKE};
static const double most_unnoticed_drift = 0.1;

struct Fire {
  Gas *gas;
  Sources *sources;
  const DeckNode *section;
  Chemistry chemistry;
  double soot, expansion;
  double burnt_so_far;
  /* On cells, if the gas expands: the logarithm of the volume that it has yet to gain, and the latest divergence. */
  Real *owed, *swelling;
  Kindling kindling; /* may be zero */
  Real *pilots; /* on cells, if that can light a premixed flame: how far above ambient it has lately held the gas */
  Audit audits[LENGTH(audited)];
};

/* Fields on cells, in the gas's scratch. */
typedef struct {
  Real *supply, *heating, *least_fuel, *least_temperature; /* the first two are totals over a time */
  Real *burnt;                                             /* the mean of the cell's parcels */
} Feed;

/* Where a row of cells keeps its scalars. */
typedef struct {
  size_t first, end;
  const uint32_t *cells; /* of particles; NULL if the indices are the cells' own */
} Row;

/* A row's parcels are its particles, and then each run of its bare cells. Start with *part = 0; false after
 * the last. */
static bool next_part(const Gas *gas, int j, int k, int *part, Row *row)
{
  ptrdiff_t cell = block_index(&gas->grid->block, 0, j, k);
  const ptrdiff_t end = cell + gas->grid->block.n[0];
  if ((*part)++ == 0 && gas->flip) {
    const Particles *particles = gas->flip->particles;
    *row = (Row){particles->first[cell], particles->first[end], particles->cell};
    return true;
  }
  if (*part > 1 && !row->cells) cell = (ptrdiff_t)row->end;
  const int count = gas_next_bare_cells(gas, &cell, end);
  *row = (Row){(size_t)cell, (size_t)(cell + count), NULL};
  return count > 0;
}

static size_t cell_of(Row row, size_t n)
{
  return row.cells ? row.cells[n] : n;
}

static Real *values_of(const Gas *gas, Row row, int scalar)
{
  const Scalar *kept = &gas->scalars.items[scalar];
  return row.cells ? particles_values(gas->flip->particles, kept->particle_array) : kept->field;
}

/* Returns whether anything is to happen to them. */
static bool load_parcels(const Fire *fire, const Feed *feed, Row row, double dt, Parcels *restrict parcels)
{
  const Gas *gas = fire->gas;
  const Real *fuel = values_of(gas, row, GAS_FUEL) + row.first, *flame = values_of(gas, row, GAS_FLAME) + row.first,
             *temperature = values_of(gas, row, GAS_TEMPERATURE) + row.first;
  const Real ambient = fire->chemistry.ambient;
  const double per_time = 1 / dt;
  int stirring = 0;
  parcels->count = (int)PetscMin(row.end - row.first, PARCEL_COUNT);
  for (int i = 0; i < parcels->count; i++) {
    const size_t cell = cell_of(row, row.first + (size_t)i);
    parcels->supply[i] = per_time * feed->supply[cell];
    parcels->heating[i] = per_time * feed->heating[cell];
    parcels->least_fuel[i] = greater(feed->least_fuel[cell], 0);
    parcels->least_temperature[i] = feed->least_temperature[cell] > ambient ? feed->least_temperature[cell] : -DBL_MAX;
  }
  for (int i = 0; i < parcels->count; i++) {
    parcels->fuel[i] = greater(fuel[i], 0);
    parcels->temperature[i] = temperature[i];
    parcels->flame[i] = flame[i];
    stirring |= (fuel[i] != 0) | (temperature[i] != ambient) | (flame[i] != 0) | (parcels->supply[i] != 0) |
                (parcels->heating[i] != 0);
  }
  return stirring;
}

static void store_parcels(const Fire *fire, const Feed *feed, Row row, const Parcels *restrict parcels)
{
  const Gas *gas = fire->gas;
  Real *restrict fuel = values_of(gas, row, GAS_FUEL) + row.first, *restrict flame =
                                                                       values_of(gas, row, GAS_FLAME) + row.first;
  Real *restrict temperature = values_of(gas, row, GAS_TEMPERATURE) + row.first;
  Real *restrict smoke = values_of(gas, row, GAS_SMOKE) + row.first;
  const uint32_t *first = row.cells ? gas->flip->particles->first : NULL;
  for (int i = 0; i < parcels->count; i++) {
    fuel[i] = parcels->fuel[i];
    temperature[i] = parcels->temperature[i];
    flame[i] = parcels->flame[i];
    smoke[i] += fire->soot * parcels->burnt[i];
  }
  for (int i = 0; i < parcels->count; i++) {
    const size_t cell = cell_of(row, row.first + (size_t)i);
    if (parcels->burnt[i] != 0) feed->burnt[cell] += parcels->burnt[i] / (first ? first[cell + 1] - first[cell] : 1);
  }
}

/* Collective. No gas gets hotter than this in the time in hand. */
static PetscErrorCode find_hottest(const Fire *fire, const Feed *feed, double dt, double *hottest)
{
  const Gas *gas = fire->gas;
  Row row;
  const double heat = greater(fire->chemistry.heat, 0), rate = fire->chemistry.burn_rate * dt;
  const Range own = block_range(&gas->grid->block, ON_CELLS);
  *hottest = fire->chemistry.ambient;
  FOR_EACH_ROW (own, j, k) {
    for (int part = 0; next_part(gas, j, k, &part, &row);) {
      const Real *fuel = values_of(gas, row, GAS_FUEL), *temperature = values_of(gas, row, GAS_TEMPERATURE);
      for (size_t n = row.first; n < row.end; n++) {
        const size_t cell = cell_of(row, n);
        const double burnt =
            lesser(rate, 1) * (fuel[n] + greater(feed->supply[cell], 0)) + rate * feed->least_fuel[cell];
        *hottest = greater(*hottest, temperature[n] + greater(feed->heating[cell], 0) + heat * burnt);
      }
    }
  }
  return grid_reduce(gas->grid, MPI_MAX, 1, hottest);
}

static PetscErrorCode light_burner(const Fire *fire, const Feed *feed, double dt, Burner *burner)
{
  double hottest = 0;
  PetscFunctionBeginUser;
  if (fire->chemistry.radiation > 0) PetscCall(find_hottest(fire, feed, dt, &hottest));
  const double turns = burner_turns(&fire->chemistry, dt, hottest);
  RunCheck(
      turns <= MOST_TURNS,
      "fire.radiation cools gas of %.3g K so fast that it needs %.3g steps of its own in one of the flow's, and may "
      "take %d; check it and the temperatures, or take shorter steps",
      hottest, turns, MOST_TURNS);
  *burner = burner_for(&fire->chemistry, dt, (int)turns);
  PetscFunctionReturn(0);
}

static PetscErrorCode hold_values(const Fire *fire, const Step *time)
{
  PetscFunctionBeginUser;
  if (!fire->sources) PetscFunctionReturn(0);
  PetscCall(sources_hold(fire->sources, GAS_FUEL, time, NULL));
  PetscFunctionReturn(sources_hold(fire->sources, GAS_TEMPERATURE, time, NULL));
}

static PetscErrorCode gather_feed(const Fire *fire, const Step *time, const Feed *feed)
{
  const Gas *gas = fire->gas;
  PetscFunctionBeginUser;
  field_zero(gas->grid, feed->supply);
  field_zero(gas->grid, feed->heating);
  field_zero(gas->grid, feed->least_fuel);
  for (size_t at = 0; at < gas->grid->block.size; at++) feed->least_temperature[at] = fire->chemistry.ambient;
  if (!fire->sources) PetscFunctionReturn(0);
  PetscCall(gas->supplier.supply(gas->supplier.self, GAS_FUEL, time, feed->supply));
  PetscCall(gas->supplier.supply(gas->supplier.self, GAS_TEMPERATURE, time, feed->heating));
  PetscCall(sources_hold(fire->sources, GAS_FUEL, time, feed->least_fuel));
  PetscFunctionReturn(sources_hold(fire->sources, GAS_TEMPERATURE, time, feed->least_temperature));
}

static void note_pilots(const Fire *fire, const Real *least_temperature)
{
  for (size_t at = 0; at < fire->gas->grid->block.size; at++)
    fire->pilots[at] = greater(fire->pilots[at], least_temperature[at] - fire->chemistry.ambient);
}

void fire_take_pilots(Fire *fire, Real *heating)
{
  if (!fire->pilots) return;
  field_combine(fire->gas->grid, heating, 1, 1, fire->pilots);
  field_zero(fire->gas->grid, fire->pilots);
}

/* For a time in which no source starts or stops. */
static PetscErrorCode burn_steadily(const Fire *fire, const Step *time, const Feed *feed)
{
  const Range own = block_range(&fire->gas->grid->block, ON_CELLS);
  Burner burner;
  Parcels parcels;
  Row row;
  PetscFunctionBeginUser;
  PetscCall(hold_values(fire, time));
  PetscCall(gather_feed(fire, time, feed));
  if (fire->kindling.feed)
    PetscCall(fire->kindling.feed(fire->kindling.self, time, feed->supply, feed->least_temperature));
  if (fire->pilots) note_pilots(fire, feed->least_temperature);
  PetscCall(light_burner(fire, feed, time->dt, &burner));
  FOR_EACH_ROW (own, j, k) {
    for (int part = 0; next_part(fire->gas, j, k, &part, &row);) {
      for (; row.first < row.end; row.first += PARCEL_COUNT) {
        if (!load_parcels(fire, feed, row, time->dt, &parcels)) continue;
        burner_advance(&burner, &parcels);
        store_parcels(fire, feed, row, &parcels);
      }
    }
  }
  PetscFunctionReturn(hold_values(fire, time));
}

/* The divergence follows the burning. A split step's flow only acts in the next step, whose length is not yet known,
 * and a whole step's comes between two halves of the burning; so an account is kept, and any difference is made up. */
static void release_gas(const Fire *fire, const Step *step, const Real *burnt)
{
  const Gas *gas = fire->gas;
  const Range own = block_range(&gas->grid->block, ON_CELLS);
  const bool sets_flow = step->start == gas->step.start;
  const Real before = gas_advances_whole(gas) ? 0 : gas->step.dt, after = gas->step.dt - before;
  const Real per_time = 1 / step->dt, catching_up = 1 / (steps_to_catch_up * greater(step->full_dt, gas->step.dt));
  FOR_EACH_ROW (own, j, k) {
    const ptrdiff_t first = block_index(&gas->grid->block, 0, j, k);
    Real *restrict owed = fire->owed + first, *restrict swelling = fire->swelling + first;
    Real *restrict expansion = gas->expansion + first;
    for (int i = 0; i < own.hi[0]; i++) {
      const Real gained = (Real)fire->expansion * burnt[first + i];
      if (sets_flow) {
        owed[i] -= before * swelling[i];
        swelling[i] = per_time * gained + catching_up * owed[i];
        expansion[i] += swelling[i];
        owed[i] -= after * swelling[i];
      }
      owed[i] += gained;
    }
  }
}

void fire_add_burnt(Fire *fire, double amount)
{
  fire->burnt_so_far += amount;
}

double fire_burnt(const Fire *fire)
{
  return fire->burnt_so_far;
}

PetscErrorCode fire_open_audit(void *self, const Step *step)
{
  Fire *fire = self;
  PetscFunctionBeginUser;
  for (int n = 0; n < LENGTH(audited); n++) PetscCall(audit_open(&fire->audits[n], fire->gas, audited[n], step->dt));
  PetscFunctionReturn(0);
}

PetscErrorCode fire_close_audit(void *self, const Step *step)
{
  Fire *fire = self;
  const Gas *gas = fire->gas;
  (void)step;
  PetscFunctionBeginUser;
  for (int n = 0; n < LENGTH(audited); n++) {
    Audit *audit = &fire->audits[n];
    PetscCall(audit_close(audit, gas, audited[n]));
    const double seen = audit->due + audit->gone; /* smoke may also have faded */
    const double all = audited[n] == GAS_FUEL ? seen + fire->burnt_so_far - audit->made
                                              : greater(seen - audit->made, fire->soot * fire->burnt_so_far);
    if (all > 0 && fabs(audit->made) > most_unnoticed_drift * all)
      world_warn(gas->world,
                 "%s advection has %s over %g%% of the %s; where amounts matter, give gas.advection=weno5, which "
                 "conserves them",
                 deck_text(gas->section, "advection"), audit->made > 0 ? "added" : "lost", 100 * most_unnoticed_drift,
                 gas->scalars.items[audited[n]].name);
  }
  PetscFunctionReturn(0);
}

PetscErrorCode fire_burn(void *self, const Step *step)
{
  Fire *fire = self;
  Real *const *scratch = fire->gas->scratch;
  const Feed feed = {scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]};
  double burnt;
  PetscFunctionBeginUser;
  field_zero(fire->gas->grid, feed.burnt);
  Step time = *step;
  do {
    time.end = fire->sources ? sources_next_switch(fire->sources, time.start, step->end) : step->end;
    if (time.start != step->start || time.end != step->end) time.dt = time.end - time.start;
    PetscCall(burn_steadily(fire, &time, &feed));
    time.start = time.end;
  } while (time.start < step->end);
  if (fire->owed) release_gas(fire, step, feed.burnt);
  PetscCall(audit_integrate(fire->gas, feed.burnt, &burnt));
  fire_add_burnt(fire, burnt);
  PetscFunctionReturn(0);
}

static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Fire *fire = self;
  const Chemistry *chemistry = &fire->chemistry;
  if (greater(outlook->most[GAS_TEMPERATURE], chemistry->ambient) < chemistry->ignition) return 0;
  const double fuel = greater(outlook->most[GAS_FUEL], 0), burnt = -fuel * expm1(-chemistry->burn_rate * outlook->dt);
  (chemistry->heat > 0 ? outlook->most : outlook->least)[GAS_TEMPERATURE] += chemistry->heat * burnt;
  (fire->soot > 0 ? outlook->most : outlook->least)[GAS_SMOKE] += fire->soot * burnt;
  outlook->growth += fabs(fire->expansion) * chemistry->burn_rate * fuel;
  return 0;
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  const Fire *fire = self;
  (void)step;
  if (!deck_find(deck_parent(fire->section), "probes.fuel_burnt"))
    LIST_PUSH(*columns, (Column){"fuel_burnt", fire->burnt_so_far});
  return 0;
}

static PetscErrorCode fill_state(void *self, View *view)
{
  Fire *fire = self;
  view->grid = grid_view(fire->gas->grid);
  view_add_shared(view, "burnt", VALUE_FLOAT64, 1, &fire->burnt_so_far);
  view_add_shared(view, "audits", VALUE_FLOAT64, LENGTH(audited) * AUDIT_NUMBERS, fire->audits);
  if (!fire->owed) return 0;
  view_add(view, (ViewArray){"owed", NULL, ON_CELLS, VALUE_REAL, 1, fire->owed});
  view_add(view, (ViewArray){"swelling", NULL, ON_CELLS, VALUE_REAL, 1, fire->swelling});
  return 0;
}

void fire_warn_if_sealed(const Fire *fire, const DeckNode *expansion)
{
  if (!domain_is_vented(&fire->gas->grid->domain))
    deck_warn(fire->gas->world, expansion,
              "the domain is sealed, so all its gas shrinks evenly to make room, without growing denser; if that is "
              "not meant, give it an open face");
}

static void warn_of_idle_keys(const Fire *fire)
{
  const Gas *gas = fire->gas;
  if (!gas->scalars.items[GAS_FUEL].varies && fire->chemistry.cooling == 0 && fire->chemistry.radiation == 0)
    deck_warn(gas->world, fire->section, "nothing burns, since there is no fuel; give gas.initial.fuel, or a source");
  if (fire->expansion != 0) fire_warn_if_sealed(fire, deck_find(fire->section, "expansion"));
}

PetscErrorCode fire_create(Gas *gas, Sources *sources, const DeckNode *section, Fire **out)
{
  Fire *fire = *out = NEW(Fire, 1);
  Scalar *scalars = gas->scalars.items;
  *fire = (Fire){gas,
                 sources,
                 section,
                 {deck_number(section, "ignition"), deck_number(section, "burn_rate"), deck_number(section, "heat"),
                  deck_number(section, "cooling"), deck_number(section, "radiation"),
                  deck_number(section, "flame_time"), (Real)scalars[GAS_TEMPERATURE].ambient},
                 .soot = deck_number(section, "soot"),
                 .expansion = deck_number(section, "expansion")};
  DeckCheck(fire->chemistry.radiation == 0 || fire->chemistry.ambient >= 0, deck_find(section, "radiation"),
            "it needs absolute temperatures; give gas.ambient_temperature in kelvin");
  warn_of_idle_keys(fire);
  for (int n = GAS_SMOKE; n <= GAS_FLAME; n++) scalars[n].varies = true;
  scalars[GAS_FUEL].feeds_fire = scalars[GAS_TEMPERATURE].feeds_fire = true;
  if (fire->expansion != 0) {
    fire->owed = grid_new_field(gas->grid);
    fire->swelling = grid_new_field(gas->grid);
    if (!gas->expansion) gas->expansion = grid_new_field(gas->grid);
  }
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, fire});
  LIST_PUSH(gas->world->gauges, (Gauge){measure, fire});
  LIST_PUSH(gas->world->state, (StateView){"fire", VIEW_GRID, fill_state, NULL, fire});
  return 0;
}

void fire_set_kindling(Fire *fire, Kindling kindling)
{
  fire->kindling = kindling;
  if (kindling.feed && deck_find(fire->section, "premixed")) fire->pilots = grid_new_field(fire->gas->grid);
}

void fire_destroy(Fire *fire)
{
  if (!fire) return;
  free(fire->pilots);
  free(fire->owed);
  free(fire->swelling);
  free(fire);
}
