/* The best rotation is the leading eigenvector of a 4 by 4 matrix (Horn, J. Opt. Soc. Am. A 4 (1987) 629-642). It is
 * never a reflection, so flat pieces need no care. The eigenvectors come from Jacobi's rotations. */
#include "geometry/fit.h"

enum { MOST_SWEEPS = 32 };
#define ROUND_OFF 1e-15

static void rotate_columns(double m[4][4], int p, int q, double cosine, double sine)
{
  for (int i = 0; i < 4; i++) {
    const double a = m[i][p], b = m[i][q];
    m[i][p] = cosine * a - sine * b;
    m[i][q] = sine * a + cosine * b;
  }
}

static void annihilate(double m[4][4], double vectors[4][4], int p, int q)
{
  const double ratio = (m[q][q] - m[p][p]) / (2 * m[p][q]);
  const double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(1 + ratio * ratio));
  const double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
  rotate_columns(vectors, p, q, cosine, sine);
  rotate_columns(m, p, q, cosine, sine);
  for (int i = 0; i < 4; i++) {
    const double a = m[p][i], b = m[q][i];
    m[p][i] = cosine * a - sine * b;
    m[q][i] = sine * a + cosine * b;
  }
}

static Quat leading_vector(double m[4][4], double scale)
{
  double vectors[4][4] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
  for (int sweep = 0, turns = 1; sweep < MOST_SWEEPS && turns; sweep++) {
    turns = 0;
    for (int p = 0; p < 3; p++)
      for (int q = p + 1; q < 4; q++)
        if (fabs(m[p][q]) > ROUND_OFF * scale) annihilate(m, vectors, p, q), turns++;
  }
  int best = 0;
  for (int i = 1; i < 4; i++) best = m[i][i] > m[best][best] ? i : best;
  return quat_normalise((Quat){vectors[0][best], vectors[1][best], vectors[2][best], vectors[3][best]});
}

static Vec3 mean_of(const Vec3 *points, size_t count)
{
  Vec3 sum = vec(0, 0, 0);
  for (size_t i = 1; i < count; i++) sum = vec_add(sum, vec_sub(points[i], points[0]));
  return vec_add_scaled(points[0], 1 / (double)count, sum);
}

Pose fit_pose(const Vec3 *from, const Vec3 *to, size_t count)
{
  size_t still = 0;
  while (still < count && vec_equal(from[still], to[still])) still++;
  if (still == count) return (Pose){.rotation = QUAT_IDENTITY};
  const Vec3 first = mean_of(from, count), second = mean_of(to, count);
  Vec3 x = vec(0, 0, 0), y = x, z = x; /* the rows of the covariance */
  double scale = 0;
  for (size_t i = 0; i < count; i++) {
    const Vec3 a = vec_sub(from[i], first), b = vec_sub(to[i], second);
    x = vec_add_scaled(x, a.x, b);
    y = vec_add_scaled(y, a.y, b);
    z = vec_add_scaled(z, a.z, b);
    scale += vec_square(a);
  }
  const double bias = 16 * ROUND_OFF * scale; /* towards no turn */
  double m[4][4] = {{x.x + y.y + z.z + bias, y.z - z.y, z.x - x.z, x.y - y.x},
                    {y.z - z.y, x.x - y.y - z.z, x.y + y.x, z.x + x.z},
                    {z.x - x.z, x.y + y.x, y.y - x.x - z.z, y.z + z.y},
                    {x.y - y.x, z.x + x.z, y.z + z.y, z.z - x.x - y.y}};
  const Quat rotation = leading_vector(m, scale);
  return (Pose){vec_sub(second, quat_rotate(rotation, first)), rotation};
}
