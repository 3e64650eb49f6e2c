/* Waves on deep water, with the spectrum of Pierson and Moskowitz (J. Geophys. Res. 69, 1964): the share of the energy
 * below a frequency w is exp(-1.25 (peak / w)^4). With m the ocean's share of a place, the level set becomes
 *
 *   (1 - m) phi + m (the height above the waves). */
#include "core/random.h"
#include "surface/parts.h"

enum { WAVES = 96 };
/* The frequencies, in peaks. */
static const double lowest_frequency = 0.6, highest_frequency = 6;

const Key ocean_keys[] = {
    {"level", KEY_NUMBER, NULL, "m", "of the still sea, along the last axis", .required = true},
    {"height", KEY_NUMBER, "0", "m", "the significant height of the waves: four standard deviations",
     .range = "[0, inf)"},
    {"period", KEY_NUMBER, "1", "s", "at the spectrum's peak", .range = "(0, inf)"},
    {"direction", KEY_NUMBER, "0", "degrees", .help = "in which they travel, from x toward y"},
    {"spread", KEY_NUMBER, "30", "degrees", "the standard deviation of that", .range = "[0, 180]"},
    {"extent", KEY_NUMBER, NULL, "m", "how far it reaches beyond the domain; half the domain's length if absent",
     .range = "[0, inf)"},
    {"margin", KEY_NUMBER, NULL, "m", "the rim of the domain in which the two blend; a fifth of its width if absent",
     .range = "(0, inf)"},
    {"mask", KEY_NUMBER, NULL, NULL, "more of the domain to flatten: 1 is all ocean", .variables = MASK_VARIABLES},
    {0}};

typedef struct {
  double amplitude, frequency, phase, wavenumber;
  Vec3 heading;
} Swell;

struct Ocean {
  double level, height, margin;
  const DeckNode *mask;
  Swell swells[WAVES];
};

static double energy_below(double frequency_in_peaks)
{
  return exp(-1.25 / pow(frequency_in_peaks, 4));
}

/* Waves under four voxels long are left out, and the rest make up their energy. */
static PetscErrorCode choose_swells(Surfacing *surfacing, const DeckNode *section)
{
  const double g = vec_length(surfacing->world->gravity), peak = 2 * PI / deck_number(section, "period");
  const double highest = lesser(highest_frequency, sqrt(g * 2 * PI / (4 * surfacing->voxel.x)) / peak);
  DeckCheck(g > 0, deck_find(section, "height"), "waves need gravity; give 0");
  DeckCheck(highest > 1.2 || surfacing->lattice.stands_in, deck_find(section, "period"),
            "such waves are too short for the voxels; lengthen it, or raise refine");
  const double ratio = pow(greater(highest, 1.2) / lowest_frequency, 1.0 / WAVES);
  const double energy = energy_below(greater(highest, 1.2)) - energy_below(lowest_frequency);
  for (int n = 0; n < WAVES; n++) {
    const uint64_t key = random_key(random_key(surfacing->world->seed, WAVES), (uint64_t)n);
    const double from = lowest_frequency * pow(ratio, n), frequency = peak * from * pow(ratio, random_uniform(key, 0));
    const double deviation = sqrt(-2 * log(1 - random_uniform(key, 1))) * cos(2 * PI * random_uniform(key, 2));
    const double angle = (deck_number(section, "direction") + deviation * deck_number(section, "spread")) * PI / 180;
    surfacing->ocean->swells[n] = (Swell){
        surfacing->ocean->height / 4 * sqrt(2 * (energy_below(from * ratio) - energy_below(from)) / energy), frequency,
        2 * PI * random_uniform(key, 3), frequency * frequency / g,
        surfacing->lattice.dimensions == 3 ? vec(cos(angle), sin(angle), 0) : vec(cos(angle) < 0 ? -1 : 1, 0, 0)};
  }
  return 0;
}

PetscErrorCode ocean_create(Surfacing *surfacing, const DeckNode *section)
{
  Domain *lattice = &surfacing->lattice;
  const int up = lattice->dimensions - 1;
  const Vec3 size = vec_sub(lattice->upper, lattice->lower);
  const double length = greater(size.x, size.at[up - 1]), width = lesser(size.x, size.at[up - 1]);
  const double extent = deck_find(section, "extent") ? deck_number(section, "extent") : length / 2;
  Ocean *ocean = surfacing->ocean = NEW(Ocean, 1);
  int cells[3] = {lattice->cells[0], lattice->cells[1], lattice->cells[2]};
  ocean->level = deck_number(section, "level");
  ocean->height = deck_number(section, "height");
  ocean->margin = deck_find(section, "margin") ? deck_number(section, "margin") : width / 5;
  ocean->mask = deck_find(section, "mask");
  DeckCheck(
      ocean->level - ocean->height > lattice->lower.at[up] && ocean->level + ocean->height < lattice->upper.at[up],
      deck_find(section, "level"), "it must be further from the domain's floor and ceiling than the waves' height");
  DeckCheck(extent <= 100 * length, deck_find(section, "extent"),
            "it is over 100 times the domain's length; give less");
  for (int axis = 0; axis < 2 && axis < up; axis++) {
    const double more = ceil(extent / lattice->spacing.at[axis]);
    cells[axis] += 2 * (int)more;
    lattice->whole.lower.at[axis] = lattice->lower.at[axis] -= more * lattice->spacing.at[axis];
    lattice->whole.upper.at[axis] = lattice->upper.at[axis] += more * lattice->spacing.at[axis];
  }
  domain_set_cells(lattice, cells);
  return ocean->height > 0 ? choose_swells(surfacing, section) : 0;
}

Range ocean_bins(const Surfacing *surfacing)
{
  const Domain *lattice = &surfacing->lattice;
  const int up = lattice->dimensions - 1;
  Range bins = {.hi = {lattice->cells[0], lattice->cells[1], lattice->cells[2]}};
  double highest = surfacing->ocean->level;
  for (int n = 0; n < WAVES; n++) highest += surfacing->ocean->swells[n].amplitude;
  bins.hi[up] = (int)lesser((highest - lattice->lower.at[up]) / lattice->spacing.at[up] + 2, bins.hi[up]);
  return bins;
}

/* In the last bin and a half, where the particles end, it is all ocean. */
static PetscErrorCode find_shares(Workpiece *piece)
{
  const Surfacing *surfacing = piece->surfacing;
  const Domain *lattice = &surfacing->lattice;
  const Block *block = &piece->bins.block;
  const PetscErrorCode code =
      surfacing->ocean->mask ? bins_evaluate(piece, surfacing->ocean->mask, &piece->bins.ocean) : 0;
  if (!piece->bins.ocean) piece->bins.ocean = NEW(float, block->size);
  FOR_EACH_CELL (all_of(block), i, j, k) {
    float *share = &piece->bins.ocean[block_index(block, i, j, k)];
    double kept = 1;
    for (int axis = 0; axis < lattice->dimensions - 1; axis++) {
      const double h = lattice->spacing.at[axis],
                   at = lattice->lower.at[axis] + (block->start[axis] + (axis ? j : i) + 0.5) * h;
      const double inside =
          lesser(at - surfacing->patch.lower.at[axis], surfacing->patch.upper.at[axis] - at) - 1.5 * h;
      const double s = clamp(inside / greater(surfacing->ocean->margin - 1.5 * h, h), 0, 1);
      kept *= s * s * (3 - 2 * s);
    }
    *share = (float)greater(*share, 1 - kept);
  }
  repeat_edges(block, piece->bins.ocean);
  return code;
}

/* For each column of voxels, in voxels. A wave's cosine is made of factors along x and y. */
static double *find_heights(const Workpiece *piece)
{
  const Surfacing *surfacing = piece->surfacing;
  const Block *block = &piece->voxels.block;
  const int up = block->dimensions - 1, count = block->n[0], rows = up == 2 ? block->n[1] : 1;
  const Vec3 lower = surfacing->lattice.lower, h = surfacing->voxel;
  double *heights = NEW(double, (size_t)count *(size_t)(rows + 2)), *cosines = heights + (ptrdiff_t)count * rows,
         *sines = cosines + count;
  for (int n = 0; n < count * rows; n++) heights[n] = (surfacing->ocean->level - lower.at[up]) / h.at[up];
  for (const Swell *swell = surfacing->ocean->swells;
       swell < surfacing->ocean->swells + WAVES && surfacing->ocean->height > 0; swell++) {
    const Vec3 k = vec_scale(swell->wavenumber, swell->heading);
    for (int i = 0; i < count; i++) {
      const double angle = k.x * (lower.x + (block->start[0] + i + 0.5) * h.x);
      cosines[i] = swell->amplitude / h.at[up] * cos(angle);
      sines[i] = swell->amplitude / h.at[up] * sin(angle);
    }
    for (int j = 0; j < rows; j++) {
      const double angle =
          k.y * (lower.y + (block->start[1] + j + 0.5) * h.y) - swell->frequency * piece->time + swell->phase;
      const double c = cos(angle), s = sin(angle);
      for (int i = 0; i < count; i++) heights[j * count + i] += c * cosines[i] - s * sines[i];
    }
  }
  return heights;
}

PetscErrorCode ocean_blend(Workpiece *piece)
{
  const Block *block = &piece->voxels.block;
  const PetscErrorCode code = find_shares(piece);
  const bool is_flat = block->dimensions == 2;
  float *shares = bins_refine(piece, piece->bins.ocean), *values = piece->voxels.values;
  double *heights = find_heights(piece);
  FOR_EACH_CELL (all_of(block), i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    const double above =
        (is_flat ? block->start[1] + j : block->start[2] + k) + 0.5 - heights[is_flat ? i : j * block->n[0] + i];
    values[at] += shares[at] * ((float)above - values[at]);
  }
  free(shares);
  free(heights);
  return code;
}

Vec3 ocean_velocity(const Surfacing *surfacing, Vec3 position, double time)
{
  const Ocean *ocean = surfacing->ocean;
  const int up = surfacing->lattice.dimensions - 1;
  Vec3 velocity = vec(0, 0, 0);
  for (const Swell *swell = ocean->swells; swell < ocean->swells + WAVES && ocean->height > 0; swell++) {
    const double angle = swell->wavenumber * vec_dot(swell->heading, position) - swell->frequency * time + swell->phase;
    const double depth = greater(ocean->level - ocean->height - position.at[up], 0); /* below the troughs */
    const double speed = swell->amplitude * swell->frequency * exp(-swell->wavenumber * depth);
    velocity = vec_add_scaled(velocity, speed * cos(angle), swell->heading);
    velocity.at[up] += speed * sin(angle);
  }
  return velocity;
}
