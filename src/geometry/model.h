/* What a deck's `mesh` names, in the file's own units, ready to be scaled into shapes. Private to geometry/. */
#pragma once

#include "geometry/decompose.h"
#include "geometry/mould.h"

typedef struct {
  Surface surface; /* the solid's triangles, then the sheets'; empty if one hull is all of it */
  size_t solid_count;
  double sheet_thickness;
  Decomposition parts; /* for USE_SOLID, and of a convex mesh for USE_BROKEN */
} Model;

/* The model must be cleared even when this fails. */
PetscErrorCode model_read(World *world, const DeckNode *section, ShapeUse use, Model *model);
/* A negative scale mirrors it. */
Shape *model_scaled(const Model *model, Vec3 scale);
void model_clear(Model *model);
