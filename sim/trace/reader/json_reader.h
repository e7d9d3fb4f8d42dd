/* Streams the objects of a JSON file of any size, one at a time. */
#pragma once

#include "sim/trace/reader/line_reader.h"

#include <jansson.h>

/* `item` is an object that starts at `location`. It is freed after the call. */
typedef bool (*JsonItemHandler)(const json_t *item, FileLocation location, void *context,
                                Error *error);

/* Calls `handle_item` for each item in the rest of the file. The file is a sequence of top-level
 * values, each of which is an array of items, an object with such an array under `list_key` (which
 * may be nullptr), or a single item. */
[[nodiscard]] bool json_read_items(LineReader *lines, const char *list_key,
                                   JsonItemHandler handle_item, void *context, Error *error);

/* For format detection: whether `prefix` starts like a JSON object or array of objects, and
 * contains `key` in quotes. */
bool json_prefix_has_key(const char *prefix, const char *key);

/* Returns the string under `key`, or "" if there is none. */
static inline const char *json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Returns object[outer_key][inner_key], or nullptr. */
static inline const json_t *json_get_nested(const json_t *object, const char *outer_key,
                                            const char *inner_key)
{
    return json_object_get(json_object_get(object, outer_key), inner_key);
}
