/* The host functions through which a module changes a run, and the queries that need a scheduler's
 * state. Each implements the csim_ function named in its comment, which clustersim_module.h
 * documents. Call the functions only from within a callback of `instance`.
 *
 * Each function validates its arguments before it changes any state, and returns whether the
 * callback may continue. False means that the call was invalid, in which case report_module_error
 * was called, or that the run has stopped. Once the run has stopped, the scheduler's actions have
 * no effect and return false. Host functions always return. */
#pragma once

#include "policies/plugin/module_instance.h"

/* For any module */

/* csim_fail. Always returns false. */
[[nodiscard]] bool host_fail(ModuleInstance *instance, const char *message);
/* csim_wake */
[[nodiscard]] bool host_request_wakeup(ModuleInstance *instance, Millis time);

/* A scheduler's queries, for any callback. The last parameter receives the result. */

/* csim_next */
[[nodiscard]] bool host_find_next_job(ModuleInstance *instance, int32_t job_state,
                                      JobId previous_job, JobId *job);
/* csim_bar */
[[nodiscard]] bool host_check_limits(ModuleInstance *instance, JobId job, int32_t gpus,
                                     int32_t *reason);
/* csim_fits */
[[nodiscard]] bool host_check_fit(ModuleInstance *instance, JobId job, const JobId *excluded_jobs,
                                  int32_t excluded_count, bool *fits);

/* A scheduler's actions, for the `schedule` callback only */

/* csim_start */
[[nodiscard]] bool host_start_job(ModuleInstance *instance, JobId job, bool *has_started);
/* csim_place */
[[nodiscard]] bool host_place_job(ModuleInstance *instance, JobId job, const int32_t *nodes,
                                  const int32_t *gpus, int32_t node_count);
/* csim_evict */
[[nodiscard]] bool host_preempt_job(ModuleInstance *instance, JobId job, JobId preemptor,
                                    Millis notice, int32_t mode);
/* csim_reject */
[[nodiscard]] bool host_reject_job(ModuleInstance *instance, JobId job);
/* csim_explain */
[[nodiscard]] bool host_set_wait_reason(ModuleInstance *instance, JobId job, int32_t reason,
                                        JobId blocking_job, const char *detail);
/* csim_stand_by */
[[nodiscard]] bool host_set_standby(ModuleInstance *instance, JobId job, int32_t gpus);
/* csim_halt. Always returns false. */
[[nodiscard]] bool host_halt_run(ModuleInstance *instance, bool is_deadlock, const JobId *jobs,
                                 int32_t job_count);
