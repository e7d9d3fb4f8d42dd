/* The division of a job into per-node chunks, and the allocation that satisfies them. */
#pragma once

#include "sim/model/scenario.h"

typedef struct {
    int32_t gpus;
    int32_t chunk_count; /* number of copies of `chunk` */
    Resources chunk;
    Resources remainder;    /* an additional, smaller chunk on a separate node; or zero */
    bool may_share_nodes;   /* whether several chunks may be on one node */
    int32_t locality_level; /* level of the switch that should contain all chunks, or NONE */
    bool requires_locality; /* if false, `locality_level` is only a preference */
} PlacementRequest;

/* The resources that a job holds on one node. */
typedef struct {
    int32_t node;
    Resources resources;
} NodeAllocation;

typedef ARRAY(NodeAllocation) Allocation;

static inline int32_t allocation_count_gpus(const Allocation *allocation)
{
    int32_t gpus = 0;
    for (int32_t i = 0; i < allocation->count; i++)
        gpus += allocation->data[i].resources.gpus;
    return gpus;
}

int32_t allocation_count_gpus_on_node(const Allocation *allocation, int32_t node);
/* Adds `delta`, which may be negative, to the entry for its node. Removes an entry whose GPU count
 * becomes 0. */
void allocation_add(Allocation *allocation, NodeAllocation delta);

/* Returns the GPUs that `job` needs to start: fewer than Job.gpus only if it is elastic. */
static inline int32_t job_get_min_gpus(const Scenario *scenario, const Job *job)
{
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    if (!attributes->min_gpus)
        return job->gpus;
    /* Round up to a multiple of the chunk size. */
    int32_t chunk_count = attributes->node_count ? attributes->node_count : attributes->pod_count;
    int32_t chunk_gpus = chunk_count ? job->gpus / chunk_count : 1;
    return (attributes->min_gpus + chunk_gpus - 1) / chunk_gpus * chunk_gpus;
}

static inline bool resources_cover(Resources available, Resources required)
{
    return available.gpus >= required.gpus && available.millicpus >= required.millicpus &&
           available.memory_mib >= required.memory_mib;
}

/* Returns base + factor * delta. */
static inline Resources resources_add(Resources base, Resources delta, int32_t factor)
{
    return (Resources){base.gpus + factor * delta.gpus, base.millicpus + factor * delta.millicpus,
                       base.memory_mib + factor * delta.memory_mib};
}

static inline Resources resources_get_min(Resources a, Resources b)
{
    return (Resources){MIN(a.gpus, b.gpus), MIN(a.millicpus, b.millicpus),
                       MIN(a.memory_mib, b.memory_mib)};
}

/* Returns how many copies of `request->chunk` may be placed on a node with `available` free. */
int32_t placement_count_chunks(const PlacementRequest *request, Resources available);

/* Returns the minimum number of empty nodes that hold `request`, or UNLIMITED if a chunk exceeds
 * `node_size`. */
int32_t placement_get_min_nodes(const PlacementRequest *request, Resources node_size);

/* Returns the switch level of the job's locality (0: leaf), or NONE if it has none. */
int32_t job_get_locality_level(const Scenario *scenario, const Job *job);
/* Returns the timeout after which `job` accepts a placement without locality: NEVER if the
 * locality is required, and 0 if `job` has no locality. */
Millis job_get_locality_timeout(const Scenario *scenario, const Job *job);

/* Returns whether a pool has `gpu_type`, or has no type and is named `gpu_type`. */
bool cluster_has_gpu_type(const Cluster *cluster, const char *gpu_type);
/* A requested GPU type matches the pools of that type, and the untyped pools of that name. If no
 * pool matches, the type matches every untyped pool. */
bool pool_accepts_job_gpu_type(const Scenario *scenario, int32_t pool, const Job *job);

/* Fills `request` for `job` at its minimum size in `zone`. Returns false if the job does not fit
 * the zone even when the zone is empty. Sets `requires_locality` only if the locality timeout is
 * NEVER. */
bool placement_request_init(const Scenario *scenario, const Job *job, int32_t zone,
                            PlacementRequest *request);
/* Returns whether placement_request_init() succeeds for any zone of the job's team. */
bool job_fits_empty_cluster(const Scenario *scenario, const Job *job);
/* Returns `gpus` GPUs with the job's proportional CPUs and memory, for the pool of `node`. */
Resources job_get_chunk_resources(const Scenario *scenario, const Job *job, int32_t gpus,
                                  int32_t node);
/* Returns the request for one chunk, the unit by which an elastic job grows or shrinks. */
PlacementRequest placement_get_resize_step(const Scenario *scenario, const Job *job, int32_t zone);
/* Sets `requires_locality`, unless no switch in `zone` has enough nodes. Applies to jobs whose
 * locality timeout has not expired. */
void placement_require_locality(PlacementRequest *request, const Cluster *cluster, int32_t zone);

/* Returns the protected run time of `job`, or else of its class, or else UNSET. */
Millis job_get_protected_runtime(const Scenario *scenario, const Job *job);
/* Returns the notice period of `job`, or else of its class, or else `default_notice`. */
Millis job_get_notice(const Scenario *scenario, const Job *job, Millis default_notice);

/* Returns a request for `gpus` single GPUs on any nodes. It is the fallback for a job that ran
 * according to the trace, but does not fit the simulated placement of the other jobs. */
static inline PlacementRequest placement_make_scattered(int32_t gpus)
{
    return (PlacementRequest){.gpus = gpus,
                              .chunk_count = gpus,
                              .chunk = {.gpus = 1},
                              .may_share_nodes = true,
                              .locality_level = NONE};
}
