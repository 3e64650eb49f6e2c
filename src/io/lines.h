/* The files of line probes, lines/NAME.csv. Only rank 0 calls what writes. */
#pragma once

#include "io/probe.h"

#define LINES_FOLDER "lines"

/* The probe's name with '_' for whatever a file's name had better not hold, and ".csv". The caller frees it. */
char *lines_file_name(const char *probe_name);

/* Raises ERROR_INPUT if the probe would replace a file that pumice did not write. */
PetscErrorCode lines_check_free(const char *folder, const Probe *probe);
/* Makes the subfolder, and lists the probes' files there as pumice's own. Raises ERROR_RUN. */
PetscErrorCode lines_begin(const char *folder, const Probe *probes, size_t count);
/* Appends the probe's latest profile to its file. Raises ERROR_RUN. */
PetscErrorCode lines_append(const char *folder, Probe *probe, double time);
/* These act on every line's file, also of probes that the deck no longer has. */
PetscErrorCode lines_rewind(const char *folder, double time);
void lines_sync(const char *folder);
