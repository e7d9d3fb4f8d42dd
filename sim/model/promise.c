#include "sim/model/promise.h"

#include "sim/model/scenario.h"

#include <math.h>

const char *const PROMISE_KIND_NAMES[] = {
    "floor",     "served",    "ceiling", "wait",         "overtaken", "notice", "resume",
    "evictions", "delivered", "budget",  "beats_owning", "metric",    nullptr,
};

const char *const VERDICT_NAMES[] = {"not exercised", "held", "broken", nullptr};

Promise promise_make(PromiseKind kind, FileLocation location)
{
    return (Promise){
        .kind = kind,
        .location = location,
        .team = NONE,
        .job_class = NONE,
        .gpus = kind == PROMISE_CEILING ? GPUS_OF_CEILING : GPUS_OF_FLOOR,
        .service = NONE,
        .fraction = NAN,
        .max_shortfall = UNSET,
        .max_waits = {UNSET, UNSET, UNSET, UNSET},
        .max_per_job = NONE,
        .min = NAN,
        .max = NAN,
    };
}

void promises_clear(Promises *promises)
{
    FOR_EACH (promise, *promises)
        g_free(promise->subject);
    ARRAY_FREE(*promises);
}

LimitKind promise_get_limit_kind(const Promise *promise)
{
    return promise->gpus == GPUS_OF_FLOOR   ? LIMIT_FLOOR
           : promise->gpus == GPUS_OF_QUOTA ? LIMIT_QUOTA
                                            : LIMIT_CEILING;
}

double promise_get_max_limit(const Scenario *scenario, const Promise *promise)
{
    LimitKind kind = promise_get_limit_kind(promise);
    return promise->team != NONE ? team_get_max_limit(scenario, promise->team, kind)
                                 : class_get_max_limit(scenario, promise->job_class, kind);
}

static char *format_subject(const Scenario *scenario, const Promise *promise)
{
    const char *team_name =
        promise->team == NONE ? nullptr : scenario->teams.data[promise->team].name;
    if (promise->metric)
        return g_strdup(promise->metric);
    if (promise->service != NONE)
        return g_strdup(scenario->services.data[promise->service].name);
    if (team_name && promise->job_class == NONE && promise->min_gpus == 0)
        return g_strconcat(team_name, promise->gpus == GPUS_OF_QUOTA ? "'s quota" : "", nullptr);
    if (promise->kind == PROMISE_DELIVERED || promise->kind == PROMISE_BUDGET)
        return g_strdup("every team");
    GString *text = g_string_new(nullptr);
    if (team_name)
        g_string_append_printf(text, "%s's ", team_name);
    if (promise->job_class != NONE)
        g_string_append_printf(text, "%s ", scenario->classes.data[promise->job_class].name);
    g_string_append(text, text->len || promise->min_gpus ? "jobs" : "all jobs");
    if (promise->min_gpus)
        g_string_append_printf(text, " of %d GPUs or more", promise->min_gpus);
    return g_string_free(text, FALSE);
}

void scenario_add_promise(Scenario *scenario, Promise promise)
{
    promise.subject = format_subject(scenario, &promise);
    ARRAY_PUSH(scenario->promises, promise);
}

int64_t promise_get_gpus(const Scenario *scenario, const Promise *promise, Millis time,
                         Millis *next_change_time)
{
    if (promise->gpus >= 0)
        return promise->gpus;
    LimitKind kind = promise_get_limit_kind(promise);
    if (promise->team == NONE)
        return (int64_t)class_get_limit(scenario, promise->job_class, kind, time, next_change_time);
    int32_t split_quota =
        kind == LIMIT_QUOTA ? scenario->teams.data[promise->team].discipline.split_quota : 0;
    return MAX((int64_t)team_get_limit(scenario, promise->team, kind, time, next_change_time) -
                   split_quota,
               0);
}
