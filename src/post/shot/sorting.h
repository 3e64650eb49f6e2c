/* Sorts a file's faces into pieces. Faces that share a vertex belong together. Those that merely meet along an edge, as
 * all do in an STL file, may belong to two pieces that touch; the later frames and the way that the faces turn tell. */
#pragma once

#include "core/error.h"
#include "geometry/polygons.h"

typedef struct Sorting Sorting;

/* The first frame must outlive it. Rounding may have moved its points by `blur`. */
Sorting *sorting_begin(const Polygons *first, double blur);
void sorting_free(Sorting *sorting);

/* Whether any faces merely meet. If so, one rank must watch each frame, and then all must agree. */
bool sorting_has_doubts(const Sorting *sorting);
/* The frame has the first's faces. */
void sorting_watch(Sorting *sorting, const Polygons *frame, double blur);
PetscErrorCode sorting_agree(Sorting *sorting, MPI_Comm comm);

/* Each face's piece, which the caller frees. Pieces are numbered in the order of their first faces. */
int32_t *sorting_pieces(const Sorting *sorting, int32_t *count);
/* A face that lies on another of its piece and looks the same way, or -1. Solids of opposite windings touch like that,
 * and cannot be told apart unless they part. */
int32_t sorting_doubled_face(const Sorting *sorting, const int32_t *pieces);
/* Whether rounding has shrunk the face to a point. Where pieces touch, it may have been given to the wrong one. */
bool sorting_is_speck(const Sorting *sorting, const Ring *face);
