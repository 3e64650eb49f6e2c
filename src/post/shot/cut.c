/* Each face of a fragment remembers the triangle that it was cut from, and takes its texture places and normals from
 * that. A crack gets flat normals, and texture places by projection. */
#include "fracture/lumps.h"
#include "post/shot/breakage.h"

#define TOLERANCE 1e-12 /* of the piece's size */

typedef struct {
  const Shot *shot;
  const ShotPiece *piece;
  Polygons triangles;
  bool is_inside_out;
  Knife knife;
} Cutter;

/* A fragment's skin, while it is made. */
typedef struct {
  Polygons polygons;
  Index uvs, normals; /* by their rounded values */
} Draft;

static Polyhedron as_polyhedron(Cutter *cutter)
{
  Polyhedron whole = {0};
  Surface surface;
  cutter->is_inside_out = piece_enclose(cutter->piece, &surface) < 0;
  LIST_COPY(whole.vertices, surface.points);
  for (size_t t = 0; t < surface_count(&surface); t++) {
    const int32_t *corners = surface.corners.items + 3 * t;
    if (corners[0] == corners[1] || corners[1] == corners[2] || corners[2] == corners[0]) continue;
    if (cutter->is_inside_out) surface_turn_triangle(&surface, t);
    polyhedron_add_triangle(&whole, corners, FACE_OUTER);
    whole.faces.items[whole.faces.count - 1].source = t < cutter->triangles.faces.count ? (int)t + 1 : 0; /* or a lid */
  }
  knife_compact(&cutter->knife, &whole);
  surface_clear(&surface);
  return whole;
}

static int64_t key_of(Vec3 value)
{
  uint64_t key = 0;
  for (int axis = 0; axis < 3; axis++)
    key = random_key(key, (uint64_t)llround(clamp(1e9 * value.at[axis], -1e18, 1e18)));
  return (int64_t)(key >> 1);
}

static Wedge make_wedge(const Shot *shot, Draft *draft, int32_t point, Vec3 uv, Vec3 normal)
{
  Polygons *polygons = &draft->polygons;
  if (shot->has_uvs && index_find(&draft->uvs, key_of(uv)) < 0) {
    index_set(&draft->uvs, key_of(uv), (int32_t)polygons->uvs.count);
    LIST_PUSH(polygons->uvs, uv);
  }
  if (shot->has_normals && index_find(&draft->normals, key_of(normal)) < 0) {
    index_set(&draft->normals, key_of(normal), (int32_t)polygons->normals.count);
    LIST_PUSH(polygons->normals, normal);
  }
  return (Wedge){point, index_find(&draft->uvs, key_of(uv)), index_find(&draft->normals, key_of(normal))};
}

static Wedge wedge_on_triangle(const Cutter *cutter, Draft *draft, const Ring *triangle, int32_t point)
{
  const Polygons *from = &cutter->triangles;
  const Vec3 at = draft->polygons.points.items[point], span = polygons_span(from, triangle);
  Vec3 uv = vec(0, 0, 0), normal = uv;
  for (int32_t i = 0; i < 3; i++) {
    const Wedge corner = from->corners.items[triangle->first + i];
    const Triangle facing = {{at, polygons_corner(from, triangle->first + (i + 1) % 3),
                              polygons_corner(from, triangle->first + (i + 2) % 3)}};
    const double share =
        vec_square(span) > 0 ? clamp(vec_dot(triangle_span(facing), span) / vec_square(span), 0, 1) : 1.0 / 3;
    if (corner.uv >= 0) uv = vec_add_scaled(uv, share, from->uvs.items[corner.uv]);
    if (corner.normal >= 0) normal = vec_add_scaled(normal, share, from->normals.items[corner.normal]);
  }
  return make_wedge(cutter->shot, draft, point, uv, vec_unit_or(normal, normal));
}

static Wedge wedge_on_crack(const Cutter *cutter, Draft *draft, const Face *face, int32_t point)
{
  const Vec3 normal = vec_scale(cutter->is_inside_out ? -1 : 1, vec_unit_or(face->plane.normal, vec(0, 0, 1)));
  const Vec3 u = vec_perpendicular(normal), v = vec_cross(normal, u);
  const Vec3 arm =
      vec_scale(1 / cutter->piece->size, vec_sub(draft->polygons.points.items[point], cutter->piece->centre));
  return make_wedge(cutter->shot, draft, point, vec(0.5 + vec_dot(arm, u), 0.5 + vec_dot(arm, v), 0), normal);
}

static ShotPiece make_fragment(const Cutter *cutter, const Polyhedron *shell)
{
  const ShotPiece *parent = cutter->piece;
  Draft draft = {0};
  for (size_t i = 0; i < shell->vertices.count; i++)
    LIST_PUSH(draft.polygons.points, vec_add(shell->vertices.items[i], parent->centre));
  for (const Face *face = shell->faces.items; face < shell->faces.items + shell->faces.count; face++) {
    const Ring *triangle = face->source ? &cutter->triangles.faces.items[face->source - 1] : NULL;
    for (int i = 0; i < face->count; i++) {
      const int32_t point = shell->edges.items[face->first + (cutter->is_inside_out ? face->count - 1 - i : i)].from;
      LIST_PUSH(draft.polygons.corners, triangle ? wedge_on_triangle(cutter, &draft, triangle, point)
                                                 : wedge_on_crack(cutter, &draft, face, point));
    }
    polygons_end_face(&draft.polygons,
                      triangle ? *triangle : (Ring){.label = parent->skin.faces.items->label, .inner = true});
  }
  free(draft.uvs.slots);
  free(draft.normals.slots);
  ShotPiece fragment = piece_new(&draft.polygons);
  fragment.source = parent->source;
  fragment.entry = parent->entry;
  fragment.material = parent->material;
  fragment.is_loose = parent->is_loose;
  return fragment;
}

/* A sheet has no inside for a cut to lay bare. The knife puts its cap last. */
static void drop_cap(Knife *knife, Polyhedron *part)
{
  if (!part->faces.count || part->faces.items[part->faces.count - 1].source) return;
  part->edges.count = (size_t)part->faces.items[--part->faces.count].first;
  knife_compact(knife, part);
}

static void add_fragments(Cutter *cutter, const Polyhedron *whole, const Polyhedron *cell, ShotPieces *fragments)
{
  const bool is_sheet = cutter->piece->volume == 0;
  Polyhedron part = polyhedron_copy(whole);
  Solid shells = {0};
  for (const Face *side = cell->faces.items; side < cell->faces.items + cell->faces.count && part.faces.count; side++) {
    if (side->kind == FACE_INNER) knife_clip(&cutter->knife, &part, side->plane, FACE_INNER);
    if (is_sheet) drop_cap(&cutter->knife, &part);
  }
  if (cell->faces.count && part.faces.count)
    shells_of(&cutter->knife, &part, &shells);
  else
    polyhedron_clear(&part);
  for (size_t i = 0; i < shells.count; i++)
    if (is_sheet || !is_film(&cutter->knife, &shells.items[i], 1))
      LIST_PUSH(*fragments, make_fragment(cutter, &shells.items[i]));
  solid_clear(&shells);
}

void piece_cut(const Shot *shot, const ShotPiece *piece, Points *seeds, ShotPieces *fragments)
{
  Cutter cutter = {shot, piece, polygons_triangulated(&piece->skin), .knife = {.tolerance = TOLERANCE * piece->size}};
  Polyhedron whole = as_polyhedron(&cutter), cell = {0};
  Voronoi voronoi = voronoi_new(seeds, vec(1, 1, 1));
  const Bounds room = bounds_grow(polyhedron_bounds(&whole), 0.01 * piece->size);
  for (int64_t number = 0; number < (int64_t)voronoi.seeds.count; number++) {
    voronoi_cell(&voronoi, &cutter.knife, number, room, &cell);
    add_fragments(&cutter, &whole, &cell, fragments);
  }
  voronoi_clear(&voronoi);
  polyhedron_clear(&cell);
  polyhedron_clear(&whole);
  polygons_clear(&cutter.triangles);
  knife_clear(&cutter.knife);
}
