/* A B-tree of WorkloadHeaps in queue order. Each heap is either active or inadmissible. Activating
 * all heaps takes constant time, and deactivating any prefix takes logarithmic time. */
#pragma once

#include "policies/kueue/scheduler/queue/workload_heap.h"

typedef struct PendingTree PendingTree;

/* A heap or, above height 0, a subtree. */
typedef struct {
    uint64_t sort_key;        /* of the first heap */
    MinRequests min_requests; /* over all heaps, active or not */
    union {
        WorkloadHeap *heap;
        PendingTree *subtree;
    };
} PendingTreeItem;

/* Zeroed memory is an empty tree. Most trees consist of a single node. */
struct PendingTree {
    ARRAY(PendingTreeItem) items;
    /* By item: whether any of its heaps is active, and whether all are. Where the two bits agree,
     * they override the subtree's own state, which is updated lazily. */
    uint64_t any_active_mask, all_active_mask;
    int32_t heap_count, active_count;
    int32_t height;
};

void pending_tree_clear(PendingTree *tree);

/* The sort key of `heap` must not change while it is in the tree. */
void pending_tree_insert(PendingTree *tree, WorkloadHeap *heap, bool is_active);
/* Returns whether `heap` was active. */
bool pending_tree_remove(PendingTree *tree, const WorkloadHeap *heap);

bool pending_tree_is_active(const PendingTree *tree, const WorkloadHeap *heap);
/* Returns nullptr if no heap is active. */
WorkloadHeap *pending_tree_get_first_active_heap(PendingTree *tree);
void pending_tree_set_all_active(PendingTree *tree, bool is_active);
void pending_tree_deactivate(PendingTree *tree, const WorkloadHeap *heap);
/* Deactivates the first `heap_count` active heaps, or all if there are fewer. */
void pending_tree_deactivate_prefix(PendingTree *tree, int32_t heap_count);

/* `heap` is nullptr if `requests` summarises a subtree. A predicate that holds for some requests
 * must also hold for smaller amounts and for a higher priority. */
typedef bool (*MinRequestsPredicate)(void *user_data, const MinRequests *requests,
                                     const WorkloadHeap *heap);

/* The index, among the active heaps, of the first heap that satisfies `predicate`; or NONE. */
int32_t pending_tree_find_active_index(PendingTree *tree, MinRequestsPredicate predicate,
                                       void *user_data);
