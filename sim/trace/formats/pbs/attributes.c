#include "sim/trace/formats/pbs/attributes.h"

#include "sim/trace/formats/sacct/fields.h"

#include <math.h>

typedef enum {
    PBS_USER,
    PBS_GROUP,
    PBS_ACCOUNT,
    PBS_PROJECT,
    PBS_QUEUE,
    PBS_CREATION_TIME,
    PBS_QUEUE_TIME,
    PBS_ELIGIBLE_TIME,
    PBS_START_TIME,
    PBS_END_TIME,
    PBS_EXEC_HOST,
    PBS_NGPUS,
    PBS_GPUS,
    PBS_NCPUS,
    PBS_MEMORY,
    PBS_NODE_COUNT,
    PBS_SELECT,
    PBS_NODES,
    PBS_TIME_LIMIT,
    PBS_USED_WALLTIME,
    PBS_ATTRIBUTE_COUNT
} PbsAttribute;

static const char *const ATTRIBUTE_NAMES[PBS_ATTRIBUTE_COUNT] = {
    [PBS_USER] = "user",
    [PBS_GROUP] = "group",
    [PBS_ACCOUNT] = "account",
    [PBS_PROJECT] = "project",
    [PBS_QUEUE] = "queue",
    [PBS_CREATION_TIME] = "ctime",
    [PBS_QUEUE_TIME] = "qtime",
    [PBS_ELIGIBLE_TIME] = "etime",
    [PBS_START_TIME] = "start",
    [PBS_END_TIME] = "end",
    [PBS_EXEC_HOST] = "exec_host",
    [PBS_NGPUS] = "Resource_List.ngpus",
    [PBS_GPUS] = "Resource_List.gpus",
    [PBS_NCPUS] = "Resource_List.ncpus",
    [PBS_MEMORY] = "Resource_List.mem",
    [PBS_NODE_COUNT] = "Resource_List.nodect",
    [PBS_SELECT] = "Resource_List.select",
    [PBS_NODES] = "Resource_List.nodes",
    [PBS_TIME_LIMIT] = "Resource_List.walltime",
    [PBS_USED_WALLTIME] = "resources_used.walltime",
};

typedef struct {
    char *values[PBS_ATTRIBUTE_COUNT]; /* nullptr if absent or empty */
    FileLocation location;
    Error *error;
} PbsAttributes;

/* Attributes are separated by spaces. A value that contains a space is in " or ' quotes. */
static void split_attributes(char *text, PbsAttributes *attributes)
{
    while (*(text += strspn(text, " "))) {
        char *name = text;
        text += strcspn(text, "= ");
        if (*text != '=')
            continue;
        *text++ = '\0';
        char *closing_quote = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : nullptr;
        char *value = text + (closing_quote != nullptr);
        text = closing_quote ? closing_quote : strchrnul(text, ' ');
        if (*text)
            *text++ = '\0';
        for (PbsAttribute attribute = 0; attribute < PBS_ATTRIBUTE_COUNT; attribute++)
            if (*value && *name == *ATTRIBUTE_NAMES[attribute] &&
                g_str_equal(name, ATTRIBUTE_NAMES[attribute]))
                attributes->values[attribute] = value;
    }
}

static bool reject_attribute(const PbsAttributes *attributes, PbsAttribute attribute,
                             const char *expected_syntax)
{
    const char *value = attributes->values[attribute];
    g_autofree char *excerpt = g_utf8_make_valid(value, (gssize)strnlen(value, 60));
    return set_input_error(attributes->error, attributes->location, "%s '%s' is not %s",
                           ATTRIBUTE_NAMES[attribute], excerpt, expected_syntax);
}

/* Leaves `*number` unchanged if `attribute` is absent. */
static bool parse_integer(const PbsAttributes *attributes, PbsAttribute attribute, double *number)
{
    guint64 integer;
    if (!attributes->values[attribute])
        return true;
    if (!g_ascii_string_to_unsigned(attributes->values[attribute], 10, 0, MAX_SIM_TIME / SECOND,
                                    &integer, nullptr))
        return reject_attribute(attributes, attribute, "a non-negative integer in range");
    *number = (double)integer;
    return true;
}

/* Stores UNSET if `attribute` is absent or 0. */
static bool parse_timestamp(const PbsAttributes *attributes, PbsAttribute attribute,
                            Millis *timestamp)
{
    double seconds = 0;
    bool ok = parse_integer(attributes, attribute, &seconds);
    *timestamp = seconds > 0 ? (Millis)seconds * SECOND : UNSET;
    return ok;
}

/* PBS durations have Slurm's syntax, [[HH:]MM:]SS. Stores UNSET if `attribute` is absent. */
static bool parse_duration(const PbsAttributes *attributes, PbsAttribute attribute,
                           Millis *duration)
{
    const char *text = attributes->values[attribute];
    *duration = UNSET;
    return !text || (sacct_parse_duration(text, SECOND, duration) && *duration != NEVER) ||
           reject_attribute(attributes, attribute, "a duration such as 02:03:04");
}

static bool parse_times(const PbsAttributes *attributes, AttemptRecord *record)
{
    /* qtime changes when a job is routed or moved to another queue; ctime is constant. */
    PbsAttribute submit_attribute =
        attributes->values[PBS_CREATION_TIME] ? PBS_CREATION_TIME : PBS_QUEUE_TIME;
    Millis used_walltime;
    if (!parse_timestamp(attributes, submit_attribute, &record->submit_time) ||
        !parse_timestamp(attributes, PBS_ELIGIBLE_TIME, &record->eligible_time) ||
        !parse_timestamp(attributes, PBS_START_TIME, &record->start_time) ||
        !parse_timestamp(attributes, PBS_END_TIME, &record->end_time) ||
        !parse_duration(attributes, PBS_TIME_LIMIT, &record->time_limit) ||
        !parse_duration(attributes, PBS_USED_WALLTIME, &used_walltime))
        return false;
    record->has_run = record->start_time != UNSET;
    record->elapsed_time = UNSET;
    /* The used walltime excludes suspensions, but includes the attempts before a checkpoint. */
    if (record->has_run && record->end_time != UNSET)
        record->elapsed_time = CLAMP(record->end_time - record->start_time, 0,
                                     used_walltime != UNSET ? used_walltime : NEVER);
    return true;
}

/* Parses a size such as 64gb, in bytes (b) or 8-byte words (w). Returns 0 for any other text. */
static double parse_size_mib(const char *text)
{
    double size = 0;
    const char *unit = sacct_parse_amount(text, 0, &size);
    return unit ? ldexp(size, g_ascii_tolower(*unit) == 'w' ? 3 - 20 : -20) : 0;
}

/* Adds the resources of one chunk of OpenPBS's select ("2:ncpus=8:ngpus=4") or Torque's nodes
 * ("2:ppn=8:gpus=4:shared") to `record`. A chunk without a leading count is one node. */
static void add_chunk(char *chunk, AttemptRecord *record)
{
    size_t digit_count = strspn(chunk, G_CSET_DIGITS);
    bool has_count = digit_count > 0 && (!chunk[digit_count] || chunk[digit_count] == ':');
    double node_count = has_count ? g_ascii_strtod(chunk, nullptr) : 1;
    record->node_count += node_count;
    for (char *value; (value = strsep(&chunk, ":"));) {
        const char *name = strsep(&value, "=");
        if (!value)
            continue;
        if (g_str_equal(name, "ngpus") || g_str_equal(name, "gpus"))
            record->gpus += node_count * g_ascii_strtod(value, nullptr);
        else if (g_str_equal(name, "ncpus") || g_str_equal(name, "ppn"))
            record->cpus += node_count * g_ascii_strtod(value, nullptr);
        else if (g_str_equal(name, "mem"))
            record->memory_mib += node_count * parse_size_mib(value);
    }
}

/* Counts the distinct hosts of a list such as "n1/0*8+n1/1*8+n2/0*8", which is modified. */
static int32_t count_hosts(char *exec_host)
{
    g_auto(StringTable) hosts = {};
    for (char *slot; (slot = strsep(&exec_host, "+"));)
        string_table_intern(&hosts, strsep(&slot, "/"));
    return hosts.strings.count;
}

/* A job-wide total is present only if the site defines the resource as consumable, so the chunks
 * are summed first. */
static bool parse_resources(const PbsAttributes *attributes, AttemptRecord *record)
{
    char *const *values = attributes->values;
    char *chunks = values[PBS_SELECT] ? values[PBS_SELECT] : values[PBS_NODES];
    for (char *chunk; (chunk = strsep(&chunks, "+"));)
        add_chunk(chunk, record);
    if (values[PBS_MEMORY])
        record->memory_mib = parse_size_mib(values[PBS_MEMORY]);
    if (!parse_integer(attributes, PBS_NGPUS, &record->gpus) ||
        (record->gpus == 0 && !parse_integer(attributes, PBS_GPUS, &record->gpus)) ||
        (record->cpus == 0 && !parse_integer(attributes, PBS_NCPUS, &record->cpus)) ||
        !parse_integer(attributes, PBS_NODE_COUNT, &record->node_count))
        return false;
    /* nodect counts chunks, several of which may share a host. */
    if (values[PBS_EXEC_HOST])
        record->node_count = count_hosts(values[PBS_EXEC_HOST]);
    return true;
}

static void set_names(const PbsAttributes *attributes, AccountingLog *log, AttemptRecord *record)
{
    char *const *values = attributes->values;
    bool has_project =
        values[PBS_PROJECT] && !g_str_equal(values[PBS_PROJECT], "_pbs_project_default");
    const char *account = values[PBS_ACCOUNT] ? values[PBS_ACCOUNT]
                          : has_project       ? values[PBS_PROJECT]
                                              : values[PBS_GROUP];
    record->account = accounting_log_intern_string(log, account ? account : "");
    record->user = accounting_log_intern_string(log, values[PBS_USER] ? values[PBS_USER] : "");
    record->partition =
        accounting_log_intern_string(log, values[PBS_QUEUE] ? values[PBS_QUEUE] : "");
    record->qos = record->reservation = record->constraint = record->gpu_type = "";
}

bool pbs_parse_attributes(char *text, AccountingLog *log, AttemptRecord *record, Error *error)
{
    PbsAttributes attributes = {.location = log->input->lines->location, .error = error};
    split_attributes(text, &attributes);
    set_names(&attributes, log, record);
    return parse_times(&attributes, record) && parse_resources(&attributes, record);
}
