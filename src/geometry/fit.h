/* The rigid motion that takes one set of points closest to another. */
#pragma once

#include <stddef.h>

#include "geometry/algebra.h"

/* By least squares, between points of the same number. Points that have not moved give exactly no motion. Where the
 * points leave a turn open, as they do on a line, it is the least one. */
Pose fit_pose(const Vec3 *from, const Vec3 *to, size_t count);
