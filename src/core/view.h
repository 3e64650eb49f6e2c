/* A view names a solver's arrays, on a grid, on points or on a mesh, without copying them. Frames, probes and Catalyst
 * read views and know no solver, so an array that a solver publishes shows up in all of them. */
#pragma once

#include <petscsys.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/memory.h"
#include "core/real.h"
#include "core/text.h"

typedef enum { VALUE_FLOAT64, VALUE_FLOAT32, VALUE_INT64, VALUE_INT32, VALUE_UINT8 } ValueType;

size_t value_size(ValueType type);

/* What the reader wants. A publisher adds the arrays that serve it, and derives nothing else. */
typedef enum {
  VIEW_FOR_OUTPUT,    /* frames and Catalyst; grid arrays are on cells */
  VIEW_FOR_PROBES,    /* arrays with symbols: double on points; Real on a grid, with one component, maybe on faces */
  VIEW_FOR_GRADIENTS, /* a grid as for probes, with two valid ghost layers */
  VIEW_FOR_STATE      /* checkpoints; only a StateView is opened for this */
} ViewPurpose;

typedef enum { VIEW_GRID, VIEW_POINTS, VIEW_MESH, VIEW_LINES } ViewKind;

/* Where an array's values sit. On a grid, an array on faces holds each cell's lower face at that cell's index. An
 * array ON_EVERY_RANK is one item, the same on all ranks; only state has those, and arrays
 * IN_TEXT, whose data is a Text: rank 0's is saved, and every rank gets it back. */
typedef enum { ON_X_FACES, ON_Y_FACES, ON_Z_FACES, ON_CELLS, ON_POINTS, ON_EVERY_RANK, IN_TEXT } Location;

typedef struct {
  const char *name;
  const char *symbols; /* what probes call its components, as a word list such as "u v w"; may be NULL */
  Location location;
  ValueType type;
  int components; /* interleaved */
  void *data;
} ViewArray;

/* The bytes that an array holds for one cell or point. */
static inline size_t view_item_size(const ViewArray *array)
{
  return value_size(array->type) * (size_t)array->components;
}

/* A rank's part of a grid. An array holds (n + 2 ghost) values along each axis, x fastest, and its first ghost layer
 * is valid: the neighbour's cells, or beyond the domain the values that make interpolation
 * meet the boundary condition. In 2D, z has one cell, no ghosts, origin 0 and spacing 1. */
typedef struct {
  int dimensions;
  int cells[3];       /* of the whole grid */
  int start[3], n[3]; /* this rank's cells; n is 0 on a rank that has none */
  int ghost[3];
  double origin[3], spacing[3]; /* the lower corner of cell 0, and a cell's size */
} ViewGrid;

/* A rank's triangles. Arrays ON_CELLS have one value a triangle. */
typedef struct {
  size_t count;
  int32_t *corners; /* three indices into this rank's points, counter-clockwise from outside */
} ViewTriangles;

typedef struct {
  const char *name;
  ViewKind kind;
  ViewPurpose purpose;
  ViewGrid grid;           /* VIEW_GRID */
  size_t point_count;      /* any other kind: this rank's. For output, their place is in the array "position" */
  ViewTriangles triangles; /* VIEW_MESH. VIEW_LINES needs none: line n joins the points 2n and 2n + 1 */
  LIST(ViewArray) arrays;  /* the same arrays in the same order on every rank */
  LIST(void *) scratch;
} View;

/* Collective. Sets the view's geometry and adds the solver's arrays. Several solvers may share one view. */
typedef PetscErrorCode (*ViewFiller)(void *solver, View *view);

typedef struct {
  const char *name;
  ViewKind kind;
  ViewFiller fill;
  void *solver;
} Publisher;

typedef LIST(Publisher) Publishers;

/* Collective. Completes a restart. The solvers were first built from the deck, as for time 0; then the view was filled
 * again, and its arrays were read from the checkpoint:
 *   - Arrays on the grid (own values only, no ghosts), ON_EVERY_RANK and IN_TEXT were read in place.
 *   - Arrays ON_POINTS now point to scratch that holds `point_count` saved points. On as many ranks as wrote them, each
 *     has its own again, in order. Otherwise each has an even share, and must send them on to their owners.
 *   - An array that the checkpoint lacks, since the deck or the program has changed, has `data` NULL. */
typedef PetscErrorCode (*ViewRestorer)(void *solver, const View *saved);

/* A part of the state. Checkpoints hold every one in World.state, and restore them in that order. */
typedef struct {
  const char *name;     /* unique, and part of the checkpoint's format, as are the arrays' names */
  ViewKind kind;        /* VIEW_GRID or VIEW_POINTS */
  ViewFiller fill;      /* must not change the run's results */
  ViewRestorer restore; /* may be NULL */
  void *solver;
} StateView;

bool view_exists(const Publishers *publishers, const char *name);
/* Collective. The view is valid until view_close, which must come before the next stage runs. */
PetscErrorCode view_open(const Publishers *publishers, const char *name, ViewPurpose purpose, View *view);
PetscErrorCode view_open_state(const StateView *state, View *view);
void view_close(View *view);
/* NULL if the view has no such array. */
const ViewArray *view_find(const View *view, const char *name);

void view_add(View *view, ViewArray array);
/* Adds `count` values that are the same on every rank. */
void view_add_shared(View *view, const char *name, ValueType type, int count, void *values);
void view_add_text(View *view, const char *name, Text *text);
/* A name that lasts until the view closes. */
const char *view_name(View *view, const char *prefix, const char *name);
/* Zeroed memory for a derived array, freed when the view closes. */
void *view_scratch(View *view, size_t count, size_t size);
