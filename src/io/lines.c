#include "io/lines.h"

#include <string.h>
#include <sys/stat.h>

#include "io/folder.h"
#include "io/rows.h"

/* Leaves room below the usual limit of 255 bytes. */
enum { LONGEST_STEM = 200 };

char *lines_file_name(const char *probe_name)
{
  static const char safe[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  char *name = text_format("%.*s.csv", LONGEST_STEM, probe_name);
  for (char *c = name; *c; c++)
    if (!strchr(safe, *c) || (c == name && strchr(".-", *c))) *c = '_';
  return name;
}

PetscErrorCode lines_check_free(const char *folder, const Probe *probe)
{
  char *place = text_format("%s/" LINES_FOLDER, folder), *name = lines_file_name(probe->name);
  const bool foreign = folder_holds_foreign(place, name);
  const PetscErrorCode code =
      foreign ? deck_refuse(probe->entry, "%s/%s was not written by pumice; rename it or the probe", place, name) : 0;
  free(name);
  free(place);
  return code;
}

static Paths list_files(const char *folder)
{
  char *place = text_format("%s/" LINES_FOLDER, folder);
  Paths paths = {0};
  folder_list_written(place, &paths);
  free(place);
  return paths;
}

PetscErrorCode lines_rewind(const char *folder, double time)
{
  Paths paths = list_files(folder);
  PetscErrorCode code = 0;
  double last;
  for (size_t i = 0; i < paths.count && !code; i++) code = rows_cut_after(paths.items[i], time, &last);
  paths_free(&paths);
  return code;
}

void lines_sync(const char *folder)
{
  Paths paths = list_files(folder);
  for (size_t i = 0; i < paths.count; i++) files_sync(paths.items[i]);
  paths_free(&paths);
}

PetscErrorCode lines_begin(const char *folder, const Probe *probes, size_t count)
{
  PetscFunctionBeginUser;
  char *place = text_format("%s/" LINES_FOLDER, folder);
  Paths earlier = list_files(folder);
  Text names = {0};
  for (size_t i = 0; i < earlier.count; i++) text_add(&names, "%s\n", strrchr(earlier.items[i], '/') + 1);
  paths_free(&earlier);
  for (size_t i = 0; i < count; i++) {
    char *name = lines_file_name(probes[i].name);
    if (probes[i].kind == PROBE_ALONG_LINE && !folder_holds(place, name)) text_add(&names, "%s\n", name);
    free(name);
  }
  mkdir(place, 0777); /* if this fails, so does the next line, which says why */
  const PetscErrorCode code = files_write_whole(place, FOLDER_MANIFEST, names.chars);
  free(place);
  free(names.chars);
  PetscFunctionReturn(code);
}

PetscErrorCode lines_append(const char *folder, Probe *probe, double time)
{
  PetscFunctionBeginUser;
  Text rows = {0};
  if (!probe->file.path) {
    char *name = lines_file_name(probe->name);
    probe->file.path = text_format("%s/" LINES_FOLDER "/%s", folder, name);
    free(name);
  }
  if (files_is_empty(&probe->file)) text_add(&rows, "time,distance,x,y,z,value\n");
  for (size_t i = 0; i < probe->points; i++) {
    const Vec3 point = probe_point(probe, i);
    const double value = isnan(probe->results[i]) ? NAN : probe->results[i]; /* never "-nan" */
    text_add(&rows, "%.17g,%.17g,%.17g,%.17g,%.17g,%.17g\n", time, vec_length(vec_sub(point, probe->from)), point.x,
             point.y, point.z, value);
  }
  const PetscErrorCode code = files_append(&probe->file, rows.chars);
  files_close(&probe->file); /* a deck may have more lines than a process may have files open */
  free(rows.chars);
  PetscFunctionReturn(code);
}
