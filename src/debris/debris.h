/* Debris: chips that are born where bodies part, and fly, bounce and come to rest. They move nothing, so they need only
 * see the bodies and the gas. Without a gas, each chip has the same bits on any rank count. */
#pragma once

#include "debris/chip.h"
#include "debris/cracks.h"
#include "debris/regions.h"
#include "debris/replay.h"
#include "debris/spots.h"
#include "geometry/swirl.h"

/* What sleepers rely on. */
typedef struct {
  Vec3 gravity;
  int32_t walls; /* a bit for each closed side */
} Setting;

typedef struct {
  World *world;
  const DeckNode *section;
  Regions regions;
  Real *const *wind; /* the gas's velocity, or NULL */
  Vec3 outside_wind; /* where the domain has no grid, since that follows the smoke */
  Setting setting;
  bool may_sleep;
  Swirl turbulence;

  Scene scene;   /* couple/ keeps it */
  double reach;  /* how far a chip can get in this step */
  Cracks cracks; /* that have yet to open */
  Chips chips;
  Replay *replay; /* NULL unless the chips come from a cache; they then lie on any rank */
  Spots *spots;   /* to which cracks are added as they open, or NULL */
  double time;
  Setting saved_setting; /* as the checkpoint has it */
  double most_chips;     /* if every crack opened as at time 0, on all ranks */
} Debris;

extern const Key debris_keys[];

/* Reads `debris`, publishes the view and the column "debris", and adds its state. `grid` and `wind` are NULL without a
 * gas. *debris is set first, so it must be destroyed even on failure. */
PetscErrorCode debris_create(World *world, const DeckNode *root, const Grid *grid, Real *const *wind, Debris **debris);
/* Collective. Must follow if the section has `cache`. The reel's reader must outlive the debris. */
PetscErrorCode debris_load_reel(Debris *debris, Reel reel);
void debris_destroy(Debris *debris);

/* Collective. Call it when the gas has been built again on another grid. */
PetscErrorCode debris_change_grid(Debris *debris, const Grid *grid, Real *const *wind);

/* Collective. Finds the cracks in the scene of time 0. */
PetscErrorCode debris_begin(Debris *debris);

/* Collective. Sets `reach`, given the greatest speed of any point of this rank's bodies. The step's scene must have
 * all that comes within *margin of this rank's region. */
PetscErrorCode debris_foresee(Debris *debris, double dt, double body_speed, double *margin);
/* Collective. Moves the chips and sheds new ones. */
PetscErrorCode debris_advance(Debris *debris, const Step *step);
/* A stage: removes the chips whose life is over. It comes after any that reads their trails. */
PetscErrorCode debris_retire(void *debris, const Step *step);
/* Collective. Shortens *dt to what the chips that are awake need. */
PetscErrorCode debris_limit_step(const Debris *debris, double *dt);

/* The turn that gives a chip that orientation, from -2 pi to 2 pi. */
double debris_turn_of(int64_t id, Quat orientation);

/* What one chip takes in a frame with its copies, and in a checkpoint. */
double debris_frame_bytes(const Debris *debris, bool single);
double debris_state_bytes(void);
