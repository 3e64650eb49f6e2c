/* A body that starts inside a cluster would be pushed from all sides by its pieces, and stay caught. Instead the two
 * carriers get one way out. All their overlaps push along it, and no piece bars it, until none overlaps. The contacts
 * are the only memory of this, so it survives restarts and breaking. */
#include "rigid/cycle.h"
#include "rigid/glue/glue.h"
#include "rigid/near.h"
#include "rigid/stress/network.h"

#define BURIED 0.5     /* of pair_size: a deeper overlap says little about the way out */
#define ONE_WAY 0.5    /* normals that differ by less agree */
#define DOWNWARD 0.7   /* a cosine; that way is likely to end at the ground */
#define BARRING (-0.1) /* a cosine */

/* Of two carriers, the lighter first. Everything is a least or greatest value, so the order of merging is free. */
typedef struct {
  int64_t ids[2];
  Bounds extents[2]; /* of the bodies that overlap */
  Bounds normals;    /* from the second to the first */
  bool buried;
} Tangle;

typedef LIST(Tangle) Tangles;

static int by_carriers(const void *a, const void *b)
{
  const int order = compare_ids(a, b);
  return order ? order : compare_ids(&((const Tangle *)a)->ids[1], &((const Tangle *)b)->ids[1]);
}

static bool has_inside(const Body *body)
{
  return body->shape->kind != SHAPE_PLANE && (body->motion == MOTION_DYNAMIC || shape_is_convex(body->shape));
}

/* Gives the pair's bodies in a tangle's order, and the sign that turns its normals into the tangle's; 0 if it can be in
 * none. */
static int order_pair(const Rigid *rigid, const Pair *pair, const Body *ends[2])
{
  const Body *a = &rigid->bodies.items[pair->edge.a], *b = &rigid->bodies.items[pair->edge.b];
  if (pair->contact == NO_CONTACT || !(a->glued || b->glued) || !has_inside(b)) return 0;
  const double mass_a = body_carried_mass(a), mass_b = body_carried_mass(b);
  if (isinf(mass_a) && isinf(mass_b)) return 0;
  const bool a_first = mass_a != mass_b ? mass_a < mass_b : body_carrier(a).id < body_carrier(b).id;
  ends[0] = a_first ? a : b;
  ends[1] = a_first ? b : a;
  return a_first ? -1 : 1;
}

static void merge_tangles(Tangles *tangles)
{
  size_t kept = 0;
  if (tangles->count) qsort(tangles->items, tangles->count, sizeof(Tangle), by_carriers);
  for (const Tangle *next = tangles->items; next < tangles->items + tangles->count; next++) {
    if (!kept || by_carriers(&tangles->items[kept - 1], next)) tangles->items[kept++] = *next;
    Tangle *last = &tangles->items[kept - 1];
    for (int end = 0; end < 2; end++) last->extents[end] = bounds_join(last->extents[end], next->extents[end]);
    last->normals = bounds_join(last->normals, next->normals);
    last->buried |= next->buried;
  }
  tangles->count = kept;
}

/* Collective. Every rank gets them all. At time 0 they come of deep overlaps, and later of the last cycle's tangles. */
static PetscErrorCode list_tangles(const Rigid *rigid, Tangles *all)
{
  Tangles own = {0};
  PetscFunctionBeginUser;
  for (const Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count; pair++) {
    const Body *ends[2];
    const int sign = order_pair(rigid, pair, ends);
    if (!sign) continue;
    const Contact *contact = &rigid->contacts.items[pair->contact];
    const double depth =
        -pair->separation / pair_size(&rigid->bodies.items[pair->edge.a], &rigid->bodies.items[pair->edge.b]);
    if (rigid->time == 0 ? depth < DEEP : !contact->tangled) continue;
    const Vec3 normal = vec_scale(sign, contact->normal);
    Tangle tangle = {.normals = {normal, normal}, .buried = rigid->time == 0 && (depth > BURIED || !pair->point_count)};
    for (int end = 0; end < 2; end++) {
      tangle.ids[end] = body_carrier(ends[end]).id;
      tangle.extents[end] = shape_bounds(ends[end]->shape, body_pose(ends[end]));
    }
    LIST_PUSH(own, tangle);
  }
  merge_tangles(&own);
  PetscCall(gather_everywhere(rigid->world->comm, own.items, own.count, sizeof(Tangle), &all->items, &all->count));
  merge_tangles(all);
  free(own.items);
  PetscFunctionReturn(0);
}

/* For the first carrier: along the normals if they agree, or else the shortest way along an axis. */
static Vec3 way_out(const Tangle *tangle, Vec3 gravity)
{
  const Bounds normals = tangle->normals, *extents = tangle->extents;
  Vec3 way = vec_unit_or(vec_add(normals.lower, normals.upper), vec(0, 0, 1));
  if (!tangle->buried && vec_length(vec_sub(normals.upper, normals.lower)) < ONE_WAY) return way;
  double shortest = INFINITY;
  for (int face = 0; face < 6; face++) {
    const int axis = face / 2;
    Vec3 along = {0};
    along.at[axis] = face % 2 ? -1 : 1;
    const double length = extents[!(face % 2)].upper.at[axis] - extents[face % 2].lower.at[axis];
    if (length >= shortest || vec_dot(along, gravity) > DOWNWARD * vec_length(gravity)) continue;
    shortest = length;
    way = along;
  }
  return way;
}

static void open_ways(Rigid *rigid, const Tangles *tangles)
{
  for (Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count && tangles->count; pair++) {
    const Body *ends[2];
    const int sign = order_pair(rigid, pair, ends);
    if (!sign) continue;
    const Tangle key = {.ids = {body_carrier(ends[0]).id, body_carrier(ends[1]).id}};
    const Tangle *tangle = bsearch(&key, tangles->items, tangles->count, sizeof key, by_carriers);
    if (!tangle) continue;
    const Vec3 normal = vec_scale(sign, way_out(tangle, rigid->world->gravity));
    const double size = pair_size(&rigid->bodies.items[pair->edge.a], &rigid->bodies.items[pair->edge.b]);
    if (pair->separation < -TOUCHING * size)
      contacts_untangle(rigid, pair, normal);
    else if (vec_dot(rigid->contacts.items[pair->contact].normal, normal) < BARRING)
      contacts_close(rigid, pair);
  }
}

PetscErrorCode tangles_update_pace(Rigid *rigid)
{
  Tangles tangles = {0};
  PetscFunctionBeginUser;
  if (rigid->time > 0 && !rigid->is_untangled) PetscCall(list_tangles(rigid, &tangles));
  PetscCall(pace_update(rigid));
  if (rigid->time == 0) PetscCall(list_tangles(rigid, &tangles));
  open_ways(rigid, &tangles);
  rigid->is_untangled = !tangles.count;
  free(tangles.items);
  PetscFunctionReturn(0);
}
