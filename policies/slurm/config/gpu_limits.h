/* Queries about the gres/gpu limits of associations and QOS. */
#pragma once

#include "policies/slurm/config/site.h"

/* Both getters return NO_LIMIT if the limit is not set. */
int64_t slurm_get_gpu_limit(const SlurmLimits *limits, LimitScope scope);
int64_t slurm_get_association_grp_gpus(const SlurmConfig *config, int32_t association);

/* Returns the location of gres/gpu in the GrpTRES of `association`, which must have a record. */
FileLocation slurm_locate_association_grp_gpus(const SiteSources *sources, int32_t association);

/* Returns, for each association, a QOS whose GrpTRES overrides the association's GPU limit for some
 * job in its subtree, or NONE. Free the result with g_free. */
int32_t *slurm_find_overriding_qos(const SlurmSite *site);
