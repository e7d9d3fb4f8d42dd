#include "sim/trace/transform/rules.h"

#include "sim/config/name_matcher.h"
#include "sim/trace/one_or_many.h"
#include "sim/trace/trace_column.h"
#include "sim/util/pattern.h"

constexpr int MAX_RULES = 1000;

/* The job fields that a rule can test: names, and then numbers. The names from FIELD_QUEUE on are
 * in the trace's label table. A rule can also set the first SETTABLE_FIELD_COUNT fields. */
enum {
    FIELD_TEAM,
    FIELD_USER,
    FIELD_CLASS,
    FIELD_QUEUE,
    FIELD_ACCOUNT,
    FIELD_PARTITION,
    FIELD_QOS,
    FIELD_GPU_TYPE,
    NAME_FIELD_COUNT
};
enum { FIELD_PRIORITY = NAME_FIELD_COUNT, FIELD_TIME_LIMIT, SETTABLE_FIELD_COUNT };
enum { FIELD_GPUS = SETTABLE_FIELD_COUNT, FIELD_DURATION, FIELD_COUNT };

typedef struct {
    ConfigNode *min, *max, *over, *under;
} RawRuleBounds;

typedef struct {
    int64_t min, max; /* inclusive */
} RuleRange;

typedef struct {
    ConfigNode *field_nodes[FIELD_COUNT];
    bool *name_matches[NAME_FIELD_COUNT]; /* indexed by name index + 1, so that NONE is 0 */
    RuleRange ranges[FIELD_COUNT];
    FileLocation location;
    bool has_matched;
} JobCondition;

typedef struct {
    ConfigNode *if_node, *set_node;
    JobCondition condition;
    ConfigNode *field_nodes[SETTABLE_FIELD_COUNT];
    int64_t values[SETTABLE_FIELD_COUNT];
} JobRule;

typedef ARRAY(JobRule) JobRules;

static const Setting BOUND_SETTINGS[] = {
    {"min", SETTING_TREE, offsetof(RawRuleBounds, min), .help = "inclusive lower bound"},
    {"max", SETTING_TREE, offsetof(RawRuleBounds, max), .help = "inclusive upper bound"},
    {"over", SETTING_TREE, offsetof(RawRuleBounds, over), .help = "exclusive lower bound"},
    {"under", SETTING_TREE, offsetof(RawRuleBounds, under), .help = "exclusive upper bound"},
    {},
};

/* CONDITION_SETTINGS and ASSIGNMENT_SETTINGS each bind to an array of nodes, indexed by field. */
#define TREE_SETTING(field, name, ...)                                                             \
    [field] = {name, SETTING_TREE, (field) * sizeof(ConfigNode *), __VA_ARGS__}
#define NAME_SETTINGS(text)                                                                        \
    TREE_SETTING(FIELD_TEAM, "team", .help = (text)),                                              \
        TREE_SETTING(FIELD_USER, "user", .help = (text)),                                          \
        TREE_SETTING(FIELD_CLASS, "class", .help = (text)),                                        \
        TREE_SETTING(FIELD_QUEUE, "queue", .help = (text)),                                        \
        TREE_SETTING(FIELD_ACCOUNT, "account", .help = (text)),                                    \
        TREE_SETTING(FIELD_PARTITION, "partition", .help = (text)),                                \
        TREE_SETTING(FIELD_QOS, "qos", .help = (text)),                                            \
        TREE_SETTING(FIELD_GPU_TYPE, "gpu_type", .help = (text))
#define RANGE_SETTING(field, name)                                                                 \
    TREE_SETTING(field, name, .help = "value or bounds to match", .keys = BOUND_SETTINGS)

const Setting CONDITION_SETTINGS[FIELD_COUNT + 1] = {
    NAME_SETTINGS("name or list of names to match, with the wildcards * and ?"),
    RANGE_SETTING(FIELD_PRIORITY, "priority"),
    RANGE_SETTING(FIELD_TIME_LIMIT, "time_limit"),
    RANGE_SETTING(FIELD_GPUS, "gpus"),
    RANGE_SETTING(FIELD_DURATION, "duration"),
};

static const Setting ASSIGNMENT_SETTINGS[SETTABLE_FIELD_COUNT + 1] = {
    NAME_SETTINGS("name to assign"),
    TREE_SETTING(FIELD_PRIORITY, "priority", .help = "priority to assign"),
    TREE_SETTING(FIELD_TIME_LIMIT, "time_limit",
                 .help = "time limit to assign; 0 removes the limit"),
};

const Setting RULE_SETTINGS[] = {
    {"if", SETTING_TREE, offsetof(JobRule, if_node),
     .help = "condition that selects jobs; default: all jobs", .keys = CONDITION_SETTINGS},
    {"set", SETTING_TREE, offsetof(JobRule, set_node),
     .help = "fields to assign to the selected jobs", .required = true,
     .keys = ASSIGNMENT_SETTINGS},
    {},
};

static StringTable *get_string_table(Trace *trace, int field)
{
    StringTable *dedicated_tables[] = {[FIELD_TEAM] = &trace->teams,
                                       [FIELD_USER] = &trace->users,
                                       [FIELD_CLASS] = &trace->classes};
    return field < FIELD_QUEUE ? dedicated_tables[field] : &trace->labels;
}

/* `field` must be a name or FIELD_PRIORITY. */
static int32_t *get_field_pointer(Job *job, JobAttributes *attributes, int field)
{
    int32_t *pointers[] = {&job->team,           &job->user,
                           &job->job_class,      &attributes->queue,
                           &attributes->account, &attributes->partition,
                           &attributes->qos,     &attributes->gpu_type,
                           &job->priority};
    return pointers[field];
}

static int64_t get_field_value(Trace *trace, Job *job, int field)
{
    return field == FIELD_GPUS       ? job->gpus
           : field == FIELD_DURATION ? job->duration
           : field == FIELD_TIME_LIMIT
               ? job->time_limit
               : *get_field_pointer(job, &trace->attributes.data[job->attributes], field);
}

/* Returns a copy of the name, or nullptr on error. GPU types are lowercased, as they are in the
 * trace. */
static char *parse_name(ConfigNode *node, int field, Error *error)
{
    const char *name;
    Setting setting = {.key = CONDITION_SETTINGS[field].key, .type = SETTING_TEXT};
    if (!setting_bind(node, &setting, &name, error))
        return nullptr;
    if (*name && !pattern_matches("[\\x01-\\x1f]", name, 0))
        return field == FIELD_GPU_TYPE ? g_ascii_strdown(name, -1) : g_strdup(name);
    set_input_error(error, node->location, "%s is empty or contains a control character",
                    setting.key);
    return nullptr;
}

static bool parse_numeric_value(ConfigNode *node, int field, int64_t *value, Error *error)
{
    const char *key = CONDITION_SETTINGS[field].key;
    if (field == FIELD_DURATION || field == FIELD_TIME_LIMIT)
        return setting_bind(node, &(Setting){.key = key, .type = SETTING_DURATION}, value, error);
    int32_t integer = 0;
    bool ok =
        setting_bind(node, &(Setting){key, SETTING_INTEGER, .min = -INT32_MAX}, &integer, error);
    *value = integer;
    return ok;
}

/* Sets the elements of `name_matches` whose names match `glob`, and returns whether any name
 * matches.
 */
static bool match_glob(const char *glob, bool ignores_case, const StringTable *table, int field,
                       bool *name_matches)
{
    static const char *const DEFAULT_NAMES[NAME_FIELD_COUNT] = {
        DEFAULT_TEAM_NAME, DEFAULT_USER_NAME, DEFAULT_CLASS_NAME};
    g_autofree char *folded_glob = ignores_case ? fold_name(glob) : nullptr;
    g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(ignores_case ? folded_glob : glob);
    bool has_match = false;
    for (int32_t index = NONE; index < table->strings.count; index++) {
        const char *name = index == NONE ? DEFAULT_NAMES[field] : table->strings.data[index];
        g_autofree char *folded_name = name && ignores_case ? fold_name(name) : nullptr;
        if (name && g_pattern_spec_match_string(pattern, ignores_case ? folded_name : name))
            has_match = name_matches[index + 1] = true;
    }
    return has_match;
}

/* Letter case is ignored for a name that otherwise matches nothing. */
static bool match_names(ConfigNode *node, const StringTable *table, int field, bool *name_matches,
                        Error *error)
{
    for (int32_t i = 0; i < one_or_many_get_count(node); i++) {
        g_autofree char *name = parse_name(one_or_many_get_item(node, i), field, error);
        if (!name)
            return false;
        if (!match_glob(name, false, table, field, name_matches))
            match_glob(name, true, table, field, name_matches);
    }
    return true;
}

static bool parse_range(ConfigNode *node, int field, RuleRange *range, Error *error)
{
    RawRuleBounds bounds = {.min = node, .max = node};
    if (node->kind == CONFIG_MAP) {
        bounds = (RawRuleBounds){};
        if (!settings_bind(node, BOUND_SETTINGS, &bounds, node->key, error))
            return false;
    }
    /* An unspecified priority is outside every range. */
    int64_t inclusive_min = NO_PRIORITY + 1, inclusive_max = NEVER, exclusive_min = NO_PRIORITY,
            exclusive_max = NEVER + 1;
    if ((bounds.min && !parse_numeric_value(bounds.min, field, &inclusive_min, error)) ||
        (bounds.max && !parse_numeric_value(bounds.max, field, &inclusive_max, error)) ||
        (bounds.over && !parse_numeric_value(bounds.over, field, &exclusive_min, error)) ||
        (bounds.under && !parse_numeric_value(bounds.under, field, &exclusive_max, error)))
        return false;
    *range =
        (RuleRange){MAX(inclusive_min, exclusive_min + 1), MIN(inclusive_max, exclusive_max - 1)};
    return true;
}

static bool parse_condition(Trace *trace, ConfigNode *node, JobCondition *condition, Error *error)
{
    condition->location = node->location;
    if (!settings_bind(node, CONDITION_SETTINGS, condition->field_nodes, "a condition", error))
        return false;
    for (int field = 0; field < FIELD_COUNT; field++) {
        ConfigNode *field_node = condition->field_nodes[field];
        if (field_node && field >= NAME_FIELD_COUNT &&
            !parse_range(field_node, field, &condition->ranges[field], error))
            return false;
        if (!field_node || field >= NAME_FIELD_COUNT)
            continue;
        const StringTable *table = get_string_table(trace, field);
        condition->name_matches[field] = TRY_NEW(bool, table->strings.count + 1);
        if (!condition->name_matches[field])
            return set_out_of_memory_error(error);
        if (!match_names(field_node, table, field, condition->name_matches[field], error))
            return false;
    }
    return true;
}

static bool match_condition(Trace *trace, Job *job, JobCondition *condition)
{
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (!condition->field_nodes[field])
            continue;
        int64_t value = get_field_value(trace, job, field);
        RuleRange range = condition->ranges[field];
        if (field < NAME_FIELD_COUNT ? !condition->name_matches[field][value + 1]
                                     : value < range.min || value > range.max)
            return false;
    }
    condition->has_matched = true;
    return true;
}

static bool parse_assignments(Trace *trace, JobRule *rule, Error *error)
{
    if (!settings_bind(rule->set_node, ASSIGNMENT_SETTINGS, rule->field_nodes, "a rule's `set`",
                       error))
        return false;
    for (int field = 0; field < SETTABLE_FIELD_COUNT; field++) {
        ConfigNode *field_node = rule->field_nodes[field];
        if (!field_node)
            continue;
        g_autofree char *name =
            field < NAME_FIELD_COUNT ? parse_name(field_node, field, error) : nullptr;
        if (name)
            rule->values[field] = string_table_intern(get_string_table(trace, field), name);
        else if (field < NAME_FIELD_COUNT ||
                 !parse_numeric_value(field_node, field, &rule->values[field], error))
            return false;
    }
    return true;
}

/* If `is_filter`, each item is a condition rather than a rule. */
static bool parse_rules(Trace *trace, ConfigNode *node, bool is_filter, JobRules *rules,
                        Error *error)
{
    if (node->items.count > MAX_RULES)
        return set_input_error(error, node->location, "%s exceeds the maximum of %d items",
                               node->key, MAX_RULES);
    for (int32_t i = 0; i < one_or_many_get_count(node); i++) {
        ConfigNode *item = one_or_many_get_item(node, i);
        ARRAY_PUSH(*rules, ((JobRule){.if_node = is_filter ? item : nullptr}));
        JobRule *rule = &rules->data[i];
        if ((!is_filter && (!settings_bind(item, RULE_SETTINGS, rule, "a rule", error) ||
                            !parse_assignments(trace, rule, error))) ||
            (rule->if_node && !parse_condition(trace, rule->if_node, &rule->condition, error)))
            return false;
    }
    return true;
}

static void warn_about_unmatched_conditions(Scenario *scenario, const JobRules *rules)
{
    FOR_EACH (rule, *rules)
        if (rule->if_node && !rule->condition.has_matched)
            scenario_add_warning(scenario, "condition-never-met", rule->condition.location,
                                 "this condition matches no job in the trace");
}

static void free_rules(JobRules *rules)
{
    FOR_EACH (rule, *rules)
        for (int field = 0; field < NAME_FIELD_COUNT; field++)
            g_free(rule->condition.name_matches[field]);
    ARRAY_FREE(*rules);
}

bool jobs_filter(Scenario *scenario, JobId first_job, ConfigNode *conditions, bool selects_matches,
                 Error *error)
{
    Trace *trace = &scenario->trace;
    JobRules rules = {};
    bool ok = parse_rules(trace, conditions, true, &rules, error);
    JobId output_index = first_job;
    for (JobId i = first_job; ok && i < trace->jobs.count; i++) {
        bool is_match = false;
        FOR_EACH (rule, rules)
            is_match |= match_condition(trace, &trace->jobs.data[i], &rule->condition);
        if (is_match == selects_matches)
            trace->jobs.data[output_index++] = trace->jobs.data[i];
    }
    trace->jobs.count = output_index;
    if (ok)
        warn_about_unmatched_conditions(scenario, &rules);
    free_rules(&rules);
    return ok;
}

/* Applies the rules in reverse order, so that the first takes precedence. Returns false if out of
 * memory. */
static bool apply_rules(Trace *trace, Job *job, const JobRules *rules)
{
    Job updated_job = *job;
    JobAttributes attributes = *trace_get_attributes(trace, job);
    for (int32_t i = rules->count - 1; i >= 0; i--) {
        JobRule *rule = &rules->data[i];
        if (!match_condition(trace, job, &rule->condition))
            continue;
        for (int field = 0; field < FIELD_TIME_LIMIT; field++)
            if (rule->field_nodes[field])
                *get_field_pointer(&updated_job, &attributes, field) = (int32_t)rule->values[field];
        if (rule->field_nodes[FIELD_TIME_LIMIT])
            updated_job.time_limit =
                rule->values[FIELD_TIME_LIMIT] ? rule->values[FIELD_TIME_LIMIT] : NEVER;
    }
    /* As in a trace file, the queue or else the account is used if the team is unspecified. */
    int32_t label_index = attributes.queue != NONE ? attributes.queue : attributes.account;
    if (updated_job.team == NONE && label_index != NONE)
        updated_job.team =
            string_table_intern(&trace->teams, trace->labels.strings.data[label_index]);
    updated_job.attributes = trace_intern_attributes(trace, &attributes);
    *job = updated_job;
    return updated_job.attributes != NONE;
}

bool jobs_apply_rules(Scenario *scenario, JobId first_job, ConfigNode *node, Error *error)
{
    Trace *trace = &scenario->trace;
    JobRules rules = {};
    bool ok = parse_rules(trace, node, false, &rules, error);
    for (JobId i = first_job; ok && i < trace->jobs.count; i++)
        ok = apply_rules(trace, &trace->jobs.data[i], &rules) || set_out_of_memory_error(error);
    if (ok)
        warn_about_unmatched_conditions(scenario, &rules);
    free_rules(&rules);
    return ok;
}
