/* Smooth noise as a sum of travelling waves (Kraichnan, Phys. Fluids 13, 1970). It depends on world position alone,
 * wraps round a periodic domain, is near to Gaussian, and its mean over any time is known exactly.
 *
 * On cells it is a number whose mean square is 1. On faces it is a vector of that mean square, whose waves are
 * transverse: the curl of another such sum, with no divergence on the grid. */
#pragma once

#include "grid/grid.h"

typedef struct {
  Vec3 number, across; /* in radians a metre; and the unit vector along which it swings */
  double amplitude, phase, frequency;
} Wave;

typedef LIST(Wave) Waves;

/* A key for random numbers, which follows from the seed and the name of a deck's entry. */
uint64_t entry_random_key(const World *world, const DeckNode *entry);

/* Reads size, period, octaves and roughness. Waves shorter than two cells are left out, with a warning. */
Waves waves_read(const Grid *grid, const DeckNode *section, uint64_t key);
/* The same for places off the grid, where waves may be of any length and have no divergence at all. */
Waves waves_read_all(const Grid *grid, const DeckNode *section, uint64_t key);

/* The waves at one location of this rank's block. */
typedef struct {
  const Waves *waves;
  Location location;
  size_t length;         /* of a row of the tables */
  Real *cosines, *sines; /* of number * coordinate: a row for each wave and axis */
  double (*factors)[2];  /* the complex number that each wave has from its amplitude and the time */
} WaveTable;

WaveTable wave_table_create(const Waves *waves, const Grid *grid, Location location);
void wave_table_destroy(WaveTable *table);

/* From here on, the table gives the noise's mean over that time. */
void wave_table_set_time(WaveTable *table, double from, double to);
/* `count` values of a row, from (i, j, k) on. `values` needs room for whole vectors. */
void wave_table_row(const WaveTable *table, int i, int j, int k, int count, Real *restrict values);
