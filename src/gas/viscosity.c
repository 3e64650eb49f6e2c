/* A face whose centre lies in a solid is tied to the solid's velocity. For a face beside it, the link to that neighbour
 * is replaced by one to the surface, at its true distance; this keeps the operator symmetric and the solution second
 * order (Gibou, Fedkiw, Cheng and Kang, J. Comput. Phys. 176, 2002).
 *
 * The implicit solve includes the last pressure's gradient, and gives it back before the projection. Otherwise it
 * would smooth the part of the forces that the pressure is about to cancel, and a steady flow would depend on dt.
 * What it gives back includes -mu div u, the rotational correction of Timmermans, Minev and van de Vosse (Int. J.
 * Numer. Methods Fluids 22, 1996), without which errors in the pressure would linger for viscosity dt / h^2 steps. */
#include "gas/viscosity.h"

#include "gas/steps.h"
#include "grid/laplacian.h"

/* The nearest that a surface is taken to be to a face's centre, in cells. */
static const double nearest_surface = 0.01;

/* A link that ends on a solid's surface. */
typedef struct {
  ptrdiff_t face, beyond;
  Real plain, weight; /* 1 / h^2, and that over the link's share of a cell */
  Real velocity;      /* the surface's */
  Vec3 point;
  bool buried; /* the face's own centre is in the solid, so the link bears no stress */
} Wall;

typedef struct {
  LIST(Wall) walls;
  LIST(ptrdiff_t) inside; /* the closed faces */
} Surfaces;

struct Viscosity {
  Gas *gas;
  double kinematic;
  Surfaces surfaces[3];
  int64_t solids_version;
};

Viscosity *viscosity_create(Gas *gas)
{
  Viscosity *viscosity = NEW(Viscosity, 1);
  *viscosity = (Viscosity){.gas = gas, .kinematic = deck_number(gas->section, "kinematic_viscosity")};
  return viscosity;
}

void viscosity_destroy(Viscosity *viscosity)
{
  if (!viscosity) return;
  for (int axis = 0; axis < 3; axis++) {
    free(viscosity->surfaces[axis].walls.items);
    free(viscosity->surfaces[axis].inside.items);
  }
  free(viscosity);
}

bool viscosity_is_stiff(const Viscosity *viscosity, double dt)
{
  return viscosity->gas->solids->any || viscosity->kinematic * dt * laplacian_diagonal(viscosity->gas->grid) > 0.5;
}

/* The own faces whose velocity the domain's boundary does not prescribe. */
static Range free_faces(const Grid *grid, int axis)
{
  Range range = block_range(&grid->block, (Location)axis);
  range.lo[axis] += block_ends_at(&grid->block, 2 * axis) && grid->domain.face[2 * axis] != FACE_OPEN;
  range.hi[axis] -= block_ends_at(&grid->block, 2 * axis + 1) && grid->domain.face[2 * axis + 1] != FACE_OPEN;
  return range;
}

static PetscErrorCode find_clearance(const Solids *solids, int axis, Real *clearance)
{
  const Block *block = &solids->grid->block;
  const Range faces = block_range(block, (Location)axis);
  FOR_EACH_CELL (faces, i, j, k) {
    const ptrdiff_t at = block_index(block, i, j, k);
    clearance[at] = solids_face_clearance(solids, axis, at);
  }
  return ghosts_fill(solids->grid, clearance, (Location)axis, &(Ghosts){0}, 1);
}

static void find_walls(const Solids *solids, int axis, const Real *clearance, const int index[3], Surfaces *surfaces)
{
  const Grid *grid = solids->grid;
  const ptrdiff_t at = block_index(&grid->block, index[0], index[1], index[2]), behind = grid->block.stride[axis];
  const Real *rigid = solids->velocity[axis];
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const int along = side_axis(side), outward = side_is_upper(side) ? 1 : -1;
    const ptrdiff_t beyond = at + outward * grid->block.stride[along];
    const bool in_solid = clearance[beyond] <= 0;
    const bool behind_thin_wall = along != axis && !((solids->links[at] | solids->links[at - behind]) & 1 << side);
    const bool beyond_domain =
        along != axis && block_ends_at(&grid->block, side) && index[along] == (side % 2 ? grid->block.n[along] - 1 : 0);
    if (!in_solid && !behind_thin_wall) continue;
    const double h = grid->domain.spacing.at[along];
    const double share = in_solid && !beyond_domain
                             ? greater(clearance[at] / (clearance[at] - clearance[beyond]), nearest_surface)
                             : 0.5;
    Wall wall = {at,          beyond,
                 1 / (h * h), 1 / (share * h * h),
                 rigid[at],   .point = grid_point(grid, (Location)axis, index[0], index[1], index[2])};
    if (in_solid) wall.velocity += share * (rigid[beyond] - rigid[at]);
    wall.point.at[along] += outward * share * h;
    LIST_PUSH(surfaces->walls, wall);
  }
}

/* Forcing such a face to the solid's velocity would jolt the gas as a moving surface passes its centre. */
static void bury(const Solids *solids, int axis, ptrdiff_t at, Surfaces *surfaces)
{
  const Grid *grid = solids->grid;
  for (int side = 0; side < 2 * grid->block.dimensions; side++) {
    const double h = grid->domain.spacing.at[side_axis(side)], plain = 1 / (h * h);
    const ptrdiff_t beyond = at + (side_is_upper(side) ? 1 : -1) * grid->block.stride[side_axis(side)];
    const double weight = plain / nearest_surface / (2 * grid->block.dimensions);
    LIST_PUSH(surfaces->walls, (Wall){at, beyond, plain, weight, solids->velocity[axis][at], .buried = true});
  }
}

static PetscErrorCode follow_solids(Viscosity *viscosity)
{
  const Gas *gas = viscosity->gas;
  const Block *block = &gas->grid->block;
  Real *clearance = gas->scratch[0];
  PetscFunctionBeginUser;
  if (viscosity->solids_version == gas->solids->version) PetscFunctionReturn(0);
  viscosity->solids_version = gas->solids->version;
  for (int axis = 0; axis < block->dimensions; axis++) {
    Surfaces *surfaces = &viscosity->surfaces[axis];
    const Range faces = free_faces(gas->grid, axis);
    surfaces->walls.count = surfaces->inside.count = 0;
    if (!gas->solids->any) continue;
    PetscCall(find_clearance(gas->solids, axis, clearance));
    FOR_EACH_CELL (faces, i, j, k) {
      const ptrdiff_t at = block_index(block, i, j, k);
      if (gas->solids->open[axis][at] == 0)
        LIST_PUSH(surfaces->inside, at);
      else if (clearance[at] <= 0)
        bury(gas->solids, axis, at, surfaces);
      else
        find_walls(gas->solids, axis, clearance, (int[]){i, j, k}, surfaces);
    }
  }
  PetscFunctionReturn(0);
}

/* result = base + scale lap u, on the free faces. For a change of the velocity, the surfaces stand still. Closed faces
 * get nothing that is used. */
static void add_laplacian(const Viscosity *viscosity, int axis, const Real *u, bool is_change, double scale,
                          const Real *base, Real *result)
{
  const Grid *grid = viscosity->gas->grid;
  const Surfaces *surfaces = &viscosity->surfaces[axis];
  const Range faces = free_faces(grid, axis);
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(&grid->block, faces.lo[0], j, k);
    laplacian_add_row(grid, first, faces.hi[0] - faces.lo[0], NULL, u, scale, base + first, result + first);
  }
  for (size_t n = 0; n < surfaces->walls.count; n++) {
    const Wall *wall = &surfaces->walls.items[n];
    const Real here = u[wall->face], surface = is_change ? 0 : wall->velocity;
    result[wall->face] += scale * (wall->weight * (surface - here) - wall->plain * (u[wall->beyond] - here));
  }
}

/* (1 - scale lap) change = right-hand side, for one component. */
typedef struct {
  const Viscosity *viscosity;
  int axis;
  double scale;
  Ghosts ghosts;
} System;

static void zero_closed_faces(const System *system, Real *field)
{
  const Surfaces *surfaces = &system->viscosity->surfaces[system->axis];
  for (size_t n = 0; n < surfaces->inside.count; n++) field[surfaces->inside.items[n]] = 0;
}

/* `to` gets zeros elsewhere. */
static void copy_unknowns(const System *system, const Real *from, Real *to)
{
  const Grid *grid = system->viscosity->gas->grid;
  const Range faces = free_faces(grid, system->axis);
  field_zero(grid, to);
  FOR_EACH_ROW (faces, j, k) {
    const ptrdiff_t first = block_index(&grid->block, 0, j, k);
    for (int i = faces.lo[0]; i < faces.hi[0]; i++) to[first + i] = from[first + i];
  }
  zero_closed_faces(system, to);
}

static PetscErrorCode apply(void *self, Real *x, Real *product)
{
  const System *system = self;
  PetscFunctionBeginUser;
  PetscCall(ghosts_fill(system->viscosity->gas->grid, x, (Location)system->axis, &system->ghosts, 1));
  add_laplacian(system->viscosity, system->axis, x, true, -system->scale, x, product);
  zero_closed_faces(system, product);
  PetscFunctionReturn(0);
}

static PetscErrorCode solve_component(const Viscosity *viscosity, int axis, double scale, const Real *right_side)
{
  Gas *gas = viscosity->gas;
  const Surfaces *surfaces = &viscosity->surfaces[axis];
  System system = {viscosity, axis, scale, ghosts_for_changes(boundary_for_velocity(gas, axis, FOR_STENCILS))};
  const double plain_diagonal = 1 + scale * laplacian_diagonal(gas->grid);
  Real *change = gas->scratch[3], *diagonal = gas->scratch[4];
  PetscFunctionBeginUser;
  for (size_t at = 0; at < gas->grid->block.size; at++) diagonal[at] = plain_diagonal;
  for (size_t n = 0; n < surfaces->walls.count; n++)
    diagonal[surfaces->walls.items[n].face] +=
        scale * (surfaces->walls.items[n].weight - surfaces->walls.items[n].plain);
  copy_unknowns(&system, right_side, change);
  const double tolerance = lesser(deck_number(pressure_section(gas->solver), "tolerance"), 1e-6);
  PetscCall(implicit_solve(gas->implicit, &(LinearSystem){"viscosity", apply, &system, diagonal, tolerance}, change));
  field_combine(gas->grid, gas->velocity[axis], 1, 1, change);
  for (size_t n = 0; n < surfaces->inside.count; n++)
    gas->velocity[axis][surfaces->inside.items[n]] = gas->solids->velocity[axis][surfaces->inside.items[n]];
  PetscFunctionReturn(0);
}

static PetscErrorCode add_present_term(const Viscosity *viscosity, double dt, Real *const *sum)
{
  const Gas *gas = viscosity->gas;
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    add_laplacian(viscosity, axis, gas->velocity[axis], false, viscosity->kinematic * dt, sum[axis], sum[axis]);
  PetscFunctionReturn(0);
}

/* The correction is stable while |div u| is at most |grad u| in the mean. Walls ensure that. Open faces allow the
 * number of dimensions times as much (Guermond, Minev and Shen, SIAM J. Numer. Anal. 43, 2005), and more in the cells
 * at them. */
static PetscErrorCode give_back_pressure(const Viscosity *viscosity, const ViscousStage *stage, double dt)
{
  const Gas *gas = viscosity->gas;
  const Ghosts ghosts = boundary_for_pressure(gas);
  const double share = domain_is_vented(&gas->grid->domain) ? 1.0 / gas->world->dimensions : 1;
  Real *pressure = gas->scratch[3];
  PetscFunctionBeginUser;
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  gas_find_divergence(gas, -share * stage->implicit * gas->density * viscosity->kinematic, pressure);
  for (int side = 0; side < 6; side++) {
    const Range edge = block_boundary_layer(&gas->grid->block, ON_CELLS, side, 0);
    if (gas->grid->domain.face[side] != FACE_OPEN) continue;
    FOR_EACH_CELL (edge, i, j, k) pressure[block_index(&gas->grid->block, i, j, k)] = 0;
  }
  field_combine(gas->grid, pressure, 1, 1, stage->pressure);
  PetscCall(ghosts_fill(gas->grid, pressure, ON_CELLS, &ghosts, 1));
  gas_subtract_gradient(gas, pressure, -dt, gas->velocity);
  PetscFunctionReturn(0);
}

typedef struct {
  FrictionTaker taker;
  double dt;
} Rubbing;

static void rub(void *self, int32_t body, Vec3 point, Vec3 force)
{
  const Rubbing *rubbing = self;
  rubbing->taker.take(rubbing->taker.self, body, point, vec_scale(rubbing->dt, force));
}

/* Gives bodies the impulse of the present friction over a time. */
static PetscErrorCode give_friction(Viscosity *viscosity, double dt)
{
  const FrictionTaker taker = viscosity->gas->friction;
  return taker.take && dt > 0 ? viscosity_visit_loads(viscosity, rub, &(Rubbing){taker, dt}) : 0;
}

typedef struct {
  Viscosity *viscosity;
  const ViscousStage *stage;
} Job;

static PetscErrorCode solve(void *self, const Step *step)
{
  Viscosity *viscosity = ((Job *)self)->viscosity;
  const ViscousStage *stage = ((Job *)self)->stage;
  Gas *gas = viscosity->gas;
  Real *const *right_side = stage->increment ? stage->increment : gas->scratch;
  const double early = boundary_changes(gas) ? 1 - stage->implicit : 0;
  PetscFunctionBeginUser;
  PetscCall(follow_solids(viscosity));
  PetscCall(give_friction(viscosity, (1 - stage->implicit) * step->dt));
  for (int axis = 0; axis < gas->world->dimensions && !stage->increment; axis++)
    field_zero(gas->grid, right_side[axis]);
  if (early > 0) PetscCall(add_present_term(viscosity, early * step->dt, right_side));
  PetscCall(boundary_update(gas, step->end));
  PetscCall(add_present_term(viscosity, (1 - early) * step->dt, right_side));
  gas_subtract_gradient(gas, stage->pressure, step->dt, right_side);
  for (int axis = 0; axis < gas->world->dimensions; axis++)
    PetscCall(solve_component(viscosity, axis, stage->implicit * step->dt * viscosity->kinematic, right_side[axis]));
  PetscCall(give_friction(viscosity, stage->implicit * step->dt));
  PetscFunctionReturn(give_back_pressure(viscosity, stage, step->dt));
}

PetscErrorCode viscosity_solve(Viscosity *viscosity, const ViscousStage *stage, const Step *step)
{
  return stage_run(&viscosity->gas->world->timers, (Stage){"viscosity", solve, &(Job){viscosity, stage}}, step);
}

PetscErrorCode viscosity_step(Viscosity *viscosity, const Step *step, const Real *pressure)
{
  Gas *gas = viscosity->gas;
  PetscFunctionBeginUser;
  if (viscosity_is_stiff(viscosity, step->dt))
    PetscFunctionReturn(viscosity_solve(viscosity, &(ViscousStage){NULL, pressure, 1}, step));
  /* The term is taken with the pressure's gradient too, and for the same reason. */
  gas_subtract_gradient(gas, pressure, step->dt, gas->velocity);
  PetscCall(boundary_fill_velocity(gas, gas->velocity, 1));
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    const Range faces = block_range(&gas->grid->block, (Location)axis);
    FOR_EACH_ROW (faces, j, k) {
      const ptrdiff_t first = block_index(&gas->grid->block, 0, j, k);
      laplacian_add_row(gas->grid, first, faces.hi[0], NULL, gas->velocity[axis], viscosity->kinematic * step->dt,
                        gas->velocity[axis] + first, gas->scratch[0] + first);
    }
    SWAP(Real *, gas->velocity[axis], gas->scratch[0]);
  }
  gas_subtract_gradient(gas, pressure, -step->dt, gas->velocity);
  PetscFunctionReturn(0);
}

/* Rigid motion has no stress, so a link's is that of the velocity relative to the body's, continued to the face. */
PetscErrorCode viscosity_visit_loads(Viscosity *viscosity, LoadVisitor visit, void *context)
{
  const Gas *gas = viscosity->gas;
  const double scale = gas->density * viscosity->kinematic * domain_cell_volume(&gas->grid->domain);
  PetscFunctionBeginUser;
  PetscCall(follow_solids(viscosity));
  for (int axis = 0; axis < gas->world->dimensions; axis++) {
    for (size_t n = 0; n < viscosity->surfaces[axis].walls.count; n++) {
      const Wall *wall = &viscosity->surfaces[axis].walls.items[n];
      Vec3 force = vec(0, 0, 0);
      if (wall->buried) continue;
      force.at[axis] =
          scale * wall->weight * (gas->velocity[axis][wall->face] - gas->solids->velocity[axis][wall->face]);
      visit(context, gas->solids->body[axis][wall->face], wall->point, force);
    }
  }
  PetscFunctionReturn(0);
}
