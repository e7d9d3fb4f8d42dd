#include "policies/slurm/config/conf_settings.h"

#include "policies/slurm/config/preempt_mode.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/config/tres.h"
#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/token_list.h"

/* In seconds. Slurm replaces a cred_expire below the minimum with the default. */
constexpr int DEFAULT_CRED_EXPIRE = 120;
constexpr int MIN_CRED_EXPIRE = 5;

static bool is_abbreviation(const char *token, const char *full_name)
{
    return strlen(token) >= 4 && g_ascii_strncasecmp(token, full_name, strlen(token)) == 0;
}

static void load_accounting_enforce(SlurmSite *site, LoadLog *log)
{
    static const char KNOWN_OPTIONS[] =
        "associations limits qos safe wckeys all 1 2 nojobs nosteps none 0";
    const ConfigNode *value = config_get(site->sources.conf, "AccountingStorageEnforce");
    if (!value)
        return;
    g_auto(GStrv) options = token_list_split(value->text);
    for (char **option = options; *option; option++) {
        site->config.enforces_safe_limits |= token_list_contains("safe all", *option);
        site->config.enforces_limits |= token_list_contains("limits 2 safe all", *option);
        site->rules.enforces_qos |= token_list_contains("qos all", *option);
        site->rules.enforces_associations |=
            token_list_contains("associations 1 limits 2 qos safe wckeys all", *option);
        if (token_list_contains(KNOWN_OPTIONS, *option))
            continue;
        /* An abbreviated option is only a warning, because production configurations for older
         * releases contain abbreviations. */
        if (is_abbreviation(*option, "limits") || is_abbreviation(*option, "associations"))
            scenario_add_warning(
                &log->diagnostics, "unknown-option", value->location,
                "AccountingStorageEnforce option '%s' is abbreviated and is ignored, as in Slurm "
                "until 20.11; later releases reject it, so use the full name",
                *option);
        else
            load_log_reject_token(log, value->location, "AccountingStorageEnforce option", *option,
                                  KNOWN_OPTIONS);
    }
}

static bool get_enforce_part_limits(LoadLog *log, const ConfigNode *conf)
{
    static const char CHOICES[] = "NO false 0 ALL ANY YES true 1";
    return slurm_get_choice(log, conf, "EnforcePartLimits", 0, CHOICES) >=
           token_list_find(CHOICES, "ALL");
}

/* Returns how many of the comma-separated `options` are in `candidates`. */
static int count_matching_options(const char *options, const char *candidates)
{
    int match_count = 0;
    g_auto(GStrv) tokens = token_list_split(options);
    for (char **token = tokens; *token; token++)
        match_count += token_list_contains(candidates, *token);
    return match_count;
}

static void load_select_type(SlurmConfig *config, LoadLog *log, const ConfigNode *conf)
{
    enum { SELECT_LINEAR, SELECT_CONS_TRES, SELECT_CONS_RES };
    const ConfigNode *value = config_get(conf, "SelectTypeParameters");
    const char *options = value ? value->text : nullptr;
    int cpu_option_count = count_matching_options(
        options, "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory");
    bool shares_nodes = cpu_option_count > 0;
    int select_type =
        slurm_get_choice(log, conf, "SelectType", shares_nodes ? SELECT_CONS_TRES : SELECT_LINEAR,
                         "select/linear select/cons_tres select/cons_res select/cray_aries");
    config->is_select_linear = select_type == SELECT_LINEAR;
    if (!config_get(conf, "SelectType"))
        scenario_add_assumption(
            &log->diagnostics, "Slurm's defaults", "SelectType is not set, so %s.",
            shares_nodes ? "select/cons_tres is assumed, as in Slurm 23.11 and later, because "
                           "SelectTypeParameters requires it"
                         : "jobs are allocated whole nodes, as in Slurm until 23.02");
    if (!value)
        config->cr_memory = config->cr_core = !config->is_select_linear;
    if (!value || token_list_contains(options, "NONE"))
        return;
    if (cpu_option_count + count_matching_options(options, "CR_Memory") > 1 ||
        (!shares_nodes && (select_type == SELECT_CONS_TRES || select_type == SELECT_CONS_RES)))
        load_log_reject_value(
            log, value,
            "a list with exactly one of CR_CPU, CR_Core, CR_Socket or their _Memory variants");
    else if (shares_nodes && select_type == SELECT_LINEAR)
        load_log_set_error(
            log, value->location,
            "select/linear allocates whole nodes, so SelectTypeParameters cannot be %.60s",
            options);
}

static void load_select_type_parameters(SlurmConfig *config, LoadLog *log, const ConfigNode *conf)
{
    static const char KNOWN_OPTIONS[] =
        "CR_CPU CR_CPU_Memory CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory CR_Memory CR_LLN "
        "CR_ONE_TASK_PER_CORE CR_PACK_NODES CR_CORE_DEFAULT_DIST_BLOCK CR_ALLOCATE_FULL_SOCKET "
        "CR_NO_DIST_TOPO_BLOCK ENFORCE_BINDING_GRES ONE_TASK_PER_SHARING_GRES LL_SHARED_GRES "
        "MULTIPLE_SHARING_GRES_PJ other_cons_res other_cons_tres NONE";
    const ConfigNode *value = config_get(conf, "SelectTypeParameters");
    if (!value)
        return;
    g_auto(GStrv) options = token_list_split(value->text);
    for (char **option = options; *option; option++) {
        config->cr_memory |=
            token_list_contains("CR_CPU_Memory CR_Core_Memory CR_Socket_Memory CR_Memory", *option);
        config->cr_core |=
            token_list_contains("CR_Core CR_Core_Memory CR_Socket CR_Socket_Memory", *option);
        if (token_list_contains("CR_Socket CR_Socket_Memory", *option))
            load_log_add_unmodelled_setting(log, value->location, *option,
                                            "jobs are allocated whole cores, not whole sockets");
        if (token_list_contains("CR_ONE_TASK_PER_CORE ENFORCE_BINDING_GRES", *option))
            load_log_add_unmodelled_setting(
                log, value->location, *option,
                "a job is allocated the CPU count in the trace, from any of a node's CPUs");
        if (!token_list_contains(KNOWN_OPTIONS, *option))
            load_log_reject_token(log, value->location, "SelectTypeParameters option", *option,
                                  KNOWN_OPTIONS);
    }
}

static void load_priority_flags(PrioritySettings *priority, LoadLog *log, const ConfigNode *conf)
{
    static const char KNOWN_FLAGS[] =
        "ACCRUE_ALWAYS SMALL_RELATIVE_TO_TIME CALCULATE_RUNNING DEPTH_OBLIVIOUS FAIR_TREE "
        "NO_FAIR_TREE INCR_ONLY MAX_TRES MAX_TRES_GRES NO_NORMAL_ALL NO_NORMAL_ASSOC "
        "NO_NORMAL_PART NO_NORMAL_QOS NO_NORMAL_TRES";
    const ConfigNode *value = config_get(conf, "PriorityFlags");
    if (!value)
        return;
    g_auto(GStrv) flags = token_list_split(value->text);
    for (char **flag = flags; *flag; flag++) {
        priority->accrue_always |= token_list_contains("ACCRUE_ALWAYS", *flag);
        priority->small_relative_to_time |= token_list_contains("SMALL_RELATIVE_TO_TIME", *flag);
        priority->depth_oblivious |= token_list_contains("DEPTH_OBLIVIOUS", *flag);
        priority->no_fair_tree |= token_list_contains("NO_FAIR_TREE DEPTH_OBLIVIOUS", *flag);
        priority->max_tres |= token_list_contains("MAX_TRES MAX_TRES_GRES", *flag);
        priority->no_normal_assoc |= token_list_contains("NO_NORMAL_ALL NO_NORMAL_ASSOC", *flag);
        priority->no_normal_part |= token_list_contains("NO_NORMAL_ALL NO_NORMAL_PART", *flag);
        priority->no_normal_qos |= token_list_contains("NO_NORMAL_ALL NO_NORMAL_QOS", *flag);
        priority->no_normal_tres |= token_list_contains("NO_NORMAL_ALL NO_NORMAL_TRES", *flag);
        if (token_list_contains("INCR_ONLY", *flag))
            load_log_add_unmodelled_setting(log, value->location, "INCR_ONLY",
                                            "job priorities can also decrease");
        if (token_list_contains("MAX_TRES_GRES", *flag))
            load_log_add_unmodelled_setting(log, value->location, "MAX_TRES_GRES",
                                            "MAX_TRES is used instead");
        if (!token_list_contains(KNOWN_FLAGS, *flag))
            load_log_warn_unknown_option(log, value->location, value->key, *flag, KNOWN_FLAGS);
    }
}

static void load_priority_periods(PrioritySettings *priority, LoadLog *log, const ConfigNode *conf)
{
    Millis half_life = slurm_get_rounded_time(log, conf, "PriorityDecayHalfLife", WEEK);
    Millis max_age = slurm_get_rounded_time(log, conf, "PriorityMaxAge", WEEK);
    priority->decay_half_life = half_life == NEVER ? 0 : half_life;
    priority->max_age = MIN(max_age, MAX_SIM_TIME);
    priority->calc_period = slurm_get_rounded_time(log, conf, "PriorityCalcPeriod", 5 * MINUTE);
    if (priority->calc_period == 0 || priority->calc_period == NEVER)
        load_log_reject_value(log, config_get(conf, "PriorityCalcPeriod"), "at least 1 minute");
    /* NOW resets usage once, when slurmctld starts, so it is equivalent to NONE here. */
    int reset_period_index = slurm_get_choice(log, conf, "PriorityUsageResetPeriod", RESET_NEVER,
                                              "NONE DAILY WEEKLY MONTHLY QUARTERLY YEARLY NOW");
    priority->usage_reset_period =
        reset_period_index > RESET_YEARLY ? RESET_NEVER : (UsageResetPeriod)reset_period_index;
    if (half_life == 0 && !config_get(conf, "PriorityUsageResetPeriod"))
        load_log_set_error(
            log, config_get(conf, "PriorityDecayHalfLife")->location,
            "PriorityDecayHalfLife=0 requires PriorityUsageResetPeriod to be set (NONE "
            "is allowed)");
}

static double get_priority_weight(LoadLog *log, const ConfigNode *conf, const char *key)
{
    return (double)slurm_get_count(log, conf, key, 0, UINT32_MAX);
}

static void load_priority(SlurmSite *site, LoadLog *log)
{
    const ConfigNode *conf = site->sources.conf;
    PrioritySettings *priority = &site->config.priority;
    priority->is_multifactor =
        slurm_get_choice(log, conf, "PriorityType", 0, "priority/basic priority/multifactor");
    if (!config_get(conf, "PriorityType"))
        scenario_add_assumption(
            &log->diagnostics, "Slurm's defaults",
            "PriorityType is not set, so priority/basic is assumed, as in Slurm until 23.02.");
    priority->weight_age = get_priority_weight(log, conf, "PriorityWeightAge");
    priority->weight_assoc = get_priority_weight(log, conf, "PriorityWeightAssoc");
    priority->weight_fairshare = get_priority_weight(log, conf, "PriorityWeightFairshare");
    priority->weight_job_size = get_priority_weight(log, conf, "PriorityWeightJobSize");
    priority->weight_partition = get_priority_weight(log, conf, "PriorityWeightPartition");
    priority->weight_qos = get_priority_weight(log, conf, "PriorityWeightQOS");
    slurm_load_tres_weights(site, log, config_get(conf, "PriorityWeightTRES"),
                            priority->weight_tres);
    priority->favor_small = slurm_get_flag(log, conf, "PriorityFavorSmall", false);
    int64_t dampening_factor =
        slurm_get_count(log, conf, "FairShareDampeningFactor", 1, UINT16_MAX);
    priority->dampening_factor = (double)MAX(dampening_factor, 1);
    load_priority_flags(priority, log, conf);
    load_priority_periods(priority, log, conf);
}

static void load_preemption(PreemptSettings *preemption, LoadLog *log, const ConfigNode *conf)
{
    const ConfigNode *type_value = config_get(conf, "PreemptType");
    const ConfigNode *mode_value = config_get(conf, "PreemptMode");
    preemption->type =
        (PreemptType)slurm_get_choice(log, conf, "PreemptType", PREEMPT_TYPE_NONE,
                                      "preempt/none preempt/qos preempt/partition_prio");
    bool is_suspend =
        slurm_preempt_mode_contains(conf, "SUSPEND") || slurm_preempt_mode_contains(conf, "ON");
    bool has_mode =
        slurm_get_preempt_mode(log, conf, PREEMPT_MODE_OFF) != PREEMPT_MODE_OFF || is_suspend;
    if (mode_value && is_suspend && !slurm_preempt_mode_contains(conf, "GANG"))
        load_log_set_error(log, mode_value->location, "PreemptMode=SUSPEND requires GANG");
    if (mode_value && has_mode && preemption->type == PREEMPT_TYPE_NONE)
        load_log_set_error(log, mode_value->location,
                           "PreemptMode=%s requires a PreemptType; set one, or use PreemptMode=OFF",
                           mode_value->text);
    if (type_value && !has_mode && preemption->type != PREEMPT_TYPE_NONE)
        load_log_set_error(log, type_value->location,
                           "PreemptType=%s requires a PreemptMode other than OFF",
                           type_value->text);
    Millis exempt_time = slurm_get_time(log, conf, "PreemptExemptTime", 0);
    preemption->preempt_exempt_time = exempt_time == NEVER ? 0 : exempt_time;
    preemption->kill_timeout = slurm_get_count(log, conf, "KillWait", 30, UINT16_MAX) * SECOND;
    preemption->kill_timeout +=
        slurm_get_count(log, conf, "MessageTimeout", 10, UINT16_MAX) * SECOND;
}

bool slurm_load_conf_settings(SlurmSite *site, LoadLog *log)
{
    SlurmConfig *config = &site->config;
    const ConfigNode *conf = site->sources.conf;
    config->backfill.is_enabled =
        slurm_get_choice(log, conf, "SchedulerType", 1, "sched/builtin sched/backfill");
    int64_t over_time_minutes = slurm_get_count(log, conf, "OverTimeLimit", 0, UINT16_MAX);
    config->over_time_limit = over_time_minutes == UINT16_MAX ? NEVER : over_time_minutes * MINUTE;
    config->job_requeue = slurm_get_count(log, conf, "JobRequeue", 1, UINT16_MAX) > 0;
    int64_t cred_expire = slurm_get_count(log, config_get(conf, "AuthInfo"), "cred_expire",
                                          DEFAULT_CRED_EXPIRE, UINT16_MAX);
    config->requeue_delay =
        ((cred_expire < MIN_CRED_EXPIRE ? DEFAULT_CRED_EXPIRE : cred_expire) + 1) * SECOND;
    config->kill_invalid_depend =
        config_get(config_get(conf, "DependencyParameters"), "kill_invalid_depend");
    if (slurm_get_count(log, conf, "MaxJobCount", UINT32_MAX, UINT32_MAX) == 0)
        load_log_reject_value(log, config_get(conf, "MaxJobCount"), "at least 1");
    load_accounting_enforce(site, log);
    config->enforces_part_limits = get_enforce_part_limits(log, conf);
    load_select_type_parameters(config, log, conf);
    load_select_type(config, log, conf);
    load_priority(site, log);
    load_preemption(&config->preemption, log, conf);
    slurm_report_unmodelled_keys(log, conf, &CONF_SCHEMA);
    return !log->has_failed;
}
