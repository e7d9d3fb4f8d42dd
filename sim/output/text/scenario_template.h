/* Generates the commented scenario that `clustersim init` writes. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/scenario.h"

typedef struct {
    const char *schema_path; /* path of the JSON Schema; may be nullptr */
    int32_t node_count;      /* 0: derived from the trace, or the default without a trace */
    /* The value for the `trace` key, and a scenario with that trace loaded. If both are nullptr,
     * the generated scenario has a synthetic trace. */
    const ConfigNode *trace_config;
    const Scenario *trace_scenario;
} ScenarioTemplateOptions;

/* Returns the scenario as YAML. Free the result with g_free. */
char *format_scenario_template(const ScenarioTemplateOptions *options);
