/* The bodies of a cache's first frame. Their shapes come bit for bit from /Shapes. A frame without that has them from
 * its deck where that says all, and else from its triangles. */
#include "geometry/pack.h"
#include "sim/cache/cache.h"

static const char table[] = "/Shapes";

static bool has_packed_shapes(HdfFile *file)
{
  int32_t layout = 0;
  if (hdf_has_group(file, table)) hdf_read_attribute(file, table, "layout", VALUE_INT32, &layout);
  return layout == SHAPE_LAYOUT;
}

/* Reads the bytes of this rank's rows, unless their lengths cannot be right. */
static PetscErrorCode read_bytes(HdfFile *file, const int64_t *lengths, size_t count, uint8_t **bytes)
{
  const int64_t whole = hdf_length(file, table, "bytes");
  int64_t own = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < count && own <= whole; i++)
    own += lengths[i] > 0 && lengths[i] <= whole ? lengths[i] : whole + 1;
  const HdfBox box = hdf_list_box(file, (size_t)own);
  if (box.whole[0] != whole) hdf_spoil(file, "its /Shapes are damaged");
  PetscCall(hdf_check(file));
  *bytes = cache_read(file, table, "bytes", box, VALUE_UINT8, 1);
  PetscFunctionReturn(hdf_check(file));
}

static PetscErrorCode unpack_bodies(const Cache *cache, HdfFile *file, const Rows *rows, RecordedBodies *bodies)
{
  const HdfBox box = hdf_list_box(file, rows->count);
  int64_t *copy = cache_read(file, table, "copy", box, VALUE_INT64, 1);
  int64_t *cluster = cache_read(file, table, "cluster", box, VALUE_INT64, 1);
  uint8_t *material = cache_read(file, table, "material", box, VALUE_UINT8, 1);
  int64_t *length = cache_read(file, table, "length", box, VALUE_INT64, 1);
  int64_t *checksum = cache_read(file, table, "checksum", box, VALUE_INT64, 1);
  uint8_t *bytes = NULL;
  const PetscErrorCode code = read_bytes(file, length, rows->count, &bytes);
  for (size_t i = 0, start = 0; i < rows->count && !code; start += (size_t)length[i++]) {
    const uint8_t *cursor = bytes + start;
    if (role_of(cache, &rows->items[i])->group < 0) continue;
    if (shape_checksum(cursor, (size_t)length[i]) != checksum[i] || material[i] > MATERIAL_PLASTER)
      hdf_spoil(file, "its /Shapes are damaged");
    else
      LIST_PUSH(*bodies, (RecordedBody){sighting_of(cache, &rows->items[i]), copy[i], cluster[i], (Material)material[i],
                                        .shape = shape_unpack(&cursor)});
  }
  void *const arrays[] = {copy, cluster, material, length, checksum, bytes};
  for (int n = 0; n < LENGTH(arrays); n++) free(arrays[n]);
  return code;
}

/* A mesh's file may have changed since. */
static bool deck_has_shape(const Recorded *recorded)
{
  return !recorded->is_broken && deck_find(recorded->origin, "shape") && !deck_find(recorded->origin, "shape.mesh");
}

static PetscErrorCode cast_body(const Cache *cache, const Row *row, RecordedBodies *bodies)
{
  const DeckNode *origin = role_of(cache, row)->recorded->origin;
  const Vec3 repeat = deck_vector(origin, "repeat");
  RecordedBody body = {sighting_of(cache, row), .copy = sighting_of(cache, row).index};
  const double line = floor((double)body.copy / repeat.x);
  const Binding bindings[] = {{.name = "i", .value = fmod((double)body.copy, repeat.x)},
                              {.name = "j", .value = fmod(line, repeat.y)},
                              {.name = "k", .value = floor(line / repeat.y)}};
  Mould *mould;
  PetscErrorCode code = mould_read(cache->world, deck_find(origin, "shape"), USE_OBSTACLE, &mould);
  if (!code) code = mould_cast(mould, bindings, LENGTH(bindings), &body.shape);
  if (!code) LIST_PUSH(*bodies, body);
  mould_free(mould);
  return code;
}

/* Leaves the rows that need their triangles. */
static PetscErrorCode cast_bodies(const Cache *cache, Rows *rows, RecordedBodies *bodies)
{
  size_t kept = 0;
  PetscFunctionBeginUser;
  for (const Row *row = rows->items; row < rows->items + rows->count; row++) {
    if (role_of(cache, row)->group < 0) continue;
    if (deck_has_shape(role_of(cache, row)->recorded))
      PetscCall(cast_body(cache, row, bodies));
    else
      rows->items[kept++] = *row;
  }
  rows->count = kept;
  PetscFunctionReturn(0);
}

static PetscErrorCode make_bodies(const Cache *cache, HdfFile *file, Rows *rows, RecordedBodies *bodies)
{
  PetscFunctionBeginUser;
  PetscCall(cache_read_rows(cache, file, 0, rows));
  if (has_packed_shapes(file)) PetscFunctionReturn(unpack_bodies(cache, file, rows, bodies));
  PetscCall(error_agree(cache->world->comm, cast_bodies(cache, rows, bodies)));
  PetscFunctionReturn(hdf_list_box(file, rows->count).whole[0] ? cache_rebuild_bodies(cache, file, rows, bodies) : 0);
}

PetscErrorCode cache_read_bodies(Recording *recording, RecordedBodies *bodies)
{
  Cache *cache = (Cache *)recording;
  Rows rows = {0};
  HdfFile *file;
  PetscFunctionBeginUser;
  PetscCall(cache_open_frame(cache, 0, &file));
  const PetscErrorCode code = make_bodies(cache, file, &rows, bodies);
  free(rows.items);
  PetscFunctionReturn(cache_close_frame(cache, file, code));
}
