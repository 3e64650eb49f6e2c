/* Keeps each pair's list of contacts up to date: one for two convex shapes, and else one for each two parts that are
 * near. */
#include "geometry/burial.h"
#include "rigid/encounter.h"
#include "rigid/lines.h"
#include "rigid/near.h"
#include "rigid/path.h"
#include "rigid/roster.h"

#define PINCHED 0.05 /* an overlap, as a share of the pair's size */
#define LIES_ON 0.9  /* the cosine between a contact's normal and gravity */

static int32_t contact_new(Rigid *rigid)
{
  if (rigid->spare_contacts.count) return rigid->spare_contacts.items[--rigid->spare_contacts.count];
  LINES_RESERVE(rigid->contacts, rigid->contacts.count + 1);
  return (int32_t)rigid->contacts.count++;
}

/* Returns the one after it. */
static int32_t contact_drop(Rigid *rigid, int32_t contact)
{
  LIST_PUSH(rigid->spare_contacts, contact);
  return rigid->contacts.items[contact].next;
}

void contacts_close(Rigid *rigid, Pair *pair)
{
  while (pair->contact != NO_CONTACT) pair->contact = contact_drop(rigid, pair->contact);
}

/* Puts a contact after `last`, which is NO_CONTACT if the pair has none. */
static void chain(Rigid *rigid, Pair *pair, int32_t last, int32_t index)
{
  Contact *contact = &rigid->contacts.items[index];
  const bool is_first = last == NO_CONTACT;
  contact->next = NO_CONTACT;
  *(is_first ? &pair->contact : &rigid->contacts.items[last].next) = index;
  pair->point_count = is_first ? contact->count : 0;
  pair->hit = contact->hit || (!is_first && pair->hit);
  pair->separation = lesser(contact->separation, is_first ? INFINITY : pair->separation);
}

void contact_append(Rigid *rigid, Pair *pair, const Contact *contact)
{
  const int32_t index = contact_new(rigid);
  int32_t last = pair->contact;
  rigid->contacts.items[index] = *contact;
  while (last != NO_CONTACT && rigid->contacts.items[last].next != NO_CONTACT) last = rigid->contacts.items[last].next;
  chain(rigid, pair, last, index);
}

static bool comes_before(PartPair one, PartPair other)
{
  return one.a != other.a ? one.a < other.a : one.b < other.b;
}

/* Whether the parts that overlap deeply would push the bodies in opposite directions. */
static bool is_caught(const Rigid *rigid, const Pair *pair, double size)
{
  const Contact *contacts = rigid->contacts.items;
  for (int32_t one = pair->contact; one != NO_CONTACT; one = contacts[one].next) {
    if (contacts[one].separation > -DEEP * size) continue;
    for (int32_t other = pair->contact; other != NO_CONTACT; other = contacts[other].next)
      if (contacts[other].separation < SKIN * size && vec_dot(contacts[one].normal, contacts[other].normal) < 0)
        return true;
  }
  return false;
}

static void replace_by_tangle(Rigid *rigid, Pair *pair, Vec3 normal, double separation)
{
  const Quad centre = quad(vec(0, 0, 0), separation);
  const Contact whole = {1,
                         .tangled = true,
                         .normal = normal,
                         .margin = -INFINITY,
                         .points = {{{centre, centre}}},
                         .separation = separation};
  contacts_close(rigid, pair);
  contact_append(rigid, pair, &whole);
}

void contacts_untangle(Rigid *rigid, Pair *pair, Vec3 normal)
{
  replace_by_tangle(rigid, pair, normal, pair->separation);
}

/* Triangles know nothing of a body that lies behind them. It keeps one way out until no part's centre is inside. */
static void lead_out_of_mesh(Rigid *rigid, Pair *pair, const Body *a, const Body *b, Vec3 way)
{
  const Pose frame = body_pose(b);
  const Burial burial = burial_in_mesh(a->shape, b->shape, pose_relative(frame, body_pose(a)));
  if (burial.depth == 0) return;
  if (vec_is_zero(way))
    way = quat_rotate(frame.rotation,
                      burial_way_out(b->shape, burial.point, quat_unrotate(frame.rotation, rigid->world->gravity)));
  replace_by_tangle(rigid, pair, vec_negate(way), -burial.depth);
}

static double update_pair(Rigid *rigid, Pair *pair, const Body *a, const Body *b, PartPairs *near)
{
  Encounter encounter;
  encounter_begin(a, b, &encounter);
  int32_t old = pair->contact, last = pair->contact = NO_CONTACT;
  double allowed = INFINITY;
  const bool is_simple = shape_is_convex(a->shape) && shape_is_convex(b->shape);
  const bool was_tangled = !is_simple && old != NO_CONTACT && rigid->contacts.items[old].tangled;
  const Vec3 way_out = was_tangled ? vec_negate(rigid->contacts.items[old].normal) : vec(0, 0, 0);
  if (!is_simple) encounter_parts(&encounter, near);
  for (size_t i = 0; i < (is_simple ? 1 : near->count); i++) {
    const PartPair parts = is_simple ? (PartPair){0, 0} : near->items[i];
    while (old != NO_CONTACT && comes_before(rigid->contacts.items[old].parts, parts)) old = contact_drop(rigid, old);
    const bool is_known = old != NO_CONTACT && !comes_before(parts, rigid->contacts.items[old].parts);
    const int32_t index = is_known ? old : contact_new(rigid);
    Contact *contact = &rigid->contacts.items[index];
    if (is_known) {
      old = contact->next;
    } else {
      contact->count = 0;
      contact->parts = parts;
      contact->substep = (float)encounter.cycle;
    }
    contact->tangled = false;
    allowed = lesser(allowed, encounter_update(&encounter, contact));
    if (contact->count) {
      chain(rigid, pair, last, index);
      last = index;
    } else {
      LIST_PUSH(rigid->spare_contacts, index);
    }
  }
  while (old != NO_CONTACT) old = contact_drop(rigid, old);
  if (b->shape->kind == SHAPE_MESH && (was_tangled || rigid->time == 0)) lead_out_of_mesh(rigid, pair, a, b, way_out);
  if (is_simple || b->motion != MOTION_DYNAMIC || pair->contact == NO_CONTACT) return allowed;
  if (was_tangled ? pair->separation < -TOUCHING * encounter.size
                  : rigid->time == 0 && is_caught(rigid, pair, encounter.size))
    contacts_untangle(rigid, pair, vec_unit_or(vec_sub(b->centre, a->centre), vec(0, 0, 1)));
  return allowed;
}

/* The prescribed body that a body which is not free moves with, if any. */
static int64_t anchor_of(const Body *body)
{
  return body_motion(body) == MOTION_STATIC ? NO_BODY : body->glued ? body->glued->cluster.anchor : body->id;
}

static bool move_as_one(const Body *a, const Body *b)
{
  if (!a->glued) return false;
  if (b->glued && a->glued->cluster.id == b->glued->cluster.id) return true;
  return body_motion(a) != MOTION_DYNAMIC && body_motion(b) != MOTION_DYNAMIC &&
         (a->glued->rides || anchor_of(a) == anchor_of(b));
}

ALWAYS_INLINE void prefetch_pair(const Rigid *rigid, const Chunk *chunk, int32_t now)
{
  enum { AHEAD = 5 };
  if (now + AHEAD >= chunk->pairs.count) return;
  const Pair *pair = &rigid->pairs.items[chunk->pairs.items[now + AHEAD]];
  if (now + 3 * AHEAD < chunk->pairs.count)
    prefetch(&rigid->pairs.items[chunk->pairs.items[now + 3 * AHEAD]], sizeof(Pair));
  prefetch(&rigid->bodies.items[pair->edge.b], offsetof(Body, roomy));
  if (pair->contact != NO_CONTACT) prefetch(&rigid->contacts.items[pair->contact], sizeof(Contact));
}

static bool is_intangible(const Rigid *rigid, int64_t id)
{
  return rigid->has_intangibles && id >= 0 && rigid->groups.items[group_of(rigid, id)].intangible;
}

/* A released rider that a moving body presses on, itself or through other riders, would be driven into the floor. It
 * lets what presses it pass instead, for as long as the two stay near; but never what it lies on, unless that is a
 * rider. A body's floors come first among its pairs, and `sunk` remembers the latest body that was deep in one. */
static bool is_pinched(const Rigid *rigid, const Pair *pair, const Body *a, const Body *b, int64_t *sunk)
{
  const Recorded *recorded = rigid->groups.items[a->group].recorded;
  if (pair->contact == NO_CONTACT || !recorded || !recorded->has_riders) return false;
  const Vec3 down = vec_unit_or(rigid->world->gravity, vec(0, 0, 0));
  const bool is_deep = pair->separation < -PINCHED * pair_size(a, b);
  const bool is_floor =
      b->shape->kind == SHAPE_PLANE || body_motion(b) == MOTION_STATIC ||
      (b->motion != MOTION_DYNAMIC && vec_dot(rigid->contacts.items[pair->contact].normal, down) > LIES_ON);
  if (is_floor && is_deep) *sunk = a->id;
  return !is_floor && (is_deep || (*sunk == a->id && pair->separation < 0));
}

double contacts_update(Rigid *rigid, const Chunk *chunk, bool only_missing)
{
  double allowed = INFINITY;
  int64_t sunk = NO_BODY;
  for (int32_t i = 0; i < chunk->pairs.count; i++) {
    Pair *pair = &rigid->pairs.items[chunk->pairs.items[i]];
    Body *a = &rigid->bodies.items[pair->edge.a], scratch;
    const Body *b = &rigid->bodies.items[pair->edge.b];
    prefetch_pair(rigid, chunk, i);
    if (only_missing ? !a->moving || pair->contact != NO_CONTACT : a->asleep && !body_is_driven(b)) continue;
    if (only_missing) b = body_at(rigid, b, a->time, &scratch);
    pair->passes = pair->passes || (rigid->has_recorded && is_pinched(rigid, pair, a, b, &sunk));
    if (!pair->jointed && !pair->passes && !move_as_one(a, b) && !is_intangible(rigid, pair->edge.id_a) &&
        !is_intangible(rigid, pair->edge.id_b) && body_may_meet(b, &a->swept))
      allowed = lesser(allowed, update_pair(rigid, pair, a, b, &rigid->near_parts));
    else
      contacts_close(rigid, pair);
    if (pair->contact != NO_CONTACT && body_is_driven(b)) a->rest = 0;
  }
  return allowed;
}
