#include "sim/util/timer_queue.h"

/* The maximum number of timers that fit in a 32 KiB L1 cache. */
constexpr int MAX_CACHED_TIMERS = 2048;

static bool is_timer_before(Timer a, Timer b)
{
    /* A single 128-bit comparison avoids an unpredictable branch. */
    const __int128 time_scale = (__int128)1 << 64;
    return a.time * time_scale + a.tie_breaker < b.time * time_scale + b.tie_breaker;
}

static void store_timer(TimerQueue *queue, int32_t index, Timer timer)
{
    queue->timers.data[index] = timer;
    queue->heap_indices.data[timer.id] = index;
}

/* Stores `timer` in the vacant slot `index`, sifting it up or down to restore the heap order. */
static void sift_timer(TimerQueue *queue, int32_t index, Timer timer)
{
    const Timer *timers = queue->timers.data;
    while (index > 0 && is_timer_before(timer, timers[(index - 1) / 2])) {
        store_timer(queue, index, timers[(index - 1) / 2]);
        index = (index - 1) / 2;
    }
    int32_t last_index = queue->timers.count - 1;
    for (int32_t child; (child = 2 * index + 1) <= last_index; index = child) {
        /* Prefetch the eight descendants three levels below `index`. */
        if (last_index > MAX_CACHED_TIMERS) {
            __builtin_prefetch(&timers[MIN(4 * (int64_t)child + 3, last_index)]);
            __builtin_prefetch(&timers[MIN(4 * (int64_t)child + 7, last_index)]);
            __builtin_prefetch(&timers[MIN(4 * (int64_t)child + 10, last_index)]);
        }
        if (child < last_index)
            child += is_timer_before(timers[child + 1], timers[child]);
        if (!is_timer_before(timers[child], timer))
            break;
        store_timer(queue, index, timers[child]);
    }
    store_timer(queue, index, timer);
}

void timer_queue_set(TimerQueue *queue, Timer timer)
{
    while (queue->heap_indices.count <= timer.id)
        ARRAY_PUSH(queue->heap_indices, NONE);
    int32_t index = queue->heap_indices.data[timer.id];
    if (index == NONE) {
        index = queue->timers.count;
        ARRAY_PUSH(queue->timers, timer);
    }
    sift_timer(queue, index, timer);
}

void timer_queue_cancel(TimerQueue *queue, int32_t id)
{
    if (!timer_queue_contains(queue, id))
        return;
    int32_t index = queue->heap_indices.data[id];
    queue->heap_indices.data[id] = NONE;
    Timer last_timer = queue->timers.data[--queue->timers.count];
    if (index < queue->timers.count)
        sift_timer(queue, index, last_timer);
}

int32_t timer_queue_pop(TimerQueue *queue)
{
    int32_t id = queue->timers.data[0].id;
    timer_queue_cancel(queue, id);
    return id;
}

void timer_queue_clear(TimerQueue *queue)
{
    ARRAY_FREE(queue->timers);
    ARRAY_FREE(queue->heap_indices);
}
