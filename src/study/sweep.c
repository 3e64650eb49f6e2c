/* Members are numbered like the digits of a number: the case changes slowest, and the last key fastest. */
#include "study/sweep.h"

#include <string.h>

#include "study/queue.h"
#include "study/swept.h"

enum { MOST_MEMBERS = 10000 };

/* One KEY=VALUES of the command line. */
typedef struct {
  char *key;
  Strings values;
  size_t stride; /* members from one value to the next */
} Axis;

typedef struct {
  Study study;
  LIST(Axis) axes;
  Deck *cases;         /* NULL without them */
  size_t combinations; /* for each case */
  Strings varied;      /* the swept keys, and those of the cases */
  Strings effective;   /* those that have an effect in some member; on rank 0 */
  Strings results;     /* the probes and errors, which the terminal shows */
  Strings ratios;      /* the members' FLIP ratios, each once */
  bool adaptive_flip;
} Sweep;

static const char *value_of(const Axis *axis, size_t member)
{
  return axis->values.items[member / axis->stride % axis->values.count];
}

/* NULL without cases. */
static const DeckNode *case_of(const Sweep *sweep, size_t member)
{
  return sweep->cases ? deck_item(deck_root(sweep->cases), (int)(member / sweep->combinations)) : NULL;
}

static void add_once(Strings *strings, const char *string)
{
  if (strings_find(strings, string) < 0) LIST_PUSH(*strings, text_format("%s", string));
}

static PetscErrorCode read_axes(Sweep *sweep)
{
  const StudyRequest *request = &sweep->study.request;
  for (int n = 0; n < request->override_count; n++) {
    const char *word = request->overrides[n], *equals = strchr(word, '=');
    InputCheck(equals, "command line: \"%s\" is not an override; write KEY=V1,V2 without spaces, or quote it", word);
    Axis axis = {.key = text_format("%.*s", (int)(equals - word), word)};
    swept_split(equals + 1, &axis.values);
    LIST_PUSH(sweep->axes, axis);
    if (axis.values.count > 1) add_once(&sweep->study.keys, axis.key);
    if (axis.values.count > 1) add_once(&sweep->varied, axis.key);
  }
  sweep->combinations = 1;
  for (size_t n = sweep->axes.count; n-- > 0 && sweep->combinations <= MOST_MEMBERS;) {
    sweep->axes.items[n].stride = sweep->combinations;
    sweep->combinations *= sweep->axes.items[n].values.count;
  }
  return 0;
}

static bool is_removal(const DeckNode *entry)
{
  const char *text = deck_text(entry, "");
  return text && words_find("~ null Null NULL", text) >= 0;
}

static PetscErrorCode read_case(Sweep *sweep, const DeckNode *entries)
{
  DeckCheck(*deck_name(entries), entries, "a case has no name; give one");
  DeckCheck(deck_is_map(entries), entries,
            "a case is a map of dotted keys; write {gas.method: flip}, or {} for the deck as it is");
  for (int i = 0; i < deck_count(entries); i++) {
    const DeckNode *entry = deck_item(entries, i);
    for (size_t n = 0; n < sweep->axes.count; n++)
      DeckCheck(!swept_covers(sweep->axes.items[n].key, deck_name(entry)), entry,
                "the command line's %s would replace this; leave one of them out", sweep->axes.items[n].key);
    if (!is_removal(entry)) add_once(&sweep->varied, deck_name(entry));
  }
  return 0;
}

static PetscErrorCode read_cases(Sweep *sweep, const char *path)
{
  PetscFunctionBeginUser;
  const PetscErrorCode code = deck_load(sweep->study.world.comm, path, &sweep->cases);
  const DeckNode *root = sweep->cases ? deck_root(sweep->cases) : NULL;
  /* The reader's own words for these two are about decks. */
  const bool misshapen =
      code ? strstr(error_message(), "is not a deck") || strstr(error_message(), "deck is empty") : !deck_count(root);
  DeckCheck(!misshapen, root, "there are no cases here; write lines like pic: {gas.flip.ratio: 0}");
  if (code) PetscFunctionReturn(root ? code : error_rephrase(code, "command line: --cases: "));
  for (int n = 0; n < deck_count(root); n++) PetscCall(read_case(sweep, deck_item(root, n)));
  PetscFunctionReturn(0);
}

static char *label_of(const Sweep *sweep, size_t member)
{
  Text label = {0};
  if (sweep->cases) text_add(&label, "%s", deck_name(case_of(sweep, member)));
  for (size_t n = 0; n < sweep->axes.count; n++) {
    const Axis *axis = &sweep->axes.items[n];
    if (axis->values.count > 1)
      text_add(&label, "%s%s=%s", label.length ? ", " : "", axis->key, value_of(axis, member));
  }
  return label.chars;
}

static PetscErrorCode apply_overrides(const Sweep *sweep, size_t member, Deck *deck)
{
  const DeckNode *entries = case_of(sweep, member);
  PetscErrorCode code = 0;
  for (int i = 0; i < deck_count(entries) && !code; i++) code = deck_override_with(deck, deck_item(entries, i));
  for (size_t n = 0; n < sweep->axes.count && !code; n++) {
    char *assignment = text_format("%s=%s", sweep->axes.items[n].key, value_of(&sweep->axes.items[n], member));
    code = deck_override(deck, assignment);
    free(assignment);
  }
  return code;
}

static PetscErrorCode inspect(void *self, Member *member, Sim *sim)
{
  Sweep *sweep = self;
  const DeckNode *root = deck_root(sim->deck), *probes = deck_find(root, "probes");
  for (int i = 0; i < deck_count(probes); i++) {
    const char *name = deck_name(deck_item(probes, i));
    DeckCheck(words_find(sweep->cases ? "run status seconds case" : "run status seconds", name) < 0 &&
                  strings_find(&sweep->study.keys, name) < 0,
              deck_item(probes, i), "sweep.csv has its own column of this name; rename the probe");
    add_once(&sweep->results, name);
  }
  for (size_t n = 0; n < sweep->varied.count; n++)
    if (swept_has_effect(member, root, sweep->varied.items[n])) add_once(&sweep->effective, sweep->varied.items[n]);
  const DeckNode *given = deck_find(fluid_section(root), "flip.ratio");
  if (given) {
    const bool constant = !expression_input_count(deck_expression(given, ""));
    char *ratio = constant ? text_format("%.17g", deck_number(given, "")) : text_format("%s", deck_text(given, ""));
    add_once(&sweep->ratios, ratio);
    free(ratio);
    sweep->adaptive_flip = sweep->adaptive_flip || sim->clock.fixed_dt == 0;
  }
  return 0;
}

static PetscErrorCode plan(Sweep *sweep)
{
  const size_t count = sweep->combinations * (sweep->cases ? (size_t)deck_count(deck_root(sweep->cases)) : 1);
  PetscFunctionBeginUser;
  InputCheck(
      sweep->cases || count > 1,
      "command line: there is nothing to sweep; give a key several values, as in seed=1,2,3, or give --cases FILE");
  InputCheck(count <= MOST_MEMBERS, "command line: this makes over %d members; sweep fewer values at a time",
             MOST_MEMBERS);
  for (size_t n = 0; n < count; n++) {
    Member *member = study_add_member(&sweep->study, label_of(sweep, n));
    PetscCall(apply_overrides(sweep, n, member->deck));
  }
  for (size_t n = 0; n < count; n++)
    PetscCall(member_check(&sweep->study, &sweep->study.members.items[n], (Visitor){inspect, sweep}));
  PetscFunctionReturn(0);
}

static PetscErrorCode refuse_idle_key(const Sweep *sweep, const char *key)
{
  const char *why = NULL;
  for (size_t n = 0; n < sweep->study.members.count && !why; n++)
    why = swept_why_not(&sweep->study.members.items[n], key);
  if (!why) why = strncmp(key, "constants.", strlen("constants.")) ? "an override removes it" : "nothing uses it";
  for (size_t n = 0; sweep->cases && n < sweep->study.members.count; n++) {
    const DeckNode *entries = case_of(sweep, n);
    for (int i = 0; i < deck_count(entries); i++)
      DeckCheck(strcmp(deck_name(deck_item(entries, i)), key), deck_item(entries, i),
                "has no effect in any member (%s); leave it out, or change the deck so that it has", why);
  }
  SETERRQ(PETSC_COMM_SELF, ERROR_INPUT,
          "command line: %s: has no effect in any member (%s); sweep another key, or change the deck so that it has",
          key, why);
}

static bool changes_a_deck(const Sweep *sweep, const Axis *axis)
{
  const Member *members = sweep->study.members.items;
  for (size_t n = 0; n < sweep->study.members.count; n++)
    if (n / axis->stride % axis->values.count &&
        strcmp(members[n].fingerprint, members[n - axis->stride].fingerprint) != 0)
      return true;
  return false;
}

static PetscErrorCode refuse_idle_keys(const Sweep *sweep)
{
  for (size_t n = 0; n < sweep->varied.count; n++)
    if (strings_find(&sweep->effective, sweep->varied.items[n]) < 0)
      return refuse_idle_key(sweep, sweep->varied.items[n]);
  for (size_t n = 0; n < sweep->axes.count; n++) {
    const Axis *axis = &sweep->axes.items[n];
    InputCheck(axis->values.count == 1 || changes_a_deck(sweep, axis),
               "command line: %s: has no effect, since all its values give the same deck; give different ones, after "
               "any override of a section that holds it",
               axis->key);
  }
  return 0;
}

/* Returns how many columns it has made. */
static int tabulate_settings(const Sweep *sweep, Table *table)
{
  for (size_t n = 0; n < sweep->study.members.count; n++) {
    const Member *member = &sweep->study.members.items[n];
    table_put(table, (int)n, "run", text_format("%s", member->run));
    table_put(table, (int)n, "status", text_format("%s", member_status_name(member)));
    if (sweep->cases) table_put(table, (int)n, "case", text_format("%s", deck_name(case_of(sweep, n))));
    for (size_t i = 0; i < sweep->axes.count; i++) {
      const Axis *axis = &sweep->axes.items[i];
      if (axis->values.count > 1) table_put(table, (int)n, axis->key, text_format("%s", value_of(axis, n)));
    }
  }
  return (int)table->names.count;
}

static PetscErrorCode write_table(const Sweep *sweep)
{
  Table table = {0};
  tabulate_settings(sweep, &table);
  for (size_t n = 0; n < sweep->study.members.count; n++)
    member_tabulate(&sweep->study.members.items[n], &table, (int)n);
  const PetscErrorCode code = study_write(&sweep->study, &table, "sweep.csv");
  table_clear(&table);
  return code;
}

/* A failure here must not stop members that are running. The last write reports it, if it lasts. */
static void update_table(void *sweep)
{
  (void)write_table(sweep);
}

static bool is_headline(const Sweep *sweep, const char *column)
{
  return strings_find(&sweep->results, column) >= 0 || !strncmp(column, "error_", strlen("error_")) ||
         (!sweep->results.count && words_find("kinetic_energy rigid_energy", column) >= 0);
}

static void print_table(const Sweep *sweep)
{
  Table table = {0};
  const int settings = tabulate_settings(sweep, &table);
  for (size_t n = 0; n < sweep->study.members.count; n++) {
    const Member *member = &sweep->study.members.items[n];
    table_put_rounded(&table, (int)n, "seconds", "%.3g", member->seconds);
    for (size_t i = 0; i < member->last.count && member->status == MEMBER_FINISHED; i++) {
      const Column *column = &member->last.items[i];
      if (is_headline(sweep, column->name)) table_put_rounded(&table, (int)n, column->name, "%.6g", column->value);
    }
  }
  table_print(&table, settings);
  printf("\nThe whole table is %s/sweep.csv.\n", sweep->study.request.folder);
  fflush(stdout);
  table_clear(&table);
}

static PetscErrorCode run(Sweep *sweep, const char *cases, int groups)
{
  Study *study = &sweep->study;
  const MPI_Comm comm = study->world.comm;
  const bool leads = study->world.rank == 0;
  PetscFunctionBeginUser;
  InputCheck(groups <= study->world.ranks,
             "command line: --groups %d needs a rank for each group, and there %s %d; "
             "start it with mpirun -n %d or more, or ask for fewer groups",
             groups, study->world.ranks > 1 ? "are" : "is", study->world.ranks, groups);
  PetscCall(read_axes(sweep));
  if (cases) PetscCall(read_cases(sweep, cases));
  PetscCall(plan(sweep));
  PetscCall(error_agree(comm, leads ? refuse_idle_keys(sweep) : 0));
  study_relay_early_warnings(study);
  if (sweep->ratios.count > 1 && sweep->adaptive_flip)
    study_warn(study, "flip.ratio is swept without a fixed dt, but its damping depends on the step; give time.dt, "
                      "or sweep flip.relaxation_time");
  PetscCall(study_open_folder(study));
  PetscCall(error_agree(comm, leads ? write_table(sweep) : 0));
  PetscCall(queue_run(study, groups, (Listener){update_table, sweep}));
  study->over = true;
  PetscCall(error_agree(comm, leads ? write_table(sweep) : 0));
  if (leads) print_table(sweep);
  PetscFunctionReturn(study_conclude(study));
}

PetscErrorCode sweep_run(MPI_Comm comm, const StudyRequest *request, const char *cases, int groups)
{
  Sweep sweep = {0};
  PetscFunctionBeginUser;
  PetscErrorCode code = study_init(&sweep.study, comm, "sweep", request);
  if (!code) code = run(&sweep, cases, groups);
  PetscCall(study_clear(&sweep.study));
  for (size_t n = 0; n < sweep.axes.count; n++) {
    free(sweep.axes.items[n].key);
    strings_clear(&sweep.axes.items[n].values);
  }
  free(sweep.axes.items);
  deck_free(sweep.cases);
  strings_clear(&sweep.varied);
  strings_clear(&sweep.effective);
  strings_clear(&sweep.results);
  strings_clear(&sweep.ratios);
  PetscFunctionReturn(code);
}
