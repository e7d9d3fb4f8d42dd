#include "sim/experiment/verify/input_files.h"

#include "sim/trace/one_or_many.h"

/* Does nothing unless `section`, which may be nullptr, has the key `file`. */
static void add_file_reference(InputReferences *references, InputFileKind kind, ConfigNode *section)
{
    if (config_get_text(section, "file"))
        ARRAY_PUSH(*references, ((InputReference){kind, section, config_get(section, "file")}));
}

InputReferences list_input_files(ConfigNode *scenario)
{
    InputReferences references = {};
    ConfigNode *modules = config_get(scenario, "modules");
    for (int32_t i = 0; modules && i < modules->items.count; i++)
        if (modules->items.data[i]->text)
            ARRAY_PUSH(references,
                       ((InputReference){INPUT_MODULE, modules, modules->items.data[i]}));
    const ConfigNode *cluster = config_get(scenario, "cluster");
    add_file_reference(&references, INPUT_TOPOLOGY, config_get(cluster, "fabric"));
    add_file_reference(&references, INPUT_FAILURE_LOG, config_get(cluster, "failures"));
    ConfigNode *trace = config_get(scenario, "trace");
    for (int32_t i = 0; trace && i < one_or_many_get_count(trace); i++) {
        ConfigNode *source = one_or_many_get_item(trace, i);
        add_file_reference(&references, INPUT_TRACE, source);
        add_file_reference(&references, INPUT_RATES,
                           config_get(config_get(source, "service"), "replicas"));
    }
    return references;
}

static bool require_regular_file(const ConfigNode *path_node, Error *error)
{
    g_autofree char *path = config_resolve_path(path_node);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           set_input_error(
               error, path_node->location,
               "%s is a pipe, but verify reads it more than once; save it to a regular file",
               path_node->text);
}

bool validate_inputs_are_rereadable(ConfigNode *scenario, Error *error)
{
    InputReferences references = list_input_files(scenario);
    bool ok = true;
    FOR_EACH (reference, references)
        ok = ok && require_regular_file(reference->path_node, error);
    ARRAY_FREE(references);
    return ok;
}
