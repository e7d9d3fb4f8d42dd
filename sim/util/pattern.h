/* Regular expression matching and shell quoting. */
#pragma once

#include <glib.h>

/* Matches bytes, so `text` need not be valid UTF-8. Aborts when out of memory. */
bool pattern_matches(const char *pattern, const char *text, GRegexCompileFlags flags);

/* Returns `text` as one shell argument, quoted only if necessary. Free it with g_free. */
char *shell_quote(const char *text);
