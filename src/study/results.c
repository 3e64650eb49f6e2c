/* A member's results are always read back from its folder, so a restarted study gives the table of an unbroken one. */
#include <stdio.h>
#include <string.h>

#include "io/rows.h"
#include "study/study.h"

/* Returns whether the file has a header and a whole row after it. */
static bool read_last_row(FILE *file, Columns *columns)
{
  rows_read_header(file, columns);
  char *line = NULL, *last = NULL;
  size_t room = 0, last_room = 0;
  for (ssize_t length; (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
    SWAP(char *, line, last);
    SWAP(size_t, room, last_room);
  }
  size_t count = 0;
  for (char *at = last; at && *at && count < columns->count; at++) {
    columns->items[count++].value = strtod(at, &at);
    if (*at != ',') break;
  }
  free(line);
  free(last);
  return count == columns->count;
}

void member_forget(Member *member)
{
  rows_clear_header(&member->last);
  member->status = MEMBER_PENDING;
  member->seconds = NAN;
}

static bool recall_diagnostics(Member *member)
{
  char *path = text_format("%s/diagnostics.csv", member->folder);
  FILE *file = fopen(path, "r");
  const bool whole = file && read_last_row(file, &member->last);
  if (!whole) member_forget(member);
  if (file) fclose(file);
  free(path);
  return whole;
}

static const char *text_at(const DeckNode *node, const char *path)
{
  return deck_find(node, path) && deck_text(node, path) ? deck_text(node, path) : "nan";
}

/* JSON is YAML, so the deck's reader serves. A member that has `just_ended` on request stops the study. */
static void read_summary(Study *study, Member *member, bool just_ended)
{
  char *path = text_format("%s/summary.json", member->folder);
  Deck *summary = NULL;
  member_forget(member);
  if (recall_diagnostics(member) && !deck_load(PETSC_COMM_SELF, path, &summary)) {
    const DeckNode *root = deck_root(summary), *warnings = deck_find(root, "warnings");
    member->seconds = strtod(text_at(root, "seconds.stepping"), NULL) * strtod(text_at(root, "ranks"), NULL);
    if (!strcmp(text_at(root, "status"), "finished") &&
        member_value(member, "step") == strtod(text_at(root, "steps"), NULL))
      member->status = MEMBER_FINISHED;
    if (just_ended && !strcmp(text_at(root, "status"), "stopped")) {
      member->status = MEMBER_STOPPED;
      snprintf(study->stop_reason, sizeof study->stop_reason, "%s", text_at(root, "reason"));
    }
    for (int i = 0; i < deck_count(warnings); i++)
      study_relay_warning(study, member, text_at(deck_item(warnings, i), ""));
  }
  deck_free(summary);
  free(path);
}

void member_recall(Study *study, Member *member)
{
  read_summary(study, member, false);
}

void member_announce(const Member *member)
{
  printf("%s starts: %s\n", member->run, member->label);
  fflush(stdout);
}

void member_settle(Study *study, Member *member, const char *failure)
{
  read_summary(study, member, !failure);
  study->has_run = true;
  if (!failure && member->status == MEMBER_PENDING) failure = "its summary or diagnostics cannot be read back";
  if (failure) member->status = MEMBER_FAILED;
  size_t done = 0;
  for (size_t n = 0; n < study->members.count; n++)
    done += study->members.items[n].status == MEMBER_FINISHED || study->members.items[n].status == MEMBER_FAILED;
  if (failure)
    fprintf(stderr, "%s failed (%zu of %zu done): %s\n", member->run, done, study->members.count, failure);
  else
    printf("%s %s (%zu of %zu done)\n", member->run, member_status_name(member), done, study->members.count);
  fflush(stdout);
}

const char *member_status_name(const Member *member)
{
  static const char *const names[] = {"pending", "finished", "failed", "stopped"};
  return names[member->status];
}

double member_value(const Member *member, const char *column)
{
  for (size_t i = 0; i < member->last.count; i++)
    if (!strcmp(member->last.items[i].name, column)) return member->last.items[i].value;
  return NAN;
}

void member_tabulate(const Member *member, Table *table, int row)
{
  table_put_rounded(table, row, "seconds", "%.6g", member->seconds);
  for (size_t i = 0; i < member->last.count; i++) {
    const Column *column = &member->last.items[i];
    if (!table_has(table, row, column->name)) table_put_number(table, row, column->name, column->value);
  }
}
