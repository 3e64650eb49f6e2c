/* Where the gas's pressure acts on the drawn bodies. */
#pragma once

#include "couple/obstacles.h"
#include "rigid/immersion.h"

/* One body's surface in one cell. The solid parts of the cell's faces add up to it, by the divergence theorem. */
typedef struct {
  ptrdiff_t cell;
  int32_t body; /* as the solids number them */
  /* The load of a unit pressure, about the body's centre. Its product with the body's motion is the volume that the
   * body takes from the cell in a second, negated. */
  Screw area;
  Screw stepped; /* the same on the steps that friction acts on; see gas/loads.c */
} Wetted;

typedef LIST(Wetted) WettedList;

/* Lists this rank's cells. Unless the gas is viscous, `stepped` is the area. */
void wetted_find(const Solids *solids, const Obstacles *obstacles, bool viscous, WettedList *list);
