/* The motion of a prescribed body, or of a piece that is glued to one. */
#pragma once

#include "rigid/state.h"

/* Puts it where it is at that time. */
PetscErrorCode path_follow(const Rigid *rigid, Body *body, double time);
/* The steady motion that takes it through an interval. */
Stride path_stride(const Rigid *rigid, const Body *body, double start, double duration);
/* For how long from rigid->time, between the given bounds, it stays within `tolerance` of steady motion. */
double path_steady_time(const Rigid *rigid, const Body *body, double tolerance, double least, double most);
/* Sets `origin` and `unturn` of a cluster that has its anchor. */
void path_mount(const Rigid *rigid, Cluster *cluster);
/* A guest as it was at that time, perhaps in `scratch`. Any other body is returned as it is. */
const Body *body_at(const Rigid *rigid, const Body *body, double time, Body *scratch);
