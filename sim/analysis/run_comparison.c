#include "sim/analysis/run_comparison.h"

#include "sim/util/units.h"

#include <math.h>

/* A delta below the following thresholds counts as CHANGE_NONE. Fractions are relative to the
 * baseline. */
constexpr double MIN_WAIT_DELTA_FRACTION = 0.05;
constexpr double MIN_WAIT_DELTA_SECONDS = 1.0;
constexpr double MIN_JOB_DELTA_FRACTION = 0.01;

/* Maps each team name to its JobMetrics. Keys and values are borrowed from `run`. */
static GHashTable *index_teams_by_name(const Summary *run)
{
    GHashTable *metrics_by_team = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (team, run->teams)
        g_hash_table_insert(metrics_by_team, team->name, &team->job_metrics);
    return metrics_by_team;
}

/* A policy can lower a team's mean wait by cancelling its jobs or never starting them, so a change
 * in incomplete jobs takes precedence over a change in wait. */
static TeamChange compute_team_change(const JobMetrics *baseline_metrics,
                                      const JobMetrics *run_metrics)
{
    TeamChange change = {.mean_wait_delta = run_metrics->wait_mean - baseline_metrics->wait_mean};
    double incomplete_job_delta = (run_metrics->jobs - run_metrics->completed) -
                                  (baseline_metrics->jobs - baseline_metrics->completed);
    if (incomplete_job_delta != 0 &&
        fabs(incomplete_job_delta) >= MIN_JOB_DELTA_FRACTION * baseline_metrics->jobs) {
        change.incomplete_job_delta = incomplete_job_delta;
        change.direction = incomplete_job_delta > 0 ? CHANGE_WORSE : CHANGE_BETTER;
    } else if (fabs(change.mean_wait_delta) >=
               fmax(MIN_WAIT_DELTA_SECONDS,
                    MIN_WAIT_DELTA_FRACTION * baseline_metrics->wait_mean)) {
        change.direction = change.mean_wait_delta > 0 ? CHANGE_WORSE : CHANGE_BETTER;
    }
    return change;
}

TeamChange *compute_team_changes(const Summary *baseline, const Summary *run)
{
    g_autoptr(GHashTable) metrics_by_team = index_teams_by_name(run);
    TeamChange *changes = g_new(TeamChange, baseline->teams.count);
    for (int32_t i = 0; i < baseline->teams.count; i++) {
        const GroupMetrics *team = &baseline->teams.data[i];
        const JobMetrics *run_metrics = g_hash_table_lookup(metrics_by_team, team->name);
        changes[i] = run_metrics ? compute_team_change(&team->job_metrics, run_metrics)
                                 : (TeamChange){.mean_wait_delta = NAN};
    }
    return changes;
}

/* Ignores teams that exist in only one run, such as the parent accounts that Slurm adds. */
static bool have_equal_team_job_counts(const Summary *baseline, const Summary *run)
{
    g_autoptr(GHashTable) metrics_by_team = index_teams_by_name(run);
    FOR_EACH (team, baseline->teams) {
        const JobMetrics *run_metrics = g_hash_table_lookup(metrics_by_team, team->name);
        if (run_metrics && team->job_metrics.jobs != run_metrics->jobs)
            return false;
    }
    return true;
}

char *describe_comparison_mismatch(const Summary *baseline, const Summary *run)
{
    const RunMetrics *baseline_metrics = &baseline->metrics, *run_metrics = &run->metrics;
    const char *consequence = "so their metrics are not directly comparable";
    if (baseline_metrics->job_metrics.jobs != run_metrics->job_metrics.jobs)
        return g_strdup_printf(
            "%s and %s have different job counts (%s and %s), %s", baseline->name, run->name,
            format_count((int64_t)baseline_metrics->job_metrics.jobs).text,
            format_count((int64_t)run_metrics->job_metrics.jobs).text, consequence);
    if (!have_equal_team_job_counts(baseline, run))
        return g_strdup_printf("%s and %s have different job counts per team, %s", baseline->name,
                               run->name, consequence);
    if (baseline_metrics->window_start != run_metrics->window_start ||
        baseline_metrics->window_end != run_metrics->window_end)
        return g_strdup_printf(
            "%s and %s have different measurement windows (%s to %s, and %s to %s), %s",
            baseline->name, run->name, format_duration(baseline_metrics->window_start).text,
            format_duration(baseline_metrics->window_end).text,
            format_duration(run_metrics->window_start).text,
            format_duration(run_metrics->window_end).text, consequence);
    double baseline_work = baseline_metrics->offered_load * summary_get_capacity(baseline);
    double run_work = run_metrics->offered_load * summary_get_capacity(run);
    if (fabs(baseline_work - run_work) > 1e-9 * baseline_work)
        return g_strdup_printf("%s and %s have different total work, %s", baseline->name, run->name,
                               consequence);
    return nullptr;
}
