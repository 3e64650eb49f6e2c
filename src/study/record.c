/* A study's folder. study.json holds a fingerprint of each member's resolved deck, by which --restart knows its own. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "io/files.h"
#include "io/folder.h"
#include "study/fields.h"
#include "study/study.h"

/* The record comes last: a folder that is half emptied still shows what it was. */
static const char *const study_files[] = {"sweep.csv", "convergence.csv", "study.json"};

static void add_strings(Text *json, const char *name, const Strings *strings)
{
  text_add(json, "  \"%s\": [", name);
  for (size_t i = 0; i < strings->count; i++) {
    text_add(json, i ? ",\n    " : "\n    ");
    text_add_quoted(json, strings->items[i]);
  }
  text_add(json, "%s],\n", strings->count ? "\n  " : "");
}

/* As in a run's summary, so that one job script serves both. */
static void add_status(Text *json, const Study *study)
{
  bool failed = false;
  for (size_t n = 0; n < study->members.count; n++) failed |= study->members.items[n].status != MEMBER_FINISHED;
  if (!study->over) return;
  const bool stopped = study_has_stopped(study);
  text_add(json, "  \"status\": \"%s\",\n  \"reason\": \"%s\",\n",
           stopped  ? "stopped"
           : failed ? "failed"
                    : "finished",
           stopped  ? study->stop_reason
           : failed ? "error"
                    : "end");
}

static PetscErrorCode write_record(const Study *study)
{
  Text json = {0};
  text_add(&json, "{\n  \"format_version\": %d,\n  \"kind\": \"%s\",\n", FORMAT_VERSION, study->kind);
  if (study->refines) text_add(&json, "  \"refines\": \"%s\",\n", study->refines);
  add_status(&json, study);
  add_strings(&json, "keys", &study->keys);
  add_strings(&json, "notes", &study->notes);
  text_add(&json, "  \"members\": [");
  for (size_t n = 0; n < study->members.count; n++) {
    const Member *member = &study->members.items[n];
    text_add(&json, "%s\n    {\"run\": \"%s\", \"label\": ", n ? "," : "", member->run);
    text_add_quoted(&json, member->label);
    text_add(&json, ", \"fingerprint\": \"%s\"}", member->fingerprint);
  }
  text_add(&json, "\n  ]\n}\n");
  const PetscErrorCode code = files_write_whole(study->request.folder, "study.json", json.chars);
  free(json.chars);
  return code;
}

PetscErrorCode study_write(const Study *study, const Table *table, const char *name)
{
  char *csv = table_as_csv(table);
  PetscErrorCode code = write_record(study);
  if (!code) code = files_write_whole(study->request.folder, name, csv);
  free(csv);
  return code;
}

static bool says(const DeckNode *node, const char *path, const char *text)
{
  return deck_find(node, path) && deck_text(node, path) && !strcmp(deck_text(node, path), text);
}

/* The study may have more members than the record, such as a finer level. */
static PetscErrorCode check_same_study(const Study *study, const DeckNode *record)
{
  static const char remedy[] = "repeat its command, or give --force to replace it, or --out for another folder";
  const char *folder = study->request.folder;
  const DeckNode *members = deck_find(record, "members");
  InputCheck(says(record, "kind", study->kind) && deck_count(members),
             "%s holds a different study, not one made by %s; %s", folder, study->kind, remedy);
  InputCheck((size_t)deck_count(members) <= study->members.count, "%s holds a different study, with %d members; %s",
             folder, deck_count(members), remedy);
  for (int n = 0; n < deck_count(members); n++) {
    const Member *member = &study->members.items[n];
    InputCheck(says(deck_item(members, n), "fingerprint", member->fingerprint),
               "%s holds a different study: the deck of its %s is not the one for %.200s; %s", folder, member->run,
               member->label, remedy);
  }
  return 0;
}

static void recall_members(Study *study, size_t recorded)
{
  size_t finished = 0;
  for (size_t n = 0; n < recorded; n++) {
    Member *member = &study->members.items[n];
    member_recall(study, member);
    if (member->status != MEMBER_FINISHED || (study->has_fields && !fields_are_stored(member->folder)))
      member_forget(member);
    finished += member->status == MEMBER_FINISHED;
  }
  printf("%zu of %zu finished earlier\n", finished, study->members.count);
  fflush(stdout);
}

static PetscErrorCode resume(Study *study)
{
  char *path = text_format("%s/study.json", study->request.folder);
  Deck *record = NULL;
  PetscFunctionBeginUser;
  PetscErrorCode code = deck_load(PETSC_COMM_SELF, path, &record);
  if (code) code = error_rephrase(ERROR_INPUT, "cannot restart without the study's record; --force starts afresh: ");
  if (!code) code = check_same_study(study, deck_root(record));
  const size_t recorded = code ? 0 : (size_t)deck_count(deck_find(deck_root(record), "members"));
  deck_free(record);
  free(path);
  PetscCall(code);
  for (size_t n = recorded; n < study->members.count; n++)
    InputCheck(access(study->members.items[n].folder, F_OK), "%s is not part of the study there; move it away",
               study->members.items[n].folder);
  recall_members(study, recorded);
  PetscFunctionReturn(0);
}

static bool is_numbered(const char *name, const char *prefix, size_t least_digits)
{
  if (strncmp(name, prefix, strlen(prefix)) != 0) return false;
  const char *digits = name + strlen(prefix);
  return strlen(digits) >= least_digits && !digits[strspn(digits, "0123456789")];
}

static void find_members(const char *folder, Strings *paths)
{
  DIR *directory = opendir(folder);
  for (const struct dirent *entry; directory && (entry = readdir(directory));) {
    if (!is_numbered(entry->d_name, "run_", 3) && !is_numbered(entry->d_name, "level_", 2)) continue;
    char *path = text_format("%s/%s", folder, entry->d_name);
    if (folder_holds(path, "deck.yaml") || folder_holds(path, "diagnostics.csv") ||
        folder_holds(path, "summary.json") || folder_holds(path, FINAL_FIELDS))
      LIST_PUSH(*paths, path);
    else
      free(path);
  }
  if (directory) closedir(directory);
}

/* Removes the file, and drafts of it that a killed study left. */
static PetscErrorCode remove_file(const char *folder, const char *name)
{
  char *draft = text_format("%s" DRAFT_MARK "[0-9]*", name);
  DIR *directory = opendir(folder);
  int failure = 0;
  for (const struct dirent *entry; directory && (entry = readdir(directory));)
    if (!strcmp(entry->d_name, name) || !fnmatch(draft, entry->d_name, 0))
      if (unlinkat(dirfd(directory), entry->d_name, 0)) failure = errno;
  if (directory) closedir(directory);
  free(draft);
  InputCheck(!failure, "cannot remove %s/%s: %s", folder, name, strerror(failure));
  return 0;
}

static PetscErrorCode empty_member(World *alone, const char *folder)
{
  Lock lock = {0};
  PetscErrorCode code = folder_prepare(alone, folder, true, &lock);
  if (!code) code = remove_file(folder, FINAL_FIELDS);
  lock_release(&lock);
  rmdir(folder); /* fails if the user keeps something there, as it should */
  return code;
}

static PetscErrorCode start_afresh(Study *study, World *alone, const Strings *old_members)
{
  const char *folder = study->request.folder;
  bool used = old_members->count;
  PetscFunctionBeginUser;
  for (int n = 0; n < LENGTH(study_files); n++) used = used || folder_holds(folder, study_files[n]);
  InputCheck(!used || study->request.force,
             "%s already holds results%s --force to replace them, or --out for another folder", folder,
             folder_holds(folder, "study.json") ? "; give --restart to finish them,"
                                                : ", but no study.json to restart from; give");
  PetscCall(folder_prepare(alone, folder, study->request.force, &study->lock));
  for (size_t i = 0; i < old_members->count; i++) PetscCall(empty_member(alone, old_members->items[i]));
  for (int n = 0; n < LENGTH(study_files); n++) PetscCall(remove_file(folder, study_files[n]));
  PetscFunctionReturn(0);
}

static PetscErrorCode open_folder(Study *study)
{
  const char *folder = study->request.folder;
  Strings old_members = {0};
  World alone;
  PetscFunctionBeginUser;
  PetscCall(lock_take(&study->world, folder, &study->lock));
  if (study->request.restart && folder_holds(folder, "study.json")) PetscFunctionReturn(resume(study));
  PetscCall(world_init(&alone, PETSC_COMM_SELF));
  find_members(folder, &old_members);
  const PetscErrorCode code = start_afresh(study, &alone, &old_members);
  strings_clear(&old_members);
  PetscCall(world_clear(&alone));
  PetscFunctionReturn(code);
}

PetscErrorCode study_open_folder(Study *study)
{
  return error_agree(study->world.comm, study->world.rank == 0 ? open_folder(study) : 0);
}

static PetscErrorCode refuse_folder(const char *folder)
{
  InputCheck(!folder_holds(folder, "study.json"), "%s holds a study; give --out for another folder", folder);
  return 0;
}

PetscErrorCode study_refuse_folder(const World *world, const char *folder)
{
  return error_agree(world->comm, world->rank == 0 ? refuse_folder(folder) : 0);
}
