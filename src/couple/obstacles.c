#include "couple/obstacles.h"

#include "couple/draw.h"

struct Obstacles {
  Rigid *rigid;
  Canvas canvas;
  LIST(BodyImage) drawn; /* their shapes are no longer valid */
  double rate;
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
  free(obstacles);
}

static int ranks_touching(const void *grid, const BodyImage *body, int *ranks)
{
  return grid_ranks_near(grid, shape_bounds(body->shape, body->pose), DRAW_MARGIN, ranks);
}

static bool same_vector(Vec3 a, Vec3 b)
{
  return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool same_state(const BodyImage *a, const BodyImage *b)
{
  const Quat p = a->pose.rotation, q = b->pose.rotation;
  return a->id == b->id && same_vector(a->pose.position, b->pose.position) && p.w == q.w && p.x == q.x && p.y == q.y &&
         p.z == q.z && same_vector(a->velocity, b->velocity) && same_vector(a->spin, b->spin);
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

PetscErrorCode obstacles_update(void *self, const Step *step)
{
  Obstacles *obstacles = self;
  const Grid *grid = obstacles->canvas.solids->grid;
  const BodyImage *bodies;
  size_t count;
  (void)step;
  PetscFunctionBeginUser;
  PetscCall(rigid_share_bodies(obstacles->rigid, ranks_touching, grid, &bodies, &count));
  bool moved = count != obstacles->drawn.count;
  for (size_t n = 0; n < count && !moved; n++) moved = !same_state(&bodies[n], &obstacles->drawn.items[n]);
  bool cut_off = false;
  for (size_t n = 0; n < count && moved; n++)
    cut_off |= domain_cuts_off(&grid->domain, shape_bounds(bodies[n].shape, bodies[n].pose));
  double anywhere[2] = {moved, cut_off};
  PetscCall(grid_reduce(grid, MPI_MAX, 2, anywhere));
  if (anywhere[1] > 0)
    world_warn(grid->world, "a body crosses a periodic face, and is cut off there: bodies do not wrap round. If its "
                            "other part should show, add a copy one period away");
  if (anywhere[0] == 0) PetscFunctionReturn(0);
  obstacles->drawn.count = 0;
  obstacles->rate = 0;
  for (size_t n = 0; n < count; n++) {
    LIST_PUSH(obstacles->drawn, bodies[n]);
    obstacles->rate = greater(obstacles->rate, body_rate(&grid->domain, &bodies[n]));
  }
  canvas_draw(&obstacles->canvas, bodies, count);
  PetscFunctionReturn(solids_finish(obstacles->canvas.solids));
}

const BodyImage *obstacles_drawn(const Obstacles *obstacles, size_t *count)
{
  *count = obstacles->drawn.count;
  return obstacles->drawn.items;
}

double obstacles_rate(const Obstacles *obstacles)
{
  return obstacles->rate;
}
