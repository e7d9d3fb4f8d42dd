/* The Slurm policy family: runs a site's configuration files on a model of slurmctld. */
#pragma once

#include "policies/family.h"

extern const PolicyFamily SLURM_FAMILY;
