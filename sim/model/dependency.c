#include "sim/model/dependency.h"

const char *const DEPENDENCY_TYPE_NAMES[] = {"after",     "afterany",  "afterok", "afternotok",
                                             "aftercorr", "singleton", nullptr};

void dependency_clear(Dependency *dependency)
{
    FOR_EACH (term, dependency->terms)
        g_free(term->target);
    ARRAY_FREE(dependency->terms);
}

/* Removes the state that scontrol and squeue append in parentheses: "7(unfulfilled)". */
static char *strip_state(char *text)
{
    text[strcspn(text, "(")] = '\0';
    return g_strstrip(text);
}

/* Parses "7", "7_2", "7_*" or, for AFTER, "7+10". Modifies `text`. */
static bool parse_target(char *text, DependencyType type, Dependency *dependency)
{
    guint64 minutes = 0;
    char *plus_sign = type == AFTER ? strrchr(text, '+') : nullptr;
    if (plus_sign) {
        if (!g_ascii_string_to_unsigned(plus_sign + 1, 10, 0, MAX_SIM_TIME / MINUTE, &minutes,
                                        nullptr))
            return false;
        *plus_sign = '\0';
    }
    if (g_str_has_suffix(text, "_*"))
        text[strlen(text) - 2] = '\0';
    ARRAY_PUSH(dependency->terms,
               ((DependencyTerm){type, g_strdup(text), (Millis)minutes * MINUTE}));
    return *text;
}

static bool parse_clause(const char *text, Dependency *dependency)
{
    g_auto(GStrv) tokens = g_strsplit(text, ":", 0);
    if (!tokens[0])
        return false;
    /* A bare job id is the legacy syntax for afterany. */
    if (g_ascii_isdigit(*strip_state(tokens[0])) && !tokens[1])
        return parse_target(tokens[0], AFTER_ANY, dependency);
    DependencyType type = AFTER;
    while (type < DEPENDENCY_TYPE_COUNT &&
           g_ascii_strcasecmp(tokens[0], DEPENDENCY_TYPE_NAMES[type]) != 0)
        type++;
    if (type == SINGLETON && !tokens[1]) {
        ARRAY_PUSH(dependency->terms, ((DependencyTerm){type, g_strdup(""), 0}));
        return true;
    }
    if (type == DEPENDENCY_TYPE_COUNT || !tokens[1])
        return false;
    for (char **token = tokens + 1; *token; token++)
        if (!parse_target(strip_state(*token), type, dependency))
            return false;
    return true;
}

/* A job has only one name, so a second singleton term is invalid. */
static bool has_at_most_one_singleton(const Dependency *dependency)
{
    int singleton_count = 0;
    FOR_EACH (term, dependency->terms)
        singleton_count += term->type == SINGLETON;
    return singleton_count <= 1;
}

bool dependency_parse(const char *text, Dependency *dependency)
{
    dependency->is_disjunction = strchr(text, '?');
    g_auto(GStrv) clauses = g_strsplit(text, dependency->is_disjunction ? "?" : ",", 0);
    for (char **clause = clauses; *clause; clause++)
        if (strchr(*clause, ',') || !parse_clause(*clause, dependency))
            return false;
    return has_at_most_one_singleton(dependency);
}

char *dependency_add_suffix(const char *text, const char *suffix)
{
    g_auto(Dependency) dependency = {};
    dependency_parse(text, &dependency);
    GString *expression = g_string_new(nullptr);
    FOR_EACH (term, dependency.terms) {
        if (expression->len > 0)
            g_string_append_c(expression, dependency.is_disjunction ? '?' : ',');
        g_string_append(expression, DEPENDENCY_TYPE_NAMES[term->type]);
        if (*term->target)
            g_string_append_printf(expression, ":%s%s", term->target,
                                   term->type == SINGLETON ? "" : suffix);
        if (term->delay > 0)
            g_string_append_printf(expression, "+%d", (int)(term->delay / MINUTE));
    }
    return g_string_free(expression, FALSE);
}
