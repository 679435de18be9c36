/* Making and reading the report's JSON values. */
#pragma once

#include "base/geometry.h"
#include "findings/kinds.h"

#include <jansson.h>
#include <stdbool.h>

/* Bytes that are not UTF-8, as a file's name may have, become question marks. */
json_t *json_text(const char *text);
json_t *json_dim3(Dim3 size);

/* A member's value; empty or zero if it is absent. */
const char *text_at(const json_t *object, const char *key);
json_int_t number_at(const json_t *object, const char *key);
/* Adds an empty one if it is absent. */
json_t *array_at(json_t *object, const char *key);
void add_number(json_t *object, const char *key, json_int_t more);
/* The array's object that has the same text under this key. A copy is added if there is none. */
json_t *entry_like(json_t *array, json_t *wanted, const char *key);

/* Sends a message, which it takes over, to a channel. Null if no answer comes. */
json_t *exchange_json(const char *address, json_t *message);

bool is_error(const json_t *finding);
bool is_kind(const json_t *finding, FindingKind kind);
