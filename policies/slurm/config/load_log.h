/* Collects the errors, warnings and assumptions that arise while a site is loaded. Only the first
 * error is stored. Callers continue with default values after an error, so they need to test
 * `has_failed` only at the end of a step. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/scenario.h"

typedef struct {
    /* Buffers the inputs, assumptions and warnings, because loading begins before the scenario
     * exists. The other fields of this Scenario are unused. */
    Scenario diagnostics;
    StringTable reported_keys; /* see load_log_is_first_report */
    Error *error;
    bool has_failed;
} LoadLog;

void load_log_clear(LoadLog *log);

void load_log_set_error(LoadLog *log, FileLocation location, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Sets the error "<key> must be <expected>, not '<value>'". */
void load_log_reject_value(LoadLog *log, const ConfigNode *value, const char *expected);
/* Sets the error of set_unknown_token_error. */
void load_log_reject_token(LoadLog *log, FileLocation location, const char *category,
                           const char *token, const char *known_tokens);
void load_log_set_out_of_memory(LoadLog *log);

/* Marks the load as failed unless `ok`, and returns `ok`. */
bool load_log_record_status(LoadLog *log, bool ok);

/* Calls `function`, whose last parameter is an Error *, and records and returns its status. */
#define LOAD_LOG_CALL(log, function, ...)                                                          \
    load_log_record_status(log,                                                                    \
                           function(__VA_ARGS__, (log)->has_failed ? &(Error){} : (log)->error))

/* Returns true on the first call with this `topic` and `subject`, and false afterwards. */
bool load_log_is_first_report(LoadLog *log, const char *topic, const char *subject);
/* Reports "<feature> is not modelled: <simulated_behaviour>.", once for each `feature`. */
void load_log_add_unmodelled_setting(LoadLog *log, FileLocation location, const char *feature,
                                     const char *simulated_behaviour);
/* Warns that Slurm ignores `option` in `key`, and suggests the closest of the space-separated
 * `known_options`. */
void load_log_warn_unknown_option(LoadLog *log, FileLocation location, const char *key,
                                  const char *option, const char *known_options);
