/* A crack that opens sheds chips in proportion to its area. They fill the gap between its sides, and their velocities
 * lie between those of the sides. */
#include "core/allowance.h"
#include "debris/parts.h"

/* What the chips of one crack share. */
typedef struct {
  Vec3 radii, lives; /* x is the least, and y the most */
  double spin, scatter, area;
} Litter;

/* At the corner where it is greatest. */
static double parting_speed(const Crack *crack, const Collider *const sides[2])
{
  double square = 0;
  for (const Vec3 *corner = crack->corners; corner < crack->corners + SHARED_CORNERS; corner++)
    square = greater(square, vec_square(vec_sub(collider_velocity(sides[0], crack_point(crack, sides, 0, *corner)),
                                                collider_velocity(sides[1], crack_point(crack, sides, 1, *corner)))));
  return sqrt(square);
}

static PetscErrorCode evaluate_at(const Debris *debris, const char *key, const Crack *crack, double speed,
                                  double *value)
{
  const Vec3 at = crack->position;
  const Binding bindings[] = {
      {"x", at.x, NULL}, {"y", at.y, NULL}, {"z", at.z, NULL}, {"t", debris->time, NULL}, {"speed", speed, NULL}};
  return deck_evaluate(debris->section, key, bindings, LENGTH(bindings), value);
}

/* The number of radii above r falls as 1 / r^2, so that each halving of the size covers as much area. */
static double draw_radius(Vec3 radii, double uniform)
{
  const double ratio = radii.x / radii.y;
  return radii.x / sqrt(1 - uniform * (1 - ratio * ratio));
}

static Chip make_chip(const Debris *debris, const Opening *opening, const Litter *litter, int64_t id)
{
  const uint64_t key = (uint64_t)id;
  const Collider *const *sides = opening->sides;
  const double radius = draw_radius(litter->radii, random_uniform(key, DRAW_RADIUS));
  const double life = litter->lives.x + (litter->lives.y - litter->lives.x) * random_uniform(key, DRAW_LIFE);
  /* Beside a firm body it must start outside that. */
  const double across = sides[1]->firm ? 0 : random_uniform(key, DRAW_SIDE);
  const Vec3 own =
      vec_add_scaled(crack_sample(opening->crack, key), sides[1]->firm ? -radius : 0, opening->crack->normal);
  const Vec3 ends[2] = {crack_point(opening->crack, sides, 0, own), crack_point(opening->crack, sides, 1, own)};
  const Vec3 velocity = vec_between(collider_velocity(sides[0], ends[0]), collider_velocity(sides[1], ends[1]), across);
  const Vec3 position = scene_lift(&debris->scene, vec_between(ends[0], ends[1], across), radius);
  return (Chip){position,
                vec_add_scaled(velocity, litter->scatter, random_in_ball(key)),
                id,
                radius,
                debris->time,
                litter->lives.y > 0 ? debris->time + life : INFINITY,
                .spin = litter->spin * random_uniform(key, DRAW_SPIN),
                .area = litter->area,
                .earlier = position};
}

static PetscErrorCode check_room(const Debris *debris, double chips, double ranks)
{
  const double bytes = chips / ranks * sizeof(Chip);
  DeckCheck(bytes < lesser(allowance_of_host(), allowance_of_group("").bytes), deck_find(debris->section, "per_area"),
            "%.3g particles would need %.3g GB of memory a rank, which is more than this host allows; ask for fewer",
            chips, bytes / 1e9);
  return 0;
}

/* The count is rounded up or down at random, so that it is right on average. The chips share the crack's area exactly,
 * unless it may have got none. */
static PetscErrorCode shed(Debris *debris, const Opening *opening)
{
  const DeckNode *section = debris->section;
  const double area = opening->crack->area, worth_a_check = 1e6;
  Litter litter = {deck_vector(section, "radius"), .spin = deck_number(section, "spin"), opening->speed / 4};
  double per_area;
  PetscFunctionBeginUser;
  if (deck_find(section, "life")) litter.lives = deck_vector(section, "life");
  PetscCall(evaluate_at(debris, "per_area", opening->crack, opening->speed, &per_area));
  if (deck_find(section, "scatter"))
    PetscCall(evaluate_at(debris, "scatter", opening->crack, opening->speed, &litter.scatter));
  const double expected = per_area * area, count = floor(expected + random_uniform(opening->key, 0));
  if (count == 0) PetscFunctionReturn(0);
  if (count > worth_a_check) PetscCall(check_room(debris, (double)debris->chips.count + count, 1));
  litter.area = area / (expected < 1 ? expected : count);
  for (uint64_t n = 1; n <= (uint64_t)count; n++)
    LIST_PUSH(debris->chips, make_chip(debris, opening, &litter, random_id(opening->key, n)));
  PetscFunctionReturn(0);
}

PetscErrorCode birth_shed(Debris *debris)
{
  size_t kept = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < debris->cracks.list.count; n++) {
    Crack *crack = &debris->cracks.list.items[n];
    Opening opening = {crack,
                       .sides = {scene_find(&debris->scene, crack->ids[0]), scene_find(&debris->scene, crack->ids[1])}};
    if (!opening.sides[1] && crack->ids[1] < 0) continue; /* a restart has opened that wall */
    PetscCheck(opening.sides[0] && opening.sides[1], PETSC_COMM_SELF, PETSC_ERR_PLIB, "a crack has lost its bodies");
    crack->position = crack_point(crack, opening.sides, 0, crack->middle);
    if (!crack_is_open(crack, opening.sides)) {
      debris->cracks.list.items[kept++] = *crack;
      continue;
    }
    opening.key = random_key(random_key(debris->world->seed, (uint64_t)crack->ids[0]), (uint64_t)crack->ids[1]);
    opening.speed = parting_speed(crack, opening.sides);
    if (debris->spots) spots_add_crack(debris->spots, &opening, debris->time);
    if (!debris->replay) PetscCall(shed(debris, &opening));
  }
  debris->cracks.list.count = kept;
  PetscFunctionReturn(0);
}

PetscErrorCode birth_foresee(Debris *debris)
{
  const double nominal_speed = 1;
  MPI_Comm comm = debris->world->comm;
  double totals[2] = {0, (double)debris->cracks.list.count}, per_area = 0;
  PetscErrorCode code = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < debris->cracks.list.count && !debris->replay && !code; n++) {
    code = evaluate_at(debris, "per_area", &debris->cracks.list.items[n], nominal_speed, &per_area);
    totals[0] += per_area * debris->cracks.list.items[n].area;
  }
  PetscCall(error_agree(comm, code));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, LENGTH(totals), MPI_DOUBLE, MPI_SUM, comm));
  if (!debris->replay) debris->most_chips = totals[0];
  if (totals[1] == 0)
    deck_warn(debris->world, deck_find(debris->section, "from"),
              "these bodies have no cracks, so they will shed nothing; fracture them, or let their flat faces touch "
              "each other or what they are glued to");
  PetscFunctionReturn(error_agree(comm, check_room(debris, totals[0], debris->world->ranks)));
}
