#include "grid/curl.h"

void curl_on_edges(const Solids *solids, Real *const *velocity, int axis, int j, int k, int count, Real *restrict curl)
{
  const Grid *grid = solids->grid;
  const int a = (axis + 1) % 3, b = (axis + 2) % 3;
  const ptrdiff_t along_a = grid->block.stride[a], along_b = grid->block.stride[b];
  const ptrdiff_t first = block_index(&grid->block, 0, j, k);
  const Real per_a = 1 / grid->domain.spacing.at[a], per_b = 1 / grid->domain.spacing.at[b];
  const Real *restrict u = velocity[a] + first, *restrict v = velocity[b] + first;
  for (int i = 0; i < count; i++) curl[i] = (v[i] - v[i - along_a]) * per_a - (u[i] - u[i - along_b]) * per_b;
  if (!solids_near_row(solids, ON_CELLS, j, k)) return;

  /* The cell and its diagonal neighbour hold all four faces between them. */
  const uint8_t *restrict links = solids->links + first, *restrict diagonal = links - along_a - along_b;
  const int lower_faces = 1 << 2 * a | 1 << 2 * b;
  for (int i = 0; i < count; i++) curl[i] = (lower_faces & links[i] & diagonal[i] >> 1) == lower_faces ? curl[i] : 0;
}

Curls curls_begin(const Solids *solids, Real *const *velocity)
{
  const Block *block = &solids->grid->block;
  const size_t row = (size_t)block->n[0] + 1, plane = row * ((size_t)block->n[1] + 1);
  return (Curls){solids, velocity, NEW(Real, 5 * plane), (ptrdiff_t)row, (ptrdiff_t)plane};
}

/* The components along x and y have edges below and above a plane of cells, which take turns in two places. */
static Real *edges_of(const Curls *curls, int axis, int k)
{
  return curls->edges + (2 * axis + (axis < 2 ? k % 2 : 0)) * curls->plane;
}

static void find_edges(const Curls *curls, int axis, int k)
{
  const int *n = curls->solids->grid->block.n;
  for (int j = 0; j < n[1] + (axis != 1); j++)
    curl_on_edges(curls->solids, curls->velocity, axis, j, k, n[0] + (axis != 0),
                  edges_of(curls, axis, k) + j * curls->row);
}

void curls_on_cells(const Curls *curls, int axis, int k, Real *curl)
{
  const Block *block = &curls->solids->grid->block;
  if (axis == 2 || k == 0) find_edges(curls, axis, k);
  if (axis < 2) find_edges(curls, axis, k + 1);
  const Real *near = edges_of(curls, axis, k), *far = axis < 2 ? edges_of(curls, axis, k + 1) : near + curls->row;
  const ptrdiff_t beside = axis == 0 ? curls->row : 1;
  for (int j = 0; j < block->n[1]; j++, near += curls->row, far += curls->row) {
    Real *restrict mean = curl + block_index(block, 0, j, k);
    for (int i = 0; i < block->n[0]; i++) mean[i] = ((near[i] + near[i + beside]) + (far[i] + far[i + beside])) / 4;
  }
}
