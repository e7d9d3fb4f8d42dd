/* Determines which jobs a site can preempt. */
#pragma once

#include "policies/diagnostics/policy_capabilities.h"
#include "policies/slurm/config/site.h"

/* The preemptable jobs of one QOS under preempt/qos, or of one partition under
 * preempt/partition_prio. */
typedef struct {
    const char *name;
    const ConfigNode *record; /* or nullptr */
    PreemptMode mode;
    Millis grace_time, exempt_time;
} PreempteeClass;

typedef ARRAY(PreempteeClass) PreempteeClasses;

/* The caller frees the array. */
PreempteeClasses slurm_list_preemptee_classes(const SlurmSite *site);
/* Summarises the site's preemption for the policy-independent diagnostics. */
PolicyCapabilities slurm_get_capabilities(const SlurmSite *site);
