/* Memory comes from the model in footprint.c. Files are sized from the trial's own views, and scaled up. */
#include "sim/estimate.h"

#include <string.h>

#include "core/allowance.h"
#include "gas/sparse.h"
#include "sim/footprint.h"

static const double megabyte = 1 << 20;
/* Measured: a number in diagnostics.csv, with its comma. */
static const double column_bytes = 17;
/* Measured, for a patch of a burning surface: in memory, with what drawing it adds; and in a frame, in single
 * precision. */
static const double patch_bytes = 260, drawn_patch_bytes = 350, stored_patch_bytes = 180;

/* Of burning surfaces. */
typedef struct {
  double in_trial, in_run;
} Patches;

static void add_size(Text *report, const char *before, double bytes)
{
  static const char *const units[] = {"kB", "MB", "GB", "TB", "PB"};
  int unit = 0;
  for (bytes /= 1024; bytes >= 999.5 && unit + 1 < LENGTH(units); unit++) bytes /= 1024;
  text_add(report, "%s%.3g %s", before, bytes, units[unit]);
}

static void describe_layout(const Domain *domain, int ranks, Text *report)
{
  const Layout layout = layout_choose(domain->cells, ranks);
  text_add(report, "# layout: ");
  for (int axis = 0; axis < domain->dimensions; axis++) text_add(report, "%s%d", axis ? " x " : "", layout.parts[axis]);
  text_add(report, " ranks, each with at most ");
  for (int axis = 0; axis < domain->dimensions; axis++)
    text_add(report, "%s%d", axis ? " x " : "", layout_widest(domain->cells[axis], layout.parts[axis]));
  text_add(report, " cells");
  if (layout_ranks(layout) < ranks) text_add(report, "; %d more have none", ranks - layout_ranks(layout));
  text_add(report, "\n");
}

static void describe_memory(const Domain *domain, Footprint each, int ranks, Text *report)
{
  const double fullest = each.libraries + each.grid + each.bodies;
  const int with_cells = each.grid > 0 ? layout_ranks(layout_choose(domain->cells, ranks)) : 0;
  const double here = lesser(allowance_of_host(), allowance_of_group("").bytes);
  const double all = ranks * (each.libraries + each.bodies) + with_cells * each.grid;
  text_add(report, "# memory: about %.0f MB a rank, on %d", fullest / megabyte, ranks);
  if (ranks > 1) add_size(report, ", and in all ", all);
  if (all > here) add_size(report, "; this host allows ", here);
  text_add(report, "\n");
}

/* The number of steps, or a bound on it. */
typedef struct {
  double count;
  const char *bound; /* "", "at least " or "at most " */
} Count;

static Count count_steps(const Clock *clock)
{
  const double dt = clock->fixed_dt > 0 ? clock->fixed_dt : clock_longest_step(clock);
  const double to_the_end = isfinite(clock->end) ? ceil(clock->end / dt - 1e-9) : INFINITY;
  if (!(to_the_end < clock->last_step)) return (Count){clock->last_step, ""};
  return (Count){to_the_end, clock->fixed_dt > 0 ? "" : "at least "};
}

static Count count_frames(const Clock *clock)
{
  const double intervals = ceil(clock_latest_end(clock) / clock->cadence[CADENCE_FRAMES].every - 1e-9);
  const bool known = clock->fixed_dt > 0 || !isfinite(clock->last_step);
  return (Count){lesser(intervals, clock->last_step) + 1, known ? "" : "at most "};
}

static bool shows(const DeckNode *output, const char *view)
{
  return output && (!deck_find(output, "views") || list_names(deck_find(output, "views"), view));
}

/* Their number is known only once the bodies are built. */
static PetscErrorCode add_patches(const Sim *sim, const Domain *domain, const Trial *trial, int ranks, Patches *patches,
                                  Footprint *each)
{
  const DeckNode *root = deck_root(sim->deck);
  const bool are_drawn = shows(deck_find(root, "output"), "bodies") || deck_find(root, "insitu");
  PetscFunctionBeginUser;
  PetscCall(burning_count_patches(sim->burning, domain, &patches->in_trial, &patches->in_run));
  patches->in_run *= trial->bodies;
  each->bodies += patches->in_run * (patch_bytes + are_drawn * drawn_patch_bytes) / ranks;
  PetscFunctionReturn(0);
}

static PetscErrorCode describe_frames(const Sim *sim, const Trial *trial, Patches patches, Text *report, double *total)
{
  const DeckNode *output = deck_find(deck_root(sim->deck), "output");
  double with_cells, rest, once;
  PetscFunctionBeginUser;
  if (!output) {
    text_add(report, "# frames: none, since the deck has no output\n");
    PetscFunctionReturn(0);
  }
  PetscCall(frames_bytes(sim->frames, &with_cells, &rest, &once));
  const double untried = shows(output, "bodies") * (patches.in_run - trial->bodies * patches.in_trial) *
                         stored_patch_bytes * (deck_choice(output, "precision") == 0 ? 1 : 1.6);
  const bool is_once = !strcmp(deck_text(output, "geometry"), "once");
  const double frame = trial->frame_cells * with_cells + trial->bodies * rest + !is_once * untried;
  const Count frames = count_frames(&sim->clock);
  text_add(report, "# frames: %s%.0f", frames.bound, frames.count);
  add_size(report, " of about ", frame);
  text_add(report, " each%s\n", deck_number(output, "compression") > 0 ? ", before compression" : "");
  *total += frames.count * frame + trial->bodies * once + is_once * untried;
  PetscFunctionReturn(0);
}

static PetscErrorCode add_state_bytes(const Sim *sim, const Trial *trial, Patches patches, const StateView *part,
                                      double *bytes)
{
  View view;
  PetscFunctionBeginUser;
  PetscCall(view_open_state(part, &view));
  const double items =
      view.kind == VIEW_GRID ? (double)view.grid.n[0] * view.grid.n[1] * view.grid.n[2] : (double)view.point_count;
  const double scale =
      part->solver == sim->gas || part->solver == sim->liquid || (sim->liquid && part->solver == sim->liquid->particles)
          ? trial->cells
      : part->solver == sim->rigid   ? trial->bodies
      : part->solver == sim->burning ? patches.in_run / greater(patches.in_trial, 1)
                                     : 1;
  for (size_t n = 0; n < view.arrays.count; n++)
    if (view.arrays.items[n].location != ON_EVERY_RANK)
      *bytes += scale * items * (double)view_item_size(&view.arrays.items[n]);
  view_close(&view);
  PetscFunctionReturn(0);
}

static PetscErrorCode describe_checkpoints(const Sim *sim, const Trial *trial, Patches patches, Text *report,
                                           double *total)
{
  const DeckNode *root = deck_root(sim->deck), *section = deck_find(root, "checkpoint");
  double bytes = 0;
  PetscFunctionBeginUser;
  for (size_t n = 0; n < sim->world.state.count; n++)
    PetscCall(add_state_bytes(sim, trial, patches, &sim->world.state.items[n], &bytes));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, sim->world.comm));
  /* An old one goes only when the new one is whole. */
  const double most = (double)sim->stopping.keep + 1;
  const bool expected = section || deck_find(root, "time.wall_limit");
  text_add(report, "# checkpoints: up to %.0f at a time", most);
  add_size(report, " of about ", bytes);
  text_add(report, " each%s\n", expected ? "" : ", but only if the run is stopped");
  if (expected) *total += most * bytes;
  PetscFunctionReturn(0);
}

static PetscErrorCode describe_diagnostics(const Sim *sim, Text *report, double *total)
{
  const World *world = &sim->world;
  const Count steps = count_steps(&sim->clock);
  Columns columns = {0};
  PetscFunctionBeginUser;
  for (size_t n = 0; n < world->gauges.count; n++)
    PetscCall(world->gauges.items[n].measure(world->gauges.items[n].solver, &sim->clock.step, &columns));
  const double row = column_bytes * (3 + (double)columns.count + deck_count(deck_find(deck_root(sim->deck), "probes")));
  free(columns.items);
  text_add(report, "# diagnostics: %s%.0f rows of about %.0f bytes\n", steps.bound, steps.count + 1, row);
  *total += (steps.count + 1) * row;
  PetscFunctionReturn(0);
}

/* The other lines leave debris out, since there is none at the start. */
static void describe_debris(const Sim *sim, const Trial *trial, Text *report, double *total)
{
  const DeckNode *root = deck_root(sim->deck), *output = deck_find(root, "output");
  const bool is_replayed = sim->debris->replay;
  const double count = (is_replayed ? 1 : trial->bodies) * sim->debris->most_chips;
  const double state = is_replayed ? 0 : count * debris_state_bytes();
  text_add(report, "# debris: about %.0f particles %s", count, is_replayed ? "in the cache" : "if every crack opens");
  add_size(report, ", which add ", count * sizeof(Chip) * (is_replayed ? REPLAY_LISTS : 1));
  add_size(report, " of memory, ", state);
  text_add(report, " to a checkpoint");
  if (deck_find(root, "checkpoint")) *total += (double)(sim->stopping.keep + 1) * state;
  if (shows(output, "debris")) {
    const double frame = count * debris_frame_bytes(sim->debris, deck_choice(output, "precision") == 0);
    add_size(report, " and ", frame);
    text_add(report, " to a frame");
    *total += count_frames(&sim->clock).count * frame;
  }
  text_add(report, "\n");
}

/* Says what the trial's particles need, and then fills it with them, for the other lines. */
static PetscErrorCode describe_sparse_start(Sim *sim, const Trial *trial, Footprint each, Text *report)
{
  double count = (double)sim->gas->flip->particles->count, with_cells = 0, rest = 0, once;
  PetscFunctionBeginUser;
  PetscCall(grid_reduce(sim->grid, MPI_SUM, 1, &count));
  const double most = domain_cell_count(&sim->domain) * sim->gas->flip->per_cell; /* in the trial */
  const bool has_frames = deck_find(deck_root(sim->deck), "output");
  text_add(report, "# particles: up to %.3g; about %.3g after the first step", trial->cells * most,
           trial->cells * count);
  sim->world.quiet = true; /* the first traces of smoke may well be haze */
  if (has_frames) PetscCall(frames_bytes(sim->frames, &with_cells, &rest, &once));
  sim->world.quiet = false;
  if (!sim->follows) {
    text_add(report, ", when a rank needs about %.0f MB",
             (each.libraries + each.grid + each.bodies - (1 - count / most) * each.sparse) / megabyte);
    if (has_frames) add_size(report, " and a frame ", trial->frame_cells * with_cells + trial->bodies * rest);
  }
  text_add(report, "\n");
  sparse_fill_domain(sim->gas);
  PetscFunctionReturn(0);
}

PetscErrorCode estimate_describe(Sim *sim, int ranks, Text *report)
{
  double disk = 0;
  Trial trial;
  PetscFunctionBeginUser;
  PetscCall(sim_open_caches(sim));
  const double bodies = footprint_body_count(sim);
  if (fluid_section(deck_root(sim->deck))) {
    if (deck_find(deck_root(sim->deck), "liquid"))
      text_add(report, "# liquid: its particles reach the figure for memory only if it fills the domain\n");
    if (sim->follows)
      text_add(report,
               "# domain: the grid follows the smoke, so it reaches these figures only if it fills the domain\n");
    if (section_is_sparse(deck_find(deck_root(sim->deck), "gas")))
      text_add(report,
               "# seeding: particles follow the smoke, so they reach these figures only if it fills the domain\n");
    describe_layout(&sim->domain, ranks, report);
    /* A warning, since the run may get another build, or other ranks. */
    if (!sim->follows && grid_check_size(&sim->domain, layout_choose(sim->domain.cells, ranks)))
      world_warn(&sim->world, "%s. Until then, a run will be refused", error_message());
  }
  if (bodies > 0) text_add(report, "# bodies: %.0f\n", bodies);
  const Domain whole = sim->domain;
  Footprint at_full_size = footprint_of(sim, ranks);
  Patches patches = {0};
  PetscCall(trial_run(sim, ranks, &trial));
  if (sim->burning) PetscCall(add_patches(sim, &whole, &trial, ranks, &patches, &at_full_size));
  if (sim->burning) text_add(report, "# patches: about %.0f, on the bodies that burn\n", patches.in_run);
  describe_memory(&whole, at_full_size, ranks, report);
  if (sim->gas && gas_is_sparse(sim->gas)) PetscCall(describe_sparse_start(sim, &trial, at_full_size, report));
  if (sim->follows) {
    const double to_whole = domain_cell_count(&sim->domain) / domain_cell_count(&sim->grid->domain);
    trial.cells *= to_whole;
    trial.frame_cells *= to_whole;
  }
  PetscCall(describe_frames(sim, &trial, patches, report, &disk));
  PetscCall(describe_checkpoints(sim, &trial, patches, report, &disk));
  if (sim->debris) describe_debris(sim, &trial, report, &disk);
  PetscCall(describe_diagnostics(sim, report, &disk));
  add_size(report, "# disk: about ", disk);
  text_add(report, " in all\n");
  PetscFunctionReturn(0);
}
