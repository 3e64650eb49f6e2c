/* Shapes as bytes, so that they can move between ranks and into checkpoints. They come back bit for bit. */
#pragma once

#include "geometry/shape.h"

typedef LIST(uint8_t) ShapeBytes;

/* Appends. Equal shapes give equal bytes, which need no alignment. */
void shape_pack(const Shape *shape, ShapeBytes *bytes);
/* Reads what shape_pack wrote, and moves the cursor past it. */
Shape *shape_unpack(const uint8_t **cursor);
