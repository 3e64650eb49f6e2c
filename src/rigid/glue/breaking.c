/* A cycle is first solved with every bond holding. Where that overloads bonds, the worst of them break. If that parts a
 * cluster, its island goes back and is solved again, so that a blow which frees a piece is not also borne by the rest.
 * Each attempt breaks a wider band of loads, and the last all that are too great. A violent blow gets spare attempts,
 * in which only the struck pieces and the worst bonds give way: the loads of stopping it dead would shatter a whole
 * building. */
#include <string.h>

#include "rigid/cycle.h"
#include "rigid/glue/snapshot.h"
#include "rigid/halo.h"
#include "rigid/near.h"

#define NEAR_PEAK 0.7  /* overloaded bonds break together if they bear this share of their cluster's greatest load */
#define VIOLENT 8      /* the usage from which a load is taken to be a blow that the cluster cannot pass on */
#define LOCAL_BAND 0.1 /* as NEAR_PEAK, for the bonds of a piece that is struck */
#define OWN_SHARE 0.1  /* of a bond's load; bending makes a stress several times the force over the area */

#define REHEARSALS 8

/* Collective. Spreads marks on owned bodies to the seats of their islands, and says whether there are any. */
static PetscErrorCode mark_islands(Rigid *rigid, const bool *bodies, bool *islands, bool *any)
{
  PetscFunctionBeginUser;
  *any = false;
  for (size_t seat = 0; seat < rigid->islands.seats.count; seat++) islands[seat] = false;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++)
    for (int32_t i = 0; i < chunk->members.count && chunk->moving; i++)
      *any |= islands[chunk->seat] |= bodies[chunk->members.items[i]];
  PetscCall(meeting_hold(&rigid->islands, islands, sizeof *islands, fold_any));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, any, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  PetscFunctionReturn(0);
}

typedef struct {
  int left;
  int spare; /* are used instead while a blow is violent */
} Attempts;

/* What an attempt has done. */
typedef struct {
  Blow *blows;    /* on each owned body */
  bool *loosened; /* whether it loses its hold, or a bond that it is the first end of */
  bool *broken;   /* each bond */
} Damage;

static bool is_released(const Body *body, const Blow *blow)
{
  return body->glued && body->glued->held && blow->closing >= body->glued->release_speed;
}

static void fold_greater(void *total, const void *value)
{
  *(double *)total = greater(*(double *)total, *(const double *)value);
}

/* Collective. A cluster that loses a hold has an infinite peak, and keeps its bonds until the next attempt. */
static PetscErrorCode find_peaks(Rigid *rigid, Gathering *gathering, const Damage *damage, double *peaks)
{
  for (size_t i = 0; i < rigid->owned; i++)
    if (damage->loosened[i]) peaks[gathering->seats[i]] = INFINITY;
  for (const Bond *bond = rigid->bonds.items; bond < rigid->bonds.items + rigid->bonds.count; bond++)
    if (gathering->seats[bond->edge.a] >= 0) fold_greater(&peaks[gathering->seats[bond->edge.a]], &bond->usage);
  return meeting_hold(&gathering->meeting, peaks, sizeof *peaks, fold_greater);
}

/* What a bond must know of its ends, which may be ghosts. */
typedef struct {
  double load; /* the size of the force that it has borne */
  bool crushed;
} Strain;

/* Whether a blow on one of the bond's own pieces is enough to explain its overload. */
static bool is_knocked_out(const Bond *bond, const Strain *strains, double peak)
{
  const double load = greater(strains[bond->edge.a].load, strains[bond->edge.b].load);
  return bond->usage > greater(1, LOCAL_BAND * peak) && load > OWN_SHARE * bond->usage * bond->strength * bond->area;
}

/* Collective. Marks the bonds that break. A piece that is driven into something which cannot give way loses all. */
static PetscErrorCode choose_cracks(Rigid *rigid, Gathering *gathering, const Strain *strains, Attempts *attempts,
                                    Damage *damage)
{
  double *peaks = NEW(double, gathering->meeting.seats.count);
  bool any_violent = false;
  PetscFunctionBeginUser;
  PetscCall(find_peaks(rigid, gathering, damage, peaks));
  for (size_t i = 0; i < rigid->bonds.count; i++) {
    const Bond *bond = &rigid->bonds.items[i];
    if (gathering->seats[bond->edge.a] < 0) continue;
    const double peak = peaks[gathering->seats[bond->edge.a]];
    const bool violent = attempts->spare && peak > VIOLENT;
    const double band = lesser(NEAR_PEAK * peak, violent ? peak : pow(peak, 1 - 1.0 / attempts->left));
    damage->broken[i] = bond->usage > greater(band, 1) || is_knocked_out(bond, strains, peak) ||
                        strains[bond->edge.a].crushed || strains[bond->edge.b].crushed;
    damage->loosened[bond->edge.a] |= damage->broken[i];
    any_violent |= violent;
  }
  free(peaks);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any_violent, 1, MPI_C_BOOL, MPI_LOR, rigid->world->comm));
  --*(any_violent ? &attempts->spare : &attempts->left);
  PetscFunctionReturn(0);
}

/* Collective. */
static PetscErrorCode assess(Rigid *rigid, Attempts *attempts, Damage *damage)
{
  Strain *strains = NEW(Strain, rigid->bodies.count);
  Gathering gathering;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) {
    const Body *body = &rigid->bodies.items[i];
    damage->loosened[i] = is_released(body, &damage->blows[i]);
    strains[i] = (Strain){body->glued ? vec_length(body->glued->borne.velocity) : 0, damage->blows[i].crushed};
  }
  PetscCall(halo_fetch(rigid, strains, sizeof *strains));
  PetscCall(gathering_open(rigid, NULL, &gathering));
  PetscCall(loads_weigh(rigid, &gathering, attempts->spare ? STRESS_OF_WORST : STRESS_OF_ALL));
  PetscCall(choose_cracks(rigid, &gathering, strains, attempts, damage));
  PetscCall(gathering_close(&gathering));
  free(strains);
  PetscFunctionReturn(0);
}

/* A released piece is expected to go on as the blow would send it, and so may release those behind it. */
static void release(Body *body, const Blow *blow)
{
  const double speed = lesser(blow->closing, vec_length(blow->impulse.velocity) / body->mass);
  body->glued->held = false;
  body->speed = speed;
  body->course = vec_scale(speed, vec_unit_or(blow->impulse.velocity, vec(0, 0, 0)));
}

/* Collective. Whether bonds break, but leave every cluster to move as it did. */
static PetscErrorCode only_cracks(Rigid *rigid, const Damage *damage, bool *only)
{
  enum { NOTHING, CRACKS, MORE } harm = NOTHING;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned && harm != MORE; i++)
    if (damage->loosened[i]) harm = is_released(&rigid->bodies.items[i], &damage->blows[i]) ? MORE : CRACKS;
  for (size_t i = 0; i < rigid->bonds.count; i++)
    if (damage->broken[i] && (rigid->bonds.items[i].edge.rank_b == NO_RANK || rigid->bonds.items[i].yield > 0))
      harm = MORE;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &harm, 1, MPI_INT, MPI_MAX, rigid->world->comm));
  *only = harm == CRACKS;
  if (*only) PetscCall(clusters_stay_whole(rigid, damage->broken, only));
  PetscFunctionReturn(0);
}

/* Collective. Lets cracks run until they change a motion or stop. The damage that is left is still to be inflicted. */
static PetscErrorCode run_cracks(Rigid *rigid, Attempts *attempts, Damage *damage)
{
  PetscFunctionBeginUser;
  while (attempts->left > 0) {
    bool goes_on;
    PetscCall(assess(rigid, attempts, damage));
    PetscCall(only_cracks(rigid, damage, &goes_on));
    if (!goes_on) break;
    bonds_break(rigid, damage->broken);
    memset(damage->broken, 0, rigid->bonds.count * sizeof(bool));
    memset(damage->loosened, 0, rigid->owned * sizeof(bool));
  }
  PetscFunctionReturn(0);
}

/* Collective. Breaks and releases, and leaves only the damaged islands moving, with the contacts of their
 * new cracks. */
static PetscErrorCode inflict(Rigid *rigid, const Damage *damage, const bool *damaged)
{
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++)
    if (is_released(&rigid->bodies.items[i], &damage->blows[i])) release(&rigid->bodies.items[i], &damage->blows[i]);
  bonds_break(rigid, damage->broken);
  PetscCall(clusters_form(rigid, false));
  PetscCall(ghosts_refresh(rigid));
  for (Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    for (int32_t i = 0; i < chunk->members.count && chunk->moving; i++)
      chunk_member(rigid, chunk, i)->moving &= damaged[chunk->seat];
    chunk->moving &= damaged[chunk->seat];
    if (chunk->moving) contacts_update(rigid, chunk, true);
  }
  PetscFunctionReturn(0);
}

/* Collective. `islands` are those with moving glue, and become those that must be solved again, if `any`. */
static PetscErrorCode attempt(Rigid *rigid, Cycle cycle, Attempts *attempts, bool *islands, Snapshot *snapshot,
                              bool *any)
{
  Damage damage = {NEW(Blow, rigid->owned), NEW(bool, rigid->owned), NEW(bool, rigid->bonds.count)};
  bool *damaged = NEW(bool, rigid->islands.seats.count);
  PetscFunctionBeginUser;
  const bool may_break = attempts->left > 0;
  if (may_break) snapshot_take(rigid, islands, snapshot);
  const PetscErrorCode code = solver_advance(rigid, cycle);
  if (!code) PetscCall(loads_bear(rigid, cycle, damage.blows));
  if (!code) PetscCall(run_cracks(rigid, attempts, &damage));
  PetscCall(mark_islands(rigid, damage.loosened, damaged, any));
  if (may_break && *any) {
    snapshot_restore(rigid, snapshot, damaged, damaged);
    PetscCall(inflict(rigid, &damage, damaged));
  }
  for (size_t seat = 0; seat < rigid->islands.seats.count; seat++) islands[seat] = damaged[seat];
  free(damaged);
  free(damage.broken);
  free(damage.loosened);
  free(damage.blows);
  PetscFunctionReturn(code);
}

/* Collective. Contacts that start from no load take a few cycles to spread a loose cluster's weight, and meanwhile
 * would overload the bonds at its foot. So the first cycle is rehearsed, and only the contacts remember it. */
static PetscErrorCode rehearse(Rigid *rigid, Cycle cycle, Snapshot *snapshot)
{
  const size_t seats = rigid->islands.seats.count;
  bool *resting = NEW(bool, rigid->bodies.count), *loose = NEW(bool, seats);
  bool *moving = NEW(bool, seats), *others = NEW(bool, seats), any;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (const Pair *pair = rigid->pairs.items; pair < rigid->pairs.items + rigid->pairs.count; pair++)
    resting[pair->edge.a] |= pair->contact != NO_CONTACT && (body_is_loose_piece(&rigid->bodies.items[pair->edge.a]) ||
                                                             body_is_loose_piece(&rigid->bodies.items[pair->edge.b]));
  PetscCall(mark_islands(rigid, resting, loose, &any));
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    moving[chunk->seat] |= chunk->moving;
    others[chunk->seat] = !loose[chunk->seat];
  }
  if (any) snapshot_take(rigid, moving, snapshot);
  for (int i = 0; i < REHEARSALS && any && !code; i++) {
    code = solver_advance(rigid, cycle);
    snapshot_restore(rigid, snapshot, moving, others);
  }
  free(others);
  free(moving);
  free(loose);
  free(resting);
  PetscFunctionReturn(code);
}

PetscErrorCode glue_advance(Rigid *rigid, Cycle cycle)
{
  bool *glued = NEW(bool, rigid->owned), *islands = NEW(bool, rigid->islands.seats.count), any;
  Snapshot snapshot = {0};
  PetscFunctionBeginUser;
  for (size_t i = 0; i < rigid->owned; i++) glued[i] = rigid->bodies.items[i].glued && rigid->bodies.items[i].moving;
  PetscCall(mark_islands(rigid, glued, islands, &any));
  PetscErrorCode code = !any ? solver_advance(rigid, cycle) : cycle.start == 0 ? rehearse(rigid, cycle, &snapshot) : 0;
  for (Attempts attempts = {rigid->crack_passes, 2 * rigid->crack_passes}; any && !code;)
    code = attempt(rigid, cycle, &attempts, islands, &snapshot, &any);
  snapshot_free(&snapshot);
  free(islands);
  free(glued);
  PetscFunctionReturn(code);
}

static void set_all_moving(Rigid *rigid, bool moving)
{
  for (size_t i = 0; i < rigid->owned; i++) rigid->bodies.items[i].moving = moving;
  for (size_t i = 0; i < rigid->chunks.count; i++) rigid->chunks.items[i].moving = moving;
}

/* The first frame shows the loads of the pieces' weight. */
PetscErrorCode glue_begin(Rigid *rigid)
{
  Gathering gathering;
  PetscFunctionBeginUser;
  PetscCall(bonds_make(rigid));
  PetscCall(holds_make(rigid));
  PetscCall(clusters_begin(rigid));
  set_all_moving(rigid, true);
  PetscCall(gathering_open(rigid, NULL, &gathering));
  PetscCall(loads_weigh(rigid, &gathering, STRESS_OF_ALL));
  PetscCall(gathering_close(&gathering));
  set_all_moving(rigid, false);
  PetscFunctionReturn(0);
}
