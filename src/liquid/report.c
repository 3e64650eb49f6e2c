/* The liquid's views, and its columns of diagnostics.csv. */
#include "liquid/parts.h"

static PetscErrorCode fill_grid_view(void *self, View *view)
{
  const Liquid *liquid = self;
  const int width = view->purpose == VIEW_FOR_GRADIENTS ? 2 : 1;
  PetscFunctionBeginUser;
  view->grid = grid_view(liquid->grid);
  PetscCall(liquid_fill_ghosts(liquid, liquid->velocity, width));
  PetscCall(liquid_fill_pressure_ghosts(liquid, liquid->pressure, width));
  PetscCall(ghosts_fill(liquid->grid, liquid->fraction, ON_CELLS, &(Ghosts){0}, width));
  PetscCall(grid_publish_velocity(liquid->grid, liquid->velocity, view));
  view_add(view, (ViewArray){"pressure", "p", ON_CELLS, VALUE_REAL, 1, liquid->pressure});
  view_add(view, (ViewArray){"liquid", "liquid", ON_CELLS, VALUE_REAL, 1, liquid->fraction});
  view_add(view, (ViewArray){"solid", "solid", ON_CELLS, VALUE_REAL, 1, liquid->solids->fraction});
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
  return 0;
}

enum { SUM_VOLUME, SUM_ENERGY, SUM_PARTICLES, SUM_COUNT };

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
  PetscCall(grid_reduce(liquid->grid, MPI_SUM, SUM_COUNT, sums));
  PetscCall(grid_reduce(liquid->grid, MPI_MAX, 1, &peak));
  RunCheck(isfinite(sums[SUM_ENERGY]), "the liquid's velocity is not finite; check gravity and the bodies' motion");
  LIST_PUSH(*columns, (Column){"kinetic_energy", liquid->density * sums[SUM_ENERGY] * volume});
  LIST_PUSH(*columns, (Column){"max_speed", sqrt(peak)});
  LIST_PUSH(*columns, (Column){"divergence", liquid->solve.residual * step->dt});
  LIST_PUSH(*columns, (Column){"pressure_iterations", liquid->solve.iterations});
  LIST_PUSH(*columns, (Column){"particles", sums[SUM_PARTICLES]});
  LIST_PUSH(*columns, (Column){"liquid_volume", sums[SUM_VOLUME] * volume});
  PetscFunctionReturn(0);
}

void liquid_register(Liquid *liquid)
{
  World *world = liquid->world;
  LIST_PUSH(world->publishers, (Publisher){"grid", VIEW_GRID, fill_grid_view, liquid});
  LIST_PUSH(world->publishers, (Publisher){"particles", VIEW_POINTS, fill_particle_view, liquid});
  LIST_PUSH(world->gauges, (Gauge){measure, liquid});
}
