/* Finds or creates the StagedClass of a pending job. The class depends on the job's wait time: it
 * changes when the job's locality timeout expires, and when the job becomes overdue. */
#pragma once

#include "policies/staged/admission/admission_controller.h"
#include "policies/staged/queue/priority_groups.h"
#include "policies/staged/state/victim_protection.h"

typedef struct JobClassifier JobClassifier;

/* `priority_groups` may be nullptr. */
JobClassifier *job_classifier_new(const OrderStage *order, PendingQueue *pending_queue,
                                  const ZoneTable *zone_table, const TeamTable *team_table,
                                  const StarvationGuard *starvation_guard,
                                  const AdmissionController *admission_controller,
                                  const VictimProtection *victim_protection,
                                  PriorityGroups *priority_groups);
void job_classifier_free(JobClassifier *self);

/* Returns nullptr if out of memory. */
StagedClass *job_classifier_get_class(JobClassifier *self, const Job *job, JobId id,
                                      Millis wait_time);
/* Returns the first wait time after `wait_time` at which `job` changes class, or NEVER. */
Millis job_classifier_get_next_threshold(const JobClassifier *self, const Job *job,
                                         Millis wait_time);
