#include "sim/output/text/verify_junit.h"

#include "sim/output/text/verify_report.h"

/* XML cannot represent most control characters, U+FFFE or U+FFFF, so they are replaced by backslash
 * escapes. */
static char *escape_xml(const char *text)
{
    g_autofree char *printable_text = escape_control_characters(text);
    g_autoptr(GString) xml_safe_text = g_string_new(printable_text);
    g_string_replace(xml_safe_text, "\xef\xbf\xbe", "\\ufffe", 0);
    g_string_replace(xml_safe_text, "\xef\xbf\xbf", "\\uffff", 0);
    return g_markup_escape_text(xml_safe_text->str, -1);
}

static void append_promise_details(GString *xml, const Verification *verification,
                                   const PromiseReport *report)
{
    g_autoptr(GString) details = g_string_new(nullptr);
    render_promise_details(&(TextBuffer){.text = details}, verification, report, true);
    g_auto(GStrv) lines = g_strsplit(details->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *escaped_text = escape_xml(*line);
        g_string_append_printf(xml, "\n%s", escaped_text);
    }
}

static const char *get_result_element_name(const PromiseReport *report, bool allow_unexercised)
{
    if (promise_report_fails(report, allow_unexercised))
        return "failure";
    return report->result.verdict == VERDICT_HELD ? "system-out" : "skipped";
}

/* `suite_name` is already escaped. */
static void append_testcase(GString *xml, const Verification *verification,
                            const PromiseReport *report, const char *suite_name,
                            const char *element_name)
{
    g_autofree char *title =
        format_promise_title(verification_get_scenario(verification), report->promise);
    g_autofree char *escaped_title = escape_xml(title),
                    *escaped_sentence = escape_xml(report->result.sentence);
    Verdict verdict = report->result.verdict;
    g_string_append_printf(xml, "    <testcase classname=\"%s\" name=\"%s\">\n      <%s",
                           suite_name, escaped_title, element_name);
    if (verdict != VERDICT_HELD)
        g_string_append_printf(xml, " message=\"%s%s%s\"", VERDICT_NAMES[verdict],
                               *escaped_sentence ? ": " : "", escaped_sentence);
    g_string_append_c(xml, '>');
    append_promise_details(xml, verification, report);
    g_string_append_printf(xml, "      </%s>\n    </testcase>\n", element_name);
}

char *format_verification_junit(const Verification *verification, const char *scenario_name,
                                bool allow_unexercised)
{
    g_autofree char *suite_name = escape_xml(scenario_name);
    g_autoptr(GString) body = g_string_new(nullptr);
    int failure_count = 0, skipped_count = 0;
    FOR_EACH (report, verification->reports) {
        const char *element_name = get_result_element_name(report, allow_unexercised);
        failure_count += g_str_equal(element_name, "failure");
        skipped_count += g_str_equal(element_name, "skipped");
        append_testcase(body, verification, report, suite_name, element_name);
    }
    g_string_append(body, "    <system-out>");
    FOR_EACH (assumption, verification_get_scenario(verification)->assumptions) {
        g_autofree char *text = escape_xml(assumption->text);
        g_string_append_printf(
            body, "%s: %s\n",
            g_str_equal(assumption->topic, NOT_MODELLED) ? "Not modelled" : "Assumed", text);
    }
    return g_strdup_printf(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"%s\" tests=\"%d\" failures=\"%d\" errors=\"0\" skipped=\"%d\">\n"
        "%s</system-out>\n  </testsuite>\n</testsuites>\n",
        suite_name, verification->reports.count, failure_count, skipped_count, body->str);
}
