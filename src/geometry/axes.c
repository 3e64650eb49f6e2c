/* Most axes are ruled out without a search for a support point: a face by a point that is known to lie in the other
 * hull, and an edge by its distance from the other hull's best face. */
#include "geometry/axes.h"

enum { MOST_EDGES = 48 };

static Vec3 to_shared(const Placed *placed, Vec3 point)
{
  return vec_add(placed->position, mat_apply(&placed->rotation, point));
}

static Vec3 to_own(const Placed *placed, Vec3 point)
{
  return mat_apply_transposed(&placed->rotation, vec_sub(point, placed->position));
}

static Vec3 support(const Placed *placed, Vec3 direction)
{
  return to_shared(placed, hull_support(placed->hull, mat_apply_transposed(&placed->rotation, direction)));
}

static double face_height(const HullFace *face, Vec3 point)
{
  return vec_dot(face->normal, point) - face->offset;
}

static const HullFace *face_towards(const Hull *hull, Vec3 point)
{
  const HullFace *best = hull->faces.items;
  double most = -INFINITY;
  for (size_t f = 0; f < hull->faces.count; f++) {
    const double height = face_height(&hull->faces.items[f], point);
    if (height > most) best = &hull->faces.items[f];
    most = greater(height, most);
  }
  return best;
}

double placed_height(const Placed *placed, Vec3 point)
{
  const Vec3 own = to_own(placed, point);
  return face_height(face_towards(placed->hull, own), own);
}

static FaceAxis try_face(const Placed *own, const Placed *other, const HullFace *face, Vec3 *lowest)
{
  const Vec3 normal = mat_apply(&own->rotation, face->normal);
  *lowest = to_own(own, support(other, vec_negate(normal)));
  return (FaceAxis){face_height(face, *lowest), face, {normal, face->offset + vec_dot(normal, own->position)}};
}

FaceAxis axes_best_face(const Placed *own, const Placed *other, double margin)
{
  const Vec3 centre = to_own(own, other->centre);
  Vec3 first, latest;
  FaceAxis best = try_face(own, other, face_towards(own->hull, centre), &first);
  latest = first;
  for (size_t f = 0; f < own->hull->faces.count && best.separation <= margin; f++) {
    const HullFace *face = &own->hull->faces.items[f];
    if (face_height(face, centre) <= best.separation || face_height(face, first) <= best.separation ||
        face_height(face, latest) <= best.separation)
      continue;
    const FaceAxis tried = try_face(own, other, face, &latest);
    if (tried.separation > best.separation) best = tried;
  }
  return best;
}

typedef struct {
  int count;
  Vec3 starts[MOST_EDGES], ways[MOST_EDGES];
  Vec3 onward[MOST_EDGES]; /* from its end to the next corner of its face */
} Edges;

static bool list_edges_near(const Placed *placed, Plane plane, double reach, Edges *edges)
{
  const Hull *hull = placed->hull;
  const Vec3 normal = mat_apply_transposed(&placed->rotation, plane.normal), *vertices = hull->vertices.items;
  const double level = plane.offset - vec_dot(plane.normal, placed->position) + reach;
  edges->count = 0;
  for (size_t f = 0; f < hull->faces.count; f++) {
    const int *corners = hull->corners.items + hull->faces.items[f].first, count = hull->faces.items[f].count;
    for (int i = 0, previous = count - 1; i < count; previous = i++) {
      if (corners[i] < corners[previous]) continue; /* the face on its other side lists it */
      const Vec3 from = vertices[corners[previous]], to = vertices[corners[i]];
      if (lesser(vec_dot(normal, from), vec_dot(normal, to)) > level) continue;
      if (edges->count == MOST_EDGES) return false;
      edges->starts[edges->count] = to_shared(placed, from);
      edges->onward[edges->count] =
          mat_apply(&placed->rotation, vec_sub(vertices[corners[i + 1 < count ? i + 1 : 0]], to));
      edges->ways[edges->count++] = mat_apply(&placed->rotation, vec_sub(to, from));
    }
  }
  return true;
}

bool axes_try_edges(const Placed *a, const Placed *b, const FaceAxis faces[2], double reach, Gap *gap, double *width)
{
  Edges of_a, of_b;
  Vec3 on_a = a->centre, on_b = b->centre; /* the latest support points */
  if (!list_edges_near(a, faces[1].plane, reach, &of_a) || !list_edges_near(b, faces[0].plane, reach, &of_b))
    return false;
  for (int i = 0; i < of_a.count; i++)
    for (int j = 0; j < of_b.count; j++) {
      const Vec3 across = vec_cross(of_a.ways[i], of_b.ways[j]), between = vec_sub(of_b.starts[j], of_a.starts[i]);
      const double square = vec_square(across), apart = vec_dot(between, across);
      if (apart * apart > reach * reach * square || square == 0) continue;
      const Vec3 lever = vec_cross(across, between);
      const double along_a = vec_dot(lever, of_b.ways[j]), along_b = vec_dot(lever, of_a.ways[i]);
      if (lesser(along_a, along_b) < 0 || greater(along_a, along_b) > square) continue;
      const double scale = copysign(1 / sqrt(square), vec_dot(across, vec_sub(of_a.starts[i], a->centre)));
      if (scale * apart <= gap->distance) continue;
      const Vec3 normal = vec_scale(scale, across);
      const double overhang = greater(vec_dot(of_a.onward[i], normal), 0) - lesser(vec_dot(of_b.onward[j], normal), 0);
      if (scale * apart - overhang <= gap->distance || vec_dot(vec_sub(on_b, on_a), normal) <= gap->distance) continue;
      on_a = support(a, normal);
      if (vec_dot(vec_sub(of_b.starts[j], on_a), normal) <= gap->distance) continue;
      on_b = support(b, vec_negate(normal));
      const double separation = vec_dot(vec_sub(on_b, on_a), normal);
      if (separation <= gap->distance) continue;
      *gap = (Gap){separation, normal, vec_add_scaled(of_a.starts[i], along_a / square, of_a.ways[i])};
      *width = scale * apart;
    }
  return true;
}
