#include "policies/slurm/parser/site_files.h"

#include "policies/slurm/parser/conf_file.h"
#include "policies/slurm/parser/gres_file.h"
#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/reservation_file.h"
#include "policies/slurm/parser/sacctmgr_file.h"
#include "policies/slurm/parser/shorthands.h"
#include "policies/slurm/parser/token_list.h"
#include "sim/config/settings.h"

constexpr char CONF_PATTERN[] =
    "^\\h*((ClusterName|SlurmctldHost|ControlMachine|SchedulerType|SelectType|PriorityType|"
    "NodeName|PartitionName)\\h*=|Configuration data as of)";

/* The keys of `policy.slurm` that correspond to a file, in the order in which they are read. */
typedef enum {
    SECTION_CONF,
    SECTION_ACCOUNTS,
    SECTION_QOS,
    SECTION_TOPOLOGY,
    SECTION_RESERVATIONS,
    SECTION_COUNT
} SiteSection;

typedef struct {
    const char *key;
    const SlurmSchema *schema;
    bool (*merge_overrides)(ConfigNode *section, const SlurmSchema *schema,
                            const ConfigNode *overrides, Error *error);
    const char *line_pattern; /* identifies the section's file in a directory; or nullptr */
} SiteSectionFormat;

static const SiteSectionFormat SECTION_FORMATS[SECTION_COUNT] = {
    {"conf", &CONF_SCHEMA, slurm_record_merge, "^\\h*Configuration data as of"},
    {"accounts", &ACCOUNT_SCHEMA, slurm_records_merge,
     SACCTMGR_DUMP_PATTERN "|" SACCTMGR_SCRIPT_PATTERN},
    {"qos", &QOS_SCHEMA, slurm_records_merge, QOS_DETECTION_PATTERN},
    {"topology", &TOPOLOGY_SCHEMA, slurm_record_merge, nullptr},
    {"reservations", &RESERVATION_SCHEMA, slurm_records_merge,
     "^\\h*ReservationName=|" RESERVATION_HEADER_PATTERN},
};

/* The values of `policy.slurm` as the scenario specifies them; nullptr where absent. */
typedef struct {
    ConfigNode *sections[SECTION_COUNT];
    ConfigNode *file, *add_nodes, *controller_start;
} RawSlurmPolicy;

bool slurm_is_site_path(const ConfigNode *path)
{
    if (!slurm_path_test(path, G_FILE_TEST_IS_DIR))
        return g_str_has_suffix(path->text, ".conf") || slurm_file_has_line(path, CONF_PATTERN);
    g_autoptr(ConfigNode) conf_path = slurm_path_make_child(path, "slurm.conf");
    return strchr(path->text, '/') || slurm_path_test(conf_path, G_FILE_TEST_EXISTS);
}

/* Returns the section that the content of the file identifies, or NONE. The tables are tested
 * first, because a table's title, such as "QOS - March", can also be a valid line of a dump. */
static int detect_section(const ConfigNode *path)
{
    for (int section = SECTION_COUNT - 1; section >= 0; section--)
        if (SECTION_FORMATS[section].line_pattern &&
            slurm_file_has_line(path, SECTION_FORMATS[section].line_pattern))
            return section;
    return NONE;
}

/* Returns whether `file_name` is the key of `section`, with an optional data file extension. */
static bool is_named_after_section(const char *file_name, SiteSection section)
{
    g_autofree char *stem = g_strndup(file_name, strcspn(file_name, "."));
    const char *extension = file_name + strlen(stem);
    return g_ascii_strcasecmp(stem, SECTION_FORMATS[section].key) == 0 &&
           (!*extension || token_list_contains(".txt .cfg .csv .tsv", extension));
}

/* Sets `*path` to the file of `section` in `directory`, if any. Fails if the content of several
 * files matches. If none matches, selects an unidentified file that is named after the section, so
 * that a failed export is reported by its parser instead of being skipped. */
static bool find_section_file(const ConfigNode *directory, SiteSection section, ConfigNode **path,
                              Error *error)
{
    const SiteSectionFormat *format = &SECTION_FORMATS[section];
    g_autofree char *resolved_directory = config_resolve_path(directory);
    g_autoptr(GDir) directory_stream = g_dir_open(resolved_directory, 0, nullptr);
    g_autoptr(ConfigNode) path_by_name = nullptr;
    for (const char *file_name;
         directory_stream && (file_name = g_dir_read_name(directory_stream));) {
        g_autoptr(ConfigNode) candidate_path = slurm_path_make_child(directory, file_name);
        bool has_section_name = is_named_after_section(file_name, section) &&
                                slurm_path_test(candidate_path, G_FILE_TEST_IS_REGULAR);
        if (*file_name == '.' || g_str_has_suffix(file_name, "~") ||
            (!has_section_name && !slurm_file_has_line(candidate_path, format->line_pattern)))
            continue;
        int detected_section = detect_section(candidate_path);
        if (detected_section == (int)section && *path)
            return set_input_error(
                error, directory->location,
                "ambiguous input: both %s and %s match; specify one as policy.slurm.%s",
                (*path)->text, candidate_path->text, format->key);
        if (detected_section == (int)section)
            *path = g_steal_pointer(&candidate_path);
        else if (detected_section == NONE && !path_by_name)
            path_by_name = g_steal_pointer(&candidate_path);
    }
    if (!*path)
        *path = g_steal_pointer(&path_by_name);
    return true;
}

/* Removes the key `file` from `section` and returns its value, or nullptr. Only a scalar is a path:
 * a map is the record of an account or QOS named "file". */
static ConfigNode *extract_path(ConfigNode *section)
{
    if (!section || (section->text && token_list_contains("none", section->text)))
        return nullptr;
    config_expand_shorthand(section, section->key, SLURM_SHORTHANDS);
    if (!config_get_text(section, "file"))
        return nullptr;
    ConfigNode *path = config_copy(config_get(section, "file"));
    config_remove(section, "file");
    return path;
}

/* Returns whether `section` is `none`, the only scalar that extract_path does not expand to a
 * map. */
static bool is_section_disabled(const ConfigNode *section)
{
    return section && section->text;
}

/* Fills `paths`. The entry of a section that has no file is nullptr. */
static bool locate_files(const RawSlurmPolicy *raw_policy, ConfigNode *paths[SECTION_COUNT],
                         Error *error)
{
    for (SiteSection section = 0; section < SECTION_COUNT; section++)
        paths[section] = extract_path(raw_policy->sections[section]);
    if (!paths[SECTION_CONF])
        paths[SECTION_CONF] = config_copy(raw_policy->file);
    if (!paths[SECTION_CONF] || !slurm_path_test(paths[SECTION_CONF], G_FILE_TEST_IS_DIR))
        return true;
    g_autoptr(ConfigNode) directory = paths[SECTION_CONF];
    paths[SECTION_CONF] = slurm_path_make_child(directory, "slurm.conf");
    if (!slurm_path_test(paths[SECTION_CONF], G_FILE_TEST_EXISTS))
        g_clear_pointer(&paths[SECTION_CONF], config_free);
    for (SiteSection section = 0; section < SECTION_COUNT; section++)
        if (!paths[section] && SECTION_FORMATS[section].line_pattern &&
            !is_section_disabled(raw_policy->sections[section]) &&
            !find_section_file(directory, section, &paths[section], error))
            return false;
    return paths[SECTION_CONF] || set_input_error(error, directory->location,
                                                  "there is no slurm.conf in %s", directory->text);
}

/* Replaces each partition's legacy Priority with PriorityTier and PriorityJobFactor, so that an
 * override can change either key. */
static void expand_legacy_priorities(const ConfigNode *conf)
{
    FOR_EACH (partition, slurm_record_get_map(conf, "PartitionName")->items) {
        const ConfigNode *priority = config_get(*partition, "Priority");
        if (!priority)
            continue;
        config_set(*partition, "PriorityTier", config_copy(priority));
        config_set(*partition, "PriorityJobFactor", config_copy(priority));
        config_remove(*partition, "Priority");
    }
}

/* Removes all of AuthInfo except cred_expire, because AuthInfo may contain the daemons' signing
 * key. */
static void redact_auth_info(ConfigNode *conf)
{
    ConfigNode *cred_expire = config_copy(config_get(config_get(conf, "AuthInfo"), "cred_expire"));
    config_remove(conf, "AuthInfo");
    if (cred_expire)
        config_set(slurm_record_ensure_map(conf, "AuthInfo", cred_expire->location), "cred_expire",
                   cred_expire);
}

/* Returns the path of `file_name` in the directory of `conf_path`, or nullptr if it is missing. */
static ConfigNode *find_sibling_file(const ConfigNode *conf_path, const char *file_name)
{
    g_autoptr(ConfigNode) path =
        conf_path ? slurm_path_make_sibling(conf_path, file_name) : nullptr;
    return path && slurm_path_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : nullptr;
}

static bool read_section_file(const SlurmFileReader *reader, SiteSection section,
                              const ConfigNode *path, ConfigNode *sections[SECTION_COUNT])
{
    switch (section) {
    case SECTION_CONF: {
        g_autoptr(ConfigNode) gres_path = find_sibling_file(path, "gres.conf");
        return slurm_conf_file_read(reader, path, sections[section]) &&
               (!gres_path || slurm_gres_file_read(reader, gres_path, sections[section]));
    }
    case SECTION_TOPOLOGY:
        return slurm_topology_file_read(reader, path, sections[section]);
    case SECTION_RESERVATIONS:
        return slurm_reservation_file_read(reader, path, sections[section]);
    default:
        return sacctmgr_file_read(reader, path, sections[SECTION_ACCOUNTS], sections[SECTION_QOS]);
    }
}

static bool needs_topology_conf(const ConfigNode *conf)
{
    const char *plugin = config_get_text(conf, "TopologyPlugin");
    return plugin && token_list_contains("topology/tree topology/block", plugin);
}

static bool read_sections(const SlurmFileReader *reader, const RawSlurmPolicy *raw_policy,
                          ConfigNode *paths[SECTION_COUNT], ConfigNode *sections[SECTION_COUNT])
{
    ConfigNode *conf = sections[SECTION_CONF];
    for (SiteSection section = 0; section < SECTION_COUNT; section++) {
        const SiteSectionFormat *format = &SECTION_FORMATS[section];
        const ConfigNode *overrides = raw_policy->sections[section];
        if (section == SECTION_TOPOLOGY && !paths[section] && !is_section_disabled(overrides) &&
            needs_topology_conf(conf))
            paths[section] = find_sibling_file(paths[SECTION_CONF], "topology.conf");
        if (paths[section] && !read_section_file(reader, section, paths[section], sections))
            return false;
        /* Must run both before and after the overrides of `conf`, which may also set Priority. */
        expand_legacy_priorities(conf);
        if (overrides && !is_section_disabled(overrides) &&
            !format->merge_overrides(sections[section], format->schema, overrides, reader->error))
            return false;
    }
    redact_auth_info(conf);
    return true;
}

static bool parse_slurm_keys(ConfigNode *slurm_section, RawSlurmPolicy *raw_policy, Error *error)
{
    Setting settings[] = {
        [SECTION_COUNT] = {"add_nodes", SETTING_TREE,
                           .offset = offsetof(RawSlurmPolicy, add_nodes)},
        {"controller_start", SETTING_TREE, .offset = offsetof(RawSlurmPolicy, controller_start)},
        {"file", SETTING_TREE, .offset = offsetof(RawSlurmPolicy, file)},
        {},
    };
    for (SiteSection section = 0; section < SECTION_COUNT; section++)
        settings[section] = (Setting){SECTION_FORMATS[section].key, SETTING_TREE,
                                      .offset = offsetof(RawSlurmPolicy, sections) +
                                                section * sizeof(ConfigNode *)};
    config_expand_shorthand(slurm_section, "slurm", SLURM_SHORTHANDS);
    FOR_EACH (slurm_setting, slurm_section->items)
        if (slurm_section->kind == CONFIG_MAP &&
            slurm_schema_find_key(&CONF_SCHEMA, (*slurm_setting)->key))
            return set_input_error(error, (*slurm_setting)->location,
                                   "slurm.conf keys belong under conf; use policy.slurm.conf.%s",
                                   (*slurm_setting)->key);
    if (!settings_bind(slurm_section, settings, raw_policy, "a Slurm policy", error))
        return false;
    return !raw_policy->file || raw_policy->file->text ||
           set_input_error(error, raw_policy->file->location,
                           "file must be the path of a slurm.conf or its directory");
}

/* `policy.preset`, which `--policy PATH` sets, overrides `policy.slurm.file`. */
static bool parse_policy_keys(ConfigNode *policy, RawSlurmPolicy *raw_policy, Error *error)
{
    struct {
        ConfigNode *slurm, *preset;
    } policy_values = {};
    static const Setting SETTINGS[] = {
        {"slurm", SETTING_TREE, .offset = offsetof(typeof(policy_values), slurm)},
        {"preset", SETTING_TREE, .offset = offsetof(typeof(policy_values), preset)},
        {},
    };
    if (!settings_bind(policy, SETTINGS, &policy_values, "a policy with Slurm files", error) ||
        (policy_values.slurm && !parse_slurm_keys(policy_values.slurm, raw_policy, error)))
        return false;
    if (policy_values.preset)
        raw_policy->file = policy_values.preset;
    return raw_policy->file || raw_policy->sections[SECTION_CONF] ||
           set_input_error(error, policy->location,
                           "a Slurm policy requires 'conf', such as {slurm: {conf: slurm.conf}}");
}

/* Returns the base name of `conf_path` without its extension, or "slurm" if there is no path. */
static char *make_display_name(const ConfigNode *conf_path)
{
    char *name = g_path_get_basename(conf_path ? conf_path->text : "slurm");
    char *extension = strrchr(name, '.');
    if (extension && extension > name)
        *extension = '\0';
    return name;
}

ConfigNode *slurm_read_site_files(const SlurmFileReader *reader, ConfigNode *policy,
                                  char **display_name)
{
    RawSlurmPolicy raw_policy = {};
    if (!parse_policy_keys(policy, &raw_policy, reader->error))
        return nullptr;
    g_autoptr(ConfigNode) tree = config_new(CONFIG_MAP, policy->location);
    ConfigNode *sections[SECTION_COUNT], *paths[SECTION_COUNT] = {};
    for (SiteSection section = 0; section < SECTION_COUNT; section++)
        sections[section] =
            slurm_record_ensure_map(tree, SECTION_FORMATS[section].key, policy->location);
    bool ok = locate_files(&raw_policy, paths, reader->error) &&
              read_sections(reader, &raw_policy, paths, sections);
    *display_name = make_display_name(paths[SECTION_CONF]);
    for (SiteSection section = 0; section < SECTION_COUNT; section++) {
        config_free(paths[section]);
        if (section != SECTION_CONF && sections[section]->items.count == 0)
            config_remove(tree, SECTION_FORMATS[section].key);
    }
    if (raw_policy.add_nodes)
        config_set(tree, "add_nodes", config_copy(raw_policy.add_nodes));
    if (raw_policy.controller_start)
        config_set(tree, "controller_start", config_copy(raw_policy.controller_start));
    return ok ? g_steal_pointer(&tree) : nullptr;
}
