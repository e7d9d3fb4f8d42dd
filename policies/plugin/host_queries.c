#include "policies/plugin/host_queries.h"

#include "sim/trace/formats/native_writer.h"
#include "sim/util/random.h"

#include <math.h>

/* The internal and public constants below must be equal, because values are not converted. */
static_assert(CSIM_NODE_TOP - CSIM_NODE_LEAF < MAX_SWITCH_LEVELS);
static_assert(CSIM_NONE == NONE && CSIM_NEVER == NEVER && CSIM_UNLIMITED == UNLIMITED);
static_assert((int)CSIM_ABSENT == JOB_PHASE_INACTIVE && (int)CSIM_WAITING == JOB_PHASE_PENDING &&
              (int)CSIM_RUNNING == JOB_PHASE_RUNNING && (int)CSIM_LEAVING == JOB_PHASE_TERMINATING);

/* Time and random numbers */

Millis host_get_time(ModuleInstance *instance)
{
    return engine_get_time(instance->engine);
}

bool host_get_wall_time(ModuleInstance *instance, Millis time, Millis *wall_time)
{
    if (time < -MAX_SIM_TIME || time > 2 * MAX_SIM_TIME)
        return report_module_error(
            instance, "time %.3f s is out of range for wall-clock conversion", to_seconds(time));
    *wall_time = calendar_to_wall_time(scenario_get_calendar(instance->scenario), time);
    return true;
}

double host_draw_random(ModuleInstance *instance)
{
    return hash_to_fraction(instance->scenario->seed,
                            MODULE_STAGE_NAMES[instance->descriptor->stage],
                            instance->random_draw_count++);
}

/* Settings */

static inline bool validate_setting(ModuleInstance *instance, int32_t index, bool expects_text)
{
    const LoadedModule *module = instance->module;
    if (index < 0 || index >= module->setting_count)
        return report_module_error(instance, "setting index %d is out of range [0, %d)", index,
                                   module->setting_count);
    return expects_text == (module->settings[index].type == SETTING_TEXT) ||
           report_module_error(instance, "setting '%s' must be read with %s",
                               module->settings[index].key,
                               expects_text ? "csim_setting" : "csim_text");
}

static double convert_to_double(const SettingValue *value, SettingType type)
{
    switch (type) {
    case SETTING_BOOL:
        return value->flag;
    case SETTING_INTEGER:
    case SETTING_CHOICE:
        return value->integer;
    case SETTING_DURATION:
        return (double)value->duration;
    default:
        return value->number;
    }
}

bool host_get_numeric_setting(ModuleInstance *instance, int32_t index, double *value)
{
    if (!validate_setting(instance, index, false))
        return false;
    *value =
        convert_to_double(&instance->setting_values[index], instance->module->settings[index].type);
    return true;
}

bool host_get_text_setting(ModuleInstance *instance, int32_t index, const char **value)
{
    if (!validate_setting(instance, index, true))
        return false;
    *value = instance->setting_values[index].text;
    return true;
}

/* Lists and argument validation */

static inline int32_t get_list_length(const Scenario *scenario, int32_t list_id)
{
    switch (list_id) {
    case CSIM_JOBS:
        return scenario->trace.jobs.count;
    case CSIM_TEAMS:
        return scenario->teams.count;
    case CSIM_USERS:
        return scenario->trace.users.strings.count;
    case CSIM_CLASSES:
        return scenario->classes.count;
    case CSIM_NODES:
        return scenario->cluster.nodes.count;
    default:
        return scenario->cluster.pools.count;
    }
}

bool host_count_items(ModuleInstance *instance, int32_t list_id, int32_t *item_count)
{
    *item_count = get_list_length(instance->scenario, list_id);
    return (list_id >= CSIM_JOBS && list_id <= CSIM_POOLS) ||
           report_module_error(
               instance, "list %d is invalid; expected a constant such as CSIM_TEAMS", list_id);
}

bool host_validate_index(ModuleInstance *instance, int32_t list_id, int32_t index)
{
    static const char *const ITEM_NOUNS[] = {"job", "team", "user", "class", "node", "pool"};
    int32_t item_count;
    return host_count_items(instance, list_id, &item_count) &&
           ((index >= 0 && index < item_count) ||
            report_module_error(instance, "%s index %d is out of range [0, %d)",
                                ITEM_NOUNS[list_id - CSIM_JOBS], index, item_count));
}

bool host_validate_gpus(ModuleInstance *instance, const char *function_name, int32_t gpus,
                        int32_t min_gpus)
{
    return (gpus >= min_gpus && gpus <= MAX_GPUS) ||
           report_module_error(instance, "%s: GPU count %d is out of range [%d, %d]", function_name,
                               gpus, min_gpus, MAX_GPUS);
}

static const char *get_item_name(ModuleInstance *instance, int32_t list_id, int32_t index)
{
    const Scenario *scenario = instance->scenario;
    switch (list_id) {
    case CSIM_JOBS:
        return module_format_job_name(instance, index);
    case CSIM_TEAMS:
        return scenario->teams.data[index].name;
    case CSIM_USERS:
        return scenario->trace.users.strings.data[index];
    case CSIM_CLASSES:
        return scenario->classes.data[index].name;
    case CSIM_NODES:
        return scenario->cluster.nodes.data[index].name;
    default:
        return scenario->cluster.pools.data[index].name;
    }
}

bool host_get_item_name(ModuleInstance *instance, int32_t list_id, int32_t index, const char **name)
{
    if (!host_validate_index(instance, list_id, index))
        return false;
    *name = get_item_name(instance, list_id, index);
    return true;
}

/* Jobs */

static int32_t convert_job_result(JobResult result)
{
    return result.end == UNSET             ? NONE
           : result.state == JOB_COMPLETED ? CSIM_COMPLETED
           : result.state == JOB_TIMEOUT   ? CSIM_TIMED_OUT
                                           : CSIM_CANCELLED;
}

/* For the attributes from CSIM_JOB_STATE to CSIM_JOB_FATE, which change during the run. */
static int64_t get_dynamic_job_attribute(const Engine *engine, JobId job, int32_t attribute)
{
    JobView job_view = engine_get_job_view(engine, job);
    switch (attribute) {
    case CSIM_JOB_STATE:
        return job_view.phase;
    case CSIM_JOB_WAITING_SINCE:
        return engine_get_time(engine) - job_view.wait_time;
    case CSIM_JOB_HELD_GPUS:
        return job_view.gpus;
    case CSIM_JOB_HELD_NODES:
        return job_view.allocation ? job_view.allocation->count : 0;
    case CSIM_JOB_START:
        return job_view.allocation ? job_view.start_time : NONE;
    case CSIM_JOB_END:
        return job_view.allocation ? job_view.end_time : NONE;
    case CSIM_JOB_UNSAVED_WORK:
        return job_view.phase == JOB_PHASE_RUNNING ? engine_get_unsaved_work(engine, job) : 0;
    default:
        return convert_job_result(job_view.result);
    }
}

static int64_t get_job_attribute(const ModuleInstance *instance, JobId job_id, int32_t attribute)
{
    const Scenario *scenario = instance->scenario;
    const Job *job = &scenario->trace.jobs.data[job_id];
    switch (attribute) {
    case CSIM_JOB_TEAM:
        return job->team;
    case CSIM_JOB_CLASS:
        return job->job_class;
    case CSIM_JOB_PRIORITY:
        return job->priority;
    case CSIM_JOB_LEAST_GPUS:
        return job_get_min_gpus(scenario, job);
    case CSIM_JOB_GPUS:
        return job->gpus;
    case CSIM_JOB_USER:
        return job->user;
    case CSIM_JOB_SUBMIT:
        return job->submit_time;
    case CSIM_JOB_ELIGIBLE:
        return job->eligible_time;
    case CSIM_JOB_TIME_LIMIT:
        return job->time_limit;
    case CSIM_JOB_LENGTH:
        return engine_get_expected_duration(instance->engine, job_id);
    case CSIM_JOB_TRUE_DURATION:
        return job->duration;
    case CSIM_JOB_NODES:
        return trace_get_attributes(&scenario->trace, job)->node_count;
    case CSIM_JOB_PODS:
        return trace_get_attributes(&scenario->trace, job)->pod_count;
    case CSIM_JOB_MILLICPUS:
        return trace_get_attributes(&scenario->trace, job)->millicpus;
    case CSIM_JOB_MEMORY_MIB:
        return trace_get_attributes(&scenario->trace, job)->memory_mib;
    case CSIM_JOB_IS_REPLICA:
        return job_is_replica(scenario, job);
    case CSIM_JOB_PREEMPTIBLE:
        return scenario->classes.data[job->job_class].preemptible;
    case CSIM_JOB_PROTECTED:
        return MAX(job_get_protected_runtime(scenario, job), 0);
    case CSIM_JOB_NOTICE:
        return job_get_notice(scenario, job, NONE);
    default:
        return get_dynamic_job_attribute(instance->engine, job_id, attribute);
    }
}

bool host_get_job_attribute(ModuleInstance *instance, JobId job, int32_t attribute, int64_t *value)
{
    if (!host_validate_index(instance, CSIM_JOBS, job))
        return false;
    if (attribute < CSIM_JOB_TEAM || attribute > CSIM_JOB_FATE)
        return report_module_error(instance, "csim_job: attribute %d is not a CSIM_JOB_ constant",
                                   attribute);
    *value = get_job_attribute(instance, job, attribute);
    return true;
}

bool host_get_kind_attribute(ModuleInstance *instance, const CsimKind *kind, int32_t attribute,
                             int32_t *value)
{
    const JobSignature *signature = instance->current_call->signature;
    if (!kind || kind != (const CsimKind *)signature)
        return report_module_error(
            instance, "csim_kind: a CsimKind is valid only during the callback that received it");
    if (attribute < CSIM_JOB_TEAM || attribute > CSIM_JOB_LEAST_GPUS)
        return report_module_error(instance,
                                   "csim_kind: attribute %d is not CSIM_JOB_TEAM, CSIM_JOB_CLASS, "
                                   "CSIM_JOB_PRIORITY or CSIM_JOB_LEAST_GPUS",
                                   attribute);
    *value = attribute == CSIM_JOB_TEAM       ? signature->team
             : attribute == CSIM_JOB_CLASS    ? signature->job_class
             : attribute == CSIM_JOB_PRIORITY ? signature->priority
                                              : signature->gpus;
    return true;
}

bool host_get_job_column(ModuleInstance *instance, JobId job, const char *column,
                         const char **value)
{
    if (!host_validate_index(instance, CSIM_JOBS, job))
        return false;
    if (!column ||
        !native_format_attribute(&instance->scenario->trace, job, column, instance->text_buffer))
        return report_module_error(instance, "csim_column: unsupported column '%s'",
                                   column ? column : "");
    *value = instance->text_buffer->str;
    return true;
}

bool host_get_node_allocation(ModuleInstance *instance, JobId job, int32_t index,
                              NodeAllocation *node_allocation)
{
    if (!host_validate_index(instance, CSIM_JOBS, job))
        return false;
    const Allocation *allocation = engine_get_job_view(instance->engine, job).allocation;
    int32_t node_count = allocation ? allocation->count : 0;
    if (index < 0 || index >= node_count)
        return report_module_error(instance, "node index %d of job %s is out of range [0, %d)",
                                   index, module_format_job_name(instance, job), node_count);
    *node_allocation = allocation->data[index];
    return true;
}

/* Teams */

static double get_team_attribute(const ModuleInstance *instance, int32_t team, int32_t attribute)
{
    /* In the order of CSIM_TEAM_QUOTA to CSIM_TEAM_BUDGET. */
    static constexpr LimitKind LIMIT_KINDS[] = {LIMIT_QUOTA, LIMIT_FLOOR,  LIMIT_CEILING,
                                                LIMIT_LEND,  LIMIT_WEIGHT, LIMIT_BUDGET};
    if (attribute == CSIM_TEAM_HELD_GPUS)
        return engine_get_team_gpus(instance->engine, team);
    if (attribute == CSIM_TEAM_PARENT)
        return instance->scenario->teams.data[team].parent;
    return team_get_limit(instance->scenario, team, LIMIT_KINDS[attribute - CSIM_TEAM_QUOTA],
                          engine_get_time(instance->engine), nullptr);
}

bool host_get_team_attribute(ModuleInstance *instance, int32_t team, int32_t attribute,
                             double *value)
{
    if (!host_validate_index(instance, CSIM_TEAMS, team))
        return false;
    if (attribute < CSIM_TEAM_HELD_GPUS || attribute > CSIM_TEAM_PARENT)
        return report_module_error(instance, "csim_team: attribute %d is not a CSIM_TEAM_ constant",
                                   attribute);
    *value = get_team_attribute(instance, team, attribute);
    return true;
}

/* Nodes */

/* During a placement, the result includes only the resources that the job may use. */
static Resources get_free_resources(const ModuleInstance *instance, int32_t node)
{
    const Cluster *cluster = &instance->scenario->cluster;
    const Capacity *capacity = instance->placement_capacity;
    if (!capacity)
        return engine_is_node_up(instance->engine, node)
                   ? engine_get_free_resources(instance->engine, node)
                   : (Resources){};
    if (capacity->zone != &cluster->zones.data[cluster->nodes.data[node].zone])
        return (Resources){};
    Resources free = capacity->free_resources[cluster_get_index_in_zone(cluster, node)];
    return (Resources){MAX(free.gpus, 0), MAX(free.millicpus, 0), MAX(free.memory_mib, 0)};
}

static int32_t get_node_attribute(const ModuleInstance *instance, int32_t node, int32_t attribute)
{
    const Cluster *cluster = &instance->scenario->cluster;
    switch (attribute) {
    case CSIM_NODE_FREE_GPUS:
        return get_free_resources(instance, node).gpus;
    case CSIM_NODE_FREE_MILLICPUS:
        return get_free_resources(instance, node).millicpus;
    case CSIM_NODE_FREE_MEMORY_MIB:
        return get_free_resources(instance, node).memory_mib;
    case CSIM_NODE_GPUS:
        return cluster_get_node_size(cluster, node).gpus;
    case CSIM_NODE_MILLICPUS:
        return cluster_get_node_size(cluster, node).millicpus;
    case CSIM_NODE_MEMORY_MIB:
        return cluster_get_node_size(cluster, node).memory_mib;
    case CSIM_NODE_IN_SERVICE:
        return engine_is_node_up(instance->engine, node);
    case CSIM_NODE_POOL:
        return cluster->nodes.data[node].pool;
    case CSIM_NODE_ZONE:
        return cluster->nodes.data[node].zone;
    case CSIM_NODE_SPEED:
        return (int32_t)lround(1000 * cluster->pools.data[cluster->nodes.data[node].pool].speed);
    default:
        return cluster->nodes.data[node].switches[attribute - CSIM_NODE_LEAF];
    }
}

bool host_get_node_attribute(ModuleInstance *instance, int32_t node, int32_t attribute,
                             int32_t *value)
{
    if (!host_validate_index(instance, CSIM_NODES, node))
        return false;
    if (attribute < CSIM_NODE_FREE_GPUS || attribute > CSIM_NODE_TOP)
        return report_module_error(instance, "csim_node: attribute %d is not a CSIM_NODE_ constant",
                                   attribute);
    *value = get_node_attribute(instance, node, attribute);
    return true;
}

static bool is_node_eligible(const Scenario *scenario, const Job *job, const Node *node)
{
    FOR_EACH (zone, scenario->teams.data[job->team].zones)
        if (*zone == node->zone)
            return pool_accepts_job_gpu_type(scenario, node->pool, job);
    return false;
}

bool host_is_node_eligible(ModuleInstance *instance, JobId job, int32_t node, bool *is_eligible)
{
    if (!host_validate_index(instance, CSIM_JOBS, job) ||
        !host_validate_index(instance, CSIM_NODES, node))
        return false;
    const Scenario *scenario = instance->scenario;
    *is_eligible = is_node_eligible(scenario, &scenario->trace.jobs.data[job],
                                    &scenario->cluster.nodes.data[node]);
    return true;
}
