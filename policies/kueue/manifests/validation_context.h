/* Identifies the object and field that are being validated, and formats their validation errors. */
#pragma once

#include "sim/config/tree/config_node.h"
#include "sim/model/scenario.h"

typedef enum : uint8_t { API_VERSION_ANY, API_VERSION_V1BETA1, API_VERSION_V1BETA2 } ApiVersion;

typedef struct {
    const char *kind_name;
    const char *object_name; /* nullptr for a singleton kind */
    const ConfigNode *object;
    ApiVersion api_version; /* API_VERSION_ANY for an object of the core API group */
    GString *field_path;    /* of the current value, with a leading dot: ".spec.levels[0]" */
    Scenario *diagnostics;  /* receives the warnings about unmodelled fields */
    Error *error;
} ValidationContext;

/* Returns text such as "ClusterQueue 'prod': spec.preemption". `subfield`, which may be nullptr,
 * is appended to the field path. Free the result with g_free. */
char *validation_format_field(const ValidationContext *context, const char *subfield);

/* Sets an input error that is prefixed with the result of validation_format_field(). Returns
 * false. */
bool validation_reject(ValidationContext *context, FileLocation location, const char *subfield,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);
