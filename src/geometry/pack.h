/* Shapes as bytes, so that they can move between ranks and into caches. They come back bit for bit. */
#pragma once

#include "core/text.h"
#include "geometry/shape.h"

/* Frames keep these bytes, so raise this when their layout changes. */
enum { SHAPE_LAYOUT = 1 };

typedef LIST(uint8_t) ShapeBytes;

/* Appends. Equal shapes give equal bytes, which need no alignment. */
void shape_pack(const Shape *shape, ShapeBytes *bytes);
/* Reads what shape_pack wrote, and moves the cursor past it. */
Shape *shape_unpack(const uint8_t **cursor);

Shape *shape_copy(const Shape *shape);

/* shape_unpack trusts its bytes, so those from a file must match this first. */
static inline int64_t shape_checksum(const uint8_t *bytes, size_t length)
{
  return (int64_t)(text_hash(0, (const char *)bytes, length) >> 1);
}
