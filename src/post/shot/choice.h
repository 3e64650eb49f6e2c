/* Which pieces an operation acts on, and what its expressions say of each. */
#pragma once

#include "post/shot/shot.h"

#define PIECE_VARIABLES "x y z size volume moved piece random"

// clang-format off
#define CHOICE_KEYS                                                                                                    \
    {"only", KEY_LIST, NULL, NULL, "the bodies, objects or groups that it acts on; * stands for any letters",          \
     .each = &(const Key){.type = KEY_TEXT}},                                                                          \
    {"where", KEY_NUMBER, NULL, NULL, "it acts on the pieces of which this is true", .variables = PIECE_VARIABLES}
// clang-format on

/* A key for the random numbers of an operation, or of one of its keys. It follows from the seed and the node's place.
 */
uint64_t random_of_node(const World *world, const DeckNode *node);

/* For one rank. Raises ERROR_INPUT for a value outside the key's range. */
PetscErrorCode piece_evaluate(const Shot *shot, size_t piece, const DeckNode *number, double *value);

/* Collective. Marks the pieces that the operation's `only` and `where` allow; without `only`, all but the scenery.
 * Warns if there is none. The caller frees the marks, also after a failure. */
PetscErrorCode choose_pieces(const Shot *shot, const DeckNode *operation, bool **chosen);
