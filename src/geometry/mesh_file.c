#include "geometry/mesh_file.h"

#include <errno.h>
#include <float.h>
#include <strings.h>

#include "config.h"
#include "geometry/box_tree.h"
#include "geometry/polygon.h"
#include "geometry/screen.h"

#if HAVE_ASSIMP
#include <assimp/cimport.h>
#include <assimp/scene.h>

#define LARGEST_FILE 2000000000L /* Assimp counts bytes in 32 bits */
#define FURTHEST_POINT 1e15

static PetscErrorCode load(const char *path, Text *file)
{
  FILE *stream = fopen(path, "rb");
  InputCheck(stream, "cannot be read (%s)", strerror(errno));
  const long length = fseek(stream, 0, SEEK_END) ? -1 : ftell(stream);
  const bool fits = length >= 0 && length <= LARGEST_FILE && !fseek(stream, 0, SEEK_SET);
  if (fits) {
    file->capacity = (size_t)length + 2;
    file->chars = NEW(char, file->capacity);
    file->length = fread(file->chars, 1, (size_t)length, stream);
  }
  (void)fclose(stream);
  InputCheck(length <= LARGEST_FILE, "is larger than 2 GB; save it with fewer triangles");
  InputCheck(fits && file->length == (size_t)length, "cannot be read to its end");
  InputCheck(length > 0, "is empty; save the mesh again");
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
  static const struct {
    const char *extension;
    PetscErrorCode (*screen)(Text *file);
  } formats[] = {{"obj", screen_obj}, {"stl", screen_stl}, {"ply", screen_ply}};
  const char *dot = strrchr(path, '.');
  int format = 0;
  while (format < LENGTH(formats) && !(dot && !strcasecmp(dot + 1, formats[format].extension))) format++;
  InputCheck(format < LENGTH(formats), "is not named as a mesh; give an .obj, .stl or .ply file");
  Text file = {0};
  PetscErrorCode code = load(path, &file);
  if (!code) code = formats[format].screen(&file);
  if (!code) code = import(&file, formats[format].extension, surface);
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
