/* Shaping: controls that give smoke a look, each under a mask (dissipation, disturbance, turbulence, vorticles, wind
 * and drag). Every rate is per second, and is integrated over the step, so none depends on the step's length. */
#pragma once

#include "effects/sources.h"

typedef struct Shaping Shaping;

/* The keys of one entry of `shaping`. */
extern const Key shaping_keys[];

/* Collective. Call it before gas_start; `sources` may be NULL. *shaping is set first, so destroy it even on failure. */
PetscErrorCode shaping_create(Gas *gas, Sources *sources, const DeckNode *section, Shaping **shaping);
void shaping_destroy(Shaping *shaping);

/* Whether these stages are needed; `shaping` may be NULL. The first takes the place of sources_emit, which it runs. */
bool shaping_fades(const Shaping *shaping);
bool shaping_spreads(const Shaping *shaping);
bool shaping_stirs(const Shaping *shaping);
bool shaping_has_vorticles(const Shaping *shaping);
PetscErrorCode shaping_emit_and_fade(void *shaping, const Step *step);
PetscErrorCode shaping_spread(void *shaping, const Step *step);
PetscErrorCode shaping_stir(void *shaping, const Step *step);            /* just before gas_advect */
PetscErrorCode shaping_carry_vorticles(void *shaping, const Step *step); /* before the gas moves */
