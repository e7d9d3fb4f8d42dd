#include "policies/kueue/scheduler/cache/tas_flavor_snapshot.h"

#include <stdlib.h>

/* The domains of one level, in the order of their label values. */
typedef struct {
    /* By domain: the index of its first child in the next level. A final element holds the end
     * index of the last domain's children. Empty at the leaf level. */
    IndexArray first_child_indices;
    ARRAY(int64_t) fitting_pod_counts; /* by domain, for the most recently counted PodSet */
} TasLevel;

typedef struct {
    int64_t pod_count;
    int32_t domain_index;
} DomainPodCount;

struct TasFlavorSnapshot {
    const KueueTopology *topology;
    IndexArray level_labels; /* by level of the Topology: an index in Trace.labels, or NONE */
    ARRAY(TasLevel) levels;  /* the Topology's levels, then a leaf level with a domain per node */
    ARRAY(TasNode *) leaves; /* by domain of the leaf level */
    /* Scratch space for one level: the candidate domains, with the pods that fit in each, and
     * the selected domains, with the pods assigned to each. */
    ARRAY(DomainPodCount) candidate_domains, selected_domains;
};

typedef struct {
    const char **values; /* by level; terminated by nullptr */
    TasNode *node;
} NodeLevelValues;

static const char *find_label_value(const KueueNode *node, const char *key)
{
    FOR_EACH (label, node->labels)
        if (g_str_equal(label->key, key))
            return label->value;
    return nullptr;
}

/* Returns the number of levels if all values are equal. */
static int32_t find_first_differing_level(const NodeLevelValues *a, const NodeLevelValues *b)
{
    int32_t level_index = 0;
    while (a->values[level_index] && g_str_equal(a->values[level_index], b->values[level_index]))
        level_index++;
    return level_index;
}

static int compare_level_values(const void *left, const void *right)
{
    const NodeLevelValues *a = left, *b = right;
    int32_t level_index = find_first_differing_level(a, b);
    return a->values[level_index] ? strcmp(a->values[level_index], b->values[level_index])
                                  : a->node->index - b->node->index;
}

/* Appends a domain to the level at `first_new_level_index` and to each lower level. */
static void add_leaf(TasFlavorSnapshot *snapshot, TasNode *node, int32_t first_new_level_index)
{
    for (int32_t i = first_new_level_index; i < snapshot->levels.count; i++) {
        TasLevel *level = &snapshot->levels.data[i];
        if (i + 1 < snapshot->levels.count)
            ARRAY_PUSH(level->first_child_indices, level[1].fitting_pod_counts.count);
        ARRAY_PUSH(level->fitting_pod_counts, 0);
    }
    ARRAY_PUSH(snapshot->leaves, node);
}

/* Omits each node that lacks the label of a level. */
static void add_leaves(TasFlavorSnapshot *snapshot, const KueueFlavor *flavor, TasNode *nodes)
{
    char *const *level_keys = snapshot->topology->levels.data;
    int32_t level_count = snapshot->topology->levels.count, leaf_count = 0;
    g_autofree const char **label_value_buffer =
        NEW(const char *, (int64_t)flavor->nodes.count *(level_count + 1));
    g_autofree NodeLevelValues *leaves = NEW(NodeLevelValues, flavor->nodes.count);
    FOR_EACH (node_index, flavor->nodes) {
        const char **label_values = label_value_buffer + (size_t)leaf_count * (level_count + 1);
        int32_t level_index = 0;
        while (level_index < level_count && (label_values[level_index] = find_label_value(
                                                 nodes[*node_index].spec, level_keys[level_index])))
            level_index++;
        if (level_index == level_count)
            leaves[leaf_count++] = (NodeLevelValues){label_values, &nodes[*node_index]};
    }
    qsort(leaves, leaf_count, sizeof *leaves, compare_level_values);
    for (int32_t i = 0; i < leaf_count; i++)
        add_leaf(snapshot, leaves[i].node,
                 i ? find_first_differing_level(&leaves[i - 1], &leaves[i]) : 0);
}

TasFlavorSnapshot *tas_flavor_snapshot_new(const KueueFlavor *flavor, const KueueTopology *topology,
                                           TasNode *nodes, const StringTable *labels)
{
    TasFlavorSnapshot *snapshot = g_new(TasFlavorSnapshot, 1);
    *snapshot = (TasFlavorSnapshot){.topology = topology};
    FOR_EACH (key, topology->levels)
        ARRAY_PUSH(snapshot->level_labels, string_table_find(labels, *key));
    for (int32_t i = 0; i <= topology->levels.count; i++)
        ARRAY_PUSH(snapshot->levels, (TasLevel){});
    add_leaves(snapshot, flavor, nodes);
    for (int32_t i = 0; i < topology->levels.count; i++) {
        TasLevel *level = &snapshot->levels.data[i];
        ARRAY_PUSH(level->first_child_indices, level[1].fitting_pod_counts.count);
    }
    return snapshot;
}

void tas_flavor_snapshot_free(TasFlavorSnapshot *snapshot)
{
    if (!snapshot)
        return;
    FOR_EACH (level, snapshot->levels) {
        ARRAY_FREE(level->first_child_indices);
        ARRAY_FREE(level->fitting_pod_counts);
    }
    ARRAY_FREE(snapshot->level_labels);
    ARRAY_FREE(snapshot->levels);
    ARRAY_FREE(snapshot->leaves);
    ARRAY_FREE(snapshot->candidate_domains);
    ARRAY_FREE(snapshot->selected_domains);
    g_free(snapshot);
}

const char *tas_flavor_snapshot_get_topology_name(const TasFlavorSnapshot *snapshot)
{
    return snapshot->topology->name;
}

static const TasLevel *find_level(const TasFlavorSnapshot *snapshot, int32_t level_label)
{
    for (int32_t i = 0; i < snapshot->level_labels.count; i++)
        if (snapshot->level_labels.data[i] == level_label)
            return &snapshot->levels.data[i];
    return nullptr;
}

bool tas_flavor_snapshot_has_level(const TasFlavorSnapshot *snapshot, int32_t level_label)
{
    return find_level(snapshot, level_label) != nullptr;
}

static TasLevel *get_leaf_level(const TasFlavorSnapshot *snapshot)
{
    return &snapshot->levels.data[snapshot->levels.count - 1];
}

/* Sets `fitting_pod_counts` at every level, and returns the total over all nodes. */
static int64_t compute_fitting_pod_counts(TasFlavorSnapshot *snapshot, const PodSet *pod_set,
                                          TasCapacityMode mode)
{
    TasLevel *level = get_leaf_level(snapshot);
    int64_t total_pod_count = 0;
    for (int32_t i = 0; i < snapshot->leaves.count; i++) {
        const TasNode *node = snapshot->leaves.data[i];
        const int64_t *capacity =
            mode == TAS_CAPACITY_FREE ? node->free_capacity : node->spec->allocatable;
        bool is_excluded = node->is_down && mode != TAS_CAPACITY_EMPTY_ALL_UP;
        level->fitting_pod_counts.data[i] =
            is_excluded ? 0 : pod_set_count_fitting_pods(pod_set, capacity);
        total_pod_count += level->fitting_pod_counts.data[i];
    }
    for (; level > snapshot->levels.data; level--) {
        TasLevel *parent_level = level - 1;
        for (int32_t domain_index = 0, child_index = 0;
             domain_index < parent_level->fitting_pod_counts.count; domain_index++) {
            int64_t pod_count = 0;
            for (; child_index < parent_level->first_child_indices.data[domain_index + 1];
                 child_index++)
                pod_count += level->fitting_pod_counts.data[child_index];
            parent_level->fitting_pod_counts.data[domain_index] = pod_count;
        }
    }
    return total_pod_count;
}

int64_t tas_flavor_snapshot_count_fitting_pods(TasFlavorSnapshot *snapshot, const PodSet *pod_set,
                                               TasCapacityMode mode)
{
    int64_t total_pod_count = compute_fitting_pod_counts(snapshot, pod_set, mode),
            max_domain_pod_count = 0;
    if (!pod_set->is_level_required)
        return total_pod_count;
    const TasLevel *level = find_level(snapshot, pod_set->level_label);
    g_assert(level);
    FOR_EACH (pod_count, level->fitting_pod_counts)
        max_domain_pod_count = MAX(max_domain_pod_count, *pod_count);
    return max_domain_pod_count;
}

/* Adds the domains of `level` in [begin_index, end_index) that fit at least one pod. */
static void add_candidates(TasFlavorSnapshot *snapshot, const TasLevel *level, int32_t begin_index,
                           int32_t end_index)
{
    const int64_t *pod_counts = level->fitting_pod_counts.data;
    for (int32_t domain_index = begin_index; domain_index < end_index; domain_index++)
        if (pod_counts[domain_index])
            ARRAY_PUSH(snapshot->candidate_domains,
                       ((DomainPodCount){pod_counts[domain_index], domain_index}));
}

static void set_candidates_to_level(TasFlavorSnapshot *snapshot, const TasLevel *level)
{
    snapshot->candidate_domains.count = 0;
    add_candidates(snapshot, level, 0, level->fitting_pod_counts.count);
}

static int compare_ascending_capacity(const void *left, const void *right)
{
    const DomainPodCount *a = left, *b = right;
    if (a->pod_count != b->pod_count)
        return a->pod_count < b->pod_count ? -1 : 1;
    return a->domain_index - b->domain_index;
}

static int compare_descending_capacity(const void *left, const void *right)
{
    const DomainPodCount *a = left, *b = right;
    return a->pod_count != b->pod_count ? compare_ascending_capacity(b, a)
                                        : a->domain_index - b->domain_index;
}

/* The smallest candidate, at or after `begin_index`, that fits `pod_count` pods; or nullptr. */
static const DomainPodCount *find_best_fit_domain(const TasFlavorSnapshot *snapshot,
                                                  int32_t begin_index, int64_t pod_count)
{
    const DomainPodCount *best_domain = nullptr;
    for (int32_t i = begin_index; i < snapshot->candidate_domains.count; i++) {
        const DomainPodCount *candidate = &snapshot->candidate_domains.data[i];
        if (candidate->pod_count >= pod_count &&
            (!best_domain || compare_ascending_capacity(candidate, best_domain) < 0))
            best_domain = candidate;
    }
    return best_domain;
}

/* Distributes `pod_count` pods over the candidates, whose total capacity must be at least
 * `pod_count`. Unless one domain fits all pods, fills domains in the order of `compare` and assigns
 * the remainder to the best fit. */
static void select_domains(TasFlavorSnapshot *snapshot, int64_t pod_count, GCompareFunc compare)
{
    snapshot->selected_domains.count = 0;
    const DomainPodCount *best_domain = find_best_fit_domain(snapshot, 0, pod_count);
    if (!best_domain) {
        DomainPodCount *candidates = snapshot->candidate_domains.data;
        qsort(candidates, snapshot->candidate_domains.count, sizeof *candidates, compare);
        for (int32_t i = 0; candidates[i].pod_count < pod_count; i++) {
            ARRAY_PUSH(snapshot->selected_domains, candidates[i]);
            pod_count -= candidates[i].pod_count;
        }
        best_domain = find_best_fit_domain(snapshot, snapshot->selected_domains.count, pod_count);
    }
    g_assert(best_domain);
    ARRAY_PUSH(snapshot->selected_domains,
               ((DomainPodCount){pod_count, best_domain->domain_index}));
}

/* Ascends from `level` until one domain fits all pods or the highest level is reached, then
 * descends to the leaves, selecting at each level among the children of the selected domains. */
static void select_leaves_from_level(TasFlavorSnapshot *snapshot, const TasLevel *level,
                                     int32_t pod_count)
{
    set_candidates_to_level(snapshot, level);
    while (level > snapshot->levels.data && !find_best_fit_domain(snapshot, 0, pod_count))
        set_candidates_to_level(snapshot, --level);
    select_domains(snapshot, pod_count, compare_descending_capacity);
    for (; level < get_leaf_level(snapshot); level++) {
        snapshot->candidate_domains.count = 0;
        FOR_EACH (parent, snapshot->selected_domains)
            add_candidates(snapshot, level + 1,
                           level->first_child_indices.data[parent->domain_index],
                           level->first_child_indices.data[parent->domain_index + 1]);
        select_domains(snapshot, pod_count, compare_descending_capacity);
    }
}

static int compare_node_indices(const void *left, const void *right)
{
    const TasNodeAssignment *a = left, *b = right;
    return a->node->index - b->node->index;
}

bool tas_flavor_snapshot_find_assignment(TasFlavorSnapshot *snapshot, const PodSet *pod_set,
                                         TasCapacityMode mode, TopologyAssignment *assignment)
{
    assignment->count = 0;
    if (tas_flavor_snapshot_count_fitting_pods(snapshot, pod_set, mode) < pod_set->count)
        return false;
    const TasLevel *requested_level =
        pod_set->level_label == NONE ? nullptr : find_level(snapshot, pod_set->level_label);
    if (requested_level) {
        select_leaves_from_level(snapshot, requested_level, pod_set->count);
    } else {
        set_candidates_to_level(snapshot, get_leaf_level(snapshot));
        select_domains(snapshot, pod_set->count, compare_ascending_capacity);
    }
    FOR_EACH (leaf, snapshot->selected_domains)
        ARRAY_PUSH(*assignment, ((TasNodeAssignment){snapshot->leaves.data[leaf->domain_index],
                                                     (int32_t)leaf->pod_count}));
    qsort(assignment->data, assignment->count, sizeof *assignment->data, compare_node_indices);
    return true;
}
