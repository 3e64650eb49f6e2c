/* How much memory the system lets this process have. A limit that is absent or cannot be read is infinite. */
#pragma once

#include <stdint.h>

/* Physical memory, in bytes. */
double allowance_of_host(void);

typedef struct {
  double bytes;
  uint64_t group; /* the same in all processes of a host that share this limit */
} GroupAllowance;

/* The tightest limit among the control groups that hold this process, version 1 or 2. Batch systems and containers set
 * those. `root` is put before every path: "" for the real ones. */
GroupAllowance allowance_of_group(const char *root);

/* What `ulimit -v` and `ulimit -d` still leave to this process, in bytes. */
double allowance_left_to_process(void);

/* An entry of /proc/self/status, such as "VmHWM:", in bytes; 0 if there is none. */
double allowance_in_use(const char *entry);
