/* Hands each probe to the file of its kind, and combines what the ranks find. */
#include "io/probes.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "grid/domain.h"
#include "io/lines.h"

struct Probes {
  World *world;
  char *folder;
  bool periodic[3];
  bool lines_begun, take_gradients;
  LIST(Probe) list;
};

static PetscErrorCode views_open(const Probes *probes, bool grid, bool transforms, bool joints, ProbeViews *views)
{
  const World *world = probes->world;
  const ViewPurpose purpose = probes->take_gradients ? VIEW_FOR_GRADIENTS : VIEW_FOR_PROBES;
  PetscFunctionBeginUser;
  *views = (ProbeViews){0};
  if (grid) PetscCall(view_open(&world->publishers, "grid", purpose, &views->grid));
  if (grid) PetscCall(view_open(&world->publishers, "outside", purpose, &views->outside));
  if (transforms) PetscCall(view_open(&world->publishers, "transforms", VIEW_FOR_PROBES, &views->transforms));
  if (joints) PetscCall(view_open(&world->publishers, "joints", VIEW_FOR_PROBES, &views->joints));
  PetscFunctionReturn(0);
}

static void views_close(ProbeViews *views)
{
  view_close(&views->grid);
  view_close(&views->outside);
  view_close(&views->transforms);
  view_close(&views->joints);
}

static Fields fields_of(const Probes *probes, const ProbeViews *views)
{
  const bool *periodic = probes->periodic;
  return (Fields){&views->grid,
                  probe_solid_fraction(&views->grid),
                  {periodic[0], periodic[1], periodic[2]},
                  views->outside.arrays.count ? &views->outside : NULL};
}

static PetscErrorCode read_periodic_axes(Probes *probes, const DeckNode *section)
{
  Domain domain;
  PetscFunctionBeginUser;
  PetscCall(domain_read(probes->world, section, &domain));
  for (size_t axis = 0; axis < 3; axis++) probes->periodic[axis] = domain.face[2 * axis] == FACE_PERIODIC;
  PetscFunctionReturn(0);
}

/* Some file systems ignore case. */
static bool share_a_file(const Probe *probe, const Probe *other)
{
  char *name = lines_file_name(probe->name), *other_name = lines_file_name(other->name);
  const bool same = other->kind == PROBE_ALONG_LINE && !strcasecmp(name, other_name);
  free(name);
  free(other_name);
  return same;
}

static PetscErrorCode check_name(const Probes *probes, const Probe *probe, const Columns *taken)
{
  const World *world = probes->world;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < taken->count && probe->kind != PROBE_ALONG_LINE; i++)
    DeckCheck(strcmp(taken->items[i].name, probe->name) != 0, probe->entry,
              "diagnostics.csv has a built-in column of this name; give the probe another");
  if (probe->kind != PROBE_ALONG_LINE) PetscFunctionReturn(0);
  for (size_t i = 0; i < probes->list.count; i++)
    DeckCheck(!share_a_file(probe, &probes->list.items[i]), probe->entry,
              "its file would have the same name as that of '%s'; rename one", probes->list.items[i].name);
  PetscFunctionReturn(error_agree(world->comm, world->rank == 0 ? lines_check_free(probes->folder, probe) : 0));
}

static bool uses_gradient(const View *grid, const Expression *expression)
{
  Gradient gradient;
  for (int input = 0; expression && input < expression_input_count(expression); input++)
    if (gradient_find(grid, expression_input_name(expression, input), &gradient)) return true;
  return false;
}

/* Tries the reduction on the ambient gas at each corner of the domain. */
static bool counts_ambient(const Probe *probe, const Fields *fields)
{
  const ViewGrid *whole = &fields->outside->grid;
  bool counts = false;
  for (int corner = 0; corner < 1 << whole->dimensions; corner++) {
    Vec3 point = vec(0, 0, 0);
    for (int axis = 0; axis < whole->dimensions; axis++)
      point.at[axis] = whole->origin[axis] + (corner >> axis & 1) * whole->cells[axis] * whole->spacing[axis];
    if (probe->where && probe_outside(fields, probe->where, point, 1) == 0) continue;
    counts |= probe->reduction == REDUCE_MEAN || probe_outside(fields, probe->value, point, 1) != 0;
  }
  return counts;
}

static PetscErrorCode add_probe(Probes *probes, const DeckNode *entry, const ProbeViews *views, const Columns *taken)
{
  Probe probe;
  PetscFunctionBeginUser;
  PetscCall(probe_read(entry, views, &probe));
  PetscCall(check_name(probes, &probe, taken));
  const Fields fields = fields_of(probes, views);
  const bool sums = probe.kind == PROBE_OVER_GRID && probe.reduction <= REDUCE_MEAN;
  if (fields.outside && sums && counts_ambient(&probe, &fields))
    deck_warn(probes->world, entry,
              "it leaves out the ambient gas beyond the grid, so it changes as domain.follow moves that; narrow it "
              "with where, or integrate a difference from ambient");
  probes->take_gradients |= uses_gradient(&views->grid, probe.value) || uses_gradient(&views->grid, probe.where);
  probe.results = NEW(double, probe.points);
  if (deck_find(entry, "average")) probe.average = average_create(deck_number(entry, "average.from"), probe.points);
  LIST_PUSH(probes->list, probe);
  PetscFunctionReturn(0);
}

/* An average goes on after a restart only if its probe is the same, so that is in the array's name. */
static PetscErrorCode fill_state(void *self, View *view)
{
  const Probes *probes = self;
  for (size_t i = 0; i < probes->list.count; i++) {
    const Probe *probe = &probes->list.items[i];
    char digest[17];
    int count;
    if (!probe->average) continue;
    const uint64_t hash = text_hash(deck_digest(probe->entry, NULL), probe->name, strlen(probe->name));
    snprintf(digest, sizeof digest, "%016" PRIx64, hash);
    double *numbers = average_state(probe->average, &count);
    view_add_shared(view, view_name(view, "average_", digest), VALUE_FLOAT64, count, numbers);
  }
  return 0;
}

PetscErrorCode probes_create(World *world, const DeckNode *root, const char *folder, const Columns *taken,
                             Probes **created)
{
  PetscFunctionBeginUser;
  Probes *probes = *created = NEW(Probes, 1);
  *probes = (Probes){.world = world, .folder = text_format("%s", folder)};
  LIST_PUSH(world->state, (StateView){"probes", VIEW_POINTS, fill_state, NULL, probes});
  const DeckNode *entries = deck_find(root, "probes");
  if (!deck_count(entries)) PetscFunctionReturn(0);
  if (deck_find(root, "domain")) PetscCall(read_periodic_axes(probes, deck_find(root, "domain")));
  ProbeViews views;
  PetscErrorCode code = views_open(probes, true, true, true, &views);
  for (int i = 0; !code && i < deck_count(entries); i++) code = add_probe(probes, deck_item(entries, i), &views, taken);
  views_close(&views);
  PetscFunctionReturn(code);
}

void probes_destroy(Probes *probes)
{
  if (!probes) return;
  for (size_t i = 0; i < probes->list.count; i++) {
    free(probes->list.items[i].average);
    free(probes->list.items[i].results);
    free(probes->list.items[i].file.path);
  }
  free(probes->list.items);
  free(probes->folder);
  free(probes);
}

static bool has_kind(const Probes *probes, ProbeKind kind)
{
  for (size_t i = 0; i < probes->list.count; i++)
    if (probes->list.items[i].kind == kind) return true;
  return false;
}

/* A line without an average is sampled only when it is written. */
static bool needs_fields_each_step(const Probes *probes)
{
  for (size_t i = 0; i < probes->list.count; i++) {
    const Probe *probe = &probes->list.items[i];
    if (probe->kind == PROBE_ALONG_LINE ? probe->average != NULL : probe->kind < PROBE_OVER_BODIES) return true;
  }
  return false;
}

static void tally_this_rank(const Probes *probes, const ProbeViews *views, double time, Tally *tallies)
{
  const int count = (int)probes->list.count;
  const Fields fields = fields_of(probes, views);
  for (int i = 0; i < count; i++) {
    const Probe *probe = &probes->list.items[i];
    double value;
    tallies[i] = tally_begin(probe->reduction);
    if (probe->kind == PROBE_AT_POINT && probe_at_points(probe, &fields, time, &value))
      tally_add(&tallies[i], value, 1);
    if (probe->kind == PROBE_OVER_BODIES) probe_over_bodies(probe, &views->transforms, time, &tallies[i]);
    if (probe->kind == PROBE_OVER_JOINTS) probe_over_bodies(probe, &views->joints, time, &tallies[i]);
  }
  if (has_kind(probes, PROBE_OVER_GRID)) probe_over_grid(probes->list.items, count, &fields, time, tallies);
}

/* Each point has one owner, and the other ranks add 0, so the sum has no rounding. */
static PetscErrorCode sample_lines(Probes *probes, const ProbeViews *views, double time, bool averaged)
{
  const Fields fields = fields_of(probes, views);
  PetscFunctionBeginUser;
  for (size_t i = 0; i < probes->list.count; i++) {
    Probe *probe = &probes->list.items[i];
    if (probe->kind != PROBE_ALONG_LINE || (probe->average != NULL) != averaged) continue;
    probe_at_points(probe, &fields, time, probe->results);
    PetscCallMPI(
        MPI_Allreduce(MPI_IN_PLACE, probe->results, (int)probe->points, MPI_DOUBLE, MPI_SUM, probes->world->comm));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode probes_measure(Probes *probes, const Step *step, Columns *columns)
{
  PetscFunctionBeginUser;
  const size_t count = probes->list.count;
  if (!count) PetscFunctionReturn(0);
  ProbeViews views;
  Tally *tallies = NEW(Tally, count);
  PetscErrorCode code = views_open(probes, needs_fields_each_step(probes), has_kind(probes, PROBE_OVER_BODIES),
                                   has_kind(probes, PROBE_OVER_JOINTS), &views);
  if (!code) tally_this_rank(probes, &views, step->end, tallies);
  if (!code) code = tally_combine(probes->world->comm, (int)count, tallies);
  if (!code) code = sample_lines(probes, &views, step->end, true);
  for (size_t i = 0; !code && i < count; i++) {
    Probe *probe = &probes->list.items[i];
    if (probe->kind != PROBE_ALONG_LINE) probe->results[0] = tally_result(&tallies[i]);
    if (probe->average && average_starts_late(probe->average, step->end) && step->number > 0)
      deck_warn(probes->world, probe->entry, "this probe is new or changed, so its average starts at t = %g",
                step->end);
    if (probe->average) average_update(probe->average, step->end, probe->results);
    if (probe->kind != PROBE_ALONG_LINE) LIST_PUSH(*columns, (Column){probe->name, probe->results[0]});
  }
  views_close(&views);
  free(tallies);
  PetscFunctionReturn(code);
}

static bool is_waiting(const Probe *probe)
{
  return probe->average && !average_has_begun(probe->average);
}

static PetscErrorCode append_lines(Probes *probes, double time, bool last)
{
  PetscFunctionBeginUser;
  if (!probes->lines_begun) PetscCall(lines_begin(probes->folder, probes->list.items, probes->list.count));
  probes->lines_begun = true;
  for (size_t i = 0; i < probes->list.count; i++) {
    Probe *probe = &probes->list.items[i];
    if (probe->kind != PROBE_ALONG_LINE || (is_waiting(probe) && !last)) continue;
    if (probe->average) average_read(probe->average, probe->results); /* they may come from a checkpoint */
    PetscCall(lines_append(probes->folder, probe, time));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode probes_write_lines(Probes *probes, const Step *step, bool last)
{
  World *world = probes->world;
  PetscFunctionBeginUser;
  if (!has_kind(probes, PROBE_ALONG_LINE)) PetscFunctionReturn(0);
  ProbeViews views;
  PetscErrorCode code = views_open(probes, true, false, false, &views);
  if (!code) code = sample_lines(probes, &views, step->end, false);
  views_close(&views);
  if (!code) code = error_agree(world->comm, world->rank == 0 ? append_lines(probes, step->end, last) : 0);
  PetscFunctionReturn(code);
}

void probes_finish(const Probes *probes, const Step *step)
{
  for (size_t i = 0; i < probes->list.count; i++)
    if (is_waiting(&probes->list.items[i]))
      deck_warn(probes->world, deck_find(probes->list.items[i].entry, "average.from"),
                "the run ended before this, at t = %g, so the probe is nan; start the average earlier", step->end);
}
