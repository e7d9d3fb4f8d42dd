/* Resolves a name from one input to the same name in another, where the letter case may differ. */
#pragma once

#include "sim/util/string_table.h"

/* Initialize `names` and optionally `matches_hosts`, and zero the private fields. Strings may be
 * added to `names` between lookups. */
typedef struct {
    const StringTable *names;
    bool matches_hosts; /* gpu1 also matches gpu1.example.org, in either direction */

    /* Private. The index is built at the first lookup that has no exact match. */
    StringTable keys;        /* the case-folded names, without domains if `matches_hosts` */
    IndexArray name_indices; /* by key: the index in `names`, or NONE if several names have it */
    int32_t indexed_count;
} NameMatcher;

/* Returns the index of `name` in `matcher->names` or, if it is absent, of the only equivalent name.
 * Returns NONE if there is no equivalent name, or if there are several. */
int32_t name_matcher_find(NameMatcher *matcher, const char *name);
void name_matcher_clear(NameMatcher *matcher);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameMatcher, name_matcher_clear)

/* Like name_matcher_find(), for a single lookup. Takes linear time if there is no exact match. */
int32_t find_name_ignoring_case(const StringTable *names, const char *name);

/* Returns `name` case-folded and Unicode-normalized. Free the result with g_free. */
char *fold_name(const char *name);
