#include "policies/kueue/manifests/label_selector.h"

#include "sim/config/tree/config_builder.h"

/* Kubernetes sets this label on every Namespace. */
constexpr char NAMESPACE_NAME_LABEL[] = "kubernetes.io/metadata.name";

bool labels_contain_all(const ConfigNode *labels, ManifestItems required_labels)
{
    FOR_EACH (label, required_labels)
        if ((*label)->text && !manifest_field_equals(labels, (*label)->key, (*label)->text))
            return false;
    return true;
}

/* Validation ensures that `values` is empty exactly for the operators Exists and DoesNotExist. */
static bool requirement_matches(const ConfigNode *requirement, const ConfigNode *labels)
{
    const char *label_value = config_get_text(labels, config_get_text(requirement, "key"));
    ManifestItems values = manifest_get_items(requirement, "values");
    bool has_match = label_value && values.count == 0;
    FOR_EACH (value, values)
        has_match |= g_strcmp0((*value)->text, label_value) == 0;
    bool is_negated = manifest_field_equals(requirement, "operator", "NotIn") ||
                      manifest_field_equals(requirement, "operator", "DoesNotExist");
    return has_match != is_negated;
}

bool label_selector_matches_namespace(const ConfigNode *selector, const char *namespace_name,
                                      const ConfigNode *namespace_object)
{
    const ConfigNode *object_labels =
        manifest_get_nested(namespace_object, "metadata", "labels", nullptr);
    g_autoptr(ConfigNode) labels =
        object_labels ? config_copy(object_labels) : config_new(CONFIG_MAP, (FileLocation){});
    config_set_text(labels, NAMESPACE_NAME_LABEL, namespace_name);
    FOR_EACH (requirement, manifest_get_items(selector, "matchExpressions"))
        if (!requirement_matches(*requirement, labels))
            return false;
    return selector && labels_contain_all(labels, manifest_get_items(selector, "matchLabels"));
}

bool label_selector_needs_namespace_object(const ConfigNode *selector)
{
    FOR_EACH (label, manifest_get_items(selector, "matchLabels"))
        if (!g_str_equal((*label)->key, NAMESPACE_NAME_LABEL))
            return true;
    FOR_EACH (requirement, manifest_get_items(selector, "matchExpressions"))
        if (!manifest_field_equals(*requirement, "key", NAMESPACE_NAME_LABEL))
            return true;
    return false;
}
