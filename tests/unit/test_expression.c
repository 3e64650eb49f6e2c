#include "harness.h"

#include "core/noise.h"
#include "core/random.h"
#include "deck/span.h"

#ifdef WITH_MUPARSER
#include <muParserDLL.h>
#endif

static double value_of(const char *source, double x)
{
  char *reason;
  Expression *expression = expression_compile(source, (Scope){0}, &reason);
  if (!expression) fail_msg("%s: %s", source, reason);
  const double value = expression_value(expression, &(Binding){"x", x, NULL}, 1);
  expression_free(expression);
  return value;
}

static void follows_the_rules_of_arithmetic(void **state)
{
  static const struct {
    const char *source;
    double value;
  } cases[] = {{"1 + 2*3", 7},
               {"-2^2", -4},
               {"2^3^2", 512},
               {"2^-1", 0.5},
               {"8/2/2", 2},
               {"1 - 2 - 3", -4},
               {"(1 + 2)^2", 9},
               {"x^2^2", 81},
               {"mod(-1, 3)", 2},
               {"floor(-0.5)", -1},
               {"1e3 + 1. + .5", 1001.5},
               {"!0 + !2", 1},
               {"1 || 0 && 0", 1},
               {"min(3, 1, 2)", 1},
               {"avg(1, 2, 6)", 3},
               {"log(_e)", 1},
               {"x > 2 ? 1 : x > 1 ? 2 : 3", 1},
               {"cos(pi)", -1},
               {"x^(1 ? 3 : 2)", 27}};
  (void)state;
  for (int n = 0; n < LENGTH(cases); n++) assert_near(value_of(cases[n].source, 3), cases[n].value, 1e-15);
  assert_true(isnan(value_of("max(sqrt(-1), 1)", 0)) && isnan(value_of("min(1, sqrt(-1))", 0)));
}

static void explains_what_it_cannot_read(void **state)
{
  static const char *const cases[][2] = {{"0,5", "point"},   {"x = 7", "=="},         {"2**3", "^"},
                                         {"2x", "products"}, {"sine(1)", "mean sin"}, {"mod(1)", "give it 2"},
                                         {"(1", "ends"},     {"0 < x < 1", "chains"}, {"x and 1", "&&"},
                                         {"", "ends"},       {"5 % 2", "mod"}};
  (void)state;
  for (int n = 0; n < LENGTH(cases); n++) {
    char *reason;
    assert_null(expression_compile(cases[n][0], (Scope){0}, &reason));
    if (!strstr(reason, cases[n][1])) fail_msg("%s: %s", cases[n][0], reason);
    free(reason);
  }
}

static void refuses_endless_nesting(void **state)
{
  static const char *const pieces[] = {"(", "-", "1+(", "1?1:", "2^", "sin("};
  (void)state;
  for (int n = 0; n < LENGTH(pieces); n++) {
    Text source = {0};
    char *reason;
    for (int depth = 0; depth < 20000; depth++) text_add(&source, "%s", pieces[n]);
    assert_null(expression_compile(source.chars, (Scope){0}, &reason));
    assert_non_null(strstr(reason, "deeply"));
    free(reason);
    free(source.chars);
  }
}

/* A random expression of x and y, with few parentheses, so that precedence matters. */
static void add_random(Text *text, uint64_t *key, int depth)
{
  static const char *const leaves[] = {"x", "y", "2", "0.7", "3"}, *const joins[] = {"+", "-", "*", "/"};
  static const char *const tests[] = {"<", ">=", "&&", "||", "!="}, *const calls[] = {"sin", "abs", "tanh", "rint",
                                                                                      "sign"};
  *key = random_key(*key, 0);
  const uint64_t draw = *key >> 8;
  const uint64_t kind = depth == 0 ? 0 : *key % 7;
  if (kind == 0) {
    text_add(text, "%s", leaves[draw % LENGTH(leaves)]);
    return;
  }
  const char *const parts[][4] = {{"", joins[draw % LENGTH(joins)], ""},
                                  {"", joins[draw % LENGTH(joins)], ""},
                                  {"(", tests[draw % LENGTH(tests)], ")"},
                                  {"(-(", ")^2*", ")"},
                                  {"(x<y?", ":max(1,", "))"},
                                  {"(", "+", ")"}};
  text_add(text, "%s%s", kind == 6 ? calls[draw % LENGTH(calls)] : "", parts[kind - 1][0]);
  add_random(text, key, depth - 1);
  text_add(text, "%s", parts[kind - 1][1]);
  add_random(text, key, depth - 1);
  text_add(text, "%s", parts[kind - 1][2]);
}

static void a_block_equals_its_items(void **state)
{
  enum { COUNT = 601 };
  double x[COUNT], results[COUNT];
  (void)state;
  for (int i = 0; i < COUNT; i++) x[i] = 4 * random_uniform(1, (uint64_t)i) - 2;
  for (uint64_t seed = 0; seed < 100; seed++) {
    Text source = {0};
    char *reason;
    add_random(&source, &(uint64_t){seed}, 4);
    Expression *expression = expression_compile(source.chars, (Scope){0}, &reason);
    assert_non_null(expression);
    expression_run(expression, (Binding[]){{"x", 0, x}, {"y", 0.3, NULL}}, 2, COUNT, results);
    for (int i = 0; i < COUNT; i += 50) {
      const double alone = expression_value(expression, (Binding[]){{"x", x[i], NULL}, {"y", 0.3, NULL}}, 2);
      assert_true(results[i] == alone || (isnan(results[i]) && isnan(alone)));
    }
    expression_free(expression);
    free(source.chars);
  }
}

static void check_span(const char *source, uint64_t random)
{
  char *reason;
  Expression *expression = expression_compile(source, (Scope){0}, &reason);
  SpanBinding spans[2] = {{.name = "x"}, {.name = "y"}};
  for (uint64_t i = 0; i < 2; i++) {
    const double least = 4 * random_uniform(random, i) - 2;
    spans[i].span = (Span){least, least + pow(2 * random_uniform(random, 2 + i), 3)};
  }
  const Span span = expression_span(expression, spans, 2);
  for (uint64_t draw = 0; draw < 10; draw++) {
    Binding at[2];
    for (uint64_t i = 0; i < 2; i++) {
      const Span own = spans[i].span;
      at[i] =
          (Binding){spans[i].name, own.least + (own.most - own.least) * random_uniform(random, 4 + 2 * draw + i), NULL};
    }
    const double value = expression_value(expression, at, 2), slack = 1e-12 * (1 + fabs(value));
    if (isfinite(value) && !(span.least - slack <= value && value <= span.most + slack))
      fail_msg("%s is %g, outside [%g, %g]", source, value, span.least, span.most);
  }
  expression_free(expression);
}

static void a_span_holds_all_values(void **state)
{
  static const char *const sources[] = {"sin(x)",
                                        "cos(3*x)",
                                        "tan(x)",
                                        "asin(x)",
                                        "acos(x)",
                                        "atan(x)",
                                        "sinh(x)",
                                        "cosh(x)",
                                        "tanh(x)",
                                        "asinh(x)",
                                        "acosh(x)",
                                        "atanh(x)",
                                        "log(x)",
                                        "log2(x)",
                                        "log10(x)",
                                        "exp(x)",
                                        "rint(x)",
                                        "sqrt(x)",
                                        "sign(x)",
                                        "abs(x) + x^2",
                                        "floor(x)",
                                        "mod(x, y)",
                                        "mod(x, -0.7)",
                                        "atan2(x, y)",
                                        "noise(x, y, 0.3)",
                                        "min(x, y)",
                                        "max(x, y)",
                                        "x * y",
                                        "x / y",
                                        "1 / abs(x)",
                                        "1 / -abs(x)",
                                        "x^y",
                                        "x^3",
                                        "x^-4",
                                        "x^floor(y)",
                                        "-x - y",
                                        "x < y",
                                        "x <= y",
                                        "x > y",
                                        "x >= y",
                                        "floor(x) == floor(y)",
                                        "floor(x) != floor(y)",
                                        "x > 0 && y > 0",
                                        "x > 0 || !(y > 0)",
                                        "x < 0 ? x : y"};
  (void)state;
  for (int n = 0; n < 100 * LENGTH(sources); n++) check_span(sources[n % LENGTH(sources)], random_key(5, (uint64_t)n));
}

static void agrees_with_muparser(void **state)
{
  (void)state;
#ifdef WITH_MUPARSER
  muParserHandle_t oracle = mupCreate(muBASETYPE_FLOAT);
  double x = 0.37, y = -1.21;
  int compared = 0;
  mupDefineVar(oracle, "x", &x);
  mupDefineVar(oracle, "y", &y);
  for (uint64_t seed = 0; seed < 2000; seed++) {
    Text source = {0};
    char *reason;
    add_random(&source, &(uint64_t){seed}, 3);
    /* muParser folds && and || of two constants as integers, so that 0.7 is false there and true elsewhere. */
    const bool folds_logic = strstr(source.chars, "&&") || strstr(source.chars, "||");
    mupSetExpr(oracle, source.chars);
    const double right = mupEval(oracle);
    assert_false(mupError(oracle));
    Expression *expression = expression_compile(source.chars, (Scope){0}, &reason);
    const double ours = expression_value(expression, (Binding[]){{"x", x, NULL}, {"y", y, NULL}}, 2);
    const bool hides_nan = isnan(ours) && strstr(source.chars, "max"); /* as its max does, and ours does not */
    if (isfinite(right) && !folds_logic && !hides_nan) {
      if (!(fabs(ours - right) <= 1e-12 * (1 + fabs(right))))
        fail_msg("%s is %.17g, not %.17g", source.chars, ours, right);
      compared++;
    }
    expression_free(expression);
    free(source.chars);
  }
  mupRelease(oracle);
  assert_true(compared > 1000);
#else
  skip();
#endif
}

static void noise_is_smooth_bounded_and_centred(void **state)
{
  enum { COUNT = 20000 };
  double sum = 0, squares = 0;
  (void)state;
  for (uint64_t n = 0; n < COUNT; n++) {
    const double x = 200 * random_uniform(n, 0) - 100, y = 200 * random_uniform(n, 1) - 100,
                 z = floor(50 * random_uniform(n, 2));
    const double value = noise_at(x, y, z + random_uniform(n, 3));
    assert_true(fabs(value) <= 1);
    assert_near(noise_at(x, y, z + 1e-7), noise_at(x, y, z - 1e-7), 1e-6);
    sum += value;
    squares += value * value;
  }
  assert_true(squares / COUNT > 0.01);
  assert_near(sum / COUNT, 0, 4 * sqrt(squares) / COUNT);
}

HARNESS_MAIN(cmocka_unit_test(follows_the_rules_of_arithmetic), cmocka_unit_test(explains_what_it_cannot_read),
             cmocka_unit_test(refuses_endless_nesting), cmocka_unit_test(a_block_equals_its_items),
             cmocka_unit_test(a_span_holds_all_values), cmocka_unit_test(agrees_with_muparser),
             cmocka_unit_test(noise_is_smooth_bounded_and_centred))
