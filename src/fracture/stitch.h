#pragma once

#include "geometry/knife.h"

/* The parts' faces, but for seams, as one surface in which every edge has an opposite. */
Polyhedron stitch(Knife *knife, const Polyhedron *parts, size_t count);
