/* pumice volumize and pumice surface, which work on a run's stored particles. */
#include "cli/command.h"
#include "post/resurface.h"
#include "post/volumize.h"

static ArchiveRequest as_request(const Arguments *arguments)
{
  char *const *words = arguments->words.items;
  return (ArchiveRequest){words[0], words + 1, (int)arguments->words.count - 1, arguments->option[OPTION_FRAMES],
                          arguments->option[OPTION_FORCE]};
}

PetscErrorCode command_volumize(const Arguments *arguments)
{
  const ArchiveRequest request = as_request(arguments);
  return volumize(PETSC_COMM_WORLD, &request);
}

PetscErrorCode command_surface(const Arguments *arguments)
{
  const ArchiveRequest request = as_request(arguments);
  return resurface(PETSC_COMM_WORLD, &request);
}
