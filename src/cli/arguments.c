#include <ctype.h>
#include <string.h>

#include "cli/command.h"
#include "core/text.h"

static const struct {
  const char *name;
  bool takes_value;
} options[OPTION_COUNT] = {
    [OPTION_OUT] = {"--out", true},
    [OPTION_FORCE] = {"--force", false},
    [OPTION_RANKS] = {"--ranks", true},
    [OPTION_MARKDOWN] = {"--markdown", false},
    [OPTION_SCHEMA] = {"--schema", false},
    [OPTION_RESTART] = {"--restart", false},
    [OPTION_CELLS] = {"--cells", true},
    [OPTION_DT] = {"--dt", true},
    [OPTION_CASES] = {"--cases", true},
    [OPTION_GROUPS] = {"--groups", true},
    [OPTION_FORMAT] = {"--format", true},
    [OPTION_FRAMES] = {"--frames", true},
    [OPTION_VIEWS] = {"--views", true},
    [OPTION_FIELDS] = {"--fields", true},
    [OPTION_THRESHOLD] = {"--threshold", true},
};

static int find_option(const char *name)
{
  for (int option = 0; option < OPTION_COUNT; option++)
    if (!strcmp(options[option].name, name)) return option;
  return -1;
}

static bool is_petsc_option(const char *word)
{
  return word[0] == '-' && isalpha((unsigned char)word[1]);
}

/* PETSc's options have at most one value, and nothing marks which do. */
static bool is_petsc_value(const char *word)
{
  const char *extension = strrchr(word, '.');
  const bool is_deck = extension && words_find(".yaml .yml", extension) >= 0;
  return !is_petsc_option(word) && strncmp(word, "--", 2) != 0 && !strchr(word, '=') && !is_deck;
}

static char *complain_of_option(const char *command, const char *name, const char *accepted)
{
  char *nearest = words_nearest(accepted, name), *all = words_as_prose(accepted, "and");
  char *complaint = nearest ? text_format("%s has no option %s; did you mean %s?", command, name, nearest)
                            : text_format("%s has no option %s; it takes %s", command, name, all);
  free(nearest);
  free(all);
  return complaint;
}

/* Reads --name, --name VALUE or --name=VALUE at argv[*at], and leaves *at on its last word. */
static char *read_option(int argc, char **argv, int *at, const char *accepted, Arguments *arguments)
{
  const char *word = argv[*at], *equals = strchr(word, '='), *value = equals ? equals + 1 : "";
  char *name = text_format("%.*s", (int)strcspn(word, "="), word), *complaint = NULL;
  const int option = words_find(accepted, name) >= 0 ? find_option(name) : -1;
  const bool takes_value = option >= 0 && options[option].takes_value;
  if (takes_value && !equals && *at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0) value = argv[++*at];
  if (option < 0)
    complaint = complain_of_option(argv[1], name, accepted);
  else if (takes_value != (*value != '\0'))
    complaint = text_format(takes_value ? "%s needs a value; give one" : "%s takes no value; leave it out", name);
  else
    arguments->option[option] = value;
  free(name);
  return complaint;
}

char *arguments_parse(int argc, char **argv, const char *accepted, Arguments *arguments)
{
  char *complaint = NULL;
  LIST_PUSH(arguments->petsc, argv[0]);
  for (int at = 2; at < argc && !complaint; at++) {
    char *dashed = text_format("-%s", argv[at]);
    if (!strncmp(argv[at], "--", 2)) {
      complaint = read_option(argc, argv, &at, accepted, arguments);
    } else if (words_find(accepted, dashed) >= 0) {
      complaint = text_format("%s needs two dashes; write %s", argv[at], dashed);
    } else if (is_petsc_option(argv[at])) {
      LIST_PUSH(arguments->petsc, argv[at]);
      if (at + 1 < argc && is_petsc_value(argv[at + 1])) LIST_PUSH(arguments->petsc, argv[++at]);
    } else {
      LIST_PUSH(arguments->words, argv[at]);
    }
    free(dashed);
  }
  LIST_PUSH(arguments->petsc, NULL);
  if (!complaint && arguments->option[OPTION_RESTART] && arguments->option[OPTION_FORCE])
    complaint = text_format("--restart keeps earlier results and --force removes them; give one of the two");
  return complaint;
}

void arguments_clear(Arguments *arguments)
{
  free(arguments->words.items);
  free(arguments->petsc.items);
}

char *arguments_option_text(const Arguments *arguments, Option option)
{
  return arguments->option[option] ? text_format("%s=%s", options[option].name, arguments->option[option]) : NULL;
}

char *arguments_folder(const Arguments *arguments, const char *suffix)
{
  if (arguments->option[OPTION_OUT]) return text_format("%s", arguments->option[OPTION_OUT]);
  const char *deck = arguments->words.items[0], *slash = strrchr(deck, '/');
  const char *name = slash ? slash + 1 : deck, *dot = strrchr(name, '.');
  return text_format("out/%.*s%s", (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name)), name, suffix);
}

StudyRequest arguments_as_study(const Arguments *arguments, const char *folder)
{
  return (StudyRequest){.deck = arguments->words.items[0],
                        .folder = folder,
                        .overrides = arguments->words.items + 1,
                        .override_count = (int)arguments->words.count - 1,
                        .restart = arguments->option[OPTION_RESTART],
                        .force = arguments->option[OPTION_FORCE]};
}
