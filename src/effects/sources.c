#include "effects/sources.h"

#include "effects/coverage.h"
#include "grid/finite.h"

static const Key set_keys[] = {{"smoke", KEY_NUMBER, NULL, NULL, "concentration", .variables = "x y z t"},
                               {"temperature", KEY_NUMBER, NULL, "K", "temperature", .variables = "x y z t"},
                               {0}};

static const Key add_keys[] = {{"smoke", KEY_NUMBER, NULL, "1/s", "concentration a second", .variables = "x y z t"},
                               {"temperature", KEY_NUMBER, NULL, "K/s", "heating", .variables = "x y z t"},
                               {0}};

static const Key own_scalar = {.type = KEY_NUMBER, .help = "one of gas.scalars", .variables = "x y z t"};

const Key source_keys[] = {
    {"shape", KEY_SECTION, NULL, NULL, "the source's volume", .required = true, .keys = shape_keys},
    {"position", KEY_NUMBER, "[0, 0, 0]", "m", "of the shape's own origin", .length = LENGTH_PER_AXIS,
     .variables = "t"},
    {"rotation", KEY_NUMBER, "[0, 0, 0]", "degrees", "right-handed, about the fixed x, then y, then z axis",
     .length = LENGTH_AXIAL, .variables = "t"},
    {"set", KEY_SECTION, NULL, NULL, "values to hold; a partly covered cell holds at least its share",
     .more_from = "gas.scalars", .keys = set_keys, .each = &own_scalar},
    {"add", KEY_SECTION, NULL, NULL, "rates of growth; a partly covered cell gets its share",
     .more_from = "gas.scalars", .keys = add_keys, .each = &own_scalar},
    {"during", KEY_NUMBER, NULL, "s", "when it starts and stops; always on if absent", .length = 2},
    {0}};

typedef struct {
  const DeckNode *section;
  Shape *shape;
  double start, stop;
  bool moves;
  double placed_at; /* the time of its coverage */
  Coverage coverage;
} Source;

struct Sources {
  Gas *gas;
  LIST(Source) list;
  LIST(double) values; /* one for each covered cell */
};

static PetscErrorCode place(const Gas *gas, Source *source, double time)
{
  const Binding now = {"t", time, NULL};
  Vec3 position = vec(0, 0, 0), degrees;
  PetscFunctionBeginUser;
  PetscCall(deck_evaluate(source->section, "position", &now, 1, position.at));
  PetscCall(deck_evaluate(source->section, "rotation", &now, 1, degrees.at));
  source->placed_at = time;
  const Pose pose = {position, rotation_from_degrees(degrees)};
  coverage_find(gas->grid, source->shape, pose, &source->coverage);
  if (domain_cuts_off(&gas->grid->domain, shape_bounds(source->shape, pose)))
    deck_warn(gas->world, source->section,
              "it is cut off at a periodic face; for its other part, add a copy one period away");
  PetscFunctionReturn(0);
}

/* How long the source is on in the time from `start` to `end`. Instants within 1e-9 of a step coincide. */
static double time_on(const Source *source, double start, double end, double *middle)
{
  const double from = greater(start, source->start), to = lesser(end, source->stop);
  *middle = (from + to) / 2;
  return to - from > 1e-9 * (end - start) ? to - from : 0;
}

static PetscErrorCode evaluate(Sources *sources, const Source *source, const DeckNode *number, double time)
{
  const Coverage *coverage = &source->coverage;
  const Binding bindings[] = {{"x", 0, coverage->centre[0].items},
                              {"y", 0, coverage->centre[1].items},
                              {"z", 0, coverage->centre[2].items},
                              {"t", time, NULL}};
  LIST_RESERVE(sources->values, coverage->cell.count);
  return deck_evaluate_many(number, bindings, LENGTH(bindings), coverage->cell.count, sources->values.items);
}

/* A cell that is partly covered is raised to the mix of the held value and ambient gas. Blending toward the held value
 * instead would fill the cell a little more at every step, so the source would grow as the step shrinks. */
static Real hold(Real value, double held, double share, double ambient)
{
  const double mix = ambient + share * (held - ambient);
  const double least = lesser(mix, held), most = greater(mix, held);
  const bool beyond_held = held == ambient || (held > ambient ? value > held : value < held);
  return beyond_held ? value + share * (held - value) : clamp(value, least, most);
}

/* A shape that ends at a thin wall covers part of a cell whose gas is on the other side. */
static bool reaches_gas(const Solids *solids, const Coverage *coverage, size_t n)
{
  const ptrdiff_t cell = coverage->cell.items[n];
  const int shut = coverage->entrance.items[n] & ~solids->links[cell];
  return solids->links[cell] &&
         !(shut && solids->links[block_beyond(&solids->grid->block, cell, __builtin_ctz((unsigned)shut))]);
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
  const double duration = time_on(source, emission->step->start, emission->step->end, &middle);
  PetscFunctionBeginUser;
  if (!number || duration == 0) PetscFunctionReturn(0);
  if (source->moves && source->placed_at != middle) PetscCall(place(gas, source, middle));
  PetscCall(evaluate(sources, source, number, adds ? middle : middle + duration / 2));
  for (size_t n = 0; n < source->coverage.cell.count; n++) {
    const ptrdiff_t cell = source->coverage.cell.items[n];
    const double share = source->coverage.share.items[n], value = sources->values.items[n];
    size_t count = 1;
    if (!reaches_gas(gas->solids, &source->coverage, n)) continue;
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
    if (scalar->varies) PetscCall(emit(sources, (Emission){step, n, true, scalar->diffusivity == 0, NULL}));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode supply(void *self, int scalar, const Step *step, Real *field)
{
  return emit(self, (Emission){step, scalar, false, true, field});
}

/* extremes[0] is minus the least value that the key takes during the outlook, and extremes[1] the greatest. */
static PetscErrorCode widen_extremes(Sources *sources, const Source *source, const DeckNode *number, double from,
                                     double duration, double extremes[2])
{
  PetscFunctionBeginUser;
  for (int sample = 0; number && sample < (deck_uses(number, "t") ? OUTLOOK_TIMES : 1); sample++) {
    PetscCall(evaluate(sources, source, number, outlook_time(&(Outlook){.time = from, .dt = duration}, sample)));
    for (size_t n = 0; n < source->coverage.cell.count; n++) {
      extremes[0] = greater(extremes[0], -sources->values.items[n]);
      extremes[1] = greater(extremes[1], sources->values.items[n]);
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode foresee_scalar(Sources *sources, size_t scalar, Outlook *outlook)
{
  const char *name = sources->gas->scalars.items[scalar].name;
  double reach[4] = {-outlook->least[scalar], outlook->most[scalar], 0, 0}; /* of `set`, then of the rates of `add` */
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < sources->list.count && !code; n++) {
    const Source *source = &sources->list.items[n];
    double middle;
    const double duration = time_on(source, outlook->time, outlook->time + outlook->dt, &middle);
    for (int adds = 0; adds < 2 && duration > 0 && !code; adds++)
      code = widen_extremes(sources, source, deck_find(deck_find(source->section, adds ? "add" : "set"), name),
                            middle - duration / 2, duration, adds ? reach + 2 : reach);
  }
  PetscCall(error_agree(sources->gas->world->comm, code));
  PetscCall(grid_reduce(sources->gas->grid, MPI_MAX, LENGTH(reach), reach));
  outlook->least[scalar] = -reach[0] - outlook->dt * reach[2];
  outlook->most[scalar] = reach[1] + outlook->dt * reach[3];
  PetscFunctionReturn(0);
}

/* A moving source counts toward the CFL number, so that it leaves an unbroken trail. */
static PetscErrorCode foresee_motion(const Gas *gas, const Source *source, Outlook *outlook)
{
  Vec3 from = vec(0, 0, 0), to = from;
  double middle;
  const double duration = time_on(source, outlook->time, outlook->time + outlook->dt, &middle);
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

static PetscErrorCode warn_if_idle(const Gas *gas, const Source *source)
{
  double cells = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < source->coverage.cell.count; n++) cells += reaches_gas(gas->solids, &source->coverage, n);
  PetscCall(grid_reduce(gas->grid, MPI_SUM, 1, &cells));
  if (cells == 0 && !source->moves)
    deck_warn(gas->world, source->section,
              "it covers no gas at the start; check that it lies in the domain, outside bodies");
  PetscFunctionReturn(0);
}

static PetscErrorCode read_source(Sources *sources, Source *source)
{
  Gas *gas = sources->gas;
  const DeckNode *section = source->section, *set = deck_find(section, "set"), *add = deck_find(section, "add");
  const DeckNode *during = deck_find(section, "during");
  PetscFunctionBeginUser;
  DeckCheck(deck_count(set) + deck_count(add), section, "it emits nothing; give it set: {smoke: 1} or add: {...}");
  source->start = during ? deck_vector(during, "").x : -INFINITY;
  source->stop = during ? deck_vector(during, "").y : INFINITY;
  DeckCheck(source->start < source->stop, during, "it stops before it starts; write [START, STOP]");
  source->moves = deck_uses(deck_find(section, "position"), "t") || deck_uses(deck_find(section, "rotation"), "t");
  PetscCall(deck_check_variables(deck_find(section, "shape"), ""));
  PetscCall(shape_read(gas->world, deck_find(section, "shape"), USE_REGION, &source->shape));
  PetscCall(place(gas, source, greater(source->start, 0)));
  for (size_t n = 0; n < gas->scalars.count; n++) {
    Scalar *scalar = &gas->scalars.items[n];
    const DeckNode *numbers[] = {deck_find(set, scalar->name), deck_find(add, scalar->name)};
    for (int i = 0; i < LENGTH(numbers); i++) {
      if (!numbers[i]) continue;
      scalar->varies = true;
      if (!deck_uses(numbers[i], "t"))
        PetscCall(error_agree(gas->world->comm, evaluate(sources, source, numbers[i], 0)));
    }
  }
  PetscFunctionReturn(warn_if_idle(gas, source));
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
  gas->supplier = (Supplier){supply, sources};
  PetscFunctionReturn(0);
}

void sources_destroy(Sources *sources)
{
  if (!sources) return;
  for (size_t n = 0; n < sources->list.count; n++) {
    if (sources->list.items[n].shape) shape_free(sources->list.items[n].shape);
    coverage_clear(&sources->list.items[n].coverage);
  }
  free(sources->list.items);
  free(sources->values.items);
  free(sources);
}
