/* Attributes and datasets. */
#include <string.h>

#include "core/text.h"
#include "io/hdf_private.h"

/* Generous bounds on HDF5's own records, in bytes. */
enum { DATASET_OVERHEAD = 4096, CHUNK_OVERHEAD = 512 };
/* A chunk is compressed by one rank, so it should be small beside a rank's part. */
enum { CHUNK_SIDE = 32 };

static hid_t native_type(ValueType type)
{
  switch (type) {
  case VALUE_FLOAT64: return H5T_NATIVE_DOUBLE;
  case VALUE_FLOAT32: return H5T_NATIVE_FLOAT;
  case VALUE_INT64: return H5T_NATIVE_INT64;
  case VALUE_INT32: return H5T_NATIVE_INT32;
  case VALUE_UINT8: return H5T_NATIVE_UINT8;
  }
  return H5I_INVALID_HID;
}

void hdf_add_group(HdfFile *file, const char *group)
{
  H5Gclose(H5Gcreate2(file->id, group, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

static void add_attribute(HdfFile *file, const char *group, const char *name, hid_t type, hsize_t count,
                          const void *values)
{
  const hid_t space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
  const hid_t owner = H5Gopen2(file->id, group, H5P_DEFAULT);
  const hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  H5Awrite(attribute, type, values);
  H5Aclose(attribute);
  H5Gclose(owner);
  H5Sclose(space);
}

void hdf_add_attribute(HdfFile *file, const char *group, const char *name, ValueType type, int count,
                       const void *values)
{
  add_attribute(file, group, name, native_type(type), (hsize_t)count, values);
}

/* Fixed-length ASCII, the only kind that ParaView 5.11 reads. */
void hdf_add_text_attribute(HdfFile *file, const char *group, const char *name, const char *text)
{
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, strlen(text));
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  add_attribute(file, group, name, type, 0, text);
  H5Tclose(type);
}

HdfBox hdf_list_box(HdfFile *file, size_t count)
{
  HdfBox box = {.axes = 1, .count = {(int64_t)count}};
  MPI_Scan(box.count, box.start, 1, MPI_INT64_T, MPI_SUM, file->world->comm);
  MPI_Allreduce(box.count, box.whole, 1, MPI_INT64_T, MPI_SUM, file->world->comm);
  box.start[0] -= box.count[0];
  return box;
}

HdfBox hdf_grid_box(const ViewGrid *grid, Location location)
{
  HdfBox box = {.axes = 3};
  for (int axis = 0; axis < 3; axis++) {
    const bool on_faces = (int)location == axis;
    const bool has_last_face = on_faces && grid->n[axis] && grid->start[axis] + grid->n[axis] == grid->cells[axis];
    box.whole[2 - axis] = grid->cells[axis] + on_faces;
    box.start[2 - axis] = grid->start[axis];
    box.count[2 - axis] = grid->n[axis] + has_last_face;
    box.before[2 - axis] = grid->ghost[axis];
    box.after[2 - axis] = grid->ghost[axis] - has_last_face;
  }
  return box;
}

static int64_t product(const int64_t *extent, int axes)
{
  int64_t entries = 1;
  for (int axis = 0; axis < axes; axis++) entries *= extent[axis];
  return entries;
}

/* A dataspace of the given extent, with `count` entries from `start` selected. */
static hid_t select_box(int axes, int components, const int64_t *extent, const int64_t *start, const int64_t *count)
{
  hsize_t sizes[HDF_MOST_AXES + 1] = {0}, starts[HDF_MOST_AXES + 1] = {0}, counts[HDF_MOST_AXES + 1] = {0};
  for (int axis = 0; axis <= axes; axis++) {
    sizes[axis] = (hsize_t)(axis < axes ? extent[axis] : components);
    starts[axis] = (hsize_t)(axis < axes ? start[axis] : 0);
    counts[axis] = (hsize_t)(axis < axes ? count[axis] : components);
  }
  const hid_t space = H5Screate_simple(axes + (components > 1), sizes, NULL);
  if (product(count, axes))
    H5Sselect_hyperslab(space, H5S_SELECT_SET, starts, NULL, counts, NULL);
  else
    H5Sselect_none(space);
  return space;
}

/* Moves the box between the array and the dataset, and closes the dataset. */
static void transfer(HdfFile *file, hid_t dataset, hid_t in_file, const HdfBox *box, const ViewArray *array)
{
  int64_t padded[HDF_MOST_AXES];
  char nothing = 0;
  for (int axis = 0; axis < box->axes; axis++) padded[axis] = box->before[axis] + box->count[axis] + box->after[axis];
  const hid_t in_memory = select_box(box->axes, array->components, padded, box->before, box->count);
  const hid_t properties = H5Pcreate(H5P_DATASET_XFER), type = native_type(array->type);
  H5Pset_dxpl_mpio(properties, H5FD_MPIO_COLLECTIVE);
  void *values = array->data ? array->data : &nothing; /* even an empty rank needs an address */
  const bool any = product(box->whole, box->axes) && array->components;
  if (any && file->draft) H5Dwrite(dataset, type, in_memory, in_file, properties, values);
  if (any && !file->draft) H5Dread(dataset, type, in_memory, in_file, properties, values);
  H5Pclose(properties);
  H5Sclose(in_memory);
  H5Dclose(dataset);
}

bool hdf_can_compress(void)
{
  return H5Zfilter_avail(H5Z_FILTER_DEFLATE) > 0;
}

void hdf_compress(HdfFile *file, int level)
{
  file->compression = level;
}

/* Returns how many chunks there are: none if the dataset is not compressed. */
static int64_t choose_chunks(const HdfFile *file, const HdfBox *box, int components, hsize_t chunk[HDF_MOST_AXES + 1])
{
  int long_axes = 0;
  int64_t count = file->compression && product(box->whole, box->axes) > CHUNK_SIDE;
  for (int axis = 0; axis < box->axes; axis++) long_axes += box->whole[axis] > 1;
  const double side = pow(CHUNK_SIDE, 3.0 / PetscMax(long_axes, 1));
  for (int axis = 0; axis < box->axes && count; axis++) {
    const int64_t along = (int64_t)ceil((double)box->whole[axis] / side);
    chunk[axis] = (hsize_t)((box->whole[axis] + along - 1) / along);
    count *= along;
  }
  chunk[box->axes] = (hsize_t)components;
  return count;
}

static void write_dataset(HdfFile *file, const char *group, const HdfBox *box, const ViewArray *array)
{
  hsize_t chunk[HDF_MOST_AXES + 1];
  const int64_t chunks = choose_chunks(file, box, array->components, chunk);
  const int64_t bytes = product(box->whole, box->axes) * (int64_t)view_item_size(array);
  if (!hdf_reserve(file, bytes + DATASET_OVERHEAD + (chunks ? bytes / 8 + chunks * CHUNK_OVERHEAD : 0))) return;
  const hid_t in_file = select_box(box->axes, array->components, box->whole, box->start, box->count);
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
  if (chunks) {
    H5Pset_chunk(creation, box->axes + (array->components > 1), chunk);
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, (unsigned)file->compression);
  } else {
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  }
  char *path = text_format("%s/%s", group, array->name);
  const hid_t type = native_type(array->type);
  transfer(file, H5Dcreate2(file->id, path, type, in_file, H5P_DEFAULT, creation, H5P_DEFAULT), in_file, box, array);
  free(path);
  H5Pclose(creation);
  H5Sclose(in_file);
}

/* The box alone, as floats. HDF5 would convert too, but slowly, and not in a collective write. */
static float *round_to_floats(const HdfBox *box, const ViewArray *array)
{
  int64_t count[3] = {1, 1, 1}, before[3] = {0}, padded[3] = {1, 1, 1};
  for (int axis = 0, at = 3 - box->axes; axis < box->axes; axis++, at++) {
    count[at] = box->count[axis];
    before[at] = box->before[axis];
    padded[at] = box->before[axis] + box->count[axis] + box->after[axis];
  }
  const int64_t length = count[2] * array->components;
  float *floats = NEW(float, (size_t)(count[0] * count[1] * length));
  for (int64_t k = 0; length && k < count[0]; k++) {
    for (int64_t j = 0; j < count[1]; j++) {
      const int64_t first = ((k + before[0]) * padded[1] + j + before[1]) * padded[2] + before[2];
      const double *restrict from = (const double *)array->data + first * array->components;
      float *restrict to = floats + (k * count[1] + j) * length;
      for (int64_t i = 0; i < length; i++) to[i] = (float)from[i];
    }
  }
  return floats;
}

void hdf_add_array(HdfFile *file, const char *group, const HdfBox *box, const ViewArray *array, bool single)
{
  if (!single || array->type != VALUE_FLOAT64) {
    write_dataset(file, group, box, array);
    return;
  }
  HdfBox packed = *box;
  ViewArray rounded = *array;
  memset(packed.before, 0, sizeof packed.before);
  memset(packed.after, 0, sizeof packed.after);
  rounded.type = VALUE_FLOAT32;
  rounded.data = round_to_floats(box, array);
  write_dataset(file, group, &packed, &rounded);
  free(rounded.data);
}

bool hdf_has_attribute(HdfFile *file, const char *group, const char *name)
{
  return H5Aexists_by_name(file->id, group, name, H5P_DEFAULT) > 0;
}

void hdf_read_attribute(HdfFile *file, const char *group, const char *name, ValueType type, void *values)
{
  const hid_t owner = H5Gopen2(file->id, group, H5P_DEFAULT), attribute = H5Aopen(owner, name, H5P_DEFAULT);
  H5Aread(attribute, native_type(type), values);
  H5Aclose(attribute);
  H5Gclose(owner);
}

bool hdf_has_group(HdfFile *file, const char *group)
{
  return H5Lexists(file->id, group, H5P_DEFAULT) > 0;
}

/* Negative if the file lacks it. */
static hid_t open_dataset(HdfFile *file, const char *group, const char *name)
{
  char *path = text_format("%s/%s", group, name);
  const bool exists = hdf_has_group(file, group) && H5Lexists(file->id, path, H5P_DEFAULT) > 0;
  const hid_t dataset = exists ? H5Dopen2(file->id, path, H5P_DEFAULT) : H5I_INVALID_HID;
  free(path);
  return dataset;
}

void hdf_add_part(HdfFile *file, const char *group, const HdfBox *box, const ViewArray *array)
{
  const hid_t dataset = open_dataset(file, group, array->name);
  if (dataset < 0) {
    write_dataset(file, group, box, array);
    return;
  }
  const hid_t in_file = select_box(box->axes, array->components, box->whole, box->start, box->count);
  transfer(file, dataset, in_file, box, array);
  H5Sclose(in_file);
}

int64_t hdf_length(HdfFile *file, const char *group, const char *name)
{
  hsize_t sizes[H5S_MAX_RANK] = {0};
  const hid_t dataset = open_dataset(file, group, name);
  if (dataset < 0) return -1;
  const hid_t space = H5Dget_space(dataset);
  H5Sget_simple_extent_dims(space, sizes, NULL);
  H5Sclose(space);
  H5Dclose(dataset);
  return (int64_t)sizes[0];
}

void hdf_read_array(HdfFile *file, const char *group, const HdfBox *box, const ViewArray *array)
{
  const hid_t dataset = open_dataset(file, group, array->name), stored = H5Dget_space(dataset);
  const hid_t in_file = select_box(box->axes, array->components, box->whole, box->start, box->count);
  if (H5Sextent_equal(stored, in_file) > 0) {
    transfer(file, dataset, in_file, box, array);
  } else {
    char *reason = text_format("its %s/%s does not have the shape that this run needs", group, array->name);
    hdf_spoil(file, reason);
    free(reason);
    H5Dclose(dataset);
  }
  H5Sclose(in_file);
  H5Sclose(stored);
}
