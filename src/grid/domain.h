/* The deck's `domain`: a box of cells, and what lies at its faces. It holds no field, so it is cheap at any size. */
#pragma once

#include "deck/deck.h"

typedef enum { FACE_SLIP, FACE_NOSLIP, FACE_PERIODIC, FACE_OPEN, FACE_INFLOW } FaceType;

typedef struct {
  int dimensions;
  int cells[3];
  Vec3 lower, upper, spacing; /* in 2D, z has one cell from 0 to 1, so volumes are per unit depth */
  FaceType face[6];
  const DeckNode *face_section[6]; /* the entry of `boundary` that rules each face */
  const DeckNode *section;
  bool stands_in; /* for a finer one, in a trial: what depends on the cells' size proves nothing */
} Domain;

extern const Key domain_keys[];
extern const char *const side_names[6];

/* How many dimensions a deck has. It works before the deck is resolved. */
int domain_dimensions(const DeckNode *section);
PetscErrorCode domain_read(World *world, const DeckNode *section, Domain *domain);
/* Keeps the box, and changes the cells in it. */
void domain_set_cells(Domain *domain, const int cells[3]);

/* Whether gas can pass through that face. */
static inline bool domain_passes_gas(const Domain *domain, int side)
{
  return domain->face[side] == FACE_OPEN || domain->face[side] == FACE_INFLOW;
}

static inline bool domain_is_vented(const Domain *domain)
{
  for (int side = 0; side < 6; side++)
    if (domain->face[side] == FACE_OPEN) return true;
  return false;
}

/* Whether a shape with these bounds crosses a periodic face without spanning the period, so that it is cut off there.
 */
bool domain_cuts_off(const Domain *domain, Bounds bounds);

static inline double domain_cell_count(const Domain *domain)
{
  return (double)domain->cells[0] * domain->cells[1] * domain->cells[2];
}

static inline double domain_cell_volume(const Domain *domain)
{
  return domain->spacing.x * domain->spacing.y * domain->spacing.z;
}

static inline double domain_finest_spacing(const Domain *domain)
{
  const Vec3 h = domain->spacing;
  return lesser(lesser(h.x, h.y), domain->dimensions == 3 ? h.z : INFINITY);
}
