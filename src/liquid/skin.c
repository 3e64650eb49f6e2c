/* The view "surface": hands the particles to surface/. */
#include "liquid/parts.h"
#include "liquid/whitewater.h"

static Drop *list_drops(const Liquid *liquid)
{
  const Particles *particles = liquid->particles;
  const Domain *domain = &liquid->grid->domain;
  const Real *velocity = particles_values(particles, liquid->velocity_array);
  const Real *volume = particles_values(particles, liquid->volume_array);
  const Real *vorticity = particles_values(particles, liquid->vorticity_array);
  Drop *drops = NEW(Drop, particles->count + 1);
  double coordinates[BATCH_SIZE];
  for (size_t n = 0; n < particles->count; n++)
    drops[n] = (Drop){.velocity = {(float)velocity[3 * n], (float)velocity[3 * n + 1], (float)velocity[3 * n + 2]},
                      .volume = (float)(volume[n] * domain_cell_volume(domain)),
                      .vorticity = (float)vorticity[n]};
  for (size_t first = 0; first < particles->count; first += BATCH_SIZE) {
    const size_t count = (size_t)batch_count(first, particles->count);
    for (int axis = 0; axis < 3; axis++) {
      particles_coordinates(particles, axis, first, count, coordinates, 1);
      for (size_t n = 0; n < count; n++) drops[first + n].at[axis] = (float)(coordinates[n] - domain->lower.at[axis]);
    }
  }
  return drops;
}

static void list_ripples(const Whitewater *whitewater, Droplets *droplets)
{
  const Particles *particles = whitewater->particles;
  for (size_t n = 0; n < particles->count; n++)
    if (particles_values(particles, whitewater->kind_array)[n] == KIND_RIPPLE)
      LIST_PUSH(droplets->ripples,
                whitewater_ripple(whitewater->section,
                                  vec_sub(particles_position(particles, n), particles->grid->domain.lower),
                                  particles_values(particles, whitewater->life_array)[n]));
}

PetscErrorCode liquid_fill_surface_view(void *self, View *view)
{
  const Liquid *liquid = self;
  Droplets droplets = {liquid->time, list_drops(liquid), .count = liquid->particles->count};
  if (liquid->whitewater) list_ripples(liquid->whitewater, &droplets);
  return surface_make(liquid->surfacing, &droplets, view);
}
