#include "policies/slurm/config/assoc_resolver.h"

#include "policies/slurm/config/partitions.h"
#include "policies/slurm/config/qos.h"
#include "policies/slurm/config/submit_target.h"
#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/trace/trace_column.h"
#include "sim/util/units.h"

#include <math.h>

typedef struct {
    SlurmSite *site;
    LoadLog *log;
    const SlurmUserTable *users;
    RecordMap teams;
    /* Maps a job's account or team, and its user, to the resolved team + 1. */
    GHashTable *team_cache;

    /* Counts of distinct pairs of account and user. */
    int32_t assumed_member_count; /* added to an account whose users are unknown */
    int32_t redirected_count;     /* charged to the user's default account instead */
    int32_t unmatched_count;      /* added with no shares, since the user has no association */
} AssocResolver;

/* Adds an association that has no record. `share` is on the scale of a team's `share` key. */
static int32_t add_generated_association(AssocResolver *resolver, int32_t parent, const char *name,
                                         bool is_user, double share)
{
    SlurmSite *site = resolver->site;
    int32_t association =
        slurm_add_association(site, resolver->log, parent, name, is_user, nullptr);
    if (!resolver->log->has_failed)
        site->config.associations.data[association].shares =
            (int64_t)ceil(CLAMP(share, 0, INT32_MAX) * slurm_get_share_scale(&site->sources));
    return association;
}

/* Returns the account of `team`, and adds the account if it is missing. Invalid values and parent
 * cycles are ignored here, because the scenario parser reports them later. */
static int32_t find_or_add_team_account(AssocResolver *resolver, const ConfigNode *team, int depth)
{
    if (depth > MAX_TEAM_DEPTH)
        return 0;
    const SlurmNameIndex *names = &resolver->site->names;
    const char *parent_name = config_get_text(team, "parent");
    int32_t parent = 0;
    if (parent_name) {
        const ConfigNode *parent_team = record_map_find(&resolver->teams, parent_name);
        parent = parent_team ? find_or_add_team_account(resolver, parent_team, depth + 1)
                             : slurm_find_account(names, parent_name);
    }
    int32_t account = slurm_find_account(names, team->key);
    if (account != NONE)
        return account;
    double share = 1;
    if (config_get_text(team, "share"))
        number_parse(config_get_text(team, "share"), &share);
    return add_generated_association(resolver, MAX(parent, 0), team->key, false, share);
}

static bool has_association(const SlurmSite *site, const char *account, const char *user)
{
    if (slurm_find_association(&site->names, account, user, nullptr) != NONE)
        return true;
    FOR_EACH (partition, site->config.partitions)
        if (slurm_find_association(&site->names, account, user, partition->name) != NONE)
            return true;
    return false;
}

/* Returns the account that a job of `user` with `account_name` is charged to. If Slurm would reject
 * the job, returns the requested account, or NONE if the account does not exist. */
static int32_t resolve_account(AssocResolver *resolver, const char *account_name, const char *user)
{
    const SlurmSite *site = resolver->site;
    int32_t account = slurm_find_account(&site->names, account_name);
    if (account != NONE && has_association(site, account_name, user))
        return account;
    bool omits_account = g_str_equal(account_name, DEFAULT_TEAM_NAME);
    bool omits_user = g_str_equal(user, DEFAULT_USER_NAME);
    /* The user is assumed to be a member if the trace or the site's files have no membership
     * data. */
    bool assumes_membership =
        !site->sources.defines_accounts ||
        (account == NONE
             ? omits_account && omits_user
             : omits_user || !config_get(site->sources.associations.data[account], "Users"));
    bool is_enforced = site->rules.enforces_associations;
    g_autofree char *lower_user = g_ascii_strdown(user, -1);
    int32_t user_index = string_table_find(&resolver->users->names, lower_user);
    if (user_index != NONE && (omits_account || (!assumes_membership && !is_enforced))) {
        resolver->redirected_count += !omits_account;
        return resolver->users->default_accounts.data[user_index];
    }
    if (!assumes_membership && is_enforced)
        return account;
    resolver->assumed_member_count += assumes_membership;
    resolver->unmatched_count += !assumes_membership;
    double share = assumes_membership ? 1 : 0;
    if (account == NONE)
        account = add_generated_association(resolver, 0, account_name, false, share);
    add_generated_association(resolver, account, user, true, share);
    return account;
}

static int32_t resolve_team(AssocResolver *resolver, Trace *trace, const Job *job)
{
    int32_t label_index = trace_get_attributes(trace, job)->account;
    /* Account labels are negated so that they cannot collide with team indices. */
    gint64 key =
        (gint64)(label_index == NONE ? job->team : -1 - label_index) * INT32_MAX + job->user;
    int32_t cached_value = GPOINTER_TO_INT(g_hash_table_lookup(resolver->team_cache, &key));
    if (cached_value)
        return cached_value - 1;
    const char *name = label_index == NONE ? trace->teams.strings.data[job->team]
                                           : trace->labels.strings.data[label_index];
    int32_t account = resolve_account(resolver, name, trace->users.strings.data[job->user]);
    if (account != NONE)
        name = resolver->site->config.associations.data[account].name;
    /* Account names are case-insensitive and team names are not, so use the scenario's spelling. */
    const ConfigNode *specified_team = record_map_find(&resolver->teams, name);
    int32_t team = string_table_intern(&trace->teams, specified_team ? specified_team->key : name);
    g_hash_table_insert(resolver->team_cache, g_memdup2(&key, sizeof key),
                        GINT_TO_POINTER(team + 1));
    return team;
}

/* Adds the QOS `name`, which may be nullptr, if it is undefined. If the QOS table is enforced, the
 * QOS is not added, so that the job is rejected at submission. */
static void add_requested_qos(SlurmSite *site, LoadLog *log, const char *name)
{
    if (!name || (site->sources.defines_qos && site->rules.enforces_qos) ||
        slurm_find_qos(&site->names, name) != NONE)
        return;
    slurm_add_qos(site, log, name, nullptr);
    if (site->sources.defines_qos && load_log_is_first_report(log, "unlisted", "QOS"))
        scenario_add_assumption(
            &log->diagnostics, "QOS",
            "A QOS missing from the QOS table, such as '%.60s', has no priority or limits, because "
            "AccountingStorageEnforce does not include qos.",
            name);
}

/* Adds the partitions of `partition_list`, which may be nullptr, if slurm.conf defines no
 * partitions. */
static void add_requested_partitions(SlurmSite *site, LoadLog *log, const char *partition_list)
{
    if (site->sources.defines_partitions)
        return;
    g_auto(GStrv) names = token_list_split(partition_list);
    for (char **name = names; *name; name++)
        if (slurm_find_partition(&site->names, *name) == NONE)
            slurm_add_partition(site, log, *name, nullptr);
}

static void report_assumptions(const AssocResolver *resolver)
{
    const SlurmSite *site = resolver->site;
    Scenario *diagnostics = &resolver->log->diagnostics;
    if (!site->sources.defines_accounts)
        scenario_add_assumption(diagnostics, "accounts",
                                "No accounts are specified (policy.slurm.accounts, from `sacctmgr "
                                "dump`), so each team is an account with no Slurm limits. Shares "
                                "are equal unless the scenario specifies them.");
    else if (resolver->assumed_member_count > 0)
        scenario_add_assumption(diagnostics, "accounts",
                                "Jobs that specify no user, or whose account has no users, run as "
                                "placeholder users with 1 share each.");
    if (resolver->redirected_count > 0)
        scenario_add_assumption(
            diagnostics, "accounts",
            "Associations are not enforced, so users with no association for the requested account "
            "(user-account pairs: %s) are billed to their default account.",
            format_count(resolver->redirected_count).text);
    if (resolver->unmatched_count > 0)
        scenario_add_assumption(diagnostics, "accounts",
                                "Associations are not enforced, so users with no association "
                                "(count: %s) run with no shares.",
                                format_count(resolver->unmatched_count).text);
    if (!site->sources.defines_qos && site->config.qos.count > 1)
        scenario_add_assumption(diagnostics, "QOS",
                                "No QOS table is specified (policy.slurm.qos, from `sacctmgr -P "
                                "show qos`), so no QOS has a priority, limits or a Preempt list.");
    if (!site->sources.defines_partitions)
        scenario_add_assumption(diagnostics, "partitions",
                                "The configuration defines no partitions, so each requested "
                                "partition has all nodes and no limits.");
}

bool slurm_resolve_job_accounts(SlurmSite *site, LoadLog *log, const SlurmUserTable *users,
                                const ConfigNode *teams, Trace *trace)
{
    for (int32_t i = 0; i < trace->attributes.count && !log->has_failed; i++) {
        const JobAttributes *attributes = &trace->attributes.data[i];
        add_requested_qos(site, log, slurm_get_label_text(trace, attributes->qos));
        add_requested_partitions(site, log, slurm_get_label_text(trace, attributes->partition));
    }
    if (!site->sources.defines_accounts) {
        int32_t root_user = slurm_find_association(&site->names, "root", "root", nullptr);
        site->config.associations.data[root_user].shares = slurm_get_share_scale(&site->sources);
    }
    g_autoptr(GHashTable) team_cache =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    AssocResolver resolver = {.site = site,
                              .log = log,
                              .users = users,
                              .teams = record_map_make((ConfigNode *)teams),
                              .team_cache = team_cache};
    FOR_EACH (team, teams->items)
        find_or_add_team_account(&resolver, *team, 0);
    FOR_EACH (job, trace->jobs)
        if (!log->has_failed)
            job->team = resolve_team(&resolver, trace, job);
    record_map_clear(&resolver.teams);
    report_assumptions(&resolver);
    return !log->has_failed;
}
