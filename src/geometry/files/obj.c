/* Wavefront OBJ. */
#include "geometry/files/formats.h"

typedef struct {
  PolygonFile *file;
  Reading reading;
  long line;
  char *words[LABEL_WORDS];
  int32_t label; /* their place, or -1 until a face needs it */
} Obj;

/* From a number that counts from 1, or back from the latest of `count`. It may name a later one. */
static bool take_place(char **cursor, size_t count, int32_t *place)
{
  double number;
  if (!take_number(cursor, &number, NULL) || number != floor(number) || number == 0) return false;
  if (number < -(double)count || number >= INT32_MAX) return false;
  *place = (int32_t)(number > 0 ? number - 1 : (double)count + number);
  return true;
}

/* Programs write v//vn, v/ and v/0/0 for what they lack. */
static void take_extra(char **cursor, size_t count, int32_t *place)
{
  if (**cursor != '/') return;
  if (!strchr(SPACES "/", *++*cursor)) take_place(cursor, count, place);
}

static PetscErrorCode read_face(Obj *obj, char *cursor)
{
  Polygons *polygons = &obj->file->polygons;
  int corners = 0;
  for (; cursor += strspn(cursor, BLANKS), *cursor != '\n' && *cursor != '#'; corners++) {
    Wedge corner = {-1, -1, -1};
    InputCheck(take_place(&cursor, polygons->points.count, &corner.point), BAD_FACE, obj->line);
    if (obj->reading == READ_ALL) take_extra(&cursor, polygons->uvs.count, &corner.uv);
    if (obj->reading == READ_ALL) take_extra(&cursor, polygons->normals.count, &corner.normal);
    while (*cursor != ' ' && *cursor != '\n' && *cursor != '\t' && *cursor != '#') cursor++;
    LIST_PUSH(polygons->corners, corner);
  }
  InputCheck(corners, CUT_SHORT " (line %ld)", obj->line);
  if (obj->label < 0) obj->label = labels_place(&obj->file->labels, (const char *const *)obj->words);
  polygons_end_face(polygons, (Ring){.label = obj->label});
  return 0;
}

static PetscErrorCode read_vertex(Obj *obj, char *cursor)
{
  Vec3 point, colour;
  InputCheck(take_point(&cursor, &point, &obj->file->digits), BAD_VERTEX, obj->line);
  obj->file->has_colours = obj->file->has_colours || take_point(&cursor, &colour, NULL);
  LIST_PUSH(obj->file->polygons.points, point);
  return 0;
}

/* Texture places and normals do not shape the mesh, so a NaN among them is only a 0. */
static Vec3 read_extra(char *cursor)
{
  Vec3 values = vec(0, 0, 0);
  for (int i = 0; i < 3; i++)
    if (!take_number(&cursor, &values.at[i], NULL)) values.at[i] = 0;
  return values;
}

static void read_name(Obj *obj, const char *word)
{
  if (starts_with_word(word, "mtllib")) LIST_PUSH(obj->file->labels.libraries, rest_of_line(word + strlen("mtllib")));
  for (int kind = 0; kind < LABEL_WORDS; kind++) {
    if (!starts_with_word(word, label_statements[kind])) continue;
    free(obj->words[kind]);
    obj->words[kind] = rest_of_line(word + strlen(label_statements[kind]));
    obj->label = -1;
  }
}

static PetscErrorCode read_line(Obj *obj, char *word)
{
  Polygons *polygons = &obj->file->polygons;
  const bool is_vertex = starts_with_word(word, "v"), is_face = starts_with_word(word, "f");
  for (char *end = strchr(word, '\n');
       (is_vertex || is_face) && end[-1] == '\\' && end[1] && !memchr(word, '#', (size_t)(end - word));
       end = strchr(end, '\n'))
    end[-1] = end[0] = ' '; /* the line goes on */
  if (is_vertex) return read_vertex(obj, word + 1);
  if (is_face) return read_face(obj, word + 1);
  if (obj->reading == READ_ALL && starts_with_word(word, "vt")) LIST_PUSH(polygons->uvs, read_extra(word + 2));
  if (obj->reading == READ_ALL && starts_with_word(word, "vn")) LIST_PUSH(polygons->normals, read_extra(word + 2));
  obj->file->has_lines |= starts_with_word(word, "l") || starts_with_word(word, "p");
  read_name(obj, word);
  return 0;
}

PetscErrorCode obj_read(Text *bytes, Reading reading, PolygonFile *file)
{
  Obj obj = {file, reading, .line = 1, .label = -1};
  PetscErrorCode code = bytes_as_lines(bytes);
  for (int kind = 0; kind < LABEL_WORDS; kind++) obj.words[kind] = NEW(char, 1);
  for (char *start = bytes->chars; !code && *start; start = strchr(start, '\n') + 1, obj.line++)
    code = read_line(&obj, start + strspn(start, BLANKS));
  for (int kind = 0; kind < LABEL_WORDS; kind++) free(obj.words[kind]);
  return code;
}
