/* Each team's jobs are split into streams by size and, with at least MIN_JOBS_TO_SPLIT jobs, by
 * duration. Each stream is fitted separately, because short jobs arrive in much larger bursts than
 * long jobs, and in different weeks. */
#include "sim/trace/synthetic/fitting.h"

#include "sim/config/tree/config_builder.h"
#include "sim/trace/synthetic/workload_spec.h"
#include "sim/trace/trace_column.h"
#include "sim/trace/transform/transform.h"
#include "sim/util/sorting.h"

constexpr int MIN_JOBS_TO_SPLIT = 30;
/* Consecutive jobs of a stream are in the same burst if they arrive within this interval. */
constexpr Millis MAX_BURST_GAP = 5 * MINUTE;
/* Percentiles are added until the interpolation error is below these fractions of the job count and
 * of the total duration. */
constexpr double RANK_TOLERANCE = 0.03;
constexpr double TIME_TOLERANCE = 0.01;
constexpr int MAX_FITTED_PERCENTILES = 150;
constexpr int MAX_ACTIVITY_INTERVALS = 52;

typedef struct {
    const Trace *trace;
    Millis start_time, span;
    KeyValue *begin, *end;   /* the current stream; each value is a job index */
    KeyValue *scratch_items; /* has one element for each job of the trace */
    bool is_out_of_memory;
} SpecFitter;

static G_GNUC_PRINTF(3, 4) void set_formatted_text(ConfigNode *map, const char *key,
                                                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    config_set_text(map, key, text);
}

static const Job *get_job(const SpecFitter *fitter, const KeyValue *item)
{
    return &fitter->trace->jobs.data[item->value];
}

static double get_gpu_hours(const Job *job)
{
    return (double)job->duration * job->gpus / HOUR;
}

static int64_t count_stream_jobs(const SpecFitter *fitter)
{
    return fitter->end - fitter->begin;
}

static void sort_items(SpecFitter *fitter, KeyValue *items, int64_t item_count)
{
    fitter->is_out_of_memory |= !sort_key_values(items, item_count);
}

/* Fills the keys of `fitter->scratch_items` with the sorted values of the int32_t field at `offset`
 * in the stream's jobs. */
static void sort_by_field(SpecFitter *fitter, size_t offset)
{
    for (int64_t i = 0; i < count_stream_jobs(fitter); i++)
        fitter->scratch_items[i].key =
            G_STRUCT_MEMBER(int32_t, get_job(fitter, fitter->begin + i), offset);
    sort_items(fitter, fitter->scratch_items, count_stream_jobs(fitter));
}

static int64_t count_distinct_values(SpecFitter *fitter, size_t offset)
{
    sort_by_field(fitter, offset);
    int64_t distinct_count = 1;
    for (int64_t i = 1; i < count_stream_jobs(fitter); i++)
        distinct_count += fitter->scratch_items[i].key != fitter->scratch_items[i - 1].key;
    return distinct_count;
}

/* If there are more than MAX_DISTRIBUTION_SIZE distinct values, adjacent values are merged into a
 * bin that their median represents. `name_table` is nullptr for a numeric field. */
static void fit_distribution(SpecFitter *fitter, ConfigNode *stream, const char *key, size_t offset,
                             const StringTable *name_table)
{
    int64_t job_count = count_stream_jobs(fitter),
            distinct_count = count_distinct_values(fitter, offset);
    int64_t min_bin_size =
        distinct_count > MAX_DISTRIBUTION_SIZE ? job_count / MAX_DISTRIBUTION_SIZE + 1 : 1;
    ConfigNode *distribution = distinct_count > 1 ? config_ensure_map(stream, key) : nullptr;
    for (int64_t first_index = 0, end_index; first_index < job_count; first_index = end_index) {
        for (end_index = MIN(first_index + min_bin_size, job_count);
             end_index < job_count &&
             fitter->scratch_items[end_index].key == fitter->scratch_items[end_index - 1].key;)
            end_index++;
        int value = (int)fitter->scratch_items[(first_index + end_index) / 2].key;
        g_autofree char *name =
            name_table ? g_strdup(name_table->strings.data[value]) : g_strdup_printf("%d", value);
        if (distribution)
            config_set_int(distribution, name, end_index - first_index);
        else
            config_set_text(stream, key, name);
    }
}

/* Whether geometric interpolation between `low_index` and `high_index` is within RANK_TOLERANCE and
 * TIME_TOLERANCE. */
static bool is_interpolation_accurate(const KeyValue *sorted_durations, int64_t low_index,
                                      int64_t high_index, int64_t job_count, double total_duration)
{
    double low_duration = (double)sorted_durations[low_index].key,
           log_ratio = log((double)sorted_durations[high_index].key / low_duration),
           duration_error = 0;
    for (int64_t i = low_index + 1; i < high_index && log_ratio > 0; i++) {
        double fraction = (double)(i - low_index) / (double)(high_index - low_index),
               duration = (double)sorted_durations[i].key;
        if (fabs(log(duration / low_duration) / log_ratio - fraction) *
                (double)(high_index - low_index) >
            RANK_TOLERANCE * (double)job_count)
            return false;
        duration_error += low_duration * exp(log_ratio * fraction) - duration;
    }
    return fabs(duration_error) <= TIME_TOLERANCE * total_duration;
}

static void add_percentile(const SpecFitter *fitter, ConfigNode *percentiles, int64_t index)
{
    /* Enough digits to distinguish the ranks of any two jobs. */
    int digit_count = 1 + (int)ceil(log10((double)count_stream_jobs(fitter) + 1));
    g_autofree char *rank =
        g_strdup_printf("%.*g", MAX(digit_count, 3),
                        100 * ((double)index + 0.5) / (double)count_stream_jobs(fitter));
    config_set_duration(percentiles, rank, fitter->scratch_items[index].key);
}

/* Adds percentiles for the indices in (low_index, high_index], bisecting until the interpolation is
 * accurate. */
static void add_percentiles(const SpecFitter *fitter, ConfigNode *percentiles, int64_t low_index,
                            int64_t high_index, double total_duration)
{
    if (percentiles->items.count >= MAX_FITTED_PERCENTILES ||
        is_interpolation_accurate(fitter->scratch_items, low_index, high_index,
                                  count_stream_jobs(fitter), total_duration)) {
        add_percentile(fitter, percentiles, high_index);
        return;
    }
    add_percentiles(fitter, percentiles, low_index, (low_index + high_index) / 2, total_duration);
    add_percentiles(fitter, percentiles, (low_index + high_index) / 2, high_index, total_duration);
}

static void fit_durations(SpecFitter *fitter, ConfigNode *stream)
{
    double total_duration = 0;
    for (int64_t i = 0; i < count_stream_jobs(fitter); i++) {
        fitter->scratch_items[i].key = get_job(fitter, fitter->begin + i)->duration;
        total_duration += (double)fitter->scratch_items[i].key;
    }
    sort_items(fitter, fitter->scratch_items, count_stream_jobs(fitter));
    ConfigNode *percentiles =
        config_ensure_map(config_ensure_map(stream, "duration"), "percentiles");
    add_percentile(fitter, percentiles, 0);
    add_percentiles(fitter, percentiles, 0, count_stream_jobs(fitter) - 1, total_duration);
}

/* Weighted by GPU time rather than by job count, so that the load varies as it does in the
 * trace. */
static void fit_activity(const SpecFitter *fitter, ConfigNode *stream)
{
    int interval_count =
        (int)CLAMP(llround((double)fitter->span / WEEK), 1, MAX_ACTIVITY_INTERVALS);
    double gpu_hours[MAX_ACTIVITY_INTERVALS] = {};
    if (interval_count == 1)
        return;
    for (const KeyValue *item = fitter->begin; item < fitter->end; item++) {
        const Job *job = get_job(fitter, item);
        gpu_hours[(job->submit_time - fitter->start_time) * interval_count / (fitter->span + 1)] +=
            get_gpu_hours(job);
    }
    ConfigNode *activity = config_ensure_list(stream, "activity");
    for (int i = 0; i < interval_count; i++) {
        g_autofree char *weight =
            g_strdup_printf(gpu_hours[i] < 100 ? "%.2g" : "%.0f", gpu_hours[i]);
        config_append(activity, config_new_scalar(weight, activity->location));
    }
}

/* Bursts are binned by the base-2 logarithm of their size, and each bin is represented by its mean
 * size. */
static void fit_bursts(const SpecFitter *fitter, ConfigNode *stream)
{
    int burst_counts[32] = {}, job_counts[32] = {}, burst_size = 0, gap_count = 0;
    Millis gap_sum = 0;
    for (const KeyValue *item = fitter->begin; item < fitter->end; item++) {
        Millis gap = item + 1 < fitter->end ? get_job(fitter, item + 1)->submit_time -
                                                  get_job(fitter, item)->submit_time
                                            : NEVER;
        burst_size++;
        if (gap <= MAX_BURST_GAP) {
            gap_count++;
            gap_sum += gap;
            continue;
        }
        burst_counts[g_bit_storage(burst_size)]++;
        job_counts[g_bit_storage(burst_size)] += burst_size;
        burst_size = 0;
    }
    if (gap_count == 0)
        return;
    ConfigNode *bursts = config_ensure_map(stream, "bursts"),
               *sizes = config_ensure_map(bursts, "jobs");
    for (size_t bin = 0; bin < G_N_ELEMENTS(burst_counts); bin++) {
        g_autofree char *mean_size =
            g_strdup_printf("%d", job_counts[bin] / MAX(burst_counts[bin], 1));
        if (burst_counts[bin] > 0)
            config_set_int(sizes, mean_size, burst_counts[bin]);
    }
    config_set_duration(bursts, "gap", round_to_second((double)gap_sum / gap_count));
}

/* The generator draws the ratio of limit to duration uniformly from 1 to `overestimate`, so
 * `overestimate` is twice the median ratio minus 1. */
static void fit_overestimate(SpecFitter *fitter, ConfigNode *stream)
{
    int64_t time_limit_count = 0;
    for (const KeyValue *item = fitter->begin; item < fitter->end; item++)
        if (get_job(fitter, item)->time_limit != NEVER)
            fitter->scratch_items[time_limit_count++].key =
                100 * get_job(fitter, item)->time_limit / get_job(fitter, item)->duration;
    sort_items(fitter, fitter->scratch_items, time_limit_count);
    if (2 * time_limit_count <= count_stream_jobs(fitter))
        return;
    int64_t median_percent = fitter->scratch_items[time_limit_count / 2].key;
    set_formatted_text(stream, "overestimate", "%.4g",
                       fmin(fmax((double)median_percent / 50 - 1, 1), MAX_OVERESTIMATE));
}

static void fit_stream(SpecFitter *fitter, ConfigNode *streams, int64_t user_count)
{
    const StringTable *classes = &fitter->trace->classes;
    ConfigNode *stream = config_append(streams, config_new(CONFIG_MAP, streams->location));
    double gpu_hours = 0;
    for (const KeyValue *item = fitter->begin; item < fitter->end; item++)
        gpu_hours += get_gpu_hours(get_job(fitter, item));
    set_formatted_text(stream, "weight", "%.8g", fmax(gpu_hours, 1e-6));
    fit_distribution(fitter, stream, "sizes", offsetof(Job, gpus), nullptr);
    if (classes->strings.count > 1 || !g_str_equal(classes->strings.data[0], DEFAULT_CLASS_NAME))
        fit_distribution(fitter, stream, "classes", offsetof(Job, job_class), classes);
    if (user_count > 0)
        config_set_int(stream, "users", MIN(user_count, MAX_USERS_PER_TEAM));
    fit_durations(fitter, stream);
    fit_overestimate(fitter, stream);
    fit_activity(fitter, stream);
    fit_bursts(fitter, stream);
}

/* Advances [*begin, *end) to the next run of equal keys. Returns false at `limit`. */
static bool find_next_run(KeyValue **begin, KeyValue **end, const KeyValue *limit)
{
    for (*begin = *end; *end < limit && (*end)->key == (*begin)->key;)
        ++*end;
    return *begin < limit;
}

static void fit_size_bin(SpecFitter *fitter, KeyValue *begin, KeyValue *end, ConfigNode *streams,
                         int64_t user_count)
{
    if (end - begin >= MIN_JOBS_TO_SPLIT) {
        for (KeyValue *item = begin; item < end; item++) {
            Millis duration = get_job(fitter, item)->duration;
            item->key = (duration > 10 * MINUTE) + (duration > 2 * HOUR) + (duration > 12 * HOUR) +
                        (duration > 2 * DAY) + (duration > WEEK);
        }
        sort_items(fitter, begin, end - begin);
    }
    for (fitter->end = begin; find_next_run(&fitter->begin, &fitter->end, end);)
        fit_stream(fitter, streams, user_count);
}

static void fit_team(SpecFitter *fitter, KeyValue *begin, KeyValue *end, ConfigNode *teams)
{
    const Trace *trace = fitter->trace;
    ConfigNode *streams = config_ensure_list(teams, trace->teams.strings.data[begin->key]);
    fitter->begin = begin;
    fitter->end = end;
    int64_t user_count =
        trace->users.strings.count > 1 ? count_distinct_values(fitter, offsetof(Job, user)) : 0;
    for (KeyValue *item = begin; item < end; item++)
        item->key = g_bit_storage(2 * get_job(fitter, item)->gpus - 1);
    sort_items(fitter, begin, end - begin);
    for (KeyValue *bin_begin, *bin_end = begin; find_next_run(&bin_begin, &bin_end, end);)
        fit_size_bin(fitter, bin_begin, bin_end, streams, user_count);
}

/* Fits the daily and weekly cycles. A burst counts as one arrival, so that a few large bursts do
 * not dominate. `burst_end_times` is zeroed storage with one element for each team. */
static void fit_arrival_cycles(const SpecFitter *fitter, const Scenario *scenario,
                               Millis *burst_end_times, ConfigNode *spec)
{
    double arrival_count = 0, weekend_arrival_count = 0, cosine_sum = 0, sine_sum = 0;
    FOR_EACH (job, fitter->trace->jobs) {
        bool is_in_burst = job->submit_time < burst_end_times[job->team];
        burst_end_times[job->team] = job->submit_time + MAX_BURST_GAP;
        if (is_in_burst)
            continue;
        Millis time_of_week =
            calendar_get_time_of_week(scenario_get_calendar(scenario), job->submit_time);
        arrival_count++;
        weekend_arrival_count += time_of_week >= 5 * DAY;
        cosine_sum += cos(2 * G_PI * (double)time_of_week / DAY);
        sine_sum += sin(2 * G_PI * (double)time_of_week / DAY);
    }
    double amplitude = fitter->span >= DAY ? 2 * hypot(cosine_sum, sine_sum) / arrival_count : 0;
    double weekend_rate =
        fitter->span >= WEEK
            ? weekend_arrival_count / 2 / (fmax(arrival_count - weekend_arrival_count, 1) / 5)
            : 1;
    set_formatted_text(spec, "night", "%.2f", fmax((1 - amplitude) / (1 + amplitude), 0.01));
    set_formatted_text(spec, "peak", "%.1fh",
                       fmod(24 + 12 * atan2(sine_sum, cosine_sum) / G_PI, 24));
    set_formatted_text(spec, "weekend", "%.2f", CLAMP(weekend_rate, 0.01, 1));
}

ConfigNode *workload_spec_fit(const Scenario *scenario, FileLocation location, Error *error)
{
    const Trace *trace = &scenario->trace;
    TraceExtent extent = jobs_get_extent(trace, 0);
    Millis span = extent.last_submit_time - extent.first_submit_time;
    if (span < SECOND) {
        set_input_error(error, location,
                        "cannot fit a workload specification: the submit times span less than 1 s");
        return nullptr;
    }
    g_autofree KeyValue *job_items = TRY_NEW(KeyValue, trace->jobs.count);
    g_autofree KeyValue *scratch_items = TRY_NEW(KeyValue, trace->jobs.count);
    g_autofree Millis *burst_end_times = TRY_NEW(Millis, trace->teams.strings.count);
    if (!job_items || !scratch_items || !burst_end_times) {
        set_out_of_memory_error(error);
        return nullptr;
    }
    SpecFitter fitter = {trace, extent.first_submit_time, span, .scratch_items = scratch_items};
    g_autoptr(ConfigNode) spec = config_new(CONFIG_MAP, location);
    double mean_gpu_demand = extent.gpu_millis / (double)span,
           gpus = fmin(ceil(mean_gpu_demand / 0.8), MAX_GPUS);
    config_set_duration(spec, "span", span);
    set_formatted_text(spec, "gpus", "%.0f", gpus);
    set_formatted_text(spec, "load", "%.10g", mean_gpu_demand / gpus);
    fit_arrival_cycles(&fitter, scenario, burst_end_times, spec);

    for (JobId i = 0; i < trace->jobs.count; i++)
        job_items[i] = (KeyValue){trace->jobs.data[i].team, i};
    sort_items(&fitter, job_items, trace->jobs.count);
    ConfigNode *teams = config_ensure_map(spec, "teams");
    for (KeyValue *begin, *end = job_items;
         find_next_run(&begin, &end, job_items + trace->jobs.count);)
        fit_team(&fitter, begin, end, teams);
    if (fitter.is_out_of_memory)
        set_out_of_memory_error(error);
    return fitter.is_out_of_memory ? nullptr : g_steal_pointer(&spec);
}
