#include "policies/slurm/parser/record_map.h"

RecordMap record_map_make(ConfigNode *node)
{
    RecordMap map = {node, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
    FOR_EACH (record, node->items)
        g_hash_table_insert(map.records_by_name, g_ascii_strdown((*record)->key, -1), *record);
    return map;
}

void record_map_clear(RecordMap *map)
{
    g_clear_pointer(&map->records_by_name, g_hash_table_unref);
}

ConfigNode *record_map_find(const RecordMap *map, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(map->records_by_name, key);
}

ConfigNode *record_map_add(RecordMap *map, const char *name, ConfigNode *record)
{
    /* Avoids config_set, which searches the existing keys linearly. */
    config_append(map->node, record)->key = g_strdup(name);
    g_hash_table_insert(map->records_by_name, g_ascii_strdown(name, -1), record);
    return record;
}

ConfigNode *record_map_add_unique(RecordMap *map, const char *name, FileLocation location)
{
    g_autofree char *unique_name = g_strdup(name);
    for (int32_t suffix = map->node->items.count + 1; record_map_find(map, unique_name); suffix++) {
        g_free(unique_name);
        unique_name = g_strdup_printf("%s/%d", name, suffix);
    }
    return record_map_add(map, unique_name, config_new(CONFIG_MAP, location));
}

void record_map_remove(RecordMap *map, const ConfigNode *record)
{
    config_remove(map->node, record->key);
    record_map_clear(map);
    *map = record_map_make(map->node);
}
