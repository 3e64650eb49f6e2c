#include "core/view.h"

#include <string.h>

size_t value_size(ValueType type)
{
  static const size_t sizes[] = {
      [VALUE_FLOAT64] = 8, [VALUE_FLOAT32] = 4, [VALUE_INT64] = 8, [VALUE_INT32] = 4, [VALUE_UINT8] = 1};
  return sizes[type];
}

bool view_exists(const Publishers *publishers, const char *name)
{
  for (size_t i = 0; i < publishers->count; i++)
    if (!strcmp(publishers->items[i].name, name)) return true;
  return false;
}

PetscErrorCode view_open(const Publishers *publishers, const char *name, ViewPurpose purpose, View *view)
{
  PetscFunctionBeginUser;
  *view = (View){.name = name, .purpose = purpose};
  for (size_t i = 0; i < publishers->count; i++) {
    const Publisher *publisher = &publishers->items[i];
    if (strcmp(publisher->name, name) != 0) continue;
    view->kind = publisher->kind;
    PetscCall(publisher->fill(publisher->solver, view));
  }
  PetscFunctionReturn(0);
}

PetscErrorCode view_open_state(const StateView *state, View *view)
{
  *view = (View){.name = state->name, .kind = state->kind, .purpose = VIEW_FOR_STATE};
  return state->fill(state->solver, view);
}

void view_close(View *view)
{
  for (size_t i = 0; i < view->scratch.count; i++) free(view->scratch.items[i]);
  free(view->scratch.items);
  free(view->arrays.items);
  *view = (View){0};
}

const ViewArray *view_find(const View *view, const char *name)
{
  for (size_t i = 0; i < view->arrays.count; i++)
    if (!strcmp(view->arrays.items[i].name, name)) return &view->arrays.items[i];
  return NULL;
}

void view_add(View *view, ViewArray array)
{
  LIST_PUSH(view->arrays, array);
}

void view_add_shared(View *view, const char *name, ValueType type, int count, void *values)
{
  view_add(view, (ViewArray){name, NULL, ON_EVERY_RANK, type, count, values});
}

void view_add_text(View *view, const char *name, Text *text)
{
  view_add(view, (ViewArray){name, NULL, IN_TEXT, VALUE_UINT8, 1, text});
}

const char *view_name(View *view, const char *prefix, const char *name)
{
  char *joined = text_format("%s%s", prefix, name);
  LIST_PUSH(view->scratch, joined);
  return joined;
}

void *view_scratch(View *view, size_t count, size_t size)
{
  void *block = memory_new(count, size);
  LIST_PUSH(view->scratch, block);
  return block;
}
