#include "geometry/cloud.h"

enum { LEAF_POINTS = 8 };

void cloud_index(Cloud *cloud, const Vec3 *points)
{
  const size_t count = cloud->members.count;
  Bounds *boxes = NEW(Bounds, count);
  for (size_t i = 0; i < count; i++) boxes[i].lower = boxes[i].upper = points[cloud->members.items[i]];
  if (count) box_tree_build(&cloud->tree, boxes, count, LEAF_POINTS);
  free(boxes);
}

void cloud_clear(Cloud *cloud)
{
  free(cloud->members.items);
  box_tree_clear(&cloud->tree);
  *cloud = (Cloud){0};
}

int32_t *cloud_merge(const Cloud *cloud, const Vec3 *points, size_t count, const double *reaches, double widest)
{
  int32_t *heirs = NEW(int32_t, count);
  for (size_t i = 0; i < count; i++) heirs[i] = (int32_t)i;
  for (int32_t i = 0; i < (int32_t)cloud->members.count; i++) {
    const int32_t own = cloud->members.items[i];
    if (heirs[own] != own) continue;
    BoxWalk walk;
    int32_t j;
    box_walk_start(&walk, &cloud->tree, bounds_grow((Bounds){points[own], points[own]}, widest), vec(0, 0, 0));
    while (box_walk_next(&walk, &j)) {
      const int32_t other = cloud->members.items[j];
      const double reach = reaches ? lesser(reaches[own], reaches[other]) : widest;
      if (j > i && heirs[other] == other && vec_square(vec_sub(points[other], points[own])) <= reach * reach)
        heirs[other] = own;
    }
  }
  return heirs;
}

void cloud_list_between(const Cloud *cloud, const Vec3 *points, int32_t from, int32_t to, double tolerance,
                        Indices *list)
{
  const Vec3 start = points[from < to ? from : to], along = vec_sub(points[from < to ? to : from], start);
  const Vec3 onward = from < to ? along : vec_negate(along);
  const size_t first = list->count;
  BoxWalk walk;
  int32_t j;
  for (box_walk_start(&walk, &cloud->tree, bounds_grow((Bounds){start, start}, tolerance), along);
       box_walk_next(&walk, &j);) {
    const int32_t point = cloud->members.items[j];
    const Vec3 arm = vec_sub(points[point], start);
    const double reach = vec_dot(arm, along), square = vec_square(along);
    if (!(reach > 0 && reach < square) || vec_square(vec_cross(arm, along)) > tolerance * tolerance * square) continue;
    LIST_PUSH(*list, point);
    for (size_t i = list->count - 1;
         i > first && vec_dot(vec_sub(points[list->items[i - 1]], points[point]), onward) > 0; i--)
      SWAP(int32_t, list->items[i], list->items[i - 1]);
  }
}
