#include "rigid/joints/joints.h"

#define HAS_COORDINATE "type=ball hinge slider spring"

// clang-format off
static const Key end_keys[] = {
    {.name = "name", .type = KEY_TEXT, .required = true, .help = "An entry of `bodies`."},
    {.name = "copy", .type = KEY_INTEGER, .length = 3, .range = "[0, 1e9]", .variables = "i j k",
     .help = "The i, j and k of one of its copies."},
    {.name = "near", .type = KEY_NUMBER, .length = 3, .unit = "m", .variables = "i j k",
     .help = "Takes the copy or piece that is nearest to this point; by default, to the joint."},
    {0}};

static const Key motor_keys[] = {
    {.name = "speed", .type = KEY_NUMBER, .unit = "rad/s or m/s", .variables = "i j k t",
     .help = "The speed that it keeps. 0 makes it a brake, or friction."},
    {.name = "target", .type = KEY_NUMBER, .unit = "degrees or m", .variables = "i j k t",
     .help = "In place of a speed, the angle, travel or length that it follows."},
    {.name = "lag", .type = KEY_NUMBER, .fallback = "0.05", .unit = "s", .range = "[0, inf)", .only_if = "target",
     .help = "The time in which a miss of the target falls by a factor of e."},
    {.name = "max_load", .type = KEY_NUMBER, .required = true, .unit = "N m or N", .range = "(0, inf)",
     .variables = "i j k", .help = "The torque or force at which it stalls."},
    {0}};

static const Key breaks_keys[] = {
    {.name = "force", .type = KEY_NUMBER, .unit = "N", .range = "(0, inf)", .variables = "i j k",
     .help = "It breaks above this force, in any direction."},
    {.name = "torque", .type = KEY_NUMBER, .unit = "N m", .range = "(0, inf)", .variables = "i j k",
     .help = "It breaks above this torque about its own place."},
    {0}};

static const Key yields_keys[] = {
    {.name = "force", .type = KEY_NUMBER, .unit = "N", .range = "(0, inf)", .variables = "i j k",
     .help = "The greatest force that it gives; beyond that it stretches for good."},
    {.name = "torque", .type = KEY_NUMBER, .unit = "N m", .range = "(0, inf)", .variables = "i j k",
     .help = "The greatest torque that it gives; beyond that it bends for good."},
    {.name = "stretch", .type = KEY_NUMBER, .unit = "m", .range = "(0, inf)", .variables = "i j k",
     .help = "It breaks when its ends are this far apart."},
    {.name = "bend", .type = KEY_NUMBER, .unit = "degrees", .range = "(0, 180)", .variables = "i j k",
     .help = "It breaks when its ends have turned this far."},
    {0}};

const Key joint_keys[] = {
    {.name = "type", .type = KEY_CHOICE, .choices = "ball hinge slider fixed spring", .required = true,
     .help = "What it leaves free: all turning, turning about the axis, travel along it, nothing, or everything."},
    {.name = "bodies", .type = KEY_LIST, .required = true,
     .each = &(const Key){.type = KEY_SECTION, .keys = end_keys, .shorthand = "name"},
     .help = "Two bodies, or one to be joined to the world. Angles and travel are the first one's, in the second."},
    {.name = "repeat", .type = KEY_INTEGER, .length = 3, .fallback = "[1, 1, 1]", .range = "[1, 1e9]",
     .help = "Copies; the other values may use i, j and k, counted from 0."},
    {.name = "at", .type = KEY_NUMBER, .length = 3, .unit = "m", .variables = "i j k",
     .help = "Where it is at the start, or where a spring holds the first body. By default that body's centre of mass."},
    {.name = "to", .type = KEY_NUMBER, .length = 3, .unit = "m", .variables = "i j k", .only_if = "type=spring",
     .help = "Where a spring holds the world or the second body. By default that body's centre of mass."},
    {.name = "axis", .type = KEY_NUMBER, .length = 3, .variables = "i j k", .only_if = "type=ball hinge slider",
     .help = "At the start, in world axes. A ball's cone and twist are about it; by default that is z."},
    {.name = "limits", .type = KEY_NUMBER, .length = 2, .unit = "degrees or m", .variables = "i j k",
     .only_if = HAS_COORDINATE,
     .help = "The least and greatest angle, twist or travel, counted from the start, or a spring's length."},
    {.name = "cone", .type = KEY_NUMBER, .unit = "degrees", .range = "(0, 180)", .variables = "i j k",
     .only_if = "type=ball", .help = "How far the axis may swing from where it starts."},
    {.name = "stiffness", .type = KEY_NUMBER, .unit = "N/m or N m/rad", .range = "[0, 1e30]", .variables = "i j k",
     .only_if = HAS_COORDINATE, .help = "Pulls the length, travel or angle towards `rest`."},
    {.name = "rest", .type = KEY_NUMBER, .unit = "m or degrees", .variables = "i j k", .only_if = "stiffness",
     .help = "The length, travel or angle at which the stiffness gives nothing. By default that at the start."},
    {.name = "damping", .type = KEY_NUMBER, .unit = "N s/m or N m s/rad", .range = "[0, 1e30]", .variables = "i j k",
     .only_if = HAS_COORDINATE, .help = "Resists their change."},
    {.name = "motor", .type = KEY_SECTION, .keys = motor_keys, .only_if = HAS_COORDINATE,
     .help = "Drives the angle, twist, travel or length."},
    {.name = "yields", .type = KEY_SECTION, .keys = yields_keys, .only_if = "type=fixed",
     .help = "Makes it bend before it breaks, as a steel bar does."},
    {.name = "breaks", .type = KEY_SECTION, .keys = breaks_keys, .help = "The loads that break it."},
    {.name = "collide", .type = KEY_FLAG, .fallback = "false", .help = "Whether its two bodies meet each other."},
    {0}};
// clang-format on
