#include "policies/kueue/manifests/gpu_type.h"

static const char *const GPU_TYPES[] = {
    "h100", "h200", "h800", "h20", "b200", "b300", "gb200", "gb300", "gh200", "a100", "a800",
    "a10",  "a10g", "a30",  "a40", "l4",   "l40",  "l40s",  "t4",    "v100",  "p100", nullptr};

char *extract_gpu_type(const char *text)
{
    g_autofree char *lower_case_text = g_ascii_strdown(text, -1);
    g_auto(GStrv) tokens = g_strsplit_set(lower_case_text, "-_.", -1);
    for (char **token = tokens; *token; token++)
        if (g_strv_contains(GPU_TYPES, *token))
            return g_strdup(*token);
    return nullptr;
}

char *infer_gpu_type(ManifestItems labels, const char *object_name)
{
    FOR_EACH (label, labels) {
        bool is_gpu_label = strstr((*label)->key, "gpu") || strstr((*label)->key, "accelerator");
        char *gpu_type =
            is_gpu_label && (*label)->text ? extract_gpu_type((*label)->text) : nullptr;
        if (gpu_type)
            return gpu_type;
    }
    return extract_gpu_type(object_name);
}
