/* Breaks a shape as a deck says, and checks what must hold for any fracture. */
#pragma once

#include "mesh_fixture.h"

#include "fracture/fracture.h"
#include "fracture/shared_area.h"
#include "geometry/gap.h"
#include "geometry/mould.h"
#include "geometry/pack.h"
#include "geometry/parts.h"

#define FOR_EACH_PIECE(piece, list)                                                                                    \
  for (const Piece *piece = (list).items; piece < (list).items + (list).count; piece++)

typedef struct {
  World world;
  Deck *deck;
  Shape *shape;
  Fracture *plan;
  Pieces pieces;
} Broken;

/* Cases are shared out, so that more ranks take no more time. */
static inline bool is_my_case(int number)
{
  return number % asked_of_mpi(MPI_Comm_size) == asked_of_mpi(MPI_Comm_rank);
}

/* `shape` is the text of a `shape` section, or NULL if the shape is set already. */
static inline PetscErrorCode broken_make(Broken *broken, const char *shape, const char *fracture, Pose pose,
                                         uint64_t random)
{
  static const Key keys[] = {
      {"shape", KEY_SECTION, .keys = shape_keys}, {"fracture", KEY_SECTION, .keys = fracture_keys}, {0}};
  char *yaml = text_format("{shape: %s, fracture: %s}", shape ? shape : "null", fracture);
  broken->world = (World){.comm = MPI_COMM_SELF, .ranks = 1, .dimensions = 3};
  const PetscErrorCode code = harness_deck(&broken->world, keys, yaml, &broken->deck);
  free(yaml);
  if (code) return code;
  const DeckNode *root = deck_root(broken->deck);
  if (shape) assert_ok(shape_read(&broken->world, deck_find(root, "shape"), USE_SOLID, &broken->shape));
  const Whole whole = {.shape = broken->shape, .pose = pose, .random = random};
  const PetscErrorCode planned = fracture_plan(deck_find(root, "fracture"), &whole, &broken->plan);
  return planned ? planned : fracture_make(broken->plan, 0, FRACTURE_NUMBERS, &broken->pieces);
}

static inline Broken broken_new(const char *shape, const char *fracture)
{
  Broken broken = {0};
  assert_ok(broken_make(&broken, shape, fracture, POSE_IDENTITY, 1));
  return broken;
}

static inline void pieces_clear(Pieces *pieces)
{
  FOR_EACH_PIECE (piece, *pieces) shape_free(piece->shape);
  free(pieces->items);
  *pieces = (Pieces){0};
}

static inline void broken_clear(Broken *broken)
{
  pieces_clear(&broken->pieces);
  fracture_free(broken->plan);
  shape_free(broken->shape);
  deck_free(broken->deck);
}

static inline Vec3 piece_centre(const Piece *piece)
{
  return vec_add(piece->origin, piece->shape->centre);
}

static inline double volume_of(const Pieces *pieces)
{
  double volume = 0;
  FOR_EACH_PIECE (piece, *pieces) volume += piece->shape->volume;
  return volume;
}

/* The caller clears it. */
static inline Surface drawn_surface(const Piece *piece)
{
  Surface surface = {0};
  surface_add(&surface, piece->shape, (Pose){piece->origin, QUAT_IDENTITY}, BOUNDS_EMPTY);
  return surface;
}

static inline double drawn_area(const Pieces *pieces, bool inner)
{
  double area = 0;
  FOR_EACH_PIECE (piece, *pieces) {
    Surface surface = drawn_surface(piece);
    for (size_t t = 0; t < surface_count(&surface); t++)
      if (surface.inner.items[t] == inner) area += vec_length(triangle_span(surface_triangle(&surface, t))) / 2;
    surface_clear(&surface);
  }
  return area;
}

static inline double drawn_volume(const Pieces *pieces)
{
  double volume = 0;
  FOR_EACH_PIECE (piece, *pieces) {
    Surface surface = drawn_surface(piece);
    volume += surface_moments(&surface, surface_count(&surface)).volume;
    surface_clear(&surface);
  }
  return volume;
}

static inline uint64_t point_hash(Vec3 point)
{
  uint64_t bits[3];
  memcpy(bits, point.at, sizeof bits);
  return random_key(random_key(random_key(0, bits[0]), bits[1]), bits[2]);
}

/* Every edge that is drawn has an opposite, between the very same points. */
static inline void check_closed(const Pieces *pieces)
{
  FOR_EACH_PIECE (piece, *pieces) {
    Surface surface = drawn_surface(piece);
    uint64_t balance = 0;
    for (size_t t = 0; t < surface_count(&surface); t++)
      for (int i = 0; i < 3; i++) {
        const Triangle triangle = surface_triangle(&surface, t);
        const uint64_t from = point_hash(triangle.at[i]), to = point_hash(triangle.at[(i + 1) % 3]);
        balance += random_key(from, to) - random_key(to, from);
      }
    surface_clear(&surface);
    assert_int_equal(balance, 0);
  }
}

/* The deepest overlap of the parts that collide, and the sum of the areas that pieces share. */
static inline void compare_neighbours(const Pieces *pieces, double gap, double *deepest, double *shared)
{
  PartPairs pairs = {0};
  *deepest = *shared = 0;
  FOR_EACH_PIECE (a, *pieces)
    for (const Piece *b = pieces->items; b < a; b++) {
      const Pose pose = {vec_sub(b->origin, a->origin), QUAT_IDENTITY};
      SharedArea touch;
      if (vec_length(vec_sub(piece_centre(a), piece_centre(b))) > a->shape->reach + b->shape->reach + gap) continue;
      if (shared_area_between(a->shape, b->shape, pose, gap, &touch)) *shared += touch.area;
      parts_near(a->shape, b->shape, pose, vec(0, 0, 0), 0, &pairs);
      for (const PartPair *pair = pairs.items; pair < pairs.items + pairs.count; pair++)
        *deepest = greater(*deepest,
                           -gap_between(shape_part(a->shape, pair->a), shape_part(b->shape, pair->b), pose).distance);
    }
  free(pairs.items);
}

static inline int pieces_around(const Pieces *pieces, Vec3 point)
{
  int count = 0;
  FOR_EACH_PIECE (piece, *pieces)
    if (vec_length(vec_sub(point, piece_centre(piece))) <= piece->shape->reach)
      count += shape_distance(piece->shape, vec_sub(point, piece->origin)) < 0;
  return count;
}

/* A random point lies in one drawn piece if it lies in the shape, and else in none. */
static inline void check_points(const Broken *broken, int count)
{
  const Bounds box = bounds_grow(shape_bounds(broken->shape, POSE_IDENTITY), 0.02 * broken->shape->reach);
  for (int i = 0; i < count; i++) {
    Vec3 point;
    for (int axis = 0; axis < 3; axis++)
      point.at[axis] = vec_between(box.lower, box.upper, random_uniform(7, 3 * i + axis)).at[axis];
    assert_int_equal(pieces_around(&broken->pieces, point), shape_distance(broken->shape, point) < 0);
  }
}

static inline uint64_t pieces_hash(const Pieces *pieces)
{
  ShapeBytes bytes = {0};
  uint64_t hash = 0;
  FOR_EACH_PIECE (piece, *pieces) {
    hash = random_key(random_key(random_key(hash, piece->number), piece->cluster), point_hash(piece->origin));
    shape_pack(piece->shape, &bytes);
  }
  for (size_t i = 0; i < bytes.count; i++) hash = hash * 1099511628211U + bytes.items[i];
  free(bytes.items);
  return hash;
}

/* Dealt out in ranges, and asked for alone, pieces have the same bits. */
static inline void check_ranges(const Broken *broken, int parts)
{
  Pieces again = {0}, chosen = {broken->pieces.items + broken->pieces.count / 2, 1, 1};
  for (int part = 0; part < parts; part++)
    assert_ok(
        fracture_make(broken->plan, fracture_range_start(part, parts), fracture_range_start(part + 1, parts), &again));
  assert_int_equal(pieces_hash(&again), pieces_hash(&broken->pieces));
  for (size_t i = 1; i < again.count; i++) assert_true(again.items[i - 1].number < again.items[i].number);
  pieces_clear(&again);
  assert_ok(fracture_make(broken->plan, chosen.items->number, chosen.items->number + 1, &again));
  assert_int_equal(pieces_hash(&again), pieces_hash(&chosen));
  pieces_clear(&again);
}
