/* Shortest remaining time first, a baseline from the literature. The job with the least remaining
 * work is first, and preempts jobs with more remaining work. Teams and priorities are ignored. */
#include "policies/gang/gang_preset.h"

typedef struct {
    Millis notice;
} SrtfSettings;

static const Setting SETTINGS[] = {NOTICE_SETTING(SrtfSettings, "180s"), {}};

/* The policy has no state other than the engine. */
static void *create_policy(const GangPolicyContext *context)
{
    return context->engine;
}

static int64_t get_remaining_work(void *engine, JobId job, Millis, Millis *)
{
    return engine_get_remaining_work(engine, job);
}

static char *describe_job(const void *, GangCandidate candidate)
{
    return g_strdup_printf("%s of work remaining",
                           format_duration(to_seconds(candidate.pending.key)).text);
}

static const GangPolicyOps POLICY = {.create = create_policy,
                                     .describe_job = describe_job,
                                     .get_sort_key = get_remaining_work,
                                     .key_decreases_with_time = true};

static GangConfig build_config(const void *settings)
{
    return (GangConfig){.preempt_scope = EVICT_GANGS,
                        .notice = ((const SrtfSettings *)settings)->notice,
                        .min_non_preemptible_priority = INT64_MAX};
}

const GangPreset SRTF_PRESET = {
    .preset = {"srtf", "preemptive shortest remaining time first", SETTINGS},
    .settings_size = sizeof(SrtfSettings),
    .policy = &POLICY,
    .build_config = build_config,
};
