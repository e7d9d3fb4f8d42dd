#include "sim/trace/transform/anonymize.h"

#include "sim/model/dependency.h"
#include "sim/trace/trace_column.h"

typedef struct {
    const char *prefix;
    int digit_count;
    StringTable original_names;
} AliasTable;

/* Each kind of name has its own aliases. Queues and accounts use the team aliases, because either
 * can be a job's team. */
enum {
    ALIAS_TEAM,
    ALIAS_USER,
    ALIAS_CLASS,
    ALIAS_JOB,
    ALIAS_PARTITION,
    ALIAS_QOS,
    ALIAS_RESERVATION,
    ALIAS_FEATURE,
    ALIAS_TOPOLOGY_LEVEL,
    ALIAS_KIND_COUNT
};

typedef struct {
    Trace *trace;
    AliasTable aliases[ALIAS_KIND_COUNT];
    StringTable labels; /* replaces the trace's labels at the end */
} Anonymizer;

/* Returns the alias of `name`. Free the result with g_free. */
static char *make_alias(Anonymizer *anonymizer, int alias_kind, const char *name)
{
    static const char *const PRESERVED_NAMES[ALIAS_KIND_COUNT][5] = {
        [ALIAS_TEAM] = {DEFAULT_TEAM_NAME},
        [ALIAS_USER] = {DEFAULT_USER_NAME},
        [ALIAS_CLASS] = {"serving", "training", "interactive", DEFAULT_CLASS_NAME},
        [ALIAS_TOPOLOGY_LEVEL] = {"kubernetes.io/hostname"},
    };
    AliasTable *aliases = &anonymizer->aliases[alias_kind];
    if (g_strv_contains(PRESERVED_NAMES[alias_kind], name) ||
        (alias_kind == ALIAS_JOB && !name[strspn(name, "0123456789_+#@")]))
        return g_strdup(name);
    return g_strdup_printf("%s%0*d", aliases->prefix, aliases->digit_count,
                           string_table_intern(&aliases->original_names, name) + 1);
}

static void anonymize_names(Anonymizer *anonymizer, int alias_kind, StringTable *table)
{
    g_auto(StringTable) old_table = *table;
    *table = (StringTable){};
    anonymizer->aliases[alias_kind].digit_count =
        MAX(2, g_snprintf(nullptr, 0, "%d", old_table.strings.count));
    FOR_EACH (name, old_table.strings) {
        g_autofree char *alias = make_alias(anonymizer, alias_kind, *name);
        string_table_intern(table, alias);
    }
}

/* In a dependency such as afterok:train-1:7+10,singleton, every token that is not a dependency type
 * is a job id. */
static char *anonymize_dependency(Anonymizer *anonymizer, const char *text)
{
    GString *anonymized_text = g_string_new(nullptr);
    while (*text) {
        g_autofree char *token = g_strndup(text, strcspn(text, ":,?+"));
        g_autofree char *alias = !*token || g_strv_contains(DEPENDENCY_TYPE_NAMES, token)
                                     ? nullptr
                                     : make_alias(anonymizer, ALIAS_JOB, token);
        g_string_append(anonymized_text, alias ? alias : token);
        text += strlen(token);
        if (*text)
            g_string_append_c(anonymized_text, *text++);
    }
    return g_string_free(anonymized_text, false);
}

/* Returns the index of the new label. If `alias_kind` is NONE, the text is preserved. */
static int32_t anonymize_label(Anonymizer *anonymizer, int alias_kind, int32_t label_index)
{
    if (label_index == NONE)
        return NONE;
    const char *text = anonymizer->trace->labels.strings.data[label_index];
    g_autofree char *alias = alias_kind == NONE        ? g_strdup(text)
                             : alias_kind == ALIAS_JOB ? anonymize_dependency(anonymizer, text)
                                                       : make_alias(anonymizer, alias_kind, text);
    return string_table_intern(&anonymizer->labels, alias);
}

static JobAttributes anonymize_attributes(Anonymizer *anonymizer, JobAttributes attributes)
{
    JobOptions *options = &attributes.options;
    attributes.gpu_type = anonymize_label(anonymizer, NONE, attributes.gpu_type);
    attributes.queue = anonymize_label(anonymizer, ALIAS_TEAM, attributes.queue);
    attributes.account = anonymize_label(anonymizer, ALIAS_TEAM, attributes.account);
    attributes.true_team = anonymize_label(anonymizer, ALIAS_TEAM, (int32_t)attributes.true_team);
    attributes.partition = anonymize_label(anonymizer, ALIAS_PARTITION, attributes.partition);
    attributes.qos = anonymize_label(anonymizer, ALIAS_QOS, attributes.qos);
    options->topology = anonymize_label(anonymizer, ALIAS_TOPOLOGY_LEVEL, options->topology);
    options->dependency = anonymize_label(anonymizer, ALIAS_JOB, options->dependency);
    options->reservation = anonymize_label(anonymizer, ALIAS_RESERVATION, options->reservation);
    options->constraint = anonymize_label(anonymizer, ALIAS_FEATURE, options->constraint);
    return attributes;
}

static bool anonymize_all_attributes(Anonymizer *anonymizer)
{
    Trace *trace = anonymizer->trace;
    int32_t attribute_count = trace->attributes.count;
    /* Distinct names have distinct aliases, so each set of attributes is interned at its previous
     * index. */
    g_hash_table_remove_all(trace->attribute_indices);
    trace->attributes.count = 0;
    for (int32_t i = 0; i < attribute_count; i++) {
        JobAttributes attributes = anonymize_attributes(anonymizer, trace->attributes.data[i]);
        if (trace_intern_attributes(trace, &attributes) == NONE)
            return false;
    }
    return true;
}

static bool anonymize_job_ids(Anonymizer *anonymizer)
{
    Trace *trace = anonymizer->trace;
    FOR_EACH (job, trace->jobs) {
        if (job->id >= 0)
            continue;
        g_autofree char *alias =
            make_alias(anonymizer, ALIAS_JOB, trace->id_strings.data[-1 - job->id]);
        if (!trace_make_id(trace, alias, &job->id))
            return false;
    }
    return true;
}

bool trace_anonymize(Trace *trace)
{
    static const char *const PREFIXES[ALIAS_KIND_COUNT] = {
        "team", "user", "class", "job", "partition", "qos", "reservation", "feature", "level"};
    Anonymizer anonymizer = {.trace = trace};
    for (int alias_kind = 0; alias_kind < ALIAS_KIND_COUNT; alias_kind++)
        anonymizer.aliases[alias_kind].prefix = PREFIXES[alias_kind];
    anonymize_names(&anonymizer, ALIAS_TEAM, &trace->teams);
    anonymize_names(&anonymizer, ALIAS_USER, &trace->users);
    anonymize_names(&anonymizer, ALIAS_CLASS, &trace->classes);
    bool ok = anonymize_job_ids(&anonymizer) && anonymize_all_attributes(&anonymizer);
    string_table_clear(&trace->labels);
    trace->labels = anonymizer.labels;
    for (int alias_kind = 0; alias_kind < ALIAS_KIND_COUNT; alias_kind++)
        string_table_clear(&anonymizer.aliases[alias_kind].original_names);
    return ok;
}
