/* Brings contacts into the kernel's lanes, and their impulses back. */
#include "rigid/batch.h"

#define DAMPING_RATIO 10
#define PARTING_SPEED 0.4 /* of sqrt(g size) */

/* The impulses of a sliver of a step are mostly noise, and are not scaled up by more than this. */
#define MOST_WARM_GAIN 8

static void load_softness(Batch *batch, Wide frequency, double substep)
{
  const Wide damping = 2 * DAMPING_RATIO + substep * frequency, stiffness = substep * frequency * damping;
  batch->bias_rate = frequency / damping;
  batch->impulse_scale = 1 / (1 + stiffness);
  batch->mass_scale = stiffness * batch->impulse_scale;
}

static void load_masses(BatchSide *side)
{
  const void *const *movers = side->movers;
  const size_t inertia = offsetof(Mover, inverse_inertia);
  const WideVec x = wide_gather_vec(movers, inertia), y = wide_gather_vec(movers, inertia + sizeof(Vec3));
  const WideVec z = wide_gather_vec(movers, inertia + 2 * sizeof(Vec3));
  side->arm = wide_add(side->arm, wide_gather_vec(movers, offsetof(Mover, lever)));
  side->inverse_mass = wide_gather(movers, offsetof(Mover, inverse_mass));
  side->inverse_inertia = (WideSymmetric){x.x, x.y, x.z, y.y, y.z, z.z};
}

static void load_axes(Batch *batch, const void *const contacts[LANES])
{
  const WideVec n = wide_gather_vec(contacts, offsetof(Contact, normal));
  const WideMask leans = n.x * n.x > 0.36;
  const WideVec across = {wide_if(leans, n.y), wide_select(leans, -n.x, n.z), wide_if(~leans, -n.y)};
  batch->normal = n;
  batch->tangent_x = wide_scale(1 / wide_sqrt(wide_dot(across, across)), across);
  batch->tangent_y = wide_cross(n, batch->tangent_x);
}

static void add_products(WideSymmetric *sum, const WideVec torques[3], const WideVec spins[3])
{
  sum->xx += wide_dot(torques[0], spins[0]);
  sum->xy += wide_dot(torques[0], spins[1]);
  sum->xz += wide_dot(torques[0], spins[2]);
  sum->yy += wide_dot(torques[1], spins[1]);
  sum->yz += wide_dot(torques[1], spins[2]);
  sum->zz += wide_dot(torques[2], spins[2]);
}

/* One body's part of J M^-1 J^T, from the torque that each part of an impulse has about its centre. */
static void add_response(Batch *batch, const BatchSide *side)
{
  const WideVec n = batch->normal, x = batch->tangent_x, y = batch->tangent_y;
  const WideVec pressing[3] = {wide_cross(side->arm, n), x, y};
  const WideVec sliding[3] = {wide_cross(side->arm, x), wide_cross(side->arm, y), n};
  WideVec pressed[3], slid[3];
  for (int i = 0; i < 3; i++) {
    pressed[i] = wide_apply(&side->inverse_inertia, pressing[i]);
    slid[i] = wide_apply(&side->inverse_inertia, sliding[i]);
    batch->coupling[i].x += wide_dot(pressed[i], sliding[0]);
    batch->coupling[i].y += wide_dot(pressed[i], sliding[1]);
    batch->coupling[i].z += wide_dot(pressed[i], sliding[2]);
  }
  add_products(&batch->pressing, pressing, pressed);
  add_products(&batch->sliding, sliding, slid);
}

static void load_response(Batch *batch)
{
  const Wide linear = batch->a.inverse_mass + batch->b.inverse_mass;
  batch->pressing = (WideSymmetric){.xx = linear};
  batch->sliding = (WideSymmetric){.xx = linear, .yy = linear};
  for (int i = 0; i < 3; i++) batch->coupling[i] = (WideVec){0};
  add_response(batch, &batch->a);
  add_response(batch, &batch->b);
}

/* Both tangents share one mass, that of the direction which yields most. With a mass each, friction would not settle
 * against the direction of sliding. */
static void weigh_point(const Batch *batch, WideMask used, BatchPoint *point)
{
  const Wide one = wide(1), zero = wide(0);
  const WideVec push = {one, point->y, -point->x}, grip_x = {one, zero, -point->y}, grip_y = {zero, one, point->x};
  const WideVec slid_x = wide_apply(&batch->sliding, grip_x), slid_y = wide_apply(&batch->sliding, grip_y);
  const Wide xx = wide_dot(grip_x, slid_x), xy = wide_dot(grip_y, slid_x), yy = wide_dot(grip_y, slid_y);
  const Wide most = 0.5 * (xx + yy + wide_sqrt((xx - yy) * (xx - yy) + 4 * xy * xy));
  point->tangent_mass = wide_if(used, 1 / wide_select(used, most, one));
  point->normal_mass = wide_if(used, 1 / wide_select(used, wide_dot(push, wide_apply(&batch->pressing, push)), one));
}

static void load_point(Batch *batch, const void *const contacts[LANES], WideVec origin, int index, WideMask used,
                       Wide gain)
{
  const size_t start = offsetof(Contact, points) + (size_t)index * sizeof(ContactPoint);
  const WideVec offset = wide_sub(wide_gather_vec(contacts, start + offsetof(ContactPoint, arm_a)), origin);
  const WideVec grip = wide_gather_vec(contacts, start + offsetof(ContactPoint, grip));
  BatchPoint *point = &batch->points[index];
  point->x = wide_if(used, wide_dot(offset, batch->tangent_x));
  point->y = wide_if(used, wide_dot(offset, batch->tangent_y));
  point->first_separation = wide_if(used, wide_gather(contacts, start + offsetof(ContactPoint, separation)));
  point->separation = point->first_separation;
  point->push = wide_if(used, gain * wide_gather(contacts, start + offsetof(ContactPoint, push)));
  point->grip_x = wide_if(used, gain * wide_dot(grip, batch->tangent_x));
  point->grip_y = wide_if(used, gain * wide_dot(grip, batch->tangent_y));
  weigh_point(batch, used, point);
}

static const ContactPoint *deepest_point(const Contact *contact)
{
  const ContactPoint *deepest = contact->points;
  for (int i = 1; i < contact->count; i++)
    deepest = contact->points[i].separation < deepest->separation ? &contact->points[i] : deepest;
  return deepest;
}

/* A lane that is left over repeats the first contact, with no points, between two static movers. */
void batch_load(Batch *batch, const Link *links, int count, int point_count, Loading loading)
{
  const double substep = loading.substep;
  const void *lane_links[LANES], *contacts[LANES], *origins[LANES];
  Wide point_counts = {0};
  batch->links = links;
  batch->lanes = count;
  batch->point_count = point_count;
  for (int lane = 0; lane < LANES; lane++) {
    const Link *link = lane_links[lane] = &links[lane < count ? lane : 0];
    contacts[lane] = link->contact;
    origins[lane] = deepest_point(link->contact);
    batch->a.movers[lane] = &loading.movers[lane < count ? link->a : 0];
    batch->b.movers[lane] = &loading.movers[lane < count ? link->b : 0];
    batch->hit[lane] = link->hit && link->point_count > 1 ? -1 : 0;
    point_counts[lane] = lane < count ? link->point_count : 0;
  }
  const WideVec origin = batch->a.arm = wide_gather_vec(origins, offsetof(ContactPoint, arm_a));
  batch->b.arm = wide_gather_vec(origins, offsetof(ContactPoint, arm_b));
  batch->friction = wide_gather(lane_links, offsetof(Link, friction));
  batch->parting_speed =
      PARTING_SPEED * wide_sqrt(loading.acceleration * wide_gather(lane_links, offsetof(Link, size)));
  load_softness(batch, wide_gather(lane_links, offsetof(Link, frequency)), substep);
  load_masses(&batch->a);
  load_masses(&batch->b);
  load_axes(batch, contacts);
  load_response(batch);
  const Wide gain =
      substep / wide_greater(wide_gather(contacts, offsetof(Contact, substep)), wide(substep / MOST_WARM_GAIN));
  for (int i = 0; i < batch->point_count; i++) load_point(batch, contacts, origin, i, point_counts > (double)i, gain);
}

/* What is kept to start the next cycle with is a lasting load, so no more than the spring bears at a little beyond its
 * present depth. The impulse of a blow, applied again over a longer sub-step, would throw the bodies apart. */
void batch_store(const Batch *batch, double substep)
{
  Wide slack = {0};
  for (int lane = 0; lane < batch->lanes; lane++) slack[lane] = SKIN * batch->links[lane].size;
  const Wide stiffness = batch->bias_rate * batch->mass_scale / batch->impulse_scale;
  for (int i = 0; i < batch->point_count; i++) {
    const BatchPoint *point = &batch->points[i];
    const Wide most = point->normal_mass * stiffness * (slack + wide_greater(-point->separation, wide(0)));
    const WideMask is_blow = point->push > most;
    const Wide kept = wide_select(is_blow, most, wide(1)) / wide_select(is_blow, point->push, wide(1)),
               push = kept * point->push;
    const WideVec grip =
        wide_add_scaled(wide_scale(kept * point->grip_x, batch->tangent_x), kept * point->grip_y, batch->tangent_y);
    for (int lane = 0; lane < batch->lanes; lane++) {
      batch->links[lane].contact->points[i].push = push[lane];
      batch->links[lane].contact->points[i].grip = wide_lane(grip, lane);
    }
  }
  for (int lane = 0; lane < batch->lanes; lane++) batch->links[lane].contact->substep = substep;
}
