/* Matches the deck's entries with those of their caches. */
#include <errno.h>
#include <string.h>

#include "grid/domain.h"
#include "io/folder.h"
#include "sim/cache/cache.h"

struct Caches {
  LIST(Cache *) caches;
  int count; /* of the entries */
  Recorded *entries;
  Deck **excerpts;
  Reel reel;
};

static PetscErrorCode check_folder(const DeckNode *node)
{
  const char *folder = deck_text(node, "");
  struct stat status;
  DeckCheck(!stat(folder, &status), node, "cannot read %s (%s); paths are relative to the deck", folder,
            strerror(errno));
  DeckCheck(!folder_holds(folder, "study.json"), node, "%s holds a study; name the folder of one of its runs", folder);
  DeckCheck(folder_holds(folder, "deck.yaml"), node, "%s has no deck.yaml; name the folder that a run wrote", folder);
  return 0;
}

static PetscErrorCode open_cache(Cache *cache)
{
  World *world = cache->world;
  PetscFunctionBeginUser;
  PetscCall(error_agree(world->comm, check_folder(cache->node)));
  DeckCheck(!deck_of_run(world, cache->folder, &cache->deck), cache->node, "%s", error_message());
  const DeckNode *root = deck_root(cache->deck), *bodies = deck_find(root, "bodies");
  const int dimensions = domain_dimensions(deck_find(root, "domain"));
  DeckCheck(deck_count(bodies) && deck_is_map(bodies), cache->node, "the run in %s has no bodies; name one that has",
            cache->folder);
  DeckCheck(dimensions == world->dimensions, cache->node,
            "%s is %dD, and this deck is %dD; name a run of the same kind", cache->folder, dimensions,
            world->dimensions);
  if (deck_find(root, "post.bends"))
    deck_warn(world, cache->node, "springs bend the pieces of %s, and here they move as they did, but unbent",
              cache->folder);
  for (int n = 0; n < deck_count(bodies); n++) LIST_PUSH(cache->roles, (Role){.group = -1});
  PetscFunctionReturn(cache_survey(cache));
}

static PetscErrorCode find_cache(World *world, Caches *caches, const DeckNode *node, Cache **cache)
{
  for (size_t n = 0; n < caches->caches.count; n++)
    if (!strcmp((*cache = caches->caches.items[n])->folder, deck_text(node, ""))) return 0;
  *cache = LIST_PUSH(caches->caches, NEW(Cache, 1));
  **cache = (Cache){.world = world, .node = node, .folder = deck_text(node, ""), "bodies"};
  return open_cache(*cache);
}

static PetscErrorCode refuse_name(const Cache *cache, const DeckNode *entry)
{
  const DeckNode *bodies = deck_find(deck_root(cache->deck), "bodies");
  Text names = {0};
  for (int n = 0; n < deck_count(bodies); n++)
    text_add(&names, "%s`%s`", n ? ", " : "", deck_name(deck_item(bodies, n)));
  deck_refuse(deck_find(entry, "motion.cache"), "%s has no body named `%s`; give this entry one of its names: %.400s",
              cache->folder, deck_name(entry), names.chars);
  free(names.chars);
  return ERROR_INPUT;
}

/* NULL if the bodies may stay where the last frame has them. `motion` is NULL for debris. */
static char *describe_shortfall(const Cache *cache, const DeckNode *motion)
{
  const double end = cache->recording.end;
  if (cache->has_gap) {
    char *path = cache_frame_path(cache, cache->recording.frame_count);
    char *text =
        text_format("%s is missing, so the cache ends at t = %.9g s; put it back, or end the run there", path, end);
    free(path);
    return text;
  }
  if (!cache->is_finished)
    return text_format(
        "the run in %s has not finished, and its frames end at t = %.9g s; finish it, or end this run there",
        cache->folder, end);
  if (!motion)
    return text_format("%s ends at t = %.9g s; end the run there, or write a longer cache", cache->folder, end);
  if (!strcmp(deck_text(motion, "after"), "hold")) return NULL;
  return text_format(
      "%s ends at t = %.9g s; end the run there, write a longer cache, or add `after: hold` beside `cache` "
      "to leave the bodies where they are then",
      cache->folder, end);
}

/* Has the cache's entry at `place` supply a group. */
static PetscErrorCode cast_role(Caches *caches, Cache *cache, int place, int32_t group, const DeckNode *node)
{
  const char *name = deck_name(deck_item(deck_find(deck_root(cache->deck), "bodies"), place));
  Role *role = &cache->roles.items[place];
  DeckCheck(role->count, node, "the frames of %s have no body of `%s`; write the cache again", cache->folder, name);
  role->group = group;
  role->recorded = &caches->entries[group];
  caches->entries[group] = (Recorded){&cache->recording, .count = role->count};
  return origin_read(cache, name, node, &caches->entries[group], &caches->excerpts[group]);
}

static PetscErrorCode read_entry(World *world, Caches *caches, const DeckNode *entry, int32_t group, double end)
{
  const DeckNode *node = deck_find(entry, "motion.cache");
  Recorded *recorded = &caches->entries[group];
  Cache *cache;
  PetscFunctionBeginUser;
  PetscCall(find_cache(world, caches, node, &cache));
  const int place = entry_named(cache->deck, deck_name(entry));
  if (place < 0) PetscFunctionReturn(refuse_name(cache, entry));
  PetscCall(cast_role(caches, cache, place, group, node));
  if (recorded->motion != MOTION_STATIC) recorded->shortfall = describe_shortfall(cache, deck_parent(node));
  DeckCheck(!recorded->shortfall || recording_reaches(&cache->recording, end), node,
            "this run goes on to t = %.9g s, but %s", end, recorded->shortfall);
  PetscFunctionReturn(0);
}

static PetscErrorCode read_debris(World *world, Caches *caches, const DeckNode *node, double end)
{
  Cache *cache = LIST_PUSH(caches->caches, NEW(Cache, 1));
  PetscFunctionBeginUser;
  *cache = (Cache){.world = world, .node = node, .folder = deck_text(node, ""), "debris"};
  PetscCall(error_agree(world->comm, check_folder(node)));
  PetscCall(cache_find_reel(cache, &caches->reel));
  caches->reel.shortfall = describe_shortfall(cache, NULL);
  DeckCheck(recording_reaches(&cache->recording, end), node, "this run goes on to t = %.9g s, but %s", end,
            caches->reel.shortfall);
  PetscFunctionReturn(0);
}

PetscErrorCode caches_open(World *world, const DeckNode *root, const Clock *clock, Caches **opened)
{
  const DeckNode *bodies = deck_find(root, "bodies");
  const int count = deck_count(bodies);
  /* A number of adaptive steps may end anywhere, so such a run fails only if it gets too far. */
  const double end = clock->fixed_dt > 0 || !isfinite(clock->last_step) ? clock_latest_end(clock) : 0;
  PetscFunctionBeginUser;
  for (int32_t group = 0; group < count; group++) {
    if (!deck_find(deck_item(bodies, group), "motion.cache")) continue;
    if (!*opened) {
      *opened = NEW(Caches, 1);
      **opened = (Caches){.count = count, NEW(Recorded, count), NEW(Deck *, count)};
    }
    PetscCall(read_entry(world, *opened, deck_item(bodies, group), group, end));
  }
  if (!deck_find(root, "debris.cache")) PetscFunctionReturn(0);
  if (!*opened) *opened = NEW(Caches, 1);
  PetscFunctionReturn(read_debris(world, *opened, deck_find(root, "debris.cache"), end));
}

PetscErrorCode caches_open_run(World *world, const DeckNode *node, Caches **opened, int *count)
{
  Caches *caches = *opened = NEW(Caches, 1);
  Cache *cache;
  PetscFunctionBeginUser;
  PetscCall(find_cache(world, caches, node, &cache));
  caches->count = *count = (int)cache->roles.count;
  caches->entries = NEW(Recorded, *count);
  caches->excerpts = NEW(Deck *, *count);
  for (int place = 0; place < *count; place++) PetscCall(cast_role(caches, cache, place, place, node));
  if (cache->has_gap) {
    char *path = cache_frame_path(cache, cache->recording.frame_count);
    deck_refuse(node, "%s is missing; put it back, or remove the later frames", path);
    free(path);
    PetscFunctionReturn(ERROR_INPUT);
  }
  if (!cache->is_finished)
    deck_warn(world, node, "the run in %s has not finished, and its frames end at t = %.9g s", cache->folder,
              cache->recording.end);
  PetscFunctionReturn(0);
}

void caches_destroy(Caches *caches)
{
  if (!caches) return;
  for (size_t n = 0; n < caches->caches.count; n++) {
    Cache *cache = caches->caches.items[n];
    deck_free(cache->deck);
    free(cache->roles.items);
    free(cache->times);
    free(cache);
  }
  for (int n = 0; n < caches->count; n++) {
    deck_free(caches->excerpts[n]);
    free(caches->entries[n].shortfall);
  }
  free(caches->caches.items);
  free(caches->entries);
  free(caches->excerpts);
  free(caches->reel.shortfall);
  free(caches);
}

const Recorded *caches_entries(const Caches *caches)
{
  return caches ? caches->entries : NULL;
}

Reel caches_reel(const Caches *caches)
{
  return caches->reel;
}

/* A study also replaces its members, which are folders like run_000 and level_00. */
static bool is_replaced(const char *cache, const char *folder, bool is_study)
{
  const size_t length = strlen(folder);
  if (strncmp(cache, folder, length) != 0) return false;
  return !cache[length] ||
         (is_study && (!strncmp(cache + length, "/run_", 5) || !strncmp(cache + length, "/level_", 7)));
}

PetscErrorCode caches_spare(const World *world, const DeckNode *root, const char *folder, bool is_study)
{
  const DeckNode *bodies = deck_find(root, "bodies");
  char *real = realpath(folder, NULL);
  PetscErrorCode code = 0;
  for (int n = 0; n <= deck_count(bodies) && real && !code; n++) {
    const DeckNode *node =
        n < deck_count(bodies) ? deck_find(deck_item(bodies, n), "motion.cache") : deck_find(root, "debris.cache");
    if (node && is_replaced(deck_text(node, ""), real, is_study))
      code = deck_refuse(node, "writing to %s would replace this cache; give --out for another folder", folder);
  }
  free(real);
  return error_agree(world->comm, code);
}
