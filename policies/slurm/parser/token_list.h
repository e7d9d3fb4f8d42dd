/* Lists of tokens in a string, such as "limits,qos". Tokens are compared case-insensitively, and a
 * `list` of nullptr is empty. */
#pragma once

#include "sim/util/array.h"
#include "sim/util/error.h"

/* Returns the index of `token` in the space- or comma-separated `list`, or NONE. */
int token_list_find(const char *list, const char *token);
bool token_list_contains(const char *list, const char *token);

/* Splits `list` at commas only, strips whitespace and drops empty tokens. Free the result with
 * g_strfreev. */
char **token_list_split(const char *list);

/* Reports `token` as an unknown `category`, suggests the closest of the space-separated
 * `known_tokens`, and returns false. */
bool set_unknown_token_error(const char *known_tokens, const char *category, const char *token,
                             FileLocation location, Error *error);
