/* The network's state. Private to network.c and the files named below. */
#pragma once

#include "post/shot/network.h"

/* The springs of a seam. */
typedef struct {
  double stiffness;           /* of all together, for a piece that its place in the cache pulls with 1 */
  double limits[SEAM_POINTS]; /* of their stretch */
  int32_t lives[SEAM_POINTS]; /* the frames, counted from home, for which each holds */
} Springs;

/* A piece that moves a point. */
typedef struct {
  int32_t place; /* in the neighbourhood */
  float weight;
  float firm; /* its weight times its hold, while no spring near it has snapped */
} Influence;

/* Those on each point of a piece, which is itself the first. */
typedef struct {
  Indices starts;
  LIST(Influence) influences;
} Wrap;

struct Network {
  Shot *shot;
  double gap, reach, mean_size;
  Neighbourhood hood;
  Seams seams;
  Springs *springs; /* for each seam */
  Wrap *wraps;      /* for each of this rank's pieces */
  NetworkState *states;

  /* In the present frame. */
  int32_t age;    /* frames from home */
  Pose *motions;  /* of each neighbour */
  int *holding;   /* how many of each seam's springs */
  Mat3 *turns;    /* their rotations again, which are quicker so */
  bool *is_torn;  /* whether any of its springs has snapped */
  int32_t *slots; /* scratch, for each neighbour */
  LIST(double) holds;
};

/* relax.c */
/* Collective. Moves this rank's flights to where the springs that hold are in balance. */
PetscErrorCode network_relax(Network *network, Flight *flights);

/* refine.c */
/* Makes triangles of the skin, with edges no longer than `detail` near any of the boxes, and a normal of its own for
 * each point. */
void skin_refine(Polygons *skin, double detail, const Bounds *boxes, size_t count);

/* wrap.c */
/* Refines a piece's skin, and finds what moves each of its points. */
void wrap_bind(Network *network, size_t piece, double detail);
