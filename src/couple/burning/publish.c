/* What the patches add to the bodies' views: sums to "transforms", and to "bodies" their own values, for which they cut
 * its triangles. Both go to the bodies' owners, who publish those. */
#include <string.h>

#include "core/exact_sum.h"
#include "core/exchange.h"
#include "couple/burning/patches.h"
#include "couple/burning/tiles.h"

/* The temperature and the char are summed over the area. */
typedef struct {
  int64_t id;
  double area, temperature, charred, hottest, fuel, burning;
} Sums;

static void add_sums(Sums *total, Sums part)
{
  *total = (Sums){part.id,
                  total->area + part.area,
                  total->temperature + part.temperature,
                  total->charred + part.charred,
                  total->area > 0 ? greater(total->hottest, part.hottest) : part.hottest,
                  total->fuel + part.fuel,
                  total->burning + part.burning};
}

static Sums sum_up(const Holding *holding)
{
  Sums sums = {0};
  for (const Patch *patch = holding->first; patch < holding->end; patch++)
    add_sums(&sums, (Sums){holding->id, patch->area, patch->area * patch->temperature, patch->area * patch->charred,
                           patch->temperature, patch->fuel * (1 - patch->charred),
                           patch->exposed && patch_is_lit(patch, &holding->timber) ? patch->area : 0});
  return sums;
}

static double *add_column(View *view, const char *name)
{
  double *values = view_scratch(view, view->point_count, sizeof *values);
  view_add(view, (ViewArray){name, name, ON_POINTS, VALUE_FLOAT64, 1, values});
  return values;
}

static void add_columns(const Burning *burning, const Sums *totals, View *view)
{
  double *temperature = add_column(view, "temperature"), *hottest = add_column(view, "hottest");
  double *charred = add_column(view, "char"), *fuel = add_column(view, "fuel"), *area = add_column(view, "burning");
  for (size_t n = 0; n < view->point_count; n++) {
    const bool burns = totals[n].area > 0;
    temperature[n] = burns ? totals[n].temperature / totals[n].area : burning->ambient;
    hottest[n] = burns ? totals[n].hottest : burning->ambient;
    charred[n] = burns ? totals[n].charred / totals[n].area : 0;
    fuel[n] = totals[n].fuel;
    area[n] = totals[n].burning;
  }
}

static PetscErrorCode fill_transforms(void *self, View *view)
{
  const Burning *burning = self;
  const int64_t *ids = view_find(view, "id")->data;
  Outbox outbox = {.record_size = sizeof(Sums)};
  const BodyImage *bodies;
  Sums *parts, *totals = view_scratch(view, view->point_count, sizeof *totals);
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(burning_see_bodies(burning, &bodies));
  for (size_t n = 0; n < burning->holdings.count; n++) {
    const Holding *holding = &burning->holdings.items[n];
    if (holding->first < holding->end) *(Sums *)outbox_add(&outbox, bodies[n].owner) = sum_up(holding);
  }
  PetscCall(outbox_deliver(burning->world->comm, &outbox, &parts, &count));
  for (size_t n = 0; n < count; n++) {
    const int64_t *row = bsearch(&parts[n].id, ids, view->point_count, sizeof *ids, ids_compare);
    add_sums(&totals[row - ids], parts[n]);
  }
  free(parts);
  add_columns(burning, totals, view);
  PetscFunctionReturn(0);
}

typedef struct {
  int64_t body, key;
  double temperature, charred;
} Look;

/* A point of the new mesh, from three of the old. */
typedef struct {
  const int32_t *from;
  Vec3 weights;
} Blend;

typedef struct {
  size_t parent;
  const Look *look;
} Facet;

typedef struct {
  const Burning *burning;
  const View *old;
  Look *looks, unburnt; /* the first are in order of body, then key */
  size_t look_count;
  int64_t id;      /* of the body in hand, */
  size_t first;    /* and its first old triangle */
  int32_t *places; /* one more than each old point's new index, or 0 */
  LIST(Blend) points;
  LIST(int32_t) corners;
  LIST(Facet) facets;
} Remesh;

/* What is only drawn, such as the end of a 2D shape's slab, looks like a patch beside it. */
static const Look *look_of(const Remesh *remesh, int64_t key)
{
  const Look *look = NULL;
  for (int n = 0; n < TILE_SIDES && !look && remesh->look_count; n++)
    look =
        bsearch(&(Look){remesh->id, .key = key ^ n}, remesh->looks, remesh->look_count, sizeof *look, patches_compare);
  return look ? look : &remesh->unburnt;
}

/* Old points stay shared. */
static int32_t place_point(Remesh *remesh, Blend point)
{
  int32_t fresh = 0, *place = &fresh;
  for (int n = 0; n < 3; n++)
    if (point.weights.at[n] == 1) place = &remesh->places[point.from[n]];
  if (!*place) {
    LIST_PUSH(remesh->points, point);
    *place = (int32_t)remesh->points.count;
  }
  return *place - 1;
}

static void add_polygon(Remesh *remesh, Facet facet, const Vec3 *weights, int count)
{
  int32_t places[TILE_CORNERS];
  for (int n = 0; n < count; n++)
    places[n] = place_point(remesh, (Blend){remesh->old->triangles.corners + 3 * facet.parent, weights[n]});
  for (int n = 2; n < count; n++) {
    LIST_PUSH(remesh->corners, places[0]);
    LIST_PUSH(remesh->corners, places[n - 1]);
    LIST_PUSH(remesh->corners, places[n]);
    LIST_PUSH(remesh->facets, facet);
  }
}

static void add_tile(void *self, const Tile *tile)
{
  Remesh *remesh = self;
  add_polygon(remesh, (Facet){remesh->first + tile->triangle, look_of(remesh, tile->key)}, tile->weights, tile->count);
}

static void add_body(void *self, const BodyImage *body)
{
  Remesh *remesh = self;
  const DeckNode *section = burning_section(remesh->burning, remesh->id = body->id);
  const int64_t *ids = view_find(remesh->old, "id")->data;
  const Vec3 whole[] = {vec(1, 0, 0), vec(0, 1, 0), vec(0, 0, 1)};
  if (section) tiles_visit(body->shape, burning_patch_size(remesh->burning, section), add_tile, remesh);
  for (; remesh->first < remesh->old->triangles.count && ids[remesh->first] == body->id; remesh->first++)
    if (!section) add_polygon(remesh, (Facet){remesh->first, &remesh->unburnt}, whole, LENGTH(whole));
}

/* The points' arrays are all of doubles. */
static void carry_over(const Remesh *remesh, View *view, ViewArray *array)
{
  const size_t size = view_item_size(array), width = (size_t)array->components;
  const void *old = array->data;
  const bool on_points = array->location == ON_POINTS;
  array->data = view_scratch(view, on_points ? remesh->points.count : remesh->facets.count, size);
  for (size_t n = 0; n < remesh->facets.count && !on_points; n++)
    memcpy((char *)array->data + n * size, (const char *)old + remesh->facets.items[n].parent * size, size);
  for (size_t n = 0; n < remesh->points.count * width && on_points; n++) {
    const Blend *point = &remesh->points.items[n / width];
    for (int corner = 0; corner < 3; corner++)
      ((double *)array->data)[n] +=
          point->weights.at[corner] * ((const double *)old)[(size_t)point->from[corner] * width + n % width];
  }
}

static void replace_mesh(const Remesh *remesh, View *view)
{
  const size_t count = remesh->facets.count;
  double *temperature = view_scratch(view, count, sizeof(double)), *charred = view_scratch(view, count, sizeof(double));
  for (size_t n = 0; n < view->arrays.count; n++) carry_over(remesh, view, &view->arrays.items[n]);
  for (size_t n = 0; n < count; n++) {
    temperature[n] = remesh->facets.items[n].look->temperature;
    charred[n] = remesh->facets.items[n].look->charred;
  }
  view_add(view, (ViewArray){"temperature", NULL, ON_CELLS, VALUE_FLOAT64, 1, temperature});
  view_add(view, (ViewArray){"char", NULL, ON_CELLS, VALUE_FLOAT64, 1, charred});
  view->point_count = remesh->points.count;
  view->triangles = (ViewTriangles){count, remesh->corners.items};
  LIST_PUSH(view->scratch, remesh->corners.items);
}

static PetscErrorCode fill_mesh(void *self, View *view)
{
  const Burning *burning = self;
  Remesh remesh = {burning, view, .unburnt = {.temperature = burning->ambient},
                   .places = view_scratch(view, view->point_count, sizeof(int32_t))};
  Outbox outbox = {.record_size = sizeof(Look)};
  const BodyImage *bodies;
  PetscFunctionBeginUser;
  PetscCall(burning_see_bodies(burning, &bodies));
  for (size_t n = 0; n < burning->holdings.count; n++)
    for (const Patch *patch = burning->holdings.items[n].first; patch < burning->holdings.items[n].end; patch++)
      *(Look *)outbox_add(&outbox, bodies[n].owner) =
          (Look){patch->body, patch->key, patch->temperature, patch->charred};
  PetscCall(outbox_deliver(burning->world->comm, &outbox, &remesh.looks, &remesh.look_count));
  if (remesh.look_count) qsort(remesh.looks, remesh.look_count, sizeof(Look), patches_compare);
  LIST_RESERVE(remesh.corners, 1);
  rigid_visit_bodies(burning->rigid, add_body, &remesh);
  replace_mesh(&remesh, view);
  free(remesh.facets.items);
  free(remesh.points.items);
  free(remesh.looks);
  PetscFunctionReturn(0);
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  const Burning *burning = self;
  ExactSum sum = {0};
  (void)step;
  PetscFunctionBeginUser;
  for (const Patch *patch = burning->patches.items; patch < burning->patches.items + burning->patches.count; patch++)
    if (patch->charred > 0) exact_sum_add(&sum, patch->fuel * patch->charred);
  PetscCall(exact_sum_combine(burning->world->comm, &sum));
  LIST_PUSH(*columns, (Column){"fuel_given_off", exact_sum_value(&sum)});
  PetscFunctionReturn(0);
}

void burning_publish(Burning *burning)
{
  World *world = burning->world;
  LIST_PUSH(world->publishers, (Publisher){"bodies", VIEW_MESH, fill_mesh, burning});
  LIST_PUSH(world->publishers, (Publisher){"transforms", VIEW_POINTS, fill_transforms, burning});
  LIST_PUSH(world->gauges, (Gauge){measure, burning});
}
