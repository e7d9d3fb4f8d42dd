#include "tests/policies/random/random_limits.h"

#include "sim/model/limits.h"

static int get_cluster_gpus(const ScenarioGenerator *generator)
{
    return generator->node_count * generator->gpus_per_node;
}

/* A time-varying limit differs from `gpus` for part of the first hour, in which most jobs run. */
static void append_limit(ScenarioGenerator *generator, const char *key, int gpus)
{
    if (!draw_if_enabled(generator, FEATURE_TIME_VARYING_LIMITS, 3)) {
        APPEND_YAML(generator, "%s: %d, ", key, gpus);
        return;
    }
    int start_minute = draw_int(generator, 0, 5) * 5;
    APPEND_YAML(generator, "%s: {00:%02d-00:%02d: ", key, start_minute,
                start_minute + draw_int(generator, 1, 5) * 5);
    APPEND_YAML(generator, "%d, else: %d}, ", draw_int(generator, 0, 2 * gpus), gpus);
}

/* If `max_floor` is 0, the team has no floor. */
static void append_team_limits(ScenarioGenerator *generator, int quota, int max_floor)
{
    append_limit(generator, "quota", MIN(quota, get_cluster_gpus(generator)));
    if (max_floor && draw_one_in(generator, 2))
        append_limit(generator, "floor", draw_int(generator, 1, MIN(quota, max_floor)));
    if (draw_one_in(generator, 3))
        append_limit(generator, "ceiling", quota + draw_int(generator, 0, 8));
    if (draw_if_enabled(generator, FEATURE_LENDING_LIMITS, 2))
        append_limit(generator, "lend", draw_int(generator, 0, quota));
    if (draw_one_in(generator, 5))
        APPEND_YAML(generator, "share: %d, ", draw_int(generator, 1, 5));
}

/* Returns whether a budget was appended. */
static bool append_optional_budget(ScenarioGenerator *generator)
{
    if (!draw_if_enabled(generator, FEATURE_BUDGETS, 2))
        return false;
    APPEND_YAML(generator, "budget: {gpu_hours: %g, per: 1h, ", draw_int(generator, 1, 12) / 2.0);
    APPEND_YAML(generator, "hard: %s}, ", draw_one_in(generator, 4) ? "false" : "true");
    return true;
}

/* The parent, if any, is one of the first `parent_count` parent teams. */
static void append_parent_and_users(ScenarioGenerator *generator, int parent_count)
{
    if (parent_count && !draw_one_in(generator, 4))
        APPEND_YAML(generator, "parent: g%d, ", draw_int(generator, 0, parent_count - 1));
    if (draw_if_enabled(generator, FEATURE_USERS, 2))
        APPEND_YAML(generator, "user_ceiling: %d, ", draw_int(generator, 2, 16));
    if (draw_if_enabled(generator, FEATURE_USERS, 3))
        APPEND_YAML(generator, "users: {u0: {ceiling: %d, share: 3}}, ",
                    draw_int(generator, 1, 24));
}

void append_random_teams(ScenarioGenerator *generator)
{
    generator->team_count = draw_int(generator, 1, 4);
    int parent_count =
        draw_if_enabled(generator, FEATURE_TEAM_HIERARCHY, 1) ? draw_int(generator, 1, 2) : 0;
    bool has_dedicated_node = generator->team_count > 1 && generator->node_count > 2 &&
                              !generator->has_pools && draw_one_in(generator, 6);
    int equal_share = (generator->node_count - has_dedicated_node) * generator->gpus_per_node /
                      generator->team_count;
    int max_floor = draw_one_in(generator, 3) ? 0 : MIN(equal_share, 2 * generator->gpus_per_node);
    APPEND_YAML(generator, "teams:\n");
    for (int team = 0; team < generator->team_count; team++) {
        APPEND_YAML(generator, "  t%d: {", team);
        if (team == 0 && has_dedicated_node)
            APPEND_YAML(generator, "nodes: 1, ");
        else
            append_team_limits(
                generator, draw_int(generator, equal_share / 2 + 1, equal_share + equal_share / 4),
                max_floor);
        if (generator->has_pools && draw_one_in(generator, 2))
            APPEND_YAML(generator, "pools: [%s], ", draw_one_in(generator, 2) ? "p" : "q");
        generator->first_team_has_budget |= append_optional_budget(generator) && team == 0;
        append_parent_and_users(generator, parent_count);
        APPEND_YAML(generator, "}\n");
    }
    for (int parent = 0; parent < parent_count; parent++) {
        APPEND_YAML(generator, "  g%d: {", parent);
        if (!draw_one_in(generator, 4))
            append_team_limits(generator,
                               draw_int(generator, equal_share, get_cluster_gpus(generator)),
                               max_floor);
        append_optional_budget(generator);
        append_parent_and_users(generator, parent);
        APPEND_YAML(generator, "}\n");
    }
}

static void append_class(ScenarioGenerator *generator, const char *name)
{
    int max_floor = get_cluster_gpus(generator) / 4;
    APPEND_YAML(generator, "  %s: {", name);
    if (draw_if_enabled(generator, FEATURE_CLASS_LIMITS, 4))
        append_limit(generator, "floor", draw_int(generator, 1, max_floor));
    if (draw_if_enabled(generator, FEATURE_CLASS_LIMITS, 3))
        append_limit(generator, "ceiling",
                     draw_int(generator, max_floor, get_cluster_gpus(generator)));
    if (draw_if_enabled(generator, FEATURE_CLASS_LIMITS, 4))
        APPEND_YAML(generator, "window: [00:00-00:05, 00:%d-24:00], ",
                    draw_int(generator, 2, 8) * 5);
    if (draw_if_enabled(generator, FEATURE_CLASS_LIMITS, 8))
        APPEND_YAML(generator, "time_limit: %d, ", draw_int(generator, 4, 16) * 50);
    if (draw_if_enabled(generator, FEATURE_PREEMPTION_PROTECTION, 3))
        APPEND_YAML(generator, "protected: %d, ", draw_int(generator, 0, 8) * 50);
    if (draw_if_enabled(generator, FEATURE_PREEMPTION_PROTECTION, 3))
        APPEND_YAML(generator, "notice: %d, ", draw_int(generator, 0, 4) * 50);
    if (draw_if_enabled(generator, FEATURE_PREEMPTION_PROTECTION, 3))
        APPEND_YAML(generator, "evicted_by: [%s], ",
                    draw_one_in(generator, 6) ? "" : draw_class_name(generator));
    APPEND_YAML(generator, "}\n");
}

void append_random_classes(ScenarioGenerator *generator)
{
    APPEND_YAML(generator, "classes:\n");
    append_class(generator, "serving");
    append_class(generator, "training");
    append_class(generator, "interactive");
    append_class(generator, "batch");
}

static void append_limit_override(ScenarioGenerator *generator)
{
    int gpus = draw_int(generator, 0, get_cluster_gpus(generator) / 2);
    if (generator->first_team_has_budget && draw_one_in(generator, 3)) {
        APPEND_YAML(generator, "teams.t0.budget.gpu_hours: %d", draw_int(generator, 0, 5));
    } else if (draw_if_enabled(generator, FEATURE_CLASS_LIMITS, 3)) {
        APPEND_YAML(generator, "classes.%s.", draw_class_name(generator));
        if (draw_one_in(generator, 3))
            APPEND_YAML(generator, "window: 00:30-24:00");
        else
            APPEND_YAML(generator, "%s: %d", draw_one_in(generator, 2) ? "floor" : "ceiling", gpus);
    } else {
        APPEND_YAML(generator, "teams.t%d.", draw_int(generator, 0, generator->team_count - 1));
        LimitKind limit_kind = draw_int(generator, LIMIT_QUOTA, LIMIT_WEIGHT);
        APPEND_YAML(generator, "%s: %d", LIMIT_NAMES[limit_kind],
                    gpus + (limit_kind == LIMIT_WEIGHT));
    }
}

void append_random_limit_changes(ScenarioGenerator *generator)
{
    if (!draw_if_enabled(generator, FEATURE_TIME_VARYING_LIMITS, 1))
        return;
    for (int remaining_count = draw_int(generator, 0, 3); remaining_count > 0; remaining_count--) {
        APPEND_YAML(generator, "  - {at: %d, set: {", draw_int(generator, 0, 30) * 50);
        append_limit_override(generator);
        APPEND_YAML(generator, "}");
        if (!draw_one_in(generator, 3)) {
            APPEND_YAML(generator, ", for: %d", draw_int(generator, 1, 16) * 50);
            APPEND_YAML(generator, "%s", draw_one_in(generator, 4) ? ", every: 3000" : "");
        }
        APPEND_YAML(generator, "}\n");
    }
}
