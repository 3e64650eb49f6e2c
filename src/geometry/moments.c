/* A tetrahedron (0, a, b, c) of volume V has the first moment V s/4 and the second moment V/20 (aa' + bb' + cc' + ss'),
 * where s = a + b + c. */
#include "geometry/moments.h"

void moments_add_triangle(Moments *moments, Vec3 a, Vec3 b, Vec3 c)
{
  Vec3 arms[4] = {vec_sub(a, moments->apex), vec_sub(b, moments->apex), vec_sub(c, moments->apex)};
  const double volume = vec_dot(arms[0], vec_cross(arms[1], arms[2])) / 6;
  arms[3] = vec_add(arms[0], vec_add(arms[1], arms[2]));
  moments->volume += volume;
  moments->first = vec_add_scaled(moments->first, volume / 4, arms[3]);
  for (int i = 0; i < 4; i++) mat_add_outer_product(&moments->second, volume / 20, arms[i]);
}

Vec3 moments_centre(const Moments *moments)
{
  return vec_add(moments->apex, vec_scale(1 / moments->volume, moments->first));
}

Mat3 moments_inertia(const Moments *moments)
{
  const double volume = moments->volume;
  Mat3 second = moments->second;
  mat_add_outer_product(&second, -volume, vec_scale(1 / volume, moments->first));
  const double trace = (second.column[0].x + second.column[1].y + second.column[2].z) / volume;
  Mat3 inertia = mat_diagonal(trace, trace, trace);
  for (int axis = 0; axis < 3; axis++)
    inertia.column[axis] = vec_add_scaled(inertia.column[axis], -1 / volume, second.column[axis]);
  return inertia;
}
