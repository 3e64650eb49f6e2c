#include "grid/domain.h"

const char *const side_names[6] = {"xlo", "xhi", "ylo", "yhi", "zlo", "zhi"};
static const char *const axis_names[3] = {"x", "y", "z"};

static const Key face_keys[] = {
    {"type", KEY_CHOICE, .required = true, .choices = "slip noslip periodic open inflow",
     .help = "a wall without or with friction, a wrap to the opposite face, free air at p = 0, or a given flow"},
    {"velocity", KEY_NUMBER, NULL, "m/s",
     "of the inflow, of the wall along itself, or of the wind outside an open face", .length = LENGTH_PER_AXIS,
     .variables = "x y z t", .only_if = "type=noslip open inflow"},
    {"smoke", KEY_NUMBER, NULL, NULL, "of the gas that enters (0 if absent), or held at a wall (insulated if absent)",
     .variables = "x y z t", .only_if = "type=slip noslip open inflow"},
    {"temperature", KEY_NUMBER, NULL, "K", "likewise; ambient in gas that enters, if absent", .variables = "x y z t",
     .only_if = "type=slip noslip open inflow"},
    {"fuel", KEY_NUMBER, NULL, NULL, "like smoke", .variables = "x y z t", .only_if = "type=slip noslip open inflow"},
    {0}};

static const Key face_scalar = {.type = KEY_NUMBER,
                                .help = "likewise, for one of gas.scalars",
                                .variables = "x y z t",
                                .only_if = "type=slip noslip open inflow"};

#define FACE(name, fallback, help)                                                                                     \
  {                                                                                                                    \
    name, KEY_SECTION, fallback, NULL, help, .shorthand = "type", .more_from = "gas.scalars", .keys = face_keys,       \
                                             .each = &face_scalar                                                      \
  }

static const Key boundary_keys[] = {FACE("all", "slip", "every face that no narrower entry names"),
                                    FACE("x", NULL, "both faces across x"),
                                    FACE("y", NULL, "both faces across y"),
                                    FACE("z", NULL, "both faces across z"),
                                    FACE("xlo", NULL, "the lower face across x"),
                                    FACE("xhi", NULL, "the upper face across x"),
                                    FACE("ylo", NULL, "the lower face across y"),
                                    FACE("yhi", NULL, "the upper face across y"),
                                    FACE("zlo", NULL, "the lower face across z"),
                                    FACE("zhi", NULL, "the upper face across z; every entry above takes the same keys"),
                                    {0}};

static const Key threshold_keys[] = {
    {"smoke", KEY_NUMBER, "1e-3", NULL, "concentration", .range = "[0, inf)"},
    {"temperature", KEY_NUMBER, "0.1", "K", "from ambient", .range = "[0, inf)"},
    {"fuel", KEY_NUMBER, NULL, NULL, "concentration; the smoke's if absent", .range = "[0, inf)"},
    {"speed", KEY_NUMBER, NULL, "m/s", "from the wind's, along any axis; the flow is not followed if absent",
     .range = "[0, inf)"},
    {0}};

static const Key scalar_threshold = {
    .type = KEY_NUMBER, .help = "from ambient, for one of gas.scalars; the smoke's if absent", .range = "[0, inf)"};

static const Key follow_keys[] = {
    {"threshold", KEY_SECTION, "{}", NULL, "the grid keeps every cell that has more than one of these",
     .more_from = "gas.scalars", .keys = threshold_keys, .each = &scalar_threshold},
    {"margin", KEY_INTEGER, "8", NULL, "the cells that it keeps round those, and round sources",
     .range = "[2, 1000000]"},
    {"bodies", KEY_LIST, NULL, NULL, "entries of `bodies` that it keeps too, for the flow that they stir",
     .each = &(const Key){.type = KEY_TEXT}},
    {"shrink", KEY_FLAG, "true", NULL, .help = "whether it gives up cells that it no longer needs"},
    {0}};

const Key domain_keys[] = {
    {"cells", KEY_INTEGER, NULL, NULL, "cells along each axis; two entries make the deck 2D", .required = true,
     .length = LENGTH_PER_AXIS, .range = "[1, 1000000]", .restart = RESTART_FIXED},
    {"lower", KEY_NUMBER, "[0, 0, 0]", "m", "the box's lower corner", .length = LENGTH_PER_AXIS,
     .restart = RESTART_FIXED},
    {"upper", KEY_NUMBER, NULL, "m", "the box's upper corner", .required = true, .length = LENGTH_PER_AXIS,
     .restart = RESTART_FIXED},
    {"boundary", KEY_SECTION, "{}", NULL, "what lies at the faces; the narrowest entry wins", .keys = boundary_keys},
    {"follow", KEY_SECTION, NULL, NULL, "the grid covers only a box round the smoke, within the domain",
     .keys = follow_keys},
    {0}};

static const double most_cells = 1e12;

int domain_dimensions(const DeckNode *section)
{
  return deck_count(deck_find(section, "cells")) == 2 ? 2 : 3;
}

void domain_set_cells(Domain *domain, const int cells[3])
{
  domain->whole = (Bounds){domain->lower, domain->upper};
  for (int axis = 0; axis < 3; axis++) {
    domain->cells[axis] = domain->lattice[axis] = cells[axis];
    domain->spacing.at[axis] = (domain->upper.at[axis] - domain->lower.at[axis]) / cells[axis];
  }
}

Domain domain_part(const Domain *whole, Range cells)
{
  Domain part = *whole;
  for (int side = 0; side < 2 * whole->dimensions; side++) {
    const int axis = side_axis(side), face = side_is_upper(side) ? cells.hi[axis] : cells.lo[axis];
    part.first[axis] = cells.lo[axis];
    part.cells[axis] = cells.hi[axis] - cells.lo[axis];
    if (face == 0 || face == whole->lattice[axis]) continue;
    (side_is_upper(side) ? &part.upper : &part.lower)->at[axis] =
        fma(face, whole->spacing.at[axis], whole->lower.at[axis]);
    part.face[side] = FACE_OPEN;
    part.face_section[side] = NULL;
  }
  return part;
}

Range domain_range(const Domain *domain)
{
  const int *first = domain->first, *cells = domain->cells;
  return (Range){{first[0], first[1], first[2]}, {first[0] + cells[0], first[1] + cells[1], first[2] + cells[2]}};
}

Range domain_lattice_within(const Domain *domain, Bounds bounds)
{
  Range range = {{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double lower = domain->whole.lower.at[axis], h = domain->spacing.at[axis], cells = domain->lattice[axis];
    range.lo[axis] = (int)fmin(fmax(floor((bounds.lower.at[axis] - lower) / h), 0), cells);
    range.hi[axis] = (int)fmin(fmax(floor((bounds.upper.at[axis] - lower) / h) + 1, 0), cells);
  }
  return range_is_empty(range) ? (Range){0} : range;
}

Range domain_lattice_covered(const Domain *domain, const ViewGrid *other)
{
  Range range = {{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double h = domain->spacing.at[axis], slack = 1e-4 * lesser(other->spacing[axis] / h, 1);
    const double from = (other->origin[axis] - domain->whole.lower.at[axis]) / h;
    range.lo[axis] = (int)clamp(ceil(from - slack), 0, domain->lattice[axis]);
    range.hi[axis] =
        (int)clamp(floor(from + other->cells[axis] * other->spacing[axis] / h + slack), 0, domain->lattice[axis]);
  }
  return range_is_empty(range) ? (Range){0} : range;
}

bool domain_cuts_off(const Domain *domain, Bounds bounds)
{
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double lower = domain->lower.at[axis], upper = domain->upper.at[axis],
                 slack = 1e-6 * domain->spacing.at[axis];
    const double from = bounds.lower.at[axis], to = bounds.upper.at[axis];
    const bool spans = from <= lower + slack && to >= upper - slack,
               inside = from >= lower - slack && to <= upper + slack;
    if (domain->face[2 * axis] == FACE_PERIODIC && !spans && !inside && from < upper && to > lower) return true;
  }
  return false;
}

static PetscErrorCode read_box(const DeckNode *section, Domain *domain)
{
  const Vec3 counts = deck_vector(section, "cells");
  int cells[3] = {1, 1, 1};
  domain->lower = deck_vector(section, "lower");
  domain->upper = deck_vector(section, "upper");
  if (domain->dimensions == 2) domain->upper.z = 1;
  for (int axis = 0; axis < domain->dimensions; axis++) cells[axis] = (int)lround(counts.at[axis]);
  domain_set_cells(domain, cells);
  DeckCheck(domain_cell_count(domain) <= most_cells, deck_find(section, "cells"),
            "this makes %.3g cells, and the limit is %.0e; use fewer", domain_cell_count(domain), most_cells);
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double lower = domain->lower.at[axis], upper = domain->upper.at[axis], h = domain->spacing.at[axis];
    DeckCheck(upper > lower, deck_find(section, "upper"), "along %s it is %g; put it above lower, which is %g",
              axis_names[axis], upper, lower);
    DeckCheck(h > 1e-30 && h < 1e30, deck_find(section, "upper"), "this makes cells %g m wide; use metres", h);
    DeckCheck(h > 1e-10 * greater(fabs(lower), fabs(upper)), deck_find(section, "lower"),
              "so far from the origin, coordinates cannot resolve cells %g m wide; move the box nearer", h);
  }
  return 0;
}

static PetscErrorCode read_face(World *world, const DeckNode *boundary, int side, Domain *domain)
{
  const int axis = side_axis(side);
  const DeckNode *section = deck_find(boundary, side_names[side]);
  if (!section) section = deck_find(boundary, axis_names[axis]);
  if (axis >= world->dimensions) {
    DeckCheck(!section, section, "a 2D domain has no faces across z; the top is yhi");
    return 0;
  }
  if (!section) section = deck_find(boundary, "all");
  const DeckNode *velocity = deck_find(section, "velocity");
  const FaceType type = domain->face[side] = (FaceType)deck_choice(section, "type");
  domain->face_section[side] = section;
  DeckCheck(velocity || type != FACE_INFLOW, section,
            "an inflow needs a velocity; write {type: inflow, velocity: [...]}");
  DeckCheck(!velocity || domain_passes_gas(domain, side) || deck_is_constant(deck_item(velocity, axis), 0), velocity,
            "nothing passes through the wall %s; make its %s entry 0, or use type: inflow", side_names[side],
            axis_names[axis]);
  return 0;
}

PetscErrorCode domain_read(World *world, const DeckNode *section, Domain *domain)
{
  PetscFunctionBeginUser;
  *domain = (Domain){.dimensions = world->dimensions, .section = section};
  PetscCall(read_box(section, domain));
  for (int side = 0; side < 6; side++) PetscCall(read_face(world, deck_find(section, "boundary"), side, domain));
  for (int side = 0; side < 6; side++)
    DeckCheck(domain->face[side] != FACE_PERIODIC || domain->face[side ^ 1] == FACE_PERIODIC,
              domain->face_section[side], "%s is periodic, but %s is not; write %s: periodic for both",
              side_names[side], side_names[side ^ 1], axis_names[side_axis(side)]);
  PetscFunctionReturn(0);
}
