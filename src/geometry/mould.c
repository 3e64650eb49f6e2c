#include "geometry/mould.h"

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
    {0}};
// clang-format on

struct Mould {
  const DeckNode *section;
  ShapeKind kind;
  int dimensions;
  ShapeUse use;
};

static PetscErrorCode read_kind(const DeckNode *section, int dimensions, ShapeKind *kind)
{
  int found = 0;
  for (int i = 0; shape_keys[i].name; i++) {
    if (!deck_find(section, shape_keys[i].name)) continue;
    *kind = (ShapeKind)i;
    found++;
  }
  DeckCheck(found == 1, section, "%s; give exactly one of sphere, box, cylinder, capsule, hull and plane",
            found ? "several shapes are named" : "no shape is named");
  DeckCheck(dimensions == 3 || (*kind != SHAPE_CAPSULE && *kind != SHAPE_CYLINDER), section,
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
  *mould = (Mould){.section = section, .dimensions = world->dimensions, .use = use};
  return read_kind(section, world->dimensions, &mould->kind);
}

PetscErrorCode mould_cast(const Mould *mould, const Binding *bindings, int binding_count, Shape **shape)
{
  Shape read = {.kind = mould->kind, .dimensions = mould->dimensions};
  const DeckNode *node = deck_find(mould->section, shape_keys[read.kind].name);
  PetscFunctionBeginUser;
  *shape = NULL;
  DeckCheck(binding_count || !(deck_uses(node, "i") || deck_uses(node, "j") || deck_uses(node, "k")), node,
            "i, j and k count the copies of a body, and mean nothing here; use numbers or constants");
  PetscCall((read.kind == SHAPE_HULL ? read_hull : read_sizes)(node, bindings, binding_count, &read));
  shape_measure(&read);
  *shape = NEW(Shape, 1);
  **shape = read;
  PetscFunctionReturn(0);
}

void mould_free(Mould *mould)
{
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
