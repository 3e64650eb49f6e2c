/* Shapes from the triangles that a frame draws. A body's row and its triangles meet on the rank that its id names. */
#include <float.h>
#include <inttypes.h>

#include "core/exchange.h"
#include "geometry/algebra.h"
#include "geometry/rebuild.h"
#include "sim/cache/cache.h"

#define ROOT "/VTKHDF"
#define CELLS ROOT "/CellData"

#define OFF_CENTRE 0.02 /* of the reach */

typedef struct {
  int64_t id, number;
  Triangle triangle;
  uint8_t inner, material;
} Facet;

static int by_body(const void *a, const void *b)
{
  const Facet *first = a, *second = b;
  if (first->id != second->id) return first->id < second->id ? -1 : 1;
  return (first->number > second->number) - (first->number < second->number);
}

static int by_id(const void *a, const void *b)
{
  return (((const Row *)a)->id > ((const Row *)b)->id) - (((const Row *)a)->id < ((const Row *)b)->id);
}

/* The corners of this rank's triangles, as rows of the points; each partition of the file counts its own from 0. */
static int64_t *read_corners(HdfFile *file, HdfBox cells)
{
  const int64_t parts = PetscMax(hdf_length(file, ROOT, "NumberOfCells"), 0);
  const HdfBox all = {1, {parts}, .count = {parts}};
  int64_t *cell_counts = cache_read(file, ROOT, "NumberOfCells", all, VALUE_INT64, 1);
  int64_t *point_counts = cache_read(file, ROOT, "NumberOfPoints", all, VALUE_INT64, 1);
  int64_t *corners = cache_read(file, ROOT, "Connectivity",
                                (HdfBox){1, {3 * cells.whole[0]}, {3 * cells.start[0]}, .count = {3 * cells.count[0]}},
                                VALUE_INT64, 1);
  for (int64_t i = 0, part = 0, first_cell = 0, first_point = 0; i < 3 * cells.count[0]; i++) {
    for (; part + 1 < parts && cells.start[0] + i / 3 >= first_cell + cell_counts[part]; part++) {
      first_cell += cell_counts[part];
      first_point += point_counts[part];
    }
    corners[i] += first_point;
  }
  free(point_counts);
  free(cell_counts);
  return corners;
}

/* The rows of the points that the corners name. */
static HdfBox points_named(HdfFile *file, const int64_t *corners, int64_t count)
{
  const int64_t whole = hdf_length(file, ROOT, "Points");
  int64_t first = count ? INT64_MAX : 0, last = -1;
  for (int64_t i = 0; i < count; i++) {
    first = PetscMin(first, corners[i]);
    last = PetscMax(last, corners[i]);
  }
  if (first < 0 || last >= whole) hdf_spoil(file, "its triangles name points that it lacks");
  return (HdfBox){1, {whole}, {first}, .count = {last + 1 - first}};
}

static uint8_t *read_marks(HdfFile *file, const char *name, HdfBox cells)
{
  if (hdf_length(file, CELLS, name) < 0) return NEW(uint8_t, cells.count[0]);
  return cache_read(file, CELLS, name, cells, VALUE_UINT8, 1);
}

static PetscErrorCode post_facets(const World *world, HdfFile *file, Outbox *outbox)
{
  const int64_t length = hdf_length(file, CELLS, "id");
  PetscFunctionBeginUser;
  if (length < 0) hdf_spoil(file, "it has neither /Shapes nor triangles with an id");
  PetscCall(hdf_check(file));
  const HdfBox cells = share_of(world, length);
  int64_t *corners = read_corners(file, cells), *id = cache_read(file, CELLS, "id", cells, VALUE_INT64, 1);
  uint8_t *inner = read_marks(file, "inner", cells), *material = read_marks(file, "material", cells);
  const HdfBox named = points_named(file, corners, 3 * cells.count[0]);
  const PetscErrorCode code = hdf_check(file);
  Vec3 *points = code ? NULL : cache_read(file, ROOT, "Points", named, VALUE_FLOAT64, 3);
  for (int64_t i = 0; i < cells.count[0] && points; i++) {
    Facet facet = {id[i], cells.start[0] + i, .inner = inner[i], material[i]};
    for (int n = 0; n < 3; n++) facet.triangle.at[n] = points[corners[3 * i + n] - named.start[0]];
    if (id[i] < 0 || material[i] > MATERIAL_PLASTER || !isfinite(vec_square(triangle_span(facet.triangle))))
      hdf_spoil(file, "its triangles are damaged");
    else
      *(Facet *)outbox_add(outbox, (int)(id[i] % world->ranks)) = facet;
  }
  void *const arrays[] = {corners, id, inner, material, points};
  for (int n = 0; n < LENGTH(arrays); n++) free(arrays[n]);
  PetscFunctionReturn(code);
}

static PetscErrorCode add_body(const Cache *cache, const Row *row, const Facet *facets, size_t count,
                               RecordedBodies *bodies)
{
  const Recorded *recorded = role_of(cache, row)->recorded;
  const Sighting start = sighting_of(cache, row);
  const Pose pose = {row->flight.centre, row->flight.rotation};
  Surface surface = {0};
  InputCheck(count, "in %s, body %" PRId64 " has no triangles; write the cache again", cache->folder, row->id);
  for (size_t t = 0; t < count; t++) {
    for (int n = 0; n < 3; n++) LIST_PUSH(surface.points, pose_to_local(pose, facets[t].triangle.at[n]));
    surface_add_triangle(&surface, 3 * t, 3 * t + 1, 3 * t + 2, facets[t].inner);
  }
  const Fit fit = {0.05, recorded->motion == MOTION_DYNAMIC ? 64 : 0, 0}; /* cracks and glue need convex parts */
  Shape *shape = shape_rebuild(&surface, cache->world->dimensions, FLT_EPSILON * vec_length(pose.position), fit);
  InputCheck(shape, "in %s, the triangles of body %" PRId64 " have no area; write the cache again", cache->folder,
             row->id);
  LIST_PUSH(*bodies, (RecordedBody){start, recorded->is_broken ? 0 : start.index, 0, (Material)facets->material,
                                    .shape = shape});
  InputCheck(shape->kind != SHAPE_HULL || vec_length(shape->centre) <= OFF_CENTRE * shape->reach,
             "in %s, the position of body %" PRId64 " is not its centre of mass; write the cache again", cache->folder,
             row->id);
  shape_set_centre(shape, vec(0, 0, 0)); /* the point that the frames follow */
  return 0;
}

static PetscErrorCode add_bodies(const Cache *cache, const Row *rows, size_t count, const Facet *facets,
                                 size_t facet_count, RecordedBodies *bodies)
{
  PetscFunctionBeginUser;
  for (size_t i = 0, first = 0; i < count; i++) {
    while (first < facet_count && facets[first].id < rows[i].id) first++;
    size_t beyond = first;
    while (beyond < facet_count && facets[beyond].id == rows[i].id) beyond++;
    PetscCall(add_body(cache, &rows[i], facets + first, beyond - first, bodies));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode warn_of_concave_bodies(const Cache *cache, const RecordedBodies *bodies)
{
  int any = false;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < bodies->count; i++) any |= !shape_is_convex(bodies->items[i].shape);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, cache->world->comm));
  if (any)
    deck_warn(cache->world, cache->node,
              "it has no exact shapes, so its concave bodies are rebuilt from their triangles, and collide only "
              "roughly as they did; this pumice writes caches that have them");
  PetscFunctionReturn(0);
}

PetscErrorCode cache_rebuild_bodies(const Cache *cache, HdfFile *file, const Rows *rows, RecordedBodies *bodies)
{
  const World *world = cache->world;
  Outbox row_box = {.record_size = sizeof(Row)}, facet_box = {.record_size = sizeof(Facet)};
  Row *own;
  Facet *facets;
  size_t count, facet_count;
  PetscFunctionBeginUser;
  PetscCall(post_facets(world, file, &facet_box));
  PetscCall(outbox_deliver(world->comm, &facet_box, &facets, &facet_count));
  for (size_t i = 0; i < rows->count; i++)
    *(Row *)outbox_add(&row_box, (int)(rows->items[i].id % world->ranks)) = rows->items[i];
  PetscCall(outbox_deliver(world->comm, &row_box, &own, &count));
  if (count) qsort(own, count, sizeof *own, by_id);
  if (facet_count) qsort(facets, facet_count, sizeof *facets, by_body);
  PetscErrorCode code = hdf_check(file);
  if (!code) code = error_agree(world->comm, add_bodies(cache, own, count, facets, facet_count, bodies));
  free(facets);
  free(own);
  PetscFunctionReturn(code ? code : warn_of_concave_bodies(cache, bodies));
}
