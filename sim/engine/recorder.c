#include "sim/engine/recorder.h"

bool recorder_add_attempt(RunState *run, JobId job, const Allocation *allocation)
{
    Record *record = run->record;
    if (!ARRAY_TRY_RESERVE(record->placements, record->placements.count + allocation->count) ||
        !ARRAY_TRY_RESERVE(record->attempts, record->attempts.count + 1)) {
        run_state_fail_out_of_memory(run);
        return false;
    }
    FOR_EACH (entry, *allocation)
        record->placements.data[record->placements.count++] =
            (Placement){record->attempts.count, entry->node, entry->resources.gpus};
    record->attempts.data[record->attempts.count++] =
        (Attempt){.start = run->now,
                  .work_start = NEVER,
                  .notice_time = UNSET,
                  .job = job,
                  .preemptor = NONE,
                  .gpus = allocation_count_gpus(allocation)};
    return true;
}

AttemptLabels *recorder_get_attempt_labels(RunState *run, int32_t attempt_index)
{
    Record *record = run->record;
    if (!ARRAY_TRY_RESERVE(record->attempt_labels, record->attempts.count)) {
        run_state_fail_out_of_memory(run);
        return nullptr;
    }
    while (record->attempt_labels.count < record->attempts.count)
        record->attempt_labels.data[record->attempt_labels.count++] = NO_ATTEMPT_LABELS;
    return &record->attempt_labels.data[attempt_index];
}

void recorder_add_stuck_job(RunState *run, JobId job)
{
    IndexArray *jobs = &run->record->stuck_jobs;
    int32_t index = LOWER_BOUND(i, 0, jobs->count, jobs->data[i] < job);
    if (index < jobs->count && jobs->data[index] == job)
        return;
    if (ARRAY_TRY_RESERVE(*jobs, jobs->count + 1))
        ARRAY_INSERT(*jobs, index, job);
    else
        run_state_fail_out_of_memory(run);
}

void recorder_add_standby(RunState *run, JobId job, Millis start_time, int32_t gpus)
{
    Standby standby = {start_time, run->now, job, gpus};
    if (start_time < run->now && !ARRAY_TRY_PUSH(run->record->standbys, standby))
        run_state_fail_out_of_memory(run);
}

void recorder_add_conflict(RunState *run, Conflict conflict)
{
    if (!ARRAY_TRY_PUSH(run->record->conflicts, conflict))
        run_state_fail_out_of_memory(run);
}

static bool have_same_cause(const WaitEvent *left_event, const WaitEvent *right_event)
{
    return left_event->reason == right_event->reason &&
           left_event->blocking_job == right_event->blocking_job &&
           left_event->cause == right_event->cause;
}

void recorder_add_wait_event(RunState *run, WaitEvent event, bool is_same_wait)
{
    Record *record = run->record;
    int32_t event_count = record->traced_waits.count;
    bool is_repeated = is_same_wait && event_count &&
                       have_same_cause(&record->traced_waits.data[event_count - 1], &event);
    if (!is_repeated && ARRAY_TRY_PUSH(record->traced_waits, event))
        return;
    g_free(event.detail);
    if (!is_repeated)
        run_state_fail_out_of_memory(run);
}

void recorder_add_idle_step(RunState *run, int64_t idle_gpus, int64_t down_gpus,
                            const PendingGpuDemand *demand)
{
    IdleStep step = {.time = run->now, .down_gpus = (int32_t)down_gpus};
    int64_t remaining_gpus = MAX(idle_gpus, 0);
    step.held_gpus = (int32_t)MIN(remaining_gpus, demand->held_gpus);
    remaining_gpus -= step.held_gpus;
    step.fragmented_gpus = (int32_t)MIN(remaining_gpus, demand->fragmented_gpus);
    remaining_gpus -= step.fragmented_gpus;
    step.quota_gpus = (int32_t)MIN(remaining_gpus, demand->quota_gpus);

    static const IdleStep INITIAL_STEP;
    Record *record = run->record;
    const IdleStep *last_step = record->idle_steps.count
                                    ? &record->idle_steps.data[record->idle_steps.count - 1]
                                    : &INITIAL_STEP;
    bool has_changed = last_step->down_gpus != step.down_gpus ||
                       last_step->held_gpus != step.held_gpus ||
                       last_step->fragmented_gpus != step.fragmented_gpus ||
                       last_step->quota_gpus != step.quota_gpus;
    if (has_changed && !ARRAY_TRY_PUSH(record->idle_steps, step))
        run_state_fail_out_of_memory(run);
}

void recorder_remove_zero_length_attempts(Record *record)
{
    int32_t attempt_count = 0, placement_count = 0, next_placement_index = 0;
    for (int32_t i = 0; i < record->attempts.count; i++) {
        Attempt attempt = record->attempts.data[i];
        bool is_retained = attempt.outcome != OUTCOME_RESIZED || attempt.end > attempt.start;
        for (; next_placement_index < record->placements.count &&
               record->placements.data[next_placement_index].attempt == i;
             next_placement_index++) {
            record->placements.data[placement_count] =
                record->placements.data[next_placement_index];
            record->placements.data[placement_count].attempt = attempt_count;
            placement_count += is_retained;
        }
        record->attempts.data[attempt_count] = attempt;
        if (attempt_count < record->attempt_labels.count)
            record->attempt_labels.data[attempt_count] = record_get_attempt_labels(record, i);
        attempt_count += is_retained;
    }
    record->attempts.count = attempt_count;
    record->placements.count = placement_count;
}

void recorder_truncate_to_end(Record *record)
{
    while (record->conflicts.count &&
           record->conflicts.data[record->conflicts.count - 1].time > record->end)
        record->conflicts.count--;
    while (record->traced_waits.count &&
           record->traced_waits.data[record->traced_waits.count - 1].start > record->end)
        g_free(record->traced_waits.data[--record->traced_waits.count].detail);
}
