/* The text of the file that shows one view's frames to ParaView as a time series. */
#pragma once

#include "core/text.h"
#include "core/view.h"

/* Lists one more frame among the entries. `frame` is its path from the index. */
void index_add_frame(Text *entries, const View *view, bool single, const char *frame, double time);

/* Takes the frames that the folder no longer holds out of the entries, and returns how many. */
int index_drop_absent(Text *entries, ViewKind kind, const char *folder);

/* The index's file name and its whole text. The caller frees them. */
char *index_name(const char *view, ViewKind kind);
char *index_text(ViewKind kind, const Text *entries);
