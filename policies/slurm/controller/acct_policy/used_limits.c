#include "policies/slurm/controller/acct_policy/used_limits.h"

#include "sim/util/hash.h"

DEFINE_HASH_TABLE(create_counter_table, UsedLimitsKey)

struct UsedLimitsTable {
    const SlurmConfig *config;
    GHashTable *counters;        /* UsedLimits by UsedLimitsKey */
    ARRAY(UsedLimits *) budgets; /* the counters of the owners that have a budget */
    bool has_run_mins;
};

static void free_used_limits(void *used_limits)
{
    g_free(((UsedLimits *)used_limits)->node_job_counts);
    g_free(used_limits);
}

UsedLimits *used_limits_table_get(UsedLimitsTable *self, UsedLimitsKey key)
{
    UsedLimits *used_counters = g_hash_table_lookup(self->counters, &key);
    if (!used_counters) {
        used_counters = g_new0(UsedLimits, 1);
        used_counters->is_decayed =
            key.owner_type != LIMIT_OWNER_QOS || !self->config->qos.data[key.owner].no_decay;
        g_hash_table_insert(self->counters, g_memdup2(&key, sizeof key), used_counters);
    }
    return used_counters;
}

static bool is_any_tres_limited(const int64_t limits[MAX_TRES])
{
    for (int32_t tres = 0; tres < MAX_TRES; tres++)
        if (limits[tres] != NO_LIMIT)
            return true;
    return false;
}

/* The counters of a budget exist before any job uses them, because the initial usage decays from
 * time 0. */
static void register_owner(UsedLimitsTable *self, LimitOwnerType owner_type, int32_t owner,
                           const SlurmLimits *limits)
{
    UsedLimitsKey key = {owner_type, owner, SCOPE_GROUP, NONE};
    if (is_any_tres_limited(limits->tres_minutes[SCOPE_GROUP]) ||
        limits->wall_minutes[SCOPE_GROUP] != NO_LIMIT)
        ARRAY_PUSH(self->budgets, used_limits_table_get(self, key));
    for (LimitScope scope = 0; scope < SCOPE_COUNT; scope++)
        self->has_run_mins |= is_any_tres_limited(limits->tres_run_minutes[scope]);
}

/* Does nothing unless the owner has a budget. */
static void add_initial_usage(UsedLimitsTable *self, LimitOwnerType owner_type, int32_t owner,
                              const SlurmUsage *usage)
{
    UsedLimits *used_counters =
        g_hash_table_lookup(self->counters, &(UsedLimitsKey){owner_type, owner, SCOPE_GROUP, NONE});
    if (!used_counters)
        return;
    for (int32_t tres = 0; tres < MAX_TRES; tres++)
        used_counters->usage_secs[tres] += usage->tres_seconds[tres];
    used_counters->usage_secs[PSEUDO_TRES_JOBS] += usage->wall_seconds;
}

UsedLimitsTable *used_limits_table_new(const SlurmConfig *config)
{
    UsedLimitsTable *self = g_new(UsedLimitsTable, 1);
    *self = (UsedLimitsTable){config, .counters = create_counter_table(g_free, free_used_limits)};
    if (!config->enforces_limits)
        return self;
    const Association *associations = config->associations.data;
    for (int32_t index = 0; index < config->associations.count; index++) {
        register_owner(self, LIMIT_OWNER_ASSOC, index, &associations[index].limits);
        for (int32_t ancestor = index; ancestor != NONE; ancestor = associations[ancestor].parent)
            add_initial_usage(self, LIMIT_OWNER_ASSOC, ancestor, &associations[index].usage);
    }
    for (int32_t index = 0; index < config->qos.count; index++) {
        register_owner(self, LIMIT_OWNER_QOS, index, &config->qos.data[index].limits);
        add_initial_usage(self, LIMIT_OWNER_QOS, index, &config->qos.data[index].usage);
    }
    return self;
}

void used_limits_table_free(UsedLimitsTable *self)
{
    g_hash_table_destroy(self->counters);
    ARRAY_FREE(self->budgets);
    g_free(self);
}

bool used_limits_table_has_budgets(const UsedLimitsTable *self)
{
    return self->budgets.count;
}

bool used_limits_table_has_run_mins(const UsedLimitsTable *self)
{
    return self->has_run_mins;
}

void used_limits_table_decay_usage(UsedLimitsTable *self, double factor)
{
    FOR_EACH (used_counters, self->budgets)
        if ((*used_counters)->is_decayed)
            for (int32_t tres = 0; tres < LIMIT_TRES_COUNT; tres++)
                (*used_counters)->usage_secs[tres] *= factor;
}

void used_limits_table_reset_usage(UsedLimitsTable *self)
{
    FOR_EACH (used_counters, self->budgets)
        memset((*used_counters)->usage_secs, 0, sizeof(*used_counters)->usage_secs);
}
