/* What probes derive from a grid view: the derivatives of its arrays (dudx, dsmokedz, ...) and the vorticity. */
#pragma once

#include "core/text.h"
#include "core/view.h"

/* A grid view with two valid ghost layers, and what differences must know of it. */
typedef struct {
  const View *view;
  const Real *solid; /* may be NULL */
  bool periodic[3];
  const View *outside; /* may be NULL; see ProbeViews */
} Fields;

/* Without an array it is 0, as is all that involves z or w in 2D. */
typedef struct {
  const ViewArray *array;
  int axis;
} Derivative;

/* One difference of derivatives, or the length of a vector of three. */
typedef struct {
  int components;
  Derivative plus[3], minus[3];
} Gradient;

/* Adds every name that gradient_find knows to a word list. */
void gradient_list_names(const View *view, Text *names);
/* False if there is no such name, or an array of the view has it. */
bool gradient_find(const View *view, const char *name, Gradient *gradient);

/* `place` is in cells from this rank's lower corner, within its own cells. */
double gradient_at(const Fields *fields, const Gradient *gradient, const double place[3]);
/* At the centres of a row of own cells. `work` has room for three rows. */
void gradient_along_row(const Fields *fields, const Gradient *gradient, int j, int k, double *values, double *work);
