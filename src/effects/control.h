/* One entry of `shaping`. Private to effects/. */
#pragma once

#include "effects/shaping.h"
#include "effects/waves.h"

typedef struct Vorticles Vorticles;

typedef struct {
  Gas *gas;
  Sources *sources; /* may be NULL */
  const DeckNode *section;
  uint64_t random;
  Waves waves;       /* of turbulence */
  bool stirs;        /* whether those move particles */
  LIST(int) scalars; /* that dissipate */
  Vorticles *vorticles;
} Control;

struct Shaping {
  Gas *gas;
  Sources *sources;
  LIST(Control) controls;
};

/* Collective. Evaluates the mask in the middle of the step in hand, cut to [0, 1], at a location's own values. */
PetscErrorCode control_mask(const Control *control, Location location, Real *mask);

/* Collective. Each reads its own keys, and gives the gas what it needs. */
PetscErrorCode dissipation_attach(Control *control);
PetscErrorCode disturbance_attach(Control *control);
PetscErrorCode turbulence_attach(Control *control);
PetscErrorCode particle_turbulence_attach(Control *control);
PetscErrorCode wind_attach(Control *control); /* drag is a wind at rest */
PetscErrorCode vorticles_attach(Control *control);

/* Collective. Bears, carries and buries them, and finds what they do in the step. */
PetscErrorCode vorticles_step(Control *control, const Step *step);
void vorticles_destroy(Vorticles *vorticles);
