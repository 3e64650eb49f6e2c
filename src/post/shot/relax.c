/* The balance of the network in one frame. Each piece is drawn to its pose in the cache with a stiffness of 1. A seam's
 * springs act as one at their middle, and while all of them hold, also against bending. A piece that never moves in the
 * cache stays put. Jacobi's iteration gives the same bits on any rank count. */
#include "post/shot/web.h"

#define TOLERANCE 1e-5      /* of the mean size, in one iteration */
#define GYRATION (1.0 / 18) /* the square of a cube's radius of gyration, over that of its diagonal */
enum { MOST_ITERATIONS = 2000 };

typedef struct {
  Vec3 middle;
  double pull, bend; /* stiffnesses */
} Tie;

static Tie tie_of(const Network *network, size_t number)
{
  const Seam *seam = &network->seams.list.items[number];
  const Springs *springs = &network->springs[number];
  const int holding = network->holding[number];
  Tie tie = {seam->points[0], .pull = springs->stiffness * holding / seam->count};
  for (int i = 1; i < seam->count; i++)
    if (springs->lives[i] > network->age)
      tie.middle = vec_add_scaled(tie.middle, 1.0 / holding, vec_sub(seam->points[i], seam->points[0]));
  if (holding == seam->count) tie.bend = tie.pull * 2 * GYRATION * network->mean_size * network->mean_size;
  return tie;
}

static Vec3 turn_between(Quat from, Quat to)
{
  return quat_shortest_turn(quat_multiply(to, quat_inverse(from)));
}

/* A step towards the balance. It is short enough to be stable while the neighbours take theirs. */
static Stride find_step(const Network *network, const Tie *ties, int32_t place, const Flight *cached,
                        const Flight *flight)
{
  const Pose *motions = network->motions;
  const double gyration = GYRATION * pow(network->hood.all.items[place].size, 2);
  Vec3 force = vec_sub(cached->centre, flight->centre),
       torque = vec_scale(gyration, turn_between(flight->rotation, cached->rotation));
  double against_shift = 1, against_turn = gyration;
  FOR_EACH_SEAM_END (&network->seams, place, end) {
    const Tie *tie = &ties[*end / 2];
    if (tie->pull == 0) continue;
    const Pose other = motions[seam_far_end(&network->seams, *end)];
    const Vec3 own = pose_to_world(motions[place], tie->middle), arm = vec_sub(own, flight->centre);
    const Vec3 opening = vec_sub(pose_to_world(other, tie->middle), own);
    force = vec_add_scaled(force, tie->pull, opening);
    torque = vec_add_scaled(torque, tie->pull, vec_cross(arm, opening));
    torque = vec_add_scaled(torque, tie->bend, turn_between(flight->rotation, other.rotation));
    against_shift += 2 * tie->pull;
    against_turn += tie->pull * (2 * vec_square(arm) + sqrt(vec_square(arm) * vec_square(opening))) + 1.5 * tie->bend;
  }
  return (Stride){vec_scale(1 / against_shift, force), vec_scale(against_turn > 0 ? 1 / against_turn : 0, torque)};
}

static bool is_tied(const Network *network, const Tie *ties, int32_t place)
{
  bool any = false;
  FOR_EACH_SEAM_END (&network->seams, place, end) any |= ties[*end / 2].pull > 0;
  return any && !network->hood.all.items[place].is_still;
}

PetscErrorCode network_relax(Network *network, Flight *flights)
{
  Neighbourhood *hood = &network->hood;
  Tie *ties = NEW(Tie, network->seams.list.count);
  Flight *cached = NEW(Flight, hood->own);
  Indices tied = {0};
  double longest = INFINITY;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < network->seams.list.count; n++) ties[n] = tie_of(network, n);
  for (size_t i = 0; i < hood->own; i++) {
    cached[i] = flights[i];
    if (is_tied(network, ties, (int32_t)(hood->first_own + i))) LIST_PUSH(tied, (int32_t)i);
  }
  for (int iteration = 0; iteration < MOST_ITERATIONS && longest > TOLERANCE * network->mean_size; iteration++) {
    longest = 0;
    for (const int32_t *i = tied.items; i < tied.items + tied.count; i++) {
      const int32_t place = (int32_t)hood->first_own + *i;
      const Stride step = find_step(network, ties, place, &cached[*i], &flights[*i]);
      flights[*i].centre = vec_add(flights[*i].centre, step.velocity);
      flights[*i].rotation = quat_normalise(quat_multiply(quat_from_turn(step.spin), flights[*i].rotation));
      longest = greater(longest, vec_length(step.velocity) + hood->all.items[place].size / 2 * vec_length(step.spin));
    }
    PetscCall(neighbourhood_move(hood, flights, network->motions));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_DOUBLE, MPI_MAX, network->shot->world->comm));
  }
  if (longest > TOLERANCE * network->mean_size)
    world_warn(
        network->shot->world,
        "the springs have not settled in %d iterations, so some bends are sharper than `stiffness` asks; lower it",
        MOST_ITERATIONS);
  free(tied.items);
  free(cached);
  free(ties);
  PetscFunctionReturn(0);
}
