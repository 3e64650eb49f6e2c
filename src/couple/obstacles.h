/* Bodies as obstacles to a fluid: keeps the grid's solids where the rigid bodies are. */
#pragma once

#include "grid/solids.h"
#include "rigid/rigid.h"

typedef struct Obstacles Obstacles;

Obstacles *obstacles_create(Rigid *rigid, Solids *solids);
void obstacles_destroy(Obstacles *obstacles);

/* Collective. Draws the bodies where they are, as at the start or after a restart. */
PetscErrorCode obstacles_update(void *obstacles, const Step *step);

/* Collective. Call it when the bodies have taken a step. The fluid must take it in that many equal parts, so that no
 * body crosses more than `longest_move` cells in one. */
PetscErrorCode obstacles_plan(Obstacles *obstacles, const Step *step, double longest_move, int *parts);
/* A stage: draws the bodies where they were at the end of a part of that step, if any has moved. */
PetscErrorCode obstacles_move(void *obstacles, const Step *part);

/* The bodies that this rank has drawn, as the solids number them. Their shapes are not valid. */
const BodyImage *obstacles_drawn(const Obstacles *obstacles, size_t *count);

/* Where any body was at the instant of the planned step that the solids now show. */
Pose obstacles_pose(const Obstacles *obstacles, const BodyImage *body);

/* The largest sum of |u_i| / h_i on the bodies that this rank has drawn. */
double obstacles_rate(const Obstacles *obstacles);
