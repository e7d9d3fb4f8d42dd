/* Sorting by integer keys. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t key, value;
} KeyValue;

/* Stable radix sort by ascending key, in O(count). Returns false when out of memory. */
bool sort_key_values(KeyValue *items, int64_t count);

/* The ascending comparator for qsort() and bsearch(). */
int compare_int32(const void *left, const void *right);
