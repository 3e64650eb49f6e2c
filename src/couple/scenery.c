#include "couple/scenery.h"

void scenery_init(Scenery *scenery, Rigid *rigid, RigidWalls walls)
{
  *scenery = (Scenery){rigid, .walls = walls};
  for (int side = 0; side < 6; side++) {
    Shape *wall = &scenery->wall_shapes[side];
    *wall = (Shape){.kind = SHAPE_PLANE, .dimensions = 3};
    wall->normal.at[side_axis(side)] = side_is_upper(side) ? -1 : 1;
    shape_measure(wall);
  }
}

static Collider collider_of(const Viewing *viewing, const BodyImage *body, const DeckNode *entry)
{
  return (Collider){body->id,
                    entry,
                    body->shape,
                    viewing->swept ? body->earlier : body->pose,
                    body->pose,
                    body->centre,
                    body->velocity,
                    body->spin,
                    .firm = body->is_static || body->shape->kind == SHAPE_PLANE};
}

/* Every rank has the planes. */
static int ranks_near(const void *self, const BodyImage *body, int *ranks)
{
  const Viewing *viewing = self;
  const Collider collider = collider_of(viewing, body, NULL);
  const double margin = body->shape->kind == SHAPE_PLANE ? DBL_MAX : viewing->margin;
  return regions_near(viewing->regions, bounds_grow(collider_bounds(&collider), margin), ranks);
}

PetscErrorCode scenery_show(const Scenery *scenery, Viewing viewing, Scene *scene)
{
  const BodyImage *bodies = NULL;
  size_t count = 0;
  PetscFunctionBeginUser;
  if (scenery->rigid)
    PetscCall(rigid_share_bodies(scenery->rigid, viewing.audience, ranks_near, &viewing, &bodies, &count));
  scene->colliders.count = 0;
  for (int side = 0; side < 6; side++) {
    const Pose pose = {side_is_upper(side) ? scenery->walls.box.upper : scenery->walls.box.lower, QUAT_IDENTITY};
    if (scenery->walls.closed[side])
      LIST_PUSH(scene->colliders, (Collider){side - 6, NULL, &scenery->wall_shapes[side], pose, pose, .firm = true});
  }
  for (size_t n = 0; n < count; n++)
    LIST_PUSH(scene->colliders,
              collider_of(&viewing, &bodies[n], rigid_body_glued_entry(scenery->rigid, bodies[n].id)));
  scene_index(scene);
  PetscFunctionReturn(0);
}
