#include "post/shot/recipe.h"

#include <inttypes.h>
#include <string.h>

#include "io/folder.h"
#include "io/summary.h"
#include "post/shot/free_fall.h"
#include "post/shot/refracture.h"
#include "post/shot/results.h"
#include "post/shot/reverse.h"
#include "study/study.h"

#define OPERATIONS "refracture springs tear reverse"

// clang-format off
static const Key operation_keys[] = {
    {"refracture", KEY_SECTION, NULL, NULL, "breaks pieces into fragments, which ride on them until they are released", .keys = refracture_keys},
    {"springs", KEY_SECTION, NULL, NULL, "ties pieces that touch, and bends their skins so that the seams stay shut", .keys = springs_keys},
    {"tear", KEY_SECTION, NULL, NULL, "lets the springs snap; without `springs`, they have its defaults", .keys = tear_keys},
    {"reverse", KEY_SECTION, NULL, NULL, "the pieces assemble, each in its own time", .keys = reverse_keys},
    {0}};

const Key recipe_keys[] = {
    DECK_CONSTANT_KEYS,
    {"seed", KEY_INTEGER, "1", NULL, "chooses the random numbers", .range = "[0, inf)"},
    {"cache", KEY_PATH, NULL, NULL, "OBJ, PLY or STL files, with * for their numbers; or the folder of a run", .required = true,
     .unchecked = true},
    {"fps", KEY_NUMBER, NULL, "1/s", "the files' frames in a second; by default 24. A run has its own times", .range = "[1e-9, 1e9]"},
    {"tolerance", KEY_NUMBER, NULL, "m", "how far a vertex may be from its piece's rigid motion; by default what the files' digits explain",
     .range = "(0, inf)"},
    {"gravity", KEY_NUMBER, NULL, "m/s^2", "in the cache's axes and units; by default a run's own, or [0, 0, -9.81]", .length = 3},
    {"operations", KEY_LIST, "[]", NULL, "in order; each entry has one of the four keys below",
     .each = &(const Key){.type = KEY_SECTION, .keys = operation_keys}},
    {"format", KEY_CHOICE, "hdf", NULL, "of the frames", .choices = "hdf obj"},
    {"precision", KEY_CHOICE, "single", NULL, "of their points; OBJ files also keep all the digits of the cache", .choices = "single double"},
    {0}};
// clang-format on

typedef struct {
  World world;
  const RecipeRequest *request;
  Deck *recipe;
  const DeckNode *springs, *tear;
  const DeckNode *operation; /* the one in hand */
  Shot shot;
  Results results;
} Post;

static void say(const Post *post, const char *what)
{
  const Shot *shot = &post->shot;
  int64_t loose = 0, scenery = 0;
  for (const ShotPiece *piece = shot->pieces.items; piece < shot->pieces.items + shot->pieces.count; piece++) {
    loose += piece->is_loose;
    scenery += shot->entries.items[piece->entry].motion != MOTION_DYNAMIC;
  }
  loose = shot_total(shot, loose);
  scenery = shot_total(shot, scenery);
  if (post->world.rank) return;
  printf("%-11s %" PRId64 " frames, %" PRId64 " pieces", what, shot->track.frames, shot_count(shot));
  if (scenery) printf(", %" PRId64 " of them scenery", scenery);
  if (loose) printf(", %" PRId64 " released", loose);
  const Network *network = post->results.network;
  if (network)
    printf(", %.0f springs in the first frame and %.0f in the last", network_state(network, 0).springs,
           network_state(network, shot->track.frames - 1).springs);
  printf("\n");
  fflush(stdout);
}

static bool has_operation(const Deck *recipe, const char *kind)
{
  const DeckNode *list = deck_find(deck_root(recipe), "operations");
  bool any = false;
  for (int i = 0; i < deck_count(list); i++) any = any || deck_find(deck_item(list, i), kind);
  return any;
}

/* tear.threshold=1 stands for operations.tear.threshold=1. */
static PetscErrorCode apply_override(Deck *recipe, const char *assignment)
{
  char *first = text_format("%.*s", (int)strcspn(assignment, ".="), assignment);
  char *whole = text_format("%s%s", words_find(OPERATIONS, first) >= 0 ? "operations." : "", assignment);
  const PetscErrorCode code = deck_override(recipe, whole);
  free(whole);
  free(first);
  return code;
}

static PetscErrorCode check_operations(Post *post)
{
  const DeckNode *list = deck_find(deck_root(post->recipe), "operations");
  for (int i = 0; i < deck_count(list); i++) {
    const DeckNode *entry = deck_item(list, i);
    if (!deck_count(entry)) continue; /* an override has removed it */
    DeckCheck(deck_count(entry) == 1, entry,
              "an entry has one of refracture, springs, tear and reverse; start each with its own dash");
    const DeckNode *operation = deck_item(entry, 0);
    const DeckNode **sole = deck_find(entry, "springs") ? &post->springs
                            : deck_find(entry, "tear")  ? &post->tear
                                                        : NULL;
    DeckCheck(!sole || !*sole, operation,
              "a recipe has one network; keep one `%s`, and vary it with expressions of x, y and z",
              deck_name(operation));
    if (sole) *sole = operation;
  }
  return 0;
}

static PetscErrorCode read_recipe(Post *post)
{
  const RecipeRequest *request = post->request;
  PetscFunctionBeginUser;
  PetscCall(deck_load(post->world.comm, request->recipe, &post->recipe));
  const DeckNode *root = deck_root(post->recipe);
  DeckCheck(deck_find(root, "cache") || !deck_find(root, "time"), deck_find(root, "time"),
            "this is a deck; give it to pumice run, and name that run's folder as `cache` in a recipe");
  for (int n = 0; n < request->override_count; n++) PetscCall(apply_override(post->recipe, request->overrides[n]));
  PetscCall(deck_resolve(post->recipe, recipe_keys, &post->world));
  post->world.seed = (uint64_t)deck_integer(root, "seed");
  post->world.gravity = vec(0, 0, -9.81);
  post->results = (Results){&post->shot,
                            .recipe = post->recipe,
                            request->folder,
                            (ResultsFormat)deck_choice(root, "format"),
                            deck_choice(root, "precision") == 0,
                            request->force,
                            request->restart};
  PetscFunctionReturn(check_operations(post));
}

static PetscErrorCode read_cache(void *self, const Step *step)
{
  Post *post = self;
  const DeckNode *root = deck_root(post->recipe);
  const char *cache = deck_text(root, "cache");
  int kinds[2] = {folder_holds(cache, "deck.yaml"), folder_holds(cache, "study.json")};
  (void)step;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Bcast(kinds, 2, MPI_INT, 0, post->world.comm));
  DeckCheck(!kinds[1], deck_find(root, "cache"), "%s holds a study; name the folder of one of its runs", cache);
  PetscCall((kinds[0] ? shot_read_run : shot_read_files)(&post->shot, root));
  if (deck_find(root, "gravity")) post->world.gravity = deck_vector(root, "gravity");
  if (!kinds[0] && !deck_find(root, "gravity") &&
      (has_operation(post->recipe, "refracture") || has_operation(post->recipe, "reverse")))
    PetscCall(free_fall_check(&post->shot, deck_find(root, "cache")));
  PetscFunctionReturn(shot_keep_input(&post->shot));
}

static PetscErrorCode operate(void *self, const Step *step)
{
  Post *post = self;
  const char *name = deck_name(post->operation);
  (void)step;
  if (!strcmp(name, "refracture")) return refracture(&post->shot, post->operation);
  if (!strcmp(name, "reverse")) return reverse(&post->shot, post->operation);
  return network_create(&post->shot, post->operation, post->tear, &post->results.network);
}

static PetscErrorCode apply(Post *post, const DeckNode *operation)
{
  PetscFunctionBeginUser;
  post->operation = operation;
  PetscCall(stage_run(&post->world.timers, (Stage){deck_name(operation), operate, post}, NULL));
  say(post, deck_name(operation));
  PetscFunctionReturn(0);
}

static PetscErrorCode write_results(void *self, const Step *step)
{
  (void)step;
  const PetscErrorCode code = results_begin(self);
  return code ? code : results_write_frames(self);
}

/* The network bends the final pieces along their final paths, wherever it stands in the list. */
static PetscErrorCode carry_out(Post *post)
{
  World *world = &post->world;
  PetscFunctionBeginUser;
  PetscCall(read_recipe(post));
  PetscCall(study_refuse_folder(world, post->request->folder));
  PetscCall(results_claim(&post->results));
  PetscCall(stage_run(&world->timers, (Stage){"cache", read_cache, post}, NULL));
  say(post, "cache");
  const DeckNode *list = deck_find(deck_root(post->recipe), "operations");
  for (int i = 0; i < deck_count(list); i++) {
    const DeckNode *operation = deck_count(deck_item(list, i)) ? deck_item(deck_item(list, i), 0) : NULL;
    if (operation && operation != post->springs && operation != post->tear) PetscCall(apply(post, operation));
  }
  if (post->springs || post->tear) PetscCall(apply(post, post->springs ? post->springs : post->tear));
  PetscFunctionReturn(stage_run(&world->timers, (Stage){"frames", write_results, &post->results}, NULL));
}

static PetscErrorCode sum_up(Post *post, PetscErrorCode code, double seconds)
{
  const Track *track = &post->shot.track;
  char *message = code ? text_format("%s", error_message()) : NULL;
  const Outcome outcome = {code ? "failed" : "finished",
                           code ? "error" : "end",
                           message,
                           track->frames - 1,
                           track_length(track),
                           seconds,
                           .bodies = (int64_t)post->shot.pieces.count};
  const PetscErrorCode failure = summary_write(&post->world, post->request->folder, &outcome);
  if (code) error_raise(code, "%s", message);
  free(message);
  if (!code && !failure && post->world.rank == 0)
    printf("Open %s/" POST_INDEX " in ParaView.\n", post->request->folder);
  return code ? code : failure;
}

PetscErrorCode recipe_run(MPI_Comm comm, const RecipeRequest *request)
{
  Post post = {.request = request, .shot.world = &post.world};
  const double start = MPI_Wtime();
  PetscFunctionBeginUser;
  PetscCall(world_init(&post.world, comm));
  PetscErrorCode code = carry_out(&post);
  if (post.results.has_begun) code = sum_up(&post, code, MPI_Wtime() - start);
  PetscCall(network_destroy(post.results.network));
  lock_release(&post.results.lock);
  shot_clear(&post.shot);
  PetscCall(world_clear(&post.world));
  deck_free(post.recipe);
  PetscFunctionReturn(code);
}
