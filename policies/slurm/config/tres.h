/* Loads limits and weights, which are specified by trackable resource (TRES). Both functions add
 * each referenced GPU type to `site`, and update the `first_*` fields of `site->sources`. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

/* `record` is an association record, a QOS record or nullptr. */
void slurm_load_limits(SlurmSite *site, LoadLog *log, const ConfigNode *record,
                       SlurmLimits *limits);
/* `items` is the value of PriorityWeightTRES or TRESBillingWeights, or nullptr. */
void slurm_load_tres_weights(SlurmSite *site, LoadLog *log, const ConfigNode *items,
                             double weights[MAX_TRES]);
