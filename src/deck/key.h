/* Key tables. Each module declares its keys once, in an array that ends with {0}. Parsing, validation, defaults,
 * `pumice keys`, the resolved deck and the manual's reference page all come from these tables. */
#pragma once

#include <stdbool.h>

#include "core/text.h"

typedef enum {
  KEY_NUMBER,  /* any number may be an expression */
  KEY_INTEGER, /* likewise, with a whole value */
  KEY_FLAG,
  KEY_CHOICE, /* or, if it has `keys`, a section */
  KEY_TEXT,
  KEY_PATH,    /* a readable file; relative to the deck, made absolute */
  KEY_VALUE,   /* a number if it reads as one, else text */
  KEY_SECTION, /* a map with the fixed `keys` */
  KEY_NAMED,   /* a map from the user's names to values like `each` */
  KEY_LIST     /* a list of values like `each` */
} KeyType;

/* How many numbers a KEY_NUMBER or KEY_INTEGER holds. A positive length is a fixed count. */
enum {
  LENGTH_ONE = 0,
  LENGTH_PER_AXIS = -1,    /* a default written for 3D loses its first entry in 2D, so up stays up */
  LENGTH_AXIAL = -2,       /* a rotation or spin: three numbers, or in 2D one about z; always read as three */
  LENGTH_ONE_OR_THREE = -3 /* read as it was written: deck_count tells which */
};

/* What a restart may change in a key's value. Any other change is refused by name. */
typedef enum {
  RESTART_FREE,       /* whatever the keys below it allow */
  RESTART_SAME_NAMES, /* KEY_NAMED: the same, but the entries and their order must stay */
  RESTART_FIXED       /* nothing: it shapes the state, or only acts at time 0 */
} KeyRestart;

typedef struct Key { /* NOLINT(clang-analyzer-optin.performance.Padding): tables give the first fields in order */
  const char *name;
  KeyType type;
  const char *fallback; /* the default, as YAML. Without one the key may be absent; "{}" fills in a section */
  const char *unit;
  const char *help; /* one line */
  bool required;
  int length;
  const char *range;     /* an interval such as "[0, 1]" or "(0, inf)"; any finite number if NULL */
  const char *variables; /* a word list of what the expression may use, or "*" if the module checks it itself */
  const char *choices;   /* KEY_CHOICE: a word list */
  const char *only_if;   /* has an effect only if an earlier sibling is so: "type=inflow noslip", "body", "!dt" */
  const char *shorthand; /* KEY_SECTION: a lone word stands for {shorthand: word} */
  const char *more_from; /* KEY_SECTION: the names in the map at this path are keys too, like `each` */
  bool unchecked;        /* KEY_PATH: may name a folder, or nothing; whoever reads it must check */
  KeyRestart restart;
  const struct Key *keys;
  const struct Key *each;
} Key;

/* A number that the code has as a macro, as a key's fallback. */
#define KEY_DEFAULT(macro) KEY_AS_TEXT(macro)
#define KEY_AS_TEXT(number) #number

// clang-format off
/* The first two keys of any table at the top of a file. */
#define DECK_CONSTANT_KEYS                                                                                             \
    {"constants", KEY_NAMED, NULL, NULL, "numbers that any expression may use; each may use those before it",          \
     .each = &(const Key){.type = KEY_NUMBER}},                                                                        \
    {"define", KEY_NAMED, NULL, NULL,                                                                                  \
     "sub-expressions; each may use those before it, and the variables of the key that uses it",                       \
     .each = &(const Key){.type = KEY_NUMBER, .variables = "*"}}
// clang-format on

typedef enum { KEYS_AS_TEXT, KEYS_AS_MARKDOWN } KeysFormat;

/* Describes every key whose dotted path starts with `prefix`, and returns how many there were. */
int keys_describe(const Key *keys, const char *prefix, KeysFormat format, Text *text);
/* The JSON Schema of decks, for editors. The caller frees it. */
char *keys_as_schema(const Key *keys);
