/* One description of the layout serves both directions. Trees and neighbours are not stored but built again. */
#include "geometry/pack.h"

#include <string.h>

#include "geometry/assembly.h"

typedef struct {
  ShapeBytes *written; /* NULL while reading */
  const uint8_t *cursor;
} Stream;

static void pass(Stream *stream, void *data, size_t size)
{
  if (!size) return;
  if (stream->cursor) {
    memcpy(data, stream->cursor, size);
    stream->cursor += size;
  } else if (stream->written) {
    LIST_RESERVE(*stream->written, stream->written->count + size);
    memcpy(stream->written->items + stream->written->count, data, size);
    stream->written->count += size;
  }
}

#define PASS(stream, value) pass(stream, &(value), sizeof(value))

/* Seven bits a byte, lowest first; the eighth says that more follow. */
static size_t pass_count(Stream *stream, size_t count)
{
  size_t passed = 0;
  for (int shift = 0;; shift += 7) {
    uint8_t byte = (uint8_t)((count >> shift & 127) | (count >> shift > 127 ? 128 : 0));
    PASS(stream, byte);
    passed |= (size_t)(byte & 127) << shift;
    if (byte < 128) return passed;
  }
}

#define PASS_LENGTH(stream, list)                                                                                      \
  do {                                                                                                                 \
    (list).count = pass_count(stream, (list).count);                                                                   \
    if (!(stream)->written) (list).items = memory_new((list).capacity = (list).count, sizeof *(list).items);           \
  } while (0)

static void pass_indices(Stream *stream, int32_t *indices, size_t count)
{
  for (size_t i = 0; i < count; i++) indices[i] = (int32_t)pass_count(stream, (size_t)indices[i]);
}

static void pass_hull(Stream *stream, Hull *hull)
{
  PASS_LENGTH(stream, hull->vertices);
  PASS_LENGTH(stream, hull->faces);
  PASS_LENGTH(stream, hull->corners);
  pass(stream, hull->vertices.items, hull->vertices.count * sizeof(Vec3));
  pass_indices(stream, hull->corners.items, hull->corners.count);
  for (size_t f = 0; f < hull->faces.count; f++) {
    HullFace *face = &hull->faces.items[f];
    PASS(stream, face->normal);
    PASS(stream, face->offset);
    face->first = (int)pass_count(stream, (size_t)face->first);
    const size_t count_and_mark = pass_count(stream, 2 * (size_t)face->count + face->inner);
    face->count = (int)(count_and_mark / 2);
    face->inner = count_and_mark % 2;
  }
}

static Mesh *pass_mesh(Stream *stream, Mesh *given)
{
  Mesh mesh = given ? *given : (Mesh){0};
  Surface *surface = &mesh.surface;
  PASS_LENGTH(stream, surface->points);
  PASS_LENGTH(stream, surface->corners);
  PASS_LENGTH(stream, surface->inner);
  pass(stream, surface->points.items, surface->points.count * sizeof(Vec3));
  pass_indices(stream, surface->corners.items, surface->corners.count);
  pass(stream, surface->inner.items, surface->inner.count);
  mesh.solid_count = pass_count(stream, mesh.solid_count);
  PASS(stream, mesh.sheet_thickness);
  return given ? given : mesh_new(surface, mesh.solid_count, mesh.sheet_thickness);
}

static void pass_shape(Stream *stream, Shape *shape);

static void pass_assembly(Stream *stream, Shape *shape)
{
  if (!stream->written) shape->assembly = NEW(Assembly, 1);
  Assembly *assembly = shape->assembly;
  PASS_LENGTH(stream, assembly->parts);
  for (size_t i = 0; i < assembly->parts.count; i++) pass_shape(stream, &assembly->parts.items[i]);
  enum { HAS_MESH = 1, IS_LOOSE = 2, HAS_SMOOTH = 4, SPILLS = 8 };
  const size_t flags = pass_count(stream, (assembly->mesh ? HAS_MESH : 0) | (assembly->is_loose ? IS_LOOSE : 0) |
                                              (assembly->smooth ? HAS_SMOOTH : 0) | (assembly->spills ? SPILLS : 0));
  assembly->is_loose = flags & IS_LOOSE;
  assembly->spills = flags & SPILLS;
  if (flags & HAS_MESH) assembly->mesh = pass_mesh(stream, assembly->mesh);
  if (flags & HAS_SMOOTH) assembly->smooth = pass_mesh(stream, assembly->smooth);
  PASS(stream, assembly->thinnest_wall);
  if (!stream->written) assembly_index(assembly);
}

static void pass_shape(Stream *stream, Shape *shape)
{
  shape->kind = (ShapeKind)pass_count(stream, shape->kind);
  shape->dimensions = (int)pass_count(stream, (size_t)shape->dimensions);
  if (shape->kind <= SHAPE_CYLINDER) PASS(stream, shape->radius);
  if (shape->kind <= SHAPE_CYLINDER) PASS(stream, shape->half_height);
  if (shape->kind == SHAPE_BOX) PASS(stream, shape->half);
  if (shape->kind == SHAPE_PLANE) PASS(stream, shape->normal);
  if (shape->kind == SHAPE_HULL) pass_hull(stream, &shape->hull);
  if (!shape_is_convex(shape)) pass_assembly(stream, shape);
  if (shape_is_convex(shape) && shape->kind != SHAPE_HULL) {
    if (!stream->written) shape_measure(shape);
    return;
  }
  PASS(stream, shape->volume);
  PASS(stream, shape->centre);
  PASS(stream, shape->inertia);
  PASS(stream, shape->thickness);
  PASS(stream, shape->reach);
  if (shape->volume > 0) shape->inverse_inertia = mat_invert_symmetric(&shape->inertia);
}

void shape_pack(const Shape *shape, ShapeBytes *bytes)
{
  Shape same = *shape;
  pass_shape(&(Stream){.written = bytes}, &same);
}

Shape *shape_unpack(const uint8_t **cursor)
{
  Stream stream = {.cursor = *cursor};
  Shape *shape = NEW(Shape, 1);
  pass_shape(&stream, shape);
  *cursor = stream.cursor;
  return shape;
}

Shape *shape_copy(const Shape *shape)
{
  ShapeBytes bytes = {0};
  shape_pack(shape, &bytes);
  Shape *copy = shape_unpack(&(const uint8_t *){bytes.items});
  free(bytes.items);
  return copy;
}
