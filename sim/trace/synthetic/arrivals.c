#include "sim/trace/synthetic/arrivals.h"

#include "sim/util/sorting.h"

#include <gsl/gsl_randist.h>
#include <math.h>

typedef struct {
    const JobStream *stream;
    Millis span;
    gsl_rng *rng;
    Millis phase;                            /* from the start of a busy period to time 0 */
    double min_warped_time, max_warped_time; /* the warped times at the two ends of the span */
} ArrivalSampler;

/* Warped time advances at the arrival rate: 1 in a busy period, and `quiet_rate` outside. Arrivals
 * are therefore uniform in warped time. Both time scales count from the start of a busy period. */
static double to_warped_time(const BusyPeriods *busy_periods, Millis time)
{
    Millis period_count = time / busy_periods->period;
    Millis busy_time = period_count * busy_periods->duration +
                       MIN(time % busy_periods->period, busy_periods->duration);
    return (double)busy_time + busy_periods->quiet_rate * (double)(time - busy_time);
}

static double from_warped_time(const BusyPeriods *busy_periods, double warped_time)
{
    double warped_period = to_warped_time(busy_periods, busy_periods->period),
           busy_duration = (double)busy_periods->duration;
    double period_count = floor(warped_time / warped_period),
           remainder = warped_time - period_count * warped_period;
    if (remainder > busy_duration && busy_periods->quiet_rate > 0)
        remainder = busy_duration + (remainder - busy_duration) / busy_periods->quiet_rate;
    return period_count * (double)busy_periods->period + remainder;
}

/* Returns the arrival rate relative to a weekday's peak. Time 0 is 00:00 on a Monday. */
static double get_relative_rate(const JobStream *stream, Millis time)
{
    double daily_cycle = (1 + cos(2 * G_PI * (double)(time % DAY - stream->peak_time) / DAY)) / 2;
    return (stream->night_rate + (1 - stream->night_rate) * daily_cycle) *
           (time % WEEK >= 5 * DAY ? stream->weekend_rate : 1);
}

static Millis draw_arrival_time(const ArrivalSampler *sampler)
{
    const JobStream *stream = sampler->stream;
    double min_warped_time = sampler->min_warped_time, max_warped_time = sampler->max_warped_time;
    if (stream->activity.count > 0) {
        double interval_width = (max_warped_time - min_warped_time) / stream->activity.count;
        ptrdiff_t interval_index =
            distribution_draw(&stream->activity, sampler->rng) - stream->activity.data;
        min_warped_time += interval_width * (double)interval_index;
        max_warped_time = min_warped_time + interval_width;
    }
    /* Rejection sampling applies the daily and weekly cycles. */
    Millis time;
    do {
        double warped_time = gsl_ran_flat(sampler->rng, min_warped_time, max_warped_time);
        time = (Millis)from_warped_time(&stream->busy_periods, warped_time) - sampler->phase;
        time = CLAMP(time, 0, sampler->span) / SECOND * SECOND;
    } while (gsl_rng_uniform(sampler->rng) >= get_relative_rate(stream, time));
    return time;
}

/* The difference in similarity key that corresponds to a factor of two in duration. Jobs whose keys
 * differ by less can share a burst. */
constexpr int KEY_OCTAVE = 256;

/* The key orders jobs by size, then by class, then by duration with random jitter. */
static int64_t draw_similarity_key(const Job *job, gsl_rng *rng)
{
    double octaves = log2((double)job->duration) + gsl_rng_uniform(rng);
    return (int64_t)job->gpus << 36 | (int64_t)(job->job_class + 1) << 14 |
           (int64_t)(octaves * KEY_OCTAVE);
}

/* Groups jobs that are already drawn into bursts, so no size or duration changes. Returns false if
 * out of memory. */
static bool draw_burst_arrivals(const ArrivalSampler *sampler, Job *jobs, int32_t job_count)
{
    const BurstModel *bursts = &sampler->stream->bursts;
    g_autofree KeyValue *sorted_jobs = TRY_NEW(KeyValue, job_count);
    for (int32_t i = 0; sorted_jobs && i < job_count; i++)
        sorted_jobs[i] = (KeyValue){draw_similarity_key(&jobs[i], sampler->rng), i};
    if (!sorted_jobs || !sort_key_values(sorted_jobs, job_count))
        return false;
    for (const KeyValue *burst_start = sorted_jobs, *next_item = sorted_jobs;
         burst_start < sorted_jobs + job_count; burst_start = next_item) {
        int32_t burst_size = distribution_draw(&bursts->sizes, sampler->rng)->value;
        double time = (double)draw_arrival_time(sampler);
        for (; next_item < sorted_jobs + job_count && next_item - burst_start < burst_size &&
               next_item->key - burst_start->key < KEY_OCTAVE;
             next_item++) {
            Job *job = &jobs[next_item->value];
            job->submit_time = job->eligible_time =
                (Millis)fmod(time, (double)sampler->span + 1) / SECOND * SECOND;
            job->user = jobs[burst_start->value].user;
            time += gsl_ran_exponential(sampler->rng, (double)bursts->mean_gap);
        }
    }
    return true;
}

bool arrivals_draw(const JobStream *stream, Millis span, uint64_t seed, Job *jobs,
                   int32_t job_count, Error *error)
{
    const BusyPeriods *busy_periods = &stream->busy_periods;
    Millis busy_start = busy_periods->start_time;
    if (busy_start == UNSET)
        busy_start = round_to_second(hash_to_fraction(seed, stream->team, UINT64_MAX) *
                                     (double)busy_periods->period);
    Millis phase = busy_periods->period - busy_start % busy_periods->period;
    g_autoptr(gsl_rng) rng = random_stream_new(seed, stream->team, 2 * stream->index_in_team + 1);
    ArrivalSampler sampler = {stream,
                              span,
                              rng,
                              phase,
                              to_warped_time(busy_periods, phase),
                              to_warped_time(busy_periods, phase + span)};
    if (sampler.min_warped_time == sampler.max_warped_time)
        return set_input_error(error, stream->location,
                               "team '%s' has no busy period within the span", stream->team);
    if (stream->bursts.sizes.count > 0)
        return draw_burst_arrivals(&sampler, jobs, job_count) || set_out_of_memory_error(error);
    for (Job *job = jobs; job < jobs + job_count; job++)
        job->submit_time = job->eligible_time = draw_arrival_time(&sampler);
    return true;
}
