#include "effects/source.h"

#include "core/lanes.h"
#include "geometry/placing.h"

/* A step's path is halved at most this often: enough for the 2,000 cells that the gas can follow a body. */
enum { MOST_HALVINGS = 14 };
/* Noise is looked at this often in its shortest period, within a limit. */
enum { LOOKS_A_PERIOD = 8, MOST_LOOKS = 64 };
/* A grid that follows looks at this many points of a step's path; its margin covers the bends between them. */
enum { CLAIM_LOOKS = 32 };

static PetscErrorCode place(const Gas *gas, Source *source, double time)
{
  Stance stance;
  PetscFunctionBeginUser;
  PetscCall(stance_evaluate(source->section, time, &stance));
  const Pose pose = stance_pose(stance);
  coverage_find(gas->grid, source->shape, pose, &source->instant);
  if (domain_cuts_off(&gas->grid->domain, shape_bounds(source->shape, pose)))
    deck_warn(gas->world, source->section,
              "it is cut off at a periodic face; for its other part, add a copy one period away");
  PetscFunctionReturn(0);
}

typedef struct {
  const Gas *gas;
  Source *source;
  double stride; /* the furthest that the shape may move from one placing to the next */
  double arm;    /* from its origin to its furthest point that matters */
  Index places;
} Sweep;

static double travel(const Sweep *sweep, Stance from, Stance to)
{
  const Vec3 turn = vec_sub(to.degrees, from.degrees);
  return vec_length(vec_sub(to.position, from.position)) +
         sweep->arm * (fabs(turn.x) + fabs(turn.y) + fabs(turn.z)) * PI / 180;
}

/* Halving follows a curved path, and draws no line across a jump. The irrational share shows a path that returns. */
static PetscErrorCode sweep_part(Sweep *sweep, double from, double duration, int halvings)
{
  Source *source = sweep->source;
  const double shares[] = {0, 0.3819660112501051, 1};
  Stance stances[LENGTH(shares)];
  PetscFunctionBeginUser;
  for (int n = 0; n < LENGTH(shares); n++)
    PetscCall(stance_evaluate(source->section, from + shares[n] * duration, &stances[n]));
  if (halvings < MOST_HALVINGS &&
      travel(sweep, stances[0], stances[1]) + travel(sweep, stances[1], stances[2]) > sweep->stride) {
    PetscCall(sweep_part(sweep, from, duration / 2, halvings + 1));
    PetscFunctionReturn(sweep_part(sweep, from + duration / 2, duration / 2, halvings + 1));
  }
  PetscCall(place(sweep->gas, source, from + duration / 2));
  coverage_add(&source->coverage, &sweep->places, &source->instant, ldexp(1, -halvings));
  PetscFunctionReturn(0);
}

static PetscErrorCode sweep_shape(const Gas *gas, Source *source)
{
  const Domain *domain = &gas->grid->domain;
  const Shape *shape = source->shape;
  const double h = domain_finest_spacing(domain);
  Sweep sweep = {gas, source, clamp(shape->thickness / 2, h / 8, h / 2),
                 .arm = isfinite(shape->reach) ? vec_length(shape->centre) + shape->reach
                                               : vec_length(vec_sub(domain->upper, domain->lower))};
  PetscErrorCode code = 0;
  coverage_empty(&source->coverage);
  if (source->moves)
    code = sweep_part(&sweep, source->middle - source->duration / 2, source->duration, 0);
  else
    coverage_add(&source->coverage, &sweep.places, &source->instant, 1);
  free(sweep.places.slots);
  return code;
}

/* They keep their order. Dust may crowd into a cell, which then gains more, but holds no more than a covered one. */
static void take_given_cells(Source *source)
{
  Coverage *coverage = &source->coverage;
  Index places = {0};
  coverage_empty(coverage);
  coverage_add(coverage, &places, &source->instant, 1);
  for (size_t n = 0; n < coverage->cell.count; n++) coverage->peak.items[n] = lesser(coverage->share.items[n], 1);
  free(places.slots);
}

/* The error function makes the noise uniform from 0 to 1, so the patches' mean is `cover` at any softness. */
static double patch_share(double noise, double cover, double softness)
{
  return clamp(0.5 + (cover - erfc(noise / sqrt(2)) / 2) / (2 * softness * lesser(cover, 1 - cover)), 0, 1);
}

static void break_up(const Grid *grid, Source *source)
{
  Coverage *coverage = &source->coverage;
  const size_t count = coverage->cell.count;
  if (!count) return;
  const double cover = deck_number(source->noise, "cover"), softness = deck_number(source->noise, "softness");
  const double quickest = source->waves.count ? source->waves.items[source->waves.count - 1].frequency / (2 * PI) : 0;
  const int looks = (int)clamp(ceil(LOOKS_A_PERIOD * quickest * source->duration), 1, MOST_LOOKS);
  WaveTable table = wave_table_create(&source->waves, grid, ON_CELLS);
  double *sums = NEW(double, 2 * count), *peaks = sums + count;
  for (int look = 0; look < looks; look++) {
    const double time = source->middle + source->duration * ((look + 0.5) / looks - 0.5);
    wave_table_set_time(&table, time, time);
    for (size_t n = 0; n < count; n++) {
      int at[3];
      Real noise[REAL_LANES] = {0};
      for (int axis = 0; axis < 3; axis++) at[axis] = block_coordinate(&grid->block, coverage->cell.items[n], axis);
      wave_table_row(&table, at[0], at[1], at[2], 1, noise);
      const double share = patch_share(noise[0], cover, softness);
      sums[n] += share;
      peaks[n] = greater(peaks[n], share);
    }
  }
  for (size_t n = 0; n < count; n++) {
    coverage->share.items[n] *= sums[n] / looks;
    coverage->peak.items[n] *= peaks[n];
  }
  free(sums);
  wave_table_destroy(&table);
}

PetscErrorCode source_cover(const Gas *gas, Source *source, double middle, double duration)
{
  PetscFunctionBeginUser;
  if (source->shape && !source->moves && !source->noise) PetscFunctionReturn(0);
  if (source->middle == middle && source->duration == duration) PetscFunctionReturn(0);
  source->middle = middle;
  source->duration = duration;
  if (source->shape)
    PetscCall(sweep_shape(gas, source));
  else
    take_given_cells(source);
  if (source->noise) break_up(gas->grid, source);
  PetscFunctionReturn(0);
}

double source_time_on(const Source *source, double start, double end, double *middle)
{
  const double from = greater(start, source->start), to = lesser(end, source->stop);
  *middle = (from + to) / 2;
  return to - from > 1e-9 * (end - start) ? to - from : 0;
}

PetscErrorCode source_evaluate(Source *source, const DeckNode *number, double time)
{
  const Coverage *coverage = &source->coverage;
  const Binding bindings[] = {{"x", 0, coverage->centre[0].items},
                              {"y", 0, coverage->centre[1].items},
                              {"z", 0, coverage->centre[2].items},
                              {"t", time, NULL},
                              {"dust_u", 0, source->instant.motion[0].items},
                              {"dust_v", 0, source->instant.motion[1].items},
                              {"dust_w", 0, source->instant.motion[2].items}};
  LIST_RESERVE(source->values, coverage->cell.count);
  return deck_evaluate_many(number, bindings, LENGTH(bindings), coverage->cell.count, source->values.items);
}

PetscErrorCode source_widen_extremes(const Gas *gas, Source *source, const DeckNode *number, double from,
                                     double duration, double extremes[2])
{
  PetscFunctionBeginUser;
  if (number && source->moves) PetscCall(source_cover(gas, source, from, 0));
  for (int sample = 0; number && sample < (deck_uses(number, "t") ? OUTLOOK_TIMES : 1); sample++) {
    PetscCall(source_evaluate(source, number, outlook_time(&(Outlook){.time = from, .dt = duration}, sample)));
    for (size_t n = 0; n < source->coverage.cell.count; n++) {
      extremes[0] = greater(extremes[0], -source->values.items[n]);
      extremes[1] = greater(extremes[1], source->values.items[n]);
    }
  }
  PetscFunctionReturn(0);
}

bool source_reaches_gas(const Source *source, const Gas *gas, size_t n)
{
  const Solids *solids = gas->solids;
  const ptrdiff_t cell = source->coverage.cell.items[n];
  if (gas->flood.depth && gas->flood.depth[cell] > 0) return false;
  const int shut = source->coverage.entrance.items[n] & ~solids->links[cell];
  return solids->links[cell] &&
         !(shut && solids->links[block_beyond(&solids->grid->block, cell, __builtin_ctz((unsigned)shut))]);
}

/* Widens a range of the lattice to the shape at a time. */
static PetscErrorCode claim_at(const Gas *gas, const Source *source, double time, Range *cells)
{
  Stance stance;
  PetscFunctionBeginUser;
  PetscCall(stance_evaluate(source->section, time, &stance));
  const Bounds bounds = shape_bounds(source->shape, stance_pose(stance));
  *cells = range_join(*cells, domain_lattice_within(&gas->grid->domain, bounds));
  PetscFunctionReturn(0);
}

PetscErrorCode sources_claim(const Sources *sources, double start, double end, Range *cells)
{
  PetscFunctionBeginUser;
  for (const Source *source = sources->list.items; source < sources->list.items + sources->list.count; source++) {
    const double from = greater(start, source->start), to = lesser(end, source->stop);
    if (!source->shape) continue;
    for (int n = 0; n < (source->moves ? CLAIM_LOOKS : 1) && from <= to && from < source->stop; n++)
      PetscCall(claim_at(sources->gas, source, from + (to - from) * n / (CLAIM_LOOKS - 1), cells));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode warn_if_idle(const Gas *gas, const Source *source)
{
  double cells = 0;
  Range claimed = {0};
  PetscFunctionBeginUser;
  PetscCall(claim_at(gas, source, source->middle, &claimed));
  if (range_volume(range_meet(claimed, domain_range(&gas->grid->domain))) < range_volume(claimed))
    PetscFunctionReturn(0); /* the grid has yet to come to it */
  for (size_t n = 0; n < source->coverage.cell.count; n++) cells += source_reaches_gas(source, gas, n);
  PetscCall(grid_reduce(gas->grid, MPI_SUM, 1, &cells));
  if (cells == 0 && !source->moves)
    deck_warn(gas->world, source->section,
              "it covers no gas at the start; check that it lies in the domain, outside bodies");
  PetscFunctionReturn(0);
}

PetscErrorCode source_read(const Gas *gas, Source *source)
{
  const DeckNode *section = source->section;
  PetscFunctionBeginUser;
  PetscCall(during_read(section, &source->start, &source->stop));
  source->moves = deck_uses(deck_find(section, "position"), "t") || deck_uses(deck_find(section, "rotation"), "t");
  source->noise = deck_find(section, "noise");
  if (source->noise) source->waves = waves_read(gas->grid, source->noise, entry_random_key(gas->world, section));
  if (deck_find(section, "from")) PetscFunctionReturn(0);
  for (int adds = 0; adds < 2; adds++)
    if (deck_find(section, adds ? "add" : "set"))
      PetscCall(deck_check_variables(deck_find(section, adds ? "add" : "set"), "x y z t"));
  PetscCall(deck_check_variables(deck_find(section, "shape"), ""));
  PetscCall(shape_read(gas->world, deck_find(section, "shape"), USE_REGION, &source->shape));
  source->middle = greater(source->start, 0);
  if (!source->moves) PetscCall(place(gas, source, source->middle));
  PetscCall(sweep_shape(gas, source));
  PetscFunctionReturn(warn_if_idle(gas, source));
}

void source_clear(Source *source)
{
  if (source->shape) shape_free(source->shape);
  coverage_clear(&source->coverage);
  coverage_clear(&source->instant);
  free(source->waves.items);
  free(source->values.items);
}
