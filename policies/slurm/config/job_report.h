/* Reports the jobs that Slurm would reject, the defaults that jobs receive, and the scenario
 * settings that Slurm ignores. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

/* Also removes from `scenario` the generic assumptions that do not apply under Slurm.
 * `specified_teams` is the `teams` map as the scenario specifies it, or nullptr; `trace_location`
 * is the location of the scenario's `trace` key. */
void slurm_report_jobs(const SlurmSite *site, LoadLog *log, const ConfigNode *specified_teams,
                       FileLocation trace_location, Scenario *scenario);
