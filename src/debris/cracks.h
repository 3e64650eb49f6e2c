/* Cracks: the areas that bodies share at time 0. One is found from the shapes alone, and opens when its two sides have
 * parted, so it does not matter whether glue, friction or a path has held them together. */
#pragma once

#include "debris/regions.h"
#include "debris/scene.h"
#include "fracture/shared_area.h"

typedef struct {
  Vec3 position;  /* of its middle, which decides its rank */
  int64_t ids[2]; /* only the second may be firm */
  double area, opening;
  /* In the first body's frame. */
  Vec3 middle, normal;
  Vec3 corners[SHARED_CORNERS]; /* in a ring */
  Pose other;                   /* the second body at time 0 */
} Crack;

typedef struct {
  LIST(Crack) list;
  double margin; /* until a crack has opened, both its bodies' bounds come this near to its middle */
} Cracks;

/* One crack, as it opens. */
typedef struct {
  const Crack *crack;
  const Collider *sides[2];
  uint64_t key;
  double speed; /* at which its sides part */
} Opening;

/* The margin that a body calls for. */
double cracks_margin(const DeckNode *section, const DeckNode *entry, const Shape *shape);
/* Lists this rank's cracks. The scene must be complete within the margin of its region. */
void cracks_find(Cracks *cracks, const DeckNode *section, const Regions *regions, const Scene *scene);

/* Where a point of the crack now is on either body. */
Vec3 crack_point(const Crack *crack, const Collider *const sides[2], int side, Vec3 point);
bool crack_is_open(const Crack *crack, const Collider *const sides[2]);
/* A point that is equally likely to be anywhere within its corners. */
Vec3 crack_sample(const Crack *crack, uint64_t key);

/* Whether a deck's list of names has that one. */
bool list_names(const DeckNode *list, const char *name);
/* Refuses a list that is empty, or names anything but the deck's bodies. */
PetscErrorCode list_check_bodies(const DeckNode *list);
