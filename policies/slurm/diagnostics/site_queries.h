/* Derived properties of a site that several diagnostics use. */
#pragma once

#include "policies/slurm/config/site.h"

/* Returns the stricter of two limits, either of which may be NO_LIMIT. */
int64_t slurm_combine_limits(int64_t left, int64_t right);
/* The sum of the PriorityWeight* keys other than PriorityWeightTRES. */
double slurm_sum_priority_weights(const PrioritySettings *priority);
/* Returns the largest finite MaxTime of a partition that has GPUs, or 0 if there is none. */
Millis slurm_find_max_gpu_partition_time(const SlurmSite *site);

/* Returns whether slurm.conf defines `partition` and the partition has GPUs. */
bool slurm_is_conf_gpu_partition(const SlurmSite *site, int32_t partition);
/* Returns whether TRESBillingWeights has a positive weight for GPUs of any type. */
bool slurm_partition_bills_gpus(const Partition *partition);
/* Returns whether `partition` is up, has GPUs and accepts the jobs of `account`. */
bool slurm_can_run_gpu_jobs(const SlurmSite *site, int32_t partition, int32_t account);
