/* Takes a chip through a step among bodies and walls. */
#pragma once

#include "debris/chip.h"
#include "debris/flight.h"
#include "debris/scene.h"

typedef struct {
  const Scene *scene;
  double dt, restitution, friction;
  double reach; /* how far from a chip's start the scene is complete */
} Surroundings;

void chip_advance(Chip *chip, Drive drive, const Surroundings *surroundings);
