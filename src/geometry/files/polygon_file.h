/* OBJ, STL and PLY files, exactly as they were written: in order, in double precision, and with their groups. Errors
 * are ERROR_INPUT, worded to follow the file's name. */
#pragma once

#include "core/error.h"
#include "core/index.h"
#include "core/text.h"
#include "geometry/polygons.h"

/* The statements of an OBJ file that hold for the faces after them. */
typedef enum { LABEL_OBJECT, LABEL_GROUP, LABEL_MATERIAL, LABEL_SMOOTHING, LABEL_WORDS } LabelWord;
extern const char *const label_statements[LABEL_WORDS];

typedef struct {
  char *words[LABEL_WORDS]; /* "" where the file gives none */
} Label;

typedef struct {
  LIST(Label) list;
  Index places;
  LIST(char *) libraries; /* of materials */
} Labels;

/* The most that any coordinate has. Both are 0 for a binary file. */
typedef struct {
  int decimals, significant;
  bool padded; /* whether any ends in a 0 after its point, which shows that short numbers are not merely round ones */
} Digits;

typedef struct {
  Polygons polygons;
  Labels labels;
  Digits digits;
  bool shares_no_points;       /* by its format */
  bool has_colours, has_lines; /* which are not kept */
} PolygonFile;

typedef enum { READ_ALL, READ_SHAPE /* no texture places and normals */ } Reading;

bool is_mesh_name(const char *path);
/* The file must be cleared even when this fails. */
PetscErrorCode polygon_file_read(const char *path, Reading reading, PolygonFile *file);
void polygon_file_clear(PolygonFile *file);

/* The place of the label with those words, which is added if it is new. */
int32_t labels_place(Labels *labels, const char *const words[LABEL_WORDS]);
void labels_clear(Labels *labels);

static inline Digits digits_join(Digits a, Digits b)
{
  return (Digits){PetscMax(a.decimals, b.decimals), PetscMax(a.significant, b.significant), a.padded || b.padded};
}

/* The step between the numbers of that size that a file can hold; 0 for a binary one. */
double digits_step(Digits digits, double size);
