#include "policies/kueue/manifests/fields.h"

#include "sim/util/quantity.h"

ManifestItems manifest_get_items(const ConfigNode *map, const char *key)
{
    const ConfigNode *value = config_get(map, key);
    return value ? value->items : (ManifestItems){};
}

const ConfigNode *manifest_get_nested(const ConfigNode *map, ...)
{
    va_list keys;
    va_start(keys, map);
    for (const char *key; (key = va_arg(keys, const char *));)
        map = config_get(map, key);
    va_end(keys);
    return map;
}

bool manifest_field_equals(const ConfigNode *map, const char *key, const char *text)
{
    return g_strcmp0(config_get_text(map, key), text) == 0;
}

bool manifest_field_is_true(const ConfigNode *map, const char *key)
{
    const ConfigNode *value = config_get(map, key);
    return config_text_equals(value, "true") || config_text_equals(value, "yes") ||
           config_text_equals(value, "on");
}

double manifest_parse_quantity(const ConfigNode *quantity)
{
    Quantity parsed_quantity;
    quantity_parse(quantity->text, &parsed_quantity);
    return quantity_to_double(parsed_quantity);
}

int64_t manifest_parse_amount(const ConfigNode *quantity, KueueResource resource)
{
    Quantity parsed_quantity;
    quantity_parse(quantity->text, &parsed_quantity);
    return quantity_to_scaled_int(parsed_quantity, resource == KUEUE_CPU ? 3 : 0);
}

const ConfigNode *manifest_get_parent_cohort(const ConfigNode *spec)
{
    static const char *const KEYS[] = {"cohortName", "cohort", "parentName"};
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
        if (config_get(spec, KEYS[i]))
            return config_get(spec, KEYS[i]);
    return nullptr;
}
