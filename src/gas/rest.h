/* Rest coordinates: where the gas was when they were last renewed, for textures that move with it. Two sets are renewed
 * in turn, each while its weight is 0 (Max and Becker, "Flow visualization using moving textures", 1995). */
#pragma once

#include "gas/gas.h"

extern const Key rest_keys[];
/* Of the hidden scalars that hold them, set by set. */
extern const char *const rest_scalar_names[2][3];

/* How many sets a deck's gas has: 0, 1 or 2. */
int rest_set_count(const DeckNode *gas_section);

/* Stages: the first and the last of the gas's. */
PetscErrorCode rest_begin_step(void *gas, const Step *step);
PetscErrorCode rest_end_step(void *gas, const Step *step);

/* Adds them to the view "grid", for output. */
void rest_publish(const Gas *gas, View *view);
