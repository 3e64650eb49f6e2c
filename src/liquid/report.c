/* The liquid's views, and its columns of diagnostics.csv. */
#include <string.h>

#include "liquid/parts.h"

/* A gas has the liquid's velocity there already, but not its pressure. */
static void join_gas(const Liquid *liquid, View *view)
{
  const size_t size = liquid->grid->block.size;
  for (ViewArray *array = view->arrays.items; array < view->arrays.items + view->arrays.count; array++) {
    if (strcmp(array->name, "pressure") != 0) continue;
    const Real *in_gas = array->data;
    Real *joined = array->data = view_scratch(view, size + FIELD_SPARE_ITEMS, sizeof(Real));
    for (size_t at = 0; at < size; at++)
      joined[at] = liquid->fraction[at] > (Real)0.5 ? liquid->pressure[at] : in_gas[at];
  }
}

static PetscErrorCode fill_grid_view(void *self, View *view)
{
  const Liquid *liquid = self;
  const int width = view->purpose == VIEW_FOR_GRADIENTS ? 2 : 1;
  PetscFunctionBeginUser;
  view->grid = grid_view(liquid->grid);
  PetscCall(liquid_fill_pressure_ghosts(liquid, liquid->pressure, width));
  PetscCall(ghosts_fill(liquid->grid, liquid->fraction, ON_CELLS, &(Ghosts){0}, width));
  if (liquid->gas_density > 0) {
    join_gas(liquid, view);
  } else {
    PetscCall(liquid_fill_ghosts(liquid, liquid->velocity, width));
    PetscCall(grid_publish_velocity(liquid->grid, liquid->velocity, view));
    view_add(view, (ViewArray){"pressure", "p", ON_CELLS, VALUE_REAL, 1, liquid->pressure});
    view_add(view, (ViewArray){"solid", "solid", ON_CELLS, VALUE_REAL, 1, liquid->solids->fraction});
  }
  view_add(view, (ViewArray){"liquid", "liquid", ON_CELLS, VALUE_REAL, 1, liquid->fraction});
  PetscFunctionReturn(0);
}

static PetscErrorCode fill_particle_view(void *self, View *view)
{
  const Liquid *liquid = self;
  const Particles *particles = liquid->particles;
  const double cell_volume = domain_cell_volume(&liquid->grid->domain);
  Real *volumes = view_scratch(view, particles->count + 1, sizeof(Real));
  for (size_t n = 0; n < particles->count; n++)
    volumes[n] = (Real)cell_volume * particles_values(particles, liquid->volume_array)[n];
  particles_begin_view(particles, view);
  view_add(view, particles->arrays.items[PARTICLE_ID]);
  view_add(view, particles->arrays.items[liquid->velocity_array]);
  view_add(view, (ViewArray){"volume", NULL, ON_POINTS, VALUE_REAL, 1, volumes});
  if (liquid->vorticity_array) view_add(view, particles->arrays.items[liquid->vorticity_array]);
  return 0;
}

/* A gas may have the column already. Then it gets the sum, or else the larger. */
static void share_column(Columns *columns, const char *name, double value, bool is_sum)
{
  for (Column *column = columns->items; column < columns->items + columns->count; column++) {
    if (strcmp(column->name, name) != 0) continue;
    column->value = is_sum ? column->value + value : greater(column->value, value);
    return;
  }
  LIST_PUSH(*columns, (Column){name, value});
}

enum { SUM_VOLUME, SUM_ENERGY, SUM_PARTICLES, SUM_CARRIED, SUM_COUNT };

/* Both are in cells. */
static void warn_of_crowding(const Liquid *liquid, double seen, double carried)
{
  if (fabs(seen - carried) > 0.04 * carried + 8 && !liquid->grid->domain.stands_in)
    world_warn(liquid->world,
               "liquid_volume is over 4%% off the volume that the particles carry. If a sealed space is being filled "
               "or squeezed, give it an opening; otherwise use finer cells, or more particles a cell");
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  const Liquid *liquid = self;
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  const double volume = domain_cell_volume(&liquid->grid->domain);
  double sums[SUM_COUNT] = {[SUM_PARTICLES] = (double)liquid->particles->count}, peak = 0;
  PetscFunctionBeginUser;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    if (liquid->fraction[at] == 0) continue;
    const double share = liquid->fraction[at] * (1 - liquid->solids->fraction[at]);
    double square = 0;
    for (int axis = 0; axis < block->dimensions; axis++) {
      const double lower = liquid->velocity[axis][at], upper = liquid->velocity[axis][at + block->stride[axis]];
      sums[SUM_ENERGY] += share * (lower * lower + upper * upper) / 4;
      square += (lower + upper) * (lower + upper) / 4;
    }
    sums[SUM_VOLUME] += share;
    if (liquid->particles->tally[at]) peak = greater(peak, square);
  }
  const Real *volumes = particles_values(liquid->particles, liquid->volume_array);
  double carried = 0;
#pragma omp simd reduction(+ : carried)
  for (size_t n = 0; n < liquid->particles->count; n++) carried += volumes[n];
  sums[SUM_CARRIED] = carried;
  PetscCall(grid_reduce(liquid->grid, MPI_SUM, SUM_COUNT, sums));
  warn_of_crowding(liquid, sums[SUM_VOLUME], sums[SUM_CARRIED]);
  PetscCall(grid_reduce(liquid->grid, MPI_MAX, 1, &peak));
  RunCheck(isfinite(sums[SUM_ENERGY]), "the liquid's velocity is not finite; check gravity and the bodies' motion");
  share_column(columns, "kinetic_energy", (liquid->density - liquid->gas_density) * sums[SUM_ENERGY] * volume, true);
  share_column(columns, "max_speed", sqrt(peak), false);
  share_column(columns, "divergence", liquid->solve.residual * step->dt, false);
  share_column(columns, "pressure_iterations", liquid->solve.iterations, false);
  share_column(columns, "particles", sums[SUM_PARTICLES], true);
  LIST_PUSH(*columns, (Column){"liquid_volume", sums[SUM_VOLUME] * volume});
  if (liquid->taps) LIST_PUSH(*columns, (Column){"liquid_emitted", liquid->emitted * volume});
  if (liquid->taps) LIST_PUSH(*columns, (Column){"liquid_drained", liquid->drained * volume});
  if (liquid->gas_density > 0) LIST_PUSH(*columns, (Column){"liquid_boiled", liquid->boiled * volume});
  PetscFunctionReturn(0);
}

const char *liquid_particle_view(const DeckNode *section)
{
  const DeckNode *method = deck_find(deck_parent(section), "gas.method");
  return method && !strcmp(deck_text(method, ""), "flip") ? "liquid_particles" : "particles";
}

void liquid_register(Liquid *liquid)
{
  World *world = liquid->world;
  LIST_PUSH(world->publishers, (Publisher){"grid", VIEW_GRID, fill_grid_view, liquid});
  LIST_PUSH(world->publishers,
            (Publisher){liquid_particle_view(liquid->section), VIEW_POINTS, fill_particle_view, liquid});
  if (liquid->surfacing)
    LIST_PUSH(world->publishers, (Publisher){"surface", VIEW_MESH, liquid_fill_surface_view, liquid});
  LIST_PUSH(world->gauges, (Gauge){measure, liquid});
}
