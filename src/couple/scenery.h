/* The bodies and walls, as debris and dust see them. */
#pragma once

#include "debris/regions.h"
#include "debris/scene.h"
#include "rigid/rigid.h"

typedef struct {
  Rigid *rigid;
  RigidWalls walls;
  Shape wall_shapes[6];
} Scenery;

/* Which bodies a rank is shown. */
typedef struct {
  Audience audience;
  const Regions *regions;
  double margin; /* round the rank's region */
  bool swept;    /* whether they come with their paths through the latest step */
} Viewing;

void scenery_init(Scenery *scenery, Rigid *rigid, RigidWalls walls);
/* Collective. The scene's shapes are valid until the audience is next shown one, or the bodies take a step. */
PetscErrorCode scenery_show(const Scenery *scenery, Viewing viewing, Scene *scene);
