#include "sim/model/record.h"

double attempt_get_lost_gpu_time(const Attempt *attempt)
{
    if (attempt->retained_work == attempt->work)
        return 0;
    Millis productive_time = attempt_get_work_end(attempt) - attempt->work_start -
                             attempt->checkpoint_stall_time - attempt->slowdown_time;
    return (double)productive_time * (double)(attempt->work - attempt->retained_work) /
           (double)attempt->work * attempt->gpus;
}

const char *attempt_get_flavor(const Record *record, const Attempt *attempt)
{
    int32_t flavor = record_get_attempt_labels(record, attempt - record->attempts.data).flavor;
    return flavor == NONE ? nullptr : record->flavors.strings.data[flavor];
}

const char *attempt_get_cause(const Record *record, const Attempt *attempt)
{
    int32_t cause = record_get_attempt_labels(record, attempt - record->attempts.data).cause;
    return cause == NONE ? nullptr : record->causes.strings.data[cause];
}

void record_clear(Record *record)
{
    g_free(record->job_results);
    ARRAY_FREE(record->attempts);
    ARRAY_FREE(record->placements);
    ARRAY_FREE(record->attempt_labels);
    string_table_clear(&record->flavors);
    string_table_clear(&record->causes);
    string_table_clear(&record->obstacle_causes);
    ARRAY_FREE(record->idle_steps);
    ARRAY_FREE(record->outages);
    ARRAY_FREE(record->standbys);
    ARRAY_FREE(record->stuck_jobs);
    ARRAY_FREE(record->conflicts);
    ARRAY_FREE(record->dry_run_preemptions);
    g_free(record->team_waits);
    FOR_EACH (event, record->traced_waits)
        g_free(event->detail);
    ARRAY_FREE(record->traced_waits);
    *record = (Record){};
}
