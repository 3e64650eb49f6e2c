/* OBJ frames: all vertices, then all texture places, normals and faces. The bytes do not depend on the ranks. */
#include <inttypes.h>
#include <string.h>

#include "io/files.h"
#include "io/relay.h"
#include "post/shot/still.h"

enum { UV_DECIMALS = 9, NORMAL_DECIMALS = 7, MOST_DECIMALS = 17, LONGEST_NUMBER = 32 };

struct ObjWriter {
  const Shot *shot;
  int decimals;
  Text uvs, faces; /* the same in every frame */
  Text scratch;
};

/* printf would take most of the time. Returns the end. */
static char *put_decimal(char *at, double number, int decimals, double scale)
{
  char digits[LONGEST_NUMBER], *const end = digits + sizeof digits, *first = end;
  if (!(fabs(number) * scale < 0x1p53)) return at + snprintf(at, LONGEST_NUMBER, "%.17g", number);
  uint64_t whole = (uint64_t)(fabs(number) * scale + 0.5);
  if (number < 0 && whole) *at++ = '-';
  for (; decimals && whole % 10 == 0; decimals--) whole /= 10;
  for (int place = 0; whole || place <= decimals; place++, whole /= 10) {
    if (place == decimals && place) *--first = '.';
    *--first = (char)('0' + whole % 10);
  }
  memcpy(at, first, (size_t)(end - first));
  return at + (end - first);
}

/* A texture place has its third number only if that is not 0. */
static void add_rows(Text *text, const char *statement, const Vec3 *values, size_t count, int decimals)
{
  const double scale = pow(10, decimals);
  const size_t length = strlen(statement);
  const bool is_uv = !strcmp(statement, "vt");
  for (const Vec3 *value = values; value < values + count; value++) {
    text->chars = memory_reserve(text->chars, &text->capacity, text->length + 4 * (size_t)LONGEST_NUMBER, 1);
    char *at = (char *)memcpy(text->chars + text->length, statement, length + 1) + length;
    for (int axis = 0; axis < (is_uv && value->z == 0 ? 2 : 3); axis++) {
      *at++ = ' ';
      at = put_decimal(at, value->at[axis], decimals, scale);
    }
    *at++ = '\n';
    text->length = (size_t)(at - text->chars);
  }
}

/* What decides a face's statements. */
typedef struct {
  int32_t label; /* -1 for no face */
  int32_t material;
} Look;

enum { MATERIAL_INNER = MATERIAL_PLASTER + 1 };

static Look look_of(const ShotPiece *piece, const Ring *face)
{
  return (Look){face->label, face->inner ? MATERIAL_INNER : (int32_t)piece->material};
}

/* A face without a material of its own gets the name that `export` would give it. */
static const char *word_of(const Shot *shot, Look look, int kind)
{
  static const char *const materials[] = {"", "brick", "mortar", "plaster", "inner"};
  if (look.label < 0) return "";
  const char *word = shot->labels.list.items[look.label].words[kind];
  return kind == LABEL_MATERIAL && (look.material == MATERIAL_INNER || !*word) ? materials[look.material] : word;
}

static void add_statements(const Shot *shot, Look was, Look is, Text *text)
{
  static const char *const endings[LABEL_WORDS] = {"default", "default", "plain", "off"};
  for (int kind = 0; kind < LABEL_WORDS && (was.label != is.label || was.material != is.material); kind++) {
    const char *word = word_of(shot, is, kind);
    if (strcmp(word, word_of(shot, was, kind)) != 0)
      text_add(text, "%s %s\n", label_statements[kind], *word ? word : endings[kind]);
  }
}

/* OBJ has no quotes, so whatever would end a name is written as in a URL. */
static void add_group_of_piece(Text *text, const char *entry, int64_t id)
{
  text_add(text, "g ");
  for (const unsigned char *letter = (const unsigned char *)entry; *letter; letter++)
    text_add(text, *letter <= ' ' || *letter == 0x7f || strchr("#\\%", *letter) ? "%%%02X" : "%c", *letter);
  text_add(text, "_%" PRId64 "\n", id);
}

/* `firsts` are the numbers of the piece's first point, texture place and normal. */
static void add_face(Text *text, const Polygons *skin, const Ring *face, const int64_t firsts[3])
{
  text->chars =
      memory_reserve(text->chars, &text->capacity, text->length + 3 * (size_t)LONGEST_NUMBER * (size_t)face->count, 1);
  char *at = text->chars + text->length;
  *at++ = 'f';
  for (const Wedge *corner = skin->corners.items + face->first;
       corner < skin->corners.items + face->first + face->count; corner++) {
    const int32_t places[3] = {corner->point, corner->uv, corner->normal};
    for (int i = 0; i < (corner->normal >= 0 ? 3 : corner->uv >= 0 ? 2 : 1); i++) {
      *at++ = i ? '/' : ' ';
      if (places[i] >= 0) at = put_decimal(at, (double)(firsts[i] + places[i]), 0, 1);
    }
  }
  *at++ = '\n';
  text->length = (size_t)(at - text->chars);
}

/* Collective. That of the last face on the ranks before. */
static Look look_before(const Shot *shot)
{
  const World *world = shot->world;
  Look own = {-1, 0}, *all = NEW(Look, world->ranks), before = own;
  for (const ShotPiece *piece = shot->pieces.items; piece < shot->pieces.items + shot->pieces.count; piece++)
    if (piece->skin.faces.count) own = look_of(piece, &piece->skin.faces.items[piece->skin.faces.count - 1]);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, world->comm);
  for (int rank = 0; rank < world->rank; rank++) before = all[rank].label >= 0 ? all[rank] : before;
  free(all);
  return before;
}

static bool has_group_names(const Labels *labels)
{
  bool any = false;
  for (size_t i = 0; i < labels->list.count; i++)
    any |= *labels->list.items[i].words[LABEL_GROUP] || *labels->list.items[i].words[LABEL_OBJECT];
  return any;
}

static void describe_faces(ObjWriter *writer, const int64_t *ids)
{
  const Shot *shot = writer->shot;
  const bool keeps_groups = has_group_names(&shot->labels);
  int64_t own[3] = {0}, firsts[3];
  Look look = look_before(shot);
  for (size_t i = 0; i < shot->pieces.count; i++) {
    const Polygons *skin = &shot->pieces.items[i].skin;
    own[0] += (int64_t)skin->points.count, own[1] += (int64_t)skin->uvs.count, own[2] += (int64_t)skin->normals.count;
  }
  MPI_Scan(own, firsts, 3, MPI_INT64_T, MPI_SUM, shot->world->comm);
  for (int i = 0; i < 3; i++) firsts[i] += 1 - own[i];
  for (size_t i = 0; i < shot->pieces.count; i++) {
    const ShotPiece *piece = &shot->pieces.items[i];
    const Polygons *skin = &piece->skin;
    add_rows(&writer->uvs, "vt", skin->uvs.items, skin->uvs.count, UV_DECIMALS);
    if (!keeps_groups) add_group_of_piece(&writer->faces, shot->entries.items[piece->entry].name, ids[i]);
    for (const Ring *face = skin->faces.items; face < skin->faces.items + skin->faces.count; face++) {
      add_statements(shot, look, look_of(piece, face), &writer->faces);
      look = look_of(piece, face);
      add_face(&writer->faces, skin, face, firsts);
    }
    firsts[0] += (int64_t)skin->points.count, firsts[1] += (int64_t)skin->uvs.count,
        firsts[2] += (int64_t)skin->normals.count;
  }
}

/* Enough for the cache's own digits, and for nine of the pieces' size; with `precision: double`, for fifteen. */
ObjWriter *obj_writer_new(const Results *results, const int64_t *ids)
{
  const Shot *shot = results->shot;
  ObjWriter *writer = NEW(ObjWriter, 1);
  double largest = 0;
  for (const ShotPiece *piece = shot->pieces.items; piece < shot->pieces.items + shot->pieces.count; piece++)
    if (shot->entries.items[piece->entry].motion == MOTION_DYNAMIC) largest = greater(largest, piece->size);
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, shot->world->comm);
  const double wanted = (results->single ? 8 : 14) - floor(log10(largest > 0 ? largest : 1));
  *writer = (ObjWriter){shot, .decimals = (int)clamp(greater(wanted, shot->decimals), 0, MOST_DECIMALS)};
  describe_faces(writer, ids);
  return writer;
}

static void relay_again(Relay *relay, const Text *text)
{
  Text borrowed = *text;
  relay_add(relay, &borrowed);
}

PetscErrorCode obj_write(ObjWriter *writer, const Still *still, const char *path)
{
  const Shot *shot = writer->shot;
  Relay relay = relay_begin(shot->world, path);
  if (shot->world->rank == 0) {
    text_add(&writer->scratch, "# pumice post, format %d, at t = %.9g s\n", FORMAT_VERSION, still->time);
    for (size_t i = 0; i < shot->labels.libraries.count; i++)
      text_add(&writer->scratch, "mtllib %s\n", shot->labels.libraries.items[i]);
  }
  add_rows(&writer->scratch, "v", still->points, still->point_count, writer->decimals);
  relay_add(&relay, &writer->scratch);
  add_rows(&writer->scratch, "vn", still->normals, still->normal_count, NORMAL_DECIMALS);
  relay_again(&relay, &writer->uvs);
  relay_add(&relay, &writer->scratch);
  relay_again(&relay, &writer->faces);
  return relay_finish(&relay);
}

void obj_writer_free(ObjWriter *writer)
{
  if (!writer) return;
  free(writer->uvs.chars);
  free(writer->faces.chars);
  free(writer->scratch.chars);
  free(writer);
}
