/* Computes the GPU limits that the quotas imply for each ClusterQueue on an idle cluster. */
#pragma once

#include "policies/kueue/config.h"

/* All fields are in GPUs, and saturate at MAX_GPUS. A flavor is usable if the ClusterQueue is
 * active and lists it, and the flavor has no untolerated taint. */
typedef struct {
    int32_t nominal_quota;     /* the sum over all flavors */
    int32_t max_usage;         /* nominal plus borrowable quota, summed over the usable flavors */
    int32_t max_borrowed_gpus; /* the borrowable part of `max_usage` */
    int32_t max_lent_gpus;     /* the part of `nominal_quota` that other ClusterQueues can borrow */
    int32_t max_flavor_quota;  /* the largest nominal quota of one usable flavor */
    int32_t max_job_gpus;      /* the largest admissible request; a job uses only one flavor */
} QueueGpuLimits;

/* Returns an array parallel to `config->cluster_queues`. Free it with g_free. */
QueueGpuLimits *compute_queue_gpu_limits(const KueueConfig *config);

/* Returns the total nominal GPU quota of all ClusterQueues and Cohorts, in an array parallel to
 * `config->flavors`. Free it with g_free. */
int64_t *sum_nominal_gpus_by_flavor(const KueueConfig *config);
