/* Disjoint sets of the numbers 0 to n - 1, with path halving. A set is named by its least member, so the name does not
 * depend on the order of joining. */
#pragma once

#include <stdint.h>

#include "core/memory.h"

static inline int32_t *sets_new(size_t count)
{
  int32_t *parents = memory_resize(NULL, count, sizeof *parents);
  for (size_t i = 0; i < count; i++) parents[i] = (int32_t)i;
  return parents;
}

static inline int32_t sets_find(int32_t *parents, int32_t member)
{
  for (; parents[member] != member; member = parents[member]) parents[member] = parents[parents[member]];
  return member;
}

static inline void sets_join(int32_t *parents, int32_t a, int32_t b)
{
  a = sets_find(parents, a);
  b = sets_find(parents, b);
  parents[a < b ? b : a] = a < b ? a : b;
}

/* A stable counting sort. The items with key k are order[starts[k]] up to order[starts[k + 1]]; those with a negative
 * key are left out. The caller frees both. */
typedef struct {
  int32_t *order, *starts;
} Buckets;

static inline Buckets buckets_new(const int32_t *keys, size_t count, size_t key_count)
{
  const Buckets buckets = {memory_resize(NULL, count, sizeof(int32_t)), NEW(int32_t, key_count + 2)};
  for (size_t i = 0; i < count; i++)
    if (keys[i] >= 0) buckets.starts[keys[i] + 2]++;
  for (size_t key = 2; key < key_count + 2; key++) buckets.starts[key] += buckets.starts[key - 1];
  for (size_t i = 0; i < count; i++)
    if (keys[i] >= 0) buckets.order[buckets.starts[keys[i] + 1]++] = (int32_t)i;
  return buckets;
}

static inline void buckets_free(Buckets buckets)
{
  free(buckets.order);
  free(buckets.starts);
}
