#include "policies/slurm/controller/select/preemptee_selector.h"

#include "policies/slurm/controller/select/avail_node_cache.h"

typedef struct {
    const RunningJobRec *running_job;
    /* From the last trial: the number of selected nodes that the job runs on, and the job's index
     * in the removal order. */
    int32_t score, trial_index;
} PreempteeCandidate;

struct PreempteeSelector {
    const PreemptSettings *settings;
    const SlurmNodeTable *nodes;
    const PreempteeCandidates *candidates;
    NodeSelector *node_selector;
    ARRAY(PreempteeCandidate) removal_order; /* the candidates that this search has fetched */
    NodeResources *freed_resources;          /* by node; all zero between trials */
    Bitstring *avail_bitmap;
    IndexArray preemptees;
};

typedef struct {
    SelectRequest request;
    const AvailNodeCache *preempt_avail_nodes;
    const Bitstring *allowed_bitmap;
    int32_t avail_count; /* nodes in avail_bitmap; exact only while below the job's node count */
    int32_t next_candidate_index; /* index in PreempteeCandidates.jobs */
} PreempteeSearch;

PreempteeSelector *preemptee_selector_new(const PreemptSettings *settings,
                                          const SlurmNodeTable *nodes,
                                          const PreempteeCandidates *candidates,
                                          NodeSelector *node_selector)
{
    PreempteeSelector *self = g_new(PreempteeSelector, 1);
    *self = (PreempteeSelector){.settings = settings,
                                .nodes = nodes,
                                .candidates = candidates,
                                .node_selector = node_selector,
                                .freed_resources = g_new0(NodeResources, nodes->node_count),
                                .avail_bitmap = bitstring_new(nodes->node_count)};
    return self;
}

void preemptee_selector_free(PreempteeSelector *self)
{
    ARRAY_FREE(self->removal_order);
    ARRAY_FREE(self->preemptees);
    g_free(self->freed_resources);
    g_free(self->avail_bitmap);
    g_free(self);
}

static int32_t count_node_overlap(const RunningJobRec *running_job, const Bitstring *node_bitmap)
{
    int32_t node_count = 0;
    FOR_EACH (job_node, running_job->nodes)
        node_count += bitstring_test_bit(node_bitmap, job_node->node);
    return node_count;
}

/* Appends to removal_order the next job that the preemptor may preempt and that has a node in its
 * partition. Returns false if no candidate remains. */
static bool fetch_candidate(PreempteeSelector *self, PreempteeSearch *search)
{
    const Bitstring *partition_bitmap =
        self->nodes->partitions[search->request.details->partition].node_bitmap;
    while (search->next_candidate_index < self->candidates->jobs.count) {
        const RunningJobRec *running_job =
            self->candidates->jobs.data[search->next_candidate_index++];
        if (avail_node_cache_ignores_job(search->preempt_avail_nodes, running_job) &&
            count_node_overlap(running_job, partition_bitmap)) {
            ARRAY_PUSH(self->removal_order, ((PreempteeCandidate){.running_job = running_job}));
            return true;
        }
    }
    return false;
}

/* Returns whether removing `running_job` adds any node to avail_bitmap. */
static bool simulate_removal(PreempteeSelector *self, PreempteeSearch *search,
                             const RunningJobRec *running_job)
{
    int32_t previous_count = search->avail_count;
    FOR_EACH (job_node, running_job->nodes) {
        int32_t node = job_node->node;
        const SlurmNodeRecord *record = &self->nodes->records[node];
        NodeResources *freed_resources = &self->freed_resources[node];
        *freed_resources = node_resources_add(*freed_resources, job_node->resources, 1);
        if (bitstring_test_bit(search->allowed_bitmap, node) &&
            !bitstring_test_bit(self->avail_bitmap, node) &&
            node_resources_cover(
                node_resources_add(record->idle_resources, *freed_resources, 1),
                node_request_resolve(search->request.details->node_request, record->capacity))) {
            bitstring_set_bit(self->avail_bitmap, node);
            search->avail_count++;
        }
    }
    return search->avail_count > previous_count;
}

/* Removes candidates in order until the job fits, and scores them. Returns the number removed, or 0
 * if the job never fits. */
static int32_t run_trial(PreempteeSelector *self, PreempteeSearch *search)
{
    const JobDetails *details = search->request.details;
    bitstring_and(self->avail_bitmap, search->allowed_bitmap,
                  avail_node_cache_get_bitmap(details->avail_nodes));
    search->avail_count =
        bitstring_count_overlap(self->avail_bitmap, self->avail_bitmap, details->node_count);
    int32_t removed_count = 0;
    bool job_fits = false;
    while (!job_fits &&
           (removed_count < self->removal_order.count || fetch_candidate(self, search)))
        job_fits =
            simulate_removal(self, search, self->removal_order.data[removed_count++].running_job) &&
            search->avail_count >= details->node_count &&
            node_selector_test_job(self->node_selector, search->request, self->avail_bitmap);

    Bitstring *selected_bitmap = self->avail_bitmap;
    bitstring_assign_indices(selected_bitmap,
                             node_selector_get_selected_nodes(self->node_selector));
    for (int32_t i = 0; i < removed_count; i++) {
        PreempteeCandidate *candidate = &self->removal_order.data[i];
        candidate->score = count_node_overlap(candidate->running_job, selected_bitmap);
        candidate->trial_index = i;
        FOR_EACH (job_node, candidate->running_job->nodes)
            self->freed_resources[job_node->node] = (NodeResources){};
    }
    return job_fits ? removed_count : 0;
}

/* Descending by score, and stable. */
static int compare_candidates(const void *left, const void *right)
{
    const PreempteeCandidate *left_candidate = left, *right_candidate = right;
    return left_candidate->score != right_candidate->score
               ? right_candidate->score - left_candidate->score
               : left_candidate->trial_index - right_candidate->trial_index;
}

/* Moves the candidate whose removal made the job fit to the front, so that the next trial may
 * remove fewer candidates. The other candidates are sorted by score, unless preempt_strict_order is
 * set. */
static void reorder_candidates(PreempteeSelector *self, int32_t removed_count)
{
    PreempteeCandidate *candidates = self->removal_order.data;
    if (self->settings->strict_order)
        for (int32_t i = 0; i < removed_count; i++)
            candidates[i].score = 0;
    candidates[removed_count - 1].score = INT32_MAX;
    qsort(candidates, removed_count, sizeof *candidates, compare_candidates);
}

/* Returns the result of the last trial. */
static int32_t run_trials(PreempteeSelector *self, PreempteeSearch *search)
{
    self->removal_order.count = 0;
    for (int32_t trial_count = 1;; trial_count++) {
        int32_t removed_count = run_trial(self, search);
        if (!removed_count || trial_count >= self->settings->reorder_count + 2 ||
            (self->removal_order.count <= trial_count && !fetch_candidate(self, search)))
            return removed_count;
        reorder_candidates(self, removed_count);
    }
}

const IndexArray *preemptee_selector_select_jobs(PreempteeSelector *self, SelectRequest request,
                                                 const Bitstring *allowed_bitmap)
{
    PreempteeSearch search = {request,
                              avail_node_cache_get_preempting(request.details, request.priority),
                              .allowed_bitmap = allowed_bitmap};
    int32_t removed_count = run_trials(self, &search);
    if (!removed_count)
        return nullptr;
    self->preemptees.count = 0;
    for (int32_t i = 0; i < removed_count; i++)
        if (self->removal_order.data[i].score)
            ARRAY_PUSH(self->preemptees, self->removal_order.data[i].running_job->job);
    return &self->preemptees;
}
