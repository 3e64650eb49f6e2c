#include "core/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/memory.h"

static void add_formatted(Text *text, const char *format, va_list arguments)
{
  va_list again;
  va_copy(again, arguments);
  const size_t more = (size_t)vsnprintf(NULL, 0, format, again);
  va_end(again);
  text->chars = memory_reserve(text->chars, &text->capacity, text->length + more + 1, 1);
  vsnprintf(text->chars + text->length, more + 1, format, arguments);
  text->length += more;
}

void text_add(Text *text, const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  add_formatted(text, format, arguments);
  va_end(arguments);
}

char *text_format(const char *format, ...)
{
  Text text = {0};
  va_list arguments;
  va_start(arguments, format);
  add_formatted(&text, format, arguments);
  va_end(arguments);
  return text.chars;
}

/* The code and length of a UTF-8 character that YAML forbids or takes for a line's end, else 0. */
static unsigned code_to_escape(const unsigned char *c, int *length)
{
  if (c[0] < 0x20 || c[0] == 0x7f) return c[0];
  const bool control = c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;
  const bool separator = c[0] == 0xe2 && c[1] == 0x80 && (c[2] == 0xa8 || c[2] == 0xa9);
  const bool non_character = c[0] == 0xef && c[1] == 0xbf && (c[2] == 0xbe || c[2] == 0xbf);
  *length = control ? 2 : separator || non_character ? 3 : 1;
  return control ? c[1] : separator ? 0x2000u + c[2] - 0x80 : non_character ? 0xff40u + c[2] : 0;
}

void text_add_quoted(Text *text, const char *string)
{
  int length;
  text_add(text, "\"");
  for (const unsigned char *c = (const unsigned char *)string; *c; c += length) {
    length = 1;
    const unsigned code = code_to_escape(c, &length);
    if (*c == '"' || *c == '\\')
      text_add(text, "\\%c", *c);
    else if (code)
      text_add(text, "\\u%04x", code);
    else
      text_add(text, "%c", *c);
  }
  text_add(text, "\"");
}

/* The length of the UTF-8 character at `bytes`, or 0 if there is none (RFC 3629, section 4). */
static int character_length(const unsigned char *bytes)
{
  const int first = bytes[0];
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  const int length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  const int least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  const int most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  if (bytes[1] < least || bytes[1] > most) return 0;
  for (int i = 2; i < length; i++)
    if ((bytes[i] & 0xc0) != 0x80) return 0;
  return length;
}

void text_add_json(Text *text, const char *string)
{
  char *valid = text_format("%s", string);
  for (char *at = valid; *at;) {
    const int length = character_length((const unsigned char *)at);
    if (!length) *at = '?';
    at += length;
  }
  text_add_quoted(text, valid);
  free(valid);
}

void text_add_number(Text *text, double number)
{
  char digits[32];
  for (int precision = 15; precision <= 17; precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, number);
    if (strtod(digits, NULL) == number) break;
  }
  text_add(text, "%s", digits);
}

static const char *next_word(const char *word)
{
  word += strcspn(word, " ");
  return *word ? word + 1 : word;
}

/* FNV-1a */
uint64_t text_hash(uint64_t hash, const char *bytes, size_t length)
{
  if (!hash) hash = UINT64_C(0xcbf29ce484222325);
  for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
  return hash;
}

int words_find(const char *words, const char *word)
{
  int place = 0;
  for (const char *at = words; *at; at = next_word(at), place++) {
    const size_t length = strcspn(at, " ");
    if (length == strlen(word) && !strncmp(at, word, length)) return place;
  }
  return -1;
}

enum { LONGEST_COMPARED = 48 };

/* Edits that turn one word into the other, ignoring case; swapping two neighbours counts as one. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
  int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
  if (a_length > LONGEST_COMPARED || b_length > LONGEST_COMPARED) return LONGEST_COMPARED;
  for (int i = 0; i <= a_length; i++) {
    for (int j = 0; j <= b_length; j++) {
      int best = i + j;
      if (i && j) {
        best = cost[i - 1][j - 1] + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]));
        if (cost[i - 1][j] < best) best = cost[i - 1][j] + 1;
        if (cost[i][j - 1] < best) best = cost[i][j - 1] + 1;
        const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
        if (swapped && cost[i - 2][j - 2] < best) best = cost[i - 2][j - 2] + 1;
      }
      cost[i][j] = best;
    }
  }
  return cost[a_length][b_length];
}

char *words_nearest(const char *words, const char *typo)
{
  const int typo_length = (int)strlen(typo);
  int least = (typo_length + 1) / 3 + 1;
  char *nearest = NULL;
  for (const char *at = words; *at; at = next_word(at)) {
    const int length = (int)strcspn(at, " ");
    char *word = text_format("%.*s", length, at);
    int distance = edit_distance(at, length, typo, typo_length);
    if (distance > 1 && typo_length >= 4 && strstr(word, typo)) distance = 1; /* "confinement" */
    if (distance < least) {
      least = distance;
      SWAP(char *, nearest, word);
    }
    free(word);
  }
  return nearest;
}

char *words_as_prose(const char *words, const char *conjunction)
{
  Text prose = {0};
  text_add(&prose, "%s", "");
  for (const char *at = words; *at; at = next_word(at)) {
    if (at != words && *next_word(at)) text_add(&prose, ", ");
    if (at != words && !*next_word(at)) text_add(&prose, " %s ", conjunction);
    text_add(&prose, "%.*s", (int)strcspn(at, " "), at);
  }
  return prose.chars;
}
