/* What the files of this directory offer one another. */
#pragma once

#include "debris/debris.h"

/* How long a chip lies still before it sleeps, in seconds. */
#define CHIP_SLEEP_TIME 0.1

static inline bool chip_sleeps(const Debris *debris, const Chip *chip)
{
  return debris->may_sleep && chip->rest >= CHIP_SLEEP_TIME;
}

/* birth.c */
/* Collective. Sets `most_chips`, and refuses more than the memory can hold. */
PetscErrorCode birth_foresee(Debris *debris);
/* Sheds the chips of the cracks that have opened, and forgets those cracks. */
PetscErrorCode birth_shed(Debris *debris);

/* motion.c */
PetscErrorCode motion_advance(Debris *debris, const Step *step, const Vec3 *attractions);

/* clumping.c */
/* Collective. An acceleration for each chip, which the caller frees. */
PetscErrorCode clumping_attract(const Debris *debris, int64_t step, Vec3 **attractions);

/* report.c */
void report_publish(Debris *debris);

/* state.c */
void state_register(Debris *debris);
