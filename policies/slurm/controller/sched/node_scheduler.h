/* Starts one queued job, or chooses jobs to preempt for it. The main scheduler and backfill share
 * this component. */
#pragma once

#include "policies/slurm/controller/jobs/job_terminator.h"
#include "policies/slurm/controller/select/preemptee_selector.h"

typedef struct NodeScheduler NodeScheduler;

NodeScheduler *node_scheduler_new(const SlurmConfig *config, const SlurmClock *clock,
                                  const RunningJobTable *running_jobs, JobQueue *queue,
                                  SchedTimers *timers, NodeSelector *node_selector,
                                  PreempteeSelector *preemptee_selector, JobRunner *runner,
                                  JobTerminator *terminator);
void node_scheduler_free(NodeScheduler *self);

/* The first call for a job with --switches starts the job's max_switch_wait timer. */
SelectRequest node_scheduler_make_request(NodeScheduler *self, RankedJob job);
/* Returns whether the job meets bf_min_prio_reserve and bf_min_age_reserve. */
bool node_scheduler_may_reserve_nodes(const NodeScheduler *self, RankedJob job);

/* Starts the job and removes it from the queue, if it fits now within `allowed_bitmap`. */
bool node_scheduler_try_start(NodeScheduler *self, RankedJob job, SelectRequest request,
                              const Bitstring *allowed_bitmap);
/* Returns whether preemption would make the job fit within `allowed_bitmap`. If so, selects its
 * preemptees, unless preemptees were selected within the last KillWait + MessageTimeout. */
bool node_scheduler_try_preempt(NodeScheduler *self, RankedJob job, SelectRequest request,
                                const Bitstring *allowed_bitmap);
/* Preempts the jobs that were selected since the last call. To be called after each pass. */
void node_scheduler_preempt_jobs(NodeScheduler *self);
