/* A proposed change to one setting that may fix a broken promise. */
#pragma once

#include "sim/util/array.h"

typedef struct {
    char *key;              /* a dotted path, as for --set */
    char *value;            /* in YAML */
    char *reason;           /* why the current value breaks the promise */
    char *extra_assignment; /* a second "key=value" that the change requires, or nullptr */
} FixSuggestion;

typedef ARRAY(FixSuggestion) FixSuggestions;

void fix_suggestions_clear(FixSuggestions *suggestions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FixSuggestions, fix_suggestions_clear)
