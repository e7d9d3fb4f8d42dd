#include "policies/staged/config/stage_adapter.h"

#include "policies/staged/modules.h"
#include "policies/staged/plugin/plugin_order.h"

static_assert(CSIM_PLACEMENT - CSIM_ADMISSION == STAGE_PLACEMENT);

int32_t get_plugin_stage_id(Stage stage)
{
    return CSIM_ADMISSION + (int32_t)stage;
}

/* Copies the built-in module that `plugin` extends, whose struct has `size` bytes, to `adapter`. */
static bool copy_base_module(StageAdapter *adapter, const LoadedModule *plugin, Stage stage,
                             const char *default_name, size_t size, Error *error)
{
    const char *name = plugin->descriptor->like ? plugin->descriptor->like : default_name;
    const StageModule *base_module = find_builtin_module(stage, name);
    if (!base_module)
        return set_module_error(plugin, error, "has .like '%s', which is not a built-in %s module",
                                name, STAGE_REGISTRIES[stage].key);
    memcpy(adapter, base_module, size);
    return true;
}

static bool init_stage(StageAdapter *adapter, const LoadedModule *plugin, Error *error)
{
    switch (plugin->descriptor->stage) {
    case CSIM_ADMISSION:
        return copy_base_module(adapter, plugin, STAGE_ADMISSION, "none", sizeof(AdmissionStage),
                                error);
    case CSIM_ORDER:
        adapter->order = plugin_order_build_stage(plugin->descriptor);
        return true;
    case CSIM_BACKFILL:
        return copy_base_module(adapter, plugin, STAGE_BACKFILL, "easy", sizeof(BackfillStage),
                                error);
    case CSIM_PREEMPTION:
        return copy_base_module(adapter, plugin, STAGE_PREEMPTION, "checkpoint",
                                sizeof(PreemptionStage), error);
    default:
        return true;
    }
}

static int32_t count_settings(const Setting *table)
{
    int32_t setting_count = 0;
    while (table && table[setting_count].key)
        setting_count++;
    return setting_count;
}

bool stage_adapter_init(StageAdapter *adapter, const LoadedModule *plugin, Error *error)
{
    memset(adapter, 0, sizeof *adapter);
    if (!init_stage(adapter, plugin, error))
        return false;
    StageModule base_module = adapter->module;
    int32_t inherited_count = count_settings(base_module.settings);
    /* The plugin's array of values follows the base module's struct, suitably aligned. */
    size_t values_offset =
        (base_module.settings_size / sizeof(SettingValue) + 1) * sizeof(SettingValue);
    Setting *table = g_new0(Setting, inherited_count + plugin->setting_count + 1);
    adapter->module =
        (StageModule){.name = plugin->name,
                      .help = plugin->descriptor->help ? plugin->descriptor->help : "",
                      .settings = table,
                      .settings_size = values_offset + plugin->setting_count * sizeof(SettingValue),
                      .plugin = plugin};
    for (int32_t i = 0; i < inherited_count; i++)
        table[i] = base_module.settings[i];
    for (int32_t i = 0; i < plugin->setting_count; i++) {
        table[inherited_count + i] = plugin->settings[i];
        table[inherited_count + i].offset += values_offset;
        for (int32_t j = 0; j < inherited_count; j++)
            if (g_str_equal(table[j].key, plugin->settings[i].key))
                return set_module_error(plugin, error,
                                        "redefines setting '%s' of built-in module %s",
                                        table[j].key, base_module.name);
    }
    return true;
}

void stage_adapter_clear(StageAdapter *adapter)
{
    g_free((Setting *)adapter->module.settings);
}
