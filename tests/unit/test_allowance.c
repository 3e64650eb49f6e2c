/* Control groups are read from a folder that is laid out as /proc and /sys are. */
#include "core/allowance.h"
#include "io_fixture.h"

#include <sys/stat.h>

static void put(const char *root, const char *name, const char *text)
{
  char *path = text_format("%s/%s", root, name);
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    (void)mkdir(path, 0777);
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
  free(path);
}

static void the_tightest_group_above_a_task_counts(void **state)
{
  Fixture fixture;
  (void)state;
  fixture_begin(&fixture);
  char *root = text_format("%s/%d", fixture.folder, fixture.world.rank);
  assert_true(isinf(allowance_of_group(root).bytes));

  put(root, "sys/fs/cgroup/slurm/memory.max", "9000000000\n");
  put(root, "sys/fs/cgroup/slurm/job_7/memory.max", "4000000000\n");
  put(root, "sys/fs/cgroup/slurm/job_7/task_0/memory.max", "max\n");
  put(root, "sys/fs/cgroup/slurm/job_8/memory.max", "1000\n");
  put(root, "proc/self/cgroup", "0::/slurm/job_7/task_0\n");
  const GroupAllowance first = allowance_of_group(root);
  assert_near(first.bytes, 4e9, 0);
  put(root, "proc/self/cgroup", "0::/slurm/job_7/task_1\n");
  assert_int_equal(allowance_of_group(root).group, first.group);
  put(root, "proc/self/cgroup", "0::/slurm/job_8\n");
  assert_int_not_equal(allowance_of_group(root).group, first.group);

  /* Version 1 in a container, which sees its own group at the top. */
  put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n");
  put(root, "proc/self/cgroup", "5:cpu,cpuacct:/slurm/job_8\n4:memory:/docker/abc\n0::/\n");
  assert_near(allowance_of_group(root).bytes, 536870912, 0);
  free(root);
  fixture_end(&fixture);
}

HARNESS_MAIN(cmocka_unit_test(the_tightest_group_above_a_task_counts))
