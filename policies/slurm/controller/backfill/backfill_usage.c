#include "policies/slurm/controller/backfill/backfill_usage.h"

constexpr int BF_LIMIT_COUNT = 4;

/* Each array is ordered: per user and partition, per partition, per association, per user. */
struct BackfillUsage {
    int32_t partition_count;
    int32_t max_job_counts[BF_LIMIT_COUNT]; /* 0 if not set */
    GHashTable *job_counts[BF_LIMIT_COUNT]; /* keys and values are integers */
};

BackfillUsage *backfill_usage_new(const SlurmConfig *config)
{
    const BackfillSettings *settings = &config->backfill;
    if (!settings->max_job_user_part && !settings->max_job_part && !settings->max_job_assoc &&
        !settings->max_job_user)
        return nullptr;
    BackfillUsage *self = g_new(BackfillUsage, 1);
    *self = (BackfillUsage){.partition_count = config->partitions.count,
                            .max_job_counts = {settings->max_job_user_part, settings->max_job_part,
                                               settings->max_job_assoc, settings->max_job_user}};
    for (int i = 0; i < BF_LIMIT_COUNT; i++)
        self->job_counts[i] = g_hash_table_new(nullptr, nullptr);
    return self;
}

void backfill_usage_free(BackfillUsage *self)
{
    for (int i = 0; i < BF_LIMIT_COUNT; i++)
        g_hash_table_destroy(self->job_counts[i]);
    g_free(self);
}

void backfill_usage_reset(BackfillUsage *self)
{
    for (int i = 0; i < BF_LIMIT_COUNT; i++)
        g_hash_table_remove_all(self->job_counts[i]);
}

bool backfill_usage_try_add_job(BackfillUsage *self, const JobDetails *details)
{
    intptr_t user_id = details->user_id;
    const intptr_t keys[BF_LIMIT_COUNT] = {user_id * self->partition_count + details->partition,
                                           details->partition, details->association, user_id};
    intptr_t job_counts[BF_LIMIT_COUNT] = {};
    for (int i = 0; i < BF_LIMIT_COUNT; i++) {
        if (!self->max_job_counts[i])
            continue;
        job_counts[i] = (intptr_t)g_hash_table_lookup(self->job_counts[i], (void *)keys[i]);
        if (job_counts[i] >= self->max_job_counts[i])
            return false;
    }
    for (int i = 0; i < BF_LIMIT_COUNT; i++)
        if (self->max_job_counts[i])
            g_hash_table_insert(self->job_counts[i], (void *)keys[i], (void *)(job_counts[i] + 1));
    return true;
}
