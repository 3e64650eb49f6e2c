/* A side runs from a corner of a face to its next, and is known by that corner. */
#include "post/shot/sorting.h"

#include "core/sets.h"
#include "geometry/mesh.h"

#define SAME_POINT 1e-6   /* of the scene's size, */
#define BELOW_EDGES 1e-3  /* but at most this share of the mean edge */
#define BACK_TO_BACK 0.02 /* radians */
#define SLIVER 0.01       /* a face that is this narrow for its length has no direction to trust */
enum { MOST_SIDES_AN_EDGE = 32 };

enum { PARTED = 1, FOLDED = 2 };

/* Two sides that lie on one edge in the first frame. */
typedef struct {
  int32_t sides[2];
  bool opposed;    /* as neighbours on one surface are */
  float angles[2]; /* from each one's face to the other's, through what is behind it */
} Match;

struct Sorting {
  const Polygons *first;
  double tolerance;
  double winding;   /* -1 if the file is inside out */
  int32_t *face_of; /* each corner's */
  bool *is_rim;     /* each side: whether no other has its very vertices */
  LIST(Match) matches;
  uint8_t *fates; /* of each */
};

static int32_t side_end(const Sorting *sorting, int32_t side)
{
  return ring_next(&sorting->first->faces.items[sorting->face_of[side]], side);
}

static Vec3 side_way(const Sorting *sorting, const Polygons *frame, int32_t side)
{
  return vec_sub(polygons_corner(frame, side_end(sorting, side)), polygons_corner(frame, side));
}

static Vec3 side_span(const Sorting *sorting, const Polygons *frame, int32_t side)
{
  return polygons_span(frame, &frame->faces.items[sorting->face_of[side]]);
}

static double angle_behind(const Sorting *sorting, const Polygons *frame, int32_t side, int32_t other)
{
  const Vec3 none = vec(0, 0, 0), normal = vec_unit_or(side_span(sorting, frame, side), none);
  const Vec3 inward = vec_unit_or(vec_cross(normal, side_way(sorting, frame, side)), none);
  const Vec3 onward = vec_cross(side_span(sorting, frame, other), side_way(sorting, frame, other));
  const double angle = atan2(-sorting->winding * vec_dot(onward, normal), vec_dot(onward, inward));
  return angle < BACK_TO_BACK ? angle + 2 * PI : angle;
}

/* How far from the side its face reaches, or the side's length if that is less. */
static double side_lever(const Sorting *sorting, int32_t side)
{
  const double length = vec_length(side_way(sorting, sorting->first, side));
  return length > 0 ? lesser(length, vec_length(side_span(sorting, sorting->first, side)) / length) : 0;
}

typedef struct {
  uint64_t edge; /* its lower point, then its higher */
  int32_t side;
  bool rises;
} SideKey;

static int by_edge(const void *a, const void *b)
{
  const SideKey *first = a, *second = b;
  if (first->edge != second->edge) return first->edge < second->edge ? -1 : 1;
  return first->side - second->side;
}

/* With `heirs`, only the rims, and by the points that stand for their ends. Sides without length are left out. */
static SideKey *sort_sides(const Sorting *sorting, const int32_t *heirs, size_t *count)
{
  const Wedge *corners = sorting->first->corners.items;
  SideKey *keys = NEW(SideKey, sorting->first->corners.count);
  *count = 0;
  for (int32_t side = 0; side < (int32_t)sorting->first->corners.count; side++) {
    int32_t from = corners[side].point, to = corners[side_end(sorting, side)].point;
    if (heirs) from = heirs[from], to = heirs[to];
    if (from != to && (!heirs || sorting->is_rim[side]))
      keys[(*count)++] = (SideKey){(uint64_t)PetscMin(from, to) << 32 | (uint64_t)PetscMax(from, to), side, from < to};
  }
  qsort(keys, *count, sizeof *keys, by_edge);
  return keys;
}

/* Returns whether there are any. */
static bool find_rims(Sorting *sorting)
{
  size_t count;
  bool any = false;
  SideKey *keys = sort_sides(sorting, NULL, &count);
  for (size_t i = 0; i < count; i++)
    any |= sorting->is_rim[keys[i].side] =
        !(i && keys[i - 1].edge == keys[i].edge) && !(i + 1 < count && keys[i + 1].edge == keys[i].edge);
  free(keys);
  return any;
}

static void find_matches(Sorting *sorting)
{
  const Polygons *first = sorting->first;
  int32_t *heirs = points_merge(first->points.items, first->points.count, sorting->tolerance);
  size_t count;
  SideKey *keys = sort_sides(sorting, heirs, &count);
  memset(sorting->is_rim, 0, first->corners.count * sizeof(bool));
  for (size_t i = 0; i < count; i++) {
    sorting->is_rim[keys[i].side] = true;
    for (size_t j = i + 1; j < count && j < i + MOST_SIDES_AN_EDGE && keys[j].edge == keys[i].edge; j++) {
      const int32_t a = keys[i].side, b = keys[j].side;
      LIST_PUSH(sorting->matches,
                (Match){{a, b},
                        keys[i].rises != keys[j].rises,
                        {(float)angle_behind(sorting, first, a, b), (float)angle_behind(sorting, first, b, a)}});
    }
  }
  free(keys);
  free(heirs);
}

/* Six times the volume under the face, down to the point. */
static double cone_under(const Polygons *polygons, const Ring *face, Vec3 apex)
{
  return vec_dot(polygons_span(polygons, face), vec_sub(polygons_corner(polygons, face->first), apex));
}

Sorting *sorting_begin(const Polygons *first)
{
  Sorting *sorting = NEW(Sorting, 1);
  double volume = 0, length = 0;
  Bounds bounds = BOUNDS_EMPTY;
  *sorting = (Sorting){first, .face_of = NEW(int32_t, first->corners.count), NEW(bool, first->corners.count)};
  for (size_t f = 0; f < first->faces.count; f++) {
    const Ring *face = &first->faces.items[f];
    volume += cone_under(first, face, polygons_corner(first, 0));
    for (int32_t side = face->first; side < face->first + face->count; side++) {
      sorting->face_of[side] = (int32_t)f;
      length += vec_length(side_way(sorting, first, side));
      bounds = bounds_include(bounds, polygons_corner(first, side));
    }
  }
  sorting->winding = volume < 0 ? -1 : 1;
  sorting->tolerance =
      lesser(SAME_POINT * bounds_diagonal(bounds), BELOW_EDGES * length / (double)first->corners.count);
  if (find_rims(sorting)) find_matches(sorting);
  sorting->fates = NEW(uint8_t, sorting->matches.count);
  return sorting;
}

void sorting_free(Sorting *sorting)
{
  if (!sorting) return;
  free(sorting->face_of);
  free(sorting->is_rim);
  free(sorting->matches.items);
  free(sorting->fates);
  free(sorting);
}

bool sorting_has_doubts(const Sorting *sorting)
{
  return sorting->matches.count;
}

static bool has_parted(const Sorting *sorting, const Polygons *frame, const Match *match)
{
  const int32_t a = match->sides[0], b = match->sides[1], ends[2] = {b, side_end(sorting, b)};
  const Vec3 start = vec_sub(polygons_corner(frame, a), polygons_corner(frame, ends[match->opposed]));
  const Vec3 end = vec_sub(polygons_corner(frame, side_end(sorting, a)), polygons_corner(frame, ends[!match->opposed]));
  return greater(vec_square(start), vec_square(end)) > 16 * sorting->tolerance * sorting->tolerance;
}

static bool has_folded(const Sorting *sorting, const Polygons *frame, const Match *match, double blur)
{
  const int32_t a = match->sides[0], b = match->sides[1];
  const double turn = fabs(remainder(angle_behind(sorting, frame, a, b) - match->angles[0], 2 * PI));
  return turn > 1e-4 && turn * lesser(side_lever(sorting, a), side_lever(sorting, b)) > 4 * blur + sorting->tolerance;
}

void sorting_watch(Sorting *sorting, const Polygons *frame, double blur)
{
  for (size_t i = 0; i < sorting->matches.count; i++) {
    const Match *match = &sorting->matches.items[i];
    if (sorting->fates[i] & PARTED) continue;
    if (has_parted(sorting, frame, match))
      sorting->fates[i] |= PARTED;
    else if (!sorting->fates[i] && has_folded(sorting, frame, match, blur))
      sorting->fates[i] |= FOLDED;
  }
}

PetscErrorCode sorting_agree(Sorting *sorting, MPI_Comm comm)
{
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sorting->fates, (int)sorting->matches.count, MPI_UINT8_T, MPI_BOR, comm));
  PetscFunctionReturn(0);
}

static double match_cost(const Sorting *sorting, size_t match, int end)
{
  const Match *own = &sorting->matches.items[match];
  return own->angles[end] + (own->opposed ? 0 : 8) + (sorting->fates[match] ? 16 : 0);
}

/* For each side, twice the number of its best match plus its own end of that; -1 for none. Going round the edge from
 * behind a face, the first face that looks the other way closes the same solid. */
static int64_t *choose_matches(const Sorting *sorting)
{
  int64_t *best = NEW(int64_t, sorting->first->corners.count);
  for (size_t side = 0; side < sorting->first->corners.count; side++) best[side] = -1;
  for (size_t i = 0; i < 2 * sorting->matches.count; i++) {
    int64_t *known = &best[sorting->matches.items[i / 2].sides[i % 2]];
    if (sorting->fates[i / 2] & PARTED) continue;
    if (*known < 0 ||
        match_cost(sorting, i / 2, (int)(i % 2)) < match_cost(sorting, (size_t)*known / 2, (int)(*known % 2)))
      *known = (int64_t)i;
  }
  return best;
}

static int32_t *sets_by_vertices(const Sorting *sorting)
{
  const Polygons *first = sorting->first;
  int32_t *sets = sets_new(first->faces.count), *users = NEW(int32_t, first->points.count);
  for (size_t i = 0; i < first->corners.count; i++) {
    int32_t *user = &users[first->corners.items[i].point];
    if (*user) sets_join(sets, *user - 1, sorting->face_of[i]);
    *user = sorting->face_of[i] + 1;
  }
  free(users);
  return sets;
}

static bool is_sliver(const Sorting *sorting, int32_t face)
{
  const Ring *ring = &sorting->first->faces.items[face];
  double longest = 0;
  for (int32_t side = ring->first; side < ring->first + ring->count; side++)
    longest = greater(longest, vec_square(side_way(sorting, sorting->first, side)));
  return vec_length(polygons_span(sorting->first, ring)) <= SLIVER * longest;
}

/* On an open surface, a fold or another name is all that shows where one piece ends. A sliver chooses only if no other
 * face has chosen it. `is_open`, if not NULL, is by face. */
static int32_t *join_faces(const Sorting *sorting, const int64_t *best, const bool *is_open)
{
  const Ring *faces = sorting->first->faces.items;
  int32_t *sets = sets_by_vertices(sorting);
  bool *is_joined = NEW(bool, sorting->first->faces.count);
  for (int slivers = 0; slivers < 2; slivers++)
    for (size_t side = 0; side < sorting->first->corners.count; side++) {
      if (best[side] < 0) continue;
      const Match *match = &sorting->matches.items[best[side] / 2];
      const int32_t own = sorting->face_of[side], other = sorting->face_of[match->sides[!(best[side] % 2)]];
      const bool is_mutual = best[match->sides[!(best[side] % 2)]] / 2 == best[side] / 2;
      if (slivers ? is_joined[own] : !is_mutual && is_sliver(sorting, own)) continue;
      if (is_open && is_open[own] && (sorting->fates[best[side] / 2] || faces[own].label != faces[other].label))
        continue;
      sets_join(sets, own, other);
      is_joined[own] = is_joined[other] = true;
    }
  free(is_joined);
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

/* A face that rounding has shrunk to a point has no side to go by. Programs write a piece's faces in a row. */
static void join_specks(const Sorting *sorting, int32_t *sets)
{
  const Polygons *first = sorting->first;
  for (int32_t f = 0; f < (int32_t)first->faces.count && first->faces.count > 1; f++) {
    const Ring *face = &first->faces.items[f];
    bool is_speck = true;
    for (int32_t side = face->first; side < face->first + face->count; side++)
      is_speck = is_speck && vec_length(side_way(sorting, first, side)) <= sorting->tolerance &&
                 (side == face->first || first->corners.items[side].point != first->corners.items[face->first].point);
    if (is_speck && sorting->matches.count) sets_join(sets, f, f ? f - 1 : 1);
  }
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
      lump->volume +=
          sorting->winding * cone_under(first, face, polygons_corner(first, first->faces.items[shell].first));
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
  int64_t *best = choose_matches(sorting);
  int32_t *sets = join_faces(sorting, best, NULL), *pieces = NEW(int32_t, sorting->first->faces.count);
  bool *is_open = find_open_faces(sorting, best, sets);
  free(sets);
  sets = join_faces(sorting, best, is_open);
  join_specks(sorting, sets);
  join_cavities(sorting, is_open, sets);
  *count = 0;
  for (int32_t f = 0; f < (int32_t)sorting->first->faces.count; f++)
    pieces[f] = sets_find(sets, f) == f ? (*count)++ : pieces[sets_find(sets, f)];
  free(is_open);
  free(sets);
  free(best);
  return pieces;
}
