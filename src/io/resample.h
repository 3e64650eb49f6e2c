/* Reads a checkpoint's grid array onto another grid, which lies within the saved one. */
#pragma once

#include "io/checkpoint.h"

/* Collective. Fills the own values of the array, which is on `target` and has one Real for each. Each rank reads only
 * the part that it needs. A `bounded` array gets no new extremes. */
void resample_array(const Checkpoint *checkpoint, const char *group, const ViewGrid *target, const ViewArray *array,
                    bool bounded);
