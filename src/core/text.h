/* Strings that grow. What these functions return is released with free(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  char *chars; /* NULL until something is added */
  size_t length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Adds a double-quoted string that both JSON and YAML read back unchanged. */
void text_add_quoted(Text *text, const char *string);
/* The same for a string that may not be UTF-8, as JSON must be. Stray bytes become question marks. */
void text_add_json(Text *text, const char *string);
/* Adds the shortest decimal that reads back as the same double. */
void text_add_number(Text *text, double number);

char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Folds bytes into a hash, which starts from 0. Files keep such hashes, so it must never change. */
uint64_t text_hash(uint64_t hash, const char *bytes, size_t length);

/* A "word list" is a string of words with single spaces between them, such as "slip noslip open". */

/* The place of `word` in the list, or -1. */
int words_find(const char *words, const char *word);
/* The word that `typo` most likely meant, or NULL if none is close. */
char *words_nearest(const char *words, const char *typo);
/* "a, b or c" */
char *words_as_prose(const char *words, const char *conjunction);
