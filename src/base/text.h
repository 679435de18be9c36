/* Numbers, names and commands as people read them. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Returned by value, so that one can be built inside the arguments of a printf. */
typedef struct {
    char text[512];
} Phrase;

Phrase phrase(const char *format, ...) PRINTF_LIKE(1);
/* "1024", but "65,536". */
Phrase grouped(uint64_t number);
/* "1 byte", "2 bytes". */
Phrase counted(uint64_t number, const char *noun);

/* "transpose<0>" for "_Z9transposeILi0EEvPKfPf". A name that is not mangled stays as it is. */
Phrase demangled(const char *symbol);
/* A demangled name, shortened to fit a line. */
Phrase brief_name(const char *name);
/* "tile" for the symbol of a variable declared inside a function or namespace. */
Phrase demangled_leaf(const char *symbol);

/* As fprintf(), but a control character is spelt out, so that it cannot drive a terminal. */
void print_plain(FILE *out, const char *format, ...) PRINTF_LIKE(2);
/* Writes a word so that a shell would read it back unchanged. */
void print_shell_word(FILE *out, const char *word);

/* Whether a slip of the fingers could have made one word of the other. */
bool is_near_spelling(const char *typed, const char *meant);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* Editors on Windows start a file with one. */
const char *past_byte_order_mark(const char *text);
