/* The rules of Kueue's webhooks and CRDs that the schema tables cannot express, such as constraints
 * between fields. Each function implements ApiField.validate. */
#pragma once

#include "policies/kueue/manifests/validation_context.h"

bool validate_resource_quota(ValidationContext *context, const ConfigNode *quota);
bool validate_resource_group(ValidationContext *context, const ConfigNode *group);
bool validate_cohort_spec(ValidationContext *context, const ConfigNode *spec);
bool validate_cluster_queue_spec(ValidationContext *context, const ConfigNode *spec);
bool validate_preemption(ValidationContext *context, const ConfigNode *preemption);
bool validate_flavor_fungibility(ValidationContext *context, const ConfigNode *fungibility);
bool validate_fair_sharing_weight(ValidationContext *context, const ConfigNode *weight);
bool validate_selector_requirement(ValidationContext *context, const ConfigNode *requirement);
bool validate_toleration(ValidationContext *context, const ConfigNode *toleration);
bool validate_resource_flavor_spec(ValidationContext *context, const ConfigNode *spec);
bool validate_topology_spec(ValidationContext *context, const ConfigNode *spec);
bool validate_fair_sharing(ValidationContext *context, const ConfigNode *fair_sharing);
bool validate_resources_config(ValidationContext *context, const ConfigNode *resources);
bool validate_sampling_interval(ValidationContext *context, const ConfigNode *interval);
