#include "sim/estimate.h"

#include <string.h>
#include <unistd.h>

static const double megabyte = 1 << 20;
/* Resident sizes, measured: MPI, PETSc and HDF5 at rest; ParaView once loaded; a body in a wall, with its contacts. */
static const double base_bytes = 60 * (1 << 20), paraview_bytes = 500 * (1 << 20), bytes_per_body = 6000;
/* A check builds at most about this many cells. */
static const double trial_cells = 1 << 18;

static double grid_bytes_per_rank(const Domain *domain, const DeckNode *gas, Layout layout)
{
  double own = 1, padded = 1;
  for (int axis = 0; axis < domain->dimensions; axis++) {
    own *= layout_widest(domain->cells[axis], layout.parts[axis]);
    padded *= layout_widest(domain->cells[axis], layout.parts[axis]) + 2 * GHOST_WIDTH;
  }
  return gas_bytes(gas, domain->dimensions, own, padded);
}

static PetscErrorCode check_host(const Sim *sim, int ranks_here)
{
  const Layout layout = layout_choose(sim->domain.cells, sim->world.ranks);
  const double needed = PetscMin(ranks_here, layout_ranks(layout)) *
                        grid_bytes_per_rank(&sim->domain, deck_find(deck_root(sim->deck), "gas"), layout);
  const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  DeckCheck(memory <= 0 || needed < memory, deck_find(sim->domain.section, "cells"),
            "the grid needs about %.3g GB on a host that has %.3g GB; use fewer cells or more hosts", needed / 1e9,
            memory / 1e9);
  return 0;
}

PetscErrorCode estimate_refuse_if_too_large(const Sim *sim)
{
  MPI_Comm host;
  int ranks_here;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_split_type(sim->world.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  PetscCallMPI(MPI_Comm_size(host, &ranks_here));
  PetscCallMPI(MPI_Comm_free(&host));
  PetscFunctionReturn(error_agree(sim->world.comm, check_host(sim, ranks_here)));
}

/* A view's size in a frame, before compression. */
static PetscErrorCode view_bytes(const Sim *sim, const char *name, double *bytes)
{
  const bool single = !strcmp(deck_text(deck_root(sim->deck), "output.precision"), "single");
  View view;
  PetscFunctionBeginUser;
  *bytes = 0;
  if (!view_exists(&sim->world.publishers, name)) PetscFunctionReturn(0);
  PetscCall(view_open(&sim->world.publishers, name, VIEW_FOR_OUTPUT, &view));
  const double cells =
      view.kind == VIEW_GRID ? (double)view.grid.n[0] * view.grid.n[1] * view.grid.n[2] : (double)view.triangles.count;
  for (size_t n = 0; n < view.arrays.count; n++) {
    const ViewArray *array = &view.arrays.items[n];
    *bytes += (array->location == ON_POINTS ? (double)view.point_count : cells) * (double)view_item_size(array) /
              (single && array->type == VALUE_FLOAT64 ? 2 : 1);
  }
  if (view.kind == VIEW_MESH) *bytes += cells * 3 * sizeof(int32_t);
  view_close(&view);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 1, MPI_DOUBLE, MPI_SUM, sim->world.comm));
  PetscFunctionReturn(0);
}

static PetscErrorCode describe_disk(const Sim *sim, double grid_scale, Text *report)
{
  const Clock *clock = &sim->clock;
  double grid, particles, bodies;
  PetscFunctionBeginUser;
  if (!deck_find(deck_root(sim->deck), "output")) {
    text_add(report, "# disk: no frames, since the deck has no output\n");
    PetscFunctionReturn(0);
  }
  PetscCall(view_bytes(sim, "grid", &grid));
  PetscCall(view_bytes(sim, "particles", &particles));
  PetscCall(view_bytes(sim, "bodies", &bodies));
  const double frame = (grid_scale * (grid + particles) + bodies) / megabyte;
  const double end = clock->fixed_dt > 0 ? lesser(clock->end, clock->last_step * clock->fixed_dt) : clock->end;
  const double frames = lesser(ceil(end / clock->cadence[CADENCE_FRAMES].every - 1e-9), clock->last_step) + 1;
  text_add(report, "# disk: about %.1f MB a frame, and %.0f MB for %s%.0f frames\n", frame, ceil(frame * frames),
           clock->fixed_dt > 0 || !isfinite(clock->last_step) ? "" : "at most ", frames);
  PetscFunctionReturn(0);
}

static void describe_layout(const Domain *domain, Layout layout, int ranks, Text *report)
{
  text_add(report, "# layout: ");
  for (int axis = 0; axis < domain->dimensions; axis++) text_add(report, "%s%d", axis ? " x " : "", layout.parts[axis]);
  text_add(report, " ranks, each with at most ");
  for (int axis = 0; axis < domain->dimensions; axis++)
    text_add(report, "%s%d", axis ? " x " : "", layout_widest(domain->cells[axis], layout.parts[axis]));
  text_add(report, " cells");
  if (layout_ranks(layout) < ranks) text_add(report, "; %d more have none", ranks - layout_ranks(layout));
  text_add(report, "\n");
}

PetscErrorCode estimate_describe(Sim *sim, int ranks, Text *report)
{
  const DeckNode *gas = deck_find(deck_root(sim->deck), "gas");
  const Domain whole = sim->domain;
  double memory = base_bytes, bodies = 0;
  PetscFunctionBeginUser;
  while (gas && domain_cell_count(&sim->domain) > trial_cells) {
    const int *cells = sim->domain.cells;
    domain_set_cells(&sim->domain, (int[]){(cells[0] + 1) / 2, (cells[1] + 1) / 2, (cells[2] + 1) / 2});
  }
  PetscCall(sim_build(sim, ""));
  if (gas) {
    const Layout layout = layout_choose(whole.cells, ranks);
    describe_layout(&whole, layout, ranks, report);
    memory += grid_bytes_per_rank(&whole, gas, layout);
  }
  if (sim->rigid) bodies = (double)rigid_owned_count(sim->rigid);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bodies, 1, MPI_DOUBLE, MPI_SUM, sim->world.comm));
  if (bodies > 0) text_add(report, "# bodies: %.0f dynamic, shared out by island\n", bodies);
  memory += bodies * bytes_per_body / ranks + (sim->insitu ? paraview_bytes : 0);
  text_add(report, "# memory: about %.0f MB a rank, on %d\n", memory / megabyte, ranks);
  PetscFunctionReturn(
      describe_disk(sim, gas ? domain_cell_count(&whole) / domain_cell_count(&sim->domain) : 0, report));
}
