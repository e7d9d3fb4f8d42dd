/* The ranges by which jobs are grouped by GPU count: 1, 2, 3-4, 5-8, and so on. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Returns the index of the range that contains `gpus`. A job without GPUs is in range 0. */
static inline int32_t get_size_bucket(int32_t gpus)
{
    return (int32_t)g_bit_storage(2 * (gulong)MAX(gpus, 1) - 1) - 1;
}

/* Returns a name such as "2" or "5-8". Free it with g_free. */
static inline char *format_size_bucket(int32_t bucket)
{
    int32_t max_gpus = 1 << bucket, min_gpus = max_gpus / 2 + 1;
    return min_gpus == max_gpus ? g_strdup_printf("%d", max_gpus)
                                : g_strdup_printf("%d-%d", min_gpus, max_gpus);
}
