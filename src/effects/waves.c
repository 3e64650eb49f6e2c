#include "effects/waves.h"

#include "core/lanes.h"
#include "core/random.h"
#include "geometry/algebra.h"

enum { WAVES_AN_OCTAVE = 32, MOST_OCTAVES = 12 };

uint64_t entry_random_key(const World *world, const DeckNode *entry)
{
  uint64_t key = world->seed;
  for (const char *letter = deck_name(entry); *letter; letter++) key = random_key(key, (unsigned char)*letter);
  return key;
}

/* The n-th of a sequence that spreads evenly: its steps are the powers of the plastic number. */
static Vec3 even_direction(uint64_t key, int n, int dimensions)
{
  const double angle = 2 * PI * (random_uniform(key, 0) + n * 0.7548776662466927);
  const double z = dimensions == 2 ? 0 : 2 * fmod(random_uniform(key, 1) + n * 0.5698402909980532, 1) - 1;
  return vec(sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z);
}

/* The nearest wave number that fits the periodic axes, and still varies. */
static Vec3 fit_periods(const Domain *domain, Vec3 number)
{
  Vec3 fitted = number, least = vec(0, 0, 0);
  int main_axis = 0;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    if (fabs(number.at[axis]) > fabs(number.at[main_axis])) main_axis = axis;
    if (domain->face[2 * axis] != FACE_PERIODIC) continue;
    least.at[axis] = 2 * PI / (domain->upper.at[axis] - domain->lower.at[axis]);
    fitted.at[axis] = least.at[axis] * rint(number.at[axis] / least.at[axis]);
  }
  if (vec_is_zero(fitted)) fitted.at[main_axis] = copysign(least.at[main_axis], number.at[main_axis]);
  return fitted;
}

/* Across the wave number; on the grid, across the one that differences see. */
static Vec3 transverse_direction(const Domain *domain, bool on_grid, Vec3 number, double angle)
{
  Vec3 seen = number;
  for (int axis = 0; axis < 3 && on_grid; axis++)
    seen.at[axis] = sin(number.at[axis] * domain->spacing.at[axis] / 2) / domain->spacing.at[axis];
  seen = vec_unit_or(seen, vec(1, 0, 0));
  if (domain->dimensions == 2) return vec(-seen.y, seen.x, 0);
  const Vec3 along = vec_unit_or(number, seen), first = vec_perpendicular(along);
  const Vec3 pole = vec_add_scaled(vec_scale(cos(angle), first), sin(angle), vec_cross(along, first));
  return vec_unit_or(vec_cross(seen, pole), first);
}

static bool is_resolved(const Domain *domain, Vec3 number)
{
  for (int axis = 0; axis < domain->dimensions; axis++)
    if (fabs(number.at[axis]) * domain->spacing.at[axis] >= PI) return false;
  return true;
}

static Waves read_waves(const Grid *grid, const DeckNode *section, uint64_t key, bool on_grid)
{
  const Domain *domain = &grid->domain;
  const int count = WAVES_AN_OCTAVE * (int)PetscMin(deck_integer(section, "octaves"), MOST_OCTAVES);
  const double size = deck_number(section, "size"), period = deck_number(section, "period");
  double mean_square = 0;
  Waves waves = {0};
  for (int n = 0; n < count; n++) {
    const int octave = n / WAVES_AN_OCTAVE;
    const double shortening = exp2((n + 0.5) / WAVES_AN_OCTAVE);
    const double amplitude = pow(deck_number(section, "roughness"), octave);
    const uint64_t own = random_key(key, 2 + (uint64_t)n);
    const Vec3 number =
        fit_periods(domain, vec_scale(2 * PI * shortening / size, even_direction(key, n, domain->dimensions)));
    mean_square += amplitude * amplitude / 2;
    if (!on_grid || is_resolved(domain, number))
      LIST_PUSH(waves, (Wave){number, transverse_direction(domain, on_grid, number, 2 * PI * random_uniform(own, 0)),
                              amplitude, 2 * PI * random_uniform(own, 1), 2 * PI * shortening / period});
  }
  for (size_t n = 0; n < waves.count; n++) waves.items[n].amplitude /= sqrt(mean_square);
  if (waves.count < (size_t)count && !domain->stands_in)
    deck_warn(grid->world, section,
              "%d of its %d waves are shorter than two cells, and are left out; give a larger size or fewer octaves",
              count - (int)waves.count, count);
  return waves;
}

Waves waves_read(const Grid *grid, const DeckNode *section, uint64_t key)
{
  return read_waves(grid, section, key, true);
}

Waves waves_read_all(const Grid *grid, const DeckNode *section, uint64_t key)
{
  return read_waves(grid, section, key, false);
}

WaveTable wave_table_create(const Waves *waves, const Grid *grid, Location location)
{
  const Range own = block_range(&grid->block, location);
  WaveTable table = {waves, location, (size_t)PetscMax(PetscMax(own.hi[0], own.hi[1]), own.hi[2]),
                     .factors = memory_new(waves->count, sizeof(double[2]))};
  const size_t size = 3 * waves->count * table.length + 2 * (size_t)REAL_LANES; /* rows are read in whole vectors */
  table.cosines = NEW(Real, size);
  table.sines = NEW(Real, size);
  for (size_t row = 0; row < 3 * waves->count; row++) {
    const int axis = (int)(row % 3);
    const double number = waves->items[row / 3].number.at[axis], *places = grid_coordinates(grid, location, axis);
    for (int i = 0; i < own.hi[axis]; i++) {
      table.cosines[row * table.length + (size_t)i] = (Real)cos(number * places[i]);
      table.sines[row * table.length + (size_t)i] = (Real)sin(number * places[i]);
    }
  }
  return table;
}

void wave_table_destroy(WaveTable *table)
{
  free(table->cosines);
  free(table->sines);
  free(table->factors);
}

void wave_table_set_time(WaveTable *table, double from, double to)
{
  for (size_t n = 0; n < table->waves->count; n++) {
    const Wave *wave = &table->waves->items[n];
    const double half_turn = wave->frequency * (to - from) / 2, phase = wave->phase + wave->frequency * (from + to) / 2;
    const double size = wave->amplitude * (half_turn > 0 ? sin(half_turn) / half_turn : 1) *
                        (table->location == ON_CELLS ? 1 : wave->across.at[table->location]);
    table->factors[n][0] = size * cos(phase);
    table->factors[n][1] = size * sin(phase);
  }
}

/* A wave is the real part of a product with one complex factor for each axis, so a row needs no sine. */
void wave_table_row(const WaveTable *table, int i, int j, int k, int count, Real *restrict values)
{
  const size_t waves = table->waves->count, length = table->length;
  Real real[WAVES_AN_OCTAVE * MOST_OCTAVES], imaginary[WAVES_AN_OCTAVE * MOST_OCTAVES];
  for (size_t n = 0; n < waves; n++) {
    const Real *cosines = table->cosines + 3 * n * length, *sines = table->sines + 3 * n * length;
    const size_t y = length + (size_t)j, z = 2 * length + (size_t)k;
    const double cosine = cosines[y] * cosines[z] - sines[y] * sines[z],
                 sine = sines[y] * cosines[z] + cosines[y] * sines[z];
    real[n] = (Real)(table->factors[n][0] * cosine - table->factors[n][1] * sine);
    imaginary[n] = (Real)(table->factors[n][0] * sine + table->factors[n][1] * cosine);
  }
  for (int at = 0; at < count; at += 2 * REAL_LANES) {
    Reals plus[2] = {reals(0), reals(0)}, minus[2] = {reals(0), reals(0)};
    for (size_t n = 0, from = (size_t)i + (size_t)at; n < waves; n++, from += 3 * length) {
      UNROLLED
      for (size_t half = 0; half < 2; half++) {
        plus[half] += real[n] * reals_load(table->cosines + from + half * REAL_LANES);
        minus[half] += imaginary[n] * reals_load(table->sines + from + half * REAL_LANES);
      }
    }
    for (int half = 0, first = at; half < 2 && first < count; half++, first += REAL_LANES)
      reals_store_first(values + first, plus[half] - minus[half], count - first);
  }
}
