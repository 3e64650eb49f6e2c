/* A study's life, and its warnings. */
#include "study/study.h"

#include <string.h>

#include "io/folder.h"
#include "sim/signals.h"

PetscErrorCode study_init(Study *study, MPI_Comm comm, const char *kind, const StudyRequest *request)
{
  PetscFunctionBeginUser;
  *study = (Study){.request = *request, .kind = kind, .wall_limit = INFINITY};
  PetscCall(world_init(&study->world, comm));
  PetscFunctionReturn(deck_load(study->world.comm, request->deck, &study->base));
}

PetscErrorCode study_clear(Study *study)
{
  for (size_t n = 0; n < study->members.count; n++) {
    Member *member = &study->members.items[n];
    member_forget(member);
    strings_clear(&member->warnings);
    deck_free(member->deck);
    free(member->run);
    free(member->folder);
    free(member->label);
  }
  free(study->members.items);
  strings_clear(&study->keys);
  strings_clear(&study->notes);
  strings_clear(&study->heard);
  deck_free(study->base);
  lock_release(&study->lock);
  return world_clear(&study->world);
}

Member *study_add_member(Study *study, char *label)
{
  const size_t index = study->members.count;
  Member member = {.label = label, .deck = deck_copy(study->base), .seconds = NAN};
  member.run = study->refines ? text_format("level_%02zu", index) : text_format("run_%03zu", index);
  member.folder = text_format("%s/%s", study->request.folder, member.run);
  LIST_PUSH(study->members, member);
  return &study->members.items[index];
}

void study_warn(Study *study, const char *warning)
{
  world_warn(&study->world, "%s", warning);
  LIST_PUSH(study->notes, text_format("%s", warning));
}

static bool is_news(Study *study, const char *warning)
{
  if (strings_find(&study->heard, warning) >= 0) return false;
  LIST_PUSH(study->heard, text_format("%s", warning));
  return true;
}

void study_relay_warning(Study *study, const Member *member, const char *warning)
{
  if (is_news(study, warning)) world_warn(&study->world, "%s (first in %s)", warning, member->run);
}

static void relay_early_warning(Study *study, const Member *first, const char *warning)
{
  size_t count = 0;
  for (size_t n = 0; n < study->members.count; n++)
    count += strings_find(&study->members.items[n].warnings, warning) >= 0;
  if (count == study->members.count)
    world_warn(&study->world, "%s", warning);
  else if (count > 1)
    world_warn(&study->world, "%s (in %s and %zu more)", warning, first->run, count - 1);
  else
    world_warn(&study->world, "%s (in %s)", warning, first->run);
}

void study_relay_early_warnings(Study *study)
{
  for (size_t n = 0; n < study->members.count; n++) {
    const Member *member = &study->members.items[n];
    for (size_t i = 0; i < member->warnings.count; i++)
      if (is_news(study, member->warnings.items[i])) relay_early_warning(study, member, member->warnings.items[i]);
  }
}

bool study_must_stop(Study *study)
{
  const char *reason = folder_holds(study->request.folder, STOP_FILE)         ? "stop_file"
                       : signals_ask_to_stop()                                ? "signal"
                       : study->has_run && process_age() >= study->wall_limit ? "wall_limit"
                                                                              : "";
  if (!*study->stop_reason) snprintf(study->stop_reason, sizeof study->stop_reason, "%s", reason);
  return *study->stop_reason;
}

bool study_has_stopped(const Study *study)
{
  for (size_t n = 0; n < study->members.count && *study->stop_reason; n++)
    if (study->members.items[n].status == MEMBER_PENDING || study->members.items[n].status == MEMBER_STOPPED)
      return true;
  return false;
}

static PetscErrorCode check_all_finished(const Study *study)
{
  size_t failed = 0;
  const char *first = NULL;
  if (*study->stop_reason) stopping_remove_file(study->request.folder);
  if (study_has_stopped(study)) {
    printf("Stopped (%s); --restart continues.\n", study->stop_reason);
    return 0;
  }
  for (size_t n = 0; n < study->members.count; n++)
    if (study->members.items[n].status != MEMBER_FINISHED && !failed++) first = study->members.items[n].run;
  RunCheck(!failed, "%zu of %zu %s did not finish (%s%s); --restart runs only those", failed, study->members.count,
           study->refines ? "levels" : "members", failed > 1 ? "the first is " : "", first);
  return 0;
}

PetscErrorCode study_conclude(const Study *study)
{
  return error_agree(study->world.comm, study->world.rank == 0 ? check_all_finished(study) : 0);
}
