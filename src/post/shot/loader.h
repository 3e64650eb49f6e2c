/* A cache of files while it is read. Private to from_files.c and file_frames.c. */
#pragma once

#include "core/sets.h"
#include "post/shot/sequence.h"
#include "post/shot/shot.h"
#include "post/shot/sorting.h"

typedef struct {
  Shot *shot;
  const DeckNode *node, *tolerance; /* the second may be NULL */
  Paths paths;
  PolygonFile first;
  Digits digits;
  Sorting *sorting;

  int32_t count, *piece_of_face;
  Buckets points; /* of each piece */
  Vec3 *homes;    /* in that order */
  double *sizes, mean_size;
} FileLoader;

/* The step between the numbers that such points can have: in their digits, and in the floats that they may
 * have been. */
double loader_rounding(const FileLoader *loader, Digits digits, const Vec3 *points, size_t count, bool may_be_floats);

/* These two read a frame on one rank, and raise ERROR_INPUT if it does not go with the first. */
PetscErrorCode loader_watch_frame(const FileLoader *loader, size_t frame);
/* Gives every piece's motion since the first frame. */
PetscErrorCode loader_fit_frame(const FileLoader *loader, size_t frame, Pose *poses);
