/* Lists whose items start on cache lines. A long one lies on huge pages, since its items are visited in no order. */
#pragma once

#include <string.h>

#include "core/memory.h"

static inline void *lines_reserve(void *block, size_t count, size_t *capacity, size_t needed, size_t size)
{
  if (block && needed <= *capacity) return block;
  *capacity = needed + needed / 4 + 8;
  void *grown = memory_new_aligned(*capacity * size, 1);
  if (block) memcpy(grown, block, count * size);
  free(block);
  return grown;
}

/* As LIST_RESERVE. */
#define LINES_RESERVE(list, needed)                                                                                    \
  ((list).items = lines_reserve((list).items, (list).count, &(list).capacity, needed, sizeof *(list).items))
