#include "sim/footprint.h"

#include <limits.h>
#include <string.h>

#include "core/allowance.h"
#include "gas/sparse.h"

/* Resident sizes, measured: MPI, PETSc and HDF5 at rest; ParaView once loaded; a body with its contacts, between one in
 * a wall and one in a dense block; a cell's part in an assembled matrix and its algebraic multigrid. */
static const double base_bytes = 50e6, paraview_bytes = 500e6, bytes_per_body = 6000, assembled_bytes = 600;
/* A run needs at least these shares of the model's figures. A body without contacts takes far less than one in
 * a wall. */
static const double surely_of_libraries = 0.25, surely_of_grid = 0.8, surely_of_bodies = 0.15;

double footprint_bodies_in(const DeckNode *entry)
{
  const DeckNode *repeat = deck_find(entry, "repeat"), *pieces = deck_find(entry, "fracture.pieces");
  double count = pieces && !expression_input_count(deck_expression(pieces, "")) ? deck_number(pieces, "") : 1;
  for (int axis = 0; axis < deck_count(repeat); axis++) count *= deck_number(deck_item(repeat, axis), "");
  return count;
}

double footprint_body_count(const Sim *sim)
{
  const DeckNode *bodies = deck_find(deck_root(sim->deck), "bodies");
  const Recorded *recorded = caches_entries(sim->caches);
  double count = 0;
  for (int n = 0; n < deck_count(bodies); n++)
    count += recorded && recorded[n].recording ? (double)recorded[n].count : footprint_bodies_in(deck_item(bodies, n));
  return count;
}

static bool uses_algebraic_multigrid(void)
{
  char type[64] = "";
  (void)PetscOptionsGetString(NULL, "pressure_", "-pc_type", type, sizeof type, NULL);
  return words_find("hypre gamg ml", type) >= 0;
}

static void add_grid(const Domain *domain, const DeckNode *root, int ranks, Footprint *each)
{
  const bool is_written = deck_find(root, "output") || deck_find(root, "checkpoint") || deck_find(root, "insitu");
  const Layout layout = layout_choose(domain->cells, ranks);
  double own = 1, padded = 1;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    own *= layout_widest(domain->cells[axis], layout.parts[axis]);
    padded *= layout_widest(domain->cells[axis], layout.parts[axis]) + 2 * GHOST_WIDTH;
  }
  if (section_is_sparse(deck_find(root, "gas")))
    each->sparse = own * flip_bytes_in_a_cell(root, domain->dimensions, is_written);
  each->grid = uses_algebraic_multigrid() ? assembled_bytes * own : 0;
  if (deck_find(root, "gas")) each->grid += gas_bytes(root, domain->dimensions, is_written, own, padded);
  if (!deck_find(root, "liquid")) return;
  each->sparse = own * liquid_particle_bytes_in_a_cell(root, domain->dimensions, is_written);
  each->grid += padded * liquid_bytes_in_a_cell(root, domain->dimensions) + each->sparse;
}

static Footprint footprint_on(const Sim *sim, const Domain *box, int ranks)
{
  const DeckNode *root = deck_root(sim->deck);
  Footprint each = {.libraries = base_bytes + (deck_find(root, "insitu") ? paraview_bytes : 0),
                    .bodies = bytes_per_body * footprint_body_count(sim) / ranks};
  if (fluid_section(root)) add_grid(box, root, ranks, &each);
  return each;
}

Footprint footprint_of(const Sim *sim, int ranks)
{
  return footprint_on(sim, &sim->domain, ranks);
}

/* What the ranks under one limit need together. */
typedef struct {
  double likely, surely, ranks;
} Need;

typedef struct {
  double bytes;
  const char *holder, *remedy;
} Limit;

static PetscErrorCode judge(Sim *sim, Footprint each, Need need, Limit limit)
{
  const DeckNode *root = deck_root(sim->deck);
  const DeckNode *cause = deck_find(root, each.grid > each.bodies ? "domain.cells" : "bodies");
  char *figures = text_format("%.0f rank%s need%s %s %.3g GB of memory, and %s %.3g GB", need.ranks,
                              need.ranks > 1 ? "s" : "", need.ranks > 1 ? "" : "s", each.sparse > 0 ? "up to" : "about",
                              need.likely / 1e9, limit.holder, limit.bytes / 1e9);
  PetscErrorCode code = 0;
  if (need.surely > limit.bytes)
    code = deck_refuse(cause, "%s; use fewer %s, or %s", figures, each.grid > each.bodies ? "cells" : "bodies",
                       limit.remedy);
  else if (need.likely > limit.bytes)
    deck_warn(&sim->world, cause, "%s, so the run may be killed; %s", figures, limit.remedy);
  free(figures);
  return code;
}

/* Collective. Sums over this rank's host, and over the ranks there that are in its control group. */
static PetscErrorCode sum_needs(MPI_Comm comm, uint64_t group, Need own, Need *on_host, Need *in_group)
{
  MPI_Comm host, fellows;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  PetscCallMPI(MPI_Comm_split(host, (int)(group % INT_MAX), 0, &fellows));
  PetscCallMPI(MPI_Allreduce(&own, on_host, sizeof own / sizeof(double), MPI_DOUBLE, MPI_SUM, host));
  PetscCallMPI(MPI_Allreduce(&own, in_group, sizeof own / sizeof(double), MPI_DOUBLE, MPI_SUM, fellows));
  PetscCallMPI(MPI_Comm_free(&fellows));
  PetscCallMPI(MPI_Comm_free(&host));
  PetscFunctionReturn(0);
}

PetscErrorCode footprint_refuse_if_too_large(Sim *sim, const Domain *box)
{
  const World *world = &sim->world;
  const GroupAllowance group = allowance_of_group("");
  const Footprint each = footprint_on(sim, box, world->ranks);
  const bool has_cells = each.grid > 0 && world->rank < layout_ranks(layout_choose(box->cells, world->ranks));
  const double grid = has_cells ? each.grid : 0, libraries = surely_of_libraries * each.libraries;
  const Need arrays = {grid + each.bodies,
                       surely_of_grid * (has_cells ? grid - each.sparse : 0) + surely_of_bodies * each.bodies, 1};
  Need on_host, in_group;
  PetscFunctionBeginUser;
  PetscCall(sum_needs(world->comm, group.group, (Need){arrays.likely + libraries, arrays.surely + libraries, 1},
                      &on_host, &in_group));
  PetscErrorCode code = judge(sim, each, on_host, (Limit){allowance_of_host(), "their host has", "use more hosts"});
  if (!code)
    code = judge(sim, each, in_group,
                 (Limit){group.bytes, "the job's control group allows", "ask for more memory or more hosts"});
  if (!code && !sim->grid) /* else what is left does not count the memory that this grid would give back */
    code = judge(sim, each, arrays,
                 (Limit){allowance_left_to_process(), "ulimit -v or -d leaves", "raise the limit, or use more ranks"});
  PetscFunctionReturn(error_agree(world->comm, code));
}
