/* Loads the jobs of a source from a file, an inline list or a workload spec. */
#pragma once

#include "sim/model/scenario.h"
#include "sim/trace/source_config.h"
#include "sim/trace/trace_cache.h"

/* Accumulated over all the sources of a scenario. */
typedef struct {
    RowCounts counts;
    const TraceFormat *format; /* of the last file read, or nullptr */
} TraceReadStats;

/* Appends the jobs to the scenario's trace. If their times are dates, they are made relative to the
 * first submit time, which is stored in `*epoch`. For an SWF log, `*epoch` is its UnixStartTime. If
 * `scenario->timezone` is nullptr, it is set to the SWF log's zone, or else to UTC. `cache` may be
 * nullptr. */
[[nodiscard]] bool source_load_jobs(const SourceConfig *config, uint64_t seed, TraceCache *cache,
                                    Scenario *scenario, TraceReadStats *stats, Millis *epoch,
                                    Error *error);
