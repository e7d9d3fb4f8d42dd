/* A set of job ids as a hierarchical bitmap, so that finding the next member takes O(levels) time
 * for any set density. */
#pragma once

#include "sim/model/job.h"

constexpr int JOB_SET_LEVEL_COUNT = 5;

/* Level 0 has one bit per job. Bit i of each higher level is set if word i of the level below is
 * nonzero. */
typedef struct {
    uint64_t *levels[JOB_SET_LEVEL_COUNT];
} JobSet;

/* Initialises an empty set for the ids below `job_count`. Returns false if out of memory. Call
 * job_set_clear even on failure. */
[[nodiscard]] bool job_set_init(JobSet *set, int32_t job_count);
void job_set_clear(JobSet *set);

void job_set_add(JobSet *set, JobId job);
void job_set_remove(JobSet *set, JobId job);
/* Returns the smallest member greater than `previous_job`, or NONE. Pass NONE to begin. */
JobId job_set_find_next(const JobSet *set, JobId previous_job);
