/* What a number in a deck may be: its range, and the names that its expression may use. */
#include <string.h>

#include "deck/node.h"

Interval key_interval(const Key *key)
{
  const char *range = key->range;
  if (!range) return (Interval){-INFINITY, INFINITY, true, true};
  char *end;
  const double least = strtod(range + 1, &end), most = strtod(end + 1, &end);
  return (Interval){least, most, *range == '(', *end == ')'};
}

static char *ask_for(Interval allowed, bool whole)
{
  Text text = {0};
  text_add(&text, "give a %s", whole ? "whole number" : "number");
  if (isfinite(allowed.least)) text_add(&text, " %s %.16g", allowed.above_least ? "above" : "from", allowed.least);
  if (isfinite(allowed.most)) text_add(&text, " %s %.16g", allowed.below_most ? "below" : "up to", allowed.most);
  return text.chars;
}

PetscErrorCode node_check_range(const DeckNode *node, double value, const Binding *bindings, int binding_count)
{
  const Interval allowed = key_interval(node->key);
  const bool whole = node->key->type == KEY_INTEGER;
  const bool is_whole = fabs(value - round(value)) < 1e-9 && fabs(value) <= 0x1p53;
  const double checked = whole && is_whole ? round(value) : value;
  if (isfinite(checked) && (is_whole || !whole) &&
      (allowed.above_least ? checked > allowed.least : checked >= allowed.least) &&
      (allowed.below_most ? checked < allowed.most : checked <= allowed.most))
    return 0;

  Text fault = {0};
  char *rest;
  (void)strtod(node->text, &rest);
  text_add(&fault, "%.200s is ", node->text);
  if (!isfinite(value))
    text_add(&fault, isnan(value) ? "not a number" : "infinite");
  else if (*rest)
    text_add(&fault, "%.10g", value);
  else
    text_add(&fault, "not allowed");
  for (int i = 0, named = 0; i < binding_count; i++)
    if (expression_uses(node->expression, bindings[i].name))
      text_add(&fault, "%s %s = %g", named++ ? "," : " at", bindings[i].name, bindings[i].value);
  char *remedy = isfinite(value) ? ask_for(allowed, whole) : text_format("check its divisions, roots and logarithms");
  const PetscErrorCode code = node_refuse_with(node, remedy, "%s", fault.chars);
  free(fault.chars);
  return code;
}

PetscErrorCode deck_evaluate_many(const DeckNode *number, const Binding *bindings, int binding_count, size_t count,
                                  double *values)
{
  const Interval allowed = key_interval(number->key);
  const double least = allowed.above_least ? nextafter(allowed.least, INFINITY) : allowed.least;
  const double most = allowed.below_most ? nextafter(allowed.most, -INFINITY) : allowed.most;
  size_t good = 0, bad = 0;
  expression_run(number->expression, bindings, binding_count, count, values);
  for (size_t i = 0; i < count; i++) good += (values[i] >= least) & (values[i] <= most);
  if (good == count) return 0;

  while (values[bad] >= least && values[bad] <= most) bad++;
  Binding *there = NEW(Binding, binding_count);
  for (int i = 0; i < binding_count; i++)
    there[i] = (Binding){bindings[i].name, bindings[i].values ? bindings[i].values[bad] : bindings[i].value, NULL};
  const PetscErrorCode code = node_check_range(number, values[bad], there, binding_count);
  free(there);
  return code;
}

static PetscErrorCode refuse_unknown_name(const DeckNode *node, const char *name, const char *variables)
{
  Text known = {0};
  text_add(&known, "%s%spi", variables, *variables ? " " : "");
  for (size_t i = 0; i < node->deck->constants.count; i++) text_add(&known, " %s", node->deck->constants.items[i].name);
  for (size_t i = 0; i < node->deck->definitions.count; i++)
    text_add(&known, " %s", node->deck->definitions.items[i].name);
  /* Any one-letter name is "near" any other, so list them all instead. */
  char *remedy = suggest_word(known.chars, strlen(name) > 2 ? name : "", "declare it under `constants` first, or use");
  free(known.chars);
  return node_refuse_with(node, remedy, "\"%.200s\" uses %.100s, which is not known here", node->text, name);
}

PetscErrorCode deck_check_variables(const DeckNode *node, const char *variables)
{
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(node); i++) PetscCall(deck_check_variables(deck_item(node, i), variables));
  if (!node->expression) PetscFunctionReturn(0);
  for (int i = 0; i < expression_input_count(node->expression); i++) {
    const char *name = expression_input_name(node->expression, i);
    if (words_find(variables, name) < 0) PetscFunctionReturn(refuse_unknown_name(node, name, variables));
  }
  for (size_t i = 0; i < node->deck->constants.count; i++) {
    const char *name = node->deck->constants.items[i].name;
    DeckCheck(words_find(variables, name) < 0 || !expression_uses_constant(node->expression, name), node,
              "%s is both one of your constants and a built-in variable here; rename the constant", name);
  }
  PetscFunctionReturn(0);
}
