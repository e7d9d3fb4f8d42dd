#include "tests/policies/random/invariants_work.h"

#include "tests/policies/random/record_queries.h"

#include <math.h>

/* The engine rounds work to whole milliseconds. */
constexpr Millis WORK_TOLERANCE = 3;

/* Returns the index of the service of which `job` is a replica, or NONE. */
static int64_t get_service_index(const SimFixture *fixture, JobId job)
{
    return trace_get_attributes(&fixture->scenario.trace, get_job(fixture, job))->service;
}

/* Returns whether `job` is recorded as completed if and only if `work` is its whole duration. */
static bool is_state_consistent_with_work(const SimFixture *fixture, JobId job, Millis work)
{
    return (fixture->record.job_results[job].state == JOB_COMPLETED) ==
           (work == get_job(fixture, job)->duration);
}

/* Recomputes the retained work of a rigid job from its attempts' timestamps and the checkpoint
 * settings. Requires a speed of 1 and constant checkpoint write and restore times. */
static Millis recompute_retained_work(const SimFixture *fixture, JobId job)
{
    const CheckpointConfig *checkpoint = &fixture->scenario.checkpoint;
    Millis retained_work = 0;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (attempt->job != job)
            continue;
        Millis restore_time = retained_work ? checkpoint->restore : 0;
        Millis progress =
            retained_work + MAX(0, attempt_get_work_end(attempt) - attempt->start - restore_time);
        if (attempt->outcome == OUTCOME_COMPLETED)
            retained_work = progress;
        else if (checkpoint->enabled && attempt->notice_time != UNSET &&
                 attempt->wrote_checkpoint &&
                 attempt->end - attempt->notice_time == checkpoint->write)
            retained_work = MAX(retained_work, progress);
        else if (checkpoint->enabled && checkpoint->interval)
            retained_work =
                MAX(retained_work, progress / checkpoint->interval * checkpoint->interval);
    }
    return retained_work;
}

/* Returns the work per unit of time, given the attempt's pool and its size. */
static double get_attempt_speed(const SimFixture *fixture, const Attempt *attempt)
{
    const Cluster *cluster = &fixture->scenario.cluster;
    const Placement *placement = fixture->record.placements.data;
    while (placement->attempt != attempt - fixture->record.attempts.data)
        placement++;
    double log2_size_ratio = log2((double)attempt->gpus / get_job(fixture, attempt->job)->gpus);
    return cluster->pools.data[cluster->nodes.data[placement->node].pool].speed *
           pow(2 * fixture->scenario.elastic.efficiency, log2_size_ratio);
}

static const char *check_attempt_size(const SimFixture *fixture, const Attempt *attempt)
{
    const Job *job = get_job(fixture, attempt->job);
    const JobAttributes *attributes = trace_get_attributes(&fixture->scenario.trace, job);
    int32_t chunk_count = MAX(attributes->node_count, attributes->pod_count);
    if (attempt->gpus > job->gpus ||
        attempt->gpus < (attributes->min_gpus ? attributes->min_gpus : job->gpus) ||
        (chunk_count && attempt->gpus % (job->gpus / chunk_count)))
        return "an attempt's size is outside [min_gpus, gpus], or not a multiple of the chunk size";
    const Attempt *previous_attempt = find_attempt_before_resize(fixture, attempt);
    if (!previous_attempt)
        return nullptr;
    const ElasticConfig *elastic_config = &fixture->scenario.elastic;
    bool is_cancelled = fixture->record.job_results[attempt->job].state == JOB_CANCELLED;
    if (previous_attempt->end != attempt->start ||
        previous_attempt->retained_work != (is_cancelled ? 0 : previous_attempt->work))
        return "a resize left a gap between attempts, or changed the retained work";
    if (attempt->gpus > previous_attempt->gpus &&
        find_attempt_before_resize(fixture, previous_attempt) &&
        attempt->start - previous_attempt->start < elastic_config->cooldown)
        return "a job scaled up within elastic.cooldown of its previous resize";
    /* A checkpoint restore that is in progress continues through a resize. */
    bool was_restoring = previous_attempt->work_start == previous_attempt->end;
    Millis min_work_start =
        MIN(attempt->start + elastic_config->resize_duration, attempt_get_work_end(attempt));
    return !was_restoring && attempt->work_start < min_work_start
               ? "a resize took less time than elastic.resize"
               : nullptr;
}

static const char *check_replica_work(const SimFixture *fixture, JobId id)
{
    const Job *job = get_job(fixture, id);
    Millis scale_down_time = job->submit_time + job->duration,
           startup = fixture->scenario.services.data[get_service_index(fixture, id)].startup;
    JobState expected_state = JOB_NEVER_STARTED;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (attempt->job != id)
            continue;
        expected_state = JOB_COMPLETED;
        if (attempt->end > scale_down_time ||
            (attempt->outcome == OUTCOME_COMPLETED && attempt->end < scale_down_time))
            return "a replica ran past its scale-down time, or completed before it";
        if (attempt->work_start != MIN(attempt->start + startup, attempt_get_work_end(attempt)) ||
            attempt->retained_work != attempt->work)
            return "a replica did not serve from the end of its start-up";
    }
    JobResult result = fixture->record.job_results[id];
    return scale_down_time <= fixture->record.end &&
                   (result.end != scale_down_time || result.state != expected_state)
               ? "a replica has an unexpected end time or final state"
               : nullptr;
}

static const char *check_job_work(const SimFixture *fixture, JobId job)
{
    Millis retained_work = 0, previous_end_time = 0;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (attempt->job != job)
            continue;
        if (attempt->start < previous_end_time)
            return "two attempts of a job overlap";
        previous_end_time = attempt->end;
        Millis working_time = attempt_get_work_end(attempt) - attempt->work_start -
                              attempt->checkpoint_stall_time - attempt->slowdown_time;
        double expected_work = (double)working_time * get_attempt_speed(fixture, attempt);
        if (working_time < 0 || fabs(expected_work - (double)attempt->work) > WORK_TOLERANCE)
            return "an attempt's work differs from its working time multiplied by its speed";
        const char *violation = check_attempt_size(fixture, attempt);
        if (violation)
            return violation;
        retained_work += attempt->retained_work;
    }
    if (!is_state_consistent_with_work(fixture, job, retained_work))
        return "a job's final state contradicts its recorded retained work";
    /* The generator sets storage rates whenever it uses any hardware effect on progress. */
    bool has_hardware_model = !isinf(fixture->scenario.cluster.storage.write_gb_s);
    bool is_elastic = get_min_gpus(fixture, job) < get_job(fixture, job)->gpus;
    if (!has_hardware_model && !is_elastic &&
        !is_state_consistent_with_work(fixture, job, recompute_retained_work(fixture, job)))
        return "a job's final state contradicts the work recomputed from its timestamps";
    return nullptr;
}

const char *check_work_invariants(const SimFixture *fixture)
{
    for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++) {
        const char *violation = get_service_index(fixture, job) != NONE
                                    ? check_replica_work(fixture, job)
                                    : check_job_work(fixture, job);
        if (violation)
            return violation;
    }
    return nullptr;
}
