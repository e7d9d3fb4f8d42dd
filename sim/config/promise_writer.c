#include "sim/config/promise_writer.h"

#include "sim/config/scenario/promises.h"
#include "sim/config/tree/config_builder.h"

#include <math.h>

static void set_optional_number(ConfigNode *map, const char *key, double number)
{
    if (!isnan(number))
        config_set_double(map, key, number);
}

static void set_optional_duration(ConfigNode *map, const char *key, Millis duration)
{
    if (duration != UNSET)
        config_set_duration(map, key, duration);
}

/* Writes `setting` if it binds directly to a field of the promise, and that field is set. */
static void set_scalar_setting(ConfigNode *map, const Setting *setting,
                               const RawPromiseConfig *raw_config)
{
    const RawPromiseConfig default_config = {
        .promise = promise_make(raw_config->promise.kind, map->location)};
    const void *field = (const char *)raw_config + setting->offset;
    const void *default_field = (const char *)&default_config + setting->offset;
    if (setting->type == SETTING_DURATION)
        set_optional_duration(map, setting->key, *(const Millis *)field);
    else if (setting->type == SETTING_FRACTION)
        set_optional_number(map, setting->key, *(const double *)field);
    else if (setting->type == SETTING_INTEGER && memcmp(field, default_field, sizeof(int32_t)) != 0)
        config_set_int(map, setting->key, *(const int32_t *)field);
}

static void set_subject(ConfigNode *map, const Scenario *scenario, const Promise *promise)
{
    if (promise->team != NONE)
        config_set_text(map, "team", scenario->teams.data[promise->team].name);
    if (promise->job_class != NONE)
        config_set_text(map, "class", scenario->classes.data[promise->job_class].name);
    if (promise->service != NONE)
        config_set_text(map, "service", scenario->services.data[promise->service].name);
    if (promise->metric)
        config_set_text(map, "name", promise->metric);
    if (promise->kind != PROMISE_FLOOR && promise->kind != PROMISE_CEILING)
        return;
    if (promise->gpus < 0)
        config_set_text(map, "gpus", GPU_SENTINEL_NAMES[-1 - promise->gpus]);
    else
        config_set_int(map, "gpus", promise->gpus);
}

ConfigNode *promise_to_config(const Scenario *scenario, const Promise *promise)
{
    ConfigNode *item = config_new(CONFIG_MAP, promise->location);
    ConfigNode *map = config_set(item, PROMISE_KIND_NAMES[promise->kind],
                                 config_new(CONFIG_MAP, promise->location));
    set_subject(map, scenario, promise);
    RawPromiseConfig raw_config = {.promise = *promise};
    for (const Setting *setting = PROMISE_SETTINGS[promise->kind]; setting->key; setting++)
        set_scalar_setting(map, setting, &raw_config);
    if (promise->period.month_count)
        config_set_text(map, "per", promise->period.month_count == 1 ? "month" : "quarter");
    else if (promise->period.duration)
        config_set_duration(map, "per", promise->period.duration);
    set_optional_number(map, "min", promise->min);
    set_optional_number(map, "max", promise->max);
    return item;
}
