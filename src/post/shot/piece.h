/* A rigid piece of a shot. Its geometry is kept as it lies at home: in the cache's first frame. */
#pragma once

#include "geometry/polygons.h"
#include "rigid/body.h"

typedef struct {
  Polygons skin;
  Vec3 centre;         /* of its volume, or of a sheet's area */
  double size;         /* the diagonal of its bounds */
  double area, volume; /* the volume is 0 for a sheet */
  Mat3 inertia;        /* for unit mass */
  double moved;        /* the furthest that any of it gets from where it starts, roughly; 0 for mere rounding */
  int64_t source;      /* the piece of the cache that it is, or is part of */
  int32_t entry;
  Material material;
  bool is_loose; /* a fragment that leaves its parent */
  Shape *shape;  /* NULL until piece_shape makes it, unless the cache has one. Its centre is the piece's */
  Quat stance;   /* the shape's rotation at home */
} ShotPiece;

typedef LIST(ShotPiece) ShotPieces;

/* Takes the skin, and measures it. */
ShotPiece piece_new(Polygons *skin);
void piece_clear(ShotPiece *piece);
void pieces_clear(ShotPieces *pieces);

/* What takes the piece's points from home to that flight. */
static inline Pose piece_motion(Vec3 centre_at_home, const Flight *flight)
{
  return (Pose){vec_sub(flight->centre, quat_rotate(flight->rotation, centre_at_home)), flight->rotation};
}

/* About the furthest that any of its points is from one flight to the other. */
static inline double piece_travel(const ShotPiece *piece, const Flight *from, const Flight *to)
{
  const Quat turn = quat_multiply(to->rotation, quat_inverse(from->rotation));
  const double chord = quat_equal(from->rotation, to->rotation) ? 0 : vec_length(vec(turn.x, turn.y, turn.z));
  return vec_length(vec_sub(to->centre, from->centre)) + piece->size * chord;
}

/* The skin's triangles about the centre, with shared points. If they enclose a solid, lids for any small holes follow
 * them, and the volume is returned: negative if they face inward. For a sheet it is 0. */
double piece_enclose(const ShotPiece *piece, Surface *surface);
Vec3 piece_nearest(const ShotPiece *piece, Vec3 point);
/* The furthest that any of it lies along the unit vector, in that flight. */
double piece_extent(const ShotPiece *piece, const Flight *flight, Vec3 way);

const Shape *piece_shape(ShotPiece *piece, double blur);
/* Gives a fragment a shape that can be dynamic. A sheet gets this thickness. */
void piece_make_solid(ShotPiece *piece, double blur, double thickness);

/* A sheet swept along `shift`, about its centre. NULL unless it is flat, convex and square to that. */
Shape *piece_slab(const ShotPiece *piece, Vec3 shift);

static inline bool piece_is_plane(const ShotPiece *piece)
{
  return piece->shape && piece->shape->kind == SHAPE_PLANE;
}
