/* Flexible conjugate gradients, preconditioned by aggregation multigrid. Each level smooths by block Jacobi, which no
 * order of the nodes can change, and solves the next by two steps of the same method: the K-cycle of Notay and
 * Vassilevski, Numer. Linear Algebra Appl. 15 (2008) 473-487. Every rank factors the coarsest level. */
#include "rigid/stress/multigrid.h"

#include <string.h>

#include "rigid/stress/cholesky.h"

#define DIRECT_NODES 200
#define DAMPING 0.8        /* Jacobi's; any below 1 is stable */
#define TWO_STEPS_FROM 2.2 /* the ratio of nodes on two levels from which the coarser takes two steps */

struct Multigrid {
  const Network *network;
  int64_t total; /* nodes on all ranks */
  /* Conjugate gradients */
  Wrench *residual, *trial, *trial_load, *direction, *direction_load;
  double stiffness; /* of the direction; 0 at the start */
  /* Unless it is the coarsest */
  Lamina *inverses;
  int32_t *roots;
  Network coarse;
  Multigrid *next;
  /* If it is */
  Cholesky matrix;
  int32_t *places; /* of this rank's nodes among all */
  Wrench *all;
};

static Block block_of(const Lamina *lamina, double sign)
{
  Block block;
  for (int j = 0; j < 6; j++) {
    Wrench slip = {0};
    slip.at[j] = sign;
    block.column[j] = lamina_load(lamina, slip);
  }
  return block;
}

static void factor(Multigrid *level, const Network *whole)
{
  LIST(Coupling) couplings = {0};
  for (int32_t node = 0; node < whole->count; node++)
    for (int32_t e = whole->starts[node]; e < whole->starts[node + 1]; e++)
      if (whole->targets[e] > node) LIST_PUSH(couplings, (Coupling){node, whole->targets[e]});
  level->matrix = cholesky_new(whole->count, couplings.items, couplings.count);
  free(couplings.items);
  for (int32_t node = 0; node < whole->count; node++) {
    const Lamina diagonal = network_diagonal(whole, node);
    Block block = block_of(&diagonal, 1);
    cholesky_add(&level->matrix, node, node, &block);
    for (int32_t e = whole->starts[node]; e < whole->starts[node + 1]; e++) {
      if (whole->targets[e] < node) continue;
      block = block_of(&whole->edges[e], -1);
      cholesky_add(&level->matrix, node, whole->targets[e], &block);
    }
  }
  cholesky_factor(&level->matrix);
}

static PetscErrorCode make_coarsest(Multigrid *level)
{
  const Network *network = level->network;
  LIST(HalfEdge) own = {0};
  NodeName *names;
  HalfEdge *edges;
  size_t count, edge_count;
  PetscFunctionBeginUser;
  for (int32_t node = 0; node < network->count; node++) {
    const int64_t id = network->names[node].id;
    if (network->ground[node].area > 0) LIST_PUSH(own, (HalfEdge){id, GROUND, 0, network->ground[node]});
    for (int32_t e = network->starts[node]; e < network->starts[node + 1]; e++)
      LIST_PUSH(own, (HalfEdge){id, {network->names[network->targets[e]].id, 0}, 0, network->edges[e]});
  }
  PetscCall(gather_everywhere(network->comm, own.items, own.count, sizeof *edges, &edges, &edge_count));
  PetscCall(gather_everywhere(network->comm, network->names, (size_t)network->count, sizeof *names, &names, &count));
  qsort(names, count, sizeof *names, compare_ids);
  for (size_t i = 0; i < count; i++) names[i].rank = 0;
  Network whole = network_new(MPI_COMM_SELF, 0, names, (int32_t)count, edges, edge_count);
  factor(level, &whole);
  level->all = NEW(Wrench, count);
  level->places = NEW(int32_t, (size_t)network->count);
  for (int32_t node = 0; node < network->count; node++)
    level->places[node] = network_find(&whole, (NodeName){network->names[node].id, 0});
  network_free(&whole);
  free(names);
  free(edges);
  free(own.items);
  PetscFunctionReturn(0);
}

PetscErrorCode multigrid_new(const Network *network, Multigrid **multigrid)
{
  const size_t width = (size_t)network->width;
  Multigrid *level = *multigrid = NEW(Multigrid, 1);
  Wrench *vectors = NEW(Wrench, 5 * width);
  PetscFunctionBeginUser;
  *level = (Multigrid){network,
                       network->count,
                       vectors,
                       vectors + width,
                       vectors + 2 * width,
                       vectors + 3 * width,
                       .direction_load = vectors + 4 * width};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &level->total, 1, MPI_INT64_T, MPI_SUM, network->comm));
  if (level->total <= DIRECT_NODES) PetscFunctionReturn(make_coarsest(level));
  level->inverses = NEW(Lamina, width);
  level->roots = NEW(int32_t, width);
  for (int32_t node = 0; node < network->count; node++) {
    const Lamina diagonal = network_diagonal(network, node);
    level->inverses[node] = lamina_invert(&diagonal);
  }
  PetscCall(network_coarsen(network, level->roots, &level->coarse));
  int64_t coarse_total = level->coarse.count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &coarse_total, 1, MPI_INT64_T, MPI_SUM, network->comm));
  PetscCheck(coarse_total < level->total, network->comm, PETSC_ERR_PLIB, "a glued cluster is not connected");
  PetscFunctionReturn(multigrid_new(&level->coarse, &level->next));
}

void multigrid_free(Multigrid *level)
{
  if (!level) return;
  multigrid_free(level->next);
  network_free(&level->coarse);
  cholesky_free(&level->matrix);
  free(level->residual);
  free(level->inverses);
  free(level->roots);
  free(level->places);
  free(level->all);
  free(level);
}

bool multigrid_is_direct(const Multigrid *level)
{
  return !level->next;
}

/* Each node has one owner, and the other ranks add no bits. */
static PetscErrorCode solve_directly(Multigrid *level)
{
  const Network *network = level->network;
  PetscFunctionBeginUser;
  memset(level->all, 0, (size_t)level->total * sizeof(Wrench));
  for (int32_t node = 0; node < network->count; node++) level->all[level->places[node]] = level->residual[node];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, level->all, 6 * (int)level->total, MPI_UINT64_T, MPI_BOR, network->comm));
  cholesky_solve(&level->matrix, level->all);
  for (int32_t node = 0; node < network->count; node++) level->trial[node] = level->all[level->places[node]];
  PetscFunctionReturn(0);
}

/* Leaves in `trial_load` what the trial does not balance. */
static PetscErrorCode find_excess(Multigrid *level)
{
  PetscFunctionBeginUser;
  PetscCall(network_load(level->network, level->trial, level->trial_load));
  for (int32_t node = 0; node < level->network->count; node++)
    level->trial_load[node] = wrench_sub(level->residual[node], level->trial_load[node]);
  PetscFunctionReturn(0);
}

/* Each root sums its members' excess, as the next level's residual. */
static PetscErrorCode restrict_excess(Multigrid *level)
{
  const Network *network = level->network;
  PetscFunctionBeginUser;
  PetscCall(network_share(network, level->trial_load, sizeof(Wrench)));
  for (int32_t node = 0, coarse = 0; node < network->count; node++) {
    if (level->roots[node] != node) continue;
    Wrench sum = level->trial_load[node];
    for (int32_t e = network->starts[node]; e < network->starts[node + 1]; e++)
      if (level->roots[network->targets[e]] == node) sum = wrench_add(sum, level->trial_load[network->targets[e]]);
    level->next->residual[coarse++] = sum;
  }
  level->next->stiffness = 0;
  PetscFunctionReturn(0);
}

/* The roots' shifts gather in `trial_load`, from where their members fetch them. */
static PetscErrorCode correct_from_next(Multigrid *level)
{
  const Network *network = level->network;
  Multigrid *next = level->next;
  Wrench *shifts = level->trial_load;
  const int steps = next->next && (double)level->total >= TWO_STEPS_FROM * (double)next->total ? 2 : 1;
  PetscFunctionBeginUser;
  memset(shifts, 0, (size_t)network->count * sizeof *shifts);
  for (int step = 0; step < steps; step++) {
    Descent descent = {next->trial, .length = 1};
    PetscCall(next->next ? multigrid_descend(next, &descent) : solve_directly(next));
    for (int32_t node = 0, coarse = 0; node < network->count; node++)
      if (level->roots[node] == node)
        shifts[node] = wrench_add_scaled(shifts[node], descent.length, descent.direction[coarse++]);
  }
  PetscCall(network_share(network, shifts, sizeof *shifts));
  for (int32_t node = 0; node < network->count; node++)
    level->trial[node] = wrench_add(level->trial[node], shifts[level->roots[node]]);
  PetscFunctionReturn(0);
}

static void smooth(Multigrid *level, const Wrench *excess)
{
  for (int32_t node = 0; node < level->network->count; node++)
    level->trial[node] =
        wrench_add_scaled(level->trial[node], DAMPING, lamina_slip(&level->inverses[node], excess[node]));
}

/* Sets `trial` to displacements that roughly balance the residual. */
static PetscErrorCode precondition(Multigrid *level)
{
  PetscFunctionBeginUser;
  if (!level->next) PetscFunctionReturn(solve_directly(level));
  memset(level->trial, 0, (size_t)level->network->count * sizeof(Wrench));
  smooth(level, level->residual);
  PetscCall(find_excess(level));
  PetscCall(restrict_excess(level));
  PetscCall(correct_from_next(level));
  PetscCall(find_excess(level));
  smooth(level, level->trial_load);
  PetscFunctionReturn(0);
}

void multigrid_start(Multigrid *level, const Wrench *residual)
{
  for (int32_t node = 0; node < level->network->count; node++) level->residual[node] = residual[node];
  level->stiffness = 0;
}

PetscErrorCode multigrid_descend(Multigrid *level, Descent *descent)
{
  const Network *network = level->network;
  const bool first = !(level->stiffness > 0);
  double overlap = 0, work;
  PetscFunctionBeginUser;
  PetscCall(precondition(level));
  PetscCall(network_load(network, level->trial, level->trial_load));
  if (!first) PetscCall(network_dot(network, level->trial, level->direction_load, &overlap));
  for (int32_t node = 0; !first && node < network->width; node++) {
    const double share = -overlap / level->stiffness;
    level->trial[node] = wrench_add_scaled(level->trial[node], share, level->direction[node]);
    level->trial_load[node] = wrench_add_scaled(level->trial_load[node], share, level->direction_load[node]);
  }
  SWAP(Wrench *, level->trial, level->direction);
  SWAP(Wrench *, level->trial_load, level->direction_load);
  PetscCall(network_dot(network, level->direction, level->direction_load, &level->stiffness));
  PetscCall(network_dot(network, level->direction, level->residual, &work));
  const double length = level->stiffness > 0 ? work / level->stiffness : 0;
  for (int32_t node = 0; node < network->count; node++)
    level->residual[node] = wrench_add_scaled(level->residual[node], -length, level->direction_load[node]);
  *descent = (Descent){level->direction, length, length * work};
  PetscFunctionReturn(0);
}
