#include "sim/util/error.h"

#include <stdarg.h>

static void set_error(Error *error, ErrorKind kind, const char *prefix, const char *message)
{
    g_autofree char *text = g_strconcat(prefix, message, nullptr);
    error->kind = kind;
    g_strlcpy(error->message, text, sizeof error->message);
}

bool set_input_error(Error *error, FileLocation location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *prefix = !location.file ? g_strdup("")
                              : location.line
                                  ? g_strdup_printf("%s:%ld: ", location.file, location.line)
                                  : g_strdup_printf("%s: ", location.file);
    set_error(error, ERROR_INPUT, prefix, message);
    return false;
}

bool set_system_error(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    set_error(error, ERROR_SYSTEM, "", message);
    return false;
}

bool set_write_error(Error *error, const char *path, const char *reason)
{
    return set_system_error(error, "%s: cannot write: %s", path, reason);
}

bool set_out_of_memory_error(Error *error)
{
    error->kind = ERROR_SYSTEM;
    g_strlcpy(error->message, "out of memory", sizeof error->message);
    return false;
}
