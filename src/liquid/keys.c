/* The deck's `liquid`. */
#include "liquid/liquid.h"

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

const Key liquid_keys[] = {
    {"fill", KEY_NUMBER, NULL, NULL, "there is liquid at first where this is true, outside solids", .required = true,
     .variables = "x y z", .restart = RESTART_FIXED},
    {"density", KEY_NUMBER, "1000", "kg/m^3", "of the liquid", .range = "(0, inf)", .restart = RESTART_FIXED},
    {"kinematic_viscosity", KEY_NUMBER, "0", "m^2/s", "only 0 is supported", .range = "[0, inf)"},
    {"surface_tension", KEY_NUMBER, "0", "N/m", "only 0 is supported", .range = "[0, inf)"},
    {"leaves_walls", KEY_FLAG, "true", NULL,
     .help = "walls and bodies cannot pull on it; false lets them, as in a siphon or a deep wake"},
    {"initial", KEY_SECTION, "{}", NULL, "the state at time 0", .keys = initial_keys, .restart = RESTART_FIXED},
    {"flip", KEY_SECTION, "{}", NULL, "the particles", .keys = flip_keys},
    {"surface", KEY_SECTION, NULL, NULL, "a surface mesh; not supported", .keys = (const Key[]){{0}}},
    {0}};
