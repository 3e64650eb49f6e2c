/* Which ranks hold a level of the multigrid. As the levels shrink, neighbouring ranks form teams, and only a team's
 * first rank, its leader, holds its cells. So a rank's share of a coarse level is bounded, whatever the grid's shape
 * and the rank count. All of this follows from the layout, without messages. */
#pragma once

#include "grid/block.h"
#include "grid/layout.h"

typedef struct {
  Layout layout;
  int cells[3]; /* of the finest level */
  int width[3]; /* of a cell, in finest cells; the last along an axis may be narrower */
  int size[3];  /* of a team, in the layout's parts; the last along an axis also takes those left over */
} Teams;

/* Every rank on its own. */
Teams teams_of_finest(const int cells[3], Layout layout);
/* For the next level, which has half the cells along the axes where `halved` is 1. Teams only ever merge. */
Teams teams_coarsen(Teams fine, const int halved[3]);

int teams_count(const Teams *teams);
int teams_leader(const Teams *teams, int rank);
/* The cells of a rank's team, as its leader holds them. The rest is copied from `finest`; it is not yet padded. */
Block teams_block(const Teams *teams, const Block *finest, int rank);

typedef LIST(int) Ranks;

/* The leaders on the finer level whose teams make up this leader's, itself first. The caller frees the list. */
Ranks teams_members(const Teams *teams, const Teams *finer, int leader);
