/* Hashing of scheduler state, and detection of a state that repeats. */
#pragma once

#include <stdint.h>

/* The initial hash. It is not 0, so that mixing in the value 0 changes the hash. */
constexpr uint64_t STATE_HASH_SEED = UINT64_C(0xcbf29ce484222325);

static inline uint64_t state_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

/* Brent's cycle detection: each state is compared with a saved state, which is replaced at doubling
 * intervals. Zeroed memory is the initial state. */
typedef struct {
    uint64_t saved_hash;
    int64_t step_count; /* since `saved_hash` was saved */
    int64_t interval;   /* 0 if no hash has been saved */
} RepeatDetector;

/* Counts one step. Returns whether the saved hash is now due to be replaced. */
static inline bool repeat_detector_advance(RepeatDetector *detector)
{
    return ++detector->step_count > detector->interval;
}

static inline void repeat_detector_save(RepeatDetector *detector, uint64_t hash)
{
    *detector = (RepeatDetector){.saved_hash = hash, .interval = 2 * detector->interval + 1};
}
