#include "sim/output/text/verify_report.h"

#include "sim/config/promise_writer.h"
#include "sim/experiment/verify/applicability.h"
#include "sim/output/text/footnotes.h"
#include "sim/output/text/metric_format.h"
#include "sim/output/text/verify_timeline.h"
#include "sim/util/pattern.h"

#include <inttypes.h>
#include <math.h>

#define INDENT "  "
/* Limits repetition when one defect breaks the same kind of promise for every team. */
constexpr int MAX_TIMELINES_PER_KIND = 3;
constexpr int MAX_LISTED_REGRESSIONS = 4;
/* The longest label, "Suspected cause", plus two spaces. */
constexpr int FIELD_LABEL_WIDTH = 17;

static const TextStyle VERDICT_STYLES[VERDICT_COUNT] = {[VERDICT_NOT_EXERCISED] = STYLE_WARNING,
                                                        [VERDICT_HELD] = STYLE_SUCCESS,
                                                        [VERDICT_BROKEN] = STYLE_ERROR};

static const char TRACE_ONLY_CAVEAT[] =
    "Only the trace tests this promise: a generated overload would break it under any policy.";

/* Explains which test cases do not apply to a kind of promise; see applicability.h. */
static const char *const APPLICABILITY_CAVEATS[PROMISE_KIND_COUNT] = {
    [PROMISE_SERVED] = ("Only the trace and the directed test `burst` apply. In that test, other "
                        "teams fill the cluster while the service runs."),
    [PROMISE_WAIT] = TRACE_ONLY_CAVEAT,
    [PROMISE_OVERTAKEN] = ("Generated jobs last at most half the bound. Under backfill, a longer "
                           "job can cause a delay beyond the bound, but that is not starvation."),
    [PROMISE_DELIVERED] = ("Only the trace and the directed test `audit` apply: a few generated "
                           "jobs cannot test a share."),
    [PROMISE_BUDGET] = ("Only the trace and the directed test `audit` apply: a few generated jobs "
                        "cannot test a budget."),
    [PROMISE_BEATS_OWNING] = TRACE_ONLY_CAVEAT,
    [PROMISE_METRIC] = TRACE_ONLY_CAVEAT,
};

/* Word-wraps `text` with a hanging indent. `prefix` precedes the first line. */
static void append_wrapped_text(TextBuffer *buffer, TextStyle prefix_style, const char *prefix,
                                TextStyle style, const char *text)
{
    g_autofree char *escaped_text = escape_control_characters(text);
    g_auto(GStrv) words = g_strsplit(escaped_text, " ", -1);
    int indent_width = get_display_width(prefix), line_width = indent_width;
    text_append(buffer, prefix_style, prefix);
    g_autoptr(GString) line = g_string_new(nullptr);
    for (char **word = words; *word; word++) {
        if (line->len > 0 && line_width + 1 + get_display_width(*word) > TERMINAL_WIDTH) {
            text_append(buffer, style, line->str);
            g_string_append_printf(buffer->text, "\n%*s", indent_width, "");
            g_string_truncate(line, 0);
            line_width = indent_width;
        }
        line_width += (line->len > 0) + get_display_width(*word);
        g_string_append_printf(line, "%s%s", line->len > 0 ? " " : "", *word);
    }
    text_append(buffer, style, line->str);
    text_append_newline(buffer);
}

static char *format_field_label(const char *label)
{
    return g_strdup_printf(INDENT "%-*s", FIELD_LABEL_WIDTH, label);
}

[[gnu::format(printf, 4, 5)]]
static void append_field(TextBuffer *buffer, TextStyle style, const char *label, const char *format,
                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *prefix = format_field_label(label);
    append_wrapped_text(buffer, STYLE_DIM, prefix, style, text);
}

/* The command is not wrapped, so that it can be pasted into a shell. */
static void append_command_field(TextBuffer *buffer, TextStyle style, const char *label,
                                 const GString *command)
{
    g_autofree char *prefix = format_field_label(label);
    text_append(buffer, STYLE_DIM, prefix);
    text_append(buffer, style, command->str);
    text_append_newline(buffer);
}

static void append_shell_argument(GString *command, const char *argument)
{
    g_autofree char *quoted_argument = shell_quote(argument);
    g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted_argument);
}

static char *format_run_counts(const int64_t run_counts[TEST_TIER_COUNT])
{
    g_autoptr(GPtrArray) tier_descriptions = g_ptr_array_new_with_free_func(g_free);
    if (run_counts[TIER_TRACE])
        g_ptr_array_add(tier_descriptions, g_strdup("the trace"));
    if (run_counts[TIER_DIRECTED])
        g_ptr_array_add(tier_descriptions,
                        format_counted_noun(run_counts[TIER_DIRECTED], "directed test"));
    if (run_counts[TIER_RANDOM])
        g_ptr_array_add(tier_descriptions,
                        format_counted_noun(run_counts[TIER_RANDOM], "random test"));
    GString *text = g_string_new(tier_descriptions->len ? nullptr : "no runs");
    for (guint i = 0; i < tier_descriptions->len; i++) {
        if (i > 0)
            g_string_append(text, i + 1 < tier_descriptions->len ? ", " : " and ");
        g_string_append(text, tier_descriptions->pdata[i]);
    }
    return g_string_free(text, FALSE);
}

static void render_timeline(TextBuffer *buffer, const EventLog *log)
{
    g_auto(TimelineEntries) entries = format_timeline(log);
    if (entries.count == 0)
        return;
    int max_timestamp_width = (int)strlen(entries.data[entries.count - 1].event->timestamp.text);
    text_append_newline(buffer);
    FOR_EACH (entry, entries) {
        g_autofree char *prefix = g_strdup_printf(INDENT "%*s  ", MAX(max_timestamp_width + 1, 9),
                                                  entry->event->timestamp.text);
        append_wrapped_text(buffer, STYLE_DIM, prefix, STYLE_PLAIN, entry->text);
    }
    text_append_newline(buffer);
}

static void render_cause(TextBuffer *buffer, const FixResult *fix)
{
    const ViolationCause *cause = &fix->cause;
    g_autoptr(GString) setting_text = g_string_new(cause->key);
    g_string_append_printf(setting_text, " is %s", cause->value ? cause->value : "not set");
    if (cause->location.file && cause->location.line)
        g_string_append_printf(setting_text, " (%s:%ld)", cause->location.file,
                               cause->location.line);
    append_field(buffer, STYLE_PLAIN, fix->assignments.strings.count ? "Cause" : "Suspected cause",
                 "%s: %s.", setting_text->str, cause->reason);
}

static void render_fix_side_effects(TextBuffer *buffer, const Verification *verification,
                                    const FixResult *fix)
{
    const IndexArray *regressed_promises = &fix->regressed_promises;
    g_autoptr(GString) promise_names = g_string_new(nullptr);
    for (int32_t i = 0; i < MIN(regressed_promises->count, MAX_LISTED_REGRESSIONS); i++) {
        const Promise *promise = verification->reports.data[regressed_promises->data[i]].promise;
        g_string_append_printf(promise_names, "%s%s (%s)", i ? ", " : "",
                               PROMISE_KIND_NAMES[promise->kind], promise->subject);
    }
    if (regressed_promises->count > 0)
        append_field(buffer, STYLE_WARNING, "", "This fix breaks %s%s.", promise_names->str,
                     regressed_promises->count > MAX_LISTED_REGRESSIONS ? " and others" : "");
    if (fix->unschedulable_job_count > 0) {
        g_autofree char *jobs_text = format_counted_noun(fix->unschedulable_job_count, "job");
        append_field(buffer, STYLE_WARNING, "",
                     "With this fix, %s in the %s can never be scheduled.", jobs_text,
                     fix->counts_trace_jobs ? "trace" : "counterexample");
    }
}

static void render_fix(TextBuffer *buffer, const Verification *verification, const FixResult *fix)
{
    if (fix->cause.key)
        render_cause(buffer, fix);
    g_autoptr(GString) fix_options = g_string_new(nullptr);
    FOR_EACH (assignment, fix->assignments.strings) {
        append_shell_argument(fix_options, "--set");
        append_shell_argument(fix_options, *assignment);
    }
    if (fix->is_verified) {
        append_command_field(buffer, STYLE_SUCCESS, "Fix", fix_options);
        append_field(buffer, STYLE_PLAIN, "", "%sWith this fix, the promise held in all tests.",
                     fix->assignments.strings.count > 1 ? "No single tested change is sufficient. "
                                                        : "");
        render_fix_side_effects(buffer, verification, fix);
    } else if (fix_options->len > 0) {
        append_command_field(buffer, STYLE_PLAIN, "No fix", fix_options);
        g_autofree char *limitation_text =
            fix->remaining_violation.verdict == VERDICT_BROKEN
                ? g_strdup_printf("%s still breaks the promise: %s",
                                  TEST_SOURCE_DESCRIPTIONS[fix->remaining_violation_source],
                                  fix->remaining_violation.sentence)
                : g_strdup("was not tested further.");
        append_field(buffer, STYLE_PLAIN, "", "fixes this counterexample, but %s", limitation_text);
    } else if (fix->tried_candidate_count > 0) {
        append_field(buffer, STYLE_PLAIN, "No fix",
                     "%d setting change%s tested; none made the promise hold.",
                     fix->tried_candidate_count, fix->tried_candidate_count == 1 ? "" : "s");
    } else {
        append_field(buffer, STYLE_PLAIN, "No fix",
                     "No setting of this policy is known to fix this violation.");
    }
}

static void render_replay_command(TextBuffer *buffer, const Counterexample *counterexample)
{
    const char *job_id = counterexample->witness_job_id;
    g_autoptr(GString) command = g_string_new(nullptr);
    append_shell_argument(command, "clustersim");
    append_shell_argument(command, job_id ? "explain" : "run");
    if (counterexample->path[0] == '-' || (job_id && job_id[0] == '-'))
        append_shell_argument(command, "--");
    append_shell_argument(command, counterexample->path);
    if (job_id)
        append_shell_argument(command, job_id);
    append_command_field(buffer, STYLE_PLAIN, "Replay", command);
}

static void render_counterexample_source(TextBuffer *buffer, const PromiseReport *report)
{
    const Counterexample *counterexample = &report->counterexample;
    if (!counterexample->is_shrunk) {
        append_field(buffer, STYLE_PLAIN, "Found by",
                     "the trace. The violation requires the whole trace, so it was not shrunk.");
        return;
    }
    const char *source_text = TEST_SOURCE_DESCRIPTIONS[counterexample->source];
    bool has_repeats = counterexample->template_count < counterexample->job_count;
    g_autofree char *jobs_text = format_counted_noun(
        has_repeats ? counterexample->template_count : counterexample->job_count, "job");
    if (has_repeats)
        append_field(buffer, STYLE_PLAIN, "Found by",
                     "%s, and shrunk to a pattern of %s (%s including repeats).", source_text,
                     jobs_text, format_count(counterexample->job_count).text);
    else
        append_field(buffer, STYLE_PLAIN, "Found by", "%s, and shrunk to %s.", source_text,
                     jobs_text);
    if (counterexample->has_merged_jobs)
        append_field(buffer, STYLE_PLAIN, "",
                     "Each job named after a team represents several merged trace jobs.");
    if (report->trace_result.verdict == VERDICT_BROKEN)
        append_field(buffer, STYLE_PLAIN, "In trace", "%s", report->trace_result.sentence);
}

static void render_extended_stream_result(TextBuffer *buffer, const Counterexample *counterexample)
{
    double worst_wait_seconds = counterexample->extended_stream_worst;
    if (!isfinite(worst_wait_seconds))
        return;
    g_autofree char *text =
        worst_wait_seconds <= counterexample->result.worst_value
            ? g_strdup_printf("A job stream %d times as long does not increase the wait.",
                              STREAM_EXTENSION_FACTOR)
            : g_strdup_printf("The wait grows with the job stream: a stream %d times as long "
                              "increases it to %s.",
                              STREAM_EXTENSION_FACTOR, format_duration(worst_wait_seconds).text);
    append_wrapped_text(buffer, STYLE_DIM, INDENT, STYLE_PLAIN, text);
}

static void render_broken_promise(TextBuffer *buffer, const Verification *verification,
                                  const PromiseReport *report, bool shows_timeline)
{
    append_wrapped_text(buffer, STYLE_DIM, INDENT, STYLE_PLAIN, report->result.sentence);
    render_extended_stream_result(buffer, &report->counterexample);
    if (shows_timeline)
        render_timeline(buffer, &report->counterexample.event_log);
    render_counterexample_source(buffer, report);
    render_replay_command(buffer, &report->counterexample);
    render_fix(buffer, verification, &report->fix);
}

static void render_unbroken_promise(TextBuffer *buffer, const Verification *verification,
                                    const PromiseReport *report)
{
    PromiseKind promise_kind = report->promise->kind;
    if (report->result.verdict == VERDICT_HELD) {
        g_autofree char *runs_text = format_run_counts(report->exercised_counts);
        append_field(buffer, STYLE_PLAIN, "Exercised by", "%s.", runs_text);
        append_field(buffer, STYLE_PLAIN, "Closest", "In %s: %s",
                     TEST_SOURCE_DESCRIPTIONS[report->source], report->result.sentence);
    } else {
        bool is_trace_missing = !verification->run_counts[TIER_TRACE] &&
                                get_last_applicable_tier(promise_kind) == TIER_TRACE;
        append_field(buffer, STYLE_PLAIN, "Reason", "%s %s",
                     is_trace_missing ? "There is no trace." : "No run exercised the promise.",
                     report->result.sentence);
    }
    if (APPLICABILITY_CAVEATS[promise_kind])
        append_field(buffer, STYLE_DIM, "", "%s", APPLICABILITY_CAVEATS[promise_kind]);
}

void render_promise_details(TextBuffer *buffer, const Verification *verification,
                            const PromiseReport *report, bool shows_timeline)
{
    if (report->result.verdict == VERDICT_BROKEN)
        render_broken_promise(buffer, verification, report, shows_timeline);
    else
        render_unbroken_promise(buffer, verification, report);
}

char *format_promise_title(const Scenario *scenario, const Promise *promise)
{
    g_autoptr(ConfigNode) config = promise_to_config(scenario, promise);
    const ConfigNode *parameters = config->items.data[0];
    g_autofree char *text =
        parameters->items.count ? config_to_inline_text(parameters) : g_strdup(promise->subject);
    return g_strconcat(PROMISE_KIND_NAMES[promise->kind], ": ", text, nullptr);
}

static void render_promise_title(TextBuffer *buffer, const Scenario *scenario,
                                 const PromiseReport *report)
{
    Verdict verdict = report->result.verdict;
    g_autofree char *verdict_name = g_ascii_strup(VERDICT_NAMES[verdict], -1);
    g_autofree char *title = format_promise_title(scenario, report->promise);
    g_autofree char *prefix = g_strconcat(verdict_name, INDENT, nullptr);
    text_append_newline(buffer);
    append_wrapped_text(buffer, VERDICT_STYLES[verdict], prefix, STYLE_BOLD, title);
}

static void render_header(TextBuffer *buffer, const Verification *verification,
                          const char *scenario_name)
{
    const Scenario *scenario = verification_get_scenario(verification);
    g_autofree char *promises_text = format_counted_noun(verification->reports.count, "promise");
    text_append_line(buffer, STYLE_BOLD, "%s: %s of policy %s, on %s GPUs", scenario_name,
                     promises_text, verification->original.simulation.policy_name,
                     format_count(scenario->cluster.gpus).text);
    if (verification->reports.count > 0 && verification->reports.data[0].promise->is_implied)
        text_append_line(buffer, STYLE_PLAIN,
                         "The scenario specifies no promises; using implied promises.");
    g_autofree char *runs_text = format_run_counts(verification->run_counts);
    text_append_line(buffer, STYLE_PLAIN, "Tests: %s, with seed %" PRIu64 ".%s", runs_text,
                     scenario->seed,
                     verification->run_counts[TIER_TRACE] ? "" : " There is no trace.");
}

static void render_footer(TextBuffer *buffer, const Verification *verification,
                          bool allow_unexercised)
{
    render_assumptions(buffer, &verification_get_scenario(verification)->assumptions);

    int32_t verdict_counts[VERDICT_COUNT] = {};
    FOR_EACH (report, verification->reports)
        verdict_counts[report->result.verdict]++;
    bool has_failed = verification_fails(verification, allow_unexercised);
    text_append_newline(buffer);
    text_append_line(buffer, has_failed ? STYLE_ERROR : STYLE_SUCCESS,
                     "%d broken, %d held, %d not exercised.", verdict_counts[VERDICT_BROKEN],
                     verdict_counts[VERDICT_HELD], verdict_counts[VERDICT_NOT_EXERCISED]);
    if (verdict_counts[VERDICT_HELD] > 0)
        text_append_line(buffer, STYLE_DIM,
                         "Held means that no run broke the promise. This is evidence, not proof.");
    if (has_failed && verdict_counts[VERDICT_BROKEN] == 0)
        text_append_line(buffer, STYLE_PLAIN,
                         "A specified promise that is not exercised is a failure, unless "
                         "--allow-unexercised is set.");
}

void render_verification(TextBuffer *buffer, const Verification *verification,
                         const char *scenario_name, bool allow_unexercised)
{
    /* Broken promises come last, so that they remain visible in a terminal. */
    static const Verdict VERDICT_ORDER[] = {VERDICT_HELD, VERDICT_NOT_EXERCISED, VERDICT_BROKEN};
    render_header(buffer, verification, scenario_name);
    int32_t broken_count_by_kind[PROMISE_KIND_COUNT] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(VERDICT_ORDER); i++)
        FOR_EACH (report, verification->reports) {
            if (report->result.verdict != VERDICT_ORDER[i])
                continue;
            bool shows_timeline =
                VERDICT_ORDER[i] == VERDICT_BROKEN &&
                broken_count_by_kind[report->promise->kind]++ < MAX_TIMELINES_PER_KIND;
            render_promise_title(buffer, verification_get_scenario(verification), report);
            render_promise_details(buffer, verification, report, shows_timeline);
        }
    render_footer(buffer, verification, allow_unexercised);
}
