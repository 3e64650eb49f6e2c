/* What meshes and compounds do in place of a convex shape's formulas. Private to geometry/. */
#pragma once

#include "geometry/shape.h"

/* Builds the tree over a compound's parts, or finds a mesh's neighbours. */
void assembly_index(Assembly *assembly);
void assembly_measure(Shape *shape);
void assembly_free(Assembly *assembly);

double assembly_distance(const Assembly *assembly, Vec3 point);
bool assembly_meets_segment(const Assembly *assembly, Vec3 from, Vec3 to);
Bounds assembly_bounds(const Assembly *assembly, Pose pose);
