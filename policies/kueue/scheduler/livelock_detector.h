/* Detects preemption loops that never end, and halts the run. A loop may end when another job
 * finishes or arrives, so it is a livelock only once the whole scheduler state repeats and no
 * further event is scheduled. */
#pragma once

#include "policies/kueue/scheduler/pods/pod_scheduler.h"
#include "policies/kueue/scheduler/queue/inadmissible_requeuer.h"

typedef struct PreemptionLivelockDetector PreemptionLivelockDetector;

/* `scenario_end_time` is Scenario.until. */
PreemptionLivelockDetector *livelock_detector_new(Engine *engine, Millis scenario_end_time,
                                                  const SchedulerCache *cache,
                                                  const QueueManager *queue_manager,
                                                  const InadmissibleRequeuer *requeuer,
                                                  const PodScheduler *pod_scheduler);
void livelock_detector_free(PreemptionLivelockDetector *detector);

void livelock_detector_on_preempted(PreemptionLivelockDetector *detector, JobId target_job,
                                    JobId preemptor);
void livelock_detector_on_released(PreemptionLivelockDetector *detector,
                                   const AdmittedWorkload *workload);

/* Call after each pass that evicted workloads. `pass_index` counts the earlier evicting passes at
 * the current timestamp. Halts the run if simulated time can never advance. */
void livelock_detector_check_pass(PreemptionLivelockDetector *detector, int64_t pass_index);
/* Call after the last pass of a timestamp at which workloads were evicted. Sets the halt time if
 * the state of an earlier timestamp has repeated. */
void livelock_detector_check_timestamp(PreemptionLivelockDetector *detector);
/* The time at which the caller must halt the run, or NEVER. */
Millis livelock_detector_get_halt_time(const PreemptionLivelockDetector *detector);
