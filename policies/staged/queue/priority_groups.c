#include "policies/staged/queue/priority_groups.h"

#include "sim/util/hash.h"

#include <math.h>

typedef struct PriorityGroup {
    ClassKey key; /* with a priority of 0 */
    StagedClasses classes;
    /* Contains the `group_entry` of each class that has jobs. In an entry, `key` is the negated
     * priority, `job` is the index in `classes`, and `duration` is that of the class's shortest
     * job; it is UNSET while the entry is not in the tree. */
    JobTree tree;
    StagedClasses non_dominated_classes;
} PriorityGroup;

struct PriorityGroups {
    PendingQueue *pending_queue;
    double dominant_priority_gap;
    int32_t max_grouped_gpus; /* GuardedClasses needs every draining class to be active */
    GHashTable *groups;
    StagedClasses removed_classes; /* the result of priority_groups_update_class */
};

DEFINE_HASH_TABLE(create_group_table, ClassKey)

static void free_group(gpointer untyped_group)
{
    PriorityGroup *group = untyped_group;
    ARRAY_FREE(group->classes);
    ARRAY_FREE(group->non_dominated_classes);
    g_free(group);
}

static bool has_individual_priorities(const Scenario *scenario)
{
    FOR_EACH (job, scenario->trace.jobs)
        if (job->priority != scenario->classes.data[job->job_class].priority)
            return true;
    return false;
}

/* Whether a job can do whatever an identical job of lower priority can, and a blocked job makes the
 * latter irrelevant. Under `max_victims`, a job with more eligible victims may exceed the limit. */
static bool supports_dominance(const StagedPolicy *policy)
{
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (staged_policy_get_module(policy, stage)->plugin)
            return false;
    return !staged_policy_get_preemption_settings(policy)->max_victims &&
           !policy->backfill->has_multiple_reservations;
}

PriorityGroups *priority_groups_new(const StagedPolicy *policy, PendingQueue *pending_queue,
                                    double dominant_priority_gap, bool has_shared_guarantees)
{
    if (!isfinite(dominant_priority_gap) || has_shared_guarantees || !supports_dominance(policy) ||
        !has_individual_priorities(pending_queue->scenario))
        return nullptr;
    PriorityGroups *self = g_new(PriorityGroups, 1);
    *self = (PriorityGroups){
        .pending_queue = pending_queue,
        .dominant_priority_gap = dominant_priority_gap,
        .max_grouped_gpus = policy->starvation.drain ? policy->starvation.min_gpus - 1 : INT32_MAX,
        .groups = create_group_table(nullptr, free_group)};
    return self;
}

void priority_groups_free(PriorityGroups *self)
{
    if (!self)
        return;
    g_hash_table_destroy(self->groups);
    ARRAY_FREE(self->removed_classes);
    g_free(self);
}

void priority_groups_add_class(PriorityGroups *self, StagedClass *pending_class)
{
    /* Overdue jobs ignore priority, and with several zones a second job may get a reservation. */
    if (pending_class->variant.is_overdue || pending_class->request->zone_fits.count > 1 ||
        pending_class->signature.gpus > self->max_grouped_gpus)
        return;
    ClassKey key = pending_class->base.key;
    key.priority = 0;
    PriorityGroup *group = g_hash_table_lookup(self->groups, &key);
    if (!group) {
        group = g_new0(PriorityGroup, 1);
        group->key = key;
        g_hash_table_insert(self->groups, &group->key, group);
    }
    pending_class->priority_group = group;
    pending_class->group_entry = (PendingJob){.key = -(int64_t)pending_class->signature.priority,
                                              .job = group->classes.count,
                                              .duration = UNSET};
    ARRAY_PUSH(group->classes, pending_class);
}

const StagedClasses *priority_groups_get_non_dominated_classes(const StagedClass *pending_class)
{
    return &pending_class->priority_group->non_dominated_classes;
}

/* Returns whether the group's tree has changed. */
static bool update_group_entry(PriorityGroups *self, StagedClass *pending_class)
{
    JobTreePool *pool = &self->pending_queue->tree_pool;
    JobTree *tree = &pending_class->priority_group->tree;
    PendingJob *group_entry = &pending_class->group_entry;
    const JobTree *jobs = &pending_class->base.jobs;
    Millis min_duration = jobs->count ? jobs->min_duration : UNSET;
    if (min_duration == group_entry->duration)
        return false;
    if (group_entry->duration != UNSET)
        job_tree_remove(pool, tree, *group_entry);
    group_entry->duration = min_duration;
    if (min_duration != UNSET && !job_tree_add(pool, tree, *group_entry)) {
        group_entry->duration = UNSET;
        engine_fail_out_of_memory(self->pending_queue->engine);
    }
    return true;
}

static void find_non_dominated_classes(const PriorityGroups *self, PriorityGroup *group)
{
    StagedClasses *result = &group->non_dominated_classes;
    result->count = 0;
    /* The first `dominant_count` results always outrank `next_entry`, which must therefore be
     * shorter. */
    int32_t dominant_count = 0;
    Millis max_duration = NEVER;
    for (PendingJob next_entry = group->tree.count ? group->tree.head : NO_PENDING_JOB;
         next_entry.job != NONE;
         next_entry = job_tree_find_next(&self->pending_queue->tree_pool, &group->tree, next_entry,
                                         max_duration)) {
        for (; dominant_count < result->count; dominant_count++) {
            PendingJob higher_entry = result->data[dominant_count]->group_entry;
            if ((double)(next_entry.key - higher_entry.key) <= self->dominant_priority_gap)
                break;
            max_duration = MIN(max_duration, higher_entry.duration - 1);
        }
        if (next_entry.duration <= max_duration)
            ARRAY_PUSH(*result, group->classes.data[next_entry.job]);
    }
}

/* Removes the elements of `excluded_classes` from `classes`. Both are sorted by descending
 * priority. */
static void subtract_classes(StagedClasses *classes, const StagedClasses *excluded_classes)
{
    int32_t retained_count = 0, index = 0;
    FOR_EACH (class_entry, *classes) {
        while (index < excluded_classes->count &&
               excluded_classes->data[index]->group_entry.key < (*class_entry)->group_entry.key)
            index++;
        if (index == excluded_classes->count || excluded_classes->data[index] != *class_entry)
            classes->data[retained_count++] = *class_entry;
    }
    classes->count = retained_count;
}

const StagedClasses *priority_groups_update_class(PriorityGroups *self, StagedClass *pending_class)
{
    self->removed_classes.count = 0;
    if (update_group_entry(self, pending_class)) {
        PriorityGroup *group = pending_class->priority_group;
        StagedClasses old_classes = group->non_dominated_classes;
        group->non_dominated_classes = self->removed_classes;
        self->removed_classes = old_classes;
        find_non_dominated_classes(self, group);
        subtract_classes(&self->removed_classes, &group->non_dominated_classes);
    }
    return &self->removed_classes;
}
