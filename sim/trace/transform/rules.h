/* The `keep`, `drop` and `rules` settings, which select jobs by conditions and then remove or
 * modify them. They apply to the jobs from `first_job` onwards. A condition that matches no job
 * produces a warning. */
#pragma once

#include "sim/config/settings.h"
#include "sim/model/scenario.h"

extern const Setting CONDITION_SETTINGS[], RULE_SETTINGS[];

/* `conditions` is one condition, or a list of which any may match. If `selects_matches`, retains
 * only the matching jobs; otherwise removes them. */
[[nodiscard]] bool jobs_filter(Scenario *scenario, JobId first_job, ConfigNode *conditions,
                               bool selects_matches, Error *error);

/* Every rule is tested against the job's original values. If several matching rules set the same
 * field, the first takes precedence. */
[[nodiscard]] bool jobs_apply_rules(Scenario *scenario, JobId first_job, ConfigNode *node,
                                    Error *error);
