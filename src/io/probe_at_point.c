/* Probes at a point and along a line. The rank that owns a point's cell interpolates each array multilinearly on that
 * array's own staggered lattice, and then evaluates the expression. */
#include <string.h>

#include "io/probe.h"

/* Below this weight, what a point takes from fluid cells is rounding in its position. */
#define LEAST_FLUID_WEIGHT 1e-9

/* Finds the point in units of cells, from this rank's lower corner. Exactly one rank returns true. */
static bool locate(const ViewGrid *grid, Vec3 point, double place[3])
{
  if (!grid->n[0] || !grid->n[1] || !grid->n[2]) return false;
  for (int axis = 0; axis < grid->dimensions; axis++) {
    const double global = clamp((point.at[axis] - grid->origin[axis]) / grid->spacing[axis], 0, grid->cells[axis]);
    const int cell = (int)lesser(global, grid->cells[axis] - 1) - grid->start[axis];
    if (cell < 0 || cell >= grid->n[axis]) return false;
    place[axis] = global - grid->start[axis];
  }
  return true;
}

/* With `solid`, wholly solid cells give their weight to the others, unless there are no others. */
static double interpolate(const ViewGrid *grid, const ViewArray *array, const Real *solid, const double place[3])
{
  const Real *values = array->data;
  double sum = 0, fluid_sum = 0, fluid_weight = 0;
  for (int corner = 0; corner < 1 << grid->dimensions; corner++) {
    double weight = 1;
    ptrdiff_t index = 0;
    for (int axis = 0; axis < grid->dimensions; axis++) {
      const double along = place[axis] - ((int)array->location == ON_X_FACES + axis ? 0 : 0.5);
      const int below = (int)lesser(floor(along), grid->n[axis] - 1), upper = corner >> axis & 1;
      weight *= upper ? along - below : 1 - (along - below);
      index += (below + upper + grid->ghost[axis]) * probe_stride(grid, axis);
    }
    if (weight == 0) continue;
    sum += weight * values[index];
    if (!solid || solid[index] >= 1) continue;
    fluid_sum += weight * values[index];
    fluid_weight += weight;
  }
  return fluid_weight > LEAST_FLUID_WEIGHT ? fluid_sum / fluid_weight : sum;
}

Vec3 probe_point(const Probe *probe, size_t index)
{
  if (index + 1 == probe->points) return probe->to;
  Vec3 point = probe->from;
  for (int axis = 0; axis < 3; axis++)
    point.at[axis] += (probe->to.at[axis] - point.at[axis]) * (double)index / (double)(probe->points - 1);
  return point;
}

typedef struct {
  size_t index;
  Vec3 point;
  double place[3];
} Site;

typedef LIST(Site) Sites;

static const ViewArray *array_with_symbol(const View *view, const char *symbol)
{
  for (size_t i = 0; i < view->arrays.count; i++)
    if (view->arrays.items[i].symbols && !strcmp(view->arrays.items[i].symbols, symbol)) return &view->arrays.items[i];
  return NULL;
}

static void sample(const Fields *fields, const char *name, double time, const Sites *sites, double *samples)
{
  const ViewArray *array = array_with_symbol(fields->view, name);
  const bool of_fluid_cells = array && array->location == ON_CELLS && array->data != fields->solid;
  const int axis = words_find("x y z", name);
  Gradient gradient;
  const bool derived = gradient_find(fields->view, name, &gradient);
  for (size_t i = 0; i < sites->count; i++) {
    const Site *site = &sites->items[i];
    if (array)
      samples[i] = interpolate(&fields->view->grid, array, of_fluid_cells ? fields->solid : NULL, site->place);
    else if (derived)
      samples[i] = gradient_at(fields, &gradient, site->place);
    else if (axis >= 0)
      samples[i] = site->point.at[axis];
    else
      samples[i] = strcmp(name, "t") ? 0 : time; /* the other name is w, in 2D */
  }
}

double probe_outside(const Fields *fields, const Expression *expression, Vec3 point, double time)
{
  Bindings bindings = {0};
  bool known = true;
  for (int input = 0; input < expression_input_count(expression); input++) {
    const char *name = expression_input_name(expression, input);
    const ViewArray *ambient = array_with_symbol(fields->outside, name);
    const int axis = words_find("x y z", name);
    Binding binding = {.name = name}; /* a gradient is 0 */
    if (ambient) binding.value = *(const double *)ambient->data;
    if (axis >= 0) binding.value = point.at[axis];
    if (!strcmp(name, "t")) binding.value = time;
    known = known && (ambient || !array_with_symbol(fields->view, name));
    LIST_PUSH(bindings, binding);
  }
  double value = NAN;
  if (known) expression_run(expression, bindings.items, (int)bindings.count, 1, &value);
  free(bindings.items);
  return value;
}

static bool is_beyond(const ViewGrid *grid, Vec3 point)
{
  for (int axis = 0; axis < grid->dimensions; axis++)
    if (fabs((point.at[axis] - grid->origin[axis]) / grid->spacing[axis] - grid->cells[axis] / 2.0) >
        grid->cells[axis] / 2.0 + 1e-6)
      return true;
  return false;
}

size_t probe_at_points(const Probe *probe, const Fields *fields, double time, double *values)
{
  Sites sites = {0};
  size_t owned = 0;
  for (size_t i = 0; i < probe->points; i++) {
    Site site = {.index = i, .point = probe_point(probe, i)};
    values[i] = 0;
    if (!locate(&fields->view->grid, site.point, site.place)) continue;
    owned++;
    if (fields->outside && is_beyond(&fields->view->grid, site.point))
      values[i] = probe_outside(fields, probe->value, site.point, time);
    else
      LIST_PUSH(sites, site);
  }
  if (!sites.count) return owned;
  const int inputs = expression_input_count(probe->value);
  double *results = NEW(double, (size_t)(1 + inputs) * sites.count);
  Bindings bindings = {0};
  for (int input = 0; input < inputs; input++) {
    const char *name = expression_input_name(probe->value, input);
    double *samples = results + (size_t)(1 + input) * sites.count;
    sample(fields, name, time, &sites, samples);
    LIST_PUSH(bindings, (Binding){.name = name, .values = samples});
  }
  probe_evaluate(probe, &bindings, sites.count, results, NULL);
  for (size_t i = 0; i < sites.count; i++) values[sites.items[i].index] = results[i];
  free(bindings.items);
  free(results);
  free(sites.items);
  return owned;
}
