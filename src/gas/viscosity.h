/* The viscous term, viscosity lap u, with no slip on solids. Private to gas/. */
#pragma once

#include "gas/gas.h"

Viscosity *viscosity_create(Gas *gas);
void viscosity_destroy(Viscosity *viscosity);

/* Whether a step this long must be implicit. Among solids it always must, since a surface may pass close by a face. */
bool viscosity_is_stiff(const Viscosity *viscosity, double dt);

typedef struct {
  Real *const *increment; /* what the other terms add to the velocity; overwritten. It may be NULL */
  const Real *pressure;   /* the best guess at the next projection's */
  double implicit;        /* the weight of the step's end: 1 is backward Euler */
} ViscousStage;

/* Collective. Takes the velocity and the domain's faces to the step's end, ready for a projection. */
PetscErrorCode viscosity_solve(Viscosity *viscosity, const ViscousStage *stage, const Step *step);

/* Collective. A first-order step of viscosity alone, explicit or implicit as it needs. */
PetscErrorCode viscosity_step(Viscosity *viscosity, const Step *step, const Real *pressure);

/* Collective. */
PetscErrorCode viscosity_visit_loads(Viscosity *viscosity, LoadVisitor visit, void *context);
