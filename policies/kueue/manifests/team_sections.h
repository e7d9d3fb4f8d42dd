/* Adds the ClusterQueues to the scenario's `teams` section, and the WorkloadPriorityClasses to its
 * `classes` section, before the sections are parsed. Both sections must be maps. */
#pragma once

#include "policies/kueue/manifests/policy.h"
#include "policies/kueue/manifests/queue_name_index.h"

/* Where `teams` or `promises` in `root` uses the name of a LocalQueue as a team name, substitutes
 * the name of its ClusterQueue. Fails if two teams then have the same name. */
[[nodiscard]] bool kueue_resolve_team_names(const KueueConfig *config,
                                            const QueueNameIndex *queue_names,
                                            const ConfigNode *root, Error *error);

/* Sets each ClusterQueue's nominal GPU quota as its team's quota. Any other team that is not a
 * parent is assigned a quota of 0. The jobs of `scenario` must be routed. */
void kueue_generate_teams(const KueuePolicy *policy, const QueueNameIndex *queue_names,
                          ConfigNode *teams, Scenario *scenario);

/* Sets each WorkloadPriorityClass's value as the priority of the class with the same name. */
void kueue_generate_classes(const KueueConfig *config, ConfigNode *classes, Scenario *scenario);
