/* The state shared by the parsers of a scenario's sections. Functions that take a ScenarioParser
 * set its `error` when they fail. For an optional key, nullptr means that the key is absent. */
#pragma once

#include "sim/config/name_list.h"
#include "sim/config/name_matcher.h"
#include "sim/config/settings.h"
#include "sim/config/tree/config_builder.h"
#include "sim/model/scenario.h"
#include "sim/trace/reader/table_reader.h"

/* A regular fabric, in which a node's index determines its switches. */
typedef struct {
    int32_t nodes_per_leaf;
    int32_t leaves_per_spine;    /* 0: one spine group connects all leaves */
    int32_t topology_node_count; /* leading nodes whose switches come from an explicit topology */
} FabricLayout;

/* One entry of `events`. */
typedef struct {
    const ConfigNode *config;
    ConfigNode *action; /* the value of drain, evict, fail, burst, add or set */
    Millis start_time;
    Millis duration;      /* or NEVER */
    Millis repeat_period; /* 0: does not repeat */
    Millis notice;        /* or UNSET */
    ConfigNode *pool;
} ScenarioEvent;

typedef struct {
    const ConfigNode *root;
    Scenario *scenario;
    Error *error;
    StringTable pool_names, node_names; /* indexed like Cluster.pools and Cluster.nodes */
    NameMatcher node_matcher;           /* over `node_names` */
    NameMatcher user_matcher;           /* over Trace.users */
    IndexArray pool_node_counts;
    int32_t initial_node_count, initial_gpus; /* excluding `add` events */
    FabricLayout fabric_layout;
    double default_communication;       /* `fabric.communication` */
    ARRAY(ScenarioEvent) limit_changes; /* `set` events, deferred until teams and classes exist */
    Millis limit_changes_end_time;      /* latest end of the first cycle of a `set` event */
    Millis services_end_time;           /* end time of the last service; 0 without services */
} ScenarioParser;

/* Returns the contents of the file that the scalar `file` names, and adds it to Scenario.inputs; or
 * nullptr on error. Free the result with g_free. */
char *parser_read_input_file(ScenarioParser *parser, const ConfigNode *file);

/* Calls table_read(), and adds `file` to Scenario.inputs. */
bool parser_read_table(ScenarioParser *parser, const ConfigNode *file, const TableSchema *schema,
                       TraceRow *row, void *context);

/* Calls config_read_timestamp() with the scenario's calendar. */
bool parser_read_timestamp(ScenarioParser *parser, const ConfigNode *value, Millis *timestamp);
