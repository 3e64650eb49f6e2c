/* The commands that are written in Python: finds the package and a Python that can run it, and hands over. No shell is
 * involved. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "core/text.h"

extern char **environ;

typedef enum {
  NEEDS_NUMPY,
  NEEDS_H5PY,
  NEEDS_YAML,
  NEEDS_MATPLOTLIB,
  NEEDS_OPENVDB,
  NEEDS_PARAVIEW,
  NEEDS_VERSION
} Need;

/* A set of needs has a bit for each. The trial's exit status is TRIAL_RAN, plus the set that is not met. */
enum { TRIAL_RAN = 64, READERS = 1 << NEEDS_NUMPY | 1 << NEEDS_H5PY | 1 << NEEDS_YAML };

static const struct {
  const char *name, *modules, *debian, *conda;
} needs[] = {
    [NEEDS_NUMPY] = {"NumPy", "numpy", "python3-numpy", "numpy"},
    [NEEDS_H5PY] = {"h5py", "h5py", "python3-h5py", "h5py"},
    [NEEDS_YAML] = {"PyYAML", "yaml", "python3-yaml", "pyyaml"},
    [NEEDS_MATPLOTLIB] = {"Matplotlib", "matplotlib", "python3-matplotlib", "matplotlib-base"},
    [NEEDS_OPENVDB] = {"OpenVDB", "openvdb,pyopenvdb", "python3-openvdb", "openvdb"},
    [NEEDS_PARAVIEW] = {"ParaView", "paraview", "python3-paraview xvfb libgl1-mesa-dri", "paraview"},
    [NEEDS_VERSION] = {"version 3.9", NULL, NULL, NULL},
};

/* Both scripts drop the current folder from the path, where a user's file could hide a module. The trial's argument has
 * a word for each need: the modules of which one must load, or nothing. */
static char trial_script[] = "import sys\n"
                             "sys.path[:] = filter(None, sys.path)\n"
                             "def loads(name):\n"
                             "    try: return __import__(name)\n"
                             "    except Exception: return None\n"
                             "words = sys.argv[1].split(' ')[:-1]\n"
                             "unmet = [bool(word) and not any(map(loads, word.split(','))) for word in words]\n"
                             "unmet.append(sys.version_info < (3, 9))\n"
                             "sys.exit(64 + sum(is_unmet << bit for bit, is_unmet in enumerate(unmet)))\n";

static char command_script[] = "import sys\n"
                               "sys.path[:] = [sys.argv.pop(1), sys.argv.pop(1), *filter(None, sys.path)]\n"
                               "from pumice.__main__ import main\n"
                               "sys.exit(main())\n";

/* Where a Python package lies, from the source tree's root, from an installed program's folder, and as configured. */
typedef struct {
  const char *file, *in_source, *beside, *installed;
} Package;

static const Package postproc = {"pumice/__main__.py", "postproc", "../share/pumice/postproc",
                                 PUMICE_DATADIR "/postproc"};
static const Package picture = {"pumice_insitu/scene.py", "src/insitu", "../lib/pumice/insitu",
                                PUMICE_LIBDIR "/insitu"};

static bool has_file(const char *folder, const char *name)
{
  char *path = text_format("%s/%s", folder, name);
  const bool exists = !access(path, R_OK);
  free(path);
  return exists;
}

/* The folder that holds it, if any does. A program in its build tree uses its source, never an installed copy. */
static char *find_package(const Package *package)
{
  char here[PETSC_MAX_PATH_LEN] = "";
  char *slash = readlink("/proc/self/exe", here, sizeof here - 1) > 0 ? strrchr(here, '/') : NULL;
  if (slash) *slash = '\0';
  char *beside = has_file(here, "config.status")
                     ? text_format("%s/%s/%s", *PUMICE_SRCDIR == '/' ? "" : here, PUMICE_SRCDIR, package->in_source)
                     : text_format("%s/%s", here, package->beside);
  if (has_file(beside, package->file)) return beside;
  free(beside);
  return text_format("%s", package->installed);
}

/* The needs that this Python does not meet, or -1 if it does not run. */
static int try_python(char *python, int wanted)
{
  Text modules = {0};
  for (int need = 0; need < NEEDS_VERSION; need++)
    text_add(&modules, "%s ", wanted >> need & 1 ? needs[need].modules : "");
  posix_spawn_file_actions_t silence;
  posix_spawn_file_actions_init(&silence);
  posix_spawn_file_actions_addopen(&silence, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&silence, STDOUT_FILENO, STDERR_FILENO);
  pid_t child;
  int status;
  const bool ran = !posix_spawnp(&child, python, &silence, NULL,
                                 (char *[]){python, "-c", trial_script, modules.chars, NULL}, environ) &&
                   waitpid(child, &status, 0) == child && WIFEXITED(status);
  posix_spawn_file_actions_destroy(&silence);
  free(modules.chars);
  const int lacking = ran ? WEXITSTATUS(status) - TRIAL_RAN : -1;
  return lacking >= 0 && lacking < 1 << LENGTH(needs) ? lacking : -1;
}

/* The first that will do, or NULL. `faults` gets a line for each that will not. */
static char *find_python(int wanted, Text *faults)
{
  char *chosen = getenv("PUMICE_PYTHON");
  char *const own[] = {chosen, NULL}, *const usual[] = {"python3", "/usr/bin/python3", NULL};
  for (char *const *python = chosen && *chosen ? own : usual; *python; python++) {
    const int lacking = try_python(*python, wanted);
    if (!lacking) return *python;
    text_add(faults, "\n  %s %s", *python, lacking < 0 ? "does not run" : "lacks");
    for (int bit = 0; lacking > 0 && bit < LENGTH(needs); bit++)
      if (lacking >> bit & 1) text_add(faults, " %s%s", needs[bit].name, lacking >> (bit + 1) ? "," : "");
  }
  return NULL;
}

static char *complain_of_python(const char *command, int wanted, const char *faults)
{
  Text names = {0}, debian = {0}, conda = {0};
  for (int need = 0; need < NEEDS_VERSION; need++) {
    if (!(wanted >> need & 1)) continue;
    text_add(&names, "%s%s", names.length ? " " : "", needs[need].name);
    text_add(&debian, " %s", needs[need].debian);
    text_add(&conda, " %s", needs[need].conda);
  }
  char *all = words_as_prose(names.chars, "and");
  char *complaint = text_format("%s needs Python 3.9 or later with %s, but%s\n"
                                "Install them with one of these, or set PUMICE_PYTHON to a Python that has them:\n"
                                "  apt-get install%s\n"
                                "  conda install -c conda-forge%s",
                                command, all, faults, debian.chars, conda.chars);
  free(all);
  free(names.chars);
  free(debian.chars);
  free(conda.chars);
  return complaint;
}

/* Returns only if it fails. */
static char *become_python(const char *python, const char *command, const Arguments *arguments)
{
  LIST(char *) words = {0};
  const char *const start[] = {python, "-B", "-c", command_script};
  for (int n = 0; n < LENGTH(start); n++) LIST_PUSH(words, text_format("%s", start[n]));
  LIST_PUSH(words, find_package(&postproc));
  LIST_PUSH(words, find_package(&picture));
  LIST_PUSH(words, text_format("%s", command));
  for (int option = 0; option < OPTION_COUNT; option++)
    if (arguments->option[option]) LIST_PUSH(words, arguments_option_text(arguments, (Option)option));
  LIST_PUSH(words, text_format("--"));
  for (size_t n = 0; n < arguments->words.count; n++) LIST_PUSH(words, text_format("%s", arguments->words.items[n]));
  LIST_PUSH(words, NULL);
  execvp(python, words.items);
  char *complaint = text_format("cannot start %s: %s", python, strerror(errno));
  for (size_t n = 0; n < words.count; n++) free(words.items[n]);
  free(words.items);
  return complaint;
}

/* Likewise. */
static char *hand_over(const char *command, int wanted, const Arguments *arguments)
{
  char *folder = find_package(&postproc);
  const bool is_there = has_file(folder, postproc.file);
  free(folder);
  if (!is_there)
    return text_format("%s cannot find its Python package in " PUMICE_DATADIR
                       "; run pumice where it was built, or use `make install`",
                       command);
  Text faults = {0};
  const char *python = find_python(wanted, &faults);
  char *complaint =
      python ? become_python(python, command, arguments) : complain_of_python(command, wanted, faults.chars);
  free(faults.chars);
  return complaint;
}

static bool names_one_folder(const Arguments *arguments)
{
  return arguments->words.count == 1 && arguments->petsc.count <= 2;
}

char *command_report(const Arguments *arguments)
{
  if (!names_one_folder(arguments))
    return text_format("report takes one folder, of a run or a study; write pumice report DIR");
  return hand_over("report", READERS | 1 << NEEDS_MATPLOTLIB, arguments);
}

char *command_render(const Arguments *arguments)
{
  if (!arguments->words.count || arguments->petsc.count > 2)
    return text_format("render takes one folder, of a run or a study; write pumice render DIR [NAME=VALUE ...]");
  return hand_over("render", READERS | 1 << NEEDS_MATPLOTLIB | 1 << NEEDS_PARAVIEW, arguments);
}

char *command_export(const Arguments *arguments)
{
  const char *format = arguments->option[OPTION_FORMAT];
  if (!names_one_folder(arguments))
    return text_format("export takes one folder, of a run; write pumice export DIR --format vdb, usd or obj");
  return hand_over("export", READERS | (format && !strcmp(format, "vdb")) << NEEDS_OPENVDB, arguments);
}
