#include "policies/slurm/parser/conf_file.h"

#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/record_map.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/config/slurm_lines.h"

constexpr int MAX_INCLUDE_DEPTH = 16;
constexpr int MAX_INCLUDE_COUNT = 1000;
/* The maximum number of KEY_SHAPE_RECORDS keys in one schema. */
constexpr int MAX_RECORD_TYPES = 4;

/* The records of the lines that begin with `key`, such as NodeName. */
typedef struct {
    const SlurmKey *key;
    RecordMap records;
    ConfigNode *defaults; /* accumulated from the DEFAULT lines read so far */
} ConfRecordGroup;

typedef struct {
    const SlurmFileReader *reader;
    ConfigNode *tree;
    const SlurmSchema *schema;
    const ConfigNode *main_path; /* included files are resolved relative to this file */
    ConfRecordGroup groups[MAX_RECORD_TYPES];
    int include_count;
} ConfFileParser;

static bool parse_pairs(char *line, ConfigNode *record, const SlurmSchema *schema,
                        FileLocation location, Error *error)
{
    char *key, *value;
    while (*line)
        if (!slurm_read_key_value(&line, &key, &value, location, error) ||
            !slurm_record_set(record, schema, key, value, location, error))
            return false;
    return true;
}

static ConfRecordGroup *find_or_add_group(ConfFileParser *parser, const SlurmKey *key,
                                          FileLocation location)
{
    ConfRecordGroup *group = parser->groups;
    while (group->key && group->key != key)
        group++;
    if (!group->key)
        *group = (ConfRecordGroup){
            .key = key,
            .records = record_map_make(slurm_record_ensure_map(parser->tree, key->names, location)),
            .defaults = config_new(CONFIG_MAP, location)};
    return group;
}

/* Parses a line of the form `key`=`name` `pairs`. */
static bool parse_record(ConfFileParser *parser, const SlurmKey *key, const char *name, char *pairs,
                         FileLocation location)
{
    Error *error = parser->reader->error;
    ConfRecordGroup *group = find_or_add_group(parser, key, location);
    if (g_ascii_strcasecmp(name, "DEFAULT") == 0)
        return parse_pairs(pairs, group->defaults, key->record_schema, location, error);
    if (!*name)
        return set_input_error(error, location, "%s requires a name", key->names);
    const ConfigNode *existing_record = record_map_find(&group->records, name);
    if (existing_record)
        return set_input_error(error, location, "%s '%s' was already defined at %s:%ld",
                               key->record_schema->name, name, existing_record->location.file,
                               existing_record->location.line);
    ConfigNode *record = record_map_add(&group->records, name, config_copy(group->defaults));
    record->location = location;
    return parse_pairs(pairs, record, key->record_schema, location, error);
}

static bool parse_line(ConfFileParser *parser, char *line, FileLocation location)
{
    Error *error = parser->reader->error;
    while (*line) {
        char *name, *value;
        if (!slurm_read_key_value(&line, &name, &value, location, error))
            return false;
        const SlurmKey *key = slurm_schema_find_key(parser->schema, name);
        if (key && key->shape == KEY_SHAPE_RECORDS)
            return parse_record(parser, key, value, line, location);
        /* FrontendName and PowerAction lines do not affect scheduling. */
        if (token_list_contains("FrontendName PowerAction", name))
            return true;
        if (!slurm_record_set(parser->tree, parser->schema, name, value, location, error))
            return false;
    }
    return true;
}

/* Parses a "Key = value unit" line of `scontrol show config`. Unknown keys are skipped, because
 * scontrol also prints run-time state that slurm.conf cannot set. */
static bool parse_scontrol_line(ConfFileParser *parser, char *line, FileLocation location)
{
    char *name = g_strstrip(strsep(&line, "="));
    const SlurmKey *key = line ? slurm_schema_find_key(parser->schema, name) : nullptr;
    if (!key || key->shape == KEY_SHAPE_RECORDS)
        return true;
    char *value = g_strstrip(line);
    value[strcspn(value, " \t")] = '\0';
    bool is_unset = *value == '(' || g_str_equal(value, "N/A");
    return is_unset || slurm_record_set(parser->tree, parser->schema, name, value, location,
                                        parser->reader->error);
}

/* Resolves the `path` of an Include directive. A copied configuration retains the absolute paths of
 * its installation, so the longest suffix of an absolute `path` that exists relative to `main_path`
 * takes precedence over `path`. */
static ConfigNode *resolve_include_path(const ConfigNode *main_path, const char *path)
{
    if (*path != '/')
        return slurm_path_make_sibling(main_path, path);
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        g_autoptr(ConfigNode) candidate_path = slurm_path_make_sibling(main_path, slash + 1);
        if (slurm_path_test(candidate_path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&candidate_path);
    }
    return config_new_scalar(path, (FileLocation){});
}

static bool parse_file(ConfFileParser *parser, const ConfigNode *path, int include_depth);

/* In `path_pattern`, %c expands to the ClusterName. */
static bool include_file(ConfFileParser *parser, const char *path_pattern, FileLocation location,
                         int include_depth)
{
    if (include_depth == MAX_INCLUDE_DEPTH || ++parser->include_count > MAX_INCLUDE_COUNT)
        return set_input_error(
            parser->reader->error, location,
            "Include directives form a cycle, or exceed the maximum depth of %d or count of %d",
            MAX_INCLUDE_DEPTH, MAX_INCLUDE_COUNT);
    g_autoptr(GString) expanded_path = g_string_new(path_pattern);
    const char *cluster_name = config_get_text(parser->tree, "ClusterName");
    if (cluster_name)
        g_string_replace(expanded_path, "%c", cluster_name, 0);
    g_autoptr(ConfigNode) path = resolve_include_path(parser->main_path, expanded_path->str);
    path->location = location;
    return parse_file(parser, path, include_depth + 1);
}

static bool parse_file(ConfFileParser *parser, const ConfigNode *path, int include_depth)
{
    FileLocation location;
    g_autofree char *text = slurm_file_read(parser->reader, path, &location);
    if (!text)
        return false;
    bool is_scontrol_output =
        slurm_text_has_line(text, "^\\h*(Configuration data as of|SLURM_VERSION\\h*=)");
    size_t keyword_length = strlen("Include");
    long line_count = 0;
    bool ok = true;
    for (char *cursor = text; ok && cursor;) {
        location.line = line_count + 1;
        char *line = slurm_read_line(&cursor, &line_count);
        if (g_ascii_strncasecmp(line, "Include", keyword_length) == 0 &&
            g_ascii_isspace(line[keyword_length])) {
            ok = include_file(parser, g_strchug(line + keyword_length), location, include_depth);
        } else if (is_scontrol_output) {
            /* A heading such as "Cgroup Support Configuration:" starts the keys of other files. */
            if (g_str_has_suffix(line, "Configuration:"))
                cursor = nullptr;
            ok = parse_scontrol_line(parser, line, location);
        } else {
            ok = parse_line(parser, line, location);
        }
    }
    return ok;
}

static bool read_tree(const SlurmFileReader *reader, const ConfigNode *path, ConfigNode *tree,
                      const SlurmSchema *schema)
{
    ConfFileParser parser = {.reader = reader, .tree = tree, .schema = schema, .main_path = path};
    g_autofree char *resolved_path = config_resolve_path(path);
    tree->location = (FileLocation){g_intern_string(resolved_path), 0};
    bool ok = parse_file(&parser, path, 0);
    for (int i = 0; i < MAX_RECORD_TYPES; i++) {
        record_map_clear(&parser.groups[i].records);
        config_free(parser.groups[i].defaults);
    }
    return ok;
}

bool slurm_conf_file_read(const SlurmFileReader *reader, const ConfigNode *path, ConfigNode *conf)
{
    if (!read_tree(reader, path, conf, &CONF_SCHEMA))
        return false;
    return conf->items.count > 0 || set_input_error(reader->error, conf->location,
                                                    "the file contains no slurm.conf settings");
}

bool slurm_topology_file_read(const SlurmFileReader *reader, const ConfigNode *path,
                              ConfigNode *topology)
{
    return read_tree(reader, path, topology, &TOPOLOGY_SCHEMA);
}
