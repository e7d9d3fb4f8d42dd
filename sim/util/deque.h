/* A contiguous array with spare capacity at both ends. An insertion or removal moves only the items
 * on the shorter side of its index. */
#pragma once

#include "sim/util/array.h"

typedef struct {
    char *buffer;
    int32_t front_slack, back_slack; /* unused slots before and after the items */
} DequeStorage;

/* Zeroed memory is an empty deque. `data` and `count` are read like those of an ARRAY. */
#define DEQUE(Type)                                                                                \
    struct {                                                                                       \
        Type *data; /* NOLINT(bugprone-macro-parentheses) */                                       \
        int32_t count;                                                                             \
        DequeStorage storage;                                                                      \
    }

/* The deque_ functions implement the DEQUE_ macros. Each returns the new address of the first item,
 * and `count` is the number of items before the change. */

static inline char *deque_reallocate(const char *items, int32_t count, DequeStorage *storage,
                                     size_t item_size)
{
    int32_t slack = count / 2 + 8;
    char *buffer = g_malloc_n(count + 2 * (size_t)slack, item_size);
    if (count)
        memcpy(buffer + slack * item_size, items, count * item_size);
    g_free(storage->buffer);
    *storage = (DequeStorage){buffer, slack, slack};
    return buffer + slack * item_size;
}

static inline void *deque_insert_slot(void *items, int32_t count, DequeStorage *storage,
                                      size_t item_size, int32_t index)
{
    char *first_item = storage->front_slack && storage->back_slack
                           ? items
                           : deque_reallocate(items, count, storage, item_size);
    if (index < count / 2) {
        storage->front_slack--;
        return memmove(first_item - item_size, first_item, index * item_size);
    }
    storage->back_slack--;
    memmove(first_item + (index + 1) * item_size, first_item + index * item_size,
            (count - index) * item_size);
    return first_item;
}

static inline void *deque_remove_slot(void *items, int32_t count, DequeStorage *storage,
                                      size_t item_size, int32_t index)
{
    char *first_item = items;
    if (index < count / 2) {
        storage->front_slack++;
        return memmove(first_item + item_size, first_item, index * item_size);
    }
    storage->back_slack++;
    memmove(first_item + index * item_size, first_item + (index + 1) * item_size,
            (count - index - 1) * item_size);
    return first_item;
}

/* `index` must not be an expression that reads `deque`. */
#define DEQUE_INSERT(deque, index, item)                                                           \
    ((deque).data = deque_insert_slot((deque).data, (deque).count++, &(deque).storage,             \
                                      sizeof *(deque).data, index),                                \
     (void)((deque).data[index] = (item)))
#define DEQUE_REMOVE(deque, index)                                                                 \
    ((void)((deque).data = deque_remove_slot((deque).data, (deque).count--, &(deque).storage,      \
                                             sizeof *(deque).data, index)))

#define DEQUE_PUSH(deque, item)                                                                    \
    ((deque).data = deque_insert_slot((deque).data, (deque).count, &(deque).storage,               \
                                      sizeof *(deque).data, (deque).count),                        \
     (void)((deque).data[(deque).count++] = (item)))
#define DEQUE_REMOVE_ALL(deque)                                                                    \
    ((deque).storage.back_slack += (deque).count, (void)((deque).count = 0))
#define DEQUE_FREE(deque) g_free((deque).storage.buffer)
