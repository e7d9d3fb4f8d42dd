/* A loaded Slurm site: the controller's configuration, and the data that job submission and the
 * diagnostics need in addition. It is immutable once loaded. */
#pragma once

#include "policies/slurm/config/name_index.h"
#include "policies/slurm/slurm_config.h"
#include "sim/config/tree/config_tree.h"

/* The maximum number of partitions, of QOS and of reservations. */
constexpr int MAX_SITE_RECORDS = 10000;
/* The maximum sum of node counts over the partitions, the switches or the reservations. */
constexpr int MAX_NODE_MEMBERSHIPS = 50000000;
/* Slurm's upper bound for bf_window. */
constexpr Millis MAX_BF_WINDOW = 30 * DAY;

typedef struct {
    bool accepts_jobs; /* State=UP or DOWN */
    int64_t gpus;      /* the GPU count of its nodes in the scenario's cluster */
    /* Comma-separated names, or nullptr. A deny list is set only if the allow list is not. */
    const char *allow_accounts, *deny_accounts, *allow_qos, *deny_qos;
} PartitionRules;

typedef struct {
    /* The nearest association, itself or an ancestor, that sets QOS; NONE if any QOS is allowed. */
    int32_t qos_list_owner;
    IndexArray qos_list; /* empty unless this association is the owner */
    int32_t default_qos; /* DefaultQOS, possibly inherited; or NONE */
} AssociationRules;

/* Determines the association, QOS and partitions of a submitted job. The arrays are parallel to the
 * SlurmConfig arrays of the same name. */
typedef struct {
    bool enforces_associations, enforces_qos; /* AccountingStorageEnforce */
    int32_t default_partition;                /* or NONE */
    ARRAY(PartitionRules) partitions;
    ARRAY(AssociationRules) associations;
} SubmitRules;

/* The records from which the configuration was loaded. The scenario's tree owns the ConfigNodes. */
typedef struct {
    const ConfigNode *conf; /* policy.slurm.conf */
    /* Parallel to the arrays of SlurmConfig; nullptr for an entry that has no record. */
    ARRAY(const ConfigNode *) partitions, qos, associations;
    const ConfigNode
        *first_limit_record;          /* the first QOS or association with a limit; or nullptr */
    const ConfigNode *first_gpu_tres; /* the first limit or weight on gres/gpu; or nullptr */
    /* Whether the site's files define accounts, QOS and partitions. Undefined entities are
     * generated from the jobs. */
    bool defines_accounts, defines_qos, defines_partitions;
    /* Whether the nodes and the topology of the scenario's cluster are generated from the site's
     * files. */
    bool provides_nodes, provides_topology;
} SiteSources;

typedef struct {
    SlurmConfig config;
    SlurmNameIndex names;
    SubmitRules rules;
    SiteSources sources;
    /* By team: the account's association, or NONE if Slurm would reject the team's jobs. */
    IndexArray account_by_team;
    int32_t *overriding_qos; /* by association; see slurm_find_overriding_qos */
} SlurmSite;

void slurm_site_clear(SlurmSite *site);
