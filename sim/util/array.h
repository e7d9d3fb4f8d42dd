/* Typed dynamic arrays. Unlike GArray, element access is type-checked, and an allocation failure
 * can be reported instead of aborting.
 *
 * Use the TRY variants for arrays whose size is proportional to the trace, and the aborting
 * variants for all others. The macros evaluate `array` and `index` more than once. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* The sentinel for an absent index or id. */
constexpr int NONE = -1;

/* A zero-initialized ARRAY is empty. */
#define ARRAY(Type)                                                                                \
    struct {                                                                                       \
        Type *data; /* NOLINT(bugprone-macro-parentheses) */                                       \
        int32_t count, capacity;                                                                   \
    }

typedef ARRAY(int32_t) IndexArray;

/* Implementation of the RESERVE macros: reallocates the pointer stored at `data_address` to hold
 * at least `min_capacity` items. On failure array_try_grow() returns false and leaves the array
 * unchanged; array_grow() aborts. */
bool array_try_grow(void *data_address, int32_t *capacity, int64_t min_capacity, size_t item_size);
void array_grow(void *data_address, int32_t *capacity, int64_t min_capacity, size_t item_size);

/* Allocates `count` zeroed items, to be freed with g_free. Unlike g_try_new0, it returns nullptr
 * only when out of memory, not when `count` is 0. */
void *array_try_alloc(int64_t count, size_t item_size);
#define TRY_NEW(Type, count) ((Type *)array_try_alloc(count, sizeof(Type)))

/* Like TRY_NEW, but aborts when out of memory. */
void *array_alloc(int64_t count, size_t item_size);
#define NEW(Type, count) ((Type *)array_alloc(count, sizeof(Type)))

/* The ARRAY_TRY macros evaluate to false when out of memory. */
#define ARRAY_TRY_RESERVE(array, min_capacity)                                                     \
    ((min_capacity) <= (array).capacity ||                                                         \
     array_try_grow(&(array).data, &(array).capacity, min_capacity, sizeof *(array).data))
#define ARRAY_TRY_PUSH(array, item)                                                                \
    (ARRAY_TRY_RESERVE(array, (array).count + 1) &&                                                \
     ((array).data[(array).count] = (item), (array).count += 1, true))

/* ARRAY_RESERVE and ARRAY_PUSH abort when out of memory. */
#define ARRAY_RESERVE(array, min_capacity)                                                         \
    ((min_capacity) <= (array).capacity                                                            \
         ? (void)0                                                                                 \
         : array_grow(&(array).data, &(array).capacity, min_capacity, sizeof *(array).data))
#define ARRAY_PUSH(array, item)                                                                    \
    (ARRAY_RESERVE(array, (array).count + 1), (void)((array).data[(array).count++] = (item)))

/* Insertion and removal in O(count), preserving the order of the other items. */
#define ARRAY_INSERT(array, index, item)                                                           \
    (ARRAY_RESERVE(array, (array).count + 1),                                                      \
     memmove((array).data + (index) + 1, (array).data + (index),                                   \
             ((array).count++ - (index)) * sizeof *(array).data),                                  \
     (void)((array).data[index] = (item)))
#define ARRAY_REMOVE(array, index)                                                                 \
    ((void)memmove((array).data + (index), (array).data + (index) + 1,                             \
                   (--(array).count - (index)) * sizeof *(array).data))

/* Removal in O(1): moves the last item to `index`, and evaluates to the moved item. */
#define ARRAY_SWAP_REMOVE(array, index) ((array).data[index] = (array).data[--(array).count])

/* Frees the storage, but nothing that the items point to, and leaves `array` empty. */
#define ARRAY_FREE(array) (g_free((array).data), (void)memset(&(array), 0, sizeof(array)))

/* Binary search: evaluates to the first `index` in [begin, end) for which the expression
 * `is_before` is false, or to `end` if there is none. `is_before` must be true on a prefix of the
 * range and false on the remainder:
 *
 *     LOWER_BOUND(i, 0, times.count, times.data[i] < now)
 *
 * The step uses a mask because compilers turn a conditional into a branch, which is mispredicted
 * half of the time. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LOWER_BOUND(index, begin, end, is_before)                                                  \
    __extension__({                                                                                \
        int32_t index##_low = (begin);                                                             \
        for (int32_t index##_size = (end) - index##_low; index##_size > 0; index##_size /= 2) {    \
            int32_t index = index##_low + index##_size / 2;                                        \
            index##_low += (index##_size - index##_size / 2) & -(int32_t)(bool)(is_before);        \
        }                                                                                          \
        index##_low;                                                                               \
    })

/* Declares `item` as a pointer to each element in order. The loop body must not resize `array`.
 * The end address is computed as an integer, because an empty array's `data` may be nullptr. */
#define FOR_EACH(item, array)                                                                      \
    for (typeof(&*(array).data)                                                                    \
             item = (array).data,                                                                  \
             item##_end = (void *)((uintptr_t)item + (array).count * sizeof *item);                \
         item != item##_end; item++)
// NOLINTEND(bugprone-macro-parentheses)
