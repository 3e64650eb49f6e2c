/* A fluid's force and torque on each body, for probes. */
#pragma once

#include "couple/obstacles.h"
#include "gas/gas.h"
#include "liquid/liquid.h"

typedef struct {
  World *world;
  Gas *gas; /* these may be NULL; with both, only the liquid counts */
  Liquid *liquid;
  const Obstacles *obstacles;
} Loads;

/* Whether an expression at or below the node uses a load. */
bool loads_are_used(const DeckNode *node);
/* Adds fx fy fz and tx ty tz (about the centre of mass) to the view "transforms", if any of the probes uses them. */
void loads_publish(Loads *loads, const DeckNode *probes);
