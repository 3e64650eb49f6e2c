/* The bodies' columns of diagnostics.csv. */
#include "rigid/halo.h"
#include "rigid/outlets.h"

static double energy_of(const Rigid *rigid, const Body *body)
{
  if (body->motion != MOTION_DYNAMIC) return 0;
  const Vec3 spin = quat_unrotate(body->rotation, body->spin);
  const double kinetic = (vec_square(body->velocity) + vec_dot(spin, mat_apply(&body->shape->inertia, spin))) / 2;
  return body->mass * (kinetic - vec_dot(rigid->world->gravity, body->centre));
}

/* All whole numbers, so their sums do not depend on the order. The energy is in fixed point, in three digits of 26
 * bits. */
enum { CONTACTS, DEEP_CONTACTS, ISLANDS, BONDS, ENERGY_DIGITS, TALLY_COUNT = ENERGY_DIGITS + 3 };

/* Loose mortar or plaster that is squeezed would crumble, so it is no fault that it gives way. */
static bool is_crumb(const Body *body)
{
  return material_crumbles(body->material) && (!body->glued || body->glued->cluster.size < 3);
}

/* Joins the sets of the bodies that touch, and returns the deepest penetration. */
static double tally_contacts(const Rigid *rigid, int32_t *sets, int64_t *tally)
{
  enum { AHEAD = 24 };
  const Pair *const end = rigid->pairs.items + rigid->pairs.count;
  double deepest = 0;
  for (const Pair *pair = rigid->pairs.items; pair < end; pair++) {
    if (pair + AHEAD < end) prefetch(&rigid->bodies.items[pair[AHEAD].edge.b].thickness, sizeof(double));
    if (pair->contact == NO_CONTACT) continue;
    const Body *a = &rigid->bodies.items[pair->edge.a], *b = &rigid->bodies.items[pair->edge.b];
    const double size = pair_size(a, b);
    if (pair->separation > TOUCHING * size) continue;
    tally[DEEP_CONTACTS] += pair->separation < -DEEP * size && !is_crumb(a) && !is_crumb(b);
    tally[CONTACTS]++;
    deepest = greater(-pair->separation, deepest);
    if (pair->edge.rank_b != NO_RANK) sets_join(sets, pair->edge.a, pair->edge.b);
  }
  return deepest;
}

/* Collective. */
static PetscErrorCode tally_islands(Rigid *rigid, int32_t *sets, int64_t *tally)
{
  int64_t *labels;
  PetscFunctionBeginUser;
  halo_join(rigid, EDGES_OF_JOINTS, sets);
  halo_join(rigid, EDGES_OF_BONDS, sets);
  PetscCall(halo_label(rigid, sets, &labels));
  for (size_t i = 0; i < rigid->owned; i++)
    tally[ISLANDS] += rigid->bodies.items[i].motion == MOTION_DYNAMIC && labels[i] == rigid->bodies.items[i].id;
  free(labels);
  PetscFunctionReturn(0);
}

static void tally_energy(double share, int64_t *tally)
{
  for (int digit = ENERGY_DIGITS; digit < TALLY_COUNT; digit++) {
    const int64_t whole = (int64_t)(share * 0x1p26);
    tally[digit] += whole;
    share = share * 0x1p26 - (double)whole;
  }
}

static void warn_of_overlap(Rigid *rigid, const Step *step)
{
  if (rigid->warned_of_overlap || step->number < 0) return;
  rigid->warned_of_overlap = true;
  world_warn(rigid->world,
             "at t = %g s bodies overlap by more than %g%% of their thickness (see the column `penetration`); %s",
             step->end, 100 * DEEP,
             step->number
                 ? "one is squeezed by a prescribed body or a far heavier one, and its motion is not to be trusted"
                 : "they will be pushed apart; check their positions");
}

PetscErrorCode gauge_bodies(void *solver, const Step *step, Columns *columns)
{
  Rigid *rigid = solver;
  int64_t tally[TALLY_COUNT] = {[BONDS] = (int64_t)rigid->bonds.count};
  int32_t *sets = halo_sets_new(rigid);
  double *energies = NEW(double, rigid->owned), most[2] = {tally_contacts(rigid, sets, tally), 1e-300}, energy = 0;
  PetscFunctionBeginUser;
  PetscCall(tally_islands(rigid, sets, tally));
  for (size_t i = 0; i < rigid->owned; i++) {
    energies[i] = energy_of(rigid, owned_in_turn(rigid, i, offsetof(Body, course)));
    most[1] = greater(most[1], lesser(fabs(energies[i]), 1e300));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, most, LENGTH(most), MPI_DOUBLE, MPI_MAX, rigid->world->comm));
  const double unit = ldexp(2, ilogb(most[1]));
  for (size_t i = 0; i < rigid->owned; i++) tally_energy(clamp(energies[i] / unit, -1, 1), tally);
  free(energies);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tally, TALLY_COUNT, MPI_INT64_T, MPI_SUM, rigid->world->comm));
  for (int digit = TALLY_COUNT - 1; digit >= ENERGY_DIGITS; digit--) energy = (energy + (double)tally[digit]) * 0x1p-26;
  if (tally[DEEP_CONTACTS]) warn_of_overlap(rigid, step);
  LIST_PUSH(*columns, (Column){"bodies", (double)rigid->dynamic_count});
  LIST_PUSH(*columns, (Column){"contacts", (double)tally[CONTACTS]});
  LIST_PUSH(*columns, (Column){"islands", (double)tally[ISLANDS]});
  LIST_PUSH(*columns, (Column){"rigid_energy", unit * energy});
  LIST_PUSH(*columns, (Column){"penetration", most[0]});
  LIST_PUSH(*columns, (Column){"bonds", (double)tally[BONDS]});
  PetscFunctionReturn(0);
}
