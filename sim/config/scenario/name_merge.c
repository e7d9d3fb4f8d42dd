#include "sim/config/scenario/name_merge.h"

#include "sim/config/name_matcher.h"
#include "sim/util/edit_distance.h"

/* Each check compares one unused name with every name in the trace. */
constexpr int MAX_TYPO_CHECKS = 20;

static int32_t *get_name_field(Job *job, size_t field_offset)
{
    return (int32_t *)((char *)job + field_offset);
}

/* Returns a nullptr-terminated array of the names that have jobs, as candidate corrections for
 * `name_entry`. Names defined in the same file as `name_entry` are omitted, because they are
 * intentionally distinct. */
static const char **list_typo_candidates(const ConfigNode *name_entry, const ConfigNode *section,
                                         const StringTable *merged_names, const bool *has_jobs)
{
    GPtrArray *candidates = g_ptr_array_new();
    for (int32_t i = 0; i < merged_names->strings.count; i++)
        if (has_jobs[i] &&
            (i >= section->items.count ||
             g_strcmp0(section->items.data[i]->location.file, name_entry->location.file) != 0))
            g_ptr_array_add(candidates, (gpointer)merged_names->strings.data[i]);
    g_ptr_array_add(candidates, nullptr);
    return (const char **)g_ptr_array_free(candidates, FALSE);
}

static void warn_about_typos(Scenario *scenario, const ConfigNode *section,
                             const StringTable *merged_names, const bool *has_jobs,
                             const char *noun)
{
    g_autofree char *code = g_strconcat(noun, "-misspelt", nullptr);
    /* Suggest each name only once: a site's configuration may list hundreds of similar unused
     * names. */
    g_auto(StringTable) suggested_names = {};
    for (int32_t i = 0, checked_count = 0; i < section->items.count; i++) {
        if (has_jobs[i] || checked_count++ >= MAX_TYPO_CHECKS)
            continue;
        const ConfigNode *name_entry = section->items.data[i];
        g_autofree const char **candidates =
            list_typo_candidates(name_entry, section, merged_names, has_jobs);
        const char *closest_name = find_closest_match(name_entry->key, candidates);
        if (!closest_name || string_table_find(&suggested_names, closest_name) != NONE)
            continue;
        string_table_intern(&suggested_names, closest_name);
        scenario_add_warning(scenario, code, name_entry->location,
                             "%s '%s' has no jobs; did you mean '%s'?", noun, name_entry->key,
                             closest_name);
    }
}

bool merge_job_names(Scenario *scenario, const ConfigNode *section, StringTable *names,
                     size_t field_offset, const char *noun, Error *error)
{
    Trace *trace = &scenario->trace;
    g_autofree int32_t *new_indices = TRY_NEW(int32_t, names->strings.count);
    g_autofree bool *has_jobs = TRY_NEW(bool, names->strings.count + section->items.count);
    if (!new_indices || !has_jobs)
        return set_out_of_memory_error(error);
    /* `new_indices` first holds 1 for each name that a job uses, and then the new indices. */
    FOR_EACH (job, trace->jobs)
        new_indices[*get_name_field(job, field_offset)] = 1;

    StringTable merged_names = {};
    g_auto(NameMatcher) matcher = {.names = &merged_names};
    FOR_EACH (name_entry, section->items)
        string_table_intern(&merged_names, (*name_entry)->key);
    bool has_changed_index = false;
    for (int32_t old_index = 0; old_index < names->strings.count; old_index++)
        if (new_indices[old_index]) {
            const char *name = names->strings.data[old_index];
            int32_t matching_index = name_matcher_find(&matcher, name);
            new_indices[old_index] =
                matching_index != NONE ? matching_index : string_table_intern(&merged_names, name);
            has_jobs[new_indices[old_index]] = true;
            has_changed_index |= new_indices[old_index] != old_index;
        }
    if (has_changed_index)
        FOR_EACH (job, trace->jobs)
            *get_name_field(job, field_offset) = new_indices[*get_name_field(job, field_offset)];
    string_table_clear(names);
    *names = merged_names;
    warn_about_typos(scenario, section, names, has_jobs, noun);
    return true;
}
