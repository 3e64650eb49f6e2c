/* pumice volumize */
#include "post/volumize.h"

#include "cli/command.h"

PetscErrorCode command_volumize(const Arguments *arguments)
{
  char *const *words = arguments->words.items;
  const VolumizeRequest request = {words[0], words + 1, (int)arguments->words.count - 1,
                                   arguments->option[OPTION_FRAMES], arguments->option[OPTION_FORCE]};
  return volumize(PETSC_COMM_WORLD, &request);
}
