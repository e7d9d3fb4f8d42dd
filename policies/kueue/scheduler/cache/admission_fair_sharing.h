/* Admission fair sharing (AFS) in one ClusterQueue: the past usage of each of its LocalQueues, as
 * an exponential moving average. A LocalQueue is sampled at each of its admissions, and one
 * sampling interval after its previous sample.
 *
 * LocalQueues are identified by slot index. Slot 0 represents the jobs that specify no
 * LocalQueue. */
#pragma once

#include "policies/kueue/scheduler/resources.h"
#include "sim/engine/engine.h"

typedef struct AdmissionFairSharing AdmissionFairSharing;

/* Returns nullptr if the ClusterQueue does not use AFS or has no LocalQueue. `engine` provides
 * only the time. */
AdmissionFairSharing *afs_new(const KueueConfig *config, int32_t cluster_queue_index,
                              const Engine *engine);
/* Accepts nullptr. */
void afs_free(AdmissionFairSharing *afs);

int32_t afs_get_slot_count(const AdmissionFairSharing *afs);
/* `local_queue_index` is the index in KueueConfig.local_queues of a LocalQueue of this
 * ClusterQueue, or NONE. */
int32_t afs_find_slot(const AdmissionFairSharing *afs, int32_t local_queue_index);

/* Records the admission (`sign` 1) or the release (`sign` -1) of a workload. */
void afs_update_usage(AdmissionFairSharing *afs, int32_t slot_index,
                      const FlavorResourceQuantities *usage, int32_t sign);
/* Recomputes the expired scores. Returns a version that changes whenever a score is recomputed. */
int64_t afs_refresh_scores(AdmissionFairSharing *afs);
/* The weighted usage as of the last afs_refresh_scores(). The lowest score is admitted first. */
double afs_get_score(const AdmissionFairSharing *afs, int32_t slot_index);
Millis afs_get_next_sample_time(const AdmissionFairSharing *afs, int32_t slot_index);
/* Hashes the scores and the time remaining until their next samples. */
uint64_t afs_hash_state(AdmissionFairSharing *afs);
