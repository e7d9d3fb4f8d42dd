/* Runs the policy's placement stage. A plugin is called once for each chunk of a job, and selects
 * one of the nodes on which that chunk fits. */
#pragma once

#include "policies/staged/plugin/plugin_stages.h"

typedef struct JobPlacer JobPlacer;

/* `plugin_stages` may be nullptr unless `stage` is a plugin. */
JobPlacer *job_placer_new(const PlacementStage *stage, PluginStages *plugin_stages);
void job_placer_free(JobPlacer *self);

/* See PlacementStage.place_job. */
int64_t job_placer_select_nodes(JobPlacer *self, JobId job, Capacity *free_capacity,
                                const PlacementRequest *request, Allocation *nodes);
