#include "sim/output/text/footnotes.h"

#include "sim/output/text/metric_format.h"
#include "sim/util/string_table.h"

static const char *const STOP_TEXTS[STOP_REASON_COUNT] = {
    [STOP_UNTIL] =
        "The run was stopped at its time limit (`until`), regardless of unfinished jobs.",
    [STOP_LIVELOCK] = "The run was stopped by a livelock: jobs were repeatedly interrupted, and "
                      "none made progress.",
    [STOP_DEADLOCK] = "The run ended in a deadlock: each blocked job held part of its resources.",
};

/* For a stored result that has no causes. */
static const char *const OBSTACLE_TEXTS[OBSTACLE_COUNT] = {
    [OBSTACLE_NODES] = "the request does not fit the nodes that the team may use",
    [OBSTACLE_CEILING] = "the request exceeds a ceiling",
    [OBSTACLE_QUOTA] = "the request exceeds the maximum that the policy allows the team",
};

/* Completes the sentence in `text` with the job ids. */
static void append_job_ids(GString *text, const UnschedulableJobs *jobs)
{
    g_string_append(text, jobs->count == 1 ? "job " : "jobs ");
    FOR_EACH (id, jobs->first_ids)
        g_string_append_printf(text, "%s%s", id > jobs->first_ids.data ? ", " : "", *id);
    g_string_append(text, jobs->count > jobs->first_ids.count ? " and others." : ".");
}

static char *describe_unschedulable_jobs(const UnschedulableJobs *jobs, Obstacle obstacle)
{
    g_autofree char *jobs_text = format_counted_noun(jobs->count, "job");
    GString *text = g_string_new(nullptr);
    g_string_printf(text, "%s can never be scheduled", jobs_text);
    if (!jobs->causes.count)
        g_string_append_printf(text, ", because %s", OBSTACLE_TEXTS[obstacle]);
    append_job_ids(g_string_append(text, ": "), jobs);
    FOR_EACH (cause, jobs->causes)
        g_string_append_printf(text, " %s", *cause);
    return g_string_free(text, FALSE);
}

static void collect_warnings(const Summary *run, StringTable *footnotes)
{
    if (STOP_TEXTS[run->stop_reason])
        string_table_intern(footnotes, STOP_TEXTS[run->stop_reason]);
    if (run->stuck.count > 0) {
        g_autoptr(GString) text = g_string_new("Livelocked or deadlocked: ");
        append_job_ids(text, &run->stuck);
        string_table_intern(footnotes, text->str);
    }
    for (Obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++) {
        if (run->unschedulable[obstacle].count == 0)
            continue;
        g_autofree char *text =
            describe_unschedulable_jobs(&run->unschedulable[obstacle], obstacle);
        string_table_intern(footnotes, text);
    }
}

static void collect_assumptions(const Summary *run, StringTable *footnotes)
{
    FOR_EACH (assumption, run->assumptions)
        if (!g_str_equal(assumption->topic, NOT_MODELLED))
            string_table_intern(footnotes, assumption->text);
}

static void collect_unmodelled_settings(const Summary *run, StringTable *footnotes)
{
    FOR_EACH (assumption, run->assumptions)
        if (g_str_equal(assumption->topic, NOT_MODELLED))
            string_table_intern(footnotes, assumption->text);
}

/* If `footnote` does not apply to all `runs`, prepends the names of the matching runs. */
static void render_footnote(TextBuffer *buffer, TextStyle style, const char *footnote,
                            const Summary *runs, const StringTable *footnotes_by_run, int run_count)
{
    g_autoptr(GString) run_names = g_string_new(nullptr);
    int matching_run_count = 0;
    for (int i = 0; i < run_count; i++)
        if (string_table_find(&footnotes_by_run[i], footnote) != NONE)
            g_string_append_printf(run_names, "%s%s", matching_run_count++ ? ", " : "",
                                   runs[i].name);
    if (matching_run_count == run_count)
        text_append_line(buffer, style, "- %s", footnote);
    else
        text_append_line(buffer, style, "- %s: %s", run_names->str, footnote);
}

static void render_footnote_section(TextBuffer *buffer, const char *title, TextStyle style,
                                    void (*collect_footnotes)(const Summary *, StringTable *),
                                    const Summary *runs, int run_count)
{
    g_auto(StringTable) all_footnotes = {};
    StringTable *footnotes_by_run = g_new0(StringTable, run_count);
    for (int i = 0; i < run_count; i++) {
        collect_footnotes(&runs[i], &all_footnotes);
        collect_footnotes(&runs[i], &footnotes_by_run[i]);
    }
    if (all_footnotes.strings.count > 0)
        text_append_heading(buffer, title);
    FOR_EACH (footnote, all_footnotes.strings)
        render_footnote(buffer, style, *footnote, runs, footnotes_by_run, run_count);

    for (int i = 0; i < run_count; i++)
        string_table_clear(&footnotes_by_run[i]);
    g_free(footnotes_by_run);
}

void render_run_warnings(TextBuffer *buffer, const Summary *runs, int run_count)
{
    render_footnote_section(buffer, "Warnings", STYLE_WARNING, collect_warnings, runs, run_count);
}

void render_run_assumptions(TextBuffer *buffer, const Summary *runs, int run_count)
{
    render_footnote_section(buffer, ASSUMPTIONS_HEADING, STYLE_PLAIN, collect_assumptions, runs,
                            run_count);
    render_footnote_section(buffer, UNMODELLED_HEADING, STYLE_WARNING, collect_unmodelled_settings,
                            runs, run_count);
}

void render_assumptions(TextBuffer *buffer, const Assumptions *assumptions)
{
    render_run_assumptions(buffer, &(Summary){.name = "", .assumptions = *assumptions}, 1);
}
