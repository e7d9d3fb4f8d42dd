#include "policies/slurm/diagnostics/site_queries.h"

#include "policies/slurm/config/access_rules.h"

int64_t slurm_combine_limits(int64_t left, int64_t right)
{
    return left == NO_LIMIT ? right : right == NO_LIMIT ? left : MIN(left, right);
}

double slurm_sum_priority_weights(const PrioritySettings *priority)
{
    return priority->weight_age + priority->weight_fairshare + priority->weight_job_size +
           priority->weight_partition + priority->weight_qos + priority->weight_assoc;
}

Millis slurm_find_max_gpu_partition_time(const SlurmSite *site)
{
    Millis max_time = 0;
    for (int32_t i = 0; i < site->config.partitions.count; i++) {
        const Partition *partition = &site->config.partitions.data[i];
        if (site->rules.partitions.data[i].gpus > 0 && partition->max_time != NEVER)
            max_time = MAX(max_time, partition->max_time);
    }
    return max_time;
}

bool slurm_is_conf_gpu_partition(const SlurmSite *site, int32_t partition)
{
    return site->sources.partitions.data[partition] &&
           site->rules.partitions.data[partition].gpus > 0;
}

bool slurm_partition_bills_gpus(const Partition *partition)
{
    for (int tres = TRES_GPU; tres < MAX_TRES; tres++)
        if (partition->billing_weights[tres] > 0)
            return true;
    return false;
}

bool slurm_can_run_gpu_jobs(const SlurmSite *site, int32_t partition, int32_t account)
{
    const PartitionRules *rules = &site->rules.partitions.data[partition];
    return rules->accepts_jobs && rules->gpus > 0 &&
           site->config.partitions.data[partition].is_up &&
           slurm_partition_allows_account(site, partition, account);
}
