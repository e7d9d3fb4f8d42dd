#include "sim/trace/formats/philly_log.h"

#include "sim/trace/reader/json_reader.h"
#include "sim/util/units.h"

#include <stdio.h>

/* A job's attempts, merged into one run. */
typedef struct {
    const char *first_start_text;
    Millis duration;
    size_t gpus;
} PhillyAttemptTotals;

/* Returns "" for null and "None", which the log uses for a time that was not recorded and for the
 * end of a job that was still running. */
static const char *get_time_text(const json_t *object, const char *key)
{
    const char *text = json_get_text(object, key);
    return g_str_equal(text, "None") ? "" : text;
}

static size_t count_gpus(const json_t *attempt)
{
    const json_t *servers = json_object_get(attempt, "detail");
    size_t gpus = 0;
    for (size_t i = 0; i < json_array_size(servers); i++)
        gpus += json_array_size(json_object_get(json_array_get(servers, i), "gpus"));
    return gpus;
}

static bool add_attempt(const json_t *attempt, TraceRow *row, PhillyAttemptTotals *totals,
                        Error *error)
{
    const char *start_text = get_time_text(attempt, "start_time"),
               *end_text = get_time_text(attempt, "end_time");
    size_t gpus = count_gpus(attempt);
    totals->gpus = gpus ? gpus : totals->gpus;
    if (!*start_text || !*end_text)
        return true;
    Millis start_time, end_time;
    if (!cell_parse_date(start_text, row->timezone, &row->date_style, &start_time) ||
        !cell_parse_date(end_text, row->timezone, &row->date_style, &end_time))
        return set_input_error(error, row->location,
                               "an attempt's start_time or end_time is not a valid date, or is "
                               "ambiguous without `dates`");
    totals->first_start_text = *totals->first_start_text ? totals->first_start_text : start_text;
    /* The log's times have no UTC offset and decrease by one hour on 5 November 2017, so
     * end_time - start_time can be negative. */
    totals->duration = MIN(totals->duration + MAX(end_time - start_time, 0), NEVER);
    return true;
}

static bool add_attempts(const json_t *attempts, TraceRow *row, PhillyAttemptTotals *totals,
                         Error *error)
{
    for (size_t i = 0; i < json_array_size(attempts); i++)
        if (!add_attempt(json_array_get(attempts, i), row, totals, error))
            return false;
    return json_is_array(attempts) ||
           set_input_error(error, row->location, "the job has no 'attempts' list");
}

static bool read_job(const json_t *job, FileLocation location, void *context, Error *error)
{
    RowParser *parser = context;
    TraceRow *row = &parser->row;
    PhillyAttemptTotals totals = {.first_start_text = ""};
    row_begin(row, location);
    if (!add_attempts(json_object_get(job, "attempts"), row, &totals, error))
        return row_parser_skip_bad_row(parser, error);

    char gpus_text[24];
    ShortString duration_text = serialize_duration(totals.duration);
    snprintf(gpus_text, sizeof gpus_text, "%zu", totals.gpus);
    row_set_cell(row, COLUMN_ID, json_get_text(job, "jobid"));
    row_set_cell(row, COLUMN_SUBMIT, get_time_text(job, "submitted_time"));
    row_set_cell(row, COLUMN_START, totals.first_start_text);
    row_set_cell(row, COLUMN_DURATION, duration_text.text);
    row_set_cell(row, COLUMN_GPUS, gpus_text);
    row_set_cell(row, COLUMN_TEAM, json_get_text(job, "vc"));
    row_set_cell(row, COLUMN_USER, json_get_text(job, "user"));
    return row_parser_finish_row(parser, error);
}

bool philly_log_detect(const char *prefix)
{
    return json_prefix_has_key(prefix, "jobid") && json_prefix_has_key(prefix, "attempts");
}

bool philly_log_read(const TraceInput *input, Error *error)
{
    return json_read_items(input->lines, nullptr, read_job, input->parser, error);
}
