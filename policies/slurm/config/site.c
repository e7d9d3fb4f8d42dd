#include "policies/slurm/config/site.h"

void slurm_site_clear(SlurmSite *site)
{
    slurm_config_clear(&site->config);
    slurm_name_index_clear(&site->names);
    FOR_EACH (association, site->rules.associations)
        ARRAY_FREE(association->qos_list);
    ARRAY_FREE(site->rules.associations);
    ARRAY_FREE(site->rules.partitions);
    ARRAY_FREE(site->sources.partitions);
    ARRAY_FREE(site->sources.qos);
    ARRAY_FREE(site->sources.associations);
    ARRAY_FREE(site->account_by_team);
    g_free(site->overriding_qos);
}
