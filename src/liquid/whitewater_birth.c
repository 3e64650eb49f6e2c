/* With each quantity ramped from 0 to 1 between the deck's two values, a unit of surface gives off
 *
 *   speed (aeration_rate aeration + crest_rate curvature)
 *
 * particles a second. A crest counts only while it moves outward. */
#include "liquid/parts.h"
#include "liquid/whitewater.h"
#include "particles/move.h"

/* The least cosine between a crest's velocity and its normal; and the most particles that a rank may get in a step. */
static const double least_outward = 0.6, most_births = 1e8;

typedef struct {
  Vec3 speed, aeration, crest; /* the ramps' ends */
  double aeration_rate, crest_rate, scatter;
  const Real *fullness, *curvature;
} Emission;

Vec3 whitewater_scatter(uint64_t key, int dimensions)
{
  for (uint64_t draw = 8;;) {
    Vec3 point = vec(0, 0, 0);
    for (int axis = 0; axis < dimensions; axis++) point.at[axis] = 2 * random_uniform(key, draw++) - 1;
    if (vec_dot(point, point) <= 1) return point;
  }
}

void whitewater_add(Whitewater *whitewater, uint32_t cell, Vec3 place, int kind, Vec3 velocity, uint64_t key)
{
  Particles *particles = whitewater->particles;
  const size_t n = particles_add_blank(particles, cell, place, id_from_key(key));
  for (int axis = 0; axis < 3; axis++)
    particles_values(particles, whitewater->velocity_array)[3 * n + axis] = (Real)velocity.at[axis];
  particles_values(particles, whitewater->kind_array)[n] = (Real)kind;
  particles_values(particles, whitewater->life_array)[n] = 1;
}

static double ramp(double value, Vec3 ends)
{
  return clamp((value - ends.x) / (ends.y - ends.x), 0, 1);
}

static Vec3 velocity_in(const Liquid *liquid, ptrdiff_t cell)
{
  Vec3 u = vec(0, 0, 0);
  for (int axis = 0; axis < liquid->world->dimensions; axis++)
    u.at[axis] = (liquid->velocity[axis][cell] + liquid->velocity[axis][cell + liquid->grid->block.stride[axis]]) / 2;
  return u;
}

/* The size of the velocity's gradient. Slip along a solid is none. */
static double aeration_in(const Liquid *liquid, ptrdiff_t cell)
{
  const Block *block = &liquid->grid->block;
  double sum = 0;
  for (int a = 0; a < block->dimensions; a++) {
    const Real *lower = liquid->velocity[a] + cell, *upper = lower + block->stride[a];
    for (int b = 0; b < block->dimensions; b++) {
      const ptrdiff_t step = (liquid->solids->links[cell] >> 2 * b & 3) == 3 ? block->stride[b] : 0;
      const double change = a == b ? *upper - *lower : (lower[step] + upper[step] - lower[-step] - upper[-step]) / 4;
      sum += pow(change / liquid->grid->domain.spacing.at[b], 2);
    }
  }
  return sqrt(sum);
}

/* Of the surface that passes between a cell and the next at a side, those born beyond it are spray. */
static void bear(Whitewater *whitewater, const Emission *emission, ptrdiff_t cell, int side, Vec3 outward, uint64_t key)
{
  const Liquid *liquid = whitewater->liquid;
  const ptrdiff_t beyond = block_beyond(&liquid->grid->block, cell, side);
  const double along = 2 * random_uniform(key, 3); /* from the wet cell's far face */
  const double surface = 0.5 + 1 / steepening(liquid->depth[cell], liquid->depth[beyond]);
  const Vec3 u = velocity_in(liquid, cell);
  Vec3 place = vec(random_uniform(key, 0), random_uniform(key, 1), random_uniform(key, 2));
  Vec3 kick = vec_scale(emission->scatter * vec_length(u), whitewater_scatter(key, liquid->world->dimensions));
  place.at[side_axis(side)] = side_is_upper(side) ? along - floor(along) : 1 - (along - floor(along));
  kick = vec_add_scaled(kick, -2 * lesser(vec_dot(kick, outward), 0), outward);
  whitewater_add(whitewater, (uint32_t)(along < 1 ? cell : beyond), place, along > surface ? KIND_SPRAY : KIND_FOAM,
                 along > surface ? vec_add(u, kick) : u, key);
}

/* A crossed face stands for its area times the normal's component across it. Returns the mean number of births. */
static double emit_from(Whitewater *whitewater, const Emission *emission, ptrdiff_t cell, double dt, uint64_t key)
{
  const Liquid *liquid = whitewater->liquid;
  const Domain *domain = &liquid->grid->domain;
  const Vec3 u = velocity_in(liquid, cell), inward = liquid_inward(liquid, emission->fullness, cell);
  const Vec3 outward = vec_scale(-1 / (vec_length(inward) + REAL_TINY), inward);
  const bool moves_out = vec_dot(u, outward) > least_outward * vec_length(u);
  const double rate = ramp(vec_length(u), emission->speed) *
                      (emission->aeration_rate * ramp(aeration_in(liquid, cell), emission->aeration) +
                       emission->crest_rate * moves_out * ramp(emission->curvature[cell], emission->crest));
  double total = 0;
  for (int side = 0, sides = sides_across_surface(liquid, cell); side < 6; side++) {
    const int axis = side_axis(side);
    const double mean = (sides >> side & 1) * rate * dt * fabs(outward.at[axis]) * domain_cell_volume(domain) /
                        domain->spacing.at[axis];
    const uint64_t own = random_key(key, (uint64_t)side);
    total += mean;
    for (int n = 0, count = mean < most_births ? (int)(mean + random_uniform(key, 8 + (uint64_t)side)) : 0; n < count;
         n++)
      bear(whitewater, emission, cell, side, outward, random_key(own, (uint64_t)n));
  }
  return total;
}

static PetscErrorCode emit(Whitewater *whitewater, const Emission *emission, const Step *step)
{
  const Liquid *liquid = whitewater->liquid;
  const Block *block = &liquid->grid->block;
  const Range own = block_range(block, ON_CELLS);
  double births = 0;
  FOR_EACH_CELL (own, i, j, k) {
    const ptrdiff_t cell = block_index(block, i, j, k);
    if (liquid->depth[cell] <= 0 || !sides_across_surface(liquid, cell)) continue;
    const uint64_t key = random_key(key_of_step(liquid, step), (uint64_t)global_cell(block, (int[]){i, j, k}));
    births += emit_from(whitewater, emission, cell, step->dt, key);
    RunCheck(
        births < most_births,
        "a rank would get over 1e8 particles of whitewater in a step; lower the rates in liquid.whitewater.emission");
  }
  return 0;
}

PetscErrorCode whitewater_emit(void *self, const Step *step)
{
  Whitewater *whitewater = self;
  const Liquid *liquid = whitewater->liquid;
  const DeckNode *section = deck_find(whitewater->section, "emission");
  const Emission emission = {deck_vector(section, "speed"),
                             deck_vector(section, "aeration"),
                             deck_vector(section, "crest"),
                             deck_number(section, "aeration_rate"),
                             deck_number(section, "crest_rate"),
                             deck_number(section, "scatter"),
                             liquid->scratch[0],
                             liquid->scratch[1]};
  PetscFunctionBeginUser;
  PetscCall(liquid_find_curvature(liquid, liquid->scratch[0], liquid->scratch[1]));
  PetscCall(error_agree(liquid->world->comm, emit(whitewater, &emission, step)));
  PetscCall(particles_rehome(whitewater->particles));
  whitewater_leave_solids(whitewater);
  PetscFunctionReturn(0);
}
