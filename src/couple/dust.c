#include "couple/dust.h"

#include "couple/trails.h"
#include "debris/blows.h"
#include "geometry/placing.h"

/* In the order of the key's choices. */
typedef enum { FROM_DEBRIS, FROM_CRACKS, FROM_IMPACTS } Origin;

typedef struct {
  const DeckNode *section, *bodies; /* the second may be NULL */
  int number;                       /* among the sources */
  Origin origin;
  double thickness, oldest, slowest;
  double start, stop;
  Trails trails;
  int64_t solids_version; /* for which its source has been covered in this step, or -1 */
} Emitter;

struct Dust {
  const Gas *gas;
  Sources *sources;
  const Scenery *scenery;
  Debris *debris;
  LIST(Emitter) emitters;
  Spots spots;
  double slowest_blow;
  Scene before, scene, walls; /* as the step began; through it; and the part of that which stands still */
  double blow_margin;
  double raised; /* the integral over time of all the sources' volume within the grid */
};

static SpotKind kind_of(const Emitter *emitter)
{
  return emitter->origin == FROM_CRACKS ? SPOT_OF_CRACK : SPOT_OF_IMPACT;
}

static PetscErrorCode check_emitter(const Dust *dust, const Emitter *emitter)
{
  const DeckNode *root = deck_parent(dust->gas->section), *from = deck_find(emitter->section, "from");
  PetscFunctionBeginUser;
  DeckCheck(dust->gas->world->dimensions == 3, from, "dust needs 3D; give the source a shape instead");
  DeckCheck(emitter->origin != FROM_DEBRIS || dust->debris, from, "there is no debris; add debris: {from: [BODY]}");
  DeckCheck(emitter->origin != FROM_CRACKS || deck_find(root, "debris.from"), from,
            "no bodies have cracks; name them with debris: {from: [BODY]}, and give per_area: 0 for no particles");
  DeckCheck(emitter->origin != FROM_IMPACTS || dust->scenery->rigid, from, "there are no bodies to meet; add some");
  if (emitter->origin != FROM_DEBRIS)
    PetscCall(deck_check_variables(deck_find(emitter->section, "strength"), "age speed"));
  PetscFunctionReturn(emitter->bodies ? list_check_bodies(emitter->bodies) : 0);
}

static PetscErrorCode add_emitter(Dust *dust, const DeckNode *section, int number)
{
  Emitter emitter = {section,
                     deck_find(section, "bodies"),
                     number,
                     (Origin)deck_choice(section, "from"),
                     deck_number(section, "thickness"),
                     deck_number(section, "younger_than"),
                     deck_number(section, "faster_than"),
                     .trails = {dust->gas->solids, .walls = &dust->walls}};
  double *life = &dust->spots.life[kind_of(&emitter)];
  PetscFunctionBeginUser;
  PetscCall(during_read(section, &emitter.start, &emitter.stop));
  PetscCall(check_emitter(dust, &emitter));
  LIST_PUSH(dust->emitters, emitter);
  if (emitter.origin != FROM_DEBRIS) *life = greater(*life, emitter.oldest);
  if (emitter.origin == FROM_CRACKS) dust->debris->spots = &dust->spots;
  if (emitter.origin == FROM_IMPACTS) dust->slowest_blow = lesser(dust->slowest_blow, emitter.slowest);
  PetscFunctionReturn(0);
}

static bool has_spots(const Dust *dust)
{
  return dust->spots.life[SPOT_OF_CRACK] > 0 || dust->spots.life[SPOT_OF_IMPACT] > 0;
}

static PetscErrorCode fill_state(void *self, View *view)
{
  view_add_shared(view, "raised", VALUE_FLOAT64, 1, &((Dust *)self)->raised);
  return 0;
}

static PetscErrorCode measure(void *self, const Step *step, Columns *columns)
{
  (void)step;
  LIST_PUSH(*columns, (Column){"dust_raised", ((const Dust *)self)->raised});
  return 0;
}

PetscErrorCode dust_create(const Gas *gas, Sources *sources, const Scenery *scenery, Debris *debris, Dust **created)
{
  const DeckNode *section = deck_find(deck_parent(gas->section), "sources");
  const Spots spots = {.spacing = domain_finest_spacing(&gas->grid->domain) / 2};
  PetscFunctionBeginUser;
  for (int n = 0; n < deck_count(section); n++) {
    if (!deck_find(deck_item(section, n), "from")) continue;
    if (!*created) *(*created = NEW(Dust, 1)) = (Dust){gas, sources, scenery, debris, .spots = spots, INFINITY};
    PetscCall(add_emitter(*created, deck_item(section, n), n));
  }
  if (!*created) PetscFunctionReturn(0);
  LIST_PUSH(gas->world->state, (StateView){"dust", VIEW_POINTS, fill_state, NULL, *created});
  LIST_PUSH(gas->world->gauges, (Gauge){measure, *created});
  if (has_spots(*created)) spots_keep_state(&(*created)->spots, gas->world);
  PetscFunctionReturn(0);
}

void dust_destroy(Dust *dust)
{
  if (!dust) return;
  for (size_t n = 0; n < dust->emitters.count; n++) trails_clear(&dust->emitters.items[n].trails);
  scene_clear(&dust->before);
  scene_clear(&dust->scene);
  scene_clear(&dust->walls);
  free(dust->spots.list.items);
  free(dust->emitters.items);
  free(dust);
}

static Regions regions_of(const Dust *dust)
{
  return (Regions){dust->gas->world, .grid = dust->gas->grid};
}

static PetscErrorCode show_bodies(const Dust *dust, bool swept, Scene *scene)
{
  const Regions regions = regions_of(dust);
  const double margin = 2 * vec_length(dust->gas->grid->domain.spacing) + dust->blow_margin +
                        (dust->debris ? dust->debris->cracks.margin : 0);
  return scenery_show(dust->scenery, (Viewing){AUDIENCE_DUST, &regions, margin, swept}, scene);
}

/* The greatest speed of a point of a body, and the greatest reach of one that moves. */
static void note_motion(void *self, const BodyImage *body)
{
  double *most = self;
  const double reach = body->is_static || body->shape->kind == SHAPE_PLANE ? 0 : body->shape->reach;
  most[0] = greater(most[0], vec_length(body->velocity) + reach * vec_length(body->spin));
  most[1] = greater(most[1], reach);
}

/* A blow's point is a mean, so it may lie off a concave body. It does lie in the bounds of one, and near
 * the other's. */
PetscErrorCode dust_watch(void *self, const Step *step)
{
  Dust *dust = self;
  double most[2] = {0, 0};
  PetscFunctionBeginUser;
  if (dust->spots.life[SPOT_OF_IMPACT] == 0) PetscFunctionReturn(0);
  rigid_visit_bodies(dust->scenery->rigid, note_motion, most);
  PetscCall(grid_reduce(dust->gas->grid, MPI_MAX, LENGTH(most), most));
  dust->blow_margin = 2 * step->dt * most[0] + 2 * BLOW_TOUCHING * most[1];
  PetscFunctionReturn(show_bodies(dust, false, &dust->before));
}

/* It may bounce in any direction. The grid's margin allows for what it gains in speed. */
static void claim_round(const Dust *dust, Vec3 point, double way, Range *cells)
{
  *cells =
      range_join(*cells, domain_lattice_within(&dust->gas->grid->domain, bounds_grow((Bounds){point, point}, way)));
}

static void claim_for_chips(const Dust *dust, const Emitter *emitter, double start, double end, Range *cells)
{
  const Chips *chips = &dust->debris->chips;
  for (const Chip *chip = chips->items; chip < chips->items + chips->count; chip++)
    if (start < chip->born + emitter->oldest && (chip->rest == 0 || emitter->slowest == 0))
      claim_round(dust, chip->position, (end - start) * vec_length(chip->velocity), cells);
  const Still *coming = dust->debris->replay ? &dust->debris->replay->after : NULL;
  for (size_t n = 0; coming && n < coming->chips.count; n++) {
    const Chip *chip = &coming->chips.items[n];
    if (chip->born > start && chip->born < end)
      claim_round(dust, vec_add_scaled(chip->position, chip->born - coming->time, chip->velocity),
                  (end - chip->born) * vec_length(chip->velocity), cells);
  }
}

static bool is_among(const Dust *dust, const DeckNode *bodies, int64_t id)
{
  return id >= 0 && list_names(bodies, deck_name(rigid_body_entry(dust->scenery->rigid, id)));
}

static bool takes_spot(const Dust *dust, const Emitter *emitter, const Spot *spot)
{
  return spot->kind == (int32_t)kind_of(emitter) && spot->speed >= emitter->slowest &&
         (!emitter->bodies || is_among(dust, emitter->bodies, spot->ids[0]) ||
          is_among(dust, emitter->bodies, spot->ids[1]));
}

/* Only a cache bears anything in the middle of a step. All else that is born in one raises no dust until the next. */
void dust_claim(const Dust *dust, double start, double end, Range *cells)
{
  const Spot *spots = dust->spots.list.items;
  for (const Emitter *emitter = dust->emitters.items; emitter < dust->emitters.items + dust->emitters.count;
       emitter++) {
    if (end <= emitter->start || start >= emitter->stop) continue;
    if (emitter->origin == FROM_DEBRIS) claim_for_chips(dust, emitter, start, end, cells);
    for (size_t n = 0; n < dust->spots.list.count && emitter->origin != FROM_DEBRIS; n++)
      if (start < spots[n].born + emitter->oldest && takes_spot(dust, emitter, &spots[n]))
        claim_round(dust, spots[n].position, (end - start) * vec_length(spots[n].velocity), cells);
  }
}

enum { BATCH = 256 };

/* Trails that wait for their strength. */
typedef struct {
  Emitter *emitter;
  const Step *step;
  double start, end; /* of the part of that in which the source is on */
  int count;
  Trail trails[BATCH];
  double age[BATCH], speed[BATCH], radius[BATCH], strength[BATCH];
} Batch;

/* A chip or a spot, through one step. */
typedef struct {
  Vec3 earlier, position;
  double born, death, area, speed, radius;
} Passage;

static PetscErrorCode batch_lay(Batch *batch)
{
  const Binding bindings[] = {{"age", 0, batch->age}, {"speed", 0, batch->speed}, {"radius", 0, batch->radius}};
  PetscFunctionBeginUser;
  PetscCall(deck_evaluate_many(deck_find(batch->emitter->section, "strength"), bindings, LENGTH(bindings),
                               (size_t)batch->count, batch->strength));
  for (int n = 0; n < batch->count; n++) {
    batch->trails[n].volume *= batch->strength[n];
    if (batch->trails[n].volume > 0) trails_add(&batch->emitter->trails, &batch->trails[n]);
  }
  batch->count = 0;
  PetscFunctionReturn(0);
}

/* Takes the part of the step in which it is alive and young enough. */
static PetscErrorCode batch_add(Batch *batch, Passage passage)
{
  const Emitter *emitter = batch->emitter;
  const Step *step = batch->step;
  const double from = greater(batch->start, passage.born);
  const double to = lesser(lesser(batch->end, passage.death), passage.born + emitter->oldest);
  if (to - from <= 1e-9 * step->dt || passage.speed < emitter->slowest) return 0;
  const Vec3 velocity = vec_scale(1 / step->dt, vec_sub(passage.position, passage.earlier));
  const int n = batch->count++;
  batch->trails[n] = (Trail){vec_add_scaled(passage.earlier, from - step->start, velocity),
                             vec_add_scaled(passage.earlier, to - step->start, velocity), velocity,
                             passage.area * emitter->thickness * (to - from) / (batch->end - batch->start)};
  batch->age[n] = (from + to) / 2 - passage.born;
  batch->speed[n] = passage.speed;
  batch->radius[n] = passage.radius;
  return batch->count == BATCH ? batch_lay(batch) : 0;
}

static PetscErrorCode lay_chips(const Chips *chips, Batch *batch)
{
  PetscFunctionBeginUser;
  for (const Chip *chip = chips->items; chip < chips->items + chips->count; chip++)
    PetscCall(batch_add(batch,
                        (Passage){chip->earlier, chip->position, chip->born, chip->death, chip->area,
                                  vec_length(vec_sub(chip->position, chip->earlier)) / batch->step->dt, chip->radius}));
  PetscFunctionReturn(batch_lay(batch));
}

static PetscErrorCode lay_spots(const Dust *dust, Batch *batch)
{
  PetscFunctionBeginUser;
  for (const Spot *spot = dust->spots.list.items; spot < dust->spots.list.items + dust->spots.list.count; spot++)
    if (takes_spot(dust, batch->emitter, spot))
      PetscCall(
          batch_add(batch, (Passage){spot->earlier, spot->position, spot->born, INFINITY, spot->area, spot->speed, 0}));
  PetscFunctionReturn(batch_lay(batch));
}

static PetscErrorCode lay_trails(Dust *dust, Emitter *emitter, const Step *step)
{
  Batch batch = {emitter, step, greater(step->start, emitter->start), .end = lesser(step->end, emitter->stop)};
  PetscFunctionBeginUser;
  const PetscErrorCode code =
      error_agree(dust->gas->world->comm,
                  emitter->origin == FROM_DEBRIS ? lay_chips(&dust->debris->chips, &batch) : lay_spots(dust, &batch));
  PetscCall(code == ERROR_INPUT ? error_rephrase(ERROR_RUN, "%s", "") : code);
  emitter->solids_version = -1;
  PetscCall(trails_finish(&emitter->trails));
  dust->raised += emitter->trails.volume * greater(batch.end - batch.start, 0);
  if (emitter->trails.missed)
    deck_warn(dust->gas->world, emitter->section,
              "some of its dust was raised beyond the grid that follows the smoke, and is lost; widen "
              "domain.follow.margin, or take shorter steps");
  PetscFunctionReturn(0);
}

static void choose_walls(Dust *dust)
{
  const Scene *scene = &dust->scene;
  dust->walls.colliders.count = 0;
  for (const Collider *body = scene->colliders.items; body < scene->colliders.items + scene->colliders.count; body++)
    if (body->entry && !body->moved) LIST_PUSH(dust->walls.colliders, *body);
  scene_index(&dust->walls);
}

PetscErrorCode dust_gather(void *self, const Step *step)
{
  Dust *dust = self;
  const Regions regions = regions_of(dust);
  PetscFunctionBeginUser;
  PetscCall(show_bodies(dust, true, &dust->scene));
  choose_walls(dust);
  if (has_spots(dust)) PetscCall(REGIONS_MIGRATE(&regions, dust->spots.list));
  spots_follow(&dust->spots, &dust->scene, step->end);
  if (dust->spots.life[SPOT_OF_IMPACT] > 0)
    blows_find(&(BlowSearch){&dust->before, &dust->scene, &regions, step, dust->slowest_blow}, &dust->spots);
  for (size_t n = 0; n < dust->emitters.count; n++) PetscCall(lay_trails(dust, &dust->emitters.items[n], step));
  spots_retire(&dust->spots, step->end);
  PetscFunctionReturn(0);
}

PetscErrorCode dust_cover(void *self, const Step *step)
{
  const Dust *dust = self;
  (void)step;
  PetscFunctionBeginUser;
  for (Emitter *emitter = dust->emitters.items; emitter < dust->emitters.items + dust->emitters.count; emitter++) {
    if (emitter->solids_version == dust->gas->solids->version) continue;
    emitter->solids_version = dust->gas->solids->version;
    PetscCall(trails_cover(&emitter->trails, sources_renew_coverage(dust->sources, emitter->number)));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode dust_forget(void *self, const Step *step)
{
  const Dust *dust = self;
  (void)step;
  for (Emitter *emitter = dust->emitters.items; emitter < dust->emitters.items + dust->emitters.count; emitter++) {
    trails_clear(&emitter->trails);
    sources_renew_coverage(dust->sources, emitter->number);
  }
  return 0;
}
