/* Names the causes of what libyaml cannot read, or reads otherwise than it was meant: an expression that it cuts at a
 * comma, a colon or a leading !, tabs, and what comes along when text is copied from a page. */
#include "deck/reader.h"

#include <ctype.h>
#include <string.h>

/* Of an expression that a message shows quoted. */
enum { LONGEST_SHOWN = 1000 };

PetscErrorCode reader_open(Reader *reader, const char *yaml, size_t length)
{
  static const char byte_order_mark[] = "\xef\xbb\xbf"; /* which libyaml's marks would not count */
  const char *end = yaml + length;
  while (end - yaml >= 3 && !memcmp(yaml, byte_order_mark, 3)) yaml += 3;
  *reader = (Reader){.start = yaml, .end = end, .cursor = yaml};
  PetscCheck(yaml_parser_initialize(&reader->parser), PETSC_COMM_SELF, PETSC_ERR_MEM, "libyaml could not start");
  yaml_parser_set_encoding(&reader->parser, YAML_UTF8_ENCODING);
  yaml_parser_set_input_string(&reader->parser, (const unsigned char *)yaml, (size_t)(end - yaml));
  return 0;
}

void reader_close(Reader *reader)
{
  yaml_event_delete(&reader->event);
  yaml_parser_delete(&reader->parser);
}

static const char *source_at(Reader *reader, yaml_mark_t mark)
{
  for (; reader->cursor_index < mark.index && reader->cursor < reader->end; reader->cursor_index++) {
    reader->cursor++;
    while (reader->cursor < reader->end && (*reader->cursor & 0xc0) == 0x80) reader->cursor++;
  }
  return reader->cursor;
}

/* The first of the characters `stops` from `at` on, or else the end. */
static const char *skip_to(const Reader *reader, const char *at, const char *stops)
{
  while (at < reader->end && !strchr(stops, *at)) at++;
  return at;
}

static int line_of(const Reader *reader, const char *place)
{
  int line = 1;
  for (const char *at = reader->start; at < place && at < reader->end; at++)
    line += *at == '\r' || (*at == '\n' && (at == reader->start || at[-1] != '\r'));
  return line;
}

/* The length of what the user meant as one expression: up to a comma or bracket outside parentheses, or the line's end.
 * 0 if its parentheses do not close. */
static int meant_length(const Reader *reader, const char *start)
{
  const char *at = start, *end = reader->end - start > LONGEST_SHOWN ? start + LONGEST_SHOWN : reader->end;
  int open = 0;
  for (; at < end && !strchr("]}#\r\n", *at) && (*at != ',' || open); at++) open += (*at == '(') - (*at == ')');
  while (at > start && at[-1] == ' ') at--;
  return open ? 0 : (int)(at - start);
}

/* Refuses the first look-alike character in that stretch, outside comments, if there is one. */
static PetscErrorCode check_lookalikes(const Reader *reader, const DeckNode *node, const char *from, const char *to)
{
  Text remark = {0};
  for (const char *at = from; at < to; at = skip_to(reader, at, "\r\n")) {
    at += *at == '\r' || *at == '\n';
    const char *comment = skip_to(reader, at, "#\r\n");
    const char *found = lookalike_find(at, comment < to ? comment : to, &remark);
    if (!found) continue;
    const DeckNode place = {
        .deck = node->deck, .source = node->source, .file = node->file, .line = line_of(reader, found)};
    const PetscErrorCode code = deck_refuse(&place, "YAML cannot read this line, which holds %s", remark.chars);
    free(remark.chars);
    return code;
  }
  return 0;
}

static PetscErrorCode refuse_unquoted(const Reader *reader, const DeckNode *node, const char *start, const char *cause)
{
  const int length = meant_length(reader, start);
  PetscFunctionBeginUser;
  PetscCall(check_lookalikes(reader, node, start, start + length));
  PetscFunctionReturn(deck_refuse(node, "an expression with %s needs quotes; write \"%.*s\"", cause, length, start));
}

bool reader_in_conditional(const Reader *reader)
{
  return reader->last_plain && memchr(reader->last_plain, '?', (size_t)meant_length(reader, reader->last_plain));
}

Gap reader_gap(const Reader *reader)
{
  const char *at = reader->last_plain;
  if (!at || at - reader->start < 2) return GAP_OTHER;
  if (at[-1] == ',' && isdigit((unsigned char)at[-2]) && isdigit((unsigned char)at[0])) return GAP_DECIMAL_COMMA;
  return at[-1] == ' ' ? GAP_SPACE : GAP_OTHER;
}

static PetscErrorCode refuse_syntax(Reader *reader, DeckNode *node)
{
  const yaml_parser_t *parser = &reader->parser;
  PetscFunctionBeginUser;
  if (parser->error == YAML_READER_ERROR) {
    node->line = line_of(reader, reader->start + parser->problem_offset);
    PetscFunctionReturn(deck_refuse(
        node,
        "this is not UTF-8 text (%s); save it as plain text in UTF-8, not Latin-1, UTF-32 or UTF-16 without its mark",
        parser->problem));
  }
  const char *last_read = reader->cursor, *at = source_at(reader, parser->problem_mark);
  const char *line_end = skip_to(reader, at, "\r\n");
  PetscCall(check_lookalikes(reader, node, last_read, line_end));
  if (reader_in_conditional(reader)) PetscFunctionReturn(refuse_unquoted(reader, node, reader->last_plain, "a colon"));
  if (at < reader->end) node->line = (int)parser->problem_mark.line + 1; /* else the line of what was left open */
  if (parser->context && strstr(parser->context, "simple key")) node->line = (int)parser->context_mark.line + 1;
  DeckCheck(at == reader->end || *at != '\t', node, "YAML does not allow tabs here; indent with spaces");
  DeckCheck(line_end - at < 3 || memcmp(at, "```", 3) != 0, node,
            "this is a Markdown code fence; remove the lines that start with ```");
  DeckCheck(!parser->problem || !(strstr(parser->problem, "escape") || strstr(parser->problem, "hex")), node,
            "a backslash between double quotes starts an escape; write paths with /, or use single quotes");
  PetscFunctionReturn(
      deck_refuse(node, "this is not valid YAML (%s); check brackets, quotes, indentation and the space after a colon",
                  parser->problem ? parser->problem : "unknown cause"));
}

PetscErrorCode reader_advance(Reader *reader, DeckNode *node)
{
  yaml_event_delete(&reader->event);
  return yaml_parser_parse(&reader->parser, &reader->event) ? 0 : refuse_syntax(reader, node);
}

int reader_line(const Reader *reader)
{
  return (int)reader->event.start_mark.line + 1;
}

PetscErrorCode reader_check_scalar(Reader *reader, const DeckNode *node)
{
  const yaml_event_t *event = &reader->event;
  const char *start = source_at(reader, event->start_mark), *text = (const char *)event->data.scalar.value;
  const char *tag = (const char *)event->data.scalar.tag;
  const size_t length = event->data.scalar.length;
  reader->last_plain = NULL;
  DeckCheck(strlen(text) == length, node, "the text holds a NUL character; remove it");
  if (tag && *tag == '!') return refuse_unquoted(reader, node, start, "a leading !");
  if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE || !length) return 0;
  if (length > (size_t)(reader->end - start) || memcmp(start, text, length) != 0) return 0;
  reader->last_plain = start;
  if ((size_t)meant_length(reader, start) <= length) return 0;
  if (start[length] == ',') return refuse_unquoted(reader, node, start, "a comma");
  if (strchr(text, '?')) return refuse_unquoted(reader, node, start, "a colon");
  return 0;
}
