#include "sim/trace/formats/column_mapping.h"

const char *get_column_header(const ColumnOverrides *overrides, const TraceFormat *format,
                              TraceColumn column)
{
    if (overrides->headers[column])
        return is_column_remapped(overrides, column) ? overrides->headers[column] : nullptr;
    bool is_derived = (column == COLUMN_DURATION && is_column_remapped(overrides, COLUMN_END)) ||
                      (column == COLUMN_GPUS && is_column_remapped(overrides, COLUMN_GPUS_PER_POD));
    bool is_unsupported = format == NATIVE_FORMAT && column >= NATIVE_COLUMN_COUNT;
    return is_derived || is_unsupported ? nullptr : format->headers[column];
}

bool is_column_required(const ColumnOverrides *overrides, const TraceFormat *format,
                        TraceColumn column)
{
    return is_column_remapped(overrides, column) ||
           !(format->optional_columns & COLUMN_BIT(column)) ||
           (column == COLUMN_START && is_column_remapped(overrides, COLUMN_END));
}

bool set_missing_column_error(Error *error, FileLocation location, const char *cause,
                              const char *header, TraceColumn column)
{
    return set_input_error(error, location, "%s '%s'; map it with `columns: {%s: HEADER}`%s", cause,
                           header, COLUMN_NAMES[column],
                           column == COLUMN_DURATION ? " or `columns: {start: HEADER, end: HEADER}`"
                                                     : "");
}

void append_ignored_header(char **header_list, const char *header)
{
    constexpr size_t MAX_LIST_LENGTH = 200;
    if (!*header || (*header_list && strlen(*header_list) > MAX_LIST_LENGTH))
        return;
    g_autofree char *previous_list = *header_list, *valid_header = g_utf8_make_valid(header, -1);
    *header_list = previous_list ? g_strconcat(previous_list, ", ", valid_header, nullptr)
                                 : g_strdup(valid_header);
}
