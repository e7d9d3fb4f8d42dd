#include "policies/staged/diagnostics/order_warnings.h"

#include "policies/diagnostics/warm_start_warnings.h"
#include "sim/util/units.h"

#include <math.h>

/* A term is negligible if its effect on a score is less than this fraction of another term's. */
constexpr double NEGLIGIBLE_FRACTION = 0.01;

typedef struct {
    const char *key;
    double range; /* of the unweighted term, over typical jobs */
    double weight;
} ScoreTerm;

/* Returns nullptr if the order has no settings. */
static const ConfigNode *find_order_settings(const StagedPolicy *policy, const ConfigNode *root)
{
    return config_get(config_get(config_get(root, "policy"), "order"), policy->order->module.name);
}

void check_order_warm_up(const StagedPolicy *policy, const ConfigNode *root, Scenario *scenario)
{
    const ConfigNode *settings = find_order_settings(policy, root);
    const char *window = config_get_text(settings, "window");
    const char *half_life = config_get_text(settings, "half_life");
    FileLocation location = config_get_location(root, "trace", "warmup", nullptr);
    Millis duration;
    if (window && duration_parse(window, &duration) && duration > 0)
        warm_start_check_window(scenario, duration, location);
    else if (half_life && duration_parse(half_life, &duration))
        warm_start_check_half_life(scenario, duration, location);
}

static double compute_priority_range(const Scenario *scenario)
{
    double min_priority = INFINITY, max_priority = -INFINITY;
    FOR_EACH (job_class, scenario->classes) {
        min_priority = fmin(min_priority, job_class->priority);
        max_priority = fmax(max_priority, job_class->priority);
    }
    FOR_EACH (job, scenario->trace.jobs) {
        min_priority = fmin(min_priority, job->priority);
        max_priority = fmax(max_priority, job->priority);
    }
    return max_priority - min_priority;
}

static double get_weighted_range(const ScoreTerm *term)
{
    return term->weight * term->range;
}

void check_order_weights(const StagedPolicy *policy, const ConfigNode *root, Scenario *scenario)
{
    ScoreTerm terms[] = {
        {.key = "age", .range = log1p(to_seconds(WEEK))}, /* waits of up to a week */
        {.key = "usage", .range = 2},                     /* usage of up to twice the share */
        {.key = "tier", .range = compute_priority_range(scenario)},
        {.key = "size", .range = 1},
    };
    const ConfigNode *settings = find_order_settings(policy, root);
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
        const ConfigNode *value = config_get(settings, terms[i].key);
        if (value && value->text)
            number_parse(value->text, &terms[i].weight);
    }

    /* Only the age and usage terms can dominate another term, because they almost never tie. */
    const ScoreTerm *age = &terms[0], *usage = &terms[1];
    const ScoreTerm *dominant_term =
        get_weighted_range(usage) > get_weighted_range(age) ? usage : age;
    double min_effect = NEGLIGIBLE_FRACTION * dominant_term->weight * dominant_term->range;
    for (const ScoreTerm *term = terms; term < terms + G_N_ELEMENTS(terms); term++) {
        double effect = fabs(term->weight) * term->range;
        /* The default weight of `size` is intended only to break ties. */
        bool is_tie_breaker = g_str_equal(term->key, "size") && term->weight == 1;
        if (effect > 0 && effect < min_effect && !is_tie_breaker)
            scenario_add_warning(
                scenario, "weight-too-small",
                config_get_location(root, "policy", "order", policy->order->module.name, term->key,
                                    nullptr),
                "the %s term changes a score by at most %.3g, and the %s term by "
                "%.3g, so the smaller term only breaks ties",
                term->key, effect, dominant_term->key, get_weighted_range(dominant_term));
    }
}
