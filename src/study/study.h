/* A study is a list of members, each an ordinary run in a subfolder. This is what converge and sweep share. */
#pragma once

#include "sim/sim.h"
#include "study/table.h"

typedef enum { MEMBER_PENDING, MEMBER_FINISHED, MEMBER_FAILED, MEMBER_STOPPED } MemberStatus;

typedef struct {
  char *run, *folder; /* the subfolder's name, and its path */
  char *label;
  Deck *deck;           /* with its overrides, not resolved */
  char fingerprint[17]; /* of the resolved deck */
  double cost;          /* a guess, in cell updates */
  /* Only rank 0 knows these. */
  Strings warnings; /* from before it ran */
  MemberStatus status;
  double seconds; /* of stepping, times its ranks */
  Columns last;   /* the last row of its diagnostics; owns the names */
} Member;

typedef struct {
  const char *deck, *folder;
  char *const *overrides;
  int override_count;
  bool restart, force;
} StudyRequest;

typedef struct {
  World world;
  StudyRequest request;
  const char *kind;    /* converge or sweep */
  const char *refines; /* space or time; NULL in a sweep */
  bool has_fields;     /* whether members store their final fields */
  Deck *base;          /* the deck's file, which is read once */
  LIST(Member) members;
  Strings keys;
  Strings notes; /* for study.json, on rank 0 */
  Strings heard; /* members' warnings that have been printed */
  Lock lock;
  char stop_reason[16]; /* on rank 0: why no more members start, or empty */
  double wall_limit;    /* the least that a member has */
  bool has_run;         /* on rank 0: whether a member has ended in this process */
  bool over;            /* whether no more will run, for study.json */
} Study;

/* study.c */

/* Collective. The study must be cleared even on failure. */
PetscErrorCode study_init(Study *study, MPI_Comm comm, const char *kind, const StudyRequest *request);
PetscErrorCode study_clear(Study *study);
/* Adds a member with a copy of the deck, and takes the label. The pointer lasts until the next one is added. */
Member *study_add_member(Study *study, char *label);
/* Prints a warning, and keeps it as a note. */
void study_warn(Study *study, const char *warning);
/* Prints a member's warning, unless another member has given the same. */
void study_relay_warning(Study *study, const Member *member, const char *warning);
/* Prints the warnings that checking the members gave, each once. */
void study_relay_early_warnings(Study *study);
/* For rank 0. Whether to start no more members: one has stopped on request, or the study itself is asked to. */
bool study_must_stop(Study *study);
/* For rank 0. Whether it has ended on request with members left to run. */
bool study_has_stopped(const Study *study);
/* Collective. Raises ERROR_RUN if any member has failed, unless the study has stopped. */
PetscErrorCode study_conclude(const Study *study);

/* member.c */

/* Collective. Sees a member's simulation. */
typedef struct {
  PetscErrorCode (*visit)(void *self, Member *member, Sim *sim);
  void *self;
} Visitor;

/* Collective. Validates the deck as `pumice check` does, and then shows it to the visitor, perhaps on a coarser grid.
 * Touches no file. */
PetscErrorCode member_check(Study *study, Member *member, Visitor visitor);
/* Collective on `group`. Runs the member, from its checkpoint if the study is restarted, and shows its final state to
 * the visitor, if there is one. Returns why it failed, which the caller frees, or NULL. */
char *member_run(const Study *study, Member *member, MPI_Comm group, Watcher watcher, Visitor visitor);
/* The same on all of the study's ranks, with progress, and with member_announce and member_settle around it. */
void member_run_alone(Study *study, Member *member, Visitor visitor);

/* results.c; these are for rank 0 */

/* Reads what the member's folder says of it. Without a sound summary and diagnostics, it is pending. */
void member_recall(Study *study, Member *member);
void member_announce(const Member *member);
/* Records and prints how a member ended. `failure` is NULL if it finished or stopped. */
void member_settle(Study *study, Member *member, const char *failure);
void member_forget(Member *member);
const char *member_status_name(const Member *member);
/* From the last row of its diagnostics; NaN if there is no such column. */
double member_value(const Member *member, const char *column);
/* Adds `seconds` and the last diagnostics row, but for the columns that the row has already. */
void member_tabulate(const Member *member, Table *table, int row);

/* record.c */

/* Collective. Makes the study's folder, or empties it for --force, or recalls its members for --restart. Raises
 * ERROR_INPUT if it holds results that are not this study's to touch. */
PetscErrorCode study_open_folder(Study *study);
/* For rank 0. Writes study.json, and the table as a CSV file of that name. Raises ERROR_RUN. */
PetscErrorCode study_write(const Study *study, const Table *table, const char *name);
/* Collective. Raises ERROR_INPUT if the folder holds a study, so that a single run stays out of it. */
PetscErrorCode study_refuse_folder(const World *world, const char *folder);
