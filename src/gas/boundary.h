/* What the domain's faces mean for the gas. Private to gas/ and the forces. */
#pragma once

#include "gas/gas.h"

typedef enum {
  FOR_STENCILS, /* the field goes on smoothly where the gas may leave */
  FOR_TRACES    /* beyond those faces lies the gas that may enter */
} GhostUse;

/* Collective. Evaluates the faces' values at a time; after the first call, only those that use t. */
PetscErrorCode boundary_update(Gas *gas, double time);
/* The velocity that a face gives, or NULL. Outside an open face, a uniform initial velocity goes on as a wind. */
const DeckNode *boundary_velocity(const Gas *gas, int side);
/* Whether any face's value depends on time. */
bool boundary_changes(const Gas *gas);
/* Collective. The largest sum of |u_i| / h_i that a face prescribes at a time. */
PetscErrorCode boundary_rate(const Gas *gas, double time, double *rate);

/* Whether the face fixes the scalar's value, as an inflow or a heated wall does. */
bool boundary_holds_scalar(const Gas *gas, const Scalar *scalar, int side);

Ghosts boundary_for_velocity(const Gas *gas, int axis, GhostUse use);
Ghosts boundary_for_scalar(const Gas *gas, const Scalar *scalar, GhostUse use);
Ghosts boundary_for_pressure(const Gas *gas);

/* Collective. These fill ghosts FOR_STENCILS. */
PetscErrorCode boundary_fill_velocity(const Gas *gas, Real *const *velocity, int width);
PetscErrorCode boundary_fill_scalars(const Gas *gas, int width);
/* Collective. Less than those: it makes every face of the own cells valid. */
PetscErrorCode boundary_fill_faces(const Gas *gas, Real *const *velocity);

/* Takes from gas that enters an open face the speed that it could not have had for free. */
void boundary_charge_entry(const Gas *gas, double dt, Real *const *velocity);
