/* Job sizes and durations are drawn first, and arrival times afterwards. Durations are
 * heavy-tailed, so only this order yields the requested load exactly rather than in expectation. */
#include "sim/trace/synthetic/generator.h"

#include "sim/trace/jobs.h"
#include "sim/trace/synthetic/arrivals.h"
#include "sim/trace/synthetic/presets.h"
#include "sim/trace/transform/transform.h"
#include "sim/util/random.h"

#include <math.h>

/* Time limits are rounded up to a multiple of this duration, as users' limits usually are. */
constexpr Millis TIME_LIMIT_STEP = 15 * MINUTE;

typedef struct {
    WorkloadSpec spec;
    FileLocation location;
    uint64_t seed;
    Trace *trace;
    double mean_gpu_demand; /* the mean number of GPUs in use if no job were ever pending */
    double gpu_millis;      /* the GPU time of the jobs drawn so far */
} WorkloadGenerator;

/* Returns the expected number of the stream's jobs per GPU-millisecond of the whole workload. */
static double get_job_rate(const JobStream *stream)
{
    double mean_gpu_millis = 0;
    FOR_EACH (size, stream->sizes)
        mean_gpu_millis += size->probability * size->value *
                           duration_model_get_mean(&stream->durations, size->value);
    return stream->weight / mean_gpu_millis;
}

static Millis draw_time_limit(const JobStream *stream, Millis duration, gsl_rng *rng)
{
    /* Drawn even if unused, so that adding `overestimate` to a spec does not change its jobs. */
    double overestimate_factor = 1 + gsl_rng_uniform(rng) * (stream->overestimate - 1);
    double step_count = ceil((double)duration * overestimate_factor / TIME_LIMIT_STEP);
    return stream->overestimate ? (Millis)fmin(step_count * TIME_LIMIT_STEP, MAX_SIM_TIME) : NEVER;
}

static int32_t draw_user(const WorkloadGenerator *generator, const JobStream *stream,
                         int64_t job_index)
{
    double fraction = hash_to_fraction(generator->seed, stream->team, UINT64_MAX - job_index);
    g_autofree char *name =
        g_strdup_printf("%s-user%d", stream->team, 1 + (int)(fraction * stream->user_count));
    return string_table_intern(&generator->trace->users, name);
}

/* Stops after `max_job_count` jobs or at `max_gpu_millis`; the last duration is truncated at that
 * limit. */
static bool draw_jobs(WorkloadGenerator *generator, const JobStream *stream, int64_t max_job_count,
                      double max_gpu_millis, Error *error)
{
    Trace *trace = generator->trace;
    g_autoptr(gsl_rng) rng =
        random_stream_new(generator->seed, stream->team, 2 * stream->index_in_team);
    double remaining_gpu_millis = max_gpu_millis;
    Job job = DEFAULT_JOB;
    double rank = hash_to_fraction(generator->seed, stream->team, stream->index_in_team);
    for (int64_t job_count = 0; job_count < max_job_count && remaining_gpu_millis > 0;
         job_count++) {
        job.gpus = distribution_draw(&stream->sizes, rng)->value;
        Millis drawn_duration = duration_model_draw(&stream->durations, job.gpus, rng, &rank);
        job.duration =
            round_to_second(fmin((double)drawn_duration, remaining_gpu_millis / job.gpus));
        if (job.duration == 0)
            break;
        remaining_gpu_millis -= (double)drawn_duration * job.gpus;
        job.time_limit = draw_time_limit(stream, job.duration, rng);
        if (job_count == 0)
            job.team = string_table_intern(&trace->teams, stream->team);
        if (stream->user_count > 0)
            job.user = draw_user(generator, stream, job_count);
        if (stream->classes.count > 0)
            job.job_class = string_table_intern(&trace->classes,
                                                distribution_draw(&stream->classes, rng)->name);
        if (!jobs_reserve(trace, 1, generator->location, error))
            return false;
        trace->jobs.data[trace->jobs.count++] = job;
        generator->gpu_millis += (double)job.duration * job.gpus;
    }
    return true;
}

/* Stores in `stream_end_indices` the index after each stream's last job. */
static bool draw_all_jobs(WorkloadGenerator *generator, JobId *stream_end_indices, Error *error)
{
    const WorkloadSpec *spec = &generator->spec;
    double total_rate = 0, cumulative_rate = 0,
           total_gpu_millis = generator->mean_gpu_demand * (double)spec->span;
    FOR_EACH (stream, spec->streams)
        total_rate += get_job_rate(stream);
    if (!jobs_reserve(generator->trace, spec->job_count + total_rate * total_gpu_millis,
                      generator->location, error))
        return false;

    JobId first_job = generator->trace->jobs.count;
    FOR_EACH (stream, spec->streams) {
        cumulative_rate += get_job_rate(stream);
        int64_t job_count = first_job + llround(spec->job_count * (cumulative_rate / total_rate)) -
                            generator->trace->jobs.count;
        if (!draw_jobs(generator, stream, spec->job_count ? job_count : INT64_MAX,
                       spec->job_count ? INFINITY : stream->weight * total_gpu_millis, error))
            return false;
        *stream_end_indices++ = generator->trace->jobs.count;
    }
    return true;
}

static bool draw_all_arrivals(WorkloadGenerator *generator, JobId first_job,
                              const JobId *stream_end_indices, Error *error)
{
    WorkloadSpec *spec = &generator->spec;
    if (spec->job_count) {
        double span = generator->gpu_millis / generator->mean_gpu_demand;
        if (span > MAX_SIM_TIME)
            return set_input_error(error, generator->location,
                                   "at this load, the submit times would span more than 100 years");
        spec->span = (Millis)ceil(span);
    }
    FOR_EACH (stream, spec->streams) {
        if (!arrivals_draw(stream, spec->span, generator->seed,
                           generator->trace->jobs.data + first_job, *stream_end_indices - first_job,
                           error))
            return false;
        first_job = *stream_end_indices++;
    }
    return true;
}

static bool generate_workload(WorkloadGenerator *generator, int64_t cluster_gpus, Error *error)
{
    const WorkloadSpec *spec = &generator->spec;
    generator->mean_gpu_demand = spec->load * (double)(spec->gpus ? spec->gpus : cluster_gpus);
    if (generator->mean_gpu_demand == 0)
        return set_input_error(
            error, generator->location,
            "the workload specification requires 'gpus', the capacity that load is relative to");
    JobId first_job = generator->trace->jobs.count;
    g_autofree JobId *stream_end_indices = NEW(JobId, spec->streams.count);
    return draw_all_jobs(generator, stream_end_indices, error) &&
           draw_all_arrivals(generator, first_job, stream_end_indices, error) &&
           jobs_sort(generator->trace, first_job, error);
}

bool generate_jobs(ConfigNode *node, int64_t cluster_gpus, uint64_t seed, Trace *trace,
                   int64_t *last_id, Error *error)
{
    WorkloadGenerator generator = {.location = node->location, .seed = seed, .trace = trace};
    JobId first_job = trace->jobs.count;
    bool ok = workload_spec_apply_preset(node, cluster_gpus > 0, error) &&
              workload_spec_read(node, &generator.spec, error) &&
              generate_workload(&generator, cluster_gpus, error);
    workload_spec_clear(&generator.spec);
    for (JobId i = first_job; i < trace->jobs.count; i++)
        trace->jobs.data[i].id = ++*last_id;
    return ok;
}
