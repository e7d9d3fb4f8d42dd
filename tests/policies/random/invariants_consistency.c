#include "tests/policies/random/invariants_consistency.h"
#include "tests/policies/random/record_queries.h"

#include <math.h>

const char *run_invariant_checks(const SimFixture *fixture, InvariantCheck *const checks[],
                                 size_t check_count)
{
    const char *violation = nullptr;
    for (size_t i = 0; !violation && i < check_count; i++)
        violation = checks[i](fixture);
    return violation;
}

const char *check_bin_invariants(const SimFixture *fixture)
{
    const Cluster *cluster = &fixture->scenario.cluster;
    const double *bins = fixture->results.summary.bin_gpu_seconds;
    double capacity_gpu_seconds = 0, allocated_gpu_seconds = 0; /* GPU-seconds */
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        capacity_gpu_seconds +=
            cluster_get_node_size(cluster, node).gpus *
            to_seconds(MAX(0, fixture->record.end - cluster->nodes.data[node].join_time));
    FOR_EACH (attempt, fixture->record.attempts)
        allocated_gpu_seconds += attempt->gpus * to_seconds(attempt->end - attempt->start);
    for (Bin bin = 0; bin < BIN_COUNT; bin++)
        if (!(bins[bin] > -1e-6))
            return "a bin is negative or NaN";
    double busy_gpu_seconds =
        bins[BIN_KEPT] + bins[BIN_LOST] + bins[BIN_CHECKPOINT] + bins[BIN_SLOWDOWN];
    if (fabs(busy_gpu_seconds - allocated_gpu_seconds) > 1e-3)
        return "the busy bins do not sum to the GPU time of the attempts";
    return fabs(summary_get_capacity(&fixture->results.summary) - capacity_gpu_seconds) > 1e-3
               ? "the bins do not sum to the cluster's capacity"
               : nullptr;
}

/* The interval in which a job is either pending or running. */
typedef struct {
    Millis start_time, end_time;
} ActiveInterval;

/* The interval is empty for a job that was rejected on arrival. */
static ActiveInterval get_active_interval(const SimFixture *fixture, JobId job)
{
    JobResult result = fixture->record.job_results[job];
    Millis end_time = result.end != UNSET ? result.end : fixture->record.end;
    bool is_rejected = result.obstacle == OBSTACLE_NODES || result.obstacle == OBSTACLE_CEILING;
    return (ActiveInterval){
        is_rejected ? end_time : MIN(end_time, get_job(fixture, job)->eligible_time), end_time};
}

const char *check_team_wait_invariants(const SimFixture *fixture)
{
    for (int32_t team = 0; team < fixture->scenario.teams.count; team++) {
        Millis expected_wait_time = 0;
        for (JobId job = 0; job < fixture->scenario.trace.jobs.count; job++) {
            ActiveInterval active_interval = get_active_interval(fixture, job);
            if (get_job(fixture, job)->team == team)
                expected_wait_time += active_interval.end_time - active_interval.start_time;
        }
        FOR_EACH (attempt, fixture->record.attempts)
            if (get_job(fixture, attempt->job)->team == team)
                expected_wait_time -= attempt->end - attempt->start;
        double recorded_seconds = 0;
        for (WaitReason reason = 0; reason < REASON_COUNT; reason++) {
            if (fixture->record.team_waits[team][reason] < 0)
                return "a team's wait time is negative";
            recorded_seconds += fixture->record.team_waits[team][reason];
        }
        if (fabs(recorded_seconds - to_seconds(expected_wait_time)) > 1e-4)
            return "a team's wait times by reason do not sum to its jobs' pending time";
    }
    return nullptr;
}

/* Returns the number of wait events in [start_time, end_time). Clears `*is_covered` unless that
 * interval is empty or its first event is at `start_time`. */
static int32_t count_wait_events(const Record *traced_record, Millis start_time, Millis end_time,
                                 bool *is_covered)
{
    int32_t event_count = 0;
    FOR_EACH (event, traced_record->traced_waits)
        if (start_time <= event->start && event->start < end_time)
            *is_covered &= event_count++ > 0 || event->start == start_time;
    *is_covered &= event_count > 0 || start_time == end_time;
    return event_count;
}

/* A policy that rejects a pending job records the cause as a last wait event at the job's end time.
 * `explain` reports that event as JobHistory.rejection, and not as a wait. */
static bool has_rejection_event(const Record *traced_record, JobId job)
{
    JobResult result = traced_record->job_results[job];
    if (!traced_record->traced_waits.count ||
        (result.state != JOB_NEVER_STARTED && result.state != JOB_CANCELLED))
        return false;
    const WaitEvent *last_event =
        &traced_record->traced_waits.data[traced_record->traced_waits.count - 1];
    return last_event->start == result.end && last_event->reason == REASON_HELD &&
           last_event->detail;
}

const char *check_traced_wait_invariants(const SimFixture *fixture, JobId job,
                                         const Record *traced_record)
{
    ActiveInterval active_interval = get_active_interval(fixture, job);
    Millis pending_since = active_interval.start_time;
    int32_t event_count = 0;
    bool is_covered = true;
    FOR_EACH (attempt, fixture->record.attempts) {
        if (attempt->job == job && attempt->end > attempt->start) {
            event_count +=
                count_wait_events(traced_record, pending_since, attempt->start, &is_covered);
            pending_since = attempt->end;
        }
    }
    event_count +=
        count_wait_events(traced_record, pending_since, active_interval.end_time, &is_covered);
    /* A job that is still pending may have an event at the run's last timestamp. */
    FOR_EACH (event, traced_record->traced_waits)
        event_count += event->start == active_interval.end_time &&
                       fixture->record.job_results[job].end == UNSET;
    event_count += has_rejection_event(traced_record, job);
    if (!is_covered)
        return "the traced job has a pending interval that does not begin with a wait event";
    return event_count != traced_record->traced_waits.count
               ? "the traced job has a wait event outside its pending intervals"
               : nullptr;
}

const char *check_conflict_invariants(const SimFixture *fixture)
{
    Millis previous_time = 0;
    FOR_EACH (conflict, fixture->record.conflicts) {
        ActiveInterval active_interval = get_active_interval(fixture, conflict->job);
        if (conflict->time < MAX(previous_time, active_interval.start_time) ||
            conflict->time > active_interval.end_time)
            return "a conflict is out of order, or outside its job's active interval";
        previous_time = conflict->time;
        if (conflict->kind == CONFLICT_PROTECTED &&
            job_get_protected_runtime(&fixture->scenario,
                                      get_job(fixture, conflict->blocking_job)) <= 0)
            return "the blocking job of a CONFLICT_PROTECTED has no protected run time";
    }
    return nullptr;
}

const char *check_same_schedule(const Record *record, const Record *other_record)
{
    for (int32_t i = 0; i < MIN(record->attempts.count, other_record->attempts.count); i++) {
        const Attempt *attempt = &record->attempts.data[i],
                      *other_attempt = &other_record->attempts.data[i];
        if (attempt->job != other_attempt->job || attempt->start != other_attempt->start) {
            g_printerr("attempt %d is job %d at %g s, but job %d at %g s in the second run\n", i,
                       attempt->job, to_seconds(attempt->start), other_attempt->job,
                       to_seconds(other_attempt->start));
            return "the runs differ in an attempt's job or start time";
        }
    }
    if (record->attempts.count != other_record->attempts.count ||
        record->placements.count != other_record->placements.count ||
        (record->placements.count && memcmp(record->placements.data, other_record->placements.data,
                                            record->placements.count * sizeof(Placement)) != 0))
        return "the runs differ in their attempt count or placements";
    for (int32_t i = 0; i < record->attempts.count; i++)
        if (record->attempts.data[i].end != other_record->attempts.data[i].end ||
            record->attempts.data[i].preemptor != other_record->attempts.data[i].preemptor)
            return "the runs differ in an attempt's end time or preemptor";
    return nullptr;
}

const char *check_traced_rerun(const SimFixture *fixture)
{
    const PolicyInstance *policy = &fixture->policy.active;
    JobId traced_job = fixture->scenario.trace.jobs.count * 2 / 3;
    g_auto(Record) traced_record = {};
    Error error;
    if (!policy->family->run(policy->self, &fixture->scenario, traced_job, &traced_record, &error))
        fail_msg("%s", error.message);
    const char *violation = check_same_schedule(&fixture->record, &traced_record);
    return violation ? violation
                     : check_traced_wait_invariants(fixture, traced_job, &traced_record);
}
