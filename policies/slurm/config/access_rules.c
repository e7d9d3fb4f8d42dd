#include "policies/slurm/config/access_rules.h"

#include "policies/slurm/parser/token_list.h"

const IndexArray *slurm_get_qos_list(const SubmitRules *rules, int32_t association)
{
    int32_t owner = rules->associations.data[association].qos_list_owner;
    return owner == NONE ? nullptr : &rules->associations.data[owner].qos_list;
}

int32_t slurm_get_default_qos(const SlurmSite *site, int32_t association)
{
    int32_t default_qos = site->rules.associations.data[association].default_qos;
    if (default_qos != NONE)
        return default_qos;
    const IndexArray *qos_list = slurm_get_qos_list(&site->rules, association);
    return qos_list && qos_list->count == 1 ? qos_list->data[0]
                                            : slurm_find_qos(&site->names, "normal");
}

bool slurm_association_allows_qos(const SubmitRules *rules, int32_t association, int32_t qos)
{
    const IndexArray *qos_list = slurm_get_qos_list(rules, association);
    if (!rules->enforces_qos || !qos_list)
        return true;
    FOR_EACH (allowed_qos, *qos_list)
        if (*allowed_qos == qos)
            return true;
    return false;
}

bool slurm_partition_allows_account(const SlurmSite *site, int32_t partition, int32_t account)
{
    const Association *associations = site->config.associations.data;
    const PartitionRules *rules = &site->rules.partitions.data[partition];
    const char *account_list = rules->allow_accounts ? rules->allow_accounts : rules->deny_accounts;
    bool is_listed = false;
    for (int32_t ancestor = account; account_list && ancestor != NONE;
         ancestor = associations[ancestor].parent)
        is_listed |= token_list_contains(account_list, associations[ancestor].name);
    return rules->allow_accounts ? is_listed : !is_listed;
}

bool slurm_is_qos_allowed(const SlurmSite *site, int32_t partition, int32_t association,
                          int32_t qos)
{
    if (qos == NONE || !slurm_association_allows_qos(&site->rules, association, qos))
        return false;
    const PartitionRules *rules = &site->rules.partitions.data[partition];
    const char *name = site->config.qos.data[qos].name;
    return rules->allow_qos ? token_list_contains(rules->allow_qos, name)
                            : !token_list_contains(rules->deny_qos, name);
}
