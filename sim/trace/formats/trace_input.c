#include "sim/trace/formats/trace_input.h"

void trace_input_add_assumption(const TraceInput *input, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    string_table_intern(input->assumptions, text);
}
