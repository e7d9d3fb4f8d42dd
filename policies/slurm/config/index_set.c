#include "policies/slurm/config/index_set.h"

#include "sim/util/sorting.h"

void index_set_normalize(IndexArray *set)
{
    if (set->count == 0)
        return;
    qsort(set->data, set->count, sizeof *set->data, compare_int32);
    int32_t unique_count = 1;
    for (int32_t i = 1; i < set->count; i++)
        if (set->data[unique_count - 1] != set->data[i])
            set->data[unique_count++] = set->data[i];
    set->count = unique_count;
}

void index_set_remove(IndexArray *set, int32_t value)
{
    for (int32_t i = set->count - 1; i >= 0; i--)
        if (set->data[i] == value)
            ARRAY_REMOVE(*set, i);
}

bool index_set_contains_all(const IndexArray *set, const IndexArray *subset)
{
    int32_t match_count = 0;
    FOR_EACH (value, *set)
        match_count += match_count < subset->count && *value == subset->data[match_count];
    return match_count == subset->count;
}

bool index_sets_overlap(const IndexArray *left, const IndexArray *right)
{
    int32_t i = 0, j = 0;
    while (i < left->count && j < right->count) {
        if (left->data[i] == right->data[j])
            return true;
        if (left->data[i] < right->data[j])
            i++;
        else
            j++;
    }
    return false;
}
