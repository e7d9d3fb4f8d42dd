#include "policies/slurm/parser/reservation_file.h"

#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/values.h"
#include "sim/util/units.h"

/* A spreadsheet serial date in 1982, and a Unix time in 2001. */
constexpr double MIN_SPREADSHEET_DATE = 30000;
constexpr double MIN_UNIX_TIME = 1e9;

/* slurm_read_key_value cannot parse this format: scontrol prints a reservation on several lines,
 * with empty values and with unquoted spaces in Comment. */
static bool parse_scontrol_line(RecordMap *reservations, char *line, FileLocation location,
                                Error *error)
{
    const ConfigNode *records = reservations->node;
    /* A NodeName line lists the reserved cores of one node. */
    if (g_str_has_prefix(line, "NodeName="))
        return true;
    while (line) {
        char *value = strsep(&line, " \t"), *key = strsep(&value, "=");
        if (value && g_ascii_strcasecmp(key, "ReservationName") == 0)
            record_map_add_unique(reservations, value, location);
        else if (value && records->items.count > 0 && *value != '(' &&
                 !g_str_equal(key, "NodeName") && slurm_schema_find_key(&RESERVATION_SCHEMA, key) &&
                 !slurm_record_set(records->items.data[records->items.count - 1],
                                   &RESERVATION_SCHEMA, key, value, location, error))
            return false;
    }
    return true;
}

static bool parse_scontrol_output(char *text, FileLocation location, ConfigNode *reservations,
                                  Error *error)
{
    if (!slurm_text_has_line(text, "^\\h*(ReservationName=|No reservations in the system)"))
        return set_input_error(error, location,
                               "unrecognized format; expected the output of `scontrol show "
                               "reservation` or `sacctmgr -P show reservation`");
    g_auto(RecordMap) map = record_map_make(reservations);
    for (char *cursor = text; cursor;) {
        location.line++;
        if (!parse_scontrol_line(&map, g_strstrip(strsep(&cursor, "\n")), location, error))
            return false;
    }
    return true;
}

/* A unitless number would be parsed as seconds since time zero. Converts a Unix time, which Slurm
 * prints under SLURM_TIME_FORMAT=%s, to a date, and rejects a number that may be a spreadsheet's
 * date. `value` may be nullptr. */
static bool convert_numeric_date(ConfigNode *value, Error *error)
{
    double numeric_date;
    if (!value || !number_parse(value->text, &numeric_date) || numeric_date < MIN_SPREADSHEET_DATE)
        return true;
    if (numeric_date < MIN_UNIX_TIME || numeric_date > UINT32_MAX)
        return slurm_set_value_error(value, value->key,
                                     "a date such as 2025-03-31T08:00:00, or have a unit", error);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)numeric_date);
    g_free(value->text);
    value->text = g_date_time_format_iso8601(date);
    return true;
}

bool slurm_reservation_file_read(const SlurmFileReader *reader, const ConfigNode *path,
                                 ConfigNode *reservations)
{
    /* sacctmgr prints another row for each update of a reservation. */
    static const SacctmgrTableFormat TABLE_FORMAT = {
        &RESERVATION_SCHEMA, .always_printed_key = "StartTime", .allows_repeated_names = true};
    FileLocation location;
    g_autofree char *text = slurm_file_read(reader, path, &location);
    if (!text)
        return false;
    bool ok = slurm_text_has_line(text, RESERVATION_HEADER_PATTERN)
                  ? sacctmgr_table_parse(reader, text, location, &TABLE_FORMAT, reservations)
                  : parse_scontrol_output(text, location, reservations, reader->error);
    FOR_EACH (record, reservations->items)
        ok = ok && convert_numeric_date(config_get(*record, "StartTime"), reader->error) &&
             convert_numeric_date(config_get(*record, "EndTime"), reader->error);
    return ok;
}
