#include "geometry/screen.h"

#include <ctype.h>
#include <stdint.h>
#include <strings.h>

#include "core/memory.h"

#define BLANKS " \t"
#define SPACES " \t\r\n"
#define NO_FACES "has no faces; save it as a surface, not as points or lines"
#define CUT_SHORT "is cut short; copy or save it again"

static void drop_byte_order_mark(Text *file)
{
  if (strncmp(file->chars, "\xef\xbb\xbf", 3) != 0) return;
  file->length -= 3;
  memmove(file->chars, file->chars + 3, file->length + 1);
}

/* Leaves lower case, and "\n" at the end of every line. */
static PetscErrorCode tidy_text(Text *file)
{
  drop_byte_order_mark(file);
  char *chars = file->chars;
  while (file->length && !chars[file->length - 1]) file->length--;
  InputCheck(strlen(chars) == file->length, "is not plain text; save it as ASCII or UTF-8");
  size_t kept = 0;
  for (size_t i = 0; i < file->length; i++)
    if (chars[i] != '\r' || chars[i + 1] != '\n')
      chars[kept++] = chars[i] == '\r' ? '\n' : (char)tolower((unsigned char)chars[i]);
  chars[kept++] = '\n';
  chars[file->length = kept] = 0;
  return 0;
}

static bool starts_with_word(const char *text, const char *word)
{
  return !strncmp(text, word, strlen(word)) && isspace((unsigned char)text[strlen(word)]);
}

/* Steps over a finite decimal on this line. */
static bool take_number(char **cursor, double *number)
{
  char *start = *cursor + strspn(*cursor, BLANKS);
  const size_t length = strspn(start, "0123456789+-.eE");
  *number = strtod(start, cursor);
  return length && *cursor == start + length && isfinite(*number) && (!**cursor || strchr(SPACES "/#", **cursor));
}

static bool take_point(char **cursor)
{
  double number;
  int found = 0;
  while (found < 3 && take_number(cursor, &number)) found++;
  return found == 3;
}

static void blank(char *from, const char *stops)
{
  memset(from, ' ', strcspn(from, stops));
}

static PetscErrorCode screen_obj_face(char *cursor, long line, long vertices, long *faces)
{
  int corners = 0;
  for (double index; !strchr("\n#", cursor[strspn(cursor, BLANKS)]); corners++) {
    InputCheck(take_number(&cursor, &index) && index == floor(index) && index != 0 && index >= (double)-vertices &&
                   index < INT32_MAX,
               "has a face on line %ld that names a vertex which does not exist; mend the line", line);
    if (*cursor == '/') blank(cursor, SPACES);
  }
  blank(cursor, "\n");
  InputCheck(corners, CUT_SHORT " (line %ld)", line);
  *faces += corners >= 3;
  return 0;
}

/* Only positions and faces are left, so textures, normals and materials can do no harm. */
PetscErrorCode screen_obj(Text *file)
{
  long line = 1, vertices = 0, faces = 0;
  PetscFunctionBeginUser;
  PetscCall(tidy_text(file));
  for (char *start = file->chars; *start; start = strchr(start, '\n') + 1, line++) {
    char *word = start + strspn(start, BLANKS), *cursor = word + 1;
    const bool is_vertex = starts_with_word(word, "v"), is_face = starts_with_word(word, "f");
    if (!is_vertex && !is_face) {
      blank(start, "\n");
      continue;
    }
    for (char *end = strchr(word, '\n'); end[-1] == '\\' && end[1] && !memchr(word, '#', (size_t)(end - word));
         end = strchr(end, '\n'))
      end[-1] = end[0] = ' '; /* the line goes on */
    if (is_vertex) {
      InputCheck(take_point(&cursor), "has a vertex on line %ld that is not three finite numbers; mend the line", line);
      blank(cursor, "\n");
      vertices++;
    } else {
      PetscCall(screen_obj_face(cursor, line, vertices, &faces));
    }
    SWAP(char, *start, *word);
  }
  InputCheck(faces, NO_FACES);
  PetscFunctionReturn(0);
}

static uint64_t read_unsigned(const char *bytes, int size, bool big_endian)
{
  uint64_t value = 0;
  for (int i = 0; i < size; i++) value = value << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
  return value;
}

static PetscErrorCode screen_text_stl(Text *file)
{
  static const char no_normal[] = "facet normal 0 0 0"; /* some programs write NaN there */
  long line = 1, corners = 0, facets = 0;
  bool ended = false;
  PetscFunctionBeginUser;
  PetscCall(tidy_text(file));
  for (char *start = file->chars; *start; start = strchr(start, '\n') + 1, line++) {
    char *word = start + strspn(start, BLANKS);
    if (starts_with_word(word, "vertex")) {
      char *cursor = word + strlen("vertex");
      InputCheck(take_point(&cursor), "has a vertex on line %ld that is not three finite numbers; mend the line", line);
      corners++;
    } else if (starts_with_word(word, "endfacet")) {
      InputCheck(corners == 3 * ++facets, "has a facet without three vertices, up to line %ld; mend it", line);
    } else if (starts_with_word(word, "facet") && strcspn(word, "\n") >= sizeof no_normal) {
      blank(word, "\n");
      memcpy(word, no_normal, sizeof no_normal - 1);
    } else if (starts_with_word(word, "solid")) {
      blank(word + strlen("solid"), "\n");
      ended = false;
    } else if (!strncmp(word, "endsolid", strlen("endsolid"))) {
      ended = true;
    }
  }
  InputCheck(ended && corners == 3 * facets, CUT_SHORT);
  InputCheck(facets, NO_FACES);
  PetscFunctionReturn(0);
}

/* A binary file may start with "solid" too, but the count after its header always has a zero byte. */
PetscErrorCode screen_stl(Text *file)
{
  enum { HEADER = 84, FACET = 50 };
  if (file->length < HEADER || strlen(file->chars) >= HEADER) return screen_text_stl(file);
  const uint64_t facets = read_unsigned(file->chars + HEADER - 4, 4, false), length = HEADER + FACET * facets;
  InputCheck(file->length >= length, CUT_SHORT);
  InputCheck(file->length < length + FACET, "holds more than the %lu triangles that it announces; save it again",
             (unsigned long)facets);
  InputCheck(facets, NO_FACES);
  file->length = length;
  return 0;
}

typedef struct {
  int count_size; /* in bytes; 0 unless it is a list */
  int size;
} PlyProperty;

typedef struct {
  double count;
  size_t first, end; /* its properties */
} PlyElement;

typedef struct {
  bool is_text, big_endian;
  LIST(PlyElement) elements;
  LIST(PlyProperty) properties;
  char *cursor, *end;
} Ply;

static int ply_size(const char *type)
{
  static const int sizes[] = {1, 1, 2, 2, 4, 4, 4, 8};
  const int place = words_find("char uchar short ushort int uint float double "
                               "int8 uint8 int16 uint16 int32 uint32 float32 float64",
                               type);
  return place < 0 ? 0 : sizes[place % LENGTH(sizes)];
}

static PetscErrorCode read_ply_header(Ply *ply)
{
  int coordinates = 0;
  bool has_faces = false;
  InputCheck(!strncasecmp(ply->cursor, "ply", 3), "does not start with \"ply\"; save it again as PLY");
  for (bool ended = false, in_vertex = false; !ended;) {
    char *end = strchr(ply->cursor, '\n'), line[128], words[4][32] = {{0}};
    InputCheck(end, CUT_SHORT);
    (void)snprintf(line, sizeof line, "%.*s", (int)(end - ply->cursor), ply->cursor);
    (void)sscanf(line, "%31s %31s %31s %31s", words[0], words[1], words[2], words[3]);
    ply->cursor = end + 1;
    ended = !strcmp(words[0], "end_header");
    if (!strcmp(words[0], "format")) {
      ply->is_text = !strcmp(words[1], "ascii");
      ply->big_endian = !strcmp(words[1], "binary_big_endian");
    } else if (!strcmp(words[0], "element")) {
      const double count = strtod(words[2], NULL);
      in_vertex = !strcmp(words[1], "vertex");
      has_faces |= !strcmp(words[1], "face") && count > 0;
      LIST_PUSH(ply->elements, (PlyElement){count, ply->properties.count, ply->properties.count});
    } else if (!strcmp(words[0], "property")) {
      const bool is_list = !strcmp(words[1], "list");
      const PlyProperty property = {is_list ? ply_size(words[2]) : 0, ply_size(words[is_list ? 3 : 1])};
      InputCheck(ply->elements.count && property.size && is_list == (property.count_size > 0),
                 "has a property of an unknown type in its header; save it again");
      LIST_PUSH(ply->properties, property);
      ply->elements.items[ply->elements.count - 1].end++;
      coordinates += in_vertex && words_find("x y z", words[2]) >= 0;
    }
  }
  InputCheck(coordinates == 3, "does not give its vertices an x, a y and a z; save it again");
  InputCheck(has_faces, NO_FACES);
  return 0;
}

/* Steps over a value. Only a list's length is of interest. */
static bool take_ply_value(Ply *ply, int size, double *value)
{
  if (ply->is_text) {
    char *start = ply->cursor + strspn(ply->cursor, BLANKS);
    *value = strtod(start, &ply->cursor);
    return !isspace((unsigned char)*start) && ply->cursor > start && (!*ply->cursor || strchr(SPACES, *ply->cursor));
  }
  if (ply->end - ply->cursor < size) return false;
  *value = (double)read_unsigned(ply->cursor, size, ply->big_endian);
  ply->cursor += size;
  return true;
}

static bool take_ply_row(Ply *ply, const PlyElement *element)
{
  for (size_t p = element->first; p < element->end; p++) {
    const PlyProperty *property = &ply->properties.items[p];
    double length = 1, value;
    if (property->count_size && !(take_ply_value(ply, property->count_size, &length) && length >= 0)) return false;
    for (int64_t i = 0; (double)i < length; i++)
      if (!take_ply_value(ply, property->size, &value)) return false;
  }
  if (!ply->is_text) return element->end > element->first;
  ply->cursor += strspn(ply->cursor, BLANKS "\r");
  return *ply->cursor++ == '\n';
}

static PetscErrorCode check_ply_rows(Ply *ply)
{
  for (size_t e = 0; e < ply->elements.count; e++)
    for (int64_t row = 0; (double)row < ply->elements.items[e].count; row++)
      InputCheck(take_ply_row(ply, &ply->elements.items[e]),
                 "is cut short, or its rows do not match its header; copy or save it again");
  InputCheck(ply->cursor + strspn(ply->cursor, SPACES) >= ply->end,
             "holds more than its header announces; save it again");
  return 0;
}

PetscErrorCode screen_ply(Text *file)
{
  drop_byte_order_mark(file);
  Ply ply = {.cursor = file->chars};
  PetscErrorCode code = read_ply_header(&ply);
  if (!code && ply.is_text) {
    file->chars[file->length++] = '\n';
    file->chars[file->length] = 0;
  }
  ply.end = file->chars + file->length;
  if (!code) code = check_ply_rows(&ply);
  free(ply.elements.items);
  free(ply.properties.items);
  return code;
}
