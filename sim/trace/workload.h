/* The entry point of sim/trace: turns a scenario's `trace` key into its jobs. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/scenario.h"
#include "sim/trace/source.h"

/* Reads or generates the sources in `node`, except services, and merges their jobs into
 * `scenario->trace`, which must be initialised and empty. Uses the scenario's timezone (see
 * source_load_jobs), seed and cluster GPU count, and adds to its inputs, assumptions and warnings.
 * A warm-up sets its `measure_from`. Default settings are written into `node`. `cache` may be
 * nullptr.
 *
 * On success the jobs are sorted by submit time and then by row. Every job has a duration, GPUs
 * (unless `keeps_cpu_jobs` is set), a team, a user and a class; unspecified names are "default",
 * "unknown" and "batch". Its priority may still be NO_PRIORITY. */
[[nodiscard]] bool workload_read(ConfigNode *node, TraceCache *cache, Scenario *scenario,
                                 Error *error);

/* Like workload_read, for a trace without a scenario file. Also fills `stats`, merges the names
 * that differ only in letter case, and fails if the only sources are services. */
[[nodiscard]] bool workload_read_with_stats(ConfigNode *node, TraceCache *cache, Scenario *scenario,
                                            TraceReadStats *stats, Error *error);

/* Returns the seed of the source at `source_index` in the `trace` list. */
uint64_t get_source_seed(uint64_t scenario_seed, int32_t source_index);
