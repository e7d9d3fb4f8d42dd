#include "sim/trace/jobs.h"

#include "sim/util/units.h"

bool jobs_reserve(Trace *trace, double extra_count, FileLocation location, Error *error)
{
    constexpr double MAX_REPORTED_COUNT = 1e18; /* keeps the conversion to int64_t in range */
    double job_count = trace->jobs.count + extra_count;
    if (job_count > MAX_JOBS)
        return set_input_error(error, location, "job count %s exceeds the maximum of %s per trace",
                               format_count((int64_t)MIN(job_count, MAX_REPORTED_COUNT)).text,
                               format_count(MAX_JOBS).text);
    return ARRAY_TRY_RESERVE(trace->jobs, trace->jobs.count + (int64_t)extra_count) ||
           set_out_of_memory_error(error);
}
