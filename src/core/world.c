#include "core/world.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"

PetscErrorCode world_init(World *world, MPI_Comm comm)
{
  PetscFunctionBeginUser;
  *world = (World){.dimensions = 3};
  PetscCall(PetscCommDuplicate(comm, &world->comm, NULL));
  PetscCallMPI(MPI_Comm_rank(comm, &world->rank));
  PetscCallMPI(MPI_Comm_size(comm, &world->ranks));
  PetscFunctionReturn(0);
}

PetscErrorCode world_clear(World *world)
{
  PetscFunctionBeginUser;
  for (size_t i = 0; i < world->warnings.count; i++) free(world->warnings.items[i]);
  free(world->warnings.items);
  timers_clear(&world->timers);
  free(world->gauges.items);
  free(world->publishers.items);
  free(world->state.items);
  PetscCall(PetscCommDestroy(&world->comm));
  PetscFunctionReturn(0);
}

void world_warn(World *world, const char *format, ...)
{
  if (world->rank != 0) return;
  char warning[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(warning, sizeof warning, format, arguments);
  va_end(arguments);
  for (size_t i = 0; i < world->warnings.count; i++)
    if (!strcmp(world->warnings.items[i], warning)) return;
  LIST_PUSH(world->warnings, text_format("%s", warning));
  if (world->quiet) return;
  const char *wipe_progress_bar = isatty(STDERR_FILENO) ? "\r\033[K" : "";
  fprintf(stderr, "%swarning: %s\n", wipe_progress_bar, warning);
}
