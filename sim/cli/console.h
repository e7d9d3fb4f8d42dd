/* Writes to standard output and standard error, and maps errors to exit statuses. */
#pragma once

#include "sim/model/scenario.h"
#include "sim/output/text/text_buffer.h"
#include "sim/util/error.h"

#include <jansson.h>

/* Makes a failed allocation exit with ERROR_SYSTEM instead of aborting. Also ignores SIGPIPE and
 * SIGXFSZ, so that a failed write is reported as an error. */
void console_install_error_handlers();

/* Returns an empty buffer for standard output. The buffer uses color if standard output is a
 * terminal, unless NO_COLOR is set or TERM is "dumb". */
TextBuffer console_new_buffer();

/* Writes to standard output, and then frees `buffer->text`. */
[[nodiscard]] bool console_print_text(TextBuffer *buffer, Error *error);
/* Writes to standard output, and then releases `json`. */
[[nodiscard]] bool console_print_json(json_t *json, Error *error);
/* Writes `text` to standard output, unescaped. The caller exits afterwards, so a write failure is
 * reported only in `error`. */
void console_print_help(const char *text, Error *error);

/* Diagnostics are written to standard error. */
void console_print_info(const char *message);
void console_print_warning(FileLocation location, const char *message);
void console_print_scenario_warnings(const Scenario *scenario, int32_t first_index);

/* Prints `error` unless its kind is ERROR_NONE, and returns the exit status. */
[[nodiscard]] int console_finish(const Error *error);
