#include "sim/config/scenario/rate_file.h"

#include "sim/util/units.h"

constexpr int MAX_RATE_ROWS = 5000000;
constexpr double MAX_RATE = 1e15;

/* Maps each column of a rate file to the TraceColumn that is used to parse it. */
constexpr TraceColumn TIME_COLUMN = COLUMN_SUBMIT;
constexpr TraceColumn RATE_COLUMN = COLUMN_CPUS;

/* A row without a rate is missing data, and is skipped. */
static bool read_row(TraceRow *row, void *context)
{
    RateFile *rates = context;
    RateStep step = {.line_number = row->location.line};
    if (!row_parse_timestamp(row, TIME_COLUMN, &step.time) ||
        !row_parse_number(row, RATE_COLUMN, 0, MAX_RATE, &step.rate))
        return false;
    if (rates->steps.count == MAX_RATE_ROWS)
        return set_input_error(row->error, row->location,
                               "row count exceeds the maximum of %s per rate file",
                               format_count(MAX_RATE_ROWS).text);
    return !row_has_cell(row, RATE_COLUMN) || ARRAY_TRY_PUSH(rates->steps, step) ||
           set_out_of_memory_error(row->error);
}

static int compare_step_times(const void *left, const void *right)
{
    const RateStep *a = left, *b = right;
    return a->time != b->time
               ? (a->time > b->time) - (a->time < b->time)
               : (a->line_number > b->line_number) - (a->line_number < b->line_number);
}

/* Sorts the steps, and removes the repeated rows of overlapping exports. */
static bool sort_steps(const char *path, RateFile *rates, Error *error)
{
    RateStep *steps = rates->steps.data;
    if (rates->steps.count == 0)
        return true;
    qsort(steps, rates->steps.count, sizeof *steps, compare_step_times);
    RateStep *last_step = steps;
    FOR_EACH (step, rates->steps)
        if (step->time != last_step->time)
            *++last_step = *step;
        else if (step->rate != last_step->rate)
            return set_input_error(error, (FileLocation){path, step->line_number},
                                   "duplicate time; line %ld has the same time and another rate",
                                   last_step->line_number);
    rates->steps.count = (int32_t)(last_step - steps) + 1;
    return true;
}

/* Validates the sorted steps, makes their times relative, and completes `rates`. */
static bool normalize_steps(ScenarioParser *parser, const char *path, bool has_dates,
                            RateFile *rates)
{
    RateStep *steps = rates->steps.data;
    int32_t step_count = rates->steps.count, zero_count = 0;
    if (step_count < 2)
        return set_input_error(parser->error, (FileLocation){path, 0},
                               "a rate file requires at least two rows");
    Millis first_time = steps->time;
    FOR_EACH (step, rates->steps) {
        step->time -= first_time;
        rates->max_rate = MAX(rates->max_rate, step->rate);
        zero_count += step->rate == 0;
    }
    rates->epoch = has_dates ? first_time : UNSET;
    rates->duration = 2 * steps[step_count - 1].time - steps[step_count - 2].time;
    if (rates->duration > MAX_SIM_TIME)
        return set_input_error(parser->error, (FileLocation){path, 0},
                               "the rate file spans more than 100 years");
    if (zero_count == step_count)
        return set_input_error(parser->error, (FileLocation){path, 0}, "every rate is 0");
    if (zero_count > 0)
        scenario_add_warning(parser->scenario, "zero-rates", (FileLocation){path, 0},
                             "the rate is 0 in %s of %s rows, which request no replicas; remove "
                             "those rows if they are missing data",
                             format_count(zero_count).text, format_count(step_count).text);
    return true;
}

bool rate_file_read(ScenarioParser *parser, const ConfigNode *file, CellFormat cell_format,
                    RateFile *rates)
{
    static const TableColumn COLUMNS[] = {
        {TIME_COLUMN, {"time", "time_s", "timestamp", "date"}},
        {RATE_COLUMN, {"rate", "requests_per_s", "requests", "rps", "qps"}},
    };
    static const TableSchema SCHEMA = {COLUMNS, G_N_ELEMENTS(COLUMNS),
                                       .requires_unique_headers = true, .handle_row = read_row};
    *rates = (RateFile){};
    g_autofree char *path = config_resolve_path(file);
    const char *interned_path = g_intern_string(path);
    TraceRow row = cell_format_make_row(cell_format, parser->scenario->timezone);
    return parser_read_table(parser, file, &SCHEMA, &row, rates) &&
           sort_steps(interned_path, rates, parser->error) &&
           normalize_steps(parser, interned_path, row.time_style == TIMES_AS_DATES, rates);
}
