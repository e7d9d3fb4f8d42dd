#include "sim/analysis/workload/offered_load.h"

#include "sim/util/sorting.h"

/* Returns the smallest round duration that divides `total_duration` into at most
 * MAX_OFFERED_PERIODS periods. */
static Millis choose_period_duration(Millis total_duration)
{
    static constexpr Millis ROUND_DURATIONS[] = {MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 2 * DAY};
    for (size_t i = 0; i < G_N_ELEMENTS(ROUND_DURATIONS); i++)
        if (total_duration <= MAX_OFFERED_PERIODS * ROUND_DURATIONS[i])
            return ROUND_DURATIONS[i];
    return ((total_duration - 1) / (MAX_OFFERED_PERIODS * WEEK) + 1) * WEEK;
}

/* Sets all fields of the periods except `peak_gpus`. */
static void create_periods(const Trace *trace, OfferedLoad *load)
{
    const Job *job = trace->jobs.data, *jobs_end = job + trace->jobs.count;
    Millis first_submit_time = job->submit_time, last_submit_time = jobs_end[-1].submit_time;
    Millis duration = choose_period_duration(last_submit_time - first_submit_time);
    for (Millis start_time = first_submit_time, end_time; start_time < last_submit_time;
         start_time = end_time) {
        /* A final period under half of `duration` is merged with the previous period. */
        end_time = last_submit_time - start_time < duration + duration / 2 ? last_submit_time
                                                                           : start_time + duration;
        OfferedPeriod *period = &load->periods[load->period_count++];
        *period = (OfferedPeriod){.start = start_time, .end = end_time};
        for (; job < jobs_end && (job->submit_time < end_time || end_time == last_submit_time);
             job++) {
            period->job_count++;
            period->offered_gpus += (double)get_total_run_time(trace, job) * job->gpus /
                                    (double)(end_time - start_time);
        }
    }
}

/* Records a demand of `gpus` in [start_time, end_time). `*period_index` is a cursor that only
 * advances, so `start_time` must not decrease between calls. */
static void update_peaks(OfferedLoad *load, int *period_index, Millis start_time, Millis end_time,
                         int64_t gpus)
{
    load->peak_gpus = MAX(load->peak_gpus, gpus);
    while (*period_index + 1 < load->period_count && load->periods[*period_index].end <= start_time)
        ++*period_index;
    for (int i = *period_index; i < load->period_count && load->periods[i].start < end_time; i++)
        load->periods[i].peak_gpus = MAX(load->periods[i].peak_gpus, gpus);
}

/* Sweeps over submits and job ends. `job_ends` has one (end time, GPUs) pair per job, sorted by
 * time. Writes a (GPUs, duration) pair to `segments` for each interval of constant demand, updates
 * the peaks in `load`, and returns the segment count. */
static int64_t compute_demand_segments(const Trace *trace, const KeyValue *job_ends,
                                       KeyValue *segments, OfferedLoad *load)
{
    const Job *job = trace->jobs.data, *jobs_end = job + trace->jobs.count;
    const KeyValue *next_end = job_ends, *last_end = job_ends + trace->jobs.count - 1;
    int64_t gpus = 0, segment_count = 0;
    int period_index = 0;
    for (Millis now = job->submit_time, next_change; job < jobs_end; now = next_change) {
        for (; next_end < last_end && next_end->key == now; next_end++)
            gpus -= next_end->value;
        for (; job < jobs_end && job->submit_time == now; job++)
            gpus += job->gpus;
        next_change = job < jobs_end ? MIN(job->submit_time, next_end->key) : now;
        update_peaks(load, &period_index, now, MAX(next_change, now + 1), gpus);
        segments[segment_count++] = (KeyValue){gpus, next_change - now};
    }
    return segment_count;
}

/* Returns the smallest GPU count that demand does not exceed for a total of `duration`. `segments`
 * has (GPUs, duration) pairs, sorted by GPUs. */
static int64_t find_demand_percentile(const KeyValue *segments, double duration)
{
    for (; duration > (double)segments->value; segments++)
        duration -= (double)segments->value;
    return segments->key;
}

bool offered_load_compute(const Trace *trace, OfferedLoad *load)
{
    int64_t job_count = trace->jobs.count;
    *load = (OfferedLoad){};
    create_periods(trace, load);
    g_autofree KeyValue *job_ends = TRY_NEW(KeyValue, job_count);
    g_autofree KeyValue *segments = TRY_NEW(KeyValue, 2 * job_count);
    if (!job_ends || !segments)
        return false;
    for (JobId id = 0; id < job_count; id++) {
        const Job *job = &trace->jobs.data[id];
        job_ends[id] = (KeyValue){job->submit_time + get_total_run_time(trace, job), job->gpus};
    }
    if (!sort_key_values(job_ends, job_count) ||
        !sort_key_values(segments, compute_demand_segments(trace, job_ends, segments, load)))
        return false;
    double duration =
        (double)(trace->jobs.data[job_count - 1].submit_time - trace->jobs.data[0].submit_time);
    load->gpus_p50 = find_demand_percentile(segments, 0.5 * duration);
    load->gpus_p95 = find_demand_percentile(segments, 0.95 * duration);
    return true;
}
