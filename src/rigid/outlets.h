/* What the rest of the program sees of the bodies. */
#pragma once

#include "rigid/state.h"

/* checkpoint.c */
void checkpoint_register(Rigid *rigid);
/* publish.c */
void publish_bodies(Rigid *rigid);
/* gauge.c */
PetscErrorCode gauge_bodies(void *rigid, const Step *step, Columns *columns);
/* share.c */
void images_release(Rigid *rigid);
