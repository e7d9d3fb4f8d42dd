#include "policies/slurm/config/associations.h"

#include "policies/slurm/config/qos.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/config/tres.h"
#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/util/units.h"

constexpr int MAX_ASSOCIATIONS = 1000000;
constexpr int GENERATED_SHARE_SCALE = 1000;
/* `sacctmgr dump` writes Fairshare=parent as the value of SLURMDB_FS_USE_PARENT. */
constexpr char FAIRSHARE_PARENT_VALUES[] = "parent 2147483647";

void slurm_user_table_clear(SlurmUserTable *users)
{
    string_table_clear(&users->names);
    ARRAY_FREE(users->default_accounts);
}

int slurm_get_share_scale(const SiteSources *sources)
{
    return sources->defines_accounts ? 1 : GENERATED_SHARE_SCALE;
}

/* Returns the rules of the association that is about to be appended under `parent`. */
static AssociationRules load_rules(SlurmSite *site, LoadLog *log, int32_t parent,
                                   const ConfigNode *record)
{
    const AssociationRules *association_rules = site->rules.associations.data;
    AssociationRules rules = {
        .qos_list_owner = parent == NONE ? NONE : association_rules[parent].qos_list_owner,
        .default_qos = parent == NONE ? NONE : association_rules[parent].default_qos};
    const ConfigNode *qos_list = config_get(record, "QOS");
    if (qos_list) {
        if (rules.qos_list_owner != NONE)
            FOR_EACH (qos, association_rules[rules.qos_list_owner].qos_list)
                ARRAY_PUSH(rules.qos_list, *qos);
        slurm_update_qos_list(site, log, qos_list, &rules.qos_list);
        rules.qos_list_owner = site->rules.associations.count;
    }
    const ConfigNode *default_qos = config_get(record, "DefaultQOS");
    if (default_qos && !g_str_equal(default_qos->text, "-1"))
        rules.default_qos =
            slurm_find_or_add_qos(site, log, default_qos->text, default_qos->location);
    return rules;
}

int32_t slurm_add_association(SlurmSite *site, LoadLog *log, int32_t parent, const char *name,
                              bool is_user, const ConfigNode *record)
{
    SlurmConfig *config = &site->config;
    FileLocation location = record ? record->location : (FileLocation){};
    const char *account = is_user ? config->associations.data[parent].name : name;
    const char *user = is_user ? name : nullptr;
    const char *partition = config_get_text(record, "Partition");
    if (slurm_find_association(&site->names, account, user, partition) != NONE)
        load_log_set_error(log, location, "duplicate association for '%.60s'", name);
    else if (config->associations.count == MAX_ASSOCIATIONS)
        load_log_set_error(log, location, "association count exceeds the maximum of %s",
                           format_count(MAX_ASSOCIATIONS).text);
    else if (!ARRAY_TRY_RESERVE(config->associations, config->associations.count + 1))
        load_log_set_out_of_memory(log);
    if (log->has_failed)
        return 0;

    int64_t inherited_priority = parent == NONE ? 0 : config->associations.data[parent].priority;
    Association association = {
        .name = g_strdup(name),
        .is_user = is_user,
        .parent = parent,
        .partition = partition ? slurm_find_partition(&site->names, partition) : NONE,
        .team = NONE,
        .shares = parent == NONE ? 1 : FS_USE_PARENT,
        .priority = slurm_get_clearable_count(log, record, "Priority", inherited_priority),
    };
    const char *fairshare = config_get_text(record, "Fairshare");
    if (!fairshare || !token_list_contains(FAIRSHARE_PARENT_VALUES, fairshare))
        association.shares = slurm_get_clearable_count(log, record, "Fairshare", 1);
    slurm_load_limits(site, log, record, &association.limits);
    slurm_report_unmodelled_keys(log, record, is_user ? &USER_SCHEMA : &ACCOUNT_SCHEMA);
    AssociationRules rules = load_rules(site, log, parent, record);
    ARRAY_PUSH(config->associations, association);
    ARRAY_PUSH(site->rules.associations, rules);
    ARRAY_PUSH(site->sources.associations, record);
    return slurm_intern_association(&site->names, account, user, partition);
}

/* A user with no DefaultAccount defaults to the first account that lists the user. */
static void add_users(SlurmSite *site, LoadLog *log, int32_t account,
                      const ConfigNode *account_record, SlurmUserTable *users)
{
    FOR_EACH (user_entry, slurm_record_get_map(account_record, "Users")->items) {
        const ConfigNode *record = *user_entry;
        g_autofree char *name = g_ascii_strdown(record->key, (gssize)strcspn(record->key, "/"));
        slurm_add_association(site, log, account, name, true, record);
        int32_t user = string_table_intern(&users->names, name);
        if (user == users->default_accounts.count)
            ARRAY_PUSH(users->default_accounts, account);
        if (token_list_contains(config_get_text(record, "DefaultAccount"),
                                site->config.associations.data[account].name))
            users->default_accounts.data[user] = account;
    }
}

/* Adds the account's missing ancestors, then the account, then its users. */
static int32_t find_or_add_account(SlurmSite *site, LoadLog *log, const RecordMap *accounts,
                                   const ConfigNode *record, int depth, SlurmUserTable *users)
{
    int32_t account = slurm_find_account(&site->names, record->key);
    if (account != NONE)
        return account;
    const ConfigNode *parent_name = config_get(record, "Parent");
    const ConfigNode *parent_record =
        parent_name ? record_map_find(accounts, parent_name->text) : nullptr;
    int32_t parent = 0;
    if (parent_name && !parent_record && !token_list_contains("root", parent_name->text))
        load_log_set_error(log, parent_name->location, "parent account '%.60s' is not defined",
                           parent_name->text);
    else if (depth > MAX_TEAM_DEPTH)
        load_log_set_error(
            log, record->location,
            "the parents of account '%.60s' form a cycle or exceed the maximum depth of %d",
            record->key, MAX_TEAM_DEPTH);
    else if (parent_record)
        parent = find_or_add_account(site, log, accounts, parent_record, depth + 1, users);
    account = slurm_add_association(site, log, parent, record->key, false, record);
    add_users(site, log, account, record, users);
    return account;
}

bool slurm_load_associations(SlurmSite *site, LoadLog *log, const ConfigNode *accounts,
                             SlurmUserTable *users)
{
    g_auto(RecordMap) account_map = record_map_make((ConfigNode *)accounts);
    const ConfigNode *root = record_map_find(&account_map, "root");
    site->sources.defines_accounts =
        accounts->items.count > (root ? 1 : 0) || config_get(root, "Users");
    slurm_add_association(site, log, NONE, "root", false, root);
    if (log->has_failed)
        return false;
    add_users(site, log, 0, root, users);
    if (slurm_find_association(&site->names, "root", "root", nullptr) == NONE)
        slurm_add_association(site, log, 0, "root", true, nullptr);
    FOR_EACH (record, accounts->items)
        if (!log->has_failed)
            find_or_add_account(site, log, &account_map, *record, 0, users);
    return !log->has_failed;
}
