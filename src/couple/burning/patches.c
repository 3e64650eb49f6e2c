/* Makes the patches, deals them out, and keeps them in checkpoints. */
#include "couple/burning/patches.h"

#include "core/exchange.h"
#include "core/index.h"
#include "core/records.h"
#include "couple/burning/tiles.h"

static const double patches_a_share = 1024, most_shares = 1 << 20, most_patches_a_rank = 1e7;

int ids_compare(const void *a, const void *b)
{
  const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

int patches_compare(const void *a, const void *b)
{
  const int order = ids_compare(a, b);
  return order ? order : ids_compare((const int64_t *)a + 1, (const int64_t *)b + 1);
}

const DeckNode *burning_section(const Burning *burning, int64_t id)
{
  return id < 0 ? NULL : deck_find(rigid_body_entry(burning->rigid, id), "burn");
}

static double patch_size_in(const Domain *domain, const DeckNode *section)
{
  const DeckNode *given = deck_find(section, "patch_size");
  return given && !domain->stands_in ? deck_number(given, "") : domain_finest_spacing(domain) / 2;
}

double burning_patch_size(const Burning *burning, const DeckNode *section)
{
  return patch_size_in(burning->domain, section);
}

PetscErrorCode burning_count_patches(const Burning *burning, const Domain *domain, double *held, double *meant)
{
  double counts[2] = {(double)burning->patches.count, 0};
  PetscFunctionBeginUser;
  for (size_t n = 0; n < burning->holdings.count; n++) {
    const Holding *holding = &burning->holdings.items[n];
    const double size = patch_size_in(domain, burning_section(burning, holding->id));
    double area = 0;
    for (const Patch *patch = holding->first; patch < holding->end; patch++) area += patch->area;
    counts[1] += greater(area / pow(size, domain->dimensions - 1),
                         size <= holding->patch_size ? (double)(holding->end - holding->first) : 0);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts, LENGTH(counts), MPI_DOUBLE, MPI_SUM, burning->world->comm));
  *held = counts[0];
  *meant = counts[1];
  PetscFunctionReturn(0);
}

/* The number of shares in which a body's patches are dealt out. It does not depend on the ranks. */
static int32_t spread_of(const Shape *shape, double size)
{
  const double span = shape->reach / size;
  return (int32_t)clamp(ceil(2 * PI * span * (shape->dimensions == 3 ? span : 1) / patches_a_share), 1, most_shares);
}

static int holder_of(const World *world, const Patch *patch)
{
  const uint64_t share = random_key(0, (uint64_t)tile_block(patch->key)) % (uint64_t)patch->spread;
  return (int)(((uint64_t)patch->body + share) % (uint64_t)world->ranks);
}

int burning_holders(const Burning *burning, int64_t id, const Shape *shape, int *ranks)
{
  const DeckNode *section = burning_section(burning, id);
  if (!section) return 0;
  const int32_t spread = spread_of(shape, burning_patch_size(burning, section));
  const int count = PetscMin(spread, burning->world->ranks);
  for (int n = 0; n < count; n++) ranks[n] = (int)((id + n) % burning->world->ranks);
  return count;
}

static int holders_of_image(const void *burning, const BodyImage *body, int *ranks)
{
  return burning_holders(burning, body->id, body->shape, ranks);
}

PetscErrorCode burning_see_bodies(const Burning *burning, const BodyImage **bodies)
{
  size_t count;
  return rigid_share_bodies(burning->rigid, AUDIENCE_FIRE, holders_of_image, burning, bodies, &count);
}

typedef struct {
  const Burning *burning;
  double patches;
  PetscErrorCode code;
} Census;

static PetscErrorCode check_body(Census *census, const DeckNode *section, const Shape *shape)
{
  const double size = burning_patch_size(census->burning, section);
  DeckCheck(shape->kind != SHAPE_PLANE, section, "a plane has no end, so it cannot burn; use a box");
  census->patches += tiles_area(shape) / pow(size, shape->dimensions - 1);
  DeckCheck(census->patches < most_patches_a_rank * census->burning->world->ranks &&
                2 * shape->reach / size < 1 << TILE_AXIS_BITS,
            section, "patches of %g m would number %.3g or more, which is too many; give a larger patch_size", size,
            census->patches);
  return 0;
}

static void count_body(void *self, const BodyImage *body)
{
  Census *census = self;
  const DeckNode *section = burning_section(census->burning, body->id);
  if (section && !census->code) census->code = check_body(census, section, body->shape);
}

typedef struct {
  Burning *burning;
  Patch blank;
  Index places;
} Gathering;

/* Centres and normals are sums at first. */
static void gather_tile(void *self, const Tile *tile)
{
  Gathering *gathering = self;
  Burning *burning = gathering->burning;
  gathering->blank.key = tile->key;
  if (tile->area == 0 || holder_of(burning->world, &gathering->blank) != burning->world->rank) return;
  if (index_find(&gathering->places, tile->key) < 0) {
    index_set(&gathering->places, tile->key, (int32_t)burning->patches.count);
    LIST_PUSH(burning->patches, gathering->blank);
  }
  Patch *patch = &burning->patches.items[index_find(&gathering->places, tile->key)];
  patch->area += tile->area;
  patch->centre = vec_add_scaled(patch->centre, tile->area, tile->centre);
  patch->normal = vec_add_scaled(patch->normal, tile->area, tile->normal);
}

static PetscErrorCode finish_patch(const Burning *burning, const DeckNode *section, Pose pose, Patch *patch)
{
  PetscFunctionBeginUser;
  patch->centre = vec_scale(1 / patch->area, patch->centre);
  patch->normal = vec_unit_or(patch->normal, vec(1, 0, 0));
  if (burning->world->dimensions == 2) patch->centre.z = patch->normal.z = 0;
  const Vec3 at = pose_to_world(pose, patch->centre);
  const Binding place[] = {{"x", at.x, NULL}, {"y", at.y, NULL}, {"z", at.z, NULL}};
  PetscCall(deck_evaluate(section, "fuel", place, LENGTH(place), &patch->fuel));
  patch->fuel *= patch->area;
  if (deck_find(section, "temperature"))
    PetscCall(deck_evaluate(section, "temperature", place, LENGTH(place), &patch->temperature));
  PetscFunctionReturn(0);
}

static Timber timber_of(const DeckNode *section, double gas_ignition)
{
  const double ignition = deck_find(section, "ignition") ? deck_number(section, "ignition") : gas_ignition;
  return (Timber){ignition, deck_number(section, "heating_time"), deck_number(section, "burn_time"),
                  deck_find(section, "pilot") ? deck_number(section, "pilot") : greater(ignition, gas_ignition),
                  deck_number(section, "weakening")};
}

static PetscErrorCode hold_body(Burning *burning, const BodyImage *body, double gas_ignition)
{
  const DeckNode *section = burning_section(burning, body->id);
  const double size = burning_patch_size(burning, section);
  const size_t first = burning->patches.count;
  Gathering gathering = {burning,
                         .blank = {body->id, .temperature = burning->ambient, .spread = spread_of(body->shape, size)}};
  PetscFunctionBeginUser;
  LIST_PUSH(burning->holdings, (Holding){body->id, size, .timber = timber_of(section, gas_ignition)});
  tiles_visit(body->shape, size, gather_tile, &gathering);
  free(gathering.places.slots);
  for (size_t n = first; n < burning->patches.count; n++)
    PetscCall(finish_patch(burning, section, body->pose, &burning->patches.items[n]));
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode make_patches(Burning *burning, double gas_ignition)
{
  Census census = {burning, .code = 0};
  const BodyImage *bodies;
  size_t count;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  rigid_visit_bodies(burning->rigid, count_body, &census);
  PetscCall(error_agree(burning->world->comm, census.code));
  PetscCall(rigid_share_bodies(burning->rigid, AUDIENCE_FIRE, holders_of_image, burning, &bodies, &count));
  for (size_t n = 0; n < count && !code; n++) code = hold_body(burning, &bodies[n], gas_ignition);
  PetscCall(error_agree(burning->world->comm, code));
  Patch *patch = LIST_TRIM(burning->patches), *end = patch + burning->patches.count;
  qsort(patch, burning->patches.count, sizeof *patch, patches_compare);
  for (Holding *holding = burning->holdings.items; holding < burning->holdings.items + count; holding++) {
    for (holding->first = patch; patch < end && patch->body == holding->id;) patch++;
    holding->end = patch;
  }
  PetscFunctionReturn(0);
}

#define PATCH(member) #member, .offset = offsetof(Patch, member)
static const RecordField patch_fields[] = {{PATCH(body), VALUE_INT64, 1},
                                           {PATCH(key), VALUE_INT64, 1},
                                           {PATCH(spread), VALUE_INT32, 1},
                                           {PATCH(temperature), VALUE_FLOAT64, 1},
                                           {PATCH(charred), VALUE_FLOAT64, 1},
                                           {PATCH(exposed), VALUE_UINT8, 1},
                                           {PATCH(is_doused), VALUE_UINT8, 1, .optional = true},
                                           {0}};

static PetscErrorCode save_patches(void *self, View *view)
{
  const Burning *burning = self;
  records_save(view, patch_fields, burning->patches.items, sizeof(Patch), burning->patches.count);
  return 0;
}

static PetscErrorCode resume_patches(Burning *burning, Patch *saved, size_t count)
{
  bool same = count == burning->patches.count;
  if (count) qsort(saved, count, sizeof *saved, patches_compare);
  for (size_t n = 0; n < count && same; n++) same = !patches_compare(&saved[n], &burning->patches.items[n]);
  InputCheck(same, "the burning bodies' patches are not those of the checkpoint; restart with the deck, the meshes and "
                   "the build of pumice that wrote it");
  for (size_t n = 0; n < count; n++) record_copy(patch_fields, &saved[n], &burning->patches.items[n]);
  return 0;
}

static PetscErrorCode restore_patches(void *self, const View *saved)
{
  Burning *burning = self;
  Outbox outbox = {.record_size = sizeof(Patch)};
  Patch *patches = NEW(Patch, saved->point_count);
  size_t count;
  PetscErrorCode code = records_load(saved, patch_fields, patches, sizeof *patches);
  PetscFunctionBeginUser;
  for (size_t n = 0; n < saved->point_count && !code; n++)
    *(Patch *)outbox_add(&outbox, holder_of(burning->world, &patches[n])) = patches[n];
  free(patches);
  PetscCall(code);
  PetscCall(outbox_deliver(burning->world->comm, &outbox, &patches, &count));
  code = resume_patches(burning, patches, count);
  free(patches);
  PetscFunctionReturn(error_agree(burning->world->comm, code));
}

static PetscErrorCode check_section(World *world, const DeckNode *root, const DeckNode *section)
{
  DeckCheck(deck_find(root, "fire"), section, "there is no fire for its fuel to burn in; add fire: {}");
  if (timber_of(section, deck_number(root, "fire.ignition")).ignition <= deck_number(root, "gas.ambient_temperature"))
    deck_warn(world, section, "its ignition is no hotter than gas.ambient_temperature, so it lights by itself");
  return 0;
}

PetscErrorCode burning_create(World *world, const DeckNode *root, const Domain *domain, Rigid *rigid, Burning **created)
{
  const DeckNode *entries = deck_find(root, "bodies");
  bool any = false;
  PetscFunctionBeginUser;
  for (int n = 0; n < deck_count(entries); n++) {
    const DeckNode *section = deck_find(deck_item(entries, n), "burn");
    if (section) PetscCall(check_section(world, root, section));
    any |= section != NULL;
  }
  if (!any) PetscFunctionReturn(0);
  Burning *burning = *created = NEW(Burning, 1);
  *burning = (Burning){world, domain, rigid, .ambient = deck_number(root, "gas.ambient_temperature")};
  PetscCall(make_patches(burning, deck_number(root, "fire.ignition")));
  LIST_PUSH(world->state, (StateView){"burning", VIEW_POINTS, save_patches, restore_patches, burning});
  burning_publish(burning);
  PetscFunctionReturn(0);
}

void burning_destroy(Burning *burning)
{
  if (!burning) return;
  free(burning->holdings.items);
  free(burning->patches.items);
  free(burning);
}
