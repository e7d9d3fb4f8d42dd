/* Implements OrderStage by calling a plugin. */
#pragma once

#include "policies/staged/plugin/plugin_stages.h"

typedef struct PluginOrder PluginOrder;

/* Returns the state of an OrderStage whose module is a plugin. It replaces OrderStage.create. */
PluginOrder *plugin_order_new(PluginStages *plugin_stages);

/* Returns the functions that the plugin of `descriptor` supports. The caller sets `module`. */
OrderStage plugin_order_build_stage(const CsimModule *descriptor);

/* Functions for the constant OrderStage of a built-in plugin that has only a key. */
void plugin_order_free(void *order_state);
int64_t plugin_order_get_sort_key(const void *order_state, const Job *job, Millis pending_since);
/* Returns the plugin's floating-point key, negated so that the lowest key has the highest score. */
double plugin_order_get_key_score(void *order_state, const JobSignature *job, int64_t key,
                                  Millis time);
