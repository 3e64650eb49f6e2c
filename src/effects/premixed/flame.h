/* What the premixed flame's files share. */
#pragma once

#include "effects/premixed/premixed.h"
#include "grid/level_set.h"

/* In cells: the reach of the jump in velocity. */
static const double jump_reach = 1.5;
/* The flame stops at this share of the lean limit. */
static const double leanest = 0.8;

struct Premixed {
  Gas *gas;
  Sources *sources;
  Fire *fire;
  double speed, ratio, lean_limit, ignition, heat, soot;
  LevelSet front;
  Real *advance; /* on cells, in the step in hand: the front's speed through the gas that is there */
  double area, largest_area;
};

/* From 0 to 1. */
static inline double flammability(const Premixed *flame, double fuel)
{
  return clamp((fuel / flame->lean_limit - leanest) / (1 - leanest), 0, 1);
}

/* H: the share of the jump that gas has, and of its fuel that is left. */
static inline double share_ahead(const Premixed *flame, double distance)
{
  const double x = clamp(distance / (jump_reach * flame->front.cell), -1, 1);
  return 0.5 + x * (0.75 - 0.25 * x * x);
}
