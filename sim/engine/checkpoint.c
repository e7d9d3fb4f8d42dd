#include "sim/engine/checkpoint.h"

#include "sim/engine/storage_channel.h"
#include "sim/util/random.h"

#include <math.h>

static Millis resolve_duration(Millis specified_duration, Millis default_duration)
{
    return specified_duration != UNSET ? specified_duration : default_duration;
}

/* Young (1974) and Daly (2006): sqrt(2 * `checkpoint_duration` * the job's mean time to failure).
 */
static Millis compute_optimal_interval(const FailureModel *failures, Millis checkpoint_duration,
                                       int32_t node_count)
{
    if (failures->per_1000_node_days == 0)
        return 0;
    double time_to_failure = 1000.0 * DAY / (failures->per_1000_node_days * node_count);
    return llround(
        fmin(fmax(sqrt(2 * (double)checkpoint_duration * time_to_failure), 1), MAX_SIM_TIME));
}

CheckpointParams checkpoint_resolve_params(const Scenario *scenario, const Job *job,
                                           int32_t node_count)
{
    const CheckpointConfig *defaults = &scenario->checkpoint;
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    if (!defaults->enabled && attributes->checkpoint_interval == UNSET &&
        attributes->checkpoint_write == UNSET && attributes->checkpoint_gb_per_gpu < 0)
        return (CheckpointParams){};
    double gb_per_gpu = attributes->checkpoint_gb_per_gpu, size_gb = 0;
    if (gb_per_gpu < 0 && attributes->checkpoint_write == UNSET)
        gb_per_gpu = defaults->gb_per_gpu;
    Millis write_duration = resolve_duration(attributes->checkpoint_write, defaults->write),
           read_duration = 0;
    if (gb_per_gpu > 0) {
        const Storage *storage = &scenario->cluster.storage;
        size_gb = gb_per_gpu * job->gpus;
        write_duration = compute_transfer_duration(
            size_gb, fmin(storage->write_gb_s, node_count * storage->node_write_gb_s));
        read_duration = compute_transfer_duration(
            size_gb, fmin(storage->read_gb_s, node_count * storage->node_read_gb_s));
    }
    Millis stall_duration =
        defaults->stall > 0 ? llround(defaults->stall * (double)write_duration) : 0;
    Millis interval = resolve_duration(attributes->checkpoint_interval,
                                       defaults->enabled ? defaults->interval : 0);
    if (interval == OPTIMAL_INTERVAL)
        interval =
            compute_optimal_interval(&scenario->cluster.failures,
                                     stall_duration ? stall_duration : write_duration, node_count);
    /* One initialiser, because assigning fields and then copying the struct stalls the CPU's
     * store forwarding. */
    return (CheckpointParams){
        .is_enabled = true,
        .interval = interval,
        .stall_duration = stall_duration,
        .size_gb = size_gb,
        .write_duration = write_duration,
        .read_duration = read_duration,
        .restore_duration = resolve_duration(attributes->checkpoint_restore, defaults->restore)};
}

bool checkpoint_is_written_on_notice(const Scenario *scenario, JobId job)
{
    double probability = scenario->checkpoint.heeds_notice;
    return probability >= 1 || hash_to_fraction(scenario->seed, "heeds notice", job) < probability;
}
