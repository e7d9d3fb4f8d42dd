/* The part of a job's request that determines where it can be placed. */
#pragma once

#include "sim/model/trace.h"

/* Schedulers embed a JobShape in the keys by which they group equivalent jobs. Keys are hashed and
 * compared as bytes, so the struct has no padding. */
typedef struct {
    int32_t gpus;
    int32_t node_count, pod_count; /* 0: unspecified */
    int32_t gpu_type;              /* index in Trace.labels, or NONE */
    int64_t millicpus, memory_mib; /* totals; 0: unspecified */
} JobShape;

static inline JobShape job_get_shape(const Trace *trace, const Job *job)
{
    const JobAttributes *attributes = trace_get_attributes(trace, job);
    return (JobShape){.gpus = job->gpus,
                      .node_count = attributes->node_count,
                      .pod_count = attributes->pod_count,
                      .gpu_type = attributes->gpu_type,
                      .millicpus = attributes->millicpus,
                      .memory_mib = attributes->memory_mib};
}
