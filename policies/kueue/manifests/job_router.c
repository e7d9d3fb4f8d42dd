#include "policies/kueue/manifests/job_router.h"

#include "sim/config/name_list.h"
#include "sim/util/edit_distance.h"
#include "sim/util/hash.h"
#include "sim/util/units.h"

/* The fields of a job that determine its route. */
typedef struct {
    int64_t team; /* 64 bits wide, so that the key's size is a multiple of 8 */
    int32_t queue_label, account_label;
} RouteKey;

DEFINE_HASH_TABLE(route_table_new, RouteKey)

typedef struct {
    RouteKey key;              /* must be first: a route is its own hash table key */
    int32_t team, queue_label; /* replace the job's team and `queue` label */
    bool has_cluster_queue;
} JobRoute;

/* Each index is negative if no queue of that kind matches. */
typedef struct {
    int32_t local_queue, cluster_queue;
} QueueMatch;

typedef struct {
    const KueueConfig *config;
    const QueueNameIndex *queue_names;
    Trace *trace;
    GHashTable *routes;           /* a cache of JobRoute */
    StringTable unresolved_names; /* of the routes without a ClusterQueue */
    bool has_ambiguous_name;      /* among `unresolved_names` */
} JobRouter;

static void job_router_clear(JobRouter *router)
{
    g_clear_pointer(&router->routes, g_hash_table_unref);
    string_table_clear(&router->unresolved_names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobRouter, job_router_clear)

/* A negative `local_queue` yields no match. */
static QueueMatch make_local_queue_match(const KueueConfig *config, int32_t local_queue)
{
    return (QueueMatch){.local_queue = local_queue,
                        .cluster_queue = local_queue >= 0
                                             ? config->local_queues.data[local_queue].cluster_queue
                                             : NONE};
}

static bool has_matched_queue(QueueMatch match)
{
    return match.local_queue >= 0 || match.cluster_queue >= 0;
}

/* Returns the ClusterQueue to which all LocalQueues named `name` point, or NONE if they point to
 * different ClusterQueues. */
static int32_t find_common_cluster_queue(const KueueConfig *config, const char *name)
{
    const KueueLocalQueue *previous_local_queue = nullptr;
    FOR_EACH (local_queue, config->local_queues) {
        if (!g_str_equal(local_queue->name, name))
            continue;
        if (previous_local_queue &&
            previous_local_queue->cluster_queue != local_queue->cluster_queue)
            return NONE;
        previous_local_queue = local_queue;
    }
    return previous_local_queue ? previous_local_queue->cluster_queue : NONE;
}

/* `namespace_name` may be nullptr. */
static int32_t find_local_queue_in_namespace(const QueueNameIndex *queue_names,
                                             const char *namespace_name, const char *name)
{
    g_autofree char *qualified_name =
        namespace_name ? g_strconcat(namespace_name, "/", name, nullptr) : nullptr;
    return queue_name_index_find_local_queue(queue_names, qualified_name);
}

/* A job's `queue` names a LocalQueue, or else a ClusterQueue. If LocalQueues in several namespaces
 * have that name, `team_name` and then `account_name` are tried as the namespace. */
static QueueMatch match_queue_label(const JobRouter *router, const char *queue_name,
                                    const char *team_name, const char *account_name)
{
    const QueueNameIndex *queue_names = router->queue_names;
    int32_t local_queue = queue_name_index_find_local_queue(queue_names, queue_name);
    if (local_queue == NONE)
        return (QueueMatch){.local_queue = NONE,
                            .cluster_queue =
                                queue_name_index_find_cluster_queue(queue_names, queue_name)};
    if (local_queue < 0)
        local_queue = find_local_queue_in_namespace(queue_names, team_name, queue_name);
    if (local_queue < 0)
        local_queue = find_local_queue_in_namespace(queue_names, account_name, queue_name);
    if (local_queue < 0)
        return (QueueMatch){.local_queue = NONE,
                            .cluster_queue = find_common_cluster_queue(router->config, queue_name)};
    return make_local_queue_match(router->config, local_queue);
}

/* A job's team or account names a ClusterQueue, or else a LocalQueue. */
static QueueMatch match_team_or_account(const JobRouter *router, const char *name)
{
    int32_t cluster_queue = queue_name_index_find_cluster_queue(router->queue_names, name);
    if (cluster_queue != NONE)
        return (QueueMatch){.local_queue = NONE, .cluster_queue = cluster_queue};
    return make_local_queue_match(router->config,
                                  queue_name_index_find_local_queue(router->queue_names, name));
}

static const char *get_label_text(const Trace *trace, int32_t label_index)
{
    return label_index == NONE ? nullptr : trace->labels.strings.data[label_index];
}

static JobRoute compute_route(JobRouter *router, RouteKey key)
{
    Trace *trace = router->trace;
    const char *team_name = trace->teams.strings.data[key.team];
    const char *queue_name = get_label_text(trace, key.queue_label);
    const char *account_name = get_label_text(trace, key.account_label);
    QueueMatch match = match_queue_label(router, queue_name, team_name, account_name);
    if (!has_matched_queue(match))
        match = match_team_or_account(router, team_name);
    if (!has_matched_queue(match))
        match = match_team_or_account(router, account_name);

    JobRoute route = {.key = key,
                      .team = (int32_t)key.team,
                      .queue_label = key.queue_label,
                      .has_cluster_queue = match.cluster_queue != NONE};
    const char *qualified_name =
        match.local_queue >= 0
            ? router->queue_names->qualified_names.strings.data[match.local_queue]
            : nullptr;
    /* The scheduler finds the LocalQueue from the `queue` label alone. */
    int32_t labelled_queue_index =
        queue_name_index_find_local_queue(router->queue_names, queue_name);
    if (qualified_name && labelled_queue_index != match.local_queue)
        route.queue_label = string_table_intern(&trace->labels, qualified_name);
    if (route.has_cluster_queue) {
        route.team = string_table_intern(
            &trace->teams, router->config->cluster_queues.data[match.cluster_queue].name);
        return route;
    }
    if (qualified_name)
        route.team = string_table_intern(&trace->teams, qualified_name);
    string_table_intern(&router->unresolved_names, qualified_name ? qualified_name
                                                   : queue_name   ? queue_name
                                                                  : team_name);
    router->has_ambiguous_name |= labelled_queue_index == AMBIGUOUS_LOCAL_QUEUE;
    return route;
}

static const JobRoute *get_route(JobRouter *router, const Job *job)
{
    const JobAttributes *attributes = trace_get_attributes(router->trace, job);
    RouteKey key = {job->team, attributes->queue, attributes->account};
    JobRoute *route = g_hash_table_lookup(router->routes, &key);
    if (!route) {
        route = g_new(JobRoute, 1);
        *route = compute_route(router, key);
        g_hash_table_add(router->routes, route);
    }
    return route;
}

/* Returns false when out of memory. */
static bool apply_route(const JobRouter *router, const JobRoute *route, Job *job)
{
    JobAttributes attributes = *trace_get_attributes(router->trace, job);
    /* A quota-only cluster has one node per flavor, so the job's node count becomes its pod count:
     * pods can share a node. */
    bool converts_nodes_to_pods = attributes.node_count && router->config->is_quota_only;
    job->team = route->team;
    if (attributes.queue == route->queue_label && !converts_nodes_to_pods)
        return true;
    attributes.queue = route->queue_label;
    if (converts_nodes_to_pods) {
        attributes.pod_count = attributes.node_count;
        attributes.node_count = 0;
    }
    job->attributes = trace_intern_attributes(router->trace, &attributes);
    return job->attributes != NONE;
}

/* Returns the unresolved names, followed by a hint. Free the result with g_free. */
static char *format_unresolved_names(const JobRouter *router)
{
    const QueueNameIndex *queue_names = router->queue_names;
    const char *first_name = router->unresolved_names.strings.data[0];
    g_autofree char *name_list = format_name_list(&router->unresolved_names, 0);
    if (router->has_ambiguous_name)
        return g_strdup_printf(
            "%s; for a name that exists in several namespaces, use namespace/name", name_list);
    if (queue_name_index_find_local_queue(queue_names, first_name) >= 0)
        return g_strdup_printf("%s, whose ClusterQueue does not exist", name_list);
    const StringTable *valid_names = queue_names->short_names.strings.count
                                         ? &queue_names->short_names
                                         : &queue_names->cluster_queue_names;
    g_autofree const char **candidate_names = string_table_to_strv(valid_names);
    const char *closest_name = find_closest_match(first_name, candidate_names);
    if (closest_name && !g_str_equal(closest_name, first_name))
        return g_strdup_printf("%s; did you mean '%s'?", name_list, closest_name);
    g_autofree char *valid_name_list = format_name_list(valid_names, 0);
    return g_strdup_printf("%s; a job's queue, team or account must be one of: %s", name_list,
                           valid_name_list);
}

bool kueue_route_jobs(const KueueConfig *config, const QueueNameIndex *queue_names,
                      FileLocation trace_location, Scenario *scenario, Error *error)
{
    g_auto(JobRouter) router = {.config = config,
                                .queue_names = queue_names,
                                .trace = &scenario->trace,
                                .routes = route_table_new(g_free, nullptr)};
    int32_t unrouted_count = 0;
    FOR_EACH (job, scenario->trace.jobs) {
        const JobRoute *route = get_route(&router, job);
        unrouted_count += !route->has_cluster_queue;
        if (!apply_route(&router, route, job))
            return set_out_of_memory_error(error);
    }
    if (router.unresolved_names.strings.count == 0)
        return true;
    g_autofree char *unresolved_names_text = format_unresolved_names(&router);
    if (unrouted_count == scenario->trace.jobs.count)
        return set_input_error(error, trace_location,
                               "no job maps to a ClusterQueue; unresolved queue names: %s",
                               unresolved_names_text);
    scenario_add_warning(
        scenario, "jobs-without-queue", trace_location,
        "%s of the jobs map to no ClusterQueue and are never admitted; unresolved queue names: %s",
        format_count(unrouted_count).text, unresolved_names_text);
    return true;
}

KueueRoutes kueue_build_routes(const QueueNameIndex *queue_names, const Scenario *scenario)
{
    KueueRoutes routes = {};
    FOR_EACH (team, scenario->teams)
        ARRAY_PUSH(routes.cluster_queue_by_team,
                   queue_name_index_find_cluster_queue(queue_names, team->name));
    FOR_EACH (label, scenario->trace.labels.strings) {
        int32_t local_queue = queue_name_index_find_local_queue(queue_names, *label);
        ARRAY_PUSH(routes.local_queue_by_label, local_queue >= 0 ? local_queue : NONE);
    }
    return routes;
}
