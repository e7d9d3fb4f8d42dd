/* The tree is built from libyaml's events, because libyaml's loader limits neither depth nor alias
 * expansion, and accepts duplicate keys. */
#include "sim/config/tree/yaml_reader.h"

#include "sim/util/file.h"

#include <yaml.h>

constexpr int MAX_VALUES = 2000000;
/* Without this limit, a few lines of nested aliases could allocate MAX_VALUES nodes. */
constexpr int MAX_ALIASED_VALUES = 200000;
/* A long scalar counts as several values, so that the limits also bound memory use. */
constexpr int BYTES_PER_VALUE = 64;
/* The maximum number of lines from a // comment to a syntax error that is attributed to it. */
constexpr int MAX_COMMENT_ERROR_DISTANCE = 3;

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event; /* the current event */
    const char *text, *file, *directory;
    bool reports_lines;      /* false for a single line of text, such as a flag's value */
    bool is_manifest_stream; /* accept several documents, and set ConfigNode.type */
    long line_offset;        /* number of lines in the file before `text` */
    GHashTable *anchors;     /* anchor name -> a copy of its node */
    int64_t value_count, aliased_value_count;
    Error *error;
} YamlReader;

static ConfigNode *read_node(YamlReader *reader, int depth);

static FileLocation make_location(const YamlReader *reader, long line)
{
    return (FileLocation){reader->file, reader->reports_lines ? reader->line_offset + line : 0};
}

static FileLocation get_event_location(const YamlReader *reader)
{
    return make_location(reader, (long)reader->event.start_mark.line + 1);
}

const char *find_c_style_comment(const char *line)
{
    char quote = 0;
    for (const char *cursor = line; *cursor && *cursor != '\n'; cursor++) {
        bool starts_token = cursor == line || strchr(" \t,[]{}", cursor[-1]);
        if (quote)
            quote = (char)(*cursor == quote ? 0 : quote);
        else if (starts_token && (*cursor == '"' || *cursor == '\''))
            quote = *cursor;
        else if (starts_token && *cursor == '#')
            break;
        else if (starts_token && g_str_has_prefix(cursor, "//"))
            return cursor;
    }
    return nullptr;
}

/* Returns the first line of a block of // comments that may have caused a syntax error on
 * `error_line`, or 0. */
static long find_c_style_comment_line(const char *text, long error_line)
{
    long first_comment_line = 0, last_comment_line = 0;
    for (long line = 1; text && line <= error_line; line++) {
        if (find_c_style_comment(text)) {
            first_comment_line =
                last_comment_line && last_comment_line == line - 1 ? first_comment_line : line;
            last_comment_line = line;
        }
        text = strchr(text, '\n');
        text = text ? text + 1 : nullptr;
    }
    return error_line - last_comment_line <= MAX_COMMENT_ERROR_DISTANCE ? first_comment_line : 0;
}

static bool set_syntax_error(YamlReader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return set_out_of_memory_error(reader->error);
    long line = parser->error == YAML_READER_ERROR
                    ? get_line_number(reader->text, parser->problem_offset)
                    : (long)parser->problem_mark.line + 1;
    long comment_line = find_c_style_comment_line(reader->text, line);
    if (comment_line)
        return set_input_error(reader->error, make_location(reader, comment_line),
                               "not valid YAML: " C_STYLE_COMMENT_HINT);
    g_autoptr(GString) message = g_string_new(parser->problem);
    if (parser->context)
        g_string_append_printf(message, " %s", parser->context);
    if (parser->context && reader->reports_lines && (long)parser->context_mark.line + 1 != line)
        g_string_append_printf(message, " that begins on line %ld",
                               make_location(reader, (long)parser->context_mark.line + 1).line);
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
        g_string_assign(message, "indent with spaces, not tabs");
    return set_input_error(reader->error, make_location(reader, line), "not valid YAML: %s",
                           message->str);
}

static bool read_next_event(YamlReader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || set_syntax_error(reader);
}

/* Adds `node` and its descendants to `value_count`, and enforces the depth and size limits. */
static bool check_size_limits(YamlReader *reader, const ConfigNode *node, int depth)
{
    if (depth > MAX_CONFIG_DEPTH)
        return set_input_error(reader->error, get_event_location(reader),
                               "nesting depth exceeds the maximum of %d", MAX_CONFIG_DEPTH);
    size_t byte_count = (node->text ? strlen(node->text) : 0) + (node->key ? strlen(node->key) : 0);
    reader->value_count += 1 + (int64_t)(byte_count / BYTES_PER_VALUE);
    if (reader->value_count > MAX_VALUES)
        return set_input_error(reader->error, get_event_location(reader),
                               "value count, including expanded aliases, exceeds the maximum of %d",
                               MAX_VALUES);
    FOR_EACH (item, node->items)
        if (!check_size_limits(reader, *item, depth + 1))
            return false;
    return true;
}

bool is_yaml_null_literal(const char *text)
{
    return g_strv_contains((const char *const[]){"", "~", "null", "Null", "NULL", nullptr}, text);
}

/* Infers the type of an unquoted scalar by the rules of YAML 1.1, which Kubernetes uses. */
static ScalarType infer_scalar_type(const char *text)
{
    static const char *const BOOL_LITERALS[] = {
        "true", "True", "TRUE", "false", "False", "FALSE", "yes", "Yes", "YES",  "no",
        "No",   "NO",   "on",   "On",    "ON",    "off",   "Off", "OFF", nullptr};
    if (g_strv_contains(BOOL_LITERALS, text))
        return SCALAR_BOOL;
    char *number_end;
    g_ascii_strtod(text, &number_end);
    return !*number_end && strpbrk(text, "0123456789") ? SCALAR_NUMBER : SCALAR_STRING;
}

static bool fill_scalar(YamlReader *reader, ConfigNode *node)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length)
        return set_input_error(reader->error, node->location,
                               "the string contains a NUL character");
    if (!reader->event.data.scalar.plain_implicit || !is_yaml_null_literal(text)) {
        node->kind = CONFIG_SCALAR;
        node->text = g_strdup(text);
    }
    if (node->text && reader->is_manifest_stream && !reader->event.data.scalar.tag)
        node->type =
            reader->event.data.scalar.plain_implicit ? infer_scalar_type(text) : SCALAR_STRING;
    return true;
}

static bool fill_list(YamlReader *reader, ConfigNode *list, int depth)
{
    list->kind = CONFIG_LIST;
    while (read_next_event(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        ConfigNode *item = read_node(reader, depth + 1);
        if (!item)
            return false;
        config_append(list, item);
    }
    return false;
}

/* Implements `<<`: copies the keys that `map` lacks from `source`, a map or a list of maps.
 * `entries` indexes `map` by key. */
static bool apply_merge_key(YamlReader *reader, ConfigNode *map, GHashTable *entries,
                            const ConfigNode *source)
{
    if (source->kind != CONFIG_MAP && source->kind != CONFIG_LIST)
        return set_input_error(reader->error, source->location,
                               "the merge key << requires a map or a list of maps");
    FOR_EACH (item, source->items) {
        if (source->kind == CONFIG_LIST) {
            if (!apply_merge_key(reader, map, entries, *item))
                return false;
        } else if (!g_hash_table_contains(entries, (*item)->key)) {
            ConfigNode *copy = config_copy(*item);
            ARRAY_PUSH(map->items, copy);
            g_hash_table_insert(entries, copy->key, copy);
        }
    }
    return true;
}

/* Reads a key and returns its value, with the location of the key. */
static ConfigNode *read_entry(YamlReader *reader, GHashTable *entries, int depth)
{
    g_autoptr(ConfigNode) key = read_node(reader, depth);
    if (!key)
        return nullptr;
    if (key->kind != CONFIG_SCALAR) {
        set_input_error(reader->error, key->location, "a key must be a non-null scalar");
        return nullptr;
    }
    if (g_hash_table_contains(entries, key->text)) {
        set_input_error(reader->error, key->location, "duplicate key '%s'", key->text);
        return nullptr;
    }
    ConfigNode *value = read_next_event(reader) ? read_node(reader, depth) : nullptr;
    if (value) {
        value->key = g_steal_pointer(&key->text);
        value->location = key->location;
        g_hash_table_insert(entries, value->key, value);
    }
    return value;
}

static bool fill_map(YamlReader *reader, ConfigNode *map, int depth)
{
    map->kind = CONFIG_MAP;
    g_autoptr(ConfigNode) merge_source = nullptr;
    g_autoptr(GHashTable) entries = g_hash_table_new(g_str_hash, g_str_equal);
    while (read_next_event(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return !merge_source || apply_merge_key(reader, map, entries, merge_source);
        bool is_plain_key =
            reader->event.type == YAML_SCALAR_EVENT && reader->event.data.scalar.plain_implicit;
        ConfigNode *entry = read_entry(reader, entries, depth + 1);
        if (!entry)
            return false;
        if (is_plain_key && strcmp(entry->key, "<<") == 0)
            merge_source = entry;
        else
            ARRAY_PUSH(map->items, entry);
    }
    return false;
}

static ConfigNode *read_alias(YamlReader *reader, int depth)
{
    const char *name = (const char *)reader->event.data.alias.anchor;
    const ConfigNode *anchored_node = g_hash_table_lookup(reader->anchors, name);
    if (!anchored_node) {
        set_input_error(reader->error, get_event_location(reader),
                        "alias *%s has no preceding anchor &%s", name, name);
        return nullptr;
    }
    int64_t previous_count = reader->value_count;
    if (!check_size_limits(reader, anchored_node, depth))
        return nullptr;
    reader->aliased_value_count += reader->value_count - previous_count;
    if (reader->aliased_value_count <= MAX_ALIASED_VALUES)
        return config_copy(anchored_node);
    set_input_error(reader->error, get_event_location(reader),
                    "aliased value count exceeds the maximum of %d", MAX_ALIASED_VALUES);
    return nullptr;
}

static bool fill_node(YamlReader *reader, ConfigNode *node, int depth)
{
    /* The data of scalar, sequence-start and mapping-start events all begin with anchor and tag. */
    const char *tag = (const char *)reader->event.data.scalar.tag;
    g_autofree char *anchor = g_strdup((const char *)reader->event.data.scalar.anchor);
    if (tag && !g_str_has_prefix(tag, "tag:yaml.org,2002:"))
        return set_input_error(reader->error, node->location, "the YAML tag %s is not supported",
                               tag);

    yaml_event_type_t type = reader->event.type;
    if ((type == YAML_SCALAR_EVENT && !fill_scalar(reader, node)) ||
        !check_size_limits(reader, node, depth) ||
        (type == YAML_SEQUENCE_START_EVENT && !fill_list(reader, node, depth)) ||
        (type == YAML_MAPPING_START_EVENT && !fill_map(reader, node, depth)) ||
        (anchor && !check_size_limits(reader, node, depth)))
        return false;
    if (anchor)
        g_hash_table_replace(reader->anchors, g_steal_pointer(&anchor), config_copy(node));
    return true;
}

/* Reads the node that starts at the current event, and stops at the node's last event. */
static ConfigNode *read_node(YamlReader *reader, int depth)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, depth);
    g_autoptr(ConfigNode) node = config_new(CONFIG_NULL, get_event_location(reader));
    node->directory = reader->directory;
    return fill_node(reader, node, depth) ? g_steal_pointer(&node) : nullptr;
}

/* Returns a list of documents. Skips empty documents, such as the document after a trailing `---`.
 */
static ConfigNode *read_stream(YamlReader *reader)
{
    g_autoptr(ConfigNode) documents = config_new(CONFIG_LIST, (FileLocation){reader->file, 0});
    while (read_next_event(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&documents);
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        g_autoptr(ConfigNode) document = read_next_event(reader) ? read_node(reader, 0) : nullptr;
        if (!document)
            return nullptr;
        if (document->kind == CONFIG_NULL)
            continue;
        if (documents->items.count > 0 && !reader->is_manifest_stream) {
            set_input_error(
                reader->error, document->location, "multiple YAML documents are not supported%s",
                config_get(document, "apiVersion") ? "; pass Kueue manifests with --policy" : "");
            return nullptr;
        }
        config_append(documents, g_steal_pointer(&document));
    }
    return nullptr;
}

static ConfigNode *read_yaml(YamlReader reader)
{
    if (!yaml_parser_initialize(&reader.parser)) {
        set_out_of_memory_error(reader.error);
        return nullptr;
    }
    yaml_parser_set_input_string(&reader.parser, (const yaml_char_t *)reader.text,
                                 strlen(reader.text));
    reader.anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)config_free);
    ConfigNode *root = read_stream(&reader);
    g_hash_table_destroy(reader.anchors);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    if (!root || reader.is_manifest_stream)
        return root;
    ConfigNode *document = root->items.count ? root->items.data[--root->items.count]
                                             : config_new(CONFIG_NULL, root->location);
    config_free(root);
    return document;
}

ConfigNode *config_read_file(const char *path, Error *error)
{
    g_autofree char *text = file_read_text(path, (FileLocation){}, error);
    if (!text)
        return nullptr;
    g_autofree char *directory = g_path_get_dirname(path);
    return read_yaml((YamlReader){.text = text,
                                  .file = g_intern_string(path),
                                  .directory = g_intern_string(directory),
                                  .reports_lines = true,
                                  .error = error});
}

ConfigNode *config_parse_text(const char *text, const char *origin, Error *error)
{
    return read_yaml((YamlReader){.text = text,
                                  .file = g_intern_string(origin),
                                  .directory = g_intern_static_string("."),
                                  .reports_lines = strchr(text, '\n') != nullptr,
                                  .error = error});
}

ConfigNode *config_parse_stream(const char *text, FileLocation start, Error *error)
{
    return read_yaml((YamlReader){.text = text,
                                  .file = start.file,
                                  .directory = g_intern_static_string("."),
                                  .reports_lines = true,
                                  .is_manifest_stream = true,
                                  .line_offset = start.line - 1,
                                  .error = error});
}
