#include "policies/kueue/scheduler/cache/admission_fair_sharing.h"

#include "policies/kueue/scheduler/state_hash.h"
#include "sim/util/hash.h"

#include <math.h>

typedef struct {
    int32_t local_queue_index; /* NONE in slot 0 */
    double fair_weight, score;
    double consumed_resources[KUEUE_RESOURCE_COUNT];  /* the moving average, as of `sample_time` */
    int64_t admitted_resources[KUEUE_RESOURCE_COUNT]; /* the current usage */
    Millis sample_time;
    Millis score_expiry_time;
} LocalQueueUsage;

struct AdmissionFairSharing {
    const KueueAdmissionFairSharing *config;
    const Engine *engine;
    Millis sampling_interval;     /* at least 1 */
    ARRAY(LocalQueueUsage) slots; /* in ascending order of `local_queue_index` */
    int64_t score_version;
};

AdmissionFairSharing *afs_new(const KueueConfig *config, int32_t cluster_queue_index,
                              const Engine *engine)
{
    if (!config->admission_fair_sharing.is_enabled ||
        !config->cluster_queues.data[cluster_queue_index].uses_admission_fair_sharing)
        return nullptr;
    AdmissionFairSharing *afs = g_new(AdmissionFairSharing, 1);
    *afs = (AdmissionFairSharing){.config = &config->admission_fair_sharing, .engine = engine};
    afs->sampling_interval = MAX(afs->config->sampling_interval, 1);
    ARRAY_PUSH(afs->slots, ((LocalQueueUsage){NONE, .fair_weight = 1}));
    for (int32_t i = 0; i < config->local_queues.count; i++) {
        const KueueLocalQueue *local_queue = &config->local_queues.data[i];
        if (local_queue->cluster_queue == cluster_queue_index)
            ARRAY_PUSH(afs->slots, ((LocalQueueUsage){i, .fair_weight = local_queue->fair_weight}));
    }
    if (afs->slots.count > 1)
        return afs;
    afs_free(afs);
    return nullptr;
}

void afs_free(AdmissionFairSharing *afs)
{
    if (afs)
        ARRAY_FREE(afs->slots);
    g_free(afs);
}

int32_t afs_get_slot_count(const AdmissionFairSharing *afs)
{
    return afs->slots.count;
}

int32_t afs_find_slot(const AdmissionFairSharing *afs, int32_t local_queue_index)
{
    return LOWER_BOUND(slot_index, 0, afs->slots.count,
                       afs->slots.data[slot_index].local_queue_index < local_queue_index);
}

/* The weight in the moving average of a sample recorded `elapsed_time` after the previous
 * sample. */
static double compute_sample_weight(const KueueAdmissionFairSharing *config, Millis elapsed_time)
{
    return config->half_life ? 1 - pow(0.5, (double)elapsed_time / (double)config->half_life) : 0;
}

/* Consecutive samples of an unchanged usage are equivalent to one sample at the last
 * `sample_time`. */
static void record_sample(const KueueAdmissionFairSharing *config, LocalQueueUsage *usage,
                          Millis sample_time)
{
    double sample_weight = compute_sample_weight(config, sample_time - usage->sample_time);
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        usage->consumed_resources[resource] =
            (1 - sample_weight) * usage->consumed_resources[resource] +
            sample_weight * (double)usage->admitted_resources[resource];
    usage->sample_time = sample_time;
}

/* The time of the most recent periodic sample, which may not have been applied yet. */
static Millis get_last_sample_time(const AdmissionFairSharing *afs, const LocalQueueUsage *usage)
{
    Millis now = engine_get_time(afs->engine);
    return now - (now - usage->sample_time) % afs->sampling_interval;
}

void afs_update_usage(AdmissionFairSharing *afs, int32_t slot_index,
                      const FlavorResourceQuantities *usage, int32_t sign)
{
    LocalQueueUsage *local_queue_usage = &afs->slots.data[slot_index];
    record_sample(afs->config, local_queue_usage, get_last_sample_time(afs, local_queue_usage));
    FOR_EACH_RESOURCE (resource, usage->resources)
        local_queue_usage->admitted_resources[resource] += sign * usage->amounts[resource];
    local_queue_usage->score_expiry_time = 0;
    if (sign < 0)
        return;
    record_sample(afs->config, local_queue_usage, engine_get_time(afs->engine));
    /* The entry penalty applies to the pods' requests, which do not include the pod count. */
    double penalty_weight = compute_sample_weight(afs->config, afs->config->sampling_interval);
    FOR_EACH_RESOURCE (resource, usage->resources & ~(1U << KUEUE_PODS))
        local_queue_usage->consumed_resources[resource] +=
            penalty_weight * (double)usage->amounts[resource];
}

static double compute_score(const KueueAdmissionFairSharing *config, const LocalQueueUsage *usage)
{
    double weighted_usage = 0;
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        weighted_usage += config->resource_weights[resource] * usage->consumed_resources[resource] /
                          (resource == KUEUE_CPU ? 1000 : 1);
    return usage->fair_weight > 0 ? weighted_usage / usage->fair_weight : INFINITY;
}

int64_t afs_refresh_scores(AdmissionFairSharing *afs)
{
    Millis now = engine_get_time(afs->engine);
    FOR_EACH (usage, afs->slots) {
        if (now < usage->score_expiry_time)
            continue;
        /* Samples a copy, so that rounding does not depend on how often scores are refreshed. */
        LocalQueueUsage sampled_usage = *usage;
        record_sample(afs->config, &sampled_usage, get_last_sample_time(afs, usage));
        usage->score = compute_score(afs->config, &sampled_usage);
        usage->score_expiry_time = sampled_usage.sample_time + afs->sampling_interval;
        afs->score_version++;
    }
    return afs->score_version;
}

double afs_get_score(const AdmissionFairSharing *afs, int32_t slot_index)
{
    return afs->slots.data[slot_index].score;
}

Millis afs_get_next_sample_time(const AdmissionFairSharing *afs, int32_t slot_index)
{
    return get_last_sample_time(afs, &afs->slots.data[slot_index]) + afs->sampling_interval;
}

uint64_t afs_hash_state(AdmissionFairSharing *afs)
{
    afs_refresh_scores(afs);
    uint64_t hash = STATE_HASH_SEED;
    FOR_EACH (usage, afs->slots) {
        if (usage->score <= 0)
            continue;
        hash = state_hash_mix(hash, usage->local_queue_index);
        hash = state_hash_mix(hash, hash_words(&usage->score, sizeof usage->score));
        hash = state_hash_mix(hash, usage->score_expiry_time - engine_get_time(afs->engine));
    }
    return hash;
}
