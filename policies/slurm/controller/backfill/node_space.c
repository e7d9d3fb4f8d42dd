#include "policies/slurm/controller/backfill/node_space.h"

void node_space_init(NodeSpaceMap *map, int32_t node_count)
{
    *map = (NodeSpaceMap){.node_count = node_count,
                          .first_planned_times = g_new(Seconds, node_count),
                          .ever_planned_bitmap = bitstring_new(node_count)};
    for (int32_t node = 0; node < node_count; node++)
        map->first_planned_times[node] = NEVER_SECONDS;
    /* The first entry and the sentinel share id 0, whose bitmap stays empty. */
    ARRAY_PUSH(map->planned_bitmaps, bitstring_new(node_count));
}

void node_space_clear(NodeSpaceMap *map)
{
    FOR_EACH (bitmap, map->planned_bitmaps)
        g_free(*bitmap);
    ARRAY_FREE(map->planned_bitmaps);
    ARRAY_FREE(map->entries);
    ARRAY_FREE(map->additions);
    ARRAY_FREE(map->reservation_begin_times);
    g_free(map->first_planned_times);
    g_free(map->ever_planned_bitmap);
}

void node_space_reset(NodeSpaceMap *map, Seconds end_time)
{
    FOR_EACH_BIT (node, map->ever_planned_bitmap)
        map->first_planned_times[node] = NEVER_SECONDS;
    bitstring_clear_all(map->ever_planned_bitmap);
    map->entries.count = map->additions.count = map->reservation_begin_times.count = 0;
    ARRAY_PUSH(map->entries, ((NodeSpaceEntry){.begin_time = INT64_MIN}));
    ARRAY_PUSH(map->entries, ((NodeSpaceEntry){.begin_time = NEVER_SECONDS}));
    ARRAY_PUSH(map->additions, ((NodeSpaceAddition){.begin_time = NEVER_SECONDS}));
    map->created_count = 1;
    map->end_time = end_time;
}

static inline Bitstring *get_planned_bitmap(const NodeSpaceMap *map, const NodeSpaceEntry *entry)
{
    return map->planned_bitmaps.data[entry->id];
}

/* Ensures that the entry at `index` begins at `begin_time`, by splitting the previous entry if
 * necessary. `index` must refer to the first entry that does not begin before `begin_time`. */
static void split_entry(NodeSpaceMap *map, int32_t index, Seconds begin_time)
{
    if (map->entries.data[index].begin_time == begin_time)
        return;
    NodeSpaceEntry entry = {.begin_time = begin_time, .id = map->created_count++};
    if (entry.id == map->planned_bitmaps.count)
        ARRAY_PUSH(map->planned_bitmaps, bitstring_new(map->node_count));
    bitstring_copy(get_planned_bitmap(map, &entry),
                   get_planned_bitmap(map, &map->entries.data[index - 1]));
    ARRAY_INSERT(map->entries, index, entry);
}

/* Adds to the counts of the entry at `index`. An entry that no longer differs from the previous
 * entry is merged into the previous entry. */
static void adjust_entry_counts(NodeSpaceMap *map, int32_t index, int32_t added_delta,
                                int32_t released_delta)
{
    NodeSpaceEntry *entry = &map->entries.data[index];
    bool was_addition = entry->added_count;
    entry->added_count += added_delta;
    entry->released_count += released_delta;
    if (was_addition != (entry->added_count > 0)) {
        int32_t addition_index = LOWER_BOUND(i, 0, map->additions.count - 1,
                                             map->additions.data[i].begin_time < entry->begin_time);
        if (was_addition)
            ARRAY_REMOVE(map->additions, addition_index);
        else
            ARRAY_INSERT(map->additions, addition_index,
                         ((NodeSpaceAddition){entry->begin_time, get_planned_bitmap(map, entry)}));
    }
    if (!entry->added_count && !entry->released_count)
        ARRAY_REMOVE(map->entries, index);
}

void node_space_add_reservation(NodeSpaceMap *map, const NodeSpaceWindow *window,
                                const IndexArray *nodes, Seconds begin_time, Seconds end_time)
{
    if (begin_time >= map->end_time)
        return;
    ARRAY_PUSH(map->reservation_begin_times, begin_time);
    int32_t first_index = window->entry_index;
    while (map->entries.data[first_index].begin_time < begin_time)
        first_index++;
    split_entry(map, first_index, begin_time);
    int32_t end_index = map->entries.count - 1;
    if (end_time < map->end_time) {
        for (end_index = first_index + 1; map->entries.data[end_index].begin_time < end_time;)
            end_index++;
        split_entry(map, end_index, end_time);
    }

    /* A node that passes directly from one reservation to the next is neither released
     * nor added. */
    const NodeSpaceEntry *entries = map->entries.data;
    Bitstring *const *bitmaps = map->planned_bitmaps.data;
    int32_t planned_before_count = 0, planned_after_count = 0;
    FOR_EACH (node_pointer, *nodes) {
        int32_t node = *node_pointer;
        planned_before_count += bitstring_test_bit(bitmaps[entries[first_index - 1].id], node);
        planned_after_count += bitstring_test_bit(bitmaps[entries[end_index].id], node);
        for (int32_t index = first_index; index < end_index; index++)
            bitstring_set_bit(bitmaps[entries[index].id], node);
        bitstring_set_bit(map->ever_planned_bitmap, node);
        map->first_planned_times[node] = MIN(map->first_planned_times[node], begin_time);
    }
    if (end_time < map->end_time)
        adjust_entry_counts(map, end_index, -planned_after_count,
                            nodes->count - planned_after_count);
    adjust_entry_counts(map, first_index, nodes->count - planned_before_count,
                        -planned_before_count);
}

void node_space_seek_entry(const NodeSpaceMap *map, NodeSpaceWindow *window, Seconds time)
{
    while (map->entries.data[window->entry_index + 1].begin_time <= time)
        window->entry_index++;
}

void node_space_move_window(const NodeSpaceMap *map, NodeSpaceWindow *window, Seconds start_time,
                            Seconds end_time)
{
    window->start_time = start_time;
    window->end_time = end_time;
    window->max_read_time = MAX(window->max_read_time, end_time);
    while (map->additions.data[window->first_addition_index].begin_time <= start_time)
        window->first_addition_index++;
    while (map->additions.data[window->end_addition_index].begin_time <= end_time)
        window->end_addition_index++;
}

static bool releases_any_node(const NodeSpaceMap *map, const NodeSpaceEntry *entry,
                              const Bitstring *node_bitmap)
{
    const Bitstring *previous_bitmap = get_planned_bitmap(map, entry - 1),
                    *current_bitmap = get_planned_bitmap(map, entry);
    for (int32_t i = 0; i < node_bitmap->word_count; i++)
        if (previous_bitmap->words[i] & ~current_bitmap->words[i] & node_bitmap->words[i])
            return true;
    return false;
}

bool node_space_releases_nodes(const NodeSpaceMap *map, const NodeSpaceEntry *entry,
                               const Bitstring *node_bitmap)
{
    return entry->released_count && (!node_bitmap || releases_any_node(map, entry, node_bitmap));
}

Seconds node_space_find_later_start(const NodeSpaceMap *map, NodeSpaceWindow *window,
                                    const Bitstring *node_bitmap)
{
    const NodeSpaceEntry *entry = &map->entries.data[window->entry_index + 1];
    bool is_found = false;
    while (entry->begin_time != NEVER_SECONDS &&
           !(is_found = node_space_releases_nodes(map, entry, node_bitmap)) &&
           entry[-1].begin_time <= window->end_time)
        entry++;
    window->max_read_time = MAX(window->max_read_time, entry->begin_time);
    return is_found ? entry->begin_time : NEVER_SECONDS;
}

/* The union of the planned nodes is accumulated in registers, one chunk at a time. */
void node_space_filter_nodes(const NodeSpaceMap *map, const NodeSpaceWindow *window,
                             const Bitstring *node_bitmap, Bitstring *result_bitmap)
{
    const Bitstring *first_bitmap =
        get_planned_bitmap(map, &map->entries.data[window->entry_index]);
    FOR_EACH_CHUNK (i, node_bitmap) {
        BitWordPair planned_pairs[PAIRS_PER_CHUNK];
        FOR_EACH_PAIR (j)
            planned_pairs[j] = bitstring_get_pairs(first_bitmap, i)[j];
        for (int32_t index = window->first_addition_index; index < window->end_addition_index;
             index++)
            FOR_EACH_PAIR (j)
                planned_pairs[j] |=
                    bitstring_get_pairs(map->additions.data[index].planned_bitmap, i)[j];
        FOR_EACH_PAIR (j)
            bitstring_get_pairs(result_bitmap, i)[j] =
                bitstring_get_pairs(node_bitmap, i)[j] & ~planned_pairs[j];
    }
}

bool node_space_test_overlap(const NodeSpaceMap *map, NodeSpaceWindow *window,
                             const IndexArray *nodes, Seconds begin_time, Seconds end_time)
{
    const NodeSpaceEntry *entry = &map->entries.data[window->entry_index];
    window->max_read_time = MAX(window->max_read_time, end_time);
    FOR_EACH (node, *nodes) {
        if (map->first_planned_times[*node] >= end_time)
            continue;
        while (entry[1].begin_time <= begin_time)
            entry++;
        if (bitstring_test_bit(get_planned_bitmap(map, entry), *node))
            return true;
        for (const NodeSpaceAddition *addition = &map->additions.data[window->end_addition_index];
             addition->begin_time < end_time; addition++)
            if (addition->begin_time > begin_time &&
                bitstring_test_bit(addition->planned_bitmap, *node))
                return true;
    }
    return false;
}
