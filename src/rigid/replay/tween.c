/* Hermite's cubic for the centre. The rotation is q(t) = exp(w t) exp(r(t)) q(0), where w is the mean of the two spins
 * and the twist r is Hermite's cubic again. So a body may turn many times between frames, and about a fixed axis any
 * cubic angle is exact. */
#include "rigid/replay/tween.h"

#include "geometry/algebra.h"

/* A body that is this much slower at one end than at the other has been struck, or has landed. */
#define NEARLY_AT_REST 0.05

/* The spin of exp(twist), from the twist's rate: the left Jacobian of the rotations. */
static Vec3 spin_of(Vec3 twist, Vec3 rate)
{
  const double square = vec_square(twist), angle = sqrt(square);
  const bool small = square < 1e-6;
  const Vec3 once = vec_cross(twist, rate), twice = vec_cross(twist, once);
  return vec_add_scaled(vec_add_scaled(rate, small ? 0.5 - square / 24 : (1 - cos(angle)) / square, once),
                        small ? 1.0 / 6 : (angle - sin(angle)) / (square * angle), twice);
}

/* The inverse of that. */
static Vec3 rate_of(Vec3 twist, Vec3 spin)
{
  const double square = vec_square(twist), half = sqrt(square) / 2;
  const Vec3 once = vec_cross(twist, spin), twice = vec_cross(twist, once);
  return vec_add_scaled(vec_add_scaled(spin, -0.5, once), square < 1e-6 ? 1.0 / 12 : (1 - half / tan(half)) / square,
                        twice);
}

typedef struct {
  Vec3 value, rate;
} Point;

/* The cubic that starts from 0. */
static Point hermite(Vec3 first_rate, Point end, double duration, double elapsed)
{
  const double s = elapsed / duration, r = 1 - s;
  return (Point){vec_add_scaled(vec_add_scaled(vec_scale(s * s * (3 - 2 * s), end.value), elapsed * r * r, first_rate),
                                -elapsed * s * r, end.rate),
                 vec_add_scaled(vec_add_scaled(vec_scale(6 * s * r / duration, end.value), r * (1 - 3 * s), first_rate),
                                s * (3 * s - 2), end.rate)};
}

Flight flight_coast(Flight from, double duration)
{
  from.centre = vec_add_scaled(from.centre, duration, from.velocity);
  from.rotation = quat_multiply(quat_from_turn(vec_scale(duration, from.spin)), from.rotation);
  return from;
}

/* What is left of the turn when `steady` is taken out. */
static Vec3 twist_between(const Flight *from, const Flight *to, Quat steady)
{
  return quat_shortest_turn(
      quat_multiply(quat_inverse(steady), quat_multiply(to->rotation, quat_inverse(from->rotation))));
}

Stride flight_stride(const Flight *from, const Flight *to, double duration)
{
  const Vec3 mean = vec_between(from->spin, to->spin, 0.5);
  const Vec3 twist = twist_between(from, to, quat_from_turn(vec_scale(duration, mean)));
  return (Stride){vec_scale(1 / duration, vec_sub(to->centre, from->centre)),
                  vec_add_scaled(mean, 1 / duration, twist)};
}

static Flight cubic(const Flight *from, const Flight *to, double duration, double elapsed)
{
  const Vec3 mean = vec_between(from->spin, to->spin, 0.5);
  const Quat whole = quat_from_turn(vec_scale(duration, mean)), steady = quat_from_turn(vec_scale(elapsed, mean));
  const Vec3 last_twist = twist_between(from, to, whole);
  const Point last = {last_twist, rate_of(last_twist, vec_sub(quat_unrotate(whole, to->spin), mean))};
  const Point twist = hermite(vec_sub(from->spin, mean), last, duration, elapsed);
  const Point shift =
      hermite(from->velocity, (Point){vec_sub(to->centre, from->centre), to->velocity}, duration, elapsed);
  return (Flight){vec_add(from->centre, shift.value),
                  quat_multiply(quat_multiply(steady, quat_from_turn(twist.value)), from->rotation), shift.rate,
                  vec_add(mean, quat_rotate(steady, spin_of(twist.value, twist.rate)))};
}

static Stride motion_of(const Flight *flight)
{
  return (Stride){flight->velocity, flight->spin};
}

static double speed_between(Stride a, Stride b, double reach)
{
  return vec_length(vec_sub(a.velocity, b.velocity)) + reach * vec_length(vec_sub(a.spin, b.spin));
}

/* A cubic would take a body that is struck just before a frame backward first, and one that lands just after a frame
 * through the floor. So it spans only the time for which it is monotone (Fritsch and Carlson, SIAM J. Numer. Anal. 17,
 * 1980), and for the rest the body keeps its slow motion. */
Flight tween(const Flight *from, const Flight *to, double duration, double reach, double elapsed)
{
  const double first = speed_between(motion_of(from), (Stride){0}, reach);
  const double last = speed_between(motion_of(to), (Stride){0}, reach);
  if (first + last == 0 && vec_equal(from->centre, to->centre) && quat_equal(from->rotation, to->rotation))
    return *from;
  if (lesser(first, last) >= NEARLY_AT_REST * greater(first, last)) return cubic(from, to, duration, elapsed);
  const Stride slow = motion_of(first < last ? from : to);
  const double share = 3 * speed_between(flight_stride(from, to, duration), slow, reach) /
                       speed_between(motion_of(from), motion_of(to), reach);
  const double span = duration * lesser(share, 1), wait = duration - span;
  if (first < last) {
    const Flight struck = flight_coast(*from, lesser(elapsed, wait));
    return elapsed <= wait ? struck : cubic(&struck, to, span, elapsed - wait);
  }
  const Flight landed = flight_coast(*to, greater(elapsed, span) - duration);
  return elapsed >= span ? landed : cubic(from, &landed, span, elapsed);
}

double tween_doubt(const Flight *from, const Flight *to, double duration, double reach)
{
  const Stride mean = {vec_between(from->velocity, to->velocity, 0.5), vec_between(from->spin, to->spin, 0.5)};
  return duration * speed_between(flight_stride(from, to, duration), mean, reach);
}
