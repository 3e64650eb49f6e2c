/* Room on the disk is reserved before each dataset is made. A write that fails inside MPI-IO may be reported on some
 * ranks only, or on none, and HDF5 does not survive a file that it cannot close. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"
#include "io/files.h"
#include "io/hdf_private.h"
#include "io/seal.h"

/* A generous bound on HDF5's own records, in bytes. */
enum { FILE_OVERHEAD = 32768 };
enum { LONGEST_SAFE_PATH = 200 };

void hdf_spoil(HdfFile *file, const char *reason)
{
  if (!*file->failure) snprintf(file->failure, sizeof file->failure, "%s", reason);
}

static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *file)
{
  if (depth == 0 && error->desc) hdf_spoil(file, error->desc);
  return 0;
}

/* HDF5 calls this when any of its functions fails, in place of printing its stack. */
static herr_t handle_error(hid_t stack, void *file)
{
  H5Ewalk2(stack, H5E_WALK_UPWARD, note_cause, file);
  hdf_spoil(file, "HDF5 failed");
  return 0;
}

bool hdf_reserve(HdfFile *file, int64_t bytes)
{
  const int failure = file->world->rank == 0 ? files_reserve(file->draft, file->reserved, bytes) : 0;
  if (failure) hdf_spoil(file, strerror(failure));
  file->reserved += bytes;
  int sound = !*file->failure;
  MPI_Allreduce(MPI_IN_PLACE, &sound, 1, MPI_INT, MPI_MIN, file->world->comm);
  return sound;
}

/* Open MPI 4.1 overruns a buffer on a path of about 250 characters, so a long one goes through its folder's descriptor.
 * So does one with a colon, which MPI-IO takes for the name of a file system. The caller frees the result. */
static char *safe_path(HdfFile *file, const char *path)
{
  const char *name = strrchr(path, '/');
  if (name && (strlen(path) > LONGEST_SAFE_PATH || strchr(path, ':')) && !access("/proc/self/fd", F_OK)) {
    char *folder = text_format("%.*s", (int)(name - path), path);
    file->folder = open(folder, O_RDONLY | O_CLOEXEC);
    free(folder);
  }
  return file->folder < 0 ? text_format("%s", path) : text_format("/proc/self/fd/%d%s", file->folder, name);
}

static HdfFile *new_file(World *world, const char *path)
{
  HdfFile *file = NEW(HdfFile, 1);
  *file = (HdfFile){.world = world, .path = text_format("%s", path), .id = H5I_INVALID_HID, .folder = -1};
  H5Eget_auto2(H5E_DEFAULT, &file->outer.handler, &file->outer.context);
  H5Eset_auto2(H5E_DEFAULT, handle_error, file);
  return file;
}

static void attach(HdfFile *file)
{
  char *path = safe_path(file, file->draft ? file->draft : file->path);
  const hid_t properties = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(properties, file->world->comm, MPI_INFO_NULL);
  H5Pset_all_coll_metadata_ops(properties, true);
  H5Pset_coll_metadata_write(properties, true);
  file->id =
      file->draft ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, properties) : H5Fopen(path, H5F_ACC_RDONLY, properties);
  H5Pclose(properties);
  free(path);
}

PetscErrorCode hdf_begin(World *world, const char *path, HdfFile **begun)
{
  PetscFunctionBeginUser;
  int process = (int)getpid();
  PetscCallMPI(MPI_Bcast(&process, 1, MPI_INT, 0, world->comm));
  HdfFile *file = new_file(world, path);
  file->draft = text_format("%s" DRAFT_MARK "%d", path, process);
  if (hdf_reserve(file, FILE_OVERHEAD)) attach(file);
  file->reserved = 0; /* creating the file emptied it */
  *begun = hdf_reserve(file, FILE_OVERHEAD) ? file : NULL;
  PetscFunctionReturn(*begun ? 0 : hdf_finish(file));
}

PetscErrorCode hdf_open(World *world, const char *path, HdfFile **opened)
{
  HdfFile *file = new_file(world, path);
  attach(file);
  *opened = hdf_check(file) ? NULL : file;
  return *opened ? 0 : hdf_finish(file);
}

void hdf_seal(HdfFile *file)
{
  file->sealed = true;
}

static PetscErrorCode raise_failure(const HdfFile *file)
{
  InputCheck(!*file->failure || file->draft, "cannot read %s: %s", file->path, file->failure);
  RunCheck(!*file->failure, "cannot write %s: %s", file->path, file->failure);
  return 0;
}

PetscErrorCode hdf_check(const HdfFile *file)
{
  return error_agree(file->world->comm, raise_failure(file));
}

static PetscErrorCode give_name(HdfFile *file)
{
  const World *world = file->world;
  PetscFunctionBeginUser;
  if (file->sealed) {
    const int failure = seal_add(world, file->draft);
    if (failure) hdf_spoil(file, strerror(failure));
    PetscCall(hdf_check(file));
  }
  if (world->rank == 0 && rename(file->draft, file->path)) hdf_spoil(file, strerror(errno));
  PetscFunctionReturn(hdf_check(file));
}

PetscErrorCode hdf_finish(HdfFile *file)
{
  if (file->id >= 0) H5Fclose(file->id);
  if (file->folder >= 0) close(file->folder);
  H5Eset_auto2(H5E_DEFAULT, file->outer.handler, file->outer.context);
  PetscErrorCode code = hdf_check(file);
  if (!code && file->draft) code = give_name(file);
  if (code && file->draft && file->world->rank == 0) unlink(file->draft);
  free(file->path);
  free(file->draft);
  free(file);
  return code;
}
