/* pumice keys */
#include <string.h>

#include "cli/command.h"
#include "post/volumize.h"
#include "sim/sim.h"

static const char page_head[] =
    "# Key reference\n\n"
    "Every key of a [deck](decks.md). `NAME` stands for a name of your own, and `[]` for an entry of a list. "
    "`pumice keys --markdown` prints this page.\n\n";

static char *print_schema(const Arguments *arguments)
{
  if (arguments->words.count || arguments->option[OPTION_MARKDOWN])
    return text_format("--schema describes the whole deck; write pumice keys --schema alone");
  char *schema = keys_as_schema(sim_keys);
  fputs(schema, stdout);
  free(schema);
  return NULL;
}

char *command_keys(const Arguments *arguments)
{
  if (arguments->option[OPTION_SCHEMA]) return print_schema(arguments);
  const char *prefix = arguments->words.count ? arguments->words.items[0] : "";
  const bool markdown = arguments->option[OPTION_MARKDOWN];
  if (arguments->words.count > 1) return text_format("keys takes one prefix, such as gas.flip");
  Text text = {0};
  const bool of_deck = strcmp(prefix, "volumize") != 0;
  const int count = keys_describe(of_deck ? sim_keys : volumize_keys, of_deck ? prefix : "",
                                  markdown ? KEYS_AS_MARKDOWN : KEYS_AS_TEXT, &text);
  if (count) printf("%s%s", markdown && of_deck ? page_head : "", text.chars);
  free(text.chars);
  return count ? NULL : text_format("no key starts with %s; `pumice keys` lists them all", prefix);
}
