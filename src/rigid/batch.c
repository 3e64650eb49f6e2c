/* Sequential impulses with soft constraints and relaxation: the "soft step" of Catto's Solver2D (box2d.org, 2024).
 * Within a cycle the arms, normals and inertias are frozen, and a separation follows the movers' shift and turn.
 * A contact's points are solved in the axes of its patch, where each touches three numbers; the bodies get the sum. */
#include "rigid/batch.h"

#define KERNEL __attribute__((flatten))
#define BLOW_TURNS 12

/* A velocity and spin, a shift and turn, or an impulse and its moment. */
typedef struct {
  WideVec linear, angular;
} Screw;

static Screw gather_velocities(const BatchSide *side)
{
  return (Screw){wide_gather_vec(side->movers, offsetof(Mover, velocity)),
                 wide_gather_vec(side->movers, offsetof(Mover, spin))};
}

static Screw gather_shifts(const BatchSide *side)
{
  return (Screw){wide_gather_vec(side->movers, offsetof(Mover, shift)),
                 wide_gather_vec(side->movers, offsetof(Mover, turn))};
}

static void scatter_velocities(const BatchSide *side, Screw motion)
{
#pragma GCC unroll 8
  for (int lane = 0; lane < LANES; lane++) {
    Mover *mover = (Mover *)side->movers[lane];
    mover->velocity = wide_lane(motion.linear, lane);
    mover->spin = wide_lane(motion.angular, lane);
  }
}

/* b's motion relative to a's, at the patch's origin. */
static Screw relative_motion(const Batch *batch, Screw a, Screw b)
{
  return (Screw){wide_sub(wide_add(b.linear, wide_cross(b.angular, batch->b.arm)),
                          wide_add(a.linear, wide_cross(a.angular, batch->a.arm))),
                 wide_sub(b.angular, a.angular)};
}

static WideVec pressing_part(const Batch *batch, Screw motion)
{
  return (WideVec){wide_dot(motion.linear, batch->normal), wide_dot(motion.angular, batch->tangent_x),
                   wide_dot(motion.angular, batch->tangent_y)};
}

static WideVec sliding_part(const Batch *batch, Screw motion)
{
  return (WideVec){wide_dot(motion.linear, batch->tangent_x), wide_dot(motion.linear, batch->tangent_y),
                   wide_dot(motion.angular, batch->normal)};
}

static Screw pressing_impulse(const Batch *batch, WideVec pressing)
{
  return (Screw){wide_scale(pressing.x, batch->normal),
                 wide_add_scaled(wide_scale(pressing.y, batch->tangent_x), pressing.z, batch->tangent_y)};
}

static Screw whole_impulse(const Batch *batch, WideVec pressing, WideVec sliding)
{
  const Screw part = pressing_impulse(batch, pressing);
  return (Screw){
      wide_add_scaled(wide_add_scaled(part.linear, sliding.x, batch->tangent_x), sliding.y, batch->tangent_y),
      wide_add_scaled(part.angular, sliding.z, batch->normal)};
}

static Screw response_of(const BatchSide *side, Screw impulse)
{
  return (Screw){wide_scale(side->inverse_mass, impulse.linear),
                 wide_apply(&side->inverse_inertia, wide_add(impulse.angular, wide_cross(side->arm, impulse.linear)))};
}

/* The impulse is that on b, at the patch's origin. */
static void strike(const Batch *batch, Screw a, Screw b, Screw impulse)
{
  const Screw lost = response_of(&batch->a, impulse), gained = response_of(&batch->b, impulse);
  scatter_velocities(&batch->a, (Screw){wide_sub(a.linear, lost.linear), wide_sub(a.angular, lost.angular)});
  scatter_velocities(&batch->b, (Screw){wide_add(b.linear, gained.linear), wide_add(b.angular, gained.angular)});
}

static Wide normal_speed_at(const BatchPoint *point, WideVec pressing)
{
  return pressing.x + (pressing.y * point->y - pressing.z * point->x);
}

static WideVec push_at(const BatchPoint *point, Wide push)
{
  return (WideVec){push, push * point->y, -push * point->x};
}

static WideVec grip_at(const BatchPoint *point, Wide x, Wide y)
{
  return (WideVec){x, y, point->x * y - point->y * x};
}

static Screw total_impulse(const Batch *batch)
{
  WideVec pressing = {0}, sliding = {0};
  for (int i = 0; i < batch->point_count; i++) {
    const BatchPoint *point = &batch->points[i];
    pressing = wide_add(pressing, push_at(point, point->push));
    sliding = wide_add(sliding, grip_at(point, point->grip_x, point->grip_y));
  }
  return whole_impulse(batch, pressing, sliding);
}

KERNEL void batch_warm_start(const Batch *batch)
{
  strike(batch, gather_velocities(&batch->a), gather_velocities(&batch->b), total_impulse(batch));
}

void batch_transfer(const Batch *batch, Transfer *transfers)
{
  const Screw impulse = total_impulse(batch);
  for (int lane = 0; lane < batch->lanes; lane++)
    if (batch->links[lane].transfer >= 0)
      transfer_add(&transfers[batch->links[lane].transfer],
                   (Stride){wide_lane(impulse.linear, lane), wide_lane(impulse.angular, lane)}, batch->a.movers[lane],
                   wide_lane(batch->a.arm, lane), batch->b.movers[lane], wide_lane(batch->b.arm, lane));
}

/* A point's impulse becomes kept - mass * speed, but may not pull. */
typedef struct {
  Wide kept, mass;
} Aim;

/* Returns the change of impulse. */
static WideVec solve_push(const Batch *batch, BatchPoint *point, Aim aim, WideVec *pressing)
{
  const WideVec response = wide_apply(&batch->pressing, push_at(point, wide(1)));
  const Wide wanted = aim.kept - aim.mass * normal_speed_at(point, *pressing), push = wide_if(wanted > 0, wanted);
  const Wide change = push - point->push;
  point->push = push;
  *pressing = wide_add_scaled(*pressing, change, response);
  return push_at(point, change);
}

/* Stops the point's sliding, as far as Coulomb's cone allows. Returns the change of impulse. */
static WideVec solve_grip(const Batch *batch, BatchPoint *point, WideVec *sliding)
{
  Wide x = point->grip_x - point->tangent_mass * (sliding->x - sliding->z * point->y);
  Wide y = point->grip_y - point->tangent_mass * (sliding->y + sliding->z * point->x);
  const Wide square = x * x + y * y, most = batch->friction * point->push;
  const WideMask slides = square > most * most;
  const Wide scale = wide_select(slides, most, wide(1)) / wide_sqrt(wide_select(slides, square, wide(1)));
  x *= scale;
  y *= scale;
  const WideVec change = grip_at(point, x - point->grip_x, y - point->grip_y);
  point->grip_x = x;
  point->grip_y = y;
  *sliding = wide_add(*sliding, wide_apply(&batch->sliding, change));
  return change;
}

static Aim soft_aim(const Batch *batch, const BatchPoint *point, double rate)
{
  const WideMask apart = point->separation > 0; /* a gap closes rigidly, so a fast body stops at the surface */
  const Wide parting = wide_greater(batch->bias_rate * point->separation, -batch->parting_speed);
  const Wide bias = wide_select(apart, point->separation * rate, parting);
  const Wide mass = wide_select(apart, point->normal_mass, batch->mass_scale * point->normal_mass);
  const Wide kept = point->push - wide_if(~apart, batch->impulse_scale * point->push) - mass * bias;
  return (Aim){kept, mass};
}

/* A gap that is still open is left to the next sub-step, whose impacts need the full speed. */
static Aim rigid_aim(const BatchPoint *point, double rate)
{
  const WideMask apart = point->separation > 0;
  const Wide mass = wide_if(~apart | (point->push > 0), point->normal_mass);
  return (Aim){point->push - mass * wide_if(apart, rate * point->separation), mass};
}

/* One turn through a patch's points leaves a body that lands flat with a spin. Lanes with a blow take more turns; in
 * the others, a point keeps its impulse. */
static void repeat_for_blows(Batch *batch, double rate, bool relaxing, WideVec *pressing, WideVec *pushed)
{
  if (!wide_any(batch->hit)) return;
  for (int turn = 0; turn < BLOW_TURNS; turn++) {
    for (int i = 0; i < batch->point_count; i++) {
      BatchPoint *point = &batch->points[i];
      const Aim aim = relaxing ? rigid_aim(point, rate) : soft_aim(batch, point, rate);
      const Aim masked = {wide_select(batch->hit, aim.kept, point->push), wide_if(batch->hit, aim.mass)};
      *pushed = wide_add(*pushed, solve_push(batch, point, masked, pressing));
    }
  }
}

/* A batch in the middle of a pass. Each point waits for the one before it, so a pass takes a run's batches in turns,
 * and the processor overlaps their work. */
typedef struct {
  Screw a, b;
  WideVec pressing, sliding, pushed, gripped;
} Work;

static Screw begin_work(const Batch *batch, Work *work)
{
  work->a = gather_velocities(&batch->a);
  work->b = gather_velocities(&batch->b);
  const Screw relative = relative_motion(batch, work->a, work->b);
  work->pressing = pressing_part(batch, relative);
  work->pushed = (WideVec){0};
  return relative;
}

KERNEL void run_solve(Run run, double rate)
{
  Work work[RUN_BATCHES];
  Batch *batches = run.batches;
  for (int k = 0; k < run.count; k++) begin_work(&batches[k], &work[k]);
  for (int i = 0; i < run.point_count; i++)
    for (int k = 0; k < run.count; k++) {
      BatchPoint *point = &batches[k].points[i];
      const Aim aim = soft_aim(&batches[k], point, rate);
      work[k].pushed = wide_add(work[k].pushed, solve_push(&batches[k], point, aim, &work[k].pressing));
    }
  for (int k = 0; k < run.count; k++) repeat_for_blows(&batches[k], rate, false, &work[k].pressing, &work[k].pushed);
  for (int k = 0; k < run.count; k++)
    strike(&batches[k], work[k].a, work[k].b, pressing_impulse(&batches[k], work[k].pushed));
}

static void update_separations(Batch *batch)
{
  const WideVec moved =
      pressing_part(batch, relative_motion(batch, gather_shifts(&batch->a), gather_shifts(&batch->b)));
  for (int i = 0; i < batch->point_count; i++)
    batch->points[i].separation = batch->points[i].first_separation + normal_speed_at(&batch->points[i], moved);
}

static void begin_friction(const Batch *batch, Work *work)
{
  work->sliding = wide_add_scaled(work->sliding, work->pushed.x, batch->coupling[0]);
  work->sliding = wide_add_scaled(work->sliding, work->pushed.y, batch->coupling[1]);
  work->sliding = wide_add_scaled(work->sliding, work->pushed.z, batch->coupling[2]);
  work->gripped = (WideVec){0};
}

KERNEL void run_relax(Run run, double rate)
{
  Work work[RUN_BATCHES];
  Batch *batches = run.batches;
  for (int k = 0; k < run.count; k++) {
    update_separations(&batches[k]);
    work[k].sliding = sliding_part(&batches[k], begin_work(&batches[k], &work[k]));
  }
  for (int i = 0; i < run.point_count; i++)
    for (int k = 0; k < run.count; k++) {
      BatchPoint *point = &batches[k].points[i];
      work[k].pushed =
          wide_add(work[k].pushed, solve_push(&batches[k], point, rigid_aim(point, rate), &work[k].pressing));
    }
  for (int k = 0; k < run.count; k++) repeat_for_blows(&batches[k], rate, true, &work[k].pressing, &work[k].pushed);
  for (int k = 0; k < run.count; k++) begin_friction(&batches[k], &work[k]);
  for (int i = 0; i < run.point_count; i++)
    for (int k = 0; k < run.count; k++)
      work[k].gripped = wide_add(work[k].gripped, solve_grip(&batches[k], &batches[k].points[i], &work[k].sliding));
  for (int k = 0; k < run.count; k++)
    strike(&batches[k], work[k].a, work[k].b, whole_impulse(&batches[k], work[k].pushed, work[k].gripped));
}
