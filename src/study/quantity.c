#include "study/quantity.h"

#include <math.h>
#include <stdbool.h>

#include "core/real.h"
#include "core/text.h"
#include "study/order.h"

/* What the rounding of a run's many steps comes to, relative to a field. */
static const double round_off = BY_PRECISION(1e-13, 1e-6);
/* Below this order, an error has reached a floor. */
static const double stalled_order = 0.05;
/* An order that no other confirms is believed only between these. Too high an order flatters a probe's GCI. */
static const double lowest_likely_order = 0.5, highest_likely_order = 3.5;

/* What must shrink as h^p; NaN before the first level that has it. */
static double change_at(const Quantity *quantity, int level)
{
  const Reading *readings = quantity->readings;
  if (quantity->kind == QUANTITY_PROBE) return level < 1 ? NAN : readings[level - 1].value - readings[level].value;
  return level < 0 ? NAN : readings[level].value;
}

/* Whether either of the changes that give the level's order is below that share of the quantity's size. */
static bool is_below(const Quantity *quantity, int level, double share)
{
  const double size = quantity->kind == QUANTITY_PROBE ? fabs(quantity->readings[level].value) : quantity->scale;
  return fabs(change_at(quantity, level)) <= share * size || fabs(change_at(quantity, level - 1)) <= share * size;
}

static bool oscillates(const Quantity *quantity, int level)
{
  return change_at(quantity, level) / change_at(quantity, level - 1) < 0;
}

static void assess_level(Quantity *quantity, int level)
{
  Reading *fine = &quantity->readings[level];
  const double e21 = change_at(quantity, level), e32 = change_at(quantity, level - 1);
  fine->order = fine->extrapolated = fine->gci = NAN;
  if (level < (quantity->kind == QUANTITY_ERROR ? 1 : 2) || is_below(quantity, level, round_off)) return;
  const double r21 = fine[-1].h / fine->h;
  fine->order = quantity->kind == QUANTITY_ERROR ? order_from_errors(e21, e32, r21)
                                                 : order_from_differences(e21, e32, r21, fine[-2].h / fine[-1].h);
  if (quantity->kind != QUANTITY_PROBE || oscillates(quantity, level)) return;
  fine->extrapolated = order_extrapolate(fine->value, fine[-1].value, r21, fine->order);
  /* No scheme here is above second order as a whole, so a higher one is luck, and must not narrow the band. */
  fine->gci = order_convergence_index(fine->value, fine[-1].value, r21, fine->order > 2 ? 2 : fine->order);
}

void quantity_assess(Quantity *quantity)
{
  for (int level = 0; level < quantity->count; level++) assess_level(quantity, level);
}

/* Within 0.2, but a low order is held to a quarter of itself, and a high one allowed a tenth. */
static bool has_settled(double before, double order)
{
  return fabs(order - before) <= fmin(fmax(0.2, order / 10), order / 4);
}

static char *doubt_of_order(const Quantity *quantity, int level)
{
  const double order = quantity->readings[level].order, before = quantity->readings[level - 1].order;
  if (oscillates(quantity, level)) return text_format("the values oscillate");
  if (quantity->kind == QUANTITY_ERROR && order < stalled_order) return text_format("the error does not shrink");
  if (order <= 0) return text_format("the values diverge");
  if (oscillates(quantity, level - 1))
    return text_format("the values oscillate on the coarser levels; add a finer one");
  if (!isnan(before) && !has_settled(before, order))
    return text_format("the order has not settled (%.2f, then %.2f)", before, order);
  if (isnan(before) &&
      (order < lowest_likely_order || (quantity->kind == QUANTITY_PROBE && order > highest_likely_order)))
    return text_format("an order of %.2f is unlikely, and no other level confirms it", order);
  return NULL;
}

char *quantity_doubt(const Quantity *quantity)
{
  const char *changes = quantity->kind == QUANTITY_ERROR ? "errors" : "differences";
  int level = quantity->count - 1;
  while (level > 0 && isnan(change_at(quantity, level))) level--;
  if (level < 1) return NULL;
  if (is_below(quantity, level, round_off)) return text_format("the %s are at round-off", changes);
  /* A probe's own scale is not known, so one that symmetry makes zero shows only by being tiny. */
  if (quantity->kind == QUANTITY_PROBE && fabs(quantity->readings[level].value) < 10 * round_off)
    return text_format("the values are so small that they may be round-off");
  if (is_below(quantity, level, quantity->tolerance))
    return text_format("the %s are within the pressure solver's tolerance; lower pressure.tolerance", changes);
  return isnan(quantity->readings[level].order) ? NULL : doubt_of_order(quantity, level);
}
