/* Places new particles in cells. Ids come from the cell's global index and the round of seeding, and jitter from the
 * ids, so the rank count changes nothing. */
#pragma once

#include "grid/solids.h"
#include "particles/particles.h"

typedef struct {
  Particles *particles;
  const Solids *solids;
  int per_cell;
  double jitter; /* the share of its stratum over which a particle may lie */
  int strata;    /* along each axis */
  int *free_strata;
} Seeder;

/* Starts a round, in which each cell may be seeded once. Every rank must start the same rounds. */
Seeder seeder_begin(Particles *particles, const Solids *solids, int per_cell, double jitter);
void seeder_end(Seeder *seeder);

/* Adds up to `count` <= per_cell particles to a cell, each in a stratum of its own, leaving out those that fall in a
 * solid. The cell may be one layer beyond the domain. They have a cell, a place and an id; the rest is unset. */
void seeder_fill(Seeder *seeder, int i, int j, int k, int count);
