/* Bounces, one contact after another until none is left, so that a blow runs down a row of balls as in Newton's cradle.
 * Each follows Poisson's rule: the impulse that stops the approach, then that times the restitution. Unlike Newton's
 * rule on speeds it cannot create energy at a contact of several points. The same sweeps, without restitution, keep a
 * bullet from pressing a lighter body through a plate, which takes more passes than the kernel makes. */
#include "rigid/batch.h"

#define LEAST_BOUNCE 0.08 /* of sqrt(g size); slower contacts come to rest */

#define TOGETHER 1e-3 /* of the size: a gap that counts as none */

/* The first sweeps carry the blow and are solved to convergence. Later ones are its echoes, which in a heap are many,
 * and are left to the kernel once there have been a few for each contact. */
enum { MOST_SWEEPS = 64, CAREFUL_SWEEPS = 2, CAREFUL_ITERATIONS = 48, ECHO_ITERATIONS = 3 };
enum { BOUNCES_A_CONTACT = 3, SPARE_BOUNCES = 256 };

typedef struct {
  Mover *a, *b;
  Vec3 normal;
  double friction;
  int count;
  struct {
    Vec3 arm_a, arm_b, grip;
    double push;
    double normal_mass, tangent_mass;
  } points[MANIFOLD_POINTS];
} Impact;

static Vec3 velocity_at(const Impact *impact, int point)
{
  const Mover *a = impact->a, *b = impact->b;
  return vec_sub(vec_add(b->velocity, vec_cross(b->spin, impact->points[point].arm_b)),
                 vec_add(a->velocity, vec_cross(a->spin, impact->points[point].arm_a)));
}

/* The speed along a unit direction that a unit impulse along it gives. */
static double response(const Impact *impact, int point, Vec3 direction)
{
  const Vec3 lever_a = vec_cross(impact->points[point].arm_a, direction);
  const Vec3 lever_b = vec_cross(impact->points[point].arm_b, direction);
  return impact->a->inverse_mass + impact->b->inverse_mass +
         vec_dot(lever_a, mat_apply(&impact->a->inverse_inertia, lever_a)) +
         vec_dot(lever_b, mat_apply(&impact->b->inverse_inertia, lever_b));
}

static inline void strike(Mover *mover, Vec3 arm, Vec3 impulse)
{
  mover->velocity = vec_add_scaled(mover->velocity, mover->inverse_mass, impulse);
  mover->spin = vec_add(mover->spin, mat_apply(&mover->inverse_inertia, vec_cross(arm, impulse)));
}

static void apply_impulse(const Impact *impact, int point, Vec3 impulse)
{
  strike(impact->a, impact->points[point].arm_a, vec_negate(impulse));
  strike(impact->b, impact->points[point].arm_b, impulse);
}

/* Returns the size of the change of impulse. */
static double solve_point(Impact *impact, int i, double least_push)
{
  const Vec3 normal = impact->normal;
  const double speed = vec_dot(velocity_at(impact, i), normal);
  const double push = greater(impact->points[i].push - speed * impact->points[i].normal_mass, least_push);
  const double pushed = push - impact->points[i].push;
  if (push == 0 && pushed == 0) return 0;
  apply_impulse(impact, i, vec_scale(pushed, normal));
  impact->points[i].push = push;

  const Vec3 velocity = velocity_at(impact, i), slip = vec_add_scaled(velocity, -vec_dot(velocity, normal), normal);

  Vec3 grip = vec_add_scaled(impact->points[i].grip, -impact->points[i].tangent_mass, slip);
  const double size = vec_length(grip), most = impact->friction * push;
  if (size > most) grip = vec_scale(most / size, grip);
  const Vec3 gripped = vec_sub(grip, impact->points[i].grip);
  apply_impulse(impact, i, gripped);
  impact->points[i].grip = grip;
  return fabs(pushed) + vec_length(gripped);
}

/* Compression, then expansion, in which each point gives at least its share back and none may close again. */
static void bounce(Impact *impact, double restitution, int iterations)
{
  const Vec3 normal = impact->normal, across = vec_perpendicular(normal), along = vec_cross(normal, across);
  double least_push[MANIFOLD_POINTS] = {0};
  for (int i = 0; i < impact->count; i++) {
    impact->points[i].normal_mass = 1 / response(impact, i, normal);
    impact->points[i].tangent_mass = 1 / greater(response(impact, i, across), response(impact, i, along));
  }
  for (int phase = 0; phase < (restitution > 0 ? 2 : 1); phase++) {
    for (int iteration = 0; iteration < iterations; iteration++) {
      double change = 0, total = 0;
      for (int i = 0; i < impact->count; i++) {
        change += solve_point(impact, i, least_push[i]);
        total += impact->points[i].push;
      }
      if (change <= 1e-9 * total) break;
    }
    for (int i = 0; i < impact->count; i++) least_push[i] = (1 + restitution) * impact->points[i].push;
  }
}

static bool strikes(const Link *link, double separation, double speed, double substep, double gravity)
{
  if (speed <= 0 || speed * speed <= LEAST_BOUNCE * LEAST_BOUNCE * gravity * link->size) return false;
  if (link->restitution == 0 && speed * substep <= TOGETHER * link->size) return false;
  /* With room for gravity, which may yet close the gap; the solver would then stop the bodies dead. */
  return separation <= substep * (speed + 2 * gravity * substep);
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
  return parting->at_centres + vec_dot(parting->by_arm_a, point->arm_a) + vec_dot(parting->by_arm_b, point->arm_b);
}

/* Takes the points that touch when the first one strikes, and says whether any does. */
static bool find_impact(const Striking *striking, const Link *link, Impact *impact)
{
  Mover *a = &striking->movers[link->a], *b = &striking->movers[link->b];
  const Contact *contact = link->contact;
  double separations[MANIFOLD_POINTS], speeds[MANIFOLD_POINTS], soonest = INFINITY;
  const Parting moved = parting_of(contact->normal, a, (Stride){a->shift, a->turn}, b, (Stride){b->shift, b->turn});
  const Parting moving =
      parting_of(contact->normal, a, (Stride){a->velocity, a->spin}, b, (Stride){b->velocity, b->spin});
  for (int i = 0; i < contact->count; i++) {
    separations[i] = contact->points[i].separation + parting_at(&moved, &contact->points[i]);
    speeds[i] = -parting_at(&moving, &contact->points[i]);
    if (strikes(link, separations[i], speeds[i], striking->substep, striking->gravity))
      soonest = lesser(soonest, greater(separations[i], 0) / speeds[i]);
  }
  if (isinf(soonest)) return false;
  *impact = (Impact){a, b, contact->normal, link->friction, .count = 0};
  for (int i = 0; i < contact->count; i++) {
    if (separations[i] - soonest * speeds[i] > TOGETHER * link->size) continue;
    impact->points[impact->count].arm_a = vec_add(a->lever, contact->points[i].arm_a);
    impact->points[impact->count++].arm_b = vec_add(b->lever, contact->points[i].arm_b);
  }
  return true;
}

bool impacts_open_movers(Striking striking)
{
  bool any = false;
  for (const Link *link = striking.links; link < striking.links + striking.count; link++) {
    Impact impact;
    if (!find_impact(&striking, link, &impact)) continue;
    impact.a->closed = impact.b->closed = false;
    any = true;
  }
  return any;
}

static void transfer_impact(const Impact *impact, Transfer *transfer)
{
  for (int i = 0; i < impact->count; i++)
    transfer_add(transfer,
                 (Stride){.velocity = vec_add_scaled(impact->points[i].grip, impact->points[i].push, impact->normal)},
                 impact->a, impact->points[i].arm_a, impact->b, impact->points[i].arm_b);
}

void impacts_resolve(Striking striking)
{
  const Link *const end = striking.links + striking.count;
  const size_t most_bounces = SPARE_BOUNCES + BOUNCES_A_CONTACT * striking.count;
  size_t bounces = 0;
  for (const Link *link = striking.links; link < end; link++)
    striking.movers[link->a].struck_in = striking.movers[link->b].struck_in = 0;
  for (int sweep = 0, last_busy = 0; sweep < MOST_SWEEPS && last_busy == sweep && bounces < most_bounces; sweep++) {
    for (const Link *link = striking.links; link < end; link++) {
      Mover *a = &striking.movers[link->a], *b = &striking.movers[link->b];
      Impact impact;
      if ((a->struck_in < sweep && b->struck_in < sweep) || a->closed || b->closed) continue;
      if (!find_impact(&striking, link, &impact)) continue;
      bounce(&impact, link->restitution,
             sweep < CAREFUL_SWEEPS && !striking.echoes ? CAREFUL_ITERATIONS : ECHO_ITERATIONS);
      if (link->transfer >= 0) transfer_impact(&impact, &striking.transfers[link->transfer]);
      bounces++;
      last_busy = sweep + 1;
      if (a->inverse_mass > 0) a->struck_in = last_busy;
      if (b->inverse_mass > 0) b->struck_in = last_busy;
    }
  }
}
