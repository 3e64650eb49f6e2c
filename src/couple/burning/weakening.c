/* A bond's own faces are covered, and never burn. So it goes by the mean char of the open surface round it, on the
 * worse of its two bodies. The rate goes with that, so that it breaks at the right instant within a step. */
#include "core/route.h"
#include "couple/burning/patches.h"
#include "rigid/glue/decay.h"

typedef struct {
  int64_t id;
  Vec3 point;
  double radius;
} Question;

/* The loss is summed over the area. */
typedef struct {
  double area;
  Loss loss;
} Answer;

/* A question for each end of a bond and each rank that holds its body. */
typedef struct {
  LIST(Question) questions;
  LIST(int32_t) ranks;
  LIST(size_t) ends;
} Survey;

/* Patches are in order of their slabs along x. So this finds the place of x among them to within a slab. */
static const Patch *seek(const Holding *holding, double x)
{
  const Patch *first = holding->first;
  for (const Patch *beyond = holding->end; first < beyond;) {
    const Patch *middle = first + (beyond - first) / 2;
    if (middle->centre.x < x)
      first = middle + 1;
    else
      beyond = middle;
  }
  return first;
}

static Answer answer(const Burning *burning, const Question *question)
{
  const Holding *holding =
      bsearch(&question->id, burning->holdings.items, burning->holdings.count, sizeof *holding, ids_compare);
  const Timber *timber = &holding->timber;
  Answer sum = {0};
  const double reach = question->radius + holding->patch_size;
  const Patch *end = seek(holding, question->point.x + reach);
  for (const Patch *patch = seek(holding, question->point.x - reach); patch < end; patch++) {
    if (!patch->exposed && patch->charred == 0) continue;
    if (vec_square(vec_sub(patch->centre, question->point)) > question->radius * question->radius) continue;
    sum.area += patch->area;
    sum.loss.share += patch->area * timber->weakening * patch->charred;
    if (patch->exposed && patch_is_lit(patch, timber))
      sum.loss.rate += patch->area * timber->weakening / timber->burn_time;
  }
  return sum;
}

static Survey survey_of(const Burning *burning, const BondEnd *ends, size_t count)
{
  Survey survey = {0};
  int *ranks = NEW(int, burning->world->ranks);
  for (const BondEnd *end = ends; end < ends + count; end++) {
    const int holders = burning_holders(burning, end->id, end->shape, ranks);
    if (!holders) continue;
    const double margin =
        burning_patch_size(burning, burning_section(burning, end->id)) + domain_finest_spacing(burning->domain);
    for (int n = 0; n < holders; n++) {
      LIST_PUSH(survey.questions, (Question){end->id, end->point, end->radius + margin});
      LIST_PUSH(survey.ranks, ranks[n]);
      LIST_PUSH(survey.ends, (size_t)(end - ends));
    }
  }
  free(ranks);
  return survey;
}

/* Collective. Adds the answers to each end's total. */
static PetscErrorCode ask(const Burning *burning, const Survey *survey, Answer *totals)
{
  Route route;
  PetscFunctionBeginUser;
  PetscCall(route_open(burning->world, survey->ranks.items, survey->ranks.count, &route));
  Question *asked = NEW(Question, route.received);
  Answer *given = NEW(Answer, route.received), *answers = NEW(Answer, survey->ends.count);
  PetscCall(route_forward(&route, survey->questions.items, sizeof *asked, asked));
  for (size_t n = 0; n < route.received; n++) given[n] = answer(burning, &asked[n]);
  PetscCall(route_back(&route, given, sizeof *given, answers));
  for (size_t n = 0; n < survey->ends.count; n++) {
    Answer *total = &totals[survey->ends.items[n]];
    total->area += answers[n].area;
    total->loss.share += answers[n].loss.share;
    total->loss.rate += answers[n].loss.rate;
  }
  free(answers);
  free(given);
  free(asked);
  PetscFunctionReturn(route_close(&route));
}

PetscErrorCode burning_weaken_glue(void *self, const Step *step)
{
  const Burning *burning = self;
  size_t count;
  BondEnd *ends = glue_list_ends(burning->rigid, &count);
  const Survey survey = survey_of(burning, ends, count);
  Answer *totals = NEW(Answer, count);
  Loss *losses = NEW(Loss, count);
  PetscErrorCode code = ask(burning, &survey, totals);
  for (size_t n = 0; n < count; n++)
    if (totals[n].area > 0)
      losses[n] = (Loss){totals[n].loss.share / totals[n].area, totals[n].loss.rate / totals[n].area};
  if (!code) code = glue_decay(burning->rigid, losses, step);
  void *const lists[] = {ends, totals, losses, survey.questions.items, survey.ranks.items, survey.ends.items};
  for (int n = 0; n < LENGTH(lists); n++) free(lists[n]);
  return code;
}
