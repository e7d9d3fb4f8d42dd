#include "sim/config/name_matcher.h"

char *fold_name(const char *name)
{
    if (g_str_is_ascii(name))
        return g_ascii_strdown(name, -1);
    g_autofree char *normalized_name = g_utf8_normalize(name, -1, G_NORMALIZE_ALL);
    return normalized_name ? g_utf8_casefold(normalized_name, -1) : g_strdup(name);
}

static char *make_key(const NameMatcher *matcher, const char *name)
{
    char *key = fold_name(name);
    if (matcher->matches_hosts)
        key[strcspn(key, ".")] = '\0';
    return key;
}

static void update_index(NameMatcher *matcher)
{
    for (; matcher->indexed_count < matcher->names->strings.count; matcher->indexed_count++) {
        g_autofree char *key =
            make_key(matcher, matcher->names->strings.data[matcher->indexed_count]);
        int32_t key_index = string_table_intern(&matcher->keys, key);
        if (key_index == matcher->name_indices.count)
            ARRAY_PUSH(matcher->name_indices, matcher->indexed_count);
        else
            matcher->name_indices.data[key_index] = NONE;
    }
}

static bool have_different_domains(const char *host_a, const char *host_b)
{
    const char *domain_a = strchr(host_a, '.'), *domain_b = strchr(host_b, '.');
    return domain_a && domain_b && g_ascii_strcasecmp(domain_a, domain_b) != 0;
}

int32_t name_matcher_find(NameMatcher *matcher, const char *name)
{
    int32_t name_index = string_table_find(matcher->names, name);
    if (name_index != NONE || matcher->names->strings.count == 0)
        return name_index;
    update_index(matcher);
    g_autofree char *key = make_key(matcher, name);
    int32_t key_index = string_table_find(&matcher->keys, key);
    if (key_index == NONE)
        return NONE;
    g_assert(matcher->name_indices.data);
    name_index = matcher->name_indices.data[key_index];
    return name_index != NONE && matcher->matches_hosts &&
                   have_different_domains(name, matcher->names->strings.data[name_index])
               ? NONE
               : name_index;
}

void name_matcher_clear(NameMatcher *matcher)
{
    string_table_clear(&matcher->keys);
    ARRAY_FREE(matcher->name_indices);
}

int32_t find_name_ignoring_case(const StringTable *names, const char *name)
{
    g_auto(NameMatcher) matcher = {.names = names};
    return name_matcher_find(&matcher, name);
}
