#include "sim/trace/formats/sacct/infer_columns.h"

constexpr int SAMPLE_LINE_COUNT = 200;
constexpr int MIN_COLUMN_COUNT = 4;

/* The first rows of the file, excluding job steps and rows with more than the minimum number of
 * tokens. */
typedef struct {
    GStrv lines;
    ARRAY(SacctTokens) rows;
    SacctColumns *columns;
} SacctSample;

static void collect_sample(SacctSample *sample, const char *prefix)
{
    sample->lines = g_strsplit_set(prefix, "\r\n", SAMPLE_LINE_COUNT);
    int32_t *min_token_count = &sample->columns->count;
    /* Skip the last element, which is the unsplit remainder or a truncated line, unless it is the
     * only element. */
    for (char **line = sample->lines; *line && (line[1] || line == sample->lines); line++) {
        SacctTokens row = {};
        sacct_split_line(*line, sample->columns->delimiter, &row);
        if (row.count < MIN_COLUMN_COUNT || row.count > MAX_SACCT_COLUMNS ||
            strchr(row.data[0], '.')) {
            ARRAY_FREE(row);
            continue;
        }
        *min_token_count = *min_token_count ? MIN(*min_token_count, row.count) : row.count;
        ARRAY_PUSH(sample->rows, row);
    }
    for (int32_t i = sample->rows.count - 1; i >= 0; i--)
        if (sample->rows.data[i].count > *min_token_count) {
            ARRAY_FREE(sample->rows.data[i]);
            ARRAY_REMOVE(sample->rows, i);
        }
}

/* `text` is valid for `field`. A placeholder such as None is valid in any field, an exit code
 * matches MM:SS, and any integer is a valid TimelimitRaw, so none of them is evidence. */
static bool is_evidence_for_field(const char *text, SacctField field)
{
    switch (field) {
    case SACCT_ELAPSED:
        return strchr(text, ':') != strrchr(text, ':');
    case SACCT_START:
        return g_ascii_isdigit(*text);
    case SACCT_RAW_TIME_LIMIT:
        return g_str_equal(text, "UNLIMITED") || g_str_equal(text, "Partition_Limit");
    default:
        return *text;
    }
}

/* Whether `column` is unassigned, all its values are valid for `field`, and at least one is
 * evidence for it. */
static bool column_matches_field(const SacctSample *sample, int32_t column, SacctField field)
{
    bool has_evidence = false;
    if (sample->columns->fields[column] != SACCT_IGNORED)
        return false;
    FOR_EACH (row, sample->rows) {
        const char *text = row->data[column];
        if (!sacct_is_valid_value(field, text))
            return false;
        has_evidence |= is_evidence_for_field(text, field);
    }
    return has_evidence;
}

static IndexArray find_matching_columns(const SacctSample *sample, SacctField field)
{
    IndexArray matching_columns = {};
    for (int32_t column = 0; column < sample->columns->count; column++)
        if (column_matches_field(sample, column, field))
            ARRAY_PUSH(matching_columns, column);
    return matching_columns;
}

/* Among the sampled jobs that ran and finished, returns the number whose `elapsed_column` equals
 * end - start, minus the number of others. */
static int32_t score_elapsed_column(const SacctSample *sample, int32_t start_column,
                                    int32_t end_column, int32_t elapsed_column)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    DateStyle style = DATES_UNDETERMINED;
    int32_t score = 0;
    FOR_EACH (row, sample->rows) {
        Millis start_time, end_time, duration;
        if (sacct_parse_timestamp(row->data[start_column], utc, &style, &start_time) &&
            start_time != UNSET &&
            sacct_parse_timestamp(row->data[end_column], utc, &style, &end_time) &&
            end_time != UNSET &&
            sacct_parse_duration(row->data[elapsed_column], SECOND, &duration) && duration > 0)
            score += end_time - start_time == duration ? 1 : -1;
    }
    return score;
}

static bool has_only_minute_multiples(const SacctSample *sample, int32_t column)
{
    FOR_EACH (row, sample->rows) {
        Millis duration;
        if (sacct_parse_duration(row->data[column], SECOND, &duration) && duration != NEVER &&
            duration != UNSET && (duration == 0 || duration % MINUTE != 0))
            return false;
    }
    return true;
}

/* Assigns Elapsed or ElapsedRaw to the column with the highest positive score. CPUTime and
 * CPUTimeRAW also equal end - start for jobs with one CPU. */
static bool infer_elapsed_field(const SacctSample *sample, int32_t start_column, int32_t end_column)
{
    int32_t best_column = NONE, best_score = 0;
    for (int32_t column = 0; column < sample->columns->count; column++) {
        if (!column_matches_field(sample, column, SACCT_ELAPSED) &&
            !column_matches_field(sample, column, SACCT_RAW_ELAPSED))
            continue;
        int32_t score = score_elapsed_column(sample, start_column, end_column, column);
        if (score > best_score) {
            best_score = score;
            best_column = column;
        }
    }
    if (best_column == NONE)
        return false;
    sample->columns->fields[best_column] = column_matches_field(sample, best_column, SACCT_ELAPSED)
                                               ? SACCT_ELAPSED
                                               : SACCT_RAW_ELAPSED;
    return true;
}

static void infer_time_limit_field(const SacctSample *sample)
{
    for (int32_t column = 0; column < sample->columns->count; column++) {
        bool is_formatted = column_matches_field(sample, column, SACCT_ELAPSED) &&
                            has_only_minute_multiples(sample, column);
        if (is_formatted || column_matches_field(sample, column, SACCT_RAW_TIME_LIMIT)) {
            sample->columns->fields[column] =
                is_formatted ? SACCT_TIME_LIMIT : SACCT_RAW_TIME_LIMIT;
            return;
        }
    }
}

/* Assumes that the timestamp columns are in chronological order, so the last two are Start and
 * End. */
static bool infer_time_fields(const SacctSample *sample, const IndexArray *timestamp_columns)
{
    static const SacctField TIMESTAMP_FIELDS[] = {SACCT_SUBMIT, SACCT_ELIGIBLE, SACCT_START,
                                                  SACCT_END};
    SacctField *fields = sample->columns->fields;
    if (timestamp_columns->count < 2 ||
        timestamp_columns->count > (int32_t)G_N_ELEMENTS(TIMESTAMP_FIELDS))
        return false;
    int32_t start_column = timestamp_columns->data[timestamp_columns->count - 2],
            end_column = timestamp_columns->data[timestamp_columns->count - 1];
    for (int32_t i = 0; i < timestamp_columns->count - 2; i++)
        fields[timestamp_columns->data[i]] = TIMESTAMP_FIELDS[i];
    fields[start_column] = SACCT_START;
    fields[end_column] = SACCT_END;
    if (!infer_elapsed_field(sample, start_column, end_column))
        return false;
    infer_time_limit_field(sample);
    return true;
}

/* Assigns `field` to the last unassigned column that matches it. Returns false if there is none. */
static bool assign_last_match(const SacctSample *sample, SacctField field)
{
    for (int32_t column = sample->columns->count - 1; column >= 0; column--)
        if (column_matches_field(sample, column, field)) {
            sample->columns->fields[column] = field;
            return true;
        }
    return false;
}

static bool infer_fields(const SacctSample *sample)
{
    SacctColumns *columns = sample->columns;
    for (int32_t column = 0; column < columns->count; column++)
        columns->fields[column] = SACCT_IGNORED;
    if (!column_matches_field(sample, 0, SACCT_ID) ||
        !assign_last_match(sample, SACCT_ALLOCATED_TRES))
        return false;
    columns->fields[0] = SACCT_ID;
    assign_last_match(sample, SACCT_REQUESTED_TRES);
    assign_last_match(sample, SACCT_STATE);
    IndexArray timestamp_columns = find_matching_columns(sample, SACCT_START);
    bool ok = infer_time_fields(sample, &timestamp_columns);
    ARRAY_FREE(timestamp_columns);

    /* Any remaining column could be JobName, so it may contain the delimiter. */
    for (int32_t column = 0; column < columns->count; column++)
        if (columns->fields[column] == SACCT_IGNORED)
            columns->fields[column] = SACCT_OTHER_TEXT;
    return ok;
}

bool sacct_infer_columns(const char *prefix, SacctColumns *columns)
{
    static const char *const DELIMITERS[] = {"|#", "|", ";", "\t"};
    if (!strstr(prefix, "cpu="))
        return false;
    bool ok = false;
    for (size_t i = 0; i < G_N_ELEMENTS(DELIMITERS) && !ok; i++) {
        *columns = (SacctColumns){};
        g_strlcpy(columns->delimiter, DELIMITERS[i], sizeof columns->delimiter);
        SacctSample sample = {.columns = columns};
        collect_sample(&sample, prefix);
        ok = sample.rows.count > 0 && infer_fields(&sample);
        FOR_EACH (row, sample.rows)
            ARRAY_FREE(*row);
        ARRAY_FREE(sample.rows);
        g_strfreev(sample.lines);
    }
    return ok;
}
