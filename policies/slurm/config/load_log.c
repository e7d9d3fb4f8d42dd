#include "policies/slurm/config/load_log.h"

#include "policies/slurm/parser/token_list.h"
#include "policies/slurm/parser/values.h"
#include "sim/util/edit_distance.h"

void load_log_clear(LoadLog *log)
{
    scenario_clear(&log->diagnostics);
    string_table_clear(&log->reported_keys);
}

bool load_log_record_status(LoadLog *log, bool ok)
{
    log->has_failed |= !ok;
    return ok;
}

void load_log_set_error(LoadLog *log, FileLocation location, const char *format, ...)
{
    if (log->has_failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    // NOLINTNEXTLINE(clang-analyzer-security.VAList): the analyzer misses C23's va_start
    va_end(arguments);
    load_log_record_status(log, set_input_error(log->error, location, "%s", message));
}

void load_log_reject_value(LoadLog *log, const ConfigNode *value, const char *expected)
{
    LOAD_LOG_CALL(log, slurm_set_value_error, value, value->key, expected);
}

void load_log_reject_token(LoadLog *log, FileLocation location, const char *category,
                           const char *token, const char *known_tokens)
{
    LOAD_LOG_CALL(log, set_unknown_token_error, known_tokens, category, token, location);
}

void load_log_set_out_of_memory(LoadLog *log)
{
    load_log_record_status(log, set_out_of_memory_error(log->error));
}

bool load_log_is_first_report(LoadLog *log, const char *topic, const char *subject)
{
    g_autofree char *key = g_strjoin(" ", topic, subject, nullptr);
    int32_t old_count = log->reported_keys.strings.count;
    return string_table_intern(&log->reported_keys, key) == old_count;
}

void load_log_add_unmodelled_setting(LoadLog *log, FileLocation location, const char *feature,
                                     const char *simulated_behaviour)
{
    if (load_log_is_first_report(log, NOT_MODELLED, feature))
        scenario_add_unmodelled_setting(&log->diagnostics, location, "%s is not modelled: %s.",
                                        feature, simulated_behaviour);
}

void load_log_warn_unknown_option(LoadLog *log, FileLocation location, const char *key,
                                  const char *option, const char *known_options)
{
    g_auto(GStrv) candidates = g_strsplit(known_options, " ", -1);
    const char *closest_option = find_closest_match(option, (const char *const *)candidates);
    g_autofree char *hint =
        closest_option ? g_strdup_printf("; did you mean '%s'?", closest_option) : g_strdup("");
    scenario_add_warning(&log->diagnostics, "unknown-option", location,
                         "%s option '%.60s' is unknown, and Slurm ignores it%s", key, option, hint);
}
