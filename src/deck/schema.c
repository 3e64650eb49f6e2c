/* Key tables as a JSON Schema (draft 7, which editors know best), with a line for each key. It admits every deck that
 * pumice does. What depends on other keys or on an expression's value is left to `pumice check`. */
#include <ctype.h>
#include <string.h>

#include "deck/node.h"

static void add_schema(Text *text, const Key *key, bool nullable, int depth);

static void add_json(Text *text, const DeckNode *node, const Key *key)
{
  if (node->kind == NODE_SCALAR) {
    char *rest;
    const double number = strtod(node->text, &rest);
    if (key->type == KEY_FLAG)
      text_add(text, "%s", node->text);
    else if (*node->text && !*rest && isfinite(number) && key->type != KEY_CHOICE && key->type != KEY_TEXT)
      text_add_number(text, number);
    else
      text_add_quoted(text, node->text);
    return;
  }
  text_add(text, deck_is_map(node) ? "{" : "[");
  for (int i = 0; i < deck_count(node); i++) {
    const DeckNode *item = deck_item(node, i);
    if (i) text_add(text, ", ");
    if (item->name) text_add(text, "\"%s\": ", item->name);
    add_json(text, item, key);
  }
  text_add(text, deck_is_map(node) ? "}" : "]");
}

static void add_default(Text *text, const Key *key)
{
  char *yaml = text_format("default: %s", key->fallback);
  Deck *deck;
  if (!deck_parse("", yaml, strlen(yaml), &deck)) {
    text_add(text, "\"default\": ");
    add_json(text, deck_item(deck->root, 0), key);
    text_add(text, ", ");
  }
  deck_free(deck);
  free(yaml);
}

static void add_description(Text *text, const Key *key)
{
  Text words = {0};
  text_add(&words, "%s (", key->help);
  if (key->unit) text_add(&words, "%s; ", key->unit);
  key_describe_value(key, &words);
  text_add(&words, ")");
  text_add(text, "\"description\": ");
  text_add_quoted(text, words.chars);
  text_add(text, ", ");
  free(words.chars);
}

/* `null` stands for an absent key. */
static void add_types(Text *text, const char *types, bool nullable)
{
  text_add(text, "\"type\": [%s%s]", types, nullable ? ", \"null\"" : "");
}

static void add_count(Text *text, int least, int most)
{
  text_add(text, ", \"minItems\": %d, \"maxItems\": %d", least, most);
}

/* A string is an expression. Bounds act on numbers alone, and counts on lists alone, so one schema can hold both. */
static void add_numbers(Text *text, const Key *key, bool nullable)
{
  const bool single = key->length <= 0 && key->length != LENGTH_PER_AXIS, list = key->length != LENGTH_ONE;
  char *types = text_format("%s%s%s", list ? "\"array\"" : "", list && single ? ", " : "",
                            !single                    ? ""
                            : key->type == KEY_INTEGER ? "\"integer\", \"string\""
                                                       : "\"number\", \"string\"");
  add_types(text, types, nullable);
  free(types);
  const Interval allowed = key_interval(key);
  if (single && isfinite(allowed.least)) {
    text_add(text, allowed.above_least ? ", \"exclusiveMinimum\": " : ", \"minimum\": ");
    text_add_number(text, allowed.least);
  }
  if (single && isfinite(allowed.most)) {
    text_add(text, allowed.below_most ? ", \"exclusiveMaximum\": " : ", \"maximum\": ");
    text_add_number(text, allowed.most);
  }
  if (!list) return;
  const int most = key->length > 0 ? key->length : 3;
  add_count(text, key->length == LENGTH_PER_AXIS ? 2 : most, most);
  text_add(text, ", \"items\": ");
  add_schema(text, &(Key){.type = key->type, .range = key->range}, false, 0);
}

static void add_choices(Text *text, const char *choices, bool nullable)
{
  text_add(text, "\"enum\": [");
  for (const char *word = choices; *word; word += *word == ' ') {
    const int length = (int)strcspn(word, " ");
    text_add(text, "%s\"%.*s\"", word == choices ? "" : ", ", length, word);
    word += length;
  }
  text_add(text, "%s]", nullable ? ", null" : "");
}

/* JSON Schema's patterns have no switch that ignores case. */
static void add_flag(Text *text, bool nullable)
{
  add_types(text, "\"boolean\", \"string\"", nullable);
  text_add(text, ", \"pattern\": \"^(");
  for (const char *c = "true|false|yes|no|on|off"; *c; c++)
    text_add(text, *c == '|' ? "%c" : "[%c%c]", *c, toupper((unsigned char)*c));
  text_add(text, ")$\"");
}

static bool always_required(const Key *key)
{
  return key->required && !key->only_if;
}

static void add_map(Text *text, const Key *key, bool nullable, int depth)
{
  add_types(text, "\"object\"", nullable);
  int required = 0;
  for (const Key *entry = key->keys; entry && entry->name; entry++)
    if (always_required(entry)) text_add(text, "%s\"%s\"", required++ ? ", " : ", \"required\": [", entry->name);
  text_add(text, "%s, \"additionalProperties\": ", required ? "]" : "");
  if (key->each)
    add_schema(text, key->each, true, depth);
  else
    text_add(text, "false");
  if (!key->keys) return;
  text_add(text, ", \"properties\": {");
  for (const Key *entry = key->keys; entry->name; entry++) {
    text_add(text, "%s\n%*s\"%s\": ", entry == key->keys ? "" : ",", 2 * depth + 2, "", entry->name);
    add_schema(text, entry, !always_required(entry), depth + 1);
  }
  text_add(text, "}");
}

static void add_section(Text *text, const Key *key, bool nullable, int depth)
{
  const Key word = {.type = KEY_CHOICE, .choices = key->choices};
  const Key *alone = key->shorthand ? keys_find(key->keys, key->shorthand) : key->choices ? &word : NULL;
  if (alone) {
    text_add(text, "\"anyOf\": [");
    add_schema(text, alone, false, depth);
    text_add(text, ", {");
  }
  add_map(text, key, nullable, depth);
  if (alone) text_add(text, "}]");
}

static void add_schema(Text *text, const Key *key, bool nullable, int depth)
{
  text_add(text, "{");
  if (key->help) add_description(text, key);
  if (key->fallback) add_default(text, key);
  switch (key->type == KEY_CHOICE && key->keys ? KEY_SECTION : key->type) {
  case KEY_NUMBER:
  case KEY_INTEGER: add_numbers(text, key, nullable); break;
  case KEY_FLAG: add_flag(text, nullable); break;
  case KEY_CHOICE: add_choices(text, key->choices, nullable); break;
  case KEY_TEXT:
  case KEY_PATH:
  case KEY_VALUE: add_types(text, "\"string\", \"number\", \"boolean\"", nullable); break;
  case KEY_SECTION:
  case KEY_NAMED: add_section(text, key, nullable, depth); break;
  case KEY_LIST:
    add_types(text, "\"array\"", nullable);
    text_add(text, ", \"items\": ");
    add_schema(text, key->each, false, depth);
  }
  text_add(text, "}");
}

char *keys_as_schema(const Key *keys)
{
  Text text = {0};
  text_add(&text, "{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"title\": \"pumice deck\",\n");
  add_map(&text, &(Key){.keys = keys}, false, 0);
  text_add(&text, "}\n");
  return text.chars;
}
