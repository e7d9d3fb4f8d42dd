#include "sim/analysis/metrics/fairness.h"

#include "sim/analysis/common/ratio.h"

typedef struct {
    double all_teams, worst_team, jain_index;
} FairnessScores;

/* `team_gpu_times` excludes descendants, so no job is counted twice. */
static FairnessScores compute_scores(const TeamGpuTime *team_gpu_times, int32_t team_count)
{
    double total_owed_gpu_time = 0, total_delivered_gpu_time = 0, ratio_sum = 0,
           squared_ratio_sum = 0, min_ratio = NAN;
    int32_t owed_team_count = 0;
    for (const TeamGpuTime *team = team_gpu_times; team < team_gpu_times + team_count; team++) {
        if (team->owed_time <= 0)
            continue;
        double delivered_gpu_time = team_gpu_time_get_delivered(*team),
               ratio = delivered_gpu_time / team->owed_time;
        owed_team_count++;
        total_owed_gpu_time += team->owed_time;
        total_delivered_gpu_time += delivered_gpu_time;
        ratio_sum += ratio;
        squared_ratio_sum += ratio * ratio;
        min_ratio = fmin(min_ratio, ratio);
    }
    return (FairnessScores){
        .all_teams = compute_ratio(total_delivered_gpu_time, total_owed_gpu_time),
        .worst_team = min_ratio,
        .jain_index = compute_ratio(ratio_sum * ratio_sum, owed_team_count * squared_ratio_sum),
    };
}

void compute_fairness(const Scenario *scenario, const TeamGpuTime *team_gpu_times, Summary *summary)
{
    for (int32_t team = 0; team < scenario->teams.count; team++)
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team) {
            GroupMetrics *subtree = &summary->teams.data[ancestor];
            subtree->owed_gpu_hours += team_gpu_times[team].owed_time / HOUR;
            subtree->delivered_gpu_hours +=
                team_gpu_time_get_delivered(team_gpu_times[team]) / HOUR;
        }
    FOR_EACH (team, summary->teams)
        team->fairness = compute_ratio(team->delivered_gpu_hours, team->owed_gpu_hours);
    FairnessScores scores = compute_scores(team_gpu_times, scenario->teams.count);
    summary->metrics.fairness = scores.all_teams;
    summary->metrics.fairness_worst = scores.worst_team;
    summary->metrics.jain = scores.jain_index;
}

/* `true_teams` is indexed by Job.attributes. */
static bool sum_true_gpu_times(const AnalysisContext *context, const int32_t *true_teams,
                               TeamGpuTime *team_gpu_times)
{
    g_autoptr(Timeline) timeline =
        timeline_new(context->scenario, context->record, context->window, HOUR, true_teams);
    g_autoptr(EntitlementCalculator) entitlement = entitlement_new(context->scenario, timeline);
    while (entitlement_advance(entitlement, NEVER))
        entitlement_add_gpu_times(entitlement, team_gpu_times);
    return !timeline_is_out_of_memory(timeline);
}

static void compute_true_fairness(const Scenario *scenario, const TeamGpuTime *team_gpu_times,
                                  Summary *summary)
{
    g_autofree double *delivered_gpu_times = NEW(double, scenario->teams.count);
    g_autofree double *owed_gpu_times = NEW(double, scenario->teams.count);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team) {
            delivered_gpu_times[ancestor] += team_gpu_time_get_delivered(team_gpu_times[team]);
            owed_gpu_times[ancestor] += team_gpu_times[team].owed_time;
        }
    for (int32_t team = 0; team < scenario->teams.count; team++)
        summary->teams.data[team].true_fairness =
            compute_ratio(delivered_gpu_times[team], owed_gpu_times[team]);
    FairnessScores scores = compute_scores(team_gpu_times, scenario->teams.count);
    summary->metrics.true_fairness = scores.all_teams;
    summary->metrics.true_fairness_worst = scores.worst_team;
}

/* `true_teams` is indexed by Job.attributes. */
static void sum_true_gpu_hours(const AnalysisContext *context, const int32_t *true_teams)
{
    GroupMetricsArray *teams = &context->results->summary.teams;
    g_autofree double *gpu_times = NEW(double, teams->count);
    FOR_EACH (attempt, context->record->attempts) {
        const Job *job = &context->scenario->trace.jobs.data[attempt->job];
        int32_t team =
            true_teams[job->attributes] == NONE ? job->team : true_teams[job->attributes];
        gpu_times[team] += attempt_get_gpu_time(attempt, context->billing_interval);
    }
    FOR_EACH (team, *teams)
        team->true_gpu_hours = 0;
    for (int32_t team = 0; team < teams->count; team++)
        FOR_EACH_TEAM_TO_ROOT (ancestor, context->scenario, team)
            teams->data[ancestor].true_gpu_hours += gpu_times[team] / HOUR;
}

bool analyse_true_fairness(const AnalysisContext *context)
{
    const Trace *trace = &context->scenario->trace;
    Summary *summary = &context->results->summary;
    summary->metrics.true_fairness = summary->metrics.true_fairness_worst = NAN;
    FOR_EACH (team, summary->teams)
        team->true_gpu_hours = team->true_fairness = NAN;

    g_autofree int32_t *true_teams = TRY_NEW(int32_t, trace->attributes.count);
    if (!true_teams)
        return false;
    bool has_true_team = false;
    for (int32_t i = 0; i < trace->attributes.count; i++) {
        int64_t label_index = trace->attributes.data[i].true_team;
        true_teams[i] =
            label_index == NONE
                ? NONE
                : string_table_find(&trace->teams, trace->labels.strings.data[label_index]);
        has_true_team |= label_index != NONE;
    }
    if (!has_true_team)
        return true;
    g_autofree TeamGpuTime *team_gpu_times = NEW(TeamGpuTime, summary->teams.count);
    if (!sum_true_gpu_times(context, true_teams, team_gpu_times))
        return false;
    compute_true_fairness(context->scenario, team_gpu_times, summary);
    sum_true_gpu_hours(context, true_teams);
    return true;
}
