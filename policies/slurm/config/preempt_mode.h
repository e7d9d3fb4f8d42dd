/* Parses the PreemptMode key of slurm.conf, a partition or a QOS. */
#pragma once

#include "policies/slurm/config/load_log.h"
#include "policies/slurm/slurm_config.h"

/* Returns `default_mode` if `record` specifies no mode, or `cluster`. */
PreemptMode slurm_get_preempt_mode(LoadLog *log, const ConfigNode *record,
                                   PreemptMode default_mode);
/* Returns whether the PreemptMode of `record` lists `token`, such as WITHIN. */
bool slurm_preempt_mode_contains(const ConfigNode *record, const char *token);
