/* Where pieces touch at home. Each point of a seam is a pair: one on either piece, which part as those move. */
#pragma once

#include "post/shot/neighbours.h"

enum { SEAM_POINTS = 9 };

typedef struct {
  int32_t ends[2]; /* places in the neighbourhood, the lower first */
  int count;
  Vec3 points[SEAM_POINTS]; /* spread over it, its corners first */
} Seam;

typedef struct {
  LIST(Seam) list; /* in order of their ends */
  Buckets of;      /* for each neighbour, twice the number of each of its seams, plus its end of that */
} Seams;

/* The section's `gap`, or else one that suits pieces of that size. */
double seams_gap(const Shot *shot, const DeckNode *section, double mean_size);
/* Between any two neighbours whose surfaces come within the gap. Every rank that has both finds the same seam. */
Seams seams_find(const Neighbourhood *hood, double gap);
void seams_clear(Seams *seams);

/* From the point on the first end to its pair on the second. */
static inline Vec3 seam_opening(const Seam *seam, const Pose *motions, Vec3 point)
{
  return vec_sub(pose_to_world(motions[seam->ends[1]], point), pose_to_world(motions[seam->ends[0]], point));
}

#define FOR_EACH_SEAM_END(seams, place, end)                                                                           \
  for (const int32_t *end = (seams)->of.order + (seams)->of.starts[place];                                             \
       end < (seams)->of.order + (seams)->of.starts[(place) + 1]; end++)

/* The neighbour at the other end of an item of `of`. */
static inline int32_t seam_far_end(const Seams *seams, int32_t end)
{
  return seams->list.items[end / 2].ends[!(end % 2)];
}
