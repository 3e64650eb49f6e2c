#include "geometry/mould.h"
#include "rigid/forces/force.h"

#define VARIABLES "t " TARGET_VARIABLES
#define HAS_CENTRE "type=attractor blast"
#define HAS_RADIUS "type=attractor vortex blast"

// clang-format off
static const Key region_keys[] = {
    {.name = "shape", .type = KEY_SECTION, .keys = shape_keys, .required = true, .help = "As a body's."},
    {.name = "position", .type = KEY_NUMBER, .length = 3, .fallback = "[0, 0, 0]", .unit = "m", .variables = "t",
     .help = "Of the shape's own origin."},
    {.name = "rotation", .type = KEY_NUMBER, .length = 3, .fallback = "[0, 0, 0]", .unit = "degrees", .variables = "t",
     .help = "About the fixed x, then y, then z axis."},
    {.name = "fade", .type = KEY_NUMBER, .fallback = "0", .unit = "m", .range = "[0, inf)",
     .help = "How far outside the shape the force has fallen smoothly to nothing."},
    {0}};

const Key force_keys[] = {
    {.name = "type", .type = KEY_CHOICE, .choices = "expression attractor vortex noise drag blast antigravity",
     .fallback = "expression", .help = "Its law. Each acts on a body or piece as on a point at its centre of mass."},
    {.name = "force", .type = KEY_NUMBER, .length = 3, .unit = "N", .variables = VARIABLES,
     .only_if = "type=expression", .help = "On each body or piece."},
    {.name = "acceleration", .type = KEY_NUMBER, .length = 3, .unit = "m/s^2", .variables = VARIABLES,
     .only_if = "type=expression", .help = "A force for each unit of mass."},
    {.name = "torque", .type = KEY_NUMBER, .length = 3, .unit = "N m", .variables = VARIABLES,
     .only_if = "type=expression", .help = "On each body or piece, in world axes."},
    {.name = "centre", .type = KEY_NUMBER, .length = 3, .required = true, .unit = "m", .variables = "t",
     .only_if = HAS_CENTRE, .help = "The point that it pulls towards, or blows away from."},
    {.name = "curve", .type = KEY_LIST, .required = true, .only_if = "type=vortex",
     .each = &(const Key){.type = KEY_NUMBER, .length = 3, .unit = "m", .variables = "t"},
     .help = "Two or more points along the vortex's axis."},
    {.name = "radius", .type = KEY_NUMBER, .fallback = "1", .unit = "m", .range = "(0, inf)", .only_if = HAS_RADIUS,
     .help = "The distance from the centre or curve at which it has its full strength."},
    {.name = "falloff", .type = KEY_NUMBER, .fallback = "2", .range = "[0, 100]", .only_if = HAS_RADIUS,
     .help = "Beyond the radius it falls as this power of the distance."},
    {.name = "strength", .type = KEY_NUMBER, .required = true, .unit = "m/s^2", .only_if = "type=attractor vortex noise",
     .help = "An attractor's pull (negative repels), a vortex's swirl (right-handed), or the bound of noise."},
    {.name = "along", .type = KEY_NUMBER, .fallback = "0", .unit = "m/s^2", .only_if = "type=vortex",
     .help = "The push along the curve."},
    {.name = "pull", .type = KEY_NUMBER, .fallback = "0", .unit = "m/s^2", .only_if = "type=vortex",
     .help = "The pull towards the curve."},
    {.name = "size", .type = KEY_NUMBER, .fallback = "1", .unit = "m", .range = "[1e-9, inf)", .only_if = "type=noise",
     .help = "The distance over which the noise changes."},
    {.name = "period", .type = KEY_NUMBER, .unit = "s", .range = "[1e-9, inf)", .only_if = "type=noise",
     .help = "The time in which it changes; steady if absent."},
    {.name = "rate", .type = KEY_NUMBER, .unit = "1/s", .range = "[0, 1e30]", .only_if = "type=drag",
     .help = "Linear drag: the rate at which the speed through the wind decays."},
    {.name = "spin_rate", .type = KEY_NUMBER, .unit = "1/s", .range = "[0, 1e30]", .only_if = "type=drag",
     .help = "The rate at which the spin decays."},
    {.name = "coefficient", .type = KEY_NUMBER, .range = "[0, 1e30]", .only_if = "type=drag",
     .help = "Quadratic drag: the drag coefficient, on the cross-section of a sphere of equal volume."},
    {.name = "density", .type = KEY_NUMBER, .fallback = "1.2", .unit = "kg/m^3", .range = "[0, 1e24]",
     .only_if = "coefficient", .help = "Of the fluid that gives the quadratic drag."},
    {.name = "wind", .type = KEY_NUMBER, .length = 3, .fallback = "[0, 0, 0]", .unit = "m/s", .variables = "x y z t",
     .only_if = "type=drag", .help = "The velocity at which there is no drag."},
    {.name = "impulse", .type = KEY_NUMBER, .required = true, .unit = "Pa s", .only_if = "type=blast",
     .help = "All that a blast gives `during` its time, on the cross-section of a sphere of equal volume."},
    {.name = "share", .type = KEY_NUMBER, .fallback = "1", .only_if = "type=antigravity",
     .help = "The share of the weight that it takes away; above 1 bodies rise."},
    {.name = "bodies", .type = KEY_LIST, .each = &(const Key){.type = KEY_TEXT},
     .help = "The entries of `bodies` that it acts on; every dynamic one if absent."},
    {.name = "during", .type = KEY_NUMBER, .length = 2, .unit = "s",
     .help = "When it starts and stops; always on if absent. A blast needs it."},
    {.name = "fade", .type = KEY_NUMBER, .length = 2, .fallback = "[0, 0]", .unit = "s", .range = "[0, inf)",
     .only_if = "during", .help = "How long it takes to rise smoothly after it starts, and to fall before it stops."},
    {.name = "region", .type = KEY_SECTION, .keys = region_keys, .help = "Where it acts; everywhere if absent."},
    {.name = "scale", .type = KEY_NUMBER, .fallback = "1", .variables = VARIABLES,
     .help = "Multiplies it, for any other mask or fade."},
    {.name = "vary", .type = KEY_NUMBER, .fallback = "0", .range = "[0, 1]",
     .help = "Each body or piece feels it stronger or weaker, at random, by up to this share."},
    {0}};
// clang-format on
