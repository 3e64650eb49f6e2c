/* VTKHDF frames, laid out like a run's frames of bodies. VTK keeps values on points, so a vertex whose corners differ
 * in texture place or normal is written once for each. */
#include <string.h>

#include "geometry/pack.h"
#include "io/vtkhdf.h"
#include "post/shot/still.h"

/* A point of the file. */
typedef struct {
  int32_t piece, point, normal; /* the last two are places in a Still */
  double uv[2];
} Vertex;

struct HdfWriter {
  const Results *results;
  const int64_t *ids;
  LIST(Vertex) vertices;
  Indices corners;
  View cells; /* the arrays on the triangles */
};

static void *add_array(View *view, const char *name, Location location, ValueType type, int components)
{
  const size_t count = location == ON_CELLS ? view->triangles.count : view->point_count;
  void *data = view_scratch(view, count * (size_t)components, value_size(type));
  view_add(view, (ViewArray){name, NULL, location, type, components, data});
  return data;
}

static void add_corners(HdfWriter *writer, const Polygons *triangles, Vertex firsts)
{
  Index places = {0};
  for (const Wedge *corner = triangles->corners.items; corner < triangles->corners.items + triangles->corners.count;
       corner++) {
    const uint64_t hash =
        random_key(random_key((uint64_t)corner->point, (uint64_t)corner->uv), (uint64_t)corner->normal);
    if (index_find(&places, (int64_t)hash) < 0) {
      const Vec3 uv = corner->uv < 0 ? vec(0, 0, 0) : triangles->uvs.items[corner->uv];
      index_set(&places, (int64_t)hash, (int32_t)writer->vertices.count);
      LIST_PUSH(writer->vertices,
                (Vertex){firsts.piece, firsts.point + corner->point, firsts.normal + corner->normal, {uv.x, uv.y}});
    }
    LIST_PUSH(writer->corners, index_find(&places, (int64_t)hash));
  }
  free(places.slots);
}

typedef struct {
  int32_t piece, label;
  bool inner;
} Facet;

static void describe_cells(HdfWriter *writer, const Facet *facets)
{
  const Shot *shot = writer->results->shot;
  View *view = &writer->cells;
  int64_t *id = add_array(view, "id", ON_CELLS, VALUE_INT64, 1),
          *source = add_array(view, "piece", ON_CELLS, VALUE_INT64, 1);
  int32_t *group = add_array(view, "group", ON_CELLS, VALUE_INT32, 1);
  int32_t *label = shot_has_labels(shot) ? add_array(view, "label", ON_CELLS, VALUE_INT32, 1) : NULL;
  uint8_t *dynamic = add_array(view, "dynamic", ON_CELLS, VALUE_UINT8, 1),
          *inner = add_array(view, "inner", ON_CELLS, VALUE_UINT8, 1);
  uint8_t *material = add_array(view, "material", ON_CELLS, VALUE_UINT8, 1),
          *loose = add_array(view, "released", ON_CELLS, VALUE_UINT8, 1);
  uint8_t *sheet = add_array(view, "sheet", ON_CELLS, VALUE_UINT8, 1);
  for (size_t t = 0; t < view->triangles.count; t++) {
    const ShotPiece *piece = &shot->pieces.items[facets[t].piece];
    id[t] = writer->ids[facets[t].piece];
    source[t] = piece->source;
    group[t] = piece->entry;
    if (label) label[t] = facets[t].label;
    dynamic[t] = shot->entries.items[piece->entry].motion == MOTION_DYNAMIC;
    inner[t] = facets[t].inner;
    material[t] = (uint8_t)piece->material;
    loose[t] = piece->is_loose;
    sheet[t] = piece->volume == 0 && !piece_is_plane(piece);
  }
}

HdfWriter *hdf_writer_new(const Results *results, const int64_t *ids)
{
  const ShotPieces *pieces = &results->shot->pieces;
  HdfWriter *writer = NEW(HdfWriter, 1);
  LIST(Facet) facets = {0};
  *writer = (HdfWriter){results, .ids = ids};
  for (Vertex firsts = {0}; (size_t)firsts.piece < pieces->count; firsts.piece++) {
    Polygons triangles = polygons_triangulated(&pieces->items[firsts.piece].skin);
    add_corners(writer, &triangles, firsts);
    for (size_t t = 0; t < triangles.faces.count; t++)
      LIST_PUSH(facets, (Facet){firsts.piece, triangles.faces.items[t].label, triangles.faces.items[t].inner});
    firsts.point += (int32_t)triangles.points.count;
    firsts.normal += (int32_t)triangles.normals.count;
    polygons_clear(&triangles);
  }
  writer->cells.triangles = (ViewTriangles){facets.count, writer->corners.items};
  describe_cells(writer, facets.items);
  free(facets.items);
  return writer;
}

static View view_of_mesh(const HdfWriter *writer, const Still *still)
{
  const Shot *shot = writer->results->shot;
  View view = {"post", VIEW_MESH, .point_count = writer->vertices.count, writer->cells.triangles};
  Vec3 *position = add_array(&view, "position", ON_POINTS, VALUE_FLOAT64, 3),
       *velocity = add_array(&view, "velocity", ON_POINTS, VALUE_FLOAT64, 3);
  Vec3 *normal = shot->has_normals ? add_array(&view, "normal", ON_POINTS, VALUE_FLOAT64, 3) : NULL;
  double(*uv)[2] = shot->has_uvs ? add_array(&view, "uv", ON_POINTS, VALUE_FLOAT64, 2) : NULL;
  for (size_t i = 0; i < view.point_count; i++) {
    const Vertex *vertex = &writer->vertices.items[i];
    const Flight *flight = &still->flights[vertex->piece];
    position[i] = still->points[vertex->point];
    velocity[i] = vec_add(flight->velocity, vec_cross(flight->spin, vec_sub(position[i], flight->centre)));
    if (normal) normal[i] = still->normals[vertex->normal];
    if (uv) memcpy(uv[i], vertex->uv, sizeof *uv);
  }
  for (size_t n = 0; n < writer->cells.arrays.count; n++) view_add(&view, writer->cells.arrays.items[n]);
  return view;
}

static View view_of_transforms(const HdfWriter *writer, const Still *still)
{
  const ShotPieces *pieces = &writer->results->shot->pieces;
  View view = {"transforms", VIEW_POINTS, .point_count = pieces->count};
  int64_t *id = add_array(&view, "id", ON_POINTS, VALUE_INT64, 1),
          *source = add_array(&view, "piece", ON_POINTS, VALUE_INT64, 1);
  int32_t *group = add_array(&view, "group", ON_POINTS, VALUE_INT32, 1);
  Vec3 *position = add_array(&view, "position", ON_POINTS, VALUE_FLOAT64, 3),
       *velocity = add_array(&view, "velocity", ON_POINTS, VALUE_FLOAT64, 3);
  Vec3 *spin = add_array(&view, "spin", ON_POINTS, VALUE_FLOAT64, 3);
  Quat *orientation = add_array(&view, "orientation", ON_POINTS, VALUE_FLOAT64, 4);
  for (size_t i = 0; i < pieces->count; i++) {
    id[i] = writer->ids[i];
    source[i] = pieces->items[i].source;
    group[i] = pieces->items[i].entry;
    position[i] = still->flights[i].centre;
    orientation[i] = quat_multiply(still->flights[i].rotation, pieces->items[i].stance);
    velocity[i] = still->flights[i].velocity;
    spin[i] = still->flights[i].spin;
  }
  return view;
}

static void add_shapes(HdfFile *file, Shot *shot)
{
  View rows = {"shapes", VIEW_POINTS, .point_count = shot->pieces.count}, packed = {.name = "packed_shapes"};
  ShapeBytes bytes = {0};
  add_array(&rows, "copy", ON_POINTS, VALUE_INT64, 1);
  int64_t *cluster = add_array(&rows, "cluster", ON_POINTS, VALUE_INT64, 1),
          *length = add_array(&rows, "length", ON_POINTS, VALUE_INT64, 1);
  int64_t *checksum = add_array(&rows, "checksum", ON_POINTS, VALUE_INT64, 1);
  uint8_t *material = add_array(&rows, "material", ON_POINTS, VALUE_UINT8, 1);
  for (size_t i = 0; i < shot->pieces.count; i++) {
    const size_t first = bytes.count;
    shape_pack(piece_shape(&shot->pieces.items[i], shot->blur), &bytes);
    cluster[i] = shot->pieces.items[i].source;
    material[i] = (uint8_t)shot->pieces.items[i].material;
    length[i] = (int64_t)(bytes.count - first);
    checksum[i] = shape_checksum(bytes.items + first, bytes.count - first);
  }
  packed.point_count = bytes.count;
  view_add(&packed, (ViewArray){"bytes", NULL, ON_POINTS, VALUE_UINT8, 1, bytes.items});
  vtkhdf_add_shapes(file, &rows, &packed);
  view_close(&packed);
  view_close(&rows);
  free(bytes.items);
}

PetscErrorCode hdf_write(HdfWriter *writer, const Still *still, const char *path)
{
  Shot *shot = writer->results->shot;
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(vtkhdf_begin(shot->world, path, still->time, &file));
  View transforms = view_of_transforms(writer, still), mesh = view_of_mesh(writer, still);
  vtkhdf_add_bodies(file, &mesh, &transforms, writer->results->single);
  if (!still->frame) add_shapes(file, shot);
  view_close(&transforms);
  view_close(&mesh);
  PetscFunctionReturn(hdf_finish(file));
}

void hdf_writer_free(HdfWriter *writer)
{
  if (!writer) return;
  view_close(&writer->cells);
  free(writer->vertices.items);
  free(writer->corners.items);
  free(writer);
}
