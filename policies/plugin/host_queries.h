/* The host functions through which any module reads the state of a run. Each implements the csim_
 * function named in its comment, which clustersim_module.h documents. Call the functions only from
 * within a callback of `instance`.
 *
 * A function that returns bool validates its arguments. If they are valid, it stores its result
 * through the last parameter and returns true. Otherwise it calls report_module_error and returns
 * false, and the caller should return from the callback. Host functions always return. */
#pragma once

#include "policies/plugin/module_instance.h"

/* Fails unless `list_id` is a constant such as CSIM_JOBS, and the list has an item at `index`. */
[[nodiscard]] bool host_validate_index(ModuleInstance *instance, int32_t list_id, int32_t index);
/* Fails unless `gpus`, an argument of the csim_ function `function_name`, is in
 * [min_gpus, MAX_GPUS]. */
[[nodiscard]] bool host_validate_gpus(ModuleInstance *instance, const char *function_name,
                                      int32_t gpus, int32_t min_gpus);

/* csim_now */
Millis host_get_time(ModuleInstance *instance);
/* csim_wall_clock */
[[nodiscard]] bool host_get_wall_time(ModuleInstance *instance, Millis time, Millis *wall_time);
/* csim_random */
double host_draw_random(ModuleInstance *instance);

/* csim_setting */
[[nodiscard]] bool host_get_numeric_setting(ModuleInstance *instance, int32_t index, double *value);
/* csim_text */
[[nodiscard]] bool host_get_text_setting(ModuleInstance *instance, int32_t index,
                                         const char **value);

/* csim_count */
[[nodiscard]] bool host_count_items(ModuleInstance *instance, int32_t list_id, int32_t *item_count);
/* csim_name */
[[nodiscard]] bool host_get_item_name(ModuleInstance *instance, int32_t list_id, int32_t index,
                                      const char **name);

/* csim_job */
[[nodiscard]] bool host_get_job_attribute(ModuleInstance *instance, JobId job, int32_t attribute,
                                          int64_t *value);
/* csim_kind */
[[nodiscard]] bool host_get_kind_attribute(ModuleInstance *instance, const CsimKind *kind,
                                           int32_t attribute, int32_t *value);
/* csim_column */
[[nodiscard]] bool host_get_job_column(ModuleInstance *instance, JobId job, const char *column,
                                       const char **value);
/* csim_held_node */
[[nodiscard]] bool host_get_node_allocation(ModuleInstance *instance, JobId job, int32_t index,
                                            NodeAllocation *node_allocation);
/* csim_team */
[[nodiscard]] bool host_get_team_attribute(ModuleInstance *instance, int32_t team,
                                           int32_t attribute, double *value);
/* csim_node */
[[nodiscard]] bool host_get_node_attribute(ModuleInstance *instance, int32_t node,
                                           int32_t attribute, int32_t *value);
/* csim_may_use */
[[nodiscard]] bool host_is_node_eligible(ModuleInstance *instance, JobId job, int32_t node,
                                         bool *is_eligible);
