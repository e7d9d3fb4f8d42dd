#include "policies/slurm/config/scheduler_parameters.h"

#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/token_list.h"

#include <inttypes.h>

constexpr int MAX_BF_MAX_JOB_TEST = 1000000;
constexpr int DEFAULT_SCHED_INTERVAL_SECONDS = 60;

static const char MODELLED_OPTIONS[] =
    "sched_interval batch_sched_delay default_queue_depth partition_job_depth sched_max_job_start "
    "defer assoc_limit_stop max_switch_wait requeue_delay kill_invalid_depend bf_interval "
    "bf_resolution bf_window bf_max_job_test bf_node_space_size bf_max_job_start bf_max_job_user "
    "bf_max_job_part bf_max_job_user_part bf_max_job_assoc bf_job_part_count_reserve "
    "bf_min_prio_reserve bf_min_age_reserve bf_max_job_array_resv preempt_reorder_count "
    "preempt_strict_order preempt_youngest_first reorder_count strict_order youngest_first";

/* Options that do not affect which job starts. */
static const char IGNORED_OPTIONS[] =
    "allow_zero_lic bb_array_stage_cnt bf_continue bf_yield_sleep bf_yield_interval "
    "bf_yield_rpc_cnt build_queue_timeout correspond_after_task_cnt delay_boot disable_job_shrink "
    "disable_hetjob_steps disable_user_top enable_hetjob_steps enable_user_top extra_constraints "
    "ignore_constraint_validation ignore_numa ignore_prefer_validation max_array_tasks "
    "max_depend_depth max_script_size max_submit_line_size no_backup_scheduling no_env_cache "
    "nohold_on_prolog_fail requeue_on_resume_failure requeue_setup_env_fail salloc_wait_nodes "
    "sbatch_wait_nodes spec_cores_first step_retry_count step_retry_time whole_hetjob whole_pack "
    "send_user_signal reclaim_licenses suspend_grace_time";

/* Options that depend on slurmctld's processing time, which is zero in the simulation. */
static const char PROCESSING_TIME_OPTIONS[] =
    "max_rpc_cnt max_rpc_count max_sched_time bf_max_time sched_min_interval";

static const char UNMODELLED_OPTIONS[] =
    "bf_allow_magnetic_slot bf_busy_nodes bf_hetjob_immediate bf_hetjob_prio "
    "bf_ignore_newly_avail_nodes bf_licenses bf_one_resv_per_job bf_running_job_reserve "
    "bf_topopt_enable bf_topopt_iterations bf_window_linear defer_batch pack_serial_at_end "
    "reduce_completing_frag time_min_as_soft_limit min_exempt_priority";

static bool is_option_enabled(const ConfigNode *options, const char *key)
{
    return config_get(options, key) &&
           !token_list_contains("false no", config_get_text(options, key));
}

static int64_t get_integer_option(LoadLog *log, const ConfigNode *options, const char *key,
                                  int64_t default_value, int64_t min_value, int64_t max_value)
{
    const ConfigNode *value = config_get(options, key);
    if (!value)
        return default_value;
    gint64 parsed_value;
    if (g_ascii_string_to_signed(value->text, 10, min_value, max_value, &parsed_value, nullptr))
        return parsed_value;
    /* Stricter than Slurm, which would read "2d" as 2 and silently discard the unit. */
    if (!g_ascii_string_to_signed(value->text, 10, INT64_MIN, INT64_MAX, &parsed_value, nullptr))
        load_log_reject_value(log, value, "an integer without a unit");
    scenario_add_warning(&log->diagnostics, "option-out-of-range", value->location,
                         "%s=%.60s is outside the range %" PRId64 " to %" PRId64
                         ", so Slurm uses %" PRId64,
                         key, value->text, min_value, max_value, default_value);
    return default_value;
}

/* Returns 0 if the option is not set. */
static int32_t get_limit_option(LoadLog *log, const ConfigNode *options, const char *key,
                                int32_t max_value)
{
    return (int32_t)get_integer_option(log, options, key, 0, 0, max_value);
}

static void load_backfill_options(BackfillSettings *backfill, LoadLog *log,
                                  const ConfigNode *options)
{
    bool is_disabled = g_strcmp0(config_get_text(options, "bf_interval"), "-1") == 0;
    backfill->is_enabled &= !is_disabled;
    backfill->interval =
        get_integer_option(log, is_disabled ? nullptr : options, "bf_interval", 30, 1, 10800) *
        SECOND;
    backfill->resolution = get_integer_option(log, options, "bf_resolution", 60, 1, 3600) * SECOND;
    backfill->window =
        get_integer_option(log, options, "bf_window", 1440, 1, MAX_BF_WINDOW / MINUTE) * MINUTE;
    backfill->max_job_test =
        (int32_t)get_integer_option(log, options, "bf_max_job_test", 500, 1, MAX_BF_MAX_JOB_TEST);
    backfill->node_space_size = (int32_t)get_integer_option(
        log, options, "bf_node_space_size", backfill->max_job_test, 2, 2 * MAX_BF_MAX_JOB_TEST);
    backfill->max_job_start = get_limit_option(log, options, "bf_max_job_start", 10000);
    backfill->max_job_user = get_limit_option(log, options, "bf_max_job_user", INT32_MAX);
    backfill->max_job_part = get_limit_option(log, options, "bf_max_job_part", INT32_MAX);
    backfill->max_job_user_part = get_limit_option(log, options, "bf_max_job_user_part", INT32_MAX);
    backfill->max_job_assoc = get_limit_option(log, options, "bf_max_job_assoc", INT32_MAX);
    backfill->job_part_count_reserve =
        get_limit_option(log, options, "bf_job_part_count_reserve", 100000);
    backfill->min_prio_reserve =
        get_integer_option(log, options, "bf_min_prio_reserve", 0, 0, UINT32_MAX);
    backfill->min_age_reserve =
        get_limit_option(log, options, "bf_min_age_reserve", 30 * DAY / SECOND) * SECOND;
    backfill->max_job_array_resv =
        (int32_t)get_integer_option(log, options, "bf_max_job_array_resv", 20, 0, 1000);
}

static void load_main_scheduler_options(SlurmConfig *config, LoadLog *log,
                                        const ConfigNode *options)
{
    int64_t interval_seconds = get_integer_option(log, options, "sched_interval",
                                                  DEFAULT_SCHED_INTERVAL_SECONDS, -1, INT32_MAX);
    if (interval_seconds < 0)
        load_log_add_unmodelled_setting(log,
                                        config_get_location(options, "sched_interval", nullptr),
                                        "sched_interval=-1", "the main scheduler still runs");
    config->sched_interval =
        (interval_seconds < 0 ? DEFAULT_SCHED_INTERVAL_SECONDS : MAX(interval_seconds, 1)) * SECOND;
    config->batch_sched_delay =
        get_integer_option(log, options, "batch_sched_delay", 3, 0, INT32_MAX) * SECOND;
    int64_t queue_depth =
        get_integer_option(log, options, "default_queue_depth", 100, 0, INT32_MAX);
    config->default_queue_depth = (int32_t)MIN(queue_depth, UNLIMITED);
    config->partition_job_depth = get_limit_option(log, options, "partition_job_depth", INT32_MAX);
    config->sched_max_job_start = get_limit_option(log, options, "sched_max_job_start", INT32_MAX);
    config->defer = is_option_enabled(options, "defer");
    config->assoc_limit_stop = is_option_enabled(options, "assoc_limit_stop");
    config->kill_invalid_depend |= is_option_enabled(options, "kill_invalid_depend");
    config->max_switch_wait =
        get_integer_option(log, options, "max_switch_wait", 300, 0, INT32_MAX) * SECOND;
    /* requeue_delay replaces cred_expire. Slurm adds one second to either value. */
    int64_t cred_expire = config->requeue_delay / SECOND - 1;
    config->requeue_delay =
        (get_integer_option(log, options, "requeue_delay", cred_expire, 0, INT32_MAX) + 1) * SECOND;
}

/* Each option is accepted in PreemptParameters, and with a prefix in SchedulerParameters. */
static void load_preempt_options(PreemptSettings *preemption, LoadLog *log,
                                 const ConfigNode *scheduler_options,
                                 const ConfigNode *preempt_options)
{
    preemption->youngest_first = is_option_enabled(scheduler_options, "preempt_youngest_first") ||
                                 is_option_enabled(preempt_options, "youngest_first");
    preemption->strict_order = is_option_enabled(scheduler_options, "preempt_strict_order") ||
                               is_option_enabled(preempt_options, "strict_order");
    int64_t reorder_count =
        get_integer_option(log, scheduler_options, "preempt_reorder_count", 1, 0, UINT16_MAX);
    preemption->reorder_count = (int32_t)get_integer_option(log, preempt_options, "reorder_count",
                                                            reorder_count, 0, UINT16_MAX);
}

static void report_unsupported_options(LoadLog *log, const ConfigNode *options)
{
    g_autoptr(GString) processing_time_keys = g_string_new(nullptr);
    FOR_EACH (option, options->items) {
        const char *key = (*option)->key;
        if (token_list_contains(PROCESSING_TIME_OPTIONS, key)) {
            g_string_append_printf(processing_time_keys, "%s%s",
                                   processing_time_keys->len ? ", " : "", key);
        } else if (token_list_contains(UNMODELLED_OPTIONS, key)) {
            load_log_add_unmodelled_setting(log, (*option)->location, key,
                                            "jobs are scheduled as if it were not set");
        } else if (!token_list_contains(MODELLED_OPTIONS, key) &&
                   !token_list_contains(IGNORED_OPTIONS, key)) {
            g_autofree char *known_options =
                g_strjoin(" ", MODELLED_OPTIONS, IGNORED_OPTIONS, PROCESSING_TIME_OPTIONS,
                          UNMODELLED_OPTIONS, nullptr);
            load_log_warn_unknown_option(log, (*option)->location, options->key, key,
                                         known_options);
        }
    }
    if (processing_time_keys->len)
        scenario_add_unmodelled_setting(
            &log->diagnostics, options->location,
            "Controller computation time (%s) is not modelled: scheduling passes take no time.",
            processing_time_keys->str);
}

bool slurm_load_scheduler_parameters(SlurmConfig *config, LoadLog *log, const ConfigNode *conf)
{
    const ConfigNode *scheduler_options = slurm_record_get_map(conf, "SchedulerParameters");
    const ConfigNode *preempt_options = slurm_record_get_map(conf, "PreemptParameters");
    load_main_scheduler_options(config, log, scheduler_options);
    load_backfill_options(&config->backfill, log, scheduler_options);
    load_preempt_options(&config->preemption, log, scheduler_options, preempt_options);
    report_unsupported_options(log, scheduler_options);
    report_unsupported_options(log, preempt_options);
    return !log->has_failed;
}
