/* Collisions of what a fracture makes: hulls cut from one block, from chunks to needles and flakes. */
#include "mesh_fixture.h"

#include "geometry/collide.h"
#include "geometry/gap.h"
#include "geometry/knife.h"

static Shape *shape_of_polyhedron(const Polyhedron *solid)
{
  Hull hull;
  if (!hull_build(solid->vertices.items, (int)solid->vertices.count, 3, &hull)) return NULL;
  Shape *shape = shape_from_hulls(&hull, 1, NULL);
  hull_clear(&hull);
  return shape;
}

/* A block is trimmed by random planes, squashed, and cut in two. The normal points from the first half to
 * the second. */
static bool make_halves(uint64_t key, Vec3 squash, Shape *halves[2], Vec3 *normal)
{
  Knife knife = {0};
  Polyhedron solid = {0};
  polyhedron_make_box(&solid, (Bounds){vec(-1, -1, -1), vec(1, 1, 1)}, FACE_OUTER);
  for (uint64_t cut = 0; cut < 8 + key % 32; cut++)
    knife_clip(&knife, &solid, (Plane){vec_unit_or(random_point(random_key(key, cut)), vec(0, 0, 1)), 0.8}, FACE_INNER);
  const Quat rotation = random_rotation(key + 1);
  for (size_t i = 0; i < solid.vertices.count; i++)
    solid.vertices.items[i] = quat_rotate(rotation, vec_times(squash, solid.vertices.items[i]));
  const Vec3 across = vec_times(random_point(key + 2), vec(1 / squash.x, 1 / squash.y, 1 / squash.z));
  *normal = quat_rotate(rotation, vec_unit_or(key % 3 ? across : random_point(key + 2), vec(0, 0, 1)));
  for (int side = 0; side < 2; side++) {
    Polyhedron kept = polyhedron_copy(&solid);
    knife_clip(&knife, &kept, (Plane){vec_scale(1 - 2 * side, *normal), 0}, FACE_INNER);
    halves[side] = shape_of_polyhedron(&kept);
    polyhedron_clear(&kept);
  }
  polyhedron_clear(&solid);
  knife_clear(&knife);
  return halves[0] && halves[1];
}

/* The points are on both shapes, and the deepest is as deep as the shapes overlap along the normal. */
static Manifold checked_manifold(const Shape *a, const Shape *b, Pose pose, double distance)
{
  const double thickness = lesser(a->thickness, b->thickness), tolerance = 3e-3 * thickness;
  Manifold manifold;
  collide(a, b, pose, 0.05 * thickness, &manifold);
  double deepest = INFINITY;
  for (int i = 0; i < manifold.count; i++) {
    const Vec3 on_b = vec_add_scaled(manifold.points[i], manifold.separations[i], manifold.normal);
    assert_near(shape_distance(a, manifold.points[i]), 0, tolerance + fabs(distance));
    assert_near(shape_distance(b, pose_to_local(pose, on_b)), 0, tolerance + fabs(distance));
    deepest = lesser(deepest, manifold.separations[i]);
  }
  assert_near(deepest, distance, tolerance);
  assert_near(separation_along(a, b, pose, manifold.normal), distance, tolerance);
  return manifold;
}

static void pieces_rest_on_their_cut_and_meet_at_any_angle(void **state)
{
  const Vec3 squashes[] = {vec(1, 1, 1), vec(1, 1, 1e-2), vec(1, 1e-2, 1e-2), vec(1, 1, 1e-3), vec(1, 3e-2, 1e-3)};
  const double depths[] = {0, 1e-9, -1e-9, 1e-4, -1e-2, 1e-2};
  (void)state;
  FOR_EACH_TRIAL (trial, 150) {
    const uint64_t key = random_key(21, trial);
    Shape *halves[2];
    Vec3 normal;
    assert_true(make_halves(key, squashes[trial % LENGTH(squashes)], halves, &normal));
    const Shape *a = halves[0], *b = halves[1];
    const double thickness = lesser(a->thickness, b->thickness);
    for (uint64_t round = 0; round < 4 * (uint64_t)LENGTH(depths); round++) {
      const double depth = depths[round % LENGTH(depths)] * thickness;
      if (round < LENGTH(depths)) {
        const Manifold rest = checked_manifold(a, b, (Pose){vec_scale(-depth, normal), QUAT_IDENTITY}, -depth);
        assert_true(rest.count >= 3);
        assert_near(vec_dot(rest.normal, normal), 1, 1e-9);
      }
      Pose pose = {vec_scale(3, vec_unit_or(random_point(key + round), normal)), random_rotation(key - round)};
      const Gap gap = gap_between(a, b, pose);
      if (gap.distance <= 0) continue;
      pose.position = vec_add_scaled(pose.position, -gap.distance - depth, gap.normal);
      const double distance = gap_between(a, b, pose).distance;
      assert_true(distance >= -depth - 1e-4 * thickness);
      checked_manifold(a, b, pose, distance);
    }
    shape_free(halves[0]);
    shape_free(halves[1]);
  }
}

HARNESS_MAIN(cmocka_unit_test(pieces_rest_on_their_cut_and_meet_at_any_angle))
