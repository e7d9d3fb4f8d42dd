#include "sim/output/text/comparison.h"

#include "sim/analysis/run_comparison.h"
#include "sim/output/text/footnotes.h"
#include "sim/output/text/metric_format.h"
#include "sim/output/text/metrics_table.h"
#include "sim/output/text/summary.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Summary *baseline;
    int run_count;
    TeamChange **changes; /* indexed by run, then by baseline team; run 0 is the baseline */
} TeamChangeMatrix;

typedef struct {
    int32_t team_index; /* index in the baseline's teams */
    double improvement; /* the largest change in any run, in seconds; negative for a loss */
} RankedTeam;

typedef ARRAY(RankedTeam) RankedTeamArray;

/* Renders the baseline's setup, then a line for each run that has a different setup or whose name
 * differs from its policy name. */
static void render_run_setups(TextBuffer *buffer, const Summary *runs, int run_count)
{
    g_autofree char *baseline_setup = describe_run_setup(&runs[0]);
    text_append_line(buffer, STYLE_BOLD, "%s", baseline_setup);
    for (const Summary *run = runs; run < runs + run_count; run++) {
        g_autofree char *setup_text = describe_run_setup(run);
        bool has_different_setup = !g_str_equal(setup_text, baseline_setup);
        bool is_named_after_policy = g_str_equal(run->name, run->policy);
        if (has_different_setup && is_named_after_policy)
            text_append_line(buffer, STYLE_PLAIN, "  %s has %s", run->name, setup_text);
        else if (has_different_setup)
            text_append_line(buffer, STYLE_PLAIN, "  %s is %s, with %s", run->name, run->policy,
                             setup_text);
        else if (!is_named_after_policy)
            text_append_line(buffer, STYLE_PLAIN, "  %s is %s", run->name, run->policy);
    }
}

/* Returns seconds. Each incomplete job counts as the maximum simulated time, so that a change in
 * the incomplete job count exceeds any change in mean wait. */
static double get_change_magnitude(const TeamChange *change)
{
    return change->incomplete_job_delta != 0
               ? fabs(change->incomplete_job_delta) * to_seconds(MAX_SIM_TIME)
               : fabs(change->mean_wait_delta);
}

static int compare_by_descending_improvement(const void *left, const void *right)
{
    const RankedTeam *a = left, *b = right;
    if (a->improvement != b->improvement)
        return a->improvement > b->improvement ? -1 : 1;
    return a->team_index - b->team_index;
}

/* Omits teams that cannot be compared with the baseline in any run. */
static RankedTeamArray rank_teams(const TeamChangeMatrix *matrix)
{
    RankedTeamArray ranking = {};
    for (int32_t team_index = 0; team_index < matrix->baseline->teams.count; team_index++) {
        double max_gain = 0, max_loss = 0;
        bool is_comparable = false;
        for (int run_index = 1; run_index < matrix->run_count; run_index++) {
            const TeamChange *change = &matrix->changes[run_index][team_index];
            if (change->direction == CHANGE_BETTER)
                max_gain = fmax(max_gain, get_change_magnitude(change));
            else if (change->direction == CHANGE_WORSE)
                max_loss = fmax(max_loss, get_change_magnitude(change));
            is_comparable |= change->direction != CHANGE_NONE || !isnan(change->mean_wait_delta);
        }
        if (is_comparable)
            ARRAY_PUSH(ranking,
                       ((RankedTeam){team_index, max_gain >= max_loss ? max_gain : -max_loss}));
    }
    if (ranking.count > 1)
        qsort(ranking.data, ranking.count, sizeof *ranking.data, compare_by_descending_improvement);
    return ranking;
}

static void add_change_cell(TextTable *table, const TeamChange *change)
{
    if (change->direction == CHANGE_NONE) {
        text_table_add_cell(table, STYLE_DIM, isnan(change->mean_wait_delta) ? "-" : "same");
        return;
    }
    bool is_better = change->direction == CHANGE_BETTER;
    const char *sign = is_better ? "-" : "+";
    g_autofree char *text =
        change->incomplete_job_delta != 0
            ? g_strconcat(sign, format_count(llround(fabs(change->incomplete_job_delta))).text,
                          " incomplete", nullptr)
            : g_strconcat(sign, format_duration(fabs(change->mean_wait_delta)).text, nullptr);
    text_table_add_cell(table, is_better ? STYLE_SUCCESS : STYLE_ERROR, text);
}

/* Beyond MAX_DISPLAYED_TEAMS, omits the middle of `ranking`, where the changes are smallest. */
static void add_team_rows(TextTable *table, const RankedTeamArray *ranking,
                          const TeamChangeMatrix *matrix)
{
    int32_t omitted_count = ranking->count - MAX_DISPLAYED_TEAMS;
    for (int32_t rank = 0; rank < ranking->count; rank++) {
        if (omitted_count > 1 && rank == MAX_DISPLAYED_TEAMS / 2) {
            g_autofree char *label =
                g_strdup_printf("(%s others)", format_count(omitted_count).text);
            text_table_add_row(table, STYLE_DIM, label);
            rank += omitted_count;
        }
        int32_t team_index = ranking->data[rank].team_index;
        const GroupMetrics *baseline_team = &matrix->baseline->teams.data[team_index];
        text_table_add_row(table, STYLE_PLAIN, baseline_team->name);
        add_metric_cell(table, STYLE_PLAIN, UNIT_SECONDS, baseline_team->job_metrics.wait_mean);
        for (int run_index = 1; run_index < matrix->run_count; run_index++)
            add_change_cell(table, &matrix->changes[run_index][team_index]);
    }
}

static void add_team_count_row(TextTable *table, const char *label, ChangeDirection direction,
                               const TeamChangeMatrix *matrix)
{
    text_table_add_row(table, STYLE_BOLD, label);
    text_table_add_cell(table, STYLE_PLAIN, "");
    for (int run_index = 1; run_index < matrix->run_count; run_index++) {
        int32_t team_count = 0;
        for (int32_t team_index = 0; team_index < matrix->baseline->teams.count; team_index++)
            team_count += matrix->changes[run_index][team_index].direction == direction;
        add_metric_cell(table, STYLE_BOLD, UNIT_COUNT, team_count);
    }
}

static void render_team_changes(TextBuffer *buffer, const Summary *runs, int run_count)
{
    TeamChangeMatrix matrix = {&runs[0], run_count, g_new(TeamChange *, run_count)};
    for (int run_index = 0; run_index < run_count; run_index++)
        matrix.changes[run_index] = compute_team_changes(matrix.baseline, &runs[run_index]);
    RankedTeamArray ranking = rank_teams(&matrix);
    if (ranking.count > 0) {
        g_autofree char *title =
            g_strdup_printf("Impact by team: mean wait under %s, and the change in each other run",
                            matrix.baseline->name);
        text_append_heading(buffer, title);
        TextTable table = create_run_table(runs, run_count);
        add_team_rows(&table, &ranking, &matrix);
        add_team_count_row(&table, "Teams that gain", CHANGE_BETTER, &matrix);
        add_team_count_row(&table, "Teams that lose", CHANGE_WORSE, &matrix);
        text_table_flush(&table, buffer);
    }

    ARRAY_FREE(ranking);
    for (int run_index = 0; run_index < run_count; run_index++)
        g_free(matrix.changes[run_index]);
    g_free(matrix.changes);
}

void render_comparison(TextBuffer *buffer, const Summary *runs, int run_count)
{
    if (run_count == 1) {
        render_summary(buffer, &runs[0]);
        return;
    }
    render_run_setups(buffer, runs, run_count);
    render_metrics_table(buffer, runs, run_count);
    render_team_changes(buffer, runs, run_count);
    render_run_warnings(buffer, runs, run_count);
    render_run_assumptions(buffer, runs, run_count);
}
