#include "sim/output/text/verdicts.h"

static const TextStyle VERDICT_STYLES[VERDICT_COUNT] = {
    [VERDICT_NOT_EXERCISED] = STYLE_WARNING,
    [VERDICT_HELD] = STYLE_SUCCESS,
    [VERDICT_BROKEN] = STYLE_ERROR,
};

static void append_blocking_jobs(GString *text, const Trace *trace, const Witness *witness)
{
    if (witness->blocking_job_count == 0)
        return;
    g_string_append(text, witness->blocking_job_count > 1 ? " See jobs " : " See job ");
    IdBuffer id_buffer;
    for (int32_t i = 0; i < witness->blocking_job_count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               trace_format_job_id(trace, witness->blocking_jobs[i], &id_buffer));
    g_string_append_c(text, '.');
}

void render_verdicts(TextBuffer *buffer, const Scenario *scenario, const PromiseResults *results)
{
    if (results->count > 0)
        text_append_heading(buffer, "Promises (this run only)");
    for (int32_t i = 0; i < results->count; i++) {
        const Promise *promise = &scenario->promises.data[i];
        const PromiseResult *result = &results->data[i];
        text_append_line(buffer, VERDICT_STYLES[result->verdict], "%s, %s: %s",
                         PROMISE_KIND_NAMES[promise->kind], promise->subject,
                         VERDICT_NAMES[result->verdict]);
        g_autoptr(GString) detail = g_string_new(result->sentence);
        append_blocking_jobs(detail, &scenario->trace, &result->witness);
        text_append_line(buffer, STYLE_PLAIN, "  %s", detail->str);
    }
}
