#include "policies/slurm/controller/reasons/wait_classifier.h"

#include "policies/slurm/controller/select/avail_node_cache.h"

/* Every list is updated about once per UPDATE_PERIOD, within MIN_UPDATES_PER_INSTANT and
 * MAX_UPDATES_PER_INSTANT. */
constexpr Millis UPDATE_PERIOD = 5 * MINUTE;
constexpr int MIN_UPDATES_PER_INSTANT = 12;
constexpr int MAX_UPDATES_PER_INSTANT = 250;

struct WaitClassifier {
    const SlurmConfig *config;
    const SlurmClock *clock;
    const SlurmJobTable *jobs;
    const SlurmNodeTable *nodes;
    const ReservationTable *reservations;
    JobQueue *queue;
    const JobLimitChecker *limit_checker;
    NodeSelector *node_selector;
    Bitstring *avail_bitmap; /* scratch */
    int32_t last_list_index;
    Millis last_update_time;
};

WaitClassifier *wait_classifier_new(const SlurmConfig *config, const SlurmClock *clock,
                                    const SlurmJobTable *jobs, const SlurmNodeTable *nodes,
                                    const ReservationTable *reservations, JobQueue *queue,
                                    const JobLimitChecker *limit_checker,
                                    NodeSelector *node_selector)
{
    WaitClassifier *self = g_new(WaitClassifier, 1);
    *self = (WaitClassifier){.config = config,
                             .clock = clock,
                             .jobs = jobs,
                             .nodes = nodes,
                             .reservations = reservations,
                             .queue = queue,
                             .limit_checker = limit_checker,
                             .node_selector = node_selector,
                             .avail_bitmap = bitstring_new(nodes->node_count)};
    return self;
}

void wait_classifier_free(WaitClassifier *self)
{
    g_free(self->avail_bitmap);
    g_free(self);
}

static WaitReason classify_list(WaitClassifier *self, const JobList *list)
{
    const JobDetails *details = list->details;
    const AcctPolicyLimit *limit = job_limit_checker_find_limit(self->limit_checker, list);
    if (limit)
        return limit->wait_reason;
    if (self->nodes->partitions[details->partition].idle_gpus < details->gpus)
        return REASON_CAPACITY;
    Bitstring *avail_bitmap = self->avail_bitmap;
    bitstring_and(avail_bitmap, details->eligible_bitmap,
                  avail_node_cache_get_bitmap(details->avail_nodes));
    if (!bitstring_has_overlap(avail_bitmap, self->nodes->up_bitmap, details->node_count))
        return details->gpus ? REASON_FRAGMENTATION : REASON_CAPACITY;
    bitstring_and(avail_bitmap, avail_bitmap, self->nodes->up_bitmap);
    SelectRequest request = {.details = details, .max_switches = details->max_switches};
    if (self->config->topology.kind != TOPOLOGY_NONE && details->node_count > 1 &&
        !node_selector_test_job(self->node_selector, request, avail_bitmap))
        return REASON_FRAGMENTATION;
    if (list->is_blocked_by_plan)
        return REASON_RESERVED;
    if (!reservation_table_has_reservations(self->reservations))
        return REASON_ORDER;
    Millis duration =
        get_planned_duration(job_queue_get_rec(self->queue, list->head_index)->time_limit);
    reservation_table_filter_nodes(self->reservations, details, self->clock->now, duration,
                                   avail_bitmap);
    return bitstring_has_count(avail_bitmap, details->node_count) ? REASON_ORDER : REASON_RESERVED;
}

void wait_classifier_update_list(WaitClassifier *self, JobList *list)
{
    job_queue_set_wait_reason(self->queue, list, classify_list(self, list));
}

void wait_classifier_update_due_lists(WaitClassifier *self)
{
    IndexArray new_list_jobs = job_queue_take_new_list_jobs(self->queue);
    FOR_EACH (job, new_list_jobs) {
        if (self->jobs->records[*job].state != SLURM_JOB_QUEUED)
            continue;
        int32_t rec_index = job_queue_find_primary_rec(self->queue, *job);
        wait_classifier_update_list(self, job_queue_get_rec(self->queue, rec_index)->list);
    }

    const JobListArray *lists = job_queue_get_lists(self->queue);
    Millis elapsed_time = MIN(self->clock->now - self->last_update_time, UPDATE_PERIOD);
    int64_t due_count = MIN_UPDATES_PER_INSTANT + lists->count * elapsed_time / UPDATE_PERIOD;
    self->last_update_time = self->clock->now;
    for (int64_t remaining_count = MIN(MIN(due_count, MAX_UPDATES_PER_INSTANT), lists->count);
         remaining_count > 0; remaining_count--) {
        self->last_list_index =
            self->last_list_index + 1 < lists->count ? self->last_list_index + 1 : 0;
        wait_classifier_update_list(self, lists->data[self->last_list_index]);
    }
}
