/* pumice check */
#include "cli/command.h"
#include "sim/estimate.h"

static PetscErrorCode check(Sim *sim, const char *ranks_text, Text *report)
{
  char *rest = "";
  const long ranks = ranks_text ? strtol(ranks_text, &rest, 10) : sim->world.ranks;
  PetscFunctionBeginUser;
  InputCheck(!*rest && ranks >= 1 && ranks <= 10000000,
             "command line: --ranks %s is not allowed; give a whole number from 1", ranks_text);
  char *resolved = deck_as_yaml(sim->deck);
  const PetscErrorCode code = estimate_describe(sim, (int)ranks, report);
  if (!code && sim->world.rank == 0) printf("%s\n%s", resolved, report->chars);
  free(resolved);
  PetscFunctionReturn(code);
}

PetscErrorCode command_check(const Arguments *arguments)
{
  char *const *words = arguments->words.items;
  Text report = {0};
  Sim *sim;
  PetscFunctionBeginUser;
  PetscErrorCode code = sim_read(PETSC_COMM_WORLD, words[0], words + 1, (int)arguments->words.count - 1, &sim);
  if (!code) code = check(sim, arguments->option[OPTION_RANKS], &report);
  PetscCall(sim_destroy(sim));
  free(report.chars);
  PetscFunctionReturn(code);
}
