/* Bisects each triangle's longest edge that needs it. Whether an edge does depends on its ends alone, so the triangles
 * on both sides agree, also those of two pieces. */
#include "post/shot/web.h"

enum { DEEPEST = 60 };

typedef struct {
  Polygons made;
  double detail;
  const Bounds *boxes;
  size_t count;
  Index points, uvs, normals; /* the middles, by their ends */
} Refiner;

static double distance_to_boxes(const Refiner *refiner, Vec3 point)
{
  double least = INFINITY;
  for (size_t i = 0; i < refiner->count && least > 0; i++)
    least = lesser(least, bounds_square_distance(&refiner->boxes[i], point));
  return sqrt(least);
}

/* Its length, or 0 if it is short enough. Edges may grow with their distance from what bends. */
static double length_to_split(const Refiner *refiner, Wedge from, Wedge to)
{
  const Vec3 a = refiner->made.points.items[from.point], b = refiner->made.points.items[to.point];
  const double length = vec_length(vec_sub(a, b));
  return length > refiner->detail &&
                 length > refiner->detail + 2 * distance_to_boxes(refiner, vec_scale(0.5, vec_add(a, b)))
             ? length
             : 0;
}

static int64_t key_of_pair(int32_t a, int32_t b)
{
  return (int64_t)PetscMin(a, b) << 32 | PetscMax(a, b);
}

/* The place of the value midway between two others, which is added if it is new. */
#define MIDDLE_OF(list, index, a, b)                                                                                   \
  ((a) == (b) ? (a) : (LIST_RESERVE(list, (list).count + 1), middle_of((list).items, &(list).count, index, a, b)))

static int32_t middle_of(Vec3 *values, size_t *count, Index *known, int32_t a, int32_t b)
{
  const int32_t place = index_find(known, key_of_pair(a, b));
  if (place >= 0) return place;
  index_set(known, key_of_pair(a, b), (int32_t)*count);
  values[*count] = vec_scale(0.5, vec_add(values[a], values[b]));
  return (int32_t)(*count)++;
}

static void add_triangle(Refiner *refiner, const Ring *face, const Wedge corners[3], int depth)
{
  Polygons *made = &refiner->made;
  double longest = 0;
  int side = 0;
  for (int i = 0; i < 3 && depth < DEEPEST; i++) {
    const double length = length_to_split(refiner, corners[i], corners[(i + 1) % 3]);
    if (length > longest) side = i;
    longest = greater(longest, length);
  }
  if (longest == 0) {
    for (int i = 0; i < 3; i++) LIST_PUSH(made->corners, corners[i]);
    polygons_end_face(made, *face);
    return;
  }
  const Wedge a = corners[side], b = corners[(side + 1) % 3], apex = corners[(side + 2) % 3];
  const Wedge middle = {MIDDLE_OF(made->points, &refiner->points, a.point, b.point),
                        MIDDLE_OF(made->uvs, &refiner->uvs, a.uv, b.uv),
                        MIDDLE_OF(made->normals, &refiner->normals, a.normal, b.normal)};
  add_triangle(refiner, face, (Wedge[]){a, middle, apex}, depth + 1);
  add_triangle(refiner, face, (Wedge[]){middle, b, apex}, depth + 1);
}

/* Points that shared a normal will bend it their own ways. */
static void part_normals(Polygons *skin)
{
  const Polygons old = *skin;
  Index places = {0};
  skin->normals.items = NULL;
  skin->normals.count = skin->normals.capacity = 0;
  for (Wedge *corner = skin->corners.items; corner < skin->corners.items + skin->corners.count; corner++) {
    if (corner->normal < 0) continue;
    const int64_t key = (int64_t)corner->point << 32 | corner->normal;
    if (index_find(&places, key) < 0) {
      index_set(&places, key, (int32_t)skin->normals.count);
      LIST_PUSH(skin->normals, vec_unit_or(old.normals.items[corner->normal], vec(0, 0, 0)));
    }
    corner->normal = index_find(&places, key);
  }
  free(places.slots);
  free(old.normals.items);
}

void skin_refine(Polygons *skin, double detail, const Bounds *boxes, size_t count)
{
  Polygons coarse = polygons_triangulated(skin);
  Refiner refiner = {{coarse.points, coarse.uvs, .normals = coarse.normals}, detail, boxes, .count = count};
  for (size_t t = 0; t < coarse.faces.count; t++)
    add_triangle(&refiner, &coarse.faces.items[t], coarse.corners.items + 3 * t, 0);
  part_normals(&refiner.made);
  void *const lists[] = {coarse.faces.items, coarse.corners.items, refiner.points.slots, refiner.uvs.slots,
                         refiner.normals.slots};
  for (int i = 0; i < LENGTH(lists); i++) free(lists[i]);
  polygons_clear(skin);
  *skin = refiner.made;
}
