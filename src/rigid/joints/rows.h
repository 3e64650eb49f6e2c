/* A joint as scalar constraints. Each row gives the impulse -weight (rate + bias), within its bounds. */
#pragma once

#include "rigid/joints/tie.h"

enum { PART_STEADYING = PART_COUNT, MOST_ROWS = 12 };

typedef struct {
  int part;
  Wrench unit;  /* the load of a unit impulse on end 0, about frame 0's origin */
  Wrench on[2]; /* and on each body, about its centre of mass */
  double error; /* what a lock is out by, or a limit has left */
  double weight, bias, least, most;
  double impulse;
  bool held;     /* at a bound, which is then its impulse */
  bool strained; /* beyond a bound, by a bounce */
} Row;

typedef struct {
  Tie tie;
  int32_t nodes[2];        /* in its mechanism, or -1 for an end that is not dynamic */
  int count;               /* 0 once it has broken */
  int own_count;           /* without the steadying rows, which come last */
  double bending, swaying; /* their weights */
  Wrench jolt;             /* the impulse of the bounces before this sub-step */
  Row rows[MOST_ROWS];
} Rows;

static inline double row_rate(const Tie *tie, const Row *row, const JointBody *bodies)
{
  return wrench_dot(row->on[0], body_motion(&bodies[tie->bodies[0]])) +
         wrench_dot(row->on[1], body_motion(&bodies[tie->bodies[1]]));
}

/* Without a weight or bounds. */
Row row_of(const Tie *tie, const JointBody *bodies, int part, Wrench unit);
/* Makes the rows for the bodies' present poses, with the joint's last loads as their impulses. */
void rows_make(Rows *rows, const JointBody *bodies, double substep);
/* The rate of the joint's coordinate. */
double tie_rate(const Tie *tie, const JointBody *bodies);
/* Sets the weights, biases and bounds for the coming move, as if the bodies went on in straight lines. */
void rows_aim(Rows *rows, const JointBody *bodies, double substep, double motor_rate);
/* Corrects the biases for the arcs that the bodies would take at their present velocities. Returns the sum of
 * weight times the square of each change. */
double rows_follow_arcs(Rows *rows, const JointBody *bodies, double substep);
/* steady.c. Damps the joint's bending as far as its impulses call for. Returns whether that is much more than
 * it was. */
bool rows_steady(Rows *rows, const JointBody *bodies, double substep);
/* Sets the rows up for what is to be added to their impulses after the move. */
void rows_aim_to_relax(Rows *rows, double substep, double motor_rate);
/* Keeps the impulses as the joint's loads, or adds them to those. */
void rows_store(const Rows *rows, double substep, bool adding);

/* supports.c. Makes a support's rows, with its last loads as their impulses, or with `adding` for what is to be added
 * to those after the move. */
void rows_make_support(Rows *rows, double substep, bool adding);
void rows_store_support(const Rows *rows, const JointBody *bodies, double substep, bool adding);
