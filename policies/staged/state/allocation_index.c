#include "policies/staged/state/allocation_index.h"

constexpr int BLOCK_CAPACITY = 48;

/* Returns the first block whose `max_key` is not less than `key`, or else the last block. `index`
 * must not be empty. */
static IndexBlock *find_block(const AllocationIndex *index, IndexKey key)
{
    IndexBlock *blocks = index->blocks.data;
    return &blocks[LOWER_BOUND(i, 0, index->blocks.count - 1,
                               index_key_less(blocks[i].max_key, key))];
}

static int32_t find_offset(const IndexBlock *block, IndexKey key)
{
    return LOWER_BOUND(i, 0, block->entry_count, index_key_less(block->entries[i].key, key));
}

static IndexBlock *insert_block(AllocationIndex *index, int32_t block_index, IndexKey max_key)
{
    IndexEntry *entries = index->cached_entries ? g_steal_pointer(&index->cached_entries)
                                                : g_new(IndexEntry, BLOCK_CAPACITY);
    ARRAY_INSERT(index->blocks, block_index, ((IndexBlock){max_key, entries, 0}));
    return &index->blocks.data[block_index];
}

/* Returns the half in which `key` belongs. */
static IndexBlock *split_block(AllocationIndex *index, const IndexBlock *full_block, IndexKey key)
{
    IndexBlock *upper_block =
        insert_block(index, (int32_t)(full_block - index->blocks.data) + 1, full_block->max_key);
    IndexBlock *lower_block = upper_block - 1;
    lower_block->entry_count = upper_block->entry_count = BLOCK_CAPACITY / 2;
    memcpy(upper_block->entries, lower_block->entries + lower_block->entry_count,
           upper_block->entry_count * sizeof(IndexEntry));
    lower_block->max_key = lower_block->entries[lower_block->entry_count - 1].key;
    return index_key_less(lower_block->max_key, key) ? upper_block : lower_block;
}

void allocation_index_add(AllocationIndex *index, IndexKey key, JobAllocation *allocation)
{
    IndexBlock *block = index->blocks.count ? find_block(index, key) : insert_block(index, 0, key);
    if (block->entry_count == BLOCK_CAPACITY)
        block = split_block(index, block, key);
    int32_t offset = block->entry_count;
    if (offset && index_key_less(key, block->entries[offset - 1].key)) {
        offset = find_offset(block, key);
        memmove(block->entries + offset + 1, block->entries + offset,
                (block->entry_count - offset) * sizeof(IndexEntry));
    } else if (index_key_less(block->max_key, key)) {
        block->max_key = key;
    }
    block->entries[offset] = (IndexEntry){key, allocation};
    block->entry_count++;
}

void allocation_index_remove(AllocationIndex *index, IndexKey key)
{
    IndexBlock *block = find_block(index, key);
    int32_t offset = find_offset(block, key);
    memmove(block->entries + offset, block->entries + offset + 1,
            (--block->entry_count - offset) * sizeof(IndexEntry));
    if (block->entry_count)
        return;
    g_free(index->cached_entries);
    index->cached_entries = block->entries;
    int32_t block_index = (int32_t)(block - index->blocks.data);
    ARRAY_REMOVE(index->blocks, block_index);
}

IndexCursor allocation_index_seek(const AllocationIndex *index, IndexKey key)
{
    if (!index->blocks.count)
        return allocation_index_end(index);
    const IndexBlock *block = find_block(index, key);
    int32_t block_index = (int32_t)(block - index->blocks.data), offset = find_offset(block, key);
    return offset < block->entry_count ? (IndexCursor){index, block_index, offset}
                                       : (IndexCursor){index, block_index + 1, 0};
}

void allocation_index_clear(AllocationIndex *index)
{
    FOR_EACH (block, index->blocks)
        g_free(block->entries);
    ARRAY_FREE(index->blocks);
    g_clear_pointer(&index->cached_entries, g_free);
}
