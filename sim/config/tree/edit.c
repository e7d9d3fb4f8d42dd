#include "sim/config/tree/edit.h"

#include "sim/config/tree/yaml_reader.h"

void config_expand_shorthand(ConfigNode *node, const char *key, const ConfigShorthand *shorthands)
{
    g_autofree char *lowercase_key = g_ascii_strdown(key ? key : "", -1);
    bool is_expandable_scalar =
        node->kind == CONFIG_SCALAR && g_ascii_strcasecmp(node->text, "none") != 0;
    for (const ConfigShorthand *shorthand = shorthands;
         node->kind != CONFIG_MAP && shorthand->key_pattern; shorthand++)
        if ((is_expandable_scalar || (node->kind == CONFIG_LIST && shorthand->accepts_list)) &&
            g_pattern_match_simple(shorthand->key_pattern, lowercase_key)) {
            ConfigNode *value = g_memdup2(node, sizeof *node);
            value->key = node->text = nullptr;
            memset(&node->items, 0, sizeof node->items);
            node->kind = CONFIG_MAP;
            config_set(node, shorthand->expanded_key, value);
        }
}

/* Returns a copy of the key at `*cursor`, and advances past it; or nullptr if it is malformed. */
static char *scan_key(const char **cursor)
{
    const char *key_start = *cursor;
    if (*key_start == '"') {
        const char *closing_quote = strchr(++key_start, '"');
        if (!closing_quote)
            return nullptr;
        *cursor = closing_quote + 1;
        return g_strndup(key_start, closing_quote - key_start);
    }
    *cursor += strcspn(key_start, ".=");
    g_autofree char *key = g_strstrip(g_strndup(key_start, *cursor - key_start));
    return *key ? g_steal_pointer(&key) : nullptr;
}

bool config_parse_assignment(const char *assignment, const char *origin, char ***keys,
                             ConfigNode **value, Error *error)
{
    FileLocation location = {g_intern_string(origin), 0};
    g_autoptr(GPtrArray) path = g_ptr_array_new_with_free_func(g_free);
    const char *cursor = assignment;
    do {
        char *key = scan_key(&cursor);
        g_ptr_array_add(path, key);
        if (!key || (*cursor != '.' && *cursor != '='))
            return set_input_error(error, location, "expected dotted.key=value, not '%s'",
                                   assignment);
        if (path->len > MAX_CONFIG_DEPTH)
            return set_input_error(error, location, "key depth exceeds the maximum of %d",
                                   MAX_CONFIG_DEPTH);
    } while (*cursor++ == '.');

    *value = config_parse_text(cursor, origin, error);
    if (!*value)
        return false;
    g_ptr_array_add(path, nullptr);
    *keys = (char **)g_ptr_array_steal(path, nullptr);
    return true;
}

/* Returns nullptr unless `key` is the index or the `name` of an item. */
static ConfigNode **find_list_slot(const ConfigNode *list, const char *key)
{
    guint64 index;
    if (g_ascii_string_to_unsigned(key, 10, 0, INT32_MAX, &index, nullptr) &&
        index < (guint64)list->items.count)
        return &list->items.data[index];
    FOR_EACH (item, list->items)
        if (g_strcmp0(config_get_text(*item, "name"), key) == 0)
            return item;
    return nullptr;
}

ConfigNode *config_get_child(const ConfigNode *parent, const char *key)
{
    ConfigNode **slot =
        parent && parent->kind == CONFIG_LIST ? find_list_slot(parent, key) : nullptr;
    return slot ? *slot : config_get(parent, key);
}

ConfigNode *config_get_at_path(ConfigNode *root, char *const *keys,
                               const ConfigShorthand *shorthands)
{
    ConfigNode *node = root;
    for (const char *parent_key = nullptr; node && *keys; keys++) {
        config_expand_shorthand(node, parent_key, shorthands);
        parent_key = node->kind == CONFIG_LIST ? parent_key : *keys;
        node = config_get_child(node, *keys);
    }
    return node;
}

/* Returns the slot of `key` in `parent`, or nullptr if `parent` is a list without that item. Any
 * other `parent` becomes a map, in which an absent key is inserted. */
static ConfigNode **ensure_slot(ConfigNode *parent, const char *key, FileLocation location,
                                Error *error)
{
    if (parent->kind == CONFIG_LIST) {
        ConfigNode **slot = find_list_slot(parent, key);
        if (slot)
            return slot;
        set_input_error(error, location,
                        "%s is a list of length %d, indexed from 0, and has no item '%s'",
                        parent->key ? parent->key : "the value", parent->items.count, key);
        return nullptr;
    }
    g_clear_pointer(&parent->text, g_free);
    parent->kind = CONFIG_MAP;
    FOR_EACH (slot, parent->items)
        if (strcmp((*slot)->key, key) == 0)
            return slot;
    config_set(parent, key, config_new(CONFIG_NULL, location));
    return &parent->items.data[parent->items.count - 1];
}

bool config_set_at_path(ConfigNode *root, char *const *keys, ConfigNode *value,
                        const ConfigShorthand *shorthands, Error *error)
{
    ConfigNode *parent = root;
    const char *parent_key = nullptr; /* the items of a list inherit the list's key */
    for (;; keys++) {
        config_expand_shorthand(parent, parent_key, shorthands);
        ConfigNode **slot = ensure_slot(parent, *keys, value->location, error);
        if (!slot) {
            config_free(value);
            return false;
        }
        if (!keys[1]) {
            g_free(value->key);
            value->key = g_steal_pointer(&(*slot)->key);
            config_free(*slot);
            *slot = value;
            return true;
        }
        parent = *slot;
        parent_key = parent->key ? parent->key : parent_key;
    }
}
