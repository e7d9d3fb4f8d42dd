#include "sim/experiment/verify/shrinker.h"

#include "sim/experiment/verify/applicability.h"
#include "sim/experiment/verify/generator_limits.h"
#include "sim/experiment/verify/test_runner.h"
#include "sim/experiment/verify/time_rounding.h"

/* Templates are simplified individually only once at most this many remain. */
constexpr int MAX_SIMPLIFIED_TEMPLATES = 48;
/* Templates are merged only in a test case with at least this many jobs. */
constexpr int MIN_JOBS_TO_MERGE = 5;

typedef struct {
    GeneratorLimits limits;
    TestCase *best_case; /* the smallest test case so far that breaks the promise */
    int32_t promise_index;
    int64_t remaining_budget;
    bool has_progress; /* in the current pass */
} Shrinker;

static int64_t estimate_run_cost(const Scenario *scenario, const TestCase *test_case)
{
    return 20 + test_case->templates.count + test_case_count_jobs(test_case) / 4 +
           scenario->teams.count + scenario->cluster.nodes.count / 8;
}

/* Takes ownership of `candidate`, which replaces the best test case if it breaks the promise. */
static bool try_candidate(Shrinker *shrinker, TestCase candidate)
{
    bool is_accepted = false;
    if (shrinker->remaining_budget > 0 &&
        (candidate.templates.count > 0 || candidate.includes_services)) {
        shrinker->remaining_budget -= estimate_run_cost(shrinker->limits.scenario, &candidate);
        is_accepted =
            test_case_breaks_promise(shrinker->limits.harness, &candidate, shrinker->promise_index);
    }
    test_case_clear(is_accepted ? shrinker->best_case : &candidate);
    if (is_accepted)
        *shrinker->best_case = candidate;
    shrinker->has_progress |= is_accepted;
    return is_accepted;
}

/* Compares the fields that shrinking and clamping can change. */
static bool templates_equal(const JobTemplate *left, const JobTemplate *right)
{
    return left->submit_time == right->submit_time && left->duration == right->duration &&
           left->time_limit == right->time_limit && left->gpus == right->gpus &&
           left->job_class == right->job_class && left->priority == right->priority &&
           left->job_count == right->job_count && left->repeat_interval == right->repeat_interval &&
           job_attributes_equal(&left->attributes, &right->attributes);
}

/* The generator's limits apply to generated templates, but not to jobs of the trace. */
static bool is_valid_template(const GeneratorLimits *limits, const JobTemplate *template)
{
    JobTemplate clamped_template = *template;
    return template->trace_job != NONE || (clamp_job_template(limits, &clamped_template) &&
                                           templates_equal(&clamped_template, template));
}

static JobTemplate get_template(const Shrinker *shrinker, int32_t template_index)
{
    return shrinker->best_case->templates.data[template_index];
}

/* Tries the best test case with the template at `template_index` replaced. */
static bool try_template(Shrinker *shrinker, int32_t template_index, JobTemplate replacement)
{
    if (replacement.job_count <= 1)
        replacement.repeat_interval = 0;
    if (templates_equal(&replacement, &shrinker->best_case->templates.data[template_index]) ||
        !is_valid_template(&shrinker->limits, &replacement))
        return false;
    TestCase candidate = test_case_copy(shrinker->best_case);
    candidate.templates.data[template_index] = replacement;
    return try_candidate(shrinker, candidate);
}

#define REMOVE_RANGE(array, start, end)                                                            \
    (memmove((array).data + (start), (array).data + (end),                                         \
             ((array).count - (end)) * sizeof *(array).data),                                      \
     (array).count -= (end) - (start))

typedef enum { REMOVE_TEMPLATES, REMOVE_OUTAGES } RemovalTarget;

/* Delta debugging: tries to remove all elements, then halves, quarters and single elements. */
static void remove_chunks(Shrinker *shrinker, RemovalTarget target)
{
    const TestCase *best_case = shrinker->best_case;
    const int32_t *element_count =
        target == REMOVE_TEMPLATES ? &best_case->templates.count : &best_case->outages.count;
    for (int32_t chunk_size = *element_count; chunk_size > 0 && shrinker->remaining_budget > 0;
         chunk_size = chunk_size > 1 ? (chunk_size + 1) / 2 : 0)
        for (int32_t end_index = *element_count; end_index > 0 && shrinker->remaining_budget > 0;
             end_index -= chunk_size) {
            int32_t first_index = MAX(end_index - chunk_size, 0);
            TestCase candidate = test_case_copy(best_case);
            if (target == REMOVE_TEMPLATES)
                REMOVE_RANGE(candidate.templates, first_index, end_index);
            else
                REMOVE_RANGE(candidate.outages, first_index, end_index);
            try_candidate(shrinker, candidate);
        }
}

/* Rounds the Millis field at `field_offset` to the coarsest unit that still breaks the promise. */
static void round_time_field(Shrinker *shrinker, int32_t template_index, size_t field_offset,
                             Millis min_value)
{
    JobTemplate template = get_template(shrinker, template_index);
    Millis *field = (Millis *)((char *)&template + field_offset), exact_time = *field;
    for (Millis unit = get_rounding_unit(exact_time); unit > 1 && exact_time % unit;
         unit = get_rounding_unit(unit - 1)) {
        *field = (exact_time + unit / 2) / unit * unit;
        if (*field >= min_value && try_template(shrinker, template_index, template))
            return;
    }
}

static void reduce_job_count(Shrinker *shrinker, int32_t template_index)
{
    JobTemplate template = get_template(shrinker, template_index), single_job = template;
    single_job.job_count = 1;
    if (template.job_count == 1 || try_template(shrinker, template_index, single_job))
        return;
    /* Simultaneous jobs may be equivalent to one job with their total GPUs. */
    single_job.gpus = (int32_t)MIN((int64_t)template.gpus * template.job_count, MAX_GPUS);
    if (!template.repeat_interval && try_template(shrinker, template_index, single_job))
        return;
    for (int32_t step_size = template.job_count / 2; step_size > 0; step_size /= 2) {
        template = get_template(shrinker, template_index);
        template.job_count -= step_size;
        if (template.job_count > 0)
            try_template(shrinker, template_index, template);
    }
}

/* Resets each optional field of the template that is not required to break the promise. */
static void reset_optional_fields(Shrinker *shrinker, int32_t template_index)
{
    JobTemplate template = get_template(shrinker, template_index);
    template.attributes = DEFAULT_JOB_ATTRIBUTES;
    try_template(shrinker, template_index, template);

    template = get_template(shrinker, template_index);
    template.time_limit = NEVER;
    try_template(shrinker, template_index, template);

    template = get_template(shrinker, template_index);
    template.priority = NO_PRIORITY;
    try_template(shrinker, template_index, template);
}

static void try_most_preemptible_class(Shrinker *shrinker, int32_t template_index)
{
    JobTemplate template = get_template(shrinker, template_index);
    template.job_class = shrinker->limits.classes.data[0];
    try_template(shrinker, template_index, template);
}

static void reduce_gpus(Shrinker *shrinker, int32_t template_index)
{
    JobTemplate template = get_template(shrinker, template_index);
    int32_t original_gpus = template.gpus;
    int32_t gpus_per_node =
        find_primary_zone(shrinker->limits.scenario, template.team).gpus_per_node;
    const int32_t candidate_gpu_counts[] = {1, gpus_per_node,
                                            original_gpus - original_gpus % gpus_per_node};
    for (size_t i = 0; i < G_N_ELEMENTS(candidate_gpu_counts); i++) {
        template.gpus = candidate_gpu_counts[i];
        if (template.gpus > 0 && template.gpus < original_gpus &&
            try_template(shrinker, template_index, template))
            return;
    }
}

/* Only a random test case changes its job sizes. A directed test changes only a non-preemptible
 * class, and the classes in a slice of the trace are unchanged. */
static void simplify_template(Shrinker *shrinker, int32_t template_index)
{
    reduce_job_count(shrinker, template_index);
    reset_optional_fields(shrinker, template_index);
    TestTier tier = get_test_tier(shrinker->best_case->source);
    const JobClass *job_class =
        &shrinker->limits.scenario->classes.data[get_template(shrinker, template_index).job_class];
    if (tier == TIER_RANDOM || (tier == TIER_DIRECTED && !job_class->preemptible))
        try_most_preemptible_class(shrinker, template_index);
    if (tier == TIER_RANDOM)
        reduce_gpus(shrinker, template_index);
    round_time_field(shrinker, template_index, offsetof(JobTemplate, submit_time), 0);
    round_time_field(shrinker, template_index, offsetof(JobTemplate, duration), 1);
}

/* Tries to replace two templates of one team with one template that has their total GPUs. */
static void merge_templates(Shrinker *shrinker)
{
    for (int32_t later_index = shrinker->best_case->templates.count - 1; later_index > 0;
         later_index--)
        for (int32_t earlier_index = later_index - 1; earlier_index >= 0; earlier_index--) {
            JobTemplate merged_template = get_template(shrinker, earlier_index);
            JobTemplate removed_template = get_template(shrinker, later_index);
            if (merged_template.team != removed_template.team ||
                merged_template.job_count != removed_template.job_count)
                continue;
            merged_template.gpus += removed_template.gpus;
            merged_template.trace_job = NONE;
            merged_template.attributes = DEFAULT_JOB_ATTRIBUTES;
            if (!is_valid_template(&shrinker->limits, &merged_template))
                continue;
            TestCase candidate = test_case_copy(shrinker->best_case);
            candidate.templates.data[earlier_index] = merged_template;
            ARRAY_REMOVE(candidate.templates, later_index);
            if (try_candidate(shrinker, candidate))
                break;
        }
}

static void reduce_outage_nodes(Shrinker *shrinker)
{
    for (int32_t i = 0; i < shrinker->best_case->outages.count; i++)
        for (int32_t step_size = shrinker->best_case->outages.data[i].node_count / 2; step_size > 0;
             step_size /= 2) {
            TestCase candidate = test_case_copy(shrinker->best_case);
            candidate.outages.data[i].first_node_index += step_size;
            candidate.outages.data[i].node_count -= step_size;
            try_candidate(shrinker, candidate);
        }
}

/* Moves the first submission to time 0. If the violation depends on the calendar, falls back to
 * shifting by whole days or weeks. */
static void shift_to_earlier_start(Shrinker *shrinker)
{
    Millis first_submit_time = NEVER;
    FOR_EACH (template, shrinker->best_case->templates)
        first_submit_time = MIN(first_submit_time, template->submit_time);
    if (first_submit_time == NEVER)
        return;
    const Millis offsets[] = {first_submit_time, first_submit_time - first_submit_time % DAY,
                              first_submit_time - first_submit_time % WEEK};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets) && offsets[i] > 0; i++) {
        TestCase candidate = test_case_copy(shrinker->best_case);
        test_case_shift_times(&candidate, -offsets[i]);
        if (try_candidate(shrinker, candidate))
            return;
    }
}

static int compare_by_submit_time(const void *left, const void *right, void *)
{
    Millis left_time = ((const JobTemplate *)left)->submit_time;
    Millis right_time = ((const JobTemplate *)right)->submit_time;
    return (left_time > right_time) - (left_time < right_time);
}

/* Makes the counterexample file and its generated job ids chronological. */
static void sort_by_submit_time(Shrinker *shrinker)
{
    TestCase candidate = test_case_copy(shrinker->best_case);
    g_qsort_with_data(candidate.templates.data, candidate.templates.count, sizeof(JobTemplate),
                      compare_by_submit_time, nullptr);
    try_candidate(shrinker, candidate);
}

void shrink_test_case(const TestHarness *harness, TestCase *test_case, int32_t promise_index,
                      int64_t budget)
{
    Shrinker shrinker = {.best_case = test_case,
                         .promise_index = promise_index,
                         .remaining_budget = budget,
                         .has_progress = true};
    generator_limits_init(&shrinker.limits, harness);
    bool allows_merging =
        get_last_applicable_tier(harness_get_promise(harness, promise_index)->kind) == TIER_RANDOM;
    while (shrinker.has_progress && shrinker.remaining_budget > 0) {
        shrinker.has_progress = false;
        remove_chunks(&shrinker, REMOVE_TEMPLATES);
        remove_chunks(&shrinker, REMOVE_OUTAGES);
        reduce_outage_nodes(&shrinker);
        shift_to_earlier_start(&shrinker);
        if (test_case->templates.count > MAX_SIMPLIFIED_TEMPLATES)
            continue;
        if (allows_merging && test_case_count_jobs(test_case) >= MIN_JOBS_TO_MERGE)
            merge_templates(&shrinker);
        for (int32_t i = 0; i < test_case->templates.count; i++)
            simplify_template(&shrinker, i);
    }
    sort_by_submit_time(&shrinker);
    generator_limits_clear(&shrinker.limits);
}
