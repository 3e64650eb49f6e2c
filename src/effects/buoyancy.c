/* Boussinesq buoyancy: acceleration = (smoke_weight smoke - thermal_expansion (T - ambient)) gravity. */
#include "effects/forces.h"

/* The relative density that a unit of the scalar adds. */
static double weight_of(const Gas *gas, int scalar)
{
  if (!gas->scalars.items[scalar].varies) return 0;
  return scalar == GAS_SMOKE ? deck_number(gas->section, "buoyancy.smoke_weight")
                             : -deck_number(gas->section, "buoyancy.thermal_expansion");
}

/* A scalar may come to vary after this is asked, when it is read from a checkpoint. */
static bool is_on(const Gas *gas)
{
  return deck_number(gas->section, "buoyancy.smoke_weight") != 0 ||
         deck_number(gas->section, "buoyancy.thermal_expansion") != 0;
}

static Vec3 gravity_of(const Gas *gas)
{
  const DeckNode *direction = deck_find(gas->section, "buoyancy.direction");
  if (!direction) return gas->world->gravity;
  const Vec3 up = deck_vector(direction, "");
  return vec_scale(-vec_length(gas->world->gravity) / vec_length(up), up);
}

static void lift(const Block *block, const Scalar *scalar, int axis, Real per_unit, Real *velocity)
{
  const Range faces = block_range(block, (Location)axis);
  const ptrdiff_t behind = block->stride[axis];
  const Real ambient = scalar->ambient;
  FOR_EACH_ROW (faces, j, k) {
    const Real *restrict q = scalar->field + block_index(block, 0, j, k);
    Real *restrict u = velocity + block_index(block, 0, j, k);
    for (int i = 0; i < faces.hi[0]; i++) u[i] += per_unit * ((q[i] + q[i - behind]) / 2 - ambient);
  }
}

static PetscErrorCode add(void *self, double time, double dt, Real *const *velocity)
{
  const Gas *gas = self;
  (void)time;
  for (int scalar = GAS_SMOKE; scalar <= GAS_TEMPERATURE; scalar++) {
    for (int axis = 0; axis < gas->world->dimensions; axis++) {
      const double per_unit = dt * weight_of(gas, scalar) * gravity_of(gas).at[axis];
      if (per_unit != 0) lift(&gas->grid->block, &gas->scalars.items[scalar], axis, per_unit, velocity[axis]);
    }
  }
  return 0;
}

static PetscErrorCode foresee(void *self, Outlook *outlook)
{
  const Gas *gas = self;
  for (int scalar = GAS_SMOKE; scalar <= GAS_TEMPERATURE; scalar++) {
    const double ambient = gas->scalars.items[scalar].ambient;
    const double excess = greater(outlook->most[scalar] - ambient, ambient - outlook->least[scalar]);
    for (int axis = 0; axis < gas->world->dimensions; axis++)
      outlook->acceleration +=
          fabs(excess * weight_of(gas, scalar) * gravity_of(gas).at[axis]) / gas->grid->domain.spacing.at[axis];
  }
  return 0;
}

const ForceKind buoyancy_force = {"buoyancy", is_on, add, foresee};
