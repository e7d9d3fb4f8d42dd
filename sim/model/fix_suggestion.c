#include "sim/model/fix_suggestion.h"

void fix_suggestions_clear(FixSuggestions *suggestions)
{
    FOR_EACH (suggestion, *suggestions) {
        g_free(suggestion->key);
        g_free(suggestion->value);
        g_free(suggestion->reason);
        g_free(suggestion->extra_assignment);
    }
    ARRAY_FREE(*suggestions);
}
