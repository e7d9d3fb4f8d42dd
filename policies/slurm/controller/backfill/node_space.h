/* The backfill plan: the nodes that one cycle has reserved for pending jobs, as a function of time.
 * Other components read the fields directly, and change them only through the node_space
 * functions. */
#pragma once

#include "policies/slurm/controller/state/slurm_clock.h"
#include "sim/util/bitstring.h"

/* An interval, lasting until the next entry, in which the set of planned nodes is constant. */
typedef struct {
    Seconds begin_time;
    int32_t id; /* unique within the cycle, and below NodeSpaceMap.created_count */
    int32_t added_count, released_count; /* changes in planned nodes from the previous entry */
} NodeSpaceEntry;

/* An entry with a positive `added_count`. */
typedef struct {
    Seconds begin_time;
    const Bitstring *planned_bitmap;
} NodeSpaceAddition;

typedef struct {
    int32_t node_count;
    Seconds end_time; /* the end of bf_window */
    /* The number of entries created, including merged entries; limited by bf_node_space_size. */
    int32_t created_count;
    /* `entries` and `additions` are ascending by time, and end with a sentinel at NEVER_SECONDS.
     * The first of `entries` covers all time before the first reservation. */
    ARRAY(NodeSpaceEntry) entries;
    ARRAY(NodeSpaceAddition) additions;
    ARRAY(Bitstring *) planned_bitmaps;     /* by entry id; reused across cycles */
    ARRAY(Seconds) reservation_begin_times; /* in order of creation */
    Seconds *first_planned_times;           /* by node, or NEVER_SECONDS */
    Bitstring *ever_planned_bitmap;         /* the nodes that have a first planned time */
} NodeSpaceMap;

/* A cursor over the map: the interval in which a job would run. It moves only forwards, and starts
 * zeroed. */
typedef struct {
    Seconds start_time, end_time;
    Seconds max_read_time; /* no result so far depends on the map after this time */
    int32_t entry_index;   /* the entry that contains start_time */
    int32_t first_addition_index, end_addition_index; /* the additions in (start_time, end_time] */
} NodeSpaceWindow;

void node_space_init(NodeSpaceMap *map, int32_t node_count);
void node_space_clear(NodeSpaceMap *map);
/* Removes all reservations, for a new cycle. */
void node_space_reset(NodeSpaceMap *map, Seconds end_time);
/* `nodes` must be unplanned in the interval, which must not begin before the entry of `window`. */
void node_space_add_reservation(NodeSpaceMap *map, const NodeSpaceWindow *window,
                                const IndexArray *nodes, Seconds begin_time, Seconds end_time);

/* Advances window->entry_index to the entry that contains `time`. */
void node_space_seek_entry(const NodeSpaceMap *map, NodeSpaceWindow *window, Seconds time);
/* Requires that window->entry_index is already the entry that contains `start_time`. */
void node_space_move_window(const NodeSpaceMap *map, NodeSpaceWindow *window, Seconds start_time,
                            Seconds end_time);

/* In the next two functions, a `node_bitmap` of nullptr means all nodes. */

/* Returns whether any node of `node_bitmap` is planned in the previous entry and unplanned in
 * `entry`. */
bool node_space_releases_nodes(const NodeSpaceMap *map, const NodeSpaceEntry *entry,
                               const Bitstring *node_bitmap);
/* Returns the first time after the window's start at which a node of `node_bitmap` is released, or
 * NEVER_SECONDS. Like Slurm, searches only one entry beyond the window. */
Seconds node_space_find_later_start(const NodeSpaceMap *map, NodeSpaceWindow *window,
                                    const Bitstring *node_bitmap);

/* Sets `result_bitmap` to the nodes of `node_bitmap` that are not planned at any time in `window`.
 */
void node_space_filter_nodes(const NodeSpaceMap *map, const NodeSpaceWindow *window,
                             const Bitstring *node_bitmap, Bitstring *result_bitmap);
/* Returns whether any of `nodes` is planned in an interval that begins no earlier than the entry of
 * `window`. The nodes must be unplanned within `window` itself. */
bool node_space_test_overlap(const NodeSpaceMap *map, NodeSpaceWindow *window,
                             const IndexArray *nodes, Seconds begin_time, Seconds end_time);
