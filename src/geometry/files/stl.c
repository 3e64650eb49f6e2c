/* STL, as text or binary. Its normals are the facets' own, and its solids become groups. */
#include <strings.h>

#include "geometry/files/formats.h"

enum { HEADER = 84, FACET = 50 };

/* A binary file may start with "solid" too, but the count after its header always has a zero byte. */
bool stl_is_text(const Text *bytes)
{
  return bytes->length < HEADER || strlen(bytes->chars) >= HEADER;
}

static void add_corner(Polygons *polygons, Vec3 point)
{
  LIST_PUSH(polygons->corners, (Wedge){(int32_t)polygons->points.count, -1, -1});
  LIST_PUSH(polygons->points, point);
}

static int32_t label_of_solid(PolygonFile *file, const char *line)
{
  char *name = rest_of_line(line);
  const int32_t place = labels_place(&file->labels, (const char *[]){"", name, "", ""});
  free(name);
  return place;
}

static PetscErrorCode read_text(Text *bytes, PolygonFile *file)
{
  Polygons *polygons = &file->polygons;
  int32_t label = label_of_solid(file, "");
  long line = 1, solids = 0;
  bool ended = false;
  PetscFunctionBeginUser;
  PetscCall(bytes_as_lines(bytes));
  for (char *start = bytes->chars; *start; start = strchr(start, '\n') + 1, line++) {
    char *word = start + strspn(start, BLANKS);
    if (starts_with_word(word, "vertex")) {
      char *cursor = word + strlen("vertex");
      Vec3 point;
      InputCheck(take_point(&cursor, &point, &file->digits), BAD_VERTEX, line);
      add_corner(polygons, point);
    } else if (starts_with_word(word, "endfacet")) {
      InputCheck(polygons->corners.count == 3 * (polygons->faces.count + 1),
                 "has a facet without three vertices, up to line %ld; mend it", line);
      polygons_end_face(polygons, (Ring){.label = label});
    } else if (starts_with_word(word, "solid")) {
      label = label_of_solid(file, word + strlen("solid"));
      solids++;
      ended = false;
    } else if (!strncasecmp(word, "endsolid", strlen("endsolid"))) {
      ended = true;
    }
  }
  InputCheck(ended && polygons->corners.count == 3 * polygons->faces.count, CUT_SHORT);
  for (size_t f = 0; f < polygons->faces.count && solids == 1; f++) polygons->faces.items[f].label = 0; /* a title */
  PetscFunctionReturn(0);
}

static PetscErrorCode read_binary(Text *bytes, PolygonFile *file)
{
  const uint64_t facets = bytes_as_unsigned(bytes->chars + HEADER - 4, 4, false), length = HEADER + FACET * facets;
  InputCheck(bytes->length >= length, CUT_SHORT);
  InputCheck(bytes->length < length + FACET, "holds more than the %lu triangles that it announces; save it again",
             (unsigned long)facets);
  bytes->length = length;
  const int32_t label = label_of_solid(file, "");
  for (const char *facet = bytes->chars + HEADER; facet < bytes->chars + length; facet += FACET) {
    float numbers[12]; /* the normal comes first */
    for (int i = 3; i < LENGTH(numbers); i++)
      memcpy(&numbers[i], &(uint32_t){(uint32_t)bytes_as_unsigned(facet + 4 * i, 4, false)}, sizeof(float));
    for (int i = 3; i < LENGTH(numbers); i += 3)
      add_corner(&file->polygons, vec(numbers[i], numbers[i + 1], numbers[i + 2]));
    polygons_end_face(&file->polygons, (Ring){.label = label});
  }
  return 0;
}

PetscErrorCode stl_read(Text *bytes, Reading reading, PolygonFile *file)
{
  (void)reading;
  file->shares_no_points = true;
  return (stl_is_text(bytes) ? read_text : read_binary)(bytes, file);
}
