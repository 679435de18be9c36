/* What the commands that run no program share: their options, and how they answer. */
#pragma once

#include "base/geometry.h"
#include "base/options.h"

#include <jansson.h>
#include <stdio.h>

typedef struct Query {
    Option *options; /* the last has no name */
    /* Null if the command takes none. It tells an operand from a file for --json. */
    bool (*is_operand)(const char *word);
    bool takes_compiler_options;
    /* Returns the exit status, with the answer made; or calls arena_fail(). */
    int (*answer)(struct Query *query);
    void (*print)(const json_t *answer, FILE *out);

    Arena arena;
    Strings operands, compiler_options;

    json_t *document;
} Query;

int query_run(Query query, char **arguments);
void query_print_options(const Option *options);

/* These fail the query if the value is bad. A size may end in K, KB or KiB, and a shape is 256,
 * 16x16 or 8,8,4. */
uint32_t query_count(Query *query, const Option *option);
uint32_t query_size(Query *query, const Option *option);
Dim3 query_shape(Query *query, const Option *option);
