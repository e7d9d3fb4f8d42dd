#include "tests/policies/random/random_policy.h"

#include "policies/staged/modules.h"

static uint32_t count_stage_modules(Stage stage)
{
    uint32_t module_count = 1;
    while (STAGE_REGISTRIES[stage].modules[module_count])
        module_count++;
    return module_count;
}

uint32_t count_module_combinations()
{
    uint32_t combination_count = 1;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        combination_count *= count_stage_modules(stage);
    return combination_count;
}

static void append_usage_decay(ScenarioGenerator *generator)
{
    APPEND_YAML(generator, "%s: ", draw_one_in(generator, 3) ? "window" : "half_life");
    APPEND_YAML(generator, "%d, ", draw_int(generator, 1, 100) * 50);
}

static void append_order_settings(ScenarioGenerator *generator, const OrderStage *order)
{
    if (order == &ORDER_FAIR_SHARE) {
        append_usage_decay(generator);
        APPEND_YAML(generator, "age: %d, ", draw_int(generator, 0, 3));
        APPEND_YAML(generator, "tier: %g, ", draw_int(generator, 0, 4) / 20.0);
        APPEND_YAML(generator, "user: %d, ", draw_if_enabled(generator, FEATURE_USERS, 2) ? 5 : 0);
        APPEND_YAML(generator, "exceed_share: %s",
                    draw_if_enabled(generator, FEATURE_LENDING_LIMITS, 2) ? "false" : "true");
    } else if (order == &ORDER_FAIR_TREE) {
        append_usage_decay(generator);
    } else if (order == &ORDER_PRIORITY &&
               draw_if_enabled(generator, FEATURE_STARVATION_GUARDS, 2)) {
        APPEND_YAML(generator, "ageing: %d", draw_int(generator, 1, 8) * 50);
    } else if (order->get_victim_score) {
        APPEND_YAML(generator, "window: %d, ", draw_int(generator, 4, 40) * 500);
        APPEND_YAML(generator, "review: %d, ", draw_int(generator, 4, 12) * 50);
        APPEND_YAML(generator, order == &ORDER_TIME_BUDGET ? "margin: 0.%d" : "history: %d",
                    draw_int(generator, 0, 3));
    }
}

static void append_preemption_settings(ScenarioGenerator *generator,
                                       const PreemptionStage *preemption)
{
    static const char *const LIMIT_KEYS[] = {"max_victims", "max_evictions", "max_cascade"};
    if (preemption->gives_notice)
        APPEND_YAML(generator, "notice: %d, ", draw_int(generator, 0, 4) * 30);
    if (!preemption->preempts)
        return;
    if (draw_if_enabled(generator, FEATURE_VICTIM_SETTINGS, 2))
        APPEND_YAML(generator, "victims: %s, ",
                    draw_one_in(generator, 2) ? "newest" : "least-lost-work");
    for (size_t i = 0; i < G_N_ELEMENTS(LIMIT_KEYS); i++)
        if (draw_if_enabled(generator, FEATURE_VICTIM_SETTINGS, 3))
            APPEND_YAML(generator, "%s: %d, ", LIMIT_KEYS[i], draw_int(generator, 1, 2));
    if (draw_if_enabled(generator, FEATURE_VICTIM_SETTINGS, 8))
        APPEND_YAML(generator, "warn_only: true");
}

static void append_starvation_guards(ScenarioGenerator *generator)
{
    int guard_mask = draw_int(generator, 1, 3);
    APPEND_YAML(generator, "  starvation: {min_gpus: %d", draw_int(generator, 1, 8));
    if (guard_mask & 1)
        APPEND_YAML(generator, ", max_wait: %d", draw_int(generator, 1, 16) * 50);
    if (guard_mask & 2)
        APPEND_YAML(generator, ", drain: 00:%02d-00:35", draw_int(generator, 0, 6) * 5);
    APPEND_YAML(generator, "}\n");
}

void append_random_policy(ScenarioGenerator *generator, uint32_t combination_index)
{
    APPEND_YAML(generator, "policy:\n");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        const StageModule *module =
            STAGE_REGISTRIES[stage].modules[combination_index % count_stage_modules(stage)];
        combination_index /= count_stage_modules(stage);
        APPEND_YAML(generator, "  %s: {%s: {", STAGE_REGISTRIES[stage].key, module->name);
        if (stage == STAGE_ORDER)
            append_order_settings(generator, (const OrderStage *)module);
        else if (stage == STAGE_PREEMPTION)
            append_preemption_settings(generator, (const PreemptionStage *)module);
        else if (module == &BACKFILL_CONSERVATIVE.module)
            APPEND_YAML(generator, "depth: %d", draw_int(generator, 0, 4));
        APPEND_YAML(generator, "}}\n");
    }
    if (draw_if_enabled(generator, FEATURE_STARVATION_GUARDS, 1))
        append_starvation_guards(generator);
}
