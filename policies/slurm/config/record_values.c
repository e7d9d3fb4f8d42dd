#include "policies/slurm/config/record_values.h"

#include "policies/slurm/parser/keys.h"
#include "policies/slurm/parser/token_list.h"
#include "policies/slurm/parser/values.h"

#include <inttypes.h>

int64_t slurm_get_count(LoadLog *log, const ConfigNode *record, const char *key,
                        int64_t default_value, int64_t max_value)
{
    const ConfigNode *value = config_get(record, key);
    if (!value)
        return default_value;
    int64_t count;
    if (slurm_parse_count(value->text, &count) && (count <= max_value || count == INFINITE_COUNT))
        return MIN(count, max_value);
    g_autofree char *expected = g_strdup_printf("an integer from 0 to %" PRId64, max_value);
    load_log_reject_value(log, value, expected);
    return default_value;
}

int64_t slurm_get_clearable_count(LoadLog *log, const ConfigNode *record, const char *key,
                                  int64_t default_value)
{
    return g_strcmp0(config_get_text(record, key), "-1") == 0
               ? default_value
               : slurm_get_count(log, record, key, default_value, UINT32_MAX);
}

bool slurm_get_flag(LoadLog *log, const ConfigNode *record, const char *key, bool default_value)
{
    const ConfigNode *value = config_get(record, key);
    bool flag = default_value;
    if (value && !slurm_parse_flag(value->text, &flag))
        load_log_reject_value(log, value, "YES or NO");
    return flag;
}

Millis slurm_get_time(LoadLog *log, const ConfigNode *record, const char *key, Millis default_value)
{
    const ConfigNode *value = config_get(record, key);
    if (!value)
        return default_value;
    Millis duration;
    if (slurm_parse_time(value->text, &duration))
        return duration;
    load_log_reject_value(log, value, "a Slurm time (minutes, H:M:S, D-H, D-H:M:S or UNLIMITED)");
    return default_value;
}

Millis slurm_get_rounded_time(LoadLog *log, const ConfigNode *record, const char *key,
                              Millis default_value)
{
    Millis duration = slurm_get_time(log, record, key, default_value);
    return duration == NEVER || duration == UNSET ? duration
                                                  : (duration + MINUTE - 1) / MINUTE * MINUTE;
}

int slurm_get_choice(LoadLog *log, const ConfigNode *record, const char *key, int default_value,
                     const char *choices)
{
    const ConfigNode *value = config_get(record, key);
    if (!value)
        return default_value;
    const char *slash = strchr(value->text, '/') ? nullptr : strchr(choices, '/');
    int prefix_length = slash ? (int)(slash + 1 - choices) : 0;
    g_autofree char *token = g_strdup_printf("%.*s%s", prefix_length, choices, value->text);
    int choice_index = token_list_find(choices, token);
    if (choice_index != NONE)
        return choice_index;
    load_log_reject_token(log, value->location, key, token, choices);
    return default_value;
}

static bool is_noop_value(const SlurmKey *key, const char *text)
{
    return token_list_contains("0 no false none", text) || g_str_has_suffix(text, "/none") ||
           token_list_contains(key->noop_values, text);
}

void slurm_report_unmodelled_keys(LoadLog *log, const ConfigNode *record, const SlurmSchema *schema)
{
    for (int32_t i = 0; record && i < record->items.count; i++) {
        const ConfigNode *value = record->items.data[i];
        const SlurmKey *key = slurm_schema_find_key(schema, value->key);
        if (!key->simulated_behaviour || is_noop_value(key, value->text))
            continue;
        /* The getters are called only to validate the value. */
        if (key->type == KEY_TYPE_COUNT)
            slurm_get_count(log, record, value->key, 0, UINT32_MAX);
        if (key->type == KEY_TYPE_FLAG)
            slurm_get_flag(log, record, value->key, false);
        if (!load_log_is_first_report(log, schema->name, value->key))
            continue;
        g_autofree char *feature =
            schema == &CONF_SCHEMA
                ? g_strdup_printf("%s=%.60s", value->key, value->text)
                : g_strdup_printf("%s (set on %s '%.60s')", value->key, schema->name, record->key);
        load_log_add_unmodelled_setting(log, value->location, feature, key->simulated_behaviour);
    }
}
