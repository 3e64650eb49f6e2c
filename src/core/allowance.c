#include "core/allowance.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/memory.h"
#include "core/text.h"
#include "core/vec.h"

double allowance_of_host(void)
{
  const long pages = sysconf(_SC_PHYS_PAGES);
  return pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
}

/* The number after `label` on the first line that starts with it; 0 if there is none. */
static double read_number(const char *path, const char *label)
{
  double number = 0;
  char line[256];
  FILE *file = fopen(path, "r");
  while (file && number == 0 && fgets(line, sizeof line, file))
    if (!strncmp(line, label, strlen(label))) number = strtod(line + strlen(label), NULL);
  if (file) fclose(file);
  return number;
}

/* Looks at a group and at all above it. In a container, only the upper ones may be visible. */
static void tighten(GroupAllowance *tightest, const char *root, const char *mount, char *group, const char *name)
{
  for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
    *end = '\0';
    char *path = text_format("%s%s%s/%s", root, mount, group, name);
    const double bytes = read_number(path, ""); /* 0 for "max" */
    struct stat file;
    if (bytes > 0 && bytes <= tightest->bytes && !stat(path, &file)) *tightest = (GroupAllowance){bytes, file.st_ino};
    free(path);
  }
}

GroupAllowance allowance_of_group(const char *root)
{
  GroupAllowance tightest = {INFINITY, 0};
  char *path = text_format("%s/proc/self/cgroup", root), line[4096];
  FILE *file = fopen(path, "r");
  while (file && fgets(line, sizeof line, file)) { /* NUMBER:CONTROLLERS:GROUP */
    char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) continue;
    *group++ = '\0';
    group[strcspn(group, "\n")] = '\0';
    if (!*controllers)
      tighten(&tightest, root, "/sys/fs/cgroup", group, "memory.max");
    else if (strstr(controllers, "memory"))
      tighten(&tightest, root, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
  }
  if (file) fclose(file);
  free(path);
  return tightest;
}

double allowance_in_use(const char *entry)
{
  return 1024 * read_number("/proc/self/status", entry);
}

static double left_under(int resource, const char *entry)
{
  struct rlimit limit;
  if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY) return INFINITY;
  return (double)limit.rlim_cur - allowance_in_use(entry);
}

double allowance_left_to_process(void)
{
  return lesser(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:"));
}
