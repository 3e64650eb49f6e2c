/* The gas's force on bodies.
 *
 * With viscosity, the momentum equation holds on the faces whose centres are in the gas, and on no others. The pressure
 * must act on the same steps that the friction does: the two have errors in cut cells that do not shrink with the cell
 * size, and that cancel only then. */
#include "gas/viscosity.h"

PetscErrorCode gas_visit_loads(Gas *gas, LoadVisitor visit, void *context)
{
  solids_visit_pressure(gas->solids, gas->pressure, gas->viscosity, visit, context);
  return gas->viscosity ? viscosity_visit_loads(gas->viscosity, visit, context) : 0;
}
