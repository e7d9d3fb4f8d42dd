#include "policies/common/job_tree.h"

static PendingJob get_node_job(const JobTreeNode *node)
{
    return (PendingJob){node->key, node->job, node->duration};
}

static bool precedes_node(const PendingJob *job, const JobTreeNode *node)
{
    return pending_job_precedes(*job, get_node_job(node));
}

static void update_min_durations(JobTreeNode *nodes, int32_t index)
{
    JobTreeNode *node = &nodes[index];
    node->left_min_duration = nodes[node->left].min_duration;
    Millis min_child_duration = MIN(node->left_min_duration, nodes[node->right].min_duration);
    node->min_duration = MIN(node->duration, min_child_duration);
}

/* Splits the subtree `root_index` into `*left`, the jobs before `pivot`, and `*right`, the jobs
 * after `pivot`. */
static void split_subtree(JobTreeNode *nodes, int32_t root_index, const JobTreeNode *pivot,
                          int32_t *left, int32_t *right)
{
    if (!root_index) {
        *left = *right = 0;
        return;
    }
    if (pending_job_precedes(get_node_job(pivot), get_node_job(&nodes[root_index]))) {
        *right = root_index;
        split_subtree(nodes, nodes[root_index].left, pivot, left, &nodes[root_index].left);
    } else {
        *left = root_index;
        split_subtree(nodes, nodes[root_index].right, pivot, &nodes[root_index].right, right);
    }
    update_min_durations(nodes, root_index);
}

/* Every job in `left` must precede every job in `right`. Returns the new root. */
static int32_t merge_subtrees(JobTreeNode *nodes, int32_t left, int32_t right)
{
    if (!left || !right)
        return left | right;
    int32_t root_index = nodes[left].heap_priority > nodes[right].heap_priority ? left : right;
    if (root_index == left)
        nodes[root_index].right = merge_subtrees(nodes, nodes[root_index].right, right);
    else
        nodes[root_index].left = merge_subtrees(nodes, left, nodes[root_index].left);
    update_min_durations(nodes, root_index);
    return root_index;
}

static uint32_t hash_job_id(uint32_t bits)
{
    bits = (bits ^ (bits >> 16)) * 0x7feb352dU;
    bits = (bits ^ (bits >> 15)) * 0x846ca68bU;
    return bits ^ (bits >> 16);
}

/* Returns 0 if out of memory. */
static int32_t allocate_node(JobTreePool *pool)
{
    int32_t index = pool->free_list;
    if (index) {
        pool->free_list = pool->nodes.data[index].left;
        return index;
    }
    if (!ARRAY_TRY_RESERVE(pool->nodes, pool->nodes.count + 2))
        return 0;
    if (!pool->nodes.count)
        pool->nodes.data[pool->nodes.count++] = (JobTreeNode){.min_duration = INT64_MAX};
    return pool->nodes.count++;
}

bool job_tree_add(JobTreePool *pool, JobTree *tree, PendingJob job)
{
    int32_t index = allocate_node(pool);
    if (!index)
        return false;
    JobTreeNode *nodes = pool->nodes.data, *new_node = &nodes[index];
    *new_node = (JobTreeNode){.key = job.key,
                              .duration = job.duration,
                              .job = job.job,
                              .heap_priority = hash_job_id(job.job)};

    int32_t *link = &tree->root;
    while (*link && nodes[*link].heap_priority > new_node->heap_priority) {
        JobTreeNode *node = &nodes[*link];
        node->min_duration = MIN(node->min_duration, job.duration);
        link = precedes_node(&job, node) ? &node->left : &node->right;
        if (link == &node->left)
            node->left_min_duration = MIN(node->left_min_duration, job.duration);
    }
    split_subtree(nodes, *link, new_node, &new_node->left, &new_node->right);
    update_min_durations(nodes, index);
    *link = index;

    if (!tree->count++ || !pending_job_precedes(tree->head, job))
        tree->head = job;
    if (!pending_job_precedes(tree->cached_job, job))
        tree->min_duration_before_cached = MIN(tree->min_duration_before_cached, job.duration);
    tree->min_duration = nodes[tree->root].min_duration;
    return true;
}

/* Returns the new root of the subtree. */
static int32_t remove_from_subtree(JobTreePool *pool, int32_t root_index, const PendingJob *job)
{
    JobTreeNode *nodes = pool->nodes.data, *node = &nodes[root_index];
    if (node->job == job->job) {
        int32_t new_root_index = merge_subtrees(nodes, node->left, node->right);
        node->left = pool->free_list;
        pool->free_list = root_index;
        return new_root_index;
    }
    int32_t *link = precedes_node(job, node) ? &node->left : &node->right;
    *link = remove_from_subtree(pool, *link, job);
    if (node->min_duration == job->duration || node->left_min_duration == job->duration)
        update_min_durations(nodes, root_index);
    return root_index;
}

void job_tree_remove(JobTreePool *pool, JobTree *tree, PendingJob job)
{
    const JobTreeNode *nodes = pool->nodes.data;
    tree->root = remove_from_subtree(pool, tree->root, &job);
    tree->min_duration = nodes[tree->root].min_duration;
    if (job.job == tree->cached_job.job)
        tree->min_duration_before_cached = 0;
    if (--tree->count && job.job == tree->head.job) {
        int32_t first_index = tree->root;
        while (nodes[first_index].left)
            first_index = nodes[first_index].left;
        tree->head = get_node_job(&nodes[first_index]);
    }
}

/* Returns the index of the node, or 0 if there is none. */
static int32_t find_next_in_subtree(const JobTreeNode *nodes, int32_t root_index,
                                    const PendingJob *previous_job, Millis max_duration)
{
    for (; nodes[root_index].min_duration <= max_duration; root_index = nodes[root_index].right) {
        if (!precedes_node(previous_job, &nodes[root_index]))
            continue;
        int32_t found_index =
            find_next_in_subtree(nodes, nodes[root_index].left, previous_job, max_duration);
        if (found_index || nodes[root_index].duration <= max_duration)
            return found_index ? found_index : root_index;
    }
    return 0;
}

PendingJob job_tree_find_next(const JobTreePool *pool, const JobTree *tree, PendingJob previous_job,
                              Millis max_duration)
{
    int32_t found_index =
        find_next_in_subtree(pool->nodes.data, tree->root, &previous_job, max_duration);
    return found_index ? get_node_job(&pool->nodes.data[found_index]) : NO_PENDING_JOB;
}

PendingJob job_tree_find_first(const JobTreePool *pool, JobTree *tree, Millis max_duration)
{
    if (tree->head.duration <= max_duration)
        return tree->head;
    if (tree->cached_job.duration <= max_duration &&
        max_duration < tree->min_duration_before_cached)
        return tree->cached_job;

    const JobTreeNode *nodes = pool->nodes.data, *node = &nodes[tree->root];
    Millis min_skipped_duration = INT64_MAX;
    for (;;) {
        if (node->left_min_duration <= max_duration) {
            node = &nodes[node->left];
            continue;
        }
        min_skipped_duration = MIN(min_skipped_duration, node->left_min_duration);
        if (node->duration <= max_duration)
            break;
        min_skipped_duration = MIN(min_skipped_duration, node->duration);
        node = &nodes[node->right];
    }
    tree->min_duration_before_cached = min_skipped_duration;
    return tree->cached_job = get_node_job(node);
}
