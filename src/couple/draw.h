/* Draws bodies into a grid's solids. */
#pragma once

#include "grid/solids.h"
#include "rigid/rigid.h"

/* A rank needs the bodies that come within this many cells of its own. */
enum { DRAW_MARGIN = 2 };

typedef struct {
  Solids *solids;
  int32_t *nearest;                /* at each cell's lower corner, the body that gave its distance */
  uint8_t *buried, *buried_before; /* for each cell, a bit for each corner in a thick body: now, and a drawing ago */
  uint8_t *passed;                 /* scratch */
  LIST(Range) painted;             /* the cells round each body */
  Range window;                    /* the cells that the latest drawing has replaced */
  bool has_anchors;
} Canvas;

void canvas_init(Canvas *canvas, Solids *solids);
void canvas_clear(Canvas *canvas);

/* Collective. Brings the drawing up to date; call solids_finish afterwards. `changed` tells whether each body differs
 * from the one that had its place in the last list, and `any_thin` whether any rank has a thin body. */
PetscErrorCode canvas_draw(Canvas *canvas, const BodyImage *bodies, const bool *changed, size_t count, bool any_thin);

static inline Vec3 body_velocity_at(const BodyImage *body, Vec3 point)
{
  return vec_add(body->velocity, vec_cross(body->spin, vec_sub(point, body->centre)));
}
