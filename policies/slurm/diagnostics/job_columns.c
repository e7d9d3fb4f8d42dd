#include "policies/slurm/diagnostics/job_columns.h"

#include "policies/slurm/config/access_rules.h"
#include "policies/slurm/config/submit_target.h"
#include "policies/slurm/diagnostics/site_queries.h"
#include "sim/config/tree/config_builder.h"
#include "sim/trace/trace_column.h"
#include "sim/util/units.h"

#include <math.h>

/* A partition and a QOS with which a job can be submitted. */
typedef struct {
    int32_t partition, qos;
} SubmitOption;

typedef ARRAY(SubmitOption) SubmitOptions;

static int compare_integers(int64_t left, int64_t right)
{
    return (left > right) - (left < right);
}

/* Ascending by the number of QOS that the option may preempt, then by PriorityTier, then by the
 * QOS's Priority. */
static int compare_precedence(const void *left, const void *right, void *context)
{
    const SlurmConfig *config = context;
    const SubmitOption *left_option = left, *right_option = right;
    const Qos *left_qos = &config->qos.data[left_option->qos];
    const Qos *right_qos = &config->qos.data[right_option->qos];
    int order = 0;
    if (config->preemption.type == PREEMPT_TYPE_QOS)
        order = compare_integers(left_qos->preemptee_qos.count, right_qos->preemptee_qos.count);
    if (order == 0)
        order = compare_integers(config->partitions.data[left_option->partition].priority_tier,
                                 config->partitions.data[right_option->partition].priority_tier);
    return order ? order : compare_integers(left_qos->priority, right_qos->priority);
}

/* Returns one option, with the preferred partition, for each allowed pair of QOS and PriorityTier.
 * The options are sorted by compare_precedence. */
static SubmitOptions list_submit_options(const SlurmSite *site, int32_t account,
                                         int32_t association)
{
    const SlurmConfig *config = &site->config;
    const Partition *partitions = config->partitions.data;
    SubmitOptions options = {};
    for (int32_t qos = 0; qos < config->qos.count; qos++) {
        int32_t first_qos_index = options.count;
        for (int32_t partition = 0; partition < config->partitions.count; partition++) {
            if (!slurm_can_run_gpu_jobs(site, partition, account) ||
                !slurm_is_qos_allowed(site, partition, association, qos))
                continue;
            int32_t index = first_qos_index;
            while (index < options.count &&
                   partitions[options.data[index].partition].priority_tier !=
                       partitions[partition].priority_tier)
                index++;
            if (index == options.count)
                ARRAY_PUSH(options, ((SubmitOption){partition, qos}));
            else if (slurm_is_better_partition(site, partition, options.data[index].partition))
                options.data[index].partition = partition;
        }
    }
    if (options.count > 0)
        g_qsort_with_data(options.data, options.count, sizeof(SubmitOption), compare_precedence,
                          (void *)config);
    return options;
}

/* Returns the minimum of the partition's MaxTime and every enforced MaxWall that may apply. */
static Millis get_max_time_limit(const SlurmConfig *config, SubmitOption option,
                                 int32_t association)
{
    const Partition *partition = &config->partitions.data[option.partition];
    const Association *associations = config->associations.data;
    int64_t max_wall_minutes = config->qos.data[option.qos].limits.wall_minutes[SCOPE_JOB];
    if (partition->qos != NONE)
        max_wall_minutes = slurm_combine_limits(
            max_wall_minutes, config->qos.data[partition->qos].limits.wall_minutes[SCOPE_JOB]);
    for (int32_t ancestor = association; ancestor != NONE; ancestor = associations[ancestor].parent)
        max_wall_minutes = slurm_combine_limits(
            max_wall_minutes, associations[ancestor].limits.wall_minutes[SCOPE_JOB]);
    return max_wall_minutes == NO_LIMIT || !config->enforces_limits
               ? partition->max_time
               : MIN(partition->max_time, max_wall_minutes * MINUTE);
}

/* Raises the job's time limit to its duration plus `margin`, but caps it at `max_time_limit`. If
 * the cap applies, shortens the duration to preserve the margin. */
static void set_time_limit(ConfigNode *job, Millis max_time_limit, Millis margin)
{
    Millis duration = 0, time_limit = 0;
    duration_parse(config_get_text(job, "duration"), &duration);
    if (config_get_text(job, "time_limit"))
        duration_parse(config_get_text(job, "time_limit"), &time_limit);
    time_limit =
        CLAMP(MAX(time_limit, duration + margin), 1, CLAMP(max_time_limit, MINUTE, MAX_SIM_TIME));
    config_set_duration(job, "duration", CLAMP(time_limit - margin, 1, duration));
    config_set_duration(job, "time_limit", time_limit);
}

static void set_text_if_absent(ConfigNode *job, const char *column, const char *text)
{
    if (!config_get(job, column))
        config_set_text(job, column, text);
}

/* Returns the association of the account's first user, which directly follows the account's
 * association. Returns NONE if there is no user, or if that association is specific to one
 * partition. */
static int32_t find_first_user(const SlurmSite *site, int32_t account)
{
    int32_t index = account + 1;
    if (index == site->config.associations.count)
        return NONE;
    const Association *association = &site->config.associations.data[index];
    return association->is_user && association->parent == account &&
                   !config_get(site->sources.associations.data[index], "Partition")
               ? index
               : NONE;
}

void slurm_add_job_columns(const SlurmSite *site, const Scenario *scenario, int32_t team,
                           double rank, ConfigNode *job)
{
    const SlurmConfig *config = &site->config;
    int32_t account = site->account_by_team.data[team];
    if (account == NONE)
        return;
    /* With the default user, all teams would share the same per-user limits. */
    int32_t user_association = find_first_user(site, account);
    if (user_association != NONE)
        set_text_if_absent(job, "user", config->associations.data[user_association].name);
    int32_t association = user_association != NONE ? user_association : account;
    SubmitOptions options = list_submit_options(site, account, association);
    if (options.count == 0)
        return;
    SubmitOption option = options.data[(int32_t)ceil(rank * (options.count - 1))];
    ARRAY_FREE(options);
    const char *class_name = config_get_text(job, "class");
    int32_t class_qos = slurm_find_qos(&site->names, class_name);
    if (!g_str_equal(class_name, DEFAULT_CLASS_NAME) &&
        slurm_is_qos_allowed(site, option.partition, association, class_qos))
        option.qos = class_qos;
    const Partition *partition = &config->partitions.data[option.partition];
    const Qos *qos = &config->qos.data[option.qos];
    if (config->partitions.count > 1)
        set_text_if_absent(job, "partition", partition->name);
    if (config->qos.count > 1)
        set_text_if_absent(job, "qos", qos->name);
    /* The time limit truncates a grace period, and restoring a checkpoint counts against it, so
     * the margin covers both. */
    Millis grace_time =
        config->preemption.type == PREEMPT_TYPE_QOS ? qos->grace_time : partition->grace_time;
    set_time_limit(job, get_max_time_limit(config, option, association),
                   grace_time ? grace_time + scenario->checkpoint.restore : 0);
}
