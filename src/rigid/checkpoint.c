/* The solver's state. A restart sends each saved body, and each contact of it, to its home rank. The pairs are then
 * listed for the saved bounds, so the run goes on as if it had never stopped. */
#include "rigid/records.h"
#include "rigid/state.h"

#define BODY(member) #member, .offset = offsetof(Body, member)
static const RecordField body_fields[] = {
    {BODY(id), VALUE_INT64, 1},         {BODY(centre), VALUE_FLOAT64, 3},   {BODY(rotation), VALUE_FLOAT64, 4},
    {BODY(velocity), VALUE_FLOAT64, 3}, {BODY(spin), VALUE_FLOAT64, 3},     {BODY(pace), VALUE_FLOAT64, 2},
    {BODY(rest), VALUE_FLOAT64, 1},     {BODY(asleep), VALUE_UINT8, 1},     {BODY(roomy), VALUE_FLOAT64, 6},
    {BODY(mass), VALUE_FLOAT64, 1},     {BODY(friction), VALUE_FLOAT64, 1}, {0}};

#define PAIR(member) #member, .offset = offsetof(ContactParcel, member)
#define CONTACT(member) #member, .offset = offsetof(ContactParcel, contact.member)
#define POINT(member, components)                                                                                      \
  "point_" #member, offsetof(ContactParcel, contact.points[0].member), VALUE_FLOAT64, components, MANIFOLD_POINTS,     \
      sizeof(ContactPoint)
static const RecordField contact_fields[] = {{PAIR(id_a), VALUE_INT64, 1},
                                             {PAIR(id_b), VALUE_INT64, 1},
                                             {CONTACT(parts), VALUE_INT32, 2},
                                             {CONTACT(hit), VALUE_UINT8, 1},
                                             {CONTACT(count), VALUE_INT32, 1},
                                             {CONTACT(normal_on_b), VALUE_UINT8, 1},
                                             {CONTACT(normal), VALUE_FLOAT64, 3},
                                             {CONTACT(own_normal), VALUE_FLOAT64, 3},
                                             {CONTACT(made_at), VALUE_FLOAT64, 7},
                                             {CONTACT(margin), VALUE_FLOAT64, 1},
                                             {CONTACT(substep), VALUE_FLOAT64, 1},
                                             {POINT(on_a, 3)},
                                             {POINT(on_b, 3)},
                                             {POINT(arm_a, 3)},
                                             {POINT(arm_b, 3)},
                                             {POINT(separation, 1)},
                                             {POINT(push, 1)},
                                             {POINT(grip, 3)},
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
}

static PetscErrorCode restore_bodies(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  Outbox outbox = {.record_size = sizeof(Body)};
  Body *bodies = NEW(Body, saved->point_count);
  size_t count;
  PetscFunctionBeginUser;
  const PetscErrorCode code = records_load(saved, body_fields, bodies, sizeof *bodies);
  for (size_t i = 0; !code && i < saved->point_count; i++)
    *(Body *)outbox_add(&outbox, home_rank(rigid, bodies[i].id)) = bodies[i];
  free(bodies);
  PetscCall(code);
  PetscCall(shard_home(rigid));
  PetscCall(outbox_deliver(rigid->world->comm, &outbox, &bodies, &count));
  for (size_t i = 0; i < count; i++)
    resume_body(rigid, &rigid->bodies.items[bodies[i].id - rigid->bodies.items[0].id], &bodies[i]);
  free(bodies);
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

static PetscErrorCode restore_contacts(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  Outbox outbox = {.record_size = sizeof(ContactParcel)};
  ContactParcel *parcels = NEW(ContactParcel, saved->point_count);
  PetscFunctionBeginUser;
  const PetscErrorCode code = records_load(saved, contact_fields, parcels, sizeof *parcels);
  for (size_t i = 0; !code && i < saved->point_count; i++) {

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
  return 0;
}

static PetscErrorCode restore_clock(void *solver, const View *saved)
{
  Rigid *rigid = solver;
  (void)saved;
  rigid->disturbed |= !vec_is_zero(vec_sub(rigid->gravity, rigid->world->gravity));
  rigid->gravity = rigid->world->gravity;
  return cycle_resume(rigid);
}

void checkpoint_register(Rigid *rigid)
{
  World *world = rigid->world;
  LIST_PUSH(world->state, (StateView){"bodies", VIEW_POINTS, save_bodies, restore_bodies, rigid});
  LIST_PUSH(world->state, (StateView){"contacts", VIEW_POINTS, save_contacts, restore_contacts, rigid});
  LIST_PUSH(world->state, (StateView){"rigid", VIEW_POINTS, save_clock, restore_clock, rigid});
}
