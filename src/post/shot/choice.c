#include "post/shot/choice.h"

#include <fnmatch.h>
#include <string.h>

uint64_t random_of_node(const World *world, const DeckNode *node)
{
  const DeckNode *parent = deck_parent(node);
  if (!parent) return world->seed;
  const uint64_t key = random_of_node(world, parent);
  if (deck_name(node)) return random_key(key, text_hash(0, deck_name(node), strlen(deck_name(node))));
  uint64_t earlier = 0; /* operations of its kind, so that adding one of another kind changes nothing */
  for (int i = 0; deck_item(parent, i) != node; i++)
    earlier += deck_find(deck_item(parent, i), deck_name(deck_item(node, 0))) != NULL;
  return random_key(key, earlier);
}

PetscErrorCode piece_evaluate(const Shot *shot, size_t piece, const DeckNode *number, double *value)
{
  const ShotPiece *own = &shot->pieces.items[piece];
  const double random = random_uniform(random_of_node(shot->world, number), (uint64_t)shot_number(shot, piece));
  const Binding bindings[] = {{"x", own->centre.x, NULL},           {"y", own->centre.y, NULL},
                              {"z", own->centre.z, NULL},           {"size", own->size, NULL},
                              {"volume", own->volume, NULL},        {"moved", own->moved, NULL},
                              {"piece", (double)own->source, NULL}, {"random", random, NULL}};
  return deck_evaluate(number, "", bindings, LENGTH(bindings), value);
}

static bool matches(const char *pattern, const char *name)
{
  return *name && (!strcmp(pattern, name) || !fnmatch(pattern, name, 0));
}

/* A face may be in several groups. */
static bool label_matches(const Label *label, const char *pattern)
{
  bool found = matches(pattern, label->words[LABEL_OBJECT]) || matches(pattern, label->words[LABEL_GROUP]);
  for (const char *word = label->words[LABEL_GROUP]; *word && !found; word += strspn(word, " \t")) {
    char *group = text_format("%.*s", (int)strcspn(word, " \t"), word);
    found = matches(pattern, group);
    word += strlen(group);
    free(group);
  }
  return found;
}

/* Marks the entries, and after them the labels. */
static PetscErrorCode mark_names(const Shot *shot, const DeckNode *only, bool *marks)
{
  const size_t entries = shot->entries.count;
  const Label *last = &shot->labels.list.items[shot->labels.list.count - 1];
  const char *example = *last->words[LABEL_GROUP]    ? last->words[LABEL_GROUP]
                        : *last->words[LABEL_OBJECT] ? last->words[LABEL_OBJECT]
                                                     : shot->entries.items[entries - 1].name;
  for (int n = 0; n < deck_count(only); n++) {
    const char *pattern = deck_text(deck_item(only, n), "");
    bool any = false;
    for (size_t i = 0; i < entries + shot->labels.list.count; i++)
      if (i < entries ? matches(pattern, shot->entries.items[i].name)
                      : label_matches(&shot->labels.list.items[i - entries], pattern))
        any = marks[i] = true;
    DeckCheck(any, deck_item(only, n), "nothing in the cache is named %.200s; give one of its names, such as %.200s",
              pattern, example);
  }
  return 0;
}

static bool is_named(const Shot *shot, const ShotPiece *piece, const bool *marks)
{
  bool found = marks[piece->entry];
  for (size_t f = 0; f < piece->skin.faces.count && !found; f++)
    found = marks[shot->entries.count + (size_t)piece->skin.faces.items[f].label];
  return found;
}

PetscErrorCode choose_pieces(const Shot *shot, const DeckNode *operation, bool **chosen)
{
  const DeckNode *only = deck_find(operation, "only"), *where = deck_find(operation, "where");
  bool *marks = NEW(bool, shot->entries.count + shot->labels.list.count);
  int64_t count = 0;
  PetscFunctionBeginUser;
  *chosen = NEW(bool, shot->pieces.count);
  PetscErrorCode code = mark_names(shot, only, marks);
  for (size_t i = 0; i < shot->entries.count && !only; i++) marks[i] = shot->entries.items[i].motion == MOTION_DYNAMIC;
  for (size_t i = 0; i < shot->pieces.count && !code; i++) {
    double holds = is_named(shot, &shot->pieces.items[i], marks) && !piece_is_plane(&shot->pieces.items[i]);
    if (holds != 0 && where) code = piece_evaluate(shot, i, where, &holds);
    count += (*chosen)[i] = holds != 0;
  }
  free(marks);
  PetscCall(error_agree(shot->world->comm, code));
  if (!shot_total(shot, count))
    deck_warn(shot->world, operation, "it has no piece to act on; see `where` and `only`, which must name any scenery");
  PetscFunctionReturn(0);
}
