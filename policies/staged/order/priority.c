/* The priority order: the highest priority is scheduled first. A pending job's priority increases
 * by `ageing` per hour. */
#include "policies/staged/builtin_modules.h"

#include <math.h>

typedef struct {
    double ageing;
} PriorityOrderSettings;

static const Setting SETTINGS[] = {
    {FIELD_SETTING(PriorityOrderSettings, ageing, SETTING_NUMBER), .default_value = "0",
     .help = "priority gained per hour pending", .max = MAX_SCORE_WEIGHT},
    {},
};

static void *create_order(const void *settings, const Scenario *, TeamUsers *)
{
    return g_memdup2(settings, sizeof(PriorityOrderSettings));
}

static int64_t get_sort_key(const void *order_state, const Job *, Millis pending_since)
{
    const PriorityOrderSettings *settings = order_state;
    return settings->ageing > 0 ? pending_since : 0;
}

/* All jobs age at the same rate, so the score omits the current time and is constant. */
static double get_job_score(void *order_state, const JobSignature *job, int64_t pending_since,
                            Millis)
{
    const PriorityOrderSettings *settings = order_state;
    return pending_since ? job->priority - settings->ageing * (double)pending_since / HOUR
                         : job->priority;
}

static double get_dominant_priority_gap(const void *order_state)
{
    const PriorityOrderSettings *settings = order_state;
    return settings->ageing > 0 ? INFINITY : 0;
}

static char *describe_score(void *order_state, const JobSignature *job, int64_t pending_since,
                            Millis now)
{
    const PriorityOrderSettings *settings = order_state;
    return g_strdup_printf("priority %.6g",
                           job->priority + settings->ageing * (double)(now - pending_since) / HOUR);
}

const OrderStage ORDER_PRIORITY = {
    .module = {.name = "priority",
               .help = "highest priority first",
               .settings = SETTINGS,
               .settings_size = sizeof(PriorityOrderSettings)},
    .create = create_order,
    .destroy = g_free,
    .get_sort_key = get_sort_key,
    .get_job_score = get_job_score,
    .get_dominant_priority_gap = get_dominant_priority_gap,
    .describe_score = describe_score,
};
