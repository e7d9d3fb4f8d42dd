/* Set operations on an IndexArray. */
#pragma once

#include "sim/util/array.h"

/* Sorts `set` in ascending order and removes duplicates. */
void index_set_normalize(IndexArray *set);
/* Removes every occurrence of `value`, and preserves the order. */
void index_set_remove(IndexArray *set, int32_t value);

/* Both predicates require sets that index_set_normalize has sorted. */
bool index_set_contains_all(const IndexArray *set, const IndexArray *subset);
bool index_sets_overlap(const IndexArray *left, const IndexArray *right);
