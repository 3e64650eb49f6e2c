/* Sets debris up, and puts the parts of its step in order. */
#include "debris/parts.h"

static Swirl read_turbulence(const DeckNode *section, uint64_t seed)
{
  if (!section) return (Swirl){0};
  return swirl_new(deck_number(section, "strength"), deck_number(section, "size"), deck_number(section, "period"),
                   seed);
}

static PetscErrorCode check_section(const World *world, const DeckNode *section)
{
  static const char *const ranges[] = {"radius", "life"};
  const DeckNode *from = deck_find(section, "from");
  PetscFunctionBeginUser;
  DeckCheck(world->dimensions == 3, section, "debris needs 3D; remove it, or give the domain a third axis");
  DeckCheck(from || deck_find(section, "cache"), section,
            "name the bodies that shed it with from: [BODY], or an earlier run with cache: DIR");
  if (from) PetscCall(list_check_bodies(from));
  for (int n = 0; n < LENGTH(ranges); n++) {
    const DeckNode *range = deck_find(section, ranges[n]);
    DeckCheck(!range || deck_vector(range, "").x <= deck_vector(range, "").y, range, "write [LEAST, GREATEST]");
  }
  PetscFunctionReturn(0);
}

PetscErrorCode debris_create(World *world, const DeckNode *root, const Grid *grid, Real *const *wind, Debris **created)
{
  const DeckNode *section = deck_find(root, "debris");
  Debris *debris = *created = NEW(Debris, 1);
  PetscFunctionBeginUser;
  PetscCall(check_section(world, section));
  *debris =
      (Debris){world,
               section,
               {world, .grid = grid},
               wind,
               .setting = {.gravity = deck_find(section, "gravity") ? deck_vector(section, "gravity") : world->gravity},
               deck_find(section, "sleep") && deck_flag(section, "sleep"),
               .turbulence = read_turbulence(deck_find(section, "turbulence"), world->seed)};
  report_publish(debris);
  state_register(debris);
  PetscFunctionReturn(0);
}

PetscErrorCode debris_load_reel(Debris *debris, Reel reel)
{
  debris->replay = replay_create(debris->world, reel);
  debris->most_chips = reel.most_chips;
  return replay_advance(debris->replay, 0, 0, &debris->chips);
}

void debris_destroy(Debris *debris)
{
  if (!debris) return;
  replay_destroy(debris->replay);
  scene_clear(&debris->scene);
  free(debris->cracks.list.items);
  free(debris->chips.items);
  free(debris);
}

static PetscErrorCode migrate(Debris *debris)
{
  PetscFunctionBeginUser;
  PetscCall(REGIONS_MIGRATE(&debris->regions, debris->cracks.list));
  PetscFunctionReturn(debris->replay ? 0 : REGIONS_MIGRATE(&debris->regions, debris->chips));
}

PetscErrorCode debris_change_grid(Debris *debris, const Grid *grid, Real *const *wind)
{
  debris->regions.grid = grid;
  debris->wind = wind;
  return migrate(debris);
}

PetscErrorCode debris_begin(Debris *debris)
{
  PetscFunctionBeginUser;
  cracks_find(&debris->cracks, debris->section, &debris->regions, &debris->scene);
  PetscCall(REGIONS_MIGRATE(&debris->regions, debris->cracks.list));
  PetscFunctionReturn(birth_foresee(debris));
}

/* Bounds the speed that wind_at can give on this rank. */
static double fastest_wind(const Debris *debris)
{
  const Grid *grid = debris->regions.grid;
  Vec3 most = vec(0, 0, 0);
  for (int axis = 0; axis < 3 && grid && debris->chips.count; axis++) {
    const Range near = block_grown(&grid->block, 1);
    FOR_EACH_ROW (near, j, k) {
      const Real *row = debris->wind[axis] + block_index(&grid->block, 0, j, k);
      double peak = most.at[axis];
#pragma omp simd reduction(max : peak)
      for (int i = near.lo[0]; i < near.hi[0]; i++) peak = greater(peak, fabs(row[i]));
      most.at[axis] = peak;
    }
  }
  return greater(vec_length(most), vec_length(debris->outside_wind));
}

static double clumping_strength(const Debris *debris)
{
  return deck_find(debris->section, "clumping") ? deck_number(debris->section, "clumping.strength") : 0;
}

/* Drag never takes a chip beyond the wind's speed, and one bounce adds twice the body's at most. */
PetscErrorCode debris_foresee(Debris *debris, double dt, double body_speed, double *margin)
{
  const double acceleration =
      vec_length(debris->setting.gravity) + debris->turbulence.peak + 2 * clumping_strength(debris);
  const double wind = fastest_wind(debris);
  double most[3] = {wind * wind, body_speed, 0};
  PetscFunctionBeginUser;
  for (const Chip *chip = debris->chips.items; chip < debris->chips.items + debris->chips.count; chip++) {
    most[0] = greater(most[0], vec_square(chip->velocity));
    most[2] = greater(most[2], chip->radius);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, most, LENGTH(most), MPI_DOUBLE, MPI_MAX, debris->world->comm));
  debris->reach = most[2] + dt * (sqrt(most[0]) + 2 * most[1] + dt * acceleration);
  *margin = greater(most[2] > 0 ? debris->reach + 2 * most[2] : 0, debris->cracks.margin);
  PetscFunctionReturn(0);
}

static PetscErrorCode replay_step(Debris *debris, const Step *step)
{
  Replay *replay = debris->replay;
  PetscFunctionBeginUser;
  PetscCall(replay_advance(replay, step->start, step->end, &debris->chips));
  const double interval = replay_interval(replay);
  if (replay->shortest_life < greater(step->dt, isfinite(interval) ? interval : 0))
    deck_warn(debris->world, deck_find(debris->section, "cache"),
              "some of its particles live for less than the time between its frames, or than a step, so others like "
              "them are missed; write frames more often, or take shorter steps");
  PetscFunctionReturn(0);
}

PetscErrorCode debris_advance(Debris *debris, const Step *step)
{
  Vec3 *attractions = NULL;
  PetscFunctionBeginUser;
  if (clumping_strength(debris) > 0) PetscCall(clumping_attract(debris, step->number, &attractions));
  PetscErrorCode code = debris->replay ? replay_step(debris, step) : motion_advance(debris, step, attractions);
  free(attractions);
  debris->time = step->end;
  if (!code) code = birth_shed(debris);
  code = error_agree(debris->world->comm, code);
  PetscCall(code == ERROR_INPUT ? error_rephrase(ERROR_RUN, "%s", "") : code);
  PetscFunctionReturn(migrate(debris));
}

PetscErrorCode debris_retire(void *self, const Step *step)
{
  Chips *chips = &((Debris *)self)->chips;
  size_t kept = 0;
  for (size_t n = 0; n < chips->count; n++) {
    if (chips->items[n].death <= step->end) continue;
    if (kept < n) chips->items[kept] = chips->items[n];
    kept++;
  }
  chips->count = kept;
  return 0;
}

/* A flight must stay within the greatest radius of its chord, and follow the turbulence and the clumps' swings. */
PetscErrorCode debris_limit_step(const Debris *debris, double *dt)
{
  const DeckNode *section = debris->section;
  double fastest = -1;
  PetscFunctionBeginUser;
  if (debris->replay) {
    *dt = lesser(*dt, replay_interval(debris->replay));
    PetscFunctionReturn(0);
  }
  for (const Chip *chip = debris->chips.items; chip < debris->chips.items + debris->chips.count; chip++)
    if (!chip_sleeps(debris, chip)) fastest = greater(fastest, vec_square(chip->velocity));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fastest, 1, MPI_DOUBLE, MPI_MAX, debris->world->comm));
  if (fastest < 0) PetscFunctionReturn(0);
  *dt = lesser(*dt, sqrt(8 * deck_vector(section, "radius").y / vec_length(debris->setting.gravity)));
  if (debris->turbulence.peak > 0)
    *dt = lesser(*dt, 0.125 / (1 / deck_number(section, "turbulence.period") +
                               sqrt(fastest) / deck_number(section, "turbulence.size")));
  if (clumping_strength(debris) > 0)
    *dt = lesser(*dt, 0.125 * sqrt(deck_number(section, "clumping.size") / clumping_strength(debris)));
  PetscFunctionReturn(0);
}
