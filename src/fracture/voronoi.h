/* Voronoi cells, one at a time. */
#pragma once

#include "geometry/box_tree.h"
#include "geometry/knife.h"

typedef LIST(Vec3) Points;

typedef struct {
  Points seeds;
  Vec3 squeeze; /* distances are measured after multiplying each coordinate by this */
  BoxTree tree; /* over the squeezed seeds; its order numbers the cells */
} Voronoi;

/* Takes the seeds. Cells come out longer along each axis in proportion to `stretch`. */
Voronoi voronoi_new(Points *seeds, Vec3 stretch);
void voronoi_clear(Voronoi *voronoi);

/* The part of the cell that lies in `room`, with inner faces towards its neighbours. It is empty if the seed repeats an
 * earlier one. */
void voronoi_cell(const Voronoi *voronoi, Knife *knife, int64_t number, Bounds room, Polyhedron *cell);
