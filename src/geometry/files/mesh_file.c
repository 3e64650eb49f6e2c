#include "geometry/files/mesh_file.h"

#include <ctype.h>
#include <float.h>

#include "config.h"
#include "geometry/files/formats.h"
#include "geometry/polygon.h"

#if HAVE_ASSIMP
#include <assimp/cimport.h>
#include <assimp/scene.h>

static void blank(char *from, const char *stops)
{
  memset(from, ' ', strcspn(from, stops));
}

/* Only positions and faces are left, so textures, normals and materials can do no harm. */
static void strip_obj_line(char *start, char *word)
{
  char *cursor = word + 1;
  Vec3 point;
  if (starts_with_word(word, "v")) {
    take_point(&cursor, &point, NULL);
  } else if (starts_with_word(word, "f")) {
    while (*(cursor += strcspn(cursor, "/#\n")) == '/') blank(cursor, SPACES);
  } else {
    cursor = word;
  }
  blank(cursor, "\n");
  if (*word != '\n') SWAP(char, *start, *word);
}

static void strip_stl_line(char *word)
{
  static const char no_normal[] = "facet normal 0 0 0"; /* some programs write NaN there */
  if (starts_with_word(word, "solid")) blank(word + strlen("solid"), "\n");
  if (!starts_with_word(word, "facet") || strcspn(word, "\n") < sizeof no_normal) return;
  blank(word, "\n");
  memcpy(word, no_normal, sizeof no_normal - 1);
}

/* Assimp reads some damaged files as a different mesh, and crashes or hangs on others. So our own reader must accept a
 * file first, and the habits of sound files that Assimp stumbles over are rewritten. */
static PetscErrorCode screen(Text *bytes, MeshFormat format)
{
  PolygonFile file = {0};
  const PetscErrorCode code = polygon_file_parse(bytes, format, READ_SHAPE, &file);
  polygon_file_clear(&file);
  if (code || format == FORMAT_PLY || (format == FORMAT_STL && !stl_is_text(bytes))) return code;
  for (char *letter = bytes->chars; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
  for (char *start = bytes->chars; *start; start = strchr(start, '\n') + 1) {
    char *word = start + strspn(start, BLANKS);
    format == FORMAT_OBJ ? strip_obj_line(start, word) : strip_stl_line(word);
  }
  return 0;
}

/* Assimp rounds to single precision. A number within that rounding of a short decimal was typed as that decimal. */
static double as_typed(float number)
{
  const double size = fabs((double)number);
  if (size < 1e-12 || size >= 1e5) return number;
  double power = 1;
  while (size * power < 1e4) power *= 10;
  const double decimal = round(number * power) / power;
  return fabs(decimal - number) <= FLT_EPSILON * size ? decimal : number;
}

static PetscErrorCode add_faces(const struct aiMesh *mesh, Indices *ring, Surface *surface)
{
  const size_t first = surface->points.count;
  for (size_t i = 0; i < mesh->mNumVertices; i++) {
    const struct aiVector3D *p = &mesh->mVertices[i];
    const Vec3 point = vec(as_typed(p->x), as_typed(p->y), as_typed(p->z));
    InputCheck(vec_length(point) < FURTHEST_POINT, "has a point at (%g, %g, %g); mend or remove it", point.x, point.y,
               point.z);
    LIST_PUSH(surface->points, point);
  }
  for (size_t f = 0; f < mesh->mNumFaces; f++) {
    const struct aiFace *face = &mesh->mFaces[f];
    ring->count = 0;
    for (size_t i = 0; i < face->mNumIndices; i++) {
      InputCheck(face->mIndices[i] < mesh->mNumVertices, "has a face with a vertex that does not exist; save it again");
      LIST_PUSH(*ring, (int32_t)(first + face->mIndices[i]));
    }
    polygon_fill(surface, ring->items, ring->count);
  }
  return 0;
}

static PetscErrorCode import(const Text *file, const char *format, Surface *surface)
{
  const struct aiScene *scene = aiImportFileFromMemory(file->chars, (unsigned)file->length, 0, format);
  InputCheck(scene, "is not a sound .%s file (%.200s); save it again", format, aiGetErrorString());
  Indices ring = {0};
  PetscErrorCode code = 0;
  for (size_t i = 0; i < scene->mNumMeshes && !code; i++) code = add_faces(scene->mMeshes[i], &ring, surface);
  free(ring.items);
  aiReleaseImport(scene);
  return code;
}

PetscErrorCode mesh_file_read(const char *path, Surface *surface)
{
  Text file = {0};
  MeshFormat format;
  PetscErrorCode code = bytes_load(path, &format, &file);
  if (!code) code = screen(&file, format);
  if (!code) code = import(&file, format_extensions[format], surface);
  free(file.chars);
  return code;
}

#else

PetscErrorCode mesh_file_read(const char *path, Surface *surface)
{
  (void)path;
  (void)surface;
  return error_raise(ERROR_INPUT, "cannot be read, since this pumice was built without Assimp; install it (Debian: "
                                  "libassimp-dev) and build again");
}

#endif
