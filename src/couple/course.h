/* Where a body was during the latest step. Its course is the parabola, in position and in angle, that joins its two
 * poses and ends with its present velocity. That is exact for a constant acceleration, and for any number of turns. */
#pragma once

#include "grid/domain.h"
#include "rigid/rigid.h"

typedef struct {
  const BodyImage *body;
  double dt;
  Vec3 own_centre;   /* in the shape's frame */
  Vec3 stray, twist; /* the shift and the turn from where steady motion would have started, to where the body did */
} Course;

bool same_pose(Pose a, Pose b);

Course course_of(const BodyImage *body, double dt);

/* The body as it was that share of the step ago. The poses at 0 and 1 are exact. */
BodyImage course_ago(const Course *course, double share);

/* Contains all of the domain that the body passes. */
Bounds course_bounds(const Course *course, const Domain *domain);

/* The most cells along any axis that its outline would cross in the step, at its greatest speed. */
double course_cells(const Course *course, const Domain *domain);
