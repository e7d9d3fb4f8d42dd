#include "policies/slurm/controller/jobs/job_request_table.h"

#include "sim/model/job_shape.h"
#include "sim/util/hash.h"

/* Every property of a job that its JobDetails depends on. The struct has no padding, so it can be
 * hashed as bytes. */
typedef struct {
    JobShape shape;
    int32_t team, user, job_class, account, partition, qos, queue;
    int32_t reservation, nice, max_switches, is_exclusive, is_replica;
    Millis max_switch_wait;
    Millis time_limit; /* 0 unless `depends_on_time_limit` */
} JobRequestKey;

DEFINE_HASH_TABLE(create_request_table, JobRequestKey)

struct JobRequestTable {
    const SlurmRunOptions *options;
    const Scenario *scenario;
    const SlurmNodeTable *nodes;
    JobSizer *sizer;
    AvailNodeCacheTable *avail_node_caches;
    const LimitResolver *limit_resolver;
    const PriorityMultifactor *multifactor;
    JobQueue *queue;
    GHashTable *requests; /* SlurmJobRequest by JobRequestKey */
    ARRAY(JobDetails *) all_details;
    StringTable user_names;
    bool depends_on_time_limit;
};

JobRequestTable *job_request_table_new(const SlurmRunOptions *options, const Scenario *scenario,
                                       const SlurmNodeTable *nodes, JobSizer *sizer,
                                       AvailNodeCacheTable *avail_node_caches,
                                       const LimitResolver *limit_resolver,
                                       const PriorityMultifactor *multifactor, JobQueue *queue)
{
    JobRequestTable *self = g_new(JobRequestTable, 1);
    *self = (JobRequestTable){.options = options,
                              .scenario = scenario,
                              .nodes = nodes,
                              .sizer = sizer,
                              .avail_node_caches = avail_node_caches,
                              .limit_resolver = limit_resolver,
                              .multifactor = multifactor,
                              .queue = queue,
                              .requests = create_request_table(g_free, g_free)};
    self->depends_on_time_limit = options->config->priority.small_relative_to_time ||
                                  limit_resolver_depends_on_time_limit(limit_resolver);
    return self;
}

void job_request_table_free(JobRequestTable *self)
{
    FOR_EACH (details, self->all_details) {
        ARRAY_FREE((*details)->limits);
        ARRAY_FREE((*details)->used_limits);
        g_free(*details);
    }
    ARRAY_FREE(self->all_details);
    g_hash_table_destroy(self->requests);
    string_table_clear(&self->user_names);
    g_free(self);
}

/* Returns the index of the reservation named by `label_index`. Returns NONE if the label is NONE or
 * the site has no reservation of that name; the job then runs outside any reservation. */
static int32_t find_reservation(const SlurmConfig *config, const Trace *trace, int32_t label_index)
{
    for (int32_t index = 0; label_index != NONE && index < config->reservations.count; index++)
        if (g_str_equal(config->reservations.data[index].name,
                        trace->labels.strings.data[label_index]))
            return index;
    return NONE;
}

static bool has_scenario_limits(const Scenario *scenario, const Job *job)
{
    FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, job->team) {
        const Team *team = &scenario->teams.data[ancestor];
        if (team->ceiling < UNLIMITED || team->limit_schedules[LIMIT_CEILING] ||
            team->budget_is_hard)
            return true;
    }
    const JobClass *job_class = &scenario->classes.data[job->job_class];
    return job_class->ceiling < UNLIMITED || job_class->limit_schedules[LIMIT_CEILING] ||
           job_class->limit_schedules[LIMIT_WINDOW];
}

/* The partition's QOS takes precedence, unless the job's QOS has OverPartQOS. */
static void set_qos_order(const SlurmConfig *config, JobDetails *details)
{
    int32_t job_qos = details->qos, partition_qos = config->partitions.data[details->partition].qos;
    bool is_job_qos_first = partition_qos == NONE || config->qos.data[job_qos].over_partition_qos;
    details->qos_order[0] = is_job_qos_first ? job_qos : partition_qos;
    details->qos_order[1] = partition_qos == job_qos ? NONE
                            : is_job_qos_first       ? partition_qos
                                                     : job_qos;
}

static void apply_partition_limits(const SlurmConfig *config, JobDetails *details)
{
    const Partition *partition = &config->partitions.data[details->partition];
    const Qos *qos = &config->qos.data[details->qos];
    if (!qos->overrides_partition_time_limit && partition->max_time < details->max_time_limit) {
        details->max_time_limit = partition->max_time;
        details->time_limit_reason = "PartitionTimeLimit";
        details->rejects_excess_time_limit = config->enforces_part_limits;
    }
    if (details->invalid_reason)
        return;
    if ((details->node_count > partition->max_nodes && !qos->overrides_partition_max_nodes) ||
        (details->node_count < partition->min_nodes && !qos->overrides_partition_min_nodes)) {
        details->invalid_reason = "PartitionNodeLimit";
        details->is_rejected = config->enforces_part_limits;
    } else if (!partition->is_up) {
        details->invalid_reason = "PartitionDown";
    }
    if (details->invalid_reason)
        details->obstacle = OBSTACLE_QUOTA;
}

/* A service replica has no time limit, as if it were resubmitted on the same nodes at
 * each expiry. */
static void set_default_time_limit(const Partition *partition, JobDetails *details, bool is_replica)
{
    if (is_replica)
        details->default_time_limit = details->max_time_limit = NEVER;
    else
        details->default_time_limit = partition->default_time != UNSET
                                          ? partition->default_time
                                          : MIN(partition->max_time, details->max_time_limit);
}

static const JobDetails *build_details(JobRequestTable *self, JobId job, const SubmitTarget *target,
                                       int32_t partition)
{
    const SlurmConfig *config = self->options->config;
    const Scenario *scenario = self->scenario;
    const Job *trace_job = slurm_get_job(scenario, job);
    const JobAttributes *attributes = slurm_get_job_attributes(scenario, job);
    JobDetails *details = g_new(JobDetails, 1);
    *details = (JobDetails){
        .gpus = trace_job->gpus,
        .max_switches = attributes->options.max_switches,
        .max_switch_wait = attributes->locality_wait == UNSET
                               ? config->max_switch_wait
                               : MIN(attributes->locality_wait, config->max_switch_wait),
        .sample_job = job,
        .team = trace_job->team,
        .association = target->association,
        .qos = target->qos,
        .partition = partition,
        .user_id = string_table_intern(&self->user_names,
                                       config->associations.data[target->association].name),
        .reservation = find_reservation(config, &scenario->trace, attributes->options.reservation),
        .has_scenario_limits = has_scenario_limits(scenario, trace_job),
        .usage_factor = config->qos.data[target->qos].usage_factor,
        .max_time_limit = NEVER,
    };
    ARRAY_PUSH(self->all_details, details);
    set_qos_order(config, details);

    int64_t tres_req[MAX_TRES] = {};
    job_sizer_size_job(self->sizer, details, tres_req);
    avail_node_cache_table_attach(self->avail_node_caches, details);
    limit_resolver_apply_time_limits(self->limit_resolver, details);
    apply_partition_limits(config, details);
    set_default_time_limit(&config->partitions.data[partition], details,
                           job_is_replica(scenario, trace_job));

    Millis time_limit = job_details_get_time_limit(details, scenario, job);
    limit_resolver_add_limits(self->limit_resolver, details, time_limit);
    priority_set_static_factors(self->multifactor, details, tres_req,
                                self->nodes->partitions[partition].total_tres, time_limit,
                                attributes->options.nice);
    job_queue_register_details(self->queue, details);
    return details;
}

static JobRequestKey make_request_key(const JobRequestTable *self, JobId job)
{
    const Job *trace_job = slurm_get_job(self->scenario, job);
    const JobAttributes *attributes = slurm_get_job_attributes(self->scenario, job);
    return (JobRequestKey){
        .shape = job_get_shape(&self->scenario->trace, trace_job),
        .team = trace_job->team,
        .user = trace_job->user,
        .job_class = trace_job->job_class,
        .account = attributes->account,
        .partition = attributes->partition,
        .qos = attributes->qos,
        .queue = attributes->queue,
        .reservation = attributes->options.reservation,
        .nice = attributes->options.nice,
        .max_switches = attributes->options.max_switches,
        .is_exclusive = attributes->options.exclusive,
        .is_replica = attributes->service != NONE,
        .max_switch_wait = attributes->locality_wait,
        .time_limit =
            self->depends_on_time_limit ? slurm_get_requested_time_limit(self->scenario, job) : 0,
    };
}

static SubmitTarget resolve_submit_target(const JobRequestTable *self, JobId job)
{
    return self->options->resolve_submit_target(self->options->resolver_context, self->scenario,
                                                slurm_get_job(self->scenario, job));
}

const SlurmJobRequest *job_request_table_get(JobRequestTable *self, JobId job)
{
    JobRequestKey key = make_request_key(self, job);
    SlurmJobRequest *request = g_hash_table_lookup(self->requests, &key);
    if (request)
        return request;
    SubmitTarget target = resolve_submit_target(self, job);
    request = g_malloc(sizeof *request + target.partition_count * sizeof(JobDetails *));
    request->partition_count = target.partition_count;
    for (int32_t i = 0; i < target.partition_count; i++)
        request->details[i] = build_details(self, job, &target, target.partitions[i]);
    g_hash_table_insert(self->requests, g_memdup2(&key, sizeof key), request);
    return request;
}

const char *job_request_table_get_rejection(const JobRequestTable *self, JobId job)
{
    return resolve_submit_target(self, job).rejection;
}
