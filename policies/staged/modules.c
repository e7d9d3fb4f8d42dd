#include "policies/staged/modules.h"

#include "policies/staged/order/starvation_guard.h"

#define MODULE_LIST(...) ((const StageModule *const[]){__VA_ARGS__, nullptr})

const StageRegistry STAGE_REGISTRIES[STAGE_COUNT] = {
    [STAGE_ADMISSION] = {"admission", MODULE_LIST(&ADMIT_ALL.module, &ADMIT_STATIC_QUOTA.module,
                                                  &ADMIT_COHORT.module)},
    [STAGE_ORDER] = {"order",
                     MODULE_LIST(&ORDER_FIFO.module, &ORDER_PRIORITY.module, &ORDER_SJF.module,
                                 &ORDER_FAIR_SHARE.module, &ORDER_FAIR_TREE.module,
                                 &ORDER_TIME_BUDGET.module, &ORDER_TIME_AWARE.module)},
    [STAGE_BACKFILL] = {"backfill",
                        MODULE_LIST(&BACKFILL_NONE.module, &BACKFILL_GREEDY.module,
                                    &BACKFILL_EASY.module, &BACKFILL_CONSERVATIVE.module)},
    [STAGE_PREEMPTION] = {"preemption",
                          MODULE_LIST(&PREEMPT_NONE.module, &PREEMPT_REQUEUE.module,
                                      &PREEMPT_CHECKPOINT.module, &PREEMPT_CANCEL.module)},
    [STAGE_PLACEMENT] = {"placement", MODULE_LIST(&PLACE_PACK.module, &PLACE_SPREAD.module,
                                                  &PLACE_TOPOLOGY.module)},
};

const char *const STAGED_PRESET_NAMES[] = {"static-quota", "fair-share", "cohort", "preempt",
                                           "fifo",         "sjf",        nullptr};

#define PRESET(admission, order, backfill, preemption, placement)                                  \
    {&ADMIT_##admission.module, &ORDER_##order.module, &BACKFILL_##backfill.module,                \
     &PREEMPT_##preemption.module, &PLACE_##placement.module}

const StageModule *const STAGED_PRESET_MODULES[][STAGE_COUNT] = {
    PRESET(STATIC_QUOTA, FIFO, EASY, NONE, PACK),           /* static-quota */
    PRESET(ALL, FAIR_SHARE, EASY, NONE, PACK),              /* fair-share */
    PRESET(COHORT, PRIORITY, EASY, REQUEUE, PACK),          /* cohort */
    PRESET(COHORT, FAIR_SHARE, EASY, CHECKPOINT, TOPOLOGY), /* preempt */
    PRESET(ALL, FIFO, NONE, NONE, PACK),                    /* fifo */
    PRESET(ALL, SJF, NONE, NONE, PACK),                     /* sjf */
};
static_assert(G_N_ELEMENTS(STAGED_PRESET_NAMES) == G_N_ELEMENTS(STAGED_PRESET_MODULES) + 1);

const StageModule *find_builtin_module(Stage stage, const char *name)
{
    for (const StageModule *const *module = STAGE_REGISTRIES[stage].modules; *module; module++)
        if (g_ascii_strcasecmp((*module)->name, name) == 0)
            return *module;
    return nullptr;
}

void append_module_help(GString *text, const StageModule *module)
{
    g_string_append_printf(text, "  %-13s %s\n", module->name, module->help);
    for (const Setting *setting = module->settings; setting && setting->key; setting++)
        g_string_append_printf(text, "%18s%s (%s): %s\n", "", setting->key,
                               setting->required        ? "required"
                               : setting->default_value ? setting->default_value
                                                        : "none",
                               setting->help);
}

char *format_builtin_modules_help()
{
    GString *text = g_string_new("Presets (admission, order, backfill, preemption, placement):\n");
    for (int preset_index = 0; STAGED_PRESET_NAMES[preset_index]; preset_index++) {
        g_string_append_printf(text, "  %-14s", STAGED_PRESET_NAMES[preset_index]);
        for (Stage stage = 0; stage < STAGE_COUNT; stage++)
            g_string_append_printf(text, "%s%s", STAGED_PRESET_MODULES[preset_index][stage]->name,
                                   stage + 1 < STAGE_COUNT ? ", " : "\n");
    }
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        g_string_append_printf(text, "\npolicy.%s:\n", STAGE_REGISTRIES[stage].key);
        for (const StageModule *const *module = STAGE_REGISTRIES[stage].modules; *module; module++)
            append_module_help(text, *module);
    }
    g_string_append(text, "\npolicy:\n");
    append_module_help(text, &(StageModule){.name = "starvation",
                                            .help = "starvation guards for large jobs",
                                            .settings = STARVATION_SETTINGS});
    return g_string_free(text, FALSE);
}
