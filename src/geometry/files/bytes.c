/* A mesh file in memory, and the words and numbers in it. */
#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#include "geometry/files/formats.h"

#define LARGEST_FILE 2000000000L /* places in it are counted in 32 bits */

const char *const format_extensions[FORMAT_COUNT] = {"obj", "stl", "ply"};

MeshFormat format_of(const char *path)
{
  const char *dot = strrchr(path, '.');
  int format = 0;
  while (format < FORMAT_COUNT && !(dot && !strcasecmp(dot + 1, format_extensions[format]))) format++;
  return (MeshFormat)format;
}

PetscErrorCode bytes_load(const char *path, MeshFormat *format, Text *bytes)
{
  struct stat status;
  *format = format_of(path);
  InputCheck(*format < FORMAT_COUNT, "is not named as a mesh; give an .obj, .stl or .ply file");
  InputCheck(!stat(path, &status), "cannot be read (%s)", strerror(errno));
  InputCheck(S_ISREG(status.st_mode), "is not a file; name one");
  InputCheck(status.st_size <= LARGEST_FILE, "is larger than 2 GB; save it with fewer triangles");
  InputCheck(status.st_size > 0, "is empty; save the mesh again");
  FILE *stream = fopen(path, "rb");
  InputCheck(stream, "cannot be read (%s)", strerror(errno));
  bytes->capacity = (size_t)status.st_size + 2;
  bytes->chars = NEW(char, bytes->capacity);
  bytes->length = fread(bytes->chars, 1, (size_t)status.st_size, stream);
  (void)fclose(stream);
  InputCheck(bytes->length == (size_t)status.st_size, "cannot be read to its end");
  return 0;
}

void bytes_drop_order_mark(Text *bytes)
{
  if (strncmp(bytes->chars, "\xef\xbb\xbf", 3) != 0) return;
  bytes->length -= 3;
  memmove(bytes->chars, bytes->chars + 3, bytes->length + 1);
}

PetscErrorCode bytes_as_lines(Text *bytes)
{
  bytes_drop_order_mark(bytes);
  char *chars = bytes->chars;
  while (bytes->length && !chars[bytes->length - 1]) bytes->length--;
  InputCheck(strlen(chars) == bytes->length, "is not plain text; save it as ASCII or UTF-8");
  size_t kept = strcspn(chars, "\r");
  for (size_t i = kept; i < bytes->length; i++)
    if (chars[i] != '\r' || chars[i + 1] != '\n') chars[kept++] = chars[i] == '\r' ? '\n' : chars[i];
  if (!kept || chars[kept - 1] != '\n') chars[kept++] = '\n';
  chars[bytes->length = kept] = 0;
  return 0;
}

uint64_t bytes_as_unsigned(const char *bytes, int size, bool big_endian)
{
  uint64_t value = 0;
  for (int i = 0; i < size; i++) value = value << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
  return value;
}

bool starts_with_word(const char *text, const char *word)
{
  for (; *word; text++, word++)
    if ((*text | 0x20) != *word) return false;
  return *text == ' ' || *text == '\t' || *text == '\n';
}

/* A decimal as it is written. */
typedef struct {
  uint64_t mantissa;
  int significant, decimals;
  bool has_digits, padded;
} Decimal;

static char *take_digits(char *at, Decimal *decimal, bool after_point)
{
  enum { MOST_COUNTED = 1000 };
  for (; *at >= '0' && *at <= '9'; at++) {
    decimal->mantissa = 10 * decimal->mantissa + (uint64_t)(*at - '0');
    decimal->significant += (decimal->significant || *at != '0') && decimal->significant < MOST_COUNTED;
    decimal->decimals += after_point && decimal->decimals < MOST_COUNTED;
    decimal->padded = after_point && *at == '0' && decimal->decimals > 1; /* 1.0 is merely round */
    decimal->has_digits = true;
  }
  return at;
}

/* With few digits, one division by an exact power of ten rounds correctly (Clinger, PLDI 1990). That is several times
 * as quick as strtod, which would be most of the time that a cache takes. */
bool take_number(char **cursor, double *number, Digits *digits)
{
  static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  char *start = *cursor;
  Decimal decimal = {0};
  while (*start == ' ' || *start == '\t') start++;
  char *at = take_digits(start + (*start == '-' || *start == '+'), &decimal, false);
  if (*at == '.') at = take_digits(at + 1, &decimal, true);
  if (!decimal.has_digits) return false;
  if ((*at | 0x20) == 'e' && isdigit((unsigned char)at[1 + (at[1] == '-' || at[1] == '+')]))
    decimal.decimals -= (int)clamp((double)strtol(at + 1, &at, 10), -400, 400);
  if (decimal.significant <= 15 && decimal.decimals >= 0 && decimal.decimals < LENGTH(powers))
    *number = (*start == '-' ? -1 : 1) * (double)decimal.mantissa / powers[decimal.decimals];
  else
    *number = strtod(start, NULL);
  if (digits) *digits = digits_join(*digits, (Digits){decimal.decimals, decimal.significant, decimal.padded});
  *cursor = at;
  return isfinite(*number) && (*at == ' ' || !*at || strchr(SPACES "/#", *at));
}

bool take_point(char **cursor, Vec3 *point, Digits *digits)
{
  int found = 0;
  while (found < 3 && take_number(cursor, &point->at[found], digits)) found++;
  return found == 3;
}

char *rest_of_line(const char *cursor)
{
  cursor += strspn(cursor, BLANKS);
  size_t length = strcspn(cursor, "\n");
  while (length && strchr(BLANKS "\\", cursor[length - 1])) length--;
  return text_format("%.*s", (int)length, cursor);
}
