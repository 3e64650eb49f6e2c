/* Keeps the domain, but for its bare cells, evenly filled with particles: at the start, at faces where gas enters, and
 * in cells that the flow has starved or crowded. */
#include <string.h>

#include "core/random.h"
#include "gas/boundary.h"
#include "gas/sparse.h"
#include "particles/move.h"
#include "particles/seed.h"

/* Enough to break the lattice's symmetry. More would only add noise to the transfers. */
static const double jitter = 0.4;

void flip_list_carried(Gas *gas)
{
  Flip *flip = gas->flip;
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    LIST_PUSH(flip->carried,
              (Carried){&gas->velocity[axis], (Location)axis, flip->velocity_array, axis, .components = 3});
  for (size_t n = 0; n < gas->scalars.count; n++) {
    Scalar *scalar = &gas->scalars.items[n];
    if (!scalar->varies) continue;
    scalar->particle_array = particles_add_array(flip->particles, scalar->name, 1);
    LIST_PUSH(flip->carried,
              (Carried){&scalar->field, ON_CELLS, scalar->particle_array, .components = 1, .scalar = scalar});
  }
  for (size_t n = 0; n < flip->carried.count; n++) {
    flip->carried.items[n].saved = grid_new_field(gas->grid);
    flip->carried.items[n].deposits = memory_new_field(gas->grid->block.size, sizeof(Deposit));
  }
}

/* Gives the particles from `newest` on the grid's values. */
static void take_from_grid(const Gas *gas, size_t newest)
{
  const Flip *flip = gas->flip;
  const size_t count = flip->particles->count;
  Batch batch;
  BatchValues values;
  for (size_t first = newest; first < count; first += BATCH_SIZE) {
    batch_take(&batch, flip->particles, gas->solids, KERNEL_LINEAR, first, batch_count(first, count));
    memset(particles_values(flip->particles, flip->velocity_array) + 3 * first, 0,
           3 * (size_t)batch.count * sizeof(Real));
    for (size_t n = 0; n < flip->carried.count; n++) {
      const Carried *carried = &flip->carried.items[n];
      batch_sample(&batch, *carried->field, carried->location, values, gradient_at(flip, carried, first));
      for (int i = 0; i < batch.count; i++) *carried_at(flip, carried, first + (size_t)i) = values[i];
    }
  }
}

/* Where a particle takes the deck's values: at the nearest point of the domain. Beside a wall it is on its cell's side,
 * wherever it lies, so it takes those of the centre. */
static void find_sampling_coordinates(const Gas *gas, int axis, size_t first, size_t count, double *at)
{
  const Grid *grid = gas->grid;
  particles_coordinates(gas->flip->particles, axis, first, count, at, 1);
  for (size_t n = 0; n < count; n++) {
    const uint32_t cell = gas->flip->particles->cell[first + n];
    at[n] = gas->solids->links[cell] == LINKS_ALL
                ? clamp(at[n], grid->domain.lower.at[axis], grid->domain.upper.at[axis])
                : grid_coordinates(grid, ON_CELLS, axis)[block_coordinate(&grid->block, cell, axis)];
  }
}

/* Gives the particles from `newest` on a deck's number, or `otherwise` without one. */
static PetscErrorCode take_from_deck(const Gas *gas, const Carried *carried, const DeckNode *number, double otherwise,
                                     double time, size_t newest)
{
  const Particles *particles = gas->flip->particles;
  double at[3][BATCH_SIZE], values[BATCH_SIZE];
  const Binding bindings[] = {{"x", 0, at[0]}, {"y", 0, at[1]}, {"z", 0, at[2]}, {"t", time, NULL}};
  PetscFunctionBeginUser;
  for (size_t first = newest; first < particles->count; first += BATCH_SIZE) {
    const size_t count = (size_t)batch_count(first, particles->count);
    for (int axis = 0; axis < 3 && number; axis++) find_sampling_coordinates(gas, axis, first, count, at[axis]);
    if (number) PetscCall(deck_evaluate_many(number, bindings, LENGTH(bindings), count, values));
    for (size_t i = 0; i < count; i++) *carried_at(gas->flip, carried, first + i) = number ? values[i] : otherwise;
  }
  PetscFunctionReturn(0);
}

static bool takes_particles(const Gas *gas, ptrdiff_t cell)
{
  return gas_has_particles_in(gas, cell) && gas->solids->sight[cell];
}

void flip_seed_around(Gas *gas, Range filled)
{
  const Flip *flip = gas->flip;
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  Seeder seeder = seeder_begin(flip->particles, gas->solids, flip->per_cell, jitter);
  const size_t newest = flip->particles->count, empty = block_cell_count(block) - (size_t)range_volume(filled);
  particles_reserve(flip->particles, newest + (flip->depth ? 0 : empty * (size_t)flip->per_cell));
  FOR_EACH_CELL (own, i, j, k)
    if (!range_holds(filled, i, j, k) && takes_particles(gas, block_index(block, i, j, k)))
      seeder_fill(&seeder, i, j, k, flip->per_cell);
  seeder_end(&seeder);
  take_from_grid(gas, newest);
  particles_sort(flip->particles, UINT32_MAX, 0);
}

/* Scalars come from their expressions, so that particles start with more detail than the grid has. */
static PetscErrorCode seed_initial_state(Gas *gas)
{
  const Flip *flip = gas->flip;
  PetscFunctionBeginUser;
  flip_seed_around(gas, (Range){0});
  for (size_t n = 0; n < flip->carried.count; n++) {
    const Scalar *scalar = flip->carried.items[n].scalar;
    if (scalar && !scalar->inherited)
      PetscCall(take_from_deck(gas, &flip->carried.items[n], scalar->initial, scalar->ambient, 0, 0));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode flip_start(Gas *gas)
{
  PetscFunctionBeginUser;
  flip_list_carried(gas);
  PetscCall(boundary_fill_scalars(gas, 1));
  if (gas_is_sparse(gas)) PetscCall(sparse_survey(gas));
  PetscFunctionReturn(error_agree(gas->world->comm, seed_initial_state(gas)));
}

/* Fills the cells just outside a side where the flow is inward. The move then brings in the right share of them, and
 * migration removes the rest. What enters a bare cell is left to the grid. */
static PetscErrorCode seed_outside(Gas *gas, Seeder *seeder, int side, double time)
{
  const Flip *flip = gas->flip;
  const Block *block = &gas->grid->block;
  const DeckNode *face = gas->grid->domain.face_section[side], *velocity = boundary_velocity(gas, side);
  const int axis = side_axis(side);
  const Range outside = block_boundary_layer(block, ON_CELLS, side, 1);
  const size_t newest = flip->particles->count;
  PetscFunctionBeginUser;
  FOR_EACH_CELL (outside, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k) + (side_is_upper(side) ? 0 : block->stride[axis]);
    const Real inward = side_is_upper(side) ? -gas->velocity[axis][at] : gas->velocity[axis][at];
    if (flip->depth && !flip->particles->tally[block_beyond(block, block_index(block, i, j, k), side ^ 1)]) continue;
    if (inward > 0 && gas->solids->open[axis][at] > 0) seeder_fill(seeder, i, j, k, flip->per_cell);
  }
  take_from_grid(gas, newest);
  for (size_t n = 0; n < flip->carried.count; n++) {
    const Carried *carried = &flip->carried.items[n];
    if (carried->scalar)
      PetscCall(
          take_from_deck(gas, carried, deck_find(face, carried->scalar->name), carried->scalar->ambient, time, newest));
    else if (carried->component != axis || gas->grid->domain.face[side] == FACE_INFLOW)
      PetscCall(
          take_from_deck(gas, carried, velocity ? deck_item(velocity, carried->component) : NULL, 0, time, newest));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode admit(Gas *gas, double time)
{
  /* With full jitter every place is as likely, so that even a slow flow brings in its share. */
  Seeder seeder = seeder_begin(gas->flip->particles, gas->solids, gas->flip->per_cell, 1);
  PetscErrorCode code = 0;
  for (int side = 0; side < 6 && !code; side++) {
    if (block_ends_at(&gas->grid->block, side) && domain_passes_gas(&gas->grid->domain, side))
      code = seed_outside(gas, &seeder, side, time);
  }
  seeder_end(&seeder);
  return error_agree(gas->world->comm, code);
}

PetscErrorCode flip_move(Gas *gas, const Step *step, int splits)
{
  const double dt = step->dt / splits;
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_velocity(gas, gas->velocity, GHOST_WIDTH));
  PetscCall(boundary_fill_scalars(gas, 2));
  for (int split = 0; split < splits; split++) {
    if (split) particles_sort(gas->flip->particles, UINT32_MAX, 0);
    PetscCall(admit(gas, step->start + (split + 0.5) * dt));
    particles_move(gas->flip->particles, gas->solids, gas->velocity, dt);
    PetscCall(particles_migrate(gas->flip->particles));
  }
  PetscFunctionReturn(0);
}

/* A cell below half its share is topped up to that, and an empty one filled, from the grid's advected fields. One far
 * above its share loses particles at random, which changes no mean. The two bounds keep the total about steady.
 * Gas comes from bare cells without particles, so the cells next to those are topped up further. */
PetscErrorCode flip_resample(void *self, const Step *step)
{
  Gas *gas = self;
  Particles *particles = gas->flip->particles;
  const Block *block = &gas->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const int per_cell = gas->flip->per_cell, least = (per_cell + 1) / 2, most = 2 * per_cell - least + 1;
  PetscFunctionBeginUser;
  PetscCall(flip_fill_ghosts(gas));
  particles_leave_solids(particles, gas->solids);
  if (gas_is_sparse(gas)) PetscCall(sparse_survey(gas));
  const uint32_t *tally = particles->tally;
  const uint8_t *depth = gas->flip->depth;
  const size_t newest = particles->count;
  Seeder seeder = seeder_begin(particles, gas->solids, per_cell, 1);
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(block, i, j, k);
    const int due = depth && depth[cell] == DEPTH_OF_RIM ? per_cell - per_cell / 8 : least;
    if (tally[cell] >= (uint32_t)due || !takes_particles(gas, cell)) continue;
    /* Counted as if the cell were whole, since the seeder leaves out the share that falls in the solid. */
    const int missing =
        tally[cell] ? due - (int)lesser(tally[cell] / greater(1 - gas->solids->fraction[cell], 1e-9), due) : per_cell;
    seeder_fill(&seeder, i, j, k, missing);
  }
  seeder_end(&seeder);
  take_from_grid(gas, newest);
  particles_sort(particles, (uint32_t)most, random_key(~gas->world->seed, (uint64_t)step->number));
  PetscFunctionReturn(0);
}
