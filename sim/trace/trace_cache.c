#include "sim/trace/trace_cache.h"

/* A job without an id is assigned its row number, counted across all sources. A cached file numbers
 * its rows from this base, which exceeds every explicit id, so that append_jobs can identify and
 * rebase the row ids. */
constexpr int64_t ROW_ID_BASE = 1'000'000'000'000'000'000;

typedef struct {
    Trace trace;
    RowCounts counts;
    TimeStyle time_style;
    SwfHeader swf_header;
    TraceFileInfo file_info;
} TraceCacheEntry;

struct TraceCache {
    GHashTable *entries; /* build_cache_key() -> TraceCacheEntry */
};

static void free_cache_entry(void *pointer)
{
    TraceCacheEntry *cache_entry = pointer;
    trace_clear(&cache_entry->trace);
    trace_file_info_clear(&cache_entry->file_info);
    g_free(cache_entry);
}

TraceCache *trace_cache_new()
{
    TraceCache *cache = g_new(TraceCache, 1);
    cache->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_cache_entry);
    return cache;
}

void trace_cache_free(TraceCache *cache)
{
    g_hash_table_destroy(cache->entries);
    g_free(cache);
}

/* The key must include every setting that affects which jobs a file produces. */
static char *build_cache_key(const TraceFileOptions *options, const RowParser *parser)
{
    const TraceRow *row = &parser->row;
    GString *key = g_string_new(options->path);
    g_string_append_printf(key, "\n%d\n%s\n%s", parser->trace->keeps_cpu_jobs,
                           g_time_zone_get_identifier(row->timezone),
                           options->format ? options->format->name : "");
    g_string_append_printf(key, "\n%s\n%s", options->sacct_fields ? options->sacct_fields : "",
                           options->gpu_tres_ids ? options->gpu_tres_ids : "");
    g_string_append_printf(key, "\n%d %d %d %d %d", parser->skips_invalid_rows,
                           (int)row->duration_unit, row->has_decimal_comma,
                           row->is_decimal_specified, row->date_style);
    for (TraceColumn column = 0; column < COLUMN_COUNT; column++)
        if (options->overrides.headers[column])
            g_string_append_printf(key, "\n%d %s", column, options->overrides.headers[column]);
    return g_string_free(key, false);
}

/* Parses the file into a new entry, with the settings of `template_parser`. Returns nullptr on
 * error. */
static TraceCacheEntry *load_cache_entry(const TraceFileOptions *options,
                                         const RowParser *template_parser, Error *error)
{
    TraceCacheEntry *cache_entry = g_new0(TraceCacheEntry, 1);
    trace_init(&cache_entry->trace);
    cache_entry->trace.keeps_cpu_jobs = template_parser->trace->keeps_cpu_jobs;
    cache_entry->counts.row_count = ROW_ID_BASE;
    RowParser parser = *template_parser;
    parser.trace = &cache_entry->trace;
    parser.counts = &cache_entry->counts;
    bool read_succeeded = trace_file_read(options, &parser, &cache_entry->file_info, error);
    if (!row_parser_finish_file(&parser, 0, read_succeeded, error)) {
        free_cache_entry(cache_entry);
        return nullptr;
    }
    cache_entry->counts.row_count -= ROW_ID_BASE;
    cache_entry->time_style = parser.row.time_style;
    cache_entry->swf_header = parser.swf_header;
    return cache_entry;
}

/* Interns the strings of `source` in `target`. Returns an array that maps a source index plus 1 to
 * the target index, so that NONE maps to NONE, or nullptr if out of memory. The caller frees it
 * with g_free. */
static int32_t *merge_string_table(StringTable *target, const StringTable *source)
{
    int32_t *index_map = TRY_NEW(int32_t, source->strings.count + 1);
    if (!index_map)
        return nullptr;
    index_map[0] = NONE;
    for (int32_t i = 0; i < source->strings.count; i++)
        index_map[i + 1] = string_table_intern(target, source->strings.data[i]);
    return index_map;
}

/* Interns the attributes of `source` in `target`, and stores their new indices in `index_map`.
 * Returns false if out of memory. */
static bool merge_attributes(Trace *target, const Trace *source, int32_t *index_map)
{
    g_autofree int32_t *label_map = merge_string_table(&target->labels, &source->labels);
    if (!label_map)
        return false;
    for (int32_t i = 0; i < source->attributes.count; i++) {
        JobAttributes attributes = source->attributes.data[i];
        int32_t *label_fields[] = {&attributes.gpu_type,
                                   &attributes.queue,
                                   &attributes.account,
                                   &attributes.partition,
                                   &attributes.qos,
                                   &attributes.options.topology,
                                   &attributes.options.dependency,
                                   &attributes.options.reservation,
                                   &attributes.options.constraint};
        for (size_t j = 0; j < G_N_ELEMENTS(label_fields); j++)
            *label_fields[j] = label_map[*label_fields[j] + 1];
        attributes.true_team = label_map[attributes.true_team + 1];
        index_map[i] = trace_intern_attributes(target, &attributes);
        if (index_map[i] == NONE)
            return false;
    }
    return true;
}

/* `target` must have capacity for the jobs. Returns false if out of memory. */
static bool append_jobs(Trace *target, const Trace *source, int64_t previous_row_count)
{
    int32_t previous_id_count = target->id_strings.count;
    g_autofree int32_t *attribute_map = TRY_NEW(int32_t, source->attributes.count);
    if (!attribute_map || !merge_attributes(target, source, attribute_map))
        return false;
    FOR_EACH (id, source->id_strings)
        if (!ARRAY_TRY_PUSH(target->id_strings, *id))
            return false;

    g_autofree int32_t *team_map = merge_string_table(&target->teams, &source->teams);
    g_autofree int32_t *user_map = merge_string_table(&target->users, &source->users);
    g_autofree int32_t *class_map = merge_string_table(&target->classes, &source->classes);
    if (!team_map || !user_map || !class_map)
        return false;
    FOR_EACH (original_job, source->jobs) {
        Job *job = &target->jobs.data[target->jobs.count++];
        *job = *original_job;
        if (job->id < 0)
            job->id -= previous_id_count;
        else if (job->id >= ROW_ID_BASE)
            job->id += previous_row_count - ROW_ID_BASE;
        job->team = team_map[job->team + 1];
        job->user = user_map[job->user + 1];
        job->job_class = class_map[job->job_class + 1];
        job->attributes = attribute_map[job->attributes];
    }
    return true;
}

bool trace_cache_read(TraceCache *cache, const TraceFileOptions *options, RowParser *parser,
                      TraceFileInfo *file_info, Error *error)
{
    g_autofree char *key = build_cache_key(options, parser);
    TraceCacheEntry *cache_entry = g_hash_table_lookup(cache->entries, key);
    if (!cache_entry) {
        cache_entry = load_cache_entry(options, parser, error);
        if (!cache_entry)
            return false;
        g_hash_table_insert(cache->entries, g_steal_pointer(&key), cache_entry);
    }
    if (!jobs_reserve(parser->trace, cache_entry->trace.jobs.count, options->referenced_at, error))
        return false;
    if (!append_jobs(parser->trace, &cache_entry->trace, parser->counts->row_count))
        return set_out_of_memory_error(error);

    parser->row.time_style = cache_entry->time_style;
    parser->swf_header = cache_entry->swf_header;
    row_counts_add(parser->counts, &cache_entry->counts);
    file_info->format = cache_entry->file_info.format;
    file_info->crc32 = cache_entry->file_info.crc32;
    file_info->ignored_columns = g_strdup(cache_entry->file_info.ignored_columns);
    FOR_EACH (assumption, cache_entry->file_info.assumptions.strings)
        string_table_intern(&file_info->assumptions, *assumption);
    return true;
}
