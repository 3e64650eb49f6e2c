/* pumice check */
#include "cli/command.h"
#include "sim/estimate.h"
#include "sim/restart.h"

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

/* It takes no lock, so it works while the run is going. */
static PetscErrorCode check_restart(const Arguments *arguments)
{
  char *const *words = arguments->words.items;
  char *folder = arguments_folder(arguments, "");
  bool finished = false;
  Sim *sim;
  PetscFunctionBeginUser;
  PetscErrorCode code = sim_read(PETSC_COMM_WORLD, words[0], words + 1, (int)arguments->words.count - 1, &sim);
  if (!code) code = restart_begin(sim, folder, &finished);
  if (!code && sim->world.rank == 0)
    printf("# restart: the run in %s %s\n%s", folder,
           finished          ? "has finished already"
           : sim->checkpoint ? "would go on"
                             : "would start from time 0",
           sim->checkpoint && !finished ? sim->past.restarts.chars + sim->past.latest_restart : "");
  PetscCall(sim_destroy(sim));
  free(folder);
  PetscFunctionReturn(code);
}

PetscErrorCode command_check(const Arguments *arguments)
{
  char *const *words = arguments->words.items;
  Text report = {0};
  Sim *sim;
  PetscFunctionBeginUser;
  InputCheck(arguments->option[OPTION_RESTART] || !arguments->option[OPTION_OUT],
             "command line: check takes --out only with --restart; add that, or leave it out");
  if (arguments->option[OPTION_RESTART]) PetscCall(check_restart(arguments));
  PetscErrorCode code = sim_read(PETSC_COMM_WORLD, words[0], words + 1, (int)arguments->words.count - 1, &sim);
  if (!code) code = check(sim, arguments->option[OPTION_RANKS], &report);
  PetscCall(sim_destroy(sim));
  free(report.chars);
  PetscFunctionReturn(code);
}
