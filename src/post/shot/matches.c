/* Finds the matches in the first frame, and what becomes of them in the others. */
#include "post/shot/matches.h"

#include <string.h>

#include "core/sets.h"

#define SAME_POINT 1e-6   /* of the scene's size, */
#define BELOW_EDGES 1e-3  /* but at most this share of the mean edge */
#define BACK_TO_BACK 0.02 /* radians, besides what rounding explains */
#define VAGUE 0.4         /* radians: an angle that rounding can change by this much decides nothing */
enum { MOST_SIDES_AN_EDGE = 32 };

static Vec3 side_span(const Sorting *sorting, const Polygons *frame, int32_t side)
{
  return polygons_span(frame, &frame->faces.items[sorting->face_of[side]]);
}

static double angle_behind(const Sorting *sorting, const Polygons *frame, int32_t side, int32_t other)
{
  const Vec3 none = vec(0, 0, 0), normal = vec_unit_or(side_span(sorting, frame, side), none);
  const Vec3 inward = vec_unit_or(vec_cross(normal, side_way(sorting, frame, side)), none);
  const Vec3 onward = vec_cross(side_span(sorting, frame, other), side_way(sorting, frame, other));
  return atan2((sorting->is_inverted[sorting->face_of[side]] ? 1 : -1) * vec_dot(onward, normal),
               vec_dot(onward, inward));
}

/* The side's length, or its face's width if that is less. */
static double side_lever(const Sorting *sorting, int32_t side)
{
  const Ring *face = &sorting->first->faces.items[sorting->face_of[side]];
  double longest = 0;
  for (int32_t other = face->first; other < face->first + face->count; other++)
    longest = greater(longest, vec_square(side_way(sorting, sorting->first, other)));
  return sqrt(lesser(vec_square(side_way(sorting, sorting->first, side)),
                     vec_square(side_span(sorting, sorting->first, side)) / longest));
}

/* A face that lies back to back with another has it at the end of a full turn, not at the start. */
static Match match_of(const Sorting *sorting, int32_t a, int32_t b, bool opposed)
{
  const double lever = lesser(side_lever(sorting, a), side_lever(sorting, b)), doubt = 4 * sorting->blur / lever;
  Match match = {{a, b}, opposed, !(doubt < VAGUE), .lever = (float)lever};
  for (int end = 0; end < 2; end++) {
    const double angle = angle_behind(sorting, sorting->first, match.sides[end], match.sides[!end]);
    match.angles[end] = (float)(angle < BACK_TO_BACK + lesser(doubt, VAGUE) ? angle + 2 * PI : angle);
  }
  return match;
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

int32_t *sets_by_vertices(const Sorting *sorting)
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

typedef struct {
  int64_t votes; /* for facing outward */
  double volume;
  bool is_open;
} Cluster;

/* Where solids touch, the faces between them lie behind the outer ones. So the sides that meet there say which way a
 * cluster faces, whatever ground hangs on it. Without any, the volume of a closed one does. */
static void find_inverted(Sorting *sorting)
{
  const Polygons *first = sorting->first;
  const Match *const matches = sorting->matches.items, *const end = matches + sorting->matches.count;
  int32_t *sets = sets_by_vertices(sorting), *partners = NEW(int32_t, first->corners.count);
  Cluster *clusters = NEW(Cluster, first->faces.count);
  for (const Match *match = matches; match < end; match++) {
    sets_join(sets, sorting->face_of[match->sides[0]], sorting->face_of[match->sides[1]]);
    partners[match->sides[0]]++, partners[match->sides[1]]++;
  }
  for (const Match *match = matches; match < end; match++) {
    const double bend = PI - match->angles[0];
    if (match->opposed && !match->is_vague && partners[match->sides[0]] > 1 && fabs(bend) > VAGUE &&
        fabs(bend) < PI - VAGUE)
      clusters[sets_find(sets, sorting->face_of[match->sides[0]])].votes += bend > 0 ? 1 : -1;
  }
  for (int32_t f = 0; f < (int32_t)first->faces.count; f++) {
    const Ring *face = &first->faces.items[f];
    const int32_t head = sets_find(sets, f);
    clusters[head].volume += cone_under(first, face, polygons_corner(first, first->faces.items[head].first));
    for (int32_t side = face->first; side < face->first + face->count; side++)
      clusters[head].is_open |= sorting->is_rim[side] && !partners[side];
  }
  for (int32_t f = 0; f < (int32_t)first->faces.count; f++) {
    const Cluster *cluster = &clusters[sets_find(sets, f)];
    sorting->is_inverted[f] = cluster->votes ? cluster->votes < 0 : !cluster->is_open && cluster->volume < 0;
  }
  free(clusters);
  free(partners);
  free(sets);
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
    for (size_t j = i + 1; j < count && j < i + MOST_SIDES_AN_EDGE && keys[j].edge == keys[i].edge; j++)
      if (sorting->face_of[keys[i].side] != sorting->face_of[keys[j].side])
        LIST_PUSH(sorting->matches, match_of(sorting, keys[i].side, keys[j].side, keys[i].rises != keys[j].rises));
  }
  free(keys);
  free(heirs);
  find_inverted(sorting);
  for (Match *match = sorting->matches.items; match < sorting->matches.items + sorting->matches.count; match++)
    if (sorting->is_inverted[sorting->face_of[match->sides[0]]])
      *match = match_of(sorting, match->sides[0], match->sides[1], match->opposed);
}

Sorting *sorting_begin(const Polygons *first, double blur)
{
  Sorting *sorting = NEW(Sorting, 1);
  Bounds bounds = BOUNDS_EMPTY;
  *sorting = (Sorting){first, .blur = blur, .face_of = NEW(int32_t, first->corners.count),
                       NEW(bool, first->faces.count), NEW(bool, first->corners.count)};
  for (size_t f = 0; f < first->faces.count; f++) {
    const Ring *face = &first->faces.items[f];
    for (int32_t side = face->first; side < face->first + face->count; side++) {
      sorting->face_of[side] = (int32_t)f;
      bounds = bounds_include(bounds, polygons_corner(first, side));
    }
  }
  sorting->tolerance = lesser(SAME_POINT * bounds_diagonal(bounds), BELOW_EDGES * polygons_mean_side(first));
  if (find_rims(sorting)) find_matches(sorting);
  sorting->fates = NEW(uint8_t, sorting->matches.count);
  return sorting;
}

void sorting_free(Sorting *sorting)
{
  if (!sorting) return;
  free(sorting->face_of);
  free(sorting->is_inverted);
  free(sorting->is_rim);
  free(sorting->matches.items);
  free(sorting->fates);
  free(sorting);
}

bool sorting_has_doubts(const Sorting *sorting)
{
  return sorting->matches.count;
}

int32_t sorting_doubled_face(const Sorting *sorting, const int32_t *pieces)
{
  for (const Match *match = sorting->matches.items; match < sorting->matches.items + sorting->matches.count; match++) {
    const int32_t a = sorting->face_of[match->sides[0]], b = sorting->face_of[match->sides[1]];
    if (!match->opposed && !match->is_vague && fabs(match->angles[0] - 2 * PI) < BACK_TO_BACK && pieces[a] == pieces[b])
      return a;
  }
  return -1;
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
  return turn > 1e-4 && turn * match->lever > 4 * blur + sorting->tolerance;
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
