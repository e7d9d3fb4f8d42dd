/* Identifies each limit that an association or a QOS can set. */
#pragma once

#include "policies/slurm/controller/state/job_details.h"

typedef enum {
    LIMIT_SPEC_TRES,          /* GrpTRES, MaxTRES*, GrpJobs, MaxJobs* */
    LIMIT_SPEC_TRES_MINS,     /* GrpTRESMins, MaxTRESMins, GrpWall, MaxWall */
    LIMIT_SPEC_TRES_RUN_MINS, /* GrpTRESRunMins, MaxTRESRunMins* */
    LIMIT_SPEC_SUBMIT_JOBS,   /* GrpSubmit, MaxSubmit* */
    LIMIT_SPEC_TRES_PER_NODE, /* MaxTRESPerNode */
    LIMIT_SPEC_MIN_TRES,      /* MinTRES */
    LIMIT_SPEC_TYPE_COUNT
} LimitSpecType;

typedef struct {
    LimitSpecType type;
    LimitScope scope;
    int32_t tres; /* may be PSEUDO_TRES_JOBS */
} LimitSpec;

typedef ARRAY(LimitSpec) LimitSpecArray;

/* Returns the value of `spec` in `limits`, or NO_LIMIT if it is unset. */
int64_t limit_spec_get_value(LimitSpec spec, const SlurmLimits *limits);
/* Returns squeue's Reason for a job held by `spec`, which is a QOS limit if `is_qos_limit` and
 * otherwise an association limit. The string is interned. */
const char *limit_spec_get_reason(LimitSpec spec, bool is_qos_limit);
/* Returns the limits that any association or QOS sets. The array is empty unless limits are
 * enforced. The caller frees the array. */
LimitSpecArray limit_spec_list_enforced_limits(const SlurmConfig *config);
