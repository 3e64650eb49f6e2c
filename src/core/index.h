/* A table from 64-bit keys to places in a list, by open addressing. Start with {0}, and free `slots`. */
#pragma once

#include "core/memory.h"
#include "core/random.h"

typedef struct {
  int64_t key;
  int32_t after; /* one more than the place, so that 0 is empty */
} IndexSlot;

typedef struct {
  IndexSlot *slots;
  size_t count, capacity; /* a power of two */
} Index;

static inline IndexSlot *index_slot(const Index *index, int64_t key)
{
  size_t place = random_key(0, (uint64_t)key) & (index->capacity - 1);
  while (index->slots[place].after && index->slots[place].key != key) place = (place + 1) & (index->capacity - 1);
  return &index->slots[place];
}

/* -1 if the key is absent. */
static inline int32_t index_find(const Index *index, int64_t key)
{
  return index->count ? index_slot(index, key)->after - 1 : -1;
}

static inline void index_set(Index *index, int64_t key, int32_t place)
{
  if (2 * index->count >= index->capacity) {
    const Index old = *index;
    index->capacity = old.capacity ? 4 * old.capacity : 64;
    index->slots = NEW(IndexSlot, index->capacity);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.slots[i].after) *index_slot(index, old.slots[i].key) = old.slots[i];
    free(old.slots);
  }
  IndexSlot *slot = index_slot(index, key);
  index->count += !slot->after;
  *slot = (IndexSlot){key, place + 1};
}
