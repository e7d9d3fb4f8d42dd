/* The state and the random primitives for generating a scenario as YAML.
 *
 * A seed's scenario depends on the order of the draws. C leaves the evaluation order of function
 * arguments unspecified, so a call should have at most one argument that draws. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Bit flags for the optional settings that a scenario may use. */
typedef enum : uint32_t {
    FEATURE_CLASS_LIMITS = 1 << 0,
    FEATURE_PREEMPTION_PROTECTION = 1 << 1, /* `protected`, `notice` and `evicted_by` */
    FEATURE_TIME_VARYING_LIMITS = 1 << 2,
    FEATURE_TEAM_HIERARCHY = 1 << 3,
    FEATURE_LENDING_LIMITS = 1 << 4, /* `lend` and `exceed_share` */
    FEATURE_USERS = 1 << 5,
    FEATURE_BUDGETS = 1 << 6,
    FEATURE_STARVATION_GUARDS = 1 << 7,
    FEATURE_VICTIM_SETTINGS = 1 << 8, /* `victims`, the limits on preemptions, and `warn_only` */
    FEATURE_SERVICES = 1 << 9,
    FEATURE_ELASTIC_JOBS = 1 << 10,
} ScenarioFeature;

typedef struct {
    GRand *rng;
    GString *yaml;
    uint32_t features; /* a mask of ScenarioFeature */
    int node_count, gpus_per_node;
    int team_count; /* excludes parent teams */
    bool has_pools, has_cpus_and_memory;
    bool has_hardware_model; /* storage rates, fabric, GPU types, outages and failures */
    bool first_team_has_budget;
} ScenarioGenerator;

#define APPEND_YAML(generator, ...) g_string_append_printf((generator)->yaml, __VA_ARGS__)

/* Both bounds are inclusive. */
static inline int draw_int(ScenarioGenerator *generator, int min, int max)
{
    return g_rand_int_range(generator->rng, min, max + 1);
}

/* Returns true with probability 1 / `denominator`. */
static inline bool draw_one_in(ScenarioGenerator *generator, int denominator)
{
    return draw_int(generator, 1, denominator) == 1;
}

/* Like draw_one_in(), but returns false without drawing if `feature` is disabled. */
static inline bool draw_if_enabled(ScenarioGenerator *generator, ScenarioFeature feature,
                                   int denominator)
{
    return (generator->features & feature) && draw_one_in(generator, denominator);
}

static inline const char *draw_class_name(ScenarioGenerator *generator)
{
    static const char *const NAMES[] = {"batch", "batch", "interactive", "training", "serving"};
    return NAMES[draw_int(generator, 0, G_N_ELEMENTS(NAMES) - 1)];
}
