/* The deck's tree. Private to deck/. */
#pragma once

#include "deck/deck.h"

/* doc/decks.md states these. */
enum {
  DECK_MOST_BYTES = 16 << 20,
  DECK_DEEPEST = 32,
  DECK_MOST_VALUES = 4000000,
  DECK_LONGEST_NAME = 160,        /* bytes; YAML reads keys of 1024 characters, and an escaped byte takes six */
  DECK_MOST_CONSTANTS = 10000,    /* with the definitions */
  DECK_MOST_OPERATIONS = 20000000 /* in all expressions, with definitions written out */
};

typedef enum { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

/* Where a node was written. */
typedef enum { FROM_FILE, FROM_COMMAND_LINE, FROM_DEFAULT } NodeSource;

/* What comes just before an unquoted scalar. GAP_DECIMAL_COMMA is a comma between digits, as before the 5 in [1,5]. */
typedef enum { GAP_OTHER, GAP_SPACE, GAP_DECIMAL_COMMA } Gap;

struct DeckNode {
  Deck *deck;
  DeckNode *parent;
  NodeKind kind;
  NodeSource source;
  const char *file; /* if it is not the deck's own; borrowed from the deck that was read from it */
  int line;
  char *name; /* in its parent map */
  char *text; /* of a scalar; for NODE_NULL, "" if nothing at all was written */
  Gap gap;
  bool placeholder; /* made by a `null` override for an entry that was not there */
  LIST(DeckNode *) items;
  /* set by deck_resolve */
  const Key *key;
  Expression *expression;
};

struct Deck {
  char *path;
  DeckNode *root;
  DeckNode *written;      /* the root's entries while they are being resolved */
  LIST(DeckNode *) nodes; /* every node ever made, so that none needs freeing on its own */
  LIST(Binding) constants;
  LIST(Definition) definitions;
  size_t operations;
};

static inline Scope deck_scope(const Deck *deck)
{
  return (Scope){deck->constants.items, deck->definitions.items, (int)deck->constants.count,
                 (int)deck->definitions.count};
}

/* The node is not yet among its parent's items. It takes the parent's place in the source. */
DeckNode *node_new(Deck *deck, DeckNode *parent, const char *name, NodeKind kind);
/* Gives a blank node the value of another that is not resolved, which may belong to another deck. */
void node_copy(DeckNode *node, const DeckNode *original);
DeckNode *node_add_scalar(DeckNode *parent, const char *name, const char *text);
/* "a list", for example. */
const char *node_kind_name(const DeckNode *node);
DeckNode *node_child(const DeckNode *map, const char *name);

/* Reads one YAML document into `node`, whose source tells where the text came from. */
PetscErrorCode node_read_yaml(DeckNode *node, const char *yaml, size_t length);

typedef struct {
  double least, most;
  bool above_least, below_most;
} Interval;

Interval key_interval(const Key *key);
/* NULL if the table has no such key. */
const Key *keys_find(const Key *keys, const char *name);
/* Says in words what the value may be, when it has an effect, and whether a restart may change it. */
void key_describe_value(const Key *key, Text *text);

/* Compiles the number or numbers of a KEY_NUMBER or KEY_INTEGER, and holds them to the key. */
PetscErrorCode node_resolve_numbers(DeckNode *node, const Key *key, World *world);
/* Compiles a KEY_VALUE, if it reads as a number. */
void node_resolve_value(DeckNode *node);
/* Refuses a value that is not finite, or not what the node's key allows. `bindings` are named in the message. */
PetscErrorCode node_check_range(const DeckNode *node, double value, const Binding *bindings, int binding_count);
/* The first character that passes for a plain one, or NULL. Says in `remark` what it is and how to mend it. */
const char *lookalike_find(const char *start, const char *end, Text *remark);
/* Adds that remark to a message, if `text` has such a character. `text` may be NULL. */
void lookalike_append(const char *text, char message[], size_t size);

/* "did you mean ...?", or else the choices after `otherwise`. The caller frees it. */
char *suggest_word(const char *words, const char *typo, const char *otherwise);
/* Refuses with "fault; remedy", and frees the remedy. */
PetscErrorCode node_refuse_with(const DeckNode *node, char *remedy, const char *fault_format, ...)
    __attribute__((format(printf, 3, 4)));
