#include "post/swarm.h"

#include <string.h>

#include "core/exchange.h"

#define ROOT "/VTKHDF"
#define ARRAYS ROOT "/PointData"

bool swarm_has(HdfFile *file, const char *name)
{
  return hdf_length(file, ARRAYS, name) >= 0;
}

void swarm_check(HdfFile *file, const Attribute *attributes, int attribute_count)
{
  if (hdf_length(file, ROOT, "Points") < 0) hdf_spoil(file, "it holds no particles; leave it out with --frames");
  for (int n = 0; n < attribute_count; n++) {
    char *reason = text_format("it lacks the array %.100s; leave it out with --frames", attributes[n].name);
    if (!swarm_has(file, attributes[n].name)) hdf_spoil(file, reason);
    free(reason);
  }
}

static void read_places(Swarm *swarm, HdfFile *file, const HdfBox *share)
{
  const Domain *domain = swarm->domain;
  Vec3 *points = NEW(Vec3, swarm->count + 1);
  bool inside = true;
  hdf_read_array(file, ROOT, share, &(ViewArray){"Points", NULL, ON_POINTS, VALUE_FLOAT64, 3, points});
  for (size_t n = 0; n < swarm->count; n++) {
    double *at = swarm_mote(swarm, n)->at;
    at[2] = 0.5;
    for (int axis = 0; axis < domain->dimensions; axis++) {
      at[axis] = (points[n].at[axis] - domain->lower.at[axis]) / domain->spacing.at[axis];
      inside &= at[axis] > -1 && at[axis] < domain->lattice[axis] + 1;
    }
  }
  free(points);
  if (!inside) hdf_spoil(file, "it has particles outside the deck's domain; leave it out with --frames");
  if (!inside) swarm->count = 0;
}

static void read_attribute(Swarm *swarm, HdfFile *file, const HdfBox *share, const Attribute *attribute, int channel)
{
  const int components = attribute->components;
  float *values = NEW(float, (size_t)(share->count[0] * components + 1));
  hdf_read_array(file, ARRAYS, share,
                 &(ViewArray){attribute->name, NULL, ON_POINTS, VALUE_FLOAT32, components, values});
  for (size_t n = 0; n < swarm->count; n++)
    for (int c = 0; c < components; c++)
      swarm_mote(swarm, n)->values[channel + c] = values[n * (size_t)components + (size_t)c] - attribute->background;
  free(values);
}

/* By how many periods a particle may be moved, and still reach the domain. */
static Range find_shifts(const Swarm *swarm, const Mote *mote)
{
  Range shifts = {{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < swarm->domain->dimensions; axis++) {
    const double period = swarm->domain->lattice[axis], reach = swarm->reach.at[axis];
    if (swarm->domain->face[2 * axis] != FACE_PERIODIC) continue;
    shifts.lo[axis] = (int)ceil((-reach - mote->at[axis]) / period);
    shifts.hi[axis] = (int)floor((period + reach - mote->at[axis]) / period) + 1;
  }
  return shifts;
}

static void add_images(Swarm *swarm)
{
  const Swarm plain = *swarm;
  const int *period = swarm->domain->lattice;
  size_t total = 0;
  for (size_t n = 0; n < plain.count; n++) total += (size_t)range_volume(find_shifts(swarm, swarm_mote(&plain, n)));
  swarm->motes = memory_new(total + 1, swarm->mote_size);
  swarm->count = 0;
  for (size_t n = 0; n < plain.count; n++) {
    const Range shifts = find_shifts(swarm, swarm_mote(&plain, n));
    FOR_EACH_CELL (shifts, i, j, k) {
      Mote *image = memcpy(swarm_mote(swarm, swarm->count++), swarm_mote(&plain, n), swarm->mote_size);
      image->at[0] += i * period[0];
      image->at[1] += j * period[1];
      image->at[2] += k * period[2];
    }
  }
  free(plain.motes);
}

void swarm_read(Swarm *swarm, HdfFile *file, const Attribute *attributes, int attribute_count)
{
  const World *world = swarm->world;
  const FaceType *face = swarm->domain->face;
  swarm->stored = PetscMax(hdf_length(file, ROOT, "Points"), 0);
  const int64_t start = swarm->stored * world->rank / world->ranks;
  const HdfBox share = {
      1, {swarm->stored}, {start}, .count = {swarm->stored * (world->rank + 1) / world->ranks - start}};
  for (int n = 0; n < attribute_count; n++) swarm->channels += attributes[n].components;
  swarm->mote_size = sizeof(Mote) + (size_t)(swarm->channels + 1) / 2 * sizeof(double);
  swarm->count = (size_t)share.count[0];
  swarm->motes = memory_new(swarm->count + 1, swarm->mote_size);
  read_places(swarm, file, &share);
  for (int n = 0, channel = 0; n < attribute_count; channel += attributes[n++].components)
    read_attribute(swarm, file, &share, &attributes[n], channel);
  if (face[0] == FACE_PERIODIC || face[2] == FACE_PERIODIC || face[4] == FACE_PERIODIC) add_images(swarm);
}

/* Tiles are found in their order, which is that of their ranks. */
static PetscErrorCode send_to_tiles(Swarm *swarm, const Tiles *tiles, TilePlaces *found)
{
  Outbox outbox = {.record_size = swarm->mote_size};
  for (size_t n = 0; n < swarm->count; n++) {
    const Mote *mote = swarm_mote(swarm, n);
    int latest = -1;
    tiles_find(tiles, swarm_reached(swarm, mote), found);
    for (size_t m = 0; m < found->count; m++) {
      const int rank = tiles->all.items[found->items[m]].rank;
      if (rank != latest) memcpy(outbox_add(&outbox, latest = rank), mote, swarm->mote_size);
    }
  }
  free(swarm->motes);
  swarm->motes = NULL;
  return outbox_deliver(swarm->world->comm, &outbox, &swarm->motes, &swarm->count);
}

PetscErrorCode swarm_deal(Swarm *swarm, const Tiles *tiles)
{
  TilePlaces found = {0};
  PetscFunctionBeginUser;
  if (swarm->world->ranks > 1) PetscCall(send_to_tiles(swarm, tiles, &found));
  swarm->tile_count = tiles->end - tiles->first;
  swarm->members = NEW(Members, swarm->tile_count + 1);
  for (size_t n = 0; n < swarm->count; n++) {
    tiles_find(tiles, swarm_reached(swarm, swarm_mote(swarm, n)), &found);
    for (size_t m = 0; m < found.count; m++) {
      const size_t place = (size_t)found.items[m];
      if (place >= tiles->first && place < tiles->end) LIST_PUSH(swarm->members[place - tiles->first], (uint32_t)n);
    }
  }
  free(found.items);
  PetscFunctionReturn(0);
}

void swarm_clear(Swarm *swarm)
{
  for (size_t n = 0; n < swarm->tile_count; n++) free(swarm->members[n].items);
  free(swarm->members);
  free(swarm->motes);
}
