/* A contact as rows of a mechanism. Each point has one that pushes, and two for friction. Those are dampers, just
 * strong enough to give Coulomb's force at the last pass's slip. The slip then grows or dies from pass to pass until it
 * agrees. Bounded rows would be exact at once, but their search can end with friction that drives the slip. */
#include "rigid/joints/rows.h"

enum { ROWS_A_POINT = 3 };
#define STICKING 100 /* the weight of friction that holds, as a multiple of the push's */

void support_note_slip(Support *support, const JointBody *bodies)
{
  for (SupportPoint *point = support->points; point < support->points + support->count; point++) {
    const JointBody *a = &bodies[support->bodies[0]], *b = &bodies[support->bodies[1]];
    const Vec3 velocity = vec_sub(vec_add(b->velocity, vec_cross(b->spin, point->arms[1])),
                                  vec_add(a->velocity, vec_cross(a->spin, point->arms[0])));
    point->slip = vec_add_scaled(velocity, -vec_dot(velocity, support->normal), support->normal);
  }
}

static Row row_along(const SupportPoint *point, Vec3 way, double weight)
{
  return (Row){
      .unit.linear = way,
      .on = {wrench(vec_negate(way), vec_cross(way, point->arms[0])), wrench(way, vec_cross(point->arms[1], way))},
      .weight = weight,
      .least = -INFINITY,
      .most = INFINITY};
}

static Row pushing_row(const Support *support, const SupportPoint *point, double substep, bool adding)
{
  Row row = row_along(point, support->normal, support->weight);
  const double parting = adding ? 0 : greater(support->bias_rate * point->separation, -support->parting_speed);
  row.bias = point->separation > 0 ? point->separation / substep : parting;
  row.least = adding ? -substep * point->push : 0;
  row.impulse = adding ? 0 : substep * point->push;
  row.held = point->push == 0;
  return row;
}

static Row gripping_row(const Support *support, const SupportPoint *point, Vec3 way, double substep, bool adding)
{
  const double most = support->friction * substep * point->push, slip = vec_length(point->slip);
  const double sticking = STICKING * support->weight, had = substep * vec_dot(point->grip, way);
  Row row = row_along(point, way, slip * sticking > most ? most / slip : sticking);
  if (most == 0) {
    row.least = row.most = row.impulse = adding ? -had : 0;
    row.held = true;
  } else if (adding) {
    row.bias = had / row.weight;
  } else {
    row.impulse = had;
  }
  return row;
}

void rows_make_support(Rows *rows, double substep, bool adding)
{
  const Support *support = rows->tie.support;
  const Vec3 across = vec_perpendicular(support->normal), ways[] = {across, vec_cross(support->normal, across)};
  rows->count = 0;
  for (const SupportPoint *point = support->points; point < support->points + support->count; point++) {
    rows->rows[rows->count++] = pushing_row(support, point, substep, adding);
    for (int i = 0; i < 2; i++) rows->rows[rows->count++] = gripping_row(support, point, ways[i], substep, adding);
  }
}

void rows_store_support(const Rows *rows, const JointBody *bodies, double substep, bool adding)
{
  Support *support = rows->tie.support;
  const Row *row = rows->rows;
  for (SupportPoint *point = support->points; point < support->points + support->count; point++, row += ROWS_A_POINT) {
    point->push = greater((adding ? point->push : 0) + row[0].impulse / substep, 0);
    if (!adding) point->grip = vec(0, 0, 0);
    for (int i = 1; i < ROWS_A_POINT; i++)
      point->grip = vec_add_scaled(point->grip, row[i].impulse / substep, row[i].unit.linear);
  }
  support_note_slip(support, bodies);
}
