/* Hands particles to the ranks that own their cells. */
#include <string.h>

#include "core/exchange.h"
#include "particles/particles.h"

/* Saved particles are taken in a share at a time, so that the messages stay small. */
enum { RESTORING_ROUNDS = 8 };

/* How far from a wall a particle stops, in cells. */
static const Real inset = (Real)1e-5;

/* A message has this, and then the particle's item of each array but the places. */
typedef struct {
  int cell[3]; /* global */
  Real place[3];
} Address;

static bool is_place(const Particles *particles, size_t array)
{
  return array >= PARTICLE_PLACE && (int)array < PARTICLE_PLACE + particles->grid->block.dimensions;
}

static Outbox new_outbox(const Particles *particles)
{
  Outbox outbox = {.record_size = sizeof(Address)};
  for (size_t i = 0; i < particles->arrays.count; i++)
    if (!is_place(particles, i)) outbox.record_size += view_item_size(&particles->arrays.items[i]);
  return outbox;
}

/* Applies the domain's faces. False if the particle has left for good. */
static bool keep_in_domain(const Domain *domain, Address *address)
{
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const int cell = address->cell[axis], cells = domain->cells[axis];
    if (cell >= 0 && cell < cells) continue;
    const FaceType face = domain->face[2 * axis + (cell > 0)];
    if (face == FACE_OPEN || face == FACE_INFLOW) return false;
    if (face == FACE_PERIODIC) {
      address->cell[axis] = (cell % cells + cells) % cells;
    } else {
      address->cell[axis] = cell < 0 ? 0 : cells - 1;
      address->place[axis] = cell < 0 ? inset : 1 - inset;
    }
  }
  return true;
}

/* Sends item n of arrays like the store's. */
static void post(const Particles *particles, Outbox *outbox, Address address, const ViewArray *arrays, size_t n)
{
  if (!keep_in_domain(&particles->grid->domain, &address)) return;
  char *record = memcpy(outbox_add(outbox, grid_owner(particles->grid, address.cell)), &address, sizeof address);
  record += sizeof address;
  for (size_t i = 0; i < particles->arrays.count; i++) {
    const size_t size = view_item_size(&arrays[i]);
    if (is_place(particles, i)) continue;
    arrays[i].data ? memcpy(record, (const char *)arrays[i].data + n * size, size) : memset(record, 0, size);
    record += size;
  }
}

static void receive(Particles *particles, const char *record)
{
  const Block *block = &particles->grid->block;
  Address address;
  memcpy(&address, record, sizeof address);
  record += sizeof address;
  const size_t n = particles_add(particles, (uint32_t)block_index(block, address.cell[0] - block->start[0],
                                                                  address.cell[1] - block->start[1],
                                                                  address.cell[2] - block->start[2]));
  for (size_t i = 0; i < particles->arrays.count; i++) {
    const size_t size = view_item_size(&particles->arrays.items[i]);
    const bool in_address = is_place(particles, i);
    memcpy((char *)particles->arrays.items[i].data + n * size,
           in_address ? (const char *)&address.place[i - PARTICLE_PLACE] : record, size);
    record += in_address ? 0 : size;
  }
}

static PetscErrorCode deliver(Particles *particles, Outbox *outbox)
{
  char *records;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(outbox_deliver(particles->grid->world->comm, outbox, &records, &count));
  particles_reserve(particles, particles->count + count);
  for (size_t n = 0; n < count; n++) receive(particles, records + n * outbox->record_size);
  free(records);
  PetscFunctionReturn(0);
}

PetscErrorCode particles_migrate(Particles *particles)
{
  const Block *block = &particles->grid->block;
  Outbox outbox = new_outbox(particles);
  for (size_t m = 0, count = particles_unsorted_count(particles); m < count; m++) {
    const uint32_t n = particles_unsorted(particles, m), cell = particles->cell[n];
    if (particles->is_own[cell] || cell == PARTICLE_GONE) continue;
    Address address = {0};
    for (int axis = 0; axis < LENGTH(address.cell) && axis < block->dimensions; axis++) {
      address.cell[axis] = block->start[axis] + block_coordinate(block, cell, axis);
      address.place[axis] = particles_places(particles, axis)[n];
    }
    post(particles, &outbox, address, particles->arrays.items, n);
    particles_remove(particles, n);
  }
  return deliver(particles, &outbox);
}

/* The position alone would give the place only to within its rounding. The cell may lie beyond a box that
 * has shrunk. */
static Address saved_address(const Domain *domain, const Vec3 *positions, const ViewArray *places, size_t n)
{
  Address address = {0};
  for (int axis = 0; axis < LENGTH(address.cell) && axis < domain->dimensions; axis++) {
    const double coordinate = (positions[n].at[axis] - domain->lower.at[axis]) / domain->spacing.at[axis];
    const Real *place = places[axis].data;
    const double cell = place ? round(coordinate - place[n]) : floor(coordinate);
    address.cell[axis] = (int)(place ? cell : clamp(cell, 0, domain->cells[axis] - 1));
    address.place[axis] = place ? place[n] : (Real)clamp(coordinate - address.cell[axis], 0, 1);
  }
  return address;
}

PetscErrorCode particles_restore(Particles *particles, const View *saved)
{
  const Vec3 *positions = saved->arrays.items[0].data;
  const ViewArray *arrays = saved->arrays.items + 1;
  Outbox outbox = new_outbox(particles);
  PetscFunctionBeginUser;
  for (size_t share = 1, n = 0; share <= RESTORING_ROUNDS; share++) {
    for (; n < saved->point_count * share / RESTORING_ROUNDS; n++)
      post(particles, &outbox, saved_address(&particles->grid->domain, positions, arrays + PARTICLE_PLACE, n), arrays,
           n);
    PetscCall(deliver(particles, &outbox));
  }
  particles_sort(particles, UINT32_MAX, 0);
  PetscFunctionReturn(0);
}
