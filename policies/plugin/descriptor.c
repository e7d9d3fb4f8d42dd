#include "policies/plugin/descriptor.h"

#include "sim/util/pattern.h"

constexpr int MAX_SETTINGS = 200;

#define FIELD_END_OFFSET(Struct, field) (offsetof(Struct, field) + sizeof(((Struct *)0)->field))

/* The sizes in version 1 of the interface. A field that a later version adds may be read only if
 * the size that the module declares includes it. */
constexpr size_t MIN_DESCRIPTOR_SIZE = FIELD_END_OFFSET(CsimModule, duties);
constexpr size_t MIN_SETTING_SIZE = FIELD_END_OFFSET(CsimSetting, choices);

constexpr SettingType SETTING_TYPES[] = {
    [CSIM_NUMBER] = SETTING_NUMBER,     [CSIM_INTEGER] = SETTING_INTEGER,
    [CSIM_FRACTION] = SETTING_FRACTION, [CSIM_DURATION] = SETTING_DURATION,
    [CSIM_FLAG] = SETTING_BOOL,         [CSIM_CHOICE] = SETTING_CHOICE,
    [CSIM_TEXT] = SETTING_TEXT,
};

static bool validate_version(const LoadedModule *module, Error *error)
{
    const CsimModule *descriptor = module->descriptor;
    if (descriptor->version < 1 || descriptor->version > CSIM_VERSION)
        return set_module_error(
            module, error,
            "was built for module interface version %u, but this program supports version %d; "
            "rebuild it against this program's clustersim_module.h",
            descriptor->version, CSIM_VERSION);
    if (descriptor->size < MIN_DESCRIPTOR_SIZE || descriptor->setting_size < MIN_SETTING_SIZE)
        return set_module_error(module, error,
                                "has a descriptor that is too small for module interface version "
                                "%u; define it with CSIM_MODULE(...)",
                                descriptor->version);
    return true;
}

static bool validate_stage_fields(const LoadedModule *module, Error *error)
{
    const CsimModule *descriptor = module->descriptor;
    if (descriptor->stage < CSIM_ADMISSION || descriptor->stage > CSIM_SCHEDULER)
        return set_module_error(module, error, "requires a valid .stage, such as CSIM_ORDER");
    const struct {
        const char *name;
        int32_t stage;
        bool is_set, is_required;
    } fields[] = {
        {"limit", CSIM_ADMISSION, descriptor->limit, true},
        {"key", CSIM_ORDER, descriptor->key, false},
        {"score", CSIM_ORDER, descriptor->score, descriptor->horizon},
        {"horizon", CSIM_ORDER, descriptor->horizon, false},
        {"team_score", CSIM_ORDER, descriptor->team_score, false},
        {"blocked", CSIM_BACKFILL, descriptor->blocked, true},
        {"victim_cost", CSIM_PREEMPTION, descriptor->victim_cost, false},
        {"notice", CSIM_PREEMPTION, descriptor->notice, false},
        {"choose", CSIM_PLACEMENT, descriptor->choose, true},
        {"pool_cost", CSIM_PLACEMENT, descriptor->pool_cost, false},
        {"schedule", CSIM_SCHEDULER, descriptor->schedule, true},
        {"queued", CSIM_SCHEDULER, descriptor->queued, false},
        {"leaving", CSIM_SCHEDULER, descriptor->leaving, false},
        {"withdrawn", CSIM_SCHEDULER, descriptor->withdrawn, false},
        {"duties", CSIM_SCHEDULER, descriptor->duties, false},
    };
    const char *stage_name = MODULE_STAGE_NAMES[descriptor->stage];
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (fields[i].stage != descriptor->stage && fields[i].is_set)
            return set_module_error(
                module, error, "has stage %s, but sets .%s, which belongs to stage %s", stage_name,
                fields[i].name, MODULE_STAGE_NAMES[fields[i].stage]);
        if (fields[i].stage == descriptor->stage && fields[i].is_required && !fields[i].is_set)
            return set_module_error(module, error, "has stage %s, which requires .%s", stage_name,
                                    fields[i].name);
    }
    bool supports_like = descriptor->stage == CSIM_ADMISSION ||
                         descriptor->stage == CSIM_BACKFILL || descriptor->stage == CSIM_PREEMPTION;
    return !descriptor->like || supports_like ||
           set_module_error(module, error, "has stage %s, which does not support .like",
                            stage_name);
}

/* The stride is the size of CsimSetting in the header that the module was compiled with. */
static const CsimSetting *get_declared_setting(const CsimModule *descriptor, int32_t index)
{
    return (const void *)((const char *)descriptor->settings +
                          (size_t)index * descriptor->setting_size);
}

/* Returns the error text, or nullptr if `declared_setting` is valid. */
static const char *find_setting_error(const LoadedModule *module,
                                      const CsimSetting *declared_setting)
{
    if (!pattern_matches("^[\\w-]+\\z", declared_setting->key, 0))
        return "the key must contain only letters, digits, - and _";
    if (declared_setting->type < CSIM_NUMBER || declared_setting->type > CSIM_TEXT)
        return "the type must be a constant such as CSIM_NUMBER";
    if (declared_setting->type == CSIM_CHOICE &&
        !(declared_setting->choices && declared_setting->choices[0]))
        return "CSIM_CHOICE requires .choices";
    for (const Setting *previous_setting = module->settings; previous_setting->key;
         previous_setting++)
        if (g_str_equal(previous_setting->key, declared_setting->key))
            return "duplicate key";
    return nullptr;
}

static bool validate_default_value(const LoadedModule *module, Setting setting, Error *error)
{
    g_autoptr(ConfigNode) node = config_new_scalar(setting.default_value, (FileLocation){});
    setting.offset = 0;
    Error cause;
    return setting_bind(node, &setting, &(SettingValue){}, &cause) ||
           set_module_error(module, error, "has an invalid .fallback: %s", cause.message);
}

static bool import_setting(LoadedModule *module, int32_t index, Error *error)
{
    const CsimSetting *declared_setting = get_declared_setting(module->descriptor, index);
    const char *error_text = find_setting_error(module, declared_setting);
    if (error_text)
        return set_module_error(module, error, "has an invalid setting '%s': %s",
                                declared_setting->key, error_text);
    bool is_integer = declared_setting->type == CSIM_INTEGER;
    Setting *setting = &module->settings[index];
    *setting = (Setting){
        .key = declared_setting->key,
        .type = SETTING_TYPES[declared_setting->type],
        .offset = index * sizeof(SettingValue),
        .default_value = declared_setting->fallback,
        .help = declared_setting->help ? declared_setting->help : "",
        .min = is_integer ? MAX(declared_setting->least, INT32_MIN) : declared_setting->least,
        .max = is_integer ? MIN(declared_setting->most, INT32_MAX) : declared_setting->most,
        .choices = declared_setting->choices,
        .required = !declared_setting->fallback};
    return setting->required || validate_default_value(module, *setting, error);
}

bool module_import_descriptor(LoadedModule *module, Error *error)
{
    if (!validate_version(module, error) || !validate_stage_fields(module, error))
        return false;
    while (module->descriptor->settings &&
           get_declared_setting(module->descriptor, module->setting_count)->key)
        if (++module->setting_count > MAX_SETTINGS)
            return set_module_error(module, error, "exceeds the maximum of %d settings",
                                    MAX_SETTINGS);
    module->settings = g_new0(Setting, module->setting_count + 1);
    for (int32_t index = 0; index < module->setting_count; index++)
        if (!import_setting(module, index, error))
            return false;
    return true;
}
