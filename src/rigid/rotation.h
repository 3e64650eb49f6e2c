/* The rotation of a body on which no torque acts. */
#pragma once

#include "geometry/algebra.h"

/* `spin` is in world axes. Keeps the angular momentum, and the energy, to rounding. */
void rotate_freely(const Mat3 *inertia, const Mat3 *inverse, double duration, Quat *rotation, Vec3 *spin);
