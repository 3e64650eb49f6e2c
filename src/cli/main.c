#include <string.h>

#include "cli/command.h"
#include "config.h"
#include "core/text.h"
#include "sim/signals.h"

enum { EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

static const char help[] =
    "pumice: smoke, fire, liquids and rigid bodies, in parallel. Start it with mpirun -n RANKS.\n"
    "\n"
    "usage:\n"
    "  pumice run DECK [KEY=VALUE ...] [--out DIR] [--restart | --force] [PETSc options]\n"
    "      Runs the deck into DIR, by default out/NAME. --force replaces earlier results there, and\n"
    "      --restart continues from their last checkpoint, on any number of ranks.\n"
    "  pumice check DECK [KEY=VALUE ...] [--restart [--out DIR]] [--ranks N]\n"
    "      Validates the deck. Prints it resolved, with its layout, memory and disk use on N ranks.\n"
    "      With --restart, also says whether it can continue the run in DIR.\n"
    "  pumice converge DECK [KEY=VALUE ...] --cells 16,32,64 | --dt 0.1,0.05,0.025 [--out DIR] [--restart | --force]\n"
    "      Refines the cells along x, or the step. Gives errors, observed orders and extrapolated values.\n"
    "  pumice sweep DECK KEY=V1,V2 ... [--cases FILE] [--groups G] [--out DIR] [--restart | --force]\n"
    "      Runs every combination of the values and of the file's named cases, G at a time.\n"
    "      For both, --restart runs only what is unfinished.\n"
    "  pumice post RECIPE [KEY=VALUE ...] [--out DIR] [--restart | --force]\n"
    "      Breaks, bends, tears or reverses a cache of rigid pieces: a run, or OBJ, PLY or STL files.\n"
    "      `pumice keys post` lists a recipe's keys.\n"
    "  pumice volumize DIR [KEY=VALUE ...] [--frames FIRST:LAST:STEP] [--force]\n"
    "      Makes sparse volumes, finer than the grid, from a run's FLIP particles, into DIR/volumes/.\n"
    "      `pumice keys volumize` lists its keys. render and export take the result with --views volume.\n"
    "  pumice surface DIR [KEY=VALUE ...] [--frames FIRST:LAST:STEP] [--force]\n"
    "      Makes meshes from a run's liquid particles, into DIR/surfaces/. Its keys are those of liquid.surface.\n"
    "  pumice report DIR\n"
    "      Writes DIR/report.html for a run or a study, and its plots as SVG and PDF into DIR/plots/.\n"
    "  pumice render DIR [NAME=VALUE ...] [--frames FIRST:LAST:STEP] [--views V1,V2]\n"
    "      Draws a run's frames and a film, or a study's contact sheet, into DIR/render/. Needs no display.\n"
    "      The names are field, low, high, opacity, tint, hot, chips, azimuth, elevation, zoom, aim, width, height,\n"
    "      sharp and fps.\n"
    "  pumice export DIR --format vdb|usd|obj [--frames FIRST:LAST:STEP] [--views V1,V2] [--fields F1,F2] [--threshold "
    "T]\n"
    "      Writes a run's frames into DIR/export/: OpenVDB volumes, an animated USD scene, or OBJ files.\n"
    "  pumice keys [PREFIX] [--markdown | --schema]\n"
    "      Lists the keys with their defaults, units and meanings. --schema prints a JSON Schema for editors.\n"
    "  pumice --help | --version\n"
    "\n"
    "KEY is a dotted path and VALUE is YAML: gas.method=flip 'domain.cells=[64,64,64]' output=null\n"
    "Exit status: 0 finished or stopped on request, 1 the run failed, 2 bad input.\n";

typedef struct {
  const char *name, *options;
  PetscErrorCode (*on_deck)(const Arguments *arguments);
  char *(*alone)(const Arguments *arguments);
} Command;

static const Command commands[] = {
    {"run", "--out --restart --force", command_run, NULL},
    {"check", "--out --restart --ranks", command_check, NULL},
    {"converge", "--cells --dt --out --restart --force", command_converge, NULL},
    {"sweep", "--cases --groups --out --restart --force", command_sweep, NULL},
    {"post", "--out --restart --force", command_post, NULL},
    {"volumize", "--frames --force", command_volumize, NULL},
    {"surface", "--frames --force", command_surface, NULL},
    {"report", "", NULL, command_report},
    {"render", "--frames --views", NULL, command_render},
    {"export", "--format --frames --views --fields --threshold", NULL, command_export},
    {"keys", "--markdown --schema", NULL, command_keys},
};

/* Before MPI starts, only the launcher's variables tell the ranks apart. */
static bool speaks_for_all(void)
{
  static const char *const variables[] = {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK"};
  for (int n = 0; n < LENGTH(variables); n++) {
    const char *rank = getenv(variables[n]);
    if (rank) return !strcmp(rank, "0");
  }
  return true;
}

static int refuse(char *complaint)
{
  fprintf(stderr, "command line: %s\n", complaint);
  free(complaint);
  return EXIT_BAD_INPUT;
}

static char *complain_of_command(const char *word)
{
  Text names = {0};
  for (int n = 0; n < LENGTH(commands); n++) text_add(&names, "%s%s", n ? " " : "", commands[n].name);
  char *nearest = words_nearest(names.chars, word);
  char *complaint = nearest ? text_format("there is no command %s; did you mean %s?", word, nearest)
                            : text_format("there is no command %s; `pumice --help` lists them", word);
  free(nearest);
  free(names.chars);
  return complaint;
}

static int run_with_petsc(const Command *command, const Arguments *arguments)
{
  int argc = (int)arguments->petsc.count - 1, rank;
  char **argv = arguments->petsc.items;
  const bool stops_on_request = words_find("run converge sweep", command->name) >= 0;
  if (stops_on_request) signals_listen();
  if (PetscInitialize(&argc, &argv, NULL, NULL) || error_install_handler()) return EXIT_RUN_FAILED;
  stops_on_request ? signals_listen() : signals_leave_plain();
  const PetscErrorCode code = command->on_deck(arguments);
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  if (code && rank == 0) fprintf(stderr, "%s%s\n", code == ERROR_INPUT ? "" : "the run failed: ", error_message());
  if (PetscFinalize()) return EXIT_RUN_FAILED;
  return code == ERROR_INPUT ? EXIT_BAD_INPUT : code ? EXIT_RUN_FAILED : 0;
}

static int run_command(const Command *command, int argc, char **argv)
{
  Arguments arguments = {0};
  char *complaint = arguments_parse(argc, argv, command->options, &arguments);
  int status = 0;
  if (!complaint && command->on_deck && words_find(command->options, "--frames") >= 0 && !arguments.words.count)
    complaint = text_format("%s needs the folder of a run; write pumice %s DIR", command->name, command->name);
  if (!complaint && command->on_deck == command_post && !arguments.words.count)
    complaint = text_format("post needs a recipe; write pumice post RECIPE.yaml");
  if (!complaint && command->on_deck && !arguments.words.count)
    complaint = text_format("%s needs a deck; write pumice %s DECK.yaml", command->name, command->name);
  if (!complaint && command->on_deck)
    status = run_with_petsc(command, &arguments);
  else if (!complaint && speaks_for_all())
    complaint = command->alone(&arguments);
  /* The other ranks leave in peace, so that the launcher does not end rank 0 before it has spoken. */
  if (complaint && speaks_for_all())
    status = refuse(complaint);
  else
    free(complaint);
  arguments_clear(&arguments);
  return status;
}

int main(int argc, char **argv)
{
  bool wants_help = argc == 1 || !strcmp(argv[1], "help");
  for (int n = 1; n < argc; n++) wants_help = wants_help || words_find("--help -h", argv[n]) >= 0;
  for (int n = 0; n < LENGTH(commands) && !wants_help; n++)
    if (!strcmp(argv[1], commands[n].name)) return run_command(&commands[n], argc, argv);
  if (!speaks_for_all()) return 0;
  if (wants_help) {
    fputs(help, argc == 1 ? stderr : stdout);
    return argc == 1 ? EXIT_BAD_INPUT : 0;
  }
  if (strcmp(argv[1], "--version") != 0) return refuse(complain_of_command(argv[1]));
  puts(BY_PRECISION(PACKAGE_STRING, PACKAGE_STRING " (single precision)"));
  return 0;
}
