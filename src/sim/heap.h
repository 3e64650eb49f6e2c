/* How the C library hands out memory. */
#pragma once

/* Gives each large block fresh pages, and returns them when it is freed. It acts on the whole process. Call it before
 * building what is often made anew: on reused pages, fields that are never written, and the holes that growing lists
 * leave, add half to the memory. */
void heap_map_large_blocks(void);
