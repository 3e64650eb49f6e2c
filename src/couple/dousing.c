/* With f the share of a cell that its particles fill,
 *
 *   du/dt = (3/4) drag_coefficient f |U - u| (U - u) / drop_size,    dT/dt = -cooling f (T - ambient).
 *
 * The heat that the gas loses above the boiling point turns liquid to steam. That does not expand the gas, just as
 * cooling does not shrink it. */
#include "couple/dousing.h"

#include "liquid/whitewater.h"

/* Of a sphere, in Newton's regime. */
static const double drag_coefficient = 0.44;
/* A particle with less than this share of its volume boils away at once. */
static const double least_share = 0.01;

static PetscErrorCode add_drag(void *self, int axis, Real *rate, Real *pull)
{
  const Gas *gas = ((const Dousing *)self)->gas;
  const Liquid *liquid = ((const Dousing *)self)->liquid;
  const Block *block = &gas->grid->block;
  const Range faces = block_range(block, (Location)axis);
  const double per_speed = 0.75 * drag_coefficient / deck_number(liquid->section, "in_gas.drop_size");
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    const double share = (liquid->fraction[at] + liquid->fraction[at - block->stride[axis]]) / 2;
    double square = 0;
    if (share == 0 || gas_face_is_flooded(gas, axis, at)) continue;
    for (int other = 0; other < block->dimensions; other++)
      square += pow(liquid->velocity[other][at] - gas->velocity[other][at], 2);
    const Real drag = (Real)(per_speed * share * sqrt(square));
    rate[at] += drag;
    pull[at] += drag * liquid->velocity[axis][at];
  }
  return 0;
}

void dousing_attach(Dousing *dousing)
{
  Gas *gas = dousing->gas;
  Liquid *liquid = dousing->liquid;
  gas->flood = (Flood){liquid->depth, liquid->fraction, liquid->velocity, liquid->inflow};
  liquid->gas_density = gas->density;
  gas->scalars.items[gas_find_scalar(gas, "steam")].varies = gas->scalars.items[GAS_TEMPERATURE].varies;
  if (deck_find(liquid->section, "whitewater.volumes"))
    gas->scalars.items[gas_find_scalar(gas, "mist")].varies =
        gas->scalars.items[gas_find_scalar(gas, "aeration")].varies = true;
  if (liquid->whitewater) liquid->whitewater->wind = gas->velocity;
  LIST_PUSH(gas->brakes, (Brake){add_drag, dousing});
  if (gas->density > FLOOD_MOBILITY * liquid->density)
    deck_warn(gas->world, deck_find(gas->section, "density"),
              "it is over a hundredth of the liquid's, but neither the liquid nor the bodies feel the gas");
}

/* value <- kept value + gain, in a cell. */
static void change_scalar(const Gas *gas, int scalar, ptrdiff_t cell, double kept, double gain)
{
  size_t count = 0;
  Real *values = gas->scalars.items[scalar].varies ? gas_carriers(gas, scalar, cell, &count) : NULL;
  for (size_t n = 0; n < count; n++) values[n] = (Real)(kept * values[n] + gain);
}

/* Returns the mean fall of the temperature above the boiling point. */
static double cool_cell(const Gas *gas, ptrdiff_t cell, double kept, double boiling)
{
  const Scalar *temperature = &gas->scalars.items[GAS_TEMPERATURE];
  size_t count = 0;
  double fall = 0;
  Real *values = temperature->varies ? gas_carriers(gas, GAS_TEMPERATURE, cell, &count) : NULL;
  for (size_t n = 0; n < count; n++) {
    const double excess = values[n] - temperature->ambient;
    fall += greater(excess, boiling) - greater(kept * excess, boiling);
    values[n] = (Real)(temperature->ambient + kept * excess);
  }
  return count ? fall / (double)count : 0;
}

static double volume_in(const Liquid *liquid, ptrdiff_t cell)
{
  const Particles *particles = liquid->particles;
  double volume = 0;
  for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1]; n++)
    volume += particles_values(particles, liquid->volume_array)[n];
  return volume;
}

/* Takes that share of each of the cell's particles, and returns the volume. */
static double boil(const Liquid *liquid, ptrdiff_t cell, double share)
{
  Particles *particles = liquid->particles;
  Real *volumes = particles_values(particles, liquid->volume_array);
  double taken = 0;
  for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1]; n++) {
    const double left = (1 - share) * volumes[n] * liquid->sites.count < least_share ? 0 : (1 - share) * volumes[n];
    taken += volumes[n] - left;
    volumes[n] = (Real)left;
    if (left == 0) particles_remove(particles, n);
  }
  return taken;
}

PetscErrorCode dousing_cool(void *self, const Step *step)
{
  const Gas *gas = ((const Dousing *)self)->gas;
  Liquid *liquid = ((const Dousing *)self)->liquid;
  const DeckNode *section = deck_find(liquid->section, "in_gas");
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const double cooling = deck_number(section, "cooling") * step->dt, boiling = deck_number(section, "boiling");
  const double per_kelvin =
      gas->density * deck_number(section, "heat_capacity") / deck_number(section, "latent_heat") / liquid->density;
  const double swelling = liquid->density / deck_number(section, "steam_density");
  const int steam = gas_find_scalar(gas, "steam");
  double boiled = 0;
  PetscFunctionBeginUser;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(block, i, j, k);
    if (!liquid->particles->tally[cell] && liquid->depth[cell] <= 0) continue;
    const double open = greater(1 - gas->solids->fraction[cell], SOLIDS_LEAST_VOLUME), volume = volume_in(liquid, cell);
    const double fall = cool_cell(gas, cell, exp(-cooling * lesser(volume / open, 1)), boiling);
    const double wanted = per_kelvin * fall * open * (1 - liquid->fraction[cell]);
    const double taken = wanted > 0 ? boil(liquid, cell, lesser(wanted / volume, 1)) : 0;
    boiled += taken;
    change_scalar(gas, steam, cell, 1, taken * swelling / open);
  }
  if (liquid->particles->tally[PARTICLE_GONE]) particles_sort(liquid->particles, UINT32_MAX, 0);
  PetscCall(grid_reduce(gas->grid, MPI_SUM, 1, &boiled));
  liquid->boiled += boiled;
  PetscFunctionReturn(0);
}

/* Mist lasts only outside the liquid, and aeration only inside it. */
PetscErrorCode dousing_aerate(void *self, const Step *step)
{
  const Gas *gas = ((const Dousing *)self)->gas;
  const Liquid *liquid = ((const Dousing *)self)->liquid;
  const Particles *particles = liquid->whitewater->particles;
  const Real *kinds = particles_values(particles, liquid->whitewater->kind_array);
  const DeckNode *section = deck_find(liquid->section, "whitewater.volumes");
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const double fading = deck_number(section, "fading"), kept = exp(-fading * step->dt);
  const double per_cell = (fading > 0 ? (1 - kept) / fading : step->dt) / domain_cell_volume(&gas->grid->domain);
  const double per_drop = per_cell * deck_number(section, "mist"),
               per_bubble = per_cell * deck_number(section, "aeration");
  const int mist = gas_find_scalar(gas, "mist"), aeration = gas_find_scalar(gas, "aeration");
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(block, i, j, k);
    const bool is_wet = liquid->fraction[cell] > (Real)0.5;
    int counts[KIND_COUNT] = {0};
    for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1]; n++) counts[(int)kinds[n]]++;
    change_scalar(gas, mist, cell, is_wet ? 0 : kept, is_wet ? 0 : per_drop * counts[KIND_SPRAY]);
    change_scalar(gas, aeration, cell, is_wet ? kept : 0, is_wet ? per_bubble * counts[KIND_BUBBLE] : 0);
  }
  return 0;
}
