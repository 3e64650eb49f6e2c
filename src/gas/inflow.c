/* Gas that an inflow face brings must be able to leave the region that it enters, unless a body makes room for it. The
 * regions are the pressure's, so bodies may do the sealing. */
#include "gas/steps.h"

/* Two profiles that balance exactly still differ a little on the grid. */
static const double imbalance_allowed = 0.01;
/* A body at an inflow face may trap a few cells of it, and the run is still of use. */
static const double trapped_share_allowed = 0.05;

/* As a share of the cell's volume in a second. */
static double flow_into(const Gas *gas, int side, ptrdiff_t cell)
{
  const int axis = side_axis(side);
  const ptrdiff_t face = cell + side % 2 * gas->grid->block.stride[axis];
  return (side_is_upper(side) ? -1 : 1) * gas->solids->open[axis][face] * gas->velocity[axis][face] /
         gas->grid->domain.spacing.at[axis];
}

static Range inflow_cells(const Grid *grid, int side)
{
  return grid->domain.face[side] == FACE_INFLOW ? block_boundary_layer(&grid->block, ON_CELLS, side, 0) : (Range){0};
}

/* Fields of each sealed region's mean flow. */
enum { NET, GROSS, LESS_ROOM_MADE, MEAN_COUNT };

static PetscErrorCode find_means(const Gas *gas, Real *const means[MEAN_COUNT])
{
  const Grid *grid = gas->grid;
  PetscFunctionBeginUser;
  field_zero(grid, means[NET]);
  field_zero(grid, means[GROSS]);
  for (int side = 0; side < 6; side++) {
    const Range cells = inflow_cells(grid, side);
    FOR_EACH_CELL (cells, i, j, k) {
      const ptrdiff_t cell = block_index(&grid->block, i, j, k);
      means[NET][cell] += flow_into(gas, side, cell);
      means[GROSS][cell] += fabs(flow_into(gas, side, cell));
    }
  }
  field_copy(grid, means[LESS_ROOM_MADE], means[NET]);
  field_combine(grid, means[LESS_ROOM_MADE], 1, -1, gas->solids->outflow);
  for (int n = 0; n < MEAN_COUNT; n++) PetscCall(pressure_sealed_means(gas->solver, means[n]));
  PetscFunctionReturn(0);
}

/* Over one side, in m^3/s. */
typedef struct {
  double all, trapped, trapped_net;
} Flows;

static Flows sum_flows(const Gas *gas, Real *const means[MEAN_COUNT], int side)
{
  const Range cells = inflow_cells(gas->grid, side);
  Flows flows = {0};
  FOR_EACH_CELL (cells, i, j, k) {
    const ptrdiff_t cell = block_index(&gas->grid->block, i, j, k);
    const double flow = flow_into(gas, side, cell) * domain_cell_volume(&gas->grid->domain);
    flows.all += fabs(flow);
    if (lesser(fabs(means[NET][cell]), fabs(means[LESS_ROOM_MADE][cell])) <= imbalance_allowed * means[GROSS][cell])
      continue;
    flows.trapped += fabs(flow);
    flows.trapped_net += fabs(flow) * means[NET][cell] / means[GROSS][cell];
  }
  return flows;
}

PetscErrorCode gas_check_inflow(const Gas *gas)
{
  const Domain *domain = &gas->grid->domain;
  Flows flows[6];
  double net = 0, gross = 0;
  bool any = false;
  PetscFunctionBeginUser;
  for (int side = 0; side < 6; side++) any |= domain->face[side] == FACE_INFLOW;
  if (!any || (domain_is_vented(domain) && !gas->solids->any)) PetscFunctionReturn(0);
  PetscCall(find_means(gas, gas->scratch));
  for (int side = 0; side < 6; side++) flows[side] = sum_flows(gas, gas->scratch, side);
  PetscCall(grid_reduce(gas->grid, MPI_SUM, 3 * LENGTH(flows), &flows[0].all));
  for (int side = 0; side < 6; side++) {
    net += flows[side].trapped_net;
    gross += flows[side].all;
  }
  /* Coarse cells can close a gap or misjudge a small opening, but not hide that nearly all of a box's flow goes one
   * way. */
  const bool certain = !domain->stands_in || (!domain_is_vented(domain) && fabs(net) > 0.9 * gross);
  for (int side = 0; side < 6; side++) {
    DeckCheck(!certain || flows[side].trapped <= trapped_share_allowed * flows[side].all, domain->face_section[side],
              "inflow faces bring a net %.3g m^3/s into %s, and the gas cannot be compressed; %s", net,
              domain_is_vented(domain) ? "a region that bodies have sealed" : "a sealed box",
              domain_is_vented(domain) ? "leave it a way to an open face" : "make a face open");
    if (flows[side].trapped > 0)
      deck_warn(
          gas->world, domain->face_section[side], "%s",
          certain ? "bodies seal off a small part of this inflow, whose gas vanishes"
                  : "this inflow's gas has no way out; if that is so on the deck's own grid, the run will be refused");
  }
  PetscFunctionReturn(0);
}
