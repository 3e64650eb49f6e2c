#include "post/shot/refracture.h"

#include "post/shot/breakage.h"

#define MOST_FRAGMENTS_A_RANK 2e7

// clang-format off
static const Key release_keys[] = {
    {"separation", KEY_NUMBER, NULL, "m", "a fragment goes when a piece that it touched has parted from it by this much; by default 5% of its parent's size",
     .range = "(0, inf)", .variables = PIECE_VARIABLES},
    {"impact", KEY_NUMBER, "1", "m/s", "or when a blow beside it changes its parent's velocity by this much",
     .range = "(0, inf)", .variables = PIECE_VARIABLES},
    {"radius", KEY_NUMBER, NULL, "m", "a blow counts half at this distance; by default a quarter of the parent's size",
     .range = "(0, inf)", .variables = PIECE_VARIABLES},
    {"gap", KEY_NUMBER, NULL, "m", "pieces this near each other touch; by default 1% of their mean size, plus their rounding",
     .range = "(0, inf)"},
    {"keep", KEY_NUMBER, "0.5", NULL, "the share of a parent that stays on its path, in its largest fragments; the very largest always does",
     .range = "[0, 1]"},
    {"scatter", KEY_NUMBER, "0.2", NULL, "a fragment is thrown outward at this share of the speed of the blow or the parting",
     .range = "[0, 100]", .variables = PIECE_VARIABLES},
    {"ground", KEY_NUMBER, NULL, "m", "the height, against gravity, of a floor that only the fragments meet", .range = "[-1e12, 1e12]"},
    {"friction", KEY_NUMBER, "0.6", NULL, "of the fragments, on anything", .range = "[0, 1e6]"},
    {"restitution", KEY_NUMBER, "0", NULL, "the share of their speed of impact that comes back", .range = "[0, 1]"},
    {0}};

const Key refracture_keys[] = {
    {"pieces", KEY_NUMBER, "8", NULL, "the Voronoi seeds in each piece, rounded; 0 or 1 leaves it whole", .range = "[0, 1e5]",
     .variables = PIECE_VARIABLES},
    CHOICE_KEYS,
    {"creases", KEY_NUMBER, "4", NULL, "the density of seeds that a crease adds to the even density of 1", .range = "[0, 1e12]"},
    {"crease_angle", KEY_NUMBER, "30", "degrees", "an edge is a crease if the surface turns there by more", .range = "(0, 180)"},
    {"impacts", KEY_NUMBER, "10", NULL, "the density that a piece's hardest impact adds", .range = "[0, 1e12]"},
    {"density", KEY_NUMBER, "1", NULL, "a factor on the density, at a place in the cache's first frame", .range = "[0, 1e100]",
     .variables = "x y z"},
    {"release", KEY_CHOICE, "{}", NULL, "when fragments leave their parent, and how they then fall", .choices = "never",
     .keys = release_keys},
    {0}};
// clang-format on

static PetscErrorCode count_seeds(const Shot *shot, const DeckNode *node, bool *chosen, double *counts)
{
  double total = 0;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < shot->pieces.count; i++) {
    if (chosen[i]) PetscCall(piece_evaluate(shot, i, node, &counts[i]));
    counts[i] = round(counts[i]);
    chosen[i] = counts[i] > 1 && shot->pieces.items[i].area > 0;
    total += counts[i];
  }
  DeckCheck(total <= MOST_FRAGMENTS_A_RANK, node, "a rank would have %.3g fragments; use fewer, or more ranks", total);
  PetscFunctionReturn(0);
}

/* A piece that does not come apart is its own one fragment. */
static PetscErrorCode break_piece(Breakage *breakage, size_t index, size_t count, const Impacts *impacts,
                                  ShotPieces *fragments)
{
  const Shot *shot = breakage->shot;
  ShotPiece *piece = &shot->pieces.items[index];
  const uint64_t random =
      random_key(random_of_node(shot->world, breakage->section), (uint64_t)shot_number(shot, index));
  const size_t first = fragments->count;
  Points seeds = {0};
  const PetscErrorCode code = count ? seeds_place(piece, breakage->section, impacts, count, random, &seeds) : 0;
  if (!code && seeds.count > 1) piece_cut(shot, piece, &seeds, fragments);
  free(seeds.items);
  LIST_PUSH(breakage->firsts, (int32_t)first);
  if (fragments->count > first + 1) return code;
  if (fragments->count > first) piece_clear(&fragments->items[--fragments->count]);
  LIST_PUSH(*fragments, *piece);
  piece->skin = (Polygons){0};
  piece->shape = NULL;
  return code;
}

/* Whether it has no volume though it is far from flat. */
static bool is_open_shell(const ShotPiece *piece)
{
  Vec3 span = vec(0, 0, 0);
  for (size_t f = 0; f < piece->skin.faces.count; f++)
    span = vec_add(span, polygons_span(&piece->skin, &piece->skin.faces.items[f]));
  return piece->volume == 0 && vec_length(span) / 2 < 0.5 * piece->area;
}

static PetscErrorCode break_pieces(Breakage *breakage, bool *chosen)
{
  Shot *shot = breakage->shot;
  double *counts = NEW(double, shot->pieces.count);
  ShotPieces fragments = {0};
  int64_t open = 0, broken = 0;
  PetscFunctionBeginUser;
  PetscErrorCode code = count_seeds(shot, deck_find(breakage->section, "pieces"), chosen, counts);
  Impacts *impacts = impacts_record(shot, chosen);
  PetscCall(shot_mean_size(shot, chosen, &breakage->mean_size));
  for (size_t i = 0; i < shot->pieces.count && !code; i++) {
    open += chosen[i] && is_open_shell(&shot->pieces.items[i]);
    code = break_piece(breakage, i, chosen[i] ? (size_t)counts[i] : 0, &impacts[i], &fragments);
  }
  LIST_PUSH(breakage->firsts, (int32_t)fragments.count);
  breakage->parents = shot->pieces;
  shot->pieces = fragments;
  free(impacts);
  free(counts);
  PetscCall(error_agree(shot->world->comm, code));
  for (size_t i = 0; i < breakage->parents.count; i++) broken += parent_is_broken(breakage, i);
  if (!shot_total(shot, broken) && breakage->mean_size > 0) {
    deck_warn(shot->world, breakage->section, "no piece comes apart; `density` must be above 0 somewhere in them");
    breakage->mean_size = 0;
  }
  if ((open = shot_total(shot, open)))
    deck_warn(
        shot->world, breakage->section,
        "%lld of the pieces are open, or their faces disagree on which side is out, so they break as hollow shells",
        (long long)open);
  PetscFunctionReturn(0);
}

static Flight riding(const ShotPiece *parent, const Flight *flight, const ShotPiece *fragment)
{
  const Vec3 centre = pose_to_world(piece_motion(parent->centre, flight), fragment->centre);
  return (Flight){centre, flight->rotation,
                  vec_add(flight->velocity, vec_cross(flight->spin, vec_sub(centre, flight->centre))), flight->spin};
}

/* Moves the parents' track aside, and gives the shot one on which every fragment rides. */
static PetscErrorCode set_riding(Breakage *breakage)
{
  Shot *shot = breakage->shot;
  Track *old = breakage->parent_track;
  PetscFunctionBeginUser;
  SWAP(Track, *old, shot->track);
  PetscCall(track_open(shot->world, shot->pieces.count, old->times, old->frames, &shot->track));
  Flight *parents = NEW(Flight, old->count + shot->pieces.count), *flights = parents + old->count;
  for (int64_t frame = 0; frame < old->frames; frame++) {
    track_read(old, frame, parents);
    for (size_t p = 0; p < old->count; p++)
      for (int32_t i = breakage->firsts.items[p]; i < breakage->firsts.items[p + 1]; i++)
        flights[i] = parent_is_broken(breakage, p)
                         ? riding(&breakage->parents.items[p], &parents[p], &shot->pieces.items[i])
                         : parents[p];
    track_write(&shot->track, frame, flights);
  }
  free(parents);
  PetscFunctionReturn(shot_review(shot));
}

PetscErrorCode refracture(Shot *shot, const DeckNode *section)
{
  Track earlier = {0};
  Breakage breakage = {shot, section, .parent_track = &earlier};
  const bool releases = deck_is_map(deck_find(section, "release"));
  bool *chosen;
  PetscErrorCode code = choose_pieces(shot, section, &chosen);
  if (!code) code = break_pieces(&breakage, chosen);
  if (!code) code = set_riding(&breakage);
  if (!code && releases && shot->is_reversed)
    deck_warn(
        shot->world, section,
        "fragments that are released after `reverse` never reach their place; to have them assemble, put it first");
  if (!code && releases && breakage.mean_size > 0) code = releases_find(&breakage);
  if (!code && breakage.releases) code = fragments_fall(&breakage);
  if (!code) code = shot_retire_track(shot, &earlier);
  track_close(&earlier);
  pieces_clear(&breakage.parents);
  free(breakage.firsts.items);
  free(breakage.releases);
  free(chosen);
  return code;
}
