#include "policies/kueue/manifests/validator.h"

#include "policies/kueue/manifests/api_constants.h"
#include "policies/kueue/manifests/fields.h"
#include "sim/config/settings.h"
#include "sim/config/tree/config_builder.h"
#include "sim/util/quantity.h"
#include "sim/util/units.h"

constexpr int MAX_SUBDOMAIN_LENGTH = 253;
constexpr int MAX_LABEL_VALUE_LENGTH = 63;

constexpr char OBJECT_NAME_SYNTAX[] = "a name of lower-case letters, digits, '-' and '.'";
constexpr char QUALIFIED_NAME_SYNTAX[] = "a name such as cpu or example.com/rack";

static const char *const API_VERSION_NAMES[] = {
    [API_VERSION_ANY] = "", [API_VERSION_V1BETA1] = "v1beta1", [API_VERSION_V1BETA2] = "v1beta2"};

static bool is_label_value(const char *text)
{
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        if (!g_ascii_isalnum(text[i]) && (i == 0 || i == length - 1 || !strchr("-_.", text[i])))
            return false;
    return length <= MAX_LABEL_VALUE_LENGTH;
}

/* Tests the first `length` bytes of `text`. */
static bool is_dns_subdomain(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool is_interior = i > 0 && i < length - 1 && text[i - 1] != '.' && text[i + 1] != '.';
        if (!g_ascii_islower(text[i]) && !g_ascii_isdigit(text[i]) &&
            !(is_interior && strchr("-.", text[i])))
            return false;
    }
    return length > 0 && length <= MAX_SUBDOMAIN_LENGTH;
}

static bool is_qualified_name(const char *text)
{
    const char *separator = strchr(text, '/'), *name = separator ? separator + 1 : text;
    return *name && is_label_value(name) &&
           (!separator || is_dns_subdomain(text, separator - text));
}

static bool is_yaml_boolean(const char *text)
{
    static const char *const LITERALS[] = {"true", "false", "yes", "no", "on", "off", nullptr};
    g_autofree char *lower_case_text = g_ascii_strdown(text, -1);
    return g_strv_contains(LITERALS, lower_case_text);
}

/* Kueue parses durations as Go does. Unlike duration_parse(), Go accepts no days, weeks, colons or
 * spaces, and requires a unit unless the value is 0. */
static bool is_go_duration(const char *text)
{
    Millis duration;
    return duration_parse(text, &duration) && !strpbrk(text, "dw: ") &&
           (duration == 0 || g_ascii_isalpha(text[strlen(text) - 1]));
}

/* Returns nullptr if `text` is valid for `type`, and otherwise describes the expected syntax. */
static const char *check_syntax(const char *text, ApiFieldType type)
{
    Quantity quantity;
    switch (type) {
    case API_OBJECT_NAME:
        return is_dns_subdomain(text, strlen(text)) ? nullptr : OBJECT_NAME_SYNTAX;
    case API_QUALIFIED_NAME:
        return is_qualified_name(text) ? nullptr : QUALIFIED_NAME_SYNTAX;
    case API_LABEL_VALUE:
        return is_label_value(text) ? nullptr : "up to 63 letters, digits, '-', '_' and '.'";
    case API_BOOL:
        return is_yaml_boolean(text) ? nullptr : "true or false";
    case API_INT32:
        return g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, nullptr, nullptr)
                   ? nullptr
                   : "a 32-bit integer";
    case API_QUANTITY:
        if (!quantity_parse(text, &quantity))
            return "a quantity such as 8, 500m or 64Gi";
        return quantity.mantissa < 0 ? "at least 0" : nullptr;
    case API_DURATION:
        return is_go_duration(text) ? nullptr : "a duration in h, m and s, such as 168h or 5m";
    default:
        return nullptr;
    }
}

const char *manifest_describe_type_mismatch(const ConfigNode *value, ApiFieldType type)
{
    ScalarType expected_type = type == API_INT32  ? SCALAR_NUMBER
                               : type == API_BOOL ? SCALAR_BOOL
                                                  : SCALAR_STRING;
    if (value->type == SCALAR_UNTYPED || value->type == expected_type || type == API_QUANTITY)
        return nullptr;
    return expected_type != SCALAR_STRING ? "is a YAML string; remove the quotes"
           : value->type == SCALAR_NUMBER ? "is a YAML number, but must be a string; add quotes"
                                          : "is a YAML boolean, but must be a string; add quotes";
}

static bool reject_unknown_name(ValidationContext *context, FileLocation location,
                                const char *name_category, const char *name,
                                const char *const *candidate_names)
{
    Error cause;
    set_unknown_name_error(&cause, (FileLocation){}, name_category, name, candidate_names);
    return validation_reject(context, location, nullptr, "%s", cause.message);
}

static bool reject_node_kind(ValidationContext *context, const ConfigNode *value,
                             const char *expected_kind)
{
    if (value->text && find_c_style_comment(value->text))
        return validation_reject(context, value->location, nullptr, C_STYLE_COMMENT_HINT);
    return validation_reject(context, value->location, nullptr, "must be %s", expected_kind);
}

static bool validate_scalar(ValidationContext *context, const ConfigNode *value,
                            const ApiField *field)
{
    if (!value->text)
        return validation_reject(context, value->location, nullptr, "must be a single value");
    if (field->type != API_STRING && find_c_style_comment(value->text))
        return validation_reject(context, value->location, nullptr, C_STYLE_COMMENT_HINT);
    if (field->type == API_ENUM && !g_strv_contains(field->enum_values, value->text))
        return reject_unknown_name(context, value->location, "value", value->text,
                                   field->enum_values);
    const char *expected_syntax = check_syntax(value->text, field->type);
    if (expected_syntax)
        return validation_reject(context, value->location, nullptr, "must be %s, not '%s'",
                                 expected_syntax, value->text);
    const char *mismatch_message = manifest_describe_type_mismatch(value, field->type);
    return !mismatch_message || validation_reject(context, value->location, nullptr, "'%s' %s",
                                                  value->text, mismatch_message);
}

static bool is_in_api_version(const ApiField *field, ApiVersion version)
{
    return field->api_version == API_VERSION_ANY || field->api_version == version;
}

/* Rejects `entry` unless `fields` declares its key for the object's API version. */
static bool validate_key(ValidationContext *context, const ConfigNode *entry,
                         const ApiField *fields)
{
    const ApiField *other_version_field = nullptr;
    for (const ApiField *field = fields; field->key; field++) {
        if (!g_str_equal(field->key, entry->key))
            continue;
        if (is_in_api_version(field, context->api_version))
            return true;
        other_version_field = field;
    }
    if (other_version_field) {
        const char *hint = other_version_field->migration_hint;
        return validation_reject(
            context, entry->location, entry->key, "is a field of %s, but this object is %s%s%s",
            API_VERSION_NAMES[other_version_field->api_version],
            API_VERSION_NAMES[context->api_version], hint ? "; " : "", hint ? hint : "");
    }
    if (find_c_style_comment(entry->key))
        return validation_reject(context, entry->location, nullptr, C_STYLE_COMMENT_HINT);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_null_terminated(1, nullptr, true);
    for (const ApiField *field = fields; field->key; field++)
        if (is_in_api_version(field, context->api_version))
            g_ptr_array_add(keys, (char *)field->key);
    return reject_unknown_name(context, entry->location, "field", entry->key,
                               (const char *const *)keys->pdata);
}

static bool validate_field(ValidationContext *context, ConfigNode *value, const ApiField *field);

static bool validate_struct(ValidationContext *context, ConfigNode *map, const ApiField *fields)
{
    if (map->kind != CONFIG_MAP)
        return reject_node_kind(context, map, "a map of fields");
    FOR_EACH (entry, map->items)
        if (!validate_key(context, *entry, fields))
            return false;
    size_t path_length = context->field_path->len;
    for (const ApiField *field = fields; field->key; field++) {
        if (!is_in_api_version(field, context->api_version))
            continue;
        ConfigNode *value = config_get(map, field->key);
        if (field->omits_empty && manifest_field_equals(map, field->key, ""))
            value = nullptr;
        if (!value)
            config_remove(map, field->key); /* Kubernetes also drops null fields */
        if (!value && field->is_required)
            return validation_reject(context, map->location, field->key, "is required");
        if (!value && field->default_value)
            value = field->fields
                        ? config_set(map, field->key, config_new(CONFIG_MAP, map->location))
                        : config_set_text(map, field->key, field->default_value);
        g_string_append(g_string_append_c(context->field_path, '.'), field->key);
        if (value && !validate_field(context, value, field))
            return false;
        g_string_truncate(context->field_path, path_length);
    }
    return true;
}

/* `value` is the value of `field`, or one item of it if the field is a container. */
static bool validate_value(ValidationContext *context, ConfigNode *value, const ApiField *field)
{
    bool is_type_valid = field->type == API_ANY ||
                         (field->type == API_STRUCT ? validate_struct(context, value, field->fields)
                                                    : validate_scalar(context, value, field));
    return is_type_valid && (!field->validate || field->validate(context, value));
}

static bool validate_container(ValidationContext *context, ConfigNode *container,
                               const ApiField *field)
{
    bool is_list = field->container == API_CONTAINER_LIST;
    if (container->kind != (is_list ? CONFIG_LIST : CONFIG_MAP))
        return reject_node_kind(context, container, is_list ? "a list" : "a map");
    if (field->is_required && container->items.count == 0)
        return validation_reject(context, container->location, nullptr, "must not be empty");
    if (field->max_items && container->items.count > field->max_items)
        return validation_reject(context, container->location, nullptr,
                                 "item count %d exceeds the maximum of %d", container->items.count,
                                 field->max_items);
    size_t path_length = context->field_path->len;
    for (int32_t i = 0; i < container->items.count; i++) {
        ConfigNode *item = container->items.data[i];
        if (!is_list && !is_qualified_name(item->key))
            return validation_reject(context, item->location, nullptr, "the key '%s' is not %s",
                                     item->key, QUALIFIED_NAME_SYNTAX);
        if (is_list)
            g_string_append_printf(context->field_path, "[%d]", i);
        else
            g_string_append(g_string_append_c(context->field_path, '.'), item->key);
        if ((is_list || item->kind != CONFIG_NULL) && !validate_value(context, item, field))
            return false;
        g_string_truncate(context->field_path, path_length);
    }
    return true;
}

static bool validate_field(ValidationContext *context, ConfigNode *value, const ApiField *field)
{
    if (!(field->container == API_CONTAINER_NONE ? validate_value(context, value, field)
                                                 : validate_container(context, value, field)))
        return false;
    if (field->simulated_behaviour && (value->text || value->items.count > 0)) {
        g_autofree char *field_name = validation_format_field(context, nullptr);
        scenario_add_unmodelled_setting(context->diagnostics, value->location, "%s: %s", field_name,
                                        field->simulated_behaviour);
    }
    return true;
}

static bool validate_object_name(ValidationContext *context, const ApiKind *kind)
{
    const char *key = context->object->key;
    const char *separator = kind->is_namespaced ? strchr(key, '/') : nullptr;
    const char *name = separator ? separator + 1 : key;
    return kind->is_singleton ||
           (is_dns_subdomain(name, strlen(name)) &&
            (!separator || is_dns_subdomain(key, separator - key))) ||
           validation_reject(context, context->object->location, "metadata", "requires %s",
                             OBJECT_NAME_SYNTAX);
}

/* Sets `context->api_version`, or rejects a version that Kueue does not serve. */
static bool parse_api_version(ValidationContext *context, const ApiKind *kind)
{
    if (api_kind_is_core(kind))
        return true;
    const ConfigNode *api_version = config_get(context->object, "apiVersion");
    if (!api_version)
        return validation_reject(context, context->object->location, "apiVersion", "is required");
    if (api_version->text && g_str_has_prefix(api_version->text, kind->group)) {
        const char *suffix = api_version->text + strlen(kind->group);
        context->api_version = g_str_equal(suffix, "/v1beta1")   ? API_VERSION_V1BETA1
                               : g_str_equal(suffix, "/v1beta2") ? API_VERSION_V1BETA2
                                                                 : API_VERSION_ANY;
    }
    return context->api_version != API_VERSION_ANY ||
           validation_reject(context, api_version->location, "apiVersion",
                             "Kueue " KUEUE_VERSION " does not serve the version '%s'; convert the "
                             "object to %s/v1beta2 or v1beta1",
                             api_version->text ? api_version->text : "", kind->group);
}

bool manifest_validate_object(const ApiKind *kind, ConfigNode *object, Scenario *diagnostics,
                              Error *error)
{
    g_autoptr(GString) field_path = g_string_new(nullptr);
    ValidationContext context = {.kind_name = kind->name,
                                 .object_name = kind->is_singleton ? nullptr : object->key,
                                 .object = object,
                                 .field_path = field_path,
                                 .diagnostics = diagnostics,
                                 .error = error};
    return validate_object_name(&context, kind) && parse_api_version(&context, kind) &&
           validate_struct(&context, object, kind->fields);
}
