/* A random field without divergence, as a sum of transverse waves (Kraichnan, Phys. Fluids 13, 1970). */
#pragma once

#include "deck/deck.h"

enum { TURBULENCE_WAVES = 16 };

typedef struct {
  Vec3 number, amplitude; /* the first in cycles a metre */
  double phase, frequency;
} Wave;

typedef struct {
  Wave waves[TURBULENCE_WAVES];
  double peak; /* bounds its length; 0 if there is none */
} Turbulence;

/* `section` may be NULL. */
Turbulence turbulence_read(const DeckNode *section, uint64_t seed);
/* Adds the field at `count` points, times their weights. */
void turbulence_add(const Turbulence *turbulence, double time, int count, double *const position[3],
                    const double *weight, double *const sum[3]);
