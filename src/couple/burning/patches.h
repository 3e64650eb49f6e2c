/* The patches that a rank holds. Private to burning/.
 *
 * A patch stays for good on a rank that its body's id and its key choose, and a large body's are spread over many. So
 * nothing migrates: the bodies' poses come to the patches, and those ask the ranks that have the cells. */
#pragma once

#include "couple/burning/burning.h"

/* An entry's `burn`. */
typedef struct {
  double ignition, heating_time, burn_time, pilot, weakening;
} Timber;

typedef struct {
  int64_t body, key;
  double temperature, charred;
  bool exposed;   /* to the gas, when it last looked */
  bool is_doused; /* a liquid has put it out, and it has not caught again */
  int32_t spread; /* its body's */
  Vec3 centre, normal;
  double area, fuel; /* the second is what it gives off in all, as a volume */
} Patch;

/* This rank's patches of one body. There may be none. */
typedef struct {
  int64_t id;
  double patch_size;
  Timber timber;
  Patch *first, *end;
} Holding;

struct Burning {
  World *world;
  const Domain *domain;
  Rigid *rigid;
  double ambient;
  LIST(Holding) holdings; /* in order of id */
  LIST(Patch) patches;    /* in order of body, then key */
  Gas *gas;
  const Obstacles *obstacles;
};

static inline bool patch_is_lit(const Patch *patch, const Timber *timber)
{
  return patch->fuel > 0 && patch->charred < 1 &&
         ((patch->charred > 0 && !patch->is_doused) || patch->temperature >= timber->ignition);
}

/* For qsort, of what starts with an id, and of what starts as a patch does. */
int ids_compare(const void *a, const void *b);
int patches_compare(const void *a, const void *b);

/* A body's `burn`, or NULL. */
const DeckNode *burning_section(const Burning *burning, int64_t id);
double burning_patch_size(const Burning *burning, const DeckNode *section);
/* Lists the ranks that hold a body, and returns how many: none if it does not burn. */
int burning_holders(const Burning *burning, int64_t id, const Shape *shape, int *ranks);
/* Collective. Gives the body of each holding, as it is now. */
PetscErrorCode burning_see_bodies(const Burning *burning, const BodyImage **bodies);

/* publish.c */
void burning_publish(Burning *burning);
