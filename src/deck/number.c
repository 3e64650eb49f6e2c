/* What a number in a deck may be: its range, the names that its expression may use, and how many a key takes. */
#include <string.h>

#include "deck/node.h"
#include "deck/program.h"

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

PetscErrorCode deck_evaluate_reals(const DeckNode *number, const Binding *bindings, int binding_count, size_t count,
                                   Real *values)
{
  if (sizeof(Real) == sizeof(double))
    return deck_evaluate_many(number, bindings, binding_count, count, (double *)values);
  double *exact = NEW(double, count);
  const PetscErrorCode code = deck_evaluate_many(number, bindings, binding_count, count, exact);
  for (size_t i = 0; i < count; i++) values[i] = exact[i];
  free(exact);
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

static bool is_constant(const Deck *deck, const char *name)
{
  for (size_t i = 0; i < deck->constants.count; i++)
    if (!strcmp(deck->constants.items[i].name, name)) return true;
  return false;
}

/* These came to keys that had other variables before, so a deck may have a constant of the same name. That wins. */
static const char later_variables[] = "dust_u dust_v dust_w";

PetscErrorCode deck_check_variables(const DeckNode *node, const char *variables)
{
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(node); i++) PetscCall(deck_check_variables(deck_item(node, i), variables));
  if (!node->expression) PetscFunctionReturn(0);
  for (int i = 0; i < expression_input_count(node->expression); i++) {
    const char *name = expression_input_name(node->expression, i);
    if (words_find(variables, name) < 0) PetscFunctionReturn(refuse_unknown_name(node, name, variables));
  }
  for (size_t i = 0; i < node->expression->constants.count; i++) {
    const char *name = node->expression->constants.items[i];
    DeckCheck(words_find(variables, name) < 0 || words_find(later_variables, name) >= 0 ||
                  !is_constant(node->deck, name),
              node, "%s is both one of your constants and a built-in variable here; rename the constant", name);
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode resolve_one_number(DeckNode *node, const Key *key)
{
  char *reason;
  PetscFunctionBeginUser;
  node->key = key;
  DeckCheck(node->kind == NODE_SCALAR, node, "this is %s; give one number", node_kind_name(node));
  node->expression = expression_compile(node->text, deck_scope(node->deck), &reason);
  if (!node->expression) {
    const PetscErrorCode code = deck_refuse(node, "cannot read \"%.200s\": %.1000s", node->text, reason);
    free(reason);
    PetscFunctionReturn(code);
  }
  node->deck->operations += node->expression->code.count;
  DeckCheck(node->deck->operations <= DECK_MOST_OPERATIONS, node,
            "the deck's expressions, with `define` written out, have over %d operations; shorten them",
            DECK_MOST_OPERATIONS);
  const char *variables = key->variables ? key->variables : "";
  if (strcmp(variables, "*") != 0) PetscCall(deck_check_variables(node, variables));
  if (!expression_input_count(node->expression)) PetscCall(node_check_range(node, deck_number(node, ""), NULL, 0));
  PetscFunctionReturn(0);
}

/* A list with a wrong count may have been cut at decimal commas. So may [1,5, 2], whatever its count. */
static PetscErrorCode check_commas(const DeckNode *list, int length, World *world)
{
  const DeckNode *cut = NULL;
  bool spaced = false, has_point = false;
  for (int i = 0; i < deck_count(list); i++) {
    const DeckNode *item = deck_item(list, i);
    if (item->kind != NODE_SCALAR) return 0;
    if (item->gap == GAP_DECIMAL_COMMA && !cut && item->text[strspn(item->text, "0")]) cut = item;
    spaced |= (i && item->gap == GAP_SPACE) || strchr(item->text, ';');
    has_point |= strchr(item->text, '.') != NULL;
  }
  if (!cut || has_point || list->key->type == KEY_INTEGER) return 0;
  DeckCheck(deck_count(list) <= (spaced ? length : PetscMax(length, 3)), list,
            "this has %d entries, since a comma starts one at %.200s; give %d, and write decimals with a point",
            deck_count(list), cut->text, length);
  if (spaced && deck_count(list) == length)
    deck_warn(world, list,
              "a comma starts a new entry at %.200s; write decimals with a point, or a space after each comma",
              cut->text);
  return 0;
}

PetscErrorCode node_resolve_numbers(DeckNode *node, const Key *key, World *world)
{
  const int dimensions = world->dimensions;
  PetscFunctionBeginUser;
  if (key->length == LENGTH_ONE || (key->length == LENGTH_ONE_OR_THREE && node->kind != NODE_LIST))
    PetscFunctionReturn(resolve_one_number(node, key));
  const int length = key->length == LENGTH_PER_AXIS ? dimensions : key->length < 0 ? 3 : key->length;
  const bool planar_turn = key->length == LENGTH_AXIAL && dimensions == 2;
  if (planar_turn && node->kind == NODE_SCALAR) {
    node->kind = NODE_LIST;
    for (int i = 0; i < 3; i++) node_add_scalar(node, NULL, i < 2 ? "0" : node->text);
  }
  if (node->source == FROM_DEFAULT && deck_count(node) == length + 1)
    memmove(node->items.items, node->items.items + 1, --node->items.count * sizeof(DeckNode *));
  DeckCheck(node->kind == NODE_LIST, node, "this is %s; give %d numbers in brackets", node_kind_name(node), length);
  PetscCall(check_commas(node, length, world));
  DeckCheck(deck_count(node) == length, node, "this has %d entries; give %s%s", deck_count(node),
            planar_turn   ? "one number"
            : length == 2 ? "2"
            : length == 3 ? "3"
                          : "as many as `pumice keys` shows",
            key->length > 0   ? ""
            : dimensions == 2 ? ", since the deck is 2D"
                              : ", since the deck is 3D");
  for (int i = 0; i < length; i++) PetscCall(resolve_one_number(node->items.items[i], key));
  for (int i = 0; planar_turn && i < 2; i++)
    DeckCheck(deck_number(deck_item(node, i), "") == 0, node, "a 2D deck turns about z alone; give one number");
  PetscFunctionReturn(0);
}

void node_resolve_value(DeckNode *node)
{
  char *reason;
  Expression *expression = expression_compile(node->text, deck_scope(node->deck), &reason);
  if (expression && isfinite(expression_value(expression, NULL, 0)) && !expression_input_count(expression))
    SWAP(Expression *, node->expression, expression);
  expression_free(expression);
  free(reason);
}
