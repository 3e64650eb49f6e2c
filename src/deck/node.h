/* The deck's tree. Private to deck/. */
#pragma once

#include "deck/deck.h"

typedef enum { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

/* Where a node was written. */
typedef enum { FROM_FILE, FROM_COMMAND_LINE, FROM_DEFAULT } NodeSource;

struct DeckNode {
  Deck *deck;
  DeckNode *parent;
  NodeKind kind;
  NodeSource source;
  const char *file; /* if it is not the deck's own; borrowed from the deck that was read from it */
  int line;
  char *name; /* in its parent map */
  char *text; /* of a scalar; for NODE_NULL, "" if nothing at all was written */
  bool quoted;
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

/* Refuses a value that is not finite, or not what the node's key allows. `bindings` are named in the message. */
PetscErrorCode node_check_range(const DeckNode *node, double value, const Binding *bindings, int binding_count);
/* "did you mean ...?", or else the choices after `otherwise`. The caller frees it. */
char *suggest_word(const char *words, const char *typo, const char *otherwise);
/* Refuses with "fault; remedy", and frees the remedy. */
PetscErrorCode node_refuse_with(const DeckNode *node, char *remedy, const char *fault_format, ...)
    __attribute__((format(printf, 3, 4)));
