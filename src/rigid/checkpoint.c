/* The solver's state. A restart sends each saved body, and each contact of it, to its home rank. The pairs are then
 * listed for the saved bounds, so the run goes on as if it had never stopped. */
#include <string.h>

#include "core/records.h"
#include "rigid/cycle.h"
#include "rigid/outlets.h"
#include "rigid/roster.h"
#include "rigid/shard.h"

#define BODY(member) #member, .offset = offsetof(Body, member)
static const RecordField body_fields[] = {{BODY(id), VALUE_INT64, 1},
                                          {BODY(centre), VALUE_FLOAT64, 3},
                                          {BODY(rotation), VALUE_FLOAT64, 4},
                                          {BODY(velocity), VALUE_FLOAT64, 3},
                                          {BODY(spin), VALUE_FLOAT64, 3},
                                          {BODY(pace), VALUE_FLOAT64, 2},
                                          {BODY(rest), VALUE_FLOAT64, 1},
                                          {BODY(asleep), VALUE_UINT8, 1},
                                          {BODY(roomy), VALUE_FLOAT64, 6},
                                          {BODY(mass), VALUE_FLOAT64, 1},
                                          {BODY(friction), VALUE_FLOAT64, 1},
                                          {BODY(fluid_load), VALUE_FLOAT64, 6, .optional = true},
                                          {0}};

#define PAIR(member) #member, .offset = offsetof(ContactParcel, member)
#define CONTACT(member) #member, .offset = offsetof(ContactParcel, contact.member)
/* Some numbers of each point's quad, from `first` on. */
#define POINT(name, array, quad, first, components)                                                                    \
  "point_" name, .offset = offsetof(ContactParcel, contact.array[0] quad) + (first) * sizeof(float), VALUE_FLOAT64,    \
                 components, MANIFOLD_POINTS, sizeof(((Contact *)0)->array[0]), .single = true
static const RecordField contact_fields[] = {{PAIR(id_a), VALUE_INT64, 1},
                                             {PAIR(id_b), VALUE_INT64, 1},
                                             {CONTACT(parts), VALUE_INT32, 2},
                                             {CONTACT(hit), VALUE_UINT8, 1},
                                             {CONTACT(tangled), VALUE_UINT8, 1, .optional = true},
                                             {CONTACT(smaller), VALUE_UINT8, 1, .optional = true},
                                             {CONTACT(count), VALUE_INT32, 1},
                                             {CONTACT(normal_on_b), VALUE_UINT8, 1},
                                             {CONTACT(normal), VALUE_FLOAT64, 3},
                                             {CONTACT(own_normal), VALUE_FLOAT64, 3, .single = true},
                                             {CONTACT(made_at), VALUE_FLOAT64, 7},
                                             {CONTACT(margin), VALUE_FLOAT64, 1, .single = true},
                                             {CONTACT(substep), VALUE_FLOAT64, 1, .single = true},
                                             {CONTACT(separation), VALUE_FLOAT64, 1, .optional = true},
                                             {POINT("anchor", anchors, , 0, 4), .optional = true},
                                             {POINT("arm_a", points, .arms[0], 0, 3)},
                                             {POINT("arm_b", points, .arms[1], 0, 3)},
                                             {POINT("separation", points, .arms[0], 3, 1)},
                                             {POINT("grip", loads, , 0, 3)},
                                             {POINT("push", loads, , 3, 1)},
                                             {0}};

typedef struct {
  int64_t id;
  Glued glued;
} GluedParcel;

#define GLUED(member) #member, .offset = offsetof(GluedParcel, glued.member)
#define CLUSTER(member) "cluster_" #member, .offset = offsetof(GluedParcel, glued.cluster.member)
static const RecordField glued_fields[] = {{"id", .offset = offsetof(GluedParcel, id), VALUE_INT64, 1},
                                           {CLUSTER(id), VALUE_INT64, 1},
                                           {CLUSTER(size), VALUE_INT64, 1},
                                           {CLUSTER(motion), VALUE_INT32, 1},
                                           {CLUSTER(anchor), VALUE_INT64, 1},
                                           {CLUSTER(unturn), VALUE_FLOAT64, 4},
                                           {CLUSTER(origin), VALUE_FLOAT64, 3},
                                           {CLUSTER(flight), VALUE_FLOAT64, 13},
                                           {CLUSTER(mass), VALUE_FLOAT64, 1},
                                           {CLUSTER(inertia), VALUE_FLOAT64, 9},
                                           {CLUSTER(inverse_inertia), VALUE_FLOAT64, 9},
                                           {GLUED(held), VALUE_UINT8, 1},
                                           {GLUED(release_time), VALUE_FLOAT64, 1},
                                           {GLUED(release_speed), VALUE_FLOAT64, 1},
                                           {GLUED(borne), VALUE_FLOAT64, 6},
                                           {GLUED(applied), VALUE_FLOAT64, 6},
                                           {GLUED(give), VALUE_FLOAT64, 6},
                                           {0}};

#define BOND(member) #member, .offset = offsetof(Bond, member)
static const RecordField bond_fields[] = {
    {"id_a", .offset = offsetof(Bond, edge.id_a), VALUE_INT64, 1},
    {"id_b", .offset = offsetof(Bond, edge.id_b), VALUE_INT64, 1},
    {BOND(group), VALUE_INT32, 1},
    {BOND(area), VALUE_FLOAT64, 1},
    {BOND(strength), VALUE_FLOAT64, 1},
    {BOND(yield), VALUE_FLOAT64, 1},
    {BOND(centroid), VALUE_FLOAT64, 3},
    {BOND(normal), VALUE_FLOAT64, 3},
    {BOND(moments), VALUE_FLOAT64, 9},
    {BOND(length), VALUE_FLOAT64, 1, .optional = true},
    {BOND(outline), VALUE_FLOAT64, 3 * OUTLINE_CORNERS, .optional = true, .single = true},
    {BOND(decay), VALUE_FLOAT64, 3, .optional = true},
    {BOND(usage), VALUE_FLOAT64, 1},
    {BOND(tension), VALUE_FLOAT64, 1},
    {BOND(shear), VALUE_FLOAT64, 1},
    {0}};

static PetscErrorCode save_bodies(void *solver, View *view)
{
  const Rigid *rigid = solver;
  records_save(view, body_fields, rigid->bodies.items, sizeof(Body), rigid->owned);
  return 0;
}

/* The deck's mass and friction hold, not the saved ones. */
static void resume_body(Rigid *rigid, Body *body, const Body *saved)
{
  const double mass = body->mass, friction = body->friction;
  record_copy(body_fields, saved, body);
  rigid->disturbed |= mass != saved->mass || friction != saved->friction;
  body->mass = mass;
  body->friction = friction;
  free(body->glued);
  body->glued = NULL;
}

/* Collective. Loads records whose first field is an id, and delivers each to that id's home rank. `records` is the
 * address of a pointer; the caller frees it. */
static PetscErrorCode bring_home(const Rigid *rigid, const View *saved, const RecordField *fields, size_t size,
                                 void *records, size_t *count)
{
  Outbox outbox = {.record_size = size};
  char *loaded = memory_new(saved->point_count, size);
  const PetscErrorCode code = records_load(saved, fields, loaded, size);
  PetscFunctionBeginUser;
  for (const char *record = loaded; !code && record < loaded + size * saved->point_count; record += size)
    memcpy(outbox_add(&outbox, home_rank(rigid, *(const int64_t *)(record + fields->offset))), record, size);
  free(loaded);
  PetscCall(code);
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, records, count));
  PetscFunctionReturn(0);
}

static PetscErrorCode restore_bodies(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  Body *bodies;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(shard_home(rigid));
  PetscCall(bring_home(rigid, saved, body_fields, sizeof *bodies, &bodies, &count));
  for (size_t i = 0; i < count; i++)
    resume_body(rigid, &rigid->bodies.items[body_find(rigid, bodies[i].id)], &bodies[i]);
  free(bodies);
  PetscFunctionReturn(0);
}

static PetscErrorCode save_glued(void *solver, View *view)
{
  const Rigid *rigid = solver;
  LIST(GluedParcel) parcels = {0};
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++)
    if (body->glued) LIST_PUSH(parcels, (GluedParcel){body->id, *body->glued});
  records_save(view, glued_fields, parcels.items, sizeof(GluedParcel), parcels.count);
  free(parcels.items);
  return 0;
}

static PetscErrorCode restore_glued(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  GluedParcel *parcels;
  size_t count;
  PetscFunctionBeginUser;
  PetscCall(bring_home(rigid, saved, glued_fields, sizeof *parcels, &parcels, &count));
  for (size_t i = 0; i < count; i++) {
    Body *body = &rigid->bodies.items[body_find(rigid, parcels[i].id)];
    body->glued = NEW(Glued, 1);
    *body->glued = parcels[i].glued;
  }
  free(parcels);
  PetscFunctionReturn(0);
}

static PetscErrorCode save_bonds(void *solver, View *view)
{
  const Rigid *rigid = solver;
  records_save(view, bond_fields, rigid->bonds.items, sizeof(Bond), rigid->bonds.count);
  return 0;
}

/* An older checkpoint's bonds were equally long, and their stress peaked at sqrt(3) times its root mean square. */
static void complete_bond(Bond *bond)
{
  const Vec3 u = vec_perpendicular(bond->normal), v = vec_cross(bond->normal, u);
  bond->length = 1;
  for (int i = 0; i < OUTLINE_CORNERS; i++) {
    const double angle = 2 * PI * i / OUTLINE_CORNERS;
    const Vec3 way = vec_add_scaled(vec_scale(cos(angle), u), sin(angle), v), arm = mat_apply(&bond->moments, way);
    const double moment = vec_dot(way, arm);
    outline_set(&bond->outline, i, vec_scale(moment > 0 ? sqrt(3 / (bond->area * moment)) : 0, arm));
  }
}

static PetscErrorCode restore_bonds(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  PetscFunctionBeginUser;
  free(rigid->bonds.items);
  rigid->bonds.items = NULL;
  PetscCall(bring_home(rigid, saved, bond_fields, sizeof(Bond), &rigid->bonds.items, &rigid->bonds.count));
  rigid->bonds.capacity = rigid->bonds.count;
  for (Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++) {
    bond->edge = edge_at_home(rigid, bond->edge.id_a, bond->edge.id_b);
    if (bond->length == 0) complete_bond(bond);
  }
  if (rigid->bonds.count) qsort(rigid->bonds.items, rigid->bonds.count, sizeof(Bond), edges_compare);
  PetscFunctionReturn(0);
}

static PetscErrorCode save_contacts(void *solver, View *view)
{
  const Rigid *rigid = solver;
  LIST(ContactParcel) parcels = {0};
  for (const Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count; pair++)
    for (int32_t contact = pair->contact; contact != NO_CONTACT; contact = rigid->contacts.items[contact].next)
      LIST_PUSH(parcels, (ContactParcel){pair->edge.id_a, pair->edge.id_b, rigid->contacts.items[contact]});
  records_save(view, contact_fields, parcels.items, sizeof(ContactParcel), parcels.count);
  free(parcels.items);
  return 0;
}

/* An older checkpoint has no anchors, so its points serve for one cycle only. */
static void complete_contact(Contact *contact, bool has_anchors)
{
  double least = INFINITY;
  for (ContactPoint *point = contact->points; point < contact->points + contact->count; point++) {
    point->arms[1][3] = point->arms[0][3];
    least = lesser(least, point_separation(point));
  }
  if (has_anchors) return;
  contact->separation = least;
  contact->margin = -INFINITY;
}

static PetscErrorCode restore_contacts(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  Outbox outbox = {.record_size = sizeof(ContactParcel)};
  ContactParcel *parcels = NEW(ContactParcel, saved->point_count);
  const PetscErrorCode code = records_load(saved, contact_fields, parcels, sizeof *parcels);
  PetscFunctionBeginUser;
  for (size_t i = 0; !code && i < saved->point_count; i++) {
    complete_contact(&parcels[i].contact, view_find(saved, "point_anchor")->data != NULL);
    *(ContactParcel *)outbox_add(&outbox, home_rank(rigid, parcels[i].id_a)) = parcels[i];
  }
  free(parcels);
  PetscCall(code);
  PetscCall(contacts_deliver(rigid, &outbox));
  PetscFunctionReturn(0);
}

static PetscErrorCode save_clock(void *solver, View *view)
{
  Rigid *rigid = solver;
  view_add_shared(view, "time", VALUE_FLOAT64, 1, &rigid->time);
  view_add_shared(view, "cycles_since_listing", VALUE_INT32, 1, &rigid->cycles_since_listing);
  view_add_shared(view, "gravity", VALUE_FLOAT64, 3, &rigid->gravity);
  view_add_shared(view, "closed_faces", VALUE_UINT8, WALL_COUNT, rigid->walls_then);
  return 0;
}

/* For a face that the restart has opened or closed. */
static PetscErrorCode check_wall(const Rigid *rigid, int face)
{
  for (const Body *body = rigid->bodies.items; body < rigid->bodies.items + rigid->owned; body++)
    DeckCheck(!rigid->walls.closed[face] || body->motion != MOTION_DYNAMIC || !body_is_beyond(rigid, body, face),
              rigid->groups.items[body->group].node,
              "a body has left the domain through %s, which the restart would close; leave that face open",
              wall_names[face]);
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++)
    DeckCheck(bond->edge.id_b != face - WALL_COUNT, rigid->groups.items[bond->group].glue,
              "it has bonds to the wall %s, which the restart would open; leave that face closed", wall_names[face]);
  return 0;
}

static PetscErrorCode restore_clock(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  (void)saved;
  PetscFunctionBeginUser;
  rigid->disturbed |= !vec_is_zero(vec_sub(rigid->gravity, rigid->world->gravity));
  rigid->gravity = rigid->world->gravity;
  for (int face = 0; face < WALL_COUNT; face++) {
    if (rigid->walls_then[face] == rigid->walls.closed[face]) continue;
    PetscCall(error_agree(rigid->world->comm, check_wall(rigid, face)));
    rigid->walls_then[face] = rigid->walls.closed[face];
    rigid->disturbed = true;
  }
  PetscCall(cycle_resume(rigid));
  PetscFunctionReturn(0);
}

void checkpoint_register(Rigid *rigid)
{
  World *world = rigid->world;
  LIST_PUSH(world->state, (StateView){"bodies", VIEW_POINTS, save_bodies, restore_bodies, rigid});
  LIST_PUSH(world->state, (StateView){"contacts", VIEW_POINTS, save_contacts, restore_contacts, rigid});
  if (rigid->has_glue) LIST_PUSH(world->state, (StateView){"glued", VIEW_POINTS, save_glued, restore_glued, rigid});
  if (rigid->has_bonds) LIST_PUSH(world->state, (StateView){"bonds", VIEW_POINTS, save_bonds, restore_bonds, rigid});
  LIST_PUSH(world->state, (StateView){"rigid", VIEW_POINTS, save_clock, restore_clock, rigid});
}
