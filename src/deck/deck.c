/* Overriding, copying and freeing a deck. */
#include <ctype.h>
#include <string.h>

#include "deck/node.h"

/* Makes the node point to an entry of another deck in messages, or to the command line if that is NULL. */
static void attribute(DeckNode *node, const DeckNode *entry)
{
  node->source = entry ? FROM_FILE : FROM_COMMAND_LINE;
  node->file = entry ? entry->deck->path : NULL;
  if (entry) node->line = entry->line;
}

Deck *deck_copy(const Deck *original)
{
  Deck *deck = NEW(Deck, 1);
  deck->path = text_format("%s", original->path);
  deck->root = node_new(deck, NULL, NULL, NODE_MAP);
  node_copy(deck->root, original->root);
  return deck;
}

static void keep_items(DeckNode *map, const char *words, bool listed)
{
  size_t kept = 0;
  for (size_t i = 0; i < map->items.count && map->kind == NODE_MAP; i++)
    if ((words_find(words, map->items.items[i]->name) >= 0) == listed) map->items.items[kept++] = map->items.items[i];
  map->items.count = kept;
}

void deck_keep_sections(Deck *deck, const char *names)
{
  keep_items(deck->root, names, true);
}

Deck *deck_excerpt(const DeckNode *entry, const char *left_out)
{
  Deck *deck = deck_copy(entry->deck);
  DeckNode *section = node_child(deck->root, entry->parent->name);
  char *wanted = text_format("constants define %s", section->name);
  keep_items(deck->root, wanted, true);
  free(wanted);
  section->items.items[0] = node_child(section, entry->name);
  section->items.count = 1;
  keep_items(section->items.items[0], left_out, false);
  return deck;
}

/* Puts a blank node of that name in the map, in the place of any that was there. */
static DeckNode *replace_child(DeckNode *map, const char *name, const DeckNode *entry)
{
  DeckNode *old = node_child(map, name), *node = node_new(map->deck, map, name, NODE_MAP);
  attribute(node, entry);
  node->placeholder = !old || old->placeholder;
  for (size_t i = 0; i < map->items.count; i++)
    if (map->items.items[i] == old) map->items.items[i] = node;
  if (!old) LIST_PUSH(map->items, node);
  return node;
}

static PetscErrorCode refuse_undeclared_constant(const DeckNode *constant)
{
  Text declared = {0};
  for (int i = 0; i < deck_count(constant->parent); i++) {
    const DeckNode *other = deck_item(constant->parent, i);
    if (other != constant) text_add(&declared, "%s%s", declared.length ? " " : "", other->name);
  }
  char *remedy = declared.length ? suggest_word(declared.chars, constant->name, "declare it there, or use")
                                 : text_format("declare it under `constants`");
  free(declared.chars);
  return node_refuse_with(constant, remedy, "the deck has no such constant");
}

/* The entry of a list of maps that a path goes on with: the one with that number, which the path then leaves behind,
 * or else the only one that has that key. */
static DeckNode *enter_list(const DeckNode *list, char **rest)
{
  char *end, *name = text_format("%.*s", (int)strcspn(*rest, "."), *rest);
  const size_t place = strtoul(*rest, &end, 10);
  const bool is_number = isdigit((unsigned char)**rest) && *end == '.';
  DeckNode *found = NULL;
  int count = 0;
  for (size_t i = 0; i < list->items.count; i++) {
    DeckNode *item = list->items.items[i];
    if (item->kind == NODE_MAP && (is_number ? i == place : node_child(item, name) != NULL)) found = item, count++;
  }
  free(name);
  if (is_number && found) *rest = end + 1;
  return count == 1 ? found : NULL;
}

static PetscErrorCode refuse_path(DeckNode *node, const char *rest, const DeckNode *entry)
{
  const bool is_list = node->kind == NODE_LIST;
  attribute(node, entry);
  DeckCheck(!is_list || !deck_count(node) || !deck_is_map(deck_item(node, 0)), node,
            "\"%s\" picks no single entry of this list; if none has that key, add one in the file, and if several do, "
            "put the entry's number first, from 0 to %d",
            rest, deck_count(node) - 1);
  return deck_refuse(node, "it is a %s, with no key \"%s\" below it; override it as a whole",
                     is_list ? "list" : "single value", rest);
}

/* The value is YAML from the command line, or else the entry's. */
static PetscErrorCode assign(Deck *deck, char *path, const char *value, const DeckNode *entry)
{
  DeckNode *map = deck->root;
  PetscFunctionBeginUser;
  const bool is_path = *path && *path != '.' && path[strlen(path) - 1] != '.' && !strstr(path, "..");
  DeckCheck(is_path || !entry, entry, "this is not a key; write a dotted path, as in time.end: 2");
  InputCheck(is_path, "command line: \"%s\" is not a key; write a dotted path, as in time.end=2", path);
  int depth = 0;
  for (char *dot; (dot = strchr(path, '.'));) {
    DeckCheck(++depth < DECK_DEEPEST, map, "the key is nested over %d deep; shorten it", DECK_DEEPEST);
    *dot = '\0';
    DeckNode *child = node_child(map, path);
    map = child && child->kind != NODE_NULL ? child : replace_child(map, path, entry);
    path = dot + 1;
    DeckNode *item = map->kind == NODE_LIST ? enter_list(map, &path) : NULL;
    if (item) map = item;
    if (map->kind != NODE_MAP) return refuse_path(map, path, entry);
  }
  DeckNode *node = replace_child(map, path, entry);
  if (node->placeholder && map == node_child(deck->root, "constants")) return refuse_undeclared_constant(node);
  if (entry)
    node_copy(node, entry);
  else
    PetscCall(node_read_yaml(node, value, strlen(value)));
  DeckCheck(node->kind != NODE_NULL || *node->text, node, "there is no value after %c; give one, or null to remove it",
            entry ? ':' : '=');
  if (node->kind != NODE_NULL)
    for (; node; node = node->parent) node->placeholder = false;
  PetscFunctionReturn(0);
}

PetscErrorCode deck_override(Deck *deck, const char *assignment)
{
  DeckNode *words = node_new(deck, NULL, NULL, NODE_NULL);
  Text quoted = {0};
  PetscFunctionBeginUser;
  /* Read once as a YAML string, so that keys too are held to what a deck's text may be. */
  attribute(words, NULL);
  text_add_quoted(&quoted, assignment);
  PetscErrorCode code = node_read_yaml(words, quoted.chars, quoted.length);
  free(quoted.chars);
  PetscCall(code);
  const char *equals = strchr(assignment, '=');
  DeckCheck(equals, words, "\"%.200s\" is not an override; write KEY=VALUE, and quote one that has spaces", assignment);
  char *path = text_format("%.*s", (int)(equals - assignment), assignment);
  code = assign(deck, path, equals + 1, NULL);
  free(path);
  PetscFunctionReturn(code);
}

PetscErrorCode deck_override_with(Deck *deck, const DeckNode *entry)
{
  char *path = text_format("%s", entry->name);
  const PetscErrorCode code = assign(deck, path, NULL, entry);
  free(path);
  return code;
}

void deck_free(Deck *deck)
{
  if (!deck) return;
  for (size_t i = 0; i < deck->nodes.count; i++) {
    DeckNode *node = deck->nodes.items[i];
    expression_free(node->expression);
    free(node->items.items);
    free(node->name);
    free(node->text);
    free(node);
  }
  free(deck->nodes.items);
  free(deck->constants.items);
  free(deck->definitions.items);
  free(deck->path);
  free(deck);
}

const DeckNode *deck_root(const Deck *deck)
{
  return deck->root;
}

const char *deck_path(const Deck *deck)
{
  return deck->path;
}
