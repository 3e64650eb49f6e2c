/* A fluid's pressure on the solids. */
#pragma once

#include "grid/solids.h"

/* One face's part of a fluid's force on a drawn body. */
typedef void (*LoadVisitor)(void *context, int32_t body, Vec3 point, Vec3 force);

/* Is given the impulses of friction, in place of forces, as the fluid loses them. */
typedef struct {
  LoadVisitor take;
  void *self;
} FrictionTaker;

/* Visits this rank's parts. The pressure needs a ghost layer. `in_steps` takes the solids as the faces whose centres
 * they hold. */
void solids_visit_pressure(const Solids *solids, const Real *pressure, bool in_steps, LoadVisitor visit, void *context);
