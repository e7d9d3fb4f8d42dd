#include "policies/kueue/manifests/node_object.h"

#include "policies/kueue/manifests/label_selector.h"
#include "policies/kueue/manifests/taints.h"

int64_t node_object_get_allocatable(const ConfigNode *node, KueueResource resource)
{
    const ConfigNode *quantity =
        manifest_get_nested(node, "status", "allocatable", KUEUE_RESOURCE_NAMES[resource], nullptr);
    if (!quantity)
        return resource == KUEUE_PODS ? DEFAULT_PODS_PER_NODE : 0;
    return MIN(manifest_parse_amount(quantity, resource), MAX_ALLOCATABLE);
}

bool node_object_is_schedulable(const ConfigNode *node)
{
    bool is_ready = false;
    FOR_EACH (condition, manifest_get_items(config_get(node, "status"), "conditions"))
        is_ready |= manifest_field_equals(*condition, "type", "Ready") &&
                    manifest_field_equals(*condition, "status", "True");
    return is_ready && !manifest_field_is_true(config_get(node, "spec"), "unschedulable");
}

/* Ignores a taint whose key is the GPU resource name, because pods that request GPUs usually
 * receive that toleration automatically. */
static bool tolerates_node_taints(const ConfigNode *node, ManifestItems tolerations)
{
    ManifestItems taints = manifest_get_items(config_get(node, "spec"), "taints");
    return !find_untolerated_taint(taints, tolerations, GPU_RESOURCE_NAME);
}

bool node_object_matches_flavor(const ConfigNode *node, const ConfigNode *flavor_spec)
{
    /* The flavor's nodeTaints count as tolerations, since Kueue assigns the flavor only to
     * workloads that tolerate them. */
    return flavor_spec && node_object_is_schedulable(node) &&
           labels_contain_all(manifest_get_nested(node, "metadata", "labels", nullptr),
                              manifest_get_items(flavor_spec, "nodeLabels")) &&
           (tolerates_node_taints(node, manifest_get_items(flavor_spec, "tolerations")) ||
            tolerates_node_taints(node, manifest_get_items(flavor_spec, "nodeTaints")));
}
