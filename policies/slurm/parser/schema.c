#include "policies/slurm/parser/schema.h"

#include "policies/slurm/parser/token_list.h"
#include "policies/slurm/parser/values.h"

const SlurmKey *slurm_schema_find_key(const SlurmSchema *schema, const char *name)
{
    for (const SlurmKey *key = schema->keys; key->names; key++)
        if (token_list_contains(key->names, name))
            return key;
    return nullptr;
}

bool slurm_schema_has_key(const SlurmSchema *schema, const char *name)
{
    return slurm_schema_find_key(schema, name) || token_list_contains(schema->ignored_keys, name) ||
           token_list_contains(schema->ignored_count_keys, name) ||
           token_list_contains(schema->ignored_flag_keys, name);
}

static bool reject_unknown_key(const SlurmSchema *schema, const char *name, FileLocation location,
                               Error *error)
{
    g_autoptr(GString) known_keys = g_string_new(nullptr);
    for (const SlurmKey *key = schema->keys; key->names; key++)
        g_string_append_printf(known_keys, "%s ", key->names);
    const char *ignored_key_lists[] = {schema->ignored_keys, schema->ignored_count_keys,
                                       schema->ignored_flag_keys};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_key_lists); i++)
        if (ignored_key_lists[i])
            g_string_append_printf(known_keys, "%s ", ignored_key_lists[i]);
    g_autofree char *category = g_strconcat(schema->name, " key", nullptr);
    return set_unknown_token_error(g_strchomp(known_keys->str), category, name, location, error);
}

bool slurm_schema_validate_ignored_key(const SlurmSchema *schema, const char *name,
                                       const ConfigNode *value, Error *error)
{
    bool is_set = value->text && *value->text, parsed_flag;
    int64_t parsed_count;
    if (token_list_contains(schema->ignored_count_keys, name))
        return !is_set || slurm_parse_count(value->text, &parsed_count) ||
               slurm_set_value_error(value, name, "an integer", error);
    if (token_list_contains(schema->ignored_flag_keys, name))
        return !is_set || slurm_parse_flag(value->text, &parsed_flag) ||
               slurm_set_value_error(value, name, "YES or NO", error);
    return token_list_contains(schema->ignored_keys, name) ||
           reject_unknown_key(schema, name, value->location, error);
}

char *slurm_key_copy_canonical_name(const SlurmKey *key)
{
    return g_strndup(key->names, strcspn(key->names, " "));
}
