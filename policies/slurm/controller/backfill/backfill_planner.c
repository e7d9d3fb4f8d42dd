#include "policies/slurm/controller/backfill/backfill_planner.h"

#include "policies/slurm/controller/backfill/failed_fit_cache.h"
#include "policies/slurm/controller/backfill/start_time_cache.h"

/* The delay of a held job's planned start if the plan has no later_start. */
constexpr Seconds HELD_JOB_DELAY = 500;
/* The maximum duration of a job that uses the StartTimeCache. A longer job overlaps so much of the
 * plan that almost every reservation would invalidate its cached failures. */
constexpr Seconds MAX_CACHED_JOB_DURATION = 2 * HOUR / SECOND;

struct BackfillPlanner {
    const SlurmConfig *config;
    const SlurmClock *clock;
    const SlurmNodeTable *nodes;
    const ReservationTable *reservations;
    NodeSelector *node_selector;
    NodeScheduler *node_scheduler;
    bool disable_optimizations;
    Seconds resolution;
    WillRunTest *will_run_test;
    StartTimeCache *start_time_cache;

    /* The cycle in progress. */
    NodeSpaceMap node_space;
    FailedFitCache failed_fits;
    int32_t *partition_reservation_counts; /* for bf_job_part_count_reserve */
    int64_t cycle, generation;
    Seconds now;
    int32_t started_count;
    bool is_exhausted;

    /* The start time being tested. */
    /* The partition's nodes from which no advance reservation excludes the job. */
    Bitstring *unreserved_bitmap;
    Bitstring *allowed_bitmap; /* the nodes that the job may use */
};

/* The search for one job's start time. */
typedef struct {
    const BackfillJob *job;
    const JobDetails *details;
    const AvailNodeCache *avail_nodes; /* after preemption */
    const Bitstring *partition_bitmap; /* nullptr if the partition has every node */
    int32_t failed_fit_slot_index;
    bool may_reserve, is_reserved;
    Seconds max_start_time;
    StartTimeCursor cursor;
} StartTimeSearch;

BackfillPlanner *backfill_planner_new(const SlurmConfig *config, const SlurmClock *clock,
                                      const SlurmNodeTable *nodes,
                                      const ReservationTable *reservations,
                                      NodeSelector *node_selector, NodeScheduler *node_scheduler,
                                      bool disable_optimizations)
{
    BackfillPlanner *self = g_new(BackfillPlanner, 1);
    *self = (BackfillPlanner){.config = config,
                              .clock = clock,
                              .nodes = nodes,
                              .reservations = reservations,
                              .node_selector = node_selector,
                              .node_scheduler = node_scheduler,
                              .disable_optimizations = disable_optimizations,
                              .resolution = MAX(config->backfill.resolution / SECOND, 1)};
    self->will_run_test =
        will_run_test_new(clock, nodes, reservations, node_selector, disable_optimizations);
    self->start_time_cache = start_time_cache_new();
    node_space_init(&self->node_space, nodes->node_count);
    self->partition_reservation_counts = NEW(int32_t, nodes->partition_count);
    self->unreserved_bitmap = bitstring_new(nodes->node_count);
    self->allowed_bitmap = bitstring_new(nodes->node_count);
    return self;
}

void backfill_planner_free(BackfillPlanner *self)
{
    will_run_test_free(self->will_run_test);
    start_time_cache_free(self->start_time_cache);
    node_space_clear(&self->node_space);
    ARRAY_FREE(self->failed_fits);
    g_free(self->partition_reservation_counts);
    g_free(self->unreserved_bitmap);
    g_free(self->allowed_bitmap);
    g_free(self);
}

static Seconds floor_to_resolution(const BackfillPlanner *self, Seconds time)
{
    return time / self->resolution * self->resolution;
}

void backfill_planner_begin_cycle(BackfillPlanner *self)
{
    self->cycle++;
    self->generation++;
    self->now = slurm_clock_to_unix_time(self->clock, self->clock->now);
    self->started_count = 0;
    self->is_exhausted = false;
    node_space_reset(&self->node_space,
                     floor_to_resolution(self, self->now + self->config->backfill.window / SECOND));
    self->failed_fits.count = 0;
    failed_fit_cache_add_rows(&self->failed_fits, &self->node_space);
    memset(self->partition_reservation_counts, 0, self->nodes->partition_count * sizeof(int32_t));
}

bool backfill_planner_is_exhausted(const BackfillPlanner *self)
{
    return self->is_exhausted;
}

int64_t backfill_planner_get_generation(const BackfillPlanner *self)
{
    return self->generation;
}

Seconds backfill_planner_get_unplanned_duration(const BackfillPlanner *self, int32_t node)
{
    return self->node_space.first_planned_times[node] - self->now;
}

/* Returns Slurm's later_start: the next time at which the plan or an advance reservation releases
 * nodes that the job could use, or NEVER_SECONDS. If advance reservations exist, sets
 * unreserved_bitmap. */
static Seconds find_later_start(BackfillPlanner *self, StartTimeSearch *search)
{
    NodeSpaceWindow *window = &search->cursor.window;
    if (!reservation_table_has_reservations(self->reservations))
        return node_space_find_later_start(&self->node_space, window, search->partition_bitmap);
    bitstring_copy(self->unreserved_bitmap,
                   self->nodes->partitions[search->details->partition].node_bitmap);
    Millis start_time = MAX(window->start_time * SECOND - self->clock->epoch, self->clock->now);
    Millis reservation_end_time =
        reservation_table_filter_nodes(self->reservations, search->details, start_time,
                                       search->job->duration * SECOND, self->unreserved_bitmap);
    Seconds later_start =
        node_space_find_later_start(&self->node_space, window, self->unreserved_bitmap);
    Seconds rounded_end_time = floor_to_resolution(
        self, slurm_clock_to_unix_time(self->clock, reservation_end_time +
                                                        self->config->backfill.resolution - 1));
    return rounded_end_time + 1 < self->node_space.end_time
               ? MIN(MAX(rounded_end_time, window->start_time) + 1, later_start)
               : later_start;
}

static inline FailedFit *get_failed_fit(const BackfillPlanner *self, const StartTimeSearch *search,
                                        const NodeSpaceEntry *entry)
{
    return &self->failed_fits.data[entry->id].slots[search->failed_fit_slot_index];
}

/* Returns whether `start_time` is the earliest start tested in `entry`. For the first entry, which
 * covers all time before the first reservation, the earliest start is `now`. */
static bool is_entry_start(const BackfillPlanner *self, const NodeSpaceEntry *entry,
                           Seconds start_time)
{
    return start_time == entry->begin_time || start_time == self->now;
}

/* Returns whether enough of the nodes that could be ready by `max_start_time` are unplanned in the
 * window. If so, sets allowed_bitmap to the unplanned nodes. */
static bool has_enough_ready_nodes(BackfillPlanner *self, const StartTimeSearch *search,
                                   Seconds max_start_time)
{
    const JobDetails *details = search->details;
    const NodeSpaceWindow *window = &search->cursor.window;
    const NodeSpaceEntry *entry = &self->node_space.entries.data[window->entry_index];
    Seconds duration = search->job->duration;
    WillRunBound bound;
    const Bitstring *ready_bitmap =
        will_run_test_get_ready_nodes(self->will_run_test, max_start_time, &bound);
    FailedFit *cached_fit = get_failed_fit(self, search, entry);
    bool is_cacheable = is_entry_start(self, entry, window->start_time) &&
                        !details->preempt_avail_nodes && !self->disable_optimizations;
    if (is_cacheable &&
        failed_fit_excludes_job(cached_fit, search->avail_nodes, details, duration) &&
        cached_fit->bound.max_key >= bound.max_key)
        return false;
    node_space_filter_nodes(&self->node_space, window, details->eligible_bitmap,
                            self->allowed_bitmap);
    int32_t node_count =
        bitstring_count_overlap(self->allowed_bitmap, ready_bitmap, details->node_count);
    if (is_cacheable && node_count < details->node_count)
        *cached_fit =
            (FailedFit){search->avail_nodes, details->eligible_bitmap, bound, duration, node_count};
    return node_count == details->node_count;
}

/* Skips the start times at which the FailedFitCache shows that the job cannot fit. `start_time` is
 * the beginning of the window's entry. Advances the window's `entry_index`, and returns the next
 * start time to test. */
static Seconds skip_known_failures(BackfillPlanner *self, StartTimeSearch *search,
                                   Seconds start_time)
{
    const NodeSpaceMap *map = &self->node_space;
    Seconds duration = search->job->duration;
    const NodeSpaceEntry *entry = &map->entries.data[search->cursor.window.entry_index];
    for (const NodeSpaceEntry *next_entry = entry + 1;
         next_entry->begin_time <= start_time + duration; next_entry++) {
        if (!node_space_releases_nodes(map, next_entry, search->partition_bitmap))
            continue;
        const FailedFit *cached_fit = get_failed_fit(self, search, entry);
        if (!failed_fit_excludes_job(cached_fit, search->avail_nodes, search->details, duration) ||
            !will_run_test_confirm_bound(self->will_run_test, cached_fit->bound,
                                         next_entry->begin_time))
            break;
        entry = next_entry;
        start_time = next_entry->begin_time;
    }
    search->cursor.window.entry_index = (int32_t)(entry - map->entries.data);
    return start_time;
}

/* Sets allowed_bitmap for the window, and returns when the job could start on the allowed nodes.
 * Returns NONE if the start time is after `later_start` or the search's max_start_time. */
static Seconds run_will_run_test(BackfillPlanner *self, const StartTimeSearch *search,
                                 Seconds later_start)
{
    Seconds max_start_time = MIN(later_start, search->max_start_time);
    if (later_start == NEVER_SECONDS)
        node_space_filter_nodes(&self->node_space, &search->cursor.window,
                                search->details->eligible_bitmap, self->allowed_bitmap);
    else if (!has_enough_ready_nodes(self, search, max_start_time))
        return NONE;
    bitstring_and(self->allowed_bitmap, self->allowed_bitmap, self->nodes->up_bitmap);
    if (reservation_table_has_reservations(self->reservations))
        bitstring_and(self->allowed_bitmap, self->allowed_bitmap, self->unreserved_bitmap);
    return will_run_test_find_start(self->will_run_test, self->allowed_bitmap, max_start_time);
}

static bool start_on_allowed_nodes(BackfillPlanner *self, const BackfillJob *job)
{
    if (!node_scheduler_try_start(self->node_scheduler, job->ranked_job, job->request,
                                  self->allowed_bitmap))
        return false;
    self->generation++;
    self->is_exhausted |= ++self->started_count == self->config->backfill.max_job_start;
    return true;
}

bool backfill_planner_try_start(BackfillPlanner *self, const BackfillJob *job,
                                const Bitstring *avail_bitmap)
{
    NodeSpaceWindow window = {};
    node_space_seek_entry(&self->node_space, &window, self->now);
    node_space_move_window(&self->node_space, &window, self->now, self->now + job->duration);
    node_space_filter_nodes(&self->node_space, &window, avail_bitmap, self->allowed_bitmap);
    return start_on_allowed_nodes(self, job);
}

/* Starts `job` on allowed_bitmap, or preempts other jobs for it. Returns true if `job` is waiting
 * for preemptees; the NodeSelector then holds the nodes to reserve. */
static bool start_or_await_preemptees(BackfillPlanner *self, const BackfillJob *job)
{
    if (start_on_allowed_nodes(self, job))
        return false;
    node_scheduler_try_preempt(self->node_scheduler, job->ranked_job, job->request,
                               self->allowed_bitmap);
    AvailNodeCache *cache =
        avail_node_cache_get_preempting(job->request.details, job->request.priority);
    bitstring_and(self->allowed_bitmap, self->allowed_bitmap, avail_node_cache_get_bitmap(cache));
    return node_selector_test_job(self->node_selector, job->request, self->allowed_bitmap);
}

static void add_reservation(BackfillPlanner *self, StartTimeSearch *search, const IndexArray *nodes,
                            Seconds begin_time, Seconds end_time)
{
    search->is_reserved = true;
    self->partition_reservation_counts[search->details->partition]++;
    if (self->node_space.created_count >= self->config->backfill.node_space_size) {
        self->is_exhausted = true;
        return;
    }
    node_space_add_reservation(&self->node_space, &search->cursor.window, nodes, begin_time,
                               end_time);
    failed_fit_cache_add_rows(&self->failed_fits, &self->node_space);
}

/* Tests the job in the search's window. Returns the next start time to try, or NEVER_SECONDS if the
 * search is complete. */
static Seconds try_window(BackfillPlanner *self, StartTimeSearch *search)
{
    const BackfillJob *job = search->job;
    NodeSpaceWindow *window = &search->cursor.window;
    Seconds later_start = find_later_start(self, search);
    Seconds start_time = run_will_run_test(self, search, later_start);
    if (start_time == NONE)
        return later_start;
    start_time = MAX(start_time, window->start_time);
    if (start_time == self->now && job->is_held)
        start_time = later_start != NEVER_SECONDS ? later_start : self->now + HELD_JOB_DELAY;
    if ((start_time == self->now && !start_or_await_preemptees(self, job)) || !search->may_reserve)
        return NEVER_SECONDS;

    const IndexArray *nodes = node_selector_get_selected_nodes(self->node_selector);
    Seconds begin_time = floor_to_resolution(self, start_time);
    Seconds end_time =
        MAX(floor_to_resolution(self, start_time + job->duration), begin_time + self->resolution);
    if (start_time != window->start_time &&
        node_space_test_overlap(&self->node_space, window, nodes, begin_time, end_time))
        return start_time;
    add_reservation(self, search, nodes, begin_time, end_time);
    return NEVER_SECONDS;
}

static StartTimeSearch begin_search(BackfillPlanner *self, const BackfillJob *job)
{
    const BackfillSettings *settings = &self->config->backfill;
    const JobDetails *details = job->request.details;
    const PartitionRecord *partition = &self->nodes->partitions[details->partition];
    const AvailNodeCache *avail_nodes = will_run_test_begin_job(
        self->will_run_test, job->request, self->cycle, self->node_space.ever_planned_bitmap);
    bool may_reserve = job->may_reserve && (!settings->job_part_count_reserve ||
                                            self->partition_reservation_counts[details->partition] <
                                                settings->job_part_count_reserve);
    return (StartTimeSearch){
        .job = job,
        .details = details,
        .avail_nodes = avail_nodes,
        .partition_bitmap = partition->total_tres[TRES_NODE] == self->nodes->node_count
                                ? nullptr
                                : partition->node_bitmap,
        .failed_fit_slot_index = failed_fit_get_slot_index(avail_nodes, details),
        .may_reserve = may_reserve,
        .max_start_time = may_reserve ? self->now + settings->window / SECOND : self->now,
        .cursor.next_start_time = self->now,
    };
}

const IndexArray *backfill_planner_plan_job(BackfillPlanner *self, const BackfillJob *job)
{
    const NodeSpaceMap *map = &self->node_space;
    StartTimeSearch search = begin_search(self, job);
    StartTimeCursor *cursor = &search.cursor;
    bool uses_caches = search.may_reserve && !job->is_held && !self->disable_optimizations;
    bool skips_known_failures = uses_caches &&
                                !reservation_table_has_reservations(self->reservations) &&
                                !search.details->preempt_avail_nodes;
    StartTimeCursorArray *failures =
        uses_caches && job->duration <= MAX_CACHED_JOB_DURATION
            ? start_time_cache_get_failures(self->start_time_cache, map, self->generation,
                                            job->request, job->duration)
            : nullptr;
    if (failures && failures->count)
        *cursor = failures->data[failures->count - 1];

    while (cursor->next_start_time <= search.max_start_time) {
        Seconds start_time = cursor->next_start_time;
        node_space_seek_entry(map, &cursor->window, start_time);
        if (skips_known_failures &&
            is_entry_start(self, &map->entries.data[cursor->window.entry_index], start_time))
            start_time = skip_known_failures(self, &search, start_time);
        node_space_move_window(map, &cursor->window, start_time, start_time + job->duration);
        cursor->next_start_time = try_window(self, &search);
        if (failures && cursor->next_start_time != NEVER_SECONDS)
            ARRAY_PUSH(*failures, *cursor);
    }
    return search.is_reserved ? node_selector_get_selected_nodes(self->node_selector) : nullptr;
}
