/* The state of the Slurm policy family. */
#pragma once

#include "policies/slurm/config/site_loader.h"
#include "policies/slurm/config/submit_target.h"
#include "policies/slurm/scheduler.h"

typedef struct {
    SlurmSite site;
    SiteLoader *loader; /* nullptr once `site` is loaded */
} SlurmPolicy;

static inline SlurmRunOptions slurm_make_run_options(const SlurmPolicy *policy, JobId traced_job)
{
    return (SlurmRunOptions){.config = &policy->site.config,
                             .resolve_submit_target = slurm_resolve_submit_target,
                             .resolver_context = &policy->site,
                             .traced_job = traced_job};
}
