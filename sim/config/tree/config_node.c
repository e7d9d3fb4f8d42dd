#include "sim/config/tree/config_node.h"

ConfigNode *config_new(ConfigKind kind, FileLocation location)
{
    ConfigNode *node = g_new(ConfigNode, 1);
    *node =
        (ConfigNode){.kind = kind, .location = location, .directory = g_intern_static_string(".")};
    return node;
}

ConfigNode *config_new_scalar(const char *text, FileLocation location)
{
    ConfigNode *node = config_new(CONFIG_SCALAR, location);
    node->text = g_strdup(text);
    return node;
}

ConfigNode *config_copy(const ConfigNode *node)
{
    if (!node)
        return nullptr;
    ConfigNode *copy = config_new(node->kind, node->location);
    copy->type = node->type;
    copy->is_trusted = node->is_trusted;
    copy->directory = node->directory;
    copy->key = g_strdup(node->key);
    copy->text = g_strdup(node->text);
    FOR_EACH (item, node->items)
        ARRAY_PUSH(copy->items, config_copy(*item));
    return copy;
}

void config_set_trusted(ConfigNode *node, bool is_trusted)
{
    node->is_trusted = is_trusted;
    FOR_EACH (item, node->items)
        config_set_trusted(*item, is_trusted);
}

void config_free(ConfigNode *node)
{
    if (!node)
        return;
    FOR_EACH (item, node->items)
        config_free(*item);
    ARRAY_FREE(node->items);
    g_free(node->key);
    g_free(node->text);
    g_free(node);
}

static ConfigNode **find_slot(const ConfigNode *map, const char *key)
{
    FOR_EACH (item, map->items)
        if (strcmp((*item)->key, key) == 0)
            return item;
    return nullptr;
}

ConfigNode *config_get(const ConfigNode *map, const char *key)
{
    ConfigNode **slot = map && map->kind == CONFIG_MAP ? find_slot(map, key) : nullptr;
    return slot && (*slot)->kind != CONFIG_NULL ? *slot : nullptr;
}

const char *config_get_text(const ConfigNode *map, const char *key)
{
    const ConfigNode *value = config_get(map, key);
    return value ? value->text : nullptr;
}

bool config_text_equals(const ConfigNode *node, const char *text)
{
    return node && node->text && g_ascii_strcasecmp(node->text, text) == 0;
}

ConfigNode *config_set(ConfigNode *map, const char *key, ConfigNode *value)
{
    /* `key` may point into `value` or into the previous value, so copy it before freeing either. */
    ConfigNode **slot = find_slot(map, key);
    char *key_copy = g_strdup(key);
    g_free(value->key);
    value->key = key_copy;
    if (!slot) {
        ARRAY_PUSH(map->items, value);
        return value;
    }
    config_free(*slot);
    return *slot = value;
}

ConfigNode *config_append(ConfigNode *list, ConfigNode *value)
{
    g_clear_pointer(&value->key, g_free);
    ARRAY_PUSH(list->items, value);
    return value;
}

void config_remove(ConfigNode *map, const char *key)
{
    ConfigNode **slot = map->kind == CONFIG_MAP ? find_slot(map, key) : nullptr;
    if (!slot)
        return;
    config_free(*slot);
    ARRAY_REMOVE(map->items, slot - map->items.data);
}

char *config_resolve_path(const ConfigNode *scalar)
{
    if (g_str_has_prefix(scalar->text, "~/"))
        return g_build_filename(g_get_home_dir(), scalar->text + 2, nullptr);
    if (g_path_is_absolute(scalar->text) || strcmp(scalar->directory, ".") == 0)
        return g_strdup(scalar->text);
    return g_build_filename(scalar->directory, scalar->text, nullptr);
}

FileLocation config_get_location(const ConfigNode *root, ...)
{
    FileLocation location = {root->location.file, 0};
    const ConfigNode *node = root;
    va_list keys;
    va_start(keys);
    // NOLINTNEXTLINE(clang-analyzer-security.VAList): the analyzer misses C23's va_start
    for (const char *key; node && (key = va_arg(keys, const char *));) {
        node = config_get(node, key);
        if (node && (node->location.line > 0 || location.line == 0))
            location = node->location;
    }
    va_end(keys);
    return location;
}
