/* Each line is "MM/DD/YYYY HH:MM:SS;TYPE;JOB_ID;ATTRIBUTES". An attempt is opened by a Q (queued)
 * or S (started) record, and closed by an E (ended) or R (rerun) record with attributes. */
#include "sim/trace/formats/pbs/pbs_log.h"

#include "sim/trace/formats/job_builder.h"
#include "sim/trace/formats/pbs/attributes.h"
#include "sim/util/pattern.h"

#include <time.h>

#define LOG_TIME_FORMAT "%m/%d/%Y %H:%M:%S"
constexpr int LOG_TIME_LENGTH = sizeof "MM/DD/YYYY HH:MM:SS" - 1;

typedef struct {
    Millis log_time; /* in the server's time zone, so only differences are meaningful */
    char type;
    char *job_id, *attributes;
} PbsLogLine;

typedef struct {
    AttemptRecord record; /* owns its `id` */
    Millis log_time;      /* of the line that opened the attempt */
} OpenAttempt;

typedef struct {
    AccountingLog log;
    GHashTable *open_attempts; /* job id -> OpenAttempt */
} PbsLogReader;

static void free_open_attempt(void *pointer)
{
    OpenAttempt *attempt = pointer;
    g_free((char *)attempt->record.id);
    g_free(attempt);
}

/* Splits `text` in place. A prefix before the time, such as grep's file name, is ignored. */
static bool split_line(char *text, PbsLogLine *line)
{
    char *cursor = strchr(text, ';');
    struct tm time_fields = {};
    if (!cursor || cursor - text < LOG_TIME_LENGTH || !cursor[1] || cursor[2] != ';' ||
        strptime(cursor - LOG_TIME_LENGTH, LOG_TIME_FORMAT, &time_fields) != cursor)
        return false;
    line->log_time = timegm(&time_fields) * SECOND;
    line->type = cursor[1];
    line->attributes = cursor + 3;
    line->job_id = strsep(&line->attributes, ";");
    return line->attributes;
}

static bool close_attempt(PbsLogReader *reader, const OpenAttempt *attempt, Error *error)
{
    AttemptRecord record = attempt->record;
    if (record.has_run && record.end_time == UNSET) {
        /* An attempt cannot exceed its time limit, so its E record is missing from the file. */
        Millis max_elapsed_time = record.time_limit > 0 ? record.time_limit : NEVER;
        record.elapsed_time = MIN(reader->log.latest_time - record.start_time, max_elapsed_time);
        record.is_running = true;
    }
    return accounting_log_add_record(&reader->log, record, error);
}

/* Ends the open attempt at the time of `line`, which has no times of its own. A later E record of
 * the attempt takes precedence. */
static void set_provisional_end(PbsLogReader *reader, const PbsLogLine *line)
{
    OpenAttempt *attempt = g_hash_table_lookup(reader->open_attempts, line->job_id);
    if (!attempt || attempt->record.end_time != UNSET)
        return;
    AttemptRecord *record = &attempt->record;
    Millis duration = CLAMP(line->log_time - attempt->log_time, 0, MAX_SIM_TIME);
    record->end_time = (record->has_run ? record->start_time : record->submit_time) + duration;
    record->elapsed_time = record->has_run ? duration : UNSET;
}

static bool apply_record(PbsLogReader *reader, const PbsLogLine *line, AttemptRecord record,
                         Error *error)
{
    const OpenAttempt *previous_attempt = g_hash_table_lookup(reader->open_attempts, line->job_id);
    if (previous_attempt) {
        const AttemptRecord *previous_record = &previous_attempt->record;
        /* A job that is routed or moved to another queue has further Q records. */
        if (line->type == 'Q')
            return true;
        /* Torque also writes an S record for a failed start, which has no end and is dropped. */
        if (previous_record->has_run && previous_record->end_time != UNSET &&
            previous_record->start_time != record.start_time &&
            !close_attempt(reader, previous_attempt, error))
            return false;
        g_hash_table_remove(reader->open_attempts, line->job_id);
    }
    if (record.end_time != UNSET)
        return accounting_log_add_record(&reader->log, record, error);
    OpenAttempt *attempt = g_new(OpenAttempt, 1);
    *attempt = (OpenAttempt){record, line->log_time};
    attempt->record.id = g_strdup(record.id);
    g_hash_table_insert(reader->open_attempts, (char *)attempt->record.id, attempt);
    return true;
}

/* Parses "12.server", or the array task "12[3].server" ("12-3.server" before Torque 2.5). */
static void parse_job_id(const char *job_id, AttemptRecord *record)
{
    char *suffix;
    record->id = job_id;
    record->job_id = g_ascii_strtoll(job_id, &suffix, 10);
    record->is_array_task = *suffix == '[' || *suffix == '-';
    record->task_id = record->is_array_task ? g_ascii_strtoll(suffix + 1, nullptr, 10) : 0;
}

static bool read_line(PbsLogReader *reader, Error *error)
{
    LineReader *lines = reader->log.input->lines;
    PbsLogLine line;
    if (!split_line(lines->text, &line))
        return set_input_error(error, lines->location,
                               "expected a PBS accounting record: "
                               "MM/DD/YYYY HH:MM:SS;TYPE;JOB_ID;ATTRIBUTES");
    /* The records of an array's parent, "12[].server", would duplicate those of its tasks. */
    if (!strchr("QSERDA", line.type) || strstr(line.job_id, "[]"))
        return true;
    /* D (deleted) and A (aborted) records, and Torque's Q and R records, have no job attributes. */
    if (line.type != 'E' && line.type != 'S' && !strstr(line.attributes, "qtime=")) {
        if (line.type != 'Q')
            set_provisional_end(reader, &line);
        return true;
    }
    AttemptRecord record = {.line_number = lines->location.line, .is_restartable = true};
    parse_job_id(line.job_id, &record);
    if (!pbs_parse_attributes(line.attributes, &reader->log, &record, error))
        return false;
    if (record.submit_time == UNSET || (record.end_time == UNSET && strchr("ER", line.type)))
        return set_input_error(error, lines->location, "the %c record has no '%s' attribute",
                               line.type, record.submit_time == UNSET ? "ctime" : "end");
    reader->log.latest_time = MAX(MAX(reader->log.latest_time, record.submit_time),
                                  MAX(record.start_time, record.end_time));
    return apply_record(reader, &line, record, error);
}

static bool read_lines(PbsLogReader *reader, Error *error)
{
    const TraceInput *input = reader->log.input;
    bool is_title_line = true;
    while (line_reader_read_line(input->lines, error)) {
        const char *text = input->lines->text;
        is_title_line = is_title_line && !pbs_log_detect(text);
        if (!is_title_line && *text != '#' && text[strspn(text, " \t")] &&
            !read_line(reader, error) && !row_parser_skip_bad_row(input->parser, error))
            return false;
    }
    return !input->lines->has_failed;
}

static bool close_remaining_attempts(PbsLogReader *reader, Error *error)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reader->open_attempts);
    for (void *attempt; g_hash_table_iter_next(&iterator, nullptr, &attempt);)
        if (!close_attempt(reader, attempt, error))
            return false;
    return true;
}

bool pbs_log_detect(const char *prefix)
{
    /* A record, after up to 20 title lines. */
    return pattern_matches("\\A(?:[^\r\n]*+\r?\n){0,20}?[^;\r\n]{0,200}"
                           "\\d\\d/\\d\\d/\\d{4} \\d\\d:\\d\\d:\\d\\d;"
                           "([A-Za-z];\\d[^;\r\n]*;\\w+=|L;license;)",
                           prefix, 0);
}

bool pbs_log_read(const TraceInput *input, Error *error)
{
    PbsLogReader reader = {.open_attempts = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr,
                                                                  free_open_attempt)};
    accounting_log_init(&reader.log, input);
    bool ok = read_lines(&reader, error) && close_remaining_attempts(&reader, error) &&
              build_accounting_jobs(&reader.log, error);
    g_hash_table_destroy(reader.open_attempts);
    accounting_log_clear(&reader.log);
    return ok;
}
