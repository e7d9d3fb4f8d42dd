/* A priority queue of timers: a binary min-heap in which a timer can be rescheduled or cancelled
 * by id in O(log n). */
#pragma once

#include "sim/util/array.h"
#include "sim/util/sim_time.h"

typedef struct {
    Millis time;
    uint32_t tie_breaker; /* orders timers with equal times, lowest first */
    int32_t id;           /* non-negative; memory use is proportional to the largest id */
} Timer;

/* A zero-initialized queue is empty. */
typedef struct {
    ARRAY(Timer) timers;     /* in heap order */
    IndexArray heap_indices; /* by id: the index in `timers`, or NONE */
} TimerQueue;

/* Inserts `timer`, replacing any timer with the same id. */
void timer_queue_set(TimerQueue *queue, Timer timer);
/* Does nothing if no timer has this `id`. */
void timer_queue_cancel(TimerQueue *queue, int32_t id);
/* Removes the earliest timer and returns its id. `queue` must not be empty. */
int32_t timer_queue_pop(TimerQueue *queue);
void timer_queue_clear(TimerQueue *queue);

static inline bool timer_queue_contains(const TimerQueue *queue, int32_t id)
{
    return id < queue->heap_indices.count && queue->heap_indices.data[id] != NONE;
}

/* Returns the time of the earliest timer, or NEVER if `queue` is empty. */
static inline Millis timer_queue_peek_time(const TimerQueue *queue)
{
    return queue->timers.count ? queue->timers.data[0].time : NEVER;
}
