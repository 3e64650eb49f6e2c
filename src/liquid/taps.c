/* An endless lattice of points moves through an emitter, and a point becomes a particle as it comes out. So the flow is
 * the speed times the shape's outline across it, whatever the step, and whatever liquid is there already.
 *
 * A jet in the open makes room as it leaves. Where there is liquid or a wall behind it, the pressure must make that
 * room, so the new volume is a divergence too. */
#include "liquid/taps.h"

#include "geometry/algebra.h"
#include "geometry/mould.h"
#include "geometry/placing.h"
#include "liquid/parts.h"

/* Were the lattice's rows along the flow, a small nozzle would always have the same few too many or too few. */
static const Vec3 lattice_tilt = {{7.3, 11.9, 13.1}};

typedef struct {
  const DeckNode *section;
  Shape *shape;
  bool emits;
  double start, stop;
  Vec3 travel; /* of the lattice so far, in the shape's axes */
} Tap;

struct Taps {
  Liquid *liquid;
  LIST(Tap) list;
};

static PetscErrorCode find_pose(const Tap *tap, double time, Pose *pose)
{
  Stance stance;
  const PetscErrorCode code = stance_evaluate(tap->section, time, &stance);
  *pose = stance_pose(stance);
  return code;
}

static PetscErrorCode find_velocity(const Tap *tap, double time, Vec3 *velocity)
{
  *velocity = vec(0, 0, 0);
  return deck_evaluate(tap->section, "velocity", &(Binding){"t", time, NULL}, 1, velocity->at);
}

static PetscErrorCode warn_if_idle(const Liquid *liquid, const Tap *tap)
{
  const Domain *domain = &liquid->grid->domain;
  Vec3 velocity;
  Pose pose;
  PetscFunctionBeginUser;
  if (deck_uses(tap->section, "t")) PetscFunctionReturn(0);
  PetscCall(find_pose(tap, 0, &pose));
  const Bounds reach = bounds_grow(shape_bounds(tap->shape, pose), domain_finest_spacing(domain) / 2);
  if (range_is_empty(domain_lattice_within(domain, reach)))
    deck_warn(liquid->world, tap->section, "it lies outside the domain, so it has no effect");
  if (!tap->emits) PetscFunctionReturn(0);
  PetscCall(find_velocity(tap, 0, &velocity));
  if (vec_length(velocity) == 0)
    deck_warn(liquid->world, deck_find(tap->section, "velocity"),
              "nothing streams out at no speed; for liquid at rest, use liquid.fill");
  PetscFunctionReturn(0);
}

static PetscErrorCode add_tap(Taps *taps, const DeckNode *section, bool emits)
{
  const DeckNode *shape = deck_find(section, "shape");
  PetscFunctionBeginUser;
  LIST_PUSH(taps->list, (Tap){section, .emits = emits});
  Tap *tap = &taps->list.items[taps->list.count - 1];
  PetscCall(during_read(section, &tap->start, &tap->stop));
  PetscCall(deck_check_variables(shape, ""));
  PetscCall(shape_read(taps->liquid->world, shape, USE_REGION, &tap->shape));
  PetscFunctionReturn(warn_if_idle(taps->liquid, tap));
}

/* Drains come first, since they need the particles sorted. */
PetscErrorCode taps_create(Liquid *liquid)
{
  const DeckNode *lists[] = {deck_find(liquid->section, "drains"), deck_find(liquid->section, "emitters")};
  PetscFunctionBeginUser;
  if (!deck_count(lists[0]) && !deck_count(lists[1])) PetscFunctionReturn(0);
  liquid->taps = NEW(Taps, 1);
  liquid->taps->liquid = liquid;
  if (deck_count(lists[1])) liquid->inflow = grid_new_field(liquid->grid);
  for (int emits = 0; emits < LENGTH(lists); emits++)
    for (int n = 0; n < deck_count(lists[emits]); n++)
      PetscCall(add_tap(liquid->taps, deck_item(lists[emits], n), emits));
  PetscFunctionReturn(0);
}

void taps_destroy(Taps *taps)
{
  if (!taps) return;
  for (size_t n = 0; n < taps->list.count; n++)
    if (taps->list.items[n].shape) shape_free(taps->list.items[n].shape);
  free(taps->list.items);
  free(taps);
}

void taps_add_state(Taps *taps, View *view)
{
  for (Tap *tap = taps->list.items; tap < taps->list.items + taps->list.count; tap++)
    if (tap->emits)
      view_add_shared(view, view_name(view, "travel_of_", deck_name(tap->section)), VALUE_FLOAT64, 3, tap->travel.at);
}

PetscErrorCode taps_raise_rate(const Taps *taps, double time, double *rate)
{
  const Vec3 h = taps->liquid->grid->domain.spacing;
  PetscFunctionBeginUser;
  for (const Tap *tap = taps->list.items; tap < taps->list.items + taps->list.count; tap++) {
    Vec3 u;
    Pose pose;
    if (!tap->emits || time >= tap->stop) continue;
    PetscCall(find_velocity(tap, greater(time, tap->start), &u));
    PetscCall(find_pose(tap, greater(time, tap->start), &pose));
    u = quat_rotate(pose.rotation, u);
    *rate = greater(*rate, fabs(u.x) / h.x + fabs(u.y) / h.y + fabs(u.z) / h.z);
  }
  PetscFunctionReturn(0);
}

/* Returns the volume that it takes, in cells. */
static double drain(Liquid *liquid, const Shape *shape, Pose pose)
{
  Particles *particles = liquid->particles;
  const Range cells = grid_cells_near(liquid->grid, shape_bounds(shape, pose), 0);
  double volume = 0;
  FOR_EACH_CELL (cells, i, j, k) {
    const ptrdiff_t cell = block_index(&liquid->grid->block, i, j, k);
    for (uint32_t n = particles->first[cell]; n < particles->first[cell + 1]; n++) {
      if (particles->cell[n] != cell) continue;
      if (shape_distance_within(shape, pose_to_local(pose, particles_position(particles, n)), 1e-9) >= 0) continue;
      volume += particles_values(particles, liquid->volume_array)[n];
      particles_remove(particles, n);
    }
  }
  return volume;
}

/* What passes through an emitter in a step. */
typedef struct {
  const Shape *shape;
  Pose before, after, lattice; /* the last is in the shape's frame, at the step's end */
  Vec3 velocity, way;          /* in the shape's axes */
  double spacing, dt;
  uint64_t key;
} Stream;

static Bounds bounds_in_frame(Bounds bounds, Pose frame)
{
  Bounds local = {vec(INFINITY, INFINITY, INFINITY), vec(-INFINITY, -INFINITY, -INFINITY)};
  for (int corner = 0; corner < 8; corner++) {
    Vec3 point;
    for (int axis = 0; axis < 3; axis++) point.at[axis] = (corner >> axis & 1 ? bounds.upper : bounds.lower).at[axis];
    local = bounds_include(local, pose_to_local(frame, point));
  }
  return local;
}

/* The lattice's points that may have come out into this rank's cells, counted from `first`. */
static Range find_candidates(const Grid *grid, const Stream *stream, Vec3 *first)
{
  const int *n = grid->block.n;
  const Bounds own =
      bounds_in_frame((Bounds){grid_node(grid, 0, 0, 0), grid_node(grid, n[0], n[1], n[2])}, stream->after);
  Bounds near = bounds_sweep(shape_bounds(stream->shape, (Pose){.rotation = {.w = 1}}), stream->way);
  Range points = {.hi = {1, 1, 1}};
  for (int axis = 0; axis < 3; axis++) {
    near.lower.at[axis] = greater(near.lower.at[axis], own.lower.at[axis]);
    near.upper.at[axis] = lesser(near.upper.at[axis], own.upper.at[axis]);
    if (near.lower.at[axis] > near.upper.at[axis]) return (Range){0};
  }
  near = bounds_in_frame(near, stream->lattice);
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    first->at[axis] = floor(near.lower.at[axis] / stream->spacing);
    points.hi[axis] = (int)(near.upper.at[axis] / stream->spacing - first->at[axis]) + 1;
  }
  return points;
}

/* Whether there is liquid or a solid at the end of the way, which leads from a new particle to behind the mouth. */
static bool is_backed(const Liquid *liquid, ptrdiff_t cell, Vec3 place, Vec3 way)
{
  const Grid *grid = liquid->grid;
  int step[3] = {0, 0, 0};
  for (int axis = 0; axis < 3 && axis < grid->block.dimensions; axis++)
    step[axis] = (int)clamp(floor(place.at[axis] + way.at[axis] / grid->domain.spacing.at[axis]), -2, 2);
  const ptrdiff_t behind = cell + step[0] + step[1] * grid->block.stride[1] + step[2] * grid->block.stride[2];
  const bool is_seen =
      liquid->solids->sight[cell] &
      sight_bit((step[0] > 0) - (step[0] < 0), (step[1] > 0) - (step[1] < 0), (step[2] > 0) - (step[2] < 0));
  return liquid->depth[cell] > 0 &&
         (!is_seen || liquid->depth[behind] > 0 || liquid->solids->fraction[behind] > (Real)0.5);
}

/* A divergence acts on the whole cell, so its particles must be born in the whole cell, or they would crowd
 * the mouth. */
static Vec3 spread_along(const Solids *solids, ptrdiff_t cell, Vec3 place, Vec3 way, uint64_t key)
{
  Vec3 spread = place;
  int along = 0;
  for (int axis = 1; axis < 3; axis++) along = fabs(way.at[axis]) > fabs(way.at[along]) ? axis : along;
  spread.at[along] = random_uniform(key, 0);
  return is_in_solid(solids, cell, spread) ? place : spread;
}

/* Of the points that come out into this rank's cells. */
enum { COUNT_ADDED, COUNT_BLOCKED, COUNT_COUNT };

static void add_particle(Liquid *liquid, const Stream *stream, Vec3 point, Vec3 velocity, uint64_t key,
                         double counts[COUNT_COUNT])
{
  const Block *block = &liquid->grid->block;
  const Domain *domain = &liquid->grid->domain;
  Particles *particles = liquid->particles;
  Vec3 place = vec(0.5, 0.5, 0.5);
  int at[3] = {0, 0, 0};
  for (int axis = 0; axis < 3 && axis < block->dimensions; axis++) {
    const double cells = (point.at[axis] - domain->lower.at[axis]) / domain->spacing.at[axis];
    if (cells < block->start[axis] || cells >= block->start[axis] + block->n[axis]) return;
    at[axis] = (int)cells - block->start[axis];
    place.at[axis] = cells - floor(cells);
  }
  const ptrdiff_t cell = block_index(block, at[0], at[1], at[2]);
  const bool is_blocked = is_in_solid(liquid->solids, cell, place);
  counts[is_blocked ? COUNT_BLOCKED : COUNT_ADDED]++;
  if (is_blocked) return;
  const Vec3 way = quat_rotate(stream->after.rotation, stream->way);
  if (is_backed(liquid, cell, place, vec_scale(-1 - domain_finest_spacing(domain) / 2 / vec_length(way), way))) {
    liquid->inflow[cell] += (Real)(1 / stream->dt / liquid->sites.count);
    place = spread_along(liquid->solids, cell, place, way, key);
  }
  const size_t n = particles_add_blank(particles, (uint32_t)cell, place, id_from_key(key));
  for (int axis = 0; axis < 3; axis++)
    particles_values(particles, liquid->velocity_array)[3 * n + axis] = (Real)velocity.at[axis];
  particles_values(particles, liquid->volume_array)[n] = (Real)(1.0 / liquid->sites.count);
}

static void pour(Liquid *liquid, const Stream *stream, double counts[COUNT_COUNT])
{
  Vec3 first = vec(0, 0, 0);
  const Range points = liquid->grid->block.n[0] ? find_candidates(liquid->grid, stream, &first) : (Range){0};
  FOR_EACH_CELL (points, i, j, k) {
    const Vec3 index = vec_add(first, vec(i, j, k)),
               end = pose_to_world(stream->lattice, vec_scale(stream->spacing, index));
    if (shape_distance_within(stream->shape, end, 1e-9) < 0) continue;
    if (!shape_meets_segment(stream->shape, vec_sub(end, stream->way), end)) continue;
    const Vec3 point = pose_to_world(stream->after, end), swept = vec_sub(point, pose_to_world(stream->before, end));
    uint64_t key = stream->key;
    for (int axis = 0; axis < 3; axis++) key = random_key(key, (uint64_t)(int64_t)index.at[axis]);
    add_particle(liquid, stream, point,
                 vec_add_scaled(quat_rotate(stream->after.rotation, stream->velocity), 1 / stream->dt, swept), key,
                 counts);
  }
}

/* volumes[] gets what is drained, and what is emitted. */
static PetscErrorCode run_tap(Liquid *liquid, Tap *tap, const Step *step, double volumes[2])
{
  const int dimensions = liquid->world->dimensions;
  const double from = greater(step->start, tap->start), to = lesser(step->end, tap->stop);
  Stream stream = {tap->shape, .dt = step->dt,
                   .spacing = pow(domain_cell_volume(&liquid->grid->domain) / liquid->sites.count, 1.0 / dimensions),
                   .key = random_key(key_of_step(liquid, step), (uint64_t)(tap - liquid->taps->list.items))};
  PetscFunctionBeginUser;
  if (to - from <= 1e-9 * step->dt) PetscFunctionReturn(0);
  PetscCall(find_pose(tap, step->end, &stream.after));
  if (!tap->emits) {
    volumes[0] += drain(liquid, tap->shape, stream.after);
    PetscFunctionReturn(0);
  }
  PetscCall(find_pose(tap, step->start, &stream.before));
  PetscCall(find_velocity(tap, (from + to) / 2, &stream.velocity));
  stream.way = vec_scale(to - from, stream.velocity);
  tap->travel = vec_add(tap->travel, stream.way);
  stream.lattice =
      (Pose){tap->travel, rotation_from_degrees(dimensions == 3 ? lattice_tilt : vec(0, 0, lattice_tilt.z))};
  double counts[COUNT_COUNT] = {0};
  pour(liquid, &stream, counts);
  volumes[1] += counts[COUNT_ADDED] / liquid->sites.count;
  PetscCall(grid_reduce(liquid->grid, MPI_SUM, COUNT_COUNT, counts));
  if (counts[COUNT_ADDED] == 0 && counts[COUNT_BLOCKED] >= liquid->sites.count)
    deck_warn(liquid->world, tap->section, "a body blocks it, so nothing comes out");
  PetscFunctionReturn(0);
}

PetscErrorCode liquid_run_taps(void *self, const Step *step)
{
  Liquid *liquid = self;
  double volumes[2] = {0, 0};
  PetscFunctionBeginUser;
  if (liquid->inflow) field_zero(liquid->grid, liquid->inflow);
  for (size_t n = 0; n < liquid->taps->list.count; n++)
    PetscCall(run_tap(liquid, &liquid->taps->list.items[n], step, volumes));
  if (volumes[0] + volumes[1] > 0) particles_sort(liquid->particles, UINT32_MAX, 0);
  PetscCall(grid_reduce(liquid->grid, MPI_SUM, LENGTH(volumes), volumes));
  liquid->drained += volumes[0];
  liquid->emitted += volumes[1];
  PetscFunctionReturn(0);
}
