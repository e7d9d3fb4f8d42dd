/* Reads one source, that is, one entry of a scenario's `trace` key: loads its jobs, and then
 * applies its transformations. */
#pragma once

#include "sim/trace/source_jobs.h"
#include "sim/trace/transform/time_range.h"

/* A service depends on the other sources, so the scenario parser creates its jobs. */
static inline bool source_is_service(const ConfigNode *node)
{
    return config_get(node, "service");
}

/* Appends the source's jobs to the scenario's trace, with times relative to the source's own
 * origin, and accumulates `stats`. Each source needs a distinct `seed`. `cache` may be nullptr. */
[[nodiscard]] bool source_read(ConfigNode *node, uint64_t seed, TraceCache *cache,
                               Scenario *scenario, TraceReadStats *stats, SourceTimes *times,
                               Error *error);
