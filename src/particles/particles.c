/* Storage. */
#include "particles/particles.h"

#include <string.h>

Particles *particles_create(const Grid *grid)
{
  static const char *const place_names[] = {"place_x", "place_y", "place_z"};
  const Block *block = &grid->block;
  const Range own = block_range(block, ON_CELLS);
  Particles *particles = NEW(Particles, 1);
  *particles = (Particles){.grid = grid,
                           .tally = NEW(uint32_t, block->size),
                           .first = NEW(uint32_t, block->size + 1),
                           .is_own = NEW(bool, block->size)};
  FOR_EACH_CELL (own, i, j, k) particles->is_own[block_index(block, i, j, k)] = true;
  LIST_PUSH(particles->arrays, (ViewArray){"id", NULL, ON_POINTS, VALUE_INT64, 1, NULL});
  for (int axis = 0; axis < LENGTH(place_names) && axis < block->dimensions; axis++)
    particles_add_array(particles, place_names[axis], 1);
  return particles;
}

void particles_destroy(Particles *particles)
{
  if (!particles) return;
  for (size_t i = 0; i < particles->arrays.count; i++) free(particles->arrays.items[i].data);
  free(particles->arrays.items);
  free(particles->cell);
  free(particles->tally);
  free(particles->first);
  free(particles->strays.items);
  free(particles->is_own);
  free(particles->order.items);
  free(particles);
}

int particles_add_array(Particles *particles, const char *name, int components)
{
  LIST_PUSH(particles->arrays, (ViewArray){name, NULL, ON_POINTS, VALUE_REAL, components, NULL});
  return (int)particles->arrays.count - 1;
}

static void *enlarged(const Particles *particles, void *data, size_t size)
{
  void *larger = memory_new_field(particles->capacity, size);
  if (data) memcpy(larger, data, particles->count * size);
  free(data);
  return larger;
}

void particles_reserve(Particles *particles, size_t count)
{
  if (particles->cell && count <= particles->capacity) return;
  particles->capacity = count + count / 2; /* room that is not used takes no memory */
  particles->cell = enlarged(particles, particles->cell, sizeof(uint32_t));
  for (size_t i = 0; i < particles->arrays.count; i++) {
    ViewArray *array = &particles->arrays.items[i];
    array->data = enlarged(particles, array->data, view_item_size(array));
  }
}

size_t particles_add_blank(Particles *particles, uint32_t cell, Vec3 place, int64_t id)
{
  particles_reserve(particles, particles->count + 1);
  const size_t n = particles_add(particles, cell);
  for (size_t array = 0; array < particles->arrays.count; array++) {
    const size_t size = view_item_size(&particles->arrays.items[array]);
    memset((char *)particles->arrays.items[array].data + n * size, 0, size);
  }
  particles_ids(particles)[n] = id;
  for (int axis = 0; axis < 3 && axis < particles->grid->block.dimensions; axis++)
    particles_places(particles, axis)[n] = (Real)place.at[axis];
  return n;
}

void particles_coordinates(const Particles *particles, int axis, size_t first, size_t count, double *coordinates,
                           size_t stride)
{
  const Block *block = &particles->grid->block;
  const double lower = particles->grid->domain.lower.at[axis], spacing = particles->grid->domain.spacing.at[axis];
  const Real *place = axis < block->dimensions ? particles_places(particles, axis) : NULL;
  double corner = 0;
  for (size_t n = first; n < first + count; n++, coordinates += stride) {
    if (n == first || particles->cell[n] != particles->cell[n - 1])
      corner = block->start[axis] + block_coordinate(block, particles->cell[n], axis);
    *coordinates = place ? lower + (corner + place[n]) * spacing : 0;
  }
}

Vec3 particles_position(const Particles *particles, size_t n)
{
  Vec3 position;
  for (int axis = 0; axis < 3; axis++) particles_coordinates(particles, axis, n, 1, &position.at[axis], 1);
  return position;
}

void particles_begin_view(const Particles *particles, View *view)
{
  double *positions = view_scratch(view, particles->count + 1, sizeof(Vec3));
  view->point_count = particles->count;
  for (int axis = 0; axis < 3; axis++) particles_coordinates(particles, axis, 0, particles->count, positions + axis, 3);
  view_add(view, (ViewArray){"position", NULL, ON_POINTS, VALUE_FLOAT64, 3, positions});
}

static PetscErrorCode fill_state(void *self, View *view)
{
  const Particles *particles = self;
  particles_begin_view(particles, view);
  for (size_t n = 0; n < particles->arrays.count; n++) view_add(view, particles->arrays.items[n]);
  return 0;
}

static PetscErrorCode restore_state(void *self, const View *saved)
{
  return saved->arrays.items[0].data ? particles_restore(self, saved) : 0;
}

StateView particles_as_state(Particles *particles, const char *name)
{
  return (StateView){name, VIEW_POINTS, fill_state, restore_state, particles};
}
