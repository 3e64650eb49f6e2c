#include "geometry/pack.h"
#include "geometry/parts.h"
#include "post/shot/breakage.h"

#define SHEET_THICKNESS 0.02 /* of the parent's size */
#define FLOOR_DEPTH 2        /* times the broken parents' mean size */

const Shape *fragment_collider(const Breakage *breakage, int32_t fragment, size_t parent)
{
  ShotPiece *piece = &breakage->shot->pieces.items[fragment];
  piece_make_solid(piece, breakage->shot->blur, SHEET_THICKNESS * breakage->parents.items[parent].size);
  return piece->shape;
}

/* The hulls of the fragments that stay, about the parent's centre, so that it turns as the parent does. */
static Shape *core_shape(const Breakage *breakage, size_t parent)
{
  LIST(Hull) hulls = {0};
  for (int32_t i = breakage->firsts.items[parent]; i < breakage->firsts.items[parent + 1]; i++) {
    if (is_released(breakage, i)) continue;
    const Shape *shape = fragment_collider(breakage, i, parent);
    const Vec3 shift = vec_sub(breakage->shot->pieces.items[i].centre, breakage->parents.items[parent].centre);
    for (size_t part = 0; part < shape_part_count(shape); part++) {
      Hull hull = hull_copy(&shape_part(shape, part)->hull);
      for (size_t v = 0; v < hull.vertices.count; v++) hull.vertices.items[v] = vec_add(hull.vertices.items[v], shift);
      for (size_t f = 0; f < hull.faces.count; f++)
        hull.faces.items[f].offset += vec_dot(hull.faces.items[f].normal, shift);
      LIST_PUSH(hulls, hull);
    }
  }
  Shape *core = shape_from_hulls(hulls.items, hulls.count, NULL);
  shape_set_centre(core, vec(0, 0, 0));
  for (size_t i = 0; i < hulls.count; i++) hull_clear(&hulls.items[i]);
  free(hulls.items);
  return core;
}

/* A base piece could press a fragment through a floor that is only a sheet, so that gets a depth. NULL for others. */
static Shape *floor_shape(const Breakage *breakage, const ShotPiece *piece, double bottom)
{
  const Vec3 up = upward(breakage->shot->world);
  if (piece->volume > 0 || piece->moved > 0 || piece_is_plane(piece) || !quat_equal(piece->stance, QUAT_IDENTITY) ||
      vec_dot(piece->centre, up) > bottom + 1e-6 * piece->size + breakage->shot->blur)
    return NULL;
  return piece_slab(piece, vec_scale(-FLOOR_DEPTH * breakage->mean_size, up));
}

Shape *parent_collider(const Breakage *breakage, size_t parent, double bottom)
{
  if (sheds(breakage, parent)) return core_shape(breakage, parent);
  ShotPiece *whole = whole_of(breakage, parent);
  Shape *slab = floor_shape(breakage, whole, bottom);
  return slab ? slab : shape_copy(piece_shape(whole, breakage->shot->blur));
}
