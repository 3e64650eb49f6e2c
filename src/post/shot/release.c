/* When each fragment leaves its parent. That depends on the base motion alone, so it is known before anything falls. */
#include "post/shot/breakage.h"
#include "post/shot/seams.h"

#define USUAL_SEPARATION 0.05 /* of the parent's size */
#define USUAL_RADIUS 0.25
#define LARGEST_TORN_OFF 2 /* times the size of the piece that goes: a brick does not take the floor with it */
#define KICK_SPREAD 0.4

typedef struct {
  double separation, impact, radius, scatter;
} Thresholds;

typedef struct {
  Breakage *breakage;
  const DeckNode *section;
  int32_t *parent_of; /* each fragment's */
  Thresholds *thresholds;
  Neighbourhood hood;
  Seams seams;
  double *separations; /* of each seam, in the frame before */
} Watch;

static PetscErrorCode read_thresholds(const Watch *watch, size_t index)
{
  const Shot *shot = watch->breakage->shot;
  const double size = watch->breakage->parents.items[watch->parent_of[index]].size;
  Thresholds *own = &watch->thresholds[index];
  *own = (Thresholds){USUAL_SEPARATION * size + 4 * shot->blur, .radius = USUAL_RADIUS * size};
  const struct {
    const char *key;
    double *value;
  } values[] = {
      {"separation", &own->separation}, {"impact", &own->impact}, {"radius", &own->radius}, {"scatter", &own->scatter}};
  PetscFunctionBeginUser;
  for (int i = 0; i < LENGTH(values); i++)
    if (deck_find(watch->section, values[i].key))
      PetscCall(piece_evaluate(shot, index, deck_find(watch->section, values[i].key), values[i].value));
  PetscFunctionReturn(0);
}

/* Scenery makes no cracks with what lies on it. */
static PetscErrorCode find_seams(Watch *watch)
{
  const Breakage *breakage = watch->breakage;
  const Shot *shot = breakage->shot;
  const size_t count = shot->pieces.count;
  bool *chosen = NEW(bool, count);
  int64_t *families = NEW(int64_t, count);
  double *sizes = NEW(double, count);
  PetscErrorCode code = 0;
  for (size_t p = 0; p < breakage->parents.count; p++)
    for (size_t i = (size_t)breakage->firsts.items[p]; i < (size_t)breakage->firsts.items[p + 1] && !code; i++) {
      const ShotPiece *parent = &breakage->parents.items[p];
      watch->parent_of[i] = (int32_t)p;
      chosen[i] = parent_is_broken(breakage, p) || shot->entries.items[parent->entry].motion == MOTION_DYNAMIC;
      families[i] = shot_number(shot, (size_t)breakage->firsts.items[p]);
      sizes[i] = parent->size;
      if (parent_is_broken(breakage, p)) code = read_thresholds(watch, i);
    }
  const double gap = seams_gap(shot, watch->section, breakage->mean_size);
  code = error_agree(shot->world->comm, code);
  if (!code) code = neighbourhood_gather(shot, (NeighbourRequest){chosen, gap, families, sizes}, &watch->hood);
  if (!code) watch->seams = seams_find(&watch->hood, gap);
  watch->separations = NEW(double, watch->seams.list.count);
  free(sizes);
  free(families);
  free(chosen);
  return code;
}

/* It is thrown outward, but not against the push, which comes from whatever is in the way. */
static void let_go(const Watch *watch, size_t index, int64_t frame, Quat rotation, double speed, Vec3 push)
{
  const Shot *shot = watch->breakage->shot;
  const Vec3 arm =
      vec_sub(shot->pieces.items[index].centre, watch->breakage->parents.items[watch->parent_of[index]].centre);
  const uint64_t random = random_key(random_of_node(shot->world, watch->section), (uint64_t)shot_number(shot, index));
  Vec3 way = vec_add_scaled(quat_rotate(rotation, vec_unit_or(arm, arm)), KICK_SPREAD, random_direction(random, 0));
  way = vec_add_scaled(way, -lesser(vec_dot(way, push), 0), push);
  watch->breakage->releases[index] =
      (Release){frame, vec_scale(watch->thresholds[index].scatter * speed, vec_unit_or(way, way))};
}

static bool may_go(const Watch *watch, size_t index)
{
  return watch->breakage->releases[index].frame == NEVER &&
         parent_is_broken(watch->breakage, (size_t)watch->parent_of[index]);
}

static void watch_seam(const Watch *watch, size_t number, int64_t frame, double dt, const Pose *motions)
{
  const Seam *seam = &watch->seams.list.items[number];
  const Neighbour *all = watch->hood.all.items;
  const double before = watch->separations[number];
  double square = 0;
  if (all[seam->ends[0]].family == all[seam->ends[1]].family) return;
  for (int i = 0; i < seam->count; i++)
    square = greater(square, vec_square(seam_opening(seam, motions, seam->points[i])));
  const double now = watch->separations[number] = sqrt(square);
  for (int end = 0; end < 2 && frame; end++) {
    const int32_t own = seam->ends[end];
    const size_t index = (size_t)own - watch->hood.first_own;
    if (!neighbour_is_own(&watch->hood, own) || !may_go(watch, index)) continue;
    const double threshold = watch->thresholds[index].separation;
    if (before <= threshold && now > threshold && all[own].size <= LARGEST_TORN_OFF * all[seam->ends[!end]].family_size)
      let_go(watch, index, frame, motions[own].rotation, (now - before) / dt, vec(0, 0, 0));
  }
}

static void watch_parent(const Watch *watch, size_t parent, int64_t frame, double dt, const Flight *before,
                         const Flight *after)
{
  const Breakage *breakage = watch->breakage;
  const size_t first = (size_t)breakage->firsts.items[parent], beyond = (size_t)breakage->firsts.items[parent + 1];
  double least = INFINITY;
  for (size_t i = first; i < beyond; i++)
    if (may_go(watch, i)) least = lesser(least, watch->thresholds[i].impact);
  const Impact impact = impact_between(breakage->shot, &breakage->parents.items[parent], before, after, dt, least);
  for (size_t i = first; i < beyond && impact.speed > 0; i++) {
    if (!may_go(watch, i)) continue;
    const Vec3 way = vec_sub(piece_nearest(&breakage->shot->pieces.items[i], impact.place), impact.place);
    const double felt = impact.speed / (1 + vec_square(way) / pow(watch->thresholds[i].radius, 2));
    if (felt > watch->thresholds[i].impact) let_go(watch, i, frame, after->rotation, felt, impact.push);
  }
}

static PetscErrorCode watch_frames(Watch *watch)
{
  Shot *shot = watch->breakage->shot;
  const size_t parents = watch->breakage->parents.count;
  Flight *flights = NEW(Flight, shot->pieces.count + 2 * parents), *before = flights + shot->pieces.count,
         *after = before + parents;
  Pose *motions = NEW(Pose, watch->hood.all.count);
  PetscFunctionBeginUser;
  for (int64_t frame = 0; frame < shot->track.frames; frame++) {
    const double dt = frame ? shot->track.times[frame] - shot->track.times[frame - 1] : 0;
    SWAP(Flight *, before, after);
    track_read(watch->breakage->parent_track, frame, after);
    track_read(&shot->track, frame, flights);
    PetscCall(neighbourhood_move(&watch->hood, flights, motions));
    for (size_t p = 0; p < parents && frame; p++) watch_parent(watch, p, frame, dt, &before[p], &after[p]);
    for (size_t n = 0; n < watch->seams.list.count; n++) watch_seam(watch, n, frame, dt, motions);
  }
  free(motions);
  free(flights);
  PetscFunctionReturn(0);
}

typedef struct {
  double bulk;
  int32_t index;
} Ranked;

static int smallest_first(const void *a, const void *b)
{
  const Ranked *first = a, *second = b;
  return first->bulk != second->bulk ? (first->bulk < second->bulk ? -1 : 1) : first->index - second->index;
}

/* Only the smaller fragments go, so that the base motion still shows. Returns the largest. */
static int32_t keep_core(const Watch *watch, size_t parent)
{
  const Breakage *breakage = watch->breakage;
  const int32_t first = breakage->firsts.items[parent], count = breakage->firsts.items[parent + 1] - first;
  Ranked *ranked = NEW(Ranked, count);
  double spare = 0;
  for (int32_t i = 0; i < count; i++) {
    const ShotPiece *fragment = &breakage->shot->pieces.items[first + i];
    ranked[i] = (Ranked){breakage->parents.items[parent].volume > 0 ? fragment->volume : fragment->area, first + i};
    spare += (1 - deck_number(watch->section, "keep")) * ranked[i].bulk;
  }
  qsort(ranked, (size_t)count, sizeof *ranked, smallest_first);
  for (int32_t i = 0; i < count; i++) {
    Release *release = &breakage->releases[ranked[i].index];
    if (release->frame != NEVER) spare -= ranked[i].bulk;
    if (spare < 0 || i == count - 1) *release = (Release){.frame = NEVER};
  }
  const int32_t largest = ranked[count - 1].index;
  free(ranked);
  return largest;
}

/* A fragment that has lost every way to the largest would hang in the air, so it goes with the last that held it. */
static void drop_stranded(const Watch *watch, size_t parent, int32_t largest, int64_t *held)
{
  const int32_t first = watch->breakage->firsts.items[parent], beyond = watch->breakage->firsts.items[parent + 1];
  const int32_t offset = (int32_t)watch->hood.first_own;
  Release *releases = watch->breakage->releases;
  held[largest] = NEVER;
  for (bool changed = true; changed;) {
    changed = false;
    for (int32_t i = first; i < beyond; i++) {
      FOR_EACH_SEAM_END (&watch->seams, offset + i, end) {
        const int32_t other = seam_far_end(&watch->seams, *end) - offset;
        if (other < first || other >= beyond || PetscMin(held[other], releases[i].frame) <= held[i]) continue;
        held[i] = PetscMin(held[other], releases[i].frame);
        changed = true;
      }
    }
  }
  for (int32_t i = first; i < beyond; i++)
    if (held[i] && held[i] < releases[i].frame) releases[i] = (Release){.frame = held[i]};
}

PetscErrorCode releases_find(Breakage *breakage)
{
  const size_t count = breakage->shot->pieces.count;
  Watch watch = {breakage, deck_find(breakage->section, "release"), NEW(int32_t, count),
                 .thresholds = NEW(Thresholds, count)};
  int64_t *held = NEW(int64_t, count);
  breakage->releases = NEW(Release, count);
  for (size_t i = 0; i < count; i++) breakage->releases[i].frame = NEVER;
  PetscErrorCode code = find_seams(&watch);
  if (!code) code = watch_frames(&watch);
  for (size_t p = 0; p < breakage->parents.count && !code; p++)
    if (parent_is_broken(breakage, p)) drop_stranded(&watch, p, keep_core(&watch, p), held);
  seams_clear(&watch.seams);
  free(watch.separations);
  free(watch.thresholds);
  free(watch.parent_of);
  free(held);
  PetscCall(neighbourhood_clear(&watch.hood));
  return code;
}
