/* The deck's top level. */
#include "effects/sources.h"
#include "rigid/forces/forces.h"
#include "rigid/joints/joints.h"
#include "sim/sim.h"

const Key sim_keys[] = {
    DECK_CONSTANT_KEYS,
    {"seed", KEY_INTEGER, "1", NULL, "chooses the random numbers", .range = "[0, inf)", .restart = RESTART_FIXED},
    {"gravity", KEY_NUMBER, "[0, 0, -9.81]", "m/s^2", "the last axis is up; gas feels it only through buoyancy",
     .length = LENGTH_PER_AXIS},
    {"time", KEY_SECTION, NULL, NULL, "how long the run is, and its step", .required = true, .keys = time_keys},
    {"domain", KEY_SECTION, NULL, NULL, "the grid; its closed faces are walls to bodies too", .keys = domain_keys},
    {"gas", KEY_SECTION, NULL, NULL, "an incompressible gas that carries smoke and heat", .keys = gas_keys},
    {"liquid", KEY_SECTION, NULL, NULL, "an incompressible liquid with a free surface", .keys = liquid_keys},
    {"pressure", KEY_SECTION, "{}", NULL, "the pressure solve; PETSc options with the prefix -pressure_ apply too",
     .keys = pressure_keys, .only_if = "gas or liquid"},
    {"sources", KEY_NAMED, NULL, NULL, "shapes, debris, cracks or impacts that emit smoke, heat or fuel",
     .each = &(const Key){.type = KEY_SECTION, .keys = source_keys}},
    {"fire", KEY_SECTION, NULL, NULL, "fuel burns where the gas is hot", .keys = fire_keys},
    {"shaping", KEY_NAMED, NULL, NULL, "dissipation, disturbance, turbulence, vorticles, wind and drag in the gas",
     .each = &(const Key){.type = KEY_SECTION, .keys = shaping_keys}},
    {"bodies", KEY_NAMED, NULL, NULL, "rigid bodies", .each = &(const Key){.type = KEY_SECTION, .keys = body_keys},
     .restart = RESTART_SAME_NAMES},
    {"rigid", KEY_SECTION, "{}", NULL, "the rigid-body solver", .keys = rigid_keys, .only_if = "bodies"},
    {"joints", KEY_NAMED, NULL, NULL, "joints between bodies, or to the world",
     .each = &(const Key){.type = KEY_SECTION, .keys = joint_keys}, .only_if = "bodies", .restart = RESTART_FIXED},
    {"forces", KEY_NAMED, NULL, NULL, "forces on dynamic bodies, beside gravity",
     .each = &(const Key){.type = KEY_SECTION, .keys = force_keys}, .only_if = "bodies"},
    {"debris", KEY_SECTION, NULL, NULL, "small particles that bodies shed where they crack", .keys = debris_keys},
    {"coupling", KEY_CHOICE, NULL, NULL,
     "one_way: bodies move the fluid, and do not feel it; two_way, the default with a liquid: it moves them too",
     .choices = "one_way two_way"},
    {"probes", KEY_NAMED, NULL, NULL, "each is a column of diagnostics.csv",
     .each = &(const Key){.type = KEY_SECTION, .keys = probe_keys}},
    {"output", KEY_SECTION, NULL, NULL, "frames for ParaView", .keys = output_keys},
    {"checkpoint", KEY_SECTION, NULL, NULL, "the whole state, from which --restart continues", .keys = checkpoint_keys},
    {"insitu", KEY_SECTION, NULL, NULL, "ParaView Catalyst, while the run goes on", .keys = insitu_keys},
    {0}};
