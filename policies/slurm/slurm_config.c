#include "policies/slurm/slurm_config.h"

void slurm_config_clear(SlurmConfig *config)
{
    FOR_EACH (partition, config->partitions) {
        g_free(partition->name);
        ARRAY_FREE(partition->nodes);
    }
    FOR_EACH (association, config->associations)
        g_free(association->name);
    FOR_EACH (qos, config->qos) {
        g_free(qos->name);
        ARRAY_FREE(qos->preemptee_qos);
    }
    FOR_EACH (switch_record, config->topology.switches)
        ARRAY_FREE(switch_record->nodes);
    FOR_EACH (reservation, config->reservations) {
        g_free(reservation->name);
        ARRAY_FREE(reservation->nodes);
    }
    string_table_clear(&config->gpu_types);
    ARRAY_FREE(config->nodes);
    ARRAY_FREE(config->partitions);
    ARRAY_FREE(config->associations);
    ARRAY_FREE(config->qos);
    ARRAY_FREE(config->topology.switches);
    ARRAY_FREE(config->topology.block_sizes);
    ARRAY_FREE(config->reservations);
}
