#include "policies/slurm/config/tres.h"

#include "policies/slurm/config/record_values.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/token_list.h"
#include "policies/slurm/parser/values.h"

#include <math.h>

/* The maximum TRES amount. A limit of this many TRES-minutes still fits an int64_t in
 * TRES-seconds. */
constexpr double MAX_TRES_AMOUNT = 1e15;
constexpr char TYPED_GPU_PREFIX[] = "gres/gpu:";

/* Returns the TRES index for the key of `item`, or NONE if it is unmodelled or invalid. */
static int resolve_tres(SlurmSite *site, LoadLog *log, const ConfigNode *item)
{
    /* In the order of the TRES_* constants. */
    int tres = token_list_find("cpu mem node billing gres/gpu", item->key);
    if (tres == TRES_GPU && !site->sources.first_gpu_tres)
        site->sources.first_gpu_tres = item;
    if (tres != NONE)
        return tres;
    if (g_str_has_prefix(item->key, TYPED_GPU_PREFIX)) {
        StringTable *gpu_types = &site->config.gpu_types;
        const char *gpu_type = item->key + strlen(TYPED_GPU_PREFIX);
        if (gpu_types->strings.count < MAX_TRES - TRES_TYPED ||
            string_table_find(gpu_types, gpu_type) != NONE)
            return TRES_TYPED + string_table_intern(gpu_types, gpu_type);
        load_log_set_error(log, item->location,
                           "GPU type count in limits and weights exceeds the maximum of %d",
                           MAX_TRES - TRES_TYPED);
        return NONE;
    }
    g_autofree char *tres_type = g_strndup(item->key, strcspn(item->key, "/"));
    g_autofree char *feature = g_strdup_printf("Resource %.60s", item->key);
    if (token_list_contains("gres license bb fs ic energy vmem pages", tres_type))
        load_log_add_unmodelled_setting(log, item->location, feature, "jobs do not consume it");
    else
        load_log_set_error(
            log, item->location,
            "unknown resource '%.60s'; expected cpu, mem, node, billing, gres/gpu or gres/gpu:TYPE",
            item->key);
    return NONE;
}

/* Parses a decimal `amount` and an optional unit. For memory, `unit_factor` converts to MiB. */
static bool parse_amount(const char *text, int tres, double *amount, double *unit_factor)
{
    size_t digit_count = strspn(text, "0123456789.");
    const char *unit = text + digit_count;
    g_autofree char *digits = g_strndup(text, digit_count);
    char *number_end;
    *amount = g_ascii_strtod(digits, &number_end);
    *unit_factor = slurm_get_unit_factor(unit) / (tres == TRES_MEM && *unit ? 1024 * 1024 : 1);
    return digit_count > 0 && !*number_end && *unit_factor > 0 &&
           *amount * *unit_factor <= MAX_TRES_AMOUNT;
}

void slurm_load_tres_weights(SlurmSite *site, LoadLog *log, const ConfigNode *items,
                             double weights[MAX_TRES])
{
    for (int32_t i = 0; items && i < items->items.count; i++) {
        const ConfigNode *item = items->items.data[i];
        int tres = resolve_tres(site, log, item);
        double weight, unit_factor;
        if (!parse_amount(item->text, tres, &weight, &unit_factor))
            load_log_reject_value(log, item, "a weight, such as 2 or 0.25G");
        else if (tres != NONE)
            weights[tres] = weight / unit_factor;
    }
}

static void load_tres_limit(SlurmSite *site, LoadLog *log, const ConfigNode *record,
                            const char *key, int64_t amounts[MAX_TRES])
{
    FOR_EACH (item_pointer, slurm_record_get_map(record, key)->items) {
        const ConfigNode *item = *item_pointer;
        if (token_list_contains("-1 UNLIMITED INFINITE", item->text))
            continue;
        int tres = resolve_tres(site, log, item);
        double amount, unit_factor;
        if (!parse_amount(item->text, tres, &amount, &unit_factor))
            load_log_set_error(log, item->location,
                               "%s requires amounts such as gres/gpu=8,mem=2T, not %.60s=%.60s",
                               key, item->key, item->text);
        else if (tres != NONE)
            amounts[tres] = llround(amount * unit_factor);
    }
}

static int64_t get_wall_minutes(LoadLog *log, const ConfigNode *record, const char *key)
{
    Millis limit = slurm_get_rounded_time(log, record, key, NEVER);
    return limit == NEVER ? NO_LIMIT : limit / MINUTE;
}

static int64_t get_job_limit(LoadLog *log, const ConfigNode *record, const char *key)
{
    return slurm_get_clearable_count(log, record, key, NO_LIMIT);
}

/* A QOS and an association have different keys for the same per-user limit. */
static int64_t get_user_job_limit(LoadLog *log, const ConfigNode *record, const char *qos_key,
                                  const char *association_key)
{
    return get_job_limit(log, record,
                         config_get(record, association_key) ? association_key : qos_key);
}

void slurm_load_limits(SlurmSite *site, LoadLog *log, const ConfigNode *record, SlurmLimits *limits)
{
    SlurmLimits no_limits;
    memset(&no_limits, 0xff, sizeof no_limits);
    *limits = no_limits;
    const struct {
        const char *key;
        int64_t *amounts;
    } tres_limits[] = {
        {"GrpTRES", limits->tres[SCOPE_GROUP]},
        {"MaxTRESPerJob", limits->tres[SCOPE_JOB]},
        {"MaxTRESPerUser", limits->tres[SCOPE_USER]},
        {"MaxTRESPerAccount", limits->tres[SCOPE_ACCOUNT]},
        {"GrpTRESMins", limits->tres_minutes[SCOPE_GROUP]},
        {"MaxTRESMinsPerJob", limits->tres_minutes[SCOPE_JOB]},
        {"GrpTRESRunMins", limits->tres_run_minutes[SCOPE_GROUP]},
        {"MaxTRESRunMinsPerUser", limits->tres_run_minutes[SCOPE_USER]},
        {"MaxTRESRunMinsPerAccount", limits->tres_run_minutes[SCOPE_ACCOUNT]},
        {"MaxTRESPerNode", limits->tres_per_node},
        {"MinTRESPerJob", limits->min_tres},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tres_limits); i++)
        load_tres_limit(site, log, record, tres_limits[i].key, tres_limits[i].amounts);
    limits->max_jobs[SCOPE_GROUP] = get_job_limit(log, record, "GrpJobs");
    limits->max_jobs[SCOPE_USER] = get_user_job_limit(log, record, "MaxJobsPerUser", "MaxJobs");
    limits->max_jobs[SCOPE_ACCOUNT] = get_job_limit(log, record, "MaxJobsPerAccount");
    limits->max_submit_jobs[SCOPE_GROUP] = get_job_limit(log, record, "GrpSubmitJobs");
    limits->max_submit_jobs[SCOPE_USER] =
        get_user_job_limit(log, record, "MaxSubmitJobsPerUser", "MaxSubmitJobs");
    limits->max_submit_jobs[SCOPE_ACCOUNT] = get_job_limit(log, record, "MaxSubmitJobsPerAccount");
    limits->wall_minutes[SCOPE_GROUP] = get_wall_minutes(log, record, "GrpWall");
    limits->wall_minutes[SCOPE_JOB] = get_wall_minutes(log, record, "MaxWallDurationPerJob");
    if (!site->sources.first_limit_record && memcmp(limits, &no_limits, sizeof no_limits) != 0)
        site->sources.first_limit_record = record;
}
