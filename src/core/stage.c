#include "core/stage.h"

#include <string.h>

#include "core/text.h"

static PetscErrorCode find_timer(Timers *timers, const char *name, size_t *row)
{
  PetscFunctionBeginUser;
  for (*row = 0; *row < timers->rows.count; ++*row)
    if (!strcmp(timers->rows.items[*row].name, name)) PetscFunctionReturn(0);
  Timer timer = {.name = name};
  PetscCall(PetscLogEventRegister(name, PETSC_OBJECT_CLASSID, &timer.event));
  LIST_PUSH(timers->rows, timer);
  PetscFunctionReturn(0);
}

PetscErrorCode stage_run(Timers *timers, Stage stage, const Step *step)
{
  size_t row;
  PetscFunctionBeginUser;
  PetscCall(find_timer(timers, stage.name, &row));
  const double siblings = timers->inner_seconds, began = MPI_Wtime();
  timers->inner_seconds = 0;
  PetscCall(PetscLogEventBegin(timers->rows.items[row].event, 0, 0, 0, 0));
  const PetscErrorCode code = stage.run(stage.solver, step);
  PetscCall(PetscLogEventEnd(timers->rows.items[row].event, 0, 0, 0, 0));
  const double seconds = MPI_Wtime() - began;
  timers->rows.items[row].seconds += seconds - timers->inner_seconds;
  timers->inner_seconds = siblings + seconds;
  if (code && !timers->failed) timers->failed = stage.name;
  PetscFunctionReturn(code);
}

PetscErrorCode timers_credit(Timers *timers, const char *name, double seconds)
{
  size_t row;
  PetscFunctionBeginUser;
  LIST_PUSH(timers->names, text_format("%s", name));
  PetscCall(find_timer(timers, timers->names.items[timers->names.count - 1], &row));
  timers->rows.items[row].seconds += seconds;
  PetscFunctionReturn(0);
}

void timers_clear(Timers *timers)
{
  for (size_t n = 0; n < timers->names.count; n++) free(timers->names.items[n]);
  free(timers->names.items);
  free(timers->rows.items);
}
