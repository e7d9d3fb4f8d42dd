#include "policies/kueue/manifests/policy.h"

#include "policies/kueue/manifests/fields.h"

void kueue_policy_clear(KueuePolicy *policy)
{
    kueue_config_clear(&policy->config);
    ARRAY_FREE(policy->routes.cluster_queue_by_team);
    ARRAY_FREE(policy->routes.local_queue_by_label);
    g_clear_pointer(&policy->gpu_limits, g_free);
}

const ConfigNode *kueue_get_queue_spec(const KueuePolicy *policy, int32_t queue_index)
{
    ManifestItems queues = manifest_get_items(policy->objects, "ClusterQueue");
    return config_get(queues.data[queue_index], "spec");
}

const ConfigNode *kueue_get_flavor_spec(const KueuePolicy *policy, int32_t flavor_index)
{
    ManifestItems flavors = manifest_get_items(policy->objects, "ResourceFlavor");
    return flavor_index < flavors.count ? config_get(flavors.data[flavor_index], "spec") : nullptr;
}
