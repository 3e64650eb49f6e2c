/* Masonry lies on a lattice of courses, leaves and quarter bricks. A unit of that lattice is a brick with the mortar
 * below, behind and after it. At a corner, a wall's start gives way in the odd courses and its end in the even ones, so
 * any wall's end fits the next wall's start. */
#include "fracture/wall.h"

#define MOST_BRICKS 1e8

enum { BOND_RUNNING, BOND_STACK, BOND_HEADER, BOND_ENGLISH, BOND_FLEMISH, BOND_COMMON };
enum { BED_JOINT, FIRST_HEAD_JOINT, BRICK, HEAD_JOINT, COLLAR_JOINT, BLOCKS_A_UNIT };
enum { STRETCHER = 4, HEADER = 2 }; /* their lengths in quarters */

/* A course repeats a stretcher, a header, or one of each. */
typedef struct {
  int stretcher, header, shift;
} Course;

static Course course_of(int bond, int64_t course)
{
  const int odd = (int)(course % 2);
  switch (bond) {
  case BOND_STACK: return (Course){STRETCHER, 0, 0};
  case BOND_HEADER: return (Course){0, HEADER, odd};
  case BOND_ENGLISH: return odd ? (Course){0, HEADER, 1} : (Course){STRETCHER, 0, 0};
  case BOND_FLEMISH: return (Course){STRETCHER, HEADER, 3 * odd};
  case BOND_COMMON: return course % 6 == 5 ? (Course){0, HEADER, 1} : (Course){STRETCHER, 0, 2 * odd};
  default: return (Course){STRETCHER, 0, 2 * odd};
  }
}

/* The quarters that the other wall's thickness takes at that end. */
static int64_t corner_quarters(const Wall *wall, int end)
{
  return wall->corner[end] ? HEADER * wall->leaves : 0;
}

static double corner_length(const Wall *wall, int end)
{
  return wall->corner[end] ? wall->plaster[0] + wall->masonry : 0;
}

static double free_length(const Wall *wall)
{
  return wall->size.x - corner_length(wall, 0) - corner_length(wall, 1);
}

static double quarter_start(const Wall *wall, int64_t quarter)
{
  const int64_t first = corner_quarters(wall, 0), last = wall->quarters - corner_quarters(wall, 1);
  const double in_corner = wall->masonry / (double)(HEADER * wall->leaves);
  if (quarter < first) return corner_length(wall, 0) - (double)(first - quarter) * in_corner;
  if (quarter >= last) return wall->size.x - corner_length(wall, 1) + (double)(quarter - last) * in_corner;
  return corner_length(wall, 0) + free_length(wall) * (double)(quarter - first) / (double)(last - first);
}

static double leaf_start(const Wall *wall, int64_t leaf)
{
  return wall->plaster[0] + lesser(wall->masonry, (wall->masonry + wall->mortar) * (double)leaf / (double)wall->leaves);
}

static double course_start(const Wall *wall, int64_t course)
{
  return wall->size.z * (double)course / (double)wall->courses;
}

static PetscErrorCode fit_bricks(const DeckNode *section, Wall *wall)
{
  const Vec3 unit = vec_add_scaled(deck_vector(section, "size"), wall->mortar, vec(1, 1, 1));
  const double halves = greater(1, round(2 * free_length(wall) / unit.x));
  const double leaves = greater(1, round((wall->masonry + wall->mortar) / unit.y));
  const double courses = greater(1, round(wall->size.z / unit.z)), bricks = (halves / 2 + leaves) * leaves * courses;
  DeckCheck(bricks <= MOST_BRICKS, deck_find(section, "size"), "the wall would have %.3g bricks; give larger ones",
            bricks);
  wall->leaves = (int64_t)leaves;
  wall->courses = (int64_t)courses;
  wall->quarters = HEADER * (int64_t)halves + corner_quarters(wall, 0) + corner_quarters(wall, 1);
  double room = lesser(unit.x / STRETCHER, lesser(unit.z, course_start(wall, 1)));
  if (wall->corner[0] || wall->corner[1]) room = lesser(room, wall->masonry / (HEADER * leaves));
  DeckCheck(wall->mortar < room || wall->mortar == 0, deck_find(section, "mortar"),
            "joints this thick leave no room for the smallest bricks; give less than %g m", room);
  return 0;
}

PetscErrorCode wall_read(const DeckNode *section, Bounds bounds, Wall *wall)
{
  const Vec3 size = vec_sub(bounds.upper, bounds.lower), plaster = deck_vector(section, "plaster");
  const int corners = deck_choice(section, "corners");
  *wall = (Wall){.bounds = bounds,
                 .along_y = size.y > size.x,
                 .size = vec(greater(size.x, size.y), lesser(size.x, size.y), size.z),
                 .bond = deck_choice(section, "bond"),
                 .mortar = deck_number(section, "mortar"),
                 .plaster = {plaster.x, plaster.y},
                 .corner = {corners & 1, corners & 2}};
  wall->masonry = wall->size.y - plaster.x - plaster.y;
  DeckCheck(wall->masonry > 0, deck_find(section, "plaster"),
            "plaster counts towards the wall's thickness of %g m, and leaves no room for bricks; give less",
            wall->size.y);
  DeckCheck(free_length(wall) > plaster.y, deck_find(section, "corners"),
            "the wall is too short for its corners; make it more than twice as long as it is thick");
  return fit_bricks(section, wall);
}

/* A wall along y is one along x, turned by 90 degrees. False if the box is empty. */
static bool place(const Wall *wall, Bounds box, Bounds *placed)
{
  const double width = wall->size.y;
  *placed = !wall->along_y ? box
                           : (Bounds){vec(width - box.upper.y, box.lower.x, box.lower.z),
                                      vec(width - box.lower.y, box.upper.x, box.upper.z)};
  *placed = (Bounds){vec_add(wall->bounds.lower, placed->lower), vec_add(wall->bounds.lower, placed->upper)};
  return box.lower.x < box.upper.x && box.lower.y < box.upper.y && box.lower.z < box.upper.z;
}

/* The unit that starts at a place in the lattice, and the thickness of its joints. */
static bool find_unit(const Wall *wall, int64_t quarter, int64_t course, int64_t leaf, Bounds *unit, double *joints)
{
  const Course pattern = course_of(wall->bond, course);
  const int64_t first = course % 2 ? corner_quarters(wall, 0) : 0;
  const int64_t last = wall->quarters - (course % 2 ? 0 : corner_quarters(wall, 1));
  const int64_t period = pattern.stretcher + pattern.header, phase = (quarter + pattern.shift) % period;
  if (quarter < first || quarter >= last || (quarter > first && phase != 0 && phase != pattern.stretcher)) return false;

  /* A header spans two leaves. With an odd number of them, the one left over changes sides. */
  const bool is_header = phase >= pattern.stretcher, pairs_up = (leaf + wall->leaves % 2 * (course / 2)) % 2 == 0;
  if (is_header && !pairs_up && leaf > 0) return false;
  const int64_t end = quarter + (is_header ? period : pattern.stretcher) - phase,
                back = leaf + 1 + (is_header && pairs_up);
  *unit = (Bounds){
      vec(quarter_start(wall, quarter), leaf_start(wall, leaf), course_start(wall, course)),
      vec(quarter_start(wall, end < last ? end : last), leaf_start(wall, back), course_start(wall, course + 1))};
  joints[BED_JOINT] = wall->mortar;
  joints[FIRST_HEAD_JOINT] = quarter == first && first > 0 ? wall->mortar : 0;
  joints[HEAD_JOINT] = end < wall->quarters || last < wall->quarters ? wall->mortar : 0;
  joints[COLLAR_JOINT] = back < wall->leaves ? wall->mortar : 0;
  return true;
}

int64_t wall_slot_count(const Wall *wall)
{
  return wall->quarters * wall->courses * wall->leaves * BLOCKS_A_UNIT;
}

bool wall_masonry(const Wall *wall, int64_t slot, WallBlock *block)
{
  const int64_t unit = slot / BLOCKS_A_UNIT, row = unit / wall->leaves, which = slot % BLOCKS_A_UNIT;
  double joints[BLOCKS_A_UNIT];
  Bounds box;
  if (!find_unit(wall, row / wall->courses, row % wall->courses, unit % wall->leaves, &box, joints)) return false;
  const double bed = box.lower.z + joints[BED_JOINT], collar = box.upper.y - joints[COLLAR_JOINT];
  const double head = greater(box.lower.x, box.upper.x - joints[HEAD_JOINT]);
  const double along[] = {box.lower.x, lesser(head, box.lower.x + joints[FIRST_HEAD_JOINT]), head, box.upper.x};
  if (which == BED_JOINT)
    box.upper.z = bed;
  else if (which == COLLAR_JOINT)
    box.lower = vec(box.lower.x, collar, bed);
  else
    box = (Bounds){vec(along[which - FIRST_HEAD_JOINT], box.lower.y, bed),
                   vec(along[which - FIRST_HEAD_JOINT + 1], collar, box.upper.z)};
  *block = (WallBlock){.material = which == BRICK ? MATERIAL_BRICK : MATERIAL_MORTAR, .unit = unit};
  return place(wall, box, &block->box);
}

/* At a corner, the sheets of the wall that starts there run through, and those of the wall that ends stop at them. */
bool wall_plaster(const Wall *wall, int side, WallBlock *block)
{
  const Vec3 size = wall->size;
  const Bounds front = {vec(0, 0, 0), vec(size.x - wall->corner[1] * wall->plaster[0], wall->plaster[0], size.z)};
  const Bounds back = {vec(corner_length(wall, 0), size.y - wall->plaster[1], 0),
                       vec(size.x - wall->corner[1] * size.y, size.y, size.z)};
  *block = (WallBlock){.material = MATERIAL_PLASTER, .unit = wall_slot_count(wall) / BLOCKS_A_UNIT + side};
  return place(wall, side ? back : front, &block->box);
}

PetscErrorCode wall_read_openings(const DeckNode *section, const Wall *wall, const double copy[3], Boxes *openings)
{
  const DeckNode *list = deck_find(section, "openings");
  const Binding bindings[] = {{"i", copy[0], NULL}, {"j", copy[1], NULL}, {"k", copy[2], NULL}};
  PetscFunctionBeginUser;
  for (int i = 0; i < deck_count(list); i++) {
    const DeckNode *opening = deck_item(list, i);
    double at[2], size[2];
    Bounds box;
    PetscCall(deck_evaluate(opening, "at", bindings, LENGTH(bindings), at));
    PetscCall(deck_evaluate(opening, "size", bindings, LENGTH(bindings), size));
    const Vec3 lower = vec(at[0], -wall->size.y, at[1]),
               upper = vec(at[0] + size[0], 2 * wall->size.y, at[1] + size[1]);
    if (!place(wall, (Bounds){lower, upper}, &box)) continue;
    DeckCheck(upper.x > 0 && upper.z > 0 && lower.x < wall->size.x && lower.z < wall->size.z, opening,
              "this misses the wall; measure `at` from the wall's lower left corner, up to [%g, %g]", wall->size.x,
              wall->size.z);
    DeckCheck(lower.x > 0 || lower.z > 0 || upper.x < wall->size.x || upper.z < wall->size.z, opening,
              "this leaves nothing of the wall; give a smaller `size`");
    LIST_PUSH(*openings, box);
  }
  PetscFunctionReturn(0);
}

void wall_tally(const Wall *wall, Material material, double *count, double *volume)
{
  const double face = wall->size.x * wall->size.z, masonry = face * wall->masonry;
  const double bricks = (double)(wall->quarters * wall->courses * wall->leaves) / STRETCHER;
  const double mortar = masonry * wall->mortar / course_start(wall, 1);
  const double counts[] = {0, bricks, wall->mortar > 0 ? bricks * (3 - 1.0 / (double)wall->leaves) : 0,
                           (wall->plaster[0] > 0) + (wall->plaster[1] > 0)};
  const double volumes[] = {0, masonry - mortar, mortar, face * (wall->plaster[0] + wall->plaster[1])};
  *count = counts[material];
  *volume = volumes[material];
}
