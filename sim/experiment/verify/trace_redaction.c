#include "sim/experiment/verify/trace_redaction.h"

#include "sim/config/tree/config_builder.h"
#include "sim/trace/one_or_many.h"
#include "sim/trace/transform/rules.h"
#include "sim/trace/transform/transform.h"

static const char PLACEHOLDER_CLASS[] = "verify-placeholder";

/* Sets `is_retained` for each job that passes the `keep` and `drop` of `source`, and stores the
 * number of these jobs in `retained_count`. */
static bool mark_retained_jobs(Scenario *scenario, const ConfigNode *source, bool *is_retained,
                               int32_t *retained_count, Error *error)
{
    Trace *trace = &scenario->trace;
    auto all_jobs = trace->jobs;
    /* The filters run on a copy, in which the id of a job is its index in `all_jobs`. */
    g_autofree Job *copied_jobs = g_memdup2(all_jobs.data, all_jobs.count * sizeof(Job));
    trace->jobs.data = copied_jobs;
    for (JobId i = 0; i < all_jobs.count; i++)
        copied_jobs[i].id = i;
    ConfigNode *keep_node = config_get(source, "keep"), *drop_node = config_get(source, "drop");
    bool ok = (!keep_node || jobs_filter(scenario, 0, keep_node, true, error)) &&
              (!drop_node || jobs_filter(scenario, 0, drop_node, false, error));
    FOR_EACH (job, trace->jobs)
        is_retained[job->id] = true;
    *retained_count = trace->jobs.count;
    trace->jobs = all_jobs;
    return ok;
}

/* Also removes `keep` and `drop` from `source` if they exclude none of the remaining jobs. */
static bool remove_excluded_jobs(const GPtrArray *file_sources, ConfigNode *source,
                                 Scenario *scenario, Error *error)
{
    Trace *trace = &scenario->trace;
    g_autofree bool *is_retained = g_new0(bool, trace->jobs.count);
    int32_t retained_count, exported_count = 0;
    for (guint i = 0; i < file_sources->len; i++)
        if (!mark_retained_jobs(scenario, file_sources->pdata[i], is_retained, &retained_count,
                                error))
            return false;
    if (!mark_retained_jobs(scenario, source, is_retained, &retained_count, error))
        return false;
    for (JobId i = 0; i < trace->jobs.count; i++)
        if (is_retained[i])
            trace->jobs.data[exported_count++] = trace->jobs.data[i];
    trace->jobs.count = exported_count;
    if (retained_count == exported_count) {
        config_remove(source, "keep");
        config_remove(source, "drop");
    }
    return true;
}

static bool has_source_with_key(const Simulation *original, const char *key)
{
    ConfigNode *sources = config_get(original->config, "trace");
    for (int32_t i = 0; i < one_or_many_get_count(sources); i++)
        if (config_get(one_or_many_get_item(sources, i), key))
            return true;
    return false;
}

/* Appends to `name_indices`, in ascending order, the indices in `names` of the names that are in
 * `simulated_names` or in the Job field at `field_offset` of a job of `trace`. */
static void list_retained_names(const Trace *trace, size_t field_offset, const StringTable *names,
                                const StringTable *simulated_names, GArray *name_indices)
{
    g_autofree bool *is_used = g_new0(bool, names->strings.count + 1); /* by index + 1 */
    FOR_EACH (job, trace->jobs)
        is_used[G_STRUCT_MEMBER(int32_t, job, field_offset) + 1] = true;
    for (int32_t i = 0; i < names->strings.count; i++)
        if (is_used[i + 1] || string_table_find(simulated_names, names->strings.data[i]) != NONE)
            g_array_append_val(name_indices, i);
}

static int32_t get_index_or_none(const GArray *name_indices, guint position)
{
    return position < name_indices->len ? g_array_index(name_indices, int32_t, position) : NONE;
}

/* Inserts `placeholder_count` jobs at time zero before the jobs of `trace`. They have the teams in
 * `team_indices` and the users in `user_indices`, in that order. */
static bool prepend_placeholders(Trace *trace, guint placeholder_count, const GArray *team_indices,
                                 const GArray *user_indices, Error *error)
{
    int32_t job_count = trace->jobs.count;
    bool has_start_times = job_count > 0 && trace->jobs.data[0].recorded_start != UNSET;
    for (guint i = 0; i < placeholder_count; i++)
        ARRAY_PUSH(trace->jobs, (Job){});
    memmove(trace->jobs.data + placeholder_count, trace->jobs.data, job_count * sizeof(Job));
    for (guint i = 0; i < placeholder_count; i++) {
        trace->jobs.data[i] =
            (Job){.duration = SECOND,
                  .gpus = 1,
                  .team = get_index_or_none(team_indices, i),
                  .user = get_index_or_none(user_indices, i),
                  .job_class = string_table_intern(&trace->classes, PLACEHOLDER_CLASS),
                  .priority = NO_PRIORITY,
                  .time_limit = NEVER,
                  .recorded_start = has_start_times ? 0 : UNSET};
        g_autofree char *id = g_strdup_printf("%s-%u", PLACEHOLDER_CLASS, i + 1);
        if (!trace_make_id(trace, id, &trace->jobs.data[i].id))
            return set_out_of_memory_error(error);
    }
    return true;
}

static void add_placeholder_drop_condition(ConfigNode *source)
{
    ConfigNode *conditions = config_new(CONFIG_LIST, source->location);
    ConfigNode *user_conditions = config_get(source, "drop");
    for (int32_t i = 0; user_conditions && i < one_or_many_get_count(user_conditions); i++)
        config_append(conditions, config_copy(one_or_many_get_item(user_conditions, i)));
    config_set_text(config_append(conditions, config_new(CONFIG_MAP, source->location)), "class",
                    PLACEHOLDER_CLASS);
    config_set(source, "drop", conditions);
}

bool redact_trace(const Simulation *original, const GPtrArray *file_sources, ConfigNode *source,
                  Scenario *scenario, Error *error)
{
    Trace *trace = &scenario->trace;
    int32_t initial_count = trace->jobs.count;
    if (!remove_excluded_jobs(file_sources, source, scenario, error))
        return false;
    guint removed_count = initial_count - trace->jobs.count;

    /* `resample` orders jobs by the first occurrence of their team and user in the files. */
    g_autoptr(GArray) team_indices = g_array_new(false, false, sizeof(int32_t));
    g_autoptr(GArray) user_indices = g_array_new(false, false, sizeof(int32_t));
    if (removed_count > 0 && has_source_with_key(original, "resample")) {
        const Trace *simulated_trace = &original->scenario.trace;
        list_retained_names(trace, offsetof(Job, team), &trace->teams, &simulated_trace->teams,
                            team_indices);
        list_retained_names(trace, offsetof(Job, user), &trace->users, &simulated_trace->users,
                            user_indices);
    }
    guint placeholder_count = MAX(team_indices->len, user_indices->len);
    /* The default id of an inline or generated job is its row number across all sources. */
    if (has_source_with_key(original, "jobs") || has_source_with_key(original, "generate"))
        placeholder_count = MAX(placeholder_count, removed_count);
    /* Time zero of a native file with dates is its first submit time. The original time zero is
     * earlier if the first job was removed, or if an SWF header specifies it. */
    if (trace->epoch != UNSET && initial_count > 0 &&
        (trace->jobs.count == 0 || jobs_get_extent(trace, 0).first_submit_time != 0))
        placeholder_count = MAX(placeholder_count, 1);
    if (placeholder_count == 0)
        return true;
    add_placeholder_drop_condition(source);
    return prepend_placeholders(trace, placeholder_count, team_indices, user_indices, error);
}
