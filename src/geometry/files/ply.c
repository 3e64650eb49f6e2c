/* PLY, as text or binary of either order. */
#include <ctype.h>
#include <strings.h>

#include "geometry/files/formats.h"

typedef enum {
  PLY_CHAR,
  PLY_UCHAR,
  PLY_SHORT,
  PLY_USHORT,
  PLY_INT,
  PLY_UINT,
  PLY_FLOAT,
  PLY_DOUBLE,
  PLY_TYPES
} PlyType;

/* What a property is to us. The first eight are a vertex's numbers. */
enum { ROLE_X, ROLE_NX = 3, ROLE_U = 6, ROLE_V, ROLE_CORNERS, ROLE_CORNER_UVS, ROLE_NONE };

typedef struct {
  int count_type; /* -1 unless it is a list */
  int type, role;
} PlyProperty;

typedef struct {
  double count;
  size_t first, end; /* its properties */
  bool is_vertex, is_face;
} PlyElement;

typedef struct {
  PolygonFile *file;
  bool is_text, big_endian, has[ROLE_NONE + 1];
  LIST(PlyElement) elements;
  LIST(PlyProperty) properties;
  char *cursor, *end;
  double vertex[ROLE_CORNERS]; /* of the row that is being read */
} Ply;

static int type_named(const char *name)
{
  const int place = words_find("char uchar short ushort int uint float double "
                               "int8 uint8 int16 uint16 int32 uint32 float32 float64",
                               name);
  return place < 0 ? place : place % PLY_TYPES;
}

static int role_named(const PlyElement *element, const char *name, bool is_list)
{
  const int own = words_find("x y z nx ny nz", name), uv = words_find("u v s t texture_u texture_v", name);
  if (element->is_vertex && !is_list) return own >= 0 ? own : uv >= 0 ? ROLE_U + uv % 2 : ROLE_NONE;
  if (!element->is_face || !is_list) return ROLE_NONE;
  return words_find("vertex_indices vertex_index", name) >= 0 ? ROLE_CORNERS
         : !strcmp(name, "texcoord")                          ? ROLE_CORNER_UVS
                                                              : ROLE_NONE;
}

static PetscErrorCode add_property(Ply *ply, char words[5][32])
{
  const bool is_list = !strcmp(words[1], "list");
  const char *name = words[is_list ? 4 : 2];
  PlyProperty property = {is_list ? type_named(words[2]) : -1, type_named(words[is_list ? 3 : 1]), ROLE_NONE};
  InputCheck(ply->elements.count && property.type >= 0 && is_list == (property.count_type >= 0),
             "has a property of an unknown type in its header; save it again");
  PlyElement *element = &ply->elements.items[ply->elements.count - 1];
  property.role = role_named(element, name, is_list);
  LIST_PUSH(ply->properties, property);
  element->end++;
  ply->has[property.role] = true;
  ply->file->has_colours |= !strcmp(name, "red");
  return 0;
}

static PetscErrorCode read_header(Ply *ply)
{
  PetscFunctionBeginUser;
  InputCheck(!strncasecmp(ply->cursor, "ply", 3), "does not start with \"ply\"; save it again as PLY");
  for (bool ended = false; !ended;) {
    char *end = strchr(ply->cursor, '\n'), line[160], words[5][32] = {{0}};
    InputCheck(end, CUT_SHORT);
    (void)snprintf(line, sizeof line, "%.*s", (int)(end - ply->cursor), ply->cursor);
    (void)sscanf(line, "%31s %31s %31s %31s %31s", words[0], words[1], words[2], words[3], words[4]);
    ply->cursor = end + 1;
    ended = !strcmp(words[0], "end_header");
    if (!strcmp(words[0], "format")) {
      ply->is_text = !strcmp(words[1], "ascii");
      ply->big_endian = !strcmp(words[1], "binary_big_endian");
    } else if (!strcmp(words[0], "element")) {
      LIST_PUSH(ply->elements, (PlyElement){strtod(words[2], NULL), ply->properties.count, ply->properties.count,
                                            !strcmp(words[1], "vertex"), !strcmp(words[1], "face")});
    } else if (!strcmp(words[0], "property")) {
      PetscCall(add_property(ply, words));
    }
  }
  InputCheck(ply->has[0] && ply->has[1] && ply->has[2], "does not give its vertices an x, a y and a z; save it again");
  InputCheck(ply->has[ROLE_CORNERS], NO_FACES);
  PetscFunctionReturn(0);
}

static bool take_text_value(Ply *ply, double *value, Digits *digits)
{
  char *start = ply->cursor + strspn(ply->cursor, BLANKS);
  if (take_number(&ply->cursor, value, digits)) return true;
  *value = strtod(start, &ply->cursor); /* a NaN may stand where it does no harm */
  return !isspace((unsigned char)*start) && ply->cursor > start && (!*ply->cursor || strchr(SPACES, *ply->cursor));
}

static bool take_value(Ply *ply, int type, double *value, Digits *digits)
{
  static const int sizes[PLY_TYPES] = {1, 1, 2, 2, 4, 4, 4, 8};
  const int size = sizes[type];
  if (ply->is_text) return take_text_value(ply, value, digits);
  if (ply->end - ply->cursor < size) return false;
  const uint64_t bits = bytes_as_unsigned(ply->cursor, size, ply->big_endian);
  const bool is_negative = type % 2 == 0 && bits >> (8 * size - 1);
  float single;
  memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
  memcpy(value, &bits, sizeof *value);
  if (type < PLY_DOUBLE) *value = type == PLY_FLOAT ? single : (double)bits - (is_negative ? ldexp(1, 8 * size) : 0);
  ply->cursor += size;
  return true;
}

static void keep_value(Ply *ply, int role, int64_t place, double value)
{
  Polygons *polygons = &ply->file->polygons;
  const double finite = isfinite(value) ? value : 0;
  if (role < ROLE_CORNERS) ply->vertex[role] = role < ROLE_NX ? value : finite;
  if (role == ROLE_CORNER_UVS && place % 2) polygons->uvs.items[polygons->uvs.count - 1].y = finite;
  if (role == ROLE_CORNER_UVS && place % 2 == 0) LIST_PUSH(polygons->uvs, vec(finite, 0, 0));
  if (role != ROLE_CORNERS) return;
  const int32_t point = value >= 0 && value < INT32_MAX ? (int32_t)value : INT32_MAX;
  LIST_PUSH(polygons->corners, (Wedge){point, ply->has[ROLE_CORNER_UVS] ? -1 : point, point});
}

static bool take_row(Ply *ply, const PlyElement *element)
{
  for (size_t p = element->first; p < element->end; p++) {
    const PlyProperty *property = &ply->properties.items[p];
    double length = 1, value;
    if (property->count_type >= 0 && !(take_value(ply, property->count_type, &length, NULL) && length >= 0))
      return false;
    for (int64_t i = 0; (double)i < length; i++) {
      if (!take_value(ply, property->type, &value, property->role < ROLE_NX ? &ply->file->digits : NULL)) return false;
      keep_value(ply, property->role, i, value);
    }
  }
  if (!ply->is_text) return element->end > element->first;
  ply->cursor += strspn(ply->cursor, BLANKS "\r");
  return *ply->cursor++ == '\n';
}

static void end_vertex(Ply *ply)
{
  Polygons *polygons = &ply->file->polygons;
  const double *own = ply->vertex;
  LIST_PUSH(polygons->points, vec(own[0], own[1], own[2]));
  if (ply->has[ROLE_NX]) LIST_PUSH(polygons->normals, vec(own[ROLE_NX], own[ROLE_NX + 1], own[ROLE_NX + 2]));
  if (ply->has[ROLE_U] && !ply->has[ROLE_CORNER_UVS]) LIST_PUSH(polygons->uvs, vec(own[ROLE_U], own[ROLE_V], 0));
}

static PetscErrorCode read_rows(Ply *ply, const PlyElement *element)
{
  Polygons *polygons = &ply->file->polygons;
  for (int64_t row = 0; (double)row < element->count; row++) {
    const size_t corners = polygons->corners.count, uvs = polygons->uvs.count;
    InputCheck(take_row(ply, element), "is cut short, or its rows do not match its header; copy or save it again");
    if (element->is_vertex) end_vertex(ply);
    if (!element->is_face) continue;
    for (size_t i = 0; uvs + i < polygons->uvs.count && corners + i < polygons->corners.count; i++)
      polygons->corners.items[corners + i].uv = (int32_t)(uvs + i);
    polygons_end_face(polygons, (Ring){0});
  }
  return 0;
}

static PetscErrorCode read_body(Ply *ply, Text *bytes)
{
  PetscFunctionBeginUser;
  if (ply->is_text) {
    bytes->chars[bytes->length++] = '\n';
    bytes->chars[bytes->length] = 0;
  }
  ply->end = bytes->chars + bytes->length;
  for (size_t e = 0; e < ply->elements.count; e++) PetscCall(read_rows(ply, &ply->elements.items[e]));
  InputCheck(ply->cursor + strspn(ply->cursor, SPACES) >= ply->end,
             "holds more than its header announces; save it again");
  PetscFunctionReturn(0);
}

PetscErrorCode ply_read(Text *bytes, Reading reading, PolygonFile *file)
{
  (void)reading;
  bytes_drop_order_mark(bytes);
  labels_place(&file->labels, (const char *[]){"", "", "", ""});
  Ply ply = {file, .cursor = bytes->chars};
  PetscErrorCode code = read_header(&ply);
  if (!code) code = read_body(&ply, bytes);
  free(ply.elements.items);
  free(ply.properties.items);
  return code;
}
