#include "geometry/files/formats.h"

const char *const label_statements[LABEL_WORDS] = {"o", "g", "usemtl", "s"};

bool is_mesh_name(const char *path)
{
  return format_of(path) < FORMAT_COUNT;
}

/* A corner that names a texture place or normal which the file lacks has none. */
static PetscErrorCode check_polygons(Polygons *polygons)
{
  InputCheck(polygons->faces.count, NO_FACES);
  for (Wedge *corner = polygons->corners.items; corner < polygons->corners.items + polygons->corners.count; corner++) {
    InputCheck((size_t)corner->point < polygons->points.count,
               "has a face with a vertex that does not exist; save it again");
    const Vec3 point = polygons->points.items[corner->point];
    InputCheck(vec_square(point) < FURTHEST_POINT * FURTHEST_POINT, "has a point at (%g, %g, %g); mend or remove it",
               point.x, point.y, point.z);
    if ((size_t)corner->uv >= polygons->uvs.count) corner->uv = -1;
    if ((size_t)corner->normal >= polygons->normals.count) corner->normal = -1;
  }
  return 0;
}

PetscErrorCode polygon_file_parse(Text *bytes, MeshFormat format, Reading reading, PolygonFile *file)
{
  static PetscErrorCode (*const readers[])(Text *, Reading, PolygonFile *) = {obj_read, stl_read, ply_read};
  const PetscErrorCode code = readers[format](bytes, reading, file);
  return code ? code : check_polygons(&file->polygons);
}

PetscErrorCode polygon_file_read(const char *path, Reading reading, PolygonFile *file)
{
  Text bytes = {0};
  MeshFormat format;
  *file = (PolygonFile){0};
  PetscErrorCode code = bytes_load(path, &format, &bytes);
  if (!code) code = polygon_file_parse(&bytes, format, reading, file);
  free(bytes.chars);
  return code;
}

void polygon_file_clear(PolygonFile *file)
{
  polygons_clear(&file->polygons);
  labels_clear(&file->labels);
}

static bool label_has_words(const Label *label, const char *const words[LABEL_WORDS])
{
  for (int kind = 0; kind < LABEL_WORDS; kind++)
    if (strcmp(label->words[kind], words[kind]) != 0) return false;
  return true;
}

int32_t labels_place(Labels *labels, const char *const words[LABEL_WORDS])
{
  uint64_t hash = 0;
  for (int kind = 0; kind < LABEL_WORDS; kind++) hash = text_hash(hash, words[kind], strlen(words[kind]) + 1);
  const int32_t known = index_find(&labels->places, (int64_t)(hash >> 1));
  if (known >= 0 && label_has_words(&labels->list.items[known], words)) return known;
  Label label;
  for (int kind = 0; kind < LABEL_WORDS; kind++) label.words[kind] = text_format("%s", words[kind]);
  index_set(&labels->places, (int64_t)(hash >> 1), (int32_t)labels->list.count);
  LIST_PUSH(labels->list, label);
  return (int32_t)labels->list.count - 1;
}

void labels_clear(Labels *labels)
{
  for (size_t i = 0; i < labels->list.count; i++)
    for (int kind = 0; kind < LABEL_WORDS; kind++) free(labels->list.items[i].words[kind]);
  for (size_t i = 0; i < labels->libraries.count; i++) free(labels->libraries.items[i]);
  free(labels->list.items);
  free(labels->libraries.items);
  free(labels->places.slots);
  *labels = (Labels){0};
}

/* Programs print either so many decimals, or so many significant digits. */
double digits_step(Digits digits, double size)
{
  if (!digits.significant) return 0;
  return pow(10, greater(-digits.decimals, floor(log10(size)) + 1 - digits.significant));
}
