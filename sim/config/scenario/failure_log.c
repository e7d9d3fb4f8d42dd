#include "sim/config/scenario/failure_log.h"

#include "sim/util/hostlist.h"
#include "sim/util/units.h"

#include <math.h>

/* Maps each column of a CSV log to the TraceColumn that is used to parse it. */
constexpr TraceColumn NODE_COLUMN = COLUMN_ID;
constexpr TraceColumn START_COLUMN = COLUMN_SUBMIT;
constexpr TraceColumn END_COLUMN = COLUMN_END;

typedef struct {
    FailureLog *log;
    Millis trace_epoch;
} FailureCsvReader;

/* Overlapping faults of one node merge into one NodeFailure, which ends with the last fault. */
typedef struct {
    int32_t open_fault_count;
    int32_t failure_index; /* of the merged failure, in FailureLog.failures */
    Millis last_event_time;
} NodeFailureState;

typedef ARRAY(NodeFailureState) NodeFailureStates;

static bool add_failure(FailureLog *log, NodeFailure failure, FileLocation location, Error *error)
{
    if (failure.end_time < failure.start_time)
        return set_input_error(error, location, "the failure's end is before its start");
    if (log->failures.count == MAX_LOGGED_FAILURES)
        return set_input_error(error, location, "failure count exceeds the maximum of %s",
                               format_count(MAX_LOGGED_FAILURES).text);
    failure.start_time = MAX(failure.start_time, 0);
    return failure.end_time < 0 || ARRAY_TRY_PUSH(log->failures, failure) ||
           set_out_of_memory_error(error);
}

/* Converts the cell of `column`, which is not empty, to a simulated time. */
static bool read_time(TraceRow *row, TraceColumn column, Millis trace_epoch, Millis *time)
{
    if (!row_parse_timestamp(row, column, time))
        return false;
    if (!row_has_cell(row, column)) /* a Unix time of 0 */
        return true;
    if (row->time_style == TIMES_AS_DATES) {
        if (trace_epoch == UNSET)
            return row_reject_cell(
                row, column, "is a date, but the trace has no dates; use a duration such as 3d");
        *time -= trace_epoch;
        return *time <= MAX_SIM_TIME ||
               row_reject_cell(row, column, "is more than 100 years after the start of the trace");
    }
    double number;
    return trace_epoch == UNSET || row->date_style == DATES_SECONDS ||
           !row_try_parse_number(row, row->cells[column], &number) || number == 0 ||
           row_reject_cell(row, column,
                           "is ambiguous, because the trace has dates; set `dates` to seconds, "
                           "spreadsheet or compact");
}

static bool read_row(TraceRow *row, void *context)
{
    const FailureCsvReader *reader = context;
    if (!row_has_cell(row, NODE_COLUMN))
        return set_input_error(row->error, row->location, "the node column is empty");
    NodeFailure failure = {.end_time = NEVER};
    if (!row_validate_text(row, NODE_COLUMN, row->cells[NODE_COLUMN]) ||
        !read_time(row, START_COLUMN, reader->trace_epoch, &failure.start_time) ||
        (row_has_cell(row, END_COLUMN) &&
         !read_time(row, END_COLUMN, reader->trace_epoch, &failure.end_time)))
        return false;
    g_auto(StringTable) names = {};
    if (!hostlist_expand(row->cells[NODE_COLUMN], row->location, &names, row->error))
        return false;
    FOR_EACH (name, names.strings) {
        failure.node = string_table_intern(&reader->log->nodes, *name);
        if (!add_failure(reader->log, failure, row->location, row->error))
            return false;
    }
    return true;
}

static bool read_csv(ScenarioParser *parser, const ConfigNode *file, CellFormat cell_format,
                     FailureLog *log)
{
    static const TableColumn COLUMNS[] = {
        {NODE_COLUMN, {"node", "nodename", "node_name", "node_id", "nodes", "host", "hostname"}},
        {START_COLUMN, {"start", "start_time", "timestart"}},
        {END_COLUMN, {"end", "end_time", "timeend"}},
    };
    static const TableSchema SCHEMA = {COLUMNS, G_N_ELEMENTS(COLUMNS), .handle_row = read_row};
    TraceRow row = cell_format_make_row(cell_format, parser->scenario->timezone);
    FailureCsvReader reader = {log, parser->scenario->trace.epoch};
    return parser_read_table(parser, file, &SCHEMA, &row, &reader);
}

static bool read_event(const ConfigNode *event, NodeFailureStates *node_states, FailureLog *log,
                       Error *error)
{
    const ConfigNode *node_id_value = config_get(event, "node_id"),
                     *time_value = config_get(event, "event_time");
    const ConfigNode *type_value = config_get(event, "event_type");
    bool is_start = config_text_equals(type_value, "fault_start");
    double days;
    if (!node_id_value || !node_id_value->text ||
        !(is_start || config_text_equals(type_value, "fault_end")) || !time_value ||
        !time_value->text || !number_parse(time_value->text, &days) || days < 0 ||
        days * DAY > MAX_SIM_TIME)
        return set_input_error(error, event->location,
                               "an event requires node_id, event_time (in days, up to 100 years) "
                               "and event_type (fault_start or fault_end)");
    int32_t node = string_table_intern(&log->nodes, node_id_value->text);
    if (node == node_states->count && !ARRAY_TRY_PUSH(*node_states, (NodeFailureState){}))
        return set_out_of_memory_error(error);
    g_assert(node_states->data);
    NodeFailureState *node_state = &node_states->data[node];
    Millis event_time = llround(days * DAY);
    if (event_time < node_state->last_event_time)
        return set_input_error(error, time_value->location,
                               "the events of node '%s' are not in chronological order",
                               node_id_value->text);
    node_state->last_event_time = event_time;

    if (is_start && node_state->open_fault_count++ == 0) {
        node_state->failure_index = log->failures.count;
        return add_failure(log, (NodeFailure){node, event_time, NEVER}, event->location, error);
    }
    if (!is_start && node_state->open_fault_count == 0)
        return set_input_error(error, type_value->location,
                               "fault_end of node '%s' has no matching fault_start",
                               node_id_value->text);
    if (!is_start && --node_state->open_fault_count == 0)
        log->failures.data[node_state->failure_index].end_time = event_time;
    return true;
}

/* JSON is parsed as YAML, because the YAML reader records line numbers. */
static bool read_json(ScenarioParser *parser, const ConfigNode *file, const char *path,
                      FailureLog *log)
{
    g_autofree char *text = parser_read_input_file(parser, file);
    g_autoptr(ConfigNode) events = text ? config_parse_text(text, path, parser->error) : nullptr;
    if (!events)
        return false;
    if (events->kind != CONFIG_LIST)
        return set_input_error(parser->error, events->location, "expected a list of fault events");
    NodeFailureStates node_states = {};
    bool ok = true;
    for (int32_t i = 0; ok && i < events->items.count; i++)
        ok = read_event(events->items.data[i], &node_states, log, parser->error);
    ARRAY_FREE(node_states);
    return ok;
}

bool failure_log_read(ScenarioParser *parser, const ConfigNode *file, CellFormat cell_format,
                      FailureLog *log)
{
    g_autofree char *path = config_resolve_path(file), *file_name = g_path_get_basename(path);
    return strcasestr(file_name, ".json") ? read_json(parser, file, path, log)
                                          : read_csv(parser, file, cell_format, log);
}

void failure_log_clear(FailureLog *log)
{
    string_table_clear(&log->nodes);
    ARRAY_FREE(log->failures);
}
