/* Loads the cluster-wide keys of slurm.conf. Unset keys have the defaults of Slurm 22.05. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/config/site.h"

[[nodiscard]] bool slurm_load_conf_settings(SlurmSite *site, LoadLog *log);
