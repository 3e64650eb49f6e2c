#include "pressure/teams.h"

/* A block of this many cells is smoothed in about the time of its halo exchanges, so there is no gain in cutting it.
 * Teams merge only a few at a time, since a leader hears its members one by one. */
enum { SMALL_BLOCK = 4096, MOST_DOUBLINGS = 3 };

Teams teams_of_finest(const int cells[3], Layout layout)
{
  return (Teams){layout, {cells[0], cells[1], cells[2]}, {1, 1, 1}, {1, 1, 1}};
}

static int count_along(const Teams *teams, int axis)
{
  return PetscMax(teams->layout.parts[axis] / teams->size[axis], 1);
}

int teams_count(const Teams *teams)
{
  return count_along(teams, 0) * count_along(teams, 1) * count_along(teams, 2);
}

/* A team's first cell. A coarse cell belongs to the team of its first child. */
static int first_cell(const Teams *teams, int axis, int team)
{
  const int cells = teams->cells[axis];
  const int finest =
      team < count_along(teams, axis) ? layout_first(&teams->layout, axis, cells, team * teams->size[axis]) : cells;
  return (int)(((int64_t)finest + teams->width[axis] - 1) / teams->width[axis]);
}

static double mean_extent(const Teams *teams, int axis)
{
  return (double)first_cell(teams, axis, count_along(teams, axis)) / count_along(teams, axis);
}

static bool may_lack_cells(const Teams *teams, int axis)
{
  int thinnest, widest;
  layout_widths(&teams->layout, axis, teams->cells[axis], &thinnest, &widest);
  return count_along(teams, axis) > 1 && (int64_t)thinnest * teams->size[axis] < teams->width[axis];
}

/* Doubles the teams along the axis where they are thinnest, unless their blocks would not be small. */
static bool merge_if_small(Teams *teams)
{
  int thinnest = -1;
  for (int axis = 0; axis < 3; axis++)
    if (count_along(teams, axis) > 1 && (thinnest < 0 || mean_extent(teams, axis) < mean_extent(teams, thinnest)))
      thinnest = axis;
  if (thinnest < 0) return false;
  Teams merged = *teams;
  merged.size[thinnest] *= 2;
  if (mean_extent(&merged, 0) * mean_extent(&merged, 1) * mean_extent(&merged, 2) > SMALL_BLOCK) return false;
  *teams = merged;
  return true;
}

Teams teams_coarsen(Teams fine, const int halved[3])
{
  Teams teams = fine;
  int doublings = 0;
  for (int axis = 0; axis < 3; axis++) {
    teams.width[axis] <<= halved[axis];
    for (; may_lack_cells(&teams, axis); doublings++) teams.size[axis] *= 2;
  }
  while (doublings < MOST_DOUBLINGS && merge_if_small(&teams)) doublings++;
  return teams;
}

static void find_team(const Teams *teams, int rank, int team[3])
{
  for (int axis = 0; axis < 3; rank /= teams->layout.parts[axis++])
    team[axis] = PetscMin(rank % teams->layout.parts[axis] / teams->size[axis], count_along(teams, axis) - 1);
}

static int leader_of(const Teams *teams, const int team[3])
{
  int rank = 0;
  for (int axis = 2; axis >= 0; axis--) rank = rank * teams->layout.parts[axis] + team[axis] * teams->size[axis];
  return rank;
}

int teams_leader(const Teams *teams, int rank)
{
  int team[3];
  find_team(teams, rank, team);
  return leader_of(teams, team);
}

Block teams_block(const Teams *teams, const Block *finest, int rank)
{
  Block block = *finest;
  int team[3];
  find_team(teams, rank, team);
  block.rank = leader_of(teams, team);
  for (int axis = 0; axis < 3; axis++) {
    block.cells[axis] = first_cell(teams, axis, count_along(teams, axis));
    block.start[axis] = first_cell(teams, axis, team[axis]);
    block.n[axis] = first_cell(teams, axis, team[axis] + 1) - block.start[axis];
  }
  for (int side = 0; side < 2 * block.dimensions; side++) {
    const int axis = side_axis(side), count = count_along(teams, axis);
    int beyond[3] = {team[0], team[1], team[2]};
    beyond[axis] += side_is_upper(side) ? 1 : -1;
    const bool exists = block.periodic[axis] || (beyond[axis] >= 0 && beyond[axis] < count);
    beyond[axis] = (beyond[axis] + count) % count;
    block.neighbour[side] = exists ? leader_of(teams, beyond) : MPI_PROC_NULL;
  }
  return block;
}

Ranks teams_members(const Teams *teams, const Teams *finer, int leader)
{
  Ranks members = {0};
  Range within;
  int team[3];
  find_team(teams, leader, team);
  for (int axis = 0; axis < 3; axis++) {
    const int each = teams->size[axis] / finer->size[axis];
    within.lo[axis] = team[axis] * each;
    within.hi[axis] = team[axis] + 1 < count_along(teams, axis) ? within.lo[axis] + each : count_along(finer, axis);
  }
  FOR_EACH_CELL (within, i, j, k) LIST_PUSH(members, leader_of(finer, (int[]){i, j, k}));
  return members;
}
