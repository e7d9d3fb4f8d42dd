/* In real logs a few round values account for most time limits, and many jobs use a small fraction
 * of their limit. The model therefore divides each duration by a random fraction, and rounds the
 * result up to a common value. */
#include "sim/trace/transform/time_limits.h"

#include "sim/util/random.h"
#include "sim/util/units.h"

#include <math.h>

/* The skew is fitted on an evenly spaced sample of at most this many jobs. */
constexpr int MAX_SAMPLE_SIZE = 8192;
constexpr int MAX_SKEW = 64;

typedef struct {
    double accuracy; /* the target mean of duration / time limit */
    Millis max_limit;
    uint64_t seed;
    double skew; /* the used fraction is a uniform variate raised to this power */
} TimeLimitModel;

const Setting TIME_LIMIT_SETTINGS[] = {
    {"accuracy", SETTING_FRACTION, offsetof(TimeLimitModel, accuracy), "0.3",
     .help = "mean ratio of duration to time limit", .min = 0.01},
    {"max", SETTING_DURATION, offsetof(TimeLimitModel, max_limit), "7d",
     .help = "maximum time limit, except for jobs with a longer duration", .min = 1},
    {},
};

static Millis round_up_limit(double millis)
{
    static const int COMMON_LIMIT_MINUTES[] = {5,   10,  15,  20,   30,   60,   120,  180, 240,
                                               360, 480, 720, 1080, 1440, 2880, 4320, 7200};
    for (size_t i = 0; i < G_N_ELEMENTS(COMMON_LIMIT_MINUTES); i++)
        if (millis <= (double)(COMMON_LIMIT_MINUTES[i] * MINUTE))
            return COMMON_LIMIT_MINUTES[i] * MINUTE;
    return (Millis)fmin(ceil(millis / WEEK) * WEEK, MAX_SIM_TIME);
}

static Millis draw_limit(const TimeLimitModel *model, const Job *jobs, int32_t index)
{
    Millis duration = jobs[index].duration;
    double used_fraction =
        pow(1 - hash_to_fraction(model->seed, "time limits", index), model->skew);
    Millis upper_bound =
        duration > model->max_limit ? round_up_limit((double)duration) : model->max_limit;
    return MIN(round_up_limit((double)duration / used_fraction), upper_bound);
}

static double compute_mean_accuracy(const TimeLimitModel *model, const Job *jobs, int32_t job_count,
                                    int32_t stride)
{
    double accuracy_sum = 0, sample_count = 0;
    for (int32_t i = 0; i < job_count; i += stride, sample_count++)
        accuracy_sum += (double)jobs[i].duration / (double)draw_limit(model, jobs, i);
    return accuracy_sum / sample_count;
}

/* Bisects on the skew, because rounding lowers the accuracy by an amount that depends on the
 * durations. */
static void fit_skew(TimeLimitModel *model, const Job *jobs, int32_t job_count)
{
    double min_skew = 0, max_skew = MAX_SKEW;
    for (int iteration = 0; iteration < 16; iteration++) {
        model->skew = (min_skew + max_skew) / 2;
        if (compute_mean_accuracy(model, jobs, job_count, job_count / MAX_SAMPLE_SIZE + 1) >
            model->accuracy)
            min_skew = model->skew;
        else
            max_skew = model->skew;
    }
}

static bool draw_limits(Scenario *scenario, JobId first_job, ConfigNode *node, uint64_t seed,
                        Error *error)
{
    TimeLimitModel model = {.seed = seed};
    int32_t job_count = scenario->trace.jobs.count - first_job;
    if (!settings_bind(node, TIME_LIMIT_SETTINGS, &model, "time_limits", error))
        return false;
    if (job_count == 0)
        return true;
    Job *jobs = scenario->trace.jobs.data + first_job;
    fit_skew(&model, jobs, job_count);
    double accuracy_sum = 0;
    for (int32_t i = 0; i < job_count; i++) {
        jobs[i].time_limit = draw_limit(&model, jobs, i);
        accuracy_sum += (double)jobs[i].duration / (double)jobs[i].time_limit;
    }
    scenario_add_assumption(
        scenario, "drawn limits",
        "Time limits were generated at random; jobs use %.0f%% of their limit on average.",
        100 * accuracy_sum / job_count);
    return true;
}

bool jobs_set_time_limits(Scenario *scenario, JobId first_job, ConfigNode *node, uint64_t seed,
                          Error *error)
{
    enum { MODE_NONE, MODE_EXACT, MODE_REALISTIC };
    static const char *const MODE_NAMES[] = {"none", "exact", "realistic", nullptr};
    int mode = MODE_REALISTIC;
    if (node->kind == CONFIG_MAP)
        return draw_limits(scenario, first_job, node, seed, error);
    if (!setting_bind(node, &(Setting){"time_limits", SETTING_CHOICE, .choices = MODE_NAMES}, &mode,
                      error))
        return false;
    if (mode == MODE_REALISTIC) {
        g_autoptr(ConfigNode) defaults = config_new(CONFIG_MAP, node->location);
        return draw_limits(scenario, first_job, defaults, seed, error);
    }
    for (JobId i = first_job; i < scenario->trace.jobs.count; i++) {
        Job *job = &scenario->trace.jobs.data[i];
        job->time_limit = mode == MODE_EXACT ? job->duration : NEVER;
    }
    return true;
}
