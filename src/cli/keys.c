/* pumice keys */
#include <string.h>

#include "cli/command.h"
#include "post/shot/recipe.h"
#include "post/volumize.h"
#include "sim/sim.h"

typedef struct {
  const char *command; /* that reads its keys */
  const Key *keys;
  const char *page_head;
} KeyPage;

static const KeyPage of_deck = {
    "run", sim_keys,
    "# Key reference\n\n"
    "Every key of a [deck](decks.md). `NAME` stands for a name of your own, and `[]` for an entry of a list. "
    "`pumice keys --markdown` prints this page.\n\n"};

static const KeyPage others[] = {
    {"post", recipe_keys,
     "# Recipe keys\n\n"
     "Every key of a recipe for [`pumice post`](post.md). `pumice keys post --markdown` prints this page.\n\n"},
    {"volumize", volumize_keys, ""}};

static char *print_schema(const Arguments *arguments, const KeyPage *page, const char *prefix)
{
  if (*prefix || arguments->option[OPTION_MARKDOWN])
    return text_format("--schema describes the whole deck; write pumice keys --schema alone");
  char *schema = keys_as_schema(page->keys);
  fputs(schema, stdout);
  free(schema);
  return NULL;
}

char *command_keys(const Arguments *arguments)
{
  const char *prefix = arguments->words.count ? arguments->words.items[0] : "";
  const bool markdown = arguments->option[OPTION_MARKDOWN];
  const KeyPage *page = &of_deck;
  for (int n = 0; n < LENGTH(others); n++)
    if (!strcmp(prefix, others[n].command)) page = &others[n], prefix = "";
  if (arguments->option[OPTION_SCHEMA]) return print_schema(arguments, page, prefix);
  if (arguments->words.count > 1) return text_format("keys takes one prefix, such as gas.flip");
  Text text = {0};
  const int count = keys_describe(page->keys, prefix, markdown ? KEYS_AS_MARKDOWN : KEYS_AS_TEXT, &text);
  if (count) printf("%s%s", markdown ? page->page_head : "", text.chars);
  free(text.chars);
  return count ? NULL : text_format("no key starts with %s; `pumice keys` lists them all", prefix);
}
