/* Resolves a submitted job to its association, QOS and partitions, or to the reason why Slurm would
 * reject it. */
#pragma once

#include "policies/slurm/config/site.h"

/* A ResolveSubmitTargetFn whose `context` is a SlurmSite. */
SubmitTarget slurm_resolve_submit_target(const void *context, const Scenario *scenario,
                                         const Job *job);

/* Returns the comma-separated partitions that `job` requests, or nullptr. A job with no `partition`
 * requests its `queue`, if `queue` is the name of a partition. */
const char *slurm_get_requested_partitions(const SlurmNameIndex *names, const Trace *trace,
                                           const Job *job);
/* Returns the text of the label at `label_index` in `trace`, or nullptr for NONE. */
const char *slurm_get_label_text(const Trace *trace, int32_t label_index);

/* Returns whether `candidate_partition` is preferred to `best_partition` for a job that requests no
 * partition. Prefers more GPUs, and then fewer nodes, which indicates a partition dedicated to GPU
 * jobs. */
bool slurm_is_better_partition(const SlurmSite *site, int32_t candidate_partition,
                               int32_t best_partition);
