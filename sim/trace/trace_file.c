#include "sim/trace/trace_file.h"

#include "sim/trace/formats/sacct/job_table.h"

void trace_file_info_clear(TraceFileInfo *file_info)
{
    g_free(file_info->ignored_columns);
    string_table_clear(&file_info->assumptions);
}

/* Returns nullptr if no `detect` callback matches. CSV formats are detected from their header. */
static const TraceFormat *detect_format(const TraceFileOptions *options, const char *prefix,
                                        bool has_remapped_column)
{
    if (is_tres_column(options->overrides.headers[COLUMN_GPUS]))
        return SLURMDBD_FORMAT;
    for (const TraceFormat *format = TRACE_FORMATS; format->name; format++)
        if (format->detect && (format->supports_remapping || !has_remapped_column) &&
            format->detect(prefix))
            return format;
    return nullptr;
}

bool trace_file_read(const TraceFileOptions *options, RowParser *parser, TraceFileInfo *file_info,
                     Error *error)
{
    g_auto(CsvReader) reader;
    if (!csv_reader_open(&reader, options->path, options->referenced_at, error))
        return false;
    const char *prefix = line_reader_peek_prefix(&reader.lines, error);
    if (!prefix)
        return false;

    bool has_remapped_column = false;
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++)
        if (is_column_remapped(&options->overrides, column))
            has_remapped_column = true;
        else if (options->overrides.headers[column])
            parser->excluded_columns |= COLUMN_BIT(column);
    file_info->format =
        options->format ? options->format : detect_format(options, prefix, has_remapped_column);
    bool is_csv = !file_info->format || !file_info->format->read;
    if (!is_csv && !file_info->format->supports_remapping && has_remapped_column)
        return set_input_error(
            error, options->referenced_at,
            "format '%s' has fixed columns; `columns` can only omit them, with null",
            file_info->format->name);

    TraceInput input = {.csv_reader = &reader,
                        .lines = &reader.lines,
                        .prefix = prefix,
                        .referenced_at = options->referenced_at,
                        .sacct_fields = options->sacct_fields,
                        .gpu_tres_ids = options->gpu_tres_ids,
                        .overrides = &options->overrides,
                        .parser = parser,
                        .assumptions = &file_info->assumptions,
                        .ignored_columns = &file_info->ignored_columns};
    parser->swf_header = swf_header_parse(prefix);
    parser->row.name_cache = g_new0(NameCache, 1);
    bool ok = is_csv ? csv_trace_read(&input, &file_info->format, error)
                     : file_info->format->read(&input, error);
    g_clear_pointer(&parser->row.name_cache, g_free);
    parser->row.header = nullptr;
    file_info->crc32 = reader.lines.crc32;
    return ok;
}
