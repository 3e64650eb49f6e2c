/* Breaks a shape into pieces that fill it exactly. Nothing here is collective, and every rank gets the same bits.
 *
 * A fracture is a tree: each layer breaks the pieces of the one before. The whole shape has the numbers from 0 up to
 * FRACTURE_NUMBERS, and each piece shares its range out among its own cells and lumps, in an order that follows space.
 * A final piece is known by the first number of its range. So numbers have gaps, an empty cell needs no mention, and a
 * rank that is dealt a range visits only the branches that meet it. */
#pragma once

#include <stdint.h>

#include "deck/deck.h"
#include "geometry/shape.h"

#define FRACTURE_NUMBERS (INT64_C(1) << 62)

typedef enum { MATERIAL_PLAIN, MATERIAL_BRICK, MATERIAL_MORTAR, MATERIAL_PLASTER } Material;

typedef struct {
  int64_t number;
  int64_t cluster; /* the cell of the first layer that it comes from, unless the deck asks for `clusters` */
  Material material;
  Vec3 origin;    /* of its shape, in the frame of the whole; the axes are the same */
  Shape *shape;   /* for shape_free */
  double excess;  /* the share of its volume that its convex parts add, if that is more than the deck allows; or 0 */
  double blocked; /* the width of the widest bore or slot that they fill, or 0 */
} Piece;

typedef LIST(Piece) Pieces;

/* One copy of a body, before it is broken. */
typedef struct {
  const Shape *shape;
  Pose pose;       /* at the start */
  double copy[3];  /* i, j and k */
  uint64_t random; /* a key of core/random.h, from the deck's seed and the copy's identity */
} Whole;

/* What a rank needs to make any piece: the shape's faces, the deck's layers and the seeds of the first. */
typedef struct Fracture Fracture;

/* The keys of a body's `fracture` section. */
extern const Key fracture_keys[];

/* Raises ERROR_INPUT. The section must outlive the plan; the shape need not. The plan must be freed even on failure. */
PetscErrorCode fracture_plan(const DeckNode *section, const Whole *whole, Fracture **plan);
void fracture_free(Fracture *plan);

/* About how many pieces there will be, for dealing them out and for refusing too many. */
double fracture_estimate(const Fracture *plan);

/* Appends the pieces whose numbers lie in [from, to), in order. Equal ranges hold about equally many. May raise
 * ERROR_INPUT for some ranges and not for others. */
PetscErrorCode fracture_make(const Fracture *plan, int64_t from, int64_t to, Pieces *pieces);

/* Where the given one of `parts` equal ranges starts; for part == parts, where the last ends. */
static inline int64_t fracture_range_start(int64_t part, int64_t parts)
{
  return part == parts ? FRACTURE_NUMBERS : FRACTURE_NUMBERS / parts * part;
}
