/* Small meshes, made on the spot. */
#pragma once

#include "harness.h"

#include "core/random.h"
#include "geometry/shape.h"

#define POSE_IDENTITY ((Pose){.rotation = QUAT_IDENTITY})

static inline uint64_t asked_of_mpi(int (*ask)(MPI_Comm, int *))
{
  int answer;
  assert_ok(ask(PETSC_COMM_WORLD, &answer));
  return (uint64_t)answer;
}

/* The ranks share the trials. */
#define FOR_EACH_TRIAL(trial, count)                                                                                   \
  for (uint64_t trial = asked_of_mpi(MPI_Comm_rank); trial < (count); trial += asked_of_mpi(MPI_Comm_size))

/* In the cube from -1 to 1. */
static inline Vec3 random_point(uint64_t key)
{
  return vec(2 * random_uniform(key, 0) - 1, 2 * random_uniform(key, 1) - 1, 2 * random_uniform(key, 2) - 1);
}

static inline Quat random_rotation(uint64_t key)
{
  return rotation_from_degrees(vec_scale(180, random_point(key)));
}

static inline double separation_along(const Shape *a, const Shape *b, Pose pose, Vec3 normal)
{
  if (b->kind == SHAPE_PLANE) return vec_dot(vec_sub(pose.position, shape_support(a, normal)), normal);
  const Vec3 on_b = pose_to_world(pose, shape_support(b, quat_unrotate(pose.rotation, vec_negate(normal))));
  return vec_dot(vec_sub(on_b, shape_support(a, normal)), normal);
}

static inline Shape box_of(Vec3 sizes)
{
  Shape box = {SHAPE_BOX, 3, .half = vec_scale(0.5, sizes)};
  shape_measure(&box);
  return box;
}

/* Its faces share no points. */
static inline void add_box(Surface *surface, Vec3 lower, Vec3 upper)
{
  const Shape box = box_of(vec_sub(upper, lower));
  surface_add(surface, &box, (Pose){vec_between(lower, upper, 0.5), QUAT_IDENTITY}, BOUNDS_EMPTY);
}

static inline void move_surface(Surface *surface, Pose pose)
{
  for (size_t i = 0; i < surface->points.count; i++)
    surface->points.items[i] = pose_to_world(pose, surface->points.items[i]);
}

/* The points at(u, v), for u and v from 0 to 1, joined by triangles that face along d/du x d/dv. */
static inline Surface lattice_of(int cells_u, int cells_v, Vec3 (*at)(double u, double v))
{
  Surface surface = {0};
  const size_t row = (size_t)cells_u + 1;
  for (int j = 0; j <= cells_v; j++)
    for (int i = 0; i <= cells_u; i++) {
      const size_t last = surface.points.count;
      LIST_PUSH(surface.points, at((double)i / cells_u, (double)j / cells_v));
      if (!i || !j) continue;
      surface_add_triangle(&surface, last - row - 1, last - row, last, false);
      surface_add_triangle(&surface, last - row - 1, last, last - 1, false);
    }
  return surface;
}
