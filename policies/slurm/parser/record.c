#include "policies/slurm/parser/record.h"

#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/shorthands.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/config/settings.h"

/* The maximum number of items in one key, such as SchedulerParameters. */
constexpr int MAX_KEY_ITEMS = 200;

ConfigNode *slurm_record_ensure_map(ConfigNode *record, const char *key, FileLocation location)
{
    ConfigNode *map = config_get(record, key);
    return map ? map : config_set(record, key, config_new(CONFIG_MAP, location));
}

const ConfigNode *slurm_record_get_map(const ConfigNode *record, const char *key)
{
    static const ConfigNode EMPTY_MAP = {.kind = CONFIG_MAP};
    const ConfigNode *map = config_get(record, key);
    return map ? map : &EMPTY_MAP;
}

/* Stores `value` as a scalar; a list is joined with commas. An empty value removes `key`. */
static bool set_text(ConfigNode *map, const char *key, const ConfigNode *value, Error *error)
{
    g_autoptr(GString) text = g_string_new(value->text);
    FOR_EACH (item, value->items) {
        if (value->kind == CONFIG_MAP || !(*item)->text)
            return set_input_error(error, value->location,
                                   "%s must be a single value in Slurm syntax", key);
        g_string_append_printf(text, "%s%s", text->len ? "," : "", (*item)->text);
    }
    if (text->len == 0)
        config_remove(map, key);
    else
        config_set(map, key, config_new_scalar(text->str, value->location));
    return true;
}

static bool set_item(ConfigNode *items, const char *name, const ConfigNode *value, Error *error)
{
    if (items->items.count >= MAX_KEY_ITEMS)
        return set_input_error(error, value->location, "item count of %s exceeds the maximum of %d",
                               items->key, MAX_KEY_ITEMS);
    g_autofree char *key = g_ascii_strdown(name, -1);
    return set_text(items, key, value, error);
}

/* Parses `list`, such as "a=1,b", into the map `items`. */
static bool parse_items(ConfigNode *items, const ConfigNode *list, Error *error)
{
    g_autoptr(ConfigNode) joined_list = config_new(CONFIG_MAP, list->location);
    if (!set_text(joined_list, items->key, list, error))
        return false;
    g_auto(GStrv) tokens = token_list_split(config_get_text(joined_list, items->key));
    for (char **token = tokens; *token; token++) {
        char *text = *token, *name = g_strstrip(strsep(&text, "="));
        ConfigNode value = {.kind = CONFIG_SCALAR,
                            .location = list->location,
                            .text = text ? g_strstrip(text) : "true"};
        if (!*value.text)
            return set_input_error(error, list->location, "%s item '%s' has no value", items->key,
                                   name);
        if (!set_item(items, name, &value, error))
            return false;
    }
    return true;
}

/* A scalar or list `value` replaces all items of `key`; a map changes only the items it names. */
static bool set_items(ConfigNode *record, const char *key, const ConfigNode *value, Error *error)
{
    if (value->kind != CONFIG_MAP)
        return parse_items(config_set(record, key, config_new(CONFIG_MAP, value->location)), value,
                           error);
    FOR_EACH (item, value->items) {
        bool ok = g_str_equal((*item)->key, SLURM_ALL_ITEMS_KEY)
                      ? set_items(record, key, *item, error)
                      : set_item(slurm_record_ensure_map(record, key, value->location),
                                 (*item)->key, *item, error);
        if (!ok)
            return false;
    }
    return true;
}

static bool set_value(ConfigNode *record, const SlurmSchema *schema, const char *name,
                      const ConfigNode *value, Error *error)
{
    const SlurmKey *key = slurm_schema_find_key(schema, name);
    if (!key)
        return slurm_schema_validate_ignored_key(schema, name, value, error);
    bool is_empty = value->kind == CONFIG_NULL || (value->text && !*value->text);
    if (key->target_key)
        return (is_empty && !config_get(record, key->target_key)) ||
               set_item(slurm_record_ensure_map(record, key->target_key, value->location),
                        key->target_item, value, error);
    g_autofree char *canonical_name = slurm_key_copy_canonical_name(key);
    if (is_empty || key->shape == KEY_SHAPE_TEXT)
        return set_text(record, canonical_name, value, error);
    if (key->shape == KEY_SHAPE_ITEMS)
        return set_items(record, canonical_name, value, error);
    return slurm_records_merge(slurm_record_ensure_map(record, canonical_name, value->location),
                               key->record_schema, value, error);
}

bool slurm_record_set(ConfigNode *record, const SlurmSchema *schema, const char *key,
                      const char *text, FileLocation location, Error *error)
{
    ConfigNode value = {.kind = CONFIG_SCALAR, .location = location, .text = (char *)text};
    return set_value(record, schema, key, &value, error);
}

bool slurm_record_merge(ConfigNode *record, const SlurmSchema *schema, const ConfigNode *overrides,
                        Error *error)
{
    if (overrides->kind != CONFIG_MAP)
        return set_input_error(error, overrides->location, "%s '%s' must be a map of Slurm keys",
                               schema->name, overrides->key);
    FOR_EACH (override, overrides->items)
        if (!set_value(record, schema, (*override)->key, *override, error))
            return false;
    return true;
}

static bool reject_unknown_record(const ConfigNode *records, const SlurmSchema *schema,
                                  const ConfigNode *override, Error *error)
{
    g_autofree const char **known_names = g_new0(const char *, records->items.count + 1);
    for (int32_t i = 0; i < records->items.count; i++)
        known_names[i] = records->items.data[i]->key;
    set_unknown_name_error(error, override->location, schema->name, override->key, known_names);
    if (override->kind != CONFIG_NULL) {
        g_autofree char *hint =
            g_strdup_printf(" (a new %s requires %s)", schema->name, schema->required_key);
        g_strlcat(error->message, hint, sizeof error->message);
    }
    return false;
}

bool slurm_records_merge(ConfigNode *records, const SlurmSchema *schema,
                         const ConfigNode *overrides, Error *error)
{
    if (overrides->kind != CONFIG_MAP)
        return set_input_error(error, overrides->location, "%s must be a map keyed by %s name",
                               records->key, schema->name);
    g_auto(RecordMap) map = record_map_make(records);
    /* With no existing records, `overrides` defines them all, so no name can be a misspelling. */
    bool has_existing_records = records->items.count > 0;
    FOR_EACH (item, overrides->items) {
        const ConfigNode *override = *item;
        ConfigNode *record = record_map_find(&map, override->key);
        if (override->kind == CONFIG_NULL && record) {
            record_map_remove(&map, record);
            continue;
        }
        if (override->kind == CONFIG_NULL && has_existing_records)
            return reject_unknown_record(records, schema, override, error);
        bool is_new = !record;
        if (is_new)
            record =
                record_map_add(&map, override->key, config_new(CONFIG_MAP, override->location));
        if (override->kind != CONFIG_NULL && !slurm_record_merge(record, schema, override, error))
            return false;
        if (is_new && has_existing_records && schema->required_key &&
            !config_get(record, schema->required_key)) {
            record_map_remove(&map, record);
            return reject_unknown_record(records, schema, override, error);
        }
    }
    return true;
}
