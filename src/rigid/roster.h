/* The deck's entries, and the bodies and shapes that are made from them. */
#pragma once

#include "rigid/replay/recording.h"
#include "rigid/state.h"

/* groups.c. Ids are not yet set. */
PetscErrorCode groups_read(Rigid *rigid, const DeckNode *section, const Recorded *recorded);
int32_t group_of(const Rigid *rigid, int64_t id);
/* False for NO_BODY. */
bool id_is_dynamic(const Rigid *rigid, int64_t id);
/* The edge between bodies that are at home. */
Edge edge_at_home(const Rigid *rigid, int64_t id_a, int64_t id_b);
/* i, j, k, t, brick, mortar, plaster and cluster, for a body that has its group, copy, cell and material. */
enum { BODY_BINDINGS = 8 };
void body_bind(const Rigid *rigid, const Body *body, double time, Binding bindings[BODY_BINDINGS]);

/* bodies.c */
/* Makes a copy, or with `piece` a piece of `whole`, as at time 0. The body must have its id, group and copy. It takes
 * the piece's shape, and must be released, also on failure. */
PetscErrorCode body_make_copy(const Rigid *rigid, Body *body);
PetscErrorCode body_make_piece(const Rigid *rigid, const Body *whole, const Piece *piece, Body *body);
PetscErrorCode body_make_recorded(const Rigid *rigid, const RecordedBody *recorded, Body *body);
/* The same for a wall, or a body of a group that is cast. */
PetscErrorCode body_make(const Rigid *rigid, int64_t id, Body *body);
/* Whether its centre lies beyond that face of the domain. */
bool body_is_beyond(const Rigid *rigid, const Body *body, int face);
extern const char *const wall_names[WALL_COUNT];
void body_release(const Rigid *rigid, Body *body);
/* The index of an owned body, or -1. */
int32_t body_find(const Rigid *rigid, int64_t id);
int bodies_compare(const void *a, const void *b);

/* shapes.c */
typedef struct {
  int64_t id;
  int32_t owner;
  Shape **shape;
} ShapeWish;
typedef LIST(ShapeWish) ShapeWishes;
/* The shape of a whole copy. Every shape goes back through shape_return. */
PetscErrorCode shape_borrow(const Rigid *rigid, int32_t group, int64_t copy, Shape **shape);
void shape_return(const Rigid *rigid, int32_t group, Shape *shape);
/* Collective. Grants the wishes, and frees their list. */
PetscErrorCode shapes_fetch(const Rigid *rigid, ShapeWishes *wishes);

/* populate.c */
/* Collective. Numbers the bodies, makes each on its home rank, and sets the scales. */
PetscErrorCode populate(Rigid *rigid);
/* A sheet counts as a few times its thickness. */
double body_size(const Body *body);
