/* Cells and steps are overridden with numbers, and constants are left alone, so nothing else in the deck changes. */
#include "study/levels.h"

#include <string.h>

#include "study/swept.h"

enum { MOST_LEVELS = 100, MOST_CELLS = 1000000 };

/* A clock is stepped ahead of its run for at most this many steps. */
static const double longest_forecast = 1e8;

typedef struct {
  Ladder *ladder;
  const Sim *base;
  LIST(double) sizes; /* cells or steps, from coarse to fine */
  double end;         /* of the levels so far, where it can be foreseen; else NaN */
} Plan;

static bool is_whole(double number)
{
  return fabs(number - round(number)) <= 1e-12 * number;
}

static int ascending(const void *first, const void *second)
{
  const double a = *(const double *)first, b = *(const double *)second;
  return (a > b) - (a < b);
}

static int descending(const void *first, const void *second)
{
  return -ascending(first, second);
}

static PetscErrorCode read_sizes(Plan *plan, const Strings *words)
{
  const bool in_time = plan->ladder->in_time;
  const char *option = in_time ? "--dt" : "--cells", *example = in_time ? "0.1,0.05,0.025" : "16,32,64";
  for (size_t n = 0; n < words->count; n++) {
    char *rest;
    const double size = strtod(words->items[n], &rest);
    InputCheck(!*rest && size > 0 && isfinite(size) && (in_time || (size == floor(size) && size <= MOST_CELLS)),
               "command line: %s: \"%.100s\" is not allowed; give %s, as in %s", option, words->items[n],
               in_time ? "positive numbers" : "whole numbers from 1 to 1000000", example);
    LIST_PUSH(plan->sizes, size);
  }
  InputCheck(words->count >= 2 && words->count <= MOST_LEVELS, "command line: %s: give from two to %d levels, as in %s",
             option, MOST_LEVELS, example);
  qsort(plan->sizes.items, words->count, sizeof(double), in_time ? descending : ascending);
  for (size_t n = 1; n < words->count; n++)
    InputCheck(plan->sizes.items[n] != plan->sizes.items[n - 1],
               "command line: %s: %.10g is there twice; give each level once", option, plan->sizes.items[n]);
  return 0;
}

static PetscErrorCode set_number(Deck *deck, const char *key, double number)
{
  Text assignment = {0};
  text_add(&assignment, "%s=", key);
  text_add_number(&assignment, number);
  const PetscErrorCode code = deck_override(deck, assignment.chars);
  free(assignment.chars);
  return code;
}

static int common_divisor(int a, int b)
{
  return b ? common_divisor(b, a % b) : a;
}

static PetscErrorCode scale_cells(const Domain *domain, int along_x, Deck *deck)
{
  const int *cells = domain->cells;
  int divisor = cells[0];
  for (int axis = 1; axis < domain->dimensions; axis++) divisor = common_divisor(divisor, cells[axis]);
  const int least = cells[0] / divisor;
  DeckCheck(along_x % least == 0, deck_find(domain->section, "cells"),
            "with %d cells along x, the other axes cannot be scaled exactly; give --cells multiples of %d", along_x,
            least);
  Text assignment = {0};
  for (int axis = 0; axis < domain->dimensions; axis++)
    text_add(&assignment, "%s%lld", axis ? ", " : "domain.cells=[",
             (long long)(cells[axis] / divisor) * (along_x / least));
  text_add(&assignment, "]");
  const PetscErrorCode code = deck_override(deck, assignment.chars);
  free(assignment.chars);
  return code;
}

/* The step that the deck's count of steps refers to; infinite if it has none. */
static double nominal_step(const Clock *clock)
{
  return clock->fixed_dt > 0 ? clock->fixed_dt : clock->dt_max;
}

/* Where `end` comes first, the count is only a bound, and may be rounded up. */
static PetscErrorCode scale_steps(const Sim *base, double refinement, const Member *member)
{
  const Clock *clock = &base->clock;
  const DeckNode *node = deck_find(deck_root(base->deck), "time.steps");
  if (!node) return 0;
  const double steps = clock->last_step * refinement;
  const bool ends_by_time = isfinite(clock->end) && clock->end <= clock->last_step * nominal_step(clock);
  DeckCheck(isfinite(clock->end) || isfinite(nominal_step(clock)), node,
            "adaptive steps would end each level at another time; give time.end or time.dt");
  DeckCheck(refinement > 0 && isfinite(refinement), node,
            "without time.dt it cannot be scaled to another step; give time.dt, or remove it with time.steps=null");
  DeckCheck(is_whole(steps) || ends_by_time, node,
            "the level with %s would need %.6g steps to end at the same time; choose other levels, or give time.end in "
            "its place",
            member->label, steps);
  return set_number(member->deck, "time.steps", is_whole(steps) ? round(steps) : ceil(steps));
}

static PetscErrorCode refine_space(const Sim *base, int cells, Member *member, Level *level)
{
  const Clock *clock = &base->clock;
  const double refinement = (double)cells / base->domain.cells[0];
  PetscFunctionBeginUser;
  *level = (Level){.cells = cells, .dt = clock->fixed_dt / refinement};
  PetscCall(scale_cells(&base->domain, cells, member->deck));
  if (level->dt > 0) PetscCall(set_number(member->deck, "time.dt", level->dt));
  if (isfinite(clock->dt_max)) PetscCall(set_number(member->deck, "time.dt_max", clock->dt_max / refinement));
  PetscFunctionReturn(scale_steps(base, refinement, member));
}

static PetscErrorCode refine_time(const Sim *base, double dt, Member *member, Level *level)
{
  PetscFunctionBeginUser;
  *level = (Level){.cells = base->domain.cells[0], .dt = dt};
  PetscCall(set_number(member->deck, "time.dt", dt));
  PetscCall(deck_override(member->deck, "time.cfl=null"));
  PetscCall(deck_override(member->deck, "time.dt_max=null"));
  PetscFunctionReturn(scale_steps(base, nominal_step(&base->clock) / dt, member));
}

/* Of a fixed step: steps that are shortened to land on output times count too. */
static double foresee_end(Clock clock)
{
  if (!isfinite(clock.last_step)) return clock.end;
  if (clock.last_step > longest_forecast && !isfinite(clock.end)) return NAN;
  for (;; clock_advance(&clock, clock.fixed_dt)) {
    for (int n = 0; n < CADENCE_COUNT; n++) clock_take(&clock, n);
    if (clock_reason_to_end(&clock)) return clock_reported_step(&clock).end;
  }
}

static PetscErrorCode check_clock(void *self, Member *member, Sim *sim)
{
  static const char *const landings[] = {"time.end", "output.every", "insitu.every"};
  Plan *plan = self;
  const DeckNode *root = deck_root(plan->base->deck);
  const double dt = sim->clock.fixed_dt;
  if (dt == 0) return 0;
  for (int n = 0; n < LENGTH(landings) && plan->ladder->in_time; n++) {
    const DeckNode *landing = deck_find(root, landings[n]);
    DeckCheck(!landing || deck_number(landing, "") >= dt * (1 - 1e-9), landing,
              "it would shorten every step of the level with %s; make it longer, or give smaller steps", member->label);
  }
  const double end = foresee_end(sim->clock);
  DeckCheck(
      !(fabs(end - plan->end) > 1e-9 * end), deck_find(root, "time.steps"),
      "the level with %s would end at t = %g and the one before at %g, since steps are shortened to land on output "
      "times; give time.end in its place",
      member->label, end, plan->end);
  plan->end = end;
  return 0;
}

static bool names_a_result(const DeckNode *probes, const char *name)
{
  static const char *const of_probes[] = {"order_", "extrapolated_", "gci_"};
  static const char *const of_fields[] = {"difference_", "order_difference_", "order_error_"};
  for (int n = 0; n < LENGTH(of_probes); n++) {
    const size_t length = strlen(of_probes[n]);
    if (!strncmp(name, of_probes[n], length) && name[length] && deck_find(probes, name + length)) return true;
    if (!strncmp(name, of_fields[n], strlen(of_fields[n]))) return true;
  }
  return words_find("run status seconds cells", name) >= 0;
}

static PetscErrorCode learn_from_deck(Ladder *ladder, const DeckNode *root)
{
  const DeckNode *probes = deck_find(root, "probes"), *fluid = fluid_section(root),
                 *ratio = deck_find(fluid, "flip.ratio");
  ladder->study.has_fields = fluid;
  DeckCheck(ladder->study.has_fields || ladder->in_time, root, "without a gas there is no grid to refine; give --dt");
  DeckCheck(
      !deck_find(root, "domain.follow"), deck_find(root, "domain.follow"),
      "each level would follow the smoke with another box, and so solve another problem; give domain.follow=null");
  for (int i = 0; i < deck_count(probes); i++) {
    const DeckNode *probe = deck_item(probes, i);
    DeckCheck(!names_a_result(probes, deck_name(probe)), probe,
              "convergence.csv needs this name for a column of its own; rename the probe");
    LIST_PUSH(ladder->probes, text_format("%s", deck_name(probe)));
  }
  if (deck_find(root, "pressure")) ladder->tolerance = deck_number(root, "pressure.tolerance");
  if (ladder->study.has_fields) ladder->density = deck_number(fluid, "density");
  ladder->damps_by_step = ratio && !deck_is_constant(ratio, 1) && !deck_find(fluid, "flip.relaxation_time");
  return 0;
}

static PetscErrorCode add_levels(Plan *plan)
{
  Ladder *ladder = plan->ladder;
  Study *study = &ladder->study;
  PetscFunctionBeginUser;
  PetscCall(learn_from_deck(ladder, deck_root(plan->base->deck)));
  LIST_PUSH(study->keys, text_format(ladder->in_time ? "time.dt" : "domain.cells"));
  for (size_t n = 0; n < plan->sizes.count; n++) {
    const double size = plan->sizes.items[n];
    Member *member =
        study_add_member(study, ladder->in_time ? text_format("dt = %.10g", size) : text_format("%.0f cells", size));
    Level level;
    PetscCall(ladder->in_time ? refine_time(plan->base, size, member, &level)
                              : refine_space(plan->base, (int)size, member, &level));
    LIST_PUSH(ladder->levels, level);
  }
  for (size_t n = 0; n < study->members.count; n++)
    PetscCall(member_check(study, &study->members.items[n], (Visitor){check_clock, plan}));
  PetscFunctionReturn(0);
}

PetscErrorCode levels_plan(Ladder *ladder, const char *list)
{
  Study *study = &ladder->study;
  Plan plan = {.ladder = ladder, .end = NAN};
  Strings words = {0};
  Sim *base = NULL;
  PetscFunctionBeginUser;
  swept_split(list, &words);
  PetscErrorCode code = read_sizes(&plan, &words);
  for (int n = 0; n < study->request.override_count && !code; n++)
    code = deck_override(study->base, study->request.overrides[n]);
  if (!code) code = sim_read_quietly(study->world.comm, study->base, &base);
  plan.base = base;
  if (!code) code = add_levels(&plan);
  if (base) PetscCall(sim_destroy(base));
  strings_clear(&words);
  free(plan.sizes.items);
  PetscFunctionReturn(code);
}
