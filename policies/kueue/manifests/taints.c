#include "policies/kueue/manifests/taints.h"

static const char *get_value_or_empty(const ConfigNode *taint_or_toleration)
{
    const char *value = config_get_text(taint_or_toleration, "value");
    return value ? value : "";
}

static bool toleration_matches(const ConfigNode *toleration, const ConfigNode *taint)
{
    const char *key = config_get_text(toleration, "key");
    const char *effect = config_get_text(toleration, "effect");
    return (!key || manifest_field_equals(taint, "key", key)) &&
           (!effect || manifest_field_equals(taint, "effect", effect)) &&
           (manifest_field_equals(toleration, "operator", "Exists") ||
            g_str_equal(get_value_or_empty(toleration), get_value_or_empty(taint)));
}

const char *find_untolerated_taint(ManifestItems taints, ManifestItems tolerations,
                                   const char *ignored_key)
{
    FOR_EACH (taint, taints) {
        bool is_tolerated = manifest_field_equals(*taint, "effect", "PreferNoSchedule") ||
                            manifest_field_equals(*taint, "key", ignored_key);
        FOR_EACH (toleration, tolerations)
            is_tolerated |= toleration_matches(*toleration, *taint);
        if (!is_tolerated)
            return config_get_text(*taint, "key");
    }
    return nullptr;
}
