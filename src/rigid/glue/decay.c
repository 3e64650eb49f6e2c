#include "rigid/glue/decay.h"

#include "rigid/glue/glue.h"

/* Keeps the usage of a bond that has nothing left finite. */
#define LEAST_SHARE 1e-6

BondEnd *glue_list_ends(const Rigid *rigid, size_t *count)
{
  BondEnd *ends = NEW(BondEnd, *count = 2 * rigid->bonds.count);
  for (size_t i = 0; i < *count; i++) {
    const Bond *bond = &rigid->bonds.items[i / 2];
    const Body *body = &rigid->bodies.items[i % 2 ? bond->edge.b : bond->edge.a];
    const Vec3 *moments = bond->moments.column;
    ends[i] = (BondEnd){body->id, body->shape, vec_add(pose_to_local(body->start, bond->centroid), body->shape->centre),
                        sqrt(3 * (moments[0].x + moments[1].y + moments[2].z) / bond->area)};
  }
  return ends;
}

/* One that is wholly gone breaks even in compression. */
double bond_decayed_usage(const Bond *bond, double usage, double time)
{
  const double left = 1 - bond->decay.share - bond->decay.rate * (time - bond->decay.since);
  return left > LEAST_SHARE ? usage / left : greater(usage / LEAST_SHARE, 2);
}

static void take_losses(Bond *bond, const Loss ends[2], const Step *step)
{
  const double now = greater(bond->decay.share, greater(ends[0].share, ends[1].share));
  const double later = greater(ends[0].share + step->dt * ends[0].rate, ends[1].share + step->dt * ends[1].rate);
  bond->decay = (Decay){now, greater(later - now, 0) / step->dt, step->start};
}

/* A sleeper's loads do not change, so it is woken only for the step in which they become too great. */
PetscErrorCode glue_decay(Rigid *rigid, const Loss *losses, const Step *step)
{
  bool woken = false, any_due;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->bonds.count; i++) {
    Bond *bond = &rigid->bonds.items[i];
    Body *body = &rigid->bodies.items[bond->edge.a];
    take_losses(bond, losses + 2 * i, step);
    if (bond->decay.share == 0 && bond->decay.rate == 0) continue;
    bond->usage = bond_decayed_usage(bond, greater(greater(bond->tension, bond->shear), 0) / bond->strength, step->end);
    if (bond->usage <= 1) continue;
    woken |= body->asleep;
    body->asleep = false;
    body->rest = 0;
    body->time = rigid->time;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &woken, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  if (!woken) PetscFunctionReturn(0);
  rigid->any_awake = true;
  PetscCall(pace_reconcile(rigid, &any_due));
  PetscFunctionReturn(cycle_review(rigid));
}
