#include "sim/util/array.h"

#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

constexpr size_t MIN_HUGE_PAGE_BLOCK_SIZE = 8 << 20;

/* Without huge pages, page faults on large arrays cost about 10% of a long run. madvise() is only a
 * hint, so its result is ignored. Returns `block`, which may be nullptr. */
static void *advise_huge_pages(void *block)
{
    size_t size = malloc_usable_size(block);
    if (size >= MIN_HUGE_PAGE_BLOCK_SIZE) {
        uintptr_t offset = (uintptr_t)block % (uintptr_t)sysconf(_SC_PAGESIZE);
        madvise((void *)((uintptr_t)block - offset), size + offset, MADV_HUGEPAGE);
    }
    return block;
}

bool array_try_grow(void *data_address, int32_t *capacity, int64_t min_capacity, size_t item_size)
{
    int64_t new_capacity = MAX(min_capacity, (int64_t)*capacity * 3 / 2 + 4);
    if (new_capacity >= INT32_MAX)
        return false;
    /* memcpy, because accessing a Type * as a void * would violate strict aliasing. */
    void *block;
    memcpy(&block, data_address, sizeof block);
    block = advise_huge_pages(g_try_realloc_n(block, new_capacity, item_size));
    if (!block)
        return false;
    memcpy(data_address, &block, sizeof block);
    *capacity = (int32_t)new_capacity;
    return true;
}

void array_grow(void *data_address, int32_t *capacity, int64_t min_capacity, size_t item_size)
{
    if (!array_try_grow(data_address, capacity, min_capacity, item_size)) {
        errno = ENOMEM; /* no allocator sets errno if the capacity overflowed */
        g_error("out of memory");
    }
}

void *array_try_alloc(int64_t count, size_t item_size)
{
    return advise_huge_pages(g_try_malloc0_n(MAX(count, 1), item_size));
}

void *array_alloc(int64_t count, size_t item_size)
{
    return g_malloc0_n(MAX(count, 1), item_size);
}
