/* Particles: an array for each attribute, owned by the rank that owns their cell, and sorted by cell.
 *
 * A position is kept as a cell and a place in it, so that its digits do not depend on where the cell is, and transfers
 * need no search. Between two sorts the store notes which particles have changed cell: only they can have left the
 * rank. */
#pragma once

#include "grid/grid.h"

/* Every particle has an id, and along each axis of the grid a place from 0 to 1. Other arrays follow. */
enum { PARTICLE_ID, PARTICLE_PLACE };

/* In place of a cell: the next sort drops the particle. This is the outermost ghost, which no particle reaches. */
enum { PARTICLE_GONE = 0 };

/* Particles, by number. */
typedef LIST(uint32_t) Roll;

typedef struct {
  const Grid *grid;
  size_t count, capacity;
  LIST(ViewArray) arrays; /* their data moves whenever particles are added; a vector may run over their end */
  uint32_t *cell;         /* each particle's, as an index into a field */
  uint32_t *tally;        /* how many particles each cell has now */
  uint32_t *first;        /* the last sort gave cell c the particles from first[c] up to first[c + 1] */
  size_t sorted;          /* how many there were then; any others have been added since */
  Roll strays;            /* those of the sorted ones that have changed cell since */
  bool *is_own;           /* by cell */
  int64_t generation;     /* counts the rounds of seeding, which makes ids unique */
  Roll order;             /* the sort's scratch */
} Particles;

Particles *particles_create(const Grid *grid);
void particles_destroy(Particles *particles);

/* Adds an array of Real, before there are particles, and returns its number. */
int particles_add_array(Particles *particles, const char *name, int components);

static inline int64_t *particles_ids(const Particles *particles)
{
  return particles->arrays.items[PARTICLE_ID].data;
}

static inline Real *particles_values(const Particles *particles, int array)
{
  return particles->arrays.items[array].data;
}

/* There are none along z in 2D. */
static inline Real *particles_places(const Particles *particles, int axis)
{
  return particles_values(particles, PARTICLE_PLACE + axis);
}

/* coordinates[n * stride] = that of particle first + n along an axis, in metres. */
void particles_coordinates(const Particles *particles, int axis, size_t first, size_t count, double *coordinates,
                           size_t stride);
Vec3 particles_position(const Particles *particles, size_t n);

/* Makes room for `count` particles in all. */
void particles_reserve(Particles *particles, size_t count);

/* Adds a particle to a cell, and returns its number. There must be room. Its arrays are unset. */
static inline size_t particles_add(Particles *particles, uint32_t cell)
{
  particles->tally[cell]++;
  particles->cell[particles->count] = cell;
  return particles->count++;
}

/* The same, but it makes room, and sets the arrays: to 0, but for the place and the id. */
size_t particles_add_blank(Particles *particles, uint32_t cell, Vec3 place, int64_t id);

static inline void particles_remove(Particles *particles, size_t n)
{
  particles->tally[particles->cell[n]]--;
  particles->tally[particles->cell[n] = PARTICLE_GONE]++;
}

/* Gives a particle another cell, which may be a ghost. It can be done once between two sorts. */
static inline void particles_relocate(Particles *particles, size_t n, uint32_t cell)
{
  particles->tally[particles->cell[n]]--;
  particles->tally[particles->cell[n] = cell]++;
  if (n < particles->sorted) LIST_PUSH(particles->strays, (uint32_t)n);
}

/* The unsorted particles are the strays, and then those that have been added. Some may be gone. */
static inline size_t particles_unsorted_count(const Particles *particles)
{
  return particles->strays.count + particles->count - particles->sorted;
}

static inline uint32_t particles_unsorted(const Particles *particles, size_t m)
{
  const size_t strays = particles->strays.count;
  return m < strays ? particles->strays.items[m] : (uint32_t)(particles->sorted + m - strays);
}

/* Collective. Sends the particles in ghost cells to their owners. Those that left the domain wrap round at a periodic
 * face, stop at a wall, and are removed at any other face. */
PetscErrorCode particles_migrate(Particles *particles);

/* Sorts by cell, and drops those that are gone. Of a cell with more than `most`, that many stay, chosen at random by id
 * and `key`. */
void particles_sort(Particles *particles, uint32_t most, uint64_t key);

/* Gives a view the sorted particles' number, and the array "position". */
void particles_begin_view(const Particles *particles, View *view);
/* Collective. Adds and sorts saved particles, whichever ranks read them. The view has "position", and then the store's
 * arrays in order. One that was not saved is 0, but for the places, which follow from the position. */
PetscErrorCode particles_restore(Particles *particles, const View *saved);
/* The particles as a part of the state, with all their arrays. */
StateView particles_as_state(Particles *particles, const char *name);
