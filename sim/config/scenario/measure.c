#include "sim/config/scenario/measure.h"

#include "sim/util/units.h"

/* The default of `measure.to`. It is stored as a keyword, because a timestamp would also truncate
 * the billing period. */
constexpr char LAST_SUBMIT[] = "last_submit";

typedef struct {
    ConfigNode *from, *to;
} RawMeasureConfig;

const Setting MEASURE_SETTINGS[] = {
    {FIELD_SETTING(RawMeasureConfig, from, SETTING_TREE),
     .help =
         "start of the measurement window; default: the first submit, or the end of the warm-up"},
    {FIELD_SETTING(RawMeasureConfig, to, SETTING_TREE),
     .help = "end of the measurement window and of billing: a time, or end; default: last_submit, "
             "which bills the whole run"},
    {},
};

static void check_measurement_window(Scenario *scenario, FileLocation location)
{
    if (scenario->measure_end != NEVER && scenario->measure_end > scenario->until) {
        scenario->measure_end = scenario->until;
        scenario_add_warning(
            scenario, "window-beyond-until", location,
            "measure.to is after `until`, so the measurement window ends at `until`");
    }
    FOR_EACH (job, scenario->trace.jobs)
        if (job->submit_time >= scenario->measure_start &&
            job->submit_time <= scenario->measure_end)
            return;
    scenario_add_warning(
        scenario, "window-without-jobs", location,
        "no job is submitted in the measurement window, so wait metrics are undefined");
}

bool scenario_parse_measure(ScenarioParser *parser, ConfigNode *config)
{
    Scenario *scenario = parser->scenario;
    RawMeasureConfig raw_config = {};
    if (!settings_bind(config, MEASURE_SETTINGS, &raw_config, "measure", parser->error))
        return false;
    const Trace *trace = &scenario->trace;
    if (trace->jobs.count == 0)
        return true;
    Millis start_time = trace->jobs.data[0].submit_time,
           default_end_time = trace->jobs.data[trace->jobs.count - 1].submit_time;
    start_time =
        MAX(start_time, scenario->measure_start); /* already set if the trace has a warm-up */
    default_end_time = MAX(default_end_time, parser->services_end_time);
    if (raw_config.from && !parser_read_timestamp(parser, raw_config.from, &start_time))
        return false;
    start_time = MAX(start_time, 0);
    bool is_default_end = !raw_config.to || config_text_equals(raw_config.to, LAST_SUBMIT);
    Millis end_time = is_default_end && default_end_time > start_time ? default_end_time : NEVER;
    if (!is_default_end && !config_text_equals(raw_config.to, "end") &&
        !parser_read_timestamp(parser, raw_config.to, &end_time))
        return false;
    if (MIN(end_time, scenario->until) <= start_time)
        return set_input_error(
            parser->error, config->location,
            "the measurement window is empty: it starts at %s, which is not before %s",
            format_duration(to_seconds(start_time)).text,
            end_time <= start_time ? "measure.to" : "`until`");

    scenario->measure_start = start_time;
    scenario->measure_end = end_time;
    scenario->is_measure_to_default = is_default_end;
    char start_text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!raw_config.from)
        config_set_text(
            config, "from",
            g_ascii_formatd(start_text, sizeof start_text, "%.14g", to_seconds(start_time)));
    if (!raw_config.to)
        config_set_text(config, "to", LAST_SUBMIT);
    check_measurement_window(scenario, config->location);
    return true;
}
