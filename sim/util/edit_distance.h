/* Fuzzy matching of names, for "did you mean" suggestions. */
#pragma once

/* Returns the first of the nullptr-terminated `candidates` with the smallest edit distance to
 * `name`, or nullptr if that distance exceeds a third of the length of `name`, clamped to 1..3. */
const char *find_closest_match(const char *name, const char *const *candidates);
