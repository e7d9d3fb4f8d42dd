#include "policies/plugin/job_set.h"

#include "sim/util/array.h"

static_assert(MAX_JOBS < 1 << (6 * JOB_SET_LEVEL_COUNT));

bool job_set_init(JobSet *set, int32_t job_count)
{
    bool is_allocated = true;
    int32_t bit_count = job_count;
    for (int level = 0; level < JOB_SET_LEVEL_COUNT; level++) {
        /* job_set_find_next may read the bit at index `bit_count`. */
        int32_t word_count = bit_count / 64 + 1;
        set->levels[level] = TRY_NEW(uint64_t, word_count);
        is_allocated &= set->levels[level] != nullptr;
        bit_count = word_count;
    }
    return is_allocated;
}

void job_set_clear(JobSet *set)
{
    for (int level = 0; level < JOB_SET_LEVEL_COUNT; level++)
        g_clear_pointer(&set->levels[level], g_free);
}

void job_set_add(JobSet *set, JobId job)
{
    for (int32_t level = 0, bit_index = job; level < JOB_SET_LEVEL_COUNT; level++, bit_index /= 64)
        set->levels[level][bit_index / 64] |= UINT64_C(1) << (bit_index % 64);
}

void job_set_remove(JobSet *set, JobId job)
{
    for (int32_t level = 0, bit_index = job; level < JOB_SET_LEVEL_COUNT; level++, bit_index /= 64)
        if ((set->levels[level][bit_index / 64] &= ~(UINT64_C(1) << (bit_index % 64))))
            return;
}

JobId job_set_find_next(const JobSet *set, JobId previous_job)
{
    int32_t level = 0, bit_index = previous_job + 1;
    uint64_t remaining_bits;
    while (!(remaining_bits = set->levels[level][bit_index / 64] >> (bit_index % 64))) {
        if (++level == JOB_SET_LEVEL_COUNT)
            return NONE;
        bit_index = bit_index / 64 + 1;
    }
    bit_index += __builtin_ctzll(remaining_bits);
    while (level-- > 0)
        bit_index = bit_index * 64 + __builtin_ctzll(set->levels[level][bit_index]);
    return bit_index;
}
