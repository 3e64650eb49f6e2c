/* The simulation's side of Catalyst. Each call sends pumice_insitu/driver.py one JSON object. While it runs, the driver
 * asks for the channels that the script uses, and we lend it their memory until the call returns. */
#include "insitu/insitu.h"

#include <inttypes.h>
#include <string.h>

#include "config.h"
#include "insitu/channel.h"
#include "insitu/python.h"
#include "io/folder.h"
#include "io/rows.h"

static const char *const channel_names[] = {"grid",   "particles",        "bodies",  "bonds",     "joints",
                                            "debris", "liquid_particles", "surface", "whitewater"};
enum { CHANNELS = LENGTH(channel_names) };

struct Insitu {
  World *world;
  const DeckNode *section;
  char *folder;
  InsituPast *past;
  View views[CHANNELS]; /* zeroed unless lent */
  Text description;     /* of the channel that was lent last */
};

const Key insitu_keys[] = {{"every", KEY_NUMBER, .required = true, .range = "(0, inf)", .unit = "s",
                            .help = "time between calls of the script, from time 0"},
                           {"script", KEY_PATH, .help = "a ParaView Catalyst script; without it, the built-in picture"},
                           {"parameters", KEY_NAMED, .help = "values that the script or the built-in picture reads",
                            .each = &(const Key){.type = KEY_VALUE, .help = "a number or text"}},
                           {0}};

bool insitu_is_built(void)
{
  return HAVE_PARAVIEW;
}

PetscErrorCode insitu_create(World *world, const DeckNode *section, const char *folder, InsituPast *past,
                             Insitu **insitu)
{
  *insitu = NEW(Insitu, 1);
  **insitu = (Insitu){
      .world = world, .section = section, .folder = text_format("%s/insitu", folder ? folder : "."), .past = past};
  DeckCheck(insitu_is_built(), section,
            "this pumice was built without ParaView; run with insitu=null, or install ParaView's Python modules and "
            "mpi4py and build it again");
  return 0;
}

PetscErrorCode insitu_destroy(Insitu *insitu)
{
  if (!insitu) return 0;
  free(insitu->description.chars);
  free(insitu->folder);
  free(insitu);
  return 0;
}

/* Collective; called from Python, once a call for each channel. Returns the channel's description, or its error. */
static const char *lend_channel(Insitu *insitu, int channel)
{
  View *view = &insitu->views[channel];
  for (int i = 0; i < CHANNELS; i++) channel_unpack(&insitu->views[i]); /* a publisher may read the grid */
  const PetscErrorCode code = view_open(&insitu->world->publishers, channel_names[channel], VIEW_FOR_OUTPUT, view);
  if (code) view_close(view);
  for (int i = 0; i < CHANNELS; i++) channel_pack(&insitu->views[i]);

  insitu->description.length = 0;
  if (code)
    text_add_quoted(&insitu->description, error_message());
  else
    channel_describe(view, &insitu->description);
  return insitu->description.chars;
}

/* Collective. Completes the object that `members` begins, sends it, and takes back what was lent. The reply has a
 * warning on each line, or the script's memory after an equals sign. */
static PetscErrorCode call_driver(Insitu *insitu, const char *function, Text *members, PetscErrorCode failure)
{
  PetscFunctionBeginUser;
  char *reply = NULL, *rest = NULL;
  text_add(members, "\"handle\": %" PRIuPTR "}", (uintptr_t)insitu);
  const PetscErrorCode code = python_call(function, members->chars, failure, &reply);
  free(members->chars);
  for (int i = 0; i < CHANNELS; i++) {
    channel_unpack(&insitu->views[i]);
    view_close(&insitu->views[i]);
  }
  for (char *line = code ? NULL : strtok_r(reply, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (*line == '=') insitu->past->memory.length = 0;
    *line == '=' ? text_add(&insitu->past->memory, "%s", line + 1) : world_warn(insitu->world, "insitu: %s", line);
  }
  free(reply);
  PetscCall(error_agree(insitu->world->comm, code));
  PetscFunctionReturn(0);
}

static void describe_parameters(const DeckNode *parameters, Text *json)
{
  text_add(json, "\"parameters\": {");
  for (int i = 0; i < deck_count(parameters); i++) {
    const DeckNode *parameter = deck_item(parameters, i);
    text_add(json, "%s", i ? ", " : "");
    text_add_quoted(json, deck_name(parameter));
    text_add(json, ": ");
    if (deck_expression(parameter, ""))
      text_add_number(json, deck_number(parameter, ""));
    else
      text_add_quoted(json, deck_text(parameter, ""));
  }
  text_add(json, "}, ");
}

static void describe_domain(const DeckNode *domain, Text *json)
{
  text_add(json, "\"domain\": [");
  for (int end = 0; end < 2 && domain; end++) {
    const Vec3 corner = deck_vector(domain, end ? "upper" : "lower");
    text_add(json, "%s[%.17g, %.17g, %.17g]", end ? ", " : "", corner.x, corner.y, corner.z);
  }
  text_add(json, "], ");
}

static void describe_run(const Insitu *insitu, Text *json)
{
  const DeckNode *script = deck_find(insitu->section, "script");
  text_add(json, "{\"script\": ");
  text_add_quoted(json, script ? deck_text(script, "") : "");
  text_add(json, ", \"folder\": ");
  text_add_quoted(json, insitu->folder);
  text_add(json, ", \"communicator\": %d, \"lend\": %" PRIuPTR ", \"channels\": {",
           (int)MPI_Comm_c2f(insitu->world->comm), (uintptr_t)lend_channel);
  for (int i = 0, listed = 0; i < CHANNELS; i++)
    if (view_exists(&insitu->world->publishers, channel_names[i]))
      text_add(json, "%s\"%s\": %d", listed++ ? ", " : "", channel_names[i], i);
  text_add(json, "}, \"memory\": %s, ", insitu->past->memory.length ? insitu->past->memory.chars : "{}");
  describe_domain(deck_find(deck_parent(insitu->section), "domain"), json);
  describe_parameters(deck_find(insitu->section, "parameters"), json);
}

/* Raises the latest error again, with the deck's file, line and key. */
static PetscErrorCode refuse_section(const Insitu *insitu)
{
  char *reason = text_format("%s", error_message());
  (void)deck_refuse(insitu->section, "%s", reason);
  free(reason);
  return ERROR_INPUT;
}

PetscErrorCode insitu_check(Insitu *insitu)
{
  Text run = {0};
  if (error_agree(insitu->world->comm, python_load())) return refuse_section(insitu);
  describe_run(insitu, &run);
  return call_driver(insitu, "check", &run, ERROR_INPUT) ? refuse_section(insitu) : 0;
}

PetscErrorCode insitu_start(Insitu *insitu)
{
  MPI_Comm comm = insitu->world->comm;
  if (error_agree(comm, python_load())) return refuse_section(insitu);
  /* Starting is collective, so first make sure that every rank has what it takes. */
  Text plan = {0}, run = {0};
  describe_run(insitu, &plan);
  if (call_driver(insitu, "prepare", &plan, ERROR_INPUT)) return refuse_section(insitu);
  describe_run(insitu, &run);
  if (call_driver(insitu, "start", &run, ERROR_INPUT)) return refuse_section(insitu);
  return 0;
}

PetscErrorCode insitu_run(void *self, const Step *step)
{
  Insitu *insitu = self;
  Text members = {0};
  PetscFunctionBeginUser;
  text_add(&members, "{\"call\": %" PRId64 ", \"step\": %" PRId64 ", \"time\": %.17g, ", insitu->past->calls,
           step->number, step->end);
  PetscCall(call_driver(insitu, "run", &members, ERROR_RUN));
  insitu->past->calls++;
  insitu->past->step = step->number;
  PetscFunctionReturn(0);
}

void insitu_warn_of_leftovers(const Insitu *insitu)
{
  if (insitu->world->rank == 0 && folder_holds(insitu->folder, "."))
    world_warn(
        insitu->world,
        "%s still holds files; if an earlier run's script wrote them, remove them, or they will mix with this run's",
        insitu->folder);
}

PetscErrorCode insitu_rewind(const char *folder, const InsituPast *past)
{
  char *values = text_format("%s/insitu/values.csv", folder);
  double last;
  const PetscErrorCode code = rows_cut_after(values, (double)past->step, &last);
  free(values);
  return code ? code : folder_remove_from(folder, "insitu", "picture_#.png", past->calls);
}

PetscErrorCode insitu_finish(Insitu *insitu)
{
  Text members = {0};
  text_add(&members, "{");
  return call_driver(insitu, "finish", &members, ERROR_RUN);
}
