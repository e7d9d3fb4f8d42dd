#include "sim/config/scenario/events.h"

#include "sim/config/scenario/bursts.h"
#include "sim/config/scenario/fabric.h"
#include "sim/config/scenario/nodes.h"
#include "sim/util/units.h"

constexpr int MAX_EVENTS = 10000;
constexpr int MAX_OUTAGE_NODES = 20000000;

/* In the order of EVENT_SETTINGS. ACTION_DRAIN to ACTION_FAIL have the values of OutageKind. */
typedef enum {
    ACTION_DRAIN = OUTAGE_DRAIN,
    ACTION_EVICT,
    ACTION_FAIL,
    ACTION_BURST,
    ACTION_ADD,
    ACTION_SET,
    ACTION_COUNT
} EventAction;

typedef struct {
    ConfigNode *actions[ACTION_COUNT];
    ConfigNode *at;
    ScenarioEvent event;
} RawEventConfig;

#define ACTION_SETTING(name, action)                                                               \
    .key = (name), .type = SETTING_TREE, .offset = offsetof(RawEventConfig, actions[action])
#define OPTION_SETTING(name, field, kind)                                                          \
    .key = (name), .type = (kind), .offset = offsetof(RawEventConfig, event.field)

const Setting EVENT_SETTINGS[] = {
    {ACTION_SETTING("drain", ACTION_DRAIN),
     .help = "nodes to take out of service; their jobs run to completion"},
    {ACTION_SETTING("evict", ACTION_EVICT),
     .help = "nodes to take out of service; their jobs are evicted after the notice"},
    {ACTION_SETTING("fail", ACTION_FAIL), .help = "nodes that fail; their jobs stop immediately"},
    {ACTION_SETTING("burst", ACTION_BURST), .help = "extra jobs to submit", .keys = BURST_SETTINGS},
    {ACTION_SETTING("add", ACTION_ADD), .help = "number of nodes to add"},
    {ACTION_SETTING("set", ACTION_SET), .help = "limits or weights to change, by dotted key"},
    {FIELD_SETTING(RawEventConfig, at, SETTING_TREE), .required = true,
     .help = "time of the event"},
    {OPTION_SETTING("for", duration, SETTING_DURATION), .min = 0.001,
     .help = "duration of the change; default: permanent"},
    {OPTION_SETTING("every", repeat_period, SETTING_DURATION), .min = 60,
     .help = "repeat period; default: no repetition"},
    {OPTION_SETTING("notice", notice, SETTING_DURATION),
     .help = "grace period for evicted jobs; default: the notice of the job, class or policy"},
    {OPTION_SETTING("pool", pool, SETTING_TREE),
     .help = "pool in which nodes are selected or added"},
    {},
};

/* The other keys that are valid with each action. */
static const char *const ALLOWED_KEYS[ACTION_COUNT][6] = {
    [ACTION_DRAIN] = {"at", "for", "every", "pool"},
    [ACTION_EVICT] = {"at", "for", "every", "pool", "notice"},
    [ACTION_FAIL] = {"at", "for", "every", "pool"},
    [ACTION_BURST] = {"at", "every"},
    [ACTION_ADD] = {"at", "pool"},
    [ACTION_SET] = {"at", "for", "every"},
};

static bool bind_event(ScenarioParser *parser, ConfigNode *config, ScenarioEvent *event,
                       EventAction *action)
{
    RawEventConfig raw_config = {.event = {.config = config, .duration = NEVER, .notice = UNSET}};
    if (!settings_bind(config, EVENT_SETTINGS, &raw_config, "an event", parser->error))
        return false;
    for (*action = 0; *action < ACTION_COUNT && !raw_config.actions[*action];)
        ++*action;
    if (*action == ACTION_COUNT)
        return set_input_error(parser->error, config->location,
                               "an event requires one of drain, evict, fail, burst, add or set");
    *event = raw_config.event;
    event->action = raw_config.actions[*action];
    FOR_EACH (entry, config->items)
        if (*entry != event->action && (*entry)->kind != CONFIG_NULL &&
            !g_strv_contains(ALLOWED_KEYS[*action], (*entry)->key))
            return set_input_error(parser->error, (*entry)->location,
                                   "'%s' cannot be combined with '%s'", (*entry)->key,
                                   event->action->key);
    if (!parser_read_timestamp(parser, raw_config.at, &event->start_time))
        return false;
    return event->start_time >= 0 ||
           set_input_error(parser->error, raw_config.at->location,
                           "at (%s) is before the start of the trace (%s)", raw_config.at->text,
                           format_date(parser->scenario->trace.epoch).text);
}

/* Sets `*pool` to NONE if the event specifies no pool. */
static bool read_pool(ScenarioParser *parser, const ScenarioEvent *event, int32_t *pool)
{
    const char *name = event->pool && event->pool->text ? event->pool->text : "";
    *pool = !event->pool ? NONE
                         : look_up_name(&parser->pool_names, name, "pool", event->pool->location,
                                        parser->error);
    return !event->pool || *pool != NONE;
}

static bool read_node_count(const ScenarioEvent *event, int32_t *node_count, Error *error)
{
    Setting setting = {
        .key = event->action->key, .type = SETTING_INTEGER, .min = 1, .max = MAX_NODES};
    return setting_bind(event->action, &setting, node_count, error);
}

static bool add_nodes(ScenarioParser *parser, const ScenarioEvent *event)
{
    const Cluster *cluster = &parser->scenario->cluster;
    int32_t node_count, pool, first_node = cluster->nodes.count;
    if (!read_node_count(event, &node_count, parser->error) || !read_pool(parser, event, &pool))
        return false;
    if (pool == NONE && cluster->pools.count > 1)
        return set_input_error(parser->error, event->config->location,
                               "'add' requires 'pool', because the cluster has several pools");
    if (!cluster_add_numbered_nodes(parser, MAX(pool, 0), node_count, event->start_time,
                                    event->config->location))
        return false;
    fabric_assign_switches(parser, first_node);
    return true;
}

/* Selects the highest-indexed nodes that have joined by the start of `event`. */
static bool select_last_nodes(ScenarioParser *parser, const ScenarioEvent *event, IndexArray *nodes)
{
    const Cluster *cluster = &parser->scenario->cluster;
    int32_t node_count, pool;
    if (!read_node_count(event, &node_count, parser->error) || !read_pool(parser, event, &pool))
        return false;
    if (!ARRAY_TRY_RESERVE(*nodes, node_count))
        return set_out_of_memory_error(parser->error);
    int32_t remaining_count = node_count;
    for (int32_t node_index = cluster->nodes.count - 1; node_index >= 0 && remaining_count > 0;
         node_index--) {
        const Node *node = &cluster->nodes.data[node_index];
        if (node->join_time <= event->start_time && (pool == NONE || node->pool == pool))
            nodes->data[--remaining_count] = node_index;
    }
    if (remaining_count > 0)
        return set_input_error(parser->error, event->action->location,
                               "%s specifies %d nodes, but only %d are present at that time",
                               event->action->key, node_count, node_count - remaining_count);
    nodes->count = node_count;
    return true;
}

static bool select_named_nodes(ScenarioParser *parser, const ScenarioEvent *event,
                               IndexArray *nodes)
{
    FileLocation location = event->action->location;
    if (event->pool)
        return set_input_error(parser->error, location,
                               "'pool' requires a node count, not a host list");
    g_auto(StringTable) names = {};
    if (!config_expand_hostlists(event->action, &names, parser->error))
        return false;
    FOR_EACH (name, names.strings) {
        int32_t node = name_matcher_find(&parser->node_matcher, *name);
        if (node == NONE)
            node = look_up_name(&parser->node_names, *name, "node", location, parser->error);
        if (node == NONE)
            return false;
        if (!ARRAY_TRY_PUSH(*nodes, node))
            return set_out_of_memory_error(parser->error);
    }
    return nodes->count > 0 ||
           set_input_error(parser->error, location, "%s specifies an empty host list",
                           event->action->key);
}

static bool add_outage(ScenarioParser *parser, const ScenarioEvent *event, OutageKind outage_kind,
                       int64_t *outage_node_count)
{
    Scenario *scenario = parser->scenario;
    if (event->repeat_period && event->duration >= event->repeat_period)
        return set_input_error(
            parser->error, event->config->location,
            "'every' requires a shorter 'for'; otherwise the nodes never return to service");
    OutageEvent outage = {outage_kind,          event->start_time, event->duration,
                          event->repeat_period, event->notice,     {}};
    if (!ARRAY_TRY_PUSH(scenario->outages, outage))
        return set_out_of_memory_error(parser->error);
    IndexArray *nodes = &scenario->outages.data[scenario->outages.count - 1].nodes;
    double number;
    bool is_count = event->action->text && number_parse(event->action->text, &number);
    if (!(is_count ? select_last_nodes : select_named_nodes)(parser, event, nodes))
        return false;
    *outage_node_count += nodes->count;
    return *outage_node_count <= MAX_OUTAGE_NODES ||
           set_input_error(parser->error, event->config->location,
                           "total node count of all events exceeds the maximum of %s",
                           format_count(MAX_OUTAGE_NODES).text);
}

/* Returns the latest time at which a burst may repeat, or UNSET without `until` or jobs. */
static Millis get_burst_horizon(const Scenario *scenario)
{
    const Trace *trace = &scenario->trace;
    if (scenario->until != NEVER)
        return scenario->until - 1;
    return trace->jobs.count > 0 ? trace->jobs.data[trace->jobs.count - 1].submit_time : UNSET;
}

bool scenario_parse_events(ScenarioParser *parser, ConfigNode *config)
{
    if (config->kind != CONFIG_LIST)
        return set_input_error(parser->error, config->location,
                               "events must be a list, such as [{at: 3d, evict: 4, for: 12h}]");
    if (config->items.count > MAX_EVENTS)
        return set_input_error(parser->error, config->location,
                               "event count exceeds the maximum of %s per scenario",
                               format_count(MAX_EVENTS).text);
    ScenarioEvent event = {};
    EventAction action = ACTION_COUNT;
    /* Add nodes in a first pass, so that any outage can refer to them. */
    FOR_EACH (item, config->items) {
        if (!bind_event(parser, *item, &event, &action) ||
            (action == ACTION_ADD && !add_nodes(parser, &event)))
            return false;
        if (action == ACTION_SET)
            ARRAY_PUSH(parser->limit_changes, event);
    }

    Millis horizon = get_burst_horizon(parser->scenario);
    int burst_count = 0;
    int64_t outage_node_count = 0;
    FOR_EACH (item, config->items)
        if (!bind_event(parser, *item, &event, &action) ||
            (action == ACTION_BURST && !burst_expand(parser, &event, ++burst_count, horizon)) ||
            (action <= ACTION_FAIL &&
             !add_outage(parser, &event, (OutageKind)action, &outage_node_count)))
            return false;
    if (burst_count > 0)
        bursts_merge(parser->scenario);
    return true;
}
