#include "post/shot/piece.h"

#include "geometry/rebuild.h"
#include "geometry/shells.h"

#define SAME_POINT 1e-6   /* of the size */
#define LARGEST_HOLES 0.1 /* of the area */
#define FLATTEST 1e-7     /* volume over area and size */

static const Fit collision_fit = {.tolerance = 0.1, .most_parts = 16, .negligible = 0.02};

double piece_enclose(const ShotPiece *piece, Surface *surface)
{
  *surface = polygons_surface(&piece->skin, piece->centre);
  int32_t *heirs = points_merge(surface->points.items, surface->points.count, SAME_POINT * piece->size);
  for (size_t i = 0; i < surface->corners.count; i++) surface->corners.items[i] = heirs[surface->corners.items[i]];
  free(heirs);
  const size_t count = surface_count(surface);
  const double area = surface_area(surface);
  surface_fill_holes(surface);
  const double volume = count ? surface_volume(surface) : 0;
  if (surface_area(surface) <= (1 + LARGEST_HOLES) * area && fabs(volume) > FLATTEST * area * piece->size)
    return volume;
  surface->inner.count = count;
  surface->corners.count = 3 * count;
  return 0;
}

static void turn_inside_out(Surface *surface)
{
  for (size_t t = 0; t < surface_count(surface); t++) surface_turn_triangle(surface, t);
}

static Vec3 middle_of_area(const Surface *surface)
{
  Vec3 sum = vec(0, 0, 0);
  double total = 0;
  for (size_t t = 0; t < surface_count(surface); t++) {
    const double weight = vec_length(triangle_span(surface_triangle(surface, t)));
    sum = vec_add_scaled(sum, weight, triangle_middle(surface_triangle(surface, t)));
    total += weight;
  }
  return total > 0 ? vec_scale(1 / total, sum) : sum;
}

ShotPiece piece_new(Polygons *skin)
{
  const Bounds bounds = polygons_bounds(skin);
  ShotPiece piece = {*skin, vec_between(bounds.lower, bounds.upper, 0.5), bounds_diagonal(bounds),
                     .stance = QUAT_IDENTITY};
  Surface surface;
  *skin = (Polygons){0};
  const double volume = piece_enclose(&piece, &surface), gyration = piece.size * piece.size / 18; /* a cube's */
  if (volume < 0) turn_inside_out(&surface);
  const Moments moments = volume != 0 ? surface_moments(&surface, surface_count(&surface)) : (Moments){0};
  piece.area = surface_area(&surface);
  piece.volume = fabs(volume);
  piece.centre = vec_add(piece.centre, volume != 0 ? moments_centre(&moments) : middle_of_area(&surface));
  piece.inertia = volume != 0 ? moments_inertia(&moments) : mat_diagonal(gyration, gyration, gyration);
  surface_clear(&surface);
  return piece;
}

void piece_clear(ShotPiece *piece)
{
  polygons_clear(&piece->skin);
  shape_free(piece->shape);
  piece->shape = NULL;
}

void pieces_clear(ShotPieces *pieces)
{
  for (size_t i = 0; i < pieces->count; i++) piece_clear(&pieces->items[i]);
  free(pieces->items);
  *pieces = (ShotPieces){0};
}

Vec3 piece_nearest(const ShotPiece *piece, Vec3 point)
{
  const Polygons *skin = &piece->skin;
  Vec3 nearest = piece->centre;
  double least = INFINITY;
  for (const Ring *face = skin->faces.items; face < skin->faces.items + skin->faces.count; face++)
    for (int32_t i = face->first + 2; i < face->first + face->count; i++) {
      const Triangle blade = {
          {polygons_corner(skin, face->first), polygons_corner(skin, i - 1), polygons_corner(skin, i)}};
      const Vec3 found = triangle_nearest(blade, point);
      const double square = vec_square(vec_sub(found, point));
      if (square < least) nearest = found;
      least = lesser(square, least);
    }
  return nearest;
}

double piece_extent(const ShotPiece *piece, const Flight *flight, Vec3 way)
{
  const Vec3 own = quat_unrotate(flight->rotation, way);
  double most = vec_dot(piece->centre, own);
  for (size_t i = 0; i < piece->skin.points.count; i++) most = greater(most, vec_dot(piece->skin.points.items[i], own));
  return most - vec_dot(piece->centre, own) + vec_dot(flight->centre, way);
}

/* The hull of its points, each spread to an octahedron if that is what it takes to give it a volume. */
static Shape *thickened(const ShotPiece *piece, double thickness)
{
  const Polygons *skin = &piece->skin;
  LIST(Vec3) points = {0};
  Vec3 normal = vec(0, 0, 0);
  Hull hull = {0};
  for (size_t f = 0; f < skin->faces.count; f++) normal = vec_add(normal, polygons_span(skin, &skin->faces.items[f]));
  normal = vec_unit_or(normal, vec(0, 0, 1));
  const Vec3 ways[] = {normal, vec_perpendicular(normal), vec_cross(normal, vec_perpendicular(normal))};
  bool is_built = false;
  for (int way = 0; way < LENGTH(ways) && !is_built; way++) {
    for (size_t i = 0; i < 2 * skin->points.count; i++)
      LIST_PUSH(points, vec_add_scaled(vec_sub(skin->points.items[i / 2], piece->centre),
                                       i % 2 ? thickness / 2 : -thickness / 2, ways[way]));
    is_built = hull_build(points.items, (int)points.count, 3, &hull);
  }
  Shape *shape = shape_from_hulls(&hull, 1, NULL);
  hull_clear(&hull);
  free(points.items);
  return shape;
}

static Shape *rebuilt(const ShotPiece *piece, double blur)
{
  Surface surface;
  const double volume = piece_enclose(piece, &surface);
  if (volume < 0) turn_inside_out(&surface);
  if (volume != 0) return shape_rebuild(&surface, 3, lesser(blur, 1e-3 * piece->size), collision_fit);
  Shape *sheet = piece->area > 0 ? shape_from_mesh(mesh_new(&surface, 0, 0)) : NULL;
  surface_clear(&surface);
  return sheet;
}

const Shape *piece_shape(ShotPiece *piece, double blur)
{
  if (piece->shape) return piece->shape;
  piece->shape = rebuilt(piece, blur);
  if (!piece->shape) piece->shape = thickened(piece, greater(0.01 * piece->size, greater(blur, 1e-9)));
  shape_set_centre(piece->shape, vec(0, 0, 0));
  return piece->shape;
}

void piece_make_solid(ShotPiece *piece, double blur, double thickness)
{
  if (piece->volume > 0 && piece_shape(piece, blur)->kind != SHAPE_MESH) return;
  shape_free(piece->shape);
  piece->shape = thickened(piece, thickness);
  shape_set_centre(piece->shape, vec(0, 0, 0));
}

Shape *piece_slab(const ShotPiece *piece, Vec3 shift)
{
  const Polygons *skin = &piece->skin;
  LIST(Vec3) points = {0};
  Hull hull = {0};
  for (size_t i = 0; i < 2 * skin->points.count; i++)
    LIST_PUSH(points, vec_add_scaled(vec_sub(skin->points.items[i / 2], piece->centre), (double)(i % 2), shift));
  Shape *slab = hull_build(points.items, (int)points.count, 3, &hull) ? shape_from_hulls(&hull, 1, NULL) : NULL;
  hull_clear(&hull);
  free(points.items);
  if (slab && fabs(slab->volume / (piece->area * vec_length(shift)) - 1) < 1e-3) {
    shape_set_centre(slab, vec(0, 0, 0));
    return slab;
  }
  shape_free(slab);
  return NULL;
}
