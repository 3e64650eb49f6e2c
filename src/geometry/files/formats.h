/* What the readers of the three formats share. Private to geometry/files/. */
#pragma once

#include "geometry/files/polygon_file.h"

#define BLANKS " \t"
#define SPACES " \t\r\n"
#define NO_FACES "has no faces; save it as a surface, not as points or lines"
#define CUT_SHORT "is cut short; copy or save it again"
#define BAD_VERTEX "has a vertex on line %ld that is not three finite numbers; mend the line"
#define BAD_FACE "has a face on line %ld that names a vertex which does not exist; mend the line"
#define FURTHEST_POINT 1e15

typedef enum { FORMAT_OBJ, FORMAT_STL, FORMAT_PLY, FORMAT_COUNT } MeshFormat;
extern const char *const format_extensions[FORMAT_COUNT];

/* bytes.c */
/* FORMAT_COUNT for any other name. */
MeshFormat format_of(const char *path);
/* Leaves two spare bytes after the file's. The caller frees them. */
PetscErrorCode bytes_load(const char *path, MeshFormat *format, Text *bytes);
void bytes_drop_order_mark(Text *bytes);
/* Leaves "\n" at the end of every line. */
PetscErrorCode bytes_as_lines(Text *bytes);
uint64_t bytes_as_unsigned(const char *bytes, int size, bool big_endian);
/* In either case. */
bool starts_with_word(const char *text, const char *word);
/* These step over finite decimals on this line. `digits` may be NULL. */
bool take_number(char **cursor, double *number, Digits *digits);
bool take_point(char **cursor, Vec3 *point, Digits *digits);
/* The rest of the line, without the blanks round it. The caller frees it. */
char *rest_of_line(const char *cursor);

/* polygon_file.c */
PetscErrorCode polygon_file_parse(Text *bytes, MeshFormat format, Reading reading, PolygonFile *file);

/* Each in a file of its name. They change the bytes, but leave what those mean. */
PetscErrorCode obj_read(Text *bytes, Reading reading, PolygonFile *file);
PetscErrorCode stl_read(Text *bytes, Reading reading, PolygonFile *file);
PetscErrorCode ply_read(Text *bytes, Reading reading, PolygonFile *file);
bool stl_is_text(const Text *bytes);
