/* Walls that are thinner than a cell, or that move further than they are thick. Private to couple/. */
#pragma once

#include "couple/draw.h"

/* Whether a body can slip between a cell's corners. */
bool is_thin(const Domain *domain, const BodyImage *body);

/* Whether most of it cannot. A mesh with horns or fins is both. */
bool is_thick(const Domain *domain, const BodyImage *body);

/* Collective. Places the cells' anchors, when the distance holds the thick bodies and no others. */
PetscErrorCode thin_place_anchors(Canvas *canvas);

/* Whether the body separates a cell from the one below it along an axis. */
bool thin_separates(const Canvas *canvas, const BodyImage *body, int axis, int i, int j, int k);

/* Lists in solids->swept the cells that the bodies have passed over, from their earlier poses to those just drawn. */
void thin_find_swept(Canvas *canvas, const BodyImage *bodies, size_t count);
