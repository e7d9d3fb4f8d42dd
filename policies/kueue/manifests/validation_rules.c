#include "policies/kueue/manifests/validation_rules.h"

#include "policies/kueue/manifests/api_constants.h"
#include "policies/kueue/manifests/fields.h"
#include "sim/util/units.h"

constexpr int MAX_FLAVORS_OR_RESOURCES_PER_QUEUE = 256;
constexpr int MAX_FLAVOR_RESOURCES_PER_GROUP = 512;
constexpr double MIN_POSITIVE_WEIGHT = 1e-9; /* exclusive */

bool validate_resource_quota(ValidationContext *context, const ConfigNode *quota)
{
    bool is_cluster_queue = g_str_equal(context->kind_name, "ClusterQueue");
    const ConfigNode *lending_limit = config_get(quota, "lendingLimit"),
                     *nominal_quota = config_get(quota, "nominalQuota");
    const ConfigNode *limit = lending_limit ? lending_limit : config_get(quota, "borrowingLimit");
    if (limit && !manifest_get_parent_cohort(config_get(context->object, "spec")))
        return validation_reject(context, limit->location, limit->key,
                                 "must be omitted when no %s is specified",
                                 is_cluster_queue ? "cohort" : "parent");
    return !is_cluster_queue || !lending_limit ||
           manifest_parse_quantity(lending_limit) <= manifest_parse_quantity(nominal_quota) ||
           validation_reject(context, lending_limit->location, lending_limit->key,
                             "%s exceeds the nominalQuota of %s", lending_limit->text,
                             nominal_quota->text);
}

bool validate_resource_group(ValidationContext *context, const ConfigNode *group)
{
    const ConfigNode *covered_resources = config_get(group, "coveredResources"),
                     *flavors = config_get(group, "flavors");
    FOR_EACH (flavor, flavors->items) {
        const ConfigNode *quotas = config_get(*flavor, "resources");
        if (quotas->items.count != covered_resources->items.count)
            return validation_reject(context, quotas->location, "flavors",
                                     "'%s' lists %d resources, but coveredResources has %d",
                                     config_get_text(*flavor, "name"), quotas->items.count,
                                     covered_resources->items.count);
        for (int32_t i = 0; i < covered_resources->items.count; i++)
            if (!manifest_field_equals(quotas->items.data[i], "name",
                                       covered_resources->items.data[i]->text))
                return validation_reject(
                    context, quotas->items.data[i]->location, "flavors",
                    "the resources of '%s' must be the coveredResources in the same order: "
                    "expected '%s', not '%s'",
                    config_get_text(*flavor, "name"), covered_resources->items.data[i]->text,
                    config_get_text(quotas->items.data[i], "name"));
    }
    return covered_resources->items.count * flavors->items.count <=
               MAX_FLAVOR_RESOURCES_PER_GROUP ||
           validation_reject(context, group->location, nullptr,
                             "flavor-resource pair count %d exceeds the maximum of %d",
                             covered_resources->items.count * flavors->items.count,
                             MAX_FLAVOR_RESOURCES_PER_GROUP);
}

/* Returns false if `seen_names` already contains `name`. */
static bool insert_unique_name(StringTable *seen_names, const char *name)
{
    int32_t old_count = seen_names->strings.count;
    return string_table_intern(seen_names, name) == old_count;
}

/* Rejects a name that occurs twice in the lists `key` of all resource groups. An item is a name, or
 * a map with a `name` field. Collects the names in `seen_names`. */
static bool validate_unique_names(ValidationContext *context, const ConfigNode *spec,
                                  const char *key, StringTable *seen_names)
{
    FOR_EACH (group, manifest_get_items(spec, "resourceGroups"))
        FOR_EACH (item, config_get(*group, key)->items) {
            const char *name = (*item)->text ? (*item)->text : config_get_text(*item, "name");
            if (!insert_unique_name(seen_names, name))
                return validation_reject(context, (*item)->location, "resourceGroups",
                                         "'%s' is listed twice in %s", name, key);
        }
    return true;
}

bool validate_cohort_spec(ValidationContext *context, const ConfigNode *spec)
{
    g_auto(StringTable) resource_names = {}, flavor_names = {};
    return validate_unique_names(context, spec, "coveredResources", &resource_names) &&
           validate_unique_names(context, spec, "flavors", &flavor_names);
}

bool validate_cluster_queue_spec(ValidationContext *context, const ConfigNode *spec)
{
    g_auto(StringTable) resource_names = {}, flavor_names = {};
    if (!validate_unique_names(context, spec, "coveredResources", &resource_names) ||
        !validate_unique_names(context, spec, "flavors", &flavor_names))
        return false;
    if (MAX(resource_names.strings.count, flavor_names.strings.count) >
        MAX_FLAVORS_OR_RESOURCES_PER_QUEUE)
        return validation_reject(context, spec->location, "resourceGroups",
                                 "flavor count %d or resource count %d exceeds the maximum of %d",
                                 flavor_names.strings.count, resource_names.strings.count,
                                 MAX_FLAVORS_OR_RESOURCES_PER_QUEUE);
    const ConfigNode *strategy = config_get(spec, "admissionChecksStrategy");
    FOR_EACH (check, manifest_get_items(strategy, "admissionChecks"))
        FOR_EACH (flavor, manifest_get_items(*check, "onFlavors"))
            if (string_table_find(&flavor_names, (*flavor)->text) == NONE)
                return validation_reject(
                    context, (*flavor)->location, "admissionChecksStrategy",
                    "onFlavors entry '%s' is not a flavor of this ClusterQueue", (*flavor)->text);
    return true;
}

bool validate_preemption(ValidationContext *context, const ConfigNode *preemption)
{
    const ConfigNode *policy =
        manifest_get_nested(preemption, "borrowWithinCohort", "policy", nullptr);
    return g_str_equal(policy->text, "Never") ||
           !manifest_field_equals(preemption, "reclaimWithinCohort", "Never") ||
           validation_reject(context, policy->location, "borrowWithinCohort.policy",
                             "must be Never while reclaimWithinCohort is Never");
}

bool validate_flavor_fungibility(ValidationContext *context, const ConfigNode *fungibility)
{
    const ConfigNode *preference = config_get(fungibility, "preference");
    return !preference ||
           (manifest_field_equals(fungibility, "whenCanBorrow", "TryNextFlavor") &&
            manifest_field_equals(fungibility, "whenCanPreempt", "TryNextFlavor")) ||
           validation_reject(context, preference->location, "preference",
                             "requires both whenCanBorrow and whenCanPreempt to be TryNextFlavor");
}

bool validate_fair_sharing_weight(ValidationContext *context, const ConfigNode *weight)
{
    return manifest_parse_quantity(weight) == 0 ||
           manifest_parse_quantity(weight) > MIN_POSITIVE_WEIGHT ||
           validation_reject(context, weight->location, nullptr, "must be 0 or greater than 1e-9");
}

bool validate_selector_requirement(ValidationContext *context, const ConfigNode *requirement)
{
    const char *operator_name = config_get_text(requirement, "operator");
    bool requires_values = g_str_has_suffix(operator_name, "In");
    return requires_values == (manifest_get_items(requirement, "values").count > 0) ||
           validation_reject(context, requirement->location, "values", "operator %s %s",
                             operator_name,
                             requires_values ? "requires at least one value" : "accepts no values");
}

bool validate_toleration(ValidationContext *context, const ConfigNode *toleration)
{
    bool is_exists_operator = manifest_field_equals(toleration, "operator", "Exists");
    const char *value = config_get_text(toleration, "value"), *message = nullptr;
    if (!config_get(toleration, "key") && !is_exists_operator)
        message = "operator must be Exists when key is empty";
    else if (is_exists_operator && value && *value)
        message = "value must be empty when operator is Exists";
    else if (config_get(toleration, "tolerationSeconds") &&
             !manifest_field_equals(toleration, "effect", "NoExecute"))
        message = "effect must be NoExecute when tolerationSeconds is set";
    return !message || validation_reject(context, toleration->location, nullptr, "%s", message);
}

bool validate_resource_flavor_spec(ValidationContext *context, const ConfigNode *spec)
{
    g_auto(StringTable) seen_names = {};
    FOR_EACH (taint, manifest_get_items(spec, "nodeTaints")) {
        g_autofree char *taint_id = g_strconcat(config_get_text(*taint, "key"), ":",
                                                config_get_text(*taint, "effect"), nullptr);
        if (!insert_unique_name(&seen_names, taint_id))
            return validation_reject(context, (*taint)->location, "nodeTaints",
                                     "'%s' is listed twice", taint_id);
    }
    const ConfigNode *topology = config_get(spec, "topologyName");
    return !topology || manifest_get_items(spec, "nodeLabels").count > 0 ||
           validation_reject(context, topology->location, "topologyName",
                             "requires at least one entry in nodeLabels");
}

bool validate_topology_spec(ValidationContext *context, const ConfigNode *spec)
{
    g_auto(StringTable) seen_names = {};
    FOR_EACH (level, config_get(spec, "levels")->items) {
        const char *label = config_get_text(*level, "nodeLabel");
        if (string_table_find(&seen_names, HOSTNAME_LABEL) != NONE)
            return validation_reject(context, (*level)->location, "levels",
                                     HOSTNAME_LABEL " can only be the last level");
        if (!insert_unique_name(&seen_names, label))
            return validation_reject(context, (*level)->location, "levels", "'%s' is listed twice",
                                     label);
    }
    return true;
}

bool validate_fair_sharing(ValidationContext *context, const ConfigNode *fair_sharing)
{
    const ConfigNode *strategies = config_get(fair_sharing, "preemptionStrategies");
    if (!strategies || strategies->items.count < 2 ||
        (context->api_version == API_VERSION_V1BETA1 &&
         !manifest_field_is_true(fair_sharing, "enable")))
        return true;
    return (strategies->items.count == 2 &&
            g_str_equal(strategies->items.data[0]->text, "LessThanOrEqualToFinalShare") &&
            g_str_equal(strategies->items.data[1]->text, "LessThanInitialShare")) ||
           validation_reject(context, strategies->location, strategies->key,
                             "must be one strategy, or [LessThanOrEqualToFinalShare, "
                             "LessThanInitialShare] in that order");
}

bool validate_resources_config(ValidationContext *context, const ConfigNode *resources)
{
    const ConfigNode *prefixes = config_get(resources, "excludeResourcePrefixes");
    return !prefixes || prefixes->items.count == 0 ||
           !manifest_field_equals(resources, "quotaCheckStrategy", "IgnoreUndeclared") ||
           validation_reject(context, prefixes->location, prefixes->key,
                             "must be omitted when quotaCheckStrategy is IgnoreUndeclared");
}

bool validate_sampling_interval(ValidationContext *context, const ConfigNode *interval)
{
    Millis duration;
    return (duration_parse(interval->text, &duration) && duration > 0) ||
           validation_reject(context, interval->location, nullptr, "must be greater than 0");
}
