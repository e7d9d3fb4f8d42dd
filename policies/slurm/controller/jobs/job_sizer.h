/* Determines a job's node count in a partition, its allocation on each node, and its TRES
 * totals. */
#pragma once

#include "policies/slurm/controller/select/node_selector.h"

typedef struct JobSizer JobSizer;

JobSizer *job_sizer_new(const SlurmConfig *config, const Scenario *scenario,
                        const SlurmNodeTable *nodes, NodeSelector *node_selector);
/* Also frees the eligible_bitmap of every JobDetails. */
void job_sizer_free(JobSizer *self);

/* Sets the node counts, amounts and eligible nodes in `details`, and marks `details` invalid if no
 * nodes can ever run the job. Sets `tres_req`, which must be zeroed, to the requested amounts. */
void job_sizer_size_job(JobSizer *self, JobDetails *details, int64_t tres_req[MAX_TRES]);
