#include "sim/util/sorting.h"

#include "sim/util/array.h"

constexpr int DIGIT_BITS = 11;
constexpr int RADIX = 1 << DIGIT_BITS;

static uint64_t get_key_offset(int64_t key, int64_t min_key)
{
    return (uint64_t)key - (uint64_t)min_key;
}

static void sort_by_digit(const KeyValue *source, KeyValue *destination, int64_t count,
                          int64_t min_key, int shift)
{
    int64_t bucket_offsets[RADIX + 1] = {};
    for (const KeyValue *item = source; item < source + count; item++)
        bucket_offsets[(get_key_offset(item->key, min_key) >> shift) % RADIX + 1]++;
    for (int digit = 1; digit < RADIX; digit++)
        bucket_offsets[digit] += bucket_offsets[digit - 1];
    for (const KeyValue *item = source; item < source + count; item++)
        destination[bucket_offsets[(get_key_offset(item->key, min_key) >> shift) % RADIX]++] =
            *item;
}

bool sort_key_values(KeyValue *items, int64_t count)
{
    if (count < 2)
        return true;
    int64_t min_key = INT64_MAX, max_key = INT64_MIN;
    for (const KeyValue *item = items; item < items + count; item++) {
        min_key = MIN(min_key, item->key);
        max_key = MAX(max_key, item->key);
    }
    g_autofree KeyValue *scratch_items = TRY_NEW(KeyValue, count);
    if (!scratch_items)
        return false;
    KeyValue *source = items, *destination = scratch_items;
    for (int shift = 0; shift < 64 && get_key_offset(max_key, min_key) >> shift;
         shift += DIGIT_BITS) {
        sort_by_digit(source, destination, count, min_key, shift);
        KeyValue *sorted_items = destination;
        destination = source;
        source = sorted_items;
    }
    if (source != items)
        memcpy(items, source, count * sizeof *items);
    return true;
}

int compare_int32(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}
