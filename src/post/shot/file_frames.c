/* One frame of a cache of files: whether it has the first frame's faces, and whether each piece has moved rigidly. */
#include <float.h>
#include <string.h>

#include "geometry/fit.h"
#include "post/shot/loader.h"

#define RIGID_ENOUGH 2e-4  /* of a piece's size */
#define MOST_STEPS 2.5     /* of the last digit, by which a point may miss its fit: two roundings, on three axes */
#define ROUND_NUMBERS 0.01 /* of the mean size: the most rounding that is guessed from numbers which may be exact */

static double largest_coordinate(const Vec3 *points, size_t count)
{
  double most = 0;
  for (size_t i = 0; i < count; i++)
    most = greater(most, greater(fabs(points[i].x), greater(fabs(points[i].y), fabs(points[i].z))));
  return most;
}

double loader_rounding(const FileLoader *loader, Digits digits, const Vec3 *points, size_t count, bool may_be_floats)
{
  const double most = largest_coordinate(points, count);
  digits = digits_join(digits, loader->digits);
  const double step = most > 0 ? digits_step(digits, most) : 0;
  bool were_floats = may_be_floats;
  for (size_t i = 0; i < 3 * count && were_floats; i++)
    were_floats = fabs(points[i / 3].at[i % 3] - (float)points[i / 3].at[i % 3]) <= step + DBL_EPSILON * most;
  const double guessed = (digits.padded ? 0 : step) + (were_floats ? 2 * FLT_EPSILON * most : 0);
  return (digits.padded ? step : 0) + lesser(guessed, ROUND_NUMBERS * loader->mean_size);
}

static const char *name_of(const PolygonFile *file, size_t face)
{
  char *const *words = file->labels.list.items[file->polygons.faces.items[face].label].words;
  return *words[LABEL_GROUP] ? words[LABEL_GROUP] : words[LABEL_OBJECT];
}

/* Such as "piece 3 (`roof`, from face 19)". */
static void describe_piece(const FileLoader *loader, int32_t piece, char text[], size_t size)
{
  size_t face = 0;
  while (loader->piece_of_face[face] != piece) face++;
  const char *name = name_of(&loader->first, face);
  snprintf(text, size, "piece %d (%s%.100s%sfrom face %zu)", piece, *name ? "`" : "", name, *name ? "`, " : "",
           face + 1);
}

static bool has_same_corners(const Polygons *a, const Polygons *b, size_t face)
{
  const Ring *one = &a->faces.items[face], *other = &b->faces.items[face];
  bool same = one->count == other->count;
  for (int32_t i = 0; i < one->count && same; i++)
    same = a->corners.items[one->first + i].point == b->corners.items[other->first + i].point;
  return same;
}

static bool has_same_sides(const Polygons *a, const Polygons *b, size_t face, double tolerance)
{
  const Ring *one = &a->faces.items[face], *other = &b->faces.items[face];
  bool same = one->count == other->count;
  for (int32_t i = 0; i < one->count && same; i++) {
    const Vec3 was = vec_sub(polygons_corner(a, ring_next(one, one->first + i)), polygons_corner(a, one->first + i));
    const Vec3 is =
        vec_sub(polygons_corner(b, ring_next(other, other->first + i)), polygons_corner(b, other->first + i));
    same = fabs(vec_length(was) - vec_length(is)) <= tolerance;
  }
  return same;
}

/* Faces that come or go renumber those after them, so the fault is sought by names and lengths as well. */
static PetscErrorCode refuse_topology(const FileLoader *loader, const char *path, const PolygonFile *file)
{
  const Polygons *first = &loader->first.polygons, *now = &file->polygons;
  const size_t common = PetscMin(first->faces.count, now->faces.count);
  const double tolerance =
      4 * loader_rounding(loader, file->digits, now->points.items, now->points.count, true) + 0.01 * loader->mean_size;
  const bool goes_by_names = !strcmp(name_of(&loader->first, 0), name_of(file, 0));
  size_t face = 0;
  char piece[200];
  while (face < common && has_same_corners(first, now, face) && has_same_sides(first, now, face, tolerance) &&
         !(goes_by_names && strcmp(name_of(&loader->first, face), name_of(file, face)) != 0))
    face++;
  describe_piece(loader, loader->piece_of_face[PetscMin(face, first->faces.count - 1)], piece, sizeof piece);
  return deck_refuse(loader->node,
                     "%s changes the topology %s %s: it has %zu vertices and %zu faces, and %s has %zu and %zu; export "
                     "the same vertices and faces, in the same order, in every frame",
                     path, face < first->faces.count ? "at" : "after", piece, now->points.count, now->faces.count,
                     strrchr(loader->paths.items[0], '/') + 1, first->points.count, first->faces.count);
}

/* The file must be cleared even on failure. */
static PetscErrorCode read_frame(const FileLoader *loader, size_t frame, PolygonFile *file)
{
  const char *path = loader->paths.items[frame];
  const Polygons *first = &loader->first.polygons, *now = &file->polygons;
  DeckCheck(!polygon_file_read(path, READ_SHAPE, file), loader->node, "%s %s", path, error_message());
  bool same = now->faces.count == first->faces.count;
  for (size_t f = 0; f < now->faces.count && same; f++) same = has_same_corners(first, now, f);
  return same ? 0 : refuse_topology(loader, path, file);
}

PetscErrorCode loader_watch_frame(const FileLoader *loader, size_t frame)
{
  PolygonFile file;
  const PetscErrorCode code = read_frame(loader, frame, &file);
  const Polygons *now = &file.polygons;
  if (!code)
    sorting_watch(loader->sorting, now,
                  loader_rounding(loader, file.digits, now->points.items, now->points.count, true));
  polygon_file_clear(&file);
  return code;
}

static PetscErrorCode fit_piece(const FileLoader *loader, size_t frame, Digits digits, int32_t piece,
                                const Vec3 *points, Pose *pose)
{
  const Vec3 *homes = loader->homes + loader->points.starts[piece];
  const size_t count = (size_t)(loader->points.starts[piece + 1] - loader->points.starts[piece]);
  double square = 0,
         allowed = loader->tolerance ? deck_number(loader->tolerance, "") : RIGID_ENOUGH * loader->sizes[piece];
  char name[200];
  *pose = fit_pose(homes, points, count);
  for (size_t i = 0; i < count; i++)
    square = greater(square, vec_square(vec_sub(pose_to_world(*pose, homes[i]), points[i])));
  if (sqrt(square) > allowed && !loader->tolerance)
    allowed += MOST_STEPS * greater(loader_rounding(loader, digits, homes, count, false),
                                    loader_rounding(loader, digits, points, count, true));
  if (sqrt(square) <= allowed) return 0;
  describe_piece(loader, piece, name, sizeof name);
  return deck_refuse(loader->node,
                     "in %s, %s is not rigid: a vertex is %.3g m from where the closest rigid motion takes it, and "
                     "%.3g m is allowed; export rigid pieces, or raise `tolerance` to take this one as rigid",
                     loader->paths.items[frame], name, sqrt(square), allowed);
}

PetscErrorCode loader_fit_frame(const FileLoader *loader, size_t frame, Pose *poses)
{
  PolygonFile file;
  PetscErrorCode code = read_frame(loader, frame, &file);
  const int32_t *starts = loader->points.starts;
  Vec3 *points = NEW(Vec3, starts[loader->count]);
  for (int32_t i = 0; i < starts[loader->count] && !code; i++)
    points[i] = file.polygons.points.items[loader->points.order[i]];
  for (int32_t piece = 0; piece < loader->count && !code; piece++)
    code = fit_piece(loader, frame, file.digits, piece, points + starts[piece], &poses[piece]);
  free(points);
  polygon_file_clear(&file);
  return code;
}
