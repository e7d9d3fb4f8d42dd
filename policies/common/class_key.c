#include "policies/common/class_key.h"

#include "sim/model/placement_request.h"

bool scenario_has_locality(const Scenario *scenario)
{
    FOR_EACH (job_class, scenario->classes)
        if (job_class->locality != LOCALITY_ANY)
            return true;
    FOR_EACH (attributes, scenario->trace.attributes)
        if (attributes->locality > LOCALITY_ANY)
            return true;
    return false;
}

static int32_t *assign_zone_sets(const Scenario *scenario)
{
    int32_t *zone_sets = g_new(int32_t, scenario->teams.count);
    g_autoptr(GHashTable) sets_by_zones =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr);
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        const IndexArray *zones = &scenario->teams.data[team].zones;
        GBytes *key = g_bytes_new_static(zones->data, zones->count * sizeof *zones->data);
        const int32_t *existing_zone_set = g_hash_table_lookup(sets_by_zones, key);
        zone_sets[team] = existing_zone_set ? *existing_zone_set : team;
        g_hash_table_insert(sets_by_zones, key, &zone_sets[team]);
    }
    return zone_sets;
}

void class_key_builder_init(ClassKeyBuilder *builder, const Scenario *scenario,
                            ClassKeyOptions options)
{
    *builder = (ClassKeyBuilder){.scenario = scenario,
                                 .options = options,
                                 .zone_sets = assign_zone_sets(scenario),
                                 .has_locality = scenario_has_locality(scenario)};
    FOR_EACH (pool, scenario->cluster.pools) {
        builder->has_cpus |= pool->node_size.millicpus > 0;
        builder->has_memory |= pool->node_size.memory_mib > 0;
    }
}

void class_key_builder_clear(ClassKeyBuilder *builder)
{
    g_free(builder->zone_sets);
}

void class_key_build(const ClassKeyBuilder *builder, const Job *job, ClassKey *key)
{
    const Scenario *scenario = builder->scenario;
    const ClassKeyOptions *options = &builder->options;
    JobShape shape = job_get_shape(&scenario->trace, job);
    shape.millicpus = builder->has_cpus ? shape.millicpus : 0;
    shape.memory_mib = builder->has_memory ? shape.memory_mib : 0;
    *key = (ClassKey){
        .request = {.shape = shape,
                    .min_gpus = job_get_min_gpus(scenario, job),
                    .zone_set = builder->zone_sets[job->team],
                    .locality_level = NONE},
        .charge = {.team = job->team,
                   .job_class = job->job_class,
                   .team_user = options->users ? team_users_find(options->users, job) : NONE,
                   .is_non_preemptible = !scenario->classes.data[job->job_class].preemptible ||
                                         job->priority >= options->min_non_preemptible_priority},
        .priority = options->ignores_priority ? 0 : job->priority};
    if (!builder->has_locality)
        return;
    key->request.locality_level = job_get_locality_level(scenario, job);
    if (job_get_locality_timeout(scenario, job) == NEVER)
        key->request.locality_mode = LOCALITY_MODE_REQUIRED;
}
