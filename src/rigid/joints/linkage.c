/* Sorts joints into mechanisms, which are solved directly, and those that yield, which are solved one by one. */
#include "core/sets.h"
#include "rigid/joints/tie.h"

struct Linkage {
  const Joints *joints;
  LIST(Tie) yielding;
  LIST(Mechanism *) mechanisms;
  Mechanism **bouncing; /* the mechanism that takes each body's bounces, or NULL */
  size_t body_count;
  Wrench *added; /* to each body's motion in the last sub-step */
  double substep;
};

static Tie tie_of(const JointLink *link, const JointBody *bodies)
{
  Tie tie = {.joint = link->joint, .bodies = {link->bodies[0], link->bodies[1]}};
  for (int end = 0; end < 2; end++) {
    const Pose piece = pose_relative(bodies[link->bodies[end]].pose, link->pieces[end]);
    const Pose frame = link->joint->frames[end];
    tie.frames[end] = (Pose){pose_to_world(piece, frame.position), quat_multiply(piece.rotation, frame.rotation)};
  }
  return tie;
}

static bool is_dynamic(const Tie *tie, int end, const JointBody *bodies)
{
  return bodies[tie->bodies[end]].inverse_mass > 0;
}

static void add_mechanism(Linkage *linkage, const Tie *ties, size_t count, const JointBody *bodies, int32_t *scratch)
{
  Mechanism *mechanism = mechanism_new(ties, count, bodies, scratch);
  LIST_PUSH(linkage->mechanisms, mechanism);
  for (const Tie *tie = ties; tie < ties + count; tie++)
    if (bodies[tie->bodies[0]].is_share || bodies[tie->bodies[1]].is_share) return;
  for (const Tie *tie = ties; tie < ties + count; tie++)
    for (int end = 0; end < 2; end++)
      if (is_dynamic(tie, end, bodies)) linkage->bouncing[tie->bodies[end]] = mechanism;
}

static void find_mechanisms(Linkage *linkage, const Tie *ties, size_t count, const JointBody *bodies)
{
  int32_t *sets = sets_new(linkage->body_count), *keys = NEW(int32_t, count);
  for (size_t i = 0; i < count; i++)
    if (is_dynamic(&ties[i], 0, bodies) && is_dynamic(&ties[i], 1, bodies))
      sets_join(sets, ties[i].bodies[0], ties[i].bodies[1]);
  for (size_t i = 0; i < count; i++) keys[i] = sets_find(sets, ties[i].bodies[!is_dynamic(&ties[i], 0, bodies)]);
  const Buckets buckets = buckets_new(keys, count, linkage->body_count);
  Tie *sorted = NEW(Tie, count);
  for (size_t i = 0; i < count; i++) sorted[i] = ties[buckets.order[i]];
  for (size_t set = 0; set < linkage->body_count; set++) {
    const size_t size = (size_t)(buckets.starts[set + 1] - buckets.starts[set]);
    if (size) add_mechanism(linkage, sorted + buckets.starts[set], size, bodies, sets);
  }
  free(sorted);
  buckets_free(buckets);
  free(keys);
  free(sets);
}

Linkage *linkage_new(const Joints *joints, const JointLink *links, size_t link_count, Supports *supports,
                     const JointBody *bodies, size_t body_count)
{
  Linkage *linkage = NEW(Linkage, 1);
  LIST(Tie) rigid = {0};
  *linkage = (Linkage){joints, .bouncing = NEW(Mechanism *, body_count), .body_count = body_count,
                       .added = NEW(Wrench, body_count)};
  for (size_t i = 0; i < link_count; i++) {
    const Tie tie = tie_of(&links[i], bodies);
    if (tie.joint->broken) continue;
    if (tie.bodies[0] == tie.bodies[1] || !(is_dynamic(&tie, 0, bodies) || is_dynamic(&tie, 1, bodies)))
      tie_follow(&tie, bodies);
    else if (joint_yields(tie.joint))
      LIST_PUSH(linkage->yielding, tie);
    else
      LIST_PUSH(rigid, tie);
  }
  for (Support *support = supports->items; support < supports->items + supports->count; support++) {
    support_note_slip(support, bodies);
    LIST_PUSH(rigid, (Tie){.support = support, .bodies = {support->bodies[0], support->bodies[1]}});
  }
  find_mechanisms(linkage, rigid.items, rigid.count, bodies);
  free(rigid.items);
  return linkage;
}

void linkage_free(Linkage *linkage)
{
  if (!linkage) return;
  for (size_t i = 0; i < linkage->mechanisms.count; i++) mechanism_free(linkage->mechanisms.items[i]);
  free(linkage->mechanisms.items);
  free(linkage->yielding.items);
  free(linkage->bouncing);
  free(linkage->added);
  free(linkage);
}

Mechanism *linkage_brace(Linkage *linkage, const JointBody *bodies, int32_t body, double substep)
{
  if (linkage->bouncing[body]) mechanism_brace(linkage->bouncing[body], bodies, substep);
  return linkage->bouncing[body];
}

/* Called with -1 before a pass and 1 after it, this adds what the pass did to `added`. */
static void note_motion(Linkage *linkage, const JointBody *bodies, double sign)
{
  for (size_t i = 0; i < linkage->body_count; i++)
    linkage->added[i] = wrench_add_scaled(linkage->added[i], sign, body_motion(&bodies[i]));
}

void linkage_warm_start(Linkage *linkage, JointBody *bodies, double substep, bool repeated)
{
  linkage->substep = substep;
  for (size_t i = 0; i < linkage->body_count; i++) {
    if (repeated && bodies[i].inverse_mass > 0)
      body_set_motion(&bodies[i], wrench_sub(body_motion(&bodies[i]), linkage->added[i]));
    linkage->added[i] = (Wrench){0};
  }
  note_motion(linkage, bodies, -1);
  for (size_t i = 0; i < linkage->yielding.count; i++)
    yielding_warm_start(&linkage->yielding.items[i], bodies, substep);
  for (size_t i = 0; i < linkage->mechanisms.count; i++)
    mechanism_warm_start(linkage->mechanisms.items[i], bodies, substep);
  note_motion(linkage, bodies, 1);
}

void linkage_solve(Linkage *linkage, JointBody *bodies, double time)
{
  note_motion(linkage, bodies, -1);
  for (size_t i = 0; i < linkage->yielding.count; i++)
    yielding_solve(&linkage->yielding.items[i], bodies, linkage->substep);
  for (size_t i = 0; i < linkage->mechanisms.count; i++)
    mechanism_solve(linkage->mechanisms.items[i], bodies, linkage->joints, time);
  note_motion(linkage, bodies, 1);
}

void linkage_relax(Linkage *linkage, JointBody *bodies)
{
  note_motion(linkage, bodies, -1);
  for (size_t i = 0; i < linkage->yielding.count; i++)
    yielding_relax(&linkage->yielding.items[i], bodies, linkage->substep);
  for (size_t i = 0; i < linkage->mechanisms.count; i++) mechanism_relax(linkage->mechanisms.items[i], bodies);
  note_motion(linkage, bodies, 1);
}
