/* Solves all the joints of a mechanism at once, so that no ratio of masses makes a chain stretch. With the rows J,
 * their weights W and biases b, the change of the bodies' velocities v solves (M + J^T W J) dv = -J^T W (J v + b),
 * which has the sparsity of the mechanism itself. Rows that are held at a bound are loads instead, and which those are
 * is found by an active-set method. */
#include "rigid/joints/rows.h"
#include "rigid/stress/cholesky.h"

enum {
  BOLD_ROUNDS = 6,       /* these hold every row that passes its bound, which is quick but can go round in circles */
  RELEASING_ROUNDS = 64, /* after those, rows are only ever held, so the search ends */
  STEADYING_ROUNDS = 8,
  ARC_ROUNDS = 4
};
#define ARC_TOLERANCE 1e-3 /* of the first correction */

typedef struct {
  int32_t body;
  Wrench free;   /* its motion without the impulses that are being sought */
  Wrench warmth; /* what the warm start added */
} Node;

struct Mechanism {
  LIST(Node) nodes;
  Rows *joints; /* and after them the supports */
  double *motor_rates;
  size_t count, tie_count;
  double substep;
  Cholesky matrix;
  bool factored;
  bool braced;    /* whether the rows are set for bounces, and hold the impulses of those */
  Rows *breaking; /* the joint that they overload most */
  Wrench *values;
};

#define FOR_EACH_JOINT(rows, mechanism)                                                                                \
  for (Rows *rows = (mechanism)->joints; rows < (mechanism)->joints + (mechanism)->count; rows++)
#define FOR_EACH_TIE(rows, mechanism)                                                                                  \
  for (Rows *rows = (mechanism)->joints; rows < (mechanism)->joints + (mechanism)->tie_count; rows++)
#define FOR_EACH_SUPPORT(rows, mechanism)                                                                              \
  for (Rows *rows = (mechanism)->joints + (mechanism)->count; rows < (mechanism)->joints + (mechanism)->tie_count;     \
       rows++)
#define FOR_EACH_ROW(row, joint) for (Row *row = (joint)->rows; row < (joint)->rows + (joint)->count; row++)

Mechanism *mechanism_new(const Tie *ties, size_t count, const JointBody *bodies, int32_t *nodes)
{
  Mechanism *mechanism = NEW(Mechanism, 1);
  LIST(Coupling) couplings = {0};
  *mechanism = (Mechanism){.joints = NEW(Rows, count), .motor_rates = NEW(double, count), .tie_count = count};
  for (size_t i = 0; i < count; i++) nodes[ties[i].bodies[0]] = nodes[ties[i].bodies[1]] = -1;
  for (size_t i = 0; i < count; i++) {
    Rows *rows = &mechanism->joints[i];
    rows->tie = ties[i];
    mechanism->count += ties[i].joint != NULL;
    for (int end = 0; end < 2; end++) {
      const int32_t body = ties[i].bodies[end];
      if (nodes[body] < 0 && bodies[body].inverse_mass > 0) {
        nodes[body] = (int32_t)mechanism->nodes.count;
        LIST_PUSH(mechanism->nodes, (Node){.body = body});
      }
      rows->nodes[end] = nodes[body];
    }
    if (rows->nodes[0] >= 0 && rows->nodes[1] >= 0) LIST_PUSH(couplings, (Coupling){rows->nodes[0], rows->nodes[1]});
  }
  mechanism->matrix = cholesky_new((int32_t)mechanism->nodes.count, couplings.items, couplings.count);
  mechanism->values = NEW(Wrench, mechanism->nodes.count);
  free(couplings.items);
  return mechanism;
}

void mechanism_free(Mechanism *mechanism)
{
  cholesky_free(&mechanism->matrix);
  free(mechanism->values);
  free(mechanism->motor_rates);
  free(mechanism->joints);
  free(mechanism->nodes.items);
  free(mechanism);
}

static Block mass_block(const JointBody *body)
{
  const Mat3 own = mat_invert_symmetric(&body->inverse_inertia);
  const Mat3 inertia = mat_rotate_tensor(&own, body->pose.rotation, 1);
  Block block = {0};
  for (int axis = 0; axis < 3; axis++) {
    block.column[axis].at[axis] = 1 / body->inverse_mass;
    block.column[3 + axis].angular = inertia.column[axis];
  }
  return block;
}

static void add_joint_block(Mechanism *mechanism, Rows *rows, int first, int second)
{
  if (rows->nodes[first] < 0 || rows->nodes[second] < 0) return;
  Block block = {0};
  FOR_EACH_ROW (row, rows)
    for (int j = 0; j < 6 && !row->held; j++)
      block.column[j] = wrench_add_scaled(block.column[j], row->weight * row->on[second].at[j], row->on[first]);
  cholesky_add(&mechanism->matrix, rows->nodes[first], rows->nodes[second], &block);
}

static void factor(Mechanism *mechanism, const JointBody *bodies)
{
  cholesky_zero(&mechanism->matrix);
  for (int32_t i = 0; i < (int32_t)mechanism->nodes.count; i++) {
    const Block block = mass_block(&bodies[mechanism->nodes.items[i].body]);
    cholesky_add(&mechanism->matrix, i, i, &block);
  }
  FOR_EACH_TIE (rows, mechanism) {
    add_joint_block(mechanism, rows, 0, 0);
    add_joint_block(mechanism, rows, 1, 1);
    add_joint_block(mechanism, rows, 0, 1);
  }
  cholesky_factor(&mechanism->matrix);
  mechanism->factored = true;
}

static double wanted_impulse(const Rows *rows, const Row *row, const JointBody *bodies)
{
  return -row->weight * (row_rate(&rows->tie, row, bodies) + row->bias);
}

/* Sums each body's impulses into `values`: those that the rows have, or else want. */
static void sum_impulses(Mechanism *mechanism, const JointBody *bodies, bool wanted)
{
  for (size_t i = 0; i < mechanism->nodes.count; i++) mechanism->values[i] = (Wrench){0};
  FOR_EACH_TIE (rows, mechanism)
    FOR_EACH_ROW (row, rows) {
      const double impulse = wanted && !row->held ? wanted_impulse(rows, row, bodies) : row->impulse;
      for (int end = 0; end < 2; end++) {
        const int32_t node = rows->nodes[end];
        if (node >= 0) mechanism->values[node] = wrench_add_scaled(mechanism->values[node], impulse, row->on[end]);
      }
    }
}

static void solve_velocities(Mechanism *mechanism, JointBody *bodies)
{
  const Node *nodes = mechanism->nodes.items;
  if (!mechanism->factored) factor(mechanism, bodies);
  for (size_t i = 0; i < mechanism->nodes.count; i++) body_set_motion(&bodies[nodes[i].body], nodes[i].free);
  sum_impulses(mechanism, bodies, true);
  cholesky_solve(&mechanism->matrix, mechanism->values);
  for (size_t i = 0; i < mechanism->nodes.count; i++)
    body_set_motion(&bodies[nodes[i].body], wrench_add(nodes[i].free, mechanism->values[i]));
}

/* Takes the row's impulse from the solution. Returns whether it has reached its bound, or left it. */
static bool revise(Row *row, double wanted, bool may_release)
{
  const double allowed = clamp(wanted, row->least, row->most);
  if (row->held) {
    row->held = !may_release || allowed == row->impulse;
    return !row->held;
  }
  row->impulse = allowed;
  return row->held = wanted < row->least || wanted > row->most;
}

/* Moves the impulses towards the solution until the first reaches its bound, and holds that one. Each such move lowers
 * the energy, so no set of held rows comes twice. Returns false, and moves none, if no bound is in the way. */
static bool advance_to_bound(Mechanism *mechanism, const JointBody *bodies)
{
  Row *first = NULL;
  double share = INFINITY, bound = 0;
  FOR_EACH_TIE (rows, mechanism)
    FOR_EACH_ROW (row, rows) {
      const double wanted = wanted_impulse(rows, row, bodies), allowed = clamp(wanted, row->least, row->most);
      if (row->held || allowed == wanted || !((allowed - row->impulse) / (wanted - row->impulse) < share)) continue;
      share = (allowed - row->impulse) / (wanted - row->impulse);
      bound = allowed;
      first = row;
    }
  if (!first) return false;
  FOR_EACH_TIE (rows, mechanism)
    FOR_EACH_ROW (row, rows)
      if (!row->held) row->impulse += share * (wanted_impulse(rows, row, bodies) - row->impulse);
  first->impulse = bound;
  first->held = true;
  mechanism->factored = false;
  return true;
}

static void solve_rows(Mechanism *mechanism, JointBody *bodies)
{
  for (int round = 0; round == 0 || !mechanism->factored; round++) {
    solve_velocities(mechanism, bodies);
    if (round >= BOLD_ROUNDS && round < RELEASING_ROUNDS && advance_to_bound(mechanism, bodies)) continue;
    FOR_EACH_TIE (rows, mechanism)
      FOR_EACH_ROW (row, rows)
        if (revise(row, wanted_impulse(rows, row, bodies), round < RELEASING_ROUNDS)) mechanism->factored = false;
  }
}

static void break_joint(Rows *rows)
{
  joint_break(rows->tie.joint);
  rows->count = rows->own_count = 0;
  rows->jolt = (Wrench){0};
}

/* Locks take a bounce, as do the limits that bear a load and the motors that have not stalled. */
void mechanism_brace(Mechanism *mechanism, const JointBody *bodies, double substep)
{
  if (mechanism->braced) return;
  mechanism->braced = true;
  mechanism->substep = substep;
  FOR_EACH_SUPPORT (rows, mechanism) rows->count = 0;
  FOR_EACH_JOINT (rows, mechanism) {
    rows_make(rows, bodies, substep);
    rows_aim_to_relax(rows, substep, 0);
  }
  factor(mechanism, bodies);
}

void mechanism_strike(Mechanism *mechanism, int32_t body, Wrench impulse, Jolt jolt, void *context)
{
  const Node *nodes = mechanism->nodes.items;
  Wrench *changes = mechanism->values;
  for (size_t i = 0; i < mechanism->nodes.count; i++) changes[i] = nodes[i].body == body ? impulse : (Wrench){0};
  cholesky_solve(&mechanism->matrix, changes);
  for (size_t i = 0; i < mechanism->nodes.count; i++) jolt(context, nodes[i].body, changes[i]);
  FOR_EACH_JOINT (rows, mechanism)
    FOR_EACH_ROW (row, rows)
      for (int end = 0; end < 2 && !row->held; end++)
        if (rows->nodes[end] >= 0) row->impulse -= row->weight * wrench_dot(row->on[end], changes[rows->nodes[end]]);
}

static double usage_in_bounce(Rows *rows, double substep)
{
  Joint trial = *rows->tie.joint;
  Wrench load = {0};
  FOR_EACH_ROW (row, rows) load = wrench_add_scaled(load, trial.parts[row->part] + row->impulse / substep, row->unit);
  trial.force = load.linear;
  trial.torque = load.angular;
  return joint_usage(&trial);
}

/* A motor or limit that gives way spares its joint, so those go first. */
bool mechanism_is_strained(Mechanism *mechanism)
{
  bool any = false;
  double most = 1;
  mechanism->breaking = NULL;
  FOR_EACH_JOINT (rows, mechanism)
    FOR_EACH_ROW (row, rows)
      any |= row->strained = !row->held && (row->impulse < row->least || row->impulse > row->most);
  if (any) return true;
  FOR_EACH_JOINT (rows, mechanism) {
    const double usage = usage_in_bounce(rows, mechanism->substep);
    if (usage > most) mechanism->breaking = rows;
    most = greater(usage, most);
  }
  return mechanism->breaking != NULL;
}

void mechanism_give_way(Mechanism *mechanism, const JointBody *bodies)
{
  FOR_EACH_JOINT (rows, mechanism)
    FOR_EACH_ROW (row, rows) row->held |= row->strained;
  if (mechanism->breaking) break_joint(mechanism->breaking);
  factor(mechanism, bodies);
}

void mechanism_warm_start(Mechanism *mechanism, JointBody *bodies, double substep)
{
  mechanism->substep = substep;
  FOR_EACH_JOINT (rows, mechanism) {
    rows->jolt = (Wrench){0};
    for (int i = 0; i < rows->count && mechanism->braced; i++)
      rows->jolt = wrench_add_scaled(rows->jolt, rows->rows[i].impulse, rows->rows[i].unit);
    rows_make(rows, bodies, substep);
  }
  mechanism->braced = false;
  FOR_EACH_SUPPORT (rows, mechanism) rows_make_support(rows, substep, false);
  sum_impulses(mechanism, bodies, false);
  for (size_t i = 0; i < mechanism->nodes.count; i++) {
    Node *node = &mechanism->nodes.items[i];
    node->warmth = body_response(&bodies[node->body], mechanism->values[i]);
    body_set_motion(&bodies[node->body], wrench_add(body_motion(&bodies[node->body]), node->warmth));
  }
}

/* Each joint is steadied for its last load, and again if the new one is far greater, as when a chain snaps taut. */
static void solve_steadily(Mechanism *mechanism, JointBody *bodies)
{
  for (int round = 0; round < STEADYING_ROUNDS; round++) {
    FOR_EACH_JOINT (rows, mechanism)
      if (rows_steady(rows, bodies, mechanism->substep)) mechanism->factored = false;
    if (mechanism->factored) return;
    solve_rows(mechanism, bodies);
    FOR_EACH_JOINT (rows, mechanism) rows_store(rows, mechanism->substep, false);
  }
}

/* Newton's method with the matrix kept. It stops as soon as it gains nothing. */
static void follow_arcs(Mechanism *mechanism, JointBody *bodies)
{
  double first = 0, last = INFINITY;
  for (int round = 0; round < ARC_ROUNDS; round++) {
    double change = 0;
    FOR_EACH_JOINT (rows, mechanism) change += rows_follow_arcs(rows, bodies, mechanism->substep);
    if (round == 0) first = change;
    if (!(change < last) || change <= ARC_TOLERANCE * ARC_TOLERANCE * first) break;
    last = change;
    solve_rows(mechanism, bodies);
  }
  FOR_EACH_JOINT (rows, mechanism) rows_store(rows, mechanism->substep, false);
}

/* One at a time, since each that breaks relieves others. Returns whether one did. */
static bool break_weakest(Mechanism *mechanism)
{
  Rows *weakest = NULL;
  double most = 1;
  FOR_EACH_JOINT (rows, mechanism) {
    const double usage = joint_usage(rows->tie.joint);
    if (usage > most) weakest = rows;
    most = greater(usage, most);
  }
  if (!weakest) return false;
  break_joint(weakest);
  return true;
}

/* A joint that this sub-step would overload breaks before it, so it does not stop what tears it apart. */
void mechanism_solve(Mechanism *mechanism, JointBody *bodies, const Joints *joints, double time)
{
  for (Node *node = mechanism->nodes.items; node < mechanism->nodes.items + mechanism->nodes.count; node++)
    node->free = wrench_sub(body_motion(&bodies[node->body]), node->warmth);
  for (size_t i = 0; i < mechanism->count; i++) {
    Joint *joint = mechanism->joints[i].tie.joint;
    const double rate = joint->driven && !joint->broken ? motor_rate(joints, joint, time, mechanism->substep) : 0;
    joint->faulty |= !isfinite(rate);
    mechanism->motor_rates[i] = isfinite(rate) ? rate : 0;
  }
  do {
    for (size_t i = 0; i < mechanism->count; i++) {
      mechanism->joints[i].count = mechanism->joints[i].own_count;
      rows_aim(&mechanism->joints[i], bodies, mechanism->substep, mechanism->motor_rates[i]);
    }
    mechanism->factored = false;
    solve_steadily(mechanism, bodies);
    follow_arcs(mechanism, bodies);
  } while (break_weakest(mechanism));
  FOR_EACH_SUPPORT (rows, mechanism) rows_store_support(rows, bodies, mechanism->substep, false);
}

void mechanism_relax(Mechanism *mechanism, JointBody *bodies)
{
  for (Node *node = mechanism->nodes.items; node < mechanism->nodes.items + mechanism->nodes.count; node++)
    node->free = body_motion(&bodies[node->body]);
  for (size_t i = 0; i < mechanism->count; i++) {
    rows_make(&mechanism->joints[i], bodies, mechanism->substep);
    rows_aim_to_relax(&mechanism->joints[i], mechanism->substep, mechanism->motor_rates[i]);
  }
  FOR_EACH_SUPPORT (rows, mechanism) rows_make_support(rows, mechanism->substep, true);
  mechanism->factored = false;
  solve_rows(mechanism, bodies);
  FOR_EACH_SUPPORT (rows, mechanism) rows_store_support(rows, bodies, mechanism->substep, true);
  FOR_EACH_JOINT (rows, mechanism) rows_store(rows, mechanism->substep, true);
  break_weakest(mechanism);
  FOR_EACH_JOINT (rows, mechanism)
    if (rows->count) rows->tie.joint->rate = tie_rate(&rows->tie, bodies);
}
