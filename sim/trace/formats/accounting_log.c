#include "sim/trace/formats/accounting_log.h"

void accounting_log_init(AccountingLog *log, const TraceInput *input)
{
    *log = (AccountingLog){.input = input, .string_storage = g_string_chunk_new(64 << 10)};
}

void accounting_log_clear(AccountingLog *log)
{
    ARRAY_FREE(log->records);
    g_string_chunk_free(log->string_storage);
}

const char *accounting_log_intern_string(AccountingLog *log, const char *text)
{
    return *text ? g_string_chunk_insert_const(log->string_storage, text) : "";
}

bool accounting_log_add_record(AccountingLog *log, AttemptRecord record, Error *error)
{
    RowParser *parser = log->input->parser;
    FileLocation location = {log->input->lines->location.file, record.line_number};
    /* The parser counts an empty row as skipped for having no GPUs. */
    if (!accounting_log_accepts_record(log, &record)) {
        row_begin(&parser->row, location);
        return row_parser_finish_row(parser, error);
    }
    if (log->records.count == MAX_JOBS)
        return jobs_reserve(parser->trace, MAX_JOBS + 1, location, error);
    record.id = g_string_chunk_insert(log->string_storage, record.id);
    return ARRAY_TRY_PUSH(log->records, record) || set_out_of_memory_error(error);
}
