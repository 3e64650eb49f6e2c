/* Brings contacts into the kernel's lanes, and their impulses back. */
#include "rigid/batch.h"

/* The impulses of a sliver of a step are mostly noise, and are not scaled up by more than this. */
#define MOST_WARM_GAIN 8

static void weigh_mover(Mover *mover)
{
  const Vec3 *m = mover->inverse_inertia.column;
  mover->lightness = mover->inverse_mass;
  if (mover->inverse_mass == 0) return;
  const double least = 1e-16 * m[0].x, y_by_x = m[0].y / m[0].x, z_by_x = m[0].z / m[0].x;
  const double yy = greater(m[1].y - y_by_x * m[0].y, least), zy = m[1].z - y_by_x * m[0].z, z_by_y = zy / yy;
  const Vec3 roots = vec(sqrt(m[0].x), sqrt(yy), sqrt(greater(m[2].z - z_by_x * m[0].z - z_by_y * zy, least)));
  mover->root_diagonal = quad(roots, 0);
  mover->root_below = quad(vec(y_by_x * roots.x, z_by_x * roots.x, z_by_y * roots.y), 0);
}

void movers_weigh(Mover *movers, size_t count)
{
  for (size_t i = 0; i < count; i++) weigh_mover(&movers[i]);
}

/* What is read from the links, the contacts and the movers. */
typedef struct {
  Quads normal;  /* and the number of points */
  Quads link;    /* friction, size, frequency, and the sub-step of the old impulses */
  Quads arms[2]; /* a's with the origin's separation, and b's with the inverse of the unit of mass */
  Quads root_diagonals[2], roots_below[2];
  Quads offsets[MANIFOLD_POINTS]; /* from the origin, with the separation beyond its own */
  Quads loads[MANIFOLD_POINTS];
} Intake;

static const ContactPoint *deepest_point(const Contact *contact)
{
  const ContactPoint *deepest = contact->points;
  for (int i = 1; i < contact->count; i++)
    deepest = point_separation(&contact->points[i]) < point_separation(deepest) ? &contact->points[i] : deepest;
  return deepest;
}

/* A lane that is left over repeats the first contact, with no points, between two static movers. */
static void read_lane(Batch *batch, int lane, Loading loading, Intake *intake)
{
  const bool is_used = lane < batch->lanes;
  const Link *link = batch->links[is_used ? lane : 0];
  const Contact *contact = link->contact;
  const ContactPoint *origin = deepest_point(contact);
  const Mover *a = &loading.movers[batch->a.movers[lane] = is_used ? link->a : 0];
  const Mover *b = &loading.movers[batch->b.movers[lane] = is_used ? link->b : 0];
  batch->hit[lane] = link->hit && contact->count > 1 ? -1 : 0;
  batch->any_hit |= batch->hit[lane] != 0;
  QUAD_OF(intake->normal, lane) = quad(contact->normal, is_used ? contact->count : 0);
  QUAD_OF(intake->link, lane) = quad(vec(link->friction, link->size, link->frequency), contact->substep);
  QUAD_OF(intake->arms[0], lane) = origin->arms[0] + quad_at(&a->lever);
  QUAD_OF(intake->arms[1], lane) =
      quad_with(origin->arms[1] + quad_at(&b->lever), (float)(a->lightness + b->lightness));
  for (int end = 0; end < 2; end++) {
    QUAD_OF(intake->root_diagonals[end], lane) = (end ? b : a)->root_diagonal;
    QUAD_OF(intake->roots_below[end], lane) = (end ? b : a)->root_below;
  }
  for (int i = 0; i < batch->point_count; i++) {
    QUAD_OF(intake->offsets[i], lane) =
        (i < contact->count ? &contact->points[i] : origin)->arms[contact->smaller] - origin->arms[contact->smaller];
    QUAD_OF(intake->loads[i], lane) = contact->loads[i < contact->count ? i : 0];
  }
}

static void load_softness(Batch *batch, Wide frequency, float substep)
{
  const Wide damping = 2 * DAMPING_RATIO + substep * frequency;
  batch->bias_rate = frequency / damping;
  batch->impulse_scale = 1 / (1 + substep * frequency * damping);
}

static void load_root(const Intake *intake, int end, Wide scale, WideLower *root)
{
  const WideVec below = wide_scale(scale, wide_from_quads(&intake->roots_below[end]).vector);
  *root =
      (WideLower){wide_scale(scale, wide_from_quads(&intake->root_diagonals[end]).vector), below.x, below.y, below.z};
}

/* The tangent runs along the patch. A slender body spins far more easily about its length than across it, and in other
 * axes the first would drown the second in rounding. */
static void load_tangent(Batch *batch, const WideQuad offsets[MANIFOLD_POINTS], Wide size)
{
  const WideVec n = batch->normal;
  const WideMask leans = n.x * n.x > 0.36F;
  WideVec across =
      wide_scale(0.1F * size, (WideVec){wide_if(leans, n.y), wide_select(leans, -n.x, n.z), wide_if(~leans, -n.y)});
  for (int i = 0; i < batch->point_count; i++) {
    const WideVec other = wide_cross(n, offsets[i].vector);
    across = wide_select_vec(wide_dot(other, other) > wide_dot(across, across), other, across);
  }
  const WideVec along = wide_cross(across, n);
  batch->tangent = wide_scale(1 / wide_sqrt(wide_dot(along, along)), along);
}

static void add_products(WideSymmetric *sum, const WideVec factors[3])
{
  sum->xx += wide_dot(factors[0], factors[0]);
  sum->xy += wide_dot(factors[0], factors[1]);
  sum->xz += wide_dot(factors[0], factors[2]);
  sum->yy += wide_dot(factors[1], factors[1]);
  sum->yz += wide_dot(factors[1], factors[2]);
  sum->zz += wide_dot(factors[2], factors[2]);
}

/* One body's part of J M^-1 J^T, from the torque that each part of an impulse has about its centre. */
static void add_response(Batch *batch, const BatchSide *side)
{
  const WideVec n = batch->normal, x = batch->tangent, y = batch_binormal(batch);
  const WideLower *root = &side->root;
  const WideVec pressing[3] = {wide_apply_transposed(root, wide_cross(side->arm, n)), wide_apply_transposed(root, x),
                               wide_apply_transposed(root, y)};
  const WideVec sliding[3] = {wide_apply_transposed(root, wide_cross(side->arm, x)),
                              wide_apply_transposed(root, wide_cross(side->arm, y)), wide_apply_transposed(root, n)};
  for (int i = 0; i < 3; i++) {
    batch->coupling[i].x += wide_dot(pressing[i], sliding[0]);
    batch->coupling[i].y += wide_dot(pressing[i], sliding[1]);
    batch->coupling[i].z += wide_dot(pressing[i], sliding[2]);
  }
  add_products(&batch->pressing, pressing);
  add_products(&batch->sliding, sliding);
}

static void load_response(Batch *batch)
{
  const Wide one = wide(1), zero = wide(0);
  batch->pressing = (WideSymmetric){one, zero, zero, zero, zero, zero};
  batch->sliding = (WideSymmetric){one, zero, zero, one, zero, zero};
  for (int i = 0; i < 3; i++) batch->coupling[i] = (WideVec){zero, zero, zero};
  add_response(batch, &batch->a);
  add_response(batch, &batch->b);
}

/* Both tangents share one mass, that of the direction which yields most. With a mass each, friction would not settle
 * against the direction of sliding. */
static void weigh_point(const Batch *batch, WideMask used, BatchPoint *point, BatchGrip *grip)
{
  const Wide one = wide(1), zero = wide(0);
  const WideVec push = {one, point->y, -point->x}, grip_x = {one, zero, -point->y}, grip_y = {zero, one, point->x};
  const WideVec slid_x = wide_apply(&batch->sliding, grip_x), slid_y = wide_apply(&batch->sliding, grip_y);
  const Wide xx = wide_dot(grip_x, slid_x), xy = wide_dot(grip_y, slid_x), yy = wide_dot(grip_y, slid_y);
  grip->mass = wide_ratio_if(used, wide(2), xx + yy + wide_sqrt((xx - yy) * (xx - yy) + 4 * xy * xy));
  point->mass = wide_ratio_if(used, one, wide_dot(push, wide_apply(&batch->pressing, push)));
}

KERNEL void batch_load(Batch *batch, const Batch *next, Loading loading)
{
  Intake intake;
  WideQuad offsets[MANIFOLD_POINTS];
  batch->any_hit = false;
  for (int lane = 0; lane < LANES; lane++) {
    if (lane < next->lanes) {
      prefetch(next->contacts[lane], offsetof(Contact, anchors));
      prefetch(next->links[lane], sizeof(Link));
    }
    read_lane(batch, lane, loading, &intake);
  }
  for (int i = 0; i < batch->point_count; i++) offsets[i] = wide_from_quads(&intake.offsets[i]);
  const WideQuad normal = wide_from_quads(&intake.normal), link = wide_from_quads(&intake.link);
  const WideQuad arm_a = wide_from_quads(&intake.arms[0]), arm_b = wide_from_quads(&intake.arms[1]);
  const Wide size = link.vector.y, lightness = arm_b.scalar;
  const float substep = (float)loading.substep;
  batch->normal = normal.vector;
  batch->a.arm = arm_a.vector;
  batch->b.arm = arm_b.vector;
  batch->unit = wide_ratio_if(lightness > 0, wide(1), lightness);
  batch->friction = link.vector.x;
  batch->skin = (float)SKIN * size;
  batch->parting_speed = PARTING_SPEED * wide_sqrt((float)loading.acceleration * size);
  load_softness(batch, link.vector.z, substep);
  load_root(&intake, 0, wide_sqrt(batch->unit), &batch->a.root);
  load_root(&intake, 1, wide_sqrt(batch->unit), &batch->b.root);
  load_tangent(batch, offsets, size);
  load_response(batch);
  const Wide gain = lightness * (substep / wide_greater(link.scalar, wide(substep / MOST_WARM_GAIN)));
  for (int i = 0; i < batch->point_count; i++) {
    const WideMask used = normal.scalar > (float)i;
    const WideQuad load = wide_from_quads(&intake.loads[i]);
    BatchPoint *point = &batch->points[i];
    BatchGrip *grip = &batch->grips[i];
    point->x = wide_dot(offsets[i].vector, batch->tangent);
    point->y = wide_dot(offsets[i].vector, batch_binormal(batch));
    point->separation = grip->first_separation = arm_a.scalar + offsets[i].scalar;
    point->push = wide_if(used, gain * load.scalar);
    grip->x = wide_if(used, gain * wide_dot(load.vector, batch->tangent));
    grip->y = wide_if(used, gain * wide_dot(load.vector, batch_binormal(batch)));
    weigh_point(batch, used, point, grip);
  }
}

/* What is kept to start the next cycle with is a lasting load, so no more than the spring bears at a little beyond its
 * present depth. The impulse of a blow, applied again over a longer sub-step, would throw the bodies apart. */
KERNEL void batch_store(const Batch *batch, const Batch *next, double substep)
{
  const Wide stiffness = batch->bias_rate * (1 - batch->impulse_scale) / batch->impulse_scale;
  Quads loads[MANIFOLD_POINTS];
  for (int lane = 0; lane < next->lanes; lane++) prefetch(next->contacts[lane], offsetof(Contact, points));
  for (int i = 0; i < batch->point_count; i++) {
    const BatchPoint *point = &batch->points[i];
    const Wide most = point->mass * stiffness * (batch->skin + wide_greater(-point->separation, wide(0)));
    const WideMask is_blow = point->push > most;
    const Wide kept = batch->unit * wide_select(is_blow, most, wide(1)) / wide_select(is_blow, point->push, wide(1));
    const WideVec grip = wide_add_scaled(wide_scale(kept * batch->grips[i].x, batch->tangent), kept * batch->grips[i].y,
                                         batch_binormal(batch));
    wide_to_quads(grip, kept * point->push, &loads[i]);
  }
  for (int lane = 0; lane < batch->lanes; lane++) {
    Contact *contact = batch->contacts[lane];
    contact->substep = (float)substep;
    for (int i = 0; i < batch->point_count; i++) contact->loads[i] = QUAD_OF(loads[i], lane);
  }
}
