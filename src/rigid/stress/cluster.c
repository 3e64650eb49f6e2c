/* The statics of a cluster: rigid pieces on bonds whose traction is their slip over their length (Kawai's
 * rigid-body-spring model). Only the ratios of the stiffnesses matter, so the modulus is 1. */
#include "rigid/stress/cluster.h"

#include <string.h>

#include "core/random.h"

/* A solve ends when a step changes no bond's stress by more than a share of its strength. That share is in proportion
 * to how far the bond is from breaking, or to the margin by which the most loaded one is past it. So a building at ease
 * is seen to be so in one step. */
#define TOLERANCE 1e-2
#define LEAST_MARGIN 0.1
#define MOST_MARGIN 20
#define FIRST_LOOK 2 /* the step from which the greatest load is roughly known */
/* Unless a bond is about to break, the loads will be shown. The step's energy must then also be a small share of the
 * solution's, or its change a negligible one of the strength. */
#define ENERGY_TOLERANCE 1e-5
#define NEGLIGIBLE 1e-7
#define LEAST_MOMENT 1e-10 /* of the area squared: a bond that is a mere line must still resist turning */
#define MOST_STEPS 1000

static uint64_t fold_number(uint64_t key, double number)
{
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return random_key(key, bits);
}

/* A sum of hashes, which no order changes. */
static uint64_t signature_of(const Cluster *cluster)
{
  uint64_t sum = 0;
  for (size_t i = 0; i < cluster->member_count; i++)
    sum += fold_number(random_key((uint64_t)cluster->rank, (uint64_t)cluster->members[i].id),
                       vec_square(cluster->members[i].centre));
  for (size_t i = 0; i < cluster->seam_count; i++) {
    const StressBond *bond = &cluster->seams[i]->bond;
    sum += fold_number(fold_number((uint64_t)bond->id, bond->strength), bond->area + vec_square(bond->centroid));
  }
  return sum;
}

static Mat3 moments_of(const StressBond *bond)
{
  Mat3 moments = bond->moments;
  for (int axis = 0; axis < 3; axis++) moments.column[axis].at[axis] += LEAST_MOMENT * bond->area * bond->area;
  return moments;
}

static Lamina lamina_of(const StressBond *bond, Vec3 origin)
{
  const Mat3 moments = moments_of(bond);
  Lamina lamina = {bond->area / bond->length, .centroid = vec_sub(bond->centroid, origin)};
  for (int axis = 0; axis < 3; axis++) {
    lamina.turning.column[axis] = vec_scale(-1 / bond->length, moments.column[axis]);
    lamina.turning.column[axis].at[axis] += mat_trace(&moments) / bond->length;
  }
  return lamina;
}

static Network network_of(const Cluster *cluster, Vec3 origin)
{
  NodeName *names = NEW(NodeName, cluster->member_count);
  HalfEdge *edges = memory_resize(NULL, 2 * cluster->seam_count, sizeof *edges);
  size_t count = 0;
  for (size_t i = 0; i < cluster->member_count; i++) names[i] = (NodeName){cluster->members[i].id, cluster->rank};
  for (size_t i = 0; i < cluster->seam_count; i++) {
    const Seam *seam = cluster->seams[i];
    const Lamina lamina = lamina_of(&seam->bond, origin);
    for (int end = 0; end < 2; end++)
      if (seam->ends[end].rank == cluster->rank)
        edges[count++] = (HalfEdge){seam->ends[end].id, seam->ends[!end], seam->bond.id, lamina};
  }
  const Network network =
      network_new(cluster->comm, cluster->rank, names, (int32_t)cluster->member_count, edges, count);
  free(edges);
  free(names);
  return network;
}

/* A free cluster is tied to the ground at its first piece. Its loads balance, so that tie carries none. */
static PetscErrorCode make_structure(Cluster *cluster, uint64_t signature)
{
  Structure *structure = cluster->structure = NEW(Structure, 1);
  const bool has_first = cluster->member_count && cluster->members[0].id == cluster->id;
  int anchored = false;
  PetscFunctionBeginUser;
  structure->signature = signature;
  if (has_first) structure->origin = cluster->members[0].centre;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &structure->origin, 3, MPI_UINT64_T, MPI_BOR, cluster->comm));
  structure->network = network_of(cluster, structure->origin);
  for (size_t i = 0; i < cluster->seam_count; i++) anchored |= cluster->seams[i]->ends[1].rank == NO_NODE;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &anchored, 1, MPI_INT, MPI_MAX, cluster->comm));
  if (has_first && !anchored) {
    const Lamina tie = network_diagonal(&structure->network, 0);
    network_anchor(&structure->network, 0, &tie);
  }
  structure->solved = NEW(Burden, cluster->member_count);
  structure->displacements = NEW(Wrench, (size_t)structure->network.width);
  PetscFunctionReturn(multigrid_new(&structure->network, &structure->multigrid));
}

PetscErrorCode cluster_build(Cluster *cluster, Cluster *former)
{
  uint64_t signature = signature_of(cluster);
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &signature, 1, MPI_UINT64_T, MPI_SUM, cluster->comm));
  if (former && former->structure && former->comm == cluster->comm && former->structure->signature == signature) {
    SWAP(Structure *, cluster->structure, former->structure);
  } else {
    if (former) cluster_clear(former);
    PetscCall(make_structure(cluster, signature));
  }
  for (size_t i = 0; i < cluster->seam_count; i++)
    for (int end = 0; end < 2; end++)
      cluster->seams[i]->nodes[end] = network_find(&cluster->structure->network, cluster->seams[i]->ends[end]);
  PetscFunctionReturn(0);
}

void cluster_clear(Cluster *cluster)
{
  Structure *structure = cluster->structure;
  if (!structure) return;
  multigrid_free(structure->multigrid);
  network_free(&structure->network);
  free(structure->solved);
  free(structure->displacements);
  free(structure);
  cluster->structure = NULL;
}

/* Of b against a, at the centroid. */
static Wrench slip_at(const Cluster *cluster, const Seam *seam, const Wrench *displacements)
{
  const Wrench beyond = seam->nodes[1] == NO_NODE ? (Wrench){0} : displacements[seam->nodes[1]];
  return motion_at(wrench_sub(beyond, displacements[seam->nodes[0]]),
                   vec_sub(seam->bond.centroid, cluster->structure->origin));
}

/* The traction is the slip over the bond's length. It varies linearly, so it peaks at a corner. */
BondLoad cluster_bond_load(const Cluster *cluster, const Seam *seam)
{
  const StressBond *bond = &seam->bond;
  const Wrench strain =
      wrench_add_scaled((Wrench){0}, 1 / bond->length, slip_at(cluster, seam, cluster->structure->displacements));
  const Mat3 moments = moments_of(bond);
  const Vec3 n = bond->normal, shift = strain.linear, turn = strain.angular;
  double pulls[OUTLINE_CORNERS], shears[OUTLINE_CORNERS];
  for (int i = 0; i < OUTLINE_CORNERS; i++) {
    const double x = bond->outline.along[0][i], y = bond->outline.along[1][i], z = bond->outline.along[2][i];
    const double u = shift.x + turn.y * z - turn.z * y, v = shift.y + turn.z * x - turn.x * z,
                 w = shift.z + turn.x * y - turn.y * x;
    const double pull = pulls[i] = u * n.x + v * n.y + w * n.z;
    const double across[] = {u - pull * n.x, v - pull * n.y, w - pull * n.z};
    shears[i] = across[0] * across[0] + across[1] * across[1] + across[2] * across[2];
  }
  for (int i = 1; i < OUTLINE_CORNERS; i++) {
    pulls[0] = greater(pulls[i], pulls[0]);
    shears[0] = greater(shears[i], shears[0]);
  }
  BondLoad load = {
      wrench(vec_scale(bond->area, shift), vec_sub(vec_scale(mat_trace(&moments), turn), mat_apply(&moments, turn))),
      pulls[0], .shear = sqrt(shears[0])};
  load.usage = load.shear > 0 || load.tension > 0 ? greater(load.tension, load.shear) / bond->strength : 0;
  return load;
}

/* Collective. The most by which the step changes a bond's stress, over its strength; or infinity as soon as that is too
 * much for one of them. */
static PetscErrorCode measure_change(const Cluster *cluster, Descent descent, double margin, double *change)
{
  const double tolerated = TOLERANCE * margin;
  double most = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < cluster->seam_count && isfinite(most); i++) {
    const StressBond *bond = &cluster->seams[i]->bond;
    if (!(bond->strength > 0)) continue;
    const Wrench slip = slip_at(cluster, cluster->seams[i], descent.direction);
    const double scale = descent.length / (bond->length * bond->strength);
    const double square =
        scale * scale *
        (vec_square(slip.linear) + 3 * mat_trace(&bond->moments) / bond->area * vec_square(slip.angular));
    most = greater(square, most);
    if (square > tolerated * tolerated &&
        sqrt(square) > TOLERANCE * (1 - cluster_bond_load(cluster, cluster->seams[i]).usage))
      most = INFINITY;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE, MPI_MAX, cluster->comm));
  *change = sqrt(most);
  PetscFunctionReturn(0);
}

/* Collective. How far the most loaded bond is past breaking, within bounds. */
static PetscErrorCode find_margin(const Cluster *cluster, StressAim aim, double *margin)
{
  double peak = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < cluster->seam_count; i++)
    peak = greater(cluster_bond_load(cluster, cluster->seams[i]).usage, peak);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE, MPI_MAX, cluster->comm));
  *margin = clamp(peak - 1, LEAST_MARGIN, aim == STRESS_OF_WORST ? INFINITY : MOST_MARGIN);
  PetscFunctionReturn(0);
}

/* Collective. `margin` may be that of an earlier step, and is found anew before it is trusted. */
static PetscErrorCode is_small(const Cluster *cluster, const Wrench *loads, Descent descent, StressAim aim,
                               double *margin, bool *small)
{
  const Structure *structure = cluster->structure;
  const double former = *margin;
  double change = 0, energy = 0;
  PetscFunctionBeginUser;
  PetscCall(measure_change(cluster, descent, former, &change));
  *small = change <= NEGLIGIBLE;
  if (*small || isinf(change)) PetscFunctionReturn(0);
  PetscCall(find_margin(cluster, aim, margin));
  if (*margin < former && change > TOLERANCE * *margin) PetscCall(measure_change(cluster, descent, *margin, &change));
  *small = isfinite(change);
  if (!*small || *margin > LEAST_MARGIN) PetscFunctionReturn(0);
  PetscCall(network_dot(&structure->network, structure->displacements, loads, &energy));
  *small = descent.energy <= ENERGY_TOLERANCE * energy;
  PetscFunctionReturn(0);
}

/* Collective. Starts from the displacements, or from none if that is better, as it is after a blow. */
static PetscErrorCode start(Structure *structure, const Wrench *loads, bool *kept)
{
  const Network *network = &structure->network;
  Wrench *residual = NEW(Wrench, (size_t)network->count);
  double stored, work;
  PetscFunctionBeginUser;
  PetscCall(network_load(network, structure->displacements, residual));
  PetscCall(network_dot(network, structure->displacements, residual, &stored));
  PetscCall(network_dot(network, structure->displacements, loads, &work));
  *kept = stored <= 2 * work && !multigrid_is_direct(structure->multigrid);
  if (!*kept) memset(structure->displacements, 0, (size_t)network->width * sizeof(Wrench));
  for (int32_t node = 0; node < network->count; node++) residual[node] = wrench_sub(loads[node], residual[node]);
  multigrid_start(structure->multigrid, *kept ? residual : loads);
  free(residual);
  PetscFunctionReturn(0);
}

/* Collective. `kept` says whether the first guess was good enough. */
static PetscErrorCode iterate(const Cluster *cluster, const Wrench *loads, StressAim aim, bool *kept,
                              StressTally *tally)
{
  Structure *structure = cluster->structure;
  const bool direct = multigrid_is_direct(structure->multigrid);
  double margin = LEAST_MARGIN;
  PetscFunctionBeginUser;
  PetscCall(start(structure, loads, kept));
  for (int step = 0; step < MOST_STEPS; step++) {
    Descent descent;
    bool small = false;
    PetscCall(multigrid_descend(structure->multigrid, &descent));
    tally->steps = PetscMax(tally->steps, step + 1);
    if (step == FIRST_LOOK) PetscCall(find_margin(cluster, aim, &margin));
    if (!direct) PetscCall(is_small(cluster, loads, descent, aim, &margin, &small));
    if (small && *kept) PetscFunctionReturn(0);
    *kept = false;
    for (int32_t node = 0; node < structure->network.width; node++)
      structure->displacements[node] =
          wrench_add_scaled(structure->displacements[node], descent.length, descent.direction[node]);
    if (direct || small) PetscFunctionReturn(0);
  }
  tally->failed = true;
  PetscFunctionReturn(0);
}

PetscErrorCode cluster_solve(Cluster *cluster, Burden *burdens, StressAim aim, bool *changed, StressTally *tally)
{
  Structure *structure = cluster->structure;
  const size_t count = cluster->member_count, bytes = count * sizeof *burdens;
  int differs = !structure->settled || memcmp((void *)burdens, (void *)structure->solved, bytes) != 0;
  bool kept = false;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &differs, 1, MPI_INT, MPI_MAX, cluster->comm));
  if (!(*changed = differs)) PetscFunctionReturn(0);
  Wrench *loads = NEW(Wrench, count);
  for (size_t i = 0; i < count; i++) {
    const Vec3 offset = vec_sub(structure->origin, cluster->members[i].centre);
    loads[i] = load_about(burdens[i].applied, offset);
    structure->displacements[i] = motion_at(burdens[i].give, offset);
  }
  PetscCall(iterate(cluster, loads, aim, &kept, tally));
  for (size_t i = 0; i < count && !kept; i++)
    burdens[i].give = motion_at(structure->displacements[i], vec_sub(cluster->members[i].centre, structure->origin));
  memcpy(structure->solved, burdens, bytes);
  structure->settled = kept || multigrid_is_direct(structure->multigrid);
  free(loads);
  PetscFunctionReturn(0);
}
