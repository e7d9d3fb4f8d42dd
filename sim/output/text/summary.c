#include "sim/output/text/summary.h"

#include "sim/output/text/footnotes.h"
#include "sim/output/text/metric_format.h"
#include "sim/output/text/metrics_table.h"
#include "sim/output/text/wait_reasons.h"

#include <math.h>
#include <stdlib.h>

static const char *const BIN_LABELS[BIN_COUNT] = {
    [BIN_KEPT] = "Useful work",
    [BIN_LOST] = "Lost work",
    [BIN_CHECKPOINT] = "Checkpoint and restore",
    [BIN_SLOWDOWN] = "Placement slowdown",
    [BIN_DOWN] = "Out of service",
    [BIN_IDLE_HELD] = "Idle, reserved for a job",
    [BIN_IDLE_FRAGMENTED] = "Idle, fragmented",
    [BIN_IDLE_QUOTA] = "Idle, blocked by a limit",
    [BIN_IDLE_NO_DEMAND] = "Idle, no demand",
};

static const char *const CONFLICT_LABELS[CONFLICT_KIND_COUNT] = {
    [CONFLICT_CEILING] = "A ceiling overrode a floor",
    [CONFLICT_BUDGET] = "A hard budget overrode a floor",
    [CONFLICT_WINDOW] = "A start window overrode a floor",
    [CONFLICT_NON_PREEMPTIBLE] = "The blocking job was non-preemptible",
    [CONFLICT_PROTECTED] = "The blocking job was still protected",
    [CONFLICT_CASCADE] = "A preemption limit was reached",
    [CONFLICT_FLOORS] = "Two floors required the same GPUs",
    [CONFLICT_RESERVATION] = "A floor overrode a reservation",
    [CONFLICT_STARVATION_GUARD] = "A job yielded to its team's guarded job",
};

static void render_capacity_bins(TextBuffer *buffer, const Summary *summary)
{
    double capacity_gpu_seconds = summary_get_capacity(summary);
    if (capacity_gpu_seconds == 0)
        return;

    TextTable table = {};
    text_table_add_header(&table, "Capacity breakdown", "GPU-hours", "share", nullptr);
    for (int bin = 0; bin < BIN_COUNT; bin++) {
        double gpu_seconds = summary->bin_gpu_seconds[bin];
        if (gpu_seconds == 0)
            continue;
        text_table_add_row(&table, STYLE_PLAIN, BIN_LABELS[bin]);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_GPU_HOURS, gpu_seconds / to_seconds(HOUR));
        add_metric_cell(&table, STYLE_PLAIN, UNIT_PERCENT, gpu_seconds / capacity_gpu_seconds);
    }
    text_table_flush(&table, buffer);
}

static int compare_by_descending_gpu_hours(const void *left, const void *right)
{
    const GroupMetrics *a = left, *b = right;
    double difference = b->job_metrics.gpu_hours - a->job_metrics.gpu_hours;
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->name, b->name);
}

/* Returns shallow copies of the groups that have jobs or usage, by descending GPU-hours. Free the
 * result with ARRAY_FREE. */
static GroupMetricsArray select_active_groups(const GroupMetricsArray *groups)
{
    GroupMetricsArray active_groups = {};
    FOR_EACH (group, *groups)
        if (group->job_metrics.jobs + group->job_metrics.gpu_hours > 0 || group->true_gpu_hours > 0)
            ARRAY_PUSH(active_groups, *group);
    if (active_groups.count > 1)
        qsort(active_groups.data, active_groups.count, sizeof *active_groups.data,
              compare_by_descending_gpu_hours);
    return active_groups;
}

static void add_group_row(TextTable *table, const GroupMetrics *group, bool is_team)
{
    const JobMetrics *metrics = &group->job_metrics;
    text_table_add_row(table, STYLE_PLAIN, group->name);
    add_metric_cell(table, STYLE_PLAIN, UNIT_COUNT, metrics->jobs);
    add_metric_cell(table, STYLE_PLAIN, UNIT_GPU_HOURS, metrics->gpu_hours);
    add_metric_cell(table, STYLE_PLAIN, UNIT_SECONDS, metrics->wait_mean);
    add_metric_cell(table, STYLE_PLAIN, UNIT_SECONDS, metrics->wait_p95);
    add_metric_cell(table, metrics->never_started > 0 ? STYLE_WARNING : STYLE_PLAIN, UNIT_COUNT,
                    metrics->never_started);
    add_metric_cell(table, STYLE_PLAIN, UNIT_COUNT, metrics->preemptions);
    if (is_team) {
        add_metric_cell(table, STYLE_PLAIN, UNIT_COUNT, group->quota);
        add_metric_cell(table, STYLE_PLAIN, UNIT_PERCENT, group->fairness);
    }
}

/* Renders nothing for a single group, whose row would repeat the main metrics. */
static void render_group_table(TextBuffer *buffer, const GroupMetricsArray *groups, bool are_teams)
{
    GroupMetricsArray active_groups = select_active_groups(groups);
    if (active_groups.count > 1) {
        TextTable table = {};
        text_table_add_header(&table, are_teams ? "Team" : "Class", "jobs", "GPU-hours",
                              "mean wait", "p95 wait", "never started", "preemptions", nullptr);
        if (are_teams) {
            text_table_add_cell(&table, STYLE_BOLD, "quota");
            text_table_add_cell(&table, STYLE_BOLD, "fairness");
        }
        for (int32_t i = 0; i < MIN(active_groups.count, MAX_DISPLAYED_TEAMS); i++)
            add_group_row(&table, &active_groups.data[i], are_teams);
        text_table_flush(&table, buffer);
    }
    if (active_groups.count > MAX_DISPLAYED_TEAMS)
        text_append_line(buffer, STYLE_DIM, "Showing the %d largest of %d; --json lists all.",
                         MAX_DISPLAYED_TEAMS, active_groups.count);
    ARRAY_FREE(active_groups);
}

/* Compares billed with true usage, if any job's billed team differs from its true team. */
static void render_billing_table(TextBuffer *buffer, const Summary *summary)
{
    if (isnan(summary->metrics.true_fairness))
        return;
    TextTable table = {};
    text_table_add_header(&table, "Team", "GPU-hours billed", "true", "fairness billed", "true",
                          nullptr);
    GroupMetricsArray teams = select_active_groups(&summary->teams);
    for (const GroupMetrics *team = teams.data;
         team < teams.data + MIN(teams.count, MAX_DISPLAYED_TEAMS); team++) {
        text_table_add_row(&table, STYLE_PLAIN, team->name);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_GPU_HOURS, team->job_metrics.gpu_hours);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_GPU_HOURS, team->true_gpu_hours);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_PERCENT, team->fairness);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_PERCENT, team->true_fairness);
    }
    text_table_flush(&table, buffer);
    ARRAY_FREE(teams);
}

static void render_service_table(TextBuffer *buffer, const GroupMetricsArray *services)
{
    if (services->count == 0)
        return;
    TextTable table = {};
    text_table_add_header(&table, "Service", "replica-hours", "unserved", "served",
                          "longest shortfall", nullptr);
    FOR_EACH (group, *services) {
        const ServiceMetrics *service = &group->service;
        text_table_add_row(&table, STYLE_PLAIN, group->name);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_GPU_HOURS, service->wanted_replica_hours);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_GPU_HOURS, service->unserved_replica_hours);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_PERCENT, service->served);
        add_metric_cell(&table, STYLE_PLAIN, UNIT_SECONDS, service->longest_shortfall);
    }
    text_table_flush(&table, buffer);
}

static void render_conflict_table(TextBuffer *buffer, const Summary *summary)
{
    if (summary->metrics.conflicts == 0)
        return;
    TextTable table = {};
    text_table_add_header(&table, "Conflict", "count", nullptr);
    for (int conflict_kind = 0; conflict_kind < CONFLICT_KIND_COUNT; conflict_kind++)
        if (summary->conflict_counts[conflict_kind] > 0) {
            text_table_add_row(&table, STYLE_PLAIN, CONFLICT_LABELS[conflict_kind]);
            add_metric_cell(&table, STYLE_PLAIN, UNIT_COUNT,
                            (double)summary->conflict_counts[conflict_kind]);
        }
    text_table_flush(&table, buffer);
    if (*summary->arbiter)
        text_append_line(buffer, STYLE_DIM, "See /conflicts in the result file. Arbiter: %s.",
                         summary->arbiter);
    else
        text_append_line(buffer, STYLE_DIM,
                         "See /conflicts in the result file. No arbiter is specified.");
}

void render_summary(TextBuffer *buffer, const Summary *summary)
{
    g_autofree char *setup_text = describe_run_setup(summary);
    text_append_line(buffer, STYLE_BOLD, "%s under %s", summary->name, summary->policy);
    text_append_line(buffer, STYLE_PLAIN, "%s", setup_text);
    render_metrics_table(buffer, summary, 1);
    render_capacity_bins(buffer, summary);
    render_group_table(buffer, &summary->teams, true);
    render_billing_table(buffer, summary);
    render_group_table(buffer, &summary->classes, false);
    render_team_waits(buffer, &summary->teams);
    render_service_table(buffer, &summary->services);
    render_conflict_table(buffer, summary);
    render_run_warnings(buffer, summary, 1);
    render_run_assumptions(buffer, summary, 1);
}
