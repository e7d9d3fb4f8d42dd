#include "sim/output/json/json.h"

#include "sim/util/units.h"

#include <math.h>

json_t *build_json_object(const JsonMember *members, size_t member_count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < member_count; i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

void set_json_member(json_t *object, const char *key, json_t *value)
{
    g_autofree char *valid_key = g_utf8_make_valid(key, -1);
    json_object_set_new(object, valid_key, value);
}

json_t *text_to_json(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid_text = g_utf8_make_valid(text, -1);
    return json_string(valid_text);
}

json_t *number_to_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *time_to_json(Millis time)
{
    return time == UNSET || time >= NEVER ? json_null() : json_real(to_seconds(time));
}

json_t *date_to_json(Millis unix_time)
{
    return unix_time == UNSET ? json_null() : json_string(format_date(unix_time).text);
}

json_t *job_id_to_json(const Trace *trace, JobId job)
{
    IdBuffer id_buffer;
    return job == NONE ? json_null() : text_to_json(trace_format_job_id(trace, job, &id_buffer));
}

json_t *team_name_to_json(const Scenario *scenario, int32_t team)
{
    return team == NONE ? json_null() : text_to_json(scenario->teams.data[team].name);
}

json_t *location_to_json(FileLocation location)
{
    if (!location.file || location.line <= 0)
        return text_to_json(location.file);
    g_autofree char *text = g_strdup_printf("%s:%ld", location.file, location.line);
    return text_to_json(text);
}

json_t *wait_reasons_to_json(const double seconds[REASON_COUNT])
{
    json_t *object = json_object();
    for (WaitReason reason = 0; reason < REASON_COUNT; reason++)
        json_object_set_new(object, REASON_NAMES[reason], number_to_json(seconds[reason]));
    return object;
}

json_t *assumptions_to_json(const Assumptions *assumptions)
{
    json_t *array = json_array();
    FOR_EACH (assumption, *assumptions)
        json_array_append_new(array, BUILD_JSON_OBJECT({{"topic", text_to_json(assumption->topic)},
                                                        {"text", text_to_json(assumption->text)}}));
    return array;
}

json_t *warnings_to_json(const Scenario *scenario)
{
    json_t *array = json_array();
    FOR_EACH (warning, scenario->warnings)
        json_array_append_new(array,
                              BUILD_JSON_OBJECT({{"code", json_string(warning->code)},
                                                 {"message", text_to_json(warning->message)},
                                                 {"where", location_to_json(warning->location)}}));
    return array;
}
