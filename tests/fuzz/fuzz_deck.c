/* libFuzzer's entry to the reader, overrides, resolving and expressions. `make fuzz` builds and runs it. */
#include "trial.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* PETSc's signal handler would hide crashes from the fuzzer. */
static void start_petsc(void)
{
  if (PetscOptionsSetValue(NULL, "-no_signal_handler", NULL) || PetscInitializeNoArguments() || error_install_handler())
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
  if (!PetscInitializeCalled) start_petsc();
  if (trial_run((const char *)bytes, size) == TRIAL_BROKEN) abort();
  return 0;
}
