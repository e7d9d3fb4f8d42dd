#include "policies/kueue/manifests/team_sections.h"

#include "policies/kueue/manifests/fields.h"
#include "sim/config/tree/config_builder.h"

/* May free and replace `*name`. A ClusterQueue takes precedence over a LocalQueue of that name. */
static void resolve_team_name(const KueueConfig *config, const QueueNameIndex *queue_names,
                              char **name)
{
    int32_t local_queue = queue_name_index_find_local_queue(queue_names, *name);
    int32_t cluster_queue =
        local_queue >= 0 ? config->local_queues.data[local_queue].cluster_queue : NONE;
    if (cluster_queue == NONE || queue_name_index_find_cluster_queue(queue_names, *name) != NONE)
        return;
    g_free(*name);
    *name = g_strdup(config->cluster_queues.data[cluster_queue].name);
}

bool kueue_resolve_team_names(const KueueConfig *config, const QueueNameIndex *queue_names,
                              const ConfigNode *root, Error *error)
{
    g_auto(StringTable) team_names = {};
    FOR_EACH (team, manifest_get_items(root, "teams")) {
        int32_t old_count = team_names.strings.count;
        resolve_team_name(config, queue_names, &(*team)->key);
        if (string_table_intern(&team_names, (*team)->key) < old_count)
            return set_input_error(
                error, (*team)->location,
                "two teams map to ClusterQueue '%s'; a ClusterQueue must be exactly one team",
                (*team)->key);
    }
    FOR_EACH (promise, manifest_get_items(root, "promises"))
        FOR_EACH (parameters, (*promise)->items)
            if (config_get_text(*parameters, "team"))
                resolve_team_name(config, queue_names, &config_get(*parameters, "team")->text);
    return true;
}

/* Sets `key` of the team or class `entry`, and warns if the scenario specifies another value.
 * `reason` states the origin of `value` in that warning. */
static void override_setting(Scenario *scenario, ConfigNode *entry, const char *key, int32_t value,
                             const char *reason)
{
    if (entry->kind == CONFIG_NULL)
        entry->kind = CONFIG_MAP;
    if (entry->kind != CONFIG_MAP)
        return;
    g_autofree char *value_text = g_strdup_printf("%d", value);
    const ConfigNode *specified_value = config_get(entry, key);
    if (specified_value && g_strcmp0(specified_value->text, value_text) != 0)
        scenario_add_unmodelled_setting(scenario, specified_value->location,
                                        "The scenario's %s for '%s' is overridden with %s, %s.",
                                        key, entry->key, value_text, reason);
    config_set_text(entry, key, value_text);
}

/* Like config_ensure_map(), but without a linear search. `keys` must be parallel to the items of
 * `map`. */
static ConfigNode *ensure_entry(ConfigNode *map, StringTable *keys, const char *key,
                                FileLocation location)
{
    int32_t entry_index = string_table_intern(keys, key);
    if (entry_index == map->items.count) {
        ConfigNode *entry = config_append(map, config_new(CONFIG_MAP, location));
        entry->key = g_strdup(key);
    }
    return map->items.data[entry_index];
}

void kueue_generate_teams(const KueuePolicy *policy, const QueueNameIndex *queue_names,
                          ConfigNode *teams, Scenario *scenario)
{
    g_auto(StringTable) team_names = {}, parent_names = {};
    FOR_EACH (team, teams->items) {
        string_table_intern(&team_names, (*team)->key);
        if (config_get_text(*team, "parent"))
            string_table_intern(&parent_names, config_get_text(*team, "parent"));
    }
    for (int32_t i = 0; i < policy->config.cluster_queues.count; i++) {
        const KueueClusterQueue *queue = &policy->config.cluster_queues.data[i];
        override_setting(scenario, ensure_entry(teams, &team_names, queue->name, queue->location),
                         "quota", policy->gpu_limits[i].nominal_quota, "from its ClusterQueue");
    }
    const Trace *trace = &scenario->trace;
    g_autofree bool *is_team_added = NEW(bool, trace->teams.strings.count);
    FOR_EACH (job, trace->jobs)
        if (!is_team_added[job->team]) {
            is_team_added[job->team] = true;
            ensure_entry(teams, &team_names, trace->teams.strings.data[job->team], teams->location);
        }
    FOR_EACH (team, teams->items)
        if (queue_name_index_find_cluster_queue(queue_names, (*team)->key) == NONE &&
            string_table_find(&parent_names, (*team)->key) == NONE)
            override_setting(scenario, *team, "quota", 0, "because it has no ClusterQueue");
}

void kueue_generate_classes(const KueueConfig *config, ConfigNode *classes, Scenario *scenario)
{
    g_auto(StringTable) class_names = {};
    FOR_EACH (job_class, classes->items)
        string_table_intern(&class_names, (*job_class)->key);
    FOR_EACH (priority_class, config->priority_classes) {
        ConfigNode *entry =
            ensure_entry(classes, &class_names, priority_class->name, classes->location);
        /* INT32_MIN is the sentinel for an unspecified priority. */
        override_setting(scenario, entry, "priority", MAX(priority_class->value, -INT32_MAX),
                         "from its WorkloadPriorityClass");
    }
}
