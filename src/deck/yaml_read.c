/* Builds the tree from YAML's events, with anchors and merges. */
#include <search.h>
#include <string.h>

#include "deck/reader.h"

/* A copy of a long text counts as one value for each so many bytes. */
enum { BYTES_A_VALUE = 16 };

typedef struct {
  const char *name;
  const DeckNode *node; /* NULL until it has been read to its end */
} Anchor;

typedef struct {
  Reader reader;
  LIST(Anchor *) anchors; /* one of each name */
  void *anchors_by_name;  /* tsearch's tree */
  size_t copied;          /* values that aliases have made */
} Builder;

static int by_anchor_name(const void *a, const void *b)
{
  return strcmp(((const Anchor *)a)->name, ((const Anchor *)b)->name);
}

static Anchor *find_anchor(const Builder *builder, const yaml_char_t *name)
{
  Anchor **found = tfind(&(Anchor){.name = (const char *)name}, &builder->anchors_by_name, by_anchor_name);
  return found ? *found : NULL;
}

static Anchor *open_anchor(Builder *builder, const yaml_char_t *name)
{
  Anchor *anchor = find_anchor(builder, name);
  if (!anchor) {
    anchor = NEW(Anchor, 1);
    anchor->name = text_format("%s", (const char *)name);
    LIST_PUSH(builder->anchors, anchor);
    tsearch(anchor, &builder->anchors_by_name, by_anchor_name);
  }
  anchor->node = NULL;
  return anchor;
}

static void free_anchors(Builder *builder)
{
  for (size_t i = 0; i < builder->anchors.count; i++) {
    Anchor *anchor = builder->anchors.items[i];
    tdelete(anchor, &builder->anchors_by_name, by_anchor_name);
    free((char *)anchor->name);
    free(anchor);
  }
  free(builder->anchors.items);
}

/* The values that a copy at this depth would take; more than a deck may hold if it would lie too deep. */
static size_t copy_size(const DeckNode *original, int depth)
{
  const size_t bytes = (original->name ? strlen(original->name) : 0) + (original->text ? strlen(original->text) : 0);
  size_t size = depth > DECK_DEEPEST ? DECK_MOST_VALUES : 1 + bytes / BYTES_A_VALUE;
  for (int i = 0; i < deck_count(original); i++) size += copy_size(deck_item(original, i), depth + 1);
  return size;
}

static PetscErrorCode read_alias(Builder *builder, DeckNode *node, int depth)
{
  const yaml_char_t *name = builder->reader.event.data.alias.anchor;
  const Anchor *anchor = find_anchor(builder, name);
  DeckCheck(anchor && anchor->node, node, "no anchor &%.200s is complete before this; define it first", name);
  builder->copied += copy_size(anchor->node, depth);
  DeckCheck(builder->copied < DECK_MOST_VALUES, node, "aliases make the deck too deep or too large; use fewer");
  node_copy(node, anchor->node);
  return 0;
}

static PetscErrorCode read_scalar(Reader *reader, DeckNode *node)
{
  PetscFunctionBeginUser;
  PetscCall(reader_check_scalar(reader, node));
  node->text = text_format("%s", (const char *)reader->event.data.scalar.value);
  const bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  node->gap = reader_gap(reader);
  const bool null = plain && (!*node->text || words_find("~ null Null NULL", node->text) >= 0);
  node->kind = null ? NODE_NULL : NODE_SCALAR;
  PetscFunctionReturn(0);
}

static int by_name(const void *a, const void *b)
{
  return strcmp(((const DeckNode *)a)->name, ((const DeckNode *)b)->name);
}

/* The entry of that name which was first added to `names`, a tree of tsearch; the entry itself, if it is new. */
static const DeckNode *first_named(void **names, const DeckNode *entry)
{
  const DeckNode **first = tsearch(entry, names, by_name);
  return first ? *first : entry;
}

/* `<<: *other` brings in the entries that the map does not have itself. */
static PetscErrorCode merge(DeckNode *map, void **names, const DeckNode *other)
{
  PetscFunctionBeginUser;
  DeckCheck(other->kind == NODE_MAP || other->kind == NODE_LIST, other, "only maps can be merged; write <<: *anchor");
  for (size_t i = 0; i < other->items.count; i++) {
    DeckNode *item = other->items.items[i];
    if (other->kind == NODE_LIST) {
      PetscCall(merge(map, names, item));
    } else if (first_named(names, item) == item) {
      item->parent = map;
      LIST_PUSH(map->items, item);
    }
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode read_value(Builder *builder, DeckNode *node, int depth);

static PetscErrorCode read_entries(Builder *builder, DeckNode *map, void **names, int depth)
{
  Reader *reader = &builder->reader;
  const DeckNode *merged = NULL;
  const int line = map->line;
  PetscFunctionBeginUser;
  for (DeckNode *entry = map;;) {
    PetscCall(reader_advance(reader, entry->kind == NODE_SCALAR && reader_in_conditional(reader) ? entry : map));
    if (reader->event.type == YAML_MAPPING_END_EVENT) break;
    map->line = reader_line(reader);
    DeckCheck(reader->event.type == YAML_SCALAR_EVENT, map, "a key must be a word; check the brackets");
    PetscCall(reader_check_scalar(reader, map));
    const DeckNode *cut_number = entry != map && reader_gap(reader) == GAP_DECIMAL_COMMA ? entry : NULL;
    entry = node_new(map->deck, map, (const char *)reader->event.data.scalar.value, NODE_NULL);
    map->line = line;
    const bool merges = !strcmp(entry->name, "<<") && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    PetscCall(reader_advance(reader, entry));
    PetscCall(read_value(builder, entry, depth + 1));
    DeckCheck(!cut_number || entry->kind != NODE_NULL || *entry->text, cut_number,
              "a comma ends this value before %.200s; write decimals with a point, and thousands without separators",
              entry->name);
    DeckCheck(!merges || !merged, entry, "the key is repeated (first on line %d); write <<: [*a, *b]", merged->line);
    const DeckNode *first = merges ? entry : first_named(names, entry);
    DeckCheck(first == entry, entry, "the key is repeated (first on line %d); keep one", first->line);
    if (merges)
      merged = entry;
    else
      LIST_PUSH(map->items, entry);
  }
  PetscFunctionReturn(merged ? merge(map, names, merged) : 0);
}

static PetscErrorCode read_map(Builder *builder, DeckNode *map, int depth)
{
  void *names = NULL;
  map->kind = NODE_MAP;
  const PetscErrorCode code = read_entries(builder, map, &names, depth);
  for (size_t i = 0; i < map->items.count; i++) tdelete(map->items.items[i], &names, by_name);
  return code;
}

static PetscErrorCode read_list(Builder *builder, DeckNode *list, int depth)
{
  PetscFunctionBeginUser;
  list->kind = NODE_LIST;
  for (;;) {
    PetscCall(reader_advance(&builder->reader, list));
    if (builder->reader.event.type == YAML_SEQUENCE_END_EVENT) PetscFunctionReturn(0);
    DeckNode *item = node_new(list->deck, list, NULL, NODE_NULL);
    item->line = reader_line(&builder->reader);
    LIST_PUSH(list->items, item);
    PetscCall(read_value(builder, item, depth + 1));
  }
}

/* Reads the value that starts with the current event. */
static PetscErrorCode read_value(Builder *builder, DeckNode *node, int depth)
{
  const yaml_event_t *event = &builder->reader.event;
  PetscFunctionBeginUser;
  DeckCheck(depth <= DECK_DEEPEST, node, "the deck is nested over %d deep; check the brackets", DECK_DEEPEST);
  DeckCheck(node->deck->nodes.count < DECK_MOST_VALUES, node,
            "a deck may hold %d values, counting defaults; make copies of a body with `repeat`", DECK_MOST_VALUES);
  if (event->type == YAML_ALIAS_EVENT) PetscFunctionReturn(read_alias(builder, node, depth));
  const bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
  const yaml_char_t *name = scalar ? event->data.scalar.anchor
                            : list ? event->data.sequence_start.anchor
                                   : event->data.mapping_start.anchor;
  Anchor *anchor = name ? open_anchor(builder, name) : NULL;
  PetscCall(scalar ? read_scalar(&builder->reader, node)
            : list ? read_list(builder, node, depth)
                   : read_map(builder, node, depth));
  if (anchor && !anchor->node) anchor->node = node; /* unless a later anchor, inside it, has taken the name */
  PetscFunctionReturn(0);
}

static PetscErrorCode read_document(Builder *builder, DeckNode *node)
{
  Reader *reader = &builder->reader;
  PetscFunctionBeginUser;
  PetscCall(reader_advance(reader, node)); /* the stream's start */
  PetscCall(reader_advance(reader, node));
  if (reader->event.type == YAML_STREAM_END_EVENT) {
    node->kind = NODE_NULL;
    node->text = text_format("%s", "");
    PetscFunctionReturn(0);
  }
  PetscCall(reader_advance(reader, node));
  PetscCall(read_value(builder, node, 0));
  PetscCall(reader_advance(reader, node)); /* the document's end */
  PetscCall(reader_advance(reader, node));
  if (reader->event.type == YAML_STREAM_END_EVENT) PetscFunctionReturn(0);
  node->line = reader_line(reader);
  PetscFunctionReturn(deck_refuse(node, "a second YAML document starts here; remove the --- line"));
}

PetscErrorCode node_read_yaml(DeckNode *node, const char *yaml, size_t length)
{
  Builder builder = {0};
  PetscFunctionBeginUser;
  PetscCall(reader_open(&builder.reader, yaml, length));
  const PetscErrorCode code = read_document(&builder, node);
  reader_close(&builder.reader);
  free_anchors(&builder);
  PetscFunctionReturn(code);
}
