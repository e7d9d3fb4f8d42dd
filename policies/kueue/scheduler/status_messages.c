#include "policies/kueue/scheduler/status_messages.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

char *format_flavor_names(const WorkloadAdmission *admission)
{
    const char *names[KUEUE_RESOURCE_COUNT + 1] = {};
    int32_t name_count = 0;
    FOR_EACH_RESOURCE (resource, admission->usage.resources) {
        const char *name = admission->flavors[resource]->spec->name;
        if (!g_strv_contains(names, name))
            names[name_count++] = name;
    }
    qsort(names, name_count, sizeof *names, compare_names);
    return g_strjoinv("+", (char **)names);
}

GString *begin_status_clause(GString *message)
{
    return g_string_append(message, message->len ? "; " : "");
}

/* Formats `amount` as a Kubernetes quantity. */
static void append_quantity(GString *message, KueueResource resource, int64_t amount)
{
    static const char *const BINARY_SUFFIXES[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    size_t suffix_index = 0;
    while (resource == KUEUE_MEMORY && amount && amount % 1024 == 0 &&
           suffix_index + 1 < G_N_ELEMENTS(BINARY_SUFFIXES)) {
        amount /= 1024;
        suffix_index++;
    }
    bool is_in_cores = resource == KUEUE_CPU && amount % 1000 == 0;
    g_string_append_printf(message, "%" PRId64 "%s", is_in_cores ? amount / 1000 : amount,
                           resource == KUEUE_CPU && !is_in_cores ? "m"
                                                                 : BINARY_SUFFIXES[suffix_index]);
}

static void append_flavor_mismatch(GString *message, const KueueFlavor *flavor,
                                   FlavorMismatch mismatch)
{
    static const char *const DESCRIPTIONS[] = {
        [FLAVOR_MISMATCH_NO_TOPOLOGY] = "does not support TopologyAwareScheduling",
        [FLAVOR_MISMATCH_NO_LEVEL] = "does not contain the requested level",
        [FLAVOR_MISMATCH_TAS_ONLY] = "supports only TopologyAwareScheduling",
        [FLAVOR_MISMATCH_NODE_AFFINITY] = "doesn't match node affinity"};
    begin_status_clause(message);
    if (mismatch == FLAVOR_MISMATCH_TAINT)
        g_string_append_printf(message, "untolerated taint %s in flavor %s",
                               flavor->untolerated_taint, flavor->name);
    else
        g_string_append_printf(message, "flavor %s %s", flavor->name, DESCRIPTIONS[mismatch]);
}

/* Appends nothing if the request for `resource` fits. */
static void append_insufficient_quota(GString *message, const WorkloadInfo *workload_info,
                                      const FlavorQuotas *quotas, KueueResource resource)
{
    const ResourceNode *node = workload_info->cluster_queue->node;
    const char *flavor_name = quotas->flavor->spec->name;
    int32_t flavor_resource = quotas->flavor_resources[resource];
    int64_t amount = workload_info->requests[resource];
    int64_t available_quota = resource_node_get_available_quota(node, flavor_resource);
    int64_t potential_available = node->quotas[flavor_resource].potential_available;
    if (amount > potential_available) {
        g_string_append_printf(begin_status_clause(message),
                               "insufficient quota for %s in flavor %s, request > maximum "
                               "capacity (",
                               KUEUE_RESOURCE_NAMES[resource], flavor_name);
        append_quantity(message, resource, amount);
        g_string_append(message, " > ");
        append_quantity(message, resource, potential_available);
        g_string_append_c(message, ')');
    } else if (amount > available_quota) {
        g_string_append_printf(begin_status_clause(message),
                               "insufficient unused quota for %s in flavor %s, ",
                               KUEUE_RESOURCE_NAMES[resource], flavor_name);
        append_quantity(message, resource, amount - MAX(available_quota, 0));
        g_string_append(message, " more needed");
    }
}

static void append_flavor_reasons(GString *message, const WorkloadInfo *workload_info,
                                  const ResourceGroup *group, const FlavorQuotas *quotas)
{
    FlavorMismatch mismatch = workload_info_check_flavor(workload_info, group, quotas->flavor);
    if (mismatch != FLAVOR_MATCHES) {
        append_flavor_mismatch(message, quotas->flavor->spec, mismatch);
        return;
    }
    size_t initial_length = message->len;
    FOR_EACH_RESOURCE (resource, group->covered_resources & workload_info->resources)
        append_insufficient_quota(message, workload_info, quotas, resource);
    TasFlavorSnapshot *snapshot = quotas->flavor->tas_snapshot;
    if (message->len > initial_length || !snapshot)
        return;
    int64_t fitting_count = tas_flavor_snapshot_count_fitting_pods(
        snapshot, &workload_info->pod_set, TAS_CAPACITY_FREE);
    if (fitting_count < workload_info->pod_set.count)
        g_string_append_printf(begin_status_clause(message),
                               "topology \"%s\" allows to fit only %" PRId64 " out of %d pod(s)",
                               tas_flavor_snapshot_get_topology_name(snapshot), fitting_count,
                               workload_info->pod_set.count);
}

void append_no_fit_reasons(GString *message, const WorkloadInfo *workload_info)
{
    FOR_EACH_RESOURCE (resource, workload_info->uncovered_resources)
        g_string_append_printf(begin_status_clause(message),
                               "resource %s unavailable in ClusterQueue",
                               KUEUE_RESOURCE_NAMES[resource]);
    if (workload_info->uncovered_resources)
        return;
    FOR_EACH (group, workload_info->cluster_queue->resource_groups)
        if (group->covered_resources & workload_info->resources)
            FOR_EACH (quotas, group->flavors)
                append_flavor_reasons(message, workload_info, group, quotas);
}
