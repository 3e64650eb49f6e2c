/* The transfers. With q the grid's value as the particles gave it and q' after the grid's work, a particle takes
 *
 *   q_p <- ratio (q_p + q' - q) + (1 - ratio) q'  =  ratio q_p + (q' - ratio q).
 *
 * If the ratio is the same everywhere, the second form needs one interpolation, not two. */
#include "gas/flip.h"

#include <string.h>

#include "gas/samples.h"
#include "gas/sparse.h"
#include "gas/steps.h"

PetscErrorCode flip_create(Gas *gas)
{
  static const char *const gradient_names[] = {"u_gradient", "v_gradient", "w_gradient"};
  const DeckNode *section = deck_find(gas->section, "flip");
  Flip *flip = gas->flip = NEW(Flip, 1);
  *flip = (Flip){.particles = particles_create(gas->grid),
                 .section = section,
                 .per_cell = (int)deck_integer(section, "per_cell"),
                 .scale = deck_find(section, "particle_scale") ? (Real)deck_number(section, "particle_scale") : 1,
                 .kernel = deck_choice(section, "kernel") == 0 ? KERNEL_LINEAR : KERNEL_QUADRATIC};
  flip->velocity_array = particles_add_array(flip->particles, "velocity", 3);
  for (int axis = 0; axis < LENGTH(gradient_names) && gas->velocity[axis] && deck_flag(section, "affine"); axis++)
    flip->gradient_array[axis] = particles_add_array(flip->particles, gradient_names[axis], 3);
  if (section_is_sparse(gas->section)) {
    flip->depth = NEW(uint8_t, gas->grid->block.size);
    flip->wanted = NEW(uint8_t, gas->grid->block.size);
    flip->row_is_reached = NEW(bool, block_row_count(&gas->grid->block));
    return 0;
  }
  double most = (double)block_cell_count(&gas->grid->block) * flip->per_cell;
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 1, &most));
  DeckCheck(most < FLIP_MOST_PARTICLES, deck_find(section, "per_cell"),
            "a rank would hold %.3g particles, and the limit is 1e9; use more ranks", most);
  return 0;
}

void flip_destroy(Flip *flip)
{
  if (!flip) return;
  for (size_t n = 0; n < flip->carried.count; n++) {
    free(flip->carried.items[n].saved);
    free(flip->carried.items[n].deposits);
  }
  free(flip->carried.items);
  free(flip->depth);
  free(flip->wanted);
  free(flip->row_is_reached);
  particles_destroy(flip->particles);
  free(flip);
}

PetscErrorCode flip_fill_ghosts(const Gas *gas)
{
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_velocity(gas, gas->velocity, flip_reach(gas->flip)));
  PetscFunctionReturn(boundary_fill_scalars(gas, 1));
}

static void take_batch(const Gas *gas, Kernel kernel, Batch *batch, size_t first)
{
  const Flip *flip = gas->flip;
  batch_take(batch, flip->particles, gas->solids, kernel, first, batch_count(first, flip->particles->count));
  for (const Carried *c = flip->carried.items; c < flip->carried.items + flip->carried.count; c++)
    if (c->component == 0) batch_look_ahead(batch, flip->particles, c->array, first);
}

PetscErrorCode flip_to_grid(void *self, const Step *step)
{
  Gas *gas = self;
  const Flip *flip = gas->flip;
  const Carried *carried = flip->carried.items, *end = carried + flip->carried.count;
  Batch batch;
  (void)step;
  PetscFunctionBeginUser;
  for (size_t first = 0; first < flip->particles->count; first += (size_t)batch.count) {
    take_batch(gas, flip->scale == 1 ? flip->kernel : KERNEL_QUADRATIC, &batch, first);
    for (const Carried *c = carried; c < end; c++) {
      const Real *values = carried_at(flip, c, first), *gradients = gradient_at(flip, c, first);
      if (flip->scale == 1)
        batch_deposit(&batch, values, c->components, gradients, c->location, c->deposits);
      else
        batch_deposit_cubes(&batch, flip->scale, values, c->components, gradients, c->location, c->deposits);
    }
  }
  for (const Carried *c = carried; c < end; c++)
    PetscCall(flip->depth ? sparse_average(gas, c)
                          : deposits_average(gas->grid, c->deposits, c->location, flip_reach(flip), *c->field));
  /* A closed face has gas on both sides if its wall is thin, so what one side deposits must not reach the other. */
  solids_impose_velocity(gas->solids, gas->velocity);
  PetscCall(flip_fill_ghosts(gas));
  for (const Carried *c = carried; c < end; c++)
    flip->depth ? sparse_save(gas, c, 0) : field_copy(gas->grid, c->saved, *c->field);
  PetscFunctionReturn(0);
}

/* The share of its own value that a particle keeps in this step. */
typedef struct {
  const DeckNode *number; /* NULL if the share is the same everywhere, and `uniform` */
  double uniform;
  Real shares[BATCH_SIZE];
} Blend;

static PetscErrorCode choose_blend(const Flip *flip, bool for_scalars, const Step *step, Blend *blend)
{
  const DeckNode *number =
      deck_find(flip->section, for_scalars && deck_find(flip->section, "scalar_ratio") ? "scalar_ratio" : "ratio");
  PetscFunctionBeginUser;
  *blend = (Blend){0};
  if (!number) {
    blend->uniform = exp(-step->dt / deck_number(flip->section, "relaxation_time"));
  } else if (expression_input_count(deck_expression(number, "")) > deck_uses(number, "t")) {
    blend->number = number;
  } else {
    PetscCall(deck_evaluate(number, "", &(Binding){"t", step->end, NULL}, 1, &blend->uniform));
    blend->uniform = pow(blend->uniform, step->dt / step->full_dt);
  }
  for (int n = 0; n < BATCH_SIZE; n++) blend->shares[n] = blend->uniform;
  PetscFunctionReturn(0);
}

static PetscErrorCode evaluate_blend(const Samples *samples, const Step *step, Blend *blend)
{
  PetscFunctionBeginUser;
  if (!blend->number) PetscFunctionReturn(0);
  PetscCall(
      deck_evaluate_reals(blend->number, samples->bindings, samples->variables, (size_t)samples->count, blend->shares));
  for (int n = 0; n < samples->count && step->dt != step->full_dt; n++)
    blend->shares[n] = pow(blend->shares[n], step->dt / step->full_dt);
  PetscFunctionReturn(0);
}

static bool interpolates_once(const Flip *flip, const Carried *carried, const Blend *blend)
{
  return !blend->number && !gradient_at(flip, carried, 0);
}

/* What a batch's particles add to the share that they keep of their own values. */
static void find_change(const Flip *flip, const Batch *batch, const Carried *carried, const Blend *blend, size_t first,
                        BatchValues change)
{
  BatchValues before;
  if (interpolates_once(flip, carried, blend)) {
    batch_sample(batch, carried->saved, carried->location, change, NULL);
    return;
  }
  batch_sample(batch, *carried->field, carried->location, change, gradient_at(flip, carried, first));
  if (!blend->number && blend->uniform == 0) return;
  batch_sample(batch, carried->saved, carried->location, before, NULL);
  for (int n = 0; n < batch->count; n++) change[n] -= blend->shares[n] * before[n];
}

static void update_velocity(const Flip *flip, const Batch *batch, const Blend *blend, size_t first)
{
  Real *restrict velocity = particles_values(flip->particles, flip->velocity_array) + 3 * first;
  BatchValues change[3];
  for (int axis = 0; axis < 3; axis++) {
    if (batch->place[axis])
      find_change(flip, batch, &flip->carried.items[axis], blend, first, change[axis]);
    else
      memset(change[axis], 0, sizeof change[axis]);
  }
  for (int n = 0, count = batch->count; n < count; n++)
    for (int axis = 0; axis < 3; axis++)
      velocity[3 * n + axis] = blend->shares[n] * velocity[3 * n + axis] + change[axis][n];
}

static bool diffuses(const Scalar *scalar)
{
  return scalar->diffusivity > 0 || scalar->spreading > 0;
}

static void update_scalar(const Flip *flip, const Batch *batch, const Carried *carried, const Blend *blend,
                          size_t first)
{
  Real *restrict values = carried_at(flip, carried, first);
  const int count = batch->count;
  BatchValues change;
  find_change(flip, batch, carried, blend, first, change);
  for (int n = 0; n < count; n++) values[n] = blend->shares[n] * values[n] + change[n];
  /* What diffuses out of a cell is taken from all its particles, also from those that have none to give. */
  if (diffuses(carried->scalar))
    for (int n = 0; n < count; n++) values[n] = (Real)clamp(values[n], carried->least, carried->most);
}

static PetscErrorCode update_particles(const Gas *gas, const Step *step, Samples *samples, Blend blends[2])
{
  const Flip *flip = gas->flip;
  Batch batch;
  PetscFunctionBeginUser;
  for (size_t first = 0; first < flip->particles->count; first += (size_t)batch.count) {
    take_batch(gas, flip->kernel, &batch, first);
    if (blends[0].number || blends[1].number) samples_take_particles(samples, first, batch.count);
    for (int n = 0; n < 2; n++) PetscCall(evaluate_blend(samples, step, &blends[n]));
    update_velocity(flip, &batch, &blends[0], first);
    for (size_t n = (size_t)gas->world->dimensions; n < flip->carried.count; n++)
      update_scalar(flip, &batch, &flip->carried.items[n], &blends[1], first);
  }
  PetscFunctionReturn(0);
}

/* The range of the grid's values and of the particles'. */
static PetscErrorCode find_range(const Gas *gas, Carried *carried)
{
  const Real *values = carried_at(gas->flip, carried, 0);
  PetscFunctionBeginUser;
  PetscCall(gas_scalar_range(gas, carried->scalar, &carried->least, &carried->most));
  double extremes[2] = {-carried->least, carried->most};
  for (size_t n = 0; n < gas->flip->particles->count; n++) {
    extremes[0] = greater(extremes[0], -values[n]);
    extremes[1] = greater(extremes[1], values[n]);
  }
  PetscCall(grid_reduce(gas->grid, MPI_MAX, 2, extremes));
  carried->least = -extremes[0];
  carried->most = extremes[1];
  PetscFunctionReturn(0);
}

PetscErrorCode flip_to_particles(void *self, const Step *step)
{
  const Gas *gas = self;
  const Flip *flip = gas->flip;
  Blend blends[2]; /* of the velocity, and of the scalars */
  PetscFunctionBeginUser;
  for (int n = 0; n < 2; n++) PetscCall(choose_blend(flip, n, step, &blends[n]));
  PetscCall(flip_fill_ghosts(gas));
  for (size_t n = 0; n < flip->carried.count; n++) {
    Carried *carried = &flip->carried.items[n];
    const Blend *blend = &blends[carried->scalar != NULL];
    if (carried->scalar && diffuses(carried->scalar)) PetscCall(find_range(gas, carried));
    if (!interpolates_once(flip, carried, blend)) continue;
    if (flip->depth)
      sparse_save(gas, carried, -blend->uniform);
    else
      field_combine(gas->grid, carried->saved, -blend->uniform, 1, *carried->field);
  }
  Samples samples = samples_create(gas, flip->section, step->end);
  const PetscErrorCode code = update_particles(gas, step, &samples, blends);
  samples_destroy(&samples);
  PetscFunctionReturn(error_agree(gas->world->comm, code));
}

Real *flip_carriers(const Gas *gas, int scalar, ptrdiff_t cell, size_t *count)
{
  const Particles *particles = gas->flip->particles;
  if (!gas_has_particles_in(gas, cell)) {
    *count = 1;
    return gas->scalars.items[scalar].field + cell;
  }
  *count = particles->first[cell + 1] - particles->first[cell];
  return particles_values(particles, gas->scalars.items[scalar].particle_array) + particles->first[cell];
}
