/* FLIP for a gas (Ghourab's thesis, section 3.3.3, after Zhu and Bridson, SIGGRAPH 2005). Particles carry the velocity
 * and the scalars; the grid does everything but advection. They fill the domain, unless the gas is sparse (sparse.h).
 */
#pragma once

#include "gas/gas.h"
#include "particles/transfer.h"

/* One number that particles carry: a component of the velocity, or a scalar that varies. */
typedef struct {
  Real **field; /* the gas's, which advection swaps */
  Location location;
  int array, component, components;
  const Scalar *scalar; /* NULL for the velocity */
  Real *saved;          /* the field as the particles gave it */
  Deposit *deposits;
  double least, most; /* for a scalar that diffuses */
  double most_shown;  /* the largest integral of a scalar's departure that a sparse gas has published */
} Carried;

struct Flip {
  Particles *particles;
  const DeckNode *section;
  int velocity_array;
  int gradient_array[3]; /* of each component; 0 unless the transfers are affine */
  int per_cell;
  Kernel kernel;
  Real scale;              /* a particle's width in cells, as it deposits; 1 is the kernel's own */
  LIST(Carried) carried;   /* the velocity's components come first */
  uint8_t *depth, *wanted; /* on cells; NULL unless the gas is sparse */
  bool *row_is_reached;    /* likewise: whether transfers touch a row. The others' pages of memory are never used */
};

/* On a rank. */
#define FLIP_MOST_PARTICLES 1e9

/* A carried quantity's value on particle n; the next particle's is `components` further. */
static inline Real *carried_at(const Flip *flip, const Carried *carried, size_t n)
{
  return particles_values(flip->particles, carried->array) + n * (size_t)carried->components + carried->component;
}

/* Its gradient on particle n, three numbers; NULL if it has none. */
static inline Real *gradient_at(const Flip *flip, const Carried *carried, size_t n)
{
  const int array = carried->scalar ? 0 : flip->gradient_array[carried->component];
  return array ? particles_values(flip->particles, array) + 3 * n : NULL;
}

static inline bool flip_is_gradient(const Flip *flip, int array)
{
  return array &&
         (array == flip->gradient_array[0] || array == flip->gradient_array[1] || array == flip->gradient_array[2]);
}

/* The ghost layers that transfers of the velocity touch. Those of scalars touch one. */
static inline int flip_reach(const Flip *flip)
{
  return flip->kernel == KERNEL_QUADRATIC || flip->scale != 1 ? 2 : 1;
}

PetscErrorCode flip_create(Gas *gas);
void flip_destroy(Flip *flip);

/* Decides what particles carry, once it is known which scalars vary. */
void flip_list_carried(Gas *gas);
/* Collective. Does that, and seeds particles in the initial state. */
PetscErrorCode flip_start(Gas *gas);
/* Fills the own cells that are neither in the range nor bare with particles, which take the grid's values. */
void flip_seed_around(Gas *gas, Range filled);
/* Collective. Lets particles in at the faces and moves them all, in `splits` equal parts of the step. */
PetscErrorCode flip_move(Gas *gas, const Step *step, int splits);

/* Collective. Fills the ghosts that transfers read. */
PetscErrorCode flip_fill_ghosts(const Gas *gas);

/* Stages. */
PetscErrorCode flip_separate(void *gas, const Step *step);
PetscErrorCode flip_resample(void *gas, const Step *step);
PetscErrorCode flip_to_grid(void *gas, const Step *step);
PetscErrorCode flip_to_particles(void *gas, const Step *step);

Real *flip_carriers(const Gas *gas, int scalar, ptrdiff_t cell, size_t *count);
