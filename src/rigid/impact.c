/* Bounces, one contact after another until none is left, so that a blow runs down a row of balls as in Newton's cradle.
 * Each follows Poisson's rule: the impulse that stops the approach, then that times the restitution. Unlike Newton's
 * rule on speeds it cannot create energy at a contact of several points. The same sweeps, without restitution, keep a
 * bullet from pressing a lighter body through a plate, which takes more passes than the kernel makes. */
#include "rigid/batch.h"

#define LEAST_BOUNCE 0.08 /* of sqrt(g size); slower contacts come to rest */

#define TOGETHER 1e-3 /* of the size: a gap that counts as none */

/* In a crowd, an approach without restitution by less than this share of the size in a sub-step is left to
 * the kernel. */
#define LEAST_STOP 0.01

#define LEAST_LANDING 1e-4 /* likewise, for bodies that meet on several parts */

#define LEAST_RESPONSE 1e-9 /* of jointed bodies, as a share of their own; rounding could make it 0 */

/* How well one impact is solved. */
typedef struct {
  int iterations;
  double tolerance;
} Care;

/* The first sweeps carry the blow. Later ones are its echoes, which in a heap are many, and are left to the kernel once
 * there have been a few for each contact. A crowd of contacts gets less care than a few. */
enum { MOST_SWEEPS = 64, CAREFUL_SWEEPS = 2, CROWD = 32, EXACT_BOUNCES = 16 };
enum { BOUNCES_A_CONTACT = 3, SPARE_BOUNCES = 256 };

typedef struct {
  const Link *link;
  Vec3 arm_a, arm_b, grip;
  double push, least_push;
  double closing; /* the speed that it may keep */
  double normal_mass, tangent_mass;
} ImpactPoint;

/* The contacts between two movers bounce together, so that a body which lands flat on several parts gets no spin. */
enum { MOST_LINKS = 16 };

typedef struct {
  Mover *a, *b;
  Lot *jointed;             /* NULL unless joints take a part in it */
  Mechanism *mechanisms[2]; /* which then move with a and b, or NULL */
  double delay;             /* until the first point strikes */
  int count;
  ImpactPoint points[MOST_LINKS * MANIFOLD_POINTS];
} Impact;

static inline Vec3 velocity_at(const Impact *impact, const ImpactPoint *point)
{
  const Mover *a = impact->a, *b = impact->b;
  return vec_sub(vec_add(b->velocity, vec_cross(b->spin, point->arm_b)),
                 vec_add(a->velocity, vec_cross(a->spin, point->arm_a)));
}

/* The speed along a unit direction that a unit impulse along it gives the two movers alone. */
static inline double own_response(const Impact *impact, const ImpactPoint *point, Vec3 direction)
{
  const Vec3 lever_a = vec_cross(point->arm_a, direction), lever_b = vec_cross(point->arm_b, direction);
  return impact->a->inverse_mass + impact->b->inverse_mass +
         vec_dot(lever_a, mat_apply(&impact->a->inverse_inertia, lever_a)) +
         vec_dot(lever_b, mat_apply(&impact->b->inverse_inertia, lever_b));
}

static inline void strike(Mover *mover, Vec3 arm, Vec3 impulse)
{
  mover->velocity = vec_add_scaled(mover->velocity, mover->inverse_mass, impulse);
  mover->spin = vec_add(mover->spin, mat_apply(&mover->inverse_inertia, vec_cross(arm, impulse)));
}

static inline void strike_end(const Impact *impact, int end, Vec3 arm, Vec3 impulse)
{
  Mover *mover = end ? impact->b : impact->a;
  if (impact->jointed && impact->mechanisms[end])
    ties_strike(impact->jointed, impact->mechanisms[end], mover, (Stride){impulse, vec_cross(arm, impulse)});
  else
    strike(mover, arm, impulse);
}

static void apply_impulse(const Impact *impact, const ImpactPoint *point, Vec3 impulse)
{
  strike_end(impact, 0, point->arm_a, vec_negate(impulse));
  strike_end(impact, 1, point->arm_b, impulse);
}

/* With joints it is found by trial. */
static inline double response(const Impact *impact, const ImpactPoint *point, Vec3 direction)
{
  const double own = own_response(impact, point, direction);
  if (!impact->jointed) return own;
  const Vec3 before = velocity_at(impact, point);
  apply_impulse(impact, point, vec_scale(1 / own, direction));
  const double share = vec_dot(vec_sub(velocity_at(impact, point), before), direction);
  apply_impulse(impact, point, vec_scale(-1 / own, direction));
  return own * greater(share, LEAST_RESPONSE);
}

/* Returns the size of the change of impulse. */
static double solve_point(const Impact *impact, ImpactPoint *point)
{
  const Vec3 normal = point->link->contact->normal;
  const double speed = vec_dot(velocity_at(impact, point), normal) + point->closing;
  const double push = greater(point->push - speed * point->normal_mass, point->least_push), pushed = push - point->push;
  if (push == 0 && pushed == 0) return 0;
  apply_impulse(impact, point, vec_scale(pushed, normal));
  point->push = push;

  const Vec3 velocity = velocity_at(impact, point), slip = vec_add_scaled(velocity, -vec_dot(velocity, normal), normal);
  Vec3 grip = vec_add_scaled(point->grip, -point->tangent_mass, slip);
  const double size = vec_length(grip), most = point->link->friction * push;
  if (size > most) grip = vec_scale(most / size, grip);
  const Vec3 gripped = vec_sub(grip, point->grip);
  apply_impulse(impact, point, gripped);
  point->grip = grip;
  return fabs(pushed) + vec_length(gripped);
}

/* Compression, then expansion, in which each point gives at least its share back and none may close again. */
static void bounce(Impact *impact, Care care)
{
  ImpactPoint *const end = impact->points + impact->count;
  int phases = 1;
  for (ImpactPoint *point = impact->points; point < end; point++) {
    const Vec3 normal = point->link->contact->normal, across = vec_perpendicular(normal);
    point->normal_mass = 1 / response(impact, point, normal);
    point->tangent_mass =
        1 / greater(response(impact, point, across), response(impact, point, vec_cross(normal, across)));
    if (point->link->restitution > 0) phases = 2;
  }
  while (phases--) {
    for (int iteration = 0; iteration < care.iterations; iteration++) {
      double change = 0, total = 0;
      for (ImpactPoint *point = impact->points; point < end; point++) {
        change += solve_point(impact, point);
        total += point->push;
      }
      if (change <= care.tolerance * total) break;
    }
    for (ImpactPoint *point = impact->points; point < end; point++)
      point->least_push = (1 + point->link->restitution) * point->push;
  }
}

/* Bounces with all that is jointed to the two bodies, and again for as long as something there gives way. */
static void bounce_with_joints(const Striking *striking, Impact *impact, Care care)
{
  Mechanism **mechanisms = impact->mechanisms;
  mechanisms[0] = ties_brace(striking->jointed, impact->a, striking->substep);
  mechanisms[1] = ties_brace(striking->jointed, impact->b, striking->substep);
  impact->jointed = mechanisms[0] || mechanisms[1] ? striking->jointed : NULL;
  for (;;) {
    Mechanism *strained = NULL;
    bounce(impact, care);
    for (int end = 0; end < 2 && !strained; end++)
      if (mechanisms[end] && mechanism_is_strained(mechanisms[end])) strained = mechanisms[end];
    if (!strained) return;
    for (ImpactPoint *point = impact->points; point < impact->points + impact->count; point++) {
      apply_impulse(impact, point, vec_negate(vec_add_scaled(point->grip, point->push, point->link->contact->normal)));
      *point = (ImpactPoint){point->link, point->arm_a, point->arm_b, .closing = point->closing};
    }
    ties_give_way(striking->jointed, strained);
  }
}

static bool strikes(const Striking *striking, const Link *link, double separation, double speed)
{
  const double substep = striking->substep, gravity = striking->gravity;
  const double least = striking->count > CROWD ? LEAST_STOP : TOGETHER;
  if (speed <= 0 || speed * speed <= LEAST_BOUNCE * LEAST_BOUNCE * gravity * link->size) return false;
  if (link->restitution == 0 && speed * substep <= least * link->size) return false;
  /* With room for gravity and the kernel's rounding: were they to close the gap, it would stop the bodies dead. */
  return separation <= substep * (1.0001 * speed + 2 * gravity * substep);
}

/* How far, or how fast, two movers part along a normal, as a linear function of a point's arms. */
typedef struct {
  double at_centres;
  Vec3 by_arm_a, by_arm_b;
} Parting;

static inline Parting parting_of(Vec3 normal, const Mover *a, Stride of_a, const Mover *b, Stride of_b)
{
  const Vec3 by_a = vec_cross(of_a.spin, normal), by_b = vec_cross(normal, of_b.spin);
  return (Parting){vec_dot(normal, vec_sub(of_b.velocity, of_a.velocity)) + vec_dot(by_a, a->lever) +
                       vec_dot(by_b, b->lever),
                   by_a, by_b};
}

static inline double parting_at(const Parting *parting, const ContactPoint *point)
{
  return parting->at_centres + vec_dot(parting->by_arm_a, point_arm(point, 0)) +
         vec_dot(parting->by_arm_b, point_arm(point, 1));
}

Approach link_approach(const Link *link, const Mover *movers)
{
  const Contact *contact = link->contact;
  const Mover *a = &movers[link->a], *b = &movers[link->b];
  Approach approach = {0};
  const Parting moved = parting_of(contact->normal, a, (Stride){a->shift, a->turn}, b, (Stride){b->shift, b->turn});
  const Parting moving =
      parting_of(contact->normal, a, (Stride){a->velocity, a->spin}, b, (Stride){b->velocity, b->spin});
  for (int i = 0; i < contact->count; i++) {
    approach.separations[i] = point_separation(&contact->points[i]) + parting_at(&moved, &contact->points[i]);
    approach.speeds[i] = -parting_at(&moving, &contact->points[i]);
  }
  return approach;
}

static void add_point(Impact *impact, const Link *link, int index, double closing)
{
  const ContactPoint *point = &link->contact->points[index];
  impact->points[impact->count++] = (ImpactPoint){link, vec_add(impact->a->lever, point_arm(point, 0)),
                                                  vec_add(impact->b->lever, point_arm(point, 1)), .closing = closing};
}

/* How many links from this one on join the same two movers. */
static int links_alike(const Striking *striking, const Link *link)
{
  const ptrdiff_t most = PetscMin(striking->links + striking->count - link, MOST_LINKS);
  int count = 1;
  while (count < most && link[count].a == link->a && link[count].b == link->b) count++;
  return count;
}

/* Takes the points that touch when the first one strikes, and says whether any does. */
KERNEL static bool find_impact(const Striking *striking, const Link *links, int count, Impact *impact)
{
  impact->a = &striking->movers[links->a];
  impact->b = &striking->movers[links->b];
  Approach approaches[MOST_LINKS];
  double soonest = INFINITY;
  for (int k = 0; k < count; k++) {
    const Approach *near = &approaches[k];
    approaches[k] = link_approach(&links[k], striking->movers);
    for (int i = 0; i < links[k].contact->count; i++)
      if (strikes(striking, &links[k], near->separations[i], near->speeds[i]))
        soonest = lesser(soonest, greater(near->separations[i], 0) / near->speeds[i]);
  }
  if (isinf(soonest)) return false;
  impact->delay = soonest;
  impact->count = 0;
  impact->jointed = NULL;
  for (int k = 0; k < count; k++)
    for (int i = 0; i < links[k].contact->count; i++)
      if (approaches[k].separations[i] - soonest * approaches[k].speeds[i] <= TOGETHER * links[k].size)
        add_point(impact, &links[k], i, 0);
  return true;
}

/* The end that is a whole dynamic body, if the link bounces and its other end is a share; otherwise -1. */
static int32_t lone_end(const Striking *striking, const Link *link)
{
  const Mover *a = &striking->movers[link->a], *b = &striking->movers[link->b];
  if (link->restitution == 0 || a->closed == b->closed || (a->closed ? b : a)->inverse_mass == 0) return -1;
  return a->closed ? link->b : link->a;
}

/* A body that strikes with one point has bounced off one share before it meets the next, and those would keep their
 * mass from the first. Marks the links that must wait for that reason; all shares are still closed. */
static bool *find_later_blows(const Striking *striking)
{
  typedef struct {
    const Link *link;
    double delay;
    int points;
  } Blow;
  LIST(Blow) firsts = {0};
  Index by_mover = {0};
  Impact impact;
  for (const Link *link = striking->links; link < striking->links + striking->count; link++) {
    const int32_t lone = lone_end(striking, link);
    if (lone < 0 || !find_impact(striking, link, 1, &impact)) continue;
    const Blow blow = {link, impact.delay, impact.count};
    const int32_t known = index_find(&by_mover, lone);
    if (known < 0) {
      index_set(&by_mover, lone, (int32_t)firsts.count);
      LIST_PUSH(firsts, blow);
    } else if (blow.delay < firsts.items[known].delay) {
      firsts.items[known] = blow;
    }
  }
  bool *later = firsts.count ? NEW(bool, striking->count) : NULL;
  for (size_t i = 0; later && i < striking->count; i++) {
    const int32_t lone = lone_end(striking, &striking->links[i]), known = lone < 0 ? -1 : index_find(&by_mover, lone);
    later[i] = known >= 0 && firsts.items[known].points == 1 && firsts.items[known].link != &striking->links[i];
  }
  free(firsts.items);
  free(by_mover.slots);
  return later;
}

bool impacts_open_movers(Striking striking)
{
  Impact impact;
  bool any = false, *later = find_later_blows(&striking);
  for (const Link *link = striking.links; link < striking.links + striking.count; link++) {
    if (later && later[link - striking.links]) continue;
    if (!striking.movers[link->a].closed && !striking.movers[link->b].closed && any) continue;
    if (!find_impact(&striking, link, 1, &impact)) continue;
    impact.a->closed = impact.b->closed = false;
    any = true;
  }
  free(later);
  return any;
}

static void transfer_impact(const Impact *impact, Transfer *transfers)
{
  for (const ImpactPoint *point = impact->points; point < impact->points + impact->count; point++) {
    const Stride impulse = {.velocity = vec_add_scaled(point->grip, point->push, point->link->contact->normal)};
    if (point->link->transfer >= 0)
      transfer_add(&transfers[point->link->transfer], impulse, impact->a, point->arm_a, impact->b, point->arm_b);
  }
}

/* What a stop leaves undone, the kernel does; the error of a bounce stays. */
static Care care_for(const Striking *striking, const Link *link, int sweep, size_t bounces)
{
  const bool is_crowded = striking->count > CROWD, is_stop = link->restitution == 0;
  if (striking->echoes || sweep >= CAREFUL_SWEEPS) return (Care){is_crowded && is_stop ? 1 : 3, 1e-9};
  return is_crowded && (is_stop || bounces >= EXACT_BOUNCES) ? (Care){8, 1e-3} : (Care){48, 1e-9};
}

void impacts_resolve(Striking striking)
{
  const Link *const end = striking.links + striking.count;
  const size_t most_bounces = SPARE_BOUNCES + BOUNCES_A_CONTACT * striking.count;
  size_t bounces = 0;
  Impact impact;
  for (const Link *link = striking.links; link < end; link++)
    striking.movers[link->a].struck_in = striking.movers[link->b].struck_in = 0;
  for (int sweep = 0, last_busy = 0; sweep < MOST_SWEEPS && last_busy == sweep && bounces < most_bounces; sweep++) {
    for (const Link *link = striking.links; link < end; link += links_alike(&striking, link)) {
      Mover *a = &striking.movers[link->a], *b = &striking.movers[link->b];
      if ((a->struck_in < sweep && b->struck_in < sweep) || a->closed || b->closed) continue;
      if (!find_impact(&striking, link, links_alike(&striking, link), &impact)) continue;
      const Care care = care_for(&striking, link, sweep, bounces);
      if (striking.jointed && link->restitution > 0)
        bounce_with_joints(&striking, &impact, care);
      else
        bounce(&impact, care);
      transfer_impact(&impact, striking.transfers);
      bounces++;
      last_busy = sweep + 1;
      if (a->inverse_mass > 0) a->struck_in = last_busy;
      if (b->inverse_mass > 0) b->struck_in = last_busy;
    }
  }
}

/* Takes all the points, each with the speed that just closes its gap, and says whether any is faster. */
static bool find_landing(const Striking *striking, const Link *links, int count, bool has_moved, Impact *impact)
{
  bool lands = false;
  impact->a = &striking->movers[links->a];
  impact->b = &striking->movers[links->b];
  impact->count = 0;
  impact->jointed = NULL;
  for (const Link *link = links; link < links + count; link++) {
    const Approach near = link_approach(link, striking->movers);
    for (int i = 0; i < link->contact->count; i++) {
      const double gap = greater(near.separations[i], 0);
      add_point(impact, link, i, gap / striking->substep);
      lands |= near.speeds[i] * striking->substep - gap > LEAST_LANDING * link->size &&
               (!has_moved || gap < TOGETHER * link->size);
    }
  }
  return lands;
}

bool impacts_land(Striking striking, bool has_moved)
{
  bool any = false;
  Impact impact;
  for (const Link *link = striking.links; link < striking.links + striking.count;
       link += links_alike(&striking, link)) {
    if (!find_landing(&striking, link, links_alike(&striking, link), has_moved, &impact)) continue;
    bounce(&impact, (Care){48, 1e-4});
    transfer_impact(&impact, striking.transfers);
    any = true;
  }
  return any;
}
