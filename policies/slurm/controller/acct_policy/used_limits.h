/* The counters that accounting limits are compared with. */
#pragma once

#include "policies/slurm/controller/state/job_details.h"

/* The usage of an association, of a QOS, or of one user or account within a QOS. */
struct UsedLimits {
    int64_t tres[LIMIT_TRES_COUNT];         /* allocated to running jobs */
    double usage_secs[LIMIT_TRES_COUNT];    /* TRES-seconds charged so far */
    double tres_run_secs[LIMIT_TRES_COUNT]; /* TRES-seconds of time limits, not yet charged */
    int64_t submit_jobs;
    /* The running job count of each node, so that a shared node counts once against a node limit.
     * nullptr if there is no node limit. */
    int32_t *node_job_counts;
    bool is_decayed; /* whether `usage_secs` decays */
};

typedef enum : int32_t { LIMIT_OWNER_ASSOC, LIMIT_OWNER_QOS, LIMIT_OWNER_TEAM } LimitOwnerType;

typedef struct {
    LimitOwnerType owner_type;
    int32_t owner; /* the index of the association, QOS or team */
    LimitScope scope;
    int32_t member; /* the user or the account within the owner, or NONE */
} UsedLimitsKey;

typedef struct UsedLimitsTable UsedLimitsTable;

UsedLimitsTable *used_limits_table_new(const SlurmConfig *config);
void used_limits_table_free(UsedLimitsTable *self);

/* Creates the counters if they do not exist. Their address is stable. */
UsedLimits *used_limits_table_get(UsedLimitsTable *self, UsedLimitsKey key);

/* Returns whether any budget, that is GrpTRESMins or GrpWall, is enforced. */
bool used_limits_table_has_budgets(const UsedLimitsTable *self);
/* Returns whether any limit on TRESRunMins is enforced. */
bool used_limits_table_has_run_mins(const UsedLimitsTable *self);

/* Both functions change `usage_secs` of the budget counters. The usage of a QOS with NoDecay is
 * reset, but never decays. */
void used_limits_table_decay_usage(UsedLimitsTable *self, double factor);
void used_limits_table_reset_usage(UsedLimitsTable *self);
