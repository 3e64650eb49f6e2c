/* The flame's keys, its limits on the step, and what it publishes. */
#include "effects/premixed/flame.h"
#include "gas/extent.h"

const Key premixed_keys[] = {
    {"speed", KEY_NUMBER, NULL, "m/s", "at which the front moves into the unburnt gas", .required = true,
     .range = "(0, 1e12]"},
    {"expansion_ratio", KEY_NUMBER, "1", NULL, "the products' volume over the unburnt gas's", .range = "[1, 100]"},
    {"lean_limit", KEY_NUMBER, "0.5", NULL, "the least fuel that carries the flame at its full speed",
     .range = "(0, inf)"},
    {0}};

/* In cells: the band's reach. */
static const double band_reach = 4;
/* The front moves at most this many cells through the products in one pass; its curvature is unstable at twice that. */
static const double longest_move = 0.5;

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
