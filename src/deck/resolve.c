/* Holds the tree to the key tables, and fills in defaults. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "deck/node.h"

/* No constant may have these names. Names that pumice learns later must not join them: decks may already use those. */
static const char reserved_names[] = "x y z t u v w p smoke temperature fuel solid liquid";

static PetscErrorCode resolve(DeckNode *node, const Key *key, World *world);

static void set_text(DeckNode *node, char *text)
{
  free(node->text);
  node->text = text;
}

static PetscErrorCode resolve_flag(DeckNode *node)
{
  const char *text = node->text;
  const bool yes = !strcasecmp(text, "true") || !strcasecmp(text, "yes") || !strcasecmp(text, "on");
  const bool no = !strcasecmp(text, "false") || !strcasecmp(text, "no") || !strcasecmp(text, "off");
  DeckCheck(yes || no, node, "%.200s is not allowed; write true or false", text);
  set_text(node, text_format(yes ? "true" : "false"));
  return 0;
}

/* A pattern of files names none itself, so only its folder can be made absolute. */
static PetscErrorCode anchor_pattern(DeckNode *node)
{
  const char *slash = strrchr(node->text, '/'), *name = slash ? slash + 1 : node->text;
  char *folder = text_format("%.*s.", (int)(name - node->text), node->text);
  char *absolute = strpbrk(name, "*?[") ? realpath(folder, NULL) : NULL;
  if (absolute) set_text(node, text_format("%s/%s", absolute, name));
  free(absolute);
  free(folder);
  return 0;
}

static PetscErrorCode resolve_path(DeckNode *node)
{
  const char *deck = node->deck->path, *slash = strrchr(deck, '/');
  const int folder_length = slash && node->text[0] != '/' ? (int)(slash - deck) + 1 : 0;
  set_text(node, text_format("%.*s%s", folder_length, deck, node->text));
  struct stat status;
  char *absolute = access(node->text, R_OK) ? NULL : realpath(node->text, NULL);
  if (!absolute && node->key->unchecked) return anchor_pattern(node);
  DeckCheck(absolute, node, "cannot read %s (%s); paths are relative to the deck", node->text, strerror(errno));
  set_text(node, absolute);
  DeckCheck(node->key->unchecked || (!stat(absolute, &status) && S_ISREG(status.st_mode)), node,
            "%s is not a file; name one", absolute);
  return 0;
}

/* The map whose names a section takes as keys, besides its table's. It may not be resolved yet. */
static const DeckNode *more_names(const Deck *deck, const Key *section)
{
  const DeckNode *map = section->more_from ? deck_find(deck->written, section->more_from) : NULL;
  return map && map->kind == NODE_MAP ? map : NULL;
}

static PetscErrorCode refuse_unknown_key(const DeckNode *node, const Key *section)
{
  const Key *keys = section->keys;
  const DeckNode *more = more_names(node->deck, section);
  Text known = {0};
  text_add(&known, "%s", "");
  for (const Key *key = keys; key->name; key++) text_add(&known, "%s%s", key == keys ? "" : " ", key->name);
  for (int i = 0; i < deck_count(more); i++) text_add(&known, " %s", deck_item(more, i)->name);
  char *remedy = strchr(node->name, ':')   ? text_format("put a space after the colon")
                 : strchr(node->name, '.') ? text_format("dotted paths are for overrides; nest the keys")

                                           : suggest_word(known.chars, node->name, "use");
  free(known.chars);
  return node_refuse_with(node, remedy, "unknown key");
}

/* `key=null` for an entry that is not there removes nothing, but a typo in it still deserves a word. */
static PetscErrorCode check_removal(const DeckNode *node, const Key *key, World *world)
{
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(node); i++) {
    const DeckNode *item = deck_item(node, i);
    const Key *item_key = key->keys ? keys_find(key->keys, item->name) : NULL;
    if (item_key)
      PetscCall(check_removal(item, item_key, world));
    else if (key->keys && !key->more_from)
      PetscCall(refuse_unknown_key(item, key));
    else
      deck_warn(world, item, "the deck has no such entry to remove");
  }
  PetscFunctionReturn(0);
}

/* The first that is there, of names such as "gas or liquid". */
static const DeckNode *first_child_of(const DeckNode *section, const char *names)
{
  const char *rest = strstr(names, " or ");
  char *name = text_format("%.*s", (int)strcspn(names, " "), names);
  const DeckNode *child = node_child(section, name);
  free(name);
  return child || !rest ? child : first_child_of(section, rest + strlen(" or "));
}

/* Whether the key's `only_if` holds. The sibling that it names comes earlier in the table, so it is resolved. */
static bool has_effect(const DeckNode *section, const Key *key, Text *unless)
{
  if (!key->only_if) return true;
  const char *equals = strchr(key->only_if, '=');
  const bool wants_absent = key->only_if[0] == '!';
  const char *start = key->only_if + wants_absent;
  char *name = text_format("%.*s", (int)strcspn(start, "="), start);
  const DeckNode *sibling = first_child_of(section, name);
  const bool holds = wants_absent ? !sibling : sibling && (!equals || words_find(equals + 1, sibling->text) >= 0);
  if (!holds && sibling && equals) text_add(unless, "with %s: %s", name, sibling->text);
  if (!holds && !(sibling && equals)) text_add(unless, "%s %s", sibling ? "with" : "without", name);
  free(name);
  return holds;
}

static PetscErrorCode resolve_entry(DeckNode *section, const Key *key, DeckNode *node, World *world)
{
  Text unless = {0};
  PetscFunctionBeginUser;
  if (node && node->placeholder) PetscCall(check_removal(node, key, world));
  if (node && node->kind == NODE_NULL)
    DeckCheck(*node->text, node, "there is no value; %s, or remove the line",
              key->type == KEY_SECTION ? "indent its keys below it, write {} for its defaults" : "give one");
  if (node && (node->placeholder || node->kind == NODE_NULL)) node = NULL;

  if (!has_effect(section, key, &unless)) {
    const PetscErrorCode code = node ? resolve(node, key, world) : 0;
    if (node && !code) deck_warn(world, node, "has no effect %s", unless.chars);
    free(unless.chars);
    PetscFunctionReturn(code);
  }
  if (!node && !key->fallback && !key->required) PetscFunctionReturn(0);
  if (!node) {
    node = node_new(section->deck, section, key->name, NODE_NULL);
    node->source = FROM_DEFAULT;
    DeckCheck(key->fallback, node, "this key is required; add it (%s)", key->help);
    PetscCall(node_read_yaml(node, key->fallback, strlen(key->fallback)));
  }
  LIST_PUSH(section->items, node);
  PetscFunctionReturn(resolve(node, key, world));
}

/* Leaves the section's entries in the table's order, without those that are null or have no effect. */
static PetscErrorCode resolve_section(DeckNode *section, const Key *key, World *world)
{
  PetscFunctionBeginUser;
  if (section->kind == NODE_SCALAR && key->shorthand) {
    section->kind = NODE_MAP;
    node_add_scalar(section, key->shorthand, section->text);
  }
  DeckCheck(section->kind == NODE_MAP, section, "this is %s; give a map, such as {%s: ...}", node_kind_name(section),
            key->keys[0].name);
  DeckNode *written = node_new(section->deck, section, NULL, NODE_MAP);
  if (!section->parent) section->deck->written = written;
  const DeckNode *more = more_names(section->deck, key);
  for (size_t i = 0; i < section->items.count; i++) {
    DeckNode *item = section->items.items[i];
    const DeckNode *declared = more ? node_child(more, item->name) : NULL;
    if (!keys_find(key->keys, item->name) && (!declared || declared->kind == NODE_NULL))
      PetscFunctionReturn(refuse_unknown_key(item, key));
    LIST_PUSH(written->items, item);
  }
  section->items.count = 0;
  for (const Key *entry = key->keys; entry->name; entry++)
    PetscCall(resolve_entry(section, entry, node_child(written, entry->name), world));
  for (size_t i = 0; i < written->items.count; i++)
    if (key->each && !keys_find(key->keys, written->items.items[i]->name))
      PetscCall(resolve_entry(section, key->each, written->items.items[i], world));
  PetscFunctionReturn(0);
}

PetscErrorCode deck_check_new_name(const DeckNode *node)
{
  static const char name_chars[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  const char *name = node->name;
  DeckCheck(!name[strspn(name, name_chars)] && !isdigit((unsigned char)*name), node,
            "an expression could not use this name; start with a letter, then use letters, digits and _");
  DeckCheck(words_find(reserved_names, name) < 0 && !expression_reserves(name), node,
            "this name is built in; choose another");
  for (int n = 0; n < 2; n++) {
    const DeckNode *others = node_child(node->deck->root, n ? "define" : "constants");
    DeckCheck(!others || others == node->parent || !node_child(others, name), node,
              "`%s` has this name too; choose another", others->name);
  }
  return 0;
}

static PetscErrorCode resolve_named(DeckNode *map, const Key *key, World *world)
{
  const bool constants = map == node_child(map->deck->root, "constants");
  const bool definitions = map == node_child(map->deck->root, "define");
  size_t kept = 0;
  PetscFunctionBeginUser;
  DeckCheck(map->kind == NODE_MAP, map, "this is %s; give a map from your names to their entries", node_kind_name(map));
  DeckCheck(!(constants || definitions) || map->deck->constants.count + map->items.count <= DECK_MOST_CONSTANTS, map,
            "a deck may have %d constants and definitions; write the numbers in place", DECK_MOST_CONSTANTS);
  for (size_t i = 0; i < map->items.count; i++) {
    DeckNode *item = map->items.items[i];
    DeckCheck(*item->name, item, "a name is empty; give one");
    DeckCheck(strlen(item->name) <= DECK_LONGEST_NAME, item, "a name may have %d bytes; shorten it", DECK_LONGEST_NAME);
    DeckCheck(item->kind != NODE_NULL || *item->text, item, "there is no value; give one after \": \"");
    if (item->placeholder) deck_warn(world, item, "the deck has no such entry to remove");
    if (item->placeholder || item->kind == NODE_NULL) continue;
    PetscCall(resolve(item, key->each, world));
    if (constants || definitions) PetscCall(deck_check_new_name(item));
    if (constants) LIST_PUSH(map->deck->constants, (Binding){item->name, deck_number(item, ""), NULL});
    if (definitions) LIST_PUSH(map->deck->definitions, (Definition){item->name, item->expression});
    map->items.items[kept++] = item;
  }
  map->items.count = kept;
  PetscFunctionReturn(0);
}

static PetscErrorCode resolve(DeckNode *node, const Key *key, World *world)
{
  PetscFunctionBeginUser;
  node->key = key;
  if (key->type == KEY_NUMBER || key->type == KEY_INTEGER) PetscFunctionReturn(node_resolve_numbers(node, key, world));
  if (key->type == KEY_SECTION || (key->keys && node->kind == NODE_MAP))
    PetscFunctionReturn(resolve_section(node, key, world));
  if (key->type == KEY_NAMED) PetscFunctionReturn(resolve_named(node, key, world));
  if (key->type == KEY_LIST) {
    DeckCheck(node->kind == NODE_LIST, node, "this is %s; give a list in brackets", node_kind_name(node));
    for (size_t i = 0; i < node->items.count; i++) PetscCall(resolve(node->items.items[i], key->each, world));
    PetscFunctionReturn(0);
  }
  DeckCheck(node->kind == NODE_SCALAR, node, "this is %s; give a single value", node_kind_name(node));
  if (key->type == KEY_FLAG) PetscCall(resolve_flag(node));
  if (key->type == KEY_PATH) PetscCall(error_agree(world->comm, resolve_path(node)));
  if (key->type == KEY_VALUE) node_resolve_value(node);
  if (key->type == KEY_CHOICE && words_find(key->choices, node->text) < 0)
    PetscCall(node_refuse_with(node, suggest_word(key->choices, node->text, "use"), "%.200s is not one of the choices",
                               node->text));
  PetscFunctionReturn(0);
}

PetscErrorCode deck_resolve(Deck *deck, const Key *keys, World *world)
{
  return resolve_section(deck->root, &(Key){.type = KEY_SECTION, .keys = keys}, world);
}
