/* The plan, and the tree of pieces that it stands for. Private to fracture/.
 * Geometry is held in the shape's axes, about the middle of its bounds. */
#pragma once

#include "deck/deck.h"
#include "fracture/carve.h"
#include "fracture/fracture.h"
#include "fracture/voronoi.h"
#include "geometry/decompose.h"

#define CLEARANCE 1e6 /* tolerances between a piece and the walls of its room */

/* In the order of their keys. */
typedef enum { METHOD_PIECES, METHOD_SIZE, METHOD_SEEDS, METHOD_LATTICE, METHOD_CUTS, METHOD_BRICKS } Method;

typedef struct {
  const DeckNode *node;
  Method method;
} Layer;

/* What a piece's random key is used for. */
enum { FOR_EXPRESSIONS, FOR_SHARE, FOR_SEEDS, FOR_WARP, FOR_CUT, FOR_CHILDREN, FOR_ROUGHNESS, FOR_CLUSTERS };

typedef struct {
  int64_t first, count;
} Range;

/* A piece on its way through the layers. */
typedef struct Branch {
  const Solid *solid;
  Range range;
  uint64_t random;
  int64_t cluster;
  Material material;

  /* How it was cut, so that its rough surface can be cut alike. */
  Bounds room;                 /* holds its solid, also in the space that roughness warps */
  const struct Branch *parent; /* NULL for the whole shape and for a brick: their own faces stay smooth */
  const Region *region;        /* which took it from its parent */
  const Solids *lumps;         /* all that the region took, with its own solid among them */
} Branch;

struct Fracture {
  const DeckNode *section;
  LIST(Layer) layers;
  Solid solid;
  Branch root;
  Vec3 middle; /* in the shape's own frame */
  Pose frame;  /* takes our points to where the deck's positions are given */
  double copy[3], tolerance, estimate;
  Warp roughness;
  Fit fit;             /* of a concave piece's convex parts */
  Voronoi first_cells; /* of the first layer, if it has seeds */
  Points cluster_seeds;
};

/* plan.c */
bool layer_breaks(const Layer *layer, Material material);
/* Evaluates a key that may use i j k. */
PetscErrorCode plan_evaluate(const Fracture *plan, const DeckNode *node, const char *path, double *values);
/* The same for a key that may also use the centre, volume and random number of the piece that is being broken. */
PetscErrorCode plan_evaluate_for(const Fracture *plan, const Branch *piece, const DeckNode *node, double *value);
/* The room of a piece that has no parent. */
Bounds plan_room_for(const Fracture *plan, const Solid *solid);
/* From a `warp` or `roughness` section, which may be NULL. */
Warp plan_warp(const DeckNode *section, uint64_t random);
/* Refuses a warp that would give a piece in that box more than about `most` facets. */
PetscErrorCode plan_check_fineness(const DeckNode *section, Bounds box, double most);

/* seeds.c */
/* How many seeds a layer of cells puts into a piece that has this volume and these bounds. */
double seeds_by_size(double size, double volume, Bounds bounds);
/* Up to `count` random points in the piece, as dense as the section's `density` and `impact` ask; it may be NULL. */
PetscErrorCode seeds_scatter(const Fracture *plan, const DeckNode *section, const Branch *piece, size_t count,
                             uint64_t random, Points *seeds);
Warp seeds_warp(const Layer *layer, const Branch *piece);
/* The layer's cells for the piece, in the space of its warp. There may be none. */
PetscErrorCode seeds_make_cells(const Fracture *plan, const Layer *layer, const Branch *piece, Voronoi *cells);

/* rough.c */
/* The piece's rough surface; empty if it has none. */
Polyhedron rough_surface(const Fracture *plan, Knife *knife, const Branch *piece);

/* piece.c */
/* False if the solid is too flat to collide. */
bool piece_make(const Fracture *plan, Knife *knife, const Branch *branch, Piece *piece);
