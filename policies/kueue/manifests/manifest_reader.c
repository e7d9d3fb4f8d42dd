#include "policies/kueue/manifests/manifest_reader.h"

#include "policies/kueue/manifests/api_constants.h"
#include "policies/kueue/manifests/fields.h"
#include "policies/kueue/manifests/validator.h"
#include "sim/config/name_list.h"
#include "sim/config/settings.h"
#include "sim/config/tree/config_builder.h"
#include "sim/util/file.h"
#include "sim/util/pattern.h"

typedef struct {
    ConfigNode *objects;
    Scenario *diagnostics;
    Error *error;
    StringTable object_ids;    /* "<kind> <name>" of each stored object */
    IndexArray object_indices; /* parallel to `object_ids`: the index in the object's parent map */
    StringTable skipped_kinds;
    FileLocation first_skipped_location;
} ManifestReader;

static const char *const METADATA_FIELDS[] = {"name",
                                              "namespace",
                                              "labels",
                                              "annotations",
                                              "generateName",
                                              "uid",
                                              "resourceVersion",
                                              "generation",
                                              "creationTimestamp",
                                              "deletionTimestamp",
                                              "deletionGracePeriodSeconds",
                                              "ownerReferences",
                                              "finalizers",
                                              "managedFields",
                                              "selfLink",
                                              nullptr};

/* The kinds in Kueue's API group that are skipped. Any other unsupported kind in that group is
 * rejected as a typo. */
static const char *const SKIPPED_KUEUE_KINDS[] = {
    "Workload",         "AdmissionCheck",    "ProvisioningRequestConfig",
    "MultiKueueConfig", "MultiKueueCluster", nullptr};

/* Retains only the entries of `map` whose keys are in `keys` or, if `retains_listed_keys` is false,
 * only the entries whose keys are not. Does nothing if `map` is nullptr or not a map. */
static void filter_fields(ConfigNode *map, bool retains_listed_keys, const char *const *keys)
{
    if (!map || map->kind != CONFIG_MAP)
        return;
    int32_t retained_count = 0;
    FOR_EACH (entry, map->items)
        if (g_strv_contains(keys, (*entry)->key) == retains_listed_keys)
            map->items.data[retained_count++] = *entry;
        else
            config_free(*entry);
    map->items.count = retained_count;
}

#define REMOVE_FIELDS(map, ...)                                                                    \
    filter_fields(map, false, (const char *const[]){__VA_ARGS__, nullptr})
#define RETAIN_FIELDS(map, ...)                                                                    \
    filter_fields(map, true, (const char *const[]){__VA_ARGS__, nullptr})

/* Removes the kind and the name, which become the object's keys in the tree, and the fields that do
 * not affect a run. */
static void prune_object(ConfigNode *object, const ApiKind *kind)
{
    if (!api_kind_is_core(kind)) {
        REMOVE_FIELDS(object, "kind", "metadata", "status");
        return;
    }
    RETAIN_FIELDS(object, "apiVersion", "metadata", "spec", "status");
    RETAIN_FIELDS(config_get(object, "metadata"), "labels");
    if (g_str_equal(kind->name, "Namespace"))
        REMOVE_FIELDS(object, "spec", "status");
    RETAIN_FIELDS(config_get(object, "spec"), "unschedulable", "taints");
    RETAIN_FIELDS(config_get(object, "status"), "allocatable", "conditions");
    FOR_EACH (condition, manifest_get_items(config_get(object, "status"), "conditions"))
        RETAIN_FIELDS(*condition, "type", "status");
}

static bool check_no_c_style_comment(const ConfigNode *node, Error *error)
{
    bool has_comment = (node->key && find_c_style_comment(node->key)) ||
                       (node->text && find_c_style_comment(node->text));
    return !has_comment || set_input_error(error, node->location, C_STYLE_COMMENT_HINT);
}

static bool validate_metadata(const ConfigNode *object, const ApiKind *kind, Error *error)
{
    FOR_EACH (entry, manifest_get_items(object, "metadata")) {
        const char *key = (*entry)->key;
        if (!check_no_c_style_comment(*entry, error))
            return false;
        if (key && !g_strv_contains(METADATA_FIELDS, key))
            return set_unknown_name_error(error, (*entry)->location, "metadata field", key,
                                          METADATA_FIELDS);
        const char *mismatch_message = manifest_describe_type_mismatch(*entry, API_OBJECT_NAME);
        /* The prefix matches `name` and `namespace`. */
        if (mismatch_message && key && g_str_has_prefix(key, "name"))
            return set_input_error(error, (*entry)->location, "%s: metadata.%s: '%s' %s",
                                   kind->name, key, (*entry)->text, mismatch_message);
    }
    return config_get_text(config_get(object, "metadata"), "name") ||
           set_input_error(error, object->location, "%s: metadata.name is required", kind->name);
}

/* Returns the key of `object` in the object tree. Free it with g_free. */
static char *format_object_key(const ConfigNode *object, const ApiKind *kind)
{
    if (kind->is_singleton)
        return g_strdup(kind->name);
    const ConfigNode *metadata = config_get(object, "metadata");
    const char *name = config_get_text(metadata, "name");
    const char *namespace_name = config_get_text(metadata, "namespace");
    return kind->is_namespaced
               ? g_strconcat(namespace_name && *namespace_name ? namespace_name : "default", "/",
                             name, nullptr)
               : g_strdup(name);
}

/* Takes ownership of `object`. As with `kubectl apply`, it replaces an earlier object that has the
 * same kind and key. */
static void store_object(ManifestReader *reader, const ApiKind *kind, ConfigNode *object)
{
    g_free(object->key);
    object->key = format_object_key(object, kind);
    prune_object(object, kind);
    ConfigNode *parent =
        kind->is_singleton ? reader->objects : config_ensure_map(reader->objects, kind->name);
    g_autofree char *object_id = g_strconcat(kind->name, " ", object->key, nullptr);
    int32_t id_index = string_table_intern(&reader->object_ids, object_id);
    if (id_index == reader->object_indices.count) {
        ARRAY_PUSH(reader->object_indices, parent->items.count);
        ARRAY_PUSH(parent->items, object);
        return;
    }
    ConfigNode **object_slot = &parent->items.data[reader->object_indices.data[id_index]];
    if (!api_kind_is_core(kind))
        scenario_add_warning(reader->diagnostics, "object-repeated", object->location,
                             "duplicate %s '%s' replaces the definition at %s:%ld", kind->name,
                             object->key, (*object_slot)->location.file,
                             (*object_slot)->location.line);
    config_free(*object_slot);
    *object_slot = object;
}

static bool read_documents(ManifestReader *reader, const char *text, FileLocation start_location,
                           bool is_strict);

/* A deployed Kueue stores its Configuration as YAML text in a ConfigMap. */
static bool read_config_map(ManifestReader *reader, const ConfigNode *config_map)
{
    FOR_EACH (entry, manifest_get_items(config_map, "data")) {
        const char *text = (*entry)->text;
        FileLocation start_location = {(*entry)->location.file, (*entry)->location.line + 1};
        if (text && strstr(text, "config." KUEUE_API_GROUP "/") &&
            !read_documents(reader, text, start_location, true))
            return false;
    }
    return true;
}

static bool reject_kueue_kind(const ConfigNode *kind_name, Error *error)
{
    g_autoptr(GPtrArray) candidate_names = g_ptr_array_new_null_terminated(1, nullptr, true);
    for (const ApiKind *kind = API_KINDS; kind->name; kind++)
        if (!api_kind_is_core(kind))
            g_ptr_array_add(candidate_names, (char *)kind->name);
    return set_unknown_name_error(error, kind_name->location, "kind", kind_name->text,
                                  (const char *const *)candidate_names->pdata);
}

/* Records the kind as skipped, unless `object` is a ConfigMap that adds an object. */
static bool read_unsupported_object(ManifestReader *reader, const ConfigNode *object,
                                    const char *kind_name)
{
    int32_t old_object_count = reader->object_ids.strings.count;
    if (g_str_equal(kind_name, "ConfigMap") && !read_config_map(reader, object))
        return false;
    if (reader->object_ids.strings.count > old_object_count)
        return true;
    if (reader->skipped_kinds.strings.count == 0)
        reader->first_skipped_location = object->location;
    string_table_intern(&reader->skipped_kinds, kind_name);
    return true;
}

/* Other projects also define kinds named Node, Topology or Configuration, so the API group must
 * match too. A ClusterQueue or LocalQueue is always Kueue's, so that validation rejects an
 * incorrect `api_version`. */
static const ApiKind *find_supported_kind(const char *kind_name, const char *api_version)
{
    const ApiKind *kind = find_api_kind(kind_name);
    if (!kind)
        return nullptr;
    bool is_group_match = api_kind_is_core(kind) ? g_str_equal(api_version, "v1")
                                                 : strstr(api_version, KUEUE_API_GROUP) != nullptr;
    return is_group_match || g_str_has_suffix(kind->name, "Queue") ? kind : nullptr;
}

/* The API server omits `kind` and `apiVersion` from the items of a typed list, such as NodeList. */
static void inherit_list_type(ConfigNode *item, const char *list_kind, const char *api_version)
{
    g_autofree char *item_kind = g_strndup(list_kind, strlen(list_kind) - strlen("List"));
    if (!*item_kind || item->kind != CONFIG_MAP || config_get(item, "kind") ||
        config_get(item, "apiVersion"))
        return;
    config_set_text(item, "kind", item_kind);
    config_set_text(item, "apiVersion", api_version);
}

/* Sets `*object_slot` to nullptr if the object is stored in the tree. A node without `kind` and
 * `apiVersion` is an error if `is_strict`, and is otherwise ignored. */
static bool read_object(ManifestReader *reader, ConfigNode **object_slot, bool is_strict)
{
    ConfigNode *object = *object_slot;
    const ConfigNode *kind_name = config_get(object, "kind");
    if (!is_strict && !kind_name && !config_get(object, "apiVersion"))
        return true;
    FOR_EACH (entry, object->items)
        if (g_strcmp0((*entry)->key, "description") != 0 &&
            !check_no_c_style_comment(*entry, reader->error))
            return false;
    if (!check_no_c_style_comment(object, reader->error))
        return false;
    const char *api_version = config_get_text(object, "apiVersion");
    if (!kind_name || !kind_name->text || !api_version)
        return set_input_error(reader->error, object->location,
                               "not a Kubernetes object: '%s' is missing",
                               api_version ? "kind" : "apiVersion");
    if (g_str_has_suffix(kind_name->text, "List")) {
        FOR_EACH (item, manifest_get_items(object, "items")) {
            inherit_list_type(*item, kind_name->text, api_version);
            if (!read_object(reader, item, true))
                return false;
        }
        return true;
    }
    const ApiKind *kind = find_supported_kind(kind_name->text, api_version);
    if (!kind && strstr(api_version, KUEUE_API_GROUP) &&
        !g_strv_contains(SKIPPED_KUEUE_KINDS, kind_name->text))
        return reject_kueue_kind(kind_name, reader->error);
    if (!kind)
        return read_unsupported_object(reader, object, kind_name->text);
    if (!kind->is_singleton && !validate_metadata(object, kind, reader->error))
        return false;
    store_object(reader, kind, g_steal_pointer(object_slot));
    return true;
}

static bool read_documents(ManifestReader *reader, const char *text, FileLocation start_location,
                           bool is_strict)
{
    g_autoptr(ConfigNode) documents = config_parse_stream(text, start_location, reader->error);
    if (!documents)
        return false;
    FOR_EACH (document, documents->items) {
        /* `jq .items` outputs a bare list of objects. */
        bool is_list = (*document)->kind == CONFIG_LIST;
        for (int32_t i = 0; i < (is_list ? (*document)->items.count : 1); i++)
            if (!read_object(reader, is_list ? &(*document)->items.data[i] : document, is_strict))
                return false;
    }
    return true;
}

/* Appends the likely causes of `error` that the file's `text` indicates. */
static void append_error_hints(Error *error, const char *text)
{
    if (strstr(text, "{{") && strstr(text, ".Values"))
        g_strlcat(error->message, " (render a Helm chart first, with helm template)",
                  sizeof error->message);
    if (strstr(error->message, "duplicate key 'apiVersion'") ||
        strstr(error->message, "<document start>"))
        g_strlcat(error->message, " (separate objects with a line of ---)", sizeof error->message);
    const char *no_break_space = strstr(text, "\xc2\xa0");
    if (no_break_space) {
        g_autofree char *hint = g_strdup_printf(
            " (line %ld contains a no-break space, U+00A0, which is not whitespace in YAML)",
            get_line_number(text, (size_t)(no_break_space - text)));
        g_strlcat(error->message, hint, sizeof error->message);
    }
}

/* `display_path` is the path as the user specified it, and `path` is its resolved form. */
static bool read_file(ManifestReader *reader, const char *path, const char *display_path,
                      FileLocation reference_location, bool is_strict)
{
    g_autofree char *text = file_read_text(path, reference_location, reader->error);
    if (!text)
        return false;
    ARRAY_PUSH(reader->diagnostics->inputs, input_file_make(display_path, text));
    bool is_success =
        read_documents(reader, text, (FileLocation){g_intern_string(path), 1}, is_strict);
    if (!is_success)
        append_error_hints(reader->error, text);
    return is_success;
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Returns the sorted names of the entries that are not hidden; an empty array if `path` cannot be
 * listed. */
static GPtrArray *list_directory(const char *path)
{
    GPtrArray *entry_names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) directory = g_dir_open(path, 0, nullptr);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (*name != '.')
            g_ptr_array_add(entry_names, g_strdup(name));
    g_ptr_array_sort(entry_names, compare_strings);
    return entry_names;
}

static bool is_yaml_or_json_file(const char *path)
{
    return pattern_matches("\\.(ya?ml|json)$", path, G_REGEX_CASELESS) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool file_mentions_kueue(const char *path)
{
    g_autofree char *text = file_read_text(path, (FileLocation){}, &(Error){});
    return text && strstr(text, KUEUE_API_GROUP);
}

bool path_has_kueue_manifests(const char *path)
{
    /* Only regular files are read, because reading a pipe would consume its content. */
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return file_mentions_kueue(path);
    g_autoptr(GPtrArray) entry_names = list_directory(path);
    for (guint i = 0; i < entry_names->len; i++) {
        g_autofree char *entry_path = g_build_filename(path, entry_names->pdata[i], nullptr);
        if (is_yaml_or_json_file(entry_path) && file_mentions_kueue(entry_path))
            return true;
    }
    return false;
}

/* Like `kubectl apply -f`, does not recurse, because subdirectories often contain alternative
 * versions of the same objects. `path` is the resolved form of `path_node`. */
static bool read_directory(ManifestReader *reader, const ConfigNode *path_node, const char *path)
{
    g_autoptr(GPtrArray) entry_names = list_directory(path);
    for (guint i = 0; i < entry_names->len; i++) {
        g_autofree char *entry_path = g_build_filename(path, entry_names->pdata[i], nullptr);
        g_autofree char *display_path =
            g_build_filename(path_node->text, entry_names->pdata[i], nullptr);
        if (is_yaml_or_json_file(entry_path) &&
            !read_file(reader, entry_path, display_path, path_node->location, false))
            return false;
        if (g_file_test(entry_path, G_FILE_TEST_IS_DIR) && path_has_kueue_manifests(entry_path))
            scenario_add_unmodelled_setting(
                reader->diagnostics, path_node->location,
                "Subdirectory %s is ignored; list it explicitly to read its manifests.",
                display_path);
    }
    return true;
}

static bool read_path(ManifestReader *reader, const ConfigNode *path_node)
{
    if (!path_node->text)
        return set_input_error(
            reader->error, path_node->location,
            "kueue must be the path of a manifest file or directory, or a list of paths");
    g_autofree char *path = config_resolve_path(path_node);
    return g_file_test(path, G_FILE_TEST_IS_DIR)
               ? read_directory(reader, path_node, path)
               : read_file(reader, path, path_node->text, path_node->location, true);
}

bool manifest_read_paths(const ConfigNode *paths, ConfigNode *objects, Scenario *diagnostics,
                         Error *error)
{
    ManifestReader reader = {.objects = objects, .diagnostics = diagnostics, .error = error};
    bool is_list = paths->kind == CONFIG_LIST, is_success = true;
    for (int32_t i = 0; is_success && i < (is_list ? paths->items.count : 1); i++)
        is_success = read_path(&reader, is_list ? paths->items.data[i] : paths);
    g_autofree char *kind_list = format_name_list(&reader.skipped_kinds, 0);
    if (*kind_list)
        scenario_add_unmodelled_setting(diagnostics, reader.first_skipped_location,
                                        "Objects of these kinds are ignored: %s.", kind_list);
    string_table_clear(&reader.object_ids);
    string_table_clear(&reader.skipped_kinds);
    ARRAY_FREE(reader.object_indices);
    return is_success;
}
