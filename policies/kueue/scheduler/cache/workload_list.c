#include "policies/kueue/scheduler/cache/workload_list.h"

#include <stdlib.h>

/* Added to the rank of an evicted workload, so that the rank is below every 32-bit priority. */
constexpr int64_t EVICTED_RANK_OFFSET = -(INT64_C(1) << 34);

/* The workloads with equal CandidateSortKey.rank. */
typedef struct {
    int64_t rank;
    AdmittedWorkload *first_workload;
    AdmittedWorkload *last_inserted_workload; /* nullptr if it has been removed */
    int64_t usage[KUEUE_RESOURCE_COUNT];
    int64_t cumulative_usage[KUEUE_RESOURCE_COUNT]; /* includes all buckets of lower rank */
} PriorityBucket;

struct WorkloadList {
    AdmittedWorkload *first_workload, *last_workload;
    ARRAY(PriorityBucket) buckets; /* in ascending order of rank */
    int64_t min_priority;          /* INT64_MAX if the list is empty */
    int32_t summed_bucket_count;   /* the leading buckets whose `cumulative_usage` is valid */
    /* An upper bound on the usage of one workload, and the number of workloads whose usage equals
     * the bound. The bound is exact unless `max_usage_count` is 0. */
    int64_t max_usage[KUEUE_RESOURCE_COUNT];
    int32_t max_usage_count[KUEUE_RESOURCE_COUNT];
    int64_t usage_sum[KUEUE_RESOURCE_COUNT]; /* result buffer of workload_list_sum_usage_below() */
    AdmittedWorkloads afs_sorted_workloads;
    int64_t afs_score_version; /* for which `afs_sorted_workloads` is valid, or NONE */
};

WorkloadList *workload_list_new()
{
    WorkloadList *list = g_new(WorkloadList, 1);
    *list = (WorkloadList){.min_priority = INT64_MAX, .afs_score_version = NONE};
    return list;
}

void workload_list_free(WorkloadList *list)
{
    ARRAY_FREE(list->buckets);
    ARRAY_FREE(list->afs_sorted_workloads);
    g_free(list);
}

/* The index of the first bucket whose rank is at least `rank`. */
static int32_t find_bucket_index(const WorkloadList *list, int64_t rank)
{
    return LOWER_BOUND(i, 0, list->buckets.count, list->buckets.data[i].rank < rank);
}

static void update_bucket_usage(WorkloadList *list, int32_t bucket_index,
                                const FlavorResourceQuantities *usage, int32_t sign)
{
    FOR_EACH_RESOURCE (resource, usage->resources)
        list->buckets.data[bucket_index].usage[resource] += sign * usage->amounts[resource];
    list->summed_bucket_count = MIN(list->summed_bucket_count, bucket_index);
    list->afs_score_version = NONE;
}

static void link_workload(WorkloadList *list, AdmittedWorkload *workload)
{
    CandidateSortKey key = workload->sort_key;
    int32_t bucket_index = find_bucket_index(list, key.rank);
    AdmittedWorkload *next_workload = bucket_index < list->buckets.count
                                          ? list->buckets.data[bucket_index].first_workload
                                          : nullptr;
    if (!next_workload || next_workload->sort_key.rank != key.rank)
        ARRAY_INSERT(list->buckets, bucket_index,
                     ((PriorityBucket){.rank = key.rank, .first_workload = next_workload}));
    PriorityBucket *bucket = &list->buckets.data[bucket_index];
    /* Workloads that are admitted or evicted together usually arrive in sorted order. */
    if (bucket->last_inserted_workload &&
        candidate_key_precedes(bucket->last_inserted_workload->sort_key, key))
        next_workload = bucket->last_inserted_workload->next_workload;
    while (next_workload && candidate_key_precedes(next_workload->sort_key, key))
        next_workload = next_workload->next_workload;
    bucket->first_workload =
        bucket->first_workload == next_workload ? workload : bucket->first_workload;
    bucket->last_inserted_workload = workload;
    workload->next_workload = next_workload;
    workload->previous_workload =
        next_workload ? next_workload->previous_workload : list->last_workload;
    *(next_workload ? &next_workload->previous_workload : &list->last_workload) = workload;
    *(workload->previous_workload ? &workload->previous_workload->next_workload
                                  : &list->first_workload) = workload;
    update_bucket_usage(list, bucket_index, &workload->admission.usage, 1);
}

static void unlink_workload(WorkloadList *list, const AdmittedWorkload *workload)
{
    int32_t bucket_index = find_bucket_index(list, workload->sort_key.rank);
    PriorityBucket *bucket = &list->buckets.data[bucket_index];
    update_bucket_usage(list, bucket_index, &workload->admission.usage, -1);
    *(workload->next_workload ? &workload->next_workload->previous_workload
                              : &list->last_workload) = workload->previous_workload;
    *(workload->previous_workload ? &workload->previous_workload->next_workload
                                  : &list->first_workload) = workload->next_workload;
    bucket->last_inserted_workload =
        bucket->last_inserted_workload == workload ? nullptr : bucket->last_inserted_workload;
    bucket->first_workload =
        bucket->first_workload == workload ? workload->next_workload : bucket->first_workload;
    if (!bucket->first_workload || bucket->first_workload->sort_key.rank != bucket->rank)
        ARRAY_REMOVE(list->buckets, bucket_index);
}

static int64_t find_min_priority(const WorkloadList *list)
{
    if (!list->first_workload)
        return INT64_MAX;
    int32_t first_unevicted_index =
        list->first_workload->is_evicted ? find_bucket_index(list, INT32_MIN) : 0;
    if (first_unevicted_index == list->buckets.count)
        return list->first_workload->priority;
    return MIN(list->first_workload->priority, list->buckets.data[first_unevicted_index].rank);
}

static void update_max_usage(WorkloadList *list, KueueResource resource, int64_t amount,
                             int32_t sign)
{
    if (amount > list->max_usage[resource]) {
        list->max_usage[resource] = amount;
        list->max_usage_count[resource] = 0;
    }
    if (amount == list->max_usage[resource])
        list->max_usage_count[resource] += sign;
}

static void update_summaries(WorkloadList *list, const FlavorResourceQuantities *usage,
                             int32_t sign)
{
    list->min_priority = find_min_priority(list);
    FOR_EACH_RESOURCE (resource, usage->resources)
        update_max_usage(list, resource, usage->amounts[resource], sign);
}

void workload_list_add(WorkloadList *list, AdmittedWorkload *workload)
{
    workload->sort_key = (CandidateSortKey){
        workload->priority, workload->job - workload->admission_time / SECOND * MAX_JOBS};
    link_workload(list, workload);
    update_summaries(list, &workload->admission.usage, 1);
}

void workload_list_remove(WorkloadList *list, const AdmittedWorkload *workload)
{
    unlink_workload(list, workload);
    update_summaries(list, &workload->admission.usage, -1);
}

void workload_list_mark_evicted(WorkloadList *list, AdmittedWorkload *workload)
{
    unlink_workload(list, workload);
    workload->is_evicted = true;
    workload->sort_key.rank += EVICTED_RANK_OFFSET;
    link_workload(list, workload);
}

AdmittedWorkload *workload_list_get_first_workload(const WorkloadList *list)
{
    return list->first_workload;
}

static int compare_afs_candidates(const void *left, const void *right, void *afs)
{
    const AdmittedWorkload *a = *(AdmittedWorkload *const *)left;
    const AdmittedWorkload *b = *(AdmittedWorkload *const *)right;
    double score_a = afs_get_score(afs, a->afs_slot_index),
           score_b = afs_get_score(afs, b->afs_slot_index);
    if (a->is_evicted == b->is_evicted && score_a != score_b)
        return score_a > score_b ? -1 : 1;
    return candidate_key_precedes(a->sort_key, b->sort_key) ? -1 : 1;
}

AdmittedWorkload *workload_list_sort_by_afs_score(WorkloadList *list, AdmissionFairSharing *afs)
{
    if (!list->first_workload)
        return nullptr;
    AdmittedWorkloads *sorted_workloads = &list->afs_sorted_workloads;
    int64_t score_version = afs_refresh_scores(afs);
    if (list->afs_score_version != score_version) {
        list->afs_score_version = score_version;
        sorted_workloads->count = 0;
        for (AdmittedWorkload *workload = list->first_workload; workload;
             workload = workload->next_workload)
            ARRAY_PUSH(*sorted_workloads, workload);
        qsort_r(sorted_workloads->data, sorted_workloads->count, sizeof *sorted_workloads->data,
                compare_afs_candidates, afs);
        for (int32_t i = 0; i < sorted_workloads->count; i++)
            sorted_workloads->data[i]->next_candidate =
                i + 1 < sorted_workloads->count ? sorted_workloads->data[i + 1] : nullptr;
    }
    return sorted_workloads->data[0];
}

bool workload_list_has_priority_below(const WorkloadList *list, int64_t priority)
{
    return list->min_priority < priority;
}

static const int64_t *sum_usage_below_rank(WorkloadList *list, int64_t rank)
{
    static const int64_t NO_USAGE[KUEUE_RESOURCE_COUNT] = {};
    int32_t bucket_count = find_bucket_index(list, rank);
    PriorityBucket *buckets = list->buckets.data;
    for (; list->summed_bucket_count < bucket_count; list->summed_bucket_count++) {
        PriorityBucket *bucket = &buckets[list->summed_bucket_count];
        const int64_t *previous_usage = bucket > buckets ? bucket[-1].cumulative_usage : NO_USAGE;
        for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
            bucket->cumulative_usage[resource] = previous_usage[resource] + bucket->usage[resource];
    }
    return bucket_count ? buckets[bucket_count - 1].cumulative_usage : NO_USAGE;
}

const int64_t *workload_list_sum_usage_below(WorkloadList *list, int64_t priority)
{
    const int64_t *usage_with_evicted = sum_usage_below_rank(list, priority);
    if (!list->first_workload->is_evicted)
        return usage_with_evicted;
    const int64_t *evicted_usage = sum_usage_below_rank(list, INT32_MIN);
    const int64_t *lower_evicted_usage = sum_usage_below_rank(list, priority + EVICTED_RANK_OFFSET);
    for (int resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        list->usage_sum[resource] =
            usage_with_evicted[resource] - evicted_usage[resource] + lower_evicted_usage[resource];
    return list->usage_sum;
}

int64_t workload_list_get_max_usage(WorkloadList *list, KueueResource resource)
{
    if (!list->max_usage_count[resource]) {
        list->max_usage[resource] = 0;
        for (const AdmittedWorkload *workload = list->first_workload; workload;
             workload = workload->next_workload)
            update_max_usage(list, resource, workload->admission.usage.amounts[resource], 1);
    }
    return list->max_usage[resource];
}
