/* Reads a checkpoint's grid array onto another grid, which lies within the saved one. */
#pragma once

#include "io/checkpoint.h"

/* Collective. Fills the own values of the array, which is on `target` and has one Real for each. Each rank reads only
 * the part that it needs. `bounded` keeps every value between its two neighbours along each axis. */
void resample_array(const Checkpoint *checkpoint, const char *group, const ViewGrid *target, const ViewArray *array,
                    bool bounded);
