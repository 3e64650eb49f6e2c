/* Every time is the longest over the ranks, since the slowest rank sets the pace. */
#include "io/summary.h"

#include <hdf5.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "config.h"
#include "core/allowance.h"
#include "core/text.h"
#include "deck/deck.h"
#include "io/files.h"

#if defined(__GNUC__) && !defined(__clang__) && !defined(__INTEL_COMPILER)
#define COMPILER "GCC " __VERSION__
#else
#define COMPILER __VERSION__
#endif

typedef struct {
  double memory, bodies, traffic[TRAFFIC_KINDS];
} RankCosts;

/* What rank 0 has gathered. */
typedef struct {
  double total_seconds, stepping_seconds;
  LIST(Timer) stages;
  RankCosts *ranks;
} Costs;

/* In MiB. /proc comes first because getrusage also counts the process that started this one, up to the exec. */
static double peak_memory(void)
{
  const double bytes = allowance_in_use("VmHWM:");
  struct rusage usage;
  return bytes > 0 || getrusage(RUSAGE_SELF, &usage) ? bytes / (1 << 20) : (double)usage.ru_maxrss / 1024;
}

static PetscErrorCode gather_costs(const World *world, const Outcome *outcome, Costs *costs)
{
  PetscFunctionBeginUser;
  MPI_Comm comm = world->comm;
  RankCosts own = {.memory = peak_memory(), .bodies = (double)outcome->bodies};
  for (int kind = 0; kind < TRAFFIC_KINDS; kind++)
    own.traffic[kind] = outcome->traffic.count[kind] / greater(outcome->traffic.steps, 1);
  *costs = (Costs){.ranks = NEW(RankCosts, world->rank == 0 ? (size_t)world->ranks : 0)};
  PetscCallMPI(MPI_Gather(&own, sizeof own, MPI_BYTE, costs->ranks, sizeof own, MPI_BYTE, 0, comm));
  PetscCallMPI(MPI_Reduce(&outcome->total_seconds, &costs->total_seconds, 1, MPI_DOUBLE, MPI_MAX, 0, comm));
  PetscCallMPI(MPI_Reduce(&outcome->stepping_seconds, &costs->stepping_seconds, 1, MPI_DOUBLE, MPI_MAX, 0, comm));
  for (size_t i = 0; i < world->timers.rows.count; i++) {
    Timer stage = world->timers.rows.items[i];
    PetscCallMPI(MPI_Reduce(&world->timers.rows.items[i].seconds, &stage.seconds, 1, MPI_DOUBLE, MPI_MAX, 0, comm));
    LIST_PUSH(costs->stages, stage);
  }
  PetscFunctionReturn(0);
}

static void add_string(Text *json, const char *before, const char *string)
{
  text_add(json, "%s", before);
  text_add_json(json, string);
}

static void add_outcome(Text *json, const World *world, const Outcome *outcome)
{
  add_string(json, "  \"status\": ", outcome->status);
  add_string(json, ",\n  \"reason\": ", outcome->reason);
  if (outcome->message) add_string(json, ",\n  \"error\": ", outcome->message);
  text_add(json, ",\n  \"steps\": %" PRId64 ",\n  \"time\": ", outcome->steps);
  if (isfinite(outcome->time))
    text_add_number(json, outcome->time);
  else
    text_add(json, "null");
  text_add(json, ",\n  \"ranks\": %d,\n  \"warnings\": [", world->ranks);
  for (size_t i = 0; i < world->warnings.count; i++)
    add_string(json, i ? ",\n    " : "\n    ", world->warnings.items[i]);
  text_add(json, "%s],\n", world->warnings.count ? "\n  " : "");
}

/* A list by rank of the member at `offset` in RankCosts. */
static void add_by_rank(Text *json, const char *name, const Costs *costs, int ranks, size_t offset, int decimals)
{
  add_string(json, "", name);
  for (int rank = 0; rank < ranks; rank++)
    text_add(json, "%s%.*f", rank ? ", " : ": [", decimals, *(const double *)((char *)&costs->ranks[rank] + offset));
  text_add(json, "]");
}

static void add_costs(Text *json, const Costs *costs, int ranks)
{
  text_add(json, "  \"seconds\": {\n    \"total\": %.6g,\n    \"stepping\": %.6g,\n    \"stages\": {",
           costs->total_seconds, costs->stepping_seconds);
  for (size_t i = 0; i < costs->stages.count; i++) {
    add_string(json, i ? ",\n      " : "\n      ", costs->stages.items[i].name);
    text_add(json, ": %.6g", costs->stages.items[i].seconds);
  }
  text_add(json, "\n    }\n  },\n  \"traffic\": {");
  for (int kind = 0; kind < TRAFFIC_KINDS; kind++) {
    text_add(json, "%s\n    ", kind ? "," : "");
    add_by_rank(json, traffic_names[kind], costs, ranks, offsetof(RankCosts, traffic) + kind * sizeof(double), 1);
  }
  text_add(json, "\n  },\n  ");
  add_by_rank(json, "memory_mb", costs, ranks, offsetof(RankCosts, memory), 1);
  text_add(json, ",\n  ");
  add_by_rank(json, "bodies_per_rank", costs, ranks, offsetof(RankCosts, bodies), 0);
  double bodies = 0;
  for (int rank = 0; rank < ranks; rank++) bodies += costs->ranks[rank].bodies;
  text_add(json, ",\n  \"bodies\": %.0f,\n", bodies);
}

static void add_build(Text *json)
{
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length;
  MPI_Get_library_version(mpi, &length);
  mpi[strcspn(mpi, ",\n")] = '\0';
  add_string(json, "  \"version\": ", PACKAGE_VERSION);
  add_string(json, ",\n  \"build\": {\n    \"compiler\": ", COMPILER);
  add_string(json, ",\n    \"vector_instructions\": ", PUMICE_VECTOR_FLAGS);
  add_string(json, ",\n    \"precision\": ", BY_PRECISION("double", "single"));
  add_string(json, ",\n    \"mpi\": ", mpi);
  text_add(json, ",\n    \"petsc\": \"%d.%d.%d\",\n    \"hdf5\": \"%d.%d.%d\"\n  }\n", PETSC_VERSION_MAJOR,
           PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR, H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE);
}

static PetscErrorCode write_json(const World *world, const char *folder, const Outcome *outcome, const Costs *costs)
{
  PetscFunctionBeginUser;
  Text json = {0};
  text_add(&json, "{\n  \"format_version\": %d,\n", FORMAT_VERSION);
  add_outcome(&json, world, outcome);
  add_costs(&json, costs, world->ranks);
  add_build(&json);
  text_add(&json, "}\n");
  const PetscErrorCode code = files_write_whole(folder, "summary.json", json.chars);
  free(json.chars);
  PetscFunctionReturn(code);
}

/* The room is the summary's own draft, which is emptied just before it is written. */
void summary_reserve(const World *world, const char *folder)
{
  char *path = text_format("%s/summary.json", folder), *draft = files_draft_name(path);
  if (world->rank == 0) (void)files_reserve(draft, 0, 8192 + 64 * (int64_t)world->ranks);
  free(draft);
  free(path);
}

static int slowest_first(const void *a, const void *b)
{
  const double first = ((const Timer *)a)->seconds, second = ((const Timer *)b)->seconds;
  return (first < second) - (first > second);
}

static void print_row(const char *name, double seconds, double total_seconds, int64_t steps)
{
  printf("  %-20s %10.3f %6.1f%%", name, seconds, total_seconds > 0 ? 100 * seconds / total_seconds : 0);
  if (steps) printf(" %12.3f", 1000 * seconds / (double)steps);
  printf("\n");
}

static void print_table(Costs *costs, int64_t steps)
{
  const double total = costs->total_seconds;
  double rest = total;
  if (costs->stages.count) qsort(costs->stages.items, costs->stages.count, sizeof(Timer), slowest_first);
  printf("\n  %-20s %10s %7s %12s\n", "stage", "seconds", "share", "ms a step");
  for (size_t i = 0; i < costs->stages.count; i++) {
    print_row(costs->stages.items[i].name, costs->stages.items[i].seconds, total, steps);
    rest -= costs->stages.items[i].seconds;
  }
  if (rest > 0) print_row("the rest", rest, total, 0);
  print_row("total", total, total, steps);
  printf("\n");
  fflush(stdout);
}

PetscErrorCode summary_write(World *world, const char *folder, const Outcome *outcome)
{
  Costs costs;
  PetscFunctionBeginUser;
  PetscErrorCode code = gather_costs(world, outcome, &costs);
  if (!code && world->rank == 0) code = write_json(world, folder, outcome, &costs);
  if (!code && world->rank == 0 && !world->quiet && strcmp(outcome->status, "failed") != 0)
    print_table(&costs, outcome->steps);
  free(costs.stages.items);
  free(costs.ranks);
  PetscFunctionReturn(error_agree(world->comm, code));
}

/* JSON is YAML, so the deck's reader serves. */
bool summary_has_status(const char *folder, const char *wanted)
{
  char *path = text_format("%s/summary.json", folder);
  Deck *summary = NULL;
  const DeckNode *status = deck_load(PETSC_COMM_SELF, path, &summary) ? NULL : deck_find(deck_root(summary), "status");
  const bool has = status && deck_text(status, "") && !strcmp(deck_text(status, ""), wanted);
  deck_free(summary);
  free(path);
  return has;
}
