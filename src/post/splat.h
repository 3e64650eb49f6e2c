/* Makes one tile's voxels from the particles that reach it. */
#pragma once

#include "post/cutout.h"
#include "post/swarm.h"

typedef struct Canvas Canvas;

/* The particles' reach must be from one voxel to this many. */
enum { MOST_REACH = 4 * MOST_REFINEMENT };

/* For tiles of up to `side` cells, with `refine` voxels along each. */
Canvas *canvas_create(const Swarm *swarm, const Cutout *cutout, int side, int refine);
void canvas_destroy(Canvas *canvas);

void canvas_paint(Canvas *canvas, Range cells, const Members *members);
/* Writes the attribute that starts at this channel, x fastest, with its components interleaved. */
void canvas_copy(const Canvas *canvas, const Attribute *attribute, int channel, float *voxels);
