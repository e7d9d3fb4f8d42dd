#include "policies/slurm/controller/backfill/will_run_test.h"

constexpr Seconds FIRST_BATCH_SECONDS = 30;
constexpr int MAX_BATCHES = 29;

typedef struct {
    EndKey min_key, max_key; /* bounds on the last job's key; max_key may be READY_NEVER */
    int32_t anchor_node;     /* the bounds are valid until this node is planned; or NONE */
    int32_t ready_count;     /* the elements of WillRunCache.ready_times up to max_key */
    Bitstring *ready_bitmap; /* the nodes that could be ready at the end of the batch */
} BatchBounds;

/* The bounds for one WillRunCache. */
typedef struct {
    /* The inputs for which the bounds were calculated. */
    int64_t cycle, cache_version;
    const Bitstring *eligible_bitmap;
    int32_t reservation;

    Bitstring *unplanned_bitmap; /* the eligible nodes that are never planned or reserved */
    /* An unplanned node of the first job to end on an unplanned node, or NONE. */
    int32_t anchor_node;
    Seconds min_base_time, max_base_time;
    int32_t batch_count; /* the number of batches that have bounds */
    /* The number of batches whose ready_bitmap matches ready_count; at least batch_count. */
    int32_t bitmap_count;
    int32_t last_feasible_batch_index; /* the batch at which the next job's search begins */
    Bitstring *time_ready_bitmap;      /* the nodes that are ready by the last max_start_time */
    /* The ready count of time_ready_bitmap, or NONE if uninitialised. */
    int32_t time_ready_count;
    BatchBounds batches[MAX_BATCHES];
} WillRunBounds;

struct WillRunTest {
    const SlurmClock *clock;
    const SlurmNodeTable *nodes;
    const ReservationTable *reservations;
    NodeSelector *node_selector;
    bool disable_optimizations;
    EndTimeIndex *end_times;
    WillRunCachePool *cache_pool;
    ARRAY(WillRunBounds *) bounds_by_cache; /* by WillRunCache.id */
    Bitstring *avail_bitmap;                /* scratch */

    /* The current job. */
    SelectRequest request;
    bool can_preempt;
    const Bitstring *planned_bitmap;
    const EndTimeEntry *entries, *entries_end; /* the range of `end_times` */
    const WillRunCache *cache;
    WillRunBounds *bounds;
    int32_t batch_index; /* the batch of the last returned or confirmed WillRunBound */
};

WillRunTest *will_run_test_new(const SlurmClock *clock, const SlurmNodeTable *nodes,
                               const ReservationTable *reservations, NodeSelector *node_selector,
                               bool disable_optimizations)
{
    WillRunTest *self = g_new(WillRunTest, 1);
    *self = (WillRunTest){.clock = clock,
                          .nodes = nodes,
                          .reservations = reservations,
                          .node_selector = node_selector,
                          .disable_optimizations = disable_optimizations,
                          .end_times = nodes->end_times};
    self->cache_pool = will_run_cache_pool_new(nodes, disable_optimizations);
    self->avail_bitmap = bitstring_new(nodes->node_count);
    return self;
}

static WillRunBounds *create_bounds(int32_t node_count)
{
    WillRunBounds *bounds = g_new0(WillRunBounds, 1);
    bounds->unplanned_bitmap = bitstring_new(node_count);
    bounds->time_ready_bitmap = bitstring_new(node_count);
    for (int32_t batch_index = 0; batch_index < MAX_BATCHES; batch_index++)
        bounds->batches[batch_index].ready_bitmap = bitstring_new(node_count);
    return bounds;
}

void will_run_test_free(WillRunTest *self)
{
    FOR_EACH (bounds, self->bounds_by_cache) {
        for (int32_t batch_index = 0; batch_index < MAX_BATCHES; batch_index++)
            g_free((*bounds)->batches[batch_index].ready_bitmap);
        g_free((*bounds)->unplanned_bitmap);
        g_free((*bounds)->time_ready_bitmap);
        g_free(*bounds);
    }
    ARRAY_FREE(self->bounds_by_cache);
    will_run_cache_pool_free(self->cache_pool);
    g_free(self->avail_bitmap);
    g_free(self);
}

/* Slurm's batches. A running job is relevant if it runs on a node of `node_bitmap` and the current
 * job cannot preempt it. */

static inline bool is_entry_preemptable(const WillRunTest *self, const EndTimeEntry *entry)
{
    return self->can_preempt &&
           avail_node_cache_ignores_job(self->cache->avail_nodes,
                                        end_time_index_get_job(self->end_times, entry));
}

/* Returns the job's first node in `node_bitmap`, or NONE if the job is not relevant. */
static inline int32_t find_relevant_node(const WillRunTest *self, const EndTimeEntry *entry,
                                         const Bitstring *node_bitmap)
{
    int32_t node = entry->first_node;
    for (int32_t i = 1; !bitstring_test_bit(node_bitmap, node); i++) {
        if (i == entry->node_count)
            return NONE;
        node = end_time_index_get_node(self->end_times, entry, i);
    }
    return is_entry_preemptable(self, entry) ? NONE : node;
}

/* Searches the EndTimeIndex from `first_entry`. Returns nullptr if no job is relevant. */
static const EndTimeEntry *find_relevant_job(const WillRunTest *self,
                                             const EndTimeEntry *first_entry,
                                             const Bitstring *node_bitmap)
{
    for (const EndTimeEntry *entry = first_entry; entry != self->entries_end; entry++)
        if (find_relevant_node(self, entry, node_bitmap) != NONE)
            return entry;
    return nullptr;
}

/* Batches are measured from the next multiple of FIRST_BATCH_SECONDS after the first relevant job
 * ends. */
static Seconds get_base_time(EndKey first_key)
{
    Seconds end_time = end_key_get_time(first_key);
    return end_time + FIRST_BATCH_SECONDS - end_time % FIRST_BATCH_SECONDS;
}

/* Returns the last job that ends within the time window of `batch_index` and cannot be preempted.
 * At least one job must end within the window. */
static const EndTimeEntry *find_last_job_in_window(const WillRunTest *self, Seconds base_time,
                                                   int32_t batch_index)
{
    const EndTimeEntry *entries = self->entries;
    Seconds window_end_time = base_time + (FIRST_BATCH_SECONDS << batch_index);
    const EndTimeEntry *entry =
        &entries[end_time_index_count_ended_jobs(self->end_times, window_end_time) - 1];
    while (entry > entries && is_entry_preemptable(self, entry))
        entry--;
    return entry;
}

/* Returns the last job that a batch removes. Slurm checks the window only after removing a job, so
 * if `last_window_entry` is not relevant, the batch extends to the next relevant job, or else ends
 * at the previous relevant job. At least one job must be relevant. */
static const EndTimeEntry *find_batch_end(const WillRunTest *self,
                                          const EndTimeEntry *last_window_entry,
                                          const Bitstring *node_bitmap)
{
    const EndTimeEntry *entry = find_relevant_job(self, last_window_entry, node_bitmap);
    if (entry)
        return entry;
    for (entry = last_window_entry; find_relevant_node(self, entry, node_bitmap) == NONE;)
        entry--;
    return entry;
}

/* Bounds on the batches */

static bool is_anchor_planned(const WillRunTest *self, int32_t anchor_node)
{
    return anchor_node != NONE && bitstring_test_bit(self->planned_bitmap, anchor_node);
}

/* Every job is allowed at least the unplanned nodes, so its batch ends no later than the batch for
 * the unplanned nodes alone. */
static void calc_batch_keys(const WillRunTest *self, int32_t index)
{
    WillRunBounds *bounds = self->bounds;
    BatchBounds *batch = &bounds->batches[index];
    if (bounds->anchor_node == NONE) {
        batch->min_key = 0;
        batch->max_key = READY_NEVER;
        batch->anchor_node = NONE;
        return;
    }
    bitstring_and_not(bounds->unplanned_bitmap, bounds->unplanned_bitmap, self->planned_bitmap);
    const EndTimeEntry *last_window_entry =
        find_last_job_in_window(self, bounds->max_base_time, index);
    const EndTimeEntry *batch_end_entry =
        find_batch_end(self, last_window_entry, bounds->unplanned_bitmap);
    const EndTimeEntry *earliest_end_entry =
        find_last_job_in_window(self, bounds->min_base_time, index);
    batch->min_key = MIN(earliest_end_entry->key, batch_end_entry->key);
    batch->max_key = batch_end_entry < last_window_entry ? READY_NEVER : batch_end_entry->key;
    batch->anchor_node = find_relevant_node(self, batch_end_entry, bounds->unplanned_bitmap);
}

static void update_batch(const WillRunTest *self, int32_t index)
{
    WillRunBounds *bounds = self->bounds;
    BatchBounds *batch = &bounds->batches[index];
    calc_batch_keys(self, index);
    /* The bitmap is updated incrementally from its last state in this cycle, or else from the
     * previous batch's bitmap. */
    if (index == bounds->bitmap_count) {
        bitstring_copy(batch->ready_bitmap,
                       index ? batch[-1].ready_bitmap
                             : avail_node_cache_get_bitmap(self->cache->avail_nodes));
        batch->ready_count = index ? batch[-1].ready_count : 0;
        bounds->bitmap_count++;
    }
    will_run_cache_update_bitmap(self->cache, batch->ready_bitmap, &batch->ready_count,
                                 batch->max_key);
    bitstring_and(batch->ready_bitmap, batch->ready_bitmap, bounds->eligible_bitmap);
    bitstring_and(batch->ready_bitmap, batch->ready_bitmap, self->nodes->up_bitmap);
    bounds->batch_count = MAX(bounds->batch_count, index + 1);
}

/* Returns the up-to-date bounds of the batch at `index`, which must not exceed batch_count. */
static inline const BatchBounds *get_batch(const WillRunTest *self, int32_t index)
{
    const BatchBounds *batch = &self->bounds->batches[index];
    if (index == self->bounds->batch_count || is_anchor_planned(self, batch->anchor_node))
        update_batch(self, index);
    return batch;
}

static void update_base_times(const WillRunTest *self)
{
    const JobDetails *details = self->request.details;
    WillRunBounds *bounds = self->bounds;
    Bitstring *unplanned_bitmap = bounds->unplanned_bitmap;
    bitstring_and(unplanned_bitmap, details->eligible_bitmap, self->nodes->up_bitmap);
    bitstring_and_not(unplanned_bitmap, unplanned_bitmap, self->planned_bitmap);
    reservation_table_filter_nodes(self->reservations, details, self->clock->now, NEVER,
                                   unplanned_bitmap);
    const EndTimeEntry *first_entry =
        self->disable_optimizations ? nullptr
                                    : find_relevant_job(self, self->entries, unplanned_bitmap);
    if (!first_entry || get_base_time(first_entry->key) != bounds->max_base_time)
        bounds->batch_count = 0;
    bounds->anchor_node =
        first_entry ? find_relevant_node(self, first_entry, unplanned_bitmap) : NONE;
    if (first_entry) {
        bounds->min_base_time = get_base_time(self->entries->key);
        bounds->max_base_time = get_base_time(first_entry->key);
    }
}

const AvailNodeCache *will_run_test_begin_job(WillRunTest *self, SelectRequest request,
                                              int64_t cycle, const Bitstring *planned_bitmap)
{
    const JobDetails *details = request.details;
    const WillRunCache *cache = will_run_cache_pool_get(
        self->cache_pool, avail_node_cache_get_preempting(details, request.priority));
    if (cache->id == self->bounds_by_cache.count)
        ARRAY_PUSH(self->bounds_by_cache, create_bounds(self->nodes->node_count));
    WillRunBounds *bounds = self->bounds = self->bounds_by_cache.data[cache->id];
    self->request = request;
    self->can_preempt = details->preempt_avail_nodes != nullptr;
    self->planned_bitmap = planned_bitmap;
    self->entries = end_time_index_get_begin(self->end_times);
    self->entries_end = end_time_index_get_end(self->end_times);
    self->cache = cache;
    self->batch_index = 0;

    bool is_stale = bounds->cycle != cycle || bounds->cache_version != cache->version ||
                    bounds->eligible_bitmap != details->eligible_bitmap ||
                    bounds->reservation != details->reservation;
    if (is_stale) {
        bounds->cycle = cycle;
        bounds->cache_version = cache->version;
        bounds->eligible_bitmap = details->eligible_bitmap;
        bounds->reservation = details->reservation;
        bounds->batch_count = bounds->bitmap_count = 0;
        bounds->time_ready_count = NONE;
    }
    if (is_stale || is_anchor_planned(self, bounds->anchor_node))
        update_base_times(self);
    get_batch(self, 0);
    return cache->avail_nodes;
}

const Bitstring *will_run_test_get_ready_nodes(WillRunTest *self, Seconds max_start_time,
                                               WillRunBound *bound)
{
    WillRunBounds *bounds = self->bounds;
    int32_t index = self->batch_index;
    while (bounds->batches[index].max_key != READY_NEVER && index + 1 < MAX_BATCHES &&
           end_key_get_time(get_batch(self, index + 1)->min_key) <= max_start_time)
        index++;
    self->batch_index = index;
    *bound = (WillRunBound){bounds->batches[index].max_key, index};
    if (bound->max_key <= end_key_make_max(max_start_time) || self->disable_optimizations)
        return bounds->batches[index].ready_bitmap;

    /* Once most nodes are planned, `max_start_time` itself is the tighter bound. */
    if (bounds->time_ready_count == NONE) {
        bitstring_copy(bounds->time_ready_bitmap,
                       avail_node_cache_get_bitmap(self->cache->avail_nodes));
        bounds->time_ready_count = 0;
    }
    bound->max_key = end_key_make_max(max_start_time);
    will_run_cache_update_bitmap(self->cache, bounds->time_ready_bitmap, &bounds->time_ready_count,
                                 bound->max_key);
    return bounds->time_ready_bitmap;
}

bool will_run_test_confirm_bound(WillRunTest *self, WillRunBound bound, Seconds max_start_time)
{
    if (end_key_make_max(max_start_time) <= bound.max_key)
        return true;
    const BatchBounds *batch = &self->bounds->batches[bound.batch_index];
    if (bound.batch_index + 1 >= self->bounds->batch_count || batch->max_key > bound.max_key ||
        end_key_get_time(batch[1].min_key) <= max_start_time ||
        is_anchor_planned(self, batch->anchor_node) ||
        is_anchor_planned(self, batch[1].anchor_node))
        return false;
    self->batch_index = bound.batch_index;
    return true;
}

/* Start time search */

static bool test_immediate_fit(WillRunTest *self, AvailNodeCache *avail_nodes,
                               const Bitstring *allowed_bitmap)
{
    const Bitstring *fitting_bitmap = avail_node_cache_get_bitmap(avail_nodes);
    if (!bitstring_overlaps(allowed_bitmap, fitting_bitmap))
        return false;
    bitstring_and(self->avail_bitmap, allowed_bitmap, fitting_bitmap);
    return node_selector_test_job(self->node_selector, self->request, self->avail_bitmap);
}

static bool is_batch_feasible(const WillRunTest *self, const Bitstring *allowed_bitmap,
                              int32_t index)
{
    return bitstring_has_overlap(allowed_bitmap, get_batch(self, index)->ready_bitmap,
                                 self->request.details->node_count);
}

/* Returns the first batch after which enough allowed nodes could be ready, or NONE if no batch that
 * ends by `max_start_time` qualifies. The search begins at the previous job's result, which is
 * usually the same. */
static int32_t find_first_feasible_batch(const WillRunTest *self, const Bitstring *allowed_bitmap,
                                         Seconds max_start_time)
{
    WillRunBounds *bounds = self->bounds;
    int32_t index = MIN(bounds->last_feasible_batch_index, bounds->batch_count - 1);
    if (is_batch_feasible(self, allowed_bitmap, index)) {
        while (index > 0 && is_batch_feasible(self, allowed_bitmap, index - 1))
            index--;
    } else {
        do {
            const BatchBounds *batch = &bounds->batches[index++];
            if (index == MAX_BATCHES || batch->max_key == READY_NEVER ||
                end_key_get_time(batch->min_key) > max_start_time)
                return NONE;
        } while (!is_batch_feasible(self, allowed_bitmap, index));
    }
    return bounds->last_feasible_batch_index = index;
}

/* Removes Slurm's exact batches, starting at `first_batch_index`, until the job fits. Returns the
 * end time of the last job removed, or NONE if the job does not fit by `max_start_time`. */
static Seconds remove_batches_until_fit(WillRunTest *self, const Bitstring *allowed_bitmap,
                                        int32_t first_batch_index, Seconds max_start_time)
{
    const EndTimeEntry *first_entry = find_relevant_job(self, self->entries, allowed_bitmap);
    if (!first_entry)
        return NONE;
    Seconds base_time = get_base_time(first_entry->key);
    int32_t ready_count = self->bounds->batches[first_batch_index].ready_count;
    Bitstring *avail_bitmap = self->avail_bitmap;
    bitstring_copy(avail_bitmap, self->bounds->batches[first_batch_index].ready_bitmap);
    for (int32_t batch_index = first_batch_index; batch_index < MAX_BATCHES; batch_index++) {
        EndKey key = find_batch_end(self, find_last_job_in_window(self, base_time, batch_index),
                                    allowed_bitmap)
                         ->key;
        if (end_key_get_time(key) > max_start_time)
            break;
        will_run_cache_update_bitmap(self->cache, avail_bitmap, &ready_count, key);
        bitstring_and(avail_bitmap, avail_bitmap, allowed_bitmap);
        if (node_selector_test_job(self->node_selector, self->request, avail_bitmap))
            return end_key_get_time(key);
        if (ready_count == self->cache->ready_times.count)
            break;
    }
    return NONE;
}

Seconds will_run_test_find_start(WillRunTest *self, const Bitstring *allowed_bitmap,
                                 Seconds max_start_time)
{
    int32_t batch_index = find_first_feasible_batch(self, allowed_bitmap, max_start_time);
    if (batch_index == NONE)
        return NONE;
    Seconds now = slurm_clock_to_unix_time(self->clock, self->clock->now);
    if (batch_index == 0 &&
        (test_immediate_fit(self, self->request.details->avail_nodes, allowed_bitmap) ||
         (self->can_preempt && test_immediate_fit(self, self->cache->avail_nodes, allowed_bitmap))))
        return now;
    Seconds end_time = remove_batches_until_fit(self, allowed_bitmap, batch_index, max_start_time);
    return end_time == NONE ? NONE : MAX(end_time, now + 1);
}
