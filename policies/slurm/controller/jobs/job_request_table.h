/* Interns the requests of jobs, so that each distinct JobDetails is built only once. */
#pragma once

#include "policies/slurm/controller/acct_policy/limit_resolver.h"
#include "policies/slurm/controller/jobs/job_sizer.h"
#include "policies/slurm/controller/queue/job_queue.h"
#include "policies/slurm/controller/select/avail_node_cache.h"
#include "policies/slurm/scheduler.h"

typedef struct JobRequestTable JobRequestTable;

JobRequestTable *job_request_table_new(const SlurmRunOptions *options, const Scenario *scenario,
                                       const SlurmNodeTable *nodes, JobSizer *sizer,
                                       AvailNodeCacheTable *avail_node_caches,
                                       const LimitResolver *limit_resolver,
                                       const PriorityMultifactor *multifactor, JobQueue *queue);
void job_request_table_free(JobRequestTable *self);

/* The result is valid until the table is freed. */
const SlurmJobRequest *job_request_table_get(JobRequestTable *self, JobId job);
/* For a job whose request has no partitions: returns why its submission is rejected. */
const char *job_request_table_get_rejection(const JobRequestTable *self, JobId job);
