#include "policies/slurm/controller/priority/fair_tree.h"

#include <math.h>

typedef struct {
    AssocUsageTree *tree;
    int32_t unranked_count;
    int32_t rank;                 /* the rank of the last ranked user; tied users share a rank */
    IndexArray misplaced_indices; /* scratch */
} FairTreeTraversal;

/* Slurm normalises shares and usage by their totals over the siblings. Omitting the common divisors
 * preserves the order. */
static double calc_level_fs(const AssocUsage *assoc)
{
    if (assoc->shares_raw == 0)
        return 0;
    return assoc->shares_raw < 0 || assoc->usage_raw == 0 ? INFINITY
                                                          : assoc->shares_raw / assoc->usage_raw;
}

/* Descending by level_fs. On ties users precede accounts, and then the lower index is first. */
static int compare_level_fs(const void *left, const void *right, void *assocs)
{
    const AssocUsage *left_assoc = (const AssocUsage *)assocs + *(const int32_t *)left;
    const AssocUsage *right_assoc = (const AssocUsage *)assocs + *(const int32_t *)right;
    if (left_assoc->level_fs != right_assoc->level_fs)
        return left_assoc->level_fs > right_assoc->level_fs ? -1 : 1;
    return left_assoc->is_user != right_assoc->is_user
               ? right_assoc->is_user - left_assoc->is_user
               : (left_assoc > right_assoc) - (left_assoc < right_assoc);
}

/* Updates level_fs and sorts `children` by it. Decay preserves the previous order, and new usage
 * only moves an entry towards the end. The out-of-order entries are therefore extracted, sorted,
 * and merged with the remaining entries. */
static void sort_children(AssocUsage *assocs, IndexArray *children, IndexArray *misplaced_indices)
{
    int32_t *indices = children->data;
    int32_t sorted_start_index = children->count;
    misplaced_indices->count = 0;
    for (int32_t i = children->count - 1; i >= 0; i--) {
        assocs[indices[i]].level_fs = calc_level_fs(&assocs[indices[i]]);
        if (sorted_start_index == children->count ||
            compare_level_fs(&indices[i], &indices[sorted_start_index], assocs) < 0)
            indices[--sorted_start_index] = indices[i];
        else
            ARRAY_PUSH(*misplaced_indices, indices[i]);
    }
    if (misplaced_indices->count)
        qsort_r(misplaced_indices->data, misplaced_indices->count, sizeof *indices,
                compare_level_fs, assocs);
    for (int32_t i = 0, merged_count = 0; merged_count < misplaced_indices->count; i++) {
        bool is_sorted_first = sorted_start_index < children->count &&
                               compare_level_fs(&indices[sorted_start_index],
                                                &misplaced_indices->data[merged_count], assocs) < 0;
        indices[i] = is_sorted_first ? indices[sorted_start_index++]
                                     : misplaced_indices->data[merged_count++];
    }
}

/* `is_tied` is true if `parent` is tied with its preceding sibling. */
static void rank_children(FairTreeTraversal *traversal, AssocUsage *parent, bool is_tied)
{
    AssocUsage *assocs = traversal->tree->assocs;
    sort_children(assocs, &parent->children, &traversal->misplaced_indices);
    const AssocUsage *previous_child = nullptr;
    FOR_EACH (child_index, parent->children) {
        AssocUsage *child = &assocs[*child_index];
        if (previous_child)
            is_tied = previous_child->level_fs == child->level_fs;
        previous_child = child;
        if (!child->is_user) {
            rank_children(traversal, child, is_tied);
            continue;
        }
        if (!is_tied)
            traversal->rank = traversal->unranked_count;
        child->fs_factor = (double)traversal->rank / traversal->tree->user_count;
        traversal->unranked_count--;
    }
}

void fair_tree_calc_factors(AssocUsageTree *tree)
{
    FairTreeTraversal traversal = {tree, .unranked_count = tree->user_count,
                                   .rank = tree->user_count};
    rank_children(&traversal, &tree->assocs[0], false);
    ARRAY_FREE(traversal.misplaced_indices);
}
