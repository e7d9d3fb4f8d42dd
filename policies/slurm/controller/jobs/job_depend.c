#include "policies/slurm/controller/jobs/job_depend.h"

#include "sim/model/dependency.h"

/* A DependencyTerm with its target resolved. A target that is neither a job nor an array of the
 * trace counts as satisfied. */
typedef struct {
    DependencyType type;
    JobId job;       /* or NONE */
    JobArray *array; /* or nullptr */
    int32_t array_id;
    Millis delay;
} DependSpec;

typedef struct {
    ARRAY(DependSpec) specs;
    bool is_disjunction;
    char *singleton_name; /* or nullptr */
} DependList;

struct JobDependTable {
    SlurmJobTable *jobs;
    const SlurmClock *clock;

    /* The tables below are nullptr if no job has a dependency. */
    GHashTable *jobs_by_id; /* JobId + 1, by the id in the trace */
    /* Both tables map a target's SlurmJobRecord or JobArray to a GArray of the dependent JobIds. */
    GHashTable *start_dependents, *end_dependents;
    /* By singleton job: the latest earlier singleton with its user and name that is not known to
     * have ended, or NONE. */
    JobId *previous_singletons;
    DependList *depend_lists; /* by trace label; parsed only for labels that are dependencies */
    int32_t label_count;
};

/* Construction */

static JobId find_job_by_id(const JobDependTable *self, const char *id)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(self->jobs_by_id, id)) - 1;
}

static GHashTable *create_dependents_table()
{
    return g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
}

static void create_tables(JobDependTable *self, const Trace *trace)
{
    self->jobs_by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    self->start_dependents = create_dependents_table();
    self->end_dependents = create_dependents_table();
    self->previous_singletons = g_new(JobId, trace->jobs.count);
    self->label_count = trace->labels.strings.count;
    self->depend_lists = g_new0(DependList, self->label_count);
    IdBuffer buffer;
    /* Inserts in reverse order, so that a duplicated id maps to its first job. */
    for (JobId job = trace->jobs.count - 1; job >= 0; job--)
        g_hash_table_insert(self->jobs_by_id, g_strdup(trace_format_job_id(trace, job, &buffer)),
                            GINT_TO_POINTER(job + 1));
}

static DependSpec resolve_term(const JobDependTable *self, const DependencyTerm *term)
{
    DependSpec spec = {.type = term->type, .job = NONE, .delay = term->delay};
    if (term->type == SINGLETON)
        return spec;
    guint64 array_id = 0;
    if (g_ascii_string_to_unsigned(term->target, 10, 1, INT32_MAX, &array_id, nullptr)) {
        spec.array_id = (int32_t)array_id;
        spec.array = job_table_find_array(self->jobs, spec.array_id);
    }
    if (!spec.array)
        spec.job = find_job_by_id(self, term->target);
    return spec;
}

/* The trace reader has already validated `text`. */
static void parse_depend_list(const JobDependTable *self, const char *text, DependList *list)
{
    g_auto(Dependency) dependency = {};
    dependency_parse(text, &dependency);
    list->is_disjunction = dependency.is_disjunction;
    FOR_EACH (term, dependency.terms) {
        ARRAY_PUSH(list->specs, resolve_term(self, term));
        if (term->type == SINGLETON)
            list->singleton_name = g_steal_pointer(&term->target);
    }
}

/* Slurm treats an array as one job until it may start, so all tasks have the predecessor of the
 * first task. `latest_singletons` maps a user and a name to JobId + 1. */
static void link_singleton(JobDependTable *self, JobId job, const char *name,
                           GHashTable *latest_singletons)
{
    JobArray *array = job_table_get_array(self->jobs, job);
    if (array && array->first_singleton != NONE) {
        self->previous_singletons[job] = self->previous_singletons[array->first_singleton];
        return;
    }
    if (array)
        array->first_singleton = job;
    char *key = g_strdup_printf("%d %s", slurm_get_job(self->jobs->scenario, job)->user, name);
    self->previous_singletons[job] =
        GPOINTER_TO_INT(g_hash_table_lookup(latest_singletons, key)) - 1;
    g_hash_table_insert(latest_singletons, key, GINT_TO_POINTER(job + 1));
}

JobDependTable *job_depend_table_new(SlurmJobTable *jobs, const SlurmClock *clock)
{
    JobDependTable *self = g_new(JobDependTable, 1);
    *self = (JobDependTable){.jobs = jobs, .clock = clock};
    const Trace *trace = &jobs->scenario->trace;
    g_autoptr(GHashTable) latest_singletons =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (JobId job = 0; job < trace->jobs.count; job++) {
        int32_t label_index = slurm_get_job_attributes(jobs->scenario, job)->options.dependency;
        if (label_index == NONE)
            continue;
        if (!self->jobs_by_id)
            create_tables(self, trace);
        DependList *list = &self->depend_lists[label_index];
        if (!list->specs.count)
            parse_depend_list(self, trace->labels.strings.data[label_index], list);
        if (list->singleton_name)
            link_singleton(self, job, list->singleton_name, latest_singletons);
    }
    return self;
}

void job_depend_table_free(JobDependTable *self)
{
    for (int32_t label_index = 0; label_index < self->label_count; label_index++) {
        ARRAY_FREE(self->depend_lists[label_index].specs);
        g_free(self->depend_lists[label_index].singleton_name);
    }
    g_free(self->depend_lists);
    g_free(self->previous_singletons);
    g_clear_pointer(&self->jobs_by_id, g_hash_table_destroy);
    g_clear_pointer(&self->start_dependents, g_hash_table_destroy);
    g_clear_pointer(&self->end_dependents, g_hash_table_destroy);
    g_free(self);
}

/* Evaluation */

/* The target is the latest earlier job or array with the same user and name that has not ended. */
static DependSpec resolve_singleton(JobDependTable *self, JobId job)
{
    JobId *previous_singletons = self->previous_singletons;
    for (JobId target; (target = previous_singletons[job]) != NONE;
         previous_singletons[job] = previous_singletons[target]) {
        JobArray *array = job_table_get_array(self->jobs, target);
        if (array ? array->ended_count < array->task_count
                  : self->jobs->records[target].state != SLURM_JOB_ENDED)
            return (DependSpec){.type = SINGLETON, .job = array ? NONE : target, .array = array};
    }
    return (DependSpec){.type = SINGLETON, .job = NONE};
}

/* Resolves the targets that depend on `job` itself. Under aftercorr, a task waits for the task with
 * the same index, or for the whole array if no task has that index. */
static DependSpec resolve_for_job(JobDependTable *self, DependSpec spec, JobId job)
{
    if (spec.type == SINGLETON)
        return resolve_singleton(self, job);
    if (spec.type != AFTER_CORRESPONDING || !spec.array)
        return spec;
    IdBuffer buffer;
    const char *task_suffix =
        strrchr(trace_format_job_id(&self->jobs->scenario->trace, job, &buffer), '_');
    g_autofree char *target_id =
        task_suffix ? g_strdup_printf("%d%s", spec.array_id, task_suffix) : nullptr;
    if (target_id && (spec.job = find_job_by_id(self, target_id)) != NONE)
        spec.array = nullptr;
    return spec;
}

/* Describes a single job as an array of one task. */
static JobArray get_job_progress(const SlurmJobRecord *record)
{
    bool has_ended = record->state == SLURM_JOB_ENDED;
    bool has_run = record->state != SLURM_JOB_UNSUBMITTED && record->start_or_requeue_time != UNSET;
    return (JobArray){.task_count = 1,
                      .started_count = has_ended || has_run,
                      .ended_count = has_ended,
                      .failed_count = has_ended && !record->has_succeeded,
                      .last_start_time = has_run ? record->start_or_requeue_time : 0};
}

/* Returns a time, NEVER or UNSET, like job_depend_test_job. */
static Millis test_depend_spec(const JobDependTable *self, DependSpec spec)
{
    if (!spec.array && spec.job == NONE)
        return 0;
    JobArray target_progress =
        spec.array ? *spec.array : get_job_progress(&self->jobs->records[spec.job]);
    if (spec.type == AFTER)
        return target_progress.started_count < target_progress.task_count
                   ? UNSET
                   : target_progress.last_start_time + spec.delay;
    if (target_progress.ended_count < target_progress.task_count)
        return UNSET;
    return spec.type == AFTER_ANY ||
                   (spec.type == AFTER_NOT_OK) == (target_progress.failed_count > 0)
               ? 0
               : NEVER;
}

static void add_dependent(JobDependTable *self, DependSpec spec, JobId job)
{
    void *target = spec.array ? (void *)spec.array : &self->jobs->records[spec.job];
    GHashTable *dependents_by_target =
        spec.type == AFTER ? self->start_dependents : self->end_dependents;
    GArray *dependents = g_hash_table_lookup(dependents_by_target, target);
    if (!dependents) {
        dependents = g_array_new(false, false, sizeof job);
        g_hash_table_insert(dependents_by_target, target, dependents);
    }
    g_array_append_val(dependents, job);
}

/* `job` registers with all targets at its first test. Afterwards it registers only with a singleton
 * target, which can change. */
static Millis test_disjunction(JobDependTable *self, const DependList *list, JobId job)
{
    bool is_first_test = self->jobs->records[job].state == SLURM_JOB_ARRIVED;
    bool has_undecided_spec = false;
    Millis earliest_time = NEVER;
    FOR_EACH (unresolved_spec, list->specs) {
        DependSpec spec = resolve_for_job(self, *unresolved_spec, job);
        Millis satisfied_time = test_depend_spec(self, spec);
        has_undecided_spec |= satisfied_time == UNSET;
        if (satisfied_time != UNSET)
            earliest_time = MIN(earliest_time, satisfied_time);
        else if (is_first_test || spec.type == SINGLETON)
            add_dependent(self, spec, job);
    }
    return earliest_time == NEVER && has_undecided_spec ? UNSET : earliest_time;
}

/* The job waits for one target at a time. */
static Millis test_conjunction(JobDependTable *self, const DependList *list, JobId job)
{
    for (int32_t *spec_index = &self->jobs->records[job].depend_index;
         *spec_index < list->specs.count; ++*spec_index) {
        DependSpec spec = resolve_for_job(self, list->specs.data[*spec_index], job);
        Millis satisfied_time = test_depend_spec(self, spec);
        if (satisfied_time == UNSET)
            add_dependent(self, spec, job);
        if (satisfied_time == UNSET || satisfied_time > self->clock->now)
            return satisfied_time;
    }
    return 0;
}

Millis job_depend_test_job(JobDependTable *self, JobId job)
{
    int32_t label_index = slurm_get_job_attributes(self->jobs->scenario, job)->options.dependency;
    if (label_index == NONE)
        return 0;
    const DependList *list = &self->depend_lists[label_index];
    return list->is_disjunction ? test_disjunction(self, list, job)
                                : test_conjunction(self, list, job);
}

/* Notification */

static void notify_dependents(JobDependTable *self, GHashTable *dependents_by_target,
                              const void *target)
{
    const GArray *dependents =
        dependents_by_target ? g_hash_table_lookup(dependents_by_target, target) : nullptr;
    if (!dependents)
        return;
    for (guint i = 0; i < dependents->len; i++)
        job_table_mark_dirty(self->jobs, g_array_index(dependents, JobId, i));
    g_hash_table_remove(dependents_by_target, target);
}

void job_depend_handle_start(JobDependTable *self, JobId job)
{
    notify_dependents(self, self->start_dependents, &self->jobs->records[job]);
    JobArray *array = job_table_get_array(self->jobs, job);
    if (!array)
        return;
    array->last_start_time = self->clock->now;
    if (++array->started_count == array->task_count)
        notify_dependents(self, self->start_dependents, array);
}

void job_depend_handle_end(JobDependTable *self, JobId job)
{
    const SlurmJobRecord *record = &self->jobs->records[job];
    /* A job that ends without having run also satisfies `after`. */
    if (record->start_or_requeue_time == UNSET)
        job_depend_handle_start(self, job);
    notify_dependents(self, self->end_dependents, record);
    JobArray *array = job_table_get_array(self->jobs, job);
    if (!array)
        return;
    array->failed_count += !record->has_succeeded;
    if (++array->ended_count == array->task_count)
        notify_dependents(self, self->end_dependents, array);
}
