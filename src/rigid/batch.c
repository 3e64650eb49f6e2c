/* Sequential impulses with soft constraints and relaxation: the "soft step" of Catto's Solver2D (box2d.org, 2024).
 * Within a cycle the arms, normals and inertias are frozen, and a separation follows the movers' shift and turn.
 * A contact's points are solved in the axes of its patch, where each touches three numbers; the bodies get the sum. */
#include "rigid/batch.h"

#define BLOW_TURNS 12

/* A velocity and spin, a shift and turn, or an impulse and its moment. */
typedef struct {
  WideVec linear, angular;
} Screw;

/* A linear part that b has relative to a, or that they exchange, and an angular part for each. */
typedef struct {
  Quads linear, of_a, of_b;
} Traffic;

/* `offset` is that of the velocity and spin in a mover, or of the shift and turn. */
static void gather(const Batch *batch, const Mover *movers, size_t offset, Traffic *traffic)
{
#pragma GCC unroll 16
  for (int lane = 0; lane < LANES; lane++) {
    const DoubleQuad *a = (const DoubleQuad *)((const char *)&movers[batch->a.movers[lane]] + offset);
    const DoubleQuad *b = (const DoubleQuad *)((const char *)&movers[batch->b.movers[lane]] + offset);
    QUAD_OF(traffic->linear, lane) = quad_between(a, b);
    QUAD_OF(traffic->of_a, lane) = quad_at(a + 1);
    QUAD_OF(traffic->of_b, lane) = quad_at(b + 1);
  }
}

static void scatter(const Batch *batch, const Traffic *traffic, Mover *movers)
{
  const int lanes = batch->lanes;
#pragma GCC unroll 16
  for (int lane = 0; lane < LANES; lane++) {
    if (lane == lanes) break;
    Mover *a = &movers[batch->a.movers[lane]], *b = &movers[batch->b.movers[lane]];
    const Quad impulse = QUAD_OF(traffic->linear, lane);
    quad_add_to(&a->velocity, -a->lightness, impulse);
    quad_add_to(&b->velocity, b->lightness, impulse);
    quad_add_to(&a->spin, -1, QUAD_OF(traffic->of_a, lane));
    quad_add_to(&b->spin, 1, QUAD_OF(traffic->of_b, lane));
  }
}

/* b's motion relative to a's, at the patch's origin. */
static Screw relative_motion(const Batch *batch, const Traffic *traffic)
{
  const WideVec a = wide_from_quads(&traffic->of_a).vector, b = wide_from_quads(&traffic->of_b).vector;
  return (Screw){
      wide_add_cross(wide_add_cross(wide_from_quads(&traffic->linear).vector, b, batch->b.arm), batch->a.arm, a),
      wide_sub(b, a)};
}

static WideVec pressing_part(const Batch *batch, Screw motion)
{
  return (WideVec){wide_dot(motion.linear, batch->normal), wide_dot(motion.angular, batch->tangent),
                   wide_dot(motion.angular, batch_binormal(batch))};
}

static WideVec sliding_part(const Batch *batch, Screw motion)
{
  return (WideVec){wide_dot(motion.linear, batch->tangent), wide_dot(motion.linear, batch_binormal(batch)),
                   wide_dot(motion.angular, batch->normal)};
}

static Screw pressing_impulse(const Batch *batch, WideVec pressing)
{
  return (Screw){wide_scale(pressing.x, batch->normal),
                 wide_add_scaled(wide_scale(pressing.y, batch->tangent), pressing.z, batch_binormal(batch))};
}

static Screw whole_impulse(const Batch *batch, Halves impulse)
{
  const Screw part = pressing_impulse(batch, impulse.pressing);
  const WideVec sliding = impulse.sliding;
  return (Screw){
      wide_add_scaled(wide_add_scaled(part.linear, sliding.x, batch->tangent), sliding.y, batch_binormal(batch)),
      wide_add_scaled(part.angular, sliding.z, batch->normal)};
}

static WideVec spin_from(const BatchSide *side, Screw impulse)
{
  const WideVec torque = wide_add_cross(impulse.angular, side->arm, impulse.linear);
  return wide_apply_lower(&side->root, wide_apply_transposed(&side->root, torque));
}

/* The impulse is that on b, at the patch's origin. */
static void strike(const Batch *batch, Screw impulse, Traffic *traffic)
{
  wide_to_quads(wide_scale(batch->unit, impulse.linear), wide(0), &traffic->linear);
  wide_to_quads(spin_from(&batch->a, impulse), wide(0), &traffic->of_a);
  wide_to_quads(spin_from(&batch->b, impulse), wide(0), &traffic->of_b);
}

static Wide normal_speed_at(const BatchPoint *point, WideVec pressing)
{
  return wide_fused(-pressing.z, point->x, wide_fused(pressing.y, point->y, pressing.x));
}

static WideVec push_at(const BatchPoint *point, Wide push)
{
  return (WideVec){push, push * point->y, -push * point->x};
}

static WideVec grip_at(const BatchPoint *point, Wide x, Wide y)
{
  return (WideVec){x, y, wide_fused(point->x, y, -point->y * x)};
}

/* Adds the points' impulses to a sum. */
static Halves add_impulses(const Batch *batch, Halves sum)
{
  for (int i = 0; i < batch->point_count; i++) {
    const BatchPoint *point = &batch->points[i];
    sum.pressing = wide_add(sum.pressing, push_at(point, point->push));
    sum.sliding = wide_add(sum.sliding, grip_at(point, batch->grips[i].x, batch->grips[i].y));
  }
  return sum;
}

KERNEL void batch_warm_start(const Batch *batch, Mover *movers)
{
  Traffic traffic;
  strike(batch, whole_impulse(batch, add_impulses(batch, (Halves){0})), &traffic);
  scatter(batch, &traffic, movers);
}

void batch_bear(Batch *batch, bool is_first)
{
  batch->borne = add_impulses(batch, is_first ? (Halves){0} : batch->borne);
}

void batch_transfer(const Batch *batch, const Mover *movers, Transfer *transfers)
{
  const Screw borne = whole_impulse(batch, batch->borne);
  for (int lane = 0; lane < batch->lanes; lane++) {
    const Link *link = batch->links[lane];
    if (link->transfer < 0) continue;
    const Stride impulse = {vec_scale(batch->unit[lane], wide_lane(borne.linear, lane)),
                            vec_scale(batch->unit[lane], wide_lane(borne.angular, lane))};
    transfer_add(&transfers[link->transfer], impulse, &movers[link->a], wide_lane(batch->a.arm, lane), &movers[link->b],
                 wide_lane(batch->b.arm, lane));
  }
}

/* A batch in the middle of a pass. Each point waits for the one before it, so a pass takes a run's batches in turns,
 * and the processor overlaps their work. */
typedef struct {
  Traffic traffic, shifts;
  Halves motion, impulse;
  const char *ahead;
} Work;

/* A point's impulse becomes kept - mass * speed, but may not pull. */
typedef struct {
  Wide kept, mass;
} Aim;

static void solve_push(const Batch *batch, BatchPoint *point, Aim aim, Work *work)
{
  const WideVec response = wide_apply(&batch->pressing, push_at(point, wide(1)));
  const Wide wanted = wide_fused(-aim.mass, normal_speed_at(point, work->motion.pressing), aim.kept);
  const Wide push = wide_if(wanted > 0, wanted), change = push - point->push;
  point->push = push;
  work->motion.pressing = wide_add_scaled(work->motion.pressing, change, response);
  work->impulse.pressing = wide_add_scaled(work->impulse.pressing, change, push_at(point, wide(1)));
}

/* Stops the point's sliding, as far as Coulomb's cone allows. */
static void solve_grip(const Batch *batch, const BatchPoint *point, BatchGrip *grip, Work *work)
{
  const WideVec sliding = work->motion.sliding;
  Wide x = wide_fused(-grip->mass, wide_fused(-sliding.z, point->y, sliding.x), grip->x);
  Wide y = wide_fused(-grip->mass, wide_fused(sliding.z, point->x, sliding.y), grip->y);
  const Wide size = wide_sqrt(wide_fused(x, x, y * y)), most = batch->friction * point->push;
  const WideMask slides = size > most;
  const Wide scale = wide_select(slides, most / size, wide(1));
  x *= scale;
  y *= scale;
  const WideVec change = grip_at(point, x - grip->x, y - grip->y);
  grip->x = x;
  grip->y = y;
  work->motion.sliding = wide_add(sliding, wide_apply(&batch->sliding, change));
  work->impulse.sliding = wide_add(work->impulse.sliding, change);
}

static Aim soft_aim(const Batch *batch, const BatchPoint *point, float rate)
{
  const WideMask apart = point->separation > 0; /* a gap closes rigidly, so a fast body stops at the surface */
  const Wide parting = wide_greater(batch->bias_rate * point->separation, -batch->parting_speed);
  const Wide bias = wide_select(apart, point->separation * rate, parting);
  const Wide mass = wide_select(apart, point->mass, (1 - batch->impulse_scale) * point->mass);
  const Wide kept = point->push - wide_if(~apart, batch->impulse_scale * point->push) - mass * bias;
  return (Aim){kept, mass};
}

/* A gap that is still open is left to the next sub-step, whose impacts need the full speed. */
static Aim rigid_aim(const BatchPoint *point, float rate)
{
  const WideMask apart = point->separation > 0;
  const Wide mass = wide_if(~apart | (point->push > 0), point->mass);
  return (Aim){point->push - mass * wide_if(apart, rate * point->separation), mass};
}

/* One turn through a patch's points leaves a body that lands flat with a spin. Lanes with a blow take more turns; in
 * the others, a point keeps its impulse. */
static void repeat_for_blows(Batch *batch, float rate, bool relaxing, Work *work)
{
  if (!batch->any_hit) return;
  for (int turn = 0; turn < BLOW_TURNS; turn++) {
    for (int i = 0; i < batch->point_count; i++) {
      BatchPoint *point = &batch->points[i];
      const Aim aim = relaxing ? rigid_aim(point, rate) : soft_aim(batch, point, rate);
      const Aim masked = {wide_select(batch->hit, aim.kept, point->push), wide_if(batch->hit, aim.mass)};
      solve_push(batch, point, masked, work);
    }
  }
}

/* A large island's rows do not stay in cache. Each stage asks for a few lines of the next run, so that they arrive
 * during the arithmetic. */
static void fetch_ahead(Work *work, int lines)
{
#pragma GCC unroll 16
  for (int i = 0; i < lines; i++, work->ahead += CACHE_LINE) __builtin_prefetch(work->ahead, 0, 2);
}

KERNEL void run_solve(Run run, float rate)
{
  enum { STAGE_LINES = (offsetof(Batch, sliding) / CACHE_LINE + 7) / 8 };
  Work work[RUN_BATCHES];
  Batch *batches = run.batches;
  for (int k = 0; k < run.count; k++) {
    work[k].ahead = (const char *)&batches[k + RUN_BATCHES];
    fetch_ahead(&work[k], STAGE_LINES);
    gather(&batches[k], run.movers, offsetof(Mover, velocity), &work[k].traffic);
    fetch_ahead(&work[k], STAGE_LINES);
  }
  for (int k = 0; k < run.count; k++) {
    fetch_ahead(&work[k], STAGE_LINES);
    work[k].motion.pressing = pressing_part(&batches[k], relative_motion(&batches[k], &work[k].traffic));
    work[k].impulse.pressing = (WideVec){wide(0), wide(0), wide(0)};
  }
  for (int i = 0; i < run.point_count; i++)
    for (int k = 0; k < run.count; k++) {
      BatchPoint *point = &batches[k].points[i];
      fetch_ahead(&work[k], STAGE_LINES / 2);
      solve_push(&batches[k], point, soft_aim(&batches[k], point, rate), &work[k]);
    }
  for (int k = 0; k < run.count; k++) repeat_for_blows(&batches[k], rate, false, &work[k]);
  for (int k = 0; k < run.count; k++) {
    fetch_ahead(&work[k], STAGE_LINES);
    strike(&batches[k], pressing_impulse(&batches[k], work[k].impulse.pressing), &work[k].traffic);
  }
  for (int k = 0; k < run.count; k++) {
    fetch_ahead(&work[k], STAGE_LINES);
    scatter(&batches[k], &work[k].traffic, run.movers);
    fetch_ahead(&work[k], STAGE_LINES);
  }
}

static void update_separations(Batch *batch, const Traffic *shifts)
{
  const WideVec moved = pressing_part(batch, relative_motion(batch, shifts));
  for (int i = 0; i < batch->point_count; i++)
    batch->points[i].separation = batch->grips[i].first_separation + normal_speed_at(&batch->points[i], moved);
}

static void begin_friction(const Batch *batch, Work *work)
{
  const WideVec pushed = work->impulse.pressing;
  WideVec sliding = wide_add_scaled(work->motion.sliding, pushed.x, batch->coupling[0]);
  sliding = wide_add_scaled(sliding, pushed.y, batch->coupling[1]);
  work->motion.sliding = wide_add_scaled(sliding, pushed.z, batch->coupling[2]);
}

KERNEL void run_relax(Run run, float rate)
{
  enum { STAGE_LINES = 7 };
  Work work[RUN_BATCHES];
  Batch *batches = run.batches;
  for (int k = 0; k < run.count; k++) {
    work[k].ahead = (const char *)&batches[k + RUN_BATCHES].lanes;
    fetch_ahead(&work[k], STAGE_LINES);
    gather(&batches[k], run.movers, offsetof(Mover, shift), &work[k].shifts);
    fetch_ahead(&work[k], STAGE_LINES);
    gather(&batches[k], run.movers, offsetof(Mover, velocity), &work[k].traffic);
    fetch_ahead(&work[k], STAGE_LINES);
  }
  for (int k = 0; k < run.count; k++) {
    update_separations(&batches[k], &work[k].shifts);
    fetch_ahead(&work[k], STAGE_LINES);
    const Screw motion = relative_motion(&batches[k], &work[k].traffic);
    work[k].motion = (Halves){pressing_part(&batches[k], motion), sliding_part(&batches[k], motion)};
    work[k].impulse.pressing = work[k].impulse.sliding = (WideVec){wide(0), wide(0), wide(0)};
  }
  for (int i = 0; i < run.point_count; i++)
    for (int k = 0; k < run.count; k++) {
      fetch_ahead(&work[k], STAGE_LINES / 2);
      solve_push(&batches[k], &batches[k].points[i], rigid_aim(&batches[k].points[i], rate), &work[k]);
    }
  for (int k = 0; k < run.count; k++) repeat_for_blows(&batches[k], rate, true, &work[k]);
  for (int k = 0; k < run.count; k++) begin_friction(&batches[k], &work[k]);
  for (int i = 0; i < run.point_count; i++)
    for (int k = 0; k < run.count; k++) {
      fetch_ahead(&work[k], 5);
      solve_grip(&batches[k], &batches[k].points[i], &batches[k].grips[i], &work[k]);
    }
  for (int k = 0; k < run.count; k++) {
    fetch_ahead(&work[k], STAGE_LINES);
    strike(&batches[k], whole_impulse(&batches[k], work[k].impulse), &work[k].traffic);
  }
  for (int k = 0; k < run.count; k++) {
    fetch_ahead(&work[k], STAGE_LINES);
    scatter(&batches[k], &work[k].traffic, run.movers);
    fetch_ahead(&work[k], STAGE_LINES);
  }
}
