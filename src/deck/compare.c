/* A resolved deck as a flat list of settings, so that a restart can tell what has changed since its checkpoint.
 *
 * A line is a mark, a dotted path, a tab and a value. The mark is F for a key that a restart fixes and V for one that
 * may vary, in lower case for a default. Constants and definitions have no lines: their values stand where they are
 * used. */
#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "deck/node.h"
#include "deck/program.h"

typedef struct {
  const DeckNode *node; /* NULL in a list that was read back */
  char *path, *value;
  bool fixed, given, matched;
} Setting;

typedef LIST(Setting) Settings;

static void settings_clear(Settings *settings)
{
  for (size_t i = 0; i < settings->count; i++) {
    free(settings->items[i].path);
    free(settings->items[i].value);
  }
  free(settings->items);
}

/* So that it stays on one line. */
static void add_escaped(Text *text, const char *string)
{
  Text quoted = {0};
  text_add_quoted(&quoted, string);
  text_add(text, "%.*s", (int)quoted.length - 2, quoted.chars + 1);
  free(quoted.chars);
}

static void add_formula(Text *text, const char *formula)
{
  for (; *formula; formula++)
    if (!isspace((unsigned char)*formula)) text_add(text, "%c", *formula);
}

/* Twelve digits, since another host's maths library may round a constant differently. */
static void add_number(Text *text, const DeckNode *node)
{
  if (!expression_input_count(node->expression)) {
    const double value = deck_number(node, "");
    text_add(text, value == rint(value) ? "%.17g" : "%.12g", value + 0.0);
    return;
  }
  add_formula(text, node->text);
  for (size_t i = 0; i < node->expression->constants.count; i++) {
    const char *name = node->expression->constants.items[i];
    const DeckNode *constant = deck_find(deck_find(node->deck->root, "constants"), name);
    const DeckNode *definition = deck_find(deck_find(node->deck->root, "define"), name);
    if (constant) text_add(text, "; %s=%.12g", name, deck_number(constant, ""));
    if (!definition) continue;
    text_add(text, "; %s=", name);
    add_formula(text, definition->text);
  }
}

/* A file may move, as long as it holds the same. */
static void add_file_digest(Text *text, const char *path)
{
  FILE *file = fopen(path, "rb");
  char block[1 << 14];
  uint64_t digest = 0;
  for (size_t length; file && (length = fread(block, 1, sizeof block, file));)
    digest = text_hash(digest, block, length);
  if (file) fclose(file);
  text_add(text, "a file with the digest %016" PRIx64, digest);
}

/* All that is left to go by, if the file may be gone. */
static void add_last_name(Text *text, const char *path)
{
  char *copy = text_format("%s", path);
  text_add(text, ".../");
  add_escaped(text, basename(copy));
  free(copy);
}

static void add_value(Text *text, const DeckNode *node, bool fixed)
{
  if (node->kind == NODE_LIST) {
    for (int i = 0; i < deck_count(node); i++) {
      text_add(text, i ? ", " : "[");
      add_value(text, deck_item(node, i), fixed);
    }
    text_add(text, deck_count(node) ? "]" : "[]");
  } else if (node->kind == NODE_MAP) {
    const bool named = node->key && node->key->restart == RESTART_SAME_NAMES;
    text_add(text, named ? "{" : "present");
    for (int i = 0; named && i < deck_count(node); i++) {
      add_escaped(text, deck_item(node, i)->name);
      text_add(text, i + 1 < deck_count(node) ? ", " : "}");
    }
  } else if (node->expression) {
    add_number(text, node);
  } else if (fixed && node->key && node->key->type == KEY_PATH) {
    node->key->unchecked ? add_last_name(text, node->text) : add_file_digest(text, node->text);
  } else {
    add_escaped(text, node->text);
  }
}

/* Also if it is written out, as in a resolved deck. */
static bool is_default(const DeckNode *node, const char *value)
{
  const char *fallback = node->key ? node->key->fallback : NULL;
  if (node->source == FROM_DEFAULT) return true;
  return fallback && (node->kind == NODE_MAP || !strcmp(node->kind == NODE_SCALAR ? node->text : value, fallback));
}

static bool has_own_line(const DeckNode *node)
{
  if (node->parent && !node->parent->parent && words_find("constants define", node->name) >= 0) return false;
  if (node->kind == NODE_MAP) return deck_count(node) || !node->key || node->key->type != KEY_NAMED;
  return node->name;
}

/* Returns whether the node or anything below it is fixed: then the node cannot come or go. */
static bool collect(const DeckNode *node, const char *path, bool fixed, Settings *settings)
{
  const KeyRestart rule = node->key ? node->key->restart : RESTART_FREE;
  const size_t line = settings->count;
  const bool listed = has_own_line(node);
  if (!listed && node->kind != NODE_LIST) return false;
  fixed = fixed || rule == RESTART_FIXED;
  if (listed) {
    Text value = {0};
    text_add(&value, "%s", "");
    add_value(&value, node, fixed);
    LIST_PUSH(*settings,
              (Setting){node, text_format("%s", path), value.chars, .given = !is_default(node, value.chars)});
  }
  bool holds_fixed = fixed || rule == RESTART_SAME_NAMES;
  const bool fixes_below = fixed && !(node->key && node->key->type == KEY_CHOICE); /* its section has its own rules */
  for (int i = 0; i < deck_count(node); i++) {
    const DeckNode *item = deck_item(node, i);
    Text below = {0};
    text_add(&below, item->name ? "%s%s" : "%s[%s", path, item->name && *path ? "." : "");
    item->name ? add_escaped(&below, item->name) : text_add(&below, "%d]", i);
    holds_fixed = collect(item, below.chars, fixes_below, settings) || holds_fixed;
    free(below.chars);
  }
  if (listed) settings->items[line].fixed = holds_fixed;
  return holds_fixed;
}

char *deck_settings(const DeckNode *node)
{
  Settings settings = {0};
  Text text = {0};
  collect(node, "", false, &settings);
  text_add(&text, "%s", "");
  for (size_t i = 0; i < settings.count; i++) {
    const Setting *setting = &settings.items[i];
    const char mark = setting->fixed ? 'F' : 'V';
    text_add(&text, "%c%s\t%s\n", setting->given ? mark : tolower(mark), setting->path, setting->value);
  }
  settings_clear(&settings);
  return text.chars;
}

static bool is_within(const char *path, const char *section)
{
  const size_t length = strlen(section);
  return !strncmp(path, section, length) && (!path[length] || strchr(".[", path[length]));
}

uint64_t deck_digest(const DeckNode *node, const char *const *ignored)
{
  Settings settings = {0};
  uint64_t digest = 0;
  collect(node, "", false, &settings);
  for (size_t i = 0; i < settings.count; i++) {
    const Setting *setting = &settings.items[i];
    bool counts = setting->given;
    for (const char *const *path = ignored; path && *path; path++) counts = counts && !is_within(setting->path, *path);
    if (counts) digest = text_hash(digest, setting->path, strlen(setting->path) + 1);
    if (counts) digest = text_hash(digest, setting->value, strlen(setting->value) + 1);
  }
  settings_clear(&settings);
  return digest;
}

static int by_path(const void *a, const void *b)
{
  return strcmp(((const Setting *)a)->path, ((const Setting *)b)->path);
}

static void read_back(const char *text, Settings *settings)
{
  for (const char *tab, *end; (tab = strchr(text, '\t')) && (end = strchr(tab, '\n')); text = end + 1)
    LIST_PUSH(*settings, (Setting){NULL, text_format("%.*s", (int)(tab - text - 1), text + 1),
                                   text_format("%.*s", (int)(end - tab - 1), tab + 1), .fixed = tolower(*text) == 'f',
                                   .given = isupper(*text)});
  if (settings->count) qsort(settings->items, settings->count, sizeof(Setting), by_path);
}

/* `now` or `was` may be NULL. A default that comes or goes is no change: releases add keys. */
static PetscErrorCode compare(const Deck *deck, const Setting *now, const Setting *was, Text *changes)
{
  const Setting *either = now ? now : was;
  if (now && was ? !strcmp(now->value, was->value) : !either->given) return 0;
  const char *before = was ? was->value : "absent", *after = now ? now->value : "absent";
  DeckCheck(!either->fixed, now ? now->node : deck->root,
            "%s%sa restart cannot change this: it was %.300s and is now %.300s", now ? "" : was->path, now ? "" : ": ",
            before, after);
  text_add(changes, "%s was %.300s and is now %.300s\n", either->path, before, after);
  return 0;
}

PetscErrorCode deck_compare(const Deck *deck, const char *earlier, Text *changes)
{
  Settings now = {0}, was = {0};
  PetscErrorCode code = 0;
  collect(deck->root, "", false, &now);
  read_back(earlier, &was);
  for (size_t i = 0; i < now.count && !code; i++) {
    Setting *match = was.count ? bsearch(&now.items[i], was.items, was.count, sizeof(Setting), by_path) : NULL;
    if (match) match->matched = true;
    code = compare(deck, &now.items[i], match, changes);
  }
  for (size_t i = 0; i < was.count && !code; i++)
    if (!was.items[i].matched) code = compare(deck, NULL, &was.items[i], changes);
  settings_clear(&now);
  settings_clear(&was);
  return code;
}
