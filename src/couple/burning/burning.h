/* Bodies that burn. Their surfaces are cut into patches, each with
 *
 *   dT/dt = (T_gas - T) / heating_time,    and once T has reached ignition,    d char/dt = 1 / burn_time, up to 1.
 *
 * The gas gains area times fuel times d char, and the glue nearby loses strength. */
#pragma once

#include "couple/obstacles.h"
#include "effects/fire.h"

typedef struct Burning Burning;

/* Collective. Call it while the bodies are as at time 0. *burning stays NULL if none has `burn`, and must otherwise be
 * destroyed even on failure. The domain is the deck's whole one. */
PetscErrorCode burning_create(World *world, const DeckNode *root, const Domain *domain, Rigid *rigid,
                              Burning **burning);
void burning_destroy(Burning *burning);

/* Call it for each new gas, before its fire is made, and give the result to that. */
Kindling burning_attach(Burning *burning, Gas *gas, const Obstacles *obstacles);

/* Collective. Widens a range of the lattice to the cells that may get fuel in the next step. */
PetscErrorCode burning_claim(Burning *burning, double dt, Range *cells);

/* For estimates. Collective. How many patches there are, and about how many there would be in the deck's own domain,
 * for which a coarser one may be standing in. */
PetscErrorCode burning_count_patches(const Burning *burning, const Domain *domain, double *held, double *meant);

/* A stage, before the bodies' step. */
PetscErrorCode burning_weaken_glue(void *burning, const Step *step);
