#include "policies/slurm/parser/token_list.h"

#include "sim/config/settings.h"

int token_list_find(const char *list, const char *token)
{
    size_t token_length = strlen(token);
    for (int index = 0; list && *(list += strspn(list, " ,")); index++) {
        size_t entry_length = strcspn(list, " ,");
        if (entry_length == token_length && g_ascii_strncasecmp(list, token, entry_length) == 0)
            return index;
        list += entry_length;
    }
    return NONE;
}

bool token_list_contains(const char *list, const char *token)
{
    return token_list_find(list, token) != NONE;
}

char **token_list_split(const char *list)
{
    char **tokens = g_strsplit(list ? list : "", ",", -1), **next_slot = tokens;
    for (char **token = tokens; *token; token++)
        if (*g_strstrip(*token))
            *next_slot++ = *token;
        else
            g_free(*token);
    *next_slot = nullptr;
    return tokens;
}

bool set_unknown_token_error(const char *known_tokens, const char *category, const char *token,
                             FileLocation location, Error *error)
{
    g_auto(GStrv) candidates = g_strsplit(known_tokens, " ", -1);
    return set_unknown_name_error(error, location, category, token,
                                  (const char *const *)candidates);
}
