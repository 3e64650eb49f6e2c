/* The two steps of welding, for triangles and polygons alike: merging points, and finding those that lie on an edge. */
#pragma once

#include "geometry/box_tree.h"

/* Some of the points of an array. */
typedef struct {
  Indices members;
  BoxTree tree; /* over them */
} Cloud;

/* Builds the tree, once the members are listed. */
void cloud_index(Cloud *cloud, const Vec3 *points);
void cloud_clear(Cloud *cloud);

/* For each of the `count` points, the one that stands for it; the caller frees them. Members merge within `widest`, or
 * within the lesser of their `reaches` if that is not NULL. */
int32_t *cloud_merge(const Cloud *cloud, const Vec3 *points, size_t count, const double *reaches, double widest);
/* Appends the members that lie between two points, in order. The opposite edge gets the same ones. */
void cloud_list_between(const Cloud *cloud, const Vec3 *points, int32_t from, int32_t to, double tolerance,
                        Indices *list);
