/* The solid's bounds are divided into districts. From the densest draw in each, a search climbs through ever smaller
 * cubes. The faintest tail leads it to a smooth peak; one with a sharp rim is found only if a draw falls into it. */
#include "fracture/peaks.h"

#include "core/random.h"

enum { SCOUTS = 65536, DISTRICTS_AN_AXIS = 4, DISTRICTS = 64, CLIMBS = 20, CLIMB_DRAWS = 48 };

#define FIRST_WIDTH 8    /* of a climb's cube, in distances between scouts */
#define SUMMIT_SHARE 0.2 /* of the peak, that the mean has in a cube that resolves it */

typedef struct {
  Vec3 point;
  double density;
} Summit;

typedef struct {
  Sampler *sampler;
  Density *density;
  const void *context;
  Bounds box;
  uint64_t random, drawn;
} Survey;

static int district_of(const Survey *survey, Vec3 point)
{
  int district = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double lower = survey->box.lower.at[axis],
                 share = (point.at[axis] - lower) / (survey->box.upper.at[axis] - lower);
    district = DISTRICTS_AN_AXIS * district + (int)clamp(DISTRICTS_AN_AXIS * share, 0, DISTRICTS_AN_AXIS - 1);
  }
  return district;
}

static PetscErrorCode scout(Survey *survey, Summit summits[DISTRICTS])
{
  Vec3 points[DENSITY_BATCH];
  double values[DENSITY_BATCH];
  PetscFunctionBeginUser;
  while (survey->drawn < SCOUTS) {
    size_t count = 0;
    for (int i = 0; i < DENSITY_BATCH; i++)
      count += sampler_draw(survey->sampler, random_key(survey->random, survey->drawn++), &points[count]);
    PetscCall(survey->density(survey->context, points, count, values));
    for (size_t i = 0; i < count; i++) {
      Summit *summit = &summits[district_of(survey, points[i])];
      if (values[i] > summit->density) *summit = (Summit){points[i], values[i]};
    }
  }
  PetscFunctionReturn(0);
}

/* Moves the summit to the densest of some points in the cube about it. */
static PetscErrorCode climb(Survey *survey, double width, Summit *summit, double *mean)
{
  Vec3 points[CLIMB_DRAWS];
  double values[CLIMB_DRAWS];
  size_t count = 0;
  PetscFunctionBeginUser;
  for (int i = 0; i < CLIMB_DRAWS; i++) {
    const uint64_t random = random_key(survey->random, survey->drawn++);
    for (int axis = 0; axis < 3; axis++) {
      const double lower = greater(summit->point.at[axis] - width / 2, survey->box.lower.at[axis]);
      const double upper = lesser(summit->point.at[axis] + width / 2, survey->box.upper.at[axis]);
      points[count].at[axis] = lower + (upper - lower) * random_uniform(random, (uint64_t)axis);
    }
    count += sampler_holds(survey->sampler, points[count]);
  }
  PetscCall(survey->density(survey->context, points, count, values));
  *mean = count ? 0 : summit->density;
  for (size_t i = 0; i < count; i++) {
    *mean += values[i] / (double)count;
    if (values[i] > summit->density) *summit = (Summit){points[i], values[i]};
  }
  PetscFunctionReturn(0);
}

PetscErrorCode peaks_focus(Sampler *sampler, Density *density, const void *context, uint64_t random)
{
  Survey survey = {sampler, density, context, solid_bounds(sampler->solid), random, 0};
  Summit summits[DISTRICTS] = {0};
  const double first_width = FIRST_WIDTH * cbrt(sampler_volume(sampler) / SCOUTS);
  PetscFunctionBeginUser;
  PetscCall(scout(&survey, summits));
  for (Summit *summit = summits; summit < summits + DISTRICTS; summit++) {
    double means[CLIMBS];
    int resolved = 0;
    if (summit->density == 0) continue;
    for (int i = 0; i < CLIMBS; i++) PetscCall(climb(&survey, ldexp(first_width, -i), summit, &means[i]));
    while (resolved < CLIMBS && means[resolved] < SUMMIT_SHARE * summit->density) resolved++;
    if (resolved) sampler_focus(sampler, summit->point, ldexp(first_width, -resolved) / 2);
  }
  PetscFunctionReturn(0);
}
