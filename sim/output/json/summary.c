#include "sim/output/json/summary.h"

#include "sim/analysis/run_comparison.h"
#include "sim/output/json/json.h"

#include <math.h>

/* `values` is the struct that the offsets in `metrics` refer to. */
static json_t *metrics_to_json(const MetricTable *metrics, const void *values)
{
    json_t *object = json_object();
    FOR_EACH (metric, *metrics) {
        double value = metric_get(metric, values);
        json_object_set_new(object, metric->name,
                            metric->is_count ? json_integer(llround(value))
                                             : number_to_json(value));
    }
    return object;
}

static json_t *groups_to_json(const GroupMetricsArray *groups, const MetricTable *metrics)
{
    json_t *groups_by_name = json_object();
    FOR_EACH (group, *groups) {
        json_t *object = metrics_to_json(metrics, group);
        if (metrics == &TEAM_METRICS)
            json_object_set_new(object, "wait_by_reason",
                                wait_reasons_to_json(group->wait_seconds));
        set_json_member(groups_by_name, group->name, object);
    }
    return groups_by_name;
}

static json_t *bins_to_json(const Summary *summary)
{
    json_t *bins = json_object();
    for (int bin = 0; bin < BIN_COUNT; bin++)
        json_object_set_new(bins, BIN_NAMES[bin], number_to_json(summary->bin_gpu_seconds[bin]));
    return bins;
}

static json_t *unschedulable_jobs_to_json(const UnschedulableJobs *jobs)
{
    json_t *ids = json_array();
    FOR_EACH (id, jobs->first_ids)
        json_array_append_new(ids, text_to_json(*id));
    return BUILD_JSON_OBJECT({{"count", json_integer(jobs->count)}, {"first_ids", ids}});
}

static json_t *obstacles_to_json(const Summary *summary)
{
    json_t *jobs_by_obstacle = json_object();
    for (int obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++) {
        const UnschedulableJobs *jobs = &summary->unschedulable[obstacle];
        if (!jobs->count)
            continue;
        json_t *object = unschedulable_jobs_to_json(jobs), *causes = json_array();
        FOR_EACH (cause, jobs->causes)
            json_array_append_new(causes, text_to_json(*cause));
        json_object_set_new(object, "causes", causes);
        json_object_set_new(jobs_by_obstacle, OBSTACLE_NAMES[obstacle], object);
    }
    return jobs_by_obstacle;
}

static json_t *conflicts_to_json(const Summary *summary)
{
    json_t *counts_by_kind = json_object();
    for (int conflict_kind = 0; conflict_kind < CONFLICT_KIND_COUNT; conflict_kind++)
        if (summary->conflict_counts[conflict_kind] > 0)
            json_object_set_new(counts_by_kind, CONFLICT_NAMES[conflict_kind],
                                json_integer(summary->conflict_counts[conflict_kind]));
    return counts_by_kind;
}

json_t *summary_to_json(const Summary *summary)
{
    json_t *object = BUILD_JSON_OBJECT({
        {"name", text_to_json(summary->name)},
        {"policy", text_to_json(summary->policy)},
        {"nodes", json_integer(summary->node_count)},
        {"gpus", json_integer(summary->gpus)},
        {"epoch", date_to_json(summary->epoch)},
        {"stop", json_string(STOP_REASON_NAMES[summary->stop_reason])},
    });
    json_object_update_new(object, metrics_to_json(&RUN_METRICS, &summary->metrics));
    json_t *additional_members = BUILD_JSON_OBJECT({
        {"bins", bins_to_json(summary)},
        {"teams", groups_to_json(&summary->teams, &TEAM_METRICS)},
        {"classes", groups_to_json(&summary->classes, &GROUP_METRICS)},
        {"services", groups_to_json(&summary->services, &SERVICE_METRICS)},
        {"conflicts_by_kind", conflicts_to_json(summary)},
        {"arbiter", *summary->arbiter ? text_to_json(summary->arbiter) : json_null()},
        {"can_never_run", obstacles_to_json(summary)},
        {"stuck", unschedulable_jobs_to_json(&summary->stuck)},
        {"assumptions", assumptions_to_json(&summary->assumptions)},
    });
    json_object_update_new(object, additional_members);
    return object;
}

static json_t *list_changed_teams(const Summary *baseline, const TeamChange *changes,
                                  ChangeDirection direction)
{
    json_t *names = json_array();
    for (int32_t team_index = 0; team_index < baseline->teams.count; team_index++)
        if (changes[team_index].direction == direction)
            json_array_append_new(names, text_to_json(baseline->teams.data[team_index].name));
    return names;
}

json_t *comparison_to_json(const Summary *runs, int run_count)
{
    const Summary *baseline = &runs[0];
    json_t *array = json_array();
    for (int i = 0; i < run_count; i++) {
        g_autofree TeamChange *team_changes = compute_team_changes(baseline, &runs[i]);
        json_t *run = summary_to_json(&runs[i]);
        json_object_set_new(run, "teams_that_gain",
                            list_changed_teams(baseline, team_changes, CHANGE_BETTER));
        json_object_set_new(run, "teams_that_lose",
                            list_changed_teams(baseline, team_changes, CHANGE_WORSE));
        json_array_append_new(array, run);
    }
    return BUILD_JSON_OBJECT({{"runs", array}});
}
