#include "policies/slurm/controller/acct_policy/limit_spec.h"

int64_t limit_spec_get_value(LimitSpec spec, const SlurmLimits *limits)
{
    bool counts_jobs = spec.tres == PSEUDO_TRES_JOBS;
    switch (spec.type) {
    case LIMIT_SPEC_TRES:
        return counts_jobs ? limits->max_jobs[spec.scope] : limits->tres[spec.scope][spec.tres];
    case LIMIT_SPEC_TRES_MINS:
        return counts_jobs ? limits->wall_minutes[spec.scope]
                           : limits->tres_minutes[spec.scope][spec.tres];
    case LIMIT_SPEC_TRES_RUN_MINS:
        return counts_jobs ? NO_LIMIT : limits->tres_run_minutes[spec.scope][spec.tres];
    case LIMIT_SPEC_SUBMIT_JOBS:
        return counts_jobs ? limits->max_submit_jobs[spec.scope] : NO_LIMIT;
    case LIMIT_SPEC_TRES_PER_NODE:
        return counts_jobs || spec.scope != SCOPE_JOB ? NO_LIMIT : limits->tres_per_node[spec.tres];
    default:
        return counts_jobs || spec.scope != SCOPE_JOB ? NO_LIMIT : limits->min_tres[spec.tres];
    }
}

const char *limit_spec_get_reason(LimitSpec spec, bool is_qos_limit)
{
    /* The columns are the TRES up to TRES_GPU, and then jobs. The rows are LIMIT_SPEC_TRES in each
     * scope, LIMIT_SPEC_TRES_MINS for a group and for a job, and then the other types. */
    constexpr int JOBS_COLUMN = TRES_GPU + 1;
    static const char *const REASON_SUFFIXES[][JOBS_COLUMN + 1] = {
        {"GrpCpuLimit", "GrpMemLimit", "GrpNodeLimit", "GrpBilling", "GrpGRES", "GrpJobsLimit"},
        {"MaxCpuPerJobLimit", "MaxMemoryPerJob", "MaxNodePerJobLimit", "MaxBillingPerJob",
         "MaxGRESPerJob", "MaxJobsLimit"},
        {"MaxCpuPerUserLimit", "MaxMemoryPerUser", "MaxNodePerUserLimit", "MaxBillingPerUser",
         "MaxGRESPerUser", "MaxJobsPerUserLimit"},
        {"MaxCpuPerAccount", "MaxMemoryPerAccount", "MaxNodePerAccount", "MaxBillingPerAccount",
         "MaxGRESPerAccount", "MaxJobsPerAccount"},
        {"GrpCPUMinutesLimit", "GrpMemMinutes", "GrpNodeMinutes", "GrpBillingMinutes",
         "GrpGRESMinutes", "GrpWallLimit"},
        {"MaxCpuMinutesPerJobLimit", "MaxMemoryMinutesPerJob", "MaxNodeMinutesPerJob",
         "MaxBillingMinutesPerJob", "MaxGRESMinutesPerJob", "MaxWallDurationPerJobLimit"},
        {"GrpCPURunMinutesLimit", "GrpMemRunMinutes", "GrpNodeRunMinutes", "GrpBillingRunMinutes",
         "GrpGRESRunMinutes", ""},
        {"", "", "", "", "", "MaxSubmitJobLimit"},
        {"MaxCpuPerNode", "MaxMemoryPerNode", "", "MaxBillingPerNode", "MaxGRESPerNode", ""},
        {"MinCpuNotSatisfied", "MinMemory", "MinNode", "MinBilling", "MinGRES", ""},
    };
    LimitScope scope = !is_qos_limit && spec.scope == SCOPE_USER ? SCOPE_JOB : spec.scope;
    int row_index = spec.type == LIMIT_SPEC_TRES        ? (int)scope
                    : spec.type == LIMIT_SPEC_TRES_MINS ? SCOPE_COUNT + (scope == SCOPE_JOB)
                                                        : SCOPE_COUNT + (int)spec.type;
    int column_index = spec.tres == PSEUDO_TRES_JOBS ? JOBS_COLUMN : MIN(spec.tres, TRES_GPU);
    const char *prefix = spec.scope == SCOPE_ACCOUNT ? "" : is_qos_limit ? "QOS" : "Assoc";
    g_autofree char *reason =
        g_strconcat(prefix, REASON_SUFFIXES[row_index][column_index], nullptr);
    return g_intern_string(reason);
}

/* Every field of SlurmLimits is an int64_t, and NO_LIMIT is below any value that is set. */
static void merge_limits(SlurmLimits *merged_limits, const SlurmLimits *limits)
{
    for (size_t i = 0; i < sizeof *merged_limits / sizeof(int64_t); i++)
        ((int64_t *)merged_limits)[i] =
            MAX(((int64_t *)merged_limits)[i], ((const int64_t *)limits)[i]);
}

LimitSpecArray limit_spec_list_enforced_limits(const SlurmConfig *config)
{
    LimitSpecArray specs = {};
    if (!config->enforces_limits)
        return specs;
    SlurmLimits merged_limits;
    memset(&merged_limits, 0xff, sizeof merged_limits);
    FOR_EACH (association, config->associations)
        merge_limits(&merged_limits, &association->limits);
    FOR_EACH (qos, config->qos)
        merge_limits(&merged_limits, &qos->limits);
    for (LimitSpecType type = 0; type < LIMIT_SPEC_TYPE_COUNT; type++)
        for (LimitScope scope = 0; scope < SCOPE_COUNT; scope++)
            for (int32_t tres = 0; tres < LIMIT_TRES_COUNT; tres++)
                if (limit_spec_get_value((LimitSpec){type, scope, tres}, &merged_limits) !=
                    NO_LIMIT)
                    ARRAY_PUSH(specs, ((LimitSpec){type, scope, tres}));
    return specs;
}
