/* Reading values from the tree, and messages that say where a value was written. */
#include "deck/node.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

DeckNode *node_new(Deck *deck, DeckNode *parent, const char *name, NodeKind kind)
{
  DeckNode *node = NEW(DeckNode, 1);
  *node = (DeckNode){.deck = deck, .parent = parent, .kind = kind, .line = 1};
  if (name) node->name = text_format("%s", name);
  if (parent) {
    node->source = parent->source;
    node->file = parent->file;
    node->line = parent->line;
  }
  LIST_PUSH(deck->nodes, node);
  return node;
}

void node_copy(DeckNode *node, const DeckNode *original)
{
  node->kind = original->kind;
  node->gap = original->gap;
  if (original->text) node->text = text_format("%s", original->text);
  for (int i = 0; i < deck_count(original); i++) {
    const DeckNode *item = deck_item(original, i);
    DeckNode *copy = node_new(node->deck, node, item->name, item->kind);
    if (item->file) copy->file = item->file;
    copy->source = item->source;
    copy->line = item->line;
    copy->placeholder = item->placeholder;
    LIST_PUSH(node->items, copy);
    node_copy(copy, item);
  }
}

DeckNode *node_add_scalar(DeckNode *parent, const char *name, const char *text)
{
  DeckNode *node = node_new(parent->deck, parent, name, NODE_SCALAR);
  node->text = text_format("%s", text);
  LIST_PUSH(parent->items, node);
  return node;
}

const char *node_kind_name(const DeckNode *node)
{
  static const char *const names[] = {"nothing", "a single value", "a list", "a map"};
  return names[node->kind];
}

static DeckNode *child_named(const DeckNode *map, const char *name, size_t length)
{
  for (size_t i = 0; map->kind == NODE_MAP && i < map->items.count; i++) {
    DeckNode *item = map->items.items[i];
    if (!strncmp(item->name, name, length) && !item->name[length]) return item;
  }
  return NULL;
}

DeckNode *node_child(const DeckNode *map, const char *name)
{
  return child_named(map, name, strlen(name));
}

const DeckNode *deck_find(const DeckNode *node, const char *path)
{
  while (node && *path) {
    const size_t length = strcspn(path, ".");
    node = child_named(node, path, length);
    path += length + (path[length] == '.');
  }
  return node;
}

static const DeckNode *required(const DeckNode *node, const char *path)
{
  const DeckNode *found = deck_find(node, path);
  if (found) return found;
  fprintf(stderr, "pumice: bug: the key \"%s\" was read, but is absent and has no default\n", path);
  abort();
}

bool deck_given(const DeckNode *node, const char *path)
{
  node = deck_find(node, path);
  return node && node->source != FROM_DEFAULT;
}

int deck_count(const DeckNode *node)
{
  return node ? (int)node->items.count : 0;
}

const DeckNode *deck_item(const DeckNode *node, int index)
{
  return required(node, "")->items.items[index];
}

bool deck_is_map(const DeckNode *node)
{
  return node && node->kind == NODE_MAP;
}

const DeckNode *deck_parent(const DeckNode *node)
{
  return node->parent;
}

const char *deck_name(const DeckNode *node)
{
  return node->name;
}

const Expression *deck_expression(const DeckNode *node, const char *path)
{
  return required(node, path)->expression;
}

double deck_number(const DeckNode *node, const char *path)
{
  return expression_value(deck_expression(node, path), NULL, 0);
}

void deck_replace_number(const DeckNode *number, double value)
{
  DeckNode *node = (DeckNode *)number;
  char *reason = NULL;
  free(node->text);
  expression_free(node->expression);
  node->text = text_format("%.17g", value);
  node->expression = expression_compile(node->text, (Scope){0}, &reason);
}

int64_t deck_integer(const DeckNode *node, const char *path)
{
  return llround(deck_number(node, path));
}

Vec3 deck_vector(const DeckNode *node, const char *path)
{
  Vec3 vector = vec(0, 0, 0);
  node = required(node, path);
  for (int i = 0; i < 3 && i < deck_count(node); i++) vector.at[i] = deck_number(deck_item(node, i), "");
  return vector;
}

const char *deck_text(const DeckNode *node, const char *path)
{
  return required(node, path)->text;
}

bool deck_flag(const DeckNode *node, const char *path)
{
  return !strcmp(deck_text(node, path), "true");
}

int deck_choice(const DeckNode *node, const char *path)
{
  node = required(node, path);
  return words_find(node->key->choices, node->text);
}

bool deck_is_constant(const DeckNode *number, double value)
{
  return !expression_input_count(number->expression) && deck_number(number, "") == value;
}

bool deck_uses(const DeckNode *node, const char *variable)
{
  if (node && node->expression) return expression_uses(node->expression, variable);
  for (int i = 0; i < deck_count(node); i++)
    if (deck_uses(deck_item(node, i), variable)) return true;
  return false;
}

PetscErrorCode deck_evaluate(const DeckNode *node, const char *path, const Binding *bindings, int binding_count,
                             double *values)
{
  PetscFunctionBeginUser;
  node = required(node, path);
  for (int i = 0; i < deck_count(node); i++)
    PetscCall(deck_evaluate(deck_item(node, i), "", bindings, binding_count, &values[i]));
  if (node->expression) {
    *values = expression_value(node->expression, bindings, binding_count);
    PetscCall(node_check_range(node, *values, bindings, binding_count));
    if (node->key->type == KEY_INTEGER) *values = round(*values);
  }
  PetscFunctionReturn(0);
}

static void add_key_path(Text *text, const DeckNode *node)
{
  if (!node->parent) return;
  add_key_path(text, node->parent);
  if (node->name) {
    text_add(text, "%s%.200s", node->parent->parent ? "." : "", node->name);
    return;
  }
  size_t index = 0;
  while (index < node->parent->items.count && node->parent->items.items[index] != node) index++;
  text_add(text, "[%zu]", index);
}

static void describe(const DeckNode *node, char message[], size_t size, const char *format, va_list arguments)
{
  const DeckNode *written = node;
  while (written->source == FROM_DEFAULT && written->parent) written = written->parent;
  Text place = {0};
  if (written->source == FROM_COMMAND_LINE)
    text_add(&place, "command line: ");
  else
    text_add(&place, "%s:%d: ", written->file ? written->file : node->deck->path, written->line);
  add_key_path(&place, node);
  snprintf(message, size / 2, "%s%s", place.chars, node->parent ? ": " : "");
  vsnprintf(message + strlen(message), size - strlen(message), format, arguments);
  free(place.chars);
}

PetscErrorCode deck_refuse(const DeckNode *node, const char *format, ...)
{
  char message[2000];
  va_list arguments;
  va_start(arguments, format);
  describe(node, message, sizeof message, format, arguments);
  va_end(arguments);
  if (!node->key || node->kind == NODE_SCALAR) lookalike_append(node->name, message, sizeof message);
  lookalike_append(node->text, message, sizeof message);
  SETERRQ(PETSC_COMM_SELF, ERROR_INPUT, "%s", message);
}

void deck_warn(World *world, const DeckNode *node, const char *format, ...)
{
  char message[2000];
  va_list arguments;
  va_start(arguments, format);
  describe(node, message, sizeof message, format, arguments);
  va_end(arguments);
  world_warn(world, "%s", message);
}

PetscErrorCode node_refuse_with(const DeckNode *node, char *remedy, const char *fault_format, ...)
{
  char fault[400];
  va_list arguments;
  va_start(arguments, fault_format);
  vsnprintf(fault, sizeof fault, fault_format, arguments);
  va_end(arguments);
  const PetscErrorCode code = deck_refuse(node, "%s; %s", fault, remedy);
  free(remedy);
  return code;
}

char *suggest_word(const char *words, const char *typo, const char *otherwise)
{
  char *nearest = words_nearest(words, typo), *all = words_as_prose(words, "or");
  char *remedy = nearest ? text_format("did you mean %s?", nearest) : text_format("%s %s", otherwise, all);
  free(nearest);
  free(all);
  return remedy;
}
