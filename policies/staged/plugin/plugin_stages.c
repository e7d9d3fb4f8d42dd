#include "policies/staged/plugin/plugin_stages.h"

#include <math.h>

struct PluginStages {
    ModuleInstance instances[STAGE_COUNT];
    ARRAY(ModuleInstance *) active_instances;
    int32_t *team_limits;
};

PluginStages *plugin_stages_new(const StagedPolicy *policy, const Scenario *scenario,
                                Engine *engine)
{
    PluginStages *self = g_new0(PluginStages, 1);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        const StageModule *module = staged_policy_get_module(policy, stage);
        if (!module->plugin)
            continue;
        /* The plugin's own values follow the inherited settings; see StageAdapter. */
        const char *settings = policy->settings[stage];
        size_t values_size = module->plugin->setting_count * sizeof(SettingValue);
        const void *values = values_size ? settings + module->settings_size - values_size : nullptr;
        c_module_init_instance(&self->instances[stage], module->plugin, values, scenario, engine);
        ARRAY_PUSH(self->active_instances, &self->instances[stage]);
    }
    if (!self->active_instances.count) {
        g_free(self);
        return nullptr;
    }
    self->team_limits = g_new(int32_t, scenario->teams.count);
    for (int32_t team = 0; team < scenario->teams.count; team++)
        self->team_limits[team] = UNLIMITED;
    FOR_EACH (instance, self->active_instances)
        module_instance_start(*instance);
    return self;
}

void plugin_stages_free(PluginStages *self)
{
    if (!self)
        return;
    FOR_EACH (instance, self->active_instances)
        module_instance_clear(*instance);
    ARRAY_FREE(self->active_instances);
    g_free(self->team_limits);
    g_free(self);
}

ModuleInstance *plugin_stages_get_instance(PluginStages *self, Stage stage)
{
    return &self->instances[stage];
}

void plugin_stages_charge_usage(PluginStages *self, JobId job, int32_t gpus)
{
    FOR_EACH (instance, self->active_instances)
        if ((*instance)->descriptor->charged && gpus)
            module_instance_charge(*instance, job, gpus);
}

void plugin_stages_notify_change(PluginStages *self, int32_t node)
{
    FOR_EACH (instance, self->active_instances)
        module_instance_notify_change(*instance, node);
}

double call_numeric_function(ModuleInstance *instance, const char *function_name, ModuleCall *call)
{
    module_instance_call(instance, call);
    if (isfinite(call->real) || (call->callback == CALL_VICTIM_COST && call->real > 0))
        return call->real;
    report_module_error(instance, ".%s returned %g; expected a finite number", function_name,
                        call->real);
    return 0;
}

/* Admission */

static int32_t query_team_limit(ModuleInstance *instance, int32_t team)
{
    ModuleCall call = {CALL_LIMIT, .index = team};
    module_instance_call(instance, &call);
    int32_t limit = (int32_t)call.integer;
    if (limit < 0)
        report_module_error(instance,
                            ".limit for team %s returned %d; expected a non-negative GPU count",
                            instance->scenario->teams.data[team].name, limit);
    return CLAMP(limit, 0, UNLIMITED);
}

bool plugin_stages_update_team_limits(PluginStages *self, Millis *next_update_time)
{
    ModuleInstance *instance = &self->instances[STAGE_ADMISSION];
    bool has_changed = false;
    instance->wakeup_time = NEVER;
    for (int32_t team = 0; team < instance->scenario->teams.count; team++) {
        int32_t limit = query_team_limit(instance, team);
        has_changed |= limit != self->team_limits[team];
        self->team_limits[team] = limit;
    }
    *next_update_time = MIN(*next_update_time, instance->wakeup_time);
    return has_changed;
}

int32_t plugin_stages_get_team_limit(const PluginStages *self, int32_t team)
{
    return self->team_limits[team];
}

/* Backfill */

int32_t plugin_stages_get_backfill_decision(PluginStages *self, JobId job, bool can_reserve)
{
    ModuleInstance *instance = &self->instances[STAGE_BACKFILL];
    ModuleCall call = {CALL_BLOCKED, job, .integer = CSIM_WAIT};
    module_instance_call(instance, &call);
    int32_t decision = (int32_t)call.integer;
    if (decision == CSIM_PASS_IF_NO_DELAY && !can_reserve)
        report_module_error(instance, ".blocked returned CSIM_PASS_IF_NO_DELAY, but the .like "
                                      "backfill module makes no reservations");
    else if (decision < CSIM_PASS || decision > CSIM_WAIT)
        report_module_error(
            instance,
            ".blocked returned %d; expected CSIM_PASS, CSIM_PASS_IF_NO_DELAY or CSIM_WAIT",
            decision);
    return decision;
}

/* Preemption */

double plugin_stages_get_victim_cost(PluginStages *self, JobId victim,
                                     const JobSignature *preemptor, double default_cost)
{
    ModuleInstance *instance = &self->instances[STAGE_PREEMPTION];
    ModuleCall call = {CALL_VICTIM_COST, victim, .real = default_cost, .signature = preemptor};
    return instance->descriptor->victim_cost ? call_numeric_function(instance, "victim_cost", &call)
                                             : default_cost;
}

Millis plugin_stages_get_notice(PluginStages *self, JobId victim, Millis default_notice)
{
    ModuleInstance *instance = &self->instances[STAGE_PREEMPTION];
    ModuleCall call = {CALL_NOTICE, victim, .integer = default_notice};
    if (instance->descriptor->notice)
        module_instance_call(instance, &call);
    return module_validate_notice(instance, victim, call.integer) ? call.integer : 0;
}
