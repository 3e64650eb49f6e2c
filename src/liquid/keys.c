/* The deck's `liquid`. */
#include "geometry/mould.h"
#include "liquid/whitewater.h"

static const Key flip_keys[] = {
    {"relaxation_time", KEY_NUMBER, NULL, "s",
     "instead of ratio: exp(-dt / this), so damping does not depend on the step", .range = "(0, inf)"},
    {"ratio", KEY_NUMBER, "0.95", NULL, "0 is PIC and 1 is FLIP, for a full step", .range = "[0, 1]",
     .only_if = "!relaxation_time"},
    {"affine", KEY_FLAG, "false", NULL,
     .help = "particles carry the velocity's gradient too; with ratio 0 this is APIC"},
    {"per_cell", KEY_INTEGER, "8", NULL, "particles in a full cell", .range = "[1, 1000]", .restart = RESTART_FIXED},
    {0}};

static const Key initial_keys[] = {
    {"velocity", KEY_NUMBER, "[0, 0, 0]", "m/s", "it is projected", .length = LENGTH_PER_AXIS, .variables = "x y z"},
    {0}};

/* A drain has all of these but the first. */
static const Key tap_keys[] = {
    {"velocity", KEY_NUMBER, NULL, "m/s", "with which liquid leaves the shape, in the shape's own axes",
     .required = true, .length = LENGTH_PER_AXIS, .variables = "t"},
    {"shape", KEY_SECTION, NULL, NULL, "its volume", .required = true, .keys = shape_keys},
    {"position", KEY_NUMBER, "[0, 0, 0]", "m", "of the shape's own origin", .length = LENGTH_PER_AXIS,
     .variables = "t"},
    {"rotation", KEY_NUMBER, "[0, 0, 0]", "degrees", "right-handed, about the fixed x, then y, then z axis",
     .length = LENGTH_AXIAL, .variables = "t"},
    {"during", KEY_NUMBER, NULL, "s", "when it starts and stops; always on if absent", .length = 2},
    {0}};

static const Key in_gas_keys[] = {
    {"drop_size", KEY_NUMBER, "0.003", "m",
     "of liquid that is too scattered to fill a cell; it sets the drag on the gas", .range = "(0, inf)"},
    {"cooling", KEY_NUMBER, "250", "1/s", "of the gas toward ambient, times the liquid's share of the cell",
     .range = "[0, inf)"},
    {"boiling", KEY_NUMBER, "80", "K", "how far above ambient the gas must be to boil the liquid", .range = "[0, inf)"},
    {"heat_capacity", KEY_NUMBER, "1000", "J/(kg K)", "of the gas", .range = "(0, inf)"},
    {"latent_heat", KEY_NUMBER, "2.6e6", "J/kg", "that warms the liquid and boils it", .range = "(0, inf)"},
    {"steam_density", KEY_NUMBER, "0.6", "kg/m^3", "of gas whose `steam` is 1", .range = "(0, inf)"},
    {0}};

const Key liquid_keys[] = {
    {"fill", KEY_NUMBER, "0", NULL, "there is liquid at first where this is true, outside solids", .variables = "x y z",
     .restart = RESTART_FIXED},
    {"density", KEY_NUMBER, "1000", "kg/m^3", "of the liquid", .range = "(0, inf)", .restart = RESTART_FIXED},
    {"kinematic_viscosity", KEY_NUMBER, "0", "m^2/s", "with any, it sticks to bodies and to noslip faces",
     .range = "[0, inf)"},
    {"surface_tension", KEY_NUMBER, "0", "N/m", "the surface meets walls at right angles", .range = "[0, inf)"},
    {"leaves_walls", KEY_FLAG, "true", NULL,
     .help = "walls and bodies cannot pull on it; false lets them, as in a siphon or a deep wake"},
    {"initial", KEY_SECTION, "{}", NULL, "the state at time 0", .keys = initial_keys, .restart = RESTART_FIXED},
    {"flip", KEY_SECTION, "{}", NULL, "the particles", .keys = flip_keys},
    {"emitters", KEY_NAMED, NULL, NULL, "shapes that liquid streams out of",
     .each = &(const Key){.type = KEY_SECTION, .keys = tap_keys}},
    {"drains", KEY_NAMED, NULL, NULL, "shapes in which liquid vanishes",
     .each = &(const Key){.type = KEY_SECTION, .keys = tap_keys + 1}},
    {"surface", KEY_SECTION, NULL, NULL, "a closed mesh with each frame", .keys = surface_keys},
    {"vorticity_memory", KEY_NUMBER, NULL, "s",
     "particles keep the largest vorticity that they meet, decaying with this time; 0.5 with a surface",
     .range = "(0, inf)"},
    {"whitewater", KEY_SECTION, NULL, NULL, "spray, foam and bubbles, which do not act on the liquid",
     .keys = whitewater_keys},
    {"in_gas", KEY_SECTION, "{}", NULL, "how it drags and cools a gas, if there is one", .keys = in_gas_keys},
    {0}};
