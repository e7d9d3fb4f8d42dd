/* Typed getters for the keys of a Slurm record. Each returns `default_value` if `record` is nullptr
 * or lacks `key`, and rejects an invalid value through `log`. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/parser/schema.h"

/* Returns `max_value` for UNLIMITED. */
int64_t slurm_get_count(LoadLog *log, const ConfigNode *record, const char *key,
                        int64_t default_value, int64_t max_value);
/* Reads a sacctmgr key. The value -1 clears the key, so the result is `default_value`. */
int64_t slurm_get_clearable_count(LoadLog *log, const ConfigNode *record, const char *key,
                                  int64_t default_value);
bool slurm_get_flag(LoadLog *log, const ConfigNode *record, const char *key, bool default_value);
Millis slurm_get_time(LoadLog *log, const ConfigNode *record, const char *key,
                      Millis default_value);
/* Returns the result of slurm_get_time, rounded up to a multiple of one minute. */
Millis slurm_get_rounded_time(LoadLog *log, const ConfigNode *record, const char *key,
                              Millis default_value);
/* Returns the index of the value in the space-separated `choices`. If the choices have a plugin
 * type prefix such as "sched/", the value may omit the prefix. */
int slurm_get_choice(LoadLog *log, const ConfigNode *record, const char *key, int default_value,
                     const char *choices);

/* Reports each key of `record` that `schema` marks as unmodelled, unless its value is a no-op.
 * `record` may be nullptr. */
void slurm_report_unmodelled_keys(LoadLog *log, const ConfigNode *record,
                                  const SlurmSchema *schema);
