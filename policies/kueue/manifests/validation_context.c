#include "policies/kueue/manifests/validation_context.h"

char *validation_format_field(const ValidationContext *context, const char *subfield)
{
    GString *text = g_string_new(context->kind_name);
    if (context->object_name)
        g_string_append_printf(text, " '%s'", context->object_name);
    g_autofree char *path =
        g_strconcat(context->field_path->str, subfield ? "." : nullptr, subfield, nullptr);
    if (*path)
        g_string_append_printf(text, ": %s", path + 1);
    return g_string_free(text, false);
}

bool validation_reject(ValidationContext *context, FileLocation location, const char *subfield,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *field = validation_format_field(context, subfield);
    return set_input_error(context->error, location, "%s: %s", field, message);
}
