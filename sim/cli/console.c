#include "sim/cli/console.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Does not allocate, and is async-signal-safe. */
[[noreturn]] static void exit_with_memory_error()
{
    static const char message[] = "clustersim: error: out of memory\n";
    [[maybe_unused]] ssize_t byte_count = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(ERROR_SYSTEM);
}

/* g_malloc and this program's own allocation checks call g_error right after the failed allocation,
 * so errno is still ENOMEM. */
static void handle_glib_log(const char *domain, GLogLevelFlags level, const char *message,
                            void *user_data)
{
    if ((level & G_LOG_LEVEL_ERROR) && errno == ENOMEM)
        exit_with_memory_error();
    g_log_default_handler(domain, level, message, user_data);
}

/* When out of memory, GLib's slice allocator and printf functions abort without logging. */
static void handle_abort_signal(int)
{
    if (errno == ENOMEM) // NOLINT(bugprone-signal-handler): errno is only read
        exit_with_memory_error();
}

/* For any other error, the GSL function returns `status` to its caller. */
static void handle_gsl_error(const char *, const char *, int, int status)
{
    if (status == GSL_ENOMEM)
        exit_with_memory_error();
}

void console_install_error_handlers()
{
    g_log_set_default_handler(handle_glib_log, nullptr);
    gsl_set_error_handler(handle_gsl_error);
    json_set_alloc_funcs(g_malloc, g_free);
    sigaction(SIGABRT,
              &(struct sigaction){.sa_handler = handle_abort_signal, .sa_flags = SA_RESETHAND},
              nullptr);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static TextBuffer create_text_buffer(FILE *stream)
{
    const char *no_color = g_getenv("NO_COLOR");
    bool is_color_disabled = (no_color && *no_color) || g_strcmp0(g_getenv("TERM"), "dumb") == 0;
    return (TextBuffer){g_string_new(nullptr), !is_color_disabled && isatty(fileno(stream))};
}

TextBuffer console_new_buffer()
{
    return create_text_buffer(stdout);
}

static bool write_stdout(const char *text, Error *error)
{
    if (fputs(text, stdout) == EOF || fflush(stdout) == EOF)
        return set_system_error(error, "cannot write to standard output: %s", strerror(errno));
    return true;
}

bool console_print_text(TextBuffer *buffer, Error *error)
{
    g_autoptr(GString) text = g_steal_pointer(&buffer->text);
    return write_stdout(text->str, error);
}

bool console_print_json(json_t *json, Error *error)
{
    g_autofree char *text = json_dumps(json, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    json_decref(json);
    g_autofree char *terminated_text = g_strconcat(text, "\n", nullptr);
    return write_stdout(terminated_text, error);
}

void console_print_help(const char *text, Error *error)
{
    write_stdout(text, error);
}

static void print_diagnostic(TextStyle label_style, const char *label, const char *message)
{
    TextBuffer buffer = create_text_buffer(stderr);
    text_append(&buffer, label_style, label);
    text_append(&buffer, STYLE_PLAIN, message);
    fprintf(stderr, "clustersim: %s\n", buffer.text->str);
    g_string_free(buffer.text, TRUE);
}

void console_print_info(const char *message)
{
    print_diagnostic(STYLE_PLAIN, "", message);
}

void console_print_warning(FileLocation location, const char *message)
{
    /* set_input_error prefixes the message with the location. */
    Error formatted_warning;
    set_input_error(&formatted_warning, location, "%s", message);
    print_diagnostic(STYLE_WARNING, "warning: ", formatted_warning.message);
}

void console_print_scenario_warnings(const Scenario *scenario, int32_t first_index)
{
    for (int32_t i = first_index; i < scenario->warnings.count; i++)
        console_print_warning(scenario->warnings.data[i].location,
                              scenario->warnings.data[i].message);
}

int console_finish(const Error *error)
{
    if (error->kind != ERROR_NONE)
        print_diagnostic(STYLE_ERROR, "error: ", error->message);
    return (int)error->kind;
}
