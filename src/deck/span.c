/* Interval arithmetic: each instruction acts on the spans of its operands. */
#include "deck/span.h"

#include <string.h>

#include "core/noise.h"
#include "core/vec.h"
#include "deck/program.h"

#define NOISE_SLOPE 5 /* more than it has along any axis */

static const Span anything = {-INFINITY, INFINITY};

static bool holds(Span a, double value)
{
  return a.least <= value && value <= a.most;
}

static Span between(double a, double b)
{
  return isnan(a) || isnan(b) ? anything : (Span){lesser(a, b), greater(a, b)};
}

static Span join(Span a, Span b)
{
  return (Span){lesser(a.least, b.least), greater(a.most, b.most)};
}

static Span within(Span a, double least, double most)
{
  return (Span){clamp(a.least, least, most), clamp(a.most, least, most)};
}

static Span sizes(Span a)
{
  const Span ends = between(fabs(a.least), fabs(a.most));
  return (Span){holds(a, 0) ? 0 : ends.least, ends.most};
}

/* For a function that is monotonic in each operand. */
static Span by_corners(double (*function)(double, double), Span a, Span b)
{
  return join(between(function(a.least, b.least), function(a.least, b.most)),
              between(function(a.most, b.least), function(a.most, b.most)));
}

static double product(double a, double b)
{
  return a == 0 || b == 0 ? 0 : a * b;
}

static Span quotient(Span a, Span b)
{
  if (b.least < 0 && b.most > 0) return anything;
  const Span inverse = b.least < 0 ? (Span){-1 / fabs(b.most), 1 / b.least} : (Span){1 / b.most, 1 / fabs(b.least)};
  return b.least == 0 && b.most == 0 ? anything : by_corners(product, a, inverse);
}

static Span power(Span a, Span b)
{
  const Span positive = by_corners(pow, sizes(a), b);
  if (a.least >= 0 || (b.least == b.most && fmod(b.least, 2) == 0)) return positive;
  return (Span){-positive.most, positive.most};
}

/* Whether it holds `first` plus a multiple of the period. */
static bool holds_any(Span a, double first, double period)
{
  return !(ceil((a.least - first) / period) > floor((a.most - first) / period));
}

static Span call(double (*function)(double), Span a)
{
  if (function == cosh) a = sizes(a);
  if (function == asin || function == acos || function == atanh) a = within(a, -1, 1);
  if (function == log || function == log2 || function == log10 || function == sqrt) a = within(a, 0, INFINITY);
  if (function == acosh) a = within(a, 1, INFINITY);
  if (function == tan && holds_any(a, PI / 2, PI)) return anything;
  const Span ends = between(function(a.least), function(a.most));
  if (function != sin && function != cos) return ends; /* all the others are monotonic there */
  const double crest = function == sin ? PI / 2 : 0;
  return (Span){holds_any(a, crest + PI, 2 * PI) ? -1 : ends.least, holds_any(a, crest, 2 * PI) ? 1 : ends.most};
}

static Span remainders(Span a, Span b)
{
  const double turns = floor(a.least / b.least);
  if (b.least != b.most || turns != floor(a.most / b.least)) return join(b, (Span){0, 0});
  return between(a.least - turns * b.least, a.most - turns * b.least);
}

static Span noise(Span x, Span y, Span z)
{
  const double middle = noise_at((x.least + x.most) / 2, (y.least + y.most) / 2, (z.least + z.most) / 2);
  const double reach = NOISE_SLOPE * (x.most - x.least + y.most - y.least + z.most - z.least) / 2;
  return within(between(middle - reach, middle + reach), -1, 1);
}

/* Of a condition that holds for all values, or for some. */
static Span verdict(bool always, bool sometimes)
{
  return (Span){always, sometimes};
}

static Span truth(Span a)
{
  return verdict(!holds(a, 0), a.least != 0 || a.most != 0);
}

static Span apply(Instruction instruction, Span a, Span b, Span c)
{
  const bool meet = a.least <= b.most && b.least <= a.most, same = a.least == b.most && b.least == a.most;
  switch (instruction.operation) {
  case OP_NUMBER: return (Span){instruction.number, instruction.number};
  case OP_INPUT: return anything;
  case OP_NEGATE: return (Span){-a.most, -a.least};
  case OP_NOT: return (Span){1 - truth(a).most, 1 - truth(a).least};
  case OP_ABS: return sizes(a);
  case OP_SQUARE: return by_corners(product, sizes(a), sizes(a));
  case OP_SQRT: return call(sqrt, a);
  case OP_FLOOR: return call(floor, a);
  case OP_SIGN: return (Span){(a.least > 0) - (a.least < 0), (a.most > 0) - (a.most < 0)};
  case OP_CALL: return call(instruction.call, a);
  case OP_ADD: return between(a.least + b.least, a.most + b.most);
  case OP_SUBTRACT: return between(a.least - b.most, a.most - b.least);
  case OP_MULTIPLY: return by_corners(product, a, b);
  case OP_DIVIDE: return quotient(a, b);
  case OP_POWER: return power(a, b);
  case OP_MOD: return remainders(a, b);
  case OP_ATAN2: return holds(a, 0) && b.least <= 0 ? (Span){-PI, PI} : by_corners(atan2, a, b);
  case OP_MIN: return (Span){lesser(a.least, b.least), lesser(a.most, b.most)};
  case OP_MAX: return (Span){greater(a.least, b.least), greater(a.most, b.most)};
  case OP_LESS: return verdict(a.most < b.least, a.least < b.most);
  case OP_AT_MOST: return verdict(a.most <= b.least, a.least <= b.most);
  case OP_GREATER: return verdict(a.least > b.most, a.most > b.least);
  case OP_AT_LEAST: return verdict(a.least >= b.most, a.most >= b.least);
  case OP_EQUAL: return verdict(same, meet);
  case OP_UNEQUAL: return verdict(!meet, !same);
  case OP_AND: return by_corners(fmin, truth(a), truth(b));
  case OP_OR: return by_corners(fmax, truth(a), truth(b));
  case OP_CHOOSE: return truth(a).least > 0 ? b : truth(a).most > 0 ? join(b, c) : c;
  case OP_NOISE: return noise(a, b, c);
  }
  return anything;
}

Span expression_span(const Expression *expression, const SpanBinding *bindings, int binding_count)
{
  Span stack[STACK_LIMIT + 3] = {0};
  int depth = 0;
  for (size_t at = 0; at < expression->code.count; at++) {
    const Instruction instruction = expression->code.items[at];
    depth -= operand_count(instruction.operation);
    Span *top = &stack[depth++];
    *top = apply(instruction, top[0], top[1], top[2]);
    for (int i = 0; i < binding_count && instruction.operation == OP_INPUT; i++)
      if (!strcmp(bindings[i].name, expression->inputs.items[instruction.input])) *top = bindings[i].span;
  }
  return stack[0];
}
