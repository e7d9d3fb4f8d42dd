/* Loads the policy of a scenario together with that scenario. Only sim/simulation and the tests use
 * this header; elsewhere Policy is opaque. */
#pragma once

#include "policies/family.h"
#include "policies/plugin/loaded_module.h"

/* A policy that its family has parsed. */
typedef struct {
    const PolicyFamily *family;
    void *self;     /* the family's state */
    InputFile file; /* the policy file; its `path` is nullptr if there is none */
} PolicyInstance;

typedef struct Policy {
    PolicyInstance active; /* schedules the jobs */
    PolicyInstance fifo;   /* the baseline, and the default for unimplemented callbacks */
    /* Supplies the cluster, teams and classes if the scenario has a `site`; otherwise zero. */
    PolicyInstance site;
    ConfigNode *site_root; /* a copy of the scenario's tree with `site` as its policy, or nullptr */
    LoadedModules modules;
    char *name;
} Policy;

/* Parses all of `root` into `policy`, which must be zeroed, and `scenario`. The caller must clear
 * both even on failure. */
[[nodiscard]] bool policy_load(Policy *policy, ConfigNode *root, ScenarioOptions options,
                               Scenario *scenario, Error *error);
void policy_clear(Policy *policy);
