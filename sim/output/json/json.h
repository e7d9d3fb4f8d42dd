/* Converts the values that several commands output to JSON. docs/commands.md lists the keys. Every
 * function that returns a json_t returns a new reference. */
#pragma once

#include "sim/model/results.h"

#include <jansson.h>

typedef struct {
    const char *key;
    json_t *value;
} JsonMember;

/* Returns an object with `members` in order, and steals the reference to each value. */
json_t *build_json_object(const JsonMember *members, size_t member_count);
/* The argument is a braced list of JsonMember initialisers. Unlike with json_pack, each key is
 * adjacent to its value, and the types are checked. */
#define BUILD_JSON_OBJECT(...)                                                                     \
    build_json_object((JsonMember[])__VA_ARGS__, G_N_ELEMENTS(((JsonMember[])__VA_ARGS__)))

/* Like json_object_set_new, but replaces invalid UTF-8 in `key`. */
void set_json_member(json_t *object, const char *key, json_t *value);

/* Replaces invalid UTF-8, which file names may contain. Returns null if `text` is nullptr. */
json_t *text_to_json(const char *text);
/* Returns null if `number` is not finite. */
json_t *number_to_json(double number);
/* Returns seconds, or null for UNSET and NEVER. */
json_t *time_to_json(Millis time);
/* Returns an ISO 8601 string, or null for UNSET. */
json_t *date_to_json(Millis unix_time);
/* Returns a string, or null if `job` is NONE. */
json_t *job_id_to_json(const Trace *trace, JobId job);
/* Returns a string, or null if `team` is NONE. */
json_t *team_name_to_json(const Scenario *scenario, int32_t team);
/* Returns "file:line", "file" if the line is 0, or null if there is no file. */
json_t *location_to_json(FileLocation location);

json_t *wait_reasons_to_json(const double seconds[REASON_COUNT]);
json_t *assumptions_to_json(const Assumptions *assumptions);
json_t *warnings_to_json(const Scenario *scenario);
