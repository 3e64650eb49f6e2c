/* The deck's `domain`: a box of cells, and what lies at its faces. It holds no field, so it is cheap at any size.
 * A grid may cover only a part of the deck's box; the faces of such a part are open where they lie inside the whole. */
#pragma once

#include "deck/deck.h"
#include "grid/block.h"

typedef enum { FACE_SLIP, FACE_NOSLIP, FACE_PERIODIC, FACE_OPEN, FACE_INFLOW } FaceType;

typedef struct {
  int dimensions;
  int cells[3];
  Vec3 lower, upper, spacing; /* in 2D, z has one cell from 0 to 1, so volumes are per unit depth */
  Bounds whole;               /* the deck's box */
  int lattice[3], first[3];   /* the cells in that, and which of them is cell 0 here */
  FaceType face[6];
  const DeckNode *face_section[6]; /* the entry of `boundary` that rules each face; NULL for one inside the whole */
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

/* The part of the deck's domain that has these cells of its lattice. */
Domain domain_part(const Domain *whole, Range cells);
/* The domain's cells on the lattice. */
Range domain_range(const Domain *domain);
/* The lattice's cells that the bounds touch. It may be empty. */
Range domain_lattice_within(const Domain *domain, Bounds bounds);
/* Those that another grid covers wholly, as its view has them. */
Range domain_lattice_covered(const Domain *domain, const ViewGrid *other);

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

/* Whether a shape with these bounds crosses a periodic face without spanning the period, so that it is cut
 * off there. */
bool domain_cuts_off(const Domain *domain, Bounds bounds);

static inline double domain_cell_count(const Domain *domain)
{
  return (double)domain->cells[0] * domain->cells[1] * domain->cells[2];
}

static inline bool domain_is_part(const Domain *domain)
{
  return domain_cell_count(domain) < (double)domain->lattice[0] * domain->lattice[1] * domain->lattice[2];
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
