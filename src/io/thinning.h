/* Makes a view of a grid or of points smaller, before it goes into a frame. */
#pragma once

#include "deck/deck.h"

/* Keeps the arrays that the deck's list names, and the points' positions and ids. NULL keeps all. */
void thinning_choose(View *view, const DeckNode *fields);

/* Of a grid, keeps the cells whose indices are multiples of the stride. Of points, keeps one in stride^dimensions,
 * chosen by id, so the same ones stay from frame to frame. */
void thinning_sample(View *view, int stride, int dimensions);
