/* A case-insensitive hash index over a map node whose values are records. */
#pragma once

#include "sim/config/tree/config_tree.h"

typedef struct {
    ConfigNode *node;            /* not owned; modify it only through the record_map functions */
    GHashTable *records_by_name; /* from lower-case name to record */
} RecordMap;

RecordMap record_map_make(ConfigNode *node);
void record_map_clear(RecordMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordMap, record_map_clear)

/* Returns nullptr if no record has this name. */
ConfigNode *record_map_find(const RecordMap *map, const char *name);
/* Takes ownership of `record` and returns it. `name` must not be in use. */
ConfigNode *record_map_add(RecordMap *map, const char *name, ConfigNode *record);
/* Adds an empty record and returns it. If `name` is in use, appends the suffix "/N" to make the key
 * unique. */
ConfigNode *record_map_add_unique(RecordMap *map, const char *name, FileLocation location);
/* Frees `record`, which must be in `map`. */
void record_map_remove(RecordMap *map, const ConfigNode *record);
