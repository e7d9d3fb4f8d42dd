#include "policies/kueue/manifests/object_tree.h"

#include "policies/kueue/manifests/fields.h"
#include "policies/kueue/manifests/manifest_reader.h"
#include "policies/kueue/manifests/validator.h"
#include "sim/config/settings.h"
#include "sim/config/shorthands.h"
#include "sim/config/tree/config_builder.h"

/* A policy file or a scenario with inline objects also mentions Kueue's API group. */
static bool is_policy_or_scenario_file(const char *path)
{
    g_autoptr(ConfigNode) root =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? config_read_file(path, &(Error){}) : nullptr;
    return config_get(root, "policy") || config_get(root, "kueue") || config_get(root, "preset");
}

bool is_kueue_policy(const ConfigNode *policy_section)
{
    const ConfigNode *preset = config_get(policy_section, "preset");
    if (!preset)
        return config_get(policy_section, "kueue") != nullptr;
    g_autofree char *path = preset->text ? config_resolve_path(preset) : nullptr;
    return path && path_has_kueue_manifests(path) && !is_policy_or_scenario_file(path);
}

/* A non-empty map in `patch` is merged recursively into an existing map or list. Any other value
 * replaces the existing value. */
static bool merge_patch(ConfigNode *target, const ConfigNode *patch, Error *error)
{
    FOR_EACH (entry, patch->items) {
        ConfigNode *existing_value = config_get_child(target, (*entry)->key);
        bool is_merged =
            (*entry)->kind == CONFIG_MAP && (*entry)->items.count > 0 && existing_value &&
            (existing_value->kind == CONFIG_MAP || existing_value->kind == CONFIG_LIST);
        if (!(is_merged ? merge_patch(existing_value, *entry, error)
                        : config_set_at_path(target, (char *[]){(*entry)->key, nullptr},
                                             config_copy(*entry), SCENARIO_SHORTHANDS, error)))
            return false;
    }
    return true;
}

/* `name` is the object's key, or its name without the namespace if that is unambiguous. */
static ConfigNode *find_object(const ConfigNode *objects_by_key, const char *name)
{
    ConfigNode *matching_object = config_get(objects_by_key, name);
    if (matching_object)
        return matching_object;
    int32_t match_count = 0;
    FOR_EACH (object, objects_by_key->items) {
        const char *separator = strchr((*object)->key, '/');
        if (separator && g_str_equal(separator + 1, name)) {
            matching_object = *object;
            match_count++;
        }
    }
    return match_count == 1 ? matching_object : nullptr;
}

static ConfigNode *create_empty_object(const ApiKind *kind, FileLocation location)
{
    ConfigNode *object = config_new(CONFIG_MAP, location);
    g_autofree char *api_version = g_strconcat(kind->group, "/v1beta2", nullptr);
    config_set_text(object, "apiVersion", api_version);
    return object;
}

static bool is_cohort_referenced(const ConfigNode *objects, const char *cohort_name)
{
    FOR_EACH (objects_by_key, objects->items)
        FOR_EACH (object, (*objects_by_key)->items) {
            const ConfigNode *parent = manifest_get_parent_cohort(config_get(*object, "spec"));
            if (parent && g_strcmp0(parent->text, cohort_name) == 0)
                return true;
        }
    return false;
}

static bool reject_unknown_object(const ConfigNode *objects_by_key, const ApiKind *kind,
                                  const ConfigNode *patch, Error *error)
{
    g_autofree const char **keys = NEW(const char *, objects_by_key->items.count + 1);
    for (int32_t i = 0; i < objects_by_key->items.count; i++)
        keys[i] = objects_by_key->items.data[i]->key;
    set_unknown_name_error(error, patch->location, kind->name, patch->key, keys);
    g_strlcat(error->message, " (a new object requires an apiVersion)", sizeof error->message);
    return false;
}

/* Applies `patch` to the object named `patch->key`. A null `patch` deletes the object. */
static bool patch_object(ConfigNode *objects, const ApiKind *kind, const ConfigNode *patch,
                         Error *error)
{
    ConfigNode *parent = kind->is_singleton ? objects : config_ensure_map(objects, kind->name);
    ConfigNode *object = find_object(parent, patch->key);
    /* The Configuration and every referenced Cohort exist implicitly. */
    if (!object && (kind->is_singleton || (g_str_equal(kind->name, "Cohort") &&
                                           is_cohort_referenced(objects, patch->key))))
        object = config_set(parent, patch->key, create_empty_object(kind, patch->location));
    if (!object)
        return reject_unknown_object(parent, kind, patch, error);
    if (patch->kind == CONFIG_MAP)
        return merge_patch(object, patch, error);
    if (patch->kind != CONFIG_NULL)
        return set_input_error(error, patch->location, "%s '%s' must be a map of fields, or null",
                               kind->name, patch->key);
    for (int32_t i = parent->items.count - 1; i >= 0; i--)
        if (parent->items.data[i] == object)
            ARRAY_REMOVE(parent->items, i);
    config_free(object);
    return true;
}

/* An entry of `entries` is a new object if it has an apiVersion and matches no existing object, and
 * is otherwise a patch. New objects are moved out of `entries`, which leaves nullptr items. */
static bool apply_entries(ConfigNode *objects, const ApiKind *kind, ConfigNode *entries,
                          Error *error)
{
    if (entries->kind != CONFIG_MAP)
        return set_input_error(error, entries->location, "%s must be a map from names to objects",
                               kind->name);
    ConfigNode *objects_by_key = config_ensure_map(objects, kind->name);
    /* find_object() takes linear time, so it is skipped if no entry can match: there may be
     * thousands of entries. */
    bool may_match_existing_object = objects_by_key->items.count > 0;
    FOR_EACH (entry, entries->items)
        may_match_existing_object |= kind->is_namespaced && !strchr((*entry)->key, '/');
    FOR_EACH (entry, entries->items) {
        if (!config_get(*entry, "apiVersion") ||
            (may_match_existing_object && find_object(objects_by_key, (*entry)->key)))
            continue;
        ConfigNode *object = g_steal_pointer(entry);
        if (kind->is_namespaced && !strchr(object->key, '/')) {
            g_autofree char *name = object->key;
            object->key = g_strconcat("default/", name, nullptr);
        }
        ARRAY_PUSH(objects_by_key->items, object);
    }
    FOR_EACH (patch, entries->items)
        if (*patch && !patch_object(objects, kind, *patch, error))
            return false;
    return true;
}

static bool reject_unknown_kind(const ConfigNode *entry, Error *error)
{
    g_autoptr(GPtrArray) candidate_names = g_ptr_array_new_null_terminated(1, nullptr, true);
    g_ptr_array_add(candidate_names, "file");
    for (const ApiKind *kind = API_KINDS; kind->name; kind++)
        g_ptr_array_add(candidate_names, (char *)kind->name);
    return set_unknown_name_error(error, entry->location, "object kind", entry->key,
                                  (const char *const *)candidate_names->pdata);
}

/* `layer` is a path, a list of paths, or a map of kinds with optional paths under `file`. Objects
 * are moved out of `layer`, which afterwards may only be freed. */
static bool apply_layer(ConfigNode *objects, ConfigNode *layer, Scenario *diagnostics, Error *error)
{
    if (layer->kind != CONFIG_MAP)
        return manifest_read_paths(layer, objects, diagnostics, error);
    const ConfigNode *paths = config_get(layer, "file");
    if (paths && !manifest_read_paths(paths, objects, diagnostics, error))
        return false;
    FOR_EACH (entry, layer->items) {
        if (g_str_equal((*entry)->key, "file"))
            continue;
        const ApiKind *kind = find_api_kind((*entry)->key);
        if (!kind)
            return reject_unknown_kind(*entry, error);
        if (!(kind->is_singleton ? patch_object(objects, kind, *entry, error)
                                 : apply_entries(objects, kind, *entry, error)))
            return false;
    }
    return true;
}

static bool validate_objects(const ConfigNode *objects, Scenario *diagnostics, Error *error)
{
    FOR_EACH (entry, objects->items) {
        const ApiKind *kind = find_api_kind((*entry)->key);
        for (int32_t i = 0; i < (kind->is_singleton ? 1 : (*entry)->items.count); i++) {
            ConfigNode *object = kind->is_singleton ? *entry : (*entry)->items.data[i];
            if (!manifest_validate_object(kind, object, diagnostics, error))
                return false;
        }
    }
    return manifest_get_items(objects, "ClusterQueue").count > 0 ||
           set_input_error(error, objects->location, "the manifests contain no ClusterQueue");
}

ConfigNode *object_tree_build(ConfigNode *policy_section, Scenario *diagnostics, Error *error)
{
    FOR_EACH (entry, policy_section->items)
        if (!g_str_equal((*entry)->key, "kueue") && !g_str_equal((*entry)->key, "preset")) {
            set_input_error(
                error, (*entry)->location,
                "unknown key '%s' in a Kueue policy; set fields under policy.kueue.KIND.NAME",
                (*entry)->key);
            return nullptr;
        }
    ConfigNode *preset = config_get(policy_section, "preset");
    ConfigNode *overlay = config_get(policy_section, "kueue");
    g_autoptr(ConfigNode) objects = config_new(CONFIG_MAP, (preset ? preset : overlay)->location);
    if ((preset && !apply_layer(objects, preset, diagnostics, error)) ||
        (overlay && !apply_layer(objects, overlay, diagnostics, error)) ||
        !validate_objects(objects, diagnostics, error))
        return nullptr;
    config_remove(policy_section, "preset");
    return config_set(policy_section, "kueue", g_steal_pointer(&objects));
}
