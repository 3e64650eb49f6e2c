/* Allocation that cannot fail: out of memory, the process ends with a message, and mpirun ends the other ranks.
 * Everything here is released with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

/* Zeroed. Large blocks cost no memory until they are written. */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
enum { FIELD_SPARE_ITEMS = 32, CACHE_LINE = 64 };
/* For a large array that will be swept from end to end. It is zeroed, has room for a vector's load at its last item,
 * and lies on huge pages if the system lends them, so it costs all its memory soon after the first write. */
void *memory_new_field(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* The same, starting on a cache line. It costs its memory at once. */
void *memory_new_aligned(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
/* These return a block with room for `needed` items, growing geometrically. New items are not zeroed. */
void *memory_grow(void *block, size_t *capacity, size_t needed, size_t size) __attribute__((returns_nonnull));

static inline void *memory_reserve(void *block, size_t *capacity, size_t needed, size_t size)
{
  return block && needed <= *capacity ? block : memory_grow(block, capacity, needed, size);
}

#define NEW(type, count) ((type *)memory_new(count, sizeof(type)))
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* A growable array: `LIST(Contact) contacts = {0}; LIST_PUSH(contacts, contact); free(contacts.items);` */
#define LIST(type)                                                                                                     \
  struct {                                                                                                             \
    type *items;                                                                                                       \
    size_t count, capacity;                                                                                            \
  }
#define LIST_RESERVE(list, needed)                                                                                     \
  ((list).items = memory_reserve((list).items, &(list).capacity, needed, sizeof *(list).items))
#define LIST_PUSH(list, ...) (LIST_RESERVE(list, (list).count + 1), (list).items[(list).count++] = (__VA_ARGS__))

/* Gives back the room that a finished list will not need. */
#define LIST_TRIM(list)                                                                                                \
  ((list).items = memory_resize((list).items, (list).capacity = (list).count, sizeof *(list).items))

#define SWAP(type, a, b)                                                                                               \
  do {                                                                                                                 \
    type swapped_ = (a);                                                                                               \
    (a) = (b);                                                                                                         \
    (b) = swapped_;                                                                                                    \
  } while (0)
