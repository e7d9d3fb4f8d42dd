/* Builds a KueuePolicy. The policy and the scenario depend on each other, so there are four phases:
 *
 * 1. policy_loader_read_manifests, before the scenario is parsed. It may generate the cluster.
 * 2. policy_loader_import_jobs, once the jobs are read. It generates the teams and classes.
 * 3. policy_loader_bind_teams, after the scenario is parsed.
 * 4. policy_loader_bind_nodes.
 *
 * If another policy schedules the site, policy_loader_export_site replaces phases 3 and 4. `root`
 * is the scenario's tree. The loader owns all state that is needed only while loading. */
#pragma once

#include "policies/kueue/manifests/policy.h"

typedef struct KueuePolicyLoader KueuePolicyLoader;

/* `policy` must be zeroed, and must outlive the loader. */
KueuePolicyLoader *policy_loader_new(KueuePolicy *policy);
/* Accepts nullptr. */
void policy_loader_free(KueuePolicyLoader *loader);

/* Replaces the content of `policy` in `root` with the object tree. */
[[nodiscard]] bool policy_loader_read_manifests(KueuePolicyLoader *loader, ConfigNode *root,
                                                Error *error);
[[nodiscard]] bool policy_loader_import_jobs(KueuePolicyLoader *loader, ConfigNode *root,
                                             Scenario *scenario, Error *error);
/* Moves the input files, assumptions and warnings of phase 1 to `scenario`, builds the routes, and
 * adapts the scenario to Kueue. */
void policy_loader_bind_teams(KueuePolicyLoader *loader, const ConfigNode *root,
                              Scenario *scenario);
/* Maps the flavors to the cluster's nodes, which completes the policy. */
[[nodiscard]] bool policy_loader_bind_nodes(KueuePolicyLoader *loader, const ConfigNode *root,
                                            Scenario *scenario, Error *error);
/* Moves only the input files to `scenario`. The policy remains incomplete. */
void policy_loader_export_site(KueuePolicyLoader *loader, Scenario *scenario);
