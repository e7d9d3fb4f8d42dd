#include "sim/model/trace.h"

#include "sim/util/hash.h"

#include <inttypes.h>

const JobAttributes DEFAULT_JOB_ATTRIBUTES = {
    .gpu_type = NONE,
    .queue = NONE,
    .account = NONE,
    .partition = NONE,
    .qos = NONE,
    .checkpoint_interval = UNSET,
    .checkpoint_write = UNSET,
    .checkpoint_restore = UNSET,
    .grace = UNSET,
    .checkpoint_gb_per_gpu = -1,
    .communication = -1,
    .locality = LOCALITY_UNSET,
    .protected_runtime = UNSET,
    .service = NONE,
    .idle_duration = UNSET,
    .true_team = NONE,
    .locality_wait = UNSET,
    .cancel_after = UNSET,
    .options = {.topology = NONE,
                .dependency = NONE,
                .reservation = NONE,
                .constraint = NONE,
                .requeue = NONE},
};

DEFINE_HASH_TABLE(attribute_table_new, JobAttributes)

void trace_init(Trace *trace)
{
    *trace = (Trace){
        .epoch = UNSET,
        .id_storage = g_string_chunk_new(1 << 16),
        .attribute_indices = attribute_table_new(g_free, nullptr),
    };
    trace_intern_attributes(trace, &DEFAULT_JOB_ATTRIBUTES);
}

void trace_clear(Trace *trace)
{
    ARRAY_FREE(trace->jobs);
    ARRAY_FREE(trace->attributes);
    ARRAY_FREE(trace->id_strings);
    string_table_clear(&trace->teams);
    string_table_clear(&trace->users);
    string_table_clear(&trace->classes);
    string_table_clear(&trace->labels);
    g_clear_pointer(&trace->id_storage, g_string_chunk_free);
    g_clear_pointer(&trace->attribute_indices, g_hash_table_destroy);
}

int32_t trace_intern_attributes(Trace *trace, const JobAttributes *attributes)
{
    gpointer index;
    if (g_hash_table_lookup_extended(trace->attribute_indices, attributes, nullptr, &index))
        return GPOINTER_TO_INT(index);
    if (!ARRAY_TRY_PUSH(trace->attributes, *attributes))
        return NONE;
    g_hash_table_insert(trace->attribute_indices, g_memdup2(attributes, sizeof *attributes),
                        GINT_TO_POINTER(trace->attributes.count - 1));
    return trace->attributes.count - 1;
}

/* Accepts only integers that format back to the same text, so "007" is rejected. */
static bool parse_canonical_integer(const char *text, int64_t *value)
{
    int digit_count = 0;
    for (*value = 0; digit_count < 18 && g_ascii_isdigit(text[digit_count]); digit_count++)
        *value = *value * 10 + (text[digit_count] - '0');
    return digit_count > 0 && text[digit_count] == '\0' && (text[0] != '0' || digit_count == 1);
}

bool trace_make_id(Trace *trace, const char *text, int64_t *id)
{
    if (parse_canonical_integer(text, id))
        return true;
    *id = -1 - (int64_t)trace->id_strings.count;
    return ARRAY_TRY_PUSH(trace->id_strings, g_string_chunk_insert(trace->id_storage, text));
}

const char *trace_format_job_id(const Trace *trace, JobId job, IdBuffer *buffer)
{
    int64_t id = trace->jobs.data[job].id;
    if (id < 0)
        return trace->id_strings.data[-1 - id];
    g_snprintf(buffer->digits, sizeof buffer->digits, "%" PRId64, id);
    return buffer->digits;
}
