/* Builds a SlurmSite. The site and the scenario depend on each other, so there are three phases:
 *
 * 1. site_loader_read_files, before the scenario is parsed. It may generate the cluster.
 * 2. site_loader_import_jobs, once the jobs are read. It generates the teams.
 * 3. site_loader_finish, after the scenario is parsed; or site_loader_export_site instead, if
 *    another policy schedules the site.
 *
 * `root` is the scenario's tree. The loader owns all state that is needed only while loading. */
#pragma once

#include "policies/slurm/config/site.h"

typedef struct SiteLoader SiteLoader;

/* `site` must be zeroed. `error` receives the error of any phase. `site` and `error` must outlive
 * the loader. */
SiteLoader *site_loader_new(SlurmSite *site, Error *error);
/* Accepts nullptr. */
void site_loader_free(SiteLoader *loader);

/* Replaces `policy` in `root` with the contents of its files. The caller frees `*display_name`. */
[[nodiscard]] bool site_loader_read_files(SiteLoader *loader, ConfigNode *root,
                                          char **display_name);
[[nodiscard]] bool site_loader_import_jobs(SiteLoader *loader, ConfigNode *root, Trace *trace);
/* Completes the site, and moves the input files, assumptions and warnings to `scenario`. */
[[nodiscard]] bool site_loader_finish(SiteLoader *loader, Scenario *scenario);
/* Adds only the down nodes and the input files to `scenario`. The site remains incomplete. */
void site_loader_export_site(SiteLoader *loader, Scenario *scenario);
