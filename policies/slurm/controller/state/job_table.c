#include "policies/slurm/controller/state/job_table.h"

static void add_array_task(SlurmJobTable *self, const JobOptions *options)
{
    JobArray *array = job_table_find_array(self, options->array_id);
    if (!array) {
        array = g_new(JobArray, 1);
        *array = (JobArray){.max_run_tasks = UNLIMITED, .first_singleton = NONE};
        g_hash_table_insert(self->arrays, GINT_TO_POINTER(options->array_id), array);
    }
    array->task_count++;
    if (options->array_limit)
        array->max_run_tasks = options->array_limit;
}

SlurmJobTable *job_table_new(const Scenario *scenario, Engine *engine, SlurmJobRecord *records)
{
    SlurmJobTable *self = g_new(SlurmJobTable, 1);
    *self = (SlurmJobTable){.scenario = scenario,
                            .engine = engine,
                            .records = records,
                            .arrays = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free)};
    FOR_EACH (job, scenario->trace.jobs) {
        const JobOptions *options = &trace_get_attributes(&scenario->trace, job)->options;
        if (options->array_id)
            add_array_task(self, options);
    }
    return self;
}

void job_table_free(SlurmJobTable *self)
{
    ARRAY_FREE(self->dirty_jobs);
    g_hash_table_destroy(self->arrays);
    g_free(self);
}

void job_table_mark_dirty(SlurmJobTable *self, JobId job)
{
    if (!ARRAY_TRY_PUSH(self->dirty_jobs, job))
        engine_fail_out_of_memory(self->engine);
}

JobArray *job_table_find_array(const SlurmJobTable *self, int32_t array_id)
{
    return array_id ? g_hash_table_lookup(self->arrays, GINT_TO_POINTER(array_id)) : nullptr;
}

JobArray *job_table_get_array(const SlurmJobTable *self, JobId job)
{
    return job_table_find_array(self,
                                slurm_get_job_attributes(self->scenario, job)->options.array_id);
}

const char *job_record_get_invalid_reason(const SlurmJobRecord *record)
{
    if (record->has_failed_dependency)
        return "DependencyNeverSatisfied";
    const JobDetails *details = record->request->details[0];
    return details->invalid_reason ? details->invalid_reason : details->time_limit_reason;
}

WaitReason job_record_get_invalid_wait_reason(const SlurmJobRecord *record)
{
    return record->has_failed_dependency ? REASON_HELD : REASON_QUOTA;
}
