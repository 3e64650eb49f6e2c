#include "geometry/mould.h"

#include "geometry/model.h"

static const Key point_key = {.type = KEY_NUMBER,
                              .length = LENGTH_PER_AXIS,
                              .unit = "m",
                              .variables = "i j k",
                              .help = "A point, in the shape's own frame."};

// clang-format off
const Key shape_keys[] = {
    {.name = "sphere", .type = KEY_NUMBER, .unit = "m", .range = "[1e-12, 1e12]", .variables = "i j k",
     .help = "A sphere of this radius; in 2D, a disc."},
    {.name = "capsule", .type = KEY_NUMBER, .length = 2, .unit = "m", .range = "[1e-12, 1e12]", .variables = "i j k",
     .help = "A capsule along z: its radius, and the height of its straight part."},
    {.name = "cylinder", .type = KEY_NUMBER, .length = 2, .unit = "m", .range = "[1e-12, 1e12]", .variables = "i j k",
     .help = "A cylinder along z: its radius and full height."},
    {.name = "box", .type = KEY_NUMBER, .length = LENGTH_PER_AXIS, .unit = "m", .range = "[1e-12, 1e12]",
     .variables = "i j k", .help = "A box of these full sizes."},
    {.name = "hull", .type = KEY_LIST, .each = &point_key, .unit = "m",
     .help = "The convex hull of these points; in 2D, a polygon."},
    {.name = "plane", .type = KEY_NUMBER, .length = LENGTH_PER_AXIS, .variables = "i j k",
     .help = "All that lies behind a plane with this outward normal; in 2D, behind a line."},
    {.name = "mesh", .type = KEY_PATH, .help = "An OBJ, STL or PLY file; it may be concave, and needs 3D."},
    {.name = "scale", .type = KEY_NUMBER, .length = LENGTH_ONE_OR_THREE, .fallback = "1", .range = "[-1e12, 1e12]",
     .variables = "i j k", .only_if = "mesh", .help = "Metres in a unit of the mesh's file; a negative one mirrors it."},
    {.name = "holes", .type = KEY_CHOICE, .choices = "auto fill keep", .fallback = "auto", .only_if = "mesh",
     .help = "Whether an open mesh is closed, or kept as a sheet; auto goes by the holes' size, and warns."},
    {.name = "thickness", .type = KEY_NUMBER, .unit = "m", .range = "[1e-12, 1e12]", .only_if = "mesh",
     .help = "Makes an open mesh a wall this thick, half on either side; not for a dynamic body."},
    {.name = "tolerance", .type = KEY_NUMBER, .fallback = "0.05", .range = "[0, 10]", .only_if = "mesh",
     .help = "The share of its volume that a dynamic mesh's convex parts may add to it in collisions."},
    {.name = "parts", .type = KEY_INTEGER, .fallback = "64", .range = "[1, 4096]", .only_if = "mesh",
     .help = "The most convex parts that a dynamic mesh is cut into."},
    {0}};
// clang-format on

struct Mould {
  const DeckNode *section;
  ShapeKind kind;
  int dimensions;
  Model model; /* a mesh's */
};

static PetscErrorCode read_kind(const DeckNode *section, int dimensions, ShapeKind *kind)
{
  int found = 0;
  for (int i = 0; i <= SHAPE_MESH; i++) {
    if (!deck_find(section, shape_keys[i].name)) continue;
    *kind = (ShapeKind)i;
    found++;
  }
  DeckCheck(found == 1, section, "%s; give exactly one of sphere, box, cylinder, capsule, hull, plane and mesh",
            found ? "several shapes are named" : "no shape is named");
  DeckCheck(dimensions == 3 || (*kind != SHAPE_CAPSULE && *kind != SHAPE_CYLINDER && *kind != SHAPE_MESH), section,
            "a %s needs 3D; in 2D use sphere (a disc), box or hull", shape_keys[*kind].name);
  return 0;
}

static PetscErrorCode read_hull(const DeckNode *list, const Binding *bindings, int binding_count, Shape *shape)
{
  const int count = deck_count(list);
  Vec3 *points = NEW(Vec3, count);
  PetscErrorCode code = 0;
  for (int i = 0; i < count && !code; i++)
    code = deck_evaluate(deck_item(list, i), "", bindings, binding_count, points[i].at);
  const bool built = !code && hull_build(points, count, shape->dimensions, &shape->hull);
  free(points);
  DeckCheck(code || built, list, "these points enclose no %s; give at least %s",
            shape->dimensions == 3 ? "volume" : "area",
            shape->dimensions == 3 ? "4 that do not lie in one plane" : "3 that do not lie on one line");
  return code;
}

static PetscErrorCode read_sizes(const DeckNode *node, const Binding *bindings, int binding_count, Shape *shape)
{
  Vec3 sizes = vec(0, 0, 0);
  PetscFunctionBeginUser;
  PetscCall(deck_evaluate(node, "", bindings, binding_count, sizes.at));
  if (shape->kind == SHAPE_PLANE) {
    DeckCheck(isnormal(vec_length(sizes)), node, "the normal has no direction; give one such as %s",
              shape->dimensions == 3 ? "[0, 0, 1]" : "[0, 1]");
    shape->normal = vec_scale(1 / vec_length(sizes), sizes);
  } else if (shape->kind == SHAPE_BOX) {
    shape->half = vec_scale(0.5, vec(sizes.x, sizes.y, shape->dimensions == 3 ? sizes.z : 1));
  } else {
    shape->radius = sizes.at[0];
    shape->half_height = shape->dimensions == 3 ? sizes.at[1] / 2 : 0.5;
    if (shape->dimensions == 2) shape->kind = SHAPE_CYLINDER;
  }
  PetscFunctionReturn(0);
}

PetscErrorCode mould_read(World *world, const DeckNode *section, ShapeUse use, Mould **out)
{
  Mould *mould = *out = NEW(Mould, 1);
  *mould = (Mould){.section = section, .dimensions = world->dimensions};
  PetscFunctionBeginUser;
  PetscCall(read_kind(section, world->dimensions, &mould->kind));
  if (mould->kind == SHAPE_MESH) PetscCall(model_read(world, section, use, &mould->model));
  PetscFunctionReturn(0);
}

static PetscErrorCode cast_model(const Model *model, const DeckNode *node, const Binding *bindings, int binding_count,
                                 Shape **shape)
{
  Vec3 scale;
  PetscFunctionBeginUser;
  PetscCall(deck_evaluate(node, "", bindings, binding_count, scale.at));
  if (!deck_count(node)) scale.y = scale.z = scale.x;
  for (int axis = 0; axis < 3; axis++)
    DeckCheck(fabs(scale.at[axis]) >= 1e-12, node, "a scale of %g leaves nothing of the mesh; give 1 for its own size",
              scale.at[axis]);
  *shape = model_scaled(model, scale);
  PetscFunctionReturn(0);
}

PetscErrorCode mould_cast(const Mould *mould, const Binding *bindings, int binding_count, Shape **shape)
{
  Shape read = {.kind = mould->kind, .dimensions = mould->dimensions};
  const DeckNode *node = deck_find(mould->section, read.kind == SHAPE_MESH ? "scale" : shape_keys[read.kind].name);
  PetscFunctionBeginUser;
  *shape = NULL;
  DeckCheck(binding_count || !(deck_uses(node, "i") || deck_uses(node, "j") || deck_uses(node, "k")), node,
            "i, j and k count the copies of a body, and mean nothing here; use numbers or constants");
  if (read.kind == SHAPE_MESH) PetscFunctionReturn(cast_model(&mould->model, node, bindings, binding_count, shape));
  PetscCall((read.kind == SHAPE_HULL ? read_hull : read_sizes)(node, bindings, binding_count, &read));
  shape_measure(&read);
  *shape = NEW(Shape, 1);
  **shape = read;
  PetscFunctionReturn(0);
}

void mould_free(Mould *mould)
{
  if (mould) model_clear(&mould->model);
  free(mould);
}

PetscErrorCode shape_read(World *world, const DeckNode *section, ShapeUse use, Shape **shape)
{
  Mould *mould;
  *shape = NULL;
  PetscErrorCode code = mould_read(world, section, use, &mould);
  if (!code) code = mould_cast(mould, NULL, 0, shape);
  mould_free(mould);
  return code;
}
