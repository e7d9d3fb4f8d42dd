/* Maintains the AdmissionResult of each active class. A change of allocations or limits only
 * marks the affected teams as stale; their classes are evaluated again at the next update. */
#pragma once

#include "policies/staged/admission/cohort/quota_tiers.h"
#include "policies/staged/admission/guarded_classes.h"
#include "policies/staged/admission/limit_table.h"
#include "policies/staged/order/rank_index.h"

typedef struct AdmissionController AdmissionController;

/* Applies the limits at time 0. `guarded_classes` may be nullptr. */
AdmissionController *admission_controller_new(
    const StagedPolicy *policy, PendingQueue *pending_queue, TeamTable *team_table,
    const StarvationGuard *starvation_guard, RankIndex *rank_index, LimitTable *limit_table,
    QuotaTiers *quota_tiers, const AllocationTable *allocation_table,
    const VictimProtection *victim_protection, GuardedClasses *guarded_classes);
void admission_controller_free(AdmissionController *self);

/* Changes of limits and usage */

void admission_controller_update_limits(AdmissionController *self, Millis now);
/* A node of `zone` has changed state. `gpus` is as for limit_table_resize_zone. */
void admission_controller_resize_zone(AdmissionController *self, const StagedZone *zone,
                                      int32_t gpus);
void admission_controller_on_protection_expired(AdmissionController *self);
/* Charges `allocation` to its counters until its `end_time` if `sign` is 1; releases it if `sign`
 * is -1. `round` is the current round. */
void admission_controller_count_allocation(AdmissionController *self, JobAllocation *allocation,
                                           int32_t sign, int64_t round);

/* Updates the tiers and the admission results of all stale teams. Appends each allocation whose
 * tier changes to `changes`. */
void admission_controller_update_stale_teams(AdmissionController *self, TierChanges *changes);

/* Classes of pending jobs */

/* Sets the counters and the initial tier of a new class. */
void admission_controller_init_class(const AdmissionController *self, StagedClass *pending_class);
/* Evaluates a class that has just been activated, or marks it for the next update. */
void admission_controller_on_class_activated(AdmissionController *self, StagedClass *pending_class);
/* Evaluates the class if it is inactive, because updates skip inactive classes. */
void admission_controller_evaluate_inactive_class(AdmissionController *self,
                                                  StagedClass *pending_class);
/* Like pending_queue_count_jobs, and also updates the job counts of the StagedRequest. */
void admission_controller_count_jobs(AdmissionController *self, StagedClass *pending_class,
                                     int32_t job_count);
