#include "sim/trace/workload.h"

#include "sim/config/name_matcher.h"
#include "sim/config/scenario/name_merge.h"
#include "sim/trace/one_or_many.h"
#include "sim/trace/transform/transform.h"
#include "sim/util/units.h"

/* The index range [first_job, end_job) of the jobs of one source. */
typedef struct {
    JobId first_job, end_job;
    SourceTimes times;
} SourceJobRange;

/* The number of jobs with each kind of missing or inconsistent value. */
typedef struct {
    int32_t no_gpu_count, no_team_count, no_class_count, no_time_limit_count, over_time_limit_count,
        early_start_count;
} JobAnomalyCounts;

/* Rebuilds a string table in order of first use. */
typedef struct {
    StringTable old_table, *table;
    const char *default_name; /* replaces NONE */
    int32_t *index_map;       /* old index + 1 -> new index + 1; 0 if not yet mapped */
} NameReindexer;

/* Shifts the sources that have dates onto a common time axis, which starts at the earliest epoch.
 * Sources without dates start at time 0. */
static void align_sources(Scenario *scenario, const SourceJobRange *ranges, int32_t source_count)
{
    Trace *trace = &scenario->trace;
    for (const SourceJobRange *range = ranges; range < ranges + source_count; range++)
        if (range->times.epoch != UNSET &&
            (trace->epoch == UNSET || range->times.epoch < trace->epoch))
            trace->epoch = range->times.epoch;
    for (const SourceJobRange *range = ranges; range < ranges + source_count; range++) {
        Millis offset = range->times.epoch == UNSET ? 0 : range->times.epoch - trace->epoch;
        jobs_shift(trace, range->first_job, range->end_job, offset);
        if (range->times.warmup_end != UNSET)
            scenario->measure_start =
                MAX(scenario->measure_start, range->times.warmup_end + offset);
        if (range->times.is_warm_start)
            scenario->warm_start_end =
                MAX(scenario->warm_start_end, range->times.warmup_end + offset);
    }
}

/* Returns whether the source scales or resamples the file of an earlier source, in which case its
 * duplicate jobs are intentional. */
static bool is_sample_of_earlier_source(ConfigNode *sources, int32_t source_index)
{
    const ConfigNode *source = one_or_many_get_item(sources, source_index);
    if (!config_get(source, "scale") && !config_get(source, "load") &&
        !config_get(source, "resample"))
        return false;
    for (int32_t i = 0; i < source_index; i++)
        if (g_strcmp0(config_get_text(one_or_many_get_item(sources, i), "file"),
                      config_get_text(source, "file")) == 0)
            return true;
    return false;
}

/* Removes the jobs that are in several trace files. The sources must already be aligned. */
static bool remove_cross_file_duplicates(ConfigNode *sources, const SourceJobRange *ranges,
                                         Trace *trace, RowCounts *counts)
{
    TraceExports exports = {};
    for (int32_t i = 0; i < one_or_many_get_count(sources); i++)
        if (config_get(one_or_many_get_item(sources, i), "file") &&
            !is_sample_of_earlier_source(sources, i))
            ARRAY_PUSH(exports, ((TraceExport){ranges[i].first_job, ranges[i].end_job,
                                               ranges[i].times.epoch == UNSET ? i : NONE}));
    bool ok =
        jobs_remove_duplicates(trace, &exports, false, &counts->skipped_counts[SKIP_DUPLICATE]);
    ARRAY_FREE(exports);
    return ok;
}

uint64_t get_source_seed(uint64_t scenario_seed, int32_t source_index)
{
    /* The stride is large so that runs with nearby scenario seeds never share a source seed. */
    constexpr uint64_t SEED_STRIDE = UINT64_C(1) << 40;
    return scenario_seed + source_index * SEED_STRIDE;
}

static bool read_sources(ConfigNode *node, TraceCache *cache, Scenario *scenario,
                         TraceReadStats *stats, Error *error)
{
    bool is_list = node->kind == CONFIG_LIST;
    int32_t source_count = one_or_many_get_count(node);
    g_autofree SourceJobRange *ranges = NEW(SourceJobRange, source_count);
    for (int32_t i = 0; i < source_count; i++) {
        ConfigNode *item = one_or_many_get_item(node, i);
        ranges[i] = (SourceJobRange){.first_job = scenario->trace.jobs.count,
                                     .times = {.epoch = UNSET, .warmup_end = UNSET}};
        if (!(is_list && source_is_service(item)) &&
            !source_read(item, get_source_seed(scenario->seed, i), cache, scenario, stats,
                         &ranges[i].times, error))
            return false;
        ranges[i].end_job = scenario->trace.jobs.count;
    }
    align_sources(scenario, ranges, source_count);
    return remove_cross_file_duplicates(node, ranges, &scenario->trace, &stats->counts) ||
           set_out_of_memory_error(error);
}

/* Returns text such as "skipped 3 of 10 rows: 2 with no GPUs, 1 with no duration", or nullptr if no
 * row was skipped. */
static char *format_skipped_rows(const RowCounts *counts)
{
    g_autoptr(GString) reasons = g_string_new(nullptr);
    int64_t skipped_count = 0;
    for (int skip_kind = 0; skip_kind < SKIP_KIND_COUNT; skip_kind++) {
        if (counts->skipped_counts[skip_kind] > 0)
            g_string_append_printf(reasons, "%s %s with %s", skipped_count ? "," : "",
                                   format_count(counts->skipped_counts[skip_kind]).text,
                                   get_skip_reason(skip_kind).text);
        skipped_count += counts->skipped_counts[skip_kind];
    }
    if (counts->first_error.kind)
        g_string_append_printf(reasons, "; first invalid row: %s", counts->first_error.message);
    return skipped_count == 0
               ? nullptr
               : g_strdup_printf("skipped %s of %s rows:%s", format_count(skipped_count).text,
                                 format_count(counts->row_count).text, reasons->str);
}

static NameReindexer begin_reindexing(StringTable *table, const char *default_name)
{
    NameReindexer reindexer = {.old_table = *table, .table = table, .default_name = default_name};
    reindexer.index_map = g_new0(int32_t, table->strings.count + 1);
    *table = (StringTable){};
    return reindexer;
}

static void reindex_name(NameReindexer *reindexer, int32_t *index)
{
    int32_t *mapping = &reindexer->index_map[*index + 1];
    if (*mapping == 0)
        *mapping =
            1 + string_table_intern(reindexer->table,
                                    *index == NONE ? reindexer->default_name
                                                   : reindexer->old_table.strings.data[*index]);
    *index = *mapping - 1;
}

static void end_reindexing(NameReindexer *reindexer)
{
    string_table_clear(&reindexer->old_table);
    g_free(reindexer->index_map);
}

/* Assigns default names and counts anomalies. Names are reindexed in order of their first job, so
 * that the results do not depend on the row order or on rows that were removed. */
static JobAnomalyCounts finalize_jobs(Trace *trace)
{
    JobAnomalyCounts anomalies = {};
    NameReindexer team_reindexer = begin_reindexing(&trace->teams, DEFAULT_TEAM_NAME);
    NameReindexer user_reindexer = begin_reindexing(&trace->users, DEFAULT_USER_NAME);
    NameReindexer class_reindexer = begin_reindexing(&trace->classes, DEFAULT_CLASS_NAME);
    FOR_EACH (job, trace->jobs) {
        anomalies.no_gpu_count += job->gpus == 0;
        anomalies.no_team_count += job->team == NONE;
        anomalies.no_class_count += job->job_class == NONE;
        anomalies.no_time_limit_count += job->time_limit == NEVER;
        anomalies.over_time_limit_count += job->duration > job->time_limit;
        anomalies.early_start_count +=
            job->recorded_start != UNSET && job->recorded_start < job->submit_time;
        reindex_name(&team_reindexer, &job->team);
        reindex_name(&user_reindexer, &job->user);
        reindex_name(&class_reindexer, &job->job_class);
    }
    end_reindexing(&team_reindexer);
    end_reindexing(&user_reindexer);
    end_reindexing(&class_reindexer);
    return anomalies;
}

static void add_missing_value_assumption(Scenario *scenario, int32_t job_count, const char *topic,
                                         const char *field_name, const char *consequence)
{
    if (job_count == scenario->trace.jobs.count)
        scenario_add_assumption(scenario, topic, "No job specifies a %s, so %s.", field_name,
                                consequence);
    else if (job_count > 0)
        scenario_add_assumption(scenario, topic, "For %s of the jobs no %s is specified, so %s.",
                                format_count(job_count).text, field_name, consequence);
}

static void report_anomalies(Scenario *scenario, JobAnomalyCounts anomalies,
                             const RowCounts *counts, FileLocation location)
{
    add_missing_value_assumption(scenario, anomalies.no_time_limit_count, "time limits",
                                 "time limit", "backfill uses true durations");
    add_missing_value_assumption(scenario, anomalies.no_team_count, "teams", "team",
                                 "the team is '" DEFAULT_TEAM_NAME "'");
    add_missing_value_assumption(scenario, anomalies.no_class_count, "classes", "class",
                                 "the class is " DEFAULT_CLASS_NAME);
    if (anomalies.no_gpu_count > 0)
        scenario_add_assumption(
            scenario, "jobs with no GPU",
            "Jobs without GPUs (%s) are scheduled, but excluded from the metrics.",
            format_count(anomalies.no_gpu_count).text);
    if (counts->first_error.kind)
        scenario_add_assumption(scenario, "bad rows", "Invalid rows are skipped: %s of %s.",
                                format_count(count_skipped_rows(counts, SKIP_BAD_SHAPE)).text,
                                format_count(counts->row_count).text);
    if (counts->rounded_up_count > 0)
        scenario_add_assumption(scenario, "whole GPUs",
                                "Fractional GPU counts are rounded up in %s of the rows.",
                                format_count(counts->rounded_up_count).text);
    if (anomalies.early_start_count > 0)
        scenario_add_warning(scenario, "start-before-submit", location,
                             "the recorded start is before the submit time for %s of %s jobs, "
                             "possibly because of clock skew or different time zones; these jobs "
                             "are treated as starting at their submit time",
                             format_count(anomalies.early_start_count).text,
                             format_count(scenario->trace.jobs.count).text);
    if (anomalies.over_time_limit_count > 0 && !scenario->allows_overrun)
        scenario_add_warning(scenario, "over-time-limit", location,
                             "%s of %s jobs exceed their time limit and will time out",
                             format_count(anomalies.over_time_limit_count).text,
                             format_count(scenario->trace.jobs.count).text);
}

/* Returns `name` case-folded, Unicode-normalised and without trailing punctuation or spaces. */
static char *canonicalize_name(const char *name)
{
    char *folded_name = fold_name(name);
    for (char *end = folded_name + strlen(folded_name);
         end > folded_name && strchr(".,; ", end[-1]);)
        *--end = '\0';
    return folded_name;
}

static void warn_if_names_similar(Scenario *scenario, const StringTable *table,
                                  const char *plural_noun, FileLocation location)
{
    g_auto(StringTable) canonical_names = {};
    for (int32_t i = 0; i < table->strings.count; i++) {
        g_autofree char *canonical_name = canonicalize_name(table->strings.data[i]);
        int32_t first_index = string_table_intern(&canonical_names, canonical_name);
        if (first_index == i)
            continue;
        const char *first_name = table->strings.data[first_index], *name = table->strings.data[i];
        g_autofree char *first_key = fold_name(first_name), *key = fold_name(name);
        scenario_add_warning(
            scenario, "similar-names", location,
            g_str_equal(first_key, key)
                ? "the %s '%s' and '%s' are merged, unless the scenario defines both"
                : "the %s '%s' and '%s' are distinct; use `rules` to merge them if that is "
                  "unintended",
            plural_noun, first_name, name);
        return;
    }
}

/* Returns the location of the trace file if `node` is a single file source, and otherwise of
 * `node`. */
static FileLocation get_diagnostic_location(const ConfigNode *node)
{
    const ConfigNode *file = config_get(node, "file");
    g_autofree char *path = file ? config_resolve_path(file) : nullptr;
    return path ? (FileLocation){g_intern_string(path), 0} : node->location;
}

static bool read_workload(ConfigNode *node, TraceCache *cache, Scenario *scenario,
                          TraceReadStats *stats, Error *error)
{
    Trace *trace = &scenario->trace;
    *stats = (TraceReadStats){};
    if (!read_sources(node, cache, scenario, stats, error))
        return false;

    FileLocation location = get_diagnostic_location(node);
    g_autofree char *skip_summary = format_skipped_rows(&stats->counts);
    bool are_all_rows_skipped = stats->counts.row_count == count_skipped_rows(&stats->counts, 0);
    if (trace->jobs.count == 0 && !are_all_rows_skipped)
        return set_input_error(error, node->location,
                               "no jobs remain after applying keep, drop, from, to, scale or load");
    if (trace->jobs.count == 0)
        return set_input_error(error, location, "the trace has no jobs%s%s",
                               skip_summary ? "; " : "", skip_summary ? skip_summary : "");
    if (jobs_get_extent(trace, 0).last_eligible_time > MAX_SIM_TIME)
        return set_input_error(error, location, "the submit times span more than 100 years");
    if (skip_summary)
        scenario_add_warning(scenario, "skipped-rows", location, "%s", skip_summary);
    if (!jobs_sort(trace, 0, error))
        return false;
    report_anomalies(scenario, finalize_jobs(trace), &stats->counts, location);
    warn_if_names_similar(scenario, &trace->teams, "teams", location);
    warn_if_names_similar(scenario, &trace->classes, "classes", location);
    return true;
}

bool workload_read_with_stats(ConfigNode *node, TraceCache *cache, Scenario *scenario,
                              TraceReadStats *stats, Error *error)
{
    static const ConfigNode EMPTY_SECTION = {.kind = CONFIG_MAP};
    Trace *trace = &scenario->trace;
    return read_workload(node, cache, scenario, stats, error) &&
           merge_job_names(scenario, &EMPTY_SECTION, &trace->teams, offsetof(Job, team), "team",
                           error) &&
           merge_job_names(scenario, &EMPTY_SECTION, &trace->classes, offsetof(Job, job_class),
                           "class", error);
}

bool workload_read(ConfigNode *node, TraceCache *cache, Scenario *scenario, Error *error)
{
    bool has_only_services = node->kind == CONFIG_LIST && node->items.count > 0;
    FOR_EACH (item, node->items)
        has_only_services &= source_is_service(*item);
    TraceReadStats stats;
    return has_only_services || source_is_service(node) ||
           read_workload(node, cache, scenario, &stats, error);
}
