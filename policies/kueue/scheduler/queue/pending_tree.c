#include "policies/kueue/scheduler/queue/pending_tree.h"

/* A node with more items is split. Nodes are never merged; an empty node is removed. */
constexpr int MAX_NODE_ITEMS = 32;

static uint64_t get_bit_mask(int32_t bit_index)
{
    return UINT64_C(1) << bit_index;
}

/* The number of items whose sort key is at most that of `heap`. */
static int32_t find_upper_bound(const PendingTree *tree, const WorkloadHeap *heap)
{
    uint64_t sort_key = workload_heap_get_sort_key(heap);
    int32_t item_count = 0;
    FOR_EACH (item, tree->items)
        item_count += item->sort_key <= sort_key;
    return item_count;
}

/* The index of the item that contains `heap`, which must be in the tree. */
static int32_t find_item_index(const PendingTree *tree, const WorkloadHeap *heap)
{
    int32_t upper_bound = find_upper_bound(tree, heap);
    g_assert(upper_bound > 0);
    return upper_bound - 1;
}

static bool is_item_partly_active(const PendingTree *tree, int32_t item_index)
{
    return (tree->any_active_mask ^ tree->all_active_mask) & get_bit_mask(item_index);
}

static bool is_item_fully_active(const PendingTree *tree, int32_t item_index)
{
    return tree->all_active_mask & get_bit_mask(item_index);
}

void pending_tree_set_all_active(PendingTree *tree, bool is_active)
{
    tree->any_active_mask = tree->all_active_mask =
        is_active ? get_bit_mask(tree->items.count) - 1 : 0;
    tree->active_count = is_active ? tree->heap_count : 0;
}

/* Returns the subtree at `item_index`, after applying any lazy update to it. */
static PendingTree *get_subtree(const PendingTree *tree, int32_t item_index)
{
    PendingTree *subtree = tree->items.data[item_index].subtree;
    if (!is_item_partly_active(tree, item_index))
        pending_tree_set_all_active(subtree, is_item_fully_active(tree, item_index));
    return subtree;
}

static void set_active_bits(PendingTree *tree, int32_t item_index, bool is_any_active,
                            bool are_all_active)
{
    uint64_t other_items_mask = ~get_bit_mask(item_index);
    tree->any_active_mask = (tree->any_active_mask & other_items_mask) | (uint64_t)is_any_active
                                                                             << item_index;
    tree->all_active_mask = (tree->all_active_mask & other_items_mask) | (uint64_t)are_all_active
                                                                             << item_index;
}

static void update_active_bits(PendingTree *tree, int32_t item_index)
{
    const PendingTree *subtree = tree->items.data[item_index].subtree;
    set_active_bits(tree, item_index, subtree->active_count > 0,
                    subtree->active_count == subtree->heap_count);
}

static void update_subtree_summary(PendingTree *tree, int32_t item_index)
{
    PendingTreeItem *item = &tree->items.data[item_index];
    MinRequests min_requests = item->subtree->items.data[0].min_requests;
    FOR_EACH (child, item->subtree->items)
        min_requests_merge(&min_requests, &child->min_requests);
    item->min_requests = min_requests;
    item->sort_key = item->subtree->items.data[0].sort_key;
    update_active_bits(tree, item_index);
}

/* Shifts the bits at and above `bit_index` left by one, and stores `is_set` at `bit_index`. */
static uint64_t insert_bit(uint64_t mask, int32_t bit_index, bool is_set)
{
    return mask + (mask & -get_bit_mask(bit_index)) + ((uint64_t)is_set << bit_index);
}

static uint64_t remove_bit(uint64_t mask, int32_t bit_index)
{
    uint64_t lower_bits = get_bit_mask(bit_index) - 1;
    return (mask & lower_bits) | (mask >> 1 & ~lower_bits);
}

static void insert_item(PendingTree *tree, int32_t item_index, PendingTreeItem item, bool is_active)
{
    ARRAY_INSERT(tree->items, item_index, item);
    tree->any_active_mask = insert_bit(tree->any_active_mask, item_index, is_active);
    tree->all_active_mask = insert_bit(tree->all_active_mask, item_index, is_active);
}

static void remove_item(PendingTree *tree, int32_t item_index)
{
    ARRAY_REMOVE(tree->items, item_index);
    tree->any_active_mask = remove_bit(tree->any_active_mask, item_index);
    tree->all_active_mask = remove_bit(tree->all_active_mask, item_index);
}

static void insert_subtree(PendingTree *tree, int32_t item_index, PendingTree subtree)
{
    insert_item(tree, item_index, (PendingTreeItem){.subtree = g_memdup2(&subtree, sizeof subtree)},
                false);
    update_subtree_summary(tree, item_index);
}

/* Moves the second half of the items to a new node, which it returns. */
static PendingTree split_node(PendingTree *tree)
{
    constexpr int SPLIT_INDEX = MAX_NODE_ITEMS / 2;
    PendingTree sibling = {.any_active_mask = tree->any_active_mask >> SPLIT_INDEX,
                           .all_active_mask = tree->all_active_mask >> SPLIT_INDEX,
                           .height = tree->height};
    for (int32_t i = SPLIT_INDEX; i < tree->items.count; i++) {
        ARRAY_PUSH(sibling.items, tree->items.data[i]);
        const PendingTree *subtree = tree->height ? get_subtree(tree, i) : nullptr;
        sibling.heap_count += subtree ? subtree->heap_count : 1;
        sibling.active_count += subtree ? subtree->active_count : is_item_fully_active(tree, i);
    }
    tree->items.count = SPLIT_INDEX;
    tree->any_active_mask &= get_bit_mask(SPLIT_INDEX) - 1;
    tree->all_active_mask &= get_bit_mask(SPLIT_INDEX) - 1;
    tree->heap_count -= sibling.heap_count;
    tree->active_count -= sibling.active_count;
    return sibling;
}

/* May leave `tree` with one item more than MAX_NODE_ITEMS; the caller splits it. */
static void insert_heap_recursively(PendingTree *tree, WorkloadHeap *heap, bool is_active)
{
    int32_t item_index = find_upper_bound(tree, heap);
    tree->heap_count++;
    tree->active_count += is_active;
    if (!tree->height) {
        PendingTreeItem item = {workload_heap_get_sort_key(heap), heap->requests, {heap}};
        insert_item(tree, item_index, item, is_active);
        return;
    }
    item_index = MAX(item_index - 1, 0);
    PendingTree *subtree = get_subtree(tree, item_index);
    insert_heap_recursively(subtree, heap, is_active);
    if (subtree->items.count > MAX_NODE_ITEMS)
        insert_subtree(tree, item_index + 1, split_node(subtree));
    update_subtree_summary(tree, item_index);
}

void pending_tree_insert(PendingTree *tree, WorkloadHeap *heap, bool is_active)
{
    insert_heap_recursively(tree, heap, is_active);
    if (tree->items.count <= MAX_NODE_ITEMS)
        return;
    PendingTree root = {.heap_count = tree->heap_count,
                        .active_count = tree->active_count,
                        .height = tree->height + 1};
    insert_subtree(&root, 0, split_node(tree));
    insert_subtree(&root, 0, *tree);
    *tree = root;
}

void pending_tree_clear(PendingTree *tree)
{
    for (int32_t i = 0; tree->height && i < tree->items.count; i++) {
        pending_tree_clear(tree->items.data[i].subtree);
        g_free(tree->items.data[i].subtree);
    }
    g_free(tree->items.data);
    *tree = (PendingTree){};
}

static bool remove_heap_recursively(PendingTree *tree, const WorkloadHeap *heap)
{
    int32_t item_index = find_item_index(tree, heap);
    PendingTree *subtree = tree->height ? get_subtree(tree, item_index) : nullptr;
    bool was_active =
        subtree ? remove_heap_recursively(subtree, heap) : is_item_fully_active(tree, item_index);
    tree->heap_count--;
    tree->active_count -= was_active;
    if (subtree && subtree->heap_count) {
        update_subtree_summary(tree, item_index);
        return was_active;
    }
    if (subtree) {
        pending_tree_clear(subtree);
        g_free(subtree);
    }
    remove_item(tree, item_index);
    return was_active;
}

bool pending_tree_remove(PendingTree *tree, const WorkloadHeap *heap)
{
    bool was_active = remove_heap_recursively(tree, heap);
    while (tree->height && tree->items.count == 1) {
        PendingTree *new_root = get_subtree(tree, 0);
        g_free(tree->items.data);
        *tree = *new_root;
        g_free(new_root);
    }
    return was_active;
}

bool pending_tree_is_active(const PendingTree *tree, const WorkloadHeap *heap)
{
    if (!tree->active_count || tree->active_count == tree->heap_count)
        return tree->active_count > 0;
    int32_t item_index = find_item_index(tree, heap);
    return is_item_partly_active(tree, item_index)
               ? pending_tree_is_active(tree->items.data[item_index].subtree, heap)
               : is_item_fully_active(tree, item_index);
}

WorkloadHeap *pending_tree_get_first_active_heap(PendingTree *tree)
{
    if (!tree->active_count)
        return nullptr;
    while (tree->height)
        tree = get_subtree(tree, __builtin_ctzll(tree->any_active_mask));
    return tree->items.data[__builtin_ctzll(tree->any_active_mask)].heap;
}

void pending_tree_deactivate(PendingTree *tree, const WorkloadHeap *heap)
{
    int32_t item_index = find_item_index(tree, heap);
    if (!tree->height) {
        tree->active_count -= is_item_fully_active(tree, item_index);
        set_active_bits(tree, item_index, false, false);
        return;
    }
    PendingTree *subtree = get_subtree(tree, item_index);
    tree->active_count -= subtree->active_count;
    pending_tree_deactivate(subtree, heap);
    tree->active_count += subtree->active_count;
    update_active_bits(tree, item_index);
}

void pending_tree_deactivate_prefix(PendingTree *tree, int32_t heap_count)
{
    heap_count = MIN(heap_count, tree->active_count);
    tree->active_count -= heap_count;
    if (!tree->height) {
        for (; heap_count > 0; heap_count--)
            tree->any_active_mask &= tree->any_active_mask - 1;
        tree->all_active_mask = tree->any_active_mask;
        return;
    }
    while (heap_count > 0) {
        int32_t item_index = __builtin_ctzll(tree->any_active_mask);
        PendingTree *subtree = get_subtree(tree, item_index);
        int32_t active_count = subtree->active_count;
        if (heap_count >= active_count)
            pending_tree_set_all_active(subtree, false);
        else
            pending_tree_deactivate_prefix(subtree, heap_count);
        update_active_bits(tree, item_index);
        heap_count -= active_count;
    }
}

int32_t pending_tree_find_active_index(PendingTree *tree, MinRequestsPredicate predicate,
                                       void *user_data)
{
    int32_t preceding_count = 0;
    for (uint64_t remaining_mask = tree->any_active_mask; remaining_mask;
         remaining_mask &= remaining_mask - 1) {
        int32_t item_index = __builtin_ctzll(remaining_mask);
        const PendingTreeItem *item = &tree->items.data[item_index];
        if (!tree->height) {
            if (predicate(user_data, &item->min_requests, item->heap))
                return preceding_count;
            preceding_count++;
            continue;
        }
        PendingTree *subtree = get_subtree(tree, item_index);
        int32_t index_in_subtree =
            predicate(user_data, &item->min_requests, nullptr)
                ? pending_tree_find_active_index(subtree, predicate, user_data)
                : NONE;
        if (index_in_subtree != NONE)
            return preceding_count + index_in_subtree;
        preceding_count += subtree->active_count;
    }
    return NONE;
}
