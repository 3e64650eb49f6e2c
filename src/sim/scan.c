/* An expression is tried at every point of its lattice if those are few enough, counting only the axes that it uses.
 * Otherwise it is tried along whole lines in each direction, spread from one edge to the other. That finds any fault
 * which fills a plane or touches a corner, as roots, logarithms and divisions mostly do. */
#include "sim/scan.h"

#include <string.h>

enum { CHUNK = 512, POINTS_AT_START = 1 << 24, POINTS_LATER = 1 << 12, LATER_TIMES = 256 };

/* Point n along an axis is at lower + (n + shift) spacing. */
typedef struct {
  const char *name;
  int64_t count;
  double lower, shift, spacing, upper;
} Axis;

typedef struct {
  Axis axis[3];
} Lattice;

typedef struct {
  double time, points;
  bool later;
} Scan;

static double coordinate(const Axis *axis, int64_t n)
{
  return lesser(fma((double)n + axis->shift, axis->spacing, axis->lower), axis->upper);
}

/* The n-th of `taken` points, which include both ends. */
static double spread(const Axis *axis, int64_t n, int64_t taken)
{
  return coordinate(axis, taken > 1 ? (int64_t)((double)n * (double)(axis->count - 1) / (double)(taken - 1)) : 0);
}

static PetscErrorCode try_points(const DeckNode *number, const Axis axes[3], const int64_t taken[3], double time)
{
  double along[CHUNK], values[CHUNK];
  Binding bindings[] = {{axes[0].name, 0, along}, {axes[1].name, 0, NULL}, {axes[2].name, 0, NULL}, {"t", time, NULL}};
  PetscFunctionBeginUser;
  for (int64_t first = 0; first < taken[0]; first += CHUNK) {
    const int count = (int)PetscMin(CHUNK, taken[0] - first);
    for (int n = 0; n < count; n++) along[n] = spread(&axes[0], first + n, taken[0]);
    for (int64_t line = 0; line < taken[1] * taken[2]; line++) {
      bindings[1].value = spread(&axes[1], line % taken[1], taken[1]);
      bindings[2].value = spread(&axes[2], line / taken[1], taken[2]);
      PetscCall(deck_evaluate_many(number, bindings, LENGTH(bindings), (size_t)count, values));
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode scan_number(const Scan *scan, const DeckNode *number, Lattice lattice)
{
  const Expression *expression = deck_expression(number, "");
  int known = deck_uses(number, "t");
  double points = 1;
  PetscFunctionBeginUser;
  if (!expression || (scan->later && !known)) PetscFunctionReturn(0);
  for (Axis *axis = lattice.axis; axis < lattice.axis + 3; axis++) {
    if (expression_uses(expression, axis->name))
      known++;
    else
      axis->count = 1;
    points *= (double)axis->count;
  }
  if (known < expression_input_count(expression)) PetscFunctionReturn(0); /* it needs the fields */
  for (int first = 0; first < (points > scan->points ? 3 : 1); first++) {
    const Axis axes[3] = {lattice.axis[first], lattice.axis[(first + 1) % 3], lattice.axis[(first + 2) % 3]};
    int64_t taken[3] = {axes[0].count, axes[1].count, axes[2].count};
    if (points > scan->points) {
      taken[0] = PetscMin(taken[0], (int64_t)scan->points);
      const int64_t across = 2 + (int64_t)sqrt(scan->points / 3 / (double)taken[0]);
      for (int other = 1; other < 3; other++) taken[other] = PetscMin(taken[other], across);
    }
    PetscCall(try_points(number, axes, taken, scan->time));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode scan_all_below(const Scan *scan, const DeckNode *node, Lattice lattice)
{
  PetscFunctionBeginUser;
  for (int n = 0; n < deck_count(node); n++) PetscCall(scan_all_below(scan, deck_item(node, n), lattice));
  PetscFunctionReturn(node ? scan_number(scan, node, lattice) : 0);
}

/* The cells or faces of the domain; only those in one of its sides, unless `side` is negative. */
static Lattice lattice_of(const Domain *domain, Location location, int side)
{
  static const char *const names[3] = {"x", "y", "z"};
  Lattice lattice;
  for (int n = 0; n < 3; n++) {
    const bool on_faces = (int)location == n, in_side = side >= 0 && side_axis(side) == n;
    const double lower = domain->lower.at[n], upper = domain->upper.at[n];
    const int count = domain->cells[n] + (on_faces && domain->face[2 * n] != FACE_PERIODIC);
    if (n >= domain->dimensions || in_side)
      lattice.axis[n] = (Axis){names[n], 1, in_side ? (side_is_upper(side) ? upper : lower) : 0, .upper = INFINITY};
    else
      lattice.axis[n] = (Axis){names[n], count, lower, on_faces ? 0 : 0.5, domain->spacing.at[n], upper};
  }
  return lattice;
}

/* A vector lies on faces, and a scalar on cells. */
static PetscErrorCode scan_field(const Scan *scan, const Domain *domain, const DeckNode *field, int side)
{
  PetscFunctionBeginUser;
  for (int axis = 0; axis < deck_count(field); axis++)
    PetscCall(scan_number(scan, deck_item(field, axis), lattice_of(domain, (Location)axis, side)));
  PetscFunctionReturn(field ? scan_number(scan, field, lattice_of(domain, ON_CELLS, side)) : 0);
}

static PetscErrorCode scan_fields(const Scan *scan, const Domain *domain, const DeckNode *section, int side)
{
  PetscFunctionBeginUser;
  for (int n = 0; n < deck_count(section); n++)
    if (strcmp(deck_name(deck_item(section, n)), "vorticity") != 0) /* it lies on edges */
      PetscCall(scan_field(scan, domain, deck_item(section, n), side));
  PetscFunctionReturn(0);
}

static PetscErrorCode scan_gas(const Scan *scan, const Domain *domain, const DeckNode *gas)
{
  const DeckNode *scalars = deck_find(gas, "scalars"), *shaping = deck_find(deck_parent(gas), "shaping");
  PetscFunctionBeginUser;
  if (!scan->later) PetscCall(scan_fields(scan, domain, deck_find(gas, "initial"), -1));
  for (int n = 0; n < deck_count(scalars) && !scan->later; n++)
    PetscCall(scan_field(scan, domain, deck_find(deck_item(scalars, n), "initial"), -1));
  for (int side = 0; side < 2 * domain->dimensions; side++)
    if (domain->face[side] == FACE_INFLOW || domain->face[side] == FACE_NOSLIP)
      PetscCall(scan_fields(scan, domain, domain->face_section[side], side));
  PetscCall(scan_fields(scan, domain, deck_find(gas, "exact"), -1));
  for (int n = 0; n < deck_count(shaping); n++) {
    PetscCall(scan_field(scan, domain, deck_find(deck_item(shaping, n), "mask"), -1));
    PetscCall(scan_field(scan, domain, deck_find(deck_item(shaping, n), "velocity"), -1));
  }
  PetscFunctionReturn(scan_field(scan, domain, deck_find(gas, "force"), -1));
}

static PetscErrorCode scan_deck(const Scan *scan, const Sim *sim)
{
  static const char *const names[3] = {"i", "j", "k"};
  const DeckNode *gas = deck_find(deck_root(sim->deck), "gas"), *bodies = deck_find(deck_root(sim->deck), "bodies");
  PetscFunctionBeginUser;
  for (int n = 0; n < deck_count(bodies); n++) {
    const Vec3 copies = deck_vector(deck_item(bodies, n), "repeat");
    Lattice lattice;
    for (int axis = 0; axis < 3; axis++)
      lattice.axis[axis] = (Axis){names[axis], (int64_t)greater(copies.at[axis], 1), .spacing = 1, .upper = INFINITY};
    PetscCall(scan_all_below(scan, deck_item(bodies, n), lattice));
  }
  PetscFunctionReturn(gas ? scan_gas(scan, &sim->domain, gas) : 0);
}

PetscErrorCode scan_expressions(Sim *sim)
{
  const Clock *clock = &sim->clock;
  const double end = clock->fixed_dt > 0 ? clock_latest_end(clock) : clock->end;
  const bool changes = isfinite(end) && deck_uses(deck_root(sim->deck), "t");
  PetscFunctionBeginUser;
  PetscCall(scan_deck(&(Scan){0, POINTS_AT_START, false}, sim));
  for (int n = 1; n <= LATER_TIMES && changes; n++) {
    if (!scan_deck(&(Scan){end * n / LATER_TIMES, POINTS_LATER, true}, sim)) continue;
    world_warn(&sim->world, "%s; the run will fail if a step meets that time", error_message());
    break;
  }
  PetscFunctionReturn(0);
}
