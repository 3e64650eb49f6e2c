/* A deck: YAML with expressions, checked against key tables. Every rank holds the same deck.
 *
 * After deck_resolve, defaults are filled in and every value has its key's type, so the getters cannot fail. They take
 * a dotted path below `node`; "" is the node itself. Asking for the value of an absent key is a bug, and aborts. */
#pragma once

#include "core/error.h"
#include "core/world.h"
#include "deck/expression.h"
#include "deck/key.h"

typedef struct Deck Deck;
typedef struct DeckNode DeckNode;

/* These five raise ERROR_INPUT. The deck must be freed even when they fail. */

/* Collective: rank 0 reads the file. */
PetscErrorCode deck_load(MPI_Comm comm, const char *path, Deck **deck);
/* `path` names the text in messages, and anchors its relative paths. */
PetscErrorCode deck_parse(const char *path, const char *yaml, size_t length, Deck **deck);
/* Applies "dotted.key=YAML". */
PetscErrorCode deck_override(Deck *deck, const char *assignment);
/* Applies an entry of another, unresolved deck, whose name is a dotted key. Messages then name that deck's file, so it
 * must outlive this one. */
PetscErrorCode deck_override_with(Deck *deck, const DeckNode *entry);
/* Evaluates `constants`, validates against the table and fills in defaults, for the world's number of dimensions. */
PetscErrorCode deck_resolve(Deck *deck, const Key *keys, World *world);

/* Of a deck that is not resolved. */
Deck *deck_copy(const Deck *deck);
/* Likewise: a deck of just the constants, the definitions and one entry of a section, less the keys in a word list. */
Deck *deck_excerpt(const DeckNode *entry, const char *left_out);
/* Likewise: removes all but the sections in a word list. */
void deck_keep_sections(Deck *deck, const char *names);
void deck_free(Deck *deck);
const DeckNode *deck_root(const Deck *deck);
const char *deck_path(const Deck *deck);
/* The resolved deck as YAML; running it repeats the run. The caller frees it. */
char *deck_as_yaml(const Deck *deck);

/* Every setting at and below a resolved node, as text for deck_compare. The caller frees it. */
char *deck_settings(const DeckNode *node);
/* Raises ERROR_INPUT if the deck differs from the earlier settings in a way that a restart cannot follow (Key.restart).
 * Adds a line to `changes` for every other difference. */
PetscErrorCode deck_compare(const Deck *deck, const char *earlier, Text *changes);
/* A hash of what the user gave at and below a node, but for the paths in `ignored`, which ends with NULL or is NULL. */
uint64_t deck_digest(const DeckNode *node, const char *const *ignored);

/* NULL if it is absent, or `node` is NULL. */
const DeckNode *deck_find(const DeckNode *node, const char *path);
/* Whether the user wrote it, as opposed to a default. */
bool deck_given(const DeckNode *node, const char *path);
/* The entries of a map or list, in the deck's order; 0 for NULL. */
int deck_count(const DeckNode *node);
const DeckNode *deck_item(const DeckNode *node, int index);
bool deck_is_map(const DeckNode *node);
/* NULL for the root. */
const DeckNode *deck_parent(const DeckNode *node);
/* An entry's name in its map. */
const char *deck_name(const DeckNode *node);

double deck_number(const DeckNode *node, const char *path);
int64_t deck_integer(const DeckNode *node, const char *path);
/* Entries beyond the list's length are 0. */
Vec3 deck_vector(const DeckNode *node, const char *path);
bool deck_flag(const DeckNode *node, const char *path);
/* The place of the word among the key's choices. */
int deck_choice(const DeckNode *node, const char *path);
const char *deck_text(const DeckNode *node, const char *path);

/* For keys with variables. NULL if the node is not a number, as a KEY_VALUE may not be. */
const Expression *deck_expression(const DeckNode *node, const char *path);
/* Whether the number uses no variable and has that value. */
bool deck_is_constant(const DeckNode *number, double value);
/* Whether the number, or any number below the node, uses the variable. False for NULL. */
bool deck_uses(const DeckNode *node, const char *variable);
/* Evaluates a number into values[0], or a list of them into values[0...], and raises ERROR_INPUT for a result outside
 * the key's range. If ranks pass different bindings, the error needs error_agree. */
PetscErrorCode deck_evaluate(const DeckNode *node, const char *path, const Binding *bindings, int binding_count,
                             double *values);
/* The same for one number and many items, a block at a time. */
PetscErrorCode deck_evaluate_many(const DeckNode *number, const Binding *bindings, int binding_count, size_t count,
                                  double *values);
/* The same, rounded to the fields' precision. */
PetscErrorCode deck_evaluate_reals(const DeckNode *number, const Binding *bindings, int binding_count, size_t count,
                                   Real *values);
/* Gives a number of a resolved deck another value, without checking it. */
void deck_replace_number(const DeckNode *number, double value);
/* For a key with variables "*": refuses an expression that uses a name outside the word list. */
PetscErrorCode deck_check_variables(const DeckNode *node, const char *variables);

/* Refuses an entry's name if expressions could not use it, or know it already. */
PetscErrorCode deck_check_new_name(const DeckNode *node);

/* Raises ERROR_INPUT as "FILE:LINE: KEY: ...". Say what is wrong, then the remedy. */
PetscErrorCode deck_refuse(const DeckNode *node, const char *format, ...) __attribute__((format(printf, 2, 3)));
void deck_warn(World *world, const DeckNode *node, const char *format, ...) __attribute__((format(printf, 3, 4)));

#define DeckCheck(holds, node, ...)                                                                                    \
  do {                                                                                                                 \
    if (!(holds)) return deck_refuse(node, __VA_ARGS__), ERROR_INPUT;                                                  \
  } while (0)
