/* Sparse FLIP (Ghourab's thesis, section 4.4): particles live only in the cells that hold something, and in a few
 * layers round those. The other cells are bare. There the grid carries the flow, and whatever is too faint to count, as
 * it does for an Eulerian gas; so nothing is lost when particles go. */
#pragma once

#include "gas/flip.h"

/* A cell's depth is 0 if it is bare, and this in the outermost layer that is not. */
enum { DEPTH_OF_RIM = 1 };

static inline bool gas_is_sparse(const Gas *gas)
{
  return gas->flip && gas->flip->depth;
}

/* Whether particles keep an own cell's scalars. It is valid from flip_resample on. */
static inline bool gas_has_particles_in(const Gas *gas, ptrdiff_t cell)
{
  return gas->flip && (!gas->flip->depth || gas->flip->depth[cell]);
}

/* Whether a deck's `gas` is. */
bool section_is_sparse(const DeckNode *gas_section);

/* Asks for particles in an own cell, which is about to be given something. It holds for the next sparse_survey. */
static inline void sparse_claim(const Gas *gas, ptrdiff_t cell)
{
  gas->flip->wanted[cell] = 1;
}

/* Collective. Finds the cells' depths, and removes the particles of bare ones. The scalars need a ghost layer. */
PetscErrorCode sparse_survey(Gas *gas);

/* Collective. Takes the place of deposits_average: a value that has a bare cell on either side stays as it is. */
PetscErrorCode sparse_average(const Gas *gas, const Carried *carried);

/* saved = keep * saved + field, as far as transfers reach. */
void sparse_save(const Gas *gas, const Carried *carried, double keep);

/* Collective. Warns if the particles lack much of a scalar. Call it when they are published. */
PetscErrorCode sparse_warn_of_haze(const Gas *gas);

/* For estimates. The part of gas_bytes that a cell's particles take, and a gas in which no cell is bare. */
double flip_bytes_in_a_cell(const DeckNode *root, int dimensions, bool is_written);
void sparse_fill_domain(Gas *gas);

/* Finds the next run of cells whose scalars the grid keeps, from *first up to `end`, and returns its length, or 0.
 * Those are all cells of an Eulerian gas, and none if particles are everywhere. It is valid from flip_resample on. */
int gas_next_bare_cells(const Gas *gas, ptrdiff_t *first, ptrdiff_t end);
