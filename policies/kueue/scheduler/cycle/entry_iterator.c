/* Processing an entry changes the usage only on the path from its ClusterQueue to the root, so only
 * that path of the tournament is replayed. Without nested cohorts the order is fixed from the
 * start, and a single heap replaces the tournament. */
#include "policies/kueue/scheduler/cycle/entry_iterator.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"

typedef struct {
    /* The entry with the lowest key is processed first. From the most significant bit: whether the
     * entry borrows, its share or borrowing level, and its queue order. */
    unsigned __int128 sort_key;
    SchedulerEntry *entry;
} TournamentEntry;

/* A binary min-heap. */
typedef ARRAY(TournamentEntry) TournamentHeap;

typedef struct {
    SchedulerEntry *entry;  /* of a ClusterQueue; nullptr for a cohort */
    int64_t tournament_id;  /* for which `children` is valid */
    ResourceNodes children; /* the children that have entries in their subtrees */
    TournamentHeap winners; /* the current winner of each subtree in `children` */
} TournamentNode;

struct EntryIterator {
    const CohortHierarchy *hierarchy;
    bool uses_fair_sharing, always_runs_tournament;
    TournamentNode *nodes; /* by ResourceNode.index */
    /* The current iteration. */
    bool is_tournament;
    int64_t tournament_id;
    ResourceNodes roots;
    TournamentHeap top_level_heap; /* each tree's winner or, without a tournament, all entries */
    SchedulerEntry *current_entry; /* the most recently returned entry, or nullptr */
};

EntryIterator *entry_iterator_new(const KueueConfig *config, const CohortHierarchy *hierarchy,
                                  bool uses_tas)
{
    EntryIterator *iterator = g_new(EntryIterator, 1);
    *iterator = (EntryIterator){.hierarchy = hierarchy,
                                .uses_fair_sharing = is_fair_sharing_enabled(&config->fair_sharing),
                                .always_runs_tournament = uses_tas || config->disable_optimizations,
                                .nodes = NEW(TournamentNode, hierarchy->nodes.count)};
    return iterator;
}

void entry_iterator_free(EntryIterator *iterator)
{
    for (int32_t i = 0; i < iterator->hierarchy->nodes.count; i++) {
        ARRAY_FREE(iterator->nodes[i].children);
        ARRAY_FREE(iterator->nodes[i].winners);
    }
    g_free(iterator->nodes);
    ARRAY_FREE(iterator->roots);
    ARRAY_FREE(iterator->top_level_heap);
    g_free(iterator);
}

static void push_entry(TournamentHeap *heap, SchedulerEntry *entry, DominantResourceShare share)
{
    uint64_t share_key = (uint64_t)share.is_borrowing << 63 | get_share_sort_key(share.value);
    uint64_t queue_key = get_queue_sort_key(entry->head.heap->requests.priority, entry->head.job);
    TournamentEntry tournament_entry = {(unsigned __int128)share_key << 64 | queue_key, entry};
    ARRAY_RESERVE(*heap, heap->count + 1);
    int32_t heap_index = heap->count++;
    for (; heap_index > 0 && tournament_entry.sort_key < heap->data[(heap_index - 1) / 2].sort_key;
         heap_index = (heap_index - 1) / 2)
        heap->data[heap_index] = heap->data[(heap_index - 1) / 2];
    heap->data[heap_index] = tournament_entry;
}

static void remove_winner(TournamentHeap *heap)
{
    TournamentEntry *items = heap->data, last_item = items[--heap->count];
    int32_t heap_index = 0;
    for (int32_t child_index = 1; child_index < heap->count; child_index = 2 * heap_index + 1) {
        child_index += child_index + 1 < heap->count &&
                       items[child_index + 1].sort_key < items[child_index].sort_key;
        if (last_item.sort_key < items[child_index].sort_key)
            break;
        items[heap_index] = items[child_index];
        heap_index = child_index;
    }
    items[heap_index] = last_item;
}

/* The share that `node` would have after admitting `entry`, which is in its subtree. */
static inline DominantResourceShare get_share_with_entry(const ResourceNode *node,
                                                         const SchedulerEntry *entry)
{
    if (!node->parent)
        return (DominantResourceShare){};
    return simulate_dominant_resource_share(node, entry->cluster_queue->node,
                                            &entry->assignment.admission.usage, 1);
}

static TournamentHeap *get_parent_heap(EntryIterator *iterator, const ResourceNode *node)
{
    return node->parent ? &iterator->nodes[node->parent->index].winners : &iterator->top_level_heap;
}

static void promote_winner(EntryIterator *iterator, const ResourceNode *node, SchedulerEntry *entry)
{
    push_entry(get_parent_heap(iterator, node), entry, get_share_with_entry(node, entry));
}

static void run_tournament(EntryIterator *iterator, const ResourceNode *node)
{
    const TournamentNode *tournament_node = &iterator->nodes[node->index];
    FOR_EACH (child, tournament_node->children)
        run_tournament(iterator, *child);
    promote_winner(iterator, node,
                   tournament_node->entry ? tournament_node->entry
                                          : tournament_node->winners.data[0].entry);
}

/* Links the path from the ClusterQueue of `entry` to the root into the tournament. */
static void add_entry_to_tournament(EntryIterator *iterator, SchedulerEntry *entry)
{
    ResourceNode *node = entry->cluster_queue->node;
    iterator->nodes[node->index].entry = entry;
    for (; node->parent; node = node->parent) {
        TournamentNode *parent = &iterator->nodes[node->parent->index];
        bool is_parent_linked = parent->tournament_id == iterator->tournament_id;
        if (!is_parent_linked)
            parent->children.count = 0;
        parent->tournament_id = iterator->tournament_id;
        ARRAY_PUSH(parent->children, node);
        if (is_parent_linked)
            return;
    }
    ARRAY_PUSH(iterator->roots, node);
}

/* In the classical order, the borrowing level replaces the share in the sort key. */
static DominantResourceShare get_fixed_share(const EntryIterator *iterator,
                                             const SchedulerEntry *entry)
{
    return iterator->uses_fair_sharing
               ? get_share_with_entry(entry->cluster_queue->node, entry)
               : (DominantResourceShare){.value = entry->assignment.borrowing_level};
}

void entry_iterator_start(EntryIterator *iterator, SchedulerEntry *const *entries,
                          int32_t entry_count)
{
    const CohortTree *tree =
        &iterator->hierarchy->trees.data[entries[0]->cluster_queue->node->tree_index];
    iterator->is_tournament = iterator->uses_fair_sharing &&
                              (iterator->always_runs_tournament || tree->has_nested_cohorts);
    iterator->tournament_id++;
    iterator->roots.count = 0;
    for (int32_t i = 0; i < entry_count; i++) {
        if (iterator->is_tournament)
            add_entry_to_tournament(iterator, entries[i]);
        else
            push_entry(&iterator->top_level_heap, entries[i],
                       get_fixed_share(iterator, entries[i]));
    }
    FOR_EACH (root, iterator->roots)
        run_tournament(iterator, *root);
}

/* Removes the overall winner, whose ClusterQueue is `leaf`, from every level. */
static void replay_path(EntryIterator *iterator, const ResourceNode *leaf)
{
    for (const ResourceNode *node = leaf; node; node = node->parent) {
        const TournamentHeap *winners = &iterator->nodes[node->index].winners;
        remove_winner(get_parent_heap(iterator, node));
        if (winners->count)
            promote_winner(iterator, node, winners->data[0].entry);
    }
}

SchedulerEntry *entry_iterator_get_next_entry(EntryIterator *iterator)
{
    if (iterator->current_entry && iterator->is_tournament)
        replay_path(iterator, iterator->current_entry->cluster_queue->node);
    else if (iterator->current_entry)
        remove_winner(&iterator->top_level_heap);
    iterator->current_entry =
        iterator->top_level_heap.count ? iterator->top_level_heap.data[0].entry : nullptr;
    return iterator->current_entry;
}

bool entry_iterator_depends_on_usage(const EntryIterator *iterator, const SchedulerEntry *entry)
{
    return iterator->uses_fair_sharing && entry->cluster_queue->node->depth > 1;
}
