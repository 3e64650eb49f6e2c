/* Key tables as text, for `pumice keys` and the manual's reference page. */
#include <string.h>

#include "deck/node.h"

const Key *keys_find(const Key *keys, const char *name)
{
  for (; keys->name; keys++)
    if (!strcmp(keys->name, name)) return keys;
  return NULL;
}

static void add_kind(Text *text, const Key *key)
{
  static const char *const kinds[] = {[KEY_NUMBER] = "number",      [KEY_INTEGER] = "whole number",
                                      [KEY_FLAG] = "true or false", [KEY_TEXT] = "text",
                                      [KEY_PATH] = "file",          [KEY_VALUE] = "number or text",
                                      [KEY_SECTION] = "section",    [KEY_NAMED] = "named entries",
                                      [KEY_LIST] = "list"};
  if (key->type == KEY_CHOICE) {
    char *choices = words_as_prose(key->choices, "or");
    text_add(text, "%s%s", choices, key->keys ? ", or a section" : "");
    free(choices);
    return;
  }
  if (key->length > 0) text_add(text, "%d ", key->length);
  text_add(text, "%s%s", kinds[key->type], key->length > 0 ? "s" : key->length == LENGTH_PER_AXIS ? " per axis" : "");
  if (key->length == LENGTH_AXIAL) text_add(text, " per axis (one in 2D)");
  if (key->length == LENGTH_ONE_OR_THREE) text_add(text, ", or one per axis");
  if (key->range) text_add(text, " in %s", key->range);
  if (key->variables && strcmp(key->variables, "*") != 0) text_add(text, ", may use %s", key->variables);
  if (key->shorthand) text_add(text, ", or its %s alone", key->shorthand);
  if (key->type != KEY_LIST) return;
  text_add(text, ", each: ");
  add_kind(text, key->each);
}

static void add_condition(Text *text, const char *only_if)
{
  const char *equals = strchr(only_if, '=');
  if (!equals) {
    text_add(text, "; only %s %s", *only_if == '!' ? "without" : "with", only_if + (*only_if == '!'));
    return;
  }
  char *choices = words_as_prose(equals + 1, "or");
  text_add(text, "; only with %.*s %s", (int)(equals - only_if), only_if, choices);
  free(choices);
}

void key_describe_value(const Key *key, Text *text)
{
  add_kind(text, key);
  if (key->only_if) add_condition(text, key->only_if);
  if (key->restart == RESTART_FIXED) text_add(text, "; a restart cannot change it");
  if (key->restart == RESTART_SAME_NAMES) text_add(text, "; a restart cannot change the names or their order");
}

static void add_table_cell(Text *text, const char *words)
{
  text_add(text, " ");
  for (; *words; words++) text_add(text, strchr("|*<", *words) ? "\\%c" : "%c", *words);
  text_add(text, " |");
}

static void describe_key(const Key *key, const char *path, KeysFormat format, Text *text)
{
  Text kind = {0};
  key_describe_value(key, &kind);
  const char *fallback = key->required ? "required" : key->fallback && !key->keys ? key->fallback : "";
  const char *unit = key->unit ? key->unit : "";
  if (format == KEYS_AS_MARKDOWN) {
    text_add(text, "| `%s` |", path);
    const char *cells[] = {fallback, unit, kind.chars, key->help};
    for (int i = 0; i < LENGTH(cells); i++) add_table_cell(text, cells[i]);
    text_add(text, "\n");
  } else {
    text_add(text, "%s%s%s", path, !*fallback ? "" : key->required ? ": " : " = ", fallback);
    text_add(text, "%s%s  (%s)\n    %s\n", *unit ? "  " : "", unit, kind.chars, key->help);
  }
  free(kind.chars);
}

/* Whether the path starts with the prefix, where NAME in the path stands for any name. */
static bool matches(const char *path, const char *prefix)
{
  while (*prefix) {
    const bool any_name = !strncmp(path, "NAME", 4);
    if (!any_name && *path != *prefix) return false;
    path += any_name ? 4 : 1;
    prefix += any_name ? strcspn(prefix, ".") : 1;
  }
  return true;
}

static Key inherit_restart(const Key *child, const Key *parent)
{
  Key key = *child;
  if (parent->restart == RESTART_FIXED && parent->type != KEY_CHOICE) key.restart = RESTART_FIXED;
  return key;
}

static int describe_tree(const Key *key, const char *parent, const char *prefix, KeysFormat format, Text *text)
{
  char *path = text_format("%s%s%s", parent, *parent ? "." : "", key->name ? key->name : "NAME");
  const bool shown = key->help && matches(path, prefix);
  int count = shown;
  if (shown) describe_key(key, path, format, text);
  for (const Key *child = key->keys; child && child->name; child++) {
    /* Neighbours that share a table, like the domain's faces, list it once unless it is asked for. */
    Key brief = inherit_restart(child, key);
    if (child[1].name && child[1].keys == child->keys && strlen(prefix) <= strlen(path) + 1) brief.keys = NULL;
    count += describe_tree(&brief, path, prefix, format, text);
  }
  if (key->type == KEY_NAMED || (key->more_from && key->keys)) {
    Key entry = inherit_restart(key->each, key);
    entry.name = NULL;
    count += describe_tree(&entry, path, prefix, format, text);
  }
  if (key->type == KEY_LIST && key->each->keys) {
    char *each_path = text_format("%s[]", path);
    for (const Key *child = key->each->keys; child->name; child++) {
      const Key entry = inherit_restart(child, key);
      count += describe_tree(&entry, each_path, prefix, format, text);
    }
    free(each_path);
  }
  free(path);
  return count;
}

int keys_describe(const Key *keys, const char *prefix, KeysFormat format, Text *text)
{
  int count = 0;
  if (format == KEYS_AS_MARKDOWN) text_add(text, "| Key | Default | Unit | Value | Meaning |\n|---|---|---|---|---|\n");
  for (const Key *key = keys; key->name; key++) count += describe_tree(key, "", prefix, format, text);
  return count;
}
