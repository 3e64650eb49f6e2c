/* libyaml's events, with the source text at hand to explain mistakes. Private to deck/. */
#pragma once

#include <yaml.h>

#include "deck/node.h"

typedef struct {
  yaml_parser_t parser;
  yaml_event_t event;
  const char *start, *end;
  const char *cursor; /* the character with index cursor_index; libyaml's marks count characters */
  size_t cursor_index;
  const char *last_plain; /* where the latest scalar starts, if it is unquoted */
} Reader;

/* The text is UTF-8, and must outlive the reader. */
PetscErrorCode reader_open(Reader *reader, const char *yaml, size_t length);
void reader_close(Reader *reader);

/* Moves to the next event. A mistake is blamed on `node`. */
PetscErrorCode reader_advance(Reader *reader, DeckNode *node);
int reader_line(const Reader *reader);
/* Whether the latest scalar is the start of an unquoted `a ? b : c`. */
bool reader_in_conditional(const Reader *reader);
/* Before the latest scalar. */
Gap reader_gap(const Reader *reader);
/* Call for each scalar event. Refuses it if YAML has cut it out of a longer expression. */
PetscErrorCode reader_check_scalar(Reader *reader, const DeckNode *node);
