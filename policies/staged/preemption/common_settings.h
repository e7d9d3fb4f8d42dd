/* The settings that every preempting module has. */
#pragma once

#include "policies/staged/stages.h"

/* Entries for a table that binds to PreemptionSettings. */
#define COMMON_PREEMPTION_SETTINGS                                                                 \
    {FIELD_SETTING(PreemptionSettings, victims, SETTING_CHOICE),                                   \
     .default_value = "lowest-priority",                                                           \
     .help = "order: lowest-priority, newest or least-lost-work",                                  \
     .choices = (const char *const[]){"lowest-priority", "newest", "least-lost-work", nullptr}},   \
        {FIELD_SETTING(PreemptionSettings, max_victims, SETTING_INTEGER),                          \
         .help = "maximum number of jobs that one job can preempt", .min = 1},                     \
        {FIELD_SETTING(PreemptionSettings, max_evictions, SETTING_INTEGER),                        \
         .help = "preemption count at which a job becomes non-preemptible", .min = 1},             \
        {FIELD_SETTING(PreemptionSettings, max_cascade, SETTING_INTEGER),                          \
         .help = "maximum length of a chain of preemptions", .min = 1},                            \
        {FIELD_SETTING(PreemptionSettings, warn_only, SETTING_BOOL), .default_value = "false",     \
         .help = "record would-be preemptions without preempting"}
