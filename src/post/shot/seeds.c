/* Many more points than are needed are drawn evenly. Each then waits a random time, at a rate that is the density
 * there, and those that come first are the seeds (Efraimidis and Spirakis, Inf. Process. Lett. 97 (2006) 181-185). */
#include "geometry/edges.h"
#include "post/shot/breakage.h"

enum { CANDIDATES_A_SEED = 24, SPARE_CANDIDATES = 100, DRAWS_A_CANDIDATE = 200 };
#define CREASE_WIDTH 0.1 /* of the piece's size */
#define IMPACT_WIDTH 0.2

typedef struct {
  Vec3 point;
  double wait;
} Candidate;

typedef LIST(Candidate) Candidates;

/* A mesh whose triangles are the creases, each with two corners at one end. NULL if there is none. */
static Mesh *find_creases(const Surface *surface, double degrees)
{
  int32_t *ring = edges_link(surface);
  Surface creases = {0};
  for (int32_t side = 0; side < (int32_t)surface->corners.count; side++) {
    if (ring[side] <= side) continue;
    const Vec3 own = triangle_span(surface_triangle(surface, (size_t)side / 3));
    const Vec3 other = triangle_span(surface_triangle(surface, (size_t)ring[side] / 3));
    if (vec_dot(own, other) >= cos(degrees * PI / 180) * vec_length(own) * vec_length(other)) continue;
    const size_t first = creases.points.count;
    LIST_PUSH(creases.points, surface->points.items[surface->corners.items[side]]);
    LIST_PUSH(creases.points, surface->points.items[surface->corners.items[side_next(side)]]);
    surface_add_triangle(&creases, first, first + 1, first + 1, false);
  }
  free(ring);
  return surface_count(&creases) ? mesh_new(&creases, 0, 0) : NULL;
}

static void draw_inside(const Surface *closed, size_t count, uint64_t random, Candidates *candidates)
{
  Surface copy = {0};
  surface_append(&copy, closed);
  Mesh *mesh = mesh_new(&copy, surface_count(&copy), 0);
  const Bounds box = surface_bounds(closed);
  for (uint64_t draw = 0; candidates->count < count && draw < DRAWS_A_CANDIDATE * count; draw++) {
    const Vec3 shares = vec(random_uniform(random, 3 * draw), random_uniform(random, 3 * draw + 1),
                            random_uniform(random, 3 * draw + 2));
    const Vec3 point = vec_add(box.lower, vec_times(shares, vec_sub(box.upper, box.lower)));
    if (mesh_winding(mesh, point)) LIST_PUSH(*candidates, (Candidate){.point = point});
  }
  mesh_free(mesh);
}

static void draw_on(const Surface *surface, size_t count, uint64_t random, Candidates *candidates)
{
  const double share = surface_area(surface) / (double)count;
  double due = random_uniform(random, 0);
  for (size_t t = 0; t < surface_count(surface) && share > 0; t++) {
    const Triangle triangle = surface_triangle(surface, t);
    due += vec_length(triangle_span(triangle)) / 2 / share;
    for (int64_t n = 0; n < (int64_t)due; n++) {
      const uint64_t key = random_key(random, candidates->count + 1);
      const Vec3 edge = vec_between(triangle.at[1], triangle.at[2], random_uniform(key, 0));
      LIST_PUSH(*candidates, (Candidate){.point = vec_between(triangle.at[0], edge, sqrt(random_uniform(key, 1)))});
    }
    due -= floor(due);
  }
}

static double bell(double distance, double width)
{
  return exp(-distance * distance / (width * width));
}

static double impact_nearness(const ShotPiece *piece, const Impacts *impacts, Vec3 point)
{
  double most = 0;
  for (const Impact *impact = impacts->strongest; impact < impacts->strongest + IMPACTS_KEPT && impact->speed > 0;
       impact++) {
    const double distance = vec_length(vec_sub(vec_add(point, piece->centre), impact->place));
    most = greater(most, impact->speed / impacts->strongest->speed * bell(distance, IMPACT_WIDTH * piece->size));
  }
  return most;
}

static PetscErrorCode set_waits(const ShotPiece *piece, const DeckNode *section, const Impacts *impacts,
                                const Mesh *creases, uint64_t random, Candidates *candidates)
{
  const double at_creases = deck_number(section, "creases"), at_impacts = deck_number(section, "impacts");
  const double width = CREASE_WIDTH * piece->size;
  PetscFunctionBeginUser;
  for (size_t i = 0; i < candidates->count; i++) {
    const Vec3 point = candidates->items[i].point, at = vec_add(point, piece->centre);
    double density;
    PetscCall(deck_evaluate(section, "density", (Binding[]){{"x", at.x, NULL}, {"y", at.y, NULL}, {"z", at.z, NULL}}, 3,
                            &density));
    density *= 1 + at_impacts * impact_nearness(piece, impacts, point) +
               (creases ? at_creases * bell(mesh_distance_within(creases, point, 4 * width), width) : 0);
    candidates->items[i].wait = density > 0 ? -log1p(-random_uniform(random, i)) / density : INFINITY;
  }
  PetscFunctionReturn(0);
}

static int soonest_first(const void *a, const void *b)
{
  const double first = ((const Candidate *)a)->wait, second = ((const Candidate *)b)->wait;
  return (first > second) - (first < second);
}

PetscErrorCode seeds_place(const ShotPiece *piece, const DeckNode *section, const Impacts *impacts, size_t count,
                           uint64_t random, Points *seeds)
{
  const size_t wanted = CANDIDATES_A_SEED * count + SPARE_CANDIDATES;
  Candidates candidates = {0};
  Surface surface;
  if (piece_enclose(piece, &surface) != 0) draw_inside(&surface, wanted, random_key(random, 0), &candidates);
  if (candidates.count < 2 * count) draw_on(&surface, wanted, random_key(random, 1), &candidates); /* it is thin */
  Mesh *creases =
      deck_number(section, "creases") > 0 ? find_creases(&surface, deck_number(section, "crease_angle")) : NULL;
  const PetscErrorCode code = set_waits(piece, section, impacts, creases, random_key(random, 2), &candidates);
  if (candidates.count) qsort(candidates.items, candidates.count, sizeof(Candidate), soonest_first);
  for (size_t i = 0; i < candidates.count && i < count && isfinite(candidates.items[i].wait); i++)
    LIST_PUSH(*seeds, candidates.items[i].point);
  mesh_free(creases);
  surface_clear(&surface);
  free(candidates.items);
  return code;
}
