/* One simulation: builds the solvers and the list of stages from a deck, and steps them. */
#pragma once

#include "couple/burning/burning.h"
#include "couple/dousing.h"
#include "couple/dust.h"
#include "couple/loads.h"
#include "couple/shedding.h"
#include "couple/two_way.h"
#include "effects/premixed/premixed.h"
#include "effects/shaping.h"
#include "insitu/insitu.h"
#include "io/checkpoint.h"
#include "io/diagnostics.h"
#include "io/frames.h"
#include "io/lock.h"
#include "sim/cache/caches.h"
#include "sim/clock.h"
#include "sim/stopping.h"

/* Hears of every step, on every rank, in place of the progress bar. `done` is the finished share of the run. */
typedef struct {
  void (*notice)(void *self, const World *world, const Step *step, double done);
  void *self;
} Watcher;

typedef LIST(Stage) StageList;

/* A stage that acts on one half of each step. */
typedef struct {
  Stage stage;
  bool second;
} HalfStage;

/* What a run remembers of itself across restarts, besides its clock. */
typedef struct {
  Text settings;                       /* of the deck; see deck_settings */
  Text restarts;                       /* comment lines for deck.yaml */
  size_t latest_restart;               /* where in them this one's begin */
  Text changes;                        /* on rank 0: a line for each setting that this restart has changed */
  double dt_max;                       /* as of the latest checkpoint */
  Text warnings, timers;               /* the world's, as of the latest checkpoint */
  double seconds, stepping_seconds;    /* of wall-clock time; the first as of the latest checkpoint */
  int64_t frame_step, checkpoint_step; /* the latest that had one, or -1 */
  InsituPast insitu;
} Past;

/* A run of entries in each of the world's lists. */
typedef struct {
  struct ListSizes {
    size_t publishers, state, gauges;
  } from, to;
} Entries;

/* A part that the deck does not ask for is NULL. */
typedef struct {
  World world;
  double born; /* MPI_Wtime */
  Deck *deck;
  Clock clock;
  Domain domain; /* has no section if the deck has none; the grid may cover only a part of it */
  bool follows;  /* whether that part follows the smoke */
  double smoke_dropped;
  int32_t *layout_plan; /* NULL unless the ranks are balanced by particles; see balance.h */
  Grid *grid;
  Solids *solids;
  Gas *gas;
  Liquid *liquid;
  Dousing dousing; /* zero unless there are both */
  Sources *sources;
  Fire *fire;
  Premixed *premixed;
  Shaping *shaping;
  Caches *caches;
  Rigid *rigid;
  Obstacles *obstacles;
  Loads loads;
  Debris *debris;
  Scenery scenery;
  Shedding shedding;
  Dust *dust;
  Burning *burning;
  TwoWay *two_way;
  Entries on_grid[2]; /* those of the fluids, and of what is attached to them */
  StageList stages;
  StageList fluid_stages; /* one of the stages runs these, once for each part of the fluids' step */
  HalfStage halves[8];
  Diagnostics *diagnostics;
  Frames *frames;
  Insitu *insitu;
  Watcher watcher;
  const char *folder;
  Lock lock;
  Stopping stopping;
  Past past;
  Checkpoint *checkpoint; /* while a restart is being built from it */
} Sim;

extern const Key sim_keys[];

/* The deck's gas or liquid; NULL if it has neither, and so no grid. */
static inline const DeckNode *fluid_section(const DeckNode *root)
{
  return deck_find(root, deck_find(root, "gas") ? "gas" : "liquid");
}

/* The domain's faces that bodies meet; none for a domain that is {0}. */
RigidWalls sim_walls(const Domain *domain);

/* All of these are collective. */

/* Reads the deck, applies the overrides and resolves it, but builds nothing. *sim is set first, so it must be destroyed
 * even on failure. */
PetscErrorCode sim_read(MPI_Comm comm, const char *deck_path, char *const *overrides, int override_count, Sim **sim);
/* The same for a copy of a deck that has its overrides but is not resolved. This simulation prints nothing. */
PetscErrorCode sim_read_quietly(MPI_Comm comm, const Deck *deck, Sim **sim);
PetscErrorCode sim_destroy(Sim *sim);

/* Looks at the caches that the deck names, unless that has been done. */
PetscErrorCode sim_open_caches(Sim *sim);

/* Builds the solvers in their initial state or the checkpoint's, and what will write to `folder`, which must outlive
 * them. Touches no file. With "" for a folder it is a trial, which leaves large inputs unread. */
PetscErrorCode sim_build(Sim *sim, const char *folder);

/* Builds the fluids and all that is attached to them again, without their state, on these cells of the lattice. */
PetscErrorCode sim_rebuild_fluids(Sim *sim, Range cells);

/* Called by sim_build; not collective. */
void sim_list_stages(Sim *sim);

/* What to do if the folder holds results. The last two differ for a finished run, which only the last builds again. */
typedef enum { RESULTS_REFUSE, RESULTS_REPLACE, RESULTS_CONTINUE, RESULTS_RELOAD } EarlierResults;

/* Builds and runs to the end, or until asked to stop. ERROR_INPUT means that nothing was written; after ERROR_RUN, the
 * summary says why. */
PetscErrorCode sim_run(Sim *sim, const char *folder, EarlierResults earlier);

/* The length of the next step, before it is shortened to land on an output time. */
PetscErrorCode sim_full_step(Sim *sim, double *dt);
PetscErrorCode sim_take_step(Sim *sim);
PetscErrorCode sim_warn_of_unused_options(World *world);
