/* Joins faces into pieces, by their vertices and by the matches that last. */
#include "core/sets.h"
#include "geometry/mesh.h"
#include "post/shot/matches.h"

enum { SPECK_SEARCH = 4096 }; /* faces either way */

static double match_cost(const Sorting *sorting, size_t match, int end)
{
  const Match *own = &sorting->matches.items[match];
  return own->angles[end] + (own->opposed ? 0 : 8) + (sorting->fates[match] ? 16 : 0);
}

/* For each side. */
typedef struct {
  int64_t *best;   /* twice the number of its best match, plus its own end of that; -1 for none */
  uint8_t *counts; /* of the matches that have not parted */
  bool *is_vague;  /* whether any of those is */
} Choices;

/* Going round the edge from behind a face, the first face that looks the other way closes the same solid. */
static Choices choose_matches(const Sorting *sorting)
{
  const size_t sides = sorting->first->corners.count;
  const Choices choices = {NEW(int64_t, sides), NEW(uint8_t, sides), NEW(bool, sides)};
  for (size_t side = 0; side < sides; side++) choices.best[side] = -1;
  for (size_t i = 0; i < 2 * sorting->matches.count; i++) {
    const int32_t side = sorting->matches.items[i / 2].sides[i % 2];
    const int64_t known = choices.best[side];
    if (sorting->fates[i / 2] & PARTED) continue;
    choices.counts[side]++;
    choices.is_vague[side] |= sorting->matches.items[i / 2].is_vague;
    if (known < 0 ||
        match_cost(sorting, i / 2, (int)(i % 2)) < match_cost(sorting, (size_t)known / 2, (int)(known % 2)))
      choices.best[side] = (int64_t)i;
  }
  return choices;
}

/* Whether the match is one of several, among which its angle cannot choose. */
static bool is_guess(const Sorting *sorting, const Choices *choices, size_t match)
{
  const Match *own = &sorting->matches.items[match];
  return (choices->is_vague[own->sides[0]] || choices->is_vague[own->sides[1]]) &&
         (choices->counts[own->sides[0]] > 1 || choices->counts[own->sides[1]] > 1);
}

/* On an open surface, a fold or another name is all that shows where one piece ends. `is_open` is by face, or NULL. */
static bool may_join(const Sorting *sorting, const bool *is_open, size_t match)
{
  const Ring *faces = sorting->first->faces.items;
  const int32_t *sides = sorting->matches.items[match].sides, a = sorting->face_of[sides[0]],
                b = sorting->face_of[sides[1]];
  if (sorting->fates[match] & PARTED) return false;
  return !is_open || !(is_open[a] || is_open[b]) || (!sorting->fates[match] && faces[a].label == faces[b].label);
}

/* Two sets that each lack a face at one edge are halves of one piece. */
static void join_halves(const Sorting *sorting, const bool *is_open, int32_t *sets)
{
  bool *is_shut = NEW(bool, sorting->first->corners.count);
  for (int pass = 0; pass < 2; pass++)
    for (size_t i = 0; i < sorting->matches.count; i++) {
      const Match *match = &sorting->matches.items[i];
      const int32_t a = match->sides[0], b = match->sides[1];
      if (!match->opposed || !may_join(sorting, is_open, i)) continue;
      if (pass && !is_shut[a] && !is_shut[b]) sets_join(sets, sorting->face_of[a], sorting->face_of[b]);
      if (sets_find(sets, sorting->face_of[a]) == sets_find(sets, sorting->face_of[b])) is_shut[a] = is_shut[b] = true;
    }
  free(is_shut);
}

/* A guess may add a stray face to a piece, but never joins two. */
static int32_t *join_faces(const Sorting *sorting, const Choices *choices, const bool *is_open)
{
  int32_t *sets = sets_by_vertices(sorting);
  bool *is_sure = NEW(bool, sorting->first->faces.count); /* of a set: whether more than guesses hold it together */
  for (int guesses = 0; guesses < 2; guesses++)
    for (size_t side = 0; side < sorting->first->corners.count; side++) {
      const int64_t best = choices->best[side];
      if (best < 0 || is_guess(sorting, choices, (size_t)best / 2) != guesses) continue;
      const int32_t own = sorting->face_of[side],
                    other = sorting->face_of[sorting->matches.items[best / 2].sides[!(best % 2)]];
      const int sure = is_sure[sets_find(sets, own)] + is_sure[sets_find(sets, other)];
      if ((guesses && sure == 2) || !may_join(sorting, is_open, (size_t)best / 2)) continue;
      sets_join(sets, own, other);
      is_sure[sets_find(sets, own)] = sure || (!guesses && !choices->is_vague[side]);
    }
  free(is_sure);
  join_halves(sorting, is_open, sets);
  return sets;
}

static bool *find_open_faces(const Sorting *sorting, const int64_t *best, int32_t *sets)
{
  bool *is_open = NEW(bool, sorting->first->faces.count);
  for (size_t side = 0; side < sorting->first->corners.count; side++)
    if (sorting->is_rim[side] && best[side] < 0) is_open[sets_find(sets, sorting->face_of[side])] = true;
  for (int32_t f = 0; f < (int32_t)sorting->first->faces.count; f++) is_open[f] = is_open[sets_find(sets, f)];
  return is_open;
}

bool sorting_is_speck(const Sorting *sorting, const Ring *face)
{
  for (int32_t side = face->first; side < face->first + face->count; side++)
    if (vec_length(side_way(sorting, sorting->first, side)) > sorting->tolerance) return false;
  return true;
}

static bool may_own_speck(const Sorting *sorting, const Ring *face, const Ring *speck)
{
  const Vec3 point = polygons_corner(sorting->first, speck->first);
  bool meets = false;
  for (int32_t side = face->first; side < face->first + face->count; side++)
    meets |= vec_length(vec_sub(polygons_corner(sorting->first, side), point)) <= sorting->tolerance;
  return meets && face->label == speck->label && !sorting_is_speck(sorting, face);
}

/* A face that rounding has shrunk to a point has no side to go by. Programs write a piece's faces in a row, so unless
 * it shares a vertex, it goes with the nearest face in the file that has a corner there. */
static void join_specks(const Sorting *sorting, int32_t *sets)
{
  const Ring *faces = sorting->first->faces.items;
  const int32_t count = (int32_t)sorting->first->faces.count;
  int32_t *members = NEW(int32_t, count);
  for (int32_t f = 0; f < count; f++) members[sets_find(sets, f)]++;
  for (int32_t f = 0; f < count; f++) {
    if (members[f] != 1 || !sorting_is_speck(sorting, &faces[f])) continue;
    for (int32_t step = 1; step <= 2 * SPECK_SEARCH; step++) {
      const int32_t other = f + (step % 2 ? -(step + 1) / 2 : step / 2);
      if (other < 0 || other >= count || !may_own_speck(sorting, &faces[other], &faces[f])) continue;
      sets_join(sets, f, other);
      break;
    }
  }
  free(members);
}

typedef struct {
  double volume;
  Bounds bounds;
} Lump;

static bool shell_holds(const Polygons *first, int32_t *sets, int32_t shell, Vec3 point)
{
  Indices faces = {0};
  for (int32_t f = shell; f < (int32_t)first->faces.count; f++)
    if (sets_find(sets, f) == shell) LIST_PUSH(faces, f);
  Polygons own = polygons_extract(first, faces.items, faces.count);
  Surface surface = polygons_surface(&own, point);
  Mesh *mesh = mesh_new(&surface, surface_count(&surface), 0);
  const bool holds = mesh_winding(mesh, vec(0, 0, 0));
  mesh_free(mesh);
  polygons_clear(&own);
  free(faces.items);
  return holds;
}

/* A closed shell that faces inward, inside another, is a cavity of that one. */
static void join_cavities(const Sorting *sorting, const bool *is_open, int32_t *sets)
{
  const Polygons *first = sorting->first;
  Indices shells = {0};
  LIST(Lump) lumps = {0};
  int32_t *places = NEW(int32_t, first->faces.count);
  for (int32_t f = 0; f < (int32_t)first->faces.count; f++) {
    const Ring *face = &first->faces.items[f];
    const int32_t shell = sets_find(sets, f);
    if (shell == f) places[f] = (int32_t)shells.count, LIST_PUSH(shells, f), LIST_PUSH(lumps, (Lump){0, BOUNDS_EMPTY});
    Lump *lump = &lumps.items[places[shell]];
    if (!is_open[shell])
      lump->volume += cone_under(first, face, polygons_corner(first, first->faces.items[shell].first));
    for (int32_t i = 0; i < face->count; i++)
      lump->bounds = bounds_include(lump->bounds, polygons_corner(first, face->first + i));
  }
  for (size_t inner = 0; inner < lumps.count; inner++)
    for (size_t outer = 0; outer < lumps.count && lumps.items[inner].volume < 0; outer++) {
      const Bounds room = bounds_grow(lumps.items[outer].bounds, -sorting->tolerance);
      if (lumps.items[outer].volume <= 0 || !bounds_contain(&room, &lumps.items[inner].bounds)) continue;
      const Vec3 point = polygons_corner(first, first->faces.items[shells.items[inner]].first);
      if (!shell_holds(first, sets, sets_find(sets, shells.items[outer]), point)) continue;
      sets_join(sets, shells.items[inner], shells.items[outer]);
      break;
    }
  free(places);
  free(lumps.items);
  free(shells.items);
}

int32_t *sorting_pieces(const Sorting *sorting, int32_t *count)
{
  const Choices choices = choose_matches(sorting);
  int32_t *sets = join_faces(sorting, &choices, NULL), *pieces = NEW(int32_t, sorting->first->faces.count);
  bool *is_open = find_open_faces(sorting, choices.best, sets);
  free(sets);
  sets = join_faces(sorting, &choices, is_open);
  join_specks(sorting, sets);
  join_cavities(sorting, is_open, sets);
  *count = 0;
  for (int32_t f = 0; f < (int32_t)sorting->first->faces.count; f++)
    pieces[f] = sets_find(sets, f) == f ? (*count)++ : pieces[sets_find(sets, f)];
  free(is_open);
  free(sets);
  free(choices.best);
  free(choices.counts);
  free(choices.is_vague);
  return pieces;
}
