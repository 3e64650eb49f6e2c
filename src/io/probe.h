/* What the kinds of probe share. Each kind has a file, which finds this rank's part of its probes. */
#pragma once

#include "deck/deck.h"
#include "io/average.h"
#include "io/files.h"
#include "io/gradient.h"
#include "io/tally.h"

typedef enum { PROBE_AT_POINT, PROBE_ALONG_LINE, PROBE_OVER_GRID, PROBE_OVER_BODIES, PROBE_OVER_JOINTS } ProbeKind;

typedef struct {
  const DeckNode *entry;
  const char *name;
  ProbeKind kind;
  const Expression *value, *where; /* `where` may be NULL */
  Reduction reduction;
  Vec3 from, to;    /* a line's ends; a point is a line of one point */
  size_t points;    /* 1 unless it is a line */
  int32_t group;    /* the place of its entry in the deck's `bodies` or `joints` */
  Average *average; /* may be NULL */
  double *results;  /* the latest, one for each point */
  GrowingFile file; /* PROBE_ALONG_LINE, on rank 0 */
} Probe;

/* The views that probes read. One that is not needed, or does not exist, stays without arrays. */
typedef struct {
  View grid, transforms, joints;
  View outside; /* if the grid covers only a part of the domain: the whole lattice, and a number for each array there */
} ProbeViews;

/* Reads one entry of `probes`, and checks it against the views. */
PetscErrorCode probe_read(const DeckNode *entry, const ProbeViews *views, Probe *probe);

typedef LIST(Binding) Bindings;

bool probe_uses(const Probe *probe, const char *symbol);
/* Evaluates `count` items, into `values` and, if the probe has a `where`, into `selected` as 0 or 1. A NaN in an array
 * that an expression uses gives NaN, even where a comparison would drop it. */
void probe_evaluate(const Probe *probe, const Bindings *bindings, size_t count, double *values, double *selected);

/* An expression's value beyond the grid, where the gas is ambient. It is NaN if it needs more, such as `solid`. */
double probe_outside(const Fields *fields, const Expression *expression, Vec3 point, double time);

/* The share of each cell that is solid, or NULL. */
const Real *probe_solid_fraction(const View *grid);
/* The distance in memory between neighbours along an axis. */
ptrdiff_t probe_stride(const ViewGrid *grid, int axis);

/* The index in an array of the first own cell of a row. */
ptrdiff_t probe_row_start(const ViewGrid *grid, int j, int k);

Vec3 probe_point(const Probe *probe, size_t index);
/* Sets the value at each of the probe's points that this rank owns, and 0 at the others. Returns how many it owns. */
size_t probe_at_points(const Probe *probe, const Fields *fields, double time, double *values);
/* Takes all the probes of its kind in one sweep, and skips the others. */
void probe_over_grid(const Probe *probes, int count, const Fields *fields, double time, Tally *tallies);
/* Or over joints, given their view. */
void probe_over_bodies(const Probe *probe, const View *transforms, double time, Tally *tally);
