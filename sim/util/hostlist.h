/* Slurm hostlist expressions: "login,gpu[01-04,07],rack[1-2]-n[1-8]". */
#pragma once

#include "sim/util/error.h"
#include "sim/util/string_table.h"

/* The maximum host count. A macro, because an error message stringifies the value. */
#define MAX_HOSTLIST_LENGTH 1000000

/* Interns the host names of `list` in `hosts`, in order. Entries are separated by commas or
 * whitespace. Errors are reported at `location`. */
[[nodiscard]] bool hostlist_expand(const char *list, FileLocation location, StringTable *hosts,
                                   Error *error);

/* Returns an expression that expands to `hosts`, in the same order. Free it with g_free. */
char *hostlist_compress(char *const *hosts, int32_t host_count);
