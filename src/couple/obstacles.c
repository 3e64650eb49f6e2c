#include "couple/obstacles.h"

#include "couple/course.h"
#include "couple/thin.h"
#include "geometry/algebra.h"
#include "grid/advect.h"

typedef LIST(BodyImage) Images;

struct Obstacles {
  Rigid *rigid;
  Canvas canvas;
  Images drawn;       /* their shapes are no longer valid */
  LIST(bool) changed; /* for each of them */
  double rate;
  bool warned_of_size;

  /* The step in hand. */
  Step step;
  LIST(Course) courses; /* of the bodies that come near this rank's cells at any time in it */
  Images placed;        /* the same bodies, at one instant */
  double share_left;    /* of the step, at that instant */
};

Obstacles *obstacles_create(Rigid *rigid, Solids *solids)
{
  Obstacles *obstacles = NEW(Obstacles, 1);
  obstacles->rigid = rigid;
  canvas_init(&obstacles->canvas, solids);
  return obstacles;
}

void obstacles_destroy(Obstacles *obstacles)
{
  if (!obstacles) return;
  canvas_clear(&obstacles->canvas);
  free(obstacles->drawn.items);
  free(obstacles->changed.items);
  free(obstacles->courses.items);
  free(obstacles->placed.items);
  free(obstacles);
}

static bool same_state(const BodyImage *a, const BodyImage *b)
{
  return a->id == b->id && same_pose(a->pose, b->pose) && vec_is_zero(vec_sub(a->velocity, b->velocity)) &&
         vec_is_zero(vec_sub(a->spin, b->spin));
}

/* The rate is convex in position, so over the body's box, cut to the domain, it peaks at a corner. */
static double body_rate(const Domain *domain, const BodyImage *body)
{
  const Bounds bounds = shape_bounds(body->shape, body->pose);
  double peak = 0;
  for (int corner = 0; corner < 8; corner++) {
    Vec3 point = vec(0, 0, 0);
    double rate = 0;
    for (int axis = 0; axis < domain->dimensions; axis++)
      point.at[axis] = clamp((corner >> axis & 1 ? bounds.upper : bounds.lower).at[axis], domain->lower.at[axis],
                             domain->upper.at[axis]);
    for (int axis = 0; axis < domain->dimensions; axis++)
      rate += fabs(body_velocity_at(body, point).at[axis]) / domain->spacing.at[axis];
    peak = greater(peak, rate);
  }
  return peak;
}

/* A thin wall in the last half cell of a period lies between the centres on either side of the periodic face. */
static bool is_cut_off(const Domain *domain, const BodyImage *body)
{
  Bounds bounds = shape_bounds(body->shape, body->pose);
  for (int axis = 0; axis < domain->dimensions; axis++)
    if (bounds.lower.at[axis] > domain->upper.at[axis] - domain->spacing.at[axis] / 2) bounds.upper.at[axis] = INFINITY;
  return domain_cuts_off(domain, bounds);
}

/* Whether it is a grain or a rod, which can lie between the lines that join the cells' centres. A convex shape's volume
 * over its thickness and length is about its width. */
static bool may_go_unseen(const Domain *domain, const BodyImage *body)
{
  const Shape *shape = body->shape;
  const Vec3 h = domain->spacing;
  const bool flat = domain->dimensions == 2;
  if (domain->stands_in || !is_thin(domain, body)) return false;
  const double width = shape_is_convex(shape)
                           ? greater(shape->volume / shape->thickness / (flat ? 1 : 2 * shape->reach), shape->thickness)
                           : shape->reach;
  return width < greater(greater(h.x, h.y), flat ? 0 : h.z);
}

/* What any rank's bodies have shown. */
enum { SEEN_MOVED, SEEN_THIN, SEEN_CUT_OFF, SEEN_SMALL, SEEN_COUNT };

static void warn(Obstacles *obstacles, const double seen[SEEN_COUNT])
{
  World *world = obstacles->canvas.solids->grid->world;
  if (seen[SEEN_CUT_OFF] > 0)
    world_warn(world, "a body crosses a periodic face, and is cut off there: bodies do not wrap round. If its "
                      "other part should show, add a copy one period away");
  if (seen[SEEN_SMALL] == -INFINITY || obstacles->warned_of_size) return;
  obstacles->warned_of_size = true;
  deck_warn(
      world, rigid_body_entry(obstacles->rigid, (int64_t)-seen[SEEN_SMALL]),
      "it, or a piece of it, is about as narrow as a cell or less, so the fluid may pass as if it were not there; "
      "if it matters to the flow, use finer cells");
}

/* Draws the placed bodies, if any has changed. Those that are not near this rank's cells count for nothing, so that a
 * restart, which does not know where they came from, draws at the same steps. */
static PetscErrorCode draw(Obstacles *obstacles)
{
  Canvas *canvas = &obstacles->canvas;
  const Grid *grid = canvas->solids->grid;
  const Images before = obstacles->drawn;
  Images *drawn = &obstacles->drawn;
  double seen[SEEN_COUNT] = {[SEEN_SMALL] = -INFINITY};
  PetscFunctionBeginUser;
  *drawn = (Images){0};
  obstacles->changed.count = 0;
  obstacles->rate = 0;
  for (size_t n = 0; n < obstacles->placed.count; n++) {
    const BodyImage *body = &obstacles->placed.items[n];
    const Bounds bounds = shape_bounds(body->shape, body->pose);
    if (!same_pose(body->pose, body->earlier)) seen[SEEN_MOVED] = 1;
    if (grid_cells_near(grid, bounds, DRAW_MARGIN).hi[0] == 0) continue;
    if (LIST_PUSH(obstacles->changed, drawn->count >= before.count || !same_state(body, &before.items[drawn->count])))
      seen[SEEN_MOVED] = 1;
    if (is_thin(&grid->domain, body)) seen[SEEN_THIN] = 1;
    if (is_cut_off(&grid->domain, body)) seen[SEEN_CUT_OFF] = 1;
    if (may_go_unseen(&grid->domain, body) && grid_cells_near(grid, bounds, 0).hi[0] > 0)
      seen[SEEN_SMALL] = greater(seen[SEEN_SMALL], -(double)body->id);
    obstacles->rate = greater(obstacles->rate, body_rate(&grid->domain, body));
    LIST_PUSH(*drawn, *body);
  }
  if (drawn->count != before.count) seen[SEEN_MOVED] = 1;
  free(before.items);
  PetscCall(grid_reduce(grid, MPI_MAX, SEEN_COUNT, seen));
  warn(obstacles, seen);
  canvas->solids->swept.count = 0;
  if (seen[SEEN_MOVED] == 0) PetscFunctionReturn(0);
  PetscCall(canvas_draw(canvas, drawn->items, obstacles->changed.items, drawn->count, seen[SEEN_THIN] > 0));
  PetscFunctionReturn(solids_finish(canvas->solids));
}

static int ranks_touched(const void *grid, const BodyImage *body, int *ranks)
{
  return grid_ranks_near(grid, shape_bounds(body->shape, body->pose), DRAW_MARGIN, ranks);
}

PetscErrorCode obstacles_update(void *self, const Step *step)
{
  Obstacles *obstacles = self;
  const BodyImage *bodies;
  size_t count;
  (void)step;
  PetscFunctionBeginUser;
  PetscCall(rigid_share_bodies(obstacles->rigid, AUDIENCE_FLUID, ranks_touched, obstacles->canvas.solids->grid, &bodies,
                               &count));
  obstacles->placed.count = 0;
  for (size_t n = 0; n < count; n++) {
    LIST_PUSH(obstacles->placed, bodies[n]);
    obstacles->placed.items[n].earlier = bodies[n].pose;
  }
  PetscFunctionReturn(draw(obstacles));
}

static int ranks_passed(const void *self, const BodyImage *body, int *ranks)
{
  const Obstacles *obstacles = self;
  const Grid *grid = obstacles->canvas.solids->grid;
  const Course course = course_of(body, obstacles->step.dt);
  return grid_ranks_near(grid, course_bounds(&course, &grid->domain), DRAW_MARGIN, ranks);
}

static PetscErrorCode plan_courses(Obstacles *obstacles, const BodyImage *bodies, size_t count, double longest_move,
                                   double *cells)
{
  obstacles->courses.count = 0;
  for (size_t n = 0; n < count; n++) {
    const Course course = course_of(&bodies[n], obstacles->step.dt);
    const double crossed = course_cells(&course, &obstacles->canvas.solids->grid->domain);
    const Vec3 at = bodies[n].centre;
    RunCheck(crossed <= MOST_SPLITS * longest_move,
             "the body %s at (%g, %g, %g) moves %.3g cells in a step, and the gas can follow %g; take shorter steps",
             deck_name(rigid_body_entry(obstacles->rigid, bodies[n].id)), at.x, at.y, at.z, crossed,
             MOST_SPLITS * longest_move);
    *cells = greater(*cells, crossed);
    LIST_PUSH(obstacles->courses, course);
  }
  return 0;
}

PetscErrorCode obstacles_plan(Obstacles *obstacles, const Step *step, double longest_move, int *parts)
{
  const Grid *grid = obstacles->canvas.solids->grid;
  const BodyImage *bodies;
  size_t count;
  double cells = 0;
  PetscFunctionBeginUser;
  obstacles->step = *step;
  obstacles->share_left = 1;
  PetscCall(rigid_share_bodies(obstacles->rigid, AUDIENCE_FLUID, ranks_passed, obstacles, &bodies, &count));
  PetscCall(error_agree(grid->world->comm, plan_courses(obstacles, bodies, count, longest_move, &cells)));
  PetscCall(grid_reduce(grid, MPI_MAX, 1, &cells));
  *parts = (int)greater(ceil(cells / longest_move - 1e-3), 1); /* a prescribed body's velocity is not exact */
  PetscFunctionReturn(0);
}

PetscErrorCode obstacles_move(void *self, const Step *part)
{
  Obstacles *obstacles = self;
  const double share_left = (obstacles->step.end - part->end) / obstacles->step.dt;
  const int64_t version = obstacles->canvas.solids->version;
  PetscFunctionBeginUser;
  obstacles->placed.count = 0;
  for (size_t n = 0; n < obstacles->courses.count; n++) {
    BodyImage body = course_ago(&obstacles->courses.items[n], share_left);
    body.earlier = course_ago(&obstacles->courses.items[n], obstacles->share_left).pose;
    LIST_PUSH(obstacles->placed, body);
  }
  obstacles->share_left = share_left;
  PetscCall(draw(obstacles));
  if (obstacles->canvas.solids->version != version)
    thin_find_swept(&obstacles->canvas, obstacles->placed.items, obstacles->placed.count);
  PetscFunctionReturn(0);
}

const BodyImage *obstacles_drawn(const Obstacles *obstacles, size_t *count)
{
  *count = obstacles->drawn.count;
  return obstacles->drawn.items;
}

Pose obstacles_pose(const Obstacles *obstacles, const BodyImage *body)
{
  const Course course = course_of(body, obstacles->step.dt);
  return course_ago(&course, obstacles->share_left).pose;
}

double obstacles_rate(const Obstacles *obstacles)
{
  return obstacles->rate;
}
