#include "policies/plugin/c_module_wrapper.h"

#include "policies/plugin/host_actions.h"
#include "policies/plugin/host_queries.h"

/* Calls into the module */

static void dispatch_callback(ModuleInstance *instance, ModuleCall *call)
{
    const CsimModule *descriptor = instance->descriptor;
    const CsimKind *kind = (const CsimKind *)call->signature;
    void *self = instance->self;
    int32_t index = call->index;
    switch (call->callback) {
    case CALL_CREATE:
        instance->self = descriptor->create(instance);
        break;
    case CALL_DESTROY:
        descriptor->destroy(self, instance);
        break;
    case CALL_CHARGED:
        descriptor->charged(self, instance, index, (int32_t)call->integer);
        break;
    case CALL_REVISED:
        descriptor->revised(self, instance, index);
        break;
    case CALL_LIMIT:
        call->integer = descriptor->limit(self, instance, index);
        break;
    case CALL_KEY:
        call->real = descriptor->key(self, instance, index);
        break;
    case CALL_SCORE:
        call->real = descriptor->score(self, instance, kind, call->real, call->integer);
        break;
    case CALL_HORIZON:
        call->integer = descriptor->horizon(self, instance, call->real);
        break;
    case CALL_TEAM_SCORE:
        call->real = descriptor->team_score(self, instance, index);
        break;
    case CALL_BLOCKED:
        call->integer = descriptor->blocked(self, instance, index);
        break;
    case CALL_VICTIM_COST:
        call->real = descriptor->victim_cost(self, instance, index, kind);
        break;
    case CALL_NOTICE:
        call->integer = descriptor->notice(self, instance, index, call->integer);
        break;
    case CALL_CHOOSE:
        call->integer = descriptor->choose(self, instance, index, (int32_t)call->integer,
                                           call->nodes->data, call->nodes->count);
        break;
    case CALL_POOL_COST:
        call->integer = descriptor->pool_cost(self, instance, index, (int32_t)call->integer);
        break;
    case CALL_SCHEDULE:
        descriptor->schedule(self, instance);
        break;
    case CALL_QUEUED:
        descriptor->queued(self, instance, index);
        break;
    case CALL_LEAVING:
        descriptor->leaving(self, instance, index);
        break;
    case CALL_WITHDRAWN:
        descriptor->withdrawn(self, instance, index);
        break;
    }
}

/* Uses __builtin_setjmp, because an order module's callbacks run many times per job and the C
 * library's setjmp would double their run time. */
static void invoke_callback(ModuleInstance *instance, ModuleCall *call)
{
    void *jump_buffer[5]; /* the size that __builtin_setjmp requires */
    void **outer_jump_buffer = instance->jump_buffer;
    instance->jump_buffer = jump_buffer;
    if (__builtin_setjmp(jump_buffer) == 0)
        dispatch_callback(instance, call);
    instance->jump_buffer = outer_jump_buffer;
}

[[noreturn]] static void abort_callback(ModuleInstance *instance)
{
    __builtin_longjmp(instance->jump_buffer, 1);
}

/* Calls from the module */

static inline void abort_callback_on_failure(ModuleInstance *instance, bool is_success)
{
    if (!is_success)
        abort_callback(instance);
}

static int64_t get_wall_time_or_abort(ModuleInstance *instance, int64_t time)
{
    int64_t wall_time;
    abort_callback_on_failure(instance, host_get_wall_time(instance, time, &wall_time));
    return wall_time;
}

static double get_numeric_setting_or_abort(ModuleInstance *instance, int32_t index)
{
    double value;
    abort_callback_on_failure(instance, host_get_numeric_setting(instance, index, &value));
    return value;
}

static const char *get_text_setting_or_abort(ModuleInstance *instance, int32_t index)
{
    const char *value;
    abort_callback_on_failure(instance, host_get_text_setting(instance, index, &value));
    return value;
}

static int32_t count_items_or_abort(ModuleInstance *instance, int32_t list_id)
{
    int32_t item_count;
    abort_callback_on_failure(instance, host_count_items(instance, list_id, &item_count));
    return item_count;
}

static const char *get_item_name_or_abort(ModuleInstance *instance, int32_t list_id, int32_t index)
{
    const char *name;
    abort_callback_on_failure(instance, host_get_item_name(instance, list_id, index, &name));
    return name;
}

static int64_t get_job_attribute_or_abort(ModuleInstance *instance, JobId job, int32_t attribute)
{
    int64_t value;
    abort_callback_on_failure(instance, host_get_job_attribute(instance, job, attribute, &value));
    return value;
}

static int32_t get_kind_attribute_or_abort(ModuleInstance *instance, const CsimKind *kind,
                                           int32_t attribute)
{
    int32_t value;
    abort_callback_on_failure(instance, host_get_kind_attribute(instance, kind, attribute, &value));
    return value;
}

static const char *get_job_column_or_abort(ModuleInstance *instance, JobId job, const char *column)
{
    const char *value;
    abort_callback_on_failure(instance, host_get_job_column(instance, job, column, &value));
    return value;
}

static int32_t get_node_allocation_or_abort(ModuleInstance *instance, JobId job, int32_t index,
                                            int32_t *gpus)
{
    NodeAllocation node_allocation;
    abort_callback_on_failure(instance,
                              host_get_node_allocation(instance, job, index, &node_allocation));
    if (gpus)
        *gpus = node_allocation.resources.gpus;
    return node_allocation.node;
}

static double get_team_attribute_or_abort(ModuleInstance *instance, int32_t team, int32_t attribute)
{
    double value;
    abort_callback_on_failure(instance, host_get_team_attribute(instance, team, attribute, &value));
    return value;
}

static int32_t get_node_attribute_or_abort(ModuleInstance *instance, int32_t node,
                                           int32_t attribute)
{
    int32_t value;
    abort_callback_on_failure(instance, host_get_node_attribute(instance, node, attribute, &value));
    return value;
}

static bool is_node_eligible_or_abort(ModuleInstance *instance, JobId job, int32_t node)
{
    bool is_eligible;
    abort_callback_on_failure(instance, host_is_node_eligible(instance, job, node, &is_eligible));
    return is_eligible;
}

static void fail_run_or_abort(ModuleInstance *instance, const char *message)
{
    abort_callback_on_failure(instance, host_fail(instance, message));
}

static void request_wakeup_or_abort(ModuleInstance *instance, int64_t time)
{
    abort_callback_on_failure(instance, host_request_wakeup(instance, time));
}

static JobId find_next_job_or_abort(ModuleInstance *instance, int32_t job_state, JobId previous_job)
{
    JobId job;
    abort_callback_on_failure(instance,
                              host_find_next_job(instance, job_state, previous_job, &job));
    return job;
}

static int32_t check_limits_or_abort(ModuleInstance *instance, JobId job, int32_t gpus)
{
    int32_t reason;
    abort_callback_on_failure(instance, host_check_limits(instance, job, gpus, &reason));
    return reason;
}

static bool check_fit_or_abort(ModuleInstance *instance, JobId job, const JobId *excluded_jobs,
                               int32_t excluded_count)
{
    bool fits;
    abort_callback_on_failure(instance,
                              host_check_fit(instance, job, excluded_jobs, excluded_count, &fits));
    return fits;
}

static bool start_job_or_abort(ModuleInstance *instance, JobId job)
{
    bool has_started;
    abort_callback_on_failure(instance, host_start_job(instance, job, &has_started));
    return has_started;
}

static void place_job_or_abort(ModuleInstance *instance, JobId job, const int32_t *nodes,
                               const int32_t *gpus, int32_t node_count)
{
    abort_callback_on_failure(instance, host_place_job(instance, job, nodes, gpus, node_count));
}

static void preempt_job_or_abort(ModuleInstance *instance, JobId job, JobId preemptor,
                                 Millis notice, int32_t mode)
{
    abort_callback_on_failure(instance, host_preempt_job(instance, job, preemptor, notice, mode));
}

static void reject_job_or_abort(ModuleInstance *instance, JobId job)
{
    abort_callback_on_failure(instance, host_reject_job(instance, job));
}

static void set_wait_reason_or_abort(ModuleInstance *instance, JobId job, int32_t reason,
                                     JobId blocking_job, const char *detail)
{
    abort_callback_on_failure(instance,
                              host_set_wait_reason(instance, job, reason, blocking_job, detail));
}

static void set_standby_or_abort(ModuleInstance *instance, JobId job, int32_t gpus)
{
    abort_callback_on_failure(instance, host_set_standby(instance, job, gpus));
}

static void halt_run_or_abort(ModuleInstance *instance, bool is_deadlock, const JobId *jobs,
                              int32_t job_count)
{
    abort_callback_on_failure(instance, host_halt_run(instance, is_deadlock, jobs, job_count));
}

static const CsimHost HOST_TABLE = {
    .size = sizeof(CsimHost),
    .now = host_get_time,
    .wall_clock = get_wall_time_or_abort,
    .setting = get_numeric_setting_or_abort,
    .text = get_text_setting_or_abort,
    .count = count_items_or_abort,
    .name = get_item_name_or_abort,
    .job = get_job_attribute_or_abort,
    .kind = get_kind_attribute_or_abort,
    .column = get_job_column_or_abort,
    .held_node = get_node_allocation_or_abort,
    .team = get_team_attribute_or_abort,
    .node = get_node_attribute_or_abort,
    .may_use = is_node_eligible_or_abort,
    .random = host_draw_random,
    .fail = fail_run_or_abort,
    .wake = request_wakeup_or_abort,
    .next = find_next_job_or_abort,
    .bar = check_limits_or_abort,
    .fits = check_fit_or_abort,
    .start = start_job_or_abort,
    .place = place_job_or_abort,
    .evict = preempt_job_or_abort,
    .reject = reject_job_or_abort,
    .explain = set_wait_reason_or_abort,
    .stand_by = set_standby_or_abort,
    .halt = halt_run_or_abort,
};

void c_module_init_instance(ModuleInstance *instance, const LoadedModule *module,
                            const SettingValue *setting_values, const Scenario *scenario,
                            Engine *engine)
{
    module_instance_init(instance, module, setting_values, scenario, engine);
    instance->host_table = &HOST_TABLE;
    instance->invoke = invoke_callback;
}
