/* Determines which accounts and QOS an association or a partition allows. All arguments are indices
 * into SlurmConfig. */
#pragma once

#include "policies/slurm/config/site.h"

/* Returns the QOS list that `association` sets or inherits; nullptr if there is none. */
const IndexArray *slurm_get_qos_list(const SubmitRules *rules, int32_t association);
/* Returns the QOS of the association's jobs that request no QOS, or NONE. */
int32_t slurm_get_default_qos(const SlurmSite *site, int32_t association);

/* Returns whether the QOS list of `association` includes `qos`. Always true unless
 * AccountingStorageEnforce includes qos. */
bool slurm_association_allows_qos(const SubmitRules *rules, int32_t association, int32_t qos);
/* Returns whether `partition` allows `account`. An entry in AllowAccounts or DenyAccounts also
 * applies to the descendants of the listed account. */
bool slurm_partition_allows_account(const SlurmSite *site, int32_t partition, int32_t account);
/* Returns whether both `partition` and `association` allow `qos`. False if `qos` is NONE. */
bool slurm_is_qos_allowed(const SlurmSite *site, int32_t partition, int32_t association,
                          int32_t qos);
