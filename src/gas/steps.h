/* The parts from which the gas's time steps are made. Private to gas/. All are collective. */
#pragma once

#include "gas/boundary.h"

/* The n-th of the gas's held fields, made when it is first asked for. */
Real *gas_held(Gas *gas, int n);

/* Adds what the forces and the open faces do in a time dt to `velocity`, which may be the gas's own. */
PetscErrorCode gas_apply_forces(Gas *gas, double time, double dt, Real *const *velocity);

/* Beyond this k dt, a brake in a Runge-Kutta step closes no more of its gap, so that advection stays stable. */
#define HARDEST_BRAKING 1.25
/* So a step is split for a stiff brake, into at most this many parts. They leave under 1% of the gap. */
enum { MOST_BRAKING_PARTS = 4 };
/* Turns `change`, which the other forces make in a time dt, into what they and the brakes make together. */
PetscErrorCode gas_apply_brakes(Gas *gas, double dt, Real *const *change);

/* Projects the velocity, with the pressure that would do so in a time dt. `pressure` holds a first guess. Its time is
 * charged to the stage "pressure". */
PetscErrorCode gas_project_with(Gas *gas, double dt, Real *pressure);
/* Fills the own cells with scale times the divergence that the projection removes. Returns the largest flux in that, by
 * which to judge its round-off. It needs boundary_fill_faces. */
double gas_find_divergence(const Gas *gas, double scale, Real *divergence);
/* velocity -= dt grad(pressure) / density, on the own faces. */
void gas_subtract_gradient(const Gas *gas, const Real *pressure, double dt, Real *const *velocity);

/* Raises ERROR_INPUT if inflow faces feed a sealed region. The solver must have the solids, and the velocity its
 * faces. */
PetscErrorCode gas_check_inflow(const Gas *gas);

/* The largest sum of |u_i| / h_i in this rank's cells. */
double gas_flow_rate(const Gas *gas);
/* What drives the gas during a step, as such a rate: that of the faces, sources and winds, or the root of the forces'
 * sum of |du_i/dt| / h_i. */
PetscErrorCode gas_driven_rate(Gas *gas, const Step *step, double *rate);
/* A scalar's least and greatest value in the gas and on the faces that impose one. */
PetscErrorCode gas_scalar_range(const Gas *gas, const Scalar *scalar, double *least, double *most);

PetscErrorCode runge_kutta_step(Gas *gas, const Step *step);
PetscErrorCode reflection_step(Gas *gas, const Step *step);

/* Adds the flow that has the given vorticity. */
PetscErrorCode gas_add_vortical_flow(Gas *gas, const DeckNode *vorticity);
