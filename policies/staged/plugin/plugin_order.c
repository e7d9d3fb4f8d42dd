#include "policies/staged/plugin/plugin_order.h"

#include <math.h>

/* A JobTree finds a job by its key, so a pending job's key is cached so that it stays constant. */
typedef struct {
    int64_t key;
    Millis inverted_pending_since; /* the bitwise complement, so that 0 matches no job */
} CachedSortKey;

struct PluginOrder {
    ModuleInstance *instance;
    CachedSortKey *keys; /* by job; nullptr if the plugin has no key function */
};

typedef union {
    double value;
    int64_t bits;
} DoubleBits;

PluginOrder *plugin_order_new(PluginStages *plugin_stages)
{
    ModuleInstance *instance = plugin_stages_get_instance(plugin_stages, STAGE_ORDER);
    PluginOrder *self = g_new0(PluginOrder, 1);
    self->instance = instance;
    if (instance->descriptor->key &&
        !(self->keys = TRY_NEW(CachedSortKey, instance->scenario->trace.jobs.count)))
        engine_fail_out_of_memory(instance->engine);
    return self;
}

void plugin_order_free(void *order_state)
{
    PluginOrder *self = order_state;
    g_free(self->keys);
    g_free(self);
}

/* Converts the bits of a double to an integer with the same ordering, and is its own inverse. */
static int64_t convert_sign_magnitude(int64_t bits)
{
    return bits < 0 ? INT64_MIN - bits : bits;
}

static int64_t encode_key(double value)
{
    return convert_sign_magnitude((DoubleBits){.value = value}.bits);
}

static double decode_key(int64_t key)
{
    return (DoubleBits){.bits = convert_sign_magnitude(key)}.value;
}

int64_t plugin_order_get_sort_key(const void *order_state, const Job *job, Millis pending_since)
{
    const PluginOrder *self = order_state;
    JobId id = (JobId)(job - self->instance->scenario->trace.jobs.data);
    CachedSortKey *cached_key = &self->keys[id];
    if (cached_key->inverted_pending_since != ~pending_since) {
        ModuleCall call = {CALL_KEY, .index = id};
        *cached_key = (CachedSortKey){
            encode_key(call_numeric_function(self->instance, "key", &call)), ~pending_since};
    }
    return cached_key->key;
}

double plugin_order_get_key_score(void *, const JobSignature *, int64_t key, Millis)
{
    return -decode_key(key);
}

static double get_job_score(void *order_state, const JobSignature *job, int64_t key, Millis time)
{
    const PluginOrder *self = order_state;
    ModuleCall call = {CALL_SCORE, .integer = time, .real = decode_key(key), .signature = job};
    return call_numeric_function(self->instance, "score", &call);
}

static Millis get_score_horizon(const void *order_state, int64_t key, Millis now)
{
    const PluginOrder *self = order_state;
    ModuleCall call = {CALL_HORIZON, .integer = now, .real = decode_key(key)};
    if (self->instance->descriptor->horizon)
        module_instance_call(self->instance, &call);
    if (call.integer < now)
        report_module_error(self->instance, ".horizon returned a time in the past");
    return CLAMP(call.integer, now, NEVER);
}

static double get_team_score(void *order_state, int32_t team, Millis)
{
    const PluginOrder *self = order_state;
    ModuleCall call = {CALL_TEAM_SCORE, .index = team};
    return call_numeric_function(self->instance, "team_score", &call);
}

static char *describe_score(void *order_state, const JobSignature *job, int64_t key, Millis now)
{
    PluginOrder *self = order_state;
    const CsimModule *descriptor = self->instance->descriptor;
    if (!descriptor->score && !descriptor->team_score)
        return g_strdup_printf("key %.6g", decode_key(key));
    double job_score = descriptor->score ? get_job_score(self, job, key, now) : -decode_key(key);
    double team_score = descriptor->team_score ? get_team_score(self, job->team, now) : 0;
    /* Adding 0.0 converts a negative zero to a positive one. */
    return g_strdup_printf("score %.6g = team %.6g, job %+.6g", team_score + job_score, team_score,
                           job_score + 0.0);
}

OrderStage plugin_order_build_stage(const CsimModule *descriptor)
{
    return (OrderStage){.destroy = plugin_order_free,
                        .get_sort_key = descriptor->key ? plugin_order_get_sort_key : nullptr,
                        .get_job_score =
                            descriptor->score ? get_job_score : plugin_order_get_key_score,
                        .get_score_horizon = descriptor->score ? get_score_horizon : nullptr,
                        .get_team_score = descriptor->team_score ? get_team_score : nullptr,
                        .describe_score = describe_score};
}
