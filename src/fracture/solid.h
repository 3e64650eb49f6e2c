/* A piece is a solid of one or more polyhedra, which meet at seams and do not overlap. */
#pragma once

#include "geometry/knife.h"

typedef LIST(Polyhedron) Solid;
typedef LIST(Solid) Solids;

Bounds solid_bounds(const Solid *solid);
Moments solid_moments(const Solid *solid);
double solids_volume(const Solids *solids);
/* Frees the parts from `count` on. */
void solid_truncate(Solid *solid, size_t count);
void solid_clear(Solid *solid);
void solids_clear(Solids *solids);
