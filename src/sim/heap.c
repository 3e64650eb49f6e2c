#include "sim/heap.h"

#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

void heap_map_large_blocks(void)
{
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 1 << 16); /* SuperLU_DIST, which PETSc may load, sets it to 0 */
  mallopt(M_MMAP_THRESHOLD, 1 << 19);
#endif
}
