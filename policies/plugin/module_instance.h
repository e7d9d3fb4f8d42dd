/* The state of one module during one run, and the calls from the simulator into that module. */
#pragma once

#include "policies/common/capacity.h"
#include "policies/common/job_signature.h"
#include "policies/plugin/loaded_module.h"
#include "sim/engine/engine.h"

/* One value for each callback of CsimModule. */
typedef enum {
    CALL_CREATE,
    CALL_DESTROY,
    CALL_CHARGED,
    CALL_REVISED,
    CALL_LIMIT,
    CALL_KEY,
    CALL_SCORE,
    CALL_HORIZON,
    CALL_TEAM_SCORE,
    CALL_BLOCKED,
    CALL_VICTIM_COST,
    CALL_NOTICE,
    CALL_CHOOSE,
    CALL_POOL_COST,
    CALL_SCHEDULE,
    CALL_QUEUED,
    CALL_LEAVING,
    CALL_WITHDRAWN,
} ModuleCallback;

/* The arguments and result of one callback. Fields that the callback does not take are ignored. */
typedef struct {
    ModuleCallback callback;
    int32_t index;   /* the job, team or node argument */
    int64_t integer; /* in: the second integer argument. out: an integer result */
    double real;     /* in: the floating-point argument. out: a floating-point result */
    const JobSignature *signature;
    const IndexArray *nodes;
} ModuleCall;

typedef struct CsimRun ModuleInstance;

struct CsimRun {
    /* Only the C module wrapper uses `host_table`, `jump_buffer` and `self`. CSIM_HOST requires
     * `host_table` to be the first member. */
    const CsimHost *host_table;
    void **jump_buffer; /* of the innermost active callback */
    void *self;         /* the result of the module's `create` */

    /* Runs one callback. Set by the wrapper for the module's language. */
    void (*invoke)(ModuleInstance *instance, ModuleCall *call);
    const ModuleCall *current_call; /* the innermost active callback, or nullptr */
    bool is_created, has_failed;

    const LoadedModule *module;
    const CsimModule *descriptor;
    const SettingValue *setting_values;
    const Scenario *scenario;
    Engine *engine;
    /* nullptr unless the module is a complete scheduler. */
    struct ModuleSchedulerState *scheduler_state;
    /* During a placement, the free resources that the job may use; otherwise nullptr. */
    const Capacity *placement_capacity;

    Millis wakeup_time; /* the earliest time for which a pass was requested, or NEVER */
    uint64_t random_draw_count;
    GString *text_buffer; /* holds the last job name or column value that was formatted */
};

/* Initialises the fields that do not depend on the module's language. The caller must then set
 * `invoke`. `setting_values` has an element for each setting, and must outlive `instance`. */
void module_instance_init(ModuleInstance *instance, const LoadedModule *module,
                          const SettingValue *setting_values, const Scenario *scenario,
                          Engine *engine);
/* Calls the module's `create`. */
void module_instance_start(ModuleInstance *instance);
/* Calls the module's `destroy` if `create` succeeded, even if the module has failed since. */
void module_instance_clear(ModuleInstance *instance);

/* Runs a callback that the module defines, and stores its result in `call`. Does nothing if the
 * module has already failed. A callback that is aborted leaves `call` unchanged. */
static inline void module_instance_call(ModuleInstance *instance, ModuleCall *call)
{
    if (instance->has_failed)
        return;
    const ModuleCall *outer_call = instance->current_call;
    instance->current_call = call;
    instance->invoke(instance, call);
    instance->current_call = outer_call;
}

/* Calls the module's `charged`, if it has one. `gpus` is negative for a release. */
void module_instance_charge(ModuleInstance *instance, JobId job, int32_t gpus);
/* Calls the module's `revised`, if it has one. `node` is NONE if limits have changed. */
void module_instance_notify_change(ModuleInstance *instance, int32_t node);

/* Marks the module as failed and stops the run. Only the run's first error is retained. The
 * formatted text follows "module 'NAME' (PATH) failed at TIME s: ". Returns false. */
[[gnu::cold]] bool report_module_error(ModuleInstance *instance, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
/* Returns the trace's id of `job`, in `instance->text_buffer`. */
const char *module_format_job_name(ModuleInstance *instance, JobId job);
/* Reports a module error unless the `notice` for `job` is in [0, MAX_SIM_TIME]. */
[[nodiscard]] bool module_validate_notice(ModuleInstance *instance, JobId job, Millis notice);
