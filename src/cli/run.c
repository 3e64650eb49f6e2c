/* pumice run */
#include "cli/command.h"
#include "sim/sim.h"

PetscErrorCode command_run(const Arguments *arguments)
{
  char *const *words = arguments->words.items;
  char *folder = arguments_folder(arguments, "");
  Sim *sim;
  PetscFunctionBeginUser;
  const bool restart = arguments->option[OPTION_RESTART], force = arguments->option[OPTION_FORCE];
  PetscErrorCode code = sim_read(PETSC_COMM_WORLD, words[0], words + 1, (int)arguments->words.count - 1, &sim);
  if (!code) code = study_refuse_folder(&sim->world, folder);
  if (!code) code = sim_run(sim, folder, restart ? RESULTS_CONTINUE : force ? RESULTS_REPLACE : RESULTS_REFUSE);
  PetscCall(sim_destroy(sim));
  free(folder);
  PetscFunctionReturn(code);
}
