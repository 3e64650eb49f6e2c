/* The view "bonds": a line for each, between the centres of its pieces, or to the glue on a body that is
 * not dynamic. */
#include "core/records.h"
#include "rigid/glue/glue.h"

#define BOND(member) .offset = offsetof(Bond, member)
static const RecordField shown_fields[] = {
    {"load", BOND(usage), VALUE_FLOAT64, 1},   {"tension", BOND(tension), VALUE_FLOAT64, 1},
    {"shear", BOND(shear), VALUE_FLOAT64, 1},  {"strength", BOND(strength), VALUE_FLOAT64, 1},
    {"area", BOND(area), VALUE_FLOAT64, 1},    {"id_a", BOND(edge.id_a), VALUE_INT64, 1},
    {"id_b", BOND(edge.id_b), VALUE_INT64, 1}, {0}};

static PetscErrorCode fill_bonds(void *solver, View *view)
{
  const Rigid *rigid = solver;
  records_save(view, shown_fields, rigid->bonds.items, sizeof(Bond), rigid->bonds.count);
  for (size_t i = 0; i < view->arrays.count; i++) view->arrays.items[i].location = ON_CELLS;
  view->point_count = 2 * rigid->bonds.count;
  Vec3 *ends = view_scratch(view, view->point_count, sizeof(Vec3));
  view_add(view, (ViewArray){"position", NULL, ON_POINTS, VALUE_FLOAT64, 3, ends});
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++) {
    const Body *a = &rigid->bodies.items[bond->edge.a], *b = &rigid->bodies.items[bond->edge.b];
    *ends++ = a->centre;
    *ends++ = b->motion == MOTION_DYNAMIC
                  ? b->centre
                  : pose_to_world((Pose){a->centre, a->rotation}, pose_to_local(a->start, bond->centroid));
  }
  return 0;
}

void glue_publish(Rigid *rigid)
{
  if (rigid->has_bonds) LIST_PUSH(rigid->world->publishers, (Publisher){"bonds", VIEW_LINES, fill_bonds, rigid});
}
