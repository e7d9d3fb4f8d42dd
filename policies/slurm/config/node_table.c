#include "policies/slurm/config/node_table.h"

#include "policies/slurm/config/index_set.h"
#include "policies/slurm/config/record_values.h"
#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/token_list.h"
#include "policies/slurm/parser/values.h"
#include "sim/util/hostlist.h"
#include "sim/util/units.h"

/* The maximum memory of a node, which must fit an int32_t. */
constexpr int MAX_NODE_MEMORY_MIB = 2000000000;
constexpr int MAX_NODE_CPUS = UINT16_MAX;

/* Returns 1 if `key` is absent or 0. */
static int64_t get_positive_count(LoadLog *log, const ConfigNode *record, const char *key)
{
    int64_t count = slurm_get_count(log, record, key, 1, UINT16_MAX);
    return MAX(count, 1);
}

/* Like Slurm, resets CPUs to the thread count unless it equals the socket, core or thread count. */
static void load_cpus(SlurmNode *node, LoadLog *log, const ConfigNode *record)
{
    int64_t cores_per_socket = get_positive_count(log, record, "CoresPerSocket");
    int64_t threads_per_core = get_positive_count(log, record, "ThreadsPerCore");
    int64_t board_count = get_positive_count(log, record, "Boards");
    int64_t cpu_count = get_positive_count(log, record, "CPUs");
    int64_t threads_per_socket = cores_per_socket * threads_per_core;
    int64_t socket_count = board_count;
    if (config_get(record, "SocketsPerBoard"))
        socket_count = board_count * get_positive_count(log, record, "SocketsPerBoard");
    else if (config_get(record, "Sockets"))
        socket_count = get_positive_count(log, record, "Sockets");
    else if (cpu_count % threads_per_socket == 0)
        socket_count = cpu_count / threads_per_socket;
    int64_t thread_count = MIN(socket_count, MAX_NODE_CPUS + 1) * threads_per_socket;
    if (thread_count > MAX_NODE_CPUS) {
        load_log_set_error(log, record->location,
                           "CPU count of node '%.60s' exceeds the maximum of %d", record->key,
                           MAX_NODE_CPUS);
        return;
    }
    bool is_consistent = cpu_count == socket_count ||
                         cpu_count == socket_count * cores_per_socket || cpu_count == thread_count;
    if (config_get(record, "CPUs") && !is_consistent)
        scenario_add_warning(&log->diagnostics, "cpus-reset", record->location,
                             "CPUs=%d of node %.60s does not match its socket, core or thread "
                             "count, so Slurm resets it to %d",
                             (int)cpu_count, record->key, (int)thread_count);
    if (!config_get(record, "CPUs") || !is_consistent)
        cpu_count = thread_count;
    node->threads_per_core = cpu_count == thread_count ? (int32_t)threads_per_core : 1;
    cpu_count -=
        slurm_get_count(log, record, "CoreSpecCount", 0, UINT16_MAX) * node->threads_per_core;
    node->cpus = (int32_t)MAX(cpu_count, 1);
}

/* `item` is one element of the value `gres`, in the form name[:type][:count]. */
static void load_gres_item(NodeConfigRecord *config, LoadLog *log, const ConfigNode *gres,
                           const char *item)
{
    g_auto(GStrv) fields = g_strsplit(item, ":", -1);
    if (!token_list_contains("gpu", fields[0])) {
        g_autofree char *feature = g_strdup_printf("Resource gres/%.60s", fields[0]);
        load_log_add_unmodelled_setting(log, gres->location, feature, "jobs do not consume it");
        return;
    }
    guint field_count = g_strv_length(fields);
    int64_t gpus = 1;
    if (field_count > 1 && slurm_parse_count(fields[field_count - 1], &gpus))
        field_count--;
    if (field_count > 2 || (field_count == 2 && !g_ascii_isalnum(*fields[1])) ||
        gpus > MAX_GPUS - config->gpus) {
        load_log_reject_value(log, gres, "a GRES specification such as gpu:8 or gpu:h100:8");
        return;
    }
    g_autofree char *lower_type = field_count == 2 ? g_ascii_strdown(fields[1], -1) : nullptr;
    const char *interned_type = g_intern_string(lower_type);
    if (config->gpus == 0)
        config->gpu_type = interned_type;
    else if (gpus > 0 && interned_type != config->gpu_type)
        load_log_add_unmodelled_setting(log, gres->location, "More than one GPU type per node",
                                        "all GPUs have the first type");
    config->gpus += (int32_t)gpus;
}

static void load_gres(NodeConfigRecord *config, LoadLog *log, const ConfigNode *gres)
{
    /* Strips the socket affinity that scontrol appends, as in gpu:8(S:0,1). */
    g_autoptr(GString) stripped_text = g_string_new(nullptr);
    for (const char *cursor = gres->text; *cursor;) {
        size_t length = strcspn(cursor, "(");
        g_string_append_len(stripped_text, cursor, (gssize)length);
        cursor = strchrnul(cursor + length, ')');
        cursor += *cursor != '\0';
    }
    g_auto(GStrv) items = token_list_split(stripped_text->str);
    for (char **item = items; *item; item++)
        load_gres_item(config, log, gres, *item);
}

static ConfNodeState get_node_state(LoadLog *log, const ConfigNode *record,
                                    ConfNodeState default_state)
{
    /* The states before FUTURE are usable, and the states after FUTURE are unusable. */
    static const char STATES[] = "UNKNOWN IDLE CLOUD FUTURE DOWN DRAIN DRAINED FAIL FAILING";
    int state_index = slurm_get_choice(log, record, "State", NONE, STATES);
    int future_index = token_list_find(STATES, "FUTURE");
    return state_index == NONE           ? default_state
           : state_index < future_index  ? CONF_NODE_UP
           : state_index == future_index ? CONF_NODE_FUTURE
                                         : CONF_NODE_DOWN;
}

static NodeConfigRecord load_node_config(LoadLog *log, const ConfigNode *record)
{
    NodeConfigRecord config = {.record = record, .node = {.cpus = 1, .gpu_type = NONE}};
    load_cpus(&config.node, log, record);
    int64_t memory_mib = slurm_get_count(log, record, "RealMemory", 1, MAX_NODE_MEMORY_MIB);
    int64_t reserved_mib = slurm_get_count(log, record, "MemSpecLimit", 0, MAX_NODE_MEMORY_MIB);
    config.node.real_memory_mib =
        reserved_mib < memory_mib ? memory_mib - reserved_mib : MAX(memory_mib, 1);
    config.node.weight = slurm_get_count(log, record, "Weight", 1, UINT32_MAX);
    if (config_get(record, "Gres"))
        load_gres(&config, log, config_get(record, "Gres"));
    slurm_report_unmodelled_keys(log, record, &NODE_SCHEMA);
    return config;
}

typedef struct {
    const char *name;
    ConfNode node;
} NamedConfNode;

/* The conf nodes in file order. `nodes` is parallel to `names`, which owns the strings. */
typedef struct {
    StringTable names;
    ARRAY(NamedConfNode) nodes;
} UnsortedConfNodes;

static void load_node_line(ConfNodeTable *table, LoadLog *log, const ConfigNode *record,
                           UnsortedConfNodes *unsorted_nodes)
{
    ConfNode node = {table->configs.count, get_node_state(log, record, CONF_NODE_UP)};
    ARRAY_PUSH(table->configs, load_node_config(log, record));
    if (token_list_contains("DEFAULT ALL", record->key))
        load_log_set_error(log, record->location,
                           "'%s' is not a valid node name; override each NodeName line instead",
                           record->key);
    if (strchr(record->key, '=') || !g_str_is_ascii(record->key))
        load_log_set_error(log, record->location, "NodeName '%.80s' is not a valid hostlist",
                           record->key);
    g_auto(StringTable) hosts = {};
    LOAD_LOG_CALL(log, hostlist_expand, record->key, record->location, &hosts);
    for (int32_t i = 0; i < hosts.strings.count && !log->has_failed; i++) {
        int32_t node_index = string_table_intern(&unsorted_nodes->names, hosts.strings.data[i]);
        g_assert(node_index >= 0 &&
                 (unsorted_nodes->nodes.data || unsorted_nodes->nodes.count == 0));
        NamedConfNode named_node = {unsorted_nodes->names.strings.data[node_index], node};
        if (node_index < unsorted_nodes->nodes.count)
            load_log_set_error(
                log, record->location, "node '%s' is already defined by NodeName=%.80s",
                named_node.name,
                table->configs.data[unsorted_nodes->nodes.data[node_index].node.config_index]
                    .record->key);
        else if (node_index == MAX_NODES)
            load_log_set_error(log, record->location, "node count exceeds the maximum of %s",
                               format_count(MAX_NODES).text);
        else if (!ARRAY_TRY_PUSH(unsorted_nodes->nodes, named_node))
            load_log_set_out_of_memory(log);
    }
}

/* Like Slurm, compares digit sequences numerically, so that n9 precedes n10. */
static int compare_node_names(const void *left, const void *right)
{
    return strverscmp(((const NamedConfNode *)left)->name, ((const NamedConfNode *)right)->name);
}

static void select_hosts(const ConfNodeTable *table, LoadLog *log, const ConfigNode *node_sets,
                         const ConfigNode *hostlist, IndexArray *selected_nodes);

static void select_node_set(const ConfNodeTable *table, LoadLog *log, const ConfigNode *node_set,
                            IndexArray *selected_nodes)
{
    const char *feature = config_get_text(node_set, "Feature");
    if (config_get(node_set, "Nodes"))
        select_hosts(table, log, nullptr, config_get(node_set, "Nodes"), selected_nodes);
    for (int32_t node = 0; feature && node < table->nodes.count; node++) {
        const ConfigNode *record = conf_node_table_get_config(table, node)->record;
        if (token_list_contains(config_get_text(record, "Features"), feature))
            ARRAY_PUSH(*selected_nodes, node);
    }
    index_set_normalize(selected_nodes);
}

/* `node_sets` is the map of NodeSet records that `hostlist` may refer to, or nullptr. */
static void select_hosts(const ConfNodeTable *table, LoadLog *log, const ConfigNode *node_sets,
                         const ConfigNode *hostlist, IndexArray *selected_nodes)
{
    if (token_list_contains("ALL", hostlist->text)) {
        for (int32_t node = 0; node < table->nodes.count; node++)
            ARRAY_PUSH(*selected_nodes, node);
        return;
    }
    g_auto(StringTable) names = {};
    LOAD_LOG_CALL(log, hostlist_expand, hostlist->text, hostlist->location, &names);
    for (int32_t i = 0; i < names.strings.count && !log->has_failed; i++) {
        const char *name = names.strings.data[i];
        int32_t node = string_table_find(&table->names, name);
        if (node != NONE)
            ARRAY_PUSH(*selected_nodes, node);
        else if (config_get(node_sets, name))
            select_node_set(table, log, config_get(node_sets, name), selected_nodes);
        else
            load_log_set_error(log, hostlist->location, "no NodeName line defines node '%s'", name);
    }
}

IndexArray conf_node_table_select(const ConfNodeTable *table, LoadLog *log, const ConfigNode *conf,
                                  const ConfigNode *hostlist)
{
    IndexArray selected_nodes = {};
    if (hostlist)
        select_hosts(table, log, config_get(conf, "NodeSet"), hostlist, &selected_nodes);
    index_set_normalize(&selected_nodes);
    return selected_nodes;
}

int32_t conf_node_table_choose_template(const ConfNodeTable *table, const IndexArray *nodes)
{
    for (int32_t i = nodes->count - 1; i >= 0; i--)
        if (conf_node_table_get_config(table, nodes->data[i])->gpus > 0)
            return nodes->data[i];
    return nodes->count > 0 ? nodes->data[nodes->count - 1] : NONE;
}

const NodeConfigRecord *conf_node_table_get_config(const ConfNodeTable *table, int32_t node)
{
    return &table->configs.data[table->nodes.data[node].config_index];
}

const IndexArray *conf_node_table_get_partition_nodes(const ConfNodeTable *table, int32_t partition)
{
    static const IndexArray NO_NODES = {};
    return partition < table->partition_nodes.count ? &table->partition_nodes.data[partition]
                                                    : &NO_NODES;
}

static void apply_down_nodes(ConfNodeTable *table, LoadLog *log, const ConfigNode *conf)
{
    FOR_EACH (record, slurm_record_get_map(conf, "DownNodes")->items) {
        ConfigNode hostlist = {.location = (*record)->location, .text = (*record)->key};
        IndexArray nodes = conf_node_table_select(table, log, conf, &hostlist);
        ConfNodeState state = get_node_state(log, *record, CONF_NODE_DOWN);
        FOR_EACH (node, nodes)
            table->nodes.data[*node].state = state;
        ARRAY_FREE(nodes);
    }
}

bool conf_node_table_load(ConfNodeTable *table, LoadLog *log, const ConfigNode *conf)
{
    UnsortedConfNodes unsorted_nodes = {};
    FOR_EACH (record, slurm_record_get_map(conf, "NodeName")->items)
        if (!log->has_failed)
            load_node_line(table, log, *record, &unsorted_nodes);
    if (unsorted_nodes.nodes.count > 0)
        qsort(unsorted_nodes.nodes.data, unsorted_nodes.nodes.count, sizeof(NamedConfNode),
              compare_node_names);
    FOR_EACH (named_node, unsorted_nodes.nodes) {
        string_table_intern(&table->names, named_node->name);
        ARRAY_PUSH(table->nodes, named_node->node);
    }
    ARRAY_FREE(unsorted_nodes.nodes);
    string_table_clear(&unsorted_nodes.names);
    apply_down_nodes(table, log, conf);
    return !log->has_failed;
}

void conf_node_table_clear(ConfNodeTable *table)
{
    FOR_EACH (nodes, table->partition_nodes)
        ARRAY_FREE(*nodes);
    ARRAY_FREE(table->partition_nodes);
    ARRAY_FREE(table->configs);
    ARRAY_FREE(table->nodes);
    string_table_clear(&table->names);
}
