/* What the files of surface/ share. Lengths are in voxels, and voxel v has its centre at v + 1/2. A bin is a cube about
 * as large as the simulation's cell, with `refine` voxels along each side. */
#pragma once

#include "core/index.h"
#include "surface/surface.h"

/* The level set is negative in the liquid, and cut off this far from the surface. */
enum { BAND = 2 };
/* A sphere is drawn so many voxels at a time, so arrays have that many to spare. */
enum { STROKE = 8 };
/* The side of the largest cube that can get a single vertex. */
enum { NODE = 8 };

#define MASK_VARIABLES "x y z t u v w speed vorticity"

/* In the order of the key's choices. */
typedef enum { DILATE, ERODE, OPEN, CLOSE, MEAN, MEDIAN, GAUSSIAN, LAPLACIAN, CURVATURE_FLOW } FilterType;

typedef struct {
  FilterType type;
  double radius;
  const DeckNode *mask; /* may be NULL */
} Filter;

typedef struct Ocean Ocean;

struct Surfacing {
  World *world;
  Bounds patch;   /* the simulation's domain */
  Domain lattice; /* whose cells are the bins; an ocean makes it larger than the patch */
  int refine;
  float bins_a_voxel;
  Vec3 voxel;                   /* its size in metres: a cube, or nearly */
  double drop_volume;           /* of a whole particle, in m^3 */
  double spacing, radius;       /* of the particles, and of a footprint */
  double inset;                 /* how far footprints reach beyond a level surface */
  double trail, longest, taper; /* of a teardrop: in seconds, in voxels, and as a share of the radius */
  double tolerance;             /* of the mesh */
  bool culls;
  LIST(Filter) filters;
  int apron;  /* how far all the passes reach */
  int spread; /* how many bins the velocity is carried beyond the particles */
  Ocean *ocean;
};

/* The arrays of a tile lie on blocks with one ghost layer, which `start` places on the lattice. */
typedef struct {
  Block block;
  float *values, *spare;
} Voxels;

/* Each is summed over a bin's particles, times their share of its volume. */
enum { BIN_VOLUME, BIN_VELOCITY, BIN_VORTICITY = BIN_VELOCITY + 3, BIN_SUMS };

typedef struct {
  Block block;
  float *sums[BIN_SUMS];
  bool *is_deep;
  float *ocean; /* the ocean's share; NULL without one */
} Bins;

typedef struct {
  const Surfacing *surfacing;
  double time;
  Range own; /* in voxels */
  Voxels voxels;
  Bins bins;
} Workpiece;

typedef struct {
  Vec3 position;
  float normal[3], velocity[3], vorticity, ocean;
} Vertex;

/* A rank's mesh. Its tiles share their vertices. */
typedef struct {
  LIST(Vertex) vertices;
  LIST(int32_t) corners;
  Index places;
} Skin;

/* A tile's particles, whose places are now in voxels. */
typedef struct {
  const Drop *all;
  const uint32_t *chosen;
  size_t count;
} Crowd;

static inline int bin_along(const Surfacing *surfacing, const Drop *drop, int axis)
{
  const int bin = (int)(drop->at[axis] * surfacing->bins_a_voxel), last = surfacing->lattice.cells[axis] - 1;
  return bin < 0 ? 0 : bin > last ? last : bin;
}

/* Unlike block_range, it costs nothing in a loop's head. */
static inline Range all_of(const Block *block)
{
  return (Range){.hi = {block->n[0], block->n[1], block->n[2]}};
}

static inline ptrdiff_t index_on_lattice(const Block *block, int i, int j, int k)
{
  return block_index(block, i - block->start[0], j - block->start[1], k - block->start[2]);
}

static inline int voxels_along(const Surfacing *surfacing, int axis)
{
  return axis < surfacing->lattice.dimensions ? surfacing->lattice.cells[axis] * surfacing->refine : 1;
}

/* The cells of contour.c round these voxels, in whole nodes. */
static inline Range nodes_round(Range voxels)
{
  for (int axis = 0; axis < 3; axis++) {
    voxels.lo[axis] -= voxels.lo[axis] % NODE;
    voxels.hi[axis] += NODE - voxels.hi[axis] % NODE;
  }
  return voxels;
}

/* voxels.c */
Block block_over(Range range, int dimensions);
/* The ghosts repeat the outermost values, so the surface meets the lattice's faces at right angles. */
void repeat_edges(const Block *block, float *values);
/* Along every axis in turn, with weights[|n|] for the value n away. It may swap the two arrays. */
void convolve(Voxels *voxels, const float *weights, int reach);

/* bins.c. The block must be set. */
void bins_fill(Workpiece *piece, const Crowd *crowd);
void bins_clear(Bins *bins);
/* Of values on the bins, at a place in voxels. */
float bins_sample(const Workpiece *piece, const float *values, Vec3 place);
/* Both give new arrays: a mask on the bins, from 0 to 1, and any such values on the voxels. */
PetscErrorCode bins_evaluate(const Workpiece *piece, const DeckNode *mask, float **values);
float *bins_refine(const Workpiece *piece, const float *values);

/* footprints.c */
void footprints_draw(Workpiece *piece, const Crowd *crowd);
void ripples_draw(Workpiece *piece, const Ripple *ripples, size_t count);

/* distance.c. Moves the surface outward by the distance times the mask, which may be NULL. `is_distance` says that the
 * voxels next to the surface already hold their distance. */
void offset_surface(Voxels *voxels, double distance, const float *mask, bool is_distance);
int offset_reach(double distance);

/* filters.c */
PetscErrorCode filter_apply(Workpiece *piece, const Filter *filter);
double filter_reach(const Filter *filter);

/* ocean.c. Creating one enlarges the lattice. */
extern const Key ocean_keys[];
PetscErrorCode ocean_create(Surfacing *surfacing, const DeckNode *section);
/* The bins that it may fill. */
Range ocean_bins(const Surfacing *surfacing);
PetscErrorCode ocean_blend(Workpiece *piece);
Vec3 ocean_velocity(const Surfacing *surfacing, Vec3 position, double time);

/* contour.c */
void contour_add(const Workpiece *piece, Skin *skin);
