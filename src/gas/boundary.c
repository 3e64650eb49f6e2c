#include "gas/boundary.h"

static const DeckNode *face_value(const Gas *gas, int side, const char *name)
{
  return deck_find(gas->grid->domain.face_section[side], name);
}

const DeckNode *boundary_velocity(const Gas *gas, int side)
{
  const DeckNode *own = face_value(gas, side, "velocity"), *initial = deck_find(gas->section, "initial.velocity");
  if (own || gas->grid->domain.face[side] != FACE_OPEN) return own;
  return vec_length(gas_outside_wind(gas)) > 0 ? initial : NULL;
}

static PetscErrorCode update_plane(const Gas *gas, int side, Location location, const DeckNode *number, double time,
                                   Real **plane)
{
  if (*plane && !deck_uses(number, "t")) return 0;
  if (!*plane) *plane = plane_new(&gas->grid->block, side);
  return plane_evaluate(gas->grid, side, location, number, time, *plane);
}

static PetscErrorCode update_side(Gas *gas, int side, double time)
{
  const DeckNode *velocity = boundary_velocity(gas, side);
  PetscFunctionBeginUser;
  for (int axis = 0; axis < deck_count(velocity); axis++)
    PetscCall(
        update_plane(gas, side, (Location)axis, deck_item(velocity, axis), time, &gas->face_velocity[side][axis]));
  for (size_t n = 0; n < gas->scalars.count; n++) {
    Scalar *scalar = &gas->scalars.items[n];
    const DeckNode *value = face_value(gas, side, scalar->name);
    if (value) PetscCall(update_plane(gas, side, ON_CELLS, value, time, &scalar->face_values[side]));
  }
  PetscFunctionReturn(0);
}

static Range faces_at(const Block *block, int side)
{
  return block_boundary_layer(block, (Location)side_axis(side), side, 0);
}

bool boundary_changes(const Gas *gas)
{
  return deck_uses(deck_find(gas->grid->domain.section, "boundary"), "t");
}

PetscErrorCode boundary_update(Gas *gas, double time)
{
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  if (time > 0 && !isnan(gas->face_time) && !boundary_changes(gas)) PetscFunctionReturn(0);
  gas->face_time = time;
  for (int side = 0; side < 6 && !code; side++)
    if (block_ends_at(&gas->grid->block, side)) code = update_side(gas, side, time);
  PetscFunctionReturn(error_agree(gas->world->comm, code));
}

static PetscErrorCode side_rate(const Gas *gas, int side, double time, Real *plane, Real *rates, double *rate)
{
  const Block *block = &gas->grid->block;
  const DeckNode *velocity = boundary_velocity(gas, side);
  const Range faces = faces_at(block, side);
  PetscFunctionBeginUser;
  for (int axis = 0; axis < deck_count(velocity); axis++) {
    PetscCall(plane_evaluate(gas->grid, side, ON_CELLS, deck_item(velocity, axis), time, plane));
    FOR_EACH_CELL (faces, i, j, k) {
      const ptrdiff_t at = plane_index(block, side, i, j, k);
      rates[at] += fabs(plane[at]) / gas->grid->domain.spacing.at[axis];
      *rate = greater(*rate, rates[at]);
    }
  }
  PetscFunctionReturn(0);
}

PetscErrorCode boundary_rate(const Gas *gas, double time, double *rate)
{
  const Block *block = &gas->grid->block;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  *rate = 0;
  for (int side = 0; side < 6 && !code; side++) {
    if (!block_ends_at(block, side) || !boundary_velocity(gas, side)) continue;
    Real *plane = plane_new(block, side), *rates = plane_new(block, side);
    code = side_rate(gas, side, time, plane, rates, rate);
    free(plane);
    free(rates);
  }
  PetscCall(error_agree(gas->world->comm, code));
  PetscFunctionReturn(grid_reduce(gas->grid, MPI_MAX, 1, rate));
}

Ghosts boundary_for_velocity(const Gas *gas, int axis, GhostUse use)
{
  Ghosts ghosts = {0};
  for (int side = 0; side < 6; side++) {
    const bool through = side_axis(side) == axis, enters = use == FOR_TRACES && !through;
    GhostRule *rule = &ghosts.side[side].rule;
    switch (gas->grid->domain.face[side]) {
    case FACE_SLIP: *rule = through ? GHOST_ABOUT_VALUE : GHOST_MIRROR; break;
    case FACE_OPEN: *rule = enters ? GHOST_VALUE : GHOST_MIRROR; break;
    case FACE_INFLOW: *rule = enters ? GHOST_VALUE : GHOST_ABOUT_VALUE; break;
    default: *rule = through || gas->viscosity ? GHOST_ABOUT_VALUE : GHOST_MIRROR;
    }
    ghosts.side[side].plane = gas->face_velocity[side][axis];
  }
  return ghosts;
}

bool boundary_holds_scalar(const Gas *gas, const Scalar *scalar, int side)
{
  const FaceType face = gas->grid->domain.face[side];
  return face == FACE_INFLOW || (face != FACE_OPEN && scalar->diffusivity > 0 && face_value(gas, side, scalar->name));
}

Ghosts boundary_for_scalar(const Gas *gas, const Scalar *scalar, GhostUse use)
{
  Ghosts ghosts;
  for (int side = 0; side < 6; side++) {
    GhostRule rule = GHOST_MIRROR;
    if (use == FOR_TRACES && domain_passes_gas(&gas->grid->domain, side)) rule = GHOST_VALUE;
    if (use == FOR_STENCILS && boundary_holds_scalar(gas, scalar, side)) rule = GHOST_ABOUT_VALUE;
    ghosts.side[side] = (GhostSide){rule, scalar->ambient, scalar->face_values[side]};
  }
  return ghosts;
}

Ghosts boundary_for_pressure(const Gas *gas)
{
  Ghosts ghosts = {0};
  for (int side = 0; side < 6; side++)
    if (gas->grid->domain.face[side] == FACE_OPEN) ghosts.side[side].rule = GHOST_ABOUT_VALUE;
  return ghosts;
}

PetscErrorCode boundary_fill_velocity(const Gas *gas, Real *const *velocity, int width)
{
  PetscFunctionBeginUser;
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    const Ghosts ghosts = boundary_for_velocity(gas, axis, FOR_STENCILS);
    PetscCall(ghosts_fill(gas->grid, velocity[axis], (Location)axis, &ghosts, width));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode boundary_fill_faces(const Gas *gas, Real *const *velocity)
{
  const Block *block = &gas->grid->block;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < block->dimensions; axis++) {
    const Ghosts ghosts = boundary_for_velocity(gas, axis, FOR_STENCILS);
    ghosts_apply(block, velocity[axis], (Location)axis, &ghosts, block_range(block, (Location)axis));
    PetscCall(halo_exchange_along(block, axis, velocity[axis], sizeof(Real), 1));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode boundary_fill_scalars(const Gas *gas, int width)
{
  PetscFunctionBeginUser;
  for (size_t n = 0; n < gas->scalars.count; n++) {
    const Scalar *scalar = &gas->scalars.items[n];
    const Ghosts ghosts = boundary_for_scalar(gas, scalar, FOR_STENCILS);
    if (scalar->varies) PetscCall(ghosts_fill(gas->grid, scalar->field, ON_CELLS, &ghosts, width));
  }
  PetscFunctionReturn(0);
}

/* The air outside is at p = 0 and blows inward at U, so by Bernoulli it reaches a greater speed u at the pressure
 * -density (u^2 - U^2) / 2. Over the half cell that the face stands for, that slows it at the rate (u^2 - U^2) / h.
 * Without this, the energy of what is drawn in would come from nowhere, and a draught would grow without end. */
void boundary_charge_entry(const Gas *gas, double dt, Real *const *velocity)
{
  const Block *block = &gas->grid->block;
  for (int side = 0; side < 6; side++) {
    if (gas->grid->domain.face[side] != FACE_OPEN) continue;
    const int axis = side_axis(side), inward = side_is_upper(side) ? -1 : 1;
    const double cells_per_speed = dt / gas->grid->domain.spacing.at[axis];
    const Ghosts outside = boundary_for_velocity(gas, axis, FOR_TRACES);
    const Range faces = faces_at(block, side);
    FOR_EACH_CELL (faces, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      const Real speed = inward * gas->velocity[axis][at],
                 wind = greater(inward * ghost_value(block, &outside, side, i, j, k), 0);
      velocity[axis][at] -= inward * greater(speed - wind, 0) * lesser(cells_per_speed * (speed + wind), 1);
    }
  }
}
