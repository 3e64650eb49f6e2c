/* A fixed-point number wide enough for any double, in base 2^32, whose lowest digit counts 2^-1074. Digits are held in
 * 64 bits, so carries can wait. This is the small superaccumulator of Neal, "Fast exact summation using small and large
 * superaccumulators", arXiv:1505.05571. */
#include "core/exact_sum.h"

#include <math.h>
#include <string.h>

#define BASE (INT64_C(1) << 32)

enum { LOWEST_EXPONENT = -1074, MOST_TERMS_BETWEEN_CARRIES = 1 << 28 };

/* Leaves every digit in [0, BASE), except the highest, which holds the sign. */
static void carry(ExactSum *sum)
{
  for (int i = 0; i + 1 < EXACT_SUM_DIGITS; i++) {
    const int64_t kept = sum->digits[i] & (BASE - 1);
    sum->digits[i + 1] += (sum->digits[i] - kept) / BASE;
    sum->digits[i] = kept;
  }
  sum->terms = 1;
}

void exact_sum_add(ExactSum *sum, double term)
{
  if (!isfinite(term)) {
    sum->not_finite += term;
    return;
  }
  uint64_t bits;
  memcpy(&bits, &term, sizeof bits);
  const uint64_t hidden_bit = UINT64_C(1) << 52, exponent = bits >> 52 & 0x7ff;
  const uint64_t mantissa = (bits & (hidden_bit - 1)) | (exponent ? hidden_bit : 0);
  const uint64_t place = exponent ? exponent - 1 : 0, shift = place % 32, upper = mantissa >> (32 - shift);
  const int64_t sign = bits >> 63 ? -1 : 1;
  int64_t *digits = sum->digits + place / 32;
  digits[0] += sign * (uint32_t)(mantissa << shift);
  digits[1] += sign * (uint32_t)upper;
  digits[2] += sign * (uint32_t)(upper >> 32);
  if (++sum->terms > MOST_TERMS_BETWEEN_CARRIES) carry(sum);
}

void exact_sum_merge(ExactSum *sum, const ExactSum *other)
{
  for (int i = 0; i < EXACT_SUM_DIGITS; i++) sum->digits[i] += other->digits[i];
  sum->not_finite += other->not_finite;
  carry(sum);
}

double exact_sum_value(const ExactSum *sum)
{
  if (!isfinite(sum->not_finite)) return sum->not_finite;
  ExactSum size = *sum;
  carry(&size);
  const int sign = size.digits[EXACT_SUM_DIGITS - 1] < 0 ? -1 : 1;
  for (int i = 0; i < EXACT_SUM_DIGITS; i++) size.digits[i] *= sign;
  carry(&size);
  double value = 0;
  for (int i = 0; i < EXACT_SUM_DIGITS; i++)
    if (size.digits[i]) value += ldexp((double)size.digits[i], 32 * i + LOWEST_EXPONENT);
  return sign * value;
}

PetscErrorCode exact_sum_combine(MPI_Comm comm, ExactSum *sum)
{
  PetscFunctionBeginUser;
  carry(sum);
  int64_t words[EXACT_SUM_DIGITS + 2] = {!(sum->not_finite >= 0), !(sum->not_finite <= 0)}; /* a NaN counts as both */
  memcpy(words + 2, sum->digits, sizeof sum->digits);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, words, EXACT_SUM_DIGITS + 2, MPI_INT64_T, MPI_SUM, comm));
  memcpy(sum->digits, words + 2, sizeof sum->digits);
  sum->not_finite = (words[0] ? -INFINITY : 0) + (words[1] ? INFINITY : 0);
  carry(sum);
  PetscFunctionReturn(0);
}
