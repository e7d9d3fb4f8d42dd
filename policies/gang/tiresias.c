/* Discretised least attained service, after Tiresias (NSDI 2019). A job starts on level 0, and is
 * demoted to the next level whenever its GPU time reaches a threshold. Jobs are ordered by level
 * and then by submit time, and a job preempts the jobs that are later in that order. Teams and
 * priorities are ignored. */
#include "policies/gang/gang_preset.h"

#include <math.h>

typedef struct {
    double first_threshold; /* GPU-hours */
    double threshold_growth;
    int32_t level_count;
    double promotion_ratio; /* of wait time to run time; 0: jobs are never promoted */
    Millis notice;
} TiresiasSettings;

static const Setting SETTINGS[] = {
    {.key = "threshold",
     .type = SETTING_NUMBER,
     .offset = offsetof(TiresiasSettings, first_threshold),
     .default_value = "1",
     .help = "GPU-hours after which a job drops to the second level",
     .min = 0.001,
     .max = 1e9},
    {.key = "levels",
     .type = SETTING_INTEGER,
     .offset = offsetof(TiresiasSettings, level_count),
     .default_value = "2",
     .help = "number of queue levels",
     .min = 2,
     .max = 64},
    {.key = "growth",
     .type = SETTING_NUMBER,
     .offset = offsetof(TiresiasSettings, threshold_growth),
     .default_value = "10",
     .help = "ratio between successive thresholds",
     .min = 1.01,
     .max = 1000},
    {.key = "promote",
     .type = SETTING_NUMBER,
     .offset = offsetof(TiresiasSettings, promotion_ratio),
     .help = "ratio of pending time to run time that resets attained service",
     .min = 0.01,
     .max = 1e6},
    NOTICE_SETTING(TiresiasSettings, "180s"),
    {},
};

/* A job's totals from its arrival or last promotion up to `update_time`. */
typedef struct {
    double gpu_time; /* GPU-milliseconds */
    Millis run_time;
    Millis wait_time; /* counted only once `run_time` is positive */
    Millis update_time;
    int32_t gpus; /* currently occupied */
} AttainedService;

typedef struct {
    const TiresiasSettings *settings;
    AttainedService *jobs;
} TiresiasPolicy;

static void *create_policy(const GangPolicyContext *context)
{
    TiresiasPolicy *policy = g_new(TiresiasPolicy, 1);
    *policy = (TiresiasPolicy){context->settings,
                               TRY_NEW(AttainedService, context->scenario->trace.jobs.count)};
    if (!policy->jobs)
        engine_fail_out_of_memory(context->engine);
    return policy;
}

static void destroy_policy(void *self)
{
    TiresiasPolicy *policy = self;
    g_free(policy->jobs);
    g_free(policy);
}

static AttainedService *update_service(TiresiasPolicy *policy, JobId job, Millis now)
{
    AttainedService *service = &policy->jobs[job];
    Millis elapsed_time = now - service->update_time;
    service->gpu_time += (double)service->gpus * (double)elapsed_time;
    if (service->gpus)
        service->run_time += elapsed_time;
    else if (service->run_time)
        service->wait_time += elapsed_time;
    service->update_time = now;
    return service;
}

static void charge_job(void *self, JobId job, int32_t gpus, Millis now)
{
    update_service(self, job, now)->gpus += gpus;
}

/* Returns the first timestamp that is after `now` by at least `delay` milliseconds, or NEVER. */
static Millis add_delay(Millis now, double delay)
{
    return delay < MAX_SIM_TIME ? now + (Millis)MAX(ceil(delay), 1) : NEVER;
}

/* Job ids are in submit order. A running job's key expires at its next demotion, and a pending
 * job's at its promotion. */
static int64_t get_sort_key(void *self, JobId job, Millis now, Millis *expiry_time)
{
    TiresiasPolicy *policy = self;
    const TiresiasSettings *settings = policy->settings;
    AttainedService *service = update_service(policy, job, now);
    double threshold = settings->first_threshold * HOUR;
    int32_t level = 0, last_level = settings->level_count - 1;
    for (; level < last_level && service->gpu_time >= threshold; level++)
        threshold *= settings->threshold_growth;

    if (service->gpus) {
        if (level < last_level)
            *expiry_time = add_delay(now, (threshold - service->gpu_time) / service->gpus);
    } else if (level > 0 && settings->promotion_ratio > 0) {
        double promotion_delay =
            settings->promotion_ratio * (double)service->run_time - (double)service->wait_time;
        if (promotion_delay <= 0) {
            *service = (AttainedService){.update_time = now};
            return job;
        }
        *expiry_time = add_delay(now, promotion_delay);
    }
    return (int64_t)level * MAX_JOBS + job;
}

static char *describe_job(const void *self, GangCandidate candidate)
{
    const TiresiasPolicy *policy = self;
    return g_strdup_printf("level %d, attained service %.3g GPU-hours",
                           (int)(candidate.pending.key / MAX_JOBS) + 1,
                           policy->jobs[candidate.pending.job].gpu_time / HOUR);
}

static const GangPolicyOps POLICY = {.create = create_policy,
                                     .destroy = destroy_policy,
                                     .charge_job = charge_job,
                                     .describe_job = describe_job,
                                     .get_sort_key = get_sort_key};

static GangConfig build_config(const void *settings)
{
    return (GangConfig){.preempt_scope = EVICT_GANGS,
                        .notice = ((const TiresiasSettings *)settings)->notice,
                        .min_non_preemptible_priority = INT64_MAX};
}

static void suggest_fixes(const FixContext *context)
{
    const TiresiasSettings *settings = context->policy;
    PromiseKind kind = context->promise->kind;
    if ((kind == PROMISE_OVERTAKEN || kind == PROMISE_WAIT) && settings->promotion_ratio == 0)
        preset_suggest_setting(context, "promote", "1", "a demoted job is never promoted");
}

const GangPreset TIRESIAS_PRESET = {
    .preset = {"tiresias", "levels by attained service, and submit order within a level", SETTINGS},
    .settings_size = sizeof(TiresiasSettings),
    .policy = &POLICY,
    .build_config = build_config,
    .suggest_fixes = suggest_fixes,
};
