#include "tests/policies/random/random_floors.h"

#include "tests/policies/random/scenario_generator.h"

#define DRAW_STRING(generator, ...)                                                                \
    ((const char *const[]){__VA_ARGS__}[draw_int(                                                  \
        generator, 0, G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})) - 1)])

static void append_policy(ScenarioGenerator *generator)
{
    APPEND_YAML(
        generator, "policy:\n  admission: %s\n",
        DRAW_STRING(generator, "cohort", "cohort", "cohort", "cohort", "none", "static-quota"));
    APPEND_YAML(generator, "  order: %s\n",
                DRAW_STRING(generator, "priority", "priority", "fifo", "fair-share"));
    APPEND_YAML(generator, "  backfill: %s\n",
                DRAW_STRING(generator, "easy", "easy", "greedy", "none", "conservative"));
    APPEND_YAML(generator, "  preemption: %s\n",
                DRAW_STRING(generator, "requeue", "requeue", "checkpoint", "checkpoint", "none"));
    if (draw_if_enabled(generator, FEATURE_STARVATION_GUARDS, 1)) {
        APPEND_YAML(generator, "  starvation: {min_gpus: %d, ", draw_int(generator, 1, 4));
        APPEND_YAML(generator, "%s}\n",
                    DRAW_STRING(generator, "max_wait: 100", "max_wait: 600", "drain: 00:10-00:40"));
    }
}

static void append_team(ScenarioGenerator *generator, char prefix, int id, int parent_count)
{
    int max_gpus = generator->node_count * generator->gpus_per_node / 2;
    APPEND_YAML(generator, "  %c%d: {", prefix, id);
    if (parent_count && !draw_one_in(generator, 5))
        APPEND_YAML(generator, "parent: g%d, ", draw_int(generator, 0, parent_count - 1));
    if (prefix == 't' || draw_one_in(generator, 3))
        APPEND_YAML(generator, "quota: %d, ", draw_int(generator, 0, max_gpus));
    if (draw_one_in(generator, prefix == 't' ? 3 : 1))
        APPEND_YAML(generator, "floor: %d, ", draw_int(generator, 1, max_gpus));
    if (draw_if_enabled(generator, FEATURE_LENDING_LIMITS, 3))
        APPEND_YAML(generator, "lend: %d, ", draw_int(generator, 0, 2));
    APPEND_YAML(generator, "}\n");
}

static void append_teams_and_classes(ScenarioGenerator *generator)
{
    int parent_count = draw_int(generator, 0, 3);
    APPEND_YAML(generator, "teams:\n");
    for (int team = 0; team < generator->team_count; team++)
        append_team(generator, 't', team, parent_count);
    for (int parent = 0; parent < parent_count; parent++)
        append_team(generator, 'g', parent, draw_one_in(generator, 3) ? parent : 0);
    APPEND_YAML(generator, "classes: {training: {priority: 0, ");
    if (draw_if_enabled(generator, FEATURE_CLASS_LIMITS, 1))
        APPEND_YAML(generator, "floor: %d", draw_int(generator, 1, 6));
    APPEND_YAML(generator, "}, batch: {");
    if (draw_if_enabled(generator, FEATURE_PREEMPTION_PROTECTION, 1))
        APPEND_YAML(generator, "protected: %d", draw_int(generator, 1, 6) * 100);
    APPEND_YAML(generator, "}}\n");
}

static void append_job(ScenarioGenerator *generator)
{
    int gpus = draw_one_in(generator, 8) ? draw_int(generator, 6, 16) : draw_int(generator, 1, 5);
    APPEND_YAML(generator, "  - {submit: %d, gpus: %d, ", draw_int(generator, 0, 20) * 60, gpus);
    APPEND_YAML(generator, "duration: %d, ", draw_int(generator, 1, 8) * 450);
    APPEND_YAML(generator, "team: t%d, ", draw_int(generator, 0, generator->team_count - 1));
    APPEND_YAML(generator, "%s",
                DRAW_STRING(generator, "class: batch", "class: batch", "class: batch",
                            "class: training", "class: training", "priority: 1", "priority: 50",
                            "class: serving"));
    if (draw_if_enabled(generator, FEATURE_ELASTIC_JOBS, 4))
        APPEND_YAML(generator, ", min_gpus: %d", draw_int(generator, 1, gpus));
    APPEND_YAML(generator, "}\n");
}

char *generate_floor_scenario(uint32_t seed)
{
    ScenarioGenerator generator = {
        .rng = g_rand_new_with_seed(seed), .yaml = g_string_new(nullptr), .gpus_per_node = 8};
    generator.features = g_rand_int(generator.rng);
    generator.features &= g_rand_int(generator.rng);
    generator.node_count = draw_int(&generator, 1, 4);
    generator.team_count = draw_int(&generator, 2, 5);
    APPEND_YAML(&generator, "cluster: {nodes: %d}\nmeasure: {from: 0, to: end}\nuntil: 2d\n",
                generator.node_count);
    append_policy(&generator);
    append_teams_and_classes(&generator);
    if (draw_one_in(&generator, 3)) {
        APPEND_YAML(&generator, "events: [{at: %d, ", draw_int(&generator, 1, 15) * 60);
        APPEND_YAML(&generator, "%s: 1, ",
                    DRAW_STRING(&generator, "drain", "drain", "evict", "fail"));
        APPEND_YAML(&generator, "for: %d}]\n", draw_int(&generator, 1, 6) * 600);
    }
    APPEND_YAML(&generator, "trace:\n  jobs:\n  - {submit: 0, duration: 900, gpus: 1, team: t0}\n");
    for (int remaining_count = draw_int(&generator, 5, 20); remaining_count > 0; remaining_count--)
        append_job(&generator);
    g_rand_free(generator.rng);
    return g_string_free(generator.yaml, false);
}
