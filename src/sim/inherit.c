#include "sim/inherit.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "io/resample.h"

#define GROUP "/" GAS_SAVED_VIEW

static PetscErrorCode open_source(World *world, const char *path, bool trial, Checkpoint **checkpoint)
{
  struct stat status;
  PetscFunctionBeginUser;
  const int failure = stat(path, &status) ? errno : 0;
  PetscCall(
      error_agree(world->comm, failure ? error_raise(ERROR_INPUT, "cannot read %s (%s); paths are relative to the deck",
                                                     path, strerror(failure))
                                       : 0));
  if (!failure && !S_ISDIR(status.st_mode)) PetscFunctionReturn(checkpoint_open(world, path, !trial, checkpoint));
  char *newest = trial ? checkpoint_find_newest(world, path) : NULL;
  const bool opened = newest && !checkpoint_open(world, newest, false, checkpoint);
  free(newest);
  if (opened) PetscFunctionReturn(0);
  checkpoint_close(*checkpoint);
  PetscCall(checkpoint_open_latest(world, path, checkpoint));
  InputCheck(*checkpoint, "%s has no checkpoint; name the folder of a run whose deck has checkpoint: {}", path);
  PetscFunctionReturn(0);
}

static PetscErrorCode check_covers(const Checkpoint *checkpoint, const Domain *domain)
{
  ViewGrid saved;
  InputCheck(checkpoint_grid(checkpoint, GROUP, &saved), "%s has no gas; name a run that has", checkpoint->path);
  InputCheck(saved.dimensions == domain->dimensions, "%s is %dD, and this deck is %dD; name a run of the same kind",
             checkpoint->path, saved.dimensions, domain->dimensions);
  for (int axis = 0; axis < domain->dimensions; axis++) {
    const double lower = saved.origin[axis], upper = lower + saved.cells[axis] * saved.spacing[axis];
    const double slack = 1e-4 * saved.spacing[axis];
    InputCheck(domain->lower.at[axis] >= lower - slack && domain->upper.at[axis] <= upper + slack,
               "along %c, the gas of %s reaches from %g to %g; keep the domain within that", "xyz"[axis],
               checkpoint -> path, lower, upper);
  }
  return 0;
}

static void warn_if_replaced(const Gas *gas, const DeckNode *number, double plain)
{
  bool is_plain = !number || deck_count(number) || deck_is_constant(number, plain);
  for (int n = 0; n < deck_count(number); n++) is_plain = is_plain && deck_is_constant(deck_item(number, n), plain);
  if (!is_plain) deck_warn(gas->world, number, "is replaced by the gas of gas.initial.from");
}

/* One that did not vary was saved as its ambient value alone. One that the other run lacked keeps its `initial`. */
static void inherit_scalar(const Gas *gas, const Checkpoint *checkpoint, bool trial, Scalar *scalar)
{
  char *name = text_format(GAS_SAVED_SCALAR "%s", scalar->name),
       *ambient = text_format(GAS_SAVED_AMBIENT "%s", scalar->name);
  const ViewGrid grid = grid_view(gas->grid);
  double uniform = scalar->ambient;
  scalar->inherited = hdf_length(checkpoint->file, GROUP, ambient) >= 0;
  if (scalar->inherited) warn_if_replaced(gas, scalar->initial, scalar->ambient);
  if (hdf_length(checkpoint->file, GROUP, name) >= 0) {
    scalar->varies = true;
    if (!trial)
      resample_array(checkpoint, GROUP, &grid, &(ViewArray){name, NULL, ON_CELLS, VALUE_REAL, 1, scalar->field}, true);
  } else if (scalar->inherited) {
    hdf_read_array(checkpoint->file, GROUP, &(HdfBox){.axes = 1, .whole = {1}, .count = {1}},
                   &(ViewArray){ambient, NULL, ON_EVERY_RANK, VALUE_FLOAT64, 1, &uniform});
    scalar->varies |= uniform != scalar->ambient;
    for (size_t at = 0; at < gas->grid->block.size; at++) scalar->field[at] = uniform;
  }
  free(name);
  free(ambient);
}

static PetscErrorCode read_fields(Gas *gas, const Checkpoint *checkpoint, bool trial)
{
  const ViewGrid grid = grid_view(gas->grid);
  PetscFunctionBeginUser;
  PetscCall(check_covers(checkpoint, &gas->grid->domain));
  for (int axis = 0; axis < gas->world->dimensions && !trial; axis++)
    resample_array(checkpoint, GROUP, &grid,
                   &(ViewArray){gas_saved_velocity[axis], NULL, (Location)axis, VALUE_REAL, 1, gas->velocity[axis]},
                   false);
  gas->inherited = true;
  warn_if_replaced(gas, deck_find(gas->section, "initial.velocity"), 0);
  warn_if_replaced(gas, deck_find(gas->section, "initial.vorticity"), 0);
  for (size_t n = 0; n < gas->scalars.count; n++)
    if (!gas->scalars.items[n].is_hidden) inherit_scalar(gas, checkpoint, trial, &gas->scalars.items[n]);
  PetscFunctionReturn(hdf_check(checkpoint->file));
}

/* Whether the path lies in the folder, whose checkpoints this run would remove. */
static bool lies_within(const char *path, const char *folder)
{
  char *real = realpath(folder, NULL), *own = text_format("%s/" CHECKPOINT_FOLDER "/", real ? real : "");
  const bool within = real && (!strcmp(path, real) || !strncmp(path, own, strlen(own)));
  free(real);
  free(own);
  return within;
}

PetscErrorCode inherit_gas(Gas *gas, const DeckNode *from, const char *own_folder, bool trial)
{
  const char *path = deck_text(from, "");
  Checkpoint *checkpoint = NULL;
  PetscErrorCode code = 0;
  if (lies_within(path, own_folder))
    code = error_raise(ERROR_INPUT, "this run would replace %s; give --out for another folder", path);
  code = error_agree(gas->world->comm, code);
  if (!code) code = open_source(gas->world, path, trial, &checkpoint);
  if (!code) code = read_fields(gas, checkpoint, trial);
  checkpoint_close(checkpoint);
  return code ? deck_refuse(from, "%s", error_message()) : 0;
}

PetscErrorCode inherit_box(const Gas *gas, const DeckNode *from, bool trial, Range *cells)
{
  Checkpoint *checkpoint = NULL;
  ViewGrid saved;
  const PetscErrorCode code = open_source(gas->world, deck_text(from, ""), trial, &checkpoint);
  if (!code && checkpoint_grid(checkpoint, GROUP, &saved)) {
    const Range covered = domain_lattice_covered(&gas->grid->domain, &saved);
    if (!range_is_empty(covered)) *cells = covered;
  }
  checkpoint_close(checkpoint);
  return code ? deck_refuse(from, "%s", error_message()) : 0;
}
