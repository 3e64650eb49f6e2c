#include "pressure/operator.h"

#include <petscdmda.h>
#include <string.h>

#include "core/simd.h"

void operator_init(Operator *poisson, const Grid *grid)
{
  float scale[3] = {0};
  *poisson = (Operator){.grid = grid};
  for (int axis = 0; axis < grid->block.dimensions; axis++) {
    poisson->scale[axis] = pow(domain_finest_spacing(&grid->domain) / grid->domain.spacing.at[axis], 2);
    scale[axis] = (float)poisson->scale[axis];
  }
  level_init(&poisson->level, grid->block, scale);
  poisson->line = NEW(double, grid->block.n[0] + 2);
  poisson->shell = NEW(double, poisson->level.block.size);
}

void operator_clear(Operator *poisson)
{
  level_clear(&poisson->level);
  free(poisson->shell);
  free(poisson->line);
}

void operator_set_sinks(Operator *poisson, const float *sink)
{
  Level *level = &poisson->level;
  const Range own = block_range(&level->block, ON_CELLS);
  if (!level->sink) level->sink = level_new_field(level);
  FOR_EACH_ROW (own, j, k)
    memcpy(level->sink + block_index(&level->block, 0, j, k), sink + block_index(&poisson->grid->block, 0, j, k),
           (size_t)own.hi[0] * sizeof(float));
}

PetscErrorCode operator_set_faces(Operator *poisson, float *const open[3])
{
  const Block *from = &poisson->grid->block, *block = &poisson->level.block;
  PetscFunctionBeginUser;
  for (int axis = 0; axis < block->dimensions; axis++) {
    if (block->periodic[axis] && block->cells[axis] == 1) continue; /* its faces would join each cell to itself */
    const Range range = block_range(block, (Location)axis);
    float *face = poisson->level.face[axis];
    FOR_EACH_ROW (range, j, k)
      memcpy(face + block_index(block, 0, j, k), open[axis] + block_index(from, 0, j, k),
             (size_t)range.hi[0] * sizeof(float));
    for (int side = 2 * axis; side < 2 * axis + 2; side++) {
      if (!block_ends_at(block, side)) continue;
      /* An open face holds the pressure half a cell from the centre. */
      const float factor = poisson->grid->domain.face[side] == FACE_OPEN ? 2 : 0;
      const Range layer = range_layer(range, axis, side_is_upper(side) ? block->n[axis] : 0);
      FOR_EACH_CELL (layer, i, j, k) face[block_index(block, i, j, k)] *= factor;
    }
    PetscCall(halo_exchange(block, face, sizeof(float), 1));
  }
  level_prepare(&poisson->level);
  PetscFunctionReturn(0);
}

/* A PETSc vector has no ghosts. Copying all of it into a padded array would double the memory traffic of a product, so
 * only its surface goes there, to be exchanged. */
void operator_offer_row(const Operator *poisson, const double *x, int j, int k)
{
  const Block *block = &poisson->level.block;
  const int n = block->n[0], at[3] = {0, j, k};
  const double *own = x + operator_row_start(poisson, j, k);
  double *shell = poisson->shell + block_index(block, 0, j, k);
  for (int side = 2; side < 2 * block->dimensions; side++)
    if (!block_ends_at(block, side) && at[side_axis(side)] == (side_is_upper(side) ? block->n[side_axis(side)] - 1 : 0))
      memcpy(shell, own, (size_t)n * sizeof(double));
  if (!block_has_neighbours(block, 0) || block_wraps(block, 0)) return;
  shell[0] = own[0];
  shell[n - 1] = own[n - 1];
}

static PetscErrorCode exchange_surface(Operator *poisson, const double *x)
{
  const Block *block = &poisson->level.block;
  const Range own = block_range(block, ON_CELLS);
  PetscFunctionBeginUser;
  FOR_EACH_ROW (own, j, k) operator_offer_row(poisson, x, j, k);
  for (int axis = block_wraps(block, 0); axis < block->dimensions; axis++)
    PetscCall(halo_exchange_along(block, axis, poisson->shell, sizeof(double), 1));
  PetscFunctionReturn(0);
}

ALWAYS_INLINE void apply_faces(const Operator *poisson, const double *x, int j, int k, double *product)
{
  const Level *level = &poisson->level;
  const Block *block = &level->block;
  const int n = block->n[0];
  const ptrdiff_t row = block->stride[1], plane = block->stride[2], layer = (ptrdiff_t)n * block->n[1];
  const ptrdiff_t stencil = level->stencil_at[block_row(block, j, k)];
  const float *fx = level->face[0] + stencil, *fy = level->face[1] + stencil, *fz = level->face[2] + stencil;
  const double *own = x + operator_row_start(poisson, j, k), *shell = poisson->shell + block_index(block, 0, j, k);
  const double *south = j ? own - n : shell - row, *north = j + 1 < block->n[1] ? own + n : shell + row;
  const double *below = k ? own - layer : shell - plane, *above = k + 1 < block->n[2] ? own + layer : shell + plane;
  const double sx = poisson->scale[0], sy = poisson->scale[1], sz = poisson->scale[2];
  double *line = memcpy(poisson->line + 1, own, (size_t)n * sizeof(double));
  line[-1] = block_ends_at(block, 0) ? 0 : block_wraps(block, 0) ? own[n - 1] : shell[-1];
  line[n] = block_ends_at(block, 1) ? 0 : block_wraps(block, 0) ? own[0] : shell[n];
  if (level->row_is_plain[block_row(block, j, k)]) {
    const double along = sx * fx[1], across[4] = {sy * fy[0], sy * fy[row], sz * fz[0], sz * fz[plane]};
    line[-1] = own[0] + (line[-1] - own[0]) * fx[0] / fx[1]; /* so that the ends need no coefficients of their own */
    line[n] = own[n - 1] + (line[n] - own[n - 1]) * fx[n] / fx[1];
    INDEPENDENT
    for (int i = 0; i < n; i++) {
      const double here = line[i];
      product[i] = along * ((here - line[i - 1]) + (here - line[i + 1])) + across[0] * (here - south[i]) +
                   across[1] * (here - north[i]) + across[2] * (here - below[i]) + across[3] * (here - above[i]);
    }
    return;
  }
  INDEPENDENT
  for (int i = 0; i < n; i++) {
    const double here = line[i];
    product[i] = sx * (fx[i] * (here - line[i - 1]) + fx[i + 1] * (here - line[i + 1])) +
                 sy * (fy[i] * (here - south[i]) + fy[i + row] * (here - north[i])) +
                 sz * (fz[i] * (here - below[i]) + fz[i + plane] * (here - above[i]));
  }
}

void operator_apply_row(const Operator *poisson, const double *x, int j, int k, double *product)
{
  const Level *level = &poisson->level;
  apply_faces(poisson, x, j, k, product);
  if (!level->sink) return;
  const float *sink = level->sink + block_index(&level->block, 0, j, k);
  const double *own = x + operator_row_start(poisson, j, k);
  for (int i = 0, n = level->block.n[0]; i < n; i++) product[i] += sink[i] * own[i];
}

PetscErrorCode operator_apply(Operator *poisson, Vec x, Vec product)
{
  const Range own = block_range(&poisson->level.block, ON_CELLS);
  const double *in;
  double *out;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(x, &in));
  PetscCall(VecGetArrayWrite(product, &out));
  PetscCall(exchange_surface(poisson, in));
  FOR_EACH_ROW (own, j, k) operator_apply_row(poisson, in, j, k, out + operator_row_start(poisson, j, k));
  PetscCall(VecRestoreArrayWrite(product, &out));
  PetscFunctionReturn(VecRestoreArrayRead(x, &in));
}

static MatStencil global_cell(const Block *block, const int at[3])
{
  return (MatStencil){.i = block->start[0] + at[0], .j = block->start[1] + at[1], .k = block->start[2] + at[2]};
}

static PetscErrorCode assemble_cell(const Operator *poisson, const int cell[3], Mat matrix)
{
  const Block *block = &poisson->level.block;
  MatStencil columns[7] = {global_cell(block, cell)};
  double values[7] = {0};
  int count = 1;
  for (int side = 0; side < 2 * block->dimensions; side++) {
    const int axis = side_axis(side);
    const ptrdiff_t face = block_index(block, cell[0], cell[1], cell[2]) + side % 2 * block->stride[axis];
    const double coefficient = poisson->scale[axis] * poisson->level.face[axis][face];
    int beyond[3] = {cell[0], cell[1], cell[2]};
    beyond[axis] += side_is_upper(side) ? 1 : -1;
    values[0] += coefficient;
    const bool leaves_block = beyond[axis] < 0 || beyond[axis] >= block->n[axis];
    if (block->cells[axis] == 1 || (leaves_block && block_ends_at(block, side))) continue;
    columns[count] = global_cell(block, beyond);
    values[count++] = -coefficient;
  }
  if (poisson->level.sink) values[0] += poisson->level.sink[block_index(block, cell[0], cell[1], cell[2])];
  if (values[0] == 0) values[0] = 1;
  return MatSetValuesStencil(matrix, 1, columns, count, columns, values, ADD_VALUES);
}

PetscErrorCode operator_assemble(const Operator *poisson, const Pockets *pockets, Mat matrix)
{
  const Block *block = &poisson->level.block;
  const Range own = block_range(block, ON_CELLS);
  PetscFunctionBeginUser;
  PetscCall(MatZeroEntries(matrix));
  FOR_EACH_CELL (own, i, j, k) PetscCall(assemble_cell(poisson, (int[]){i, j, k}, matrix));
  /* Tying one cell of each sealed pocket to 0 removes its null space. No flux takes the tie if the pocket's right-hand
   * side sums to 0. */
  for (size_t n = 0; n < pockets->anchors.count; n++) {
    const MatStencil cell = global_cell(block, pockets->anchors.items[n].at);
    PetscCall(MatSetValuesStencil(matrix, 1, &cell, 1, &cell, &(double){1}, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
}
