#include "rigid/meeting.h"

#include <string.h>

int32_t meeting_seat(Meeting *meeting, Seat seat, int32_t host)
{
  const int32_t latest = index_find(&meeting->latest, seat.key);
  if (latest >= 0 && meeting->seats.items[latest].turn == seat.turn) return latest;
  index_set(&meeting->latest, seat.key, (int32_t)meeting->seats.count);
  LIST_PUSH(meeting->seats, seat);
  LIST_PUSH(meeting->hosts, host);
  return (int32_t)meeting->seats.count - 1;
}

/* By insertion: a table has a seat for each chunk at most, and nearly always two or three. */
static void sort_by_turn(const Seat *seats, int32_t *table, int32_t count)
{
  for (int32_t i = 1; i < count; i++)
    for (int32_t j = i; j > 0 && seats[table[j - 1]].turn > seats[table[j]].turn; j--)
      SWAP(int32_t, table[j - 1], table[j]);
}

static void lay_tables(Meeting *meeting, const Seat *seats, size_t count)
{
  Index tables = {0};
  int32_t *table_of = NEW(int32_t, count);
  for (size_t i = 0; i < count; i++) {
    const bool is_away = i < meeting->seats.count && meeting->hosts.items[i] != NO_RANK;
    table_of[i] = is_away ? -1 : index_find(&tables, seats[i].key);
    if (!is_away && table_of[i] < 0) index_set(&tables, seats[i].key, table_of[i] = (int32_t)tables.count);
  }
  meeting->table_count = tables.count;
  meeting->tables = buckets_new(table_of, count, tables.count);
  for (const int32_t *start = meeting->tables.starts; start < meeting->tables.starts + tables.count; start++)
    sort_by_turn(seats, meeting->tables.order + start[0], start[1] - start[0]);
  free(table_of);
  free(tables.slots);
}

PetscErrorCode meeting_convene(const World *world, Meeting *meeting)
{
  const size_t own = meeting->seats.count;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < own; i++)
    if (meeting->hosts.items[i] == world->rank) meeting->hosts.items[i] = NO_RANK;
  PetscCall(route_open(world, meeting->hosts.items, own, &meeting->route));
  LIST_RESERVE(meeting->seats, own + meeting->route.received + 1);
  PetscCall(route_forward(&meeting->route, meeting->seats.items, sizeof(Seat), meeting->seats.items + own));
  lay_tables(meeting, meeting->seats.items, own + meeting->route.received);
  PetscFunctionReturn(0);
}

static char *value_of(const Meeting *meeting, char *values, size_t size, int32_t seat)
{
  const size_t own = meeting->seats.count, number = (size_t)seat;
  return number < own ? values + size * number : meeting->arrivals.items + size * (number - own);
}

PetscErrorCode meeting_hold(Meeting *meeting, void *values, size_t size, Fold fold)
{
  const int32_t *order = meeting->tables.order, *starts = meeting->tables.starts;
  PetscFunctionBeginUser;
  if (!starts) PetscFunctionReturn(0);
  LIST_RESERVE(meeting->arrivals, meeting->route.received * size);
  PetscCall(route_forward(&meeting->route, values, size, meeting->arrivals.items));
  for (const int32_t *start = starts; start < starts + meeting->table_count; start++) {
    char *total = value_of(meeting, values, size, order[start[0]]);
    for (int32_t i = start[0] + 1; i < start[1]; i++) fold(total, value_of(meeting, values, size, order[i]));
    for (int32_t i = start[0] + 1; i < start[1]; i++) memcpy(value_of(meeting, values, size, order[i]), total, size);
  }
  PetscCall(route_back(&meeting->route, meeting->arrivals.items, size, values));
  PetscFunctionReturn(0);
}

PetscErrorCode meeting_close(Meeting *meeting)
{
  PetscFunctionBeginUser;
  PetscCall(route_close(&meeting->route));
  buckets_free(meeting->tables);
  free(meeting->arrivals.items);
  free(meeting->latest.slots);
  free(meeting->hosts.items);
  free(meeting->seats.items);
  *meeting = (Meeting){0};
  PetscFunctionReturn(0);
}
