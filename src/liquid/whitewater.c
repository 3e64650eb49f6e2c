/* Whitewater's keys, views and state. */
#include "liquid/whitewater.h"

static const Key emission_keys[] = {
    {"speed", KEY_NUMBER, "[1, 4]", "m/s", "of the surface: there is none below the first, and all above the second",
     .length = 2},
    {"aeration_rate", KEY_NUMBER, "50000", "1/(m^2 s)", "particles from a surface that traps air", .range = "[0, 1e9]"},
    {"aeration", KEY_NUMBER, "[10, 60]", "1/s",
     "the size of the velocity's gradient from which it does, and does fully", .length = 2},
    {"crest_rate", KEY_NUMBER, "50000", "1/(m^2 s)", "particles from a crest that moves outward", .range = "[0, 1e9]"},
    {"crest", KEY_NUMBER, "[3, 15]", "1/m", "the curvature from which it is one, and is one fully", .length = 2},
    {"scatter", KEY_NUMBER, "0.25", NULL, "the most that spray differs from the surface's velocity, as a share of that",
     .range = "[0, 2]"},
    {0}};

static const Key spray_keys[] = {{"life", KEY_NUMBER, "3", "s", "on average", .range = "(0, inf)"},
                                 {"drag", KEY_NUMBER, "1", "1/s", "toward the gas's velocity", .range = "[0, inf)"},
                                 {0}};

static const Key foam_keys[] = {
    {"life", KEY_NUMBER, "2", "s", "on average", .range = "(0, inf)"},
    {"drag", KEY_NUMBER, "100", "1/s", "toward the surface's velocity", .range = "(0, inf)"},
    {0}};

static const Key bubble_keys[] = {
    {"life", KEY_NUMBER, "4", "s", "on average", .range = "(0, inf)"},
    {"drag", KEY_NUMBER, "50", "1/s", "toward the liquid's velocity", .range = "(0, inf)"},
    {"rise", KEY_NUMBER, "0.25", "m/s", "through still liquid", .range = "[0, 100]"},
    {0}};

static const Key splash_keys[] = {
    {"speed", KEY_NUMBER, "1.5", "m/s", "spray that falls back faster makes a splash", .range = "(0, inf)"},
    {"drops", KEY_NUMBER, "2", NULL, "that a splash throws up, on average", .range = "[0, 10]"},
    {"bounce", KEY_NUMBER, "0.3", NULL, "their speed, as a share of the fall's", .range = "[0, 0.6]"},
    {0}};

static const Key ripple_keys[] = {
    {"share", KEY_NUMBER, "0.2", NULL, "of the splashes that make one", .range = "[0, 1]"},
    {"height", KEY_NUMBER, "0.004", "m", "at first", .range = "[0, inf)"},
    {"wavelength", KEY_NUMBER, "0.04", "m", "it shows only if this is at least four of the surface's voxels",
     .range = "(0, inf)"},
    {"speed", KEY_NUMBER, "0.25", "m/s", "at which the ring widens", .range = "[0, 100]"},
    {"life", KEY_NUMBER, "0.6", "s", "in which it fades", .range = "(0, 100]"},
    {0}};

static const Key volume_keys[] = {
    {"mist", KEY_NUMBER, "2e-5", "m^3/s", "that each drop of spray gives off", .range = "[0, inf)"},
    {"aeration", KEY_NUMBER, "2e-5", "m^3/s", "that each bubble gives off", .range = "[0, inf)"},
    {"fading", KEY_NUMBER, "1", "1/s", "of both", .range = "[0, inf)"},
    {0}};

const Key whitewater_keys[] = {
    {"emission", KEY_SECTION, "{}", NULL, "where it is born", .keys = emission_keys},
    {"spray", KEY_SECTION, "{}", NULL, "flies above the surface, and ends on solids", .keys = spray_keys},
    {"foam", KEY_SECTION, "{}", NULL, "rides on the surface", .keys = foam_keys},
    {"bubbles", KEY_SECTION, "{}", NULL, "rise below the surface", .keys = bubble_keys},
    {"splash", KEY_SECTION, "{}", NULL, "where spray falls back", .keys = splash_keys},
    {"ripples", KEY_SECTION, NULL, NULL, "rings that splashes leave on the surface's mesh", .keys = ripple_keys},
    {"volumes", KEY_SECTION, NULL, NULL, "the fields mist and aeration, which the gas carries", .keys = volume_keys},
    {0}};

static PetscErrorCode fill_view(void *self, View *view)
{
  const Whitewater *whitewater = self;
  const Particles *particles = whitewater->particles;
  int32_t *kinds = view_scratch(view, particles->count + 1, sizeof *kinds);
  for (size_t n = 0; n < particles->count; n++)
    kinds[n] = (int32_t)particles_values(particles, whitewater->kind_array)[n];
  particles_begin_view(particles, view);
  view_add(view, particles->arrays.items[PARTICLE_ID]);
  view_add(view, particles->arrays.items[whitewater->velocity_array]);
  view_add(view, particles->arrays.items[whitewater->life_array]);
  view_add(view, (ViewArray){"kind", NULL, ON_POINTS, VALUE_INT32, 1, kinds});
  return 0;
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  static const char *const names[KIND_COUNT] = {"spray", "foam", "bubbles", "ripples"};
  const Whitewater *whitewater = self;
  const Particles *particles = whitewater->particles;
  double counts[KIND_COUNT] = {0};
  (void)step;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < particles->count; n++) counts[(int)particles_values(particles, whitewater->kind_array)[n]]++;
  PetscCall(grid_reduce(particles->grid, MPI_SUM, KIND_COUNT, counts));
  for (int kind = 0; kind < KIND_COUNT; kind++) LIST_PUSH(*columns, (Column){names[kind], counts[kind]});
  PetscFunctionReturn(0);
}

PetscErrorCode whitewater_create(Liquid *liquid)
{
  static const char *const ramps[] = {"emission.speed", "emission.aeration", "emission.crest"};
  const DeckNode *section = deck_find(liquid->section, "whitewater");
  Whitewater *whitewater = liquid->whitewater = NEW(Whitewater, 1);
  *whitewater = (Whitewater){liquid, section, .particles = particles_create(liquid->grid)};
  whitewater->velocity_array = particles_add_array(whitewater->particles, "velocity", 3);
  whitewater->kind_array = particles_add_array(whitewater->particles, "kind", 1);
  whitewater->life_array = particles_add_array(whitewater->particles, "life", 1);
  particles_reserve(whitewater->particles, 1);
  for (int n = 0; n < LENGTH(ramps); n++)
    DeckCheck(deck_vector(section, ramps[n]).x < deck_vector(section, ramps[n]).y, deck_find(section, ramps[n]),
              "the second must be the larger; write [FROM, FULLY]");
  DeckCheck(!deck_find(section, "volumes") || deck_find(deck_parent(liquid->section), "gas"),
            deck_find(section, "volumes"), "there is no gas to carry them; add gas: {}");
  LIST_PUSH(liquid->world->publishers, (Publisher){"whitewater", VIEW_POINTS, fill_view, whitewater});
  LIST_PUSH(liquid->world->gauges, (Gauge){measure, whitewater});
  return 0;
}

void whitewater_destroy(Whitewater *whitewater)
{
  if (whitewater) particles_destroy(whitewater->particles);
  free(whitewater);
}

void whitewater_keep_state(Whitewater *whitewater)
{
  LIST_PUSH(whitewater->liquid->world->state, particles_as_state(whitewater->particles, "whitewater"));
}

Ripple whitewater_ripple(const DeckNode *section, Vec3 position, double life)
{
  const DeckNode *ripples = deck_find(section, "ripples");
  if (!ripples) return (Ripple){.wavelength = 1}; /* a restart has turned them off */
  return (Ripple){{(float)position.x, (float)position.y, (float)position.z},
                  (float)((1 - life) * deck_number(ripples, "life") * deck_number(ripples, "speed")),
                  (float)(life * deck_number(ripples, "height")),
                  (float)deck_number(ripples, "wavelength")};
}
