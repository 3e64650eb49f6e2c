#include "rigid/glue/glue.h"

#define PLACE_VARIABLES "x y z " BODY_VARIABLES

// clang-format off
static const Key rebar_keys[] = {
    {.name = "strength", .type = KEY_NUMBER, .unit = "Pa", .range = "[0, 1e30]", .variables = PLACE_VARIABLES,
     .help = "The stress, over the shared area, at which it yields; none where 0. By default the bond's strength."},
    {.name = "bend", .type = KEY_NUMBER, .fallback = "45", .unit = "degrees", .range = "(0, 180]",
     .help = "How far it bends or twists before it breaks."},
    {.name = "stretch", .type = KEY_NUMBER, .unit = "m", .range = "(0, inf)",
     .help = "How far it stretches or slips before it breaks. By default the root of the shared area."},
    {0}};

const Key glue_keys[] = {
    {.name = "strength", .type = KEY_NUMBER, .required = true, .unit = "Pa", .range = "[0, 1e30]",
     .variables = PLACE_VARIABLES,
     .help = "The tension or shear that breaks a bond; x, y and z are the bond's place. No bond is made where it is 0."},
    {.name = "to", .type = KEY_LIST, .each = &(const Key){.type = KEY_TEXT},
     .help = "Other bodies that it is glued to where it touches them; `domain` names the domain's walls."},
    {.name = "noise", .type = KEY_NUMBER, .fallback = "0", .range = "[0, 1)",
     .help = "The share by which a bond's strength may differ at random, either way."},
    {.name = "noise_size", .type = KEY_NUMBER, .unit = "m", .range = "(0, inf)",
     .help = "The size of the weak and strong patches. By default each bond differs on its own."},
    {.name = "between_clusters", .type = KEY_NUMBER, .fallback = "1", .range = "[0, 1e30]",
     .help = "A factor on the strength between different copies, or different clusters of the fracture."},
    {.name = "gap", .type = KEY_NUMBER, .unit = "m", .range = "(0, inf)",
     .help = "The widest gap that it bridges. By default 0.1% of the thinner body's thickness."},
    {.name = "impact_time", .type = KEY_NUMBER, .unit = "s", .range = "[1e-9, inf)",
     .help = "The time over which a blow loads the bonds. By default the pieces' longest cycle."},
    {.name = "rebar", .type = KEY_SECTION, .keys = rebar_keys,
     .help = "An overloaded bond goes on as a joint that yields, until it has bent or stretched too far."},
    {0}};

const Key hold_keys[] = {
    {.name = "time", .type = KEY_NUMBER, .unit = "s", .variables = PLACE_VARIABLES,
     .help = "When a body or piece is released; x, y and z are its centre."},
    {.name = "region", .type = KEY_NUMBER, .variables = "t " PLACE_VARIABLES,
     .help = "Releases a body or piece once this is true of its centre."},
    {.name = "impact", .type = KEY_NUMBER, .unit = "m/s", .range = "(0, inf)", .variables = PLACE_VARIABLES,
     .help = "Releases a body or piece that something strikes at this speed or more."},
    {0}};
// clang-format on
