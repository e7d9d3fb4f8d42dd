/* Builds Slurm records. A record is a map node that holds each key under its canonical name, in
 * the shape that its schema specifies. */
#pragma once

#include "policies/slurm/parser/schema.h"

/* Applies `key`=`text` from a file. An empty `text` unsets the key. */
[[nodiscard]] bool slurm_record_set(ConfigNode *record, const SlurmSchema *schema, const char *key,
                                    const char *text, FileLocation location, Error *error);
/* Merges the map `overrides` into `record` recursively. A null value removes its key. */
[[nodiscard]] bool slurm_record_merge(ConfigNode *record, const SlurmSchema *schema,
                                      const ConfigNode *overrides, Error *error);
/* Merges like slurm_record_merge, but `records` and `overrides` both map names to records. */
[[nodiscard]] bool slurm_records_merge(ConfigNode *records, const SlurmSchema *schema,
                                       const ConfigNode *overrides, Error *error);

/* Returns the map under `key`, after inserting an empty one with `location` if it is absent. */
ConfigNode *slurm_record_ensure_map(ConfigNode *record, const char *key, FileLocation location);
/* Returns the value of `key`, or an empty map if the key is absent or `record` is nullptr. */
const ConfigNode *slurm_record_get_map(const ConfigNode *record, const char *key);
