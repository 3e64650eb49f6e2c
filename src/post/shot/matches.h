/* The sides of faces that meet without sharing vertices. Private to matches.c and sorting.c.
 * A side runs from a corner of a face to its next, and is known by that corner. */
#pragma once

#include "post/shot/sorting.h"

enum { PARTED = 1, FOLDED = 2 };

/* Two sides that lie on one edge in the first frame. */
typedef struct {
  int32_t sides[2];
  bool opposed; /* as neighbours on one surface are */
  bool is_vague;
  float lever;     /* over which rounding turns its faces */
  float angles[2]; /* from each one's face to the other's, through what is behind it */
} Match;

struct Sorting {
  const Polygons *first;
  double tolerance, blur;
  int32_t *face_of;  /* each corner's */
  bool *is_inverted; /* each face: whether all that hangs together with it is inside out */
  bool *is_rim;      /* each side: whether no other has its very vertices */
  LIST(Match) matches;
  uint8_t *fates; /* of each */
};

static inline int32_t side_end(const Sorting *sorting, int32_t side)
{
  return ring_next(&sorting->first->faces.items[sorting->face_of[side]], side);
}

static inline Vec3 side_way(const Sorting *sorting, const Polygons *frame, int32_t side)
{
  return vec_sub(polygons_corner(frame, side_end(sorting, side)), polygons_corner(frame, side));
}

/* Of the faces that share vertices. The caller frees them. */
int32_t *sets_by_vertices(const Sorting *sorting);

/* Six times the volume under the face, down to the point. */
static inline double cone_under(const Polygons *polygons, const Ring *face, Vec3 apex)
{
  return vec_dot(polygons_span(polygons, face), vec_sub(polygons_corner(polygons, face->first), apex));
}
