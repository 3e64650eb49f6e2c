/* The part of a domain that matters, as boxes of cells. The lattice is cut into cubes; a tile is the smallest box that
 * holds what is wanted of one cube. Every rank knows all the boxes, and fills a run of them. Neither the tiles nor
 * their order depend on the ranks. */
#pragma once

#include "core/index.h"
#include "grid/domain.h"

typedef struct {
  int64_t cube; /* counted with x fastest */
  Range cells;
  int64_t cells_before; /* in the earlier tiles */
  int rank;
} Tile;

/* Start from {world, domain, side}. */
typedef struct {
  const World *world;
  const Domain *domain;
  int side; /* of a cube, in cells */
  LIST(Tile) all;
  Index places;      /* in `all`, by cube */
  size_t first, end; /* this rank's */
  int64_t cell_count;
} Tiles;

/* Asks for these cells, which must lie in the domain. */
void tiles_cover(Tiles *tiles, Range cells);
/* Collective. Merges what the ranks have asked for, and deals it out evenly. There is at least one tile. */
PetscErrorCode tiles_share(Tiles *tiles);
void tiles_clear(Tiles *tiles);

typedef LIST(int32_t) TilePlaces;

/* Lists the tiles that have some of the cells, in the place of what `found` held. */
void tiles_find(const Tiles *tiles, Range cells, TilePlaces *found);
/* The box round this rank's tiles. It may be empty. */
Range tiles_own_bounds(const Tiles *tiles);
