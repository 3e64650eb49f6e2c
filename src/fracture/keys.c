#include "fracture/fracture.h"

#define OF_A_PIECE "i j k x y z volume random"
#define ANY_PLACE "[-1e12, 1e12]"
#define ANY_SIZE "[1e-12, 1e12]"

// clang-format off
static const Key noise_keys[] = {
    {"amplitude", KEY_NUMBER, NULL, "m", "about how far a crack strays from its plane", .range = "[0, 1e12]",
     .required = true},
    {"size", KEY_NUMBER, NULL, "m", "the distance between its bends; by default 5 amplitudes", .range = ANY_SIZE},
    {0}};

static const Key impact_keys[] = {
    {"at", KEY_NUMBER, NULL, "m", "the point of impact", .length = 3, .range = ANY_PLACE, .variables = "i j k",
     .required = true},
    {"radius", KEY_NUMBER, NULL, "m", "pieces are smallest within this, and grow with their distance beyond it",
     .range = ANY_SIZE, .variables = "i j k", .required = true},
    {0}};

static const Key cut_keys[] = {
    {"plane", KEY_NUMBER, NULL, NULL, "a plane's normal; without plane, sphere or box, a random one for each piece",
     .length = 3, .range = ANY_PLACE, .variables = "i j k"},
    {"sphere", KEY_NUMBER, NULL, "m", "a sphere's radius", .range = ANY_SIZE, .variables = "i j k"},
    {"box", KEY_NUMBER, NULL, "m", "a box's full sizes", .length = 3, .range = ANY_SIZE, .variables = "i j k"},
    {"rotation", KEY_NUMBER, "[0, 0, 0]", "degrees", "of the box", .length = 3, .variables = "i j k", .only_if = "box"},
    {"at", KEY_NUMBER, NULL, "m", "a point on the plane, or the cutter's centre; by default each piece's centre",
     .length = 3, .range = ANY_PLACE, .variables = "i j k"},
    {0}};

static const Key opening_keys[] = {
    {"at", KEY_NUMBER, NULL, "m", "its lower left corner: along the wall from its start, and up from its foot",
     .length = 2, .range = ANY_PLACE, .variables = "i j k", .required = true},
    {"size", KEY_NUMBER, NULL, "m", "its width and height; 0 leaves it out", .length = 2, .range = "[0, 1e12]",
     .variables = "i j k", .required = true},
    {0}};

static const Key brick_keys[] = {
    {"bond", KEY_CHOICE, "running", NULL, "the pattern", .choices = "running stack header english flemish common"},
    {"size", KEY_NUMBER, "[0.215, 0.1025, 0.065]", "m", "a brick's length, width and height, adjusted to fit the wall",
     .length = 3, .range = ANY_SIZE},
    {"mortar", KEY_NUMBER, "0.01", "m", "the thickness of the joints; with 0 the bricks touch", .range = "[0, 1e12]"},
    {"plaster", KEY_NUMBER, "[0, 0]", "m", "its thickness on the front and on the back, within the shape's own",
     .length = 2, .range = "[0, 1e12]"},
    {"corners", KEY_CHOICE, "none", NULL, "the ends that interlock with a wall at right angles",
     .choices = "none start end both"},
    {"openings", KEY_LIST, NULL, NULL, "doors and windows",
     .each = &(const Key){.type = KEY_SECTION, .keys = opening_keys}},
    {0}};

static const Key proxy_keys[] = {
    {"tolerance", KEY_NUMBER, "0.1", NULL, "the volume that they may add to a piece, as a share of it", .range = "[0, 10]"},
    {"parts", KEY_INTEGER, "32", NULL, "the most that a piece gets, even if they add more", .range = "[1, 1000]"},
    {0}};

static const Key seed_key = {.type = KEY_NUMBER, .length = 3, .unit = "m", .range = ANY_PLACE, .variables = "i j k"};
static const Key cut_key = {.type = KEY_SECTION, .keys = cut_keys};

/* The methods come first, in the order of Method. */
#define LAYER_KEYS                                                                                                     \
    {"pieces", KEY_INTEGER, NULL, NULL, "Voronoi cells round this many random seeds", .range = "[0, 1e7]",             \
     .variables = OF_A_PIECE},                                                                                         \
    {"size", KEY_NUMBER, NULL, "m", "the same, with as many seeds as make pieces of about this size",                  \
     .range = ANY_SIZE, .variables = OF_A_PIECE},                                                                      \
    {"seeds", KEY_LIST, NULL, "m", "Voronoi cells round these points", .each = &seed_key},                             \
    {"lattice", KEY_INTEGER, NULL, NULL, "Voronoi cells round a lattice of seeds, so many along each of the shape's axes", \
     .length = 3, .range = "[1, 1e7]", .variables = "i j k"},                                                          \
    {"cuts", KEY_LIST, NULL, NULL, "planes and cutters, each of which parts all that it crosses", .each = &cut_key},   \
    {"bricks", KEY_SECTION, NULL, NULL, "a brick wall along the shape's longer level axis", .keys = brick_keys,        \
     .shorthand = "bond"},                                                                                             \
    {"density", KEY_NUMBER, NULL, NULL, "of random seeds, on any scale", .range = "[0, 1e300]",                        \
     .variables = "i j k x y z"},                                                                                      \
    {"impact", KEY_SECTION, NULL, NULL, "crowds random seeds round a point", .keys = impact_keys},                     \
    {"jitter", KEY_NUMBER, "0", NULL, "scatters each seed over this share of its lattice cell", .range = "[0, 1]",     \
     .only_if = "lattice"},                                                                                            \
    {"stretch", KEY_NUMBER, NULL, NULL, "the cells' proportions along the shape's axes; [8, 1, 1] makes splinters",    \
     .length = 3, .range = "[0.001, 1000]"},                                                                           \
    {"warp", KEY_SECTION, NULL, NULL, "bends the cracks by noise, so that pieces are concave and interlock",           \
     .keys = noise_keys, .shorthand = "amplitude"}

static const Key layer_keys[] = {
    LAYER_KEYS,
    {"share", KEY_NUMBER, "1", NULL, "the chance that a piece is broken by this layer", .range = "[0, 1]",
     .variables = OF_A_PIECE},
    {"only", KEY_CHOICE, NULL, NULL, "breaks only this material of a brick wall", .choices = "brick mortar plaster"},
    {0}};

const Key fracture_keys[] = {
    LAYER_KEYS,
    {"layers", KEY_LIST, NULL, NULL, "each breaks the pieces so far again, with the keys above and `share` and `only`",
     .each = &(const Key){.type = KEY_SECTION, .keys = layer_keys}},
    {"roughness", KEY_SECTION, NULL, NULL, "roughens the cracks that are drawn; collisions and masses stay as they are",
     .keys = noise_keys, .shorthand = "amplitude"},
    {"proxy", KEY_SECTION, "{}", NULL, "the convex parts as which a concave piece of a mesh collides", .keys = proxy_keys},
    {"clusters", KEY_INTEGER, NULL, NULL, "groups the pieces round this many random points, instead of by first layer",
     .range = "[1, 1e4]"},
    {"frame", KEY_CHOICE, "world", NULL, "where points and x y z are given: in the world at the start, or in the shape",
     .choices = "world shape"},
    {"seed", KEY_INTEGER, "0", NULL, "chooses another pattern for this body alone", .range = "[0, inf)"},
    {0}};
// clang-format on
