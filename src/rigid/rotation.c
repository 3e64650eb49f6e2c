/* The implicit midpoint rule on Euler's equations, with the Cayley transform of the middle spin as the turn (Simo and
 * Wong, Int. J. Numer. Meth. Eng. 31 (1991) 19-52). That turn carries the old momentum onto the new one, so the
 * angular momentum in world axes does not change. */
#include "rigid/rotation.h"

#define MOST_TURN 0.02 /* radians at a time; the phase then lags by 3 parts in 100,000 */
#define MOST_PIECES 4096

static bool is_isotropic(const Mat3 *inertia)
{
  const Vec3 *c = inertia->column;
  return c[0].x == c[1].y && c[0].x == c[2].z && c[0].y == 0 && c[0].z == 0 && c[1].z == 0;
}

/* About a steady axis. The series of the tangent is good to 1e-10 within its range. */
static Quat steady_turn(Vec3 angle)
{
  const double square = vec_square(angle) / 4;
  if (square < 0.01) {
    const double scale = 0.5 + square * (1.0 / 6 + square * (1.0 / 15 + square * (17.0 / 630)));
    return (Quat){1, scale * angle.x, scale * angle.y, scale * angle.z};
  }
  const double half = sqrt(square), scale = sin(half) / (2 * half);
  return (Quat){cos(half), scale * angle.x, scale * angle.y, scale * angle.z};
}

/* In the body's axes. Each iteration gains a factor of at least the angle turned. */
static Vec3 middle_spin(const Mat3 *inertia, const Mat3 *inverse, Vec3 spin, double duration)
{
  Vec3 middle = spin;
  for (int iteration = 0; iteration < 24; iteration++) {
    const Vec3 gyroscopic = vec_cross(mat_apply(inertia, middle), middle), previous = middle;
    middle = vec_add_scaled(spin, duration / 2, mat_apply(inverse, gyroscopic));
    if (vec_square(vec_sub(middle, previous)) * vec_square(spin) * duration * duration <= 1e-31 * vec_square(spin))
      break;
  }
  return middle;
}

void rotate_freely(const Mat3 *inertia, const Mat3 *inverse, double duration, Quat *rotation, Vec3 *spin)
{
  const double square = vec_square(*spin) * duration * duration; /* of the angle */
  /* The gyroscopic term changes the spin by the angle's share at most. */
  if (is_isotropic(inertia) || square < 1e-14 || !(square < 0.25 * MOST_PIECES * MOST_PIECES)) {
    *rotation = quat_normalise(quat_multiply(steady_turn(vec_scale(duration, *spin)), *rotation));
    return;
  }
  const int pieces = square < MOST_TURN * MOST_TURN ? 1 : 1 + (int)lesser(sqrt(square) / MOST_TURN, MOST_PIECES);
  const double piece = pieces == 1 ? duration : duration / pieces;
  Vec3 own = quat_unrotate(*rotation, *spin);
  for (int i = 0; i < pieces; i++) {
    const Vec3 middle = middle_spin(inertia, inverse, own, piece), half = vec_scale(piece / 2, middle);
    *rotation = quat_normalise(quat_multiply(*rotation, (Quat){1, half.x, half.y, half.z}));
    own = vec_between(own, middle, 2);
  }
  *spin = quat_rotate(*rotation, own);
}
