#include "policies/kueue/scheduler/livelock_detector.h"

#include "policies/kueue/scheduler/state_hash.h"
#include "sim/util/sorting.h"

#include <stdlib.h>

/* The minimum pass and preemption counts at which the state is hashed, because short sequences of
 * preemptions are normal. */
constexpr int MIN_CHECKED_PASSES = 8;
constexpr int MIN_CHECKED_PREEMPTIONS = 8;

/* The run halts if a count exceeds its maximum plus EXTRA_ITERATIONS_PER_JOB per job, even if no
 * state has repeated. Under admission fair sharing, every iteration of a loop changes a score, so
 * no state repeats. */
constexpr int MAX_PASSES_PER_TIMESTAMP = 10'000;
constexpr int MAX_PREEMPTIONS_WITHOUT_PROGRESS = 1'000'000;
constexpr int EXTRA_ITERATIONS_PER_JOB = 4;

/* A detected loop continues for DEFAULT_HALT_DELAY, so that it appears in the record. If the
 * scenario ends within MAX_HALT_DELAY, the loop continues until the scenario's end time. */
constexpr Millis DEFAULT_HALT_DELAY = HOUR;
constexpr Millis MAX_HALT_DELAY = DAY;

typedef struct {
    RepeatDetector repeat_detector;
    int32_t first_job_index; /* the length of `involved_jobs` when the hash was saved */
} LivelockCheck;

struct PreemptionLivelockDetector {
    Engine *engine;
    Millis scenario_end_time;
    const SchedulerCache *cache;
    const QueueManager *queue_manager;
    const InadmissibleRequeuer *requeuer;
    const PodScheduler *pod_scheduler;
    int64_t progress_count; /* engine_get_progress_count() at the last preemption */
    /* the target and preemptor of each preemption since the last progress */
    IndexArray involved_jobs;
    LivelockCheck pass_check, timestamp_check;
    /* The workloads that have been running since `timestamp_check` saved its hash. The saved state
     * cannot repeat while any of them runs, because the hash includes their ages. */
    GHashTable *long_running_workloads;
    Millis halt_time;
};

PreemptionLivelockDetector *livelock_detector_new(Engine *engine, Millis scenario_end_time,
                                                  const SchedulerCache *cache,
                                                  const QueueManager *queue_manager,
                                                  const InadmissibleRequeuer *requeuer,
                                                  const PodScheduler *pod_scheduler)
{
    PreemptionLivelockDetector *detector = g_new(PreemptionLivelockDetector, 1);
    *detector =
        (PreemptionLivelockDetector){.engine = engine,
                                     .scenario_end_time = scenario_end_time,
                                     .cache = cache,
                                     .queue_manager = queue_manager,
                                     .requeuer = requeuer,
                                     .pod_scheduler = pod_scheduler,
                                     .long_running_workloads = g_hash_table_new(nullptr, nullptr),
                                     .halt_time = NEVER};
    return detector;
}

void livelock_detector_free(PreemptionLivelockDetector *detector)
{
    ARRAY_FREE(detector->involved_jobs);
    g_hash_table_destroy(detector->long_running_workloads);
    g_free(detector);
}

static bool has_made_progress(const PreemptionLivelockDetector *detector)
{
    return engine_get_progress_count(detector->engine) != detector->progress_count;
}

static int32_t get_preemption_count(const PreemptionLivelockDetector *detector)
{
    return detector->involved_jobs.count / 2;
}

void livelock_detector_on_preempted(PreemptionLivelockDetector *detector, JobId target_job,
                                    JobId preemptor)
{
    if (has_made_progress(detector)) {
        detector->progress_count = engine_get_progress_count(detector->engine);
        detector->involved_jobs.count = 0;
        detector->pass_check = detector->timestamp_check = (LivelockCheck){};
    }
    IndexArray *jobs = &detector->involved_jobs;
    if (!ARRAY_TRY_RESERVE(*jobs, jobs->count + 2)) {
        engine_fail_out_of_memory(detector->engine);
        return;
    }
    jobs->data[jobs->count++] = target_job;
    jobs->data[jobs->count++] = preemptor;
}

void livelock_detector_on_released(PreemptionLivelockDetector *detector,
                                   const AdmittedWorkload *workload)
{
    if (detector->timestamp_check.repeat_detector.interval)
        g_hash_table_remove(detector->long_running_workloads, workload);
}

/* Times are hashed relative to `now`, so that equal states at different times have equal hashes. */
static uint64_t hash_workload(const PodScheduler *pod_scheduler, const AdmittedWorkload *workload,
                              Millis now)
{
    const FlavorResourceQuantities *usage = &workload->admission.usage;
    Millis age = pod_scheduler_is_unscheduled(pod_scheduler, workload)
                     ? NEVER
                     : now - workload->admission_time;
    uint64_t hash = state_hash_mix(STATE_HASH_SEED, workload->job);
    hash = state_hash_mix(hash, age);
    hash = state_hash_mix(hash, workload->is_evicted);
    hash = state_hash_mix(hash, workload->is_evicted ? workload->termination_time - now : 0);
    FOR_EACH_RESOURCE (resource, usage->resources)
        hash = state_hash_mix(hash, usage->flavor_resources[resource]);
    const Allocation *allocation = pod_scheduler_get_allocation(pod_scheduler, workload);
    FOR_EACH (node_allocation, *allocation)
        hash = state_hash_mix(state_hash_mix(hash, node_allocation->node),
                              node_allocation->resources.gpus);
    return hash;
}

static uint64_t hash_state(const PreemptionLivelockDetector *detector)
{
    Millis now = engine_get_time(detector->engine);
    /* Candidates are ordered by the second of their admission, so the fraction is significant. */
    uint64_t hash = state_hash_mix(STATE_HASH_SEED, now % SECOND);
    for (int32_t i = 0; i < scheduler_cache_get_queue_count(detector->cache); i++) {
        const ClusterQueue *queue = scheduler_cache_find_queue(detector->cache, i);
        hash = state_hash_mix(hash, cluster_queue_heap_hash_state(
                                        queue_manager_get_queue(detector->queue_manager, i)));
        if (queue->afs)
            hash = state_hash_mix(hash, afs_hash_state(queue->afs));
        for (const AdmittedWorkload *workload = workload_list_get_first_workload(queue->workloads);
             workload; workload = workload->next_workload)
            hash = state_hash_mix(hash, hash_workload(detector->pod_scheduler, workload, now));
    }
    return state_hash_mix(hash, inadmissible_requeuer_hash_state(detector->requeuer, now));
}

static bool has_state_repeated(const PreemptionLivelockDetector *detector,
                               const LivelockCheck *check)
{
    return check->repeat_detector.interval &&
           hash_state(detector) == check->repeat_detector.saved_hash;
}

static void save_state(const PreemptionLivelockDetector *detector, LivelockCheck *check)
{
    repeat_detector_save(&check->repeat_detector, hash_state(detector));
    check->first_job_index = detector->involved_jobs.count;
}

/* Reports the involved jobs from `begin_index` on. */
static void record_stuck_jobs(PreemptionLivelockDetector *detector, int32_t begin_index)
{
    IndexArray *jobs = &detector->involved_jobs;
    qsort(jobs->data + begin_index, jobs->count - begin_index, sizeof *jobs->data, compare_int32);
    for (int32_t i = begin_index; i < jobs->count; i++)
        engine_record_stuck_job(detector->engine, jobs->data[i]);
}

static bool exceeds_hard_limits(const PreemptionLivelockDetector *detector, int64_t pass_index)
{
    int64_t job_count = scheduler_cache_get_peak_workload_count(detector->cache);
    if (pass_index > MAX_PASSES_PER_TIMESTAMP)
        for (int32_t i = 0; i < scheduler_cache_get_queue_count(detector->cache); i++)
            job_count += cluster_queue_heap_get_job_count(
                queue_manager_get_queue(detector->queue_manager, i));
    int64_t extra_iteration_count = EXTRA_ITERATIONS_PER_JOB * job_count;
    return pass_index > MAX_PASSES_PER_TIMESTAMP + extra_iteration_count ||
           get_preemption_count(detector) >
               MAX_PREEMPTIONS_WITHOUT_PROGRESS + extra_iteration_count;
}

void livelock_detector_check_pass(PreemptionLivelockDetector *detector, int64_t pass_index)
{
    LivelockCheck *check = &detector->pass_check;
    if (exceeds_hard_limits(detector, pass_index)) {
        /* The first half may include preemptions from before the loop began. */
        record_stuck_jobs(detector, detector->involved_jobs.count / 2);
        engine_halt(detector->engine, STOP_LIVELOCK);
    } else if (pass_index < MIN_CHECKED_PASSES || has_made_progress(detector)) {
        *check = (LivelockCheck){};
    } else if (has_state_repeated(detector, check)) {
        record_stuck_jobs(detector, check->first_job_index);
        engine_halt(detector->engine, STOP_LIVELOCK);
    } else if (repeat_detector_advance(&check->repeat_detector)) {
        save_state(detector, check);
    }
}

static void collect_running_workloads(PreemptionLivelockDetector *detector)
{
    g_hash_table_remove_all(detector->long_running_workloads);
    for (int32_t i = 0; i < scheduler_cache_get_queue_count(detector->cache); i++) {
        const ClusterQueue *queue = scheduler_cache_find_queue(detector->cache, i);
        for (AdmittedWorkload *workload = workload_list_get_first_workload(queue->workloads);
             workload; workload = workload->next_workload)
            if (!pod_scheduler_is_unscheduled(detector->pod_scheduler, workload))
                g_hash_table_add(detector->long_running_workloads, workload);
    }
}

void livelock_detector_check_timestamp(PreemptionLivelockDetector *detector)
{
    LivelockCheck *check = &detector->timestamp_check;
    if (detector->halt_time != NEVER || get_preemption_count(detector) < MIN_CHECKED_PREEMPTIONS ||
        has_made_progress(detector) || engine_has_future_events(detector->engine))
        return;
    if (!g_hash_table_size(detector->long_running_workloads) &&
        has_state_repeated(detector, check)) {
        Millis now = engine_get_time(detector->engine), end_time = detector->scenario_end_time;
        record_stuck_jobs(detector, check->first_job_index);
        detector->halt_time =
            end_time - now <= MAX_HALT_DELAY ? end_time : now + DEFAULT_HALT_DELAY;
    } else if (repeat_detector_advance(&check->repeat_detector)) {
        save_state(detector, check);
        collect_running_workloads(detector);
    }
}

Millis livelock_detector_get_halt_time(const PreemptionLivelockDetector *detector)
{
    return detector->halt_time;
}
