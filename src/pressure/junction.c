#include "pressure/junction.h"

#include <math.h>
#include <string.h>

#include "grid/block.h"

static int compare(int64_t a, int64_t b)
{
  return (a > b) - (a < b);
}

static int by_names(const void *a, const void *b)
{
  const int64_t *one = ((const Seam *)a)->names, *other = ((const Seam *)b)->names;
  return one[0] != other[0] ? compare(one[0], other[0]) : compare(one[1], other[1]);
}

static int root_of(int *parents, int piece)
{
  while (parents[piece] != piece) piece = parents[piece] = parents[parents[piece]];
  return piece;
}

/* A child's regions become pieces here. Each has a seam, so the seams also tell how many there are. */
static PetscErrorCode hear_child(Junction *junction, int child, Seams *seams)
{
  Branch branch = {child, junction->pieces, 0};
  MPI_Status status;
  int bytes;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Probe(child, TAG_JUNCTION, junction->comm, &status));
  PetscCallMPI(MPI_Get_count(&status, MPI_BYTE, &bytes));
  const size_t end = seams->count + (size_t)bytes / sizeof(Seam);
  LIST_RESERVE(*seams, end);
  PetscCallMPI(
      MPI_Recv(seams->items + seams->count, bytes, MPI_BYTE, child, TAG_JUNCTION, junction->comm, MPI_STATUS_IGNORE));
  for (; seams->count < end; seams->count++) {
    Seam *seam = &seams->items[seams->count];
    branch.count = PetscMax(branch.count, seam->piece + 1);
    seam->piece += branch.first;
  }
  junction->pieces += branch.count;
  if (branch.count) LIST_PUSH(junction->children, branch);
  PetscFunctionReturn(0);
}

/* Closes the seams whose far end lies on the ranks from `first` to before `end`. The others remain, once each, and name
 * their region in place of their piece. */
static void find_regions(Junction *junction, int first, int end, Seams *seams)
{
  int *parents = NEW(int, junction->pieces);
  int *region = junction->region = memory_resize(junction->region, (size_t)junction->pieces, sizeof(int));
  junction->regions = 0;
  for (int piece = 0; piece < junction->pieces; piece++) {
    parents[piece] = piece;
    region[piece] = -1;
  }
  if (seams->count) qsort(seams->items, seams->count, sizeof(Seam), by_names);
  size_t open = 0;
  Seam before = {0};
  for (size_t n = 0; n < seams->count; n++) {
    const Seam seam = seams->items[n];
    if (n && !by_names(&seam, &before)) {
      const int root = root_of(parents, before.piece);
      parents[root_of(parents, seam.piece)] = root;
    } else if (seam.far_rank < first || seam.far_rank >= end) {
      seams->items[open++] = seam;
    }
    before = seam;
  }
  seams->count = open;
  for (size_t n = 0; n < open; n++) {
    const int root = root_of(parents, seams->items[n].piece);
    if (region[root] < 0) region[root] = junction->regions++;
    seams->items[n].piece = region[root];
  }
  junction->passed = junction->regions;
  for (int piece = 0; piece < junction->pieces; piece++) {
    const int root = root_of(parents, piece);
    if (region[root] < 0) region[root] = junction->regions++;
    region[piece] = region[root];
  }
  free(parents);
}

PetscErrorCode junction_build(MPI_Comm comm, int pieces, Seams seams, Junction *junction)
{
  int rank, ranks, span = 1;
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  junction->comm = comm;
  junction->own = junction->pieces = pieces;
  junction->children.count = 0;
  for (; span < ranks && !(rank & span); span *= 2)
    if (rank + span < ranks) PetscCall(hear_child(junction, rank + span, &seams));
  junction->parent = rank ? rank - span : MPI_PROC_NULL;
  find_regions(junction, rank, rank + span, &seams);
  PetscCallMPI(
      MPI_Send(seams.items, (int)(seams.count * sizeof(Seam)), MPI_BYTE, junction->parent, TAG_JUNCTION, comm));
  free(seams.items);
  PetscFunctionReturn(0);
}

void junction_clear(Junction *junction)
{
  free(junction->children.items);
  free(junction->region);
}

PetscErrorCode junction_combine(const Junction *junction, JunctionRule rule, int width, double *values)
{
  const int all = width * junction->pieces, passed = width * junction->passed;
  const size_t own_bytes = (size_t)(width * junction->own) * sizeof(double);
  double *pieces = NEW(double, all), *regions = NEW(double, width * junction->regions);
  MPI_Comm comm = junction->comm;
  PetscFunctionBeginUser;
  memcpy(pieces, values, own_bytes);
  for (size_t n = 0; n < junction->children.count; n++) {
    const Branch child = junction->children.items[n];
    PetscCallMPI(MPI_Recv(pieces + width * child.first, width * child.count, MPI_DOUBLE, child.rank, TAG_JUNCTION, comm,
                          MPI_STATUS_IGNORE));
  }
  for (int at = 0; at < width * junction->regions; at++) regions[at] = rule == JUNCTION_SUM ? 0 : INFINITY;
  for (int at = 0; at < all; at++) {
    double *combined = &regions[width * junction->region[at / width] + at % width];
    *combined = rule == JUNCTION_SUM ? *combined + pieces[at] : fmin(*combined, pieces[at]);
  }
  if (passed) {
    PetscCallMPI(MPI_Send(regions, passed, MPI_DOUBLE, junction->parent, TAG_JUNCTION, comm));
    PetscCallMPI(MPI_Recv(regions, passed, MPI_DOUBLE, junction->parent, TAG_JUNCTION, comm, MPI_STATUS_IGNORE));
  }
  for (int at = 0; at < all; at++) pieces[at] = regions[width * junction->region[at / width] + at % width];
  for (size_t n = junction->children.count; n--;) { /* the largest subtree first */
    const Branch child = junction->children.items[n];
    PetscCallMPI(
        MPI_Send(pieces + width * child.first, width * child.count, MPI_DOUBLE, child.rank, TAG_JUNCTION, comm));
  }
  memcpy(values, pieces, own_bytes);
  free(pieces);
  free(regions);
  PetscFunctionReturn(0);
}
