#include "sim/config/settings.h"

#include "sim/util/edit_distance.h"
#include "sim/util/units.h"

#include <math.h>

constexpr int MAX_LISTED_CANDIDATES = 30;

bool set_unknown_name_error(Error *error, FileLocation location, const char *noun, const char *name,
                            const char *const *candidates)
{
    const char *closest_name = find_closest_match(name, candidates);
    g_autoptr(GString) hint = g_string_new(nullptr);
    if (closest_name)
        g_string_printf(hint, "; did you mean '%s'?", closest_name);
    for (int i = 0; !closest_name && i <= MAX_LISTED_CANDIDATES && candidates[i]; i++)
        g_string_append_printf(hint, "%s%s", i ? ", " : "; expected one of: ",
                               i < MAX_LISTED_CANDIDATES ? candidates[i] : "...");
    return set_input_error(error, location, "unknown %s '%s'%s", noun, name, hint->str);
}

static bool set_invalid_value_error(const ConfigNode *value, const Setting *setting,
                                    const char *expected_description, Error *error)
{
    if (value->kind == CONFIG_SCALAR)
        return set_input_error(error, value->location, "%s must be %s, not '%s'", setting->key,
                               expected_description, value->text);
    return set_input_error(error, value->location, "%s must be %s, not %s", setting->key,
                           expected_description,
                           value->kind == CONFIG_NULL   ? "empty"
                           : value->kind == CONFIG_LIST ? "a list"
                                                        : "a map");
}

/* `type_max` is the upper bound if `setting->max` is 0. */
static bool check_range(const ConfigNode *value, const Setting *setting, double number,
                        double type_max, Error *error)
{
    double max_value = setting->max != 0 ? setting->max : type_max;
    if (number >= setting->min && number <= max_value)
        return true;
    bool is_too_low = number < setting->min;
    g_autofree char *bound_text = g_strdup_printf("at %s %.10g%s", is_too_low ? "least" : "most",
                                                  is_too_low ? setting->min : max_value,
                                                  setting->type == SETTING_DURATION ? " s" : "");
    return set_invalid_value_error(value, setting, bound_text, error);
}

static int find_choice(const char *text, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(text, choices[i]) == 0)
            return i;
    return NONE;
}

static bool bind_bool(const ConfigNode *value, const Setting *setting, bool *field, Error *error)
{
    static const char *const BOOL_LITERALS[] = {"false", "true", "no", "yes", "off", "on", nullptr};
    int index = value->text ? find_choice(value->text, BOOL_LITERALS) : NONE;
    if (index == NONE)
        return set_invalid_value_error(value, setting, "true or false", error);
    *field = index % 2;
    return true;
}

static bool bind_integer(const ConfigNode *value, const Setting *setting, int32_t *field,
                         Error *error)
{
    double number;
    if (!value->text || !number_parse(value->text, &number) || number != floor(number))
        return set_invalid_value_error(value, setting, "an integer", error);
    if (!check_range(value, setting, number, INT32_MAX, error))
        return false;
    *field = (int32_t)number;
    return true;
}

static bool bind_number(const ConfigNode *value, const Setting *setting, double *field,
                        Error *error)
{
    if (!value->text || !number_parse(value->text, field))
        return set_invalid_value_error(value, setting, "a number", error);
    return check_range(value, setting, *field, INFINITY, error);
}

static bool bind_fraction(const ConfigNode *value, const Setting *setting, double *field,
                          Error *error)
{
    if (!value->text ||
        !(number_parse(value->text, field) || percentage_parse(value->text, field)) || *field < 0 ||
        *field > 1)
        return set_invalid_value_error(value, setting, "from 0 to 1, or from 0% to 100%", error);
    return check_range(value, setting, *field, 1, error);
}

static bool bind_duration(const ConfigNode *value, const Setting *setting, Millis *field,
                          Error *error)
{
    if (!value->text || !duration_parse(value->text, field))
        return set_invalid_value_error(
            value, setting, "a duration of up to 100 years, such as 90s, 5m, 12h or 7d", error);
    return check_range(value, setting, to_seconds(*field), INFINITY, error);
}

static bool bind_choice(const ConfigNode *value, const Setting *setting, int *field, Error *error)
{
    if (!value->text)
        return set_invalid_value_error(value, setting, "a single name", error);
    int index = find_choice(value->text, setting->choices);
    if (index == NONE)
        return set_unknown_name_error(error, value->location, setting->key, value->text,
                                      setting->choices);
    *field = index;
    return true;
}

bool setting_bind(ConfigNode *value, const Setting *setting, void *target, Error *error)
{
    void *field = (char *)target + setting->offset;
    switch (setting->type) {
    case SETTING_BOOL:
        return bind_bool(value, setting, field, error);
    case SETTING_INTEGER:
        return bind_integer(value, setting, field, error);
    case SETTING_NUMBER:
        return bind_number(value, setting, field, error);
    case SETTING_FRACTION:
        return bind_fraction(value, setting, field, error);
    case SETTING_DURATION:
        return bind_duration(value, setting, field, error);
    case SETTING_CHOICE:
        return bind_choice(value, setting, field, error);
    case SETTING_TEXT:
        *(const char **)field = value->text;
        return value->text || set_invalid_value_error(value, setting, "text", error);
    case SETTING_TREE:
        *(ConfigNode **)field = value;
        break;
    }
    return true;
}

static bool check_key(const ConfigNode *entry, const Setting *table, const char *description,
                      Error *error)
{
    for (const Setting *setting = table; setting->key; setting++)
        if (strcmp(setting->key, entry->key) == 0)
            return true;
    if (entry->kind == CONFIG_NULL && strchr(entry->key, ':'))
        return set_input_error(error, entry->location, "missing space after the colon in '%s'",
                               entry->key);
    if (!table->key)
        return set_input_error(error, entry->location, "unknown key '%s': %s has no settings",
                               entry->key, description);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const Setting *setting = table; setting->key; setting++)
        g_ptr_array_add(keys, (char *)setting->key);
    g_ptr_array_add(keys, nullptr);
    set_unknown_name_error(error, entry->location, "key", entry->key,
                           (const char *const *)keys->pdata);
    g_autofree char *message_suffix = g_strdup_printf(" (in %s)", description);
    g_strlcat(error->message, message_suffix, sizeof error->message);
    return false;
}

static ConfigNode *insert_default(ConfigNode *map, const Setting *setting, Error *error)
{
    ConfigNode *value = setting->type == SETTING_TREE
                            ? config_parse_text(setting->default_value, map->location.file, error)
                            : config_new_scalar(setting->default_value, map->location);
    if (!value)
        return nullptr;
    value->location = map->location;
    return config_set(map, setting->key, value);
}

bool settings_bind(ConfigNode *map, const Setting *table, void *target, const char *description,
                   Error *error)
{
    if (map->kind == CONFIG_NULL)
        map->kind = CONFIG_MAP;
    if (map->kind != CONFIG_MAP)
        return set_invalid_value_error(map, &(Setting){.key = description},
                                       "a map of keys and values", error);
    FOR_EACH (entry, map->items)
        if (!check_key(*entry, table, description, error))
            return false;
    for (const Setting *setting = table; setting->key; setting++) {
        ConfigNode *value = config_get(map, setting->key);
        if (!value && setting->required)
            return set_input_error(error, map->location, "%s requires '%s'", description,
                                   setting->key);
        if (!value && !setting->default_value)
            continue;
        if (!value)
            value = insert_default(map, setting, error);
        if (!value || !setting_bind(value, setting, target, error))
            return false;
    }
    return true;
}
