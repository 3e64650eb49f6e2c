/* pumice post */
#include "cli/command.h"
#include "post/shot/recipe.h"

PetscErrorCode command_post(const Arguments *arguments)
{
  char *const *words = arguments->words.items;
  char *folder = arguments_folder(arguments, "");
  const RecipeRequest request = {words[0],
                                 folder,
                                 words + 1,
                                 (int)arguments->words.count - 1,
                                 arguments->option[OPTION_FORCE],
                                 arguments->option[OPTION_RESTART]};
  const PetscErrorCode code = recipe_run(PETSC_COMM_WORLD, &request);
  free(folder);
  return code;
}
