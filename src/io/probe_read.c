/* The keys of a probe, and their checks. */
#include <string.h>

#include "deck/names.h"
#include "io/diagnostics.h"
#include "io/probe.h"

/* How far outside the domain, in cells, a point may be and still count as on its face. */
#define ON_FACE_TOLERANCE 1e-9

static const Key line_keys[] = {
    {.name = "from",
     .type = KEY_NUMBER,
     .length = LENGTH_PER_AXIS,
     .required = true,
     .unit = "m",
     .help = "the first point"},
    {.name = "to",
     .type = KEY_NUMBER,
     .length = LENGTH_PER_AXIS,
     .required = true,
     .unit = "m",
     .help = "the last point"},
    {.name = "points",
     .type = KEY_INTEGER,
     .fallback = "101",
     .range = "[2, 100000]",
     .help = "how many points, evenly spaced, with both ends"},
    {0},
};

static const Key average_keys[] = {
    {.name = "from",
     .type = KEY_NUMBER,
     .fallback = "0",
     .range = "[0, inf)",
     .unit = "s",
     .help = "when the mean starts; before then the probe is nan"},
    {0},
};

const Key probe_keys[] = {
    {.name = "value",
     .type = KEY_NUMBER,
     .required = true,
     .variables = "*",
     .help = "what to measure: an expression of t, and of x y z, the fields, their gradients (dudx) and vorticity, or "
             "of the body's state"},
    {.name = "at",
     .type = KEY_NUMBER,
     .length = LENGTH_PER_AXIS,
     .unit = "m",
     .help = "the point at which the fields are interpolated"},
    {.name = "line",
     .type = KEY_SECTION,
     .keys = line_keys,
     .help = "writes the profile along a line to lines/NAME.csv, with each frame and at the end"},
    {.name = "reduce",
     .type = KEY_CHOICE,
     .choices = "integral sum mean min max",
     .help = "over the fluid (not sum), or over the body's copies (not integral; mean if absent)"},
    {.name = "where",
     .type = KEY_NUMBER,
     .variables = "*",
     .help = "narrows the reduction to the cells or copies for which this is true"},
    {.name = "body", .type = KEY_TEXT, .help = "the entry of `bodies` to measure, in place of the fields"},
    {.name = "joint", .type = KEY_TEXT, .help = "likewise, the entry of `joints` to measure"},
    {.name = "average",
     .type = KEY_SECTION,
     .keys = average_keys,
     .help = "gives the probe's mean over time in place of its value"},
    {0},
};

/* Gradients came after the first release, so a constant of the user's keeps such a name. */
static void add_gradient_names(const View *grid, const Expression *expression, Text *known)
{
  Text names = {0};
  gradient_list_names(grid, &names);
  char *rest;
  for (const char *name = strtok_r(names.chars, " ", &rest); name; name = strtok_r(NULL, " ", &rest))
    if (!expression_uses_constant(expression, name) && words_find(known->chars, name) < 0) text_add(known, " %s", name);
  free(names.chars);
}

static PetscErrorCode check_expression(const DeckNode *number, const View *view)
{
  Text known = {0};
  text_add(&known, view->kind != VIEW_GRID ? "t" : view->grid.dimensions == 2 ? "x y z t w" : "x y z t");
  for (size_t i = 0; i < view->arrays.count; i++)
    if (view->arrays.items[i].symbols) text_add(&known, " %s", view->arrays.items[i].symbols);
  if (view->kind == VIEW_GRID) add_gradient_names(view, deck_expression(number, ""), &known);
  const PetscErrorCode code = deck_check_variables(number, known.chars);
  free(known.chars);
  return code;
}

static PetscErrorCode check_variables(const DeckNode *entry, const View *view)
{
  PetscFunctionBeginUser;
  PetscCall(check_expression(deck_find(entry, "value"), view));
  if (deck_find(entry, "where")) PetscCall(check_expression(deck_find(entry, "where"), view));
  PetscFunctionReturn(0);
}

/* `noun` is the key that names the entry of `section`. */
static PetscErrorCode read_entry_probe(const DeckNode *entry, const char *noun, const char *section, const View *view,
                                       Probe *probe)
{
  const DeckNode *at = deck_find(entry, "at"), *line = deck_find(entry, "line");
  PetscFunctionBeginUser;
  PetscCall(deck_look_up(deck_find(entry, noun), section, noun, &probe->group));
  DeckCheck(!at, at, "a probe of a %s has no point; remove `at`, or remove `%s` to probe the fields there", noun, noun);
  DeckCheck(!line, line, "a line probes the fields; remove either `line` or `%s`", noun);
  DeckCheck(probe->reduction != REDUCE_INTEGRAL, deck_find(entry, "reduce"),
            "integral is for fields; over %s use sum, mean, min or max", section);
  PetscFunctionReturn(check_variables(entry, view));
}

static PetscErrorCode read_point(const DeckNode *node, const ViewGrid *grid, Vec3 *point)
{
  PetscFunctionBeginUser;
  *point = deck_vector(node, "");
  for (int axis = 0; axis < grid->dimensions; axis++) {
    const double lower = grid->origin[axis], upper = lower + grid->cells[axis] * grid->spacing[axis];
    const double coordinate = point->at[axis], margin = ON_FACE_TOLERANCE * grid->spacing[axis];
    DeckCheck(coordinate >= lower - margin && coordinate <= upper + margin, node,
              "%c = %.12g is outside the domain; give a value from %.12g to %.12g", "xyz"[axis], coordinate, lower,
              upper);
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode read_points(const DeckNode *entry, const ViewGrid *grid, Probe *probe)
{
  PetscFunctionBeginUser;
  const DeckNode *reduce = deck_find(entry, "reduce"), *where = deck_find(entry, "where");
  const DeckNode *at = deck_find(entry, "at"), *line = deck_find(entry, "line");
  const char *key = at ? "at" : "line";
  DeckCheck(!at || !line, line, "a probe is at a point or along a line; remove either `at` or `line`");
  DeckCheck(!reduce, reduce, "a probe %s has nothing to reduce; remove either `%s` or `reduce`",
            at ? "at a point" : "along a line", key);
  DeckCheck(!where, where, "`where` narrows a reduction; remove it, or put `reduce` in place of `%s`", key);
  probe->kind = at ? PROBE_AT_POINT : PROBE_ALONG_LINE;
  PetscCall(read_point(at ? at : deck_find(line, "from"), grid, &probe->from));
  PetscCall(read_point(at ? at : deck_find(line, "to"), grid, &probe->to));
  if (at) PetscFunctionReturn(0);
  DeckCheck(vec_length(vec_sub(probe->to, probe->from)) > 0, line,
            "its ends are the same; move one, or use `at` for a point");
  probe->points = (size_t)deck_integer(line, "points");
  PetscFunctionReturn(0);
}

static PetscErrorCode read_field_probe(const DeckNode *entry, const ProbeViews *views, Probe *probe)
{
  PetscFunctionBeginUser;
  const View *grid = &views->grid, *whole = views->outside.arrays.count ? &views->outside : grid;
  const DeckNode *reduce = deck_find(entry, "reduce");
  const bool has_points = deck_find(entry, "at") || deck_find(entry, "line");
  DeckCheck(grid->arrays.count, entry, "this run has no fields to probe; add `gas`, or name a `body`");
  DeckCheck(
      has_points || reduce, entry,
      "needs `at` (a point), `line`, `reduce` (integral, mean, min or max over the fluid) or `body` (a body's name)");
  probe->kind = PROBE_OVER_GRID;
  if (has_points) PetscCall(read_points(entry, &whole->grid, probe));
  DeckCheck(probe->reduction != REDUCE_SUM, reduce, "sum is for bodies; over the fluid use integral, mean, min or max");
  PetscFunctionReturn(check_variables(entry, grid));
}

PetscErrorCode probe_read(const DeckNode *entry, const ProbeViews *views, Probe *probe)
{
  PetscFunctionBeginUser;
  *probe = (Probe){
      .entry = entry,
      .name = deck_name(entry),
      .value = deck_expression(entry, "value"),
      .where = deck_find(entry, "where") ? deck_expression(entry, "where") : NULL,
      .reduction = deck_find(entry, "reduce") ? (Reduction)deck_choice(entry, "reduce") : REDUCE_MEAN,
      .points = 1,
  };
  const DeckNode *body = deck_find(entry, "body"), *joint = deck_find(entry, "joint");
  DeckCheck(!body || !joint, joint, "a probe measures a body or a joint; remove one of them");
  probe->kind = joint ? PROBE_OVER_JOINTS : PROBE_OVER_BODIES;
  if (body) PetscFunctionReturn(read_entry_probe(entry, "body", "bodies", &views->transforms, probe));
  if (joint) PetscFunctionReturn(read_entry_probe(entry, "joint", "joints", &views->joints, probe));
  PetscFunctionReturn(read_field_probe(entry, views, probe));
}
