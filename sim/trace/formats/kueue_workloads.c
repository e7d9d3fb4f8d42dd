#include "sim/trace/formats/kueue_workloads.h"

#include "sim/trace/reader/json_reader.h"
#include "sim/util/quantity.h"
#include "sim/util/units.h"

#include <math.h>

constexpr double BYTES_PER_GIB = 1024.0 * 1024 * 1024;

enum { POD_GPUS, POD_CPUS, POD_MEMORY_BYTES, POD_RESOURCE_COUNT };
static const char *const POD_RESOURCE_NAMES[POD_RESOURCE_COUNT] = {"nvidia.com/gpu", "cpu",
                                                                   "memory"};

/* The combined request of a Workload's pod sets. */
typedef struct {
    double resource_amounts[POD_RESOURCE_COUNT];
    double pod_count, gpu_pod_count, gpus_per_pod;
    bool has_nonuniform_gpus; /* the GPU pods request different GPU counts */
    double grace_period; /* the maximum over the pod sets, in seconds; negative if unspecified */
    const json_t *topology_request;
} PodSetTotals;

typedef struct {
    RowParser *parser;
    Error *error;            /* nullptr until the first Workload is read */
    Millis latest_time;      /* the latest timestamp seen, used as the export time */
    IndexArray running_jobs; /* admitted, but not finished */
    int64_t pending_count, evicted_count, nonuniform_count;
} KueueWorkloadReader;

/* Leaves `*amount` unchanged if `resource_list` does not contain `resource`. */
static bool read_quantity(const KueueWorkloadReader *reader, const json_t *resource_list,
                          int resource, double *amount)
{
    const json_t *value = json_object_get(resource_list, POD_RESOURCE_NAMES[resource]);
    const char *text = json_string_value(value);
    Quantity quantity = {};
    if (!value)
        return true;
    bool is_valid = text ? quantity_parse(text, &quantity) : json_is_number(value);
    *amount = text ? quantity_to_double(quantity) : json_number_value(value);
    return (is_valid && *amount >= 0) ||
           set_input_error(reader->error, reader->parser->row.location,
                           "%s request '%.60s' is not a quantity such as 8, 500m or 64Gi",
                           POD_RESOURCE_NAMES[resource], text ? text : "");
}

/* As in Kubernetes, a container's request defaults to its limit. */
static bool read_container_request(const KueueWorkloadReader *reader, const json_t *container,
                                   int resource, double *amount)
{
    return read_quantity(reader, json_get_nested(container, "resources", "limits"), resource,
                         amount) &&
           read_quantity(reader, json_get_nested(container, "resources", "requests"), resource,
                         amount);
}

/* Computes a pod's effective request as Kubernetes does: init containers run one at a time, but
 * sidecars (init containers with restartPolicy Always) run concurrently with later containers. */
static bool read_pod_request(const KueueWorkloadReader *reader, const json_t *pod, int resource,
                             double *amount)
{
    double running_total = 0, peak_request = 0, overhead = 0;
    static const char *const CONTAINER_KEYS[] = {"initContainers", "containers"};
    for (int is_main_container = 0; is_main_container < 2; is_main_container++) {
        const json_t *containers = json_object_get(pod, CONTAINER_KEYS[is_main_container]);
        for (size_t i = 0; i < json_array_size(containers); i++) {
            const json_t *container = json_array_get(containers, i);
            double container_request = 0;
            if (!read_container_request(reader, container, resource, &container_request))
                return false;
            peak_request = MAX(peak_request, running_total + container_request);
            if (is_main_container ||
                g_str_equal(json_get_text(container, "restartPolicy"), "Always"))
                running_total += container_request;
        }
    }
    if (!read_quantity(reader, json_get_nested(pod, "resources", "requests"), resource,
                       &peak_request) ||
        !read_quantity(reader, json_object_get(pod, "overhead"), resource, &overhead))
        return false;
    *amount = peak_request + overhead;
    return true;
}

static bool add_pod_set(const KueueWorkloadReader *reader, const json_t *pod_set,
                        PodSetTotals *totals)
{
    const json_t *pod = json_get_nested(pod_set, "template", "spec"),
                 *count_node = json_object_get(pod_set, "count");
    const json_t *grace_period = json_object_get(pod, "terminationGracePeriodSeconds");
    double pod_count = count_node ? json_number_value(count_node) : 1;
    if (count_node &&
        (!json_is_number(count_node) || pod_count < 0 || pod_count != floor(pod_count)))
        return set_input_error(reader->error, reader->parser->row.location,
                               "spec.podSets[].count must be a non-negative integer");
    double pod_requests[POD_RESOURCE_COUNT];
    for (int resource = 0; resource < POD_RESOURCE_COUNT; resource++) {
        if (!read_pod_request(reader, pod, resource, &pod_requests[resource]))
            return false;
        totals->resource_amounts[resource] += pod_count * pod_requests[resource];
    }
    totals->pod_count += pod_count;
    if (json_is_number(grace_period))
        totals->grace_period = MAX(totals->grace_period, json_number_value(grace_period));
    if (pod_requests[POD_GPUS] == 0 || pod_count == 0)
        return true;
    totals->has_nonuniform_gpus |=
        totals->gpu_pod_count > 0 && totals->gpus_per_pod != pod_requests[POD_GPUS];
    totals->gpus_per_pod = pod_requests[POD_GPUS];
    totals->gpu_pod_count += pod_count;
    if (!totals->topology_request)
        totals->topology_request = json_object_get(pod_set, "topologyRequest");
    return true;
}

/* Returns the lastTransitionTime of the condition `type`, or "" unless its status is True. */
static const char *get_transition_time(const json_t *workload, const char *type)
{
    const json_t *conditions = json_get_nested(workload, "status", "conditions");
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        const json_t *condition = json_array_get(conditions, i);
        if (g_str_equal(json_get_text(condition, "type"), type) &&
            g_str_equal(json_get_text(condition, "status"), "True"))
            return json_get_text(condition, "lastTransitionTime");
    }
    return "";
}

static void update_latest_time(KueueWorkloadReader *reader, const char *text)
{
    Millis timestamp;
    if (*text && date_parse(text, reader->parser->row.timezone, &timestamp))
        reader->latest_time = MAX(reader->latest_time, timestamp);
}

/* Storage for the text of numeric cells, which a TraceRow only borrows. */
typedef struct {
    char texts[COLUMN_COUNT][G_ASCII_DTOSTR_BUF_SIZE];
} CellBuffers;

static void set_numeric_cell(TraceRow *row, CellBuffers *buffers, TraceColumn column, double value)
{
    row_set_cell(row, column,
                 g_ascii_dtostr(buffers->texts[column], G_ASCII_DTOSTR_BUF_SIZE, value));
}

static void set_numeric_cells(TraceRow *row, CellBuffers *buffers, const json_t *spec,
                              const PodSetTotals *totals)
{
    const json_t *priority = json_object_get(spec, "priority");
    const json_t *time_limit = json_object_get(spec, "maximumExecutionTimeSeconds");
    set_numeric_cell(row, buffers, COLUMN_GPUS, totals->resource_amounts[POD_GPUS]);
    set_numeric_cell(row, buffers, COLUMN_CPUS, totals->resource_amounts[POD_CPUS]);
    set_numeric_cell(row, buffers, COLUMN_MEMORY_GIB,
                     totals->resource_amounts[POD_MEMORY_BYTES] / BYTES_PER_GIB);
    if (!totals->has_nonuniform_gpus && totals->gpus_per_pod == floor(totals->gpus_per_pod))
        set_numeric_cell(row, buffers, COLUMN_PODS,
                         totals->gpu_pod_count ? totals->gpu_pod_count : totals->pod_count);
    if (totals->grace_period >= 0)
        set_numeric_cell(row, buffers, COLUMN_GRACE, totals->grace_period);
    if (json_is_number(priority))
        set_numeric_cell(row, buffers, COLUMN_PRIORITY,
                         MAX(json_number_value(priority), -INT32_MAX));
    if (json_is_number(time_limit))
        set_numeric_cell(row, buffers, COLUMN_TIME_LIMIT, json_number_value(time_limit));
}

/* Returns the `topology` cell for a topologyRequest. The caller frees it with g_free. */
static char *format_topology(const json_t *topology_request)
{
    const char *request_key =
        *json_get_text(topology_request, "required") ? "required" : "preferred";
    const char *level = json_get_text(topology_request, request_key);
    return *level ? g_strconcat(request_key, ":", level, nullptr) : g_strdup("");
}

/* A running Workload has a placeholder duration of one second, which set_running_durations
 * replaces once the time of the export is known. */
static bool finish_row(KueueWorkloadReader *reader, const json_t *workload,
                       const PodSetTotals *totals)
{
    TraceRow *row = &reader->parser->row;
    const char *submit_text =
        json_get_text(json_object_get(workload, "metadata"), "creationTimestamp");
    const char *start_text = get_transition_time(workload, "Admitted"),
               *end_text = get_transition_time(workload, "Finished");
    update_latest_time(reader, *end_text ? end_text : *start_text ? start_text : submit_text);
    row_set_cell(row, COLUMN_SUBMIT, submit_text);
    row_set_cell(row, COLUMN_START, start_text);
    row_set_cell(row, COLUMN_END, *start_text ? end_text : "");
    row_set_cell(row, COLUMN_DURATION, *start_text && !*end_text ? "1" : "");
    JobId job = reader->parser->trace->jobs.count;
    if (!row_parser_finish_row(reader->parser, reader->error))
        return false;
    reader->pending_count += !*start_text && !*end_text;
    if (job == reader->parser->trace->jobs.count)
        return true;
    reader->nonuniform_count += totals->has_nonuniform_gpus;
    reader->evicted_count +=
        json_array_size(json_object_get(json_get_nested(workload, "status", "schedulingStats"),
                                        "evictions")) > 0 ||
        *get_transition_time(workload, "Requeued");
    return *end_text || ARRAY_TRY_PUSH(reader->running_jobs, job) ||
           set_out_of_memory_error(reader->error);
}

static bool read_workload(KueueWorkloadReader *reader, const json_t *workload)
{
    TraceRow *row = &reader->parser->row;
    const json_t *metadata = json_object_get(workload, "metadata");
    const json_t *spec = json_object_get(workload, "spec"),
                 *pod_sets = json_object_get(spec, "podSets");
    PodSetTotals totals = {.grace_period = -1};
    bool is_valid = json_is_array(pod_sets) || set_input_error(reader->error, row->location,
                                                               "the Workload has no spec.podSets");
    for (size_t i = 0; is_valid && i < json_array_size(pod_sets); i++)
        is_valid = add_pod_set(reader, json_array_get(pod_sets, i), &totals);
    if (!is_valid)
        return row_parser_skip_bad_row(reader->parser, reader->error);

    const char *namespace_name = json_get_text(metadata, "namespace");
    const char *job_class = json_get_text(json_object_get(spec, "priorityClassRef"), "name");
    g_autofree char *id = g_strconcat(namespace_name, *namespace_name ? "/" : "",
                                      json_get_text(metadata, "name"), nullptr);
    g_autofree char *topology = format_topology(totals.topology_request);
    CellBuffers buffers;
    set_numeric_cells(row, &buffers, spec, &totals);
    row_set_cell(row, COLUMN_ID, id);
    row_set_cell(row, COLUMN_TEAM, namespace_name);
    row_set_cell(row, COLUMN_QUEUE, json_get_text(spec, "queueName"));
    row_set_cell(row, COLUMN_CLASS,
                 *job_class ? job_class : json_get_text(spec, "priorityClassName"));
    row_set_cell(row, COLUMN_TOPOLOGY, topology);
    return finish_row(reader, workload, &totals);
}

static bool read_item(const json_t *item, FileLocation location, void *context, Error *error)
{
    KueueWorkloadReader *reader = context;
    const char *kind = json_get_text(item, "kind");
    if (*kind && !g_str_equal(kind, "Workload"))
        return true;
    reader->error = error;
    row_begin(&reader->parser->row, location);
    return read_workload(reader, item);
}

static void add_counted_assumption(const TraceInput *input, int64_t count, const char *qualifier,
                                   const char *consequence)
{
    if (count > 0)
        trace_input_add_assumption(input, "Workloads %s (%s) %s.", qualifier,
                                   format_count(count).text, consequence);
}

static void set_running_durations(const KueueWorkloadReader *reader)
{
    FOR_EACH (job_index, reader->running_jobs) {
        Job *job = &reader->parser->trace->jobs.data[*job_index];
        Millis start_time = job->recorded_start != UNSET ? job->recorded_start : job->submit_time;
        job->duration = CLAMP(reader->latest_time - start_time, SECOND, MAX_SIM_TIME);
    }
}

static void add_assumptions(const KueueWorkloadReader *reader, const TraceInput *input)
{
    add_counted_assumption(input, reader->running_jobs.count, "that were still running",
                           "end at the latest timestamp in the file");
    add_counted_assumption(input, reader->pending_count, "that were still pending",
                           "have no duration and are skipped");
    add_counted_assumption(input, reader->evicted_count, "that had been evicted",
                           "use the duration of their last admission");
    add_counted_assumption(input, reader->nonuniform_count,
                           "whose pods request different GPU counts",
                           "use the minimum number of nodes");
}

/* YAML is detected only so that the error message can suggest the JSON export command. */
static bool is_yaml(const char *prefix)
{
    return strstr(prefix, "kueue.x-k8s.io/") && strstr(prefix, " podSets:");
}

bool kueue_workloads_detect(const char *prefix)
{
    return json_prefix_has_key(prefix, "podSets") || is_yaml(prefix);
}

bool kueue_workloads_read(const TraceInput *input, Error *error)
{
    KueueWorkloadReader reader = {.parser = input->parser, .latest_time = UNSET};
    bool ok = json_read_items(input->lines, "items", read_item, &reader, error);
    if (ok) {
        set_running_durations(&reader);
        add_assumptions(&reader, input);
    } else if (error->kind == ERROR_INPUT && !reader.error) {
        g_strlcat(error->message, "; export Workloads with kubectl get workloads -A -o json",
                  sizeof error->message);
    }
    ARRAY_FREE(reader.running_jobs);
    return ok;
}
