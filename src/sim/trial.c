#include "sim/trial.h"

#include "sim/footprint.h"
#include "sim/scan.h"

static const double most_grid_bytes = 150e6, most_bodies = 20000;

/* Halves the axes that have many cells, so that a flat or a long grid keeps its few. */
static void coarsen_grid(Sim *sim)
{
  Domain *domain = &sim->domain;
  while (footprint_of(sim, 1).grid > most_grid_bytes && domain_cell_count(domain) > 512) {
    int cells[3] = {domain->cells[0], domain->cells[1], domain->cells[2]};
    const int most = PetscMax(PetscMax(cells[0], cells[1]), cells[2]);
    for (int axis = 0; axis < 3; axis++)
      if (cells[axis] > PetscMin(16, most / 2)) cells[axis] = (cells[axis] + 1) / 2;
    domain_set_cells(domain, cells);
    domain->stands_in = true;
  }
}

/* Halves the longest count of the entry that makes most bodies. False if no entry has copies. */
static bool drop_copies(const DeckNode *bodies)
{
  const DeckNode *longest = NULL;
  double most[2] = {0, 0};
  for (int n = 0; n < deck_count(bodies); n++) {
    if (deck_find(deck_item(bodies, n), "motion.cache")) continue;
    const DeckNode *repeat = deck_find(deck_item(bodies, n), "repeat");
    const double count = footprint_bodies_in(deck_item(bodies, n));
    for (int axis = 0; axis < deck_count(repeat); axis++) {
      const double copies = deck_number(deck_item(repeat, axis), "");
      if (copies < 2 || count < most[0] || (count == most[0] && copies <= most[1])) continue;
      longest = deck_item(repeat, axis);
      most[0] = count;
      most[1] = copies;
    }
  }
  if (longest) deck_replace_number(longest, ceil(most[1] / 2));
  return longest;
}

static void shrink(Sim *sim, Trial *trial)
{
  const DeckNode *stride = deck_find(deck_root(sim->deck), "output.stride");
  const Domain whole = sim->domain;
  const double bodies = footprint_body_count(sim);
  *trial = (Trial){1, 1, 1};
  coarsen_grid(sim);
  if (whole.section) trial->cells = domain_cell_count(&whole) / domain_cell_count(&sim->domain);
  if (stride && trial->cells > 1) {
    for (int axis = 0; axis < 3; axis++)
      trial->frame_cells *= ceil(whole.cells[axis] / deck_number(stride, "")) / sim->domain.cells[axis];
    deck_replace_number(stride, 1);
  }
  while (footprint_body_count(sim) > most_bodies && drop_copies(deck_find(deck_root(sim->deck), "bodies")))
    trial->bodies = bodies / footprint_body_count(sim);
}

PetscErrorCode trial_build(Sim *sim)
{
  PetscFunctionBeginUser;
  PetscCall(scan_expressions(sim));
  shrink(sim, &(Trial){0});
  PetscFunctionReturn(sim_build(sim, ""));
}

/* A trial on one rank would not notice. */
static PetscErrorCode refuse_serial_preconditioner(const Sim *sim, int ranks)
{
  char type[64] = "";
  PetscBool external;
  PetscFunctionBeginUser;
  if (!fluid_section(deck_root(sim->deck)) || layout_ranks(layout_choose(sim->domain.cells, ranks)) == 1)
    PetscFunctionReturn(0);
  PetscCall(PetscOptionsGetString(NULL, "pressure_", "-pc_type", type, sizeof type, NULL));
  PetscCall(PetscOptionsHasName(NULL, "pressure_", "-pc_factor_mat_solver_type", &external));
  InputCheck(external || words_find("ilu icc", type) < 0,
             "command line: -pressure_pc_type %s works on one rank only; write -pressure_pc_type bjacobi "
             "-pressure_sub_pc_type %s",
             type, type);
  PetscFunctionReturn(0);
}

static PetscErrorCode build_and_step(Sim *sim)
{
  PetscFunctionBeginUser;
  PetscCall(sim_build(sim, ""));
  for (int cadence = 0; cadence < CADENCE_COUNT; cadence++) clock_take(&sim->clock, cadence); /* the output at time 0 */
  if (!clock_reason_to_end(&sim->clock)) PetscCall(sim_take_step(sim));
  PetscFunctionReturn(0);
}

/* What a smaller trial finds may be due to its size, so its messages say what it was. The caller frees the note. */
static char *note_of_size(const Sim *sim, const Trial *trial)
{
  Text note = {0};
  text_add(&note, "%s", trial_is_smaller(trial) ? " (in a trial with " : "");
  for (int axis = 0; axis < sim->domain.dimensions && trial->cells > 1; axis++)
    text_add(&note, "%d %s", sim->domain.cells[axis], axis + 1 < sim->domain.dimensions ? "x " : "cells");
  if (trial->bodies > 1) text_add(&note, "%s%.0f bodies", trial->cells > 1 ? " and " : "", footprint_body_count(sim));
  text_add(&note, "%s", trial_is_smaller(trial) ? ")" : "");
  return note.chars;
}

PetscErrorCode trial_run(Sim *sim, int ranks, Trial *trial)
{
  World *world = &sim->world;
  PetscFunctionBeginUser;
  PetscCall(refuse_serial_preconditioner(sim, ranks));
  PetscCall(scan_expressions(sim));
  shrink(sim, trial);
  const size_t warned = world->warnings.count;
  world->quiet = true;
  PetscErrorCode code = build_and_step(sim);
  world->quiet = false;
  char *note = note_of_size(sim, trial);
  for (size_t n = warned; n < world->warnings.count; n++)
    fprintf(stderr, "warning: %s%s\n", world->warnings.items[n], note);
  if (code == ERROR_RUN)
    code = error_raise(ERROR_INPUT, "%s: the first step fails: %s%s", deck_path(sim->deck), error_message(), note);
  else if (code)
    code = error_raise(code, "%s%s", error_message(), note);
  free(note);
  PetscCall(code);
  if (sim->insitu) PetscCall(insitu_check(sim->insitu));
  PetscFunctionReturn(sim_warn_of_unused_options(world));
}
