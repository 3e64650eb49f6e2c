/* Finds what hangs together. */
#pragma once

#include "fracture/solid.h"

#define FILM_TOLERANCES 1e5

/* Whether it is on average thinner than the rounding of a mesh file, and so no more than the trace of a cut along a
 * face. */
bool is_film(const Knife *knife, const Polyhedron *parts, size_t count);

/* Appends the polyhedron's connected pieces, each with its cavities, and with convex polygons for faces. Takes it. */
void shells_of(Knife *knife, Polyhedron *polyhedron, Solid *shells);
/* The solid's connected pieces, without films. One that is convex has a single part. Takes the solid. */
Solids lumps_of(Knife *knife, Solid *solid);
/* Its last step, in apart.c: splits parts until the hulls of no two lumps overlap. */
void lumps_keep_apart(Knife *knife, Solids *lumps);
