/* Adaptive dual contouring (Ju, Losasso, Schaefer and Warren, SIGGRAPH 2002). Cell d lies between the centres of the
 * voxels d - 1 and d. Every edge that crosses the surface makes a quad of its four cells' vertices. Where the surface
 * is flat, the cells of an octree's node share one vertex, and quads collapse: that cannot open a hole. Beyond the
 * lattice there is no liquid, so the mesh is closed there too. */
#include <string.h>

#include "geometry/algebra.h"
#include "surface/parts.h"

/* Crossings merge only if their normals' mean is this long, which keeps both sides of a sheet. */
static const double least_agreement = 0.9;
/* Pulls a vertex toward its crossings' mean, along the directions that their planes leave free. */
static const double centring = 0.02;

/* Sums over crossings at p with the normal n. Places count from the corner of the largest node. */
typedef struct {
  double count, offsets;                     /* the second is of (n . p)^2 */
  Vec3 places, normals, moments, squares[3]; /* of p, n, n (n . p), and n n^T */
  bool is_split;
} Fit;

typedef struct {
  int64_t key;
  Vec3 place, normal;
  int32_t vertex; /* in the skin, or -1 */
} Cluster;

typedef struct {
  const Workpiece *piece;
  Skin *skin;
  Block cells;     /* whole nodes; voxel d - 1, the cell's first corner, has the same index */
  uint8_t *inside; /* of those corners */
  int32_t *cluster_of;
  LIST(Cluster) clusters;
  int origin[3]; /* of the largest node in hand */
} Contour;

static bool is_on_lattice(const Surfacing *surfacing, int axis, int voxel)
{
  return voxel >= 0 && voxel < voxels_along(surfacing, axis);
}

static void mark_inside(Contour *contour)
{
  const Voxels *voxels = &contour->piece->voxels;
  const Block *block = &voxels->block, *cells = &contour->cells;
  Range shared;
  for (int axis = 0; axis < 3; axis++) {
    shared.lo[axis] = PetscMax(block->start[axis], cells->start[axis] - 1);
    shared.hi[axis] = PetscMin(block->start[axis] + block->n[axis], cells->start[axis] + cells->n[axis]);
  }
  FOR_EACH_ROW (shared, j, k) {
    const float *restrict values = voxels->values + index_on_lattice(block, shared.lo[0], j, k);
    uint8_t *restrict inside = contour->inside + index_on_lattice(cells, shared.lo[0] + 1, j + 1, k + 1);
    for (int i = 0; i < shared.hi[0] - shared.lo[0]; i++) inside[i] = values[i] < 0;
  }
}

static bool is_crossed(const Contour *contour, const int corner[3], int size)
{
  const uint8_t *first = contour->inside + index_on_lattice(&contour->cells, corner[0], corner[1], corner[2]);
  for (int k = 0; k <= size; k++) {
    for (int j = 0; j <= size; j++) {
      const uint8_t *row = first + j * contour->cells.stride[1] + k * contour->cells.stride[2];
      for (int i = 0; i <= size; i++)
        if (row[i] != *first) return true;
    }
  }
  return false;
}

/* Of the edge from a voxel to the next along an axis. */
static void add_crossing(const Contour *contour, const int voxel[3], int axis, Fit *fit)
{
  const Surfacing *surfacing = contour->piece->surfacing;
  const Block *block = &contour->piece->voxels.block;
  Vec3 place, normal = vec(0, 0, 0);
  double share = 0.5;
  if (is_on_lattice(surfacing, axis, voxel[axis]) && is_on_lattice(surfacing, axis, voxel[axis] + 1)) {
    const float *from = contour->piece->voxels.values + index_on_lattice(block, voxel[0], voxel[1], voxel[2]);
    const float *to = from + block->stride[axis];
    share = (double)*from / ((double)*from - *to);
    for (int b = 0; b < 3; b++) {
      const ptrdiff_t step = block->stride[b];
      normal.at[b] = b == axis ? 2.0 * ((double)*to - *from)
                               : (1 - share) * (from[step] - from[-step]) + share * (to[step] - to[-step]);
    }
    normal = vec_scale(1 / vec_length(normal), normal);
  } else {
    normal.at[axis] = voxel[axis] < 0 ? -1 : 1;
  }
  for (int b = 0; b < 3; b++) place.at[b] = voxel[b] - contour->origin[b] + 0.5 + (b == axis ? share : 0);
  const double offset = vec_dot(normal, place);
  fit->count++;
  fit->offsets += offset * offset;
  fit->places = vec_add(fit->places, place);
  fit->normals = vec_add(fit->normals, normal);
  fit->moments = vec_add_scaled(fit->moments, offset, normal);
  for (int b = 0; b < 3; b++) fit->squares[b] = vec_add_scaled(fit->squares[b], normal.at[b], normal);
}

static Fit fit_cell(const Contour *contour, const int cell[3])
{
  const uint8_t *first = contour->inside + index_on_lattice(&contour->cells, cell[0], cell[1], cell[2]);
  Fit fit = {0};
  for (int corner = 0; corner < 8; corner++) {
    const uint8_t *from = first + block_corner(&contour->cells, 0, corner);
    const int voxel[3] = {cell[0] - 1 + (corner & 1), cell[1] - 1 + (corner >> 1 & 1), cell[2] - 1 + (corner >> 2)};
    for (int axis = 0; axis < 3; axis++)
      if (!(corner >> axis & 1) && *from != from[contour->cells.stride[axis]]) add_crossing(contour, voxel, axis, &fit);
  }
  return fit;
}

static void add_fit(Fit *sum, const Fit *part)
{
  sum->count += part->count;
  sum->offsets += part->offsets;
  sum->places = vec_add(sum->places, part->places);
  sum->normals = vec_add(sum->normals, part->normals);
  sum->moments = vec_add(sum->moments, part->moments);
  for (int b = 0; b < 3; b++) sum->squares[b] = vec_add(sum->squares[b], part->squares[b]);
  sum->is_split |= part->is_split;
}

/* The place nearest to all the crossings' planes, by Cramer's rule. */
static Vec3 best_place(const Fit *fit)
{
  const Vec3 right = vec_add_scaled(fit->moments, centring, fit->places);
  Vec3 rows[3] = {fit->squares[0], fit->squares[1], fit->squares[2]}, place;
  for (int b = 0; b < 3; b++) rows[b].at[b] += centring * fit->count;
  const double determinant = vec_dot(rows[0], vec_cross(rows[1], rows[2]));
  for (int b = 0; b < 3; b++)
    place.at[b] = vec_dot(right, vec_cross(rows[(b + 1) % 3], rows[(b + 2) % 3])) / determinant;
  return place;
}

static bool is_flat(const Fit *fit, double tolerance)
{
  if (tolerance == 0 || vec_length(fit->normals) < least_agreement * fit->count) return false;
  const Vec3 x = best_place(fit);
  const Vec3 product = vec(vec_dot(fit->squares[0], x), vec_dot(fit->squares[1], x), vec_dot(fit->squares[2], x));
  return vec_dot(x, product) - 2 * vec_dot(x, fit->moments) + fit->offsets <= tolerance * tolerance * fit->count;
}

static void add_cluster(Contour *contour, const Fit *fit, const int corner[3], int size)
{
  Cluster cluster = {size, best_place(fit), vec_scale(1 / (vec_length(fit->normals) + 1e-12), fit->normals), -1};
  Range cells;
  for (int axis = 0; axis < 3; axis++) {
    const double low = greater(corner[axis] - 0.5, 0),
                 high = lesser(corner[axis] + size - 0.5, voxels_along(contour->piece->surfacing, axis));
    cluster.place.at[axis] = clamp(contour->origin[axis] + cluster.place.at[axis], low, high);
    cluster.key = cluster.key << 19 | corner[axis];
    cells.lo[axis] = corner[axis];
    cells.hi[axis] = corner[axis] + size;
  }
  FOR_EACH_CELL (cells, i, j, k)
    contour->cluster_of[index_on_lattice(&contour->cells, i, j, k)] = (int32_t)contour->clusters.count;
  LIST_PUSH(contour->clusters, cluster);
}

/* If the node is split, all its parts have their clusters. */
static Fit fit_node(Contour *contour, const int corner[3], int size)
{
  Fit sum = {0}, parts[8];
  int corners[8][3];
  if (!is_crossed(contour, corner, size)) return sum;
  if (size == 1) return fit_cell(contour, corner);
  for (int n = 0; n < 8; n++) {
    for (int axis = 0; axis < 3; axis++) corners[n][axis] = corner[axis] + (n >> axis & 1) * size / 2;
    parts[n] = fit_node(contour, corners[n], size / 2);
    add_fit(&sum, &parts[n]);
  }
  sum.is_split = sum.is_split || !is_flat(&sum, contour->piece->surfacing->tolerance);
  for (int n = 0; n < 8 && sum.is_split; n++)
    if (parts[n].count > 0 && !parts[n].is_split) add_cluster(contour, &parts[n], corners[n], size / 2);
  return sum;
}

static Vertex make_vertex(const Workpiece *piece, const Cluster *cluster)
{
  const Surfacing *surfacing = piece->surfacing;
  const float volume = bins_sample(piece, piece->bins.sums[BIN_VOLUME], cluster->place);
  Vertex vertex = {vec_add(surfacing->lattice.lower, vec_times(cluster->place, surfacing->voxel)),
                   .ocean = piece->bins.ocean ? bins_sample(piece, piece->bins.ocean, cluster->place) : 0};
  const float weight = volume > 1e-30f ? (1 - vertex.ocean) / volume : 0;
  const Vec3 swell = vertex.ocean > 0 ? ocean_velocity(surfacing, vertex.position, piece->time) : vec(0, 0, 0);
  if (surfacing->lattice.dimensions == 2) vertex.position.z -= surfacing->voxel.z / 2;
  for (int axis = 0; axis < 3; axis++) {
    vertex.normal[axis] = (float)cluster->normal.at[axis];
    vertex.velocity[axis] = weight * bins_sample(piece, piece->bins.sums[BIN_VELOCITY + axis], cluster->place) +
                            vertex.ocean * (float)swell.at[axis];
  }
  vertex.vorticity = weight * bins_sample(piece, piece->bins.sums[BIN_VORTICITY], cluster->place);
  return vertex;
}

static int32_t vertex_of(Contour *contour, int32_t place)
{
  Cluster *cluster = &contour->clusters.items[place];
  Skin *skin = contour->skin;
  if (cluster->vertex < 0) cluster->vertex = index_find(&skin->places, cluster->key);
  if (cluster->vertex >= 0) return cluster->vertex;
  index_set(&skin->places, cluster->key, cluster->vertex = (int32_t)skin->vertices.count);
  LIST_PUSH(skin->vertices, make_vertex(contour->piece, cluster));
  return cluster->vertex;
}

static void add_triangle(Contour *contour, int32_t a, int32_t b, int32_t c)
{
  if (a == b || b == c || c == a) return;
  const int32_t corners[3] = {vertex_of(contour, a), vertex_of(contour, b), vertex_of(contour, c)};
  for (int n = 0; n < 3; n++) LIST_PUSH(contour->skin->corners, corners[n]);
}

/* `cell` is the first of the four round the edge. The quad is cut along its shorter diagonal. */
static void add_quad(Contour *contour, ptrdiff_t cell, int axis, bool faces_up)
{
  const ptrdiff_t one = contour->cells.stride[(axis + (faces_up ? 1 : 2)) % 3],
                  other = contour->cells.stride[(axis + (faces_up ? 2 : 1)) % 3];
  const int32_t *first = contour->cluster_of + cell,
                ring[5] = {first[0], first[one], first[one + other], first[other], first[0]};
  const Cluster *all = contour->clusters.items;
  const int *from = ring + (vec_length(vec_sub(all[ring[0]].place, all[ring[2]].place)) >
                            vec_length(vec_sub(all[ring[1]].place, all[ring[3]].place)));
  add_triangle(contour, from[0], from[1], from[2]);
  add_triangle(contour, from[0], from[2], from[3]);
}

/* A voxel owns the three edges that end at it, and the lattice's last also those that leave. */
static void add_quads(Contour *contour, int axis)
{
  const Block *cells = &contour->cells;
  Range ends = contour->piece->own;
  ends.hi[axis] += ends.hi[axis] == voxels_along(contour->piece->surfacing, axis);
  FOR_EACH_ROW (ends, j, k) {
    const ptrdiff_t first = index_on_lattice(cells, ends.lo[0], j, k);
    const uint8_t *to = contour->inside + block_corner(cells, first, 7), *from = to - cells->stride[axis];
    const int count = ends.hi[0] - ends.lo[0];
    if (!memcmp(from, to, (size_t)count)) continue;
    for (int i = 0; i < count; i++)
      if (from[i] != to[i]) add_quad(contour, first + i, axis, from[i]);
  }
}

void contour_add(const Workpiece *piece, Skin *skin)
{
  const Range nodes = nodes_round(piece->own);
  Contour contour = {piece, skin, .cells = block_over(nodes, 3)};
  int *origin = contour.origin;
  contour.inside = NEW(uint8_t, contour.cells.size);
  contour.cluster_of = NEW(int32_t, contour.cells.size);
  LIST_RESERVE(contour.clusters, 1);
  mark_inside(&contour);
  for (origin[2] = nodes.lo[2]; origin[2] < nodes.hi[2]; origin[2] += NODE) {
    for (origin[1] = nodes.lo[1]; origin[1] < nodes.hi[1]; origin[1] += NODE) {
      for (origin[0] = nodes.lo[0]; origin[0] < nodes.hi[0]; origin[0] += NODE) {
        const Fit fit = fit_node(&contour, origin, NODE);
        if (fit.count > 0 && !fit.is_split) add_cluster(&contour, &fit, origin, NODE);
      }
    }
  }
  for (int axis = 0; axis < 3; axis++) add_quads(&contour, axis);
  free(contour.inside);
  free(contour.cluster_of);
  free(contour.clusters.items);
}
