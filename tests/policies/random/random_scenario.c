#include "tests/policies/random/random_scenario.h"
#include "tests/policies/random/random_limits.h"
#include "tests/policies/random/random_policy.h"

static void append_cluster(ScenarioGenerator *generator)
{
    bool is_single_node = draw_one_in(generator, 8);
    generator->node_count = is_single_node ? 1 : draw_int(generator, 2, 7);
    generator->gpus_per_node = is_single_node              ? draw_int(generator, 17, 40)
                               : draw_one_in(generator, 4) ? 4
                                                           : 8;
    generator->has_pools = generator->node_count > 3 && draw_one_in(generator, 3);
    generator->has_cpus_and_memory = draw_one_in(generator, 4);
    APPEND_YAML(generator, "cluster:\n  gpus_per_node: %d\n", generator->gpus_per_node);
    if (generator->has_pools)
        APPEND_YAML(generator, "  pools: {p: {nodes: 2}, q: {nodes: %d%s}}\n",
                    generator->node_count - 2,
                    generator->has_hardware_model ? ", gpu_type: a100, speed: 0.6" : "");
    else
        APPEND_YAML(generator, "  nodes: %d\n", generator->node_count);
    if (generator->has_cpus_and_memory)
        APPEND_YAML(generator, "  cpus_per_node: %d\n  memory_gib_per_node: 100\n",
                    generator->gpus_per_node * 4);
}

static void append_hardware_model(ScenarioGenerator *generator)
{
    if (!draw_one_in(generator, 3))
        APPEND_YAML(generator,
                    "  fabric: {nodes_per_leaf: %d, leaves_per_spine: 2, oversubscription: 2}\n",
                    draw_int(generator, 1, 3));
    APPEND_YAML(generator, "  storage: {write_gb_s: %d, read_gb_s: 9, node_write_gb_s: 2}\n",
                draw_int(generator, 1, 6));
    if (draw_one_in(generator, 2))
        APPEND_YAML(
            generator,
            "  failures: {per_1000_node_days: 15000, repair_median: 200, repair_sigma: 0.5}\n");
}

static void append_burst_and_node_events(ScenarioGenerator *generator)
{
    static const char *const OUTAGE_KEYS[] = {"drain", "evict", "fail"};
    APPEND_YAML(generator, "  - {at: %d, ", draw_int(generator, 0, 30) * 50);
    APPEND_YAML(generator, "burst: {team: t0, jobs: %d, gpus: 2, duration: 150}}\n",
                draw_int(generator, 1, 3));
    for (int remaining_count = draw_int(generator, 0, 3); remaining_count > 0; remaining_count--) {
        APPEND_YAML(generator, "  - {at: %d, ", draw_int(generator, 0, 30) * 50);
        APPEND_YAML(generator, "%s: ", OUTAGE_KEYS[draw_int(generator, 0, 2)]);
        APPEND_YAML(generator, "%d, ", draw_int(generator, 1, MIN(generator->node_count, 3)));
        APPEND_YAML(generator, "for: %d", draw_int(generator, 1, 8) * 50);
        APPEND_YAML(generator, "%s}\n", draw_one_in(generator, 4) ? ", every: 6000" : "");
    }
    if (draw_one_in(generator, 4))
        APPEND_YAML(generator, "  - {at: %d, add: 1%s}\n", draw_int(generator, 1, 30) * 50,
                    generator->has_pools ? ", pool: p" : "");
}

/* The submit time and the duration are multiples of `time_step` seconds. */
static void append_job(ScenarioGenerator *generator, int time_step, bool has_classes)
{
    static const int SIZES[] = {1, 1, 1, 2, 2, 3, 4, 4, 6, 8, 8, 12, 16, 24};
    int gpus = SIZES[draw_int(generator, 0, G_N_ELEMENTS(SIZES) - 1)];
    int duration = draw_int(generator, 1, 900 / time_step) * time_step;
    APPEND_YAML(generator, "      - {submit: %d, ",
                draw_int(generator, 0, 1500 / time_step) * time_step);
    APPEND_YAML(generator, "duration: %d, gpus: %d, team: t%d", duration, gpus,
                draw_int(generator, 0, generator->team_count - 1));
    if (has_classes)
        APPEND_YAML(generator, ", class: %s", draw_class_name(generator));
    if (has_classes && draw_one_in(generator, 6))
        APPEND_YAML(generator, ", priority: %d", draw_int(generator, -1, 60));
    if (draw_one_in(generator, 3))
        APPEND_YAML(generator, ", time_limit: %d", duration * draw_int(generator, 1, 6) / 2 + 1);
    bool has_two_chunks = gpus % 2 == 0 && draw_one_in(generator, 4);
    if (draw_if_enabled(generator, FEATURE_ELASTIC_JOBS, 3))
        APPEND_YAML(generator, ", min_gpus: %d",
                    has_two_chunks ? gpus / 2 : draw_int(generator, 1, gpus));
    if (draw_if_enabled(generator, FEATURE_USERS, 1))
        APPEND_YAML(generator, ", user: u%d", draw_int(generator, 0, 2));
    if (draw_if_enabled(generator, FEATURE_PREEMPTION_PROTECTION, 8))
        APPEND_YAML(generator, ", protected: %d", draw_int(generator, 0, 2) * 100);
    if (has_two_chunks)
        APPEND_YAML(generator, ", %s: %d", draw_one_in(generator, 2) ? "nodes" : "pods", 2);
    if (generator->has_cpus_and_memory)
        APPEND_YAML(generator, ", cpus: %d", gpus * draw_int(generator, 1, 6));
    if (generator->has_cpus_and_memory && draw_one_in(generator, 2))
        APPEND_YAML(generator, ", memory_gib: %d", draw_int(generator, 1, 70));
    if (generator->has_hardware_model && draw_one_in(generator, 5))
        APPEND_YAML(generator, ", locality: leaf%s",
                    draw_one_in(generator, 3) ? "" : ", locality_wait: 250");
    if (generator->has_hardware_model && generator->has_pools && draw_one_in(generator, 5))
        APPEND_YAML(generator, ", gpu_type: %s", draw_one_in(generator, 2) ? "h100" : "A100");
    if (draw_one_in(generator, 15))
        APPEND_YAML(generator, ", eligible: %d", 1500 + draw_int(generator, 0, 5) * time_step);
    APPEND_YAML(generator, "}\n");
}

static void append_checkpoint_settings(ScenarioGenerator *generator)
{
    if (draw_one_in(generator, 6)) {
        APPEND_YAML(generator, "checkpoint: none\n");
        return;
    }
    APPEND_YAML(generator, "checkpoint: {interval: %d, ", draw_int(generator, 0, 4) * 70);
    APPEND_YAML(generator, "write: %d, ", draw_int(generator, 0, 4) * 25);
    if (generator->has_hardware_model && draw_one_in(generator, 2))
        APPEND_YAML(generator, "gb_per_gpu: %d, ", draw_int(generator, 1, 20));
    if (generator->has_hardware_model && draw_one_in(generator, 2))
        APPEND_YAML(generator, "stall: 0.2, heeds_notice: 0.7, ");
    APPEND_YAML(generator, "restore: %d}\n", draw_int(generator, 0, 3) * 20);
}

/* A service's demand changes fastest six hours from its peak. With a peak near 06:00 or 18:00, it
 * scales up or down just after time 0, while the jobs run. */
static void append_service(ScenarioGenerator *generator, int service_id)
{
    APPEND_YAML(generator, "  - service: {name: s%d, team: t%d, ", service_id,
                draw_int(generator, 0, generator->team_count - 1));
    APPEND_YAML(generator, "class: %s, ",
                draw_one_in(generator, 2) ? "serving" : draw_class_name(generator));
    APPEND_YAML(generator, "gpus: %d, ", 1 << draw_int(generator, 0, 3));
    APPEND_YAML(generator, "startup: %d, ", draw_int(generator, 0, 3) * 50);
    APPEND_YAML(generator, "span: %d, ", draw_int(generator, 4, 60) * 50);
    APPEND_YAML(generator, "replicas: {peak: 3, trough: 0, peak_at: %dh",
                draw_one_in(generator, 2) ? 6 : 18);
    APPEND_YAML(generator, "%dm}}\n", draw_int(generator, 0, 25));
}

static void append_trace(ScenarioGenerator *generator)
{
    APPEND_YAML(generator,
                "trace:\n  - jobs:\n      - {submit: 0, duration: 100, gpus: 1, team: t0}\n");
    /* With a coarse time step, many events have the same timestamp. */
    int time_step = draw_one_in(generator, 2) ? 50 : 1;
    bool has_classes = !draw_one_in(generator, 4);
    for (int remaining_count = draw_int(generator, 5, 45); remaining_count > 0; remaining_count--)
        append_job(generator, time_step, has_classes);
    if (draw_if_enabled(generator, FEATURE_SERVICES, 1))
        for (int service_id = draw_int(generator, 1, 3); service_id > 0; service_id--)
            append_service(generator, service_id);
}

/* Enables none, about a quarter or about half of the features, so that each is tested both in
 * isolation and in combination. */
static uint32_t draw_features(ScenarioGenerator *generator)
{
    uint32_t features = draw_one_in(generator, 5) ? 0 : g_rand_int(generator->rng);
    return draw_one_in(generator, 2) ? features : features & g_rand_int(generator->rng);
}

char *generate_random_scenario(uint32_t seed)
{
    ScenarioGenerator generator = {.rng = g_rand_new_with_seed(seed),
                                   .yaml = g_string_new(nullptr)};
    generator.features = draw_features(&generator);
    append_random_policy(&generator, seed);
    generator.has_hardware_model = draw_one_in(&generator, 2);
    append_cluster(&generator);
    if (generator.has_hardware_model)
        append_hardware_model(&generator);
    append_random_teams(&generator);
    append_random_classes(&generator);
    APPEND_YAML(&generator, "events:\n");
    if (generator.has_hardware_model)
        append_burst_and_node_events(&generator);
    append_random_limit_changes(&generator);
    append_checkpoint_settings(&generator);
    if (draw_if_enabled(&generator, FEATURE_ELASTIC_JOBS, 1)) {
        APPEND_YAML(&generator, "elastic: {resize: %d, ", draw_int(&generator, 0, 2) * 25);
        APPEND_YAML(&generator, "cooldown: %d, ", draw_int(&generator, 0, 4) * 50);
        APPEND_YAML(&generator, "efficiency: %g}\n", draw_int(&generator, 7, 10) / 10.0);
    }
    /* A run with permanently pending jobs covers years of simulated time, which is slow if it has
     * periodic timers. */
    bool has_timers = generator.has_hardware_model || (generator.features & FEATURE_BUDGETS) ||
                      strstr(generator.yaml->str, "every");
    if (strstr(generator.yaml->str, "review") ||
        (generator.features && (has_timers || !draw_one_in(&generator, 4))))
        APPEND_YAML(&generator, "until: 12h\n");
    APPEND_YAML(&generator, "measure: {from: 0, to: end}\n");
    append_trace(&generator);
    g_rand_free(generator.rng);
    return g_string_free(generator.yaml, false);
}
