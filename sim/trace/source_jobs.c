#include "sim/trace/source_jobs.h"

#include "sim/config/settings.h"
#include "sim/trace/assumptions.h"
#include "sim/trace/synthetic/generator.h"
#include "sim/trace/synthetic/workload_spec.h"
#include "sim/trace/transform/transform.h"

/* Finds the column that `entry`'s key names, among the first `column_count`, and checks that its
 * value is a scalar or null. */
static bool find_column(const ConfigNode *entry, int column_count, TraceColumn *column,
                        Error *error)
{
    for (*column = 0; (int)*column < column_count; ++*column)
        if (g_str_equal(entry->key, COLUMN_NAMES[*column]))
            return entry->kind == CONFIG_SCALAR || entry->kind == CONFIG_NULL ||
                   set_input_error(error, entry->location, "%s must be a single value", entry->key);
    const char *known_names[COLUMN_COUNT + 1] = {};
    memcpy(known_names, COLUMN_NAMES, column_count * sizeof *known_names);
    return set_unknown_name_error(error, entry->location, "column", entry->key, known_names);
}

static bool find_format(const SourceConfig *config, const TraceFormat **found_format, Error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, nullptr, true);
    for (const TraceFormat *format = TRACE_FORMATS; format->name; format++) {
        if (g_ascii_strcasecmp(config->format, format->name) == 0)
            *found_format = format;
        g_ptr_array_add(names, (char *)format->name);
    }
    return *found_format ||
           set_unknown_name_error(error, source_config_get_location(config, "format"), "format",
                                  config->format, (const char *const *)names->pdata);
}

static bool parse_column_overrides(const ConfigNode *columns, ColumnOverrides *overrides,
                                   Error *error)
{
    if (columns->kind != CONFIG_MAP)
        return set_input_error(error, columns->location,
                               "columns must be a map, such as {gpus: NumGPUs}");
    FOR_EACH (entry, columns->items) {
        TraceColumn column;
        if (!find_column(*entry, COLUMN_COUNT, &column, error))
            return false;
        overrides->headers[column] = (*entry)->text ? (*entry)->text : "";
    }
    return true;
}

static bool read_uncached_file(const TraceFileOptions *options, RowParser *parser,
                               TraceFileInfo *file_info, Error *error)
{
    JobId first_job = parser->trace->jobs.count;
    bool read_succeeded = trace_file_read(options, parser, file_info, error);
    return row_parser_finish_file(parser, first_job, read_succeeded, error);
}

static bool read_file(const SourceConfig *config, TraceCache *cache, Scenario *scenario,
                      RowParser *parser, TraceReadStats *stats, Error *error)
{
    g_autofree char *path = config_resolve_path(config_get(config->node, "file"));
    TraceFileOptions options = {.path = path,
                                .referenced_at = source_config_get_location(config, "file"),
                                .sacct_fields = config->fields,
                                .gpu_tres_ids = config->gpu_tres};
    g_auto(TraceFileInfo) file_info = {};
    if ((config->format && !find_format(config, &options.format, error)) ||
        (config->columns && !parse_column_overrides(config->columns, &options.overrides, error)) ||
        !(cache ? trace_cache_read(cache, &options, parser, &file_info, error)
                : read_uncached_file(&options, parser, &file_info, error)))
        return false;

    stats->format = file_info.format;
    InputFile input = {g_strdup(config->file), file_info.crc32};
    ARRAY_PUSH(scenario->inputs, input);
    if (file_info.format->assumption)
        add_unique_assumption(scenario, "trace", file_info.format->assumption);
    FOR_EACH (assumption, file_info.assumptions.strings)
        add_unique_assumption(scenario, "trace", *assumption);
    FileLocation location = {g_intern_string(path), 0};

    if (file_info.ignored_columns)
        scenario_add_warning(scenario, "ignored-columns", location, "ignored columns: %s",
                             file_info.ignored_columns);
    return true;
}

static bool read_inline_job(const ConfigNode *job, RowParser *parser, Error *error)
{
    row_begin(&parser->row, job->location);
    if (job->kind != CONFIG_MAP)
        return set_input_error(error, job->location,
                               "a job must be a map, such as {submit: 0, duration: 1h, gpus: 8}");
    FOR_EACH (entry, job->items) {
        TraceColumn column;
        if (!find_column(*entry, NATIVE_COLUMN_COUNT, &column, error))
            return false;
        row_set_cell(&parser->row, column, (*entry)->text ? (*entry)->text : "");
    }
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++)
        if (COLUMN_BIT(column) & ~(parser->row.specified_columns | NATIVE_FORMAT->optional_columns))
            return set_input_error(error, job->location, "a job requires '%s'",
                                   COLUMN_NAMES[column]);
    return row_parser_finish_row(parser, error);
}

static bool read_inline_jobs(const ConfigNode *jobs, RowParser *parser, Error *error)
{
    if (jobs->kind != CONFIG_LIST)
        return set_input_error(error, jobs->location, "jobs must be a list of maps");
    FOR_EACH (job, jobs->items)
        if (!read_inline_job(*job, parser, error))
            return false;
    return true;
}

static bool generate_from_spec(ConfigNode *spec, uint64_t seed, Scenario *scenario,
                               int64_t *last_id, Error *error)
{
    if (!generate_jobs(spec, scenario->cluster.gpus, seed, &scenario->trace, last_id, error))
        return false;
    const ConfigNode *shadowed_setting = workload_spec_find_shadowed_key(spec);
    if (shadowed_setting)
        scenario_add_warning(
            scenario, "ignored-setting", shadowed_setting->location,
            "%s has no effect, because every team in the workload specification overrides it",
            shadowed_setting->key);
    return true;
}

bool source_load_jobs(const SourceConfig *config, uint64_t seed, TraceCache *cache,
                      Scenario *scenario, TraceReadStats *stats, Millis *epoch, Error *error)
{
    Trace *trace = &scenario->trace;
    JobId first_job = trace->jobs.count;
    bool has_timezone = scenario->timezone;
    if (!has_timezone)
        scenario->timezone = g_time_zone_new_utc();
    if (config->generate)
        return generate_from_spec(config->generate, seed, scenario, &stats->counts.row_count,
                                  error);

    RowParser parser = {
        .trace = trace,
        .counts = &stats->counts,
        .skips_invalid_rows = scenario->skips_invalid_rows && config->file,
        .row = cell_format_make_row(config->cell_format, scenario->timezone),
    };
    if (config->file ? !read_file(config, cache, scenario, &parser, stats, error)
                     : !read_inline_jobs(config->jobs, &parser, error))
        return false;
    if (!has_timezone && parser.swf_header.timezone) {
        g_time_zone_unref(scenario->timezone);
        scenario->timezone = g_time_zone_new_identifier(parser.swf_header.timezone);
    }
    if (parser.row.time_style == TIMES_AS_DATES && trace->jobs.count > first_job) {
        *epoch = jobs_get_extent(trace, first_job).first_submit_time;
        jobs_shift(trace, first_job, trace->jobs.count, -*epoch);
    } else if (parser.swf_header.start_time && parser.row.date_style != DATES_SECONDS) {
        *epoch = parser.swf_header.start_time;
    }
    return true;
}
