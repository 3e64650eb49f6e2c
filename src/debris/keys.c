#include "debris/debris.h"

#define CRACK_VARIABLES "x y z t speed"

/* No default is an expression, since a deck may have constants named `speed` or `radius`. */
// clang-format off
static const Key turbulence_keys[] = {
    {.name = "strength", .type = KEY_NUMBER, .required = true, .unit = "m/s^2", .range = "[0, 1e12]",
     .help = "The acceleration's root mean square."},
    {.name = "size", .type = KEY_NUMBER, .fallback = "1", .unit = "m", .range = "[1e-12, inf)",
     .help = "The longest of its wavelengths; the shortest is half of that."},
    {.name = "period", .type = KEY_NUMBER, .fallback = "1", .unit = "s", .range = "[1e-12, inf)",
     .help = "The longest of its periods; the shortest is half of that."},
    {.name = "faster_than", .type = KEY_NUMBER, .fallback = "0", .unit = "m/s", .range = "[0, inf)",
     .help = "Slower particles do not feel it."},
    {0}};

static const Key clumping_keys[] = {
    {.name = "strength", .type = KEY_NUMBER, .required = true, .unit = "m/s^2", .range = "[0, 1e12]",
     .help = "The acceleration towards the middle of a particle's neighbours, if that were `size` away."},
    {.name = "size", .type = KEY_NUMBER, .fallback = "0.1", .unit = "m", .range = "[1e-12, inf)",
     .help = "The side of the cubes within which particles are neighbours."},
    {0}};

static const Key copy_keys[] = {
    {.name = "count", .type = KEY_INTEGER, .required = true, .range = "[1, 1000]",
     .help = "How many are shown for each particle, itself included."},
    {.name = "spread", .type = KEY_NUMBER, .fallback = "0.05", .unit = "m", .range = "(0, inf)",
     .help = "How far they lie from it at most."},
    {0}};

const Key debris_keys[] = {
    {.name = "cache", .type = KEY_PATH, .unchecked = true, .restart = RESTART_FIXED,
     .help = "The folder of an earlier run, whose debris is replayed. Then `from` only serves dust from cracks."},
    {.name = "from", .type = KEY_LIST, .each = &(const Key){.type = KEY_TEXT}, .restart = RESTART_FIXED,
     .help = "The entries of `bodies` that shed it, where they part from each other or from what they are glued to."},
    {.name = "opening", .type = KEY_NUMBER, .unit = "m", .range = "(0, inf)", .restart = RESTART_FIXED, .only_if = "from",
     .help = "How far the sides of a crack must part or slip. By default 5% of the smaller body's size."},
    {.name = "per_area", .type = KEY_NUMBER, .fallback = "1000", .unit = "1/m^2", .range = "[0, 1e18]",
     .variables = CRACK_VARIABLES,
     .only_if = "!cache", .help = "Particles for the area of a crack, whose sides part at `speed`."},
    {.name = "scatter", .type = KEY_NUMBER, .unit = "m/s", .range = "[0, 1e12]",
     .variables = CRACK_VARIABLES,
     .only_if = "!cache", .help = "The greatest random velocity that is added to the pieces'. By default speed/4."},
    {.name = "radius", .type = KEY_NUMBER, .length = 2, .fallback = "[0.002, 0.02]", .unit = "m", .range = "[1e-9, 1e9]",
     .only_if = "!cache", .help = "The least and the greatest; the number above a radius falls as its square."},
    {.name = "life", .type = KEY_NUMBER, .length = 2, .unit = "s", .range = "(0, inf)",
     .only_if = "!cache", .help = "The shortest and the longest. By default particles stay for good."},
    {.name = "spin", .type = KEY_NUMBER, .fallback = "20", .unit = "rad/s", .range = "[0, 1e12]",
     .only_if = "!cache", .help = "The fastest at birth. It only turns what is shown."},
    {.name = "gravity", .type = KEY_NUMBER, .length = LENGTH_PER_AXIS, .unit = "m/s^2",
     .help = "Its own. By default the deck's."},
    {.name = "drag", .type = KEY_NUMBER, .unit = "1/s",
     .range = "[0, 1e18]", .variables = "radius speed age",
     .only_if = "!cache",
     .help = "The rate at which it takes the gas's velocity, from which it differs by `speed`. By default "
             "4e-8/radius^2 + 1e-4*speed/radius, for stone in air."},
    {.name = "restitution", .type = KEY_NUMBER, .fallback = "0.3", .range = "[0, 1]",
     .only_if = "!cache", .help = "The share of the speed of impact that comes back, on any body or wall."},
    {.name = "friction", .type = KEY_NUMBER, .fallback = "0.6", .range = "[0, 1e6]",
     .only_if = "!cache", .help = "Coulomb's coefficient, on any body or wall."},
    {.name = "sleep", .type = KEY_FLAG, .fallback = "true",
     .only_if = "!cache",
     .help = "Whether particles that have come to rest are frozen until a moving body comes near."},
    {.name = "turbulence", .type = KEY_SECTION, .keys = turbulence_keys, .only_if = "!cache",
     .help = "A smooth random acceleration."},
    {.name = "clumping", .type = KEY_SECTION, .keys = clumping_keys, .only_if = "!cache",
     .help = "Draws neighbours together."},
    {.name = "copies", .type = KEY_SECTION, .keys = copy_keys,
     .help = "Shows each particle as a group, in frames and to Catalyst."},
    {0}};
// clang-format on
