#include "effects/sources.h"

#include "effects/source.h"
#include "gas/sparse.h"
#include "grid/finite.h"

#define VELOCITY_VARIABLES "x y z t dust_u dust_v dust_w"

static const Key set_keys[] = {{"smoke", KEY_NUMBER, NULL, NULL, "concentration", .variables = "x y z t"},
                               {"temperature", KEY_NUMBER, NULL, "K", "temperature", .variables = "x y z t"},
                               {"fuel", KEY_NUMBER, NULL, NULL, "concentration", .variables = "x y z t"},
                               {"velocity", KEY_NUMBER, NULL, "m/s", "to which it draws the gas",
                                .length = LENGTH_PER_AXIS, .variables = VELOCITY_VARIABLES},
                               {0}};

static const Key add_keys[] = {{"smoke", KEY_NUMBER, NULL, "1/s", "concentration a second", .variables = "x y z t"},
                               {"temperature", KEY_NUMBER, NULL, "K/s", "heating", .variables = "x y z t"},
                               {"fuel", KEY_NUMBER, NULL, "1/s", "concentration a second", .variables = "x y z t"},
                               {"velocity", KEY_NUMBER, NULL, "m/s^2", "an acceleration", .length = LENGTH_PER_AXIS,
                                .variables = VELOCITY_VARIABLES},
                               {0}};

static const Key own_scalar = {.type = KEY_NUMBER, .help = "one of gas.scalars", .variables = "x y z t"};

static const Key noise_keys[] = {
    {"size", KEY_NUMBER, NULL, "m", "its longest wavelength", .required = true, .range = "[1e-12, 1e12]"},
    {"period", KEY_NUMBER, "1", "s", "of that wave; shorter ones are quicker", .range = "[1e-12, inf)"},
    {"octaves", KEY_INTEGER, "1", NULL, "each halves the shortest wavelength", .range = "[1, 12]"},
    {"roughness", KEY_NUMBER, "0.5", NULL, "an octave's amplitude over that of the one before", .range = "[0, 4]"},
    {"cover", KEY_NUMBER, "0.5", NULL, "the share of the source that is left, on average", .range = "(0, 1)"},
    {"softness", KEY_NUMBER, "0.5", NULL, "of the patches' edges", .range = "[0.001, 1]"},
    {0}};

const Key source_keys[] = {
    {"from", KEY_CHOICE, NULL, NULL, "what raises dust, in place of a shape", .choices = "debris cracks impacts"},
    {"thickness", KEY_NUMBER, "0.01", "m", "the source's volume for each square metre of crack or impact",
     .range = "(0, 1e12]", .only_if = "from"},
    {"younger_than", KEY_NUMBER, "0.5", "s", "older particles, cracks and impacts raise none", .range = "(0, inf)",
     .only_if = "from"},
    {"faster_than", KEY_NUMBER, "0.2", "m/s", "nor do slower particles, or bodies that parted or met more slowly",
     .range = "[0, inf)", .only_if = "from"},
    {"strength", KEY_NUMBER, "1", NULL, "multiplies the volume of each; only particles have a radius",
     .range = "[0, 1e12]", .variables = "age speed radius", .only_if = "from"},
    {"bodies", KEY_LIST, NULL, NULL, "only the cracks or impacts of these entries count; all if absent",
     .each = &(const Key){.type = KEY_TEXT}, .only_if = "from=cracks impacts"},
    {"shape", KEY_SECTION, NULL, NULL, "the source's volume", .required = true, .keys = shape_keys, .only_if = "!from"},
    {"position", KEY_NUMBER, "[0, 0, 0]", "m", "of the shape's own origin", .length = LENGTH_PER_AXIS, .variables = "t",
     .only_if = "!from"},
    {"rotation", KEY_NUMBER, "[0, 0, 0]", "degrees", "right-handed, about the fixed x, then y, then z axis",
     .length = LENGTH_AXIAL, .variables = "t", .only_if = "!from"},
    {"set", KEY_SECTION, NULL, NULL, "values to hold; a partly covered cell holds at least its share",
     .more_from = "gas.scalars", .keys = set_keys, .each = &own_scalar},
    {"add", KEY_SECTION, NULL, NULL, "rates of growth; a partly covered cell gets its share",
     .more_from = "gas.scalars", .keys = add_keys, .each = &own_scalar},
    {"divergence", KEY_NUMBER, NULL, "1/s",
     "the volume of gas that it releases in a second, over its own; negative takes gas in", .variables = "x y z t"},
    {"noise", KEY_SECTION, NULL, NULL, "breaks it up into patches", .keys = noise_keys},
    {"during", KEY_NUMBER, NULL, "s", "when it starts and stops; always on if absent", .length = 2},
    {0}};

/* A cell that is partly covered is raised to the mix of the held value and ambient gas. Blending toward the held value
 * instead would fill the cell a little more at every step, so the source would grow as the step shrinks. */
static Real hold(Real value, double held, double share, double ambient)
{
  const double mix = ambient + share * (held - ambient);
  const double least = lesser(mix, held), most = greater(mix, held);
  const bool beyond_held = held == ambient || (held > ambient ? value > held : value < held);
  return beyond_held ? value + share * (held - value) : clamp(value, least, most);
}

/* What one pass over the sources does. */
typedef struct {
  const Step *step;
  int scalar;
  bool sets, adds;
  Real *field; /* where to add; NULL for the scalar itself */
} Emission;

static PetscErrorCode emit_key(Sources *sources, Source *source, const Emission *emission, bool adds)
{
  const Gas *gas = sources->gas;
  const Scalar *scalar = &gas->scalars.items[emission->scalar];
  const DeckNode *number = deck_find(deck_find(source->section, adds ? "add" : "set"), scalar->name);
  double middle;
  const double duration = source_time_on(source, emission->step->start, emission->step->end, &middle);
  PetscFunctionBeginUser;
  if (!number || duration == 0) PetscFunctionReturn(0);
  PetscCall(source_cover(gas, source, middle, duration));
  PetscCall(source_evaluate(source, number, adds ? middle : middle + duration / 2));
  for (size_t n = 0; n < source->coverage.cell.count; n++) {
    const ptrdiff_t cell = source->coverage.cell.items[n];
    const double share = adds ? source->coverage.share.items[n] : source->coverage.peak.items[n],
                 value = source->values.items[n];
    size_t count = 1;
    if (!source_reaches_gas(source, gas, n)) continue;
    Real *q = emission->field ? emission->field + cell : gas_carriers(gas, emission->scalar, cell, &count);
    for (size_t i = 0; i < count; i++) {
      q[i] = adds ? q[i] + duration * share * value : hold(q[i], value, share, scalar->ambient);
      if (!(fabs(q[i]) < LARGEST_VALUE))
        PetscFunctionReturn(refuse_value(scalar->name, ON_CELLS, q[i], place_in_field(gas->grid, ON_CELLS, cell)));
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode emit(Sources *sources, Emission emission)
{
  PetscErrorCode code = 0;
  for (size_t n = 0; n < sources->list.count && !code; n++) {
    if (emission.sets) code = emit_key(sources, &sources->list.items[n], &emission, false);
    if (emission.adds && !code) code = emit_key(sources, &sources->list.items[n], &emission, true);
  }
  return error_agree(sources->gas->world->comm, code);
}

PetscErrorCode sources_emit(void *self, const Step *step)
{
  Sources *sources = self;
  PetscFunctionBeginUser;
  for (int n = 0; n < (int)sources->gas->scalars.count; n++) {
    const Scalar *scalar = &sources->gas->scalars.items[n];
    if (scalar->varies && !scalar->feeds_fire)
      PetscCall(emit(sources, (Emission){step, n, true, scalar->diffusivity == 0, NULL}));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode claim_for_key(const Gas *gas, Source *source, const Step *step, const Scalar *scalar, bool adds)
{
  const DeckNode *number = deck_find(deck_find(source->section, adds ? "add" : "set"), scalar->name);
  double middle;
  const double duration = source_time_on(source, step->start, step->end, &middle);
  PetscFunctionBeginUser;
  if (!number || duration == 0) PetscFunctionReturn(0);
  PetscCall(source_cover(gas, source, middle, duration));
  PetscCall(source_evaluate(source, number, adds ? middle : middle + duration / 2));
  for (size_t n = 0; n < source->coverage.cell.count; n++)
    if (source->coverage.peak.items[n] > 0 && source->values.items[n] != (adds ? 0 : scalar->ambient))
      sparse_claim(gas, source->coverage.cell.items[n]);
  PetscFunctionReturn(0);
}

PetscErrorCode sources_claim_particles(void *self, const Step *step)
{
  const Sources *sources = self;
  const Gas *gas = sources->gas;
  PetscErrorCode code = 0;
  for (size_t n = 0; n < sources->list.count; n++)
    for (size_t scalar = 0; scalar < gas->scalars.count; scalar++)
      for (int adds = 0; adds < 2 && !code; adds++)
        code = claim_for_key(gas, &sources->list.items[n], step, &gas->scalars.items[scalar], adds);
  return error_agree(gas->world->comm, code);
}

PetscErrorCode sources_hold(Sources *sources, int scalar, const Step *time, Real *field)
{
  return emit(sources, (Emission){time, scalar, true, false, field});
}

double sources_next_switch(const Sources *sources, double start, double end)
{
  const double margin = 1e-9 * (end - start);
  double next = end;
  for (const Source *source = sources->list.items; source < sources->list.items + sources->list.count; source++) {
    const double instant = source->start > start + margin ? source->start : source->stop;
    if (instant > start + margin && instant < end - margin) next = lesser(next, instant);
  }
  return next;
}

static PetscErrorCode supply(void *self, int scalar, const Step *step, Real *field)
{
  return emit(self, (Emission){step, scalar, false, true, field});
}

static PetscErrorCode foresee_scalar(Sources *sources, size_t scalar, Outlook *outlook)
{
  const char *name = sources->gas->scalars.items[scalar].name;
  double reach[4] = {-outlook->least[scalar], outlook->most[scalar], 0, 0}; /* of `set`, then of the rates of `add` */
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < sources->list.count && !code; n++) {
    Source *source = &sources->list.items[n];
    double middle;
    const double duration = source_time_on(source, outlook->time, outlook->time + outlook->dt, &middle);
    for (int adds = 0; adds < 2 && duration > 0 && !code; adds++)
      code =
          source_widen_extremes(sources->gas, source, deck_find(deck_find(source->section, adds ? "add" : "set"), name),
                                middle - duration / 2, duration, adds ? reach + 2 : reach);
  }
  PetscCall(error_agree(sources->gas->world->comm, code));
  PetscCall(grid_reduce(sources->gas->grid, MPI_MAX, LENGTH(reach), reach));
  outlook->least[scalar] = -reach[0] - outlook->dt * reach[2];
  outlook->most[scalar] = reach[1] + outlook->dt * reach[3];
  PetscFunctionReturn(0);
}

/* A moving source counts toward the CFL number, so that the gas carries on what it emitted early in a step. */
static PetscErrorCode foresee_motion(const Gas *gas, const Source *source, Outlook *outlook)
{
  Vec3 from = vec(0, 0, 0), to = from;
  double middle;
  const double duration = source_time_on(source, outlook->time, outlook->time + outlook->dt, &middle);
  PetscFunctionBeginUser;
  if (!source->moves || duration == 0) PetscFunctionReturn(0);
  const Outlook on = {.time = middle - duration / 2, .dt = duration};
  PetscCall(deck_evaluate(source->section, "position", &(Binding){"t", on.time, NULL}, 1, from.at));
  for (int sample = 0; sample < OUTLOOK_TIMES; sample++) {
    double cells = 0;
    PetscCall(deck_evaluate(source->section, "position", &(Binding){"t", outlook_time(&on, sample), NULL}, 1, to.at));
    for (int axis = 0; axis < 3; axis++)
      cells += fabs(to.at[axis] - from.at[axis]) / gas->grid->domain.spacing.at[axis];
    if (cells > 0) outlook->rate = greater(outlook->rate, cells / (outlook_time(&on, sample) - on.time));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  Sources *sources = self;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < sources->list.count; n++)
    PetscCall(foresee_motion(sources->gas, &sources->list.items[n], outlook));
  for (size_t scalar = 0; scalar < sources->gas->scalars.count; scalar++)
    if (sources->gas->scalars.items[scalar].varies) PetscCall(foresee_scalar(sources, scalar, outlook));
  PetscFunctionReturn(0);
}

static PetscErrorCode read_source(Sources *sources, Source *source)
{
  Gas *gas = sources->gas;
  const DeckNode *section = source->section, *set = deck_find(section, "set"), *add = deck_find(section, "add");
  PetscFunctionBeginUser;
  DeckCheck(deck_count(set) + deck_count(add) || deck_find(section, "divergence"), section,
            "it emits nothing; give it set: {smoke: 1}, add: {...} or a divergence");
  PetscCall(source_read(gas, source));
  for (size_t n = 0; n < gas->scalars.count; n++) {
    Scalar *scalar = &gas->scalars.items[n];
    const DeckNode *numbers[] = {deck_find(set, scalar->name), deck_find(add, scalar->name)};
    for (int i = 0; i < LENGTH(numbers); i++) {
      if (!numbers[i]) continue;
      scalar->varies = true;
      if (!deck_uses(numbers[i], "t")) PetscCall(error_agree(gas->world->comm, source_evaluate(source, numbers[i], 0)));
    }
  }
  PetscFunctionReturn(0);
}

PetscErrorCode sources_create(Gas *gas, const DeckNode *section, Sources **out)
{
  Sources *sources = *out = NEW(Sources, 1);
  PetscFunctionBeginUser;
  sources->gas = gas;
  for (int n = 0; n < deck_count(section); n++) {
    LIST_PUSH(sources->list, (Source){.section = deck_item(section, n)});
    PetscCall(read_source(sources, &sources->list.items[n]));
  }
  LIST_PUSH(gas->forecasters, (Forecaster){foresee, sources});
  sources_attach_flow(sources);
  gas->supplier = (Supplier){supply, sources};
  PetscFunctionReturn(0);
}

Coverage *sources_renew_coverage(Sources *sources, int number)
{
  Source *source = &sources->list.items[number];
  source->duration = -1;
  coverage_empty(&source->coverage);
  coverage_empty(&source->instant);
  return &source->instant;
}

void sources_destroy(Sources *sources)
{
  if (!sources) return;
  for (size_t n = 0; n < sources->list.count; n++) source_clear(&sources->list.items[n]);
  free(sources->list.items);
  free(sources);
}
