/* Writes the resolved deck. Expressions stay as they were written, so that overrides of constants still work on it. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "deck/node.h"

/* Whether a reader that gives types to bare words, as Python's does, would take this for something other than text. */
static bool looks_typed(const char *word)
{
  static const char *const words[] = {"true", "false", "yes", "no", "on", "off"};
  for (int i = 0; i < LENGTH(words); i++)
    if (!strcasecmp(word, words[i])) return true;
  return !isalpha((unsigned char)word[0]);
}

static void add_word(Text *text, const char *word, bool is_text)
{
  bool plain = (isalnum((unsigned char)word[0]) || (word[0] == '-' && isalnum((unsigned char)word[1]))) &&
               word[strlen(word) - 1] != ' ' && words_find("null Null NULL", word) < 0 &&
               !(is_text && looks_typed(word));
  for (const char *c = word; *c && plain; c++) plain = isalnum((unsigned char)*c) || strchr("_.+-*/^() ", *c);
  if (plain)
    text_add(text, "%s", word);
  else
    text_add_quoted(text, word);
}

static bool is_computed(const DeckNode *node)
{
  char *rest;
  if (!node->expression || expression_input_count(node->expression)) return false;
  (void)strtod(node->text, &rest);
  return *rest;
}

/* Returns whether any number in it is computed from constants. */
static bool add_inline(Text *text, const DeckNode *node, bool as_values)
{
  if (node->kind == NODE_SCALAR) {
    if (as_values && is_computed(node))
      text_add_number(text, deck_number(node, ""));
    else
      add_word(text, node->text, !node->expression && node->key->type != KEY_FLAG);
    return is_computed(node);
  }
  bool computed = false;
  text_add(text, node->kind == NODE_MAP ? "{" : "[");
  for (int i = 0; i < deck_count(node); i++) {
    const DeckNode *item = deck_item(node, i);
    if (i) text_add(text, ", ");
    if (item->name) {
      add_word(text, item->name, true);
      text_add(text, ": ");
    }
    computed |= add_inline(text, item, as_values);
  }
  text_add(text, node->kind == NODE_MAP ? "}" : "]");
  return computed;
}

static void add_entries(Text *text, const DeckNode *map, int indent)
{
  for (int i = 0; i < deck_count(map); i++) {
    const DeckNode *item = deck_item(map, i);
    text_add(text, "%*s", indent, "");
    add_word(text, item->name, true);
    if (item->kind == NODE_MAP && deck_count(item)) {
      text_add(text, ":\n");
      add_entries(text, item, indent + 2);
      continue;
    }
    text_add(text, ": ");
    if (add_inline(text, item, false)) {
      text_add(text, "  # ");
      add_inline(text, item, true);
    }
    text_add(text, "\n");
  }
}

char *deck_as_yaml(const Deck *deck)
{
  Text text = {0};
  text_add(&text, "# Resolved by pumice: the deck with its overrides and every default.\n");
  add_entries(&text, deck->root, 0);
  return text.chars;
}
