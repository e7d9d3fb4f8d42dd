#include "sim/config/scenario/accounting.h"

#include "sim/util/random.h"
#include "sim/util/units.h"

#include <math.h>

constexpr int MAX_SHARED_ACCOUNTS = 100;

typedef struct {
    ConfigNode *shared_accounts, *inflation;
} RawAccountingConfig;

typedef struct {
    ConfigNode *teams;
    double fraction;
} RawSharedAccountConfig;

static const Setting SHARED_ACCOUNT_SETTINGS[] = {
    {FIELD_SETTING(RawSharedAccountConfig, teams, SETTING_TREE), .required = true,
     .help = "teams whose jobs are billed to this account"},
    {FIELD_SETTING(RawSharedAccountConfig, fraction, SETTING_FRACTION), "1",
     .help = "fraction of those teams' jobs that is billed to this account"},
    {},
};

typedef struct {
    ConfigNode *users;
    int32_t priority;
} RawInflationConfig;

static const Setting INFLATION_SETTINGS[] = {
    {FIELD_SETTING(RawInflationConfig, users, SETTING_TREE), .required = true,
     .help = "user names, or a fraction of users to select at random"},
    {FIELD_SETTING(RawInflationConfig, priority, SETTING_INTEGER), .required = true,
     .min = -INT32_MAX, .help = "minimum priority of those users' jobs"},
    {},
};

const Setting ACCOUNTING_SETTINGS[] = {
    {FIELD_SETTING(RawAccountingConfig, shared_accounts, SETTING_TREE),
     .help = "teams that are billed for other teams' jobs, by name",
     .keys = SHARED_ACCOUNT_SETTINGS, .nesting = NESTED_BY_NAME},
    {FIELD_SETTING(RawAccountingConfig, inflation, SETTING_TREE),
     .help = "priority inflation by selected users", .keys = INFLATION_SETTINGS},
    {},
};

/* Sampling hashes the job's id, so the result is independent of the other jobs. */
static bool is_job_sampled(const Scenario *scenario, JobId job, const char *account,
                           double fraction)
{
    IdBuffer buffer;
    return hash_to_fraction(scenario->seed, trace_format_job_id(&scenario->trace, job, &buffer),
                            g_str_hash(account)) < fraction;
}

static bool apply_shared_account(ScenarioParser *parser, ConfigNode *config)
{
    Trace *trace = &parser->scenario->trace;
    RawSharedAccountConfig raw_config = {};
    if (!settings_bind(config, SHARED_ACCOUNT_SETTINGS, &raw_config, "a shared account",
                       parser->error))
        return false;
    int32_t account = string_table_intern(&trace->teams, config->key);
    g_autofree bool *team_uses_account =
        config_select_names(raw_config.teams, &trace->teams, "team", parser->error);
    if (!team_uses_account)
        return false;
    if (team_uses_account[account])
        return set_input_error(parser->error, raw_config.teams->location,
                               "shared account '%s' cannot include itself in `teams`", config->key);
    for (JobId id = 0; id < trace->jobs.count; id++) {
        Job *job = &trace->jobs.data[id];
        JobAttributes attributes = *trace_get_attributes(trace, job);
        if (!team_uses_account[job->team] || attributes.service != NONE ||
            attributes.true_team != NONE ||
            !is_job_sampled(parser->scenario, id, config->key, raw_config.fraction))
            continue;
        attributes.true_team =
            string_table_intern(&trace->labels, trace->teams.strings.data[job->team]);
        job->team = account;
        job->attributes = trace_intern_attributes(trace, &attributes);
        if (job->attributes == NONE)
            return set_out_of_memory_error(parser->error);
    }
    return true;
}

bool scenario_parse_shared_accounts(ScenarioParser *parser, ConfigNode *accounting)
{
    RawAccountingConfig raw_config = {};
    if (accounting &&
        !settings_bind(accounting, ACCOUNTING_SETTINGS, &raw_config, "accounting", parser->error))
        return false;
    const ConfigNode *accounts = raw_config.shared_accounts;
    if (!accounts)
        return true;
    if (accounts->kind != CONFIG_MAP || accounts->items.count > MAX_SHARED_ACCOUNTS)
        return set_input_error(parser->error, accounts->location,
                               "shared_accounts must be a map of at most %d accounts, such as {ci: "
                               "{teams: [nlp], fraction: 50%%}}",
                               MAX_SHARED_ACCOUNTS);
    FOR_EACH (account, accounts->items)
        if (!apply_shared_account(parser, *account))
            return false;
    return true;
}

/* Selection sampling: selects exactly round(fraction * user_count) users, uniformly. Returns a flag
 * for each user, or nullptr on error. */
static bool *sample_users(ScenarioParser *parser, ConfigNode *value)
{
    const Scenario *scenario = parser->scenario;
    double fraction;
    Setting setting = {.key = "users", .type = SETTING_FRACTION};
    if (!setting_bind(value, &setting, &fraction, parser->error))
        return nullptr;
    int32_t user_count = scenario->trace.users.strings.count;
    bool *is_sampled = TRY_NEW(bool, user_count);
    if (!is_sampled) {
        set_out_of_memory_error(parser->error);
        return nullptr;
    }
    double remaining_count = round(fraction * user_count);
    for (int32_t user = 0; user < user_count; user++) {
        is_sampled[user] =
            hash_to_fraction(scenario->seed, "inflation", user) * (user_count - user) <
            remaining_count;
        remaining_count -= is_sampled[user];
    }
    return is_sampled;
}

bool scenario_parse_inflation(ScenarioParser *parser, ConfigNode *config)
{
    Scenario *scenario = parser->scenario;
    RawInflationConfig inflation = {};
    if (!config)
        return true;
    if (!settings_bind(config, INFLATION_SETTINGS, &inflation, "inflation", parser->error))
        return false;
    const char *text = inflation.users->text;
    double number;
    bool is_fraction = text && (number_parse(text, &number) || percentage_parse(text, &number));
    scenario->inflating_users =
        is_fraction
            ? sample_users(parser, inflation.users)
            : config_select_names(inflation.users, &scenario->trace.users, "user", parser->error);
    if (!scenario->inflating_users)
        return false;
    bool has_raised_priority = false;
    FOR_EACH (job, scenario->trace.jobs)
        if (scenario->inflating_users[job->user] && job->priority < inflation.priority &&
            !trace_is_replica(&scenario->trace, job)) {
            job->priority = inflation.priority;
            has_raised_priority = true;
        }
    if (!has_raised_priority)
        scenario_add_warning(scenario, "inflation-unused", config->location,
                             "inflation has no effect: no selected job has a priority below %d "
                             "(users in the trace: %s)",
                             inflation.priority,
                             format_count(scenario->trace.users.strings.count).text);
    return true;
}
