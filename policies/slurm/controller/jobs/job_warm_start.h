/* Starts jobs at their recorded times while the run replays history, ignoring queue order and
 * limits. */
#pragma once

#include "policies/slurm/controller/jobs/job_request_table.h"
#include "policies/slurm/controller/jobs/job_runner.h"

/* Starts each newly submitted job of engine_get_warm_start_jobs in one of its partitions if
 * possible, or else on any nodes. If no nodes fit a job, job_mgr_update_jobs submits the job
 * instead. */
void job_warm_start_run_jobs(SlurmJobTable *jobs, JobRequestTable *requests,
                             const SlurmNodeTable *nodes, NodeSelector *node_selector,
                             JobRunner *runner);
