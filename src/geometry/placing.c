#include "geometry/placing.h"

#include "geometry/shape.h"

PetscErrorCode stance_evaluate(const DeckNode *section, double time, Stance *stance)
{
  const Binding now = {"t", time, NULL};
  PetscFunctionBeginUser;
  *stance = (Stance){0};
  PetscCall(deck_evaluate(section, "position", &now, 1, stance->position.at));
  PetscFunctionReturn(deck_evaluate(section, "rotation", &now, 1, stance->degrees.at));
}

Pose stance_pose(Stance stance)
{
  return (Pose){stance.position, rotation_from_degrees(stance.degrees)};
}

PetscErrorCode during_read(const DeckNode *section, double *start, double *stop)
{
  const DeckNode *during = deck_find(section, "during");
  *start = during ? deck_vector(during, "").x : -INFINITY;
  *stop = during ? deck_vector(during, "").y : INFINITY;
  DeckCheck(*start < *stop, during, "it does not stop after it starts; write [START, STOP]");
  return 0;
}
