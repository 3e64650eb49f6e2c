/* What a checkpoint holds: the chips, unless a cache has them, and the cracks that have yet to open. */
#include "core/records.h"
#include "debris/parts.h"

#define CHIP(member) #member, .offset = offsetof(Chip, member)
static const RecordField chip_fields[] = {{CHIP(id), VALUE_INT64, 1},
                                          {CHIP(position), VALUE_FLOAT64, 3},
                                          {CHIP(velocity), VALUE_FLOAT64, 3},
                                          {CHIP(radius), VALUE_FLOAT64, 1},
                                          {CHIP(born), VALUE_FLOAT64, 1},
                                          {CHIP(death), VALUE_FLOAT64, 1},
                                          {CHIP(rest), VALUE_FLOAT64, 1},
                                          {CHIP(turn), VALUE_FLOAT64, 1},
                                          {CHIP(spin), VALUE_FLOAT64, 1},
                                          {CHIP(area), VALUE_FLOAT64, 1},
                                          {0}};

#define CRACK(member) #member, .offset = offsetof(Crack, member)
static const RecordField crack_fields[] = {{CRACK(ids), VALUE_INT64, 2},
                                           {CRACK(position), VALUE_FLOAT64, 3},
                                           {CRACK(area), VALUE_FLOAT64, 1},
                                           {CRACK(opening), VALUE_FLOAT64, 1},
                                           {CRACK(middle), VALUE_FLOAT64, 3},
                                           {CRACK(normal), VALUE_FLOAT64, 3},
                                           {CRACK(corners), VALUE_FLOAT64, 3 * SHARED_CORNERS},
                                           {CRACK(other), VALUE_FLOAT64, 7},
                                           {0}};

double debris_state_bytes(void)
{
  return offsetof(Chip, earlier);
}

static PetscErrorCode save_chips(void *self, View *view)
{
  Debris *debris = self;
  records_save(view, chip_fields, debris->chips.items, sizeof(Chip), debris->replay ? 0 : debris->chips.count);
  view_add_shared(view, "time", VALUE_FLOAT64, 1, &debris->time);
  debris->saved_setting = debris->setting;
  view_add_shared(view, "gravity", VALUE_FLOAT64, 3, &debris->saved_setting.gravity);
  view_add_shared(view, "closed_faces", VALUE_INT32, 1, &debris->saved_setting.walls);
  return 0;
}

/* Sleepers wake if the restart has changed their gravity or the walls. */
static PetscErrorCode restore_chips(void *self, const View *saved)
{
  Debris *debris = self;
  Chips *chips = &debris->chips;
  const Setting then = debris->saved_setting;
  const bool disturbed = !vec_equal(then.gravity, debris->setting.gravity) || then.walls != debris->setting.walls;
  PetscFunctionBeginUser;
  LIST_RESERVE(*chips, chips->count = saved->point_count);
  if (debris->replay) PetscFunctionReturn(replay_advance(debris->replay, debris->time, debris->time, chips));
  PetscCall(records_load(saved, chip_fields, chips->items, sizeof(Chip)));
  for (Chip *chip = chips->items; chip < chips->items + chips->count; chip++) {
    chip->earlier = chip->position;
    if (disturbed) chip->rest = 0;
  }
  PetscFunctionReturn(REGIONS_MIGRATE(&debris->regions, *chips));
}

static PetscErrorCode save_cracks(void *self, View *view)
{
  const Cracks *cracks = &((Debris *)self)->cracks;
  records_save(view, crack_fields, cracks->list.items, sizeof(Crack), cracks->list.count);
  return 0;
}

static PetscErrorCode restore_cracks(void *self, const View *saved)
{
  Debris *debris = self;
  Cracks *cracks = &debris->cracks;
  PetscFunctionBeginUser;
  LIST_RESERVE(cracks->list, cracks->list.count = saved->point_count);
  PetscCall(records_load(saved, crack_fields, cracks->list.items, sizeof(Crack)));
  PetscFunctionReturn(REGIONS_MIGRATE(&debris->regions, cracks->list));
}

void state_register(Debris *debris)
{
  LIST_PUSH(debris->world->state, (StateView){"debris", VIEW_POINTS, save_chips, restore_chips, debris});
  LIST_PUSH(debris->world->state, (StateView){"cracks", VIEW_POINTS, save_cracks, restore_cracks, debris});
}
