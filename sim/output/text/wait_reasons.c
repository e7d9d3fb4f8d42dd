#include "sim/output/text/wait_reasons.h"

constexpr int MAX_TEAM_LINES = 5;

static const char *const REASON_TEXTS[REASON_COUNT] = {
    [REASON_QUOTA] = "insufficient quota",
    [REASON_CEILING] = "starting it would exceed a ceiling",
    [REASON_BUDGET] = "a hard budget is exhausted",
    [REASON_WINDOW] = "the start window of its class is closed",
    [REASON_FLOORS] = "the free GPUs are reserved for other floors, or not lendable",
    [REASON_ORDER] = "it fits, but may not overtake a blocked job",
    [REASON_RESERVED] = "it fits, but would delay a reservation",
    [REASON_CAPACITY] = "too few GPUs are free",
    [REASON_FRAGMENTATION] = "enough GPUs are free, but they are fragmented",
    [REASON_PREEMPTION] = "the jobs that it preempts are still terminating",
    [REASON_HELD] = "it is held, and not eligible for scheduling",
};

char *describe_wait_reason(WaitReason reason, const char *cause)
{
    return cause ? g_strconcat("the scheduler's reason is ", cause, nullptr)
                 : g_strdup(REASON_TEXTS[reason]);
}

static double sum_wait_seconds(const double wait_seconds[REASON_COUNT])
{
    double total_seconds = 0;
    for (WaitReason reason = 0; reason < REASON_COUNT; reason++)
        total_seconds += wait_seconds[reason];
    return total_seconds;
}

char *format_wait_reasons(const double wait_seconds[REASON_COUNT])
{
    double remaining_seconds[REASON_COUNT], total_seconds = sum_wait_seconds(wait_seconds);
    memcpy(remaining_seconds, wait_seconds, sizeof remaining_seconds);
    GString *text = g_string_new(nullptr);
    for (;;) {
        WaitReason max_reason = 0;
        for (WaitReason reason = 0; reason < REASON_COUNT; reason++)
            if (remaining_seconds[reason] > remaining_seconds[max_reason])
                max_reason = reason;
        bool rounds_to_zero_percent = 200 * remaining_seconds[max_reason] <= total_seconds;
        if (rounds_to_zero_percent)
            return g_string_free(text, FALSE);
        g_string_append_printf(text, "%s%.0f%% %s", text->len ? ", " : "",
                               100 * remaining_seconds[max_reason] / total_seconds,
                               REASON_NAMES[max_reason]);
        remaining_seconds[max_reason] = 0;
    }
}

static int compare_by_descending_wait(const void *left, const void *right)
{
    const GroupMetrics *a = *(const GroupMetrics *const *)left;
    const GroupMetrics *b = *(const GroupMetrics *const *)right;
    double difference = sum_wait_seconds(b->wait_seconds) - sum_wait_seconds(a->wait_seconds);
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->name, b->name);
}

static void render_wait_breakdown(TextBuffer *buffer, const char *label,
                                  const double wait_seconds[REASON_COUNT])
{
    g_autofree char *reasons_text = format_wait_reasons(wait_seconds);
    text_append_line(buffer, STYLE_PLAIN, "  %s: %s", label, reasons_text);
}

void render_team_waits(TextBuffer *buffer, const GroupMetricsArray *teams)
{
    double total_wait_seconds[REASON_COUNT] = {};
    g_autoptr(GPtrArray) delayed_teams = g_ptr_array_new();
    FOR_EACH (team, *teams) {
        for (WaitReason reason = 0; reason < REASON_COUNT; reason++)
            total_wait_seconds[reason] += team->wait_seconds[reason];
        if (sum_wait_seconds(team->wait_seconds) > 0)
            g_ptr_array_add(delayed_teams, team);
    }
    if (delayed_teams->len == 0)
        return;
    text_append_heading(buffer, "Pending time by reason");
    g_ptr_array_sort(delayed_teams, compare_by_descending_wait);
    if (delayed_teams->len > 1)
        render_wait_breakdown(buffer, "All teams", total_wait_seconds);
    for (guint i = 0; i < MIN(delayed_teams->len, MAX_TEAM_LINES); i++) {
        const GroupMetrics *team = delayed_teams->pdata[i];
        render_wait_breakdown(buffer, team->name, team->wait_seconds);
    }
}
