/* Characters that web pages, papers and word processors put in the place of plain ones. A name or a comment may hold
 * them, so they are not refused for themselves: a message about text that has one points it out. */
#include <string.h>

#include "deck/node.h"

#define RETYPE_SPACE "retype it as a plain space"

static const struct {
  unsigned first, last;
  const char *name, *remedy;
} lookalikes[] = {{0xa0, 0xa0, "a no-break space", RETYPE_SPACE},
                  {0x202f, 0x202f, "a no-break space", RETYPE_SPACE},
                  {0x2000, 0x200a, "a typographic space", RETYPE_SPACE},
                  {0x3000, 0x3000, "a full-width space", RETYPE_SPACE},
                  {0x200b, 0x200d, "a zero-width character", "delete it"},
                  {0x2060, 0x2064, "a zero-width character", "delete it"},
                  {0xfeff, 0xfeff, "a stray byte-order mark", "delete it"},
                  {0xad, 0xad, "an invisible hyphen", "delete it"},
                  {0x200e, 0x200f, "an invisible mark of direction", "delete it"},
                  {0x202a, 0x202e, "an invisible mark of direction", "delete it"},
                  {0x2018, 0x201f, "a curly quote", "retype it as \" or '"},
                  {0x2010, 0x2015, "a typographic dash", "retype it as -"},
                  {0x2212, 0x2212, "a typographic minus", "retype it as -"},
                  {0xb7, 0xb7, "a multiplication dot", "retype it as *"},
                  {0xd7, 0xd7, "a multiplication sign", "retype it as *"},
                  {0xb2, 0xb3, "a superscript", "write powers with ^"},
                  {0xb0, 0xb0, "a degree sign", "leave units out"},
                  {0xff01, 0xff5e, "a full-width character", "retype it in ASCII"}};

/* The code of the UTF-8 character of two or three bytes that starts here, else 0. */
static unsigned wide_code(const char *at, const char *end)
{
  const unsigned char *bytes = (const unsigned char *)at;
  if (bytes[0] >> 5 == 6 && end - at >= 2) return (bytes[0] & 0x1fu) << 6 | (bytes[1] & 0x3fu);
  if (bytes[0] >> 4 != 14 || end - at < 3) return 0;
  return (bytes[0] & 0xfu) << 12 | (bytes[1] & 0x3fu) << 6 | (bytes[2] & 0x3fu);
}

const char *lookalike_find(const char *start, const char *end, Text *remark)
{
  for (const char *at = start; at < end; at++) {
    const unsigned code = wide_code(at, end);
    for (int i = 0; code && i < LENGTH(lookalikes); i++) {
      if (code < lookalikes[i].first || code > lookalikes[i].last) continue;
      text_add(remark, "%s (U+%04X); %s", lookalikes[i].name, code, lookalikes[i].remedy);
      return at;
    }
  }
  return NULL;
}

void lookalike_append(const char *text, char message[], size_t size)
{
  Text remark = {0};
  const size_t length = strlen(message);
  if (!text || !lookalike_find(text, text + strlen(text), &remark)) return;
  snprintf(message + length, size - length, "%s It holds %s", message[length - 1] == '?' ? "" : ".", remark.chars);
  free(remark.chars);
}
