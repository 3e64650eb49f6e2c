#include "io/rows.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "io/files.h"

/* Returns the character that ended the field. */
static int read_field(FILE *file, Text *field)
{
  bool quoted = false;
  text_add(field, "%s", "");
  for (int c, previous = 0; (c = fgetc(file)) != EOF; previous = c) {
    if (!quoted && (c == ',' || c == '\n')) return c;
    if (c != '"' ? quoted || c != '\r' : !quoted && previous == '"') text_add(field, "%c", c);
    if (c == '"') quoted = !quoted;
  }
  return EOF;
}

bool rows_read_header(FILE *file, Columns *columns)
{
  int end = ',';
  while (end == ',') {
    Text name = {0};
    end = read_field(file, &name);
    LIST_PUSH(*columns, (Column){name.chars, NAN});
  }
  return end == '\n';
}

void rows_clear_header(Columns *columns)
{
  for (size_t i = 0; i < columns->count; i++) free((char *)columns->items[i].name);
  free(columns->items);
  *columns = (Columns){0};
}

/* Quoted as RFC 4180 asks. */
void rows_add_header(Text *text, const Columns *columns)
{
  for (size_t i = 0; i < columns->count; i++) {
    const char *name = columns->items[i].name, *quote = strpbrk(name, ",\"\r\n") ? "\"" : "";
    text_add(text, "%s", quote);
    for (; *name; name++) text_add(text, "%s%c", *name == '"' ? "\"" : "", *name);
    text_add(text, "%s%c", quote, i + 1 < columns->count ? ',' : '\n');
  }
}

void rows_add(Text *text, const Columns *columns)
{
  for (size_t i = 0; i < columns->count; i++) {
    const double value = columns->items[i].value;
    text_add(text, "%.17g%c", isnan(value) ? NAN : value, i + 1 < columns->count ? ',' : '\n'); /* never "-nan" */
  }
}

static bool is_blank(const char *line)
{
  return !line[strspn(line, " \r\n")];
}

static bool skip_header(FILE *file)
{
  Columns header = {0};
  const bool whole = rows_read_header(file, &header);
  rows_clear_header(&header);
  return whole;
}

/* The length of the header and the rows up to the limit, or -1 at a line that is neither a row nor blank. A host that
 * has crashed may leave zero bytes in place of the last rows. */
static off_t measure_up_to(FILE *file, double limit, double *last)
{
  char *line = NULL, *rest;
  size_t room = 0;
  if (!skip_header(file)) return 0;
  off_t kept = ftello(file);
  for (ssize_t length; kept >= 0 && (length = getline(&line, &room, file)) > 0;) {
    const double first = strtod(line, &rest);
    if (first > limit || line[length - 1] != '\n' || strlen(line) != (size_t)length) break;
    if (rest != line) *last = first;
    kept = rest != line || is_blank(line) ? kept + length : -1;
  }
  free(line);
  return kept;
}

PetscErrorCode rows_cut_after(const char *path, double limit, double *last)
{
  *last = NAN;
  FILE *file = fopen(path, "r");
  if (!file && errno == ENOENT) return 0;
  RunCheck(file, "cannot read %s: %s", path, strerror(errno));
  const off_t kept = measure_up_to(file, limit, last);
  const int unread = ferror(file) ? errno : 0;
  fclose(file);
  RunCheck(!unread, "cannot read %s: %s", path, strerror(unread));
  RunCheck(kept >= 0, "%s has a line that is not a row of numbers; remove that line, or move the file away", path);
  RunCheck(!(isnan(*last) ? unlink(path) : truncate(path, kept)), "cannot write %s: %s", path, strerror(errno));
  return 0;
}

PetscErrorCode rows_widen(const char *folder, const char *name, const Columns *header, size_t added)
{
  char *path = text_format("%s/%s", folder, name), *line = NULL;
  size_t room = 0;
  FILE *file = fopen(path, "r");
  free(path);
  RunCheck(file, "cannot read %s/%s: %s", folder, name, strerror(errno));
  Text text = {0};
  rows_add_header(&text, header);
  for (skip_header(file); getline(&line, &room, file) > 0;) {
    if (is_blank(line)) continue;
    text_add(&text, "%.*s", (int)strcspn(line, "\r\n"), line);
    for (size_t i = 0; i < added; i++) text_add(&text, ",nan");
    text_add(&text, "\n");
  }
  const PetscErrorCode code = ferror(file) ? error_raise(ERROR_RUN, "cannot read %s/%s", folder, name)
                                           : files_write_whole(folder, name, text.chars);
  fclose(file);
  free(line);
  free(text.chars);
  return code;
}
