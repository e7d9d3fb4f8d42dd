#include "sim/trace/formats/sacct/fields.h"

#include "sim/util/units.h"

#include <math.h>
#include <string.h>

/* The minimum digit count of a Unix time since 1973. */
constexpr int MIN_UNIX_TIME_DIGITS = 9;

static bool is_keyword(const char *text, const char *const *keywords)
{
    for (; *keywords && !g_ascii_isdigit(*text); keywords++)
        if (g_ascii_strcasecmp(text, *keywords) == 0)
            return true;
    return false;
}

static bool is_placeholder(const char *text)
{
    static const char *const PLACEHOLDERS[] = {"",        "Unknown", "None", "Partition_Limit",
                                               "INVALID", nullptr};
    return is_keyword(text, PLACEHOLDERS);
}

static bool is_all_digits(const char *text)
{
    return text[strspn(text, G_CSET_DIGITS)] == '\0';
}

bool sacct_parse_timestamp(const char *text, GTimeZone *zone, DateStyle *style, Millis *timestamp)
{
    *timestamp = UNSET;
    if (is_placeholder(text))
        return true;
    bool ok = is_all_digits(text)
                  ? strlen(text) >= MIN_UNIX_TIME_DIGITS && duration_parse(text, timestamp)
                  : cell_parse_date(text, zone, style, timestamp);
    return ok && *timestamp >= 0 && *timestamp <= MAX_SIM_TIME;
}

bool sacct_parse_duration(const char *text, Millis unit, Millis *duration)
{
    static const char *const UNLIMITED_KEYWORDS[] = {"UNLIMITED", "INFINITE", nullptr};
    *duration = is_keyword(text, UNLIMITED_KEYWORDS) ? NEVER : UNSET;
    if (*duration == NEVER || is_placeholder(text))
        return true;
    const char *colon = strchr(text, ':');
    if (colon && !strchr(colon + 1, ':')) {
        g_autofree char *text_with_hours = g_strconcat("0:", text, nullptr);
        return duration_parse(text_with_hours, duration);
    }
    if (!duration_parse(text, duration))
        return false;
    *duration *= is_all_digits(text) ? unit / SECOND : 1;
    return *duration <= MAX_SIM_TIME;
}

const char *sacct_parse_amount(const char *text, int unit_exponent, double *amount)
{
    static const char SUFFIXES[] = "KMGTP";
    if (!g_ascii_isdigit(*text))
        return nullptr;
    char *remainder;
    *amount = g_ascii_strtod(text, &remainder);
    const char *suffix = *remainder ? strchr(SUFFIXES, g_ascii_toupper(*remainder)) : nullptr;
    if (suffix)
        *amount = ldexp(*amount, 10 * ((int)(suffix - SUFFIXES) + 1 - unit_exponent));
    return remainder + (suffix != nullptr);
}

static bool is_tres_name(const char *name, size_t length, const char *expected_name)
{
    return length == strlen(expected_name) && g_ascii_strncasecmp(name, expected_name, length) == 0;
}

static void set_gpu_type(SacctResources *resources, const char *type, size_t length)
{
    g_strlcpy(resources->gpu_type, type, MIN(length + 1, sizeof resources->gpu_type));
}

bool sacct_parse_tres(const char *text, SacctResources *resources)
{
    static const char TYPED_GPU_PREFIX[] = "gres/gpu:";
    constexpr size_t PREFIX_LENGTH = sizeof TYPED_GPU_PREFIX - 1;
    double typed_gpus = 0, last_typed_gpus = 0;
    *resources = (SacctResources){};
    while (*text) {
        size_t name_length = strcspn(text, "=,");
        if (text[name_length] != '=')
            return false;
        double *amount = is_tres_name(text, name_length, "cpu")        ? &resources->cpus
                         : is_tres_name(text, name_length, "mem")      ? &resources->memory_mib
                         : is_tres_name(text, name_length, "node")     ? &resources->node_count
                         : is_tres_name(text, name_length, "gres/gpu") ? &resources->gpus
                         : g_ascii_strncasecmp(text, TYPED_GPU_PREFIX, PREFIX_LENGTH) == 0
                             ? &last_typed_gpus
                             : nullptr;
        const char *value = text + name_length + 1, *end = value + strcspn(value, ",");
        if (amount &&
            sacct_parse_amount(value, amount == &resources->memory_mib ? 2 : 0, amount) != end)
            return false;
        if (amount == &last_typed_gpus) {
            typed_gpus += last_typed_gpus;
            set_gpu_type(resources, text + PREFIX_LENGTH, name_length - PREFIX_LENGTH);
        }
        text = end + (*end == ',');
    }
    /* gres/gpu:TYPE entries count the same GPUs as gres/gpu, so the two are not added. */
    resources->gpus = fmax(resources->gpus, typed_gpus);
    if (last_typed_gpus != resources->gpus)
        *resources->gpu_type = '\0';
    return true;
}

void sacct_parse_gres(const char *text, SacctResources *resources)
{
    g_auto(GStrv) entries = g_strsplit(text, ",", 0);
    for (char **entry = entries; *entry; entry++) {
        const char *name =
            *entry + (g_str_has_prefix(*entry, "PER_NODE:") ? strlen("PER_NODE:") : 0);
        g_auto(GStrv) parts = g_strsplit(name, ":", 3);
        if (!parts[0] || g_ascii_strcasecmp(parts[0], "gpu") != 0)
            continue;
        double gpu_count = 1;
        bool has_type = parts[1] && (parts[2] || !number_parse(parts[1], &gpu_count));
        if (has_type && !(parts[2] && number_parse(parts[2], &gpu_count)))
            gpu_count = 1;
        set_gpu_type(resources, has_type ? parts[1] : "", has_type ? strlen(parts[1]) : 0);
        resources->gpus += gpu_count;
    }
}

static bool starts_with_digit(const char *text)
{
    return g_ascii_isdigit(*text);
}

static bool is_timestamp(const char *text)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    Millis timestamp;
    return sacct_parse_timestamp(text, utc, &(DateStyle){DATES_UNDETERMINED}, &timestamp);
}

static bool is_formatted_duration(const char *text)
{
    Millis duration;
    /* Only CPU times have fractional seconds, so a '.' rules out Elapsed and Timelimit. */
    return !is_all_digits(text) && !strchr(text, '.') &&
           sacct_parse_duration(text, SECOND, &duration);
}

static bool is_raw_duration(const char *text)
{
    return is_all_digits(text) || (!starts_with_digit(text) && is_formatted_duration(text));
}

static bool is_state(const char *text)
{
    static const char *const STATE_PREFIXES[] = {"BOOT_FAIL", "CANCELLED", "COMPLET",   "CONFIGUR",
                                                 "DEADLINE",  "FAILED",    "NODE_FAIL", "OUT_OF_ME",
                                                 "PENDING",   "PREEMPTED", "REQUEUE",   "RESIZING",
                                                 "REVOKED",   "RUNNING",   "SUSPENDED", "TIMEOUT"};
    for (size_t i = 0; i < G_N_ELEMENTS(STATE_PREFIXES); i++)
        if (g_ascii_strncasecmp(text, STATE_PREFIXES[i], strlen(STATE_PREFIXES[i])) == 0)
            return true;
    return false;
}

static bool is_tres(const char *text)
{
    SacctResources resources;
    return sacct_parse_tres(text, &resources);
}

static const struct {
    const char *name;
    bool (*is_valid)(const char *text);
} FIELDS[SACCT_FIELD_COUNT] = {
    [SACCT_ID] = {"JobID", starts_with_digit},
    [SACCT_RAW_ID] = {"JobIDRaw", starts_with_digit},
    [SACCT_USER] = {"User", nullptr},
    [SACCT_ACCOUNT] = {"Account", nullptr},
    [SACCT_PARTITION] = {"Partition", nullptr},
    [SACCT_QOS] = {"QOS", nullptr},
    [SACCT_RESERVATION] = {"Reservation", nullptr},
    [SACCT_CLUSTER] = {"Cluster", nullptr},
    [SACCT_SUBMIT] = {"Submit", is_timestamp},
    [SACCT_ELIGIBLE] = {"Eligible", is_timestamp},
    [SACCT_START] = {"Start", is_timestamp},
    [SACCT_END] = {"End", is_timestamp},
    [SACCT_ELAPSED] = {"Elapsed", is_formatted_duration},
    [SACCT_RAW_ELAPSED] = {"ElapsedRaw", is_all_digits},
    [SACCT_TIME_LIMIT] = {"Timelimit", is_formatted_duration},
    [SACCT_RAW_TIME_LIMIT] = {"TimelimitRaw", is_raw_duration},
    [SACCT_STATE] = {"State", is_state},
    [SACCT_NODES] = {"NNodes", starts_with_digit},
    [SACCT_ALLOCATED_NODES] = {"AllocNodes", starts_with_digit},
    [SACCT_CPUS] = {"NCPUS", starts_with_digit},
    [SACCT_ALLOCATED_CPUS] = {"AllocCPUS", starts_with_digit},
    [SACCT_MEMORY] = {"ReqMem", starts_with_digit},
    [SACCT_REQUESTED_TRES] = {"ReqTRES", is_tres},
    [SACCT_ALLOCATED_TRES] = {"AllocTRES", is_tres},
    [SACCT_REQUESTED_GRES] = {"ReqGRES", nullptr},
    [SACCT_ALLOCATED_GRES] = {"AllocGRES", nullptr},
    [SACCT_CONSTRAINTS] = {"Constraints", nullptr},
    [SACCT_SUBMIT_LINE] = {"SubmitLine", nullptr},
};

const char *sacct_get_field_name(SacctField field)
{
    return FIELDS[field].name;
}

SacctField sacct_find_field(const char *name)
{
    static const char *const FREE_TEXT_FIELD_NAMES[] = {
        "JobName", "Comment", "AdminComment", "SystemComment", "Extra",    "WorkDir", "WCKey",
        "StdIn",   "StdOut",  "StdErr",       "Container",     "Licenses", nullptr};
    for (SacctField field = 0; field < SACCT_OTHER_TEXT; field++)
        if (g_ascii_strcasecmp(name, FIELDS[field].name) == 0)
            return field;
    return is_keyword(name, FREE_TEXT_FIELD_NAMES) ? SACCT_OTHER_TEXT : SACCT_IGNORED;
}

bool sacct_is_valid_value(SacctField field, const char *text)
{
    return !*text || !FIELDS[field].is_valid || FIELDS[field].is_valid(text);
}
