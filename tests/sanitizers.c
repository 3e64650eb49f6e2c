/* The settings of ASan, its leak checker and UBSan. A build with sanitizers links them into every program. */
#include <dlfcn.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers look for these names */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__lsan_default_suppressions(void);
int __lsan_is_turned_off(void);

/* Naming this to the linker draws the file out of its archive. */
const char sanitizer_settings = 0;

/* A finding's exit status must differ from pumice's own, and PETSc's signal handler must not hide a crash. */
const char *__asan_default_options(void)
{
  return "exitcode=99:handle_segv=2:allocator_may_return_null=1:print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
  return "exitcode=99:print_stacktrace=1";
}

/* What MPI and the C library keep to the end. PETSc and HDF5 are not here: what they keep, we failed to close. */
const char *__lsan_default_suppressions(void)
{
  return "leak:libmpi.so\nleak:libopen-pal.so\nleak:libopen-rte.so\nleak:libpmix.so\nleak:libhwloc.so\nleak:hwloc_\n"
         "leak:libevent\nleak:mca_\nleak:vasprintf\nleak:__argz_add_sep\n";
}

/* Python, ParaView and graphics drivers leave thousands of blocks behind, so a run with Catalyst goes unchecked. */
int __lsan_is_turned_off(void)
{
  return dlsym(dlopen(NULL, RTLD_LAZY), "Py_Initialize") != NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* MPI's components stay loaded, so that their leaks can still be told from ours. */
int dlclose(void *library)
{
  (void)library;
  return 0;
}
