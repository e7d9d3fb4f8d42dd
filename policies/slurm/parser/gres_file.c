#include "policies/slurm/parser/gres_file.h"

#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/config/slurm_lines.h"
#include "sim/util/hostlist.h"

/* Type names are interned, so they can be compared by address. */
typedef struct {
    const char *default_type; /* from a line with no NodeName; or nullptr */
    GHashTable *type_by_node; /* from node name to type */
} GresGpuTypes;

static bool parse_line(GresGpuTypes *types, char *line, FileLocation location, Error *error)
{
    enum { NODE_NAME, NAME, TYPE, KEY_COUNT };
    char *values[KEY_COUNT] = {}, *key, *value;
    while (*line) {
        if (!slurm_read_key_value(&line, &key, &value, location, error))
            return false;
        int index = token_list_find("NodeName Name Type", key);
        if (index != NONE)
            values[index] = value;
    }
    if (!values[TYPE] || !values[NAME] || !token_list_contains("gpu", values[NAME]))
        return true;
    const char *type = g_intern_string(values[TYPE]);
    g_auto(StringTable) node_names = {};
    if (!values[NODE_NAME])
        types->default_type = type;
    else if (!hostlist_expand(values[NODE_NAME], location, &node_names, error))
        return false;
    FOR_EACH (name, node_names.strings)
        g_hash_table_insert(types->type_by_node, g_strdup(*name), (gpointer)type);
    return g_hash_table_size(types->type_by_node) <= MAX_NODES ||
           set_input_error(error, location, "node count exceeds the maximum of %d", MAX_NODES);
}

static bool read_gpu_types(const SlurmFileReader *reader, const ConfigNode *path,
                           GresGpuTypes *types)
{
    FileLocation location;
    g_autofree char *text = slurm_file_read(reader, path, &location);
    long line_count = 0;
    for (char *cursor = text; cursor;) {
        location.line = line_count + 1;
        char *line = slurm_read_line(&cursor, &line_count);
        if (strchr(line, '=') && !parse_line(types, line, location, reader->error))
            return false;
    }
    return text != nullptr;
}

static const char *get_gpu_type(const GresGpuTypes *types, const char *node_name)
{
    const char *type = g_hash_table_lookup(types->type_by_node, node_name);
    return type ? type : types->default_type;
}

/* Returns a copy of `record` whose untyped GPUs have `type`. If `type` is nullptr, the copy is
 * unchanged. */
static ConfigNode *copy_with_gpu_type(const ConfigNode *record, const GRegex *untyped_gpu_regex,
                                      const char *type)
{
    ConfigNode *record_copy = config_copy(record), *gres = config_get(record_copy, "Gres");
    if (!type)
        return record_copy;
    g_autofree char *typed_gpu = g_strconcat("gpu:", type, nullptr);
    char *text =
        g_regex_replace_literal(untyped_gpu_regex, gres->text, -1, 0, typed_gpu, 0, nullptr);
    if (text) {
        g_free(gres->text);
        gres->text = text;
    }
    return record_copy;
}

/* Adds one copy of `record` to `output_records` for each run of consecutive nodes with equal GPU
 * type. */
static bool split_record_by_type(RecordMap *output_records, const ConfigNode *record,
                                 const GresGpuTypes *types, const GRegex *untyped_gpu_regex,
                                 Error *error)
{
    const char *gres = config_get_text(record, "Gres");
    if (!gres || !g_regex_match(untyped_gpu_regex, gres, 0, nullptr)) {
        record_map_add(output_records, record->key, config_copy(record));
        return true;
    }
    g_auto(StringTable) node_names = {};
    if (!hostlist_expand(record->key, record->location, &node_names, error))
        return false;
    char **names = node_names.strings.data;
    int32_t node_count = node_names.strings.count;
    for (int32_t start_index = 0, end_index = 0; start_index < node_count;
         start_index = end_index) {
        const char *type = get_gpu_type(types, names[start_index]);
        while (end_index < node_count && get_gpu_type(types, names[end_index]) == type)
            end_index++;
        g_autofree char *hostlist = hostlist_compress(names + start_index, end_index - start_index);
        record_map_add(output_records,
                       end_index - start_index == node_count ? record->key : hostlist,
                       copy_with_gpu_type(record, untyped_gpu_regex, type));
    }
    return true;
}

bool slurm_gres_file_read(const SlurmFileReader *reader, const ConfigNode *path, ConfigNode *conf)
{
    const ConfigNode *records = config_get(conf, "NodeName");
    if (!records)
        return true;
    g_autoptr(GHashTable) type_by_node =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GresGpuTypes types = {.type_by_node = type_by_node};
    if (!read_gpu_types(reader, path, &types))
        return false;
    g_autoptr(GRegex) untyped_gpu_regex = g_regex_new("(?<![^,])gpu(?=(:\\d+)?(,|\\(|$))",
                                                      G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
    g_autoptr(ConfigNode) typed_records = config_new(CONFIG_MAP, records->location);
    g_auto(RecordMap) output_records = record_map_make(typed_records);
    FOR_EACH (record, records->items)
        if (!split_record_by_type(&output_records, *record, &types, untyped_gpu_regex,
                                  reader->error))
            return false;
    config_set(conf, "NodeName", g_steal_pointer(&typed_records));
    return true;
}
