/* The `promises` section. promise_writer.c and the JSON schema use the same setting tables. */
#pragma once

#include "sim/config/scenario/parser.h"

/* The target of PROMISE_SETTINGS. Simple values bind directly to `promise`; the remaining values
 * are parsed from the ConfigNode fields afterwards. */
typedef struct {
    Promise promise;
    ConfigNode *team, *job_class, *service, *gpus, *per, *name, *min, *max;
} RawPromiseConfig;

extern const Setting *const PROMISE_SETTINGS[PROMISE_KIND_COUNT];

/* The keyword for each GPUS_OF_* sentinel, at index -1 - sentinel. */
extern const char *const GPU_SENTINEL_NAMES[3];

/* The teams, classes and services must already exist. */
bool scenario_parse_promises(ScenarioParser *parser, ConfigNode *promises);
