#include "sim/config/tree/config_builder.h"

#include "sim/util/units.h"

#include <inttypes.h>

ConfigNode *config_set_text(ConfigNode *map, const char *key, const char *text)
{
    return config_set(map, key, config_new_scalar(text, map->location));
}

ConfigNode *config_set_int(ConfigNode *map, const char *key, int64_t value)
{
    char text[24];
    g_snprintf(text, sizeof text, "%" PRId64, value);
    return config_set_text(map, key, text);
}

ConfigNode *config_set_double(ConfigNode *map, const char *key, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), nullptr) != value)
        g_ascii_dtostr(text, sizeof text, value);
    return config_set_text(map, key, text);
}

ConfigNode *config_set_duration(ConfigNode *map, const char *key, Millis duration)
{
    return config_set_text(map, key, serialize_duration(duration).text);
}

ConfigNode *config_ensure_list(ConfigNode *map, const char *key)
{
    ConfigNode *list = config_get(map, key);
    return list ? list : config_set(map, key, config_new(CONFIG_LIST, map->location));
}

ConfigNode *config_ensure_map(ConfigNode *map, const char *key)
{
    ConfigNode *child = config_get(map, key);
    FileLocation location = {.file = map->location.file};
    return child ? child : config_set(map, key, config_new(CONFIG_MAP, location));
}
