/* Shapes from a deck. A mould does once what all copies of a body share: it reads a mesh's file, mends it and cuts it
 * into convex parts. Nothing here is collective; all of it raises ERROR_INPUT. */
#pragma once

#include "deck/deck.h"
#include "geometry/shape.h"

/* The keys of a `shape` section. */
extern const Key shape_keys[];

/* What a mesh becomes. Other shapes are the same for every use. */
typedef enum {
  USE_OBSTACLE, /* static or prescribed: a SHAPE_MESH, which may have sheets */
  USE_REGION,   /* a source: a SHAPE_MESH, closed where it can be */
  USE_SOLID,    /* dynamic: a SHAPE_HULL or SHAPE_COMPOUND */
  USE_BROKEN    /* to be fractured: a SHAPE_HULL, or a closed SHAPE_MESH */
} ShapeUse;

typedef struct Mould Mould;

/* The mould must be freed even when this fails. */
PetscErrorCode mould_read(World *world, const DeckNode *section, ShapeUse use, Mould **mould);
/* `bindings` give i, j and k. */
PetscErrorCode mould_cast(const Mould *mould, const Binding *bindings, int binding_count, Shape **shape);
void mould_free(Mould *mould);

/* All three, for a shape without copies. */
PetscErrorCode shape_read(World *world, const DeckNode *section, ShapeUse use, Shape **shape);
