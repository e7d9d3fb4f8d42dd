#include "policies/diagnostics/fix_suggestions.h"

void add_fix_suggestion(const FixContext *context, char *key, const char *value, const char *reason)
{
    FOR_EACH (suggestion, *context->suggestions)
        if (g_str_equal(suggestion->key, key) && g_str_equal(suggestion->value, value)) {
            g_free(key);
            return;
        }
    ARRAY_PUSH(*context->suggestions,
               ((FixSuggestion){key, g_strdup(value), g_strdup(reason), nullptr}));
}

char *format_setting_key(const char *section, const char *name, const char *setting)
{
    const char *quote = strpbrk(name, ".=") ? "\"" : "";
    return g_strconcat(section, ".", quote, name, quote, ".", setting, nullptr);
}

char *format_team_key(const FixContext *context, int32_t team, const char *setting)
{
    return format_setting_key("teams", context->scenario->teams.data[team].name, setting);
}

static char *format_class_key(const JobClass *job_class, const char *setting)
{
    return format_setting_key("classes", job_class->name, setting);
}

char *format_subject_key(const FixContext *context, const char *setting)
{
    const Promise *promise = context->promise;
    return promise->team != NONE
               ? format_team_key(context, promise->team, setting)
               : format_class_key(&context->scenario->classes.data[promise->job_class], setting);
}

static const Job *get_witness_job(const FixContext *context)
{
    JobId job = context->witness->job;
    return job == NONE ? nullptr : &context->scenario->trace.jobs.data[job];
}

/* Suggests changing the settings that prevent preemption of `job_class` jobs within the
 * promise's deadline. */
static void suggest_blocking_class_fixes(const FixContext *context, const JobClass *job_class)
{
    Millis deadline = context->promise->within;
    Millis notice = job_class->notice != UNSET ? job_class->notice : context->capabilities.notice;
    if (!job_class->preemptible)
        add_fix_suggestion(context, format_class_key(job_class, "preemptible"), "true",
                           "any team can submit jobs of this class, and they are non-preemptible");
    if (job_class->preemptible_by)
        add_fix_suggestion(context, format_class_key(job_class, "evicted_by"), "null",
                           "the pending job's class is not allowed to preempt this class");
    if (job_class->protected_runtime > 0 && job_class->protected_runtime + notice > deadline) {
        const char *reason = "a borrower is protected for longer than the promise allows";
        add_fix_suggestion(context, format_class_key(job_class, "protected"),
                           serialize_duration(MAX(deadline - notice, 0)).text, reason);
        add_fix_suggestion(context, format_class_key(job_class, "protected"), "0", reason);
    }
    if (notice > deadline && job_class->notice != UNSET)
        add_fix_suggestion(context, format_class_key(job_class, "notice"),
                           serialize_duration(deadline).text,
                           "the notice is longer than the promise allows");
    else if (notice > deadline)
        context->suggest_notice(context, deadline, "the notice is longer than the promise allows");
}

void suggest_blocking_job_fixes(const FixContext *context)
{
    const Scenario *scenario = context->scenario;
    const Witness *witness = context->witness;
    g_autofree bool *is_class_visited = g_new0(bool, scenario->classes.count);
    FOR_EACH (attempt, context->record->attempts) {
        int32_t class_index = scenario->trace.jobs.data[attempt->job].job_class;
        if (attempt->job == witness->job || attempt->start >= witness->end_time ||
            attempt->end <= witness->start_time || is_class_visited[class_index])
            continue;
        is_class_visited[class_index] = true;
        suggest_blocking_class_fixes(context, &scenario->classes.data[class_index]);
    }
}

void suggest_limit_fixes(const FixContext *context, int32_t gpus)
{
    const Promise *promise = context->promise;
    const Job *job = get_witness_job(context);
    if (job && context->scenario->classes.data[job->job_class].limit_schedules[LIMIT_WINDOW])
        add_fix_suggestion(
            context, format_class_key(&context->scenario->classes.data[job->job_class], "window"),
            "null", "jobs of this class can start only within the window");
    if (promise->team == NONE) {
        if (promise->job_class != NONE &&
            context->scenario->classes.data[promise->job_class].floor < gpus)
            add_fix_suggestion(context, format_subject_key(context, "floor"),
                               format_integer(gpus).text,
                               "no floor guarantees the promised GPU count");
        return;
    }
    const Team *team = &context->scenario->teams.data[promise->team];
    if (team->ceiling < gpus)
        add_fix_suggestion(context, format_subject_key(context, "ceiling"),
                           format_integer(gpus).text,
                           "the ceiling is below the promised GPU count");
    if (team->quota < gpus && context->capabilities.quota_enforcement != QUOTA_NOT_ENFORCED)
        add_fix_suggestion(context, format_subject_key(context, "quota"), format_integer(gpus).text,
                           "the quota is below the promised GPU count");
    if (team->floor < gpus)
        add_fix_suggestion(context, format_subject_key(context, "floor"), format_integer(gpus).text,
                           "no floor guarantees the promised GPU count");
    if (team->budget_is_hard)
        add_fix_suggestion(context, format_subject_key(context, "budget.hard"), "false",
                           "an exhausted hard budget blocks even jobs within the floor");
}

int32_t get_promised_floor(const FixContext *context)
{
    const Promise *promise = context->promise;
    if (promise->gpus >= 0 || promise->team == NONE)
        return promise->gpus;
    const Team *team = &context->scenario->teams.data[promise->team];
    return promise->gpus == GPUS_OF_QUOTA ? team->quota : team->floor;
}

void suggest_dedicated_nodes(const FixContext *context, int32_t gpus)
{
    const Cluster *cluster = &context->scenario->cluster;
    int32_t team = context->promise->team;
    if (team == NONE || gpus <= 0 || !context->scenario->teams.data[team].zones.count)
        return;
    const Zone *zone = &cluster->zones.data[context->scenario->teams.data[team].zones.data[0]];
    int32_t node_gpus = cluster->pools.data[zone->pool].node_size.gpus;
    int32_t node_count = node_gpus ? (gpus + node_gpus - 1) / node_gpus : UNLIMITED;
    if (zone->owner == NONE && node_count < zone->nodes.count)
        add_fix_suggestion(context, format_subject_key(context, "nodes"),
                           format_integer(node_count).text,
                           "jobs that the team cannot preempt can occupy any of its nodes");
}

void suggest_service_limit_fixes(const FixContext *context)
{
    const Scenario *scenario = context->scenario;
    const Service *service = &scenario->services.data[context->promise->service];
    /* The number of concurrent replicas peaks at a submit time, and the trace is in submit order.
     */
    int64_t peak_gpus = 0;
    g_autoptr(GArray) end_times = g_array_new(false, false, sizeof(Millis));
    FOR_EACH (job, scenario->trace.jobs) {
        if (trace_get_attributes(&scenario->trace, job)->service != context->promise->service)
            continue;
        for (guint i = end_times->len; i-- > 0;)
            if (g_array_index(end_times, Millis, i) <= job->submit_time)
                g_array_remove_index_fast(end_times, i);
        g_array_append_vals(end_times, &(Millis){job->submit_time + job->duration}, 1);
        peak_gpus = MAX(peak_gpus, (int64_t)end_times->len * service->gpus);
    }
    const Team *team = &scenario->teams.data[service->team];
    if (team->quota < peak_gpus && context->capabilities.quota_enforcement != QUOTA_NOT_ENFORCED)
        add_fix_suggestion(context, format_team_key(context, service->team, "quota"),
                           format_integer(peak_gpus).text,
                           "the quota is below the service's peak demand");
    if (team->floor < peak_gpus)
        add_fix_suggestion(context, format_team_key(context, service->team, "floor"),
                           format_integer(peak_gpus).text,
                           "the floor is below the service's peak demand");
}

/* Suggests raising to `notice` the setting that determined the notice of the witness job. */
static void suggest_victim_notice(const FixContext *context, Millis notice, const char *reason)
{
    const Job *victim = get_witness_job(context);
    const JobClass *job_class =
        victim ? &context->scenario->classes.data[victim->job_class] : nullptr;
    if (!context->capabilities.has_notice_period)
        context->suggest_notice(context, MAX(notice, DEFAULT_NOTICE),
                                "victims stop immediately, with no time to write a checkpoint");
    else if (job_class && job_class->notice != UNSET && job_class->notice < notice)
        add_fix_suggestion(context, format_class_key(job_class, "notice"),
                           serialize_duration(notice).text, reason);
    else if (context->capabilities.notice < notice)
        context->suggest_notice(context, notice, reason);
}

void suggest_resume_fixes(const FixContext *context)
{
    const CheckpointConfig *checkpoint = &context->scenario->checkpoint;
    const Job *victim = get_witness_job(context);
    const char *reason = "the notice ends before the checkpoint is written";
    Millis write_duration =
        victim ? trace_get_attributes(&context->scenario->trace, victim)->checkpoint_write : UNSET;
    suggest_victim_notice(context, MAX(write_duration, checkpoint->write), reason);
    if (!checkpoint->enabled)
        add_fix_suggestion(context, g_strdup("checkpoint"), "{interval: 1h}",
                           "checkpointing is disabled");
    else if (checkpoint->heeds_notice < 1)
        add_fix_suggestion(
            context, g_strdup("checkpoint.heeds_notice"), "1",
            "some jobs do not write a checkpoint when they receive the preemption signal");
    if (checkpoint->enabled && context->promise->max_lost_work >= MINUTE)
        add_fix_suggestion(context, g_strdup("checkpoint.interval"),
                           serialize_duration(context->promise->max_lost_work).text,
                           "the checkpoint interval is too long");
    /* On shared storage the write time depends on concurrent writers, so notices of 5 to 80 minutes
     * are also suggested. */
    for (Millis notice = 5 * MINUTE; notice <= 80 * MINUTE; notice *= 2)
        suggest_victim_notice(context, notice, reason);
}

void suggest_ceiling_fixes(const FixContext *context)
{
    const Promise *promise = context->promise;
    if (promise->gpus >= 0 && (promise->team != NONE || promise->job_class != NONE))
        add_fix_suggestion(context, format_subject_key(context, "ceiling"),
                           format_integer(promise->gpus).text,
                           "no ceiling enforces the promised GPU count");
}

void suggest_notice_fixes(const FixContext *context)
{
    suggest_victim_notice(context, context->promise->min_notice,
                          "the notice is shorter than promised");
}

void suggest_hard_budget(const FixContext *context)
{
    const Promise *promise = context->promise;
    if (promise->kind == PROMISE_BUDGET && promise->team != NONE &&
        !context->scenario->teams.data[promise->team].budget_is_hard)
        add_fix_suggestion(context, format_subject_key(context, "budget.hard"), "true",
                           "a soft budget can be exceeded");
}
