/* A sorted index of JobAllocation pointers. Entries are stored in small sorted blocks, so an
 * insertion or removal moves few entries however many jobs are running. */
#pragma once

#include "policies/staged/state/job_allocation.h"

/* Ordered by `major`, then `minor`. Unique within an index. */
typedef struct {
    int64_t major, minor;
} IndexKey;

static inline bool index_key_less(IndexKey a, IndexKey b)
{
    return (a.major < b.major) | ((a.major == b.major) & (a.minor < b.minor));
}

/* `allocation->end_time` must not change while the allocation is indexed under this key. */
static inline IndexKey make_end_time_key(const JobAllocation *allocation)
{
    return (IndexKey){allocation->end_time, allocation->serial};
}

typedef struct {
    IndexKey key;
    JobAllocation *allocation;
} IndexEntry;

/* Never empty. */
typedef struct {
    IndexKey max_key; /* at least every key in this block; less than every key in the next */
    IndexEntry *entries;
    int32_t entry_count;
} IndexBlock;

/* Zero-initialised memory is an empty index. */
typedef struct {
    ARRAY(IndexBlock) blocks;
    IndexEntry *cached_entries; /* storage of the last removed block, for reuse; or nullptr */
} AllocationIndex;

void allocation_index_add(AllocationIndex *index, IndexKey key, JobAllocation *allocation);
/* `key` must be in the index. */
void allocation_index_remove(AllocationIndex *index, IndexKey key);
void allocation_index_clear(AllocationIndex *index);

/* Points just before an entry, or past the last entry. Modifying the index invalidates it. */
typedef struct {
    const AllocationIndex *index;
    int32_t block_index, offset;
} IndexCursor;

static inline IndexCursor allocation_index_begin(const AllocationIndex *index)
{
    return (IndexCursor){index, 0, 0};
}

static inline IndexCursor allocation_index_end(const AllocationIndex *index)
{
    return (IndexCursor){index, index->blocks.count, 0};
}

/* Returns a cursor before the first entry whose key is not less than `key`. */
IndexCursor allocation_index_seek(const AllocationIndex *index, IndexKey key);

/* Returns the entry after `cursor`, or nullptr at the end. */
static inline const IndexEntry *index_cursor_peek(const IndexCursor *cursor)
{
    return cursor->block_index < cursor->index->blocks.count
               ? &cursor->index->blocks.data[cursor->block_index].entries[cursor->offset]
               : nullptr;
}

/* Moves `cursor` forward over one entry and returns that entry, or nullptr at the end. */
static inline const IndexEntry *index_cursor_next(IndexCursor *cursor)
{
    const IndexEntry *entry = index_cursor_peek(cursor);
    if (entry && ++cursor->offset == cursor->index->blocks.data[cursor->block_index].entry_count) {
        cursor->block_index++;
        cursor->offset = 0;
    }
    return entry;
}

/* Moves `cursor` back over one entry and returns that entry, or nullptr at the beginning. */
static inline const IndexEntry *index_cursor_previous(IndexCursor *cursor)
{
    if (!cursor->offset && !cursor->block_index)
        return nullptr;
    if (!cursor->offset)
        cursor->offset = cursor->index->blocks.data[--cursor->block_index].entry_count;
    return &cursor->index->blocks.data[cursor->block_index].entries[--cursor->offset];
}

/* Returns nullptr if `index` is empty. */
static inline const IndexEntry *allocation_index_get_last_entry(const AllocationIndex *index)
{
    IndexCursor cursor = allocation_index_end(index);
    return index_cursor_previous(&cursor);
}

/* For an index keyed by make_end_time_key. Returns NEVER if `index` is empty. */
static inline Millis allocation_index_get_first_end_time(const AllocationIndex *index)
{
    return index->blocks.count ? index->blocks.data[0].entries[0].key.major : NEVER;
}

static inline JobAllocation *index_entry_get_allocation(const IndexEntry *entry)
{
    return entry ? entry->allocation : nullptr;
}

/* The caller declares the loop variable `allocation`. */
#define FOR_EACH_ALLOCATION(allocation, index)                                                     \
    for (IndexCursor cursor = allocation_index_begin(index);                                       \
         ((allocation) = index_entry_get_allocation(index_cursor_next(&cursor)));)
#define FOR_EACH_ALLOCATION_REVERSE(allocation, index)                                             \
    for (IndexCursor cursor = allocation_index_end(index);                                         \
         ((allocation) = index_entry_get_allocation(index_cursor_previous(&cursor)));)
