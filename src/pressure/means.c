/* Moves values between fields and the solver's vectors, taking the sealed pockets' means away. */
#include <math.h>
#include <string.h>

#include "pressure/pockets.h"

typedef struct {
  double sum, cells;
} Total;

/* Small pockets come and go between touching bodies, and are not worth a warning. */
static bool is_sizeable(const Block *block, double cells)
{
  return cells >= fmin(256, (double)block->cells[0] * block->cells[1] * block->cells[2] / 16);
}

static ptrdiff_t in_field(const Block *block, const Run *run)
{
  return block_index(block, run->at[0], run->at[1], run->at[2]);
}

static ptrdiff_t in_vector(const Block *block, const Run *run)
{
  return run->at[0] + block->n[0] * (run->at[1] + (ptrdiff_t)block->n[1] * run->at[2]);
}

/* Sums along a run would each end in a slow sum across lanes. So runs are added cell by cell into columns, which are
 * summed when the pocket changes. */
typedef struct {
  Total *totals;
  double *sums, *solid;
  int length, pocket;
} Columns;

static Columns columns_begin(const Pockets *pockets)
{
  const size_t n = (size_t)pockets->block->n[0];
  return (Columns){NEW(Total, pockets->count), NEW(double, n), NEW(double, n), 0, 0};
}

static void columns_flush(Columns *columns)
{
  for (int i = 0; i < columns->length; i++) {
    columns->totals[columns->pocket].sum += columns->sums[i];
    columns->totals[columns->pocket].cells -= columns->solid[i];
    columns->sums[i] = columns->solid[i] = 0;
  }
  columns->length = 0;
}

/* False if the run is in no pocket. */
static bool columns_admit(Columns *columns, const Run *run)
{
  if (run->pocket == POCKET_VENTED) return false;
  if (run->pocket != columns->pocket) columns_flush(columns);
  columns->pocket = run->pocket;
  columns->length = PetscMax(columns->length, run->length);
  columns->totals[run->pocket].cells += run->length;
  return true;
}

/* Leaves the totals, over all ranks, for the caller to free. */
static PetscErrorCode columns_end(Columns *columns, const Pockets *pockets)
{
  columns_flush(columns);
  free(columns->sums);
  free(columns->solid);
  return junction_combine(&pockets->junction, JUNCTION_SUM, sizeof(Total) / sizeof(double), (double *)columns->totals);
}

static double mean_of(const Total *totals, const Run *run)
{
  return run->pocket == POCKET_VENTED ? 0 : totals[run->pocket].sum / totals[run->pocket].cells;
}

PetscErrorCode pockets_load(const Pockets *pockets, const Block *block, const Real *field, double *vector,
                            double *largest, double *norm)
{
  const Run *runs = pockets->runs.items, *end = runs + pockets->runs.count;
  Columns columns = columns_begin(pockets);
  PetscFunctionBeginUser;
  for (const Run *run = runs; run < end; run++) {
    if (!columns_admit(&columns, run)) continue;
    const Real *restrict from = field + in_field(block, run);
    double *restrict sums = columns.sums;
    for (int i = 0; i < run->length; i++) sums[i] += from[i];
  }
  PetscCall(columns_end(&columns, pockets));

  double *restrict squares = NEW(double, block->n[0]), *done = vector, sum = 0;
  *largest = 0;
  for (const Run *run = runs; run < end; run++) {
    const Real *restrict from = field + in_field(block, run);
    double *to = vector + in_vector(block, run);
    const double mean = mean_of(columns.totals, run);
    while (done < to) *done++ = 0;
    done += run->length;
    for (int i = 0; i < run->length; i++) {
      to[i] = from[i] - mean;
      squares[i] += to[i] * to[i];
    }
    if (fabs(mean) > fabs(*largest) && is_sizeable(block, columns.totals[run->pocket].cells)) *largest = mean;
  }
  while (done < vector + block_cell_count(block)) *done++ = 0;
  for (int i = 0; i < block->n[0]; i++) sum += squares[i];
  free(squares);
  free(columns.totals);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, block->comm));
  *norm = sqrt(sum);
  PetscFunctionReturn(0);
}

PetscErrorCode pockets_store(const Pockets *pockets, const Block *block, const Real *solid, const double *vector,
                             double scale, Real *field)
{
  const Run *runs = pockets->runs.items, *end = runs + pockets->runs.count;
  const Range own = block_range(block, ON_CELLS);
  Columns columns = columns_begin(pockets);
  PetscFunctionBeginUser;
  for (const Run *run = runs; run < end; run++) {
    if (!columns_admit(&columns, run)) continue;
    const double *restrict from = vector + in_vector(block, run);
    const Real *restrict shares = solid ? solid + in_field(block, run) : NULL;
    double *restrict sums = columns.sums, *restrict lost = columns.solid;
    for (int i = 0; i < run->length; i++) {
      const double share = shares ? shares[i] : 0;
      sums[i] += (1 - share) * from[i];
      lost[i] += share;
    }
  }
  PetscCall(columns_end(&columns, pockets));

  const Run *run = runs;
  FOR_EACH_ROW (own, j, k) {
    if (run == end || run->at[1] != j || run->at[2] != k || run->length < block->n[0])
      memset(field + block_index(block, 0, j, k), 0, (size_t)block->n[0] * sizeof(Real));
    for (; run < end && run->at[1] == j && run->at[2] == k; run++) {
      const double *restrict from = vector + in_vector(block, run), mean = mean_of(columns.totals, run);
      Real *restrict to = field + in_field(block, run);
      for (int i = 0; i < run->length; i++) to[i] = scale * (from[i] - mean);
    }
  }
  free(columns.totals);
  PetscFunctionReturn(0);
}
