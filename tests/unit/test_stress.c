/* Loads on bonds, against statics and beam theory. The structures are lattices of unit cubes. */
#include "harness.h"

#include "core/random.h"
#include "rigid/stress/stress.h"

enum { HELD_LOW = 1, HELD_HIGH = 2 }; /* the ends along x that are glued to the ground */

typedef struct {
  int size[3], held;
  double slivers; /* the share of bonds that are up to a million times smaller */
  double strength;
  MPI_Comm comm;
  int rank, ranks;
  LIST(StressPiece) pieces;
  LIST(StressBond) bonds;
  Stress *stress;
  Wrench *applied, *give;
  BondLoad *loads;
  double peak;
} Lattice;

static int owner_of(const Lattice *lattice, int64_t id)
{
  return (int)(random_key(7, (uint64_t)id / 50) % (uint64_t)lattice->ranks);
}

/* On the face of the latest piece that looks along `sign` times the axis. */
static void add_bond(Lattice *lattice, int axis, int sign, int64_t other)
{
  const StressPiece *piece = &lattice->pieces.items[lattice->pieces.count - 1];
  const int64_t id = 4 * piece->id + (sign < 0 ? 3 : axis);
  const bool sliver = random_uniform((uint64_t)id, 0) < lattice->slivers;
  const double area = sliver ? pow(1e-6, random_uniform((uint64_t)id, 1)) : 1, moment = area * area / 12;
  StressBond bond = {id,
                     (int32_t)lattice->pieces.count - 1,
                     other < 0 ? STRESS_ANCHOR : owner_of(lattice, other),
                     other,
                     area,
                     lattice->strength,
                     .moments = mat_diagonal(moment, moment, moment),
                     .length = 1};
  bond.normal.at[axis] = sign;
  bond.centroid = vec_add_scaled(piece->centre, 0.5, bond.normal);
  bond.moments.column[axis].at[axis] = 0;
  for (int corner = 0; corner < OUTLINE_CORNERS; corner++) {
    bond.outline.along[(axis + 1) % 3][corner] = (float)(sqrt(area) * (corner % 2 - 0.5));
    bond.outline.along[(axis + 2) % 3][corner] = (float)(sqrt(area) * (corner % 4 < 2 ? -0.5 : 0.5));
  }
  LIST_PUSH(lattice->bonds, bond);
}

static void set_graph(Lattice *lattice)
{
  assert_ok(stress_set_graph(lattice->stress, lattice->pieces.items, lattice->pieces.count, lattice->bonds.items,
                             lattice->bonds.count));
}

static void solve(Lattice *lattice)
{
  assert_ok(
      stress_solve(lattice->stress, STRESS_OF_ALL, lattice->applied, lattice->give, lattice->loads, &lattice->peak));
  assert_false(stress_tally(lattice->stress).failed);
}

/* Every piece gets the same load. */
static void lattice_open(Lattice *lattice, MPI_Comm comm, Wrench load)
{
  const int *size = lattice->size, strides[] = {1, size[0], size[0] * size[1]}, count = strides[2] * size[2];
  lattice->comm = comm;
  MPI_Comm_rank(comm, &lattice->rank);
  MPI_Comm_size(comm, &lattice->ranks);
  for (int id = 0; id < count; id++) {
    const int at[] = {id % size[0], id / strides[1] % size[1], id / strides[2]};
    if (owner_of(lattice, id) != lattice->rank) continue;
    LIST_PUSH(lattice->pieces, (StressPiece){id, 0, count, vec(at[0] + 1000, at[1], at[2])});
    for (int axis = 0; axis < 3; axis++)
      if (at[axis] + 1 < size[axis]) add_bond(lattice, axis, 1, id + strides[axis]);
    if (at[0] == 0 && lattice->held & HELD_LOW) add_bond(lattice, 0, -1, -1);
    if (at[0] + 1 == size[0] && lattice->held & HELD_HIGH) add_bond(lattice, 0, 1, -1);
  }
  lattice->applied = NEW(Wrench, lattice->pieces.count);
  lattice->give = NEW(Wrench, lattice->pieces.count);
  lattice->loads = NEW(BondLoad, lattice->bonds.count);
  for (size_t i = 0; i < lattice->pieces.count; i++) lattice->applied[i] = load;
  lattice->stress = stress_new(comm);
  set_graph(lattice);
}

static void lattice_close(Lattice *lattice)
{
  stress_free(lattice->stress);
  free(lattice->pieces.items);
  free(lattice->bonds.items);
  free(lattice->applied);
  free(lattice->give);
  free(lattice->loads);
}

static BondLoad load_of(const Lattice *lattice, int64_t id)
{
  BondLoad load = {0};
  for (size_t i = 0; i < lattice->bonds.count; i++)
    if (lattice->bonds.items[i].id == id) load = lattice->loads[i];
  assert_ok(MPI_Allreduce(MPI_IN_PLACE, &load, sizeof load, MPI_BYTE, MPI_BOR, lattice->comm));
  return load;
}

enum { ROOT = 3 }; /* the bond that holds piece 0 */

static BondLoad root_load(int length, int held, Vec3 force, Vec3 torque)
{
  Lattice lattice = {{length, 1, 1}, held, .strength = 2};
  lattice_open(&lattice, PETSC_COMM_WORLD, wrench(force, torque));
  solve(&lattice);
  const BondLoad load = load_of(&lattice, ROOT);
  assert_near(lattice.peak, load.usage, 1e-6 * load.usage + 1e-9);
  lattice_close(&lattice);
  return load;
}

static const Vec3 none = {{0, 0, 0}}, down = {{0, 0, -1}};

static void a_hanging_column_is_pulled_and_a_standing_one_is_safe(void **state)
{
  (void)state;
  const BondLoad hanging = root_load(5, HELD_LOW, vec(1, 0, 0), none);
  assert_near(hanging.on_a.linear.x, -5, 1e-9);
  assert_near(hanging.tension, 5, 1e-9);
  assert_near(hanging.usage, 2.5, 1e-9);
  const BondLoad standing = root_load(5, HELD_LOW, vec(-1, 0, 0), none);
  assert_near(standing.tension, -5, 1e-9);
  assert_near(standing.usage, 0, 1e-9);
}

static void a_cantilever_bends_and_twists(void **state)
{
  (void)state;
  const BondLoad bent = root_load(20, HELD_LOW, down, none);
  assert_near(bent.on_a.angular.y, -20 * 20 / 2.0, 1e-6);
  assert_near(bent.tension, 6 * 200, 1e-5); /* M / (b h^2 / 6) */
  assert_near(bent.shear, 20, 1e-6);
  assert_near(root_load(20, HELD_LOW, none, vec(1, 0, 0)).shear, 20 * sqrt(0.5) * 6, 1e-6); /* T r / J */
}

/* Statics alone cannot give the ends' moment, w L^2 / 12. The chain of springs differs from the beam by 1 / L. */
static void a_beam_held_at_both_ends_follows_beam_theory(void **state)
{
  (void)state;
  for (int length = 100; length <= 400; length *= 4) {
    const BondLoad load = root_load(length, HELD_LOW | HELD_HIGH, down, none);
    assert_near(load.on_a.linear.z, length / 2.0, 1e-3 * length);
    assert_near(load.on_a.angular.y / (length * length / 12.0), -(1 - 1.0 / length), 1e-3);
  }
}

static void a_free_bar_that_spins_is_pulled_hardest_in_the_middle(void **state)
{
  Lattice lattice = {{10, 1, 1}, .strength = 1};
  (void)state;
  lattice_open(&lattice, PETSC_COMM_WORLD, (Wrench){0});
  for (size_t i = 0; i < lattice.pieces.count; i++)
    lattice.applied[i].linear.x = (double)lattice.pieces.items[i].id - 4.5;
  solve(&lattice);
  assert_near(load_of(&lattice, 4 * 4).tension, 10 * 10 / 8.0, 1e-9);
  assert_near(lattice.peak, 12.5, 1e-9);
  lattice_close(&lattice);
}

/* A wall that is too large to be gathered, blown on its face. Each strip of it is a cantilever. */
static void a_large_wall_is_solved_once_while_nothing_changes(void **state)
{
  Lattice lattice = {{20, 110, 1}, HELD_LOW, .strength = 1200};
  (void)state;
  lattice_open(&lattice, PETSC_COMM_WORLD, wrench(down, none));
  solve(&lattice);
  assert_near(load_of(&lattice, ROOT + 4 * 20 * 55).tension, 1200, 6);
  assert_near(lattice.peak, 1, 0.005);
  for (int i = 0; i < 4; i++) solve(&lattice);
  set_graph(&lattice);
  solve(&lattice);
  assert_int_equal(stress_tally(lattice.stress).steps, 0);
  assert_near(lattice.peak, 1, 0.005);
  lattice_close(&lattice);
}

static void load_at_random(Lattice *lattice, uint64_t seed)
{
  for (size_t i = 0; i < lattice->pieces.count; i++)
    for (uint64_t n = 0; n < 6; n++)
      lattice->applied[i].at[n] += random_uniform(random_key(seed, (uint64_t)lattice->pieces.items[i].id), n) - 0.5;
}

/* What is applied to a lattice that is held at one end must arrive there. */
static void assert_balanced(const Lattice *lattice, double scale)
{
  const Vec3 origin = vec(1000, 0, 0);
  Wrench sum = {0};
  for (size_t i = 0; i < lattice->pieces.count; i++)
    sum = wrench_add(sum, load_about(lattice->applied[i], vec_sub(origin, lattice->pieces.items[i].centre)));
  for (size_t i = 0; i < lattice->bonds.count; i++)
    if (lattice->bonds.items[i].rank_b == STRESS_ANCHOR)
      sum = wrench_add(sum, load_about(lattice->loads[i].on_a, vec_sub(origin, lattice->bonds.items[i].centroid)));
  assert_ok(MPI_Allreduce(MPI_IN_PLACE, &sum, 6, MPI_DOUBLE, MPI_SUM, lattice->comm));
  assert_near(vec_length(sum.linear), 0, 2e-3 * scale);
  assert_near(vec_length(sum.angular), 0, 2e-3 * scale * lattice->size[0]);
}

/* The shared one is also built anew between solves, as a restart would. */
static void slivers_give_the_same_bits_on_any_ranks(void **state)
{
  Lattice alone = {{15, 14, 10}, HELD_LOW, 0.3, .strength = 100}, shared = alone;
  (void)state;
  lattice_open(&alone, PETSC_COMM_SELF, wrench(down, none));
  lattice_open(&shared, PETSC_COMM_WORLD, wrench(down, none));
  for (uint64_t seed = 0; seed < 2; seed++) {
    load_at_random(&alone, seed);
    load_at_random(&shared, seed);
    solve(&alone);
    solve(&shared);
    assert_balanced(&shared, 15 * 14 * 10);
    for (size_t i = 0, same = 0; i < shared.bonds.count; i++) {
      while (alone.bonds.items[same].id != shared.bonds.items[i].id) same++;
      assert_memory_equal(&shared.loads[i], &alone.loads[same], sizeof(BondLoad));
    }
    stress_free(shared.stress);
    shared.stress = stress_new(shared.comm);
    set_graph(&shared);
  }
  lattice_close(&alone);
  lattice_close(&shared);
}

HARNESS_MAIN(cmocka_unit_test(a_hanging_column_is_pulled_and_a_standing_one_is_safe),
             cmocka_unit_test(a_cantilever_bends_and_twists),
             cmocka_unit_test(a_beam_held_at_both_ends_follows_beam_theory),
             cmocka_unit_test(a_free_bar_that_spins_is_pulled_hardest_in_the_middle),
             cmocka_unit_test(a_large_wall_is_solved_once_while_nothing_changes),
             cmocka_unit_test(slivers_give_the_same_bits_on_any_ranks))
