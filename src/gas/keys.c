#include "gas/rest.h"

#define SCHEME_WORD(name) " " #name

static const Key buoyancy_keys[] = {
    {"smoke_weight", KEY_NUMBER, "0", NULL, .help = "relative density that a unit of smoke adds; negative smoke rises"},
    {"thermal_expansion", KEY_NUMBER, "0", "1/K", .help = "relative density lost for each kelvin above ambient"},
    {"direction", KEY_NUMBER, NULL, NULL, "in which light gas rises, by gravity's strength; against gravity if absent",
     .length = LENGTH_PER_AXIS},
    {0}};

static const Key diffusivity_keys[] = {{"smoke", KEY_NUMBER, "0", "m^2/s", "of smoke", .range = "[0, inf)"},
                                       {"temperature", KEY_NUMBER, "0", "m^2/s", "of heat", .range = "[0, inf)"},
                                       {"fuel", KEY_NUMBER, NULL, "m^2/s", "of fuel; 0 if absent", .range = "[0, inf)"},
                                       {0}};

static const Key scalar_keys[] = {{"initial", KEY_NUMBER, NULL, NULL, "at time 0; ambient if absent",
                                   .variables = "x y z t", .restart = RESTART_FIXED},
                                  {"ambient", KEY_NUMBER, "0", NULL, .help = "in gas that enters, and inside solids"},
                                  {"diffusivity", KEY_NUMBER, "0", "m^2/s", "how fast it spreads", .range = "[0, inf)"},
                                  {"reaction", KEY_NUMBER, "0", "1/s",
                                   "its rate of change; may use x y z t u v w p and every scalar", .variables = "*"},
                                  {0}};

static const Key initial_keys[] = {
    {"velocity", KEY_NUMBER, "[0, 0, 0]", "m/s", "is projected, so that it has no divergence and meets the walls",
     .length = LENGTH_PER_AXIS, .variables = "x y z t", .restart = RESTART_FIXED},
    {"vorticity", KEY_NUMBER, NULL, "1/s", "adds the flow that has this curl, and passes through no face",
     .length = LENGTH_AXIAL, .variables = "x y z t", .restart = RESTART_FIXED},
    {"smoke", KEY_NUMBER, "0", NULL, "concentration", .variables = "x y z t", .restart = RESTART_FIXED},
    {"temperature", KEY_NUMBER, NULL, "K", "ambient if absent", .variables = "x y z t", .restart = RESTART_FIXED},
    {"fuel", KEY_NUMBER, NULL, NULL, "concentration; 0 if absent", .variables = "x y z t", .restart = RESTART_FIXED},
    {"from", KEY_PATH, NULL, NULL, "another run's folder or checkpoint, on any grid; its gas replaces the above",
     .unchecked = true, .restart = RESTART_FIXED},
    {0}};

static const Key exact_keys[] = {
    {"velocity", KEY_NUMBER, NULL, "m/s", "adds the column error_velocity", .length = LENGTH_PER_AXIS,
     .variables = "x y z t"},
    {"smoke", KEY_NUMBER, NULL, NULL, "adds the column error_smoke", .variables = "x y z t"},
    {"temperature", KEY_NUMBER, NULL, "K", "adds the column error_temperature", .variables = "x y z t"},
    {"fuel", KEY_NUMBER, NULL, NULL, "adds the column error_fuel", .variables = "x y z t"},
    {0}};

static const Key exact_scalar = {
    .type = KEY_NUMBER, .help = "for one of gas.scalars; adds the column error_NAME", .variables = "x y z t"};

static const Key threshold_keys[] = {
    {"smoke", KEY_NUMBER, "1e-3", NULL, "concentration", .range = "[0, inf)"},
    {"temperature", KEY_NUMBER, "0.1", "K", "from ambient", .range = "[0, inf)"},
    {"fuel", KEY_NUMBER, NULL, NULL, "concentration; the smoke's if absent", .range = "[0, inf)"},
    {0}};

static const Key own_threshold = {
    .type = KEY_NUMBER, .help = "from ambient, for one of gas.scalars; the smoke's if absent", .range = "[0, inf)"};

static const Key separation_keys[] = {{"rate", KEY_NUMBER, NULL, "1/s",
                                       "at which two particles make up what their gap lacks", .required = true,
                                       .range = "[0, 1e12]"},
                                      {"distance", KEY_NUMBER, "0.8", NULL,
                                       "the gap that they seek, over that at which they are seeded", .range = "(0, 1]"},
                                      {0}};

static const Key flip_keys[] = {
    {"relaxation_time", KEY_NUMBER, NULL, "s",
     "instead of ratio: exp(-dt / this), so damping does not depend on the step", .range = "(0, inf)"},
    {"ratio", KEY_NUMBER, "0.95", NULL,
     "0 is PIC and 1 is FLIP, for a full step; may use x y z t u v w p and every scalar", .range = "[0, 1]",
     .variables = "*", .only_if = "!relaxation_time"},
    {"scalar_ratio", KEY_NUMBER, NULL, NULL, "the same for the scalars; as the velocity's if absent", .range = "[0, 1]",
     .variables = "*"},
    {"affine", KEY_FLAG, "false", NULL,
     .help = "particles carry the velocity's gradient too; with ratio 0 this is APIC"},
    {"kernel", KEY_CHOICE, "linear", NULL, "the transfers' B-spline", .choices = "linear quadratic"},
    {"particle_scale", KEY_NUMBER, NULL, NULL,
     "a particle's width in cells, as it gives the grid its values; 1 if absent", .range = "(0, 2]",
     .only_if = "kernel=linear"},
    {"separation", KEY_SECTION, NULL, NULL, "pushes particles apart that are too near one another",
     .keys = separation_keys},
    {"per_cell", KEY_INTEGER, "8", NULL, "particles seeded in a cell", .range = "[1, 1000]", .restart = RESTART_FIXED},
    {"seeding", KEY_CHOICE, "everywhere", NULL,
     "where there are particles; `sources` is wherever there is smoke, heat or fuel", .choices = "everywhere sources"},
    {"threshold", KEY_SECTION, "{}", NULL, "what has less than all of these is spent, and is left to the grid",
     .more_from = "gas.scalars", .keys = threshold_keys, .each = &own_threshold, .only_if = "seeding=sources"},
    {"extrapolation", KEY_INTEGER, "1", NULL,
     "the layers of cells round the rest, in which particles carry the flow too", .range = "[1, 100]",
     .only_if = "seeding=sources"},
    {0}};

const Key gas_keys[] = {
    {"method", KEY_CHOICE, "eulerian", NULL, "whether the grid or particles carry the gas", .choices = "eulerian flip",
     .restart = RESTART_FIXED},
    {"advection", KEY_CHOICE, "maccormack", NULL, "the first two trace back; the others step fluxes with Runge-Kutta",
     .choices = &(FOR_EACH_SCHEME(SCHEME_WORD))[1], .only_if = "method=eulerian"},
    {"reflection", KEY_FLAG, "false", NULL,
     "advection-reflection, which keeps energy at large steps for twice the work",
     .only_if = "advection=semi_lagrangian maccormack"},
    {"flip", KEY_SECTION, "{}", NULL, "the particles", .keys = flip_keys, .only_if = "method=flip"},
    {"density", KEY_NUMBER, "1.2", "kg/m^3", "scales pressure, forces on bodies and energy", .range = "(0, inf)"},
    {"kinematic_viscosity", KEY_NUMBER, "0", "m^2/s", "above 0, gas sticks to bodies and noslip faces",
     .range = "[0, inf)"},
    {"diffusivity", KEY_SECTION, "{}", NULL, "how fast smoke and heat spread; bodies are insulated",
     .keys = diffusivity_keys},
    {"scalars", KEY_NAMED, NULL, NULL, "more fields for the gas to carry",
     .each = &(const Key){.type = KEY_SECTION, .keys = scalar_keys}, .restart = RESTART_SAME_NAMES},
    {"ambient_temperature", KEY_NUMBER, "0", "K", .help = "the temperature without buoyancy, and of gas that enters"},
    {"buoyancy", KEY_SECTION, "{}", NULL,
     "acceleration = (smoke_weight smoke - thermal_expansion (T - ambient)) gravity", .keys = buoyancy_keys},
    {"vorticity_confinement", KEY_NUMBER, "0", "1/s", "epsilon in the acceleration epsilon h (N x omega)",
     .range = "[0, inf)"},
    {"force", KEY_NUMBER, "[0, 0, 0]", "m/s^2", "an acceleration; may use x y z t u v w p and every scalar",
     .length = LENGTH_PER_AXIS, .variables = "*"},
    {"rest", KEY_SECTION, NULL, NULL, "carries coordinates for textures, and adds them to frames", .keys = rest_keys},
    {"initial", KEY_SECTION, "{}", NULL, "the state at time 0", .keys = initial_keys},
    {"exact", KEY_SECTION, NULL, NULL, "a known solution, to measure root-mean-square errors against",
     .more_from = "gas.scalars", .keys = exact_keys, .each = &exact_scalar},
    {0}};
