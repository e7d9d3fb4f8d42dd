/* The schema checks keys, types and ranges. Constraints between values are left to `check`. */
#include "sim/simulation/schema.h"

#include "sim/config/scenario/promises.h"
#include "sim/simulation/families.h"

/* Editors parse some forms of a number as strings, such as 1e6 and 25%. */
static const char NUMBER_PATTERN[] = "^\\s*[-+.0-9]";

#define SCALAR_TYPES "string", "number", "boolean", "null"

/* `strings` is null-terminated. */
static json_t *build_string_array(const char *const *strings)
{
    json_t *array = json_array();
    for (; *strings; strings++)
        json_array_append_new(array, json_string(*strings));
    return array;
}

#define STRING_ARRAY(...) build_string_array((const char *const[]){__VA_ARGS__, nullptr})

/* Settings */

/* `default_max` applies if `setting` has no maximum; 0 means no upper bound. */
static json_t *build_number_schema(const Setting *setting, const char *type, double default_max)
{
    json_t *schema = json_pack("{so ss sf}", "type", STRING_ARRAY(type, "string", "null"),
                               "pattern", NUMBER_PATTERN, "minimum", setting->min);
    double max_value = setting->max != 0 ? setting->max : default_max;
    if (max_value != 0)
        json_object_set_new(schema, "maximum", json_real(max_value));
    return schema;
}

static json_t *build_choice_schema(const char *const *choices)
{
    json_t *values = build_string_array(choices);
    json_array_append_new(values, json_null());
    return json_pack("{so}", "enum", values);
}

/* The schema also accepts a scalar, which is a shorthand for a map or is `none`. */
static json_t *build_empty_map_schema()
{
    return json_pack("{so s{} sb}", "type", STRING_ARRAY("object", SCALAR_TYPES), "properties",
                     "additionalProperties", false);
}

/* Takes ownership of `schema`. */
static void set_property(json_t *map, const char *key, json_t *schema)
{
    json_object_set_new(json_object_get(map, "properties"), key, schema);
}

static json_t *build_setting_schema(const Setting *setting);

/* Returns `map`. `table` may be nullptr. */
static json_t *add_properties(json_t *map, const Setting *table)
{
    for (const Setting *setting = table; setting && setting->key; setting++)
        set_property(map, setting->key, build_setting_schema(setting));
    return map;
}

static json_t *build_map_schema(const Setting *table)
{
    return add_properties(build_empty_map_schema(), table);
}

/* Makes the schema `map` also accept a list of matching maps. Returns `map`. */
static json_t *allow_list_form(json_t *map)
{
    json_object_set_new(map, "items", json_deep_copy(map));
    json_array_append_new(json_object_get(map, "type"), json_string("array"));
    return map;
}

static json_t *build_tree_schema(const Setting *setting)
{
    if (!setting->keys)
        return json_object();
    json_t *map = add_properties(build_map_schema(setting->keys), setting->alternative_keys);
    if (setting->nesting & NESTED_IN_LIST)
        allow_list_form(map);
    if (!(setting->nesting & NESTED_BY_NAME))
        return map;
    return json_pack("{so so}", "type", STRING_ARRAY("object", SCALAR_TYPES),
                     "additionalProperties", map);
}

static json_t *build_value_schema(const Setting *setting)
{
    switch (setting->type) {
    case SETTING_BOOL:
        return json_pack("{so ss}", "type", STRING_ARRAY("boolean", "string", "null"), "pattern",
                         "^(true|false|yes|no|on|off)$");
    case SETTING_INTEGER:
        return build_number_schema(setting, "integer", INT32_MAX);
    case SETTING_NUMBER:
    case SETTING_DURATION:
        return build_number_schema(setting, "number", 0);
    case SETTING_FRACTION:
        return build_number_schema(setting, "number", 1);
    case SETTING_CHOICE:
        return build_choice_schema(setting->choices);
    case SETTING_TEXT:
        return json_pack("{so}", "type", STRING_ARRAY(SCALAR_TYPES));
    default:
        return build_tree_schema(setting);
    }
}

/* Returns `schema`. `help` and `default_value` may be nullptr. */
static json_t *add_description(json_t *schema, const char *help, const char *default_value)
{
    g_autofree char *text = g_strconcat(help ? help : "", default_value ? "; default: " : nullptr,
                                        default_value, nullptr);
    *text = g_ascii_toupper(*text);
    json_object_set_new(schema, "description", json_string(text));
    return schema;
}

static json_t *build_setting_schema(const Setting *setting)
{
    return add_description(build_value_schema(setting), setting->help, setting->default_value);
}

/* Sections */

static json_t *build_promises_schema()
{
    json_t *map = build_empty_map_schema();
    for (PromiseKind kind = 0; kind < PROMISE_KIND_COUNT; kind++)
        set_property(map, PROMISE_KIND_NAMES[kind], build_map_schema(PROMISE_SETTINGS[kind]));
    return allow_list_form(map);
}

/* The presets are only examples, because any other string may be the path of a file. */
static void add_presets(json_t *policy)
{
    json_t *presets = json_array();
    for (const PolicyFamily *const *family = POLICY_FAMILIES; *family; family++)
        for (const char *const *name = (*family)->parser.names; name && *name; name++)
            json_array_append_new(presets, json_string(*name));
    json_object_set_new(policy, "examples", presets);
    set_property(policy, "preset",
                 json_pack("{ss so sO}", "description",
                           "Preset name, or path of a policy file to extend", "type",
                           STRING_ARRAY("string", "null"), "examples", presets));
}

static void add_family_keys(json_t *policy)
{
    SettingList keys = {};
    for (const PolicyFamily *const *family = POLICY_FAMILIES; *family; family++)
        if ((*family)->parser.list_keys)
            (*family)->parser.list_keys(&keys);
    FOR_EACH (setting, keys)
        set_property(policy, setting->key, build_setting_schema(setting));
    ARRAY_FREE(keys);
}

/* Accepts the name of one of `modules`, or {name: settings}. */
static json_t *build_stage_schema(const SettingList *modules)
{
    json_t *map = build_empty_map_schema(), *names = json_array();
    FOR_EACH (module, *modules) {
        json_array_append_new(names, json_string(module->key));
        set_property(map, module->key,
                     add_description(build_map_schema(module->keys), module->help, nullptr));
    }
    json_object_set_new(map, "if", json_pack("{ss}", "type", "string"));
    json_object_set_new(map, "then", json_pack("{so}", "enum", names));
    return map;
}

/* Adds the key of each stage to `policy`, without constraints. Returns a map from the stage keys to
 * schemas that accept only the built-in modules. */
static json_t *add_stage_keys(json_t *policy)
{
    StageDescriptions stages = {};
    for (const PolicyFamily *const *family = POLICY_FAMILIES; *family; family++)
        if ((*family)->parser.list_stages)
            (*family)->parser.list_stages(&stages);
    json_t *builtin_schemas = json_object();
    FOR_EACH (stage, stages) {
        set_property(policy, stage->key,
                     add_description(json_object(), "module name, or {name: {settings}}",
                                     stage->modules.data[0].key));
        json_object_set_new(builtin_schemas, stage->key, build_stage_schema(&stage->modules));
        ARRAY_FREE(stage->modules);
    }
    ARRAY_FREE(stages);
    return builtin_schemas;
}

json_t *build_scenario_schema()
{
    json_t *root = build_map_schema(SCENARIO_SETTINGS);
    json_t *section_schemas = json_object_get(root, "properties");
    json_object_update_new(json_object_get(section_schemas, "promises"), build_promises_schema());

    json_t *policy = json_object_get(section_schemas, "policy");
    json_object_update_new(policy, build_empty_map_schema());
    add_presets(policy);
    add_family_keys(policy);
    json_t *builtin_stage_schemas = add_stage_keys(policy);
    /* The settings of a plugin are unknown here, so the stages are constrained only in a scenario
     * without `modules`. */
    json_object_update_new(root, json_pack("{ss ss so s{so} s{s{s{so}}}}", "$schema",
                                           "http://json-schema.org/draft-07/schema#", "title",
                                           "A clustersim scenario", "type",
                                           STRING_ARRAY("object", "null"), "if", "required",
                                           STRING_ARRAY("modules"), "else", "properties", "policy",
                                           "properties", builtin_stage_schemas));
    return root;
}
