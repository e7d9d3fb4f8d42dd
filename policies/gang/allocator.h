/* Owns the allocations, and performs their transitions: pipeline, start, resize, evict and release.
 * Keeps the resource views, queues, pending jobs and engine consistent with the allocations. */
#pragma once

#include "policies/gang/gang_resources.h"
#include "policies/gang/pending_gangs.h"

typedef struct GangAllocator GangAllocator;

GangAllocator *gang_allocator_new(const Scenario *scenario, Engine *engine, GangPolicy policy,
                                  GangResources *resources, QueueTree *tree,
                                  PendingGangs *pending_gangs);
void gang_allocator_free(GangAllocator *allocator);

const GangAllocations *gang_allocator_get_pipelined_gangs(const GangAllocator *allocator);
/* Returns the running gangs of elastic jobs, in order of their start. */
const GangAllocations *gang_allocator_get_elastic_gangs(const GangAllocator *allocator);
bool gang_allocator_is_empty(const GangAllocator *allocator);

/* Starts `candidate`, or pipelines it if it needs resources that are being released. Returns
 * nullptr if `candidate` fits none of `requests`, which is a subset of the zone requests of its
 * class. */
GangAllocation *gang_allocator_place_in_zones(GangAllocator *allocator, GangCandidate candidate,
                                              const ZoneRequests *requests);
/* Calls gang_allocator_place_in_zones with all zone requests of the class. `is_preemptor` is
 * whether jobs were evicted for `candidate`. */
bool gang_allocator_place_job(GangAllocator *allocator, GangCandidate candidate, bool is_preemptor);
/* Starts each warm-start job that fits on the nodes, regardless of limits. */
void gang_allocator_start_warm_start_jobs(GangAllocator *allocator);

/* Makes `job` pending again if it is pipelined. */
void gang_allocator_unpipeline_job(GangAllocator *allocator, JobId job);
/* Makes every pipelined job pending again, so that each session recomputes its placement. Under a
 * queue policy, preemptors are placed again immediately; otherwise a victim's queue could regain
 * the GPUs. */
void gang_allocator_reset_pipelined_gangs(GangAllocator *allocator);

/* `pod` has a zone-local node index. Follow a series of calls with gang_allocator_commit_resize. */
void gang_allocator_add_pod(GangAllocator *allocator, GangAllocation *gang, NodeAllocation pod);
void gang_allocator_commit_resize(GangAllocator *allocator, GangAllocation *gang);

/* Removes the elastic pods among `victims` immediately, and preempts the gangs. `cause` is recorded
 * for each gang unless it is nullptr. */
void gang_allocator_evict(GangAllocator *allocator, const GangAllocations *victims, JobId preemptor,
                          const char *cause, Millis default_notice);
/* For SchedulerOps.on_job_terminating and SchedulerOps.on_job_released. */
void gang_allocator_set_releasing(GangAllocator *allocator, GangAllocation *gang);
void gang_allocator_release(GangAllocator *allocator, GangAllocation *gang);

/* Recomputes the ranks of the running jobs whose sort keys have expired. */
void gang_allocator_update_ranks(GangAllocator *allocator);
/* Returns the earliest expiry time of a running job's sort key, or NEVER. */
Millis gang_allocator_get_next_rank_expiry(const GangAllocator *allocator);
