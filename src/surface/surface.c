/* Chooses the tiles, deals the particles out to them, and makes each in turn. */
#include <string.h>

#include "core/exchange.h"
#include "core/records.h"
#include "core/subnormals.h"
#include "grid/tiles.h"
#include "surface/parts.h"

/* About a tile's side, in voxels. */
enum { TILE_SIDE = 64 };

typedef LIST(uint32_t) Chosen;

typedef struct {
  const Surfacing *surfacing;
  Tiles tiles;
  Range *needs;    /* for every tile, the bins whose particles can touch its mesh */
  int widest_need; /* how far that is from any tile */
  Droplets own;    /* those that this rank's tiles need */
  Chosen *chosen;  /* for each of those tiles */
} Workshop;

static Range within(Range range, const int counts[3])
{
  return range_meet(range, (Range){.hi = {counts[0], counts[1], counts[2]}});
}

static Range grown(Range range, int width)
{
  for (int axis = 0; axis < 3; axis++) range.lo[axis] -= width, range.hi[axis] += width;
  return range;
}

static Range bins_round(const Surfacing *surfacing, const Drop *drop, int width)
{
  Range bin;
  for (int axis = 0; axis < 3; axis++) bin.hi[axis] = (bin.lo[axis] = bin_along(surfacing, drop, axis)) + 1;
  return within(grown(bin, width), surfacing->lattice.cells);
}

static Range voxels_in(const Surfacing *surfacing, Range bins)
{
  for (int axis = 0; axis < 3 && axis < surfacing->lattice.dimensions; axis++)
    bins.lo[axis] *= surfacing->refine, bins.hi[axis] *= surfacing->refine;
  return bins;
}

/* The corners of the tile's nodes, their neighbours for the normals, and the apron. */
static Range voxels_for(const Surfacing *surfacing, Range bins)
{
  Range voxels = grown(nodes_round(voxels_in(surfacing, bins)), 1 + surfacing->apron);
  for (int axis = 0; axis < 3; axis++) voxels.lo[axis]--;
  return within(voxels, (int[]){voxels_along(surfacing, 0), voxels_along(surfacing, 1), voxels_along(surfacing, 2)});
}

static int footprint_bins(const Surfacing *surfacing, int more_voxels)
{
  return (int)ceil((surfacing->radius + surfacing->longest + 1 + more_voxels) / surfacing->refine);
}

/* Whether a particle is culled depends on two more bins, and a voxel's velocity on the spread and one. */
static int bins_beyond_voxels(const Surfacing *surfacing)
{
  return PetscMax(footprint_bins(surfacing, 0) + 2, surfacing->spread + 1);
}

static Range bins_for(const Surfacing *surfacing, Range bins)
{
  Range needed = voxels_for(surfacing, bins);
  for (int axis = 0; axis < 3; axis++) {
    needed.lo[axis] /= surfacing->refine;
    needed.hi[axis] = (needed.hi[axis] - 1) / surfacing->refine + 1;
  }
  return within(grown(needed, bins_beyond_voxels(surfacing)), surfacing->lattice.cells);
}

static void place_in_voxels(const Surfacing *surfacing, float at[3])
{
  for (int axis = 0; axis < 3; axis++)
    at[axis] = axis < surfacing->lattice.dimensions
                   ? (float)((at[axis] + surfacing->patch.lower.at[axis] - surfacing->lattice.lower.at[axis]) /
                             surfacing->voxel.at[axis])
                   : 0.5f;
}

/* Particles come sorted, so most share the bin of the one before. */
static bool is_in_new_bin(const Surfacing *surfacing, const Drop *drop, int bin[3])
{
  bool is_new = false;
  for (int axis = 0; axis < 3; axis++) {
    const int index = bin_along(surfacing, drop, axis);
    is_new |= index != bin[axis];
    bin[axis] = index;
  }
  return is_new;
}

static PetscErrorCode choose_tiles(Workshop *workshop, const Droplets *droplets)
{
  const Surfacing *surfacing = workshop->surfacing;
  Tiles *tiles = &workshop->tiles;
  const int reach = footprint_bins(surfacing, surfacing->apron);
  int bin[3] = {-1, -1, -1};
  PetscFunctionBeginUser;
  for (const Drop *drop = droplets->drops; drop < droplets->drops + droplets->count; drop++)
    if (is_in_new_bin(surfacing, drop, bin)) tiles_cover(tiles, bins_round(surfacing, drop, reach));
  if (surfacing->ocean && surfacing->world->rank == 0) tiles_cover(tiles, ocean_bins(surfacing));
  PetscCall(tiles_share(tiles));
  workshop->needs = NEW(Range, tiles->all.count);
  for (size_t n = 0; n < tiles->all.count; n++) workshop->needs[n] = bins_for(surfacing, tiles->all.items[n].cells);
  workshop->widest_need = (NODE + 2 + surfacing->apron) / surfacing->refine + 1 + bins_beyond_voxels(surfacing);
  PetscFunctionReturn(0);
}

/* In order, so those of one rank are together. */
static void find_takers(const Workshop *workshop, const Drop *drop, const int bin[3], TilePlaces *takers)
{
  size_t kept = 0;
  tiles_find(&workshop->tiles, bins_round(workshop->surfacing, drop, workshop->widest_need), takers);
  for (size_t n = 0; n < takers->count; n++)
    if (range_holds(workshop->needs[takers->items[n]], bin[0], bin[1], bin[2]))
      takers->items[kept++] = takers->items[n];
  takers->count = kept;
}

static void post(const Workshop *workshop, const TilePlaces *takers, const void *record, Outbox *outbox)
{
  const Tile *all = workshop->tiles.all.items;
  for (size_t n = 0; n < takers->count; n++) {
    const int rank = all[takers->items[n]].rank;
    if (!n || rank != all[takers->items[n - 1]].rank) memcpy(outbox_add(outbox, rank), record, outbox->record_size);
  }
}

static PetscErrorCode deal_drops(Workshop *workshop, Droplets *droplets)
{
  const Surfacing *surfacing = workshop->surfacing;
  const Tiles *tiles = &workshop->tiles;
  Outbox outbox = {.record_size = sizeof(Drop)};
  TilePlaces takers = {0};
  int bin[3] = {-1, -1, -1};
  for (const Drop *drop = droplets->drops; drop < droplets->drops + droplets->count; drop++) {
    if (is_in_new_bin(surfacing, drop, bin)) find_takers(workshop, drop, bin, &takers);
    post(workshop, &takers, drop, &outbox);
  }
  free(droplets->drops);
  droplets->drops = NULL;
  const PetscErrorCode code =
      outbox_deliver(surfacing->world->comm, &outbox, &workshop->own.drops, &workshop->own.count);
  workshop->chosen = NEW(Chosen, tiles->end - tiles->first + 1);
  for (uint32_t n = 0; n < workshop->own.count; n++) {
    const Drop *drop = &workshop->own.drops[n];
    if (is_in_new_bin(surfacing, drop, bin)) find_takers(workshop, drop, bin, &takers);
    for (const int32_t *place = takers.items; place < takers.items + takers.count; place++)
      if ((size_t)*place >= tiles->first && (size_t)*place < tiles->end)
        LIST_PUSH(workshop->chosen[(size_t)*place - tiles->first], n);
  }
  free(takers.items);
  return code;
}

static PetscErrorCode deal_ripples(Workshop *workshop, const Droplets *droplets)
{
  const Surfacing *surfacing = workshop->surfacing;
  const float per_metre = (float)(1 / surfacing->voxel.x);
  Outbox outbox = {.record_size = sizeof(Ripple)};
  TilePlaces takers = {0};
  for (size_t n = 0; n < droplets->ripples.count; n++) {
    Ripple ripple = droplets->ripples.items[n];
    place_in_voxels(surfacing, ripple.at);
    ripple.radius *= per_metre, ripple.height *= per_metre, ripple.wavelength *= per_metre;
    const double reach = lesser((ripple.radius + ripple.wavelength + NODE + 2) / (float)surfacing->refine + 1, 1e6);
    const Drop centre = {.at = {ripple.at[0], ripple.at[1], ripple.at[2]}};
    tiles_find(&workshop->tiles, bins_round(surfacing, &centre, (int)reach), &takers);
    post(workshop, &takers, &ripple, &outbox);
  }
  free(takers.items);
  return outbox_deliver(surfacing->world->comm, &outbox, &workshop->own.ripples.items, &workshop->own.ripples.count);
}

static PetscErrorCode make_tile(const Workshop *workshop, size_t place, Skin *skin)
{
  const Surfacing *surfacing = workshop->surfacing;
  const Range bins = workshop->tiles.all.items[place].cells;
  const Chosen *chosen = &workshop->chosen[place - workshop->tiles.first];
  const Crowd crowd = {workshop->own.drops, chosen->items, chosen->count};
  const Block block = block_over(voxels_for(surfacing, bins), surfacing->lattice.dimensions);
  Workpiece piece = {surfacing, workshop->own.time, voxels_in(surfacing, bins),
                     (Voxels){block, NEW(float, block.size + STROKE), NEW(float, block.size)},
                     (Bins){.block = block_over(workshop->needs[place], block.dimensions)}};
  PetscErrorCode code = 0;
  bins_fill(&piece, &crowd);
  footprints_draw(&piece, &crowd);
  offset_surface(&piece.voxels, -surfacing->inset, NULL, true);
  for (size_t n = 0; n < surfacing->filters.count && !code; n++)
    code = filter_apply(&piece, &surfacing->filters.items[n]);
  if (workshop->own.ripples.count) ripples_draw(&piece, workshop->own.ripples.items, workshop->own.ripples.count);
  if (surfacing->ocean && !code) code = ocean_blend(&piece);
  repeat_edges(&block, piece.voxels.values);
  if (!code) contour_add(&piece, skin);
  free(piece.voxels.values);
  free(piece.voxels.spare);
  bins_clear(&piece.bins);
  return code;
}

static void publish(const Surfacing *surfacing, Skin *skin, View *view)
{
  RecordField fields[] = {{"position", offsetof(Vertex, position), VALUE_FLOAT64, .components = 3},
                          {"normal", offsetof(Vertex, normal), VALUE_FLOAT32, .components = 3},
                          {"velocity", offsetof(Vertex, velocity), VALUE_FLOAT32, .components = 3},
                          {"vorticity", offsetof(Vertex, vorticity), VALUE_FLOAT32, .components = 1},
                          {surfacing->ocean ? "ocean" : NULL, offsetof(Vertex, ocean), VALUE_FLOAT32, .components = 1},
                          {0}};
  LIST_RESERVE(skin->corners, 1);
  records_save(view, fields, skin->vertices.items, sizeof(Vertex), skin->vertices.count);
  view->point_count = skin->vertices.count;
  view->triangles = (ViewTriangles){skin->corners.count / 3, skin->corners.items};
  LIST_PUSH(view->scratch, skin->corners.items);
  free(skin->vertices.items);
  free(skin->places.slots);
}

PetscErrorCode surface_make(const Surfacing *surfacing, Droplets *droplets, View *view)
{
  Workshop workshop = {
      surfacing,
      {surfacing->world, &surfacing->lattice, .side = NODE * ((TILE_SIDE / NODE - 1) / surfacing->refine + 1)},
      .own = {.time = droplets->time}};
  const Tiles *tiles = &workshop.tiles;
  Skin skin = {0};
  for (size_t n = 0; n < droplets->count; n++) place_in_voxels(surfacing, droplets->drops[n].at);
  PetscErrorCode code = choose_tiles(&workshop, droplets);
  if (!code) code = deal_drops(&workshop, droplets);
  if (!code) code = deal_ripples(&workshop, droplets);
  const unsigned mode = subnormals_flush();
  for (size_t place = tiles->first; place < tiles->end && !code; place++) code = make_tile(&workshop, place, &skin);
  subnormals_restore(mode);
  publish(surfacing, &skin, view);
  for (size_t n = 0; workshop.chosen && n < tiles->end - tiles->first; n++) free(workshop.chosen[n].items);
  void *const lists[] = {droplets->drops, droplets->ripples.items, workshop.own.drops, workshop.own.ripples.items,
                         workshop.chosen, workshop.needs};
  for (int n = 0; n < LENGTH(lists); n++) free(lists[n]);
  tiles_clear(&workshop.tiles);
  return error_agree(surfacing->world->comm, code);
}
