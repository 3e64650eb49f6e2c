/* What every unit test needs: cmocka, with PETSc started around it. A test program runs on any rank count. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "deck/deck.h"

#ifdef assert_int_in_range /* cmocka 2 deprecates the older name */
#undef assert_in_range
#define assert_in_range assert_int_in_range
#endif

#define assert_ok(call)                                                                                                \
  do {                                                                                                                 \
    if (call) fail_msg("%s: %s", #call, error_message());                                                              \
  } while (0)

/* The call must raise `code`, with `words` in its message. */
#define assert_raises(call, code, words)                                                                               \
  do {                                                                                                                 \
    assert_int_equal(call, code);                                                                                      \
    if (!strstr(error_message(), words)) fail_msg("\"%s\" is not in: %s", words, error_message());                     \
  } while (0)

#define assert_near(value, right, tolerance)                                                                           \
  do {                                                                                                                 \
    const double value_ = (value), right_ = (right), tolerance_ = (tolerance);                                         \
    if (!(fabs(value_ - right_) <= tolerance_))                                                                        \
      fail_msg("%s is %.17g, not %.17g within %g", #value, value_, right_, tolerance_);                                \
  } while (0)

/* Parses and resolves a deck that is written in a test. The deck must be freed even on failure. */
static inline PetscErrorCode harness_deck(World *world, const Key *keys, const char *yaml, Deck **deck)
{
  const PetscErrorCode code = deck_parse("test.yaml", yaml, strlen(yaml), deck);
  return code ? code : deck_resolve(*deck, keys, world);
}

/* Defines main from a list of cmocka_unit_test(...). */
#define HARNESS_MAIN(...)                                                                                              \
  int main(int argc, char **argv)                                                                                      \
  {                                                                                                                    \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                                                   \
    if (PetscInitialize(&argc, &argv, NULL, NULL) || error_install_handler()) return 1;                                \
    const int failures = cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                                     \
    if (failures) MPI_Abort(MPI_COMM_WORLD, 1);                                                                        \
    return (int)PetscFinalize();                                                                                       \
  }
