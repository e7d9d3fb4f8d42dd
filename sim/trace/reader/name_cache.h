/* A direct-mapped cache in front of string_table_find, for short names. Most rows repeat a few
 * teams and users; without the cache, reading a CSV trace takes about 9% more instructions. */
#pragma once

#include "sim/util/string_table.h"

constexpr int NAME_CACHE_BITS = 11;

/* A name of up to 16 bytes is identified by its length, its first bytes and its last bytes. The
 * two byte ranges may overlap. */
typedef struct {
    uint64_t prefix_bytes, suffix_bytes;
    const StringTable *table;
    int32_t length, index;
} NameCacheEntry;

/* Zeroed memory is an empty cache. While the cache is in use, no string may be removed from a
 * table. */
typedef struct {
    NameCacheEntry entries[1 << NAME_CACHE_BITS];
} NameCache;

static inline uint64_t name_cache_load_bytes(const char *text, size_t byte_count)
{
    uint64_t bytes = 0;
    memcpy(&bytes, text, byte_count);
    return bytes;
}

/* Returns string_table_find(table, name). `cache` may be nullptr. */
static inline int32_t name_cache_find(NameCache *cache, const StringTable *table, const char *name)
{
    constexpr uint64_t HASH_MULTIPLIER = 0x9e3779b97f4a7c15;
    size_t length = strlen(name);
    if (!cache || length == 0 || length > 16)
        return string_table_find(table, name);
    const char *end = name + length;
    uint64_t prefix_bytes = length >= 8   ? name_cache_load_bytes(name, 8)
                            : length >= 4 ? name_cache_load_bytes(name, 4)
                                          : name_cache_load_bytes(name, 2);
    uint64_t suffix_bytes = length >= 8   ? name_cache_load_bytes(end - 8, 8)
                            : length >= 4 ? name_cache_load_bytes(end - 4, 4)
                                          : name_cache_load_bytes(end - 1, 1);
    uint64_t hash = (prefix_bytes + (uintptr_t)table) * HASH_MULTIPLIER;
    hash = (hash ^ hash >> 32 ^ suffix_bytes ^ suffix_bytes >> 32) * HASH_MULTIPLIER;
    NameCacheEntry *cache_entry = &cache->entries[hash >> (64 - NAME_CACHE_BITS)];
    if (cache_entry->prefix_bytes != prefix_bytes || cache_entry->suffix_bytes != suffix_bytes ||
        cache_entry->table != table || cache_entry->length != (int32_t)length ||
        cache_entry->index == NONE)
        *cache_entry = (NameCacheEntry){prefix_bytes, suffix_bytes, table, (int32_t)length,
                                        string_table_find(table, name)};
    return cache_entry->index;
}
