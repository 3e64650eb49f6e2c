/* Ranks wait for one another in every stage, so a step takes as long as the most cells on any rank, plus the most
 * particles on any. Cuts that even out the second make the first uneven; often it is enough to cut along other axes.
 *
 * A plan is a layout in one list: its parts along each axis, and then each axis's cuts. All zeros mean the even one. */
#include "sim/balance.h"

#include <string.h>

#include "gas/sparse.h"
#include "sim/heap.h"
#include "sim/regrid.h"

/* Measured on the benchmark's plume, in cell updates. */
static const double cost_of_a_particle = 0.3;
/* A regrid costs a few steps. */
static const double worth_moving = 0.9;
enum { STEPS_BETWEEN_LOOKS = 10 };
/* So many blends are tried, from cuts that share the cells evenly to those that share the particles so. */
enum { LEANS = 5 };

static const Particles *balanced(const Sim *sim)
{
  return sim->liquid ? sim->liquid->particles : sim->gas->flip->particles;
}

static int plan_length(const Sim *sim)
{
  return sim->world.ranks + 8;
}

static PetscErrorCode fill_state(void *self, View *view)
{
  const Sim *sim = self;
  char ranks[16];
  snprintf(ranks, sizeof ranks, "%d", sim->world.ranks); /* so that another count does not find it */
  view_add_shared(view, view_name(view, "layout_on_", ranks), VALUE_INT32, plan_length(sim), sim->layout_plan);
  return 0;
}

void balance_create(Sim *sim)
{
  const DeckNode *root = deck_root(sim->deck);
  if (!section_is_sparse(deck_find(root, "gas")) && !deck_find(root, "liquid")) return;
  if (!deck_find(root, "liquid")) heap_map_large_blocks();
  if (sim->world.ranks == 1) return;
  sim->layout_plan = NEW(int32_t, plan_length(sim));
  LIST_PUSH(sim->world.state, (StateView){"balance", VIEW_POINTS, fill_state, NULL, sim});
}

static Layout layout_of(const int32_t *plan, const Domain *box, int ranks)
{
  Layout layout = {0};
  bool fits = plan && plan[0];
  for (int axis = 0, at = 3; axis < 3 && fits; at += plan[axis++] + 1) {
    layout.parts[axis] = plan[axis];
    layout.cuts[axis] = plan + at;
    fits = plan[at + plan[axis]] == box->cells[axis];
  }
  return fits ? layout : layout_choose(box->cells, ranks);
}

Layout balance_layout(const Sim *sim, const Domain *box)
{
  return layout_of(sim->layout_plan, box, sim->world.ranks);
}

/* This rank's cells that lie in a box, and the box's lower corner, in this rank's indices. */
static Range own_cells_in(const Grid *grid, const Domain *box, int corner[3])
{
  const Range whole = grid_to_local(grid, domain_range(box));
  memcpy(corner, whole.lo, sizeof whole.lo);
  return range_meet(whole, block_range(&grid->block, ON_CELLS));
}

/* Collective. How many particles lie below each layer across an axis, the box's far face too. The caller frees it. */
static PetscErrorCode count_by_layer(const Particles *particles, const Domain *box, int axis, double **before)
{
  int corner[3];
  const Range own = own_cells_in(particles->grid, box, corner);
  double *counts = *before = NEW(double, box->cells[axis] + 1);
  PetscFunctionBeginUser;
  FOR_EACH_CELL (own, i, j, k)
    counts[1 + (int[]){i, j, k}[axis] - corner[axis]] +=
        particles->tally[block_index(&particles->grid->block, i, j, k)];
  PetscCall(grid_reduce(particles->grid, MPI_SUM, box->cells[axis] + 1, counts));
  for (int layer = 0; layer < box->cells[axis]; layer++) counts[layer + 1] += counts[layer];
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode find_cost(const Particles *particles, const Domain *box, const Layout *layout, double *cost)
{
  int corner[3], thinnest, widest[3];
  const Range own = own_cells_in(particles->grid, box, corner);
  double *held = NEW(double, layout_ranks(*layout)), most = 0;
  FOR_EACH_CELL (own, i, j, k) {
    const uint32_t count = particles->tally[block_index(&particles->grid->block, i, j, k)];
    if (count) held[layout_owner(layout, box->cells, (int[]){i - corner[0], j - corner[1], k - corner[2]})] += count;
  }
  const PetscErrorCode code = grid_reduce(particles->grid, MPI_SUM, layout_ranks(*layout), held);
  for (int rank = 0; rank < layout_ranks(*layout); rank++) most = greater(most, held[rank]);
  free(held);
  for (int axis = 0; axis < 3; axis++) layout_widths(layout, axis, box->cells[axis], &thinnest, &widest[axis]);
  *cost = layout_cost(layout->parts, widest) + cost_of_a_particle * most;
  return code;
}

/* The worst that one axis's cuts give a part. */
typedef struct {
  int cells;
  double share; /* of the particles */
} Slab;

/* By the number of parts, less one. The caller frees it. */
static Slab *list_slabs(const double *before, int cells, int ranks, double lean)
{
  const int most = layout_most_parts(cells, ranks);
  Slab *slabs = NEW(Slab, most);
  int *cuts = NEW(int, most + 1);
  for (int parts = 1; parts <= most; parts++) {
    Slab *slab = &slabs[parts - 1];
    layout_cut(before, cells, parts, lean, cuts);
    for (const int *cut = cuts; cut < cuts + parts; cut++) {
      slab->cells = PetscMax(slab->cells, cut[1] - cut[0]);
      slab->share = greater(slab->share, (before[cut[1]] - before[cut[0]]) / greater(before[cells], 1));
    }
  }
  free(cuts);
  return slabs;
}

typedef struct {
  int parts[3];
  double lean, cost;
} Guess;

/* Costs are guessed as if the particles' places along the three axes were independent. */
static void improve_guess(double *const before[3], const int cells[3], int ranks, double lean, Guess *best)
{
  Slab *slabs[3];
  for (int axis = 0; axis < 3; axis++) slabs[axis] = list_slabs(before[axis], cells[axis], ranks, lean);
  for (int x = 1; x <= layout_most_parts(cells[0], ranks); x++) {
    for (int y = 1; y <= layout_most_parts(cells[1], ranks / x); y++) {
      Guess guess = {{x, y, layout_most_parts(cells[2], ranks / (x * y))}, .lean = lean};
      const Slab a = slabs[0][x - 1], b = slabs[1][y - 1], c = slabs[2][guess.parts[2] - 1];
      guess.cost = layout_cost(guess.parts, (int[]){a.cells, b.cells, c.cells}) +
                   cost_of_a_particle * before[0][cells[0]] * a.share * b.share * c.share;
      if (guess.cost < best->cost) *best = guess;
    }
  }
  for (int axis = 0; axis < 3; axis++) free(slabs[axis]);
}

static PetscErrorCode guess_plan(const Particles *particles, const Domain *box, int32_t *plan)
{
  double *before[3] = {0};
  Guess best = {.cost = INFINITY};
  PetscErrorCode code = 0;
  for (int axis = 0; axis < 3 && !code; axis++) code = count_by_layer(particles, box, axis, &before[axis]);
  for (int n = 0; n < LEANS && !code; n++)
    improve_guess(before, box->cells, particles->grid->world->ranks, (double)n / (LEANS - 1), &best);
  for (int axis = 0, at = 3; axis < 3 && !code; at += plan[axis++] + 1)
    layout_cut(before[axis], box->cells[axis], plan[axis] = best.parts[axis], best.lean, plan + at);
  for (int axis = 0; axis < 3; axis++) free(before[axis]);
  return code;
}

/* Leaves the better of the guess and the even layout. */
static PetscErrorCode choose_plan(const Sim *sim, const Domain *box, int32_t *plan, double *cost)
{
  const Layout even = layout_choose(box->cells, sim->world.ranks);
  double even_cost;
  PetscFunctionBeginUser;
  PetscCall(guess_plan(balanced(sim), box, plan));
  const Layout guessed = layout_of(plan, box, sim->world.ranks);
  PetscCall(find_cost(balanced(sim), box, &guessed, cost));
  PetscCall(find_cost(balanced(sim), box, &even, &even_cost));
  if (even_cost <= *cost) memset(plan, 0, (size_t)plan_length(sim) * sizeof *plan);
  *cost = lesser(*cost, even_cost);
  PetscFunctionReturn(0);
}

PetscErrorCode balance_plan(const Sim *sim, const Domain *box, int32_t **plan)
{
  double cost;
  *plan = sim->layout_plan ? NEW(int32_t, plan_length(sim)) : NULL;
  return *plan && (sim->liquid || sim->gas->started) ? choose_plan(sim, box, *plan, &cost) : 0;
}

PetscErrorCode balance_look(void *self, const Step *step)
{
  Sim *sim = self;
  const Domain *box = &sim->grid->domain;
  double now, best = 0;
  PetscFunctionBeginUser;
  if (step->number % STEPS_BETWEEN_LOOKS) PetscFunctionReturn(0);
  PetscCall(find_cost(balanced(sim), box, &sim->grid->layout, &now));
  int32_t *plan = NEW(int32_t, plan_length(sim));
  const PetscErrorCode code = choose_plan(sim, box, plan, &best);
  free(plan);
  PetscCall(code);
  PetscFunctionReturn(best < worth_moving * now ? sim_regrid(sim, domain_range(box)) : 0);
}
