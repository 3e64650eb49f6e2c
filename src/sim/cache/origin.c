/* What a cache's deck says of its bodies. That deck may have had them from a cache in turn. */
#include <string.h>

#include "rigid/rigid.h"
#include "sim/cache/cache.h"

enum { LONGEST_CHAIN = 32 };

int entry_named(const Deck *deck, const char *name)
{
  const DeckNode *bodies = deck_find(deck_root(deck), "bodies");
  for (int n = 0; n < deck_count(bodies) && deck_is_map(bodies); n++)
    if (!strcmp(deck_name(deck_item(bodies, n)), name)) return n;
  return -1;
}

PetscErrorCode deck_of_run(const World *world, const char *folder, Deck **deck)
{
  char *path = text_format("%s/deck.yaml", folder);
  const PetscErrorCode code = deck_load(world->comm, path, deck);
  free(path);
  return code;
}

static const DeckNode *entry_in(const Deck *deck, const char *name)
{
  const int place = entry_named(deck, name);
  return place < 0 ? NULL : deck_item(deck_find(deck_root(deck), "bodies"), place);
}

/* Of a deck that is not resolved; NULL unless the key has a single value. */
static const char *word_at(const DeckNode *entry, const char *path)
{
  return deck_find(entry, path) ? deck_text(entry, path) : NULL;
}

/* Returns the first deck of the chain, as far as that can be read. */
static Deck *trace_back(const Cache *cache, const char *name, const DeckNode *node)
{
  const char *folder;
  Deck *deck = deck_copy(cache->deck);
  for (int links = 0; (folder = word_at(entry_in(deck, name), "motion.cache")); links++) {
    Deck *earlier = NULL;
    const bool found = links < LONGEST_CHAIN && !deck_of_run(cache->world, folder, &earlier) && entry_in(earlier, name);
    if (!found)
      deck_warn(cache->world, node,
                "its run had these bodies from %s, which is gone, so their density and glue are those of its own deck",
                folder);
    deck_free(found ? deck : earlier);
    if (!found) break;
    deck = earlier;
  }
  return deck;
}

/* Resolves the entry alone, and says nothing. */
static PetscErrorCode resolve_entry(const World *world, const DeckNode *entry, const char *left_out, Deck **excerpt)
{
  const Key keys[] = {
      DECK_CONSTANT_KEYS, {"bodies", KEY_NAMED, .each = &(const Key){.type = KEY_SECTION, .keys = body_keys}}, {0}};
  World quiet = {.comm = world->comm, world->rank, world->ranks, world->dimensions, .quiet = true};
  deck_free(*excerpt);
  *excerpt = deck_excerpt(entry, left_out);
  const PetscErrorCode code = deck_resolve(*excerpt, keys, &quiet);
  for (size_t n = 0; n < quiet.warnings.count; n++) free(quiet.warnings.items[n]);
  free(quiet.warnings.items);
  return code;
}

PetscErrorCode origin_read(const Cache *cache, const char *name, const DeckNode *node, Recorded *recorded,
                           Deck **excerpt)
{
  Deck *deck = trace_back(cache, name, node);
  const DeckNode *first = entry_in(deck, name);
  const char *motion = word_at(first, "motion");
  const bool is_static =
      motion ? !strcmp(motion, "static") : !deck_find(first, "motion") && deck_find(first, "shape.plane");
  recorded->motion = is_static                                 ? MOTION_STATIC
                     : motion && !strcmp(motion, "prescribed") ? MOTION_PRESCRIBED
                                                               : MOTION_DYNAMIC;
  recorded->is_broken = deck_find(first, "fracture");
  PetscErrorCode code = resolve_entry(cache->world, first, "motion", excerpt);
  if (code) code = resolve_entry(cache->world, first, "motion shape fracture", excerpt); /* their files may be gone */
  deck_free(deck);
  DeckCheck(!code, node, "its deck cannot be read: %s", error_message());
  recorded->origin = entry_in(*excerpt, name);
  return 0;
}
