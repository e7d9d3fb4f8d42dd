/* Error reporting. Library code fills in the caller's Error and returns; only sim/cli prints it. */
#pragma once

#include <glib.h>

/* The values are the program's exit statuses. */
typedef enum { ERROR_NONE = 0, ERROR_INPUT = 2, ERROR_SYSTEM = 3 } ErrorKind;

/* A location in the user's input. */
typedef struct {
    const char *file; /* an interned path, or a flag such as "--set"; nullptr if unknown */
    long line;        /* from 1; 0 if unknown */
} FileLocation;

typedef struct {
    ErrorKind kind;
    char message[1024]; /* truncated if necessary */
} Error;

/* All setters return false, so that a failing function can `return set_input_error(...)`. */

/* Prefixes the message with "file:line: ", omitting the parts of `location` that are unknown. */
bool set_input_error(Error *error, FileLocation location, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool set_system_error(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool set_write_error(Error *error, const char *path, const char *reason);
/* Does not allocate. */
bool set_out_of_memory_error(Error *error);
