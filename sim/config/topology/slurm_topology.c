#include "sim/config/topology/slurm_topology.h"

#include "sim/config/settings.h"
#include "sim/config/slurm_lines.h"
#include "sim/util/hostlist.h"
#include "sim/util/units.h"

typedef enum {
    KEY_SWITCH_NAME,
    KEY_BLOCK_NAME,
    KEY_NODES,
    KEY_SWITCHES,
    KEY_BLOCK_SIZES,
    KEY_LINK_SPEED,
    KEY_COUNT
} TopologyKey;

static const char *const KEY_NAMES[] = {"SwitchName", "BlockName", "Nodes", "Switches",
                                        "BlockSizes", "LinkSpeed", nullptr};

typedef struct {
    bool is_defined;
    long line;                                /* of the definition */
    int32_t first_link_index, end_link_index; /* the range of switch_links to its children */
    int32_t next_link_index;                  /* the first child link not yet included in `level` */
    int32_t level;
    bool is_on_path;
} SwitchDefinition;

typedef struct {
    TopologyGraph *graph;
    NameMatcher *ignored_hosts;
    FileLocation location;
    ARRAY(SwitchDefinition) switches;
    bool has_tree;
    int64_t link_count;
    Error *error;
} SlurmTopologyParser;

static bool parse_key_value_pairs(SlurmTopologyParser *parser, char *line, char **values)
{
    while (*line) {
        char *key_name, *value;
        if (!slurm_read_key_value(&line, &key_name, &value, parser->location, parser->error))
            return false;
        TopologyKey key = 0;
        while (KEY_NAMES[key] && g_ascii_strcasecmp(KEY_NAMES[key], key_name) != 0)
            key++;
        if (!KEY_NAMES[key])
            return set_unknown_name_error(parser->error, parser->location, "key", key_name,
                                          KEY_NAMES);
        if (values[key])
            return set_input_error(parser->error, parser->location, "duplicate key %s",
                                   KEY_NAMES[key]);
        values[key] = value;
    }
    return true;
}

/* Returns the index of the switch, which need not be defined yet; or NONE when out of memory. */
static int32_t intern_switch(SlurmTopologyParser *parser, const char *name)
{
    int32_t switch_index = string_table_intern(&parser->graph->switches, name);
    bool is_known = switch_index < parser->switches.count;
    return is_known || ARRAY_TRY_PUSH(parser->switches, (SwitchDefinition){}) ? switch_index : NONE;
}

static bool expand_links(SlurmTopologyParser *parser, const char *hostlist, StringTable *names)
{
    if (hostlist && !hostlist_expand(hostlist, parser->location, names, parser->error))
        return false;
    parser->link_count += names->strings.count;
    return parser->link_count <= MAX_TOPOLOGY_LINKS ||
           set_input_error(parser->error, parser->location,
                           "link count exceeds the maximum of %s per topology",
                           format_count(MAX_TOPOLOGY_LINKS).text);
}

static bool add_links(SlurmTopologyParser *parser, int32_t switch_index, char *const *values)
{
    TopologyGraph *graph = parser->graph;
    g_auto(StringTable) hosts = {}, children = {};
    if (!expand_links(parser, values[KEY_NODES], &hosts) ||
        !expand_links(parser, values[KEY_SWITCHES], &children))
        return false;
    FOR_EACH (name, hosts.strings)
        if (name_matcher_find(parser->ignored_hosts, *name) == NONE) {
            HostLink link = {string_table_intern(&graph->hosts, *name), switch_index,
                             parser->location.line};
            if (!ARRAY_TRY_PUSH(graph->host_links, link))
                return set_out_of_memory_error(parser->error);
        }
    FOR_EACH (name, children.strings) {
        SwitchLink link = {.source_switch = switch_index,
                           .target_switch = intern_switch(parser, *name)};
        if (link.target_switch == NONE || !ARRAY_TRY_PUSH(graph->switch_links, link))
            return set_out_of_memory_error(parser->error);
    }
    return true;
}

static bool define_switch(SlurmTopologyParser *parser, char *const *values)
{
    parser->has_tree |= values[KEY_SWITCH_NAME] || values[KEY_SWITCHES];
    parser->graph->has_blocks |= values[KEY_BLOCK_NAME] != nullptr;
    const char *name = values[KEY_SWITCH_NAME] ? values[KEY_SWITCH_NAME] : values[KEY_BLOCK_NAME];
    if (!name)
        return set_input_error(parser->error, parser->location,
                               "the line requires SwitchName or BlockName");
    if (parser->has_tree && parser->graph->has_blocks)
        return set_input_error(parser->error, parser->location,
                               "a topology cannot combine switches and blocks");
    if (parser->has_tree && !values[KEY_NODES] == !values[KEY_SWITCHES])
        return set_input_error(parser->error, parser->location,
                               "switch '%s' requires exactly one of Nodes and Switches", name);
    int32_t switch_index = intern_switch(parser, name),
            first_link_index = parser->graph->switch_links.count;
    if (switch_index == NONE)
        return set_out_of_memory_error(parser->error);
    g_assert(parser->switches.data);
    if (parser->switches.data[switch_index].is_defined)
        return set_input_error(parser->error, parser->location,
                               "'%s' was already defined on line %ld", name,
                               parser->switches.data[switch_index].line);
    if (!add_links(parser, switch_index, values))
        return false;
    parser->switches.data[switch_index] =
        (SwitchDefinition){.is_defined = true,
                           .line = parser->location.line,
                           .first_link_index = first_link_index,
                           .next_link_index = first_link_index,
                           .end_link_index = parser->graph->switch_links.count};
    return true;
}

static bool read_block_sizes(SlurmTopologyParser *parser, const char *text)
{
    g_autofree char *text_copy = g_strdup(text);
    char *cursor = text_copy;
    IndexArray *sizes = &parser->graph->block_sizes;
    sizes->count = 0;
    for (guint64 previous_size = 1; cursor;) {
        guint64 size;
        if (!g_ascii_string_to_unsigned(g_strstrip(strsep(&cursor, ",")), 10,
                                        previous_size + !!sizes->count, MAX_NODES, &size,
                                        nullptr) ||
            size % previous_size != 0)
            return set_input_error(
                parser->error, parser->location,
                "each BlockSizes entry must be a larger multiple of the previous entry");
        ARRAY_PUSH(*sizes, (int32_t)size);
        previous_size = size;
    }
    return true;
}

static bool read_lines(SlurmTopologyParser *parser, char *text)
{
    for (long line_count = 0; text;) {
        parser->location.line = line_count + 1;
        char *values[KEY_COUNT] = {};
        if (!parse_key_value_pairs(parser, slurm_read_line(&text, &line_count), values) ||
            (values[KEY_BLOCK_SIZES] && !read_block_sizes(parser, values[KEY_BLOCK_SIZES])))
            return false;
        bool is_definition = values[KEY_SWITCH_NAME] || values[KEY_BLOCK_NAME] ||
                             values[KEY_NODES] || values[KEY_SWITCHES];
        if (is_definition && !define_switch(parser, values))
            return false;
    }
    return true;
}

/* Links adjacent blocks. Each larger block size is one switch level, and the level above the
 * largest connects all blocks. */
static bool link_blocks(SlurmTopologyParser *parser)
{
    const IndexArray *sizes = &parser->graph->block_sizes;
    for (int32_t block_index = 1; block_index < parser->switches.count; block_index++) {
        SwitchLink link = {block_index - 1, block_index, 1};
        while (link.level < sizes->count &&
               block_index % (sizes->data[link.level] / sizes->data[0]) == 0)
            link.level++;
        if (!ARRAY_TRY_PUSH(parser->graph->switch_links, link))
            return set_out_of_memory_error(parser->error);
    }
    return true;
}

/* A switch is one level above its highest child. The traversal uses the explicit stack `path`,
 * because a file may nest switches deeply enough to overflow the call stack. */
static bool compute_subtree_levels(SlurmTopologyParser *parser, int32_t root_index, int32_t *path)
{
    char *const *names = parser->graph->switches.strings.data;
    int32_t depth = 0;
    for (path[0] = root_index; depth >= 0;) {
        SwitchDefinition *parent = &parser->switches.data[path[depth]];
        parent->is_on_path = parent->next_link_index < parent->end_link_index;
        if (!parent->is_on_path) {
            depth--;
            continue;
        }
        int32_t switch_index =
            parser->graph->switch_links.data[parent->next_link_index].target_switch;
        const SwitchDefinition *child = &parser->switches.data[switch_index];
        parser->location.line = parent->line;
        if (!child->is_defined)
            return set_input_error(parser->error, parser->location, "switch '%s' is not defined",
                                   names[switch_index]);
        if (child->is_on_path)
            return set_input_error(
                parser->error, parser->location,
                "switch cycle: '%s' is both an ancestor and a descendant of '%s'",
                names[switch_index], names[path[depth]]);
        if (child->next_link_index < child->end_link_index) {
            path[++depth] = switch_index;
        } else {
            parent->level = MAX(parent->level, child->level + 1);
            parent->next_link_index++;
        }
    }
    return true;
}

static bool compute_levels(SlurmTopologyParser *parser)
{
    g_autofree int32_t *path = TRY_NEW(int32_t, parser->switches.count + 1);
    if (!path)
        return set_out_of_memory_error(parser->error);
    for (int32_t root_index = 0; root_index < parser->switches.count; root_index++)
        if (!compute_subtree_levels(parser, root_index, path))
            return false;
    FOR_EACH (parent, parser->switches)
        for (int32_t i = parent->first_link_index; i < parent->end_link_index; i++)
            parser->graph->switch_links.data[i].level = parent->level;
    return true;
}

static bool finish_parsing(SlurmTopologyParser *parser, bool ok)
{
    ok = ok && (parser->graph->has_blocks ? link_blocks(parser) : compute_levels(parser));
    ARRAY_FREE(parser->switches);
    return ok;
}

bool slurm_topology_parse(char *text, HostFilter filter, TopologyGraph *graph, Error *error)
{
    SlurmTopologyParser parser = {.graph = graph,
                                  .ignored_hosts = filter.ignored_hosts,
                                  .location = {graph->file, 0},
                                  .error = error};
    return finish_parsing(&parser, read_lines(&parser, text));
}

static bool read_definitions(SlurmTopologyParser *parser, const ConfigNode *definitions,
                             TopologyKey name_key)
{
    static const Setting SETTINGS[] = {
        {.key = "Nodes", .type = SETTING_TEXT, .offset = KEY_NODES * sizeof(char *)},
        {.key = "Switches", .type = SETTING_TEXT, .offset = KEY_SWITCHES * sizeof(char *)},
        {},
    };
    if (definitions->kind != CONFIG_MAP)
        return set_input_error(parser->error, definitions->location,
                               "%s must be a map, such as {s1: {Nodes: \"gpu[1-4]\"}}",
                               KEY_NAMES[name_key]);
    FOR_EACH (definition, definitions->items)
        if (intern_switch(parser, (*definition)->key) == NONE)
            return set_out_of_memory_error(parser->error);
    FOR_EACH (definition, definitions->items) {
        char *values[KEY_COUNT] = {};
        values[name_key] = (*definition)->key;
        parser->location = (*definition)->location;
        if (!settings_bind(*definition, SETTINGS, values, "a switch", parser->error) ||
            !define_switch(parser, values))
            return false;
    }
    return true;
}

bool topology_graph_read_config(ConfigNode *tree, TopologyGraph *graph, Error *error)
{
    static const Setting SETTINGS[] = {
        {.key = "SwitchName",
         .type = SETTING_TREE,
         .offset = KEY_SWITCH_NAME * sizeof(ConfigNode *)},
        {.key = "BlockName", .type = SETTING_TREE, .offset = KEY_BLOCK_NAME * sizeof(ConfigNode *)},
        {.key = "BlockSizes",
         .type = SETTING_TREE,
         .offset = KEY_BLOCK_SIZES * sizeof(ConfigNode *)},
        {},
    };
    *graph = (TopologyGraph){.file = tree->location.file};
    SlurmTopologyParser parser = {.graph = graph,
                                  .ignored_hosts =
                                      &(NameMatcher){.names = &(StringTable){.indices = nullptr}},
                                  .error = error};
    ConfigNode *sections[KEY_COUNT] = {};
    bool ok = settings_bind(tree, SETTINGS, sections, "a topology", error);
    for (TopologyKey name_key = KEY_SWITCH_NAME; name_key <= KEY_BLOCK_NAME; name_key++)
        ok = ok && (!sections[name_key] || read_definitions(&parser, sections[name_key], name_key));
    const ConfigNode *sizes = sections[KEY_BLOCK_SIZES];
    if (ok && sizes) {
        parser.location = sizes->location;
        ok = read_block_sizes(&parser, sizes->text ? sizes->text : "");
    }
    return finish_parsing(&parser, ok);
}
