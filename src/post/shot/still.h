/* One frame of the results, and the two formats that it is written in. Private to frames.c and the files
 * named below. */
#pragma once

#include "post/shot/results.h"

/* The points and normals of this rank's pieces, one piece after another. */
typedef struct {
  int64_t frame;
  double time;
  Flight *flights;
  Vec3 *points, *normals;
  size_t point_count, normal_count;
} Still;

/* What all frames have in common is worked out once. Whatever returns a code or a writer is collective. */

/* as_obj.c */
typedef struct ObjWriter ObjWriter;
ObjWriter *obj_writer_new(const Results *results, const int64_t *ids);
PetscErrorCode obj_write(ObjWriter *writer, const Still *still, const char *path);
void obj_writer_free(ObjWriter *writer);

/* as_hdf.c */
typedef struct HdfWriter HdfWriter;
HdfWriter *hdf_writer_new(const Results *results, const int64_t *ids);
PetscErrorCode hdf_write(HdfWriter *writer, const Still *still, const char *path);
void hdf_writer_free(HdfWriter *writer);
