/* Mending, measuring, decomposing and packing meshes, against solids whose volume can be counted or calculated. */
#include "mesh_fixture.h"

#include "geometry/decompose.h"
#include "geometry/edges.h"
#include "geometry/knife.h"
#include "geometry/mend.h"
#include "geometry/pack.h"
#include "geometry/parts.h"
#include "geometry/polygon.h"

enum { SIDE = 4 };

static const MendRules closing = {1e-5, INFINITY, INFINITY};

static void turn_from(Surface *surface, size_t first)
{
  for (size_t t = first; t < surface_count(surface); t++) surface_turn_triangle(surface, t);
}

static Surface solid_of(Surface *surface)
{
  Mended mended = surface_mend(surface, closing);
  assert_int_equal(surface_count(&mended.sheets), 0);
  bool *odd = edges_find_odd(&mended.solid);
  for (size_t side = 0; side < mended.solid.corners.count; side++) assert_false(odd[side]);
  free(odd);
  return mended.solid;
}

/* With the default fit. Takes the surface. */
static Shape *compound_of(Surface *solid)
{
  Decomposition parts = decompose(solid, (Fit){0.05, 64, 0});
  assert_near(parts.blocked.width, 0, 0);
  Shape *shape = shape_from_hulls(parts.hulls.items, parts.hulls.count, solid);
  decomposition_clear(&parts);
  return shape;
}

static Shape *mesh_of(Surface *surface)
{
  Surface solid = solid_of(surface);
  return shape_from_mesh(mesh_new(&solid, surface_count(&solid), 0));
}

static double mended_volume(Surface *surface)
{
  Shape *shape = mesh_of(surface);
  const double volume = shape->volume;
  shape_free(shape);
  return volume;
}

static Vec3 cell_centre(int cell)
{
  const int i = cell % SIDE, j = cell / SIDE % SIDE, k = cell / SIDE / SIDE;
  return vec(i + 0.5, j + 0.5, k + 0.5);
}

/* Boxes on a lattice, which overlap and touch in every way. Returns how many cells they fill. */
static int add_random_boxes(Surface *surface, uint64_t key, bool filled[SIDE * SIDE * SIDE])
{
  int volume = 0;
  for (uint64_t box = 0; box < 2 + key % 5; box++) {
    Bounds bounds;
    for (int axis = 0; axis < 3; axis++) {
      const uint64_t draw = random_key(key, 3 * box + (uint64_t)axis);
      bounds.lower.at[axis] = floor(SIDE * random_uniform(draw, 0));
      bounds.upper.at[axis] = lesser(SIDE, bounds.lower.at[axis] + 1 + floor(3 * random_uniform(draw, 1)));
    }
    add_box(surface, bounds.lower, bounds.upper);
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++) {
      const bool inside = bounds_contain(&bounds, &(Bounds){cell_centre(cell), cell_centre(cell)});
      volume += inside && !filled[cell];
      filled[cell] |= inside;
    }
  }
  return volume;
}

static int parts_holding(const Shape *shape, Vec3 point)
{
  int count = 0;
  for (size_t i = 0; i < shape_part_count(shape); i++) count += shape_distance(shape_part(shape, i), point) < 0;
  return count;
}

/* Every other heap is turned askew and rounded to single precision, and every third is inside out. */
static void heaps_of_boxes_are_united_and_cut_exactly(void **state)
{
  (void)state;
  FOR_EACH_TRIAL (trial, 60) {
    const uint64_t key = random_key(11, trial);
    const Pose pose = trial % 2 ? (Pose){random_point(key), random_rotation(key + 1)} : POSE_IDENTITY;
    const double tolerance = trial % 2 ? 2e-5 : 1e-12;
    bool filled[SIDE * SIDE * SIDE] = {0};
    Surface surface = {0};
    const int volume = add_random_boxes(&surface, key, filled);
    move_surface(&surface, pose);
    for (size_t i = 0; i < 3 * surface.points.count; i++)
      surface.points.items[i / 3].at[i % 3] = (float)surface.points.items[i / 3].at[i % 3];
    if (trial % 3 == 0) turn_from(&surface, 0);
    Surface solid = solid_of(&surface);
    Shape *shape = compound_of(&solid);
    double parts_volume = 0;
    for (size_t i = 0; i < shape_part_count(shape); i++) parts_volume += shape_part(shape, i)->volume;
    assert_near(shape->volume, volume, tolerance);
    assert_near(parts_volume, volume, 10 * tolerance);
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++) {
      const Vec3 point = pose_to_world(pose, cell_centre(cell));
      assert_true(shape_distance(shape, point) * (filled[cell] ? -1 : 1) > 0.499);
      assert_int_equal(parts_holding(shape, point), filled[cell]);
    }
    shape_free(shape);
  }
}

/* What the second box shares with the first is what the first's six planes leave of it. */
static void boxes_that_cross_count_their_overlap_once(void **state)
{
  (void)state;
  FOR_EACH_TRIAL (trial, 100) {
    const uint64_t key = random_key(12, trial);
    const Quat rotation = rotation_from_degrees(vec_scale(trial % 2 ? 180 : 0.5, random_point(key)));
    Surface surface = {0};
    add_box(&surface, vec(-1, -1, -1.5), vec(1, 1, 1.5));
    move_surface(&surface, (Pose){vec_scale(trial % 4 == 2 ? 0.01 : 1, random_point(key + 1)), rotation});
    Polyhedron shared = polyhedron_of(&surface);
    Knife knife = {0};
    for (int face = 0; face < 6; face++) {
      Plane plane = {.offset = 1};
      plane.normal.at[face / 2] = face % 2 ? 1 : -1;
      knife_clip(&knife, &shared, plane, FACE_SEAM);
    }
    add_box(&surface, vec(-1, -1, -1), vec(1, 1, 1));
    assert_near(mended_volume(&surface), 12 + 8 - polyhedron_volume(&shared), 1e-4);
    polyhedron_clear(&shared);
    knife_clear(&knife);
  }
}

static void a_cavity_survives_any_winding(void **state)
{
  enum { AS_MEANT, INSIDE_OUT, SHUFFLED, BOTH_OUTWARD };
  (void)state;
  for (int winding = AS_MEANT; winding <= BOTH_OUTWARD; winding++) {
    Surface surface = {0};
    add_box(&surface, vec(0, 0, 0), vec(5, 5, 5));
    add_box(&surface, vec(1, 1, 1), vec(4, 4, 4));
    if (winding != BOTH_OUTWARD) turn_from(&surface, 12);
    add_box(&surface, vec(2, 2, 2), vec(3, 3, 3));
    if (winding == INSIDE_OUT) turn_from(&surface, 0);
    for (size_t t = 0; t < surface_count(&surface) && winding == SHUFFLED; t++)
      if (random_uniform(13, t) < 0.5) surface_turn_triangle(&surface, t);
    Mended mended = surface_mend(&surface, closing);
    assert_near(surface_volume(&mended.solid), winding == BOTH_OUTWARD ? 125 : 125 - 27 + 1, 1e-12);
    assert_int_equal(mended.swallowed, winding == BOTH_OUTWARD ? 2 : 0);
    surface_clear(&mended.solid);
  }
}

static void cracks_doubles_and_holes_are_mended(void **state)
{
  enum { CRACKED, SPLIT_EDGE, DOUBLED_FACE, TWO_SIDED, NO_LID };
  (void)state;
  for (int fault = CRACKED; fault <= NO_LID; fault++) {
    Surface surface = {0};
    add_box(&surface, vec(0, 0, 0), vec(1, 2, 3));
    for (size_t i = 0; i < surface.points.count && fault == CRACKED; i++)
      surface.points.items[i] = vec_add_scaled(surface.points.items[i], 1e-4, random_point(i));
    if (fault == SPLIT_EDGE) {
      LIST_PUSH(surface.points, vec(1, 0.5, 0));
      surface_add_triangle(&surface, 0, 24, 2, false);
      surface.corners.items[0] = 24;
    }
    if (fault == DOUBLED_FACE) surface_add_triangle(&surface, 0, 1, 2, false);
    if (fault == TWO_SIDED) add_box(&surface, vec(0, 0, 0), vec(1, 2, 3));
    if (fault == TWO_SIDED) turn_from(&surface, 12);
    if (fault == NO_LID) surface.corners.count = 3 * (surface.inner.count = 10);
    Mended mended = surface_mend(&surface, closing);
    assert_near(surface_volume(&mended.solid), 6, fault == CRACKED ? 22e-4 : 1e-13);
    assert_int_equal(mended.filled, fault == NO_LID);
    surface_clear(&mended.solid);
  }
}

static void a_concave_polygon_is_covered_once(void **state)
{
  (void)state;
  FOR_EACH_TRIAL (trial, 200) {
    int32_t ring[24];
    Surface star = {0};
    for (int i = 0; i < LENGTH(ring); i++) {
      const double radius = 0.1 + random_uniform(trial, (uint64_t)i), angle = 2 * PI * i / LENGTH(ring);
      LIST_PUSH(star.points, quat_rotate(random_rotation(trial), vec(radius * cos(angle), radius * sin(angle), 0)));
      ring[i] = i;
    }
    polygon_fill(&star, ring, LENGTH(ring));
    assert_near(surface_area(&star), vec_length(polygon_span(&star, ring, LENGTH(ring))) / 2, 1e-13);
    surface_clear(&star);
  }
}

/* The points lie on a lattice with the box's faces, edges and diagonals. */
static void the_mesh_of_a_box_answers_as_the_box_does(void **state)
{
  const Shape box = box_of(vec(1, 1, 0.5));
  Surface surface = {0};
  (void)state;
  surface_add(&surface, &box, POSE_IDENTITY, BOUNDS_EMPTY);
  Shape *mesh = mesh_of(&surface);
  assert_near(shape_thickness(mesh), 0.5, 1e-12);
  for (int i = 0; i < 9; i++)
    assert_near(mesh->inertia.column[i / 3].at[i % 3], box.inertia.column[i / 3].at[i % 3], 1e-15);
  FOR_EACH_TRIAL (trial, 20000) {
    Vec3 ends[2] = {random_point(2 * trial), random_point(2 * trial + 1)};
    for (int i = 0; i < 6; i++) ends[i / 3].at[i % 3] = round(8 * ends[i / 3].at[i % 3]) / 8;
    assert_near(shape_distance(mesh, ends[0]), shape_distance(&box, ends[0]), 1e-15);
    const Shape wider = box_of(vec(1.0001, 1.0001, 0.5001));
    if (shape_meets_segment(&box, ends[0], ends[1])) assert_true(shape_meets_segment(mesh, ends[0], ends[1]));
    if (!shape_meets_segment(&wider, ends[0], ends[1])) assert_false(shape_meets_segment(mesh, ends[0], ends[1]));
  }
  const Pose pose = {vec(1, 2, 3), random_rotation(5)};
  const Bounds bounds = shape_bounds(mesh, pose), right = shape_bounds(&box, pose), wide = bounds_grow(right, 1e-6);
  assert_true(bounds_contain(&bounds, &right) && bounds_contain(&wide, &bounds));
  shape_free(mesh);
}

/* Radii 1 and 0.3. */
static Vec3 on_ring(double u, double v)
{
  const double radius = 1 + 0.3 * cos(2 * PI * v);
  return vec(radius * cos(2 * PI * u), radius * sin(2 * PI * u), 0.3 * sin(2 * PI * v));
}

static void a_ring_keeps_its_hole(void **state)
{
  enum { ROUND = 48, ACROSS = 24 };
  Surface surface = lattice_of(ROUND, ACROSS, on_ring), solid = solid_of(&surface);
  (void)state;
  Shape *ring = compound_of(&solid);
  const double section = ACROSS / 2.0 * 0.09 * sin(2 * PI / ACROSS);
  assert_near(ring->volume, ROUND * sin(2 * PI / ROUND) * section, 1e-12);
  double parts_volume = 0;
  for (size_t i = 0; i < shape_part_count(ring); i++) {
    parts_volume += shape_part(ring, i)->volume;
    assert_true(shape_distance(shape_part(ring, i), vec(0, 0, 0)) > 0.6);
  }
  assert_near(parts_volume / ring->volume, 1, 0.05);
  assert_true(shape_part_count(ring) <= 24);
  FOR_EACH_TRIAL (trial, 2000) {
    const Vec3 p = vec_times(vec(1.4, 1.4, 0.4), random_point(trial));
    const double distance = hypot(hypot(p.x, p.y) - 1, p.z) - 0.3;
    assert_near(shape_distance(ring, p), distance, 0.006); /* the sagittas of its two polygons */
    assert_near(shape_distance_within(ring, p, 0.25), lesser(shape_distance(ring, p), 0.25), 0);
    assert_true(parts_holding(ring, p) <= 1);
    if (distance < -0.02) assert_int_equal(parts_holding(ring, p), 1);
  }
  shape_free(ring);
}

static void check_round_trip(Shape *shape)
{
  ShapeBytes first = {0}, second = {0};
  shape_pack(shape, &first);
  const uint8_t *cursor = first.items;
  Shape *back = shape_unpack(&cursor);
  assert_ptr_equal(cursor, first.items + first.count);
  shape_pack(back, &second);
  assert_int_equal(first.count, second.count);
  assert_memory_equal(first.items, second.items, first.count);
  assert_memory_equal(&shape->volume, &back->volume, sizeof(Shape) - offsetof(Shape, volume));
  Surface shown[2] = {0};
  surface_add(&shown[0], shape, POSE_IDENTITY, BOUNDS_EMPTY);
  surface_add(&shown[1], back, POSE_IDENTITY, BOUNDS_EMPTY);
  assert_memory_equal(shown[0].inner.items, shown[1].inner.items, surface_count(shown));
  FOR_EACH_TRIAL (trial, 50)
    assert_near(shape_distance(back, random_point(trial)), shape_distance(shape, random_point(trial)), 0);
  for (int i = 0; i < 2; i++) surface_clear(&shown[i]);
  free(first.items);
  free(second.items);
  shape_free(back);
  shape_free(shape);
}

static void shapes_come_back_from_bytes(void **state)
{
  Surface ring = lattice_of(16, 12, on_ring), copy = {0};
  (void)state;
  ring.inner.items[7] = 1;
  surface_append(&copy, &ring);
  Decomposition parts = decompose(&ring, (Fit){0.2, 8, 0});
  parts.hulls.items[0].faces.items[1].inner = true;
  Shape *box = NEW(Shape, 1);
  *box = box_of(vec(1, 2, 3));
  check_round_trip(box);
  check_round_trip(shape_from_hulls(parts.hulls.items, 1, NULL));
  check_round_trip(shape_from_hulls(parts.hulls.items, parts.hulls.count, NULL));
  check_round_trip(shape_from_hulls(parts.hulls.items, parts.hulls.count, &ring));
  check_round_trip(shape_from_mesh(mesh_new(&copy, 0, 0.1)));
  decomposition_clear(&parts);
}

HARNESS_MAIN(cmocka_unit_test(heaps_of_boxes_are_united_and_cut_exactly),
             cmocka_unit_test(boxes_that_cross_count_their_overlap_once),
             cmocka_unit_test(a_cavity_survives_any_winding), cmocka_unit_test(cracks_doubles_and_holes_are_mended),
             cmocka_unit_test(a_concave_polygon_is_covered_once),
             cmocka_unit_test(the_mesh_of_a_box_answers_as_the_box_does), cmocka_unit_test(a_ring_keeps_its_hole),
             cmocka_unit_test(shapes_come_back_from_bytes))
