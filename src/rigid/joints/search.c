/* Finds the bodies that joints name. Each rank looks among its own, outward from the point along one axis. */
#include "rigid/joints/entry.h"

typedef struct {
  int32_t group;
  double key;
  const JointCandidate *body;
} Listing;

struct Finder {
  size_t count;
  Listing *by_copy, *by_place;
  int axis;
  double *reaches; /* the greatest in each group */
};

static int compare_listings(const void *a, const void *b)
{
  const Listing *first = a, *second = b;
  if (first->group != second->group) return first->group - second->group;
  return (first->key > second->key) - (first->key < second->key);
}

Finder *finder_new(const JointCandidate *candidates, size_t count)
{
  Finder *finder = NEW(Finder, 1);
  Bounds bounds = BOUNDS_EMPTY;
  size_t groups = 0;
  for (size_t i = 0; i < count; i++) {
    bounds = bounds_join(bounds, (Bounds){candidates[i].pose.position, candidates[i].pose.position});
    if ((size_t)candidates[i].group >= groups) groups = (size_t)candidates[i].group + 1;
  }
  *finder = (Finder){count, NEW(Listing, count), NEW(Listing, count), bounds_longest_axis(bounds), NEW(double, groups)};
  for (size_t i = 0; i < count; i++) {
    const JointCandidate *body = &candidates[i];
    finder->by_copy[i] = (Listing){body->group, (double)body->copy, body};
    finder->by_place[i] = (Listing){body->group, body->pose.position.at[finder->axis], body};
    finder->reaches[body->group] = greater(finder->reaches[body->group], body->shape->reach);
  }
  qsort(finder->by_copy, count, sizeof(Listing), compare_listings);
  qsort(finder->by_place, count, sizeof(Listing), compare_listings);
  return finder;
}

void finder_free(Finder *finder)
{
  free(finder->by_copy);
  free(finder->by_place);
  free(finder->reaches);
  free(finder);
}

/* Never less than the distance to the sphere round the body, so that pruning by that sphere cannot change
 * the winner. */
static double distance_to(const JointCandidate *body, Vec3 point, double best)
{
  const double to_sphere = vec_length(vec_sub(point, body->pose.position)) - body->shape->reach;
  if (to_sphere > best) return to_sphere;
  return greater(shape_distance(body->shape, vec_add(pose_to_local(body->pose, point), body->shape->centre)),
                 to_sphere);
}

static void consider(const Search *search, const JointCandidate *body, Found *found)
{
  if (body->id == search->other) return;
  const double distance = search->has_point ? distance_to(body, search->point, found->distance) : 0;
  found->rivals++;
  if (distance < found->distance || (distance == found->distance && body->id < found->body.id))
    *found = (Found){*body, found->rivals, distance, .reach = body->shape->reach};
}

/* The first listing that is not below the wanted one. */
static size_t place_of(const Listing *listings, size_t count, Listing wanted)
{
  size_t first = 0;
  while (first < count) {
    const size_t middle = (first + count) / 2;
    if (compare_listings(&listings[middle], &wanted) < 0)
      first = middle + 1;
    else
      count = middle;
  }
  return first;
}

static Found search_here(const Finder *finder, const Search *search)
{
  const bool by_copy = search->copy != ANY_COPY;
  const Listing *listings = by_copy ? finder->by_copy : finder->by_place;
  const Listing wanted = {search->group, by_copy ? (double)search->copy : search->point.at[finder->axis], NULL};
  const size_t start = place_of(listings, finder->count, wanted);
  Found found = {.distance = INFINITY};
  for (int upward = 0; upward < 2; upward++)
    for (size_t n = 0; n < (upward ? finder->count - start : start); n++) {
      const Listing *listing = &listings[upward ? start + n : start - 1 - n];
      const double gap = fabs(listing->key - wanted.key);
      if (listing->group != search->group || (by_copy && gap > 0)) break;
      if (!by_copy && search->has_point && gap - 1.001 * finder->reaches[search->group] > found.distance) break;
      consider(search, listing->body, &found);
    }
  return found;
}

static void keep_nearer(void *offered, void *kept, int *count, MPI_Datatype *type)
{
  (void)type;
  for (int i = 0; i < *count; i++) {
    const Found *a = (const Found *)offered + i;
    Found *b = (Found *)kept + i;
    const int64_t rivals = a->rivals + b->rivals;
    if (a->distance < b->distance || (a->distance == b->distance && a->body.id < b->body.id)) *b = *a;
    b->rivals = rivals;
  }
}

PetscErrorCode finder_run(const Finder *finder, MPI_Comm comm, const Search *searches, int count, Found *found)
{
  MPI_Datatype type;
  MPI_Op nearer;
  int rank;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  for (int i = 0; i < count; i++) {
    found[i] = search_here(finder, &searches[i]);
    found[i].body.shape = NULL;
    found[i].rank = rank;
  }
  PetscCallMPI(MPI_Type_contiguous(sizeof(Found), MPI_BYTE, &type));
  PetscCallMPI(MPI_Type_commit(&type));
  PetscCallMPI(MPI_Op_create(keep_nearer, true, &nearer));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, found, count, type, nearer, comm));
  PetscCallMPI(MPI_Op_free(&nearer));
  PetscCallMPI(MPI_Type_free(&type));
  PetscFunctionReturn(0);
}
