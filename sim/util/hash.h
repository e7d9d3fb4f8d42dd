/* Hash tables keyed by structs. Keys are hashed and compared as bytes, so a key type must have no
 * padding, and its size must be a multiple of 8. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

static inline guint hash_words(const void *key, size_t size)
{
    uint64_t hash = 0;
    for (size_t offset = 0; offset < size; offset += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)key + offset, sizeof word);
        hash = (hash ^ (hash >> 29) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (guint)(hash >> 32);
}

/* Defines `static GHashTable *name(free_key, free_value)`, which creates a table whose keys are
 * pointers to `Type`. */
#define DEFINE_HASH_TABLE(name, Type)                                                              \
    static_assert(sizeof(Type) % sizeof(uint64_t) == 0);                                           \
    static guint name##_hash(gconstpointer key)                                                    \
    {                                                                                              \
        return hash_words(key, sizeof(Type));                                                      \
    }                                                                                              \
    static gboolean name##_equal(gconstpointer a, gconstpointer b)                                 \
    {                                                                                              \
        return memcmp(a, b, sizeof(Type)) == 0;                                                    \
    }                                                                                              \
    static GHashTable *name(GDestroyNotify free_key, GDestroyNotify free_value)                    \
    {                                                                                              \
        return g_hash_table_new_full(name##_hash, name##_equal, free_key, free_value);             \
    }
