/* The fuzzer's trial on seeded mutations of one deck. */
#include "../fuzz/trial.h"
#include "core/random.h"
#include "harness.h"

static const char seed[] = "constants: {n: 8, half: n/2}\n"
                           "define: {r: sqrt(x^2 + y^2)}\n"
                           "time: {steps: 2, dt: 0.5/n}\n"
                           "domain: {upper: &size [1, 1], cells: [n, half], boundary: {x: periodic}}\n"
                           "gas:\n"
                           "  initial: {smoke: \"r < 0.5 ? max(x, noise(x, y, 1)) : 0\"}  # a comment\n"
                           "bodies:\n"
                           "  a name: &body {shape: {box: *size}, motion: static, rotation: 30}\n"
                           "  'another':\n"
                           "    <<: *body\n"
                           "    position:\n"
                           "      - 0.5\n"
                           "      - -1e-3\n"
                           "\1gas.method=flip\1gas.flip={affine: yes}\1constants.n=12\1output=null";

static const char *const pieces[] = {"",    "[",     "]",  "{",  "}",      ": ", ",",      "? ",  "!",
                                     "&b ", "*size", "- ", " #", "'",      "\"", "\n",     "\t",  "\r\n",
                                     "  ",  ".",     "=",  "(",  ")",      "^",  "1e999",  "0",   "null",
                                     "é",   "\xe9",  "\1", "<<", "\u00a0", "\\", "\u2028", "\\N", "\n---\n"};

static void mutations_are_refused_or_read_back(void **state)
{
  int verdicts[TRIAL_BROKEN + 1] = {0};
  (void)state;

  assert_int_equal(trial_run(seed, strlen(seed)), TRIAL_RESOLVED);
  for (uint64_t trial = 0; trial < 2000; trial++) {

    char *text = text_format("%s", seed);
    for (uint64_t change = 0; change <= trial % 3; change++) {
      const uint64_t key = random_key(trial, change);
      const size_t place = random_key(key, 0) % strlen(text), dropped = random_key(key, 1) % 3;
      const char *rest = text + place + strnlen(text + place, dropped);
      char *changed = text_format("%.*s%s%s", (int)place, text, pieces[random_key(key, 2) % LENGTH(pieces)], rest);
      free(text);
      text = changed;
    }
    const TrialVerdict verdict = trial_run(text, strlen(text));
    if (verdict == TRIAL_BROKEN) fail_msg("%s", text);
    verdicts[verdict]++;
    free(text);
  }
  assert_true(verdicts[TRIAL_REFUSED] > 0 && verdicts[TRIAL_RESOLVED] > 0);
}

HARNESS_MAIN(cmocka_unit_test(mutations_are_refused_or_read_back))
