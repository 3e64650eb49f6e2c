#include "deck/names.h"

#include <string.h>

#include "deck/node.h"

PetscErrorCode deck_look_up(const DeckNode *name, const char *section, const char *noun, int32_t *place)
{
  const DeckNode *map = deck_find(deck_root(name->deck), section);
  const char *wanted = deck_text(name, "");
  DeckCheck(deck_count(map), name, "the deck has no `%s`; add them, or remove this entry", section);
  for (*place = 0; *place < deck_count(map); ++*place)
    if (!strcmp(deck_name(deck_item(map, *place)), wanted)) return 0;
  Text names = {0};
  for (int i = 0; i < deck_count(map); i++) text_add(&names, "%s%s", i ? " " : "", deck_name(deck_item(map, i)));
  char *remedy = suggest_word(names.chars, wanted, "use");
  free(names.chars);
  return node_refuse_with(name, remedy, "there is no %s '%s'", noun, wanted);
}
