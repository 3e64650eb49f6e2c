/* What values an expression can take while its inputs vary. */
#pragma once

#include "deck/expression.h"

typedef struct {
  double least, most; /* either may be infinite */
} Span;

typedef struct {
  const char *name;
  Span span;
} SpanBinding;

/* Holds every result that is a number, round-off aside. It may be too wide, but less so for narrower inputs. */
Span expression_span(const Expression *expression, const SpanBinding *bindings, int binding_count);
