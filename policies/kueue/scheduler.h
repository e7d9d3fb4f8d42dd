/* A model of Kueue's scheduler. scheduler/scheduler.c lists its components. */
#pragma once

#include "policies/kueue/config.h"
#include "sim/model/record.h"

/* The grace period of a preempted job if neither the job nor its class specifies one: Kubernetes'
 * default terminationGracePeriodSeconds. */
constexpr Millis KUEUE_DEFAULT_GRACE_PERIOD = 30 * SECOND;

/* Simulates `scenario` under Kueue. `traced_job` is the job whose wait events are recorded, or
 * NONE. */
[[nodiscard]] bool kueue_run(const KueueConfig *config, const KueueRoutes *routes,
                             const Scenario *scenario, JobId traced_job, Record *record,
                             Error *error);
