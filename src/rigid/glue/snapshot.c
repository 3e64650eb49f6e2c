#include "rigid/glue/snapshot.h"
#include "rigid/halo.h"

static void note_body(const Body *body, Snapshot *snapshot)
{
  if (body_motion(body) == MOTION_STATIC) {
    LIST_PUSH(snapshot->anchored, (Stillness){body->rest, body->glued->borne});
    return;
  }
  LIST_RESERVE(snapshot->bodies, snapshot->bodies.count + 1);
  body_pack(body, &snapshot->bodies.items[snapshot->bodies.count++]);
}

void snapshot_take(const Rigid *rigid, const bool *islands, Snapshot *snapshot)
{
  snapshot->chunks.count = snapshot->anchored.count = snapshot->bodies.count = 0;
  snapshot->contacts.count = snapshot->joints.count = 0;
  for (const Chunk *chunk = rigid->chunks.items; chunk < rigid->chunks.items + rigid->chunks.count; chunk++) {
    if (!islands[chunk->seat]) continue;
    LIST_PUSH(snapshot->chunks, chunk);
    for (int32_t i = 0; i < chunk->members.count; i++) note_body(chunk_member(rigid, chunk, i), snapshot);
    for (int32_t i = 0; i < chunk->pairs.count; i++)
      for (int32_t contact = rigid->pairs.items[chunk->pairs.items[i]].contact; contact != NO_CONTACT;
           contact = rigid->contacts.items[contact].next)
        LIST_PUSH(snapshot->contacts, rigid->contacts.items[contact]);
    for (int32_t i = 0; i < chunk->joints.count; i++)
      LIST_PUSH(snapshot->joints, rigid->joints.held.items[chunk->joints.items[i]]);
  }
}

static void restore_anchored(const Stillness *stillness, Body *body)
{
  body->rest = stillness->rest;
  body->glued->borne = stillness->borne;
}

static void restore_free(const BodyParcel *parcel, Body *body)
{
  const Stride give = body->glued ? body->glued->give : (Stride){0};
  body_unpack(parcel, body);
  if (body->glued) body->glued->give = give;
}

void snapshot_restore(Rigid *rigid, const Snapshot *snapshot, const bool *bodies_of, const bool *contacts_of)
{
  size_t anchored = 0, body = 0, contact = 0, joint = 0;
  for (size_t number = 0; number < snapshot->chunks.count; number++) {
    const Chunk *chunk = snapshot->chunks.items[number];
    const bool undo = bodies_of[chunk->seat];
    for (int32_t i = 0; i < chunk->members.count; i++) {
      Body *member = chunk_member(rigid, chunk, i);
      const bool is_anchored = body_motion(member) == MOTION_STATIC;
      if (undo && is_anchored) restore_anchored(&snapshot->anchored.items[anchored], member);
      if (undo && !is_anchored) restore_free(&snapshot->bodies.items[body], member);
      ++*(is_anchored ? &anchored : &body);
    }
    for (int32_t i = 0; i < chunk->pairs.count; i++)
      for (int32_t index = rigid->pairs.items[chunk->pairs.items[i]].contact; index != NO_CONTACT;
           index = rigid->contacts.items[index].next, contact++)
        if (contacts_of[chunk->seat]) rigid->contacts.items[index] = snapshot->contacts.items[contact];
    for (int32_t i = 0; i < chunk->joints.count; i++, joint++)
      if (undo) rigid->joints.held.items[chunk->joints.items[i]] = snapshot->joints.items[joint];
  }
}

void snapshot_free(Snapshot *snapshot)
{
  free(snapshot->joints.items);
  free(snapshot->contacts.items);
  free(snapshot->bodies.items);
  free(snapshot->anchored.items);
  free(snapshot->chunks.items);
}
