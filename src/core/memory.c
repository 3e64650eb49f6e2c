#define _DEFAULT_SOURCE /* for madvise */
#include "core/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void *granted(void *block, size_t count, size_t size)
{
  if (block) return block;
  fprintf(stderr, "pumice: out of memory while asking for %.0f MB; use more nodes or a smaller problem\n",
          (double)count * (double)size / 1048576);
  _Exit(1);
}

void *memory_new(size_t count, size_t size)
{
  return granted(calloc(count ? count : 1, size ? size : 1), count, size);
}

static void *on_huge_pages(char *block, size_t bytes)
{
#ifdef MADV_HUGEPAGE
  const size_t page = (size_t)2 << 20, lead = -(uintptr_t)block % page;
  if (bytes >= lead + page) (void)madvise(block + lead, (bytes - lead) / page * page, MADV_HUGEPAGE);
#endif
  (void)bytes;
  return block;
}

void *memory_new_field(size_t count, size_t size)
{
  return on_huge_pages(memory_new(count + FIELD_SPARE_ITEMS, size), count * size);
}

void *memory_new_aligned(size_t count, size_t size)
{
  const size_t bytes = ((count + FIELD_SPARE_ITEMS) * size / CACHE_LINE + 1) * CACHE_LINE;
  return memset(on_huge_pages(granted(aligned_alloc(CACHE_LINE, bytes), count, size), bytes), 0, bytes);
}

void *memory_resize(void *block, size_t count, size_t size)
{
  if (size && count > SIZE_MAX / size) return granted(NULL, count, size);
  return granted(realloc(block, count && size ? count * size : 1), count, size);
}

void *memory_grow(void *block, size_t *capacity, size_t needed, size_t size)
{
  const size_t grown = *capacity + *capacity / 2 + 8;
  *capacity = needed > grown ? needed : grown;
  return memory_resize(block, *capacity, size);
}
