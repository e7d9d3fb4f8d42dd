/* The settings of a class that modify its jobs before the run: time limits and idle time. */
#pragma once

#include "sim/config/scenario/parser.h"

/* A value of 0 means unspecified. */
typedef struct {
    Millis time_limit;
    /* The idle time at the end of each job: absolute, or as a fraction of the job's duration. */
    Millis idle_time;
    double idle_fraction;
    Millis idle_timeout;      /* idle time after which a job is terminated */
    const ConfigNode *config; /* the class's map, for warnings */
} ClassEffects;

/* `effects` has one element for each of the first `class_count` classes. */
bool class_effects_apply(ScenarioParser *parser, const ClassEffects *effects, int32_t class_count);
