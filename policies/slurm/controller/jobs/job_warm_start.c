#include "policies/slurm/controller/jobs/job_warm_start.h"

#include "policies/slurm/controller/acct_policy/acct_policy.h"

/* Returns the details for which `node_selector` has selected nodes, or nullptr. The first iteration
 * over the partitions uses only eligible nodes, and the second uses all nodes. */
static const JobDetails *select_nodes(const SlurmJobRequest *request, const SlurmNodeTable *nodes,
                                      NodeSelector *node_selector, Bitstring *avail_bitmap)
{
    for (int32_t i = 0; i < 2 * request->partition_count; i++) {
        const JobDetails *details = request->details[i % request->partition_count];
        bitstring_and(avail_bitmap, nodes->up_bitmap,
                      avail_node_cache_get_bitmap(details->avail_nodes));
        if (i < request->partition_count)
            bitstring_and(avail_bitmap, avail_bitmap, details->eligible_bitmap);
        if (details->obstacle != OBSTACLE_NODES &&
            node_selector_test_job(node_selector, (SelectRequest){.details = details},
                                   avail_bitmap))
            return details;
    }
    return nullptr;
}

void job_warm_start_run_jobs(SlurmJobTable *jobs, JobRequestTable *requests,
                             const SlurmNodeTable *nodes, NodeSelector *node_selector,
                             JobRunner *runner)
{
    constexpr int64_t MIN_PRIORITY = 1;
    g_autoptr(Bitstring) scratch_bitmap = bitstring_new(nodes->node_count);
    FOR_EACH (job, *engine_get_warm_start_jobs(jobs->engine)) {
        SlurmJobRecord *record = &jobs->records[*job];
        if (record->state != SLURM_JOB_ARRIVED || record->request)
            continue;
        const SlurmJobRequest *request = job_request_table_get(requests, *job);
        const JobDetails *details = select_nodes(request, nodes, node_selector, scratch_bitmap);
        if (!details)
            continue;
        acct_policy_add_job_submit(request->details[0]);
        record->request = request;
        job_runner_start_job(runner, *job, details, MIN_PRIORITY,
                             node_selector_get_selected_nodes(node_selector));
    }
}
