/* The deck's `liquid.surface`. */
#include "surface/parts.h"

/* With more, a tile would be mostly apron. */
enum { WIDEST_APRON = 64 };
/* In voxels. With less, the voxels just inside the surface would not know their depth. */
static const double least_radius = 1.25;
/* A vertex's key has so many bits for each axis. */
enum { MOST_VOXELS = 1 << 19 };

static const Key filter_keys[] = {
    {"type", KEY_CHOICE, NULL, NULL, "the first four move the surface by the radius, and the rest smooth it over that",
     .required = true, .choices = "dilate erode open close mean median gaussian laplacian curvature_flow"},
    {"radius", KEY_NUMBER, "0.5", "cells", "of the last three, the standard deviation", .range = "(0, 16]"},
    {"mask", KEY_NUMBER, NULL, NULL, "its strength, from 0 to 1; 1 if absent", .variables = MASK_VARIABLES},
    {0}};

static const Key teardrop_keys[] = {
    {"time", KEY_NUMBER, "0.02", "s", "the tail is the way that the particle comes in this time", .range = "(0, inf)"},
    {"longest", KEY_NUMBER, "4", "cells", "that a tail can be", .range = "(0, 16]"},
    {"taper", KEY_NUMBER, "0.3", NULL, "the tail's radius at its end, as a share of the drop's", .range = "[0, 1]"},
    {0}};

const Key surface_keys[] = {
    {"refine", KEY_INTEGER, "2", NULL, "voxels along each side of a cell", .range = "[1, 16]"},
    {"radius", KEY_NUMBER, "1.25", NULL,
     "of a footprint, in spacings of the particles; more fills more gaps, and a level surface stays where it is",
     .range = "[1, 4]"},
    {"teardrops", KEY_SECTION, NULL, NULL, "footprints have tails along their velocity", .keys = teardrop_keys},
    {"cull", KEY_FLAG, "true", NULL, .help = "fills the interior without drawing its particles"},
    {"filters", KEY_LIST, "[{type: gaussian, radius: 0.35}]", NULL, "act on the level set, in order",
     .each = &(const Key){.type = KEY_SECTION, .keys = filter_keys, .shorthand = "type"}},
    {"adaptivity", KEY_NUMBER, "0.02", "cells", "the root mean square error at which triangles merge; 0 merges none",
     .range = "[0, 1]"},
    {"ocean", KEY_SECTION, NULL, NULL, "blends the surface into waves that surround the domain", .keys = ocean_keys},
    {0}};

static void choose_lattice(Surfacing *surfacing, const Domain *domain, double side)
{
  int cells[3] = {1, 1, 1};
  for (int axis = 0; axis < 3 && axis < domain->dimensions; axis++)
    cells[axis] = (int)clamp(round((domain->upper.at[axis] - domain->lower.at[axis]) / side), 1, MOST_VOXELS);
  surfacing->lattice = *domain;
  domain_set_cells(&surfacing->lattice, cells);
  surfacing->voxel = vec_scale(1.0 / surfacing->refine, surfacing->lattice.spacing);
  if (domain->dimensions == 2) surfacing->voxel.z = surfacing->voxel.x;
}

static void read_footprints(Surfacing *surfacing, const DeckNode *section, int per_cell)
{
  const DeckNode *teardrops = deck_find(section, "teardrops");
  const int dimensions = surfacing->lattice.dimensions;
  const double spacing = surfacing->spacing = surfacing->refine * pow(per_cell, -1.0 / dimensions);
  surfacing->radius = greater(spacing * deck_number(section, "radius"), least_radius);
  /* The mean height of spheres over a square lattice, less the half spacing that their layer stands for. */
  surfacing->inset = sqrt(pow(surfacing->radius, 2) - (dimensions - 1) * spacing * spacing / 12) - spacing / 2;
  if (!teardrops) return;
  surfacing->trail = deck_number(teardrops, "time");
  surfacing->longest = surfacing->refine * deck_number(teardrops, "longest");
  surfacing->taper = deck_number(teardrops, "taper");
}

static PetscErrorCode read_filters(Surfacing *surfacing, const DeckNode *section)
{
  const DeckNode *list = deck_find(section, "filters");
  double apron = offset_reach(surfacing->inset), growth = surfacing->radius - surfacing->inset + surfacing->longest;
  for (int n = 0; n < deck_count(list); n++) {
    const DeckNode *entry = deck_item(list, n);
    const Filter filter = {(FilterType)deck_choice(entry, "type"), surfacing->refine * deck_number(entry, "radius"),
                           deck_find(entry, "mask")};
    LIST_PUSH(surfacing->filters, filter);
    apron += filter_reach(&filter);
    growth += filter.type == DILATE || filter.type == CLOSE ? filter.radius : 0;
  }
  DeckCheck(apron <= WIDEST_APRON, section,
            "its footprints and filters reach %.0f voxels in all, and the most is %d; lower their radii or refine, or "
            "smooth with gaussian, which reaches least",
            apron, WIDEST_APRON);
  surfacing->apron = (int)apron;
  surfacing->spread = (int)ceil(growth / surfacing->refine);
  return 0;
}

PetscErrorCode surfacing_create(World *world, const Domain *domain, int per_cell, const DeckNode *section,
                                Surfacing **out)
{
  Surfacing *surfacing = *out = NEW(Surfacing, 1);
  PetscFunctionBeginUser;
  *surfacing = (Surfacing){.world = world,
                           .patch = {domain->lower, domain->upper},
                           .refine = (int)deck_integer(section, "refine"),
                           .drop_volume = domain_cell_volume(domain) / per_cell,
                           .culls = deck_flag(section, "cull")};
  surfacing->bins_a_voxel = 1.0f / (float)surfacing->refine;
  surfacing->tolerance = surfacing->refine * deck_number(section, "adaptivity");
  choose_lattice(surfacing, domain, pow(domain_cell_volume(domain), 1.0 / domain->dimensions));
  read_footprints(surfacing, section, per_cell);
  PetscCall(read_filters(surfacing, section));
  if (deck_find(section, "ocean")) PetscCall(ocean_create(surfacing, deck_find(section, "ocean")));
  for (int axis = 0; axis < 3; axis++)
    DeckCheck((double)surfacing->lattice.cells[axis] * surfacing->refine < MOST_VOXELS, section,
              "it would have over %d voxels along an axis; lower refine", MOST_VOXELS);
  PetscFunctionReturn(0);
}

void surfacing_destroy(Surfacing *surfacing)
{
  if (!surfacing) return;
  free(surfacing->filters.items);
  free(surfacing->ocean);
  free(surfacing);
}
