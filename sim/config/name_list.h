/* Parsing, resolving and formatting of names. `noun` is the kind of name, for error messages. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/util/string_table.h"

/* Interns in `hosts` the expansion of `value`: one hostlist expression, or a list of them. */
[[nodiscard]] bool config_expand_hostlists(const ConfigNode *value, StringTable *hosts,
                                           Error *error);

/* Returns the index of `name`, as find_name_ignoring_case() does; or NONE, with an error that
 * suggests the closest match. */
[[nodiscard]] int32_t look_up_name(const StringTable *names, const char *name, const char *noun,
                                   FileLocation location, Error *error);
/* Returns a membership flag for each of `names`, or nullptr on error. `value` is a name or a list
 * of names. Free the result with g_free. */
[[nodiscard]] bool *config_select_names(const ConfigNode *value, const StringTable *names,
                                        const char *noun, Error *error);

/* Returns a nullptr-terminated array of the strings. Free only the array, with g_free. */
const char **string_table_to_strv(const StringTable *names);
/* Formats the names from `first_index` onwards as "a, b, c, d, e and 4 more". Free the result with
 * g_free. */
char *format_name_list(const StringTable *names, int32_t first_index);
