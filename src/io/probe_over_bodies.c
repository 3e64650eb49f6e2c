/* Reductions over the copies of one entry of `bodies`. Each body's value goes into the tally singly, without rounding,
 * so the result has the same bits however the bodies are spread over the ranks. */
#include <string.h>

#include "io/probe.h"

typedef LIST(size_t) Members;

static Members find_members(const View *transforms, int32_t group)
{
  Members members = {0};
  const int32_t *groups = view_find(transforms, "group")->data;
  for (size_t i = 0; i < transforms->point_count; i++)
    if (groups[i] == group) LIST_PUSH(members, i);
  return members;
}

static void gather(const View *transforms, const char *symbol, const Members *members, double *values)
{
  for (size_t a = 0; a < transforms->arrays.count; a++) {
    const ViewArray *array = &transforms->arrays.items[a];
    const int component = array->symbols ? words_find(array->symbols, symbol) : -1;
    if (component < 0) continue;
    for (size_t i = 0; i < members->count; i++)
      values[i] = ((const double *)array->data)[members->items[i] * (size_t)array->components + (size_t)component];
  }
}

/* Binds each input of the expression to a column of `table`, after the columns that are bound already. */
static void bind_inputs(const Expression *expression, const View *transforms, const Members *members, double time,
                        double *table, Bindings *bindings)
{
  for (int input = 0; expression && input < expression_input_count(expression); input++) {
    const char *symbol = expression_input_name(expression, input);
    if (!strcmp(symbol, "t")) {
      LIST_PUSH(*bindings, (Binding){.name = symbol, .value = time});
      continue;
    }
    double *column = table + bindings->count * members->count;
    gather(transforms, symbol, members, column);
    LIST_PUSH(*bindings, (Binding){.name = symbol, .values = column});
  }
}

void probe_over_bodies(const Probe *probe, const View *transforms, double time, Tally *tally)
{
  const Members members = find_members(transforms, probe->group);
  if (!members.count) return;
  const int inputs = expression_input_count(probe->value) + (probe->where ? expression_input_count(probe->where) : 0);
  double *values = NEW(double, (size_t)(2 + inputs) * members.count);
  double *selected = values + members.count, *table = selected + members.count;
  Bindings bindings = {0};
  bind_inputs(probe->value, transforms, &members, time, table, &bindings);
  bind_inputs(probe->where, transforms, &members, time, table, &bindings);
  probe_evaluate(probe, &bindings, members.count, values, selected);
  for (size_t i = 0; i < members.count; i++) tally_add(tally, values[i], probe->where ? selected[i] : 1);
  free(bindings.items);
  free(values);
  free(members.items);
}
